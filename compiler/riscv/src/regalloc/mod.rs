//! `regalloc`: register allocation. Virtual variables become registers and spill words.
//!
//! It is a priority-based allocator that splits live ranges, in the line of Chow and Hennessy, "The
//! Priority-Based Coloring Approach to Register Allocation" (1990). The input is in SSA form with
//! its critical edges split, and keeps its blocks.
//!
//! 1. `live` finds where each variable is live, as *segments* of positions.
//! 2. `coalesce` joins variables that a phi or a copy relates, and that are never live together,
//!    into *webs*.
//! 3. `assign` gives each web a register, and evicts one that needs it less if none is free. A web
//!    that gets none is `split` into *live intervals* that try again: around calls, by loop, by run
//!    of uses, and last by instruction, which cannot fail.
//! 4. `moves` connects the intervals, and `rewrite` writes the result. If the function keeps a
//!    trail, `labels` tells it which variable each move carries.
//!
//! Where no interval covers it, a web lives in its spill word. A constant needs none, since it is
//! rematerialised (Briggs, Cooper and Torczon, "Rematerialization", 1992).
//!
//! No interference graph is built: each register has an ordered map of the segments that it holds.
//! The witness is empty, because the validator finds for itself which places hold equal values.

mod around_calls;
mod assign;
mod coalesce;
mod framed_part;
mod labels;
mod live;
mod moves;
mod position;
mod returns_twice;
mod rewrite;
mod roles;
mod split;

use labels::Labeller;
use position::{Pos, Positions, Segments};
use smallvec::SmallVec;
use vouch_ir::{Context, Function, Operand, PrimaryMap, Reg, Stage, Var, Witness};
use vouch_passes::analysis::WeightedCfg;

/// Runs `regalloc` on a function at [`Stage::Selected`], in SSA form and with its critical edges
/// split, and leaves it at [`Stage::Allocated`].
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let cfg = WeightedCfg::new(function);
    let positions = Positions::new(function, &cfg);
    let mut webs = live::analyse(function, &cfg, &positions);
    // After a second return, a spill word must still hold what it did at the first. So each is
    // written in one place.
    let write_once = returns_twice::keep_in_registers(function, &cfg, &positions, &mut webs);
    let separate = function.pool.trail().map(|_| webs.webs.clone());
    if !write_once {
        coalesce::run(&mut webs, &positions);
    }
    let labeller =
        separate.map(|separate| Labeller::new(function, &cfg, &positions, &separate, &webs));
    let intervals = assign::run(function, &cfg, &positions, &webs, context);
    let mut placement = moves::Placement::new(function, &webs, &intervals);
    let moves = placement.connect(function, &cfg, &positions, write_once);
    rewrite::run(function, &cfg, &positions, placement, moves, labeller);
    function.stage = Stage::Allocated;
    function.is_ssa = false;
    Witness::default()
}

/// A read or a write of a web.
#[derive(Clone, Copy)]
struct Occurrence {
    pos: Pos,
    /// How often it runs.
    weight: f32,
    defines: bool,
    /// Otherwise it is one end of a move, which may as well be a spill word.
    needs_register: bool,
    hint: Hint,
}

impl Occurrence {
    /// A read that no instruction makes. It only adds `weight` to the case for a register at `pos`.
    fn artificial_read(pos: Pos, weight: f32) -> Occurrence {
        Occurrence {
            pos,
            weight,
            defines: false,
            needs_register: false,
            hint: Hint::None,
        }
    }
}

type Occurrences = SmallVec<[Occurrence; 3]>;

/// A register that would save a move.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    None,
    Reg(Reg),
    /// The register of the variable at the other end of a phi or a copy.
    Partner(Var),
    /// The register of the instruction's first operand or result, which allows a compressed
    /// encoding.
    Neighbour(Var),
}

/// Variables that coalescing has joined, and that share a spill word.
#[derive(Clone, Default)]
struct Web {
    segments: Segments,
    /// In order of position.
    occurrences: Occurrences,
    is_float: bool,
    /// A constant, or an incoming stack word, from which its value can always be had again. Such a
    /// web is never stored or coalesced.
    remat: Option<Operand>,
    /// It must be in a callee-saved register, since a spill word would not keep it across a call
    /// that returns twice.
    needs_saved_register: bool,
}

/// The webs, each under the name of one of its variables.
struct Webs {
    webs: PrimaryMap<Var, Web>,
    names: PrimaryMap<Var, Var>,
}

impl Webs {
    fn name(&self, var: Var) -> Var {
        self.names[var]
    }
}

impl std::ops::Index<Var> for Webs {
    type Output = Web;

    fn index(&self, var: Var) -> &Web {
        &self.webs[self.names[var]]
    }
}
