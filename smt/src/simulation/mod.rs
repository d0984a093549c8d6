//! The induction: explores pairs of points until every step leads into a state that has already been explored.
//!
//! A *node* is a pair of points. It is visited with one state that covers all the edges into it so far. An edge that
//! arrives after the visit must be an instance of that state. If it is not, the node's state is widened, and
//! everything explored since its visit is thrown away. So when the work runs out, the visits that remain have been
//! checked against each other, and nothing from an earlier round counts. Every visit makes new symbols, so no symbol
//! is ever bound twice.

mod carried;
mod claims;
mod inputs;
mod invariant;
mod join;
mod loop_variants;
mod pairing;
mod show;
mod step;
mod strategy;
mod templates;
mod termination;

pub use inputs::{Candidate, Supplied, find_inputs};
pub use show::LoopInvariant;
pub use strategy::{Strategy, Unrolled, loop_invariants, prove};
pub use templates::Guessing;

use crate::exec::{Cutset, Point, Snapshot};
use crate::model::{NEW, OLD};
use crate::prover::{Effort, FactSet, Tier};
use crate::term::Term;
use crate::{Cause, Failure};
use claims::Claims;
use invariant::{Invariant, Location};
use join::Widening;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use step::{Edge, Stepper};

/// How often one node may be made more general. Each time costs a pass over its loop.
const MOST_GENERALISATIONS: u32 = 200;

/// How many forced steps one version may take alone before its states are generalised. A pass pairs the blocks that it
/// copies, but a rewrite has no way to say that it wrote a whole loop out.
const LONGEST_STUTTER: u32 = 12;
const LONGEST_STUTTER_OF_REWRITE: u32 = 600;

/// The cells of both versions, and what is known of their terms.
#[derive(Clone)]
struct State {
    cells: [Snapshot; 2],
    facts: FactSet,
}

impl State {
    fn get(&self, (side, cell): Location) -> Option<Term> {
        self.cells[side]
            .binary_search_by_key(&cell, |pair| pair.0)
            .ok()
            .map(|at| self.cells[side][at].1)
    }

    fn locations(&self) -> impl Iterator<Item = Location> {
        [OLD, NEW]
            .into_iter()
            .flat_map(|side| self.cells[side].iter().map(move |pair| (side, pair.0)))
    }
}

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
    incoming: Vec<(usize, State)>,
    widening: Widening,
    generalisations: u32,
    visit: Option<usize>,
}

struct Visit {
    node: usize,
    invariant: Invariant,
    /// Where the step went, and which versions moved on the way.
    targets: Vec<(usize, [bool; 2])>,
}

struct Simulation<'a> {
    stepper: Stepper<'a>,
    claims: &'a Claims<'a>,
    cutsets: &'a [Cutset; 2],
    unrolled: Option<Unrolled>,
    presumes: bool,
    nodes: Vec<Node>,
    node_at: FxHashMap<([Point; 2], Option<Stutter>), usize>,
    visits: Vec<Visit>,
    waiting: BTreeSet<([(u32, Point); 2], usize)>,
    /// Visits that must be made again, each with the rank up to which more edges may still come back to it.
    stale: Vec<(usize, u32)>,
}

impl<'a> Simulation<'a> {
    fn new(
        stepper: Stepper<'a>,
        claims: &'a Claims,
        cutsets: &'a [Cutset; 2],
        unrolled: Option<Unrolled>,
        presumes: bool,
    ) -> Self {
        let (nodes, node_at, visits, waiting, stale) = Default::default();
        Simulation {
            stepper,
            claims,
            cutsets,
            unrolled,
            presumes,
            nodes,
            node_at,
            visits,
            waiting,
            stale,
        }
    }

    fn run(&mut self) -> Result<(), Failure> {
        let entry = self.stepper.enter()?;
        let start = self.node(entry.points, None);
        self.nodes[start].incoming.push((0, entry.state));
        self.waiting.insert((self.nodes[start].priority, start));
        loop {
            // A call that returns twice must know of every later write to the stack, so go round until it does.
            let known_writes = self.stepper.cx.stack_writes.len();
            self.explore()?;
            if self.stepper.cx.stack_writes.len() == known_writes {
                return termination::check(&self.nodes, &self.visits);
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
            if self.stepper.cx.prover.allowance == 0 {
                return Err(Failure::new(Cause::Budget, "the versions plainly agree"));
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
                    loop_variants::changing_cells(self.stepper.cx.model, self.cutsets, old);
            }
            self.nodes.push(Node {
                points,
                stutter,
                priority,
                incoming: Vec::new(),
                widening,
                generalisations: 0,
                visit: None,
            });
            self.nodes.len() - 1
        })
    }

    fn visit(&mut self, index: usize) -> Result<(), Failure> {
        let node = &mut self.nodes[index];
        let number = self.visits.len();
        let incoming: Vec<&State> = node.incoming.iter().map(|(_, state)| state).collect();
        if self.stepper.cx.prover.is_quick()
            && node.generalisations == 0
            && node.widening.presumed.is_empty()
        {
            let changing = loop_variants::changing_locations(
                &mut self.stepper.cx,
                self.cutsets,
                node.points,
                incoming[0],
            );
            node.widening
                .varying
                .extend(changing.into_iter().map(|location| (location, None)));
        }
        let invariant = join::cover(
            &mut self.stepper.cx,
            &incoming,
            &mut node.widening,
            self.claims,
            node.points,
        );
        node.visit = Some(number);
        self.stepper.cx.prover.facts.origin = (node.points[OLD].block(), usize::MAX);
        let strengthened =
            (!invariant.proposals.is_empty()).then(|| invariant.strengthened(&mut self.stepper.cx));
        let is_behind = node
            .stutter
            .is_some_and(|stutter| stutter.rounds_behind > 0);
        let waiting = self
            .unrolled
            .filter(|_| is_behind)
            .map(|unrolled| unrolled.side);
        let edges = self.stepper.step(
            node.points,
            waiting,
            strengthened.as_ref().unwrap_or(&invariant.state),
        );
        self.visits.push(Visit {
            node: index,
            invariant,
            targets: Vec::new(),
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
            edge.points[unrolled.side] == Point::Entry(unrolled.head)
                && unrolled.is_peeled != (edge.points == points)
        };
        let rounds_behind = match so_far.rounds_behind {
            0 => self
                .unrolled
                .filter(is_ahead)
                .map_or(0, |unrolled| unrolled.rounds),
            _ if edge.points != points => 0,
            behind => behind - 1,
        };
        let longest = if self.claims.guessing == Guessing::Nothing {
            LONGEST_STUTTER
        } else {
            LONGEST_STUTTER_OF_REWRITE
        };
        let steps = longest.min(so_far.steps + u32::from(edge.is_forced));
        let is_passing = rounds_behind > 0 || self.stepper.pairing.is_passing(edge.points);
        is_passing.then_some(Stutter {
            steps,
            rounds_behind,
            ..so_far
        })
    }

    /// A pass may have concluded anything on a path that cannot be taken. That shows where the versions part, or in a claim.
    fn is_impossible(&mut self, edge: &Edge) -> bool {
        self.stepper.cx.prover.tier == Tier::Thorough && {
            let is_suspect = self.stepper.has_parted(edge) || self.claims.are_made_at(edge.points);
            let effort = if is_suspect {
                Effort::SmallQueries
            } else {
                Effort::Rules
            };
            self.stepper
                .cx
                .prover
                .is_contradictory(edge.state.facts, effort)
        }
    }

    fn arrive(&mut self, from: usize, edge: Edge) -> Result<(), Failure> {
        if self.is_impossible(&edge) {
            return Ok(());
        }
        let stutter = self.stutter(self.visits[from].node, &edge);
        let index = self.node(edge.points, stutter);
        self.visits[from].targets.push((index, edge.moved));
        let node = &mut self.nodes[index];
        let Some(visit) = node.visit else {
            node.incoming.push((from + 1, edge.state));
            self.waiting.insert((node.priority, index));
            return Ok(());
        };
        let Err(violation) = self.visits[visit]
            .invariant
            .covers(&mut self.stepper.cx, &edge.state)
        else {
            return Ok(());
        };
        node.widening.admit(violation, Some(edge.state));
        if self.stale.iter().all(|stale| stale.0 != visit) {
            self.stale.push((
                visit,
                self.cutsets[OLD].order.loop_end(edge.points[OLD].block()),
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
            for (target, _) in visit.targets {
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
