//! `regalloc`: virtual variables become registers and spill words.
//!
//! The input is in SSA form with its critical edges split, and keeps its blocks.
//!
//! 1. [`live`] finds where each variable is live, as spans of positions.
//! 2. [`coalesce`] joins variables that a phi or a copy relates, and that are never live together, into *webs*.
//! 3. [`assign`] gives each web a register, taking one from a web that needs it less if none is free. One that gets
//!    none is [`split`] into *pieces* that try again: around calls, by loop, by run of uses, and last by instruction,
//!    which cannot fail. Where no piece covers it, a web lives in its spill word, or is a constant to be made again.
//! 4. [`moves`] connects the pieces, and [`rewrite`] writes the result.
//!
//! Interference is never stored: each register has an ordered map of the spans that it holds.

mod around;
mod assign;
mod coalesce;
mod live;
mod moves;
mod position;
mod rewrite;
mod roles;
mod split;
mod twice;

use position::{Pos, Positions, Spans};
use smallvec::SmallVec;
use vouch_ir::{Context, Function, Operand, PrimaryMap, Reg, Stage, Var, Witness};
use vouch_passes::analysis::WeightedCfg;

pub use assign::asm_fits;
pub(crate) use rewrite::CALLEE;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    let cfg = WeightedCfg::new(function);
    let positions = Positions::new(function, &cfg);
    let mut webs = live::analyse(function, &cfg, &positions);
    // After a second return, a spill word must still hold what it did at the first. So each is written in one place.
    let write_once = twice::keep_in_registers(function, &cfg, &positions, &mut webs);
    if !write_once {
        coalesce::run(&mut webs, &positions);
    }
    let pieces = assign::run(function, &cfg, &positions, &webs, context);
    let mut placement = moves::Placement::new(function, &webs, &pieces);
    let moves = placement.connect(function, &cfg, &positions, write_once);
    rewrite::run(function, &cfg, &positions, placement, moves);
    function.stage = Stage::Allocated;
    function.is_ssa = false;
    Witness::default()
}

/// A read or a write of a web.
#[derive(Clone, Copy)]
struct Mention {
    pos: Pos,
    /// How often it runs.
    weight: f32,
    defines: bool,
    /// Otherwise it is one end of a move, which may as well be a spill word.
    needs_register: bool,
    hint: Hint,
}

type Mentions = SmallVec<[Mention; 3]>;

/// A register that would save a move.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    None,
    Reg(Reg),
    /// That of the variable at the other end of a phi or a copy.
    Partner(Var),
    /// That of the instruction's first operand or result, which only makes its encoding shorter.
    Neighbour(Var),
}

#[derive(Clone, Default)]
struct Web {
    spans: Spans,
    /// In order of position.
    mentions: Mentions,
    is_float: bool,
    /// A constant or an incoming stack word that always has its value. Such a web is never stored or coalesced.
    original: Option<Operand>,
    /// A spill word would not keep it across a call that returns twice.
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
