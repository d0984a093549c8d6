//! What the new version may do only where the old one does too: rely on an address being aligned, run an operation that
//! may raise a floating-point flag, or make a promise that another compiler could exploit.
//!
//! Each is an uninterpreted condition, which the old version assumes and the new one must establish. So none helps to
//! prove anything else: a program that misaligns an access, as many do and as Linux allows, still has its results proved.

use super::{Executor, Flow, ProofContext};
use crate::Cause;
use crate::model::{Cell, OLD};
use crate::rules::{Goal, Rules};
use crate::term::{Build, Kind, Term};
use vouch_ir::{Inst, Op, Promise};

impl Executor<'_> {
    pub(super) fn require_precedent(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        wanted: Term,
        step: &str,
    ) -> Flow {
        if wanted == Term::TRUE || cx.reasoner.is_fact(wanted) {
            return Ok(());
        }
        if self.side == OLD {
            return self.require(cx, wanted, step);
        }
        self.discharge(cx, Goal::Holds(wanted), step)
    }

    /// What the address of a load, a store or either end of a block must be a multiple of.
    fn demanded_alignment(&self, cx: &ProofContext<impl Rules>, inst: &Inst) -> u32 {
        match inst.op {
            Op::Load(access) | Op::Store(access) => access.align.into(),
            Op::MemCopy { align } | Op::MemSet { align } => align.into(),
            Op::RvLoad {
                volatile: false, ..
            }
            | Op::RvStore {
                volatile: false, ..
            } if !cx.model.objects.globals.misaligned_access => self.accessed_type(inst).bytes(),
            _ => 1,
        }
    }

    /// For an address that the instruction in hand accesses.
    pub(super) fn require_alignment(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Term,
    ) -> Flow {
        let most = self.demanded_alignment(cx, self.inst()).trailing_zeros() as u8;
        // The old version records each lesser alignment too, which is what the new one asks of a part of the object.
        let least = if self.side == OLD { 1 } else { most.max(1) };
        for power in (least..=most).rev() {
            let mut wanted = cx.terms().apply(Kind::Aligned(power), 1, &[address]);
            if wanted == Term::TRUE || cx.reasoner.is_fact(wanted) {
                break;
            }
            // A plainly misaligned access is no reason to give up the path.
            if wanted == Term::FALSE {
                wanted = cx.terms().verbatim(Kind::Aligned(power), 1, &[address]);
            }
            self.require_precedent(cx, wanted, "an access is aligned")?;
        }
        Ok(())
    }

    pub(super) fn promise(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        promise: Promise,
        [address, subject]: [Term; 2],
    ) -> Flow {
        let step = match promise {
            // Only replay reads these.
            Promise::Padding | Promise::Member => return Ok(()),
            // What it promises depends on the extent of a block, which the IR does not have.
            Promise::LocalRestrict if self.side != OLD => {
                let what =
                    "a changed function that uses a restrict pointer other than its own parameters";
                return Err(super::Halt::Failed(self.failure(Cause::Unmodelled, what)));
            }
            Promise::NonNull => "the old version too promises that this pointer is not null",
            Promise::Restrict | Promise::LocalRestrict => {
                "the old version too declares this pointer restrict"
            }
            Promise::Typed | Promise::Declared => {
                "the old version too accesses this place with this type, which matters without -fno-strict-aliasing"
            }
            Promise::Opaque => {
                "the old version too promises what this type, attribute or builtin does"
            }
        };
        let epoch = self.cell(cx, Cell::EPOCH, 64);
        let kind = if matches!(promise, Promise::Typed | Promise::Declared) {
            Promise::Opaque
        } else {
            promise
        };
        let wanted = cx
            .terms()
            .verbatim(Kind::Promised(kind), 1, &[address, subject, epoch]);
        if promise == Promise::Declared && self.side != OLD {
            cx.reasoner.assume(wanted);
            return Ok(());
        }
        self.require_precedent(cx, wanted, step)
    }
}
