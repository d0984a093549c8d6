//! Bugs that real compilers have had, planted on request to show that the checkers notice.
//!
//! A fault edits a pass's output from outside, so the passes hold no trace of it and `vouchcc` does not link it. It
//! strikes wherever its pattern appears, as the real bug would, and leaves well-formed IR: only its meaning is wrong.
//! [`corrupt`] does random damage instead.

mod corrupt;
mod edit;
mod frame;
mod generic;
mod machine;

pub use corrupt::{Corruption, corrupt};

use edit::*;
use vouch_ir::{Function, Globals, RvCond, RvLoad, RvOp, verify};

#[derive(Debug)]
pub struct Fault {
    pub name: &'static str,
    /// The pass whose output it edits.
    pub pass: &'static str,
    pub summary: &'static str,
    /// Takes the pass's input, and edits its output.
    apply: fn(&Function, &mut Function),
}

macro_rules! faults {
    ($($name:literal in $pass:literal, $summary:literal => $apply:expr;)*) => {
        pub static FAULTS: &[Fault] = &[$(Fault { name: $name, pass: $pass, summary: $summary, apply: $apply }),*];
    };
}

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
    "lhu-as-lh" in "isel", "an unsigned half is loaded with a sign"
        => |_, f| machine::replace_load(f, RvLoad::Lhu, RvLoad::Lh);
    "missing-sext" in "isel", "a value narrowed to 32 bits is not sign-extended in its register"
        => |_, f| machine::drop_sign_extensions(f);
    "forgotten-nan" in "isel", "a float a <= b becomes !(b < a), which holds for a NaN"
        => |_, f| machine::negate_float_comparisons(f);
    "signed-conversion" in "isel", "an unsigned long is converted to double as if it were signed"
        => |_, f| machine::replace_op(f, RvOp::FcvtDLu, RvOp::FcvtDL);
    "short-jump-table" in "isel", "a jump table's last entry repeats the one before"
        => |_, f| machine::shorten_jump_tables(f);
    "mislabelled-edge" in "split-edges", "on a split edge, a phi takes the value of another edge"
        => machine::mislabel_split_edges;
    "temporary-across-call" in "regalloc", "a value that lives across a call is kept in a temporary register"
        => |_, f| _ = machine::keep_in_temporary(f);
    "shared-register" in "regalloc", "two values that are live at once get the same register"
        => |_, f| _ = machine::share_register(f);
    "shared-spill" in "regalloc", "two values that are live at once are spilled to the same word"
        => |_, f| _ = machine::share_spill_word(f);
    "lost-copy" in "phi-elim", "the copies for a critical edge go before the branch, so the other edge runs them too"
        => |_, f| machine::hoist_edge_copies(f);
    "swap" in "parallel-copy", "copies between registers run in order, so one overwrites the source of the next"
        => machine::copy_in_order;
    "overlapping-slots" in "frame", "two slots of one size get the same place"
        => |_, f| _ = frame::overlap_slots(f);
    "clobbered-callee-saved" in "frame", "the last callee-saved register that a function uses is not saved"
        => |_, f| _ = frame::forget_last_save(f);
    "misaligned-sp" in "frame", "the frame's size is rounded to 8 bytes and not 16"
        => |_, f| _ = frame::misalign(f);
    "red-zone" in "frame", "a function that makes no call keeps its frame below sp, where a signal overwrites it"
        => |_, f| _ = frame::use_red_zone(f);
    "skipped-moves" in "layout", "a block of moves and a jump is skipped as if it only jumped"
        => |_, f| machine::skip_moves(f);
    "flipped-branch" in "layout", "a branch's targets change places so that it falls through, and its condition stays"
        => |_, f| _ = machine::flip_without_negating(f);
}

#[derive(Debug, thiserror::Error)]
#[error("there is no fault '{0}'; the faults are {names}", names = Fault::names().join(", "))]
pub struct UnknownFault(String);

impl Fault {
    pub fn named(name: &str) -> Result<&'static Fault, UnknownFault> {
        FAULTS.iter().find(|fault| fault.name == name).ok_or_else(|| UnknownFault(name.into()))
    }

    /// Edits what the pass made of `before`, unless that would leave it ill-formed.
    pub fn plant(&self, globals: &Globals, before: &Function, after: &mut Function) {
        let mut faulty = after.clone();
        (self.apply)(before, &mut faulty);
        if verify::function(&faulty, globals).is_ok() {
            *after = faulty;
        }
    }

    fn names() -> Vec<&'static str> {
        FAULTS.iter().map(|fault| fault.name).collect()
    }
}
