//! An account of a finished proof, for people. No verdict rests on it.

use super::{LoopInvariant, Simulation};
use indexmap::{IndexMap, IndexSet};
use vouch_ir::text::Labels;
use vouch_kernel::{NEW, OLD, Obligation, Point};

/// The invariants and the steps of one induction.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// One for each pair of loops.
    pub invariants: Vec<LoopInvariant>,
    /// In the order in which they were taken.
    pub steps: Vec<OutlinedStep>,
}

/// A run of both versions from one pair of cut points. Each pair names the old version's first.
#[derive(Clone, Debug)]
pub struct OutlinedStep {
    /// Where it starts.
    pub from: [String; 2],
    /// What it showed on the way, and how often.
    pub obligations: IndexMap<Obligation, usize>,
    /// The pairs of points whose invariants it establishes.
    pub targets: IndexSet<[String; 2]>,
}

impl Simulation<'_> {
    pub(super) fn obligations(&self) -> &[Obligation] {
        self.proof.trace().map_or(&[], |trace| &trace.obligations)
    }

    pub(super) fn outline(&mut self) -> Outline {
        let labels = self.proof.model().functions.map(Labels::new);
        let points = |node: usize| {
            [OLD, NEW].map(|side| match self.nodes[node].points[side] {
                Point::Entry(block) => labels[side].block(block),
                Point::Inside(block, index) => format!("{}+{index}", labels[side].block(block)),
            })
        };
        let mut steps = Vec::new();
        for visit in &self.visits {
            let mut obligations = IndexMap::new();
            for obligation in &self.obligations()[visit.obligations.clone()] {
                *obligations.entry(obligation.clone()).or_default() += 1;
            }
            steps.push(OutlinedStep {
                from: points(visit.node),
                obligations,
                targets: visit.targets.iter().copied().map(points).collect(),
            });
        }
        Outline {
            invariants: self.loop_invariants(&labels),
            steps,
        }
    }
}
