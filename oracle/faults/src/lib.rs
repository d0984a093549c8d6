//! Bugs that real compilers have had, planted on request to show that the checkers notice.
//!
//! A fault edits a pass's output from outside, so the passes hold no trace of it and `vouchcc` does not link it. It
//! strikes wherever its pattern appears, as the real bug would, and leaves well-formed IR: only its meaning is wrong.

mod generic;
mod machine;

use vouch_ir::{Function, Inst, Pool, RvCond, RvLoad, RvOp};

#[derive(Debug)]
pub struct Fault {
    pub name: &'static str,
    /// The pass whose output it edits.
    pub pass: &'static str,
    pub summary: &'static str,
    /// Takes the pass's input, and edits its output.
    pub apply: fn(&Function, &mut Function),
}

macro_rules! faults {
    ($($name:literal in $pass:literal, $summary:literal => $apply:expr;)*) => {
        pub static FAULTS: &[Fault] = &[$(Fault { name: $name, pass: $pass, summary: $summary, apply: $apply }),*];
    };
}

faults! {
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
    "sltu-as-slt" in "isel", "an unsigned comparison becomes signed"
        => |_, f| machine::replace_op(f, RvOp::Sltu, RvOp::Slt);
    "bltu-as-blt" in "isel", "an unsigned branch becomes signed"
        => |_, f| machine::replace_branches(f, [(RvCond::Bltu, RvCond::Blt), (RvCond::Bgeu, RvCond::Bge)]);
    "divuw-as-divw" in "isel", "an unsigned 32-bit division becomes signed"
        => |_, f| machine::replace_op(f, RvOp::Divuw, RvOp::Divw);
    "sraw-as-srlw" in "isel", "an arithmetic 32-bit shift becomes logical"
        => |_, f| machine::replace_op(f, RvOp::Sraw, RvOp::Srlw);
    "lb-as-lbu" in "isel", "a signed byte is loaded without its sign"
        => |_, f| machine::replace_load(f, RvLoad::Lb, RvLoad::Lbu);
    "lost-copy" in "phi-elim", "the copies for a critical edge go before the branch, so the other edge runs them too"
        => |_, f| machine::hoist_edge_copies(f);
    "swap" in "parallel-copy", "copies between registers run in order, so one overwrites the source of the next"
        => machine::copy_in_order;
}

#[derive(Debug, thiserror::Error)]
#[error("there is no fault '{0}'; the faults are {names}", names = Fault::names().join(", "))]
pub struct UnknownFault(String);

impl Fault {
    pub fn named(name: &str) -> Result<&'static Fault, UnknownFault> {
        FAULTS.iter().find(|fault| fault.name == name).ok_or_else(|| UnknownFault(name.into()))
    }

    fn names() -> Vec<&'static str> {
        FAULTS.iter().map(|fault| fault.name).collect()
    }
}

fn edit_insts(function: &mut Function, mut edit: impl FnMut(&mut Inst, &mut Pool)) {
    let Function { blocks, pool, .. } = function;
    blocks.values_mut().flat_map(|block| &mut block.insts).for_each(|inst| edit(inst, pool));
}
