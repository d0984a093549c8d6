//! Puts one statement to Z3 in ever larger contexts, and in the theory that suits it.

use super::Auditor;
use super::frontier::{Depth, Frontier, frontier};
use vouch_kernel::{
    Answer, Axioms, Context, Encoding, Kind, Patience, Premise, Screen, Statement, Term, Terms,
    is_arithmetic,
};
use vouch_rules::{has_obvious_model, has_plain_model};

/// A context with no more open terms than this is tried before its statement is taken apart.
const SMALL: usize = 12;

/// How much of a question is shown.
#[derive(Clone, Copy)]
struct Stage {
    depth: Depth,
    axioms: Axioms,
    /// Whether to say what is known of the bits of each unknown.
    has_known_bits: bool,
}

const fn stage(shared: u32, private: u32, terms: usize, axioms: Axioms) -> Stage {
    let is_first = private == 0;
    let depth = Depth {
        shared,
        private,
        opens_wiring: !is_first,
        opens_loads: private >= 4,
        terms,
    };
    Stage {
        depth,
        axioms,
        has_known_bits: !is_first,
    }
}

const STAGES: [Stage; 6] = [
    stage(0, 0, 64, Axioms::None),
    stage(0, 1, 64, Axioms::Operators),
    stage(1, 2, 64, Axioms::Layout),
    stage(2, 4, 128, Axioms::All),
    stage(5, 8, 400, Axioms::All),
    stage(16, 16, 1500, Axioms::All),
];

/// How many of the stages one step of the rules is given.
const STAGES_OF_STEP: usize = 4;

/// How the attempts at a statement ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    Confirmed,
    /// It could fail in the largest context that was tried.
    HasModel,
    /// Z3 ran out of budget.
    TooHard,
}

/// A statement, and what it is to be shown from.
#[derive(Clone)]
pub struct Question {
    pub statement: Statement,
    pub premises: Vec<Premise>,
    /// The terms that the premises say enough about, so that they stay unknowns.
    pub closed: Vec<Term>,
}

impl Question {
    pub fn new(statement: Statement, premises: impl IntoIterator<Item = Premise>) -> Question {
        Question {
            statement,
            premises: premises.into_iter().collect(),
            closed: Vec::new(),
        }
    }
}

/// Whether bit-blasting the term is so slow that integers had better be tried first.
fn is_hard_for_bits(terms: &Terms, term: Term) -> bool {
    use Kind::*;
    let node = terms.node(term);
    match node.kind {
        UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | MulOverflows => true,
        Sext => matches!(terms.kind(node.args()[0]), Add | Mul),
        _ => false,
    }
}

/// Whether the term is a difference of two offsets from one base, which Z3's rewriting works out.
fn cancels(terms: &Terms, term: Term) -> bool {
    let base = |term: Term| {
        let less_offset = |&term: &Term| terms.split_offset(term).0.filter(|&rest| rest != term);
        std::iter::successors(Some(term), less_offset).last()
    };
    terms
        .matches(term, Kind::Sub)
        .is_some_and(|[a, b]| base(a) == base(b))
}

/// Bit-blasting must search for what such a comparison says of the parts.
fn compares_sum(terms: &Terms, term: Term) -> bool {
    let node = terms.node(term);
    let is_wide_sum = |&arg: &Term| {
        terms.width(arg) >= 32
            && matches!(terms.kind(arg), Kind::Add | Kind::Sub)
            && !cancels(terms, arg)
    };
    node.width() == 1
        && !matches!(node.kind, Kind::Extract(_))
        && node.args().iter().any(is_wide_sum)
}

impl Auditor<'_, '_> {
    fn ask(&mut self, statement: Statement, context: &Context, patience: Patience) -> Answer {
        // A lemma is true, so a context that is too small for it mostly shows that at once. Z3 is slow to
        // find a model of axioms, so there a longer look pays.
        let screen: Screen = match context.axioms {
            Axioms::None => has_obvious_model,
            _ => has_plain_model,
        };
        self.audit.ask(statement, context, patience, screen)
    }

    /// Asks in one context only, in which just these terms are unknowns.
    pub(super) fn confirm_with_unknowns(
        &mut self,
        statement: Statement,
        premises: Vec<Premise>,
        unknowns: &[Term],
    ) -> bool {
        let opaque = unknowns.iter().copied().collect();
        let mut context = Context {
            premises,
            opaque,
            ..Context::default()
        };
        let roots = self.roots(statement, &context.premises);
        let open = self
            .terms()
            .subterms_above(&roots, |term| unknowns.contains(&term));
        let open: Vec<Term> = open
            .into_iter()
            .filter(|term| !unknowns.contains(term))
            .collect();
        match self.ask_quickly(statement, &mut context, &open) {
            Attempt::TooHard => self.ask_patiently(statement, context) == Attempt::Confirmed,
            attempt => attempt == Attempt::Confirmed,
        }
    }

    /// Confirms a load of constant data from its initialiser, with nothing unknown but the memory.
    pub(super) fn confirm_from_initialiser(&mut self, statement: Statement, memory: Term) -> bool {
        let context = Context {
            opaque: [memory].into_iter().collect(),
            axioms: Axioms::Operators,
            ..Context::default()
        };
        self.ask(statement, &context, Patience::Quick) == Answer::Unsatisfiable
    }

    /// Tries the small contexts; then the same statement from the steps that `take_apart` gives; and
    /// then all the other contexts.
    pub(super) fn confirm_in_steps(
        &mut self,
        question: &Question,
        take_apart: impl FnOnce(&mut Self) -> Option<Question>,
    ) -> Attempt {
        let roots = self.roots(question.statement, &question.premises);
        for stage in &STAGES[..2] {
            let frontier = frontier(self.builder(), &roots, &question.closed, stage.depth);
            if frontier.open.len() > SMALL + question.premises.len() {
                break;
            }
            let mut context = self.context(question, stage, &frontier);
            match self.ask_quickly(question.statement, &mut context, &frontier.open) {
                Attempt::Confirmed => return Attempt::Confirmed,
                Attempt::HasModel => {}
                Attempt::TooHard => break,
            }
        }
        if take_apart(self).is_some_and(|from_steps| self.confirm_step(&from_steps)) {
            return Attempt::Confirmed;
        }
        self.confirm(
            &Question {
                closed: Vec::new(),
                ..question.clone()
            },
            STAGES.len(),
        )
    }

    /// Tries the contexts that one step of the rules may need.
    pub(super) fn confirm_step(&mut self, question: &Question) -> bool {
        self.confirm(question, STAGES_OF_STEP) == Attempt::Confirmed
    }

    /// The same, with no premise.
    pub(super) fn confirm_plainly(&mut self, statement: Statement) -> bool {
        self.confirm_step(&Question::new(statement, []))
    }

    /// Tries the first so many stages.
    fn confirm(&mut self, question: &Question, stages: usize) -> Attempt {
        let roots = self.roots(question.statement, &question.premises);
        let mut hard = None;
        for stage in &STAGES[..stages] {
            let frontier = frontier(self.builder(), &roots, &question.closed, stage.depth);
            let mut context = self.context(question, stage, &frontier);
            match self.ask_quickly(question.statement, &mut context, &frontier.open) {
                Attempt::Confirmed => return Attempt::Confirmed,
                Attempt::HasModel => {}
                Attempt::TooHard if hard.is_some() => break,
                Attempt::TooHard => hard = Some(context),
            }
        }
        match hard {
            Some(context) if stages == STAGES.len() => {
                match self.ask_patiently(question.statement, context) {
                    Attempt::Confirmed => Attempt::Confirmed,
                    _ => Attempt::TooHard,
                }
            }
            Some(_) => Attempt::TooHard,
            None => Attempt::HasModel,
        }
    }

    pub(super) fn roots(&mut self, statement: Statement, premises: &[Premise]) -> Vec<Term> {
        let assumed = premises
            .iter()
            .filter_map(|&premise| self.audit.premise(statement, premise));
        let mut roots: Vec<Term> = assumed.collect();
        roots.push(self.audit.conclusion(statement));
        roots
    }

    fn context(&mut self, question: &Question, stage: &Stage, frontier: &Frontier) -> Context {
        let mut premises = question.premises.clone();
        for &unknown in frontier.unknowns.iter().filter(|_| stage.has_known_bits) {
            premises.extend(self.known_bits(unknown).map(Premise::Step));
        }
        let needs_axioms = |&term: &Term| {
            matches!(
                self.terms().kind(term),
                Kind::Aligned(_) | Kind::Accessible { .. }
            )
        };
        let least = if frontier.open.iter().any(needs_axioms) {
            Axioms::Operators
        } else {
            Axioms::None
        };
        Context {
            premises,
            opaque: frontier.unknowns.iter().copied().collect(),
            axioms: stage.axioms.max(least),
            encoding: Encoding::Bits,
        }
    }

    /// A model in integers is one in bit-vectors only if all the terms are arithmetic.
    fn ask_quickly(
        &mut self,
        statement: Statement,
        context: &mut Context,
        open: &[Term],
    ) -> Attempt {
        let terms = self.terms();
        let is_exact = open.iter().all(|&term| is_arithmetic(terms, term));
        let compares_sums = || open.iter().skip(1).any(|&term| compares_sum(terms, term));
        let is_anywhere = |term: &Term| {
            terms
                .matches(*term, Kind::Load)
                .is_some_and(|[memory, from]| {
                    open.contains(&memory) && terms.pointer(from) == self.audit.anywhere()
                })
        };
        let encodings = match open
            .iter()
            .any(|term| is_hard_for_bits(terms, *term) || is_anywhere(term))
            || (is_exact && compares_sums())
        {
            true => [Encoding::Integers, Encoding::Bits],
            false => [Encoding::Bits, Encoding::Integers],
        };
        for encoding in encodings {
            context.encoding = encoding;
            match (self.ask(statement, context, Patience::Quick), encoding) {
                (Answer::Unsatisfiable, _) => return Attempt::Confirmed,
                (Answer::Satisfiable, Encoding::Bits) => return Attempt::HasModel,
                (Answer::Satisfiable, _) if is_exact => {
                    return Attempt::HasModel;
                }
                _ => {}
            }
        }
        Attempt::TooHard
    }

    fn ask_patiently(&mut self, statement: Statement, mut context: Context) -> Attempt {
        for encoding in [Encoding::Integers, Encoding::Bits] {
            context.encoding = encoding;
            if self.ask(statement, &context, Patience::Short) == Answer::Unsatisfiable {
                return Attempt::Confirmed;
            }
        }
        Attempt::TooHard
    }
}
