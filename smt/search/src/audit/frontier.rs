//! Chooses which subterms of a question are taken as unknowns.
//!
//! A rule relates terms by what they have in common, and seldom looks below that. So a question is opened from its roots
//! down to the terms that it mentions twice, and what has none of those in it is closed again.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BinaryHeap;
use vouch_kernel::{Kind, MEMORY, Term, Terms};
use vouch_rules::Builder;

/// How far a question is opened.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    /// Through how many shared terms, one below another.
    pub shared: u32,
    /// How many levels of a term that has nothing shared in it.
    pub private: u32,
    /// Whether slices and extensions are opened wherever they are met, since they cost the solver nothing.
    pub opens_wiring: bool,
    /// Whether a load is opened though the conclusion only computes with its value. It unfolds into a read of each byte,
    /// which costs the solver much and seldom matters.
    pub opens_loads: bool,
    /// The most terms.
    pub terms: usize,
}

#[derive(Default)]
struct Visit {
    parents: u32,
    /// The fewest shared terms on a way down to it.
    shared_above: u32,
    is_open: bool,
    /// Whether it is shared, or has something shared in it.
    relates: bool,
}

/// What a question shows, and what it takes as unknowns.
pub struct Frontier {
    pub open: Vec<Term>,
    /// In order of age.
    pub unknowns: Vec<Term>,
}

/// Whether the condition says, under its connectives, that a load equals something.
fn equates_load(terms: &Terms, condition: Term) -> bool {
    let is_atom = |term: Term| {
        terms.width(term) > 1
            || !matches!(
                terms.kind(term),
                Kind::And | Kind::Or | Kind::Xor | Kind::Eq
            )
    };
    let atoms = terms.subterms_above(&[condition], is_atom);
    atoms.into_iter().any(|term| is_load(terms, term))
}

fn is_load(terms: &Terms, term: Term) -> bool {
    matches!(terms.kind(term), Kind::Load | Kind::LoadTag)
}

/// The roots, of which the last is the conclusion, are always opened. Those in `closed` never are, unless they are roots.
pub fn frontier(builder: &Builder, roots: &[Term], closed: &[Term], depth: Depth) -> Frontier {
    let terms: &Terms = builder;
    let opens_loads =
        depth.opens_loads || roots.last().is_some_and(|&last| equates_load(terms, last));
    let may_open = |term: Term| {
        !closed.contains(&term)
            && (opens_loads || !is_load(terms, term) || builder.reads_constant(terms.node(term)))
    };
    let is_free = |term: Term| match terms.kind(term) {
        Kind::Pair => true,
        Kind::Concat | Kind::Sext | Kind::Extract(_) => depth.opens_wiring,
        _ => false,
    };
    let mut visits: FxHashMap<Term, Visit> = FxHashMap::default();
    // Youngest first, so that all the ways to a term have been counted before it is opened.
    let mut pending = BinaryHeap::new();
    for &root in roots {
        if visits.insert(root, Visit::default()).is_none() {
            pending.push(root);
        }
    }
    let mut opened = Vec::new();
    let mut counted = 0;
    while let Some(term) = pending.pop() {
        let visit = visits
            .get_mut(&term)
            .expect("a pending term has been visited");
        let is_root = roots.contains(&term);
        visit.relates = visit.parents + u32::from(is_root) > 1 || closed.contains(&term);
        let shared = visit.shared_above + u32::from(visit.relates && !is_free(term) && !is_root);
        visit.is_open = is_root
            || terms.kind(term) == Kind::Pair
            || (may_open(term)
                && shared <= depth.shared
                && (counted < depth.terms || is_free(term) || terms.width(term) == MEMORY));
        if !visit.is_open {
            continue;
        }
        opened.push(term);
        counted += usize::from(!is_free(term) && terms.width(term) != MEMORY);
        for &arg in terms
            .node(term)
            .args()
            .iter()
            .filter(|&&arg| !matches!(terms.kind(arg), Kind::Const | Kind::Zeros))
        {
            let below = visits.entry(arg).or_insert_with(|| {
                pending.push(arg);
                Visit {
                    shared_above: shared,
                    ..Visit::default()
                }
            });
            below.parents += 1;
            below.shared_above = below.shared_above.min(shared);
        }
    }
    // Whether each open term is needed to relate two others.
    let mut links: FxHashSet<Term> = FxHashSet::default();
    for &term in opened.iter().rev() {
        if terms
            .node(term)
            .args()
            .iter()
            .any(|arg| links.contains(arg) || visits.get(arg).is_some_and(|visit| visit.relates))
        {
            links.insert(term);
        }
    }
    let mut levels: FxHashMap<Term, u32> = roots.iter().map(|&root| (root, 0)).collect();
    let mut kept = FxHashSet::default();
    for &term in &opened {
        let Some(&level) = levels.get(&term) else {
            continue;
        };
        let is_needed = links.contains(&term) || roots.contains(&term);
        let level = if is_needed {
            0
        } else {
            level + u32::from(!is_free(term))
        };
        if level <= depth.private {
            kept.insert(term);
            for &arg in terms.node(term).args() {
                levels
                    .entry(arg)
                    .and_modify(|least| *least = level.min(*least))
                    .or_insert(level);
            }
        }
    }
    let is_unknown = |term: &Term| !kept.contains(term) && !terms.node(*term).args().is_empty();
    let mut unknowns: Vec<Term> = levels.into_keys().filter(is_unknown).collect();
    unknowns.sort_unstable();
    opened.retain(|term| {
        kept.contains(term)
            && terms.kind(*term) != Kind::Pair
            && !terms.node(*term).args().is_empty()
    });
    Frontier {
        open: opened,
        unknowns,
    }
}
