//! `alloca`, and the probes of `-fstack-clash-protection`.

use super::{Expander, int};
use crate::target::constant;
use vouch_ir::{Frame, IMMEDIATE_RANGE, Op, Operand, Part, Reg, RvLoad, RvOp, RvStore, Var};

const INTERVAL: i64 = Frame::PROBE_INTERVAL as i64;

impl Expander<'_> {
    pub(super) fn allocate(&mut self, to: Var, size: Operand) {
        let scratch = Reg::SCRATCH.var();
        self.binary(RvOp::Add, scratch, size, int(15));
        self.binary(RvOp::And, scratch, scratch, int(-16));
        if self.probes_stack {
            self.lower_in_steps();
        } else {
            self.part(Part::LowerStack, &[], &[scratch.into()]);
        }
        let mut above = int(self.outgoing);
        if !IMMEDIATE_RANGE.contains(&self.outgoing) {
            let low = constant::low_immediate(self.outgoing);
            self.copy(scratch, int(self.outgoing - low));
            self.binary(RvOp::Add, scratch, scratch, int(low));
            above = scratch.into();
        }
        self.binary(RvOp::Add, to, Reg::SP.var(), above);
    }

    /// Lowers `sp` by `t6`: first by what is no whole interval, and then by one at a time with a load
    /// after each.
    fn lower_in_steps(&mut self) {
        let [sp, end, scratch] = [Reg::SP, Reg::SECOND_SCRATCH, Reg::SCRATCH].map(Reg::var);
        let load = Op::RvLoad {
            op: RvLoad::Ld,
            volatile: false,
        };
        self.binary(RvOp::Sub, end, sp, scratch);
        self.binary(RvOp::And, scratch, scratch, int(INTERVAL - 1));
        self.part(Part::LowerStack, &[], &[scratch.into()]);
        self.push(load, &[scratch], &[sp.into(), int(0)]);
        self.binary(RvOp::Sub, scratch, sp, end);
        self.binary(RvOp::Add, sp, sp, int(-INTERVAL));
        self.part(Part::Bne, &[], &[scratch.into(), int(0), int(-3)]);
        self.copy(sp, end);
    }

    /// Writes to each interval of the frame before `sp` moves, so that the unwind tables need not
    /// follow a loop.
    pub(super) fn probe_frame(&mut self, size: u64) {
        let [sp, next, end] = [Reg::SP, Reg::SECOND_SCRATCH, Reg::SCRATCH].map(Reg::var);
        let store = Op::RvStore {
            op: RvStore::Sd,
            volatile: false,
        };
        // The depth must be an immediate shifted left, so that of a huge frame is rounded up.
        let depth = size - size % Frame::PROBE_INTERVAL;
        let shift = INTERVAL.ilog2().max(depth.ilog2().saturating_sub(9));
        self.copy(end, int(depth.div_ceil(1 << shift) as i64));
        self.binary(RvOp::Sll, end, end, int(shift.into()));
        self.binary(RvOp::Sub, end, sp, end);
        self.copy(next, sp);
        self.binary(RvOp::Add, next, next, int(-INTERVAL));
        self.push(store, &[], &[next.into(), int(0), int(0)]);
        self.part(Part::Bne, &[], &[next.into(), end.into(), int(-2)]);
    }
}
