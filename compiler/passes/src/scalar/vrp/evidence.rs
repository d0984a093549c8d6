//! Tracks which phis a range was derived from.
//!
//! The validator can derive a range through straight-line code by itself, but must be told the
//! range of a phi. Each claim costs it work, so only the phis that a rewrite really depends on are
//! claimed.

use crate::analysis::Range;
use vouch_ir::{EntityRef, Var};

/// A set of phis, as a node of the [`Evidence`]. The default is the empty set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reason(Option<u32>);

/// A range, and the phis whose ranges it depends on.
#[derive(Clone, Copy)]
pub struct RangeFact {
    pub range: Range,
    pub reason: Reason,
}

impl RangeFact {
    /// `without_phis` gives the range that is known without the reason. If that is no worse, the
    /// reason is dropped.
    pub fn new(range: Range, reason: Reason, without_phis: impl FnOnce() -> Range) -> RangeFact {
        let is_needed =
            reason != Reason::default() && !range.is_full() && !range.contains(without_phis());
        RangeFact {
            range,
            reason: if is_needed { reason } else { Reason::default() },
        }
    }

    /// What is known without any phi.
    pub fn without_phis(self) -> Range {
        if self.reason == Reason::default() {
            self.range
        } else {
            Range::full(self.range.ty())
        }
    }
}

impl From<Range> for RangeFact {
    fn from(range: Range) -> RangeFact {
        RangeFact {
            range,
            reason: Reason::default(),
        }
    }
}

#[derive(Clone, Copy)]
enum ReasonNode {
    Phi(Var),
    Both([Reason; 2]),
}

/// The sets of phis, as a graph of unions, so that joining two takes constant time.
#[derive(Default)]
pub struct Evidence {
    nodes: Vec<ReasonNode>,
}

impl Evidence {
    pub fn clear(&mut self) {
        self.nodes.clear();
    }

    fn add(&mut self, node: ReasonNode) -> Reason {
        self.nodes.push(node);
        Reason(Some(self.nodes.len() as u32 - 1))
    }

    pub fn phi(&mut self, phi: Var) -> Reason {
        self.add(ReasonNode::Phi(phi))
    }

    /// The union.
    pub fn both(&mut self, a: Reason, b: Reason) -> Reason {
        match (a.0, b.0) {
            (None, _) => b,
            (_, None) => a,
            _ if a == b => a,
            _ => self.add(ReasonNode::Both([a, b])),
        }
    }

    /// Both facts at once, with the reasons of those that matter.
    pub fn intersection(&mut self, a: RangeFact, b: RangeFact) -> RangeFact {
        match a.range.intersection(b.range) {
            range if range == a.range => a,
            range if range == b.range => b,
            range => RangeFact {
                range,
                reason: self.both(a.reason, b.reason),
            },
        }
    }

    /// The phis in these reasons, and in the reasons for their `inputs`.
    pub fn phis(&self, mut reasons: Vec<Reason>, inputs: impl Fn(usize) -> Reason) -> Vec<Var> {
        let mut phis = Vec::new();
        let mut is_seen = vec![false; self.nodes.len()];
        while let Some(Reason(node)) = reasons.pop() {
            let Some(node) =
                node.filter(|&node| !std::mem::replace(&mut is_seen[node as usize], true))
            else {
                continue;
            };
            match self.nodes[node as usize] {
                ReasonNode::Phi(phi) => {
                    phis.push(phi);
                    reasons.push(inputs(phi.index()));
                }
                ReasonNode::Both(parts) => reasons.extend(parts),
            }
        }
        phis.sort_unstable();
        phis
    }
}
