//! Takes lemmas about memories apart: a load one write at a time, and a comparison of two memories
//! one word at a time. Each piece is then an instance of a few formulas, which Z3 checks once.

use super::Auditor;
use super::contexts::Attempt;
use vouch_kernel::{
    Build, FactSet, Goal, Kind, Node, Pointer, Premise, Statement, TAG_BITS, Term, home,
};
use vouch_rules::Rewrite;

/// How many bytes a load can read.
const WORD: u64 = 8;
/// How many terms it takes to say that two offsets from one base are a word apart.
const TERMS_OF_OFFSETS: usize = 64;

impl Auditor<'_, '_> {
    /// Confirms a load that looked past some writes: one step for each, and then one for the rest.
    pub(super) fn confirm_past_writes(
        &mut self,
        statement: Statement,
        Rewrite { mut node, result }: Rewrite,
    ) -> bool {
        let mut premises = Vec::new();
        let mut unknowns = vec![result];
        let mut load = self.written(node);
        while let Some(earlier) = self
            .builder()
            .memory_behind(node)
            .filter(|_| load != result)
        {
            let from = self.terms().pointer(node.args()[1]);
            let base = self.terms().split_offset(from.address).0;
            let confirm = |auditor: &mut Self, apart| {
                // Mostly both addresses are offsets from one base.
                let is_small = |auditor: &mut Self| {
                    let roots = auditor.roots(apart, &[]);
                    auditor
                        .terms()
                        .subterms_above(&roots, |term| Some(term) == base)
                        .len()
                        <= TERMS_OF_OFFSETS
                };
                (is_small(auditor)
                    && auditor.confirm_with_unknowns(apart, Vec::new(), base.as_slice()))
                    || auditor.confirm_plainly(apart)
            };
            let Some(step) = self.past_one_write(FactSet::default(), load, confirm) else {
                return false;
            };
            premises.push(Premise::Step(step));
            unknowns.push(load);
            node = Node::new(node.kind, node.width(), &[earlier, node.args()[1]]);
            load = self.written(node);
        }
        if premises.is_empty() {
            return false;
        }
        if load != result {
            premises.extend(
                self.rewrite_step(Rewrite { node, result })
                    .map(Premise::Step),
            );
            unknowns.push(load);
        }
        self.confirm_with_unknowns(statement, premises, &unknowns)
    }

    /// That a load does not see the latest write to its memory. It follows from a condition on
    /// their tags or on their addresses, by a formula that is the same for all loads of a width.
    pub(super) fn past_one_write(
        &mut self,
        facts: FactSet,
        load: Term,
        confirm: impl FnOnce(&mut Self, Statement) -> bool,
    ) -> Option<Statement> {
        let node = self.terms().node(load);
        let [memory, pointer, _] = node.padded_args();
        let earlier = self.terms().node(memory).args()[0];
        let behind = self.written(Node::new(node.kind, node.width(), &[earlier, pointer]));
        self.step(facts, Goal::Equal(load, behind), |auditor, step| {
            let (condition, mut unknowns) = auditor.apartness(node);
            let are_apart = auditor.step(facts, Goal::Holds(condition), confirm);
            unknowns.push(earlier);
            are_apart.is_some_and(|premise| {
                auditor.confirm_with_unknowns(step, vec![Premise::Step(premise)], &unknowns)
            })
        })
    }

    /// The condition that keeps a load apart from the latest write, and the operands of both.
    fn apartness(&mut self, load: Node) -> (Term, Vec<Term>) {
        let terms = &mut self.audit.terms();
        let [memory, pointer, _] = load.padded_args();
        let from = terms.pointer(pointer);
        let write = terms.node(memory);
        let mut operands = Vec::new();
        let mut pending = vec![pointer, write.args()[1], write.args()[2]];
        while let Some(term) = pending.pop() {
            match terms.matches::<2>(term, Kind::Pair) {
                Some(parts) => pending.extend(parts),
                None => operands.push(term),
            }
        }
        let tag = match write.kind {
            Kind::Replace => write.args()[1],
            _ => terms.pointer(write.args()[1]).tag,
        };
        if tag != from.tag
            && [tag, from.tag]
                .iter()
                .all(|&tag| terms.object_of_tag(tag).is_some())
        {
            let are_equal = terms.eq(tag, from.tag);
            let conditions = [
                terms.not(are_equal),
                terms.is_non_zero(tag),
                terms.is_non_zero(from.tag),
            ];
            let zero = terms.any_object();
            operands.retain(|&term| term != zero);
            return (terms.all(&conditions), operands);
        }
        let to = terms.pointer(write.args()[1]);
        let [_, last] = terms.unpair(write.args()[2]);
        let stored_bytes = terms.width(last) / 8;
        let written = if write.kind == Kind::Store {
            terms.constant(64, stored_bytes.into())
        } else {
            last
        };
        let bytes = if load.kind == Kind::Load {
            load.width() / 8
        } else {
            1
        };
        let misses = |offset: u32| {
            let byte = terms.offset(from.address, offset.into());
            let gap = terms.sub(byte, to.address);
            terms.less_or_equal(Kind::Ult, written, gap)
        };
        let conditions: Vec<Term> = (0..bytes).map(misses).collect();
        // As unknowns, constants would be taken for the offsets that they happen to equal.
        operands.retain(|&term| {
            terms.width(term) < 64 || terms.value(term).is_none_or(|value| value > WORD)
        });
        (terms.all(&conditions), operands)
    }

    /// For each word of a span, that the goal holds if it is a byte of that word that is compared.
    pub(super) fn agreements(
        &mut self,
        facts: FactSet,
        goal: Goal,
        start: Pointer,
        length: u64,
    ) -> Vec<Statement> {
        let word = |offset: u64| {
            let at = self.builder().advance(start, offset as i64);
            self.agreement(facts, goal, at, (length - offset).min(WORD) as u32)
        };
        (0..length)
            .step_by(WORD as usize)
            .filter_map(word)
            .collect()
    }

    fn agreement(
        &mut self,
        facts: FactSet,
        goal: Goal,
        at: Pointer,
        bytes: u32,
    ) -> Option<Statement> {
        let (Goal::Equal(old, new) | Goal::StandsFor { old, new, .. }) = goal else {
            return None;
        };
        let agrees = self.audit.meaning(goal);
        let anywhere = self.audit.anywhere();
        let terms = &mut self.audit.terms();
        let has_tags = terms.objects.stores_tags;
        let homes = [
            anywhere,
            Pointer {
                tag: at.tag,
                ..anywhere
            },
        ]
        .map(|pointer| home(terms, pointer));
        let is_in_object = terms.eq(homes[0], homes[1]);
        let offset = terms.sub(anywhere.address, at.address);
        let length = terms.constant(64, bytes.into());
        let is_in_range = terms.less(Kind::Ult, offset, length);
        let is_in_word = terms.and(is_in_range, is_in_object);
        self.step(
            facts,
            Goal::Implies(is_in_word, agrees),
            |auditor, whole| {
                let Some(same_bytes) =
                    auditor.loads_agree(facts, goal, Kind::Load, 8 * bytes, at, 0)
                else {
                    return false;
                };
                let mut each_byte = Vec::new();
                for offset in 0..i64::from(bytes) {
                    let same_tag = has_tags.then(|| {
                        auditor.loads_agree(facts, goal, Kind::LoadTag, TAG_BITS, at, offset)
                    });
                    let premises = [Some(same_bytes), same_tag.flatten()]
                        .into_iter()
                        .flatten()
                        .map(Premise::Step)
                        .collect();
                    let terms = &mut auditor.audit.terms();
                    let byte = terms.offset(at.address, offset);
                    let is_here = terms.eq(anywhere.address, byte);
                    let is_this_byte = terms.and(is_here, is_in_object);
                    let unknowns = [old, new, at.address, at.tag];
                    let unknowns = &unknowns[..3 + usize::from(
                        terms.object_of_tag(at.tag).is_some() || terms.value(at.tag).is_none(),
                    )];
                    let confirm = |auditor: &mut Self, step| {
                        auditor.confirm_with_unknowns(step, premises, unknowns)
                    };
                    each_byte.extend(
                        auditor
                            .step(facts, Goal::Implies(is_this_byte, agrees), confirm)
                            .map(Premise::Step),
                    );
                }
                auditor.confirm_with_unknowns(whole, each_byte, &[agrees, is_in_object, at.address])
            },
        )
    }

    /// That the goal's two memories give the same to a load, which is written with no rule.
    fn loads_agree(
        &mut self,
        facts: FactSet,
        goal: Goal,
        kind: Kind,
        width: u32,
        at: Pointer,
        offset: i64,
    ) -> Option<Statement> {
        let (Goal::Equal(old, new) | Goal::StandsFor { old, new, .. }) = goal else {
            return None;
        };
        let pointers = [
            self.audit.terms().advance(at, offset),
            self.builder().advance(at, offset),
        ];
        let [written, normal] = pointers.map(|pointer| self.builder().pointer_term(pointer));
        let mut premises = Vec::new();
        let mut unknowns = Vec::new();
        let [old, new] = [old, new].map(|memory| {
            let node = Node::new(kind, width, &[memory, normal]);
            let result = self.builder().apply(kind, width, node.args());
            let loads =
                [Node::new(kind, width, &[memory, written]), node].map(|node| self.written(node));
            if written != normal {
                let confirm = |auditor: &mut Self, step| {
                    auditor.confirm_with_unknowns(step, Vec::new(), &[memory])
                };
                premises.extend(self.step(
                    FactSet::default(),
                    Goal::Equal(loads[0], loads[1]),
                    confirm,
                ));
            }
            if result != loads[1] {
                premises.extend(self.rewrite_step(Rewrite { node, result }));
            }
            unknowns.extend(loads);
            unknowns.extend(Some(result).filter(|&result| self.terms().value(result) != Some(0)));
            [loads[0], result]
        });
        let may_be_forgotten = kind == Kind::LoadTag && matches!(goal, Goal::StandsFor { .. });
        let [of_loads, of_results] = [0, 1].map(|at| {
            if !may_be_forgotten {
                return Goal::Equal(old[at], new[at]);
            }
            let terms = &mut self.audit.terms();
            let is_tagged = terms.is_non_zero(new[at]);
            Goal::Implies(is_tagged, terms.eq(old[at], new[at]))
        });
        if old[1] != new[1] {
            let confirm = |auditor: &mut Self, step| {
                auditor.confirm_consequence(step, facts, of_results) == Attempt::Confirmed
            };
            premises.extend(self.step(facts, of_results, confirm));
        }
        let premises = premises.into_iter().map(Premise::Step).collect();
        self.step(facts, of_loads, |auditor, step| {
            auditor.confirm_with_unknowns(step, premises, &unknowns)
        })
    }
}
