//! The instructions that do not end a block.

use super::code::Printer;
use super::text::{Mnemonic, Spell, at, op, put_line};
use super::{atomic, inline_asm};
use crate::target::constant;
use crate::target::symbol::Addressing;
use vouch_ir::{Helper, Inst, Op, Operand, Reg, StackOp, Symbol, Type, Var};

impl Printer<'_> {
    pub fn inst(&mut self, inst: &Inst) {
        let results = self.function.results(inst);
        let args = self.function.args(inst);
        let text = &mut self.text;
        match (inst.op, results, args) {
            (Op::Copy, &[to], &[from]) => self.copy(to, from),
            (Op::Rv(op), &[to], &[a]) if op.info().rounds_to_zero => {
                op!(text, op.info().mnemonic, to, a, "rtz");
            }
            (Op::Rv(op), &[to], &[a]) => op!(text, op.info().mnemonic, to, a),
            (Op::Rv(op), &[to], &[a, b]) => match (&op.info().immediate, b.as_signed()) {
                (Some(form), Some(value)) => op!(text, form.mnemonic, to, a, value),
                _ => op!(text, op.info().mnemonic, to, a, b),
            },
            (Op::RvLoad { op, .. }, &[to], &[base, offset]) => {
                self.access(Mnemonic(op), to.into(), base, offset, !op.ty().is_float());
            }
            (Op::RvStore { op, .. }, _, &[base, offset, value]) => {
                self.access(Mnemonic(op), value, base, offset, false);
            }
            (Op::Call(_), _, &[Operand::Global(symbol, 0), ..]) => {
                op!(text, "call", (symbol, "@plt"));
            }
            (Op::Call(_), _, &[Operand::Var(target), ..]) => op!(text, "jalr", target),
            (Op::Helper(Helper::TlsAddress), _, &[Operand::Global(symbol, _)])
                if let Some(accessor) = text.globals.symbols[symbol].accessor() =>
            {
                op!(text, "call", (accessor, "@plt"));
            }
            (Op::Helper(helper), ..) => {
                if let (Helper::TlsAddress, &[symbol]) = (helper, args) {
                    op!(text, "la.tls.gd", "a0", symbol);
                }
                op!(text, "call", (Mnemonic(helper), "@plt"));
            }
            (Op::Atomic { op, ty }, ..) => atomic::print(text, op, ty, results, args),
            (Op::Fence, ..) => op!(text, "fence", "iorw", "iorw"),
            (Op::Asm(asm), ..) => {
                self.asm_count += 1;
                let unique = (u64::from(self.function.symbol.as_u32()) << 32) + self.asm_count;
                inline_asm::print(text, &self.function.asms[asm], results, args, unique);
            }
            (Op::Stack(op), ..) => self.stack(op, results, args),
            (op, ..) => unreachable!("{op:?} on {args:?} is not a machine instruction"),
        }
    }

    /// `tail` overwrites `t1`, as the callee may.
    pub fn tail_call(&mut self, call: &Inst) {
        match self.function.args(call)[0] {
            Operand::Global(symbol, _) => op!(self.text, "tail", (symbol, "@plt")),
            target => op!(self.text, "jr", target),
        }
    }

    fn copy(&mut self, to: Var, from: Operand) {
        let is_float = self.function.vars[to].ty == Type::F64;
        match from {
            Operand::Const(_, bits) if is_float => self.float_constant(to, bits),
            Operand::Const(_, bits) if constant::is_short(bits as i64) => {
                op!(self.text, "li", to, bits as i64);
            }
            Operand::Const(_, bits) => {
                let label = self.constant(bits);
                op!(self.text, "ld", to, label);
            }
            Operand::Global(symbol, offset) => self.address(to, symbol, offset),
            _ => op!(self.text, if is_float { "fmv.d" } else { "mv" }, to, from),
        }
    }

    fn float_constant(&mut self, to: Var, bits: u64) {
        const BOXED_ZERO: u64 = 0xffff_ffff << 32;
        match bits {
            0 => op!(self.text, "fmv.d.x", to, "zero"),
            BOXED_ZERO => op!(self.text, "fmv.w.x", to, "zero"),
            _ => {
                let label = self.constant(bits);
                op!(self.text, "fld", to, label, "t6");
            }
        }
    }

    fn address(&mut self, to: Var, symbol: Symbol, offset: i64) {
        let text = &mut self.text;
        match Addressing::of(text.globals, symbol) {
            Addressing::Direct => return op!(text, "lla", to, Operand::Global(symbol, offset)),
            Addressing::Got => op!(text, "la", to, symbol),
            Addressing::LocalExec => {
                op!(text, "lui", to, ("%tprel_hi(", symbol, ")"));
                op!(text, "add", to, to, "tp", ("%tprel_add(", symbol, ")"));
                op!(text, "addi", to, to, ("%tprel_lo(", symbol, ")"));
            }
            // A library may use this model too, though `isel` gives it the helper.
            Addressing::InitialExec | Addressing::GlobalDynamic => {
                op!(text, "la.tls.ie", to, symbol);
                op!(text, "add", to, to, "tp");
            }
        }
        // `isel` leaves no offset here. The assembler refuses one that does not fit.
        if offset != 0 {
            op!(text, "addi", to, to, offset);
        }
    }

    /// A load into an integer register forms a symbol's address in that register, and any other
    /// access in `t6`.
    fn access(
        &mut self,
        mnemonic: impl Spell,
        value: Operand,
        base: Operand,
        offset: Operand,
        loads_integer: bool,
    ) {
        match base {
            Operand::Global(symbol, _)
                if Addressing::of(self.text.globals, symbol) == Addressing::Direct =>
            {
                put_line!(
                    self.text,
                    "\t",
                    mnemonic,
                    "\t",
                    value,
                    ",",
                    base,
                    if loads_integer { "" } else { ",t6" }
                );
            }
            Operand::Global(symbol, offset) => {
                self.address(Reg::SCRATCH.var(), symbol, offset);
                op!(self.text, mnemonic, value, at(0, "t6"));
            }
            _ => op!(
                self.text,
                mnemonic,
                value,
                at(offset.as_signed().expect("an offset is a constant"), base)
            ),
        }
    }

    fn stack(&mut self, op: StackOp, results: &[Var], args: &[Operand]) {
        let text = &mut self.text;
        let frame = self.function.frame.as_ref().expect("frame has run");
        match op {
            StackOp::Allocate => {
                op!(text, "addi", "t6", args[0], 15u64);
                op!(text, "andi", "t6", "t6", -16i64);
                op!(text, "sub", "sp", "sp", "t6");
                op!(text, "li", "t6", u64::from(frame.outgoing));
                op!(text, "add", results[0], "sp", "t6");
            }
            StackOp::Save => op!(text, "mv", results[0], "sp"),
            StackOp::Restore => op!(text, "mv", "sp", args[0]),
            StackOp::FrameAddress => op!(text, "mv", results[0], Reg::FP),
            StackOp::ReturnAddress => {
                let save = frame
                    .saves
                    .iter()
                    .find(|(reg, _)| *reg == Reg::RA)
                    .expect("a stack operation saves ra");
                op!(text, "ld", results[0], at(save.1 - frame.pointer, Reg::FP));
            }
        }
    }
}
