//! The addresses of symbols, and accesses to them.

use super::{Expander, int};
use crate::target::symbol::Addressing;
use vouch_ir::{Anchor, Op, Operand, Part, Reg, RvLoad, RvOp, RvStore, Symbol, Var};

impl Expander<'_> {
    pub(super) fn address(&mut self, to: Var, symbol: Symbol, offset: i64) {
        let whole = Operand::Global(symbol, 0);
        match Addressing::of(self.globals, symbol) {
            Addressing::Direct => {
                self.high(to, (symbol, offset));
                return self.part(Part::AddLow, &[to], &[to.into()]);
            }
            Addressing::Got => {
                self.part(Part::Auipc(Anchor::Got), &[to], &[whole]);
                self.load_low(RvLoad::Ld, to, to);
            }
            Addressing::LocalExec => {
                self.part(Part::ThreadHigh, &[to], &[whole]);
                self.part(Part::ThreadAdd, &[to], &[to.into(), whole]);
                self.part(Part::ThreadLow, &[to], &[to.into(), whole]);
            }
            // A library may use this model too, though `isel` gives it the helper.
            Addressing::InitialExec | Addressing::GlobalDynamic => {
                self.part(Part::Auipc(Anchor::InitialExec), &[to], &[whole]);
                self.load_low(RvLoad::Ld, to, to);
                self.part(Part::AddThreadPointer, &[to], &[to.into()]);
            }
        }
        // `isel` leaves no offset here, but IR text may.
        if offset != 0 {
            self.binary(RvOp::Add, to, to, int(offset));
        }
    }

    /// What `__tls_get_addr` takes. An accessor takes nothing.
    pub(super) fn thread_local_argument(&mut self, symbol: Symbol) {
        if self.globals.symbols[symbol].accessor().is_none() {
            let argument = Reg::x(10).var();
            let whole = Operand::Global(symbol, 0);
            self.part(Part::Auipc(Anchor::GlobalDynamic), &[argument], &[whole]);
            self.part(Part::AddLow, &[argument], &[argument.into()]);
        }
    }

    /// A load into an integer register forms a near address in that register.
    pub(super) fn load(&mut self, op: RvLoad, volatile: bool, to: Var, from: (Symbol, i64)) {
        let scratch = Reg::SCRATCH.var();
        if Addressing::of(self.globals, from.0) == Addressing::Direct {
            let base = if op.ty().is_float() { scratch } else { to };
            self.high(base, from);
            self.part(Part::LoadLow { op, volatile }, &[to], &[base.into()]);
        } else {
            self.address(scratch, from.0, from.1);
            let args = [scratch.into(), int(0)];
            self.push(Op::RvLoad { op, volatile }, &[to], &args);
        }
    }

    pub(super) fn store(&mut self, op: RvStore, volatile: bool, to: (Symbol, i64), value: Operand) {
        let scratch = Reg::SCRATCH.var();
        if Addressing::of(self.globals, to.0) == Addressing::Direct {
            self.high(scratch, to);
            let args = [scratch.into(), value];
            self.part(Part::StoreLow { op, volatile }, &[], &args);
        } else {
            self.address(scratch, to.0, to.1);
            let args = [scratch.into(), int(0), value];
            self.push(Op::RvStore { op, volatile }, &[], &args);
        }
    }

    fn high(&mut self, to: Var, (symbol, offset): (Symbol, i64)) {
        let target = Operand::Global(symbol, offset);
        self.part(Part::Auipc(Anchor::Symbol), &[to], &[target]);
    }
}
