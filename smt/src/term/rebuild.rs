//! Building a term again from other arguments.

use super::{Kind, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

impl Terms<'_> {
    /// The simplified form of any term that is not a leaf.
    pub fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let first = args[0];
        let last = args[args.len() - 1];
        match kind {
            Kind::Add => self.add(first, last),
            Kind::Mul => self.mul(first, last),
            Kind::UMulHigh | Kind::SMulHigh => self.mul_high(kind, first, last),
            Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem => self.divide(kind, first, last),
            Kind::And | Kind::Or | Kind::Xor => self.bitwise(kind, first, last),
            Kind::Shl | Kind::LShr | Kind::AShr => self.shift(kind, first, last),
            Kind::Extract(low) => self.extract(first, low.into(), width),
            Kind::Concat => self.concat(first, last),
            Kind::Sext => self.extend(first, width, true),
            Kind::Eq => self.eq(first, last),
            Kind::Ult | Kind::Slt => self.less(kind, first, last),
            Kind::AddOverflows | Kind::SubOverflows | Kind::MulOverflows => {
                self.overflows(kind, first, last)
            }
            Kind::Ite => self.ite(first, args[1], last),
            Kind::Float { op, format, high } => self.float_part(op, format, high, width, args),
            Kind::FloatRun { op, format, aspect } => {
                self.float_run(op, format, aspect, width, [first, args[1]], last)
            }
            Kind::Aligned(power) => self.aligned(first, power),
            Kind::Load => self.load(first, self.pointer(last), width / 8),
            Kind::LoadTag => self.load_tag(first, self.pointer(last)),
            _ => self.verbatim(kind, width, args),
        }
    }

    pub fn mentions(&self, term: Term, symbol: Term) -> bool {
        let mut pending = vec![term];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(next) = pending.pop() {
            if next == symbol {
                return true;
            }
            if next > symbol && seen.insert(next) {
                pending.extend(self.node(next).args());
            }
        }
        false
    }

    /// Replaces the keys of `replacements`, none of which is older than `oldest`, and adds what it learns to them.
    pub fn substitute(
        &mut self,
        term: Term,
        oldest: usize,
        replacements: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if term.index() < oldest {
            return term;
        }
        if let Some(&replacement) = replacements.get(&term) {
            return replacement;
        }
        let node = self.node(term);
        let args: SmallVec<[Term; 3]> = node
            .args()
            .iter()
            .map(|&arg| self.substitute(arg, oldest, replacements))
            .collect();
        if args[..] == *node.args() {
            if !args.is_empty() {
                replacements.insert(term, term);
            }
            return term;
        }
        let result = self.apply(node.kind, node.width(), &args);
        replacements.insert(term, result);
        result
    }
}
