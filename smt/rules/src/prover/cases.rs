//! Implications between the cases of a switch on a difference, such as `a - b`.
//!
//! The builder writes `a - b = 2` as `a = b + 2`, which has no subject for intervals to be of. Here it gets one back.

use super::Prover;
use super::intervals::{Intervals, first_atom, subject};
use vouch_kernel::{Kind, Term};

impl Prover<'_> {
    /// Whether both conditions only say what one sum is, and the conclusion allows all that the premise does.
    pub(super) fn is_among_cases(&mut self, premise: Term, conclusion: Term) -> bool {
        let conditions = [premise, conclusion];
        let compared = conditions.iter().find_map(|&it| subject(&self.terms, it));
        let Some(sum) = compared.or_else(|| self.first_difference(premise)) else {
            return false;
        };
        if self.terms.kind(sum) != Kind::Add {
            return false;
        }
        let [given, allowed] = conditions.map(|it| self.cases(it, sum));
        given
            .zip(allowed)
            .is_some_and(|(given, allowed)| given.intersection(&allowed) == given)
    }

    fn first_difference(&mut self, condition: Term) -> Option<Term> {
        let atom = first_atom(&self.terms, condition);
        let [left, right] = self.terms.matches(atom, Kind::Eq)?;
        let difference = self.terms.sub(left, right);
        self.terms.split_offset(difference).0
    }

    /// Exactly those values of the sum for which the condition holds.
    fn cases(&mut self, condition: Term, sum: Term) -> Option<Intervals> {
        if let Some((subject, values)) = self.solutions.of(&self.terms, condition) {
            return (subject == sum).then(|| Intervals::clone(&values));
        }
        if !self.may_go_on() {
            return None;
        }
        if let Some(inner) = self.terms.negated(condition) {
            return Some(self.cases(inner, sum)?.complement());
        }
        let node = self.terms.node(condition);
        let width = self.terms.width(sum);
        match (node.kind, node.args()) {
            (Kind::And, &[a, b]) => Some(self.cases(a, sum)?.intersection(&self.cases(b, sum)?)),
            (Kind::Or, &[a, b]) => Some(self.cases(a, sum)?.union(&self.cases(b, sum)?)),
            (Kind::Eq, &[a, b]) if self.terms.width(a) == width => {
                [(a, b), (b, a)].into_iter().find_map(|(left, right)| {
                    let difference = self.terms.sub(left, right);
                    let value = i128::from(self.terms.distance(sum, difference)?);
                    Some(Intervals::wrapping(width, (value, value)))
                })
            }
            _ => None,
        }
    }
}
