//! Whether two functions, or parts of them, are the same code. Source locations and names play no
//! part.

use crate::{Block, Function, Inst, Op, Operand, Slot, Var};

impl Function {
    /// Whether the two are the same code on the same variables and slots.
    pub fn same_code(&self, other: &Function) -> bool {
        let same_inst = |(ours, theirs): (&Inst, &Inst)| {
            let mut args = self.args(ours).iter().zip(other.args(theirs));
            self.same_operation(ours, other, theirs)
                && args.all(|(&a, &b)| self.same_operand(a, other, b))
        };
        let same_block = |&block: &Block| {
            let ours = &self.blocks[block].insts;
            let theirs = &other.blocks[block].insts;
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(same_inst)
        };
        let mut frame_slots = self.frame.iter().flat_map(|frame| &frame.slots);
        self.symbol == other.symbol
            && self.stage == other.stage
            && self.signature == other.signature
            && self.params == other.params
            && self.layout == other.layout
            && self.frame == other.frame
            && self.align == other.align
            && self.codegen == other.codegen
            && self.canaries().eq(other.canaries())
            && frame_slots.all(|&(slot, _)| self.same_slot(other, slot))
            && self.params.iter().all(|&var| self.same_var(other, var))
            && self.layout.iter().all(same_block)
    }

    /// Whether two instructions are the same but for their arguments, of which they have as many.
    #[inline]
    pub fn same_operation(&self, ours: &Inst, other: &Function, theirs: &Inst) -> bool {
        let same_op = match (ours.op, theirs.op) {
            (Op::Call(a), Op::Call(b)) => self.signatures[a] == other.signatures[b],
            (Op::Asm(a), Op::Asm(b)) => self.asms[a] == other.asms[b],
            (a, b) => a == b,
        };
        let results = self.results(ours);
        same_op
            && self.args(ours).len() == other.args(theirs).len()
            && results.iter().eq(other.results(theirs))
            && results.iter().all(|&var| self.same_var(other, var))
    }

    /// Whether two operands are the same, and name what both functions declare alike.
    #[inline]
    pub fn same_operand(&self, ours: Operand, other: &Function, theirs: Operand) -> bool {
        ours == theirs
            && match ours {
                Operand::Var(var) => self.same_var(other, var),
                Operand::Slot(slot, _) => self.same_slot(other, slot),
                _ => true,
            }
    }

    /// Whether both functions give the slot the same size, alignment and kind.
    pub fn same_slot(&self, other: &Function, slot: Slot) -> bool {
        let shape = |function: &Function| {
            function
                .slots
                .get(slot)
                .map(|data| (data.size, data.align, data.kind))
        };
        shape(self) == shape(other)
    }

    #[inline]
    fn same_var(&self, other: &Function, var: Var) -> bool {
        let shape = |function: &Function| function.vars.get(var).map(|data| (data.ty, data.home));
        shape(self) == shape(other)
    }
}
