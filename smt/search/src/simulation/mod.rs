//! Looks for the invariants: explores pairs of points until every step leads into one that has been explored.
//!
//! This is a chaotic iteration with widening, in the order of the old version's loops (Bourdoncle, "Efficient chaotic
//! iteration strategies with widenings", 1993). A *node* is a pair of points. It is visited with one invariant that closes
//! all the edges into it so far. An edge that arrives after the visit must be an instance of that invariant. If it is not,
//! the invariant is widened, and everything explored since its visit is thrown away. When the work runs out, the kernel
//! checks that what remains is a complete induction.

mod carried;
mod claims;
mod edges;
mod inputs;
mod join;
mod loop_variants;
mod outline;
mod pairing;
mod show;
mod strategy;
mod templates;
mod twins;

pub use inputs::{Candidate, Supplied, find_inputs};
pub use outline::{Outline, OutlinedStep};
pub use show::LoopInvariant;
pub use strategy::{Strategy, Unrolled, prove};
pub use templates::Guessing;

use crate::session::{Reasoning, Session};
use claims::Claims;
use join::{Cover, Widening};
use pairing::{CutPoints, Pairing};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::ops::Range;
use vouch_ir::{Block, EntityRef};
use vouch_kernel::{Cause, Edge, Effort, Failure, NEW, OLD, Point, Twins};
use vouch_rules::Tier;

/// How often one node may be made more general. Each time costs a pass over its loop.
const MOST_GENERALISATIONS: u32 = 200;

/// Loops that are nested less deeply than this are soon settled without a guess.
const DEEP: u32 = 8;

/// After so many visits for each block, irreducible loops are taken to keep no facts and to change all that they assign.
const MOST_ROUNDS: usize = 6;

/// The first attempt takes that of them at once, in a function of more blocks than this.
const MANY_BLOCKS: usize = 100;

/// What a visit costs beyond the rules that it applies, in Z3's units of work.
const WORK_OF_VISIT: u64 = 16;
const CELLS_PER_WORK: u64 = 16;

/// How many forced steps one version may take alone before its states are generalised. A pass pairs the blocks that it
/// copies, but a rewrite has no way to say that it wrote a whole loop out.
const LONGEST_STUTTER: u32 = 12;
const LONGEST_STUTTER_OF_REWRITE: u32 = 600;

/// Tells apart the paths on which one version is catching up with the other, so that each keeps its branch conditions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stutter {
    /// The last node at which the versions were together.
    origin: usize,
    /// How many steps with only one way to go have been taken since. So a loop of a fixed, small count just runs.
    steps: u32,
    /// How many more rounds one version has to go before it has caught up with the other's unrolled loop.
    rounds_behind: u32,
}

struct Node {
    points: [Point; 2],
    stutter: Option<Stutter>,
    /// Nodes are visited in this order.
    priority: [(u32, Point); 2],
    /// The edges that came before the visit, each with the number of the visit that it came from.
    incoming: SmallVec<[(usize, Edge); 1]>,
    widening: Widening,
    generalisations: u32,
    visit: Option<usize>,
}

struct Visit {
    node: usize,
    cover: Cover,
    /// The nodes that its step went to.
    targets: SmallVec<[usize; 2]>,
    /// What its step showed, as positions in the trace.
    obligations: Range<usize>,
}

struct Simulation<'a> {
    proof: Session<'a>,
    pairing: &'a Pairing<'a>,
    claims: &'a Claims<'a>,
    cutsets: &'a [CutPoints<'a>; 2],
    /// The regions that are not run, and the head of each block that is in one.
    twins: Option<(&'a Twins<'a>, &'a [Option<Block>])>,
    unrolled: Option<Unrolled>,
    /// Whether the cells that change round a loop are guessed before its first visit.
    presumes: bool,
    /// The same, by the values that they hold on the way in, where names do not tell.
    guesses_variants: bool,
    assignments: loop_variants::Assignments,
    nodes: Vec<Node>,
    node_at: FxHashMap<([Point; 2], Option<Stutter>), usize>,
    visits: Vec<Visit>,
    /// Those that have been thrown away included.
    visits_made: usize,
    waiting: BTreeSet<([(u32, Point); 2], usize)>,
    /// Visits that must be made again, each with the rank up to which more edges may still come back to it.
    stale: Vec<(usize, u32)>,
}

impl<'a> Simulation<'a> {
    /// Closes the edge into the function, and all that follows from it.
    fn run(&mut self, entry: Edge) -> Result<(), Failure> {
        let start = self.node(entry.points(), None);
        self.nodes[start].incoming.push((0, entry));
        self.waiting.insert((self.nodes[start].priority, start));
        loop {
            // A call that returns twice must know of every later write to the stack, so go round until it does.
            let known_writes = self.proof.stack_writes();
            self.explore()?;
            if self.proof.stack_writes() == known_writes {
                return Ok(());
            }
            self.rewind(0);
        }
    }

    fn explore(&mut self) -> Result<(), Failure> {
        loop {
            let next_rank = self
                .waiting
                .first()
                .map_or(u32::MAX, |(priority, _)| priority[OLD].0);
            if let Some(visit) = self
                .stale
                .iter()
                .filter(|stale| stale.1 < next_rank)
                .map(|stale| stale.0)
                .min()
            {
                self.rewind(visit);
            }
            let Some((_, node)) = self.waiting.pop_first() else {
                return Ok(());
            };
            if self.nodes[node].incoming.is_empty() {
                continue;
            }
            if self.proof.prover().work_left() == 0 {
                return Err(Failure::new(Cause::Budget, "the versions agree"));
            }
            if let Err(failure) = self.visit(node) {
                // A step that failed in a state already known to be wrong says nothing.
                let blocks = Some(self.nodes[node].points.map(Point::block).into());
                let is_settled = self.stale.is_empty()
                    || self
                        .nodes
                        .iter()
                        .any(|node| node.generalisations > MOST_GENERALISATIONS);
                match self.stale.iter().map(|stale| stale.0).max() {
                    Some(visit) if !is_settled => self.rewind(visit),
                    _ => return Err(Failure { blocks, ..failure }),
                }
            }
        }
    }

    fn node(&mut self, points: [Point; 2], stutter: Option<Stutter>) -> usize {
        *self.node_at.entry((points, stutter)).or_insert_with(|| {
            let priority = [OLD, NEW].map(|side| {
                (
                    self.cutsets[side].order.rank(points[side].block()),
                    points[side],
                )
            });
            let mut widening = Widening::default();
            if let [Point::Entry(old), Point::Entry(new)] = points
                && old == new
                && self.presumes
            {
                widening.presumed =
                    loop_variants::changing_cells(self.proof.model(), self.cutsets, old);
            }
            self.nodes.push(Node {
                points,
                stutter,
                priority,
                incoming: SmallVec::new(),
                widening,
                generalisations: 0,
                visit: None,
            });
            self.nodes.len() - 1
        })
    }

    fn visit(&mut self, index: usize) -> Result<(), Failure> {
        let first_obligation = self.obligations().len();
        let node = &mut self.nodes[index];
        let number = self.visits.len();
        let incoming: SmallVec<[&Edge; 4]> = node.incoming.iter().map(|(_, edge)| edge).collect();
        let is_quick = self.proof.prover().is_quick();
        self.visits_made += 1;
        let blocks = self.cutsets[NEW].order.blocks.len();
        let is_restless = self.visits_made > MOST_ROUNDS * blocks
            || (self.proof.prover().tier == Tier::NoSolver && blocks > MANY_BLOCKS);
        let is_deep = is_quick && self.cutsets[OLD].order.depth >= DEEP;
        let is_tangled =
            is_quick && is_restless && loop_variants::is_tangled(self.cutsets, node.points);
        let is_first = node.generalisations == 0 && node.widening.presumed.is_empty();
        let is_guessed = is_first && (self.guesses_variants || is_deep);
        if is_guessed || is_tangled {
            let changing = loop_variants::changing_locations(
                &mut self.proof,
                self.cutsets,
                &mut self.assignments,
                node.points,
                incoming[0].state(),
            );
            node.widening
                .varying
                .extend(changing.into_iter().map(|location| (location, None)));
        }
        node.widening.keeps_no_facts |= is_tangled;
        // What was learnt in a round that is to be made again could hide the next loop's edge back, and cost it a round too.
        let last_stale = self.stale.last().filter(|_| is_deep);
        let most_facts =
            last_stale.map(|stale| self.visits[stale.0].cover.invariant.assertion().state.facts);
        let cover = join::cover(
            &mut self.proof,
            &incoming,
            &mut node.widening,
            self.claims,
            most_facts,
        )?;
        drop(incoming);
        node.visit = Some(number);
        let cells = cover
            .invariant
            .assertion()
            .state
            .cells
            .iter()
            .map(|it| it.len() as u64);
        self.proof
            .prover()
            .charge(WORK_OF_VISIT + cells.sum::<u64>() / CELLS_PER_WORK);
        let is_behind = node
            .stutter
            .is_some_and(|stutter| stutter.rounds_behind > 0);
        let waiting = self
            .unrolled
            .filter(|_| is_behind)
            .map(|unrolled| unrolled.side);
        let effort = if is_quick {
            Effort::SmallQueries
        } else {
            Effort::AllQueries
        };
        // This step is to be made again, from a more general state.
        self.proof.prover().is_provisional = !self.stale.is_empty();
        let is_in_twin = |head_of: &[Option<Block>]| {
            node.points
                .iter()
                .all(|it| head_of[it.block().index()].is_some())
        };
        let edges = match self.twins {
            Some((twins, head_of)) if is_in_twin(head_of) => {
                self.proof.skip(&cover.invariant, twins)
            }
            _ => self.pairing.advise(node.points, waiting, effort, |advice| {
                self.proof.step(&cover.invariant, advice)
            }),
        };
        self.visits.push(Visit {
            node: index,
            cover,
            targets: SmallVec::new(),
            obligations: first_obligation..self.obligations().len(),
        });
        edges?
            .into_iter()
            .try_for_each(|edge| self.arrive(number, edge))
    }

    fn stutter(&self, source: usize, edge: &Edge) -> Option<Stutter> {
        let Node {
            points, stutter, ..
        } = self.nodes[source];
        let so_far = stutter.unwrap_or(Stutter {
            origin: source,
            steps: 0,
            rounds_behind: 0,
        });
        let is_ahead = |unrolled: &Unrolled| {
            edge.points()[unrolled.side] == Point::Entry(unrolled.head)
                && unrolled.is_peeled != (edge.points() == points)
        };
        let rounds_behind = match so_far.rounds_behind {
            0 => self
                .unrolled
                .filter(is_ahead)
                .map_or(0, |unrolled| unrolled.rounds),
            _ if edge.points() != points => 0,
            behind => behind - 1,
        };
        let longest = if self.claims.guessing == Guessing::Nothing {
            LONGEST_STUTTER
        } else {
            LONGEST_STUTTER_OF_REWRITE
        };
        let steps = longest.min(so_far.steps + u32::from(edge.is_forced()));
        let is_passing = rounds_behind > 0 || self.pairing.is_passing(edge.points());
        is_passing.then_some(Stutter {
            steps,
            rounds_behind,
            ..so_far
        })
    }

    /// A pass may have concluded anything on a path that cannot be taken. That shows where the versions part, or in a claim.
    fn is_impossible(&mut self, edge: &Edge) -> bool {
        self.proof.prover().tier == Tier::Thorough && {
            let is_suspect = edges::has_parted(self.proof.model(), self.pairing, edge)
                || self.claims.are_made_at(edge.points());
            let effort = if is_suspect {
                Effort::SmallQueries
            } else {
                Effort::Rules
            };
            self.proof.refute(edge, effort)
        }
    }

    fn arrive(&mut self, from: usize, mut edge: Edge) -> Result<(), Failure> {
        edges::tidy(&mut self.proof, &mut edge);
        if self.is_impossible(&edge) {
            return Ok(());
        }
        let stutter = self.stutter(self.visits[from].node, &edge);
        let index = self.node(edge.points(), stutter);
        self.visits[from].targets.push(index);
        let node = &mut self.nodes[index];
        let Some(visit) = node.visit else {
            node.incoming.push((from + 1, edge));
            self.waiting.insert((node.priority, index));
            return Ok(());
        };
        let cover = &mut self.visits[visit].cover;
        let Err(violation) = self.proof.close(&edge, &mut cover.invariant) else {
            return Ok(());
        };
        let has_other_cells = !violation.cells.is_empty();
        node.widening
            .admit(&mut self.proof, cover, violation, edge.state());
        if has_other_cells {
            node.widening.remember(edge.into_state());
        }
        if self.stale.iter().all(|stale| stale.0 != visit) {
            self.stale.push((
                visit,
                self.cutsets[OLD].order.loop_end(node.points[OLD].block()),
            ));
            node.generalisations += 1;
        }
        if node.generalisations > MOST_GENERALISATIONS {
            return Err(Failure::new(Cause::Budget, "a loop has an invariant"));
        }
        Ok(())
    }

    /// Forgets this visit and all later ones. Edges are numbered one past their visit, so the entry's edge stays.
    fn rewind(&mut self, first: usize) {
        self.stale.retain(|stale| stale.0 < first);
        for visit in self.visits.drain(first..) {
            for target in visit.targets {
                let incoming = &mut self.nodes[target].incoming;
                incoming.truncate(incoming.partition_point(|edge| edge.0 <= first));
            }
            let node = &mut self.nodes[visit.node];
            node.visit = None;
            self.waiting.insert((node.priority, visit.node));
        }
        while self
            .waiting
            .first()
            .is_some_and(|&(_, node)| self.nodes[node].incoming.is_empty())
        {
            self.waiting.pop_first();
        }
    }
}
