//! Call frame information, read off the instructions that move `sp` and save registers.

use super::text::{Text, op};
use vouch_ir::{Block, Function, Inst, Op, Operand, Reg, RegSet, RvOp, SecondaryMap};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Unwind {
    /// How far `sp` is below its entry value, unless `s0` has that value.
    depth: i64,
    by_frame_pointer: bool,
    saved: RegSet,
    /// The constant last put in `t6`.
    scratch: i64,
}

/// The state as each reachable block starts. It is the same along every path.
pub fn entry_states(function: &Function) -> SecondaryMap<Block, Option<Unwind>> {
    let mut states = SecondaryMap::<Block, Option<Unwind>>::new();
    let mut pending = vec![(function.entry(), Unwind::default())];
    while let Some((block, mut state)) = pending.pop() {
        if states[block].is_none() {
            states[block] = Some(state);
            function.blocks[block].insts.iter().for_each(|inst| state.step(function, inst));
            pending.extend(function.successors(block).map(|successor| (successor, state)));
        }
    }
    states
}

impl Unwind {
    pub fn step(&mut self, function: &Function, inst: &Inst) {
        let reg = |operand: &Operand| operand.as_var()?.reg();
        let (result, args) = (function.results(inst).first().and_then(|var| var.reg()), function.args(inst));
        let constant = |operand: &Operand| operand.as_signed().unwrap_or(self.scratch);
        match (inst.op, result, args.first().and_then(reg)) {
            (Op::Copy, Some(Reg::SCRATCH), _) => self.scratch = constant(&args[0]),
            (Op::Rv(RvOp::Add), Some(Reg::SP), Some(Reg::SP)) if !self.by_frame_pointer => {
                self.depth -= constant(&args[1])
            }
            (Op::Rv(RvOp::Add), Some(Reg::SP), Some(Reg::FP)) => {
                (self.by_frame_pointer, self.depth) = (false, -constant(&args[1]));
            }
            (Op::Rv(RvOp::Add), Some(Reg::FP), Some(Reg::SP)) if constant(&args[1]) == self.depth => {
                self.by_frame_pointer = keeps_frame_pointer(function);
            }
            (Op::RvStore { .. }, _, Some(Reg::SP)) => {
                self.saved = self.saved.union(self.save(function, reg(&args[2]), args))
            }
            (Op::RvLoad { .. }, _, Some(Reg::SP)) => self.saved = self.saved.minus(self.save(function, result, args)),
            _ => {}
        }
    }

    /// The register, if this access at `sp` is to the place where it is saved.
    fn save(&self, function: &Function, reg: Option<Reg>, args: &[Operand]) -> RegSet {
        let access = reg.zip(args[1].as_signed()).map(|(reg, offset)| (reg, offset - self.depth));
        let is_save = |access: &(Reg, i64)| !self.by_frame_pointer && saves(function).contains(access);
        access.filter(is_save).map(|(reg, _)| reg).into_iter().collect()
    }

    /// Prints the directives that lead from this state to the other.
    pub fn become_like(&mut self, other: &Unwind, function: &Function, text: &mut Text) {
        if (self.by_frame_pointer, self.depth) != (other.by_frame_pointer, other.depth) {
            let (base, offset) = if other.by_frame_pointer { (Reg::FP, 0) } else { (Reg::SP, other.depth) };
            op!(text, ".cfi_def_cfa", base.index() as u64, offset);
        }
        if self.saved != other.saved {
            for &(reg, offset) in saves(function) {
                match (self.saved.contains(reg), other.saved.contains(reg)) {
                    (false, true) => op!(text, ".cfi_offset", reg.index() as u64, offset),
                    (true, false) => op!(text, ".cfi_restore", reg.index() as u64),
                    _ => {}
                }
            }
        }
        *self = *other;
    }
}

fn saves(function: &Function) -> &[(Reg, i64)] {
    function.frame.as_ref().map_or(&[], |frame| &frame.saves)
}

fn keeps_frame_pointer(function: &Function) -> bool {
    function.insts().any(|inst| matches!(inst.op, Op::Stack(_)))
}
