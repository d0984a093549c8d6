//! Bugs that real compilers have had, planted on request to show that the checkers notice.
//!
//! A fault edits a pass's output from outside, so the passes hold no trace of it and `vouchcc` does not link it. It
//! strikes wherever its pattern appears, as the real bug would, and leaves well-formed IR: only its meaning is wrong.
//! [`corrupt`] does random damage instead.

macro_rules! faults {
    ($($name:literal in $pass:literal, $summary:literal => $apply:expr;)*) => {
        pub(crate) static OWN: &[Fault] = &[$(Fault { name: $name, pass: $pass, summary: $summary, apply: $crate::Apply::Function($apply) }),*];
    };
}

mod calls;
mod corrupt;
mod edit;
mod frame;
mod generic;
mod inject;
mod loops;
mod machine;
mod memory;
mod mutation;
mod scalar;

pub use inject::{check_faults_apply, injector};
pub use mutation::{MutationOptions, MutationReport, MutationTest, Tally, ValidatorBug};

use edit::*;
use std::sync::LazyLock;
use vouch_ir::{Function, Globals, Module, Symbol, verify};

pub static FAULTS: LazyLock<Vec<Fault>> = LazyLock::new(|| {
    [
        OWN,
        &[LOST_TABLE_ENTRY],
        scalar::OWN,
        memory::OWN,
        loops::OWN,
        machine::OWN,
    ]
    .concat()
});

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub name: &'static str,
    /// The pass whose output it edits.
    pub pass: &'static str,
    pub summary: &'static str,
    apply: Apply,
}

/// Each takes the pass's input, and edits its output.
#[derive(Clone, Copy, Debug)]
enum Apply {
    Function(fn(&Function, &mut Function)),
    Removal(fn(&Module, &mut Vec<Symbol>)),
}

static LOST_TABLE_ENTRY: Fault = Fault {
    name: "lost-table-entry",
    pass: "unused",
    summary: "a static that only an initialiser names counts as unused",
    apply: Apply::Removal(calls::overlook_initialisers),
};

faults! {
    "promote-escaped" in "promote", "a local whose address was given away is taken to keep its value across a call"
        => |_, f| generic::ignore_escapes(f);
    "promote-volatile" in "promote", "a volatile local counts as an ordinary one"
        => |_, f| generic::ignore_volatile_slots(f);
    "missing-phi" in "phi-insert", "leaves out a block's last phi, so its variable keeps the value from before the branch"
        => |_, f| generic::drop_last_phis(f);
    "crossed-phis" in "phi-insert", "two phis of a block take each other's variable on one edge"
        => |_, f| generic::cross_phis(f);
    "stale-name" in "rename", "a phi's input keeps the name that its variable had at entry"
        => |_, f| generic::keep_entry_names(f);
    "sdiv-as-shift" in "fold", "signed division by a power of two becomes a shift, which rounds down"
        => |_, f| generic::divide_by_shifting(f);
    "sle-as-slt" in "fold", "a signed <= becomes <"
        => |_, f| generic::tighten_comparisons(f);
    "fadd-zero" in "fold", "x + 0.0 becomes x, which is wrong for -0.0"
        => |_, f| generic::drop_added_zeros(f);
    "unsigned-overflow" in "fold", "an unsigned multiplication is taken never to overflow"
        => |_, f| generic::assume_no_wrapping(f);
    "optimistic-phi" in "constprop", "a phi whose first input is constant is taken to be that constant"
        => |_, f| generic::trust_first_inputs(f);
    "copy-through-trunc" in "copyprop", "narrowing a value and widening it again counts as a copy"
        => |_, f| generic::copy_through_truncation(f);
    "dead-global-store" in "dce", "a store to a global that the function never loads counts as dead"
        => |_, f| generic::drop_unread_stores(f);
    "dead-volatile-load" in "dce", "a volatile load whose value is unused counts as dead"
        => |_, f| generic::drop_unused_loads(f);
    "swapped-arms" in "simplify-cfg", "a branch's targets change places, and its condition stays"
        => |_, f| generic::sort_last_branch(f);
    "lost-case" in "simplify-cfg", "a switch loses its last case to the default"
        => |_, f| generic::drop_last_cases(f);
    "first-return" in "inline", "an inlined body's last return gives the value of its first, if that is a constant"
        => calls::keep_first_returns;
    "swapped-arguments" in "inline", "two parameters of one type take each other's argument"
        => calls::swap_arguments;
}

#[derive(Debug, thiserror::Error)]
#[error("there is no fault '{0}'; the faults are {names}", names = Fault::names().join(", "))]
pub struct UnknownFault(String);

impl Fault {
    pub fn named(name: &str) -> Result<&'static Fault, UnknownFault> {
        FAULTS
            .iter()
            .find(|fault| fault.name == name)
            .ok_or_else(|| UnknownFault(name.into()))
    }

    /// Edits what the pass made of `before`, unless that would leave it ill-formed.
    fn plant(&self, globals: &Globals, before: &Function, after: &mut Function) {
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
    fn plant_in_removal(&self, module: &Module, removed: &mut Vec<Symbol>) {
        if let Apply::Removal(apply) = self.apply {
            apply(module, removed);
        }
    }

    fn names() -> Vec<&'static str> {
        FAULTS.iter().map(|fault| fault.name).collect()
    }
}
