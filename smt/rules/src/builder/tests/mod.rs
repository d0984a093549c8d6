//! Holds the term builder against Z3: rule by rule in `rules`, and on random expressions in `instances`.

mod instances;
mod rules;

use crate::Builder;
use vouch_kernel::{Kind, Term};

/// Holds where the two differ, or where the second's known bits are wrong. No rule has a hand in it.
fn disagreement(terms: &mut Builder, written: Term, built: Term) -> Term {
    let width = terms.width(built);
    let known = terms.known(built);
    let settled = terms.constant(width, known.zeros | known.ones);
    let ones = terms.constant(width, known.ones);
    let masked = terms.verbatim(Kind::And, width, &[built, settled]);
    let significant = terms.verbatim(Kind::Extract(0), width - known.sign_bits + 1, &[built]);
    let extended = terms.verbatim(Kind::Sext, width, &[significant]);
    let agreements = [(written, built), (masked, ones), (extended, built)]
        .map(|(a, b)| terms.verbatim(Kind::Eq, 1, &[a, b]));
    let all = agreements
        .into_iter()
        .reduce(|a, b| terms.verbatim(Kind::And, 1, &[a, b]))
        .unwrap();
    terms.verbatim(Kind::Xor, 1, &[all, Term::TRUE])
}
