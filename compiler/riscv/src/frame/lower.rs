//! Writes the prologue, the epilogues and each access to the frame. An offset beyond 12 bits goes
//! through `t6`.

use super::plan::FramePlan;
use crate::analysis::shrink_wrap::FramedRegion;
use crate::target::constant;
use crate::target::registers::CALLEE;
use smallvec::SmallVec;
use vouch_ir::{
    Block, Function, Home, IMMEDIATE_RANGE, Inst, Loc, Op, Operand, OperandIndex, Reg, RegSet,
    RvLoad, RvOp, RvStore, Slot, Type, Var,
};

/// A register and an offset from it.
type Address = (Reg, i64);

/// The operands of a copy, and of the accesses and additions that it may become.
const RESULT: OperandIndex = OperandIndex::Result(0);
const SOURCE: OperandIndex = OperandIndex::Arg(0);
const OFFSET: OperandIndex = OperandIndex::Arg(1);
const STORED: OperandIndex = OperandIndex::Arg(2);

pub fn run(function: &mut Function, plan: &FramePlan, framed: &FramedRegion, spare: Reg) {
    function.params.retain(|param| param.reg().is_some());
    let mut lowering = Lowering {
        loc: function.loc,
        function,
        plan,
        spare,
        code: Vec::new(),
        has_frame: false,
    };
    for index in 0..lowering.function.layout.len() {
        let block = lowering.function.layout[index];
        lowering.has_frame = framed.blocks[block];
        lowering.block(block, framed.starts.contains(&block));
    }
}

struct Lowering<'a> {
    function: &'a mut Function,
    plan: &'a FramePlan,
    /// See [`vouch_ir::Target::spare`].
    spare: Reg,
    code: Vec<Inst>,
    loc: Loc,
    /// The prologue has run by this block.
    has_frame: bool,
}

fn int(value: i64) -> Operand {
    Operand::int(Type::I64, value)
}

impl Lowering<'_> {
    fn block(&mut self, block: Block, opens_frame: bool) {
        let makes_tail_call = self
            .plan
            .makes_tail_call(self.function, block, self.has_frame);
        let old = std::mem::take(&mut self.function.blocks[block].insts);
        self.code.reserve(old.len());
        if opens_frame {
            self.loc = self.function.loc;
            self.prologue();
        }
        let (body, tail) = old.split_at(old.len() - if makes_tail_call { 2 } else { 0 });
        for inst in body {
            self.loc = inst.loc;
            self.inst(inst);
        }
        if let &[call, ret] = tail {
            self.loc = call.loc;
            self.tail_call(call, ret);
        }
        self.function.blocks[block].insts = std::mem::take(&mut self.code);
    }

    fn tail_call(&mut self, call: Inst, ret: Inst) {
        let callee = self.function.args(&call)[0];
        if callee
            .as_var()
            .and_then(Var::reg)
            .is_some_and(|reg| RegSet::CALLEE_SAVED.contains(reg))
        {
            self.push(Op::Copy, &[CALLEE.var()], &[callee]);
            self.function.pool.args_mut(&call)[0] = CALLEE.var().into();
        }
        if self.has_frame {
            self.epilogue();
        }
        self.code.extend([call, ret]);
    }

    fn inst(&mut self, inst: &Inst) {
        let result = self.function.results(inst).first().copied();
        match (inst.op, result, self.function.args(inst)) {
            (Op::Copy, Some(to), &[from]) => self.copy(inst, to, from),
            (Op::VaStart, Some(to), _) => {
                let offset = self
                    .function
                    .signature
                    .param_locations()
                    .1
                    .variadic_offset();
                self.take_address(to, self.below_entry(offset));
                self.inherit(inst, &[(RESULT, RESULT)]);
            }
            (Op::RvLoad { .. } | Op::RvStore { .. }, _, &[Operand::Slot(slot, offset), ..]) => {
                let operands = self.operands(self.slot(slot, offset));
                self.function.pool.args_mut(inst)[..2].copy_from_slice(&operands);
                let pool = &mut self.function.pool;
                pool.set_label(inst, OperandIndex::Arg(0), None);
                pool.set_label(inst, OFFSET, Some(Operand::Slot(slot, offset)));
                self.code.push(*inst);
            }
            (Op::Call(_), ..) => self.call(inst),
            (Op::Return, ..) if self.has_frame => {
                self.epilogue();
                self.code.push(*inst);
            }
            _ => self.code.push(*inst),
        }
    }

    /// A call lists only the arguments that are in registers.
    fn call(&mut self, old: &Inst) {
        let in_register = |arg: Operand| arg.as_var().is_none_or(|var| var.reg().is_some());
        let listed = self.function.args(old).iter().copied().enumerate();
        let (kept, args): (SmallVec<[usize; 9]>, SmallVec<[Operand; 9]>) =
            listed.filter(|&(_, arg)| in_register(arg)).unzip();
        let pool = &mut self.function.pool;
        let mut call = *old;
        pool.set_args(&mut call, &args);
        for (new_index, old_index) in kept.into_iter().enumerate() {
            let value = pool.label(old, OperandIndex::Arg(old_index));
            pool.set_label(&call, OperandIndex::Arg(new_index), value);
        }
        self.code.push(call);
    }

    /// Records that the last instruction does the work of `origin`. Each pair is an operand of the
    /// last instruction, and the one of `origin` whose value it holds.
    fn inherit(&mut self, origin: &Inst, pairs: &[(OperandIndex, OperandIndex)]) {
        let pool = &mut self.function.pool;
        if let Some(heir) = self.code.last().filter(|_| pool.trail().is_some()) {
            pool.record_origin(heir, origin);
            for &(new, old) in pairs {
                pool.set_label(heir, new, pool.label(origin, old));
            }
        }
    }

    fn copy(&mut self, inst: &Inst, to: Var, from: Operand) {
        let Some(address) = self.word(to) else {
            if self.fetch(to, from) {
                self.inherit(inst, &[(RESULT, RESULT), (OFFSET, SOURCE)]);
            } else {
                self.code.push(*inst);
            }
            return;
        };
        let value = match from {
            Operand::Var(var) if var.reg().is_some() => from,
            Operand::Const(_, 0) => int(0),
            _ => {
                let carrier = Reg::SCRATCH.var();
                let from = if let Operand::Const(_, bits) = from {
                    int(bits as i64)
                } else {
                    from
                };
                let source = if self.fetch(carrier, from) {
                    OFFSET
                } else {
                    self.push(Op::Copy, &[carrier], &[from]);
                    SOURCE
                };
                self.inherit(inst, &[(RESULT, SOURCE), (source, SOURCE)]);
                if IMMEDIATE_RANGE.contains(&address.1) {
                    carrier.into()
                } else {
                    let op = if self.spare.is_float() {
                        Op::Rv(RvOp::FmvDX)
                    } else {
                        Op::Copy
                    };
                    self.push(op, &[self.spare.var()], &[carrier.into()]);
                    self.spare.var().into()
                }
            }
        };
        self.store(address, value);
        self.inherit(inst, &[(OFFSET, RESULT), (STORED, SOURCE)]);
    }

    /// Puts a stack variable or a slot's address in a register. False for any other value.
    fn fetch(&mut self, to: Var, from: Operand) -> bool {
        match (from, from.as_var().and_then(|var| self.word(var))) {
            (Operand::Slot(slot, offset), _) => self.take_address(to, self.slot(slot, offset)),
            (_, Some(address)) => self.load(to, address),
            _ => return false,
        }
        true
    }

    fn below_entry(&self, offset: i64) -> Address {
        match (self.has_frame, self.plan.has_frame_pointer) {
            (false, _) => (Reg::SP, offset),
            (true, true) => (Reg::FP, offset.wrapping_sub(self.plan.frame.pointer)),
            (true, false) => (Reg::SP, offset.wrapping_add(self.plan.frame.size as i64)),
        }
    }

    fn slot(&self, slot: Slot, offset: i64) -> Address {
        self.below_entry(
            self.plan.slots[slot]
                .expect("every slot that is named has a place")
                .wrapping_add(offset),
        )
    }

    fn word(&self, var: Var) -> Option<Address> {
        match self.function.vars[var].home {
            Home::Spill => self.plan.spills[var].map(|offset| self.below_entry(offset)),
            Home::Incoming(offset) => Some(self.below_entry(offset.into())),
            Home::Outgoing(offset) => Some((Reg::SP, offset.into())),
            Home::Register | Home::Virtual => None,
        }
    }

    fn push(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        self.code
            .push(self.function.pool.inst(op, results, args, self.loc));
    }

    /// The base and offset of a load or store.
    fn operands(&mut self, (base, offset): Address) -> [Operand; 2] {
        let near = constant::low_immediate(offset);
        if near == offset {
            return [base.var().into(), int(offset)];
        }
        self.take_address(Reg::SCRATCH.var(), (base, offset.wrapping_sub(near)));
        [Reg::SCRATCH.var().into(), int(near)]
    }

    fn take_address(&mut self, to: Var, (base, offset): Address) {
        let mut addend = int(offset);
        if !IMMEDIATE_RANGE.contains(&offset) {
            self.push(Op::Copy, &[Reg::SCRATCH.var()], &[addend]);
            addend = Reg::SCRATCH.var().into();
        }
        self.push(Op::Rv(RvOp::Add), &[to], &[base.var().into(), addend]);
    }

    fn load(&mut self, to: Var, address: Address) {
        let op = if self.function.vars[to].ty == Type::F64 {
            RvLoad::Fld
        } else {
            RvLoad::Ld
        };
        let operands = self.operands(address);
        self.push(
            Op::RvLoad {
                op,
                volatile: false,
            },
            &[to],
            &operands,
        );
    }

    fn store(&mut self, address: Address, value: Operand) {
        let op = if self.function.type_of(value) == Some(Type::F64) {
            RvStore::Fsd
        } else {
            RvStore::Sd
        };
        let [base, offset] = self.operands(address);
        self.push(
            Op::RvStore {
                op,
                volatile: false,
            },
            &[],
            &[base, offset, value],
        );
    }

    fn move_sp(&mut self, by: i64) {
        if by != 0 {
            self.take_address(Reg::SP.var(), (Reg::SP, by));
        }
    }

    /// How far `sp` is below its entry value while registers are saved and restored, and how much
    /// further it then goes.
    fn steps(&self) -> (i64, i64) {
        let size = self.plan.frame.size as i64;
        let top = self.plan.top_size as i64;
        if IMMEDIATE_RANGE.contains(&size) {
            (size, 0)
        } else {
            (top, size - top)
        }
    }

    fn prologue(&mut self) {
        let plan = self.plan;
        let (first, rest) = self.steps();
        self.move_sp(-first);
        for &(reg, offset) in plan.frame.saves.iter().chain(&plan.unnamed) {
            self.store((Reg::SP, first + offset), reg.var().into());
        }
        if plan.has_frame_pointer {
            self.take_address(Reg::FP.var(), (Reg::SP, first + plan.frame.pointer));
        }
        self.move_sp(-rest);
    }

    fn epilogue(&mut self) {
        let plan = self.plan;
        let (first, rest) = self.steps();
        if plan.has_frame_pointer {
            self.take_address(Reg::SP.var(), (Reg::FP, -first - plan.frame.pointer));
        } else {
            self.move_sp(rest);
        }
        for &(reg, offset) in &plan.frame.saves {
            self.load(reg.var(), (Reg::SP, first + offset));
        }
        self.move_sp(first);
    }
}
