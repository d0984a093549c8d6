//! Tries a formula on boundary values, which spares the solver most of the queries that would only fail.
//!
//! Sampling never proves anything: it can only say that a proof attempt is hopeless.

use super::diagrams;
use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use vouch_kernel::{Answer, Kind, Term, Terms, evaluate, mask};

/// After each start, how many single values are changed. A change is kept unless fewer of the conjuncts then hold.
const CHANGES: usize = 24;

const FEW_STARTS: usize = 2;
const MANY_STARTS: usize = 16;

/// About a millisecond of work on decision diagrams.
const DIAGRAM_STEPS: u64 = 20_000;

struct Sampler<'t> {
    terms: &'t Terms,
    order: Vec<Term>,
    arg_positions: Vec<[Option<usize>; 3]>,
    /// What each symbol is, and each uninterpreted term unless an earlier one has the same arguments.
    choices: Vec<u64>,
    values: Vec<u64>,
    /// The positions whose choices the latest evaluation used.
    chosen: Vec<usize>,
}

/// Whether a few samples give a model of the formula, which must have no load in it.
pub fn has_obvious_model(terms: &Terms, formula: Term) -> bool {
    satisfied_by_sample(terms, formula, FEW_STARTS)
}

/// The same, by any means that is quicker than Z3.
pub fn has_plain_model(terms: &Terms, formula: Term) -> bool {
    if has_obvious_model(terms, formula) {
        return true;
    }
    let mut conditions = conjuncts(terms, formula);
    conditions.reverse();
    match diagrams::solve(terms, &conditions, &[], DIAGRAM_STEPS).answer {
        Answer::Satisfiable => true,
        Answer::Unsatisfiable => false,
        Answer::OutOfBudget | Answer::OutOfTime => satisfied_by_sample(terms, formula, MANY_STARTS),
    }
}

/// The parts of a conjunction that leans to the left, from the last to the first.
fn conjuncts(terms: &Terms, formula: Term) -> Vec<Term> {
    let first_part = |&term: &Term| terms.matches(term, Kind::And).map(|[rest, _]| rest);
    let spine = std::iter::successors(Some(formula), first_part);
    let last_part = |term: Term| {
        terms
            .matches(term, Kind::And)
            .map_or(term, |[_, last]| last)
    };
    spine.map(last_part).collect()
}

/// Whether some values were found that make the formula true, from so many fresh starts. It must have no load in it.
pub fn satisfied_by_sample(terms: &Terms, formula: Term, starts: usize) -> bool {
    let order = terms.subterms(&[formula]);
    let position: FxHashMap<Term, usize> = order
        .iter()
        .enumerate()
        .map(|(index, &term)| (term, index))
        .collect();
    let positions_of_args = |&term: &Term| {
        let node = terms.node(term);
        std::array::from_fn(|index| node.args().get(index).map(|arg| position[arg]))
    };
    let conjuncts: Vec<usize> = conjuncts(terms, formula)
        .iter()
        .map(|term| position[term])
        .collect();
    let constants: Vec<u64> = order
        .iter()
        .filter_map(|&term| terms.value(term))
        .chain([0])
        .collect();
    let arg_positions = order.iter().map(positions_of_args).collect();
    let zeros = vec![0; order.len()];
    let mut sampler = Sampler {
        terms,
        order,
        arg_positions,
        choices: zeros.clone(),
        values: zeros,
        chosen: Vec::new(),
    };
    let failures = |sampler: &mut Sampler| {
        sampler.evaluate();
        conjuncts
            .iter()
            .filter(|&&at| sampler.values[at] == 0)
            .count()
    };
    let random = &mut Rng::with_seed(0);
    let mut fewest = failures(&mut sampler);
    for round in 0..starts * CHANGES {
        if fewest == 0 || sampler.chosen.is_empty() {
            break;
        }
        let at = sampler.chosen[random.usize(..sampler.chosen.len())];
        let earlier = sampler.choices[at];
        if round % CHANGES == CHANGES - 1 {
            sampler
                .chosen
                .clone()
                .into_iter()
                .for_each(|at| sampler.choose(at, random, &constants));
            fewest = usize::MAX;
        } else {
            sampler.choose(at, random, &constants);
        }
        match failures(&mut sampler) {
            count if count <= fewest => fewest = count,
            _ => sampler.choices[at] = earlier,
        }
    }
    fewest == 0
}

impl Sampler<'_> {
    fn choose(&mut self, at: usize, random: &mut Rng, constants: &[u64]) {
        let term = self.order[at];
        // Memory that is mostly zero lets a load be one of the small constants that it is compared with.
        self.choices[at] = match self.terms.kind(term) {
            Kind::Cell if random.bool() => 0,
            _ if random.u8(..4) == 0 => pick(random, self.terms.width(term), &self.values),
            _ => pick(random, self.terms.width(term), constants),
        };
    }

    fn evaluate(&mut self) {
        let mut applications: FxHashMap<(Kind, u32, [u64; 3]), u64> = FxHashMap::default();
        self.chosen.clear();
        for (index, &term) in self.order.iter().enumerate() {
            let node = self.terms.node(term);
            let args = self.arg_positions[index].map(|at| at.map_or(0, |at| self.values[at]));
            let mut choice = || {
                self.chosen.push(index);
                self.choices[index]
            };
            self.values[index] = match node.kind {
                _ if node.width() == 0 => index as u64,
                Kind::Const => self.terms.value(term).unwrap_or_default(),
                Kind::Symbol | Kind::Base => choice() & mask(node.width()),
                Kind::Accessible { .. } => 1,
                Kind::Pair => FxBuildHasher.hash_one(args),
                kind => evaluate(kind, node.width(), self.terms.width(node.args()[0]), args)
                    .unwrap_or_else(|| {
                        *applications
                            .entry((kind, node.width(), args))
                            .or_insert_with(choice)
                            & mask(node.width())
                    }),
            };
        }
    }
}

fn pick(random: &mut Rng, width: u32, interesting: &[u64]) -> u64 {
    let nudge = random.i64(-1..=1);
    match random.u8(..8) {
        0 => 0,
        1 => random.u64(..16),
        2 => (1u64 << width.saturating_sub(1)).wrapping_add_signed(nudge),
        3..=5 => interesting[random.usize(..interesting.len())].wrapping_add_signed(nudge),
        _ => random.u64(..),
    }
}
