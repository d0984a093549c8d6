//! What a pass is, and the levels that choose among them.

mod order;
mod table;

pub(crate) use order::PIPELINE;

use crate::Error;
use std::{fmt, str::FromStr, sync::LazyLock};
use vouch_ir::{Bodies, Context, Function, Goal, Module, Symbol, Witness};

/// How much to optimise. A greater level runs at least as many passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Only what it takes to make code.
    #[default]
    O0,
    /// The cheap optimisations.
    O1,
    /// `-Os`: small code.
    Size,
    /// Fast code. `-O3` is the same.
    O2,
}

impl Level {
    /// What the passes aim for at this level.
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

/// A row in the table of passes. Two are equal if their names are.
#[derive(Debug)]
pub struct Pass {
    /// What `--pass` and `-fno-NAME` call it.
    pub name: &'static str,
    /// Its line in `vouch passes`.
    pub summary: &'static str,
    /// The code that does its work.
    pub run: Run,
    /// The later passes can do without it, so a function may be kept as it was.
    pub optional: bool,
    /// Whether a function is at a stage for it. This is how IR text enters part of the way down.
    pub accepts: fn(&Function) -> bool,
}

/// The kinds of pass, by how much of the module they see.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// It sees one function and the module's symbols.
    Function(fn(&mut Function, &Context) -> Witness),
    /// It reads the other functions, so all of them get this far before it starts.
    WithCallees(for<'a> fn(&'a Bodies, &Context) -> Prepared<'a>),
    /// It lists the definitions that can go.
    Removal(fn(&Module) -> Vec<Symbol>),
}

/// A pass that has read the other functions, and is ready to run on each.
pub type Prepared<'a> = Box<dyn Fn(&mut Function) -> Witness + Sync + 'a>;

/// Each pass once, in the order of their first runs.
pub static PASSES: LazyLock<Vec<&Pass>> = LazyLock::new(|| {
    let runs = || PIPELINE.iter().map(|run| run.0).enumerate();
    runs()
        .filter(|&(index, pass)| runs().take(index).all(|earlier| earlier.1 != pass))
        .map(|run| run.1)
        .collect()
});

impl Pass {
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

    /// The optional pass that `-fno-NAME` names.
    pub fn switched_off_by(flag: &str) -> Option<&'static Pass> {
        Pass::named(flag.strip_prefix("-fno-")?)
            .ok()
            .filter(|pass| pass.optional)
    }

    /// The lowest level at which it runs.
    pub fn level(&self) -> Level {
        PIPELINE
            .iter()
            .filter(|&&(pass, _)| pass == self)
            .flat_map(|run| run.1)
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
