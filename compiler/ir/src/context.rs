//! What a pass is told besides its function.

use crate::Globals;

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub globals: &'a Globals,
    pub goal: Goal,
}

/// What to favour where there is a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A quick build that is easy to debug: `-O0` and `-O1`.
    Plainness,
    Size,
    Speed,
}

impl Context<'_> {
    pub fn for_speed(globals: &Globals) -> Context<'_> {
        Context {
            globals,
            goal: Goal::Speed,
        }
    }
}
