//! The pipeline, as a table.

use crate::Error;
use std::{fmt, str::FromStr};
use vouch_ir::{Function, Globals, Stage, Witness};
use vouch_passes as passes;
use vouch_riscv as riscv;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    O0,
    O1,
    Size,
    O2,
}

impl FromStr for Level {
    type Err = Error;

    /// Reads what follows `-O`.
    fn from_str(text: &str) -> Result<Level, Error> {
        match (text, text.parse::<u32>()) {
            (_, Ok(0)) => Ok(Level::O0),
            ("" | "g", _) | (_, Ok(1)) => Ok(Level::O1),
            ("s" | "z", _) => Ok(Level::Size),
            ("fast", _) | (_, Ok(_)) => Ok(Level::O2),
            _ => Err(Error::Usage(format!("there is no level '-O{text}'; the levels are -O0 to -O3 and -Os"))),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["-O0", "-O1", "-Os", "-O2"][*self as usize])
    }
}

#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&mut Function, &Globals) -> Witness,
    /// The later passes can do without it, so a function may be kept as it was.
    pub optional: bool,
    /// Whether a function is at a stage for it. This is how IR text enters part of the way down.
    pub accepts: fn(&Function) -> bool,
}

macro_rules! passes {
    ($($id:ident = $name:literal, $run:path, optional: $optional:literal, on: $accepts:expr, $summary:literal;)*) => {
        $(static $id: Pass = Pass { name: $name, summary: $summary, run: $run, optional: $optional, accepts: $accepts };)*
        /// Each pass once.
        pub static PASSES: &[&Pass] = &[$(&$id),*];
    };
}

passes! {
    PROMOTE = "promote", passes::promote::run, optional: true, on: |f| f.stage == Stage::Generic && !f.is_ssa,
        "turns stack slots whose address is never taken into variables";
    PHI_INSERT = "phi-insert", passes::phi_insert::run, optional: false, on: needs_ssa,
        "places phis at the iterated dominance frontiers where a variable is live";
    RENAME = "rename", passes::rename::run, optional: false, on: needs_ssa,
        "gives each assignment a variable of its own, which completes SSA";
    FOLD = "fold", passes::fold::run, optional: true, on: is_generic,
        "evaluates constant operations and applies algebraic identities";
    CONSTPROP = "constprop", passes::constprop::run, optional: true, on: is_generic,
        "propagates constants along the branches that can be taken";
    COPYPROP = "copyprop", passes::copyprop::run, optional: true, on: is_generic,
        "replaces copies and trivial phis by their sources";
    DCE = "dce", passes::dce::run, optional: true, on: is_generic,
        "removes instructions that nothing needs";
    SIMPLIFY_CFG = "simplify-cfg", passes::simplify_cfg::run, optional: true, on: is_generic,
        "merges blocks, and removes empty and unreachable ones";
    ISEL = "isel", riscv::isel::run, optional: false, on: is_generic,
        "chooses RV64GC instructions";
    SPLIT_EDGES = "split-edges", passes::split_edges::run, optional: false,
        on: |f| matches!(f.stage, Stage::Selected | Stage::Allocated),
        "puts a block on each critical edge, to hold the copies of its phis";
    REGALLOC = "regalloc", riscv::regalloc::run, optional: false, on: |f| f.stage == Stage::Selected,
        "gives each variable a register or a stack word";
    PHI_ELIM = "phi-elim", passes::phi_elim::run, optional: false, on: is_allocated,
        "turns phis into parallel copies";
    PARALLEL_COPY = "parallel-copy", passes::parallel_copy::run, optional: false, on: is_allocated,
        "turns parallel copies into moves, breaking their cycles";
    FRAME = "frame", riscv::frame::run, optional: false, on: is_allocated,
        "lays out the stack, and adds the prologue and epilogue";
    LAYOUT = "layout", riscv::layout::run, optional: true, on: |f| f.stage == Stage::Framed,
        "skips empty blocks, and orders the rest so that jumps fall through";
}

/// The runs in order, each with the lowest level that makes it.
pub(crate) static PIPELINE: &[(&Pass, Level)] = &[
    (&PROMOTE, Level::O0),
    (&PHI_INSERT, Level::O0),
    (&RENAME, Level::O0),
    (&FOLD, Level::O1),
    (&CONSTPROP, Level::O1),
    (&COPYPROP, Level::O1),
    (&DCE, Level::O1),
    (&SIMPLIFY_CFG, Level::O1),
    // With copies and dead branches gone, more operands are in sight of each other.
    (&FOLD, Level::O1),
    (&CONSTPROP, Level::Size),
    (&COPYPROP, Level::O1),
    (&DCE, Level::O1),
    (&SIMPLIFY_CFG, Level::Size),
    (&ISEL, Level::O0),
    (&SPLIT_EDGES, Level::O0),
    (&REGALLOC, Level::O0),
    (&PHI_ELIM, Level::O0),
    (&PARALLEL_COPY, Level::O0),
    (&FRAME, Level::O0),
    (&LAYOUT, Level::O0),
];

fn needs_ssa(function: &Function) -> bool {
    function.stage <= Stage::Selected && !function.is_ssa
}

fn is_generic(function: &Function) -> bool {
    function.stage == Stage::Generic
}

fn is_allocated(function: &Function) -> bool {
    function.stage == Stage::Allocated
}

impl Pass {
    pub fn named(name: &str) -> Result<&'static Pass, Error> {
        PASSES.iter().copied().find(|pass| pass.name == name).ok_or_else(|| {
            let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
            Error::Usage(format!("there is no pass '{name}'; the passes are {}", names.join(", ")))
        })
    }

    /// The lowest level at which it runs.
    pub fn level(&self) -> Level {
        PIPELINE.iter().filter(|&&(pass, _)| pass == self).map(|&(_, level)| level).min().unwrap_or_default()
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.name == other.name
    }
}
