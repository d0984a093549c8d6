//! A question about a lemma, up to the names of its unknowns. Most lemmas of a run are the same few questions.

use super::axioms::constant_object;
use super::{Axioms, Context, Screen};
use crate::solver::{Answer, Query};
use crate::term::{Build, Kind, MEMORY, Node, Objects, Term, Terms, Verbatim, unfold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::Globals;

/// Each copy doubles the places that a byte may have come from, so a formula that needs more unfoldings is not asked.
const MOST_UNFOLDINGS: usize = 50_000;

/// The theory that a question is asked in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Bit-vectors, which is exact.
    #[default]
    Bits,
    /// Integer arithmetic, in which other operations may have any value.
    Integers,
}

/// Asks whether the assumptions can hold while the conclusion fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// Each after its arguments, which are positions in this list.
    nodes: Vec<Node>,
    /// The positions of the assumptions, and last of the conclusion.
    roots: Vec<Term>,
    encoding: Encoding,
    /// Whether a memory keeps tags, which the unfolding of a load depends on.
    stores_tags: bool,
}

impl Formula {
    pub fn new(
        terms: &impl Build,
        assumed: &[Term],
        conclusion: Term,
        context: &Context,
        is_about_alignment: bool,
    ) -> Formula {
        // A pair is only a way to give an operator more arguments, so it is never an unknown.
        let is_opaque = |term: Term| match terms.kind(term) {
            Kind::Pair => false,
            // Its axiom says that it reads the initialiser, which the writes to this memory might contradict.
            Kind::Load | Kind::LoadTag
                if constant_object(terms, term).is_some()
                    && terms.node(term).args()[0] != Term::CONSTANTS =>
            {
                true
            }
            // Its axiom says all that there is to say of it, and Z3 solves that for an unknown.
            Kind::Aligned(_) if is_about_alignment && context.axioms > Axioms::None => true,
            _ => context.opaque.contains(&term),
        };
        let roots = [assumed, &[conclusion]].concat();
        let mut positions: FxHashMap<Term, Term> = FxHashMap::default();
        let mut nodes = Vec::new();
        for term in terms.subterms_above(&[&[Term::CONSTANTS], &roots[..]].concat(), is_opaque) {
            let mut node = terms.node(term);
            // The origin of a copy from constant data, which is read as a load of it would be.
            if let Some([source, from]) = terms.matches(term, Kind::Pair)
                && terms.width(source) == MEMORY
                && constant_object(terms, term).is_some()
            {
                node = Node::new(Kind::Pair, node.width(), &[Term::CONSTANTS, from]);
            }
            let args: SmallVec<[Term; 3]> = node
                .args()
                .iter()
                .filter_map(|arg| positions.get(arg).copied())
                .collect();
            positions.insert(term, Term::at(nodes.len()));
            nodes.push(match node.kind {
                _ if is_opaque(term) => Node::new(Kind::Symbol, node.width(), &[]),
                Kind::Symbol | Kind::Base => Node::new(Kind::Symbol, node.width(), &[]),
                Kind::Const => node,
                kind => Node::new(kind, node.width(), &args),
            });
        }
        let stores_tags = nodes.iter().any(|node| node.kind == Kind::LoadTag);
        Formula {
            nodes,
            roots: roots.iter().map(|root| positions[root]).collect(),
            encoding: context.encoding,
            stores_tags,
        }
    }

    /// Fails with the answer, if the formula is too large or `screen` sees that it has a model.
    pub fn to_query(&self, screen: Screen) -> Result<Query, Answer> {
        let no_globals = Globals::default();
        let objects = Objects {
            stores_tags: self.stores_tags,
            ..Objects::new(&no_globals)
        };
        let terms = &mut Verbatim {
            terms: &mut Terms::with_capacity(2 * self.nodes.len()),
            objects: &objects,
        };
        let mut made: Vec<Term> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let args: SmallVec<[Term; 3]> =
                node.args().iter().map(|arg| made[arg.index()]).collect();
            made.push(match node.value() {
                Some(value) => terms.constant(node.width(), value),
                None if node.kind == Kind::Symbol => terms.fresh(node.width()),
                // Z3 multiplies a product out over a sum, but not a shift.
                None if let (Kind::Shl, Some(amount)) =
                    (node.kind, args.last().and_then(|&last| terms.value(last))) =>
                {
                    let factor =
                        terms.constant(node.width(), 1 << (amount % u64::from(node.width())));
                    terms.binary(Kind::Mul, args[0], factor)
                }
                None => terms.verbatim(node.kind, node.width(), &args),
            });
        }
        let mut conjuncts: Vec<Term> = self.roots.iter().map(|root| made[root.index()]).collect();
        let conclusion = conjuncts.pop().expect("the conclusion is a root");
        conjuncts.push(terms.not(conclusion));
        let counterexample = terms.all(&conjuncts);
        let counterexample = Expansion {
            terms,
            done: FxHashMap::default(),
            unfoldings: 0,
        }
        .without_loads(counterexample)
        .ok_or(Answer::OutOfBudget)?;
        if screen(terms, counterexample) {
            return Err(Answer::Satisfiable);
        }
        match self.encoding {
            Encoding::Bits => Ok(Query::new(terms, counterexample, &[])),
            Encoding::Integers => Ok(Query::of_integers(terms, counterexample)),
        }
    }
}

struct Expansion<'e, 't> {
    terms: &'e mut Verbatim<'t>,
    done: FxHashMap<Term, Term>,
    unfoldings: usize,
}

impl Expansion<'_, '_> {
    /// The same value, with each load replaced by its definition.
    fn without_loads(&mut self, term: Term) -> Option<Term> {
        let node = self.terms.node(term);
        if node.args().is_empty() {
            return Some(term);
        }
        if let Some(&done) = self.done.get(&term) {
            return Some(done);
        }
        let done = if matches!(node.kind, Kind::Load | Kind::LoadTag) {
            self.unfoldings += 1;
            let definition =
                (self.unfoldings <= MOST_UNFOLDINGS).then(|| unfold(self.terms, term, false))?;
            self.without_loads(definition)?
        } else {
            let args: SmallVec<[Term; 3]> = node
                .args()
                .iter()
                .map(|&arg| self.without_loads(arg))
                .collect::<Option<_>>()?;
            self.terms.verbatim(node.kind, node.width(), &args)
        };
        self.done.insert(term, done);
        Some(done)
    }
}
