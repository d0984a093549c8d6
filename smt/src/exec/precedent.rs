//! What the new version may do only where the old one does too: rely on an address being aligned, run an operation that
//! may raise a floating-point flag, or make a promise that another compiler could exploit.
//!
//! Each is an uninterpreted condition, which the old version assumes and the new one must establish. So none helps to
//! prove anything else: a program that misaligns an access, as many do and as Linux allows, still has its results proved.

use super::{Executor, Flow, ProofContext};
use crate::Cause;
use crate::model::{Cell, OLD};
use crate::prover::Effort;
use crate::term::{Kind, Term};
use vouch_ir::{Inst, Op, Promise};

/// How many of the latest precedents are searched for one like the one in hand, and how many go to the solver.
const MOST_SEARCHED: usize = 512;
const MOST_ALTERNATIVES: usize = 24;

impl Executor<'_> {
    pub(super) fn require_precedent(
        &mut self,
        cx: &mut ProofContext,
        wanted: Term,
        step: &str,
    ) -> Flow {
        if wanted == Term::TRUE || cx.prover.facts.says(wanted, true) {
            return Ok(());
        }
        if self.side == OLD {
            return self.require(cx, wanted, step);
        }
        self.discharge(cx, step, |cx, effort| {
            cx.has_survived(wanted, effort) || cx.has_precedent(wanted, effort)
        })
    }

    /// What the address of a load, a store or either end of a block must be a multiple of.
    fn demanded_alignment(&self, cx: &ProofContext, inst: &Inst) -> u32 {
        match inst.op {
            Op::Load(access) | Op::Store(access) => access.align.into(),
            Op::MemCopy { align } | Op::MemSet { align } => align.into(),
            Op::RvLoad {
                volatile: false, ..
            }
            | Op::RvStore {
                volatile: false, ..
            } if !cx.prover.terms.objects.globals.misaligned_access => {
                self.accessed_type(inst).bytes()
            }
            _ => 1,
        }
    }

    /// For an address that the instruction in hand accesses.
    pub(super) fn require_alignment(&mut self, cx: &mut ProofContext, address: Term) -> Flow {
        let most = self.demanded_alignment(cx, self.inst()).trailing_zeros() as u8;
        // The old version records each lesser alignment too, which is what the new one asks of a part of the object.
        let least = if self.side == OLD { 1 } else { most.max(1) };
        for power in (least..=most).rev() {
            let mut wanted = cx.terms().aligned(address, power);
            if wanted == Term::TRUE || cx.prover.facts.says(wanted, true) {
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
        cx: &mut ProofContext,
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
            cx.prover.assume(wanted);
            return Ok(());
        }
        self.require_precedent(cx, wanted, step)
    }
}

impl ProofContext<'_> {
    /// Whether the old version's precedents, in whatever terms, include this one.
    fn has_precedent(&mut self, wanted: Term, effort: Effort) -> bool {
        let certain = self
            .prover
            .facts
            .precedents()
            .take(MOST_SEARCHED)
            .map(|precedent| (Term::TRUE, precedent));
        let made: Vec<(Term, Term)> = certain.chain(self.survived.iter().copied()).collect();
        if let Some(goal) = self.terms().as_alignment(wanted) {
            return self.follows_from_alignments(goal, made, effort);
        }
        let mut alternatives = Vec::new();
        for (guard, precedent) in made {
            for pairs in self.pairs_to_match(wanted, precedent) {
                if self.prover.decide(guard) == Some(true)
                    && pairs
                        .iter()
                        .all(|&[a, b]| self.prover.equal(a, b, Effort::Rules))
                {
                    return true;
                }
                let conditions: Vec<Term> = pairs
                    .iter()
                    .map(|&[a, b]| self.terms().eq(a, b))
                    .chain([guard])
                    .collect();
                alternatives.extend(
                    Some(self.terms().all(&conditions)).filter(|&is_same| is_same != Term::FALSE),
                );
            }
        }
        alternatives.truncate(MOST_ALTERNATIVES);
        effort > Effort::Rules && {
            let some_is_same = self.terms().any(&alternatives);
            alternatives
                .iter()
                .any(|&is_same| self.prover.holds(is_same, Effort::SmallQueries))
                || self.prover.holds(some_is_same, effort)
        }
    }

    /// Each way for two precedents to be the same: the pairs of terms that must then be equal.
    fn pairs_to_match(&self, wanted: Term, precedent: Term) -> Vec<Vec<[Term; 2]>> {
        let terms = &self.prover.terms;
        let kind = terms.kind(wanted);
        let Some([a, b, epoch]) = terms.matches(precedent, kind) else {
            return Vec::new();
        };
        let commutes = matches!(kind, Kind::FloatRun { op, .. } if op.is_commutative());
        let words = |term: Term| {
            terms
                .matches::<2>(term, Kind::Pair)
                .map_or(vec![term], Vec::from)
        };
        let pair_up = |order: [Term; 3]| {
            let ours: Vec<Term> = terms
                .node(wanted)
                .args()
                .iter()
                .copied()
                .flat_map(words)
                .collect();
            let pairs: Vec<[Term; 2]> = ours
                .into_iter()
                .zip(order.into_iter().flat_map(words))
                .map(Into::into)
                .collect();
            pairs
                .iter()
                .all(|&[a, b]| terms.width(a) == terms.width(b))
                .then_some(pairs)
        };
        [[a, b, epoch], [b, a, epoch]]
            .into_iter()
            .take(1 + usize::from(commutes))
            .filter_map(pair_up)
            .collect()
    }

    /// Here alone, the old version's alignments are read as facts about bits.
    fn follows_from_alignments(
        &mut self,
        goal: Term,
        made: Vec<(Term, Term)>,
        effort: Effort,
    ) -> bool {
        let facts = self.prover.facts.current();
        for (guard, precedent) in made.into_iter().rev() {
            if let Some(bits) = self.terms().as_alignment(precedent) {
                let is_certain = self.prover.decide(guard) == Some(true);
                let fact = if is_certain {
                    bits
                } else {
                    self.terms().implies(guard, bits)
                };
                self.prover.assume(fact);
            }
        }
        let follows = self.prover.holds(goal, effort);
        self.prover.facts.switch_to(facts);
        follows
    }
}
