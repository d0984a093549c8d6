//! The stack protector: which functions owe a check of a canary.
//!
//! That depends on the slots that optimisation leaves, so the check is added just before `isel`. Its
//! accesses are volatile, so no later pass can remove it from a run that is defined.

use crate::{Function, Inst, Op, Operand, Slot, StackOp, Stage};
use strum::{Display, EnumString};

/// How readily a function gets a canary, as gcc's flags of these names say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Protector {
    /// Never.
    #[default]
    Off,
    /// If it has a [`SlotKind::Buffer`], or allocates on the stack.
    Buffers,
    /// Also if it has any array, or takes the address of any slot.
    Strong,
    /// Always.
    All,
}

impl Protector {
    /// The object that holds what a canary must be.
    pub const GUARD: &str = "__stack_chk_guard";
    /// The function that ends a program whose canary has changed.
    pub const FAILURE: &str = "__stack_chk_fail";
}

/// What a slot is to the stack protector. In a frame that has a canary, later kinds lie higher.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SlotKind {
    /// None of the others.
    #[default]
    Plain,
    /// It holds an array.
    Array,
    /// It holds an array of characters that is not short.
    Buffer,
    /// It holds a copy of the guard, which an overflow must cross to reach a saved register.
    Canary,
}

impl Function {
    /// The slots of [`SlotKind::Canary`], of which a well-formed function has at most one.
    pub fn canaries(&self) -> impl Iterator<Item = Slot> {
        let is_canary = |&slot: &Slot| self.slots[slot].kind == SlotKind::Canary;
        self.slots.keys().filter(is_canary)
    }

    /// Whether it has a slot for a canary.
    pub fn has_canary(&self) -> bool {
        self.canaries().next().is_some()
    }

    /// Each mention of a slot's bytes, and whether it is more than a load or a store at a fixed place.
    pub fn slot_uses(&self) -> impl Iterator<Item = (Slot, bool)> {
        let is_marker = |op: Op| matches!(op, Op::LifetimeStart | Op::LifetimeEnd | Op::Promise(_));
        let insts = self.insts().filter(move |inst| !is_marker(inst.op));
        insts.flat_map(|inst| {
            let is_access = matches!(inst.op, Op::Load(_) | Op::Store(_));
            let args = self.args(inst).iter().enumerate();
            args.filter_map(move |(position, &arg)| match arg {
                Operand::Slot(slot, _) => Some((slot, !is_access || position > 0)),
                _ => None,
            })
        })
    }

    /// Whether it must get a canary before it goes through `isel`.
    pub fn lacks_canary(&self) -> bool {
        let protector = self.codegen.stack_protector;
        if protector == Protector::Off || self.stage != Stage::Generic || self.has_canary() {
            return false;
        }
        let is_exposed = |(slot, takes_address): (Slot, bool)| match self.slots[slot].kind {
            SlotKind::Buffer => true,
            kind => protector == Protector::Strong && (kind == SlotKind::Array || takes_address),
        };
        let allocates = |inst: &Inst| inst.op == Op::Stack(StackOp::Allocate);
        let is_at_risk = self.slot_uses().any(is_exposed) || self.insts().any(allocates);
        let returns = || self.insts().any(|inst| inst.op == Op::Return);
        (is_at_risk || protector == Protector::All) && returns()
    }
}
