//! Which calls can be tail calls, whose callee returns straight to the function's caller.

use vouch_ir::{Block, Function, Goal, Inst, Op, Operand, Stage};

#[derive(Clone, Copy, Default)]
pub struct TailCalls {
    allowed: bool,
    /// A pointer may lead into the frame, so a tail call is made only on a path that has built
    /// none.
    pub only_without_frame: bool,
}

impl TailCalls {
    pub fn new(function: &Function, goal: Goal) -> TailCalls {
        if goal == Goal::Plainness
            || function.codegen.no_tail_calls
            || function.signature.fixed_params.is_some()
        {
            return TailCalls::default();
        }
        let pins_frame =
            |inst: &Inst| matches!(inst.op, Op::Stack(_)) || function.returns_twice(inst);
        let names_slot = |inst: &Inst| {
            function
                .args(inst)
                .iter()
                .any(|arg| matches!(arg, Operand::Slot(..)))
        };
        TailCalls {
            allowed: !function.insts().any(pins_frame),
            only_without_frame: function.insts().any(names_slot),
        }
    }

    /// The call that the block ends with, if it can be a tail call: the function returns just what
    /// the call does, and no argument is on the stack.
    pub fn ending(self, function: &Function, block: Block) -> Option<Inst> {
        let [
            ..,
            call @ Inst {
                op: Op::Call(signature),
                ..
            },
            ret @ Inst { op: Op::Return, .. },
        ] = &function.blocks[block].insts[..]
        else {
            return None;
        };
        let results = function.results(call);
        let returned = function.args(ret);
        let passes_results = function.stage == Stage::Allocated
            || results
                .iter()
                .map(|&result| Operand::Var(result))
                .take(returned.len())
                .eq(returned.iter().copied());
        let uses_stack = || {
            function.signatures[*signature]
                .param_locations()
                .1
                .stack_bytes
                != 0
        };
        (self.allowed && passes_results && !uses_stack()).then_some(*call)
    }

    /// The block's instructions before its tail call, or all of them if it has none.
    pub fn before(self, function: &Function, block: Block) -> &[Inst] {
        let insts = &function.blocks[block].insts;
        match self.ending(function, block) {
            Some(_) => &insts[..insts.len() - 2],
            None => insts,
        }
    }
}
