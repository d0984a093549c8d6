//! Bugs that real compilers have had, each with a name by which it can be planted.
//!
//! A fault strikes wherever its pattern appears, as the real bug would, and leaves well-formed IR:
//! only its meaning is wrong. Each module has a table of the faults in one group of passes.

/// Declares a module's `TABLE`. Each row has a fault's name, its pass, its summary, and the edit
/// that plants it.
macro_rules! faults {
    ($($name:literal in $pass:literal, $summary:literal => $apply:expr;)*) => {
        pub(super) static TABLE: &[Fault] = &[$(Fault {
            name: $name,
            pass: $pass,
            summary: $summary,
            apply: super::Apply::Function($apply),
        }),*];
    };
}

mod bytes;
mod calls;
mod generic;
mod loops;
mod machine;
mod memory;
mod scalar;

use std::sync::LazyLock;
use vouch_ir::{Function, Globals, Module, Symbol, verify};

/// Every fault, in the order in which `vouch faults` lists them.
pub static FAULTS: LazyLock<Vec<Fault>> = LazyLock::new(|| {
    [
        generic::TABLE,
        calls::TABLE,
        &[calls::LOST_TABLE_ENTRY],
        scalar::TABLE,
        memory::TABLE,
        loops::TABLE,
        machine::TABLE,
        bytes::TABLE,
        bytes::IN_OBJECTS,
    ]
    .concat()
});

/// A bug that can be planted in one pass.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// What `--inject` calls it.
    pub name: &'static str,
    /// The name of the pass whose output it edits.
    pub pass: &'static str,
    /// The mistake, in a line.
    pub summary: &'static str,
    apply: Apply,
}

/// Each edits the pass's output. The first two are given its input too.
#[derive(Clone, Copy, Debug)]
enum Apply {
    Function(fn(&Function, &mut Function)),
    Removal(fn(&Module, &mut Vec<Symbol>)),
    Object(fn(&mut [u8])),
}

/// A name that no fault has. Its message lists those that there are.
#[derive(Debug, thiserror::Error)]
#[error("there is no fault '{0}'; the faults are {names}", names = Fault::names().join(", "))]
pub struct UnknownFault(String);

impl Fault {
    /// The fault of this name.
    pub fn named(name: &str) -> Result<&'static Fault, UnknownFault> {
        FAULTS
            .iter()
            .find(|fault| fault.name == name)
            .ok_or_else(|| UnknownFault(name.into()))
    }

    /// Edits what the pass made of `before`, unless that would leave it ill-formed.
    pub(crate) fn plant(&self, globals: &Globals, before: &Function, after: &mut Function) {
        let Apply::Function(apply) = self.apply else {
            return;
        };
        let mut faulty = after.clone();
        apply(before, &mut faulty);
        if verify::function(&faulty, globals).is_ok() {
            *after = faulty;
        }
    }

    /// Edits the list of the definitions that a pass would remove.
    pub(crate) fn plant_in_removal(&self, module: &Module, removed: &mut Vec<Symbol>) {
        if let Apply::Removal(apply) = self.apply {
            apply(module, removed);
        }
    }

    /// Edits the object that `encode` made.
    pub(crate) fn plant_in_object(&self, object: &mut [u8]) {
        if let Apply::Object(apply) = self.apply {
            apply(object);
        }
    }

    fn names() -> Vec<&'static str> {
        FAULTS.iter().map(|fault| fault.name).collect()
    }
}
