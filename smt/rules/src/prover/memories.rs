//! Compares two memories write by write.

use super::equality::CONGRUENCE_DEPTH;
use super::{Conclusion, Intervals, Prover, Tier};
use vouch_kernel::{Build, Effort, Goal, Kind, Node, Pointer, TAG_BITS, Term};

/// How many writes, and of what length, two memories may differ by for them to be compared write by write.
const MOST_WRITES: usize = 256;
const LONGEST_WRITE: u64 = 512;

/// How the tags of two memories must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tags {
    Equal,
    /// The second may have tag 0 where the first has another.
    OrForgotten,
}

impl Tags {
    fn goal(self, [old, new]: [Term; 2]) -> Goal {
        match self {
            Tags::Equal => Goal::Equal(old, new),
            Tags::OrForgotten => Goal::StandsFor {
                old,
                new,
                ignores_slots: false,
            },
        }
    }
}

/// A start and a length.
type Span = (Pointer, u64);

/// The state of a walk back along two memories.
#[derive(Clone, Default)]
struct Walk {
    /// What later writes have made the same in both, so that earlier ones do not matter there.
    settled: Vec<Span>,
    settled_objects: Vec<Term>,
}

impl Prover<'_> {
    /// Whether an event that is given the new memory does all that it would with the old one. A
    /// pointer in memory has escaped, so one that has lost its tag can still access its object.
    pub fn may_stand_for(&mut self, old: Term, new: Term, effort: Effort) -> bool {
        if self.equal(old, new, effort.min(Effort::SmallQueries)) {
            return true;
        }
        let step = self.open_step();
        let agree = self.agree_everywhere([old, new], Tags::OrForgotten, effort, CONGRUENCE_DEPTH);
        if agree {
            self.conclude(
                step,
                Conclusion::Agree(Tags::OrForgotten.goal([old, new])),
                None,
            );
        }
        agree
    }

    /// Whether two memories that both grew from `common` are equal.
    pub fn agree_since(&mut self, common: Term, memories: [Term; 2]) -> bool {
        let mut writes = Vec::new();
        for mut memory in memories {
            while memory != common {
                let Some((earlier, to, Some(length @ ..=LONGEST_WRITE))) =
                    self.terms.latest_write(memory)
                else {
                    return false;
                };
                writes.push((to, length));
                memory = earlier;
            }
        }
        let spans = self.without_covered(writes);
        spans.into_iter().all(|span| {
            self.agree_on(
                memories,
                span,
                Tags::Equal,
                Effort::SmallQueries,
                CONGRUENCE_DEPTH,
            )
        })
    }

    /// Spans outside which the two memories agree; or, given `wanted`, outside which they agree within that.
    pub(super) fn differences(
        &mut self,
        a: Term,
        b: Term,
        wanted: Option<Span>,
    ) -> Option<Vec<Span>> {
        let mut doubtful = Vec::new();
        let mut pending = vec![([a, b], Walk::default())];
        let mut steps = 0..MOST_WRITES;
        while let Some((mut memories, mut walk)) = pending.pop() {
            loop {
                memories = memories.map(|memory| self.chosen_arm(memory));
                let is_settled = |span: Span| {
                    walk.settled
                        .iter()
                        .any(|&whole| self.terms.is_part_of(span, whole))
                };
                if memories[0] == memories[1] || wanted.is_some_and(is_settled) {
                    break;
                }
                steps.next().filter(|_| self.may_go_on())?;
                let younger = usize::from(memories[1] > memories[0]);
                if let Some([condition, then, otherwise]) =
                    self.terms.matches(memories[younger], Kind::Ite)
                {
                    let other = self
                        .terms
                        .matches::<3>(memories[1 - younger], Kind::Ite)
                        .filter(|it| it[0] == condition);
                    let others = other
                        .map_or([memories[1 - younger]; 2], |[_, then, otherwise]| {
                            [then, otherwise]
                        });
                    pending.push(([otherwise, others[1]], walk.clone()));
                    memories = [then, others[0]];
                } else {
                    memories = self.step_back(memories, wanted, &mut walk, &mut doubtful)?;
                }
            }
        }
        Some(doubtful)
    }

    /// Takes the latest write off both memories if it is the same, or else off one of them.
    fn step_back(
        &mut self,
        mut memories: [Term; 2],
        wanted: Option<Span>,
        walk: &mut Walk,
        doubtful: &mut Vec<Span>,
    ) -> Option<[Term; 2]> {
        let nodes = memories.map(|it| self.terms.node(it));
        let writes = memories.map(|it| self.terms.latest_write(it));
        let spans = writes.map(|write| write.and_then(|(_, to, length)| Some((to, length?))));
        let is_irrelevant = |span: Span| {
            walk.settled_objects.contains(&span.0.tag)
                || walk
                    .settled
                    .iter()
                    .any(|&whole| self.terms.is_part_of(span, whole))
                || wanted.is_some_and(|wanted| self.terms.are_apart(wanted, span))
        };
        let is_alike = nodes[0].kind == nodes[1].kind
            && (writes[0].is_some() || nodes[0].kind == Kind::Replace);
        let is_identical = is_alike && nodes[0].args()[1..] == nodes[1].args()[1..];
        if let Some(side) =
            (0..2).find(|&side| !is_identical && spans[side].is_some_and(is_irrelevant))
        {
            memories[side] = nodes[side].args()[0];
            return Some(memories);
        }
        if is_identical
            || (is_alike
                && (1..3).all(|at| {
                    self.equal_within(nodes[0].args()[at], nodes[1].args()[at], Effort::Rules, 2)
                }))
            || self.are_same_long_copy(nodes)
        {
            walk.settled.extend(spans.into_iter().flatten().take(1));
            walk.settled_objects.extend(
                (nodes[0].kind == Kind::Replace)
                    .then(|| nodes[0].args()[1])
                    .filter(|&tag| self.terms.object_of_tag(tag).is_some()),
            );
            return Some(nodes.map(|node| node.args()[0]));
        }
        let has_unknown_length = |side: usize| writes[side].is_some() && spans[side].is_none();
        if let Some(side) =
            (0..2).find(|&side| has_unknown_length(side) && self.writes_nothing(nodes[side]))
        {
            memories[side] = nodes[side].args()[0];
            return Some(memories);
        }
        let spans = spans.map(|span| span.filter(|span| span.1 <= LONGEST_WRITE));
        // The older may be the memory that both grew from, so it goes back only if the younger's write is still to come in it.
        // A long write cannot be taken off alone: it waits for its match in the other memory.
        let younger = usize::from(memories[1] > memories[0]);
        let is_older_ahead = spans[younger].is_none()
            || (spans[1 - younger].is_some()
                && self.is_made_earlier(memories[younger], memories[1 - younger]));
        let side = if is_older_ahead { 1 - younger } else { younger };
        doubtful.push(spans[side]?);
        memories[side] = nodes[side].args()[0];
        Some(memories)
    }

    /// Whether the facts make the length of a copy or a fill zero. Only the last attempt asks.
    fn writes_nothing(&mut self, write: Node) -> bool {
        let [_, length] = self.terms.unpair(write.args()[2]);
        let zero = self.terms.constant(64, 0);
        self.tier == Tier::Thorough && self.equal_within(length, zero, Effort::SmallQueries, 0)
    }

    /// Whether two copies, which may be too long to compare by the word, differ only in memories that agree
    /// where they are read.
    fn are_same_long_copy(&mut self, nodes: [Node; 2]) -> bool {
        let [first, second] = nodes;
        if !matches!(first.kind, Kind::Copy { .. })
            || first.kind != second.kind
            || first.args()[1] != second.args()[1]
        {
            return false;
        }
        let [(ours, from, length), (theirs, other_from, other_length)] = nodes.map(|node| {
            let [origin, length] = self.terms.unpair(node.args()[2]);
            let (source, from) = self.terms.copy_origin(origin);
            (source, from, length)
        });
        let bytes = self.terms.value(length).unwrap_or(u64::MAX);
        if (from, length) != (other_from, other_length) || bytes <= LONGEST_WRITE {
            return false;
        }
        // Each copy's sources hold the earlier copies.
        let key = nodes.map(|node| node.args()[2]);
        self.refresh();
        if let Some(&are_same) = self.memo.long_copies.get(&key) {
            return are_same;
        }
        let writes = self.differences(ours, theirs, Some((from, bytes)));
        let are_same = writes.is_some_and(|writes| writes.is_empty());
        self.memo.long_copies.insert(key, are_same);
        are_same
    }

    /// Whether the latest write of `memory` is also one of the few before the latest of `other`.
    fn is_made_earlier(&self, memory: Term, other: Term) -> bool {
        const LOOK_BACK: usize = 8;
        let ours = self.terms.node(memory);
        let earlier = |&it: &Term| Some(self.terms.latest_write(it)?.0);
        let mut writes = std::iter::successors(earlier(&other), earlier)
            .take(LOOK_BACK)
            .map(|it| self.terms.node(it));
        writes.any(|theirs| theirs.kind == ours.kind && theirs.args()[1..] == ours.args()[1..])
    }

    /// What the facts define a load to be, even past writes that they keep apart from it; or else the term itself.
    pub fn value_of(&mut self, term: Term) -> Term {
        const MOST_SKIPPED: usize = 16;
        let node = self.terms.node(term);
        let mut load = term;
        if !self.facts.has_definitions() || !matches!(node.kind, Kind::Load | Kind::LoadTag) {
            return term;
        }
        let from = self.terms.pointer(node.args()[1]);
        let bytes = if node.kind == Kind::Load {
            node.width() / 8
        } else {
            1
        };
        let mut skipped = Vec::new();
        while self.facts.definition(load).is_none() {
            let memory = self
                .terms
                .matches(load, node.kind)
                .filter(|&[_, at]| at == node.args()[1])
                .map(|[memory, _]| memory);
            let write = memory
                .and_then(|memory| self.terms.latest_write(memory))
                .filter(|_| skipped.len() < MOST_SKIPPED);
            let Some((earlier, to, Some(length @ ..=LONGEST_WRITE))) = write else {
                return term;
            };
            skipped.push((load, to, length));
            load = self
                .terms
                .apply(node.kind, node.width(), &[earlier, node.args()[1]]);
        }
        let are_apart = skipped.into_iter().all(|(later, to, length)| {
            let step = self.open_step();
            let are_apart = self.are_kept_apart((from, bytes.into()), (to, length));
            if are_apart {
                self.conclude(step, Conclusion::SkipsWrite(later), None);
            } else {
                self.close_step(step);
            }
            are_apart
        });
        self.facts
            .definition(load)
            .filter(|_| are_apart)
            .unwrap_or(term)
    }

    /// Whether the facts show that a read and a write have no address in common.
    fn are_kept_apart(&mut self, (from, bytes): Span, (to, length): Span) -> bool {
        let gap = self.terms.sub(to.address, from.address);
        let overlapping = Intervals::wrapping(64, (1 - i128::from(length), i128::from(bytes) - 1));
        let step = self.open_step();
        if self
            .possible_when_simple(gap)
            .intersection(&overlapping)
            .is_empty()
        {
            return true;
        }
        self.close_step(step);
        // The spans meet just if the write's last byte lies less far into the read than they are
        // long together.
        let reach = self.terms.offset(gap, length as i64 - 1);
        let least = bytes + length - 1;
        let bound = self.terms.constant(64, least);
        let is_near = self.terms.less(Kind::Ult, reach, bound);
        self.decide(is_near) == Some(false) || self.is_at_least(reach, least)
    }

    /// Whether the 64-bit `value >= least`, unsigned, by a fact `high >= low` in which `high = value + surplus` and
    /// `low = least + surplus + slack`, where the last three are too small to wrap.
    fn is_at_least(&mut self, value: Term, least: u64) -> bool {
        const MOST_FACTS: usize = 256;
        const MOST_PARTS: usize = 2;
        let as_order = |(fact, holds): (Term, bool)| {
            let [a, b] = self
                .terms
                .matches(fact, Kind::Ult)
                .filter(|&[a, _]| self.terms.width(a) == 64)?;
            Some(((fact, holds), if holds { (b, a, 1) } else { (a, b, 0) }))
        };
        let orders: Vec<_> = self
            .facts
            .iter()
            .take(MOST_FACTS)
            .filter_map(as_order)
            .collect();
        let least = self.terms.constant(64, least);
        let step = self.open_step();
        let sufficient = orders.into_iter().find(|&(_, (high, low, gap))| {
            self.close_step(step);
            let surplus = self.terms.sub(high, value);
            let low = self.terms.offset(low, gap);
            let slack = self
                .terms
                .combine(&[(low, 1), (surplus, u64::MAX), (least, u64::MAX)]);
            let amounts = [surplus, slack].map(|amount| self.simplify(amount));
            amounts
                .iter()
                .all(|&amount| self.terms.linear(&[(amount, 1)]).parts.len() <= MOST_PARTS)
                && amounts
                    .into_iter()
                    .chain([least])
                    .all(|amount| self.is_small_natural(amount))
        });
        sufficient
            .inspect(|&(fact, _)| self.facts.note_use(fact))
            .is_some()
    }

    fn is_small_natural(&mut self, amount: Term) -> bool {
        const SMALL: u64 = 1 << 61;
        let (count, stride) = self.terms.without_common_factor(amount);
        // The solver is slow to bound a product by an odd stride.
        (!stride.is_power_of_two()
            && self.is_natural_below(count, SMALL / stride.next_power_of_two()))
            || self.is_natural_below(amount, SMALL)
    }

    fn is_natural_below(&mut self, amount: Term, bound: u64) -> bool {
        // The builder would read the sign of a multiple as one of its bits, which hides the sum.
        let [one, limit] = [1, bound].map(|bound| self.terms.constant(64, bound));
        let next = self.terms.offset(amount, 1);
        let tests = [
            self.terms.less_or_equal(Kind::Slt, one, next),
            self.terms.less(Kind::Slt, amount, limit),
        ];
        // Ranges and orders settle an amount that is made of narrow values.
        let (low, high) = self.bounds(amount, true);
        let effort = if high - low < bound.into() {
            Effort::Rules
        } else {
            Effort::SmallQueries
        };
        tests.into_iter().all(|test| self.holds(test, effort))
    }

    /// Whether both terms read the same place, in memories that agree there.
    pub(super) fn are_same_load(&mut self, a: Term, b: Term, depth: u32) -> bool {
        let kind = self.terms.kind(a);
        let [first, second] = [a, b].map(|load| self.terms.node(load));
        let is_load = matches!(kind, Kind::Load | Kind::LoadTag)
            && second.kind == kind
            && first.args()[0] != second.args()[0];
        is_load
            && (first.args()[1] == second.args()[1]
                || (depth > 0
                    && self.equal_within(
                        first.args()[1],
                        second.args()[1],
                        Effort::Rules,
                        depth - 1,
                    )))
            && {
                let bytes = if kind == Kind::Load {
                    first.width() / 8
                } else {
                    1
                };
                let wanted = (self.terms.pointer(first.args()[1]), bytes.into());
                self.differences(first.args()[0], second.args()[0], Some(wanted))
                    .is_some_and(|writes| writes.is_empty())
            }
    }

    /// Two memories that grew from one agree if they do wherever either was written since.
    pub(super) fn agree_everywhere(
        &mut self,
        memories: [Term; 2],
        tags: Tags,
        effort: Effort,
        depth: u32,
    ) -> bool {
        if let Some(writes) = self
            .differences(memories[0], memories[1], None)
            .filter(|_| depth > 0)
            && self
                .without_covered(writes)
                .into_iter()
                .all(|write| self.agree_on(memories, write, tags, effort, depth - 1))
        {
            return true;
        }
        let anywhere = || Pointer {
            tag: self.terms.fresh(TAG_BITS),
            address: self.terms.fresh(64),
        };
        (effort == Effort::AllQueries)
            .then(anywhere)
            .is_some_and(|anywhere| self.bytes_agree(memories, (anywhere, 1), tags, effort, 0))
    }

    /// Leaves out each write that shorter ones cover, since a block is easiest to compare in the parts it was split into.
    fn without_covered(&self, mut writes: Vec<(Pointer, u64)>) -> Vec<(Pointer, u64)> {
        writes.sort_by_key(|write| write.1);
        let mut kept: Vec<(Pointer, u64)> = Vec::new();
        for (to, length) in writes {
            let others = kept.iter().filter(|other| other.0.tag == to.tag);
            let spans = others.filter_map(|other| {
                Some((self.terms.distance(other.0.address, to.address)?, other.1))
            });
            if !tile(spans.collect(), length) {
                kept.push((to, length));
            }
        }
        kept
    }

    fn agree_on(
        &mut self,
        memories: [Term; 2],
        (start, length): (Pointer, u64),
        tags: Tags,
        effort: Effort,
        depth: u32,
    ) -> bool {
        let step = self.open_step();
        let agree = self.bytes_agree(memories, (start, length), tags, effort, depth);
        if agree {
            self.conclude(
                step,
                Conclusion::AgreeOn(tags.goal(memories), start, length),
                None,
            );
        }
        agree
    }

    fn bytes_agree(
        &mut self,
        memories: [Term; 2],
        (start, length): Span,
        tags: Tags,
        effort: Effort,
        depth: u32,
    ) -> bool {
        let words_agree = (0..length).step_by(8).all(|offset| {
            let at = self.terms.advance(start, offset as i64);
            let loads =
                memories.map(|memory| self.terms.load(memory, at, (length - offset).min(8) as u32));
            self.equal_loads(memories, loads, effort, depth)
        });
        words_agree
            && (0..length).all(|offset| {
                let at = self.terms.advance(start, offset as i64);
                let [old, new] = memories.map(|memory| self.terms.load_tag(memory, at));
                if tags == Tags::Equal || old == new {
                    return self.equal_loads(memories, [old, new], effort, depth);
                }
                let is_tagged = self.terms.is_non_zero(new);
                let is_same = self.terms.eq(old, new);
                let is_same_or_forgotten = self.terms.implies(is_tagged, is_same);
                self.holds(is_same_or_forgotten, effort)
            })
    }

    fn equal_loads(
        &mut self,
        memories: [Term; 2],
        [a, b]: [Term; 2],
        effort: Effort,
        depth: u32,
    ) -> bool {
        // Taking apart loads that still name both memories would lead straight back to comparing those.
        let is_circular =
            [a, b].map(|load| self.terms.node(load).args().first().copied()) == memories.map(Some);
        self.equal_within(a, b, effort, if is_circular { 0 } else { depth })
    }
}

/// Whether the spans, each a start and a length, cover all from 0 to `length`.
pub fn tile(mut spans: Vec<(i64, u64)>, length: u64) -> bool {
    spans.sort_unstable();
    let extend = |reach: i128, (start, bytes): (i64, u64)| {
        if i128::from(start) <= reach {
            reach.max(i128::from(start) + i128::from(bytes))
        } else {
            reach
        }
    };
    spans.into_iter().fold(0, extend) >= length.into()
}
