//! What a pass is to the driver, and the optimisation levels that choose among the passes.
//!
//! `table` describes each pass once, and `order` lists the runs that make up the pipeline.

mod order;
mod runs;
mod table;

pub(crate) use order::PIPELINE;
pub use runs::{Runs, Swap};

use crate::Error;
use std::{fmt, str::FromStr, sync::LazyLock};
use vouch_ir::{Bodies, Context, Function, Goal, Module, Symbol, Witness};

/// An optimisation level. They are ordered by how many passes they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// `-O0`: only what it takes to make code.
    #[default]
    O0,
    /// `-O1` and `-Og`: the cheap passes too.
    O1,
    /// `-Os` and `-Oz`: every pass that does not make the code larger.
    Size,
    /// `-O2` and above: every pass.
    O2,
}

impl Level {
    /// What the passes favour at this level.
    pub fn goal(self) -> Goal {
        match self {
            Level::O0 | Level::O1 => Goal::Plainness,
            Level::Size => Goal::Size,
            Level::O2 => Goal::Speed,
        }
    }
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
            _ => Err(Error::Usage(format!(
                "there is no level '-O{text}'; the levels are -O0 to -O3 and -Os"
            ))),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["-O0", "-O1", "-Os", "-O2"][*self as usize])
    }
}

/// One row of the table of passes. Two are equal if their names are.
#[derive(Debug)]
pub struct Pass {
    /// What `--pass`, `-fno-NAME` and reports call it.
    pub name: &'static str,
    /// One line for `vouch passes`, which continues a sentence that starts with the name.
    pub summary: &'static str,
    /// Its code.
    pub run: Run,
    /// The later passes can do without it, so a function may be kept as it was.
    pub optional: bool,
    /// Whether a function is at a stage that it works on. The pipeline skips it otherwise, which
    /// lets IR text enter part of the way down.
    pub accepts: fn(&Function) -> bool,
}

/// The shapes that a pass can have.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// It changes one function, and sees no other.
    Function(fn(&mut Function, &Context) -> Witness),
    /// It reads the other functions, so all of them must get this far before it starts. It first
    /// studies them, and returns what is then run on each.
    WithCallees(for<'a> fn(&'a Bodies, &Context) -> Prepared<'a>),
    /// It changes no function, but lists the definitions that can be removed.
    Removal(fn(&Module) -> Vec<Symbol>),
    /// It changes no IR, but makes the object: see [`Pipeline::encode`](crate::Pipeline::encode).
    Encoding,
}

/// A pass that has studied the module, and can now run on its functions in parallel.
pub type Prepared<'a> = Box<dyn Fn(&mut Function) -> Witness + Sync + 'a>;

/// Each pass once, in the order of their first runs.
pub static PASSES: LazyLock<Vec<&Pass>> = LazyLock::new(|| {
    let mut passes = Vec::new();
    for run in PIPELINE {
        if !passes.contains(&run.pass) {
            passes.push(run.pass);
        }
    }
    passes
});

/// The name of each rule that a [`vouch_ir::RuleLog`] may hold, after that of its pass.
pub fn rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_fold = vouch_passes::scalar::fold::rules::RULES.iter();
    let of_peephole = vouch_riscv::opt::peephole::rules::RULES.iter();
    let of_fold = of_fold.map(|rule| (table::FOLD.name, rule.name));
    of_fold.chain(of_peephole.map(|rule| (table::PEEPHOLE.name, rule.name)))
}

/// Whether the flag leaves out or moves one of our passes or chooses our assembler, and so means
/// nothing to gcc.
pub fn is_about_passes(flag: &str) -> bool {
    Pass::switched_off_by(flag).is_some()
        || flag.starts_with(Swap::FLAG)
        || matches!(flag, "-fintegrated-as" | "-fno-integrated-as")
}

impl Pass {
    /// The last pass.
    pub const ENCODE: &'static Pass = &table::ENCODE;

    /// The pass of this name. The error lists the names that there are.
    pub fn named(name: &str) -> Result<&'static Pass, Error> {
        PASSES
            .iter()
            .copied()
            .find(|pass| pass.name == name)
            .ok_or_else(|| {
                let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
                Error::Usage(format!(
                    "there is no pass '{name}'; the passes are {}",
                    names.join(", ")
                ))
            })
    }

    /// The optional pass that a flag `-fno-NAME` names, if it names one.
    pub fn switched_off_by(flag: &str) -> Option<&'static Pass> {
        Pass::named(flag.strip_prefix("-fno-")?)
            .ok()
            .filter(|pass| pass.optional)
    }

    /// The lowest level at which it runs.
    pub fn level(&self) -> Level {
        PIPELINE
            .iter()
            .filter(|run| run.pass == self)
            .flat_map(|run| run.levels)
            .copied()
            .min()
            .unwrap_or_default()
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.name == other.name
    }
}
