//! Says which smaller rewrites a rewrite was made of.
//!
//! The audit confirms those first, and the whole then follows with their operands as unknowns. So a
//! rewrite that went deep into a term costs many tiny questions that repeat, and not one large one.

use super::Builder;
use vouch_kernel::{Build, Kind, Node, Term};

/// An operator applied to its arguments, and the term that the builder gave for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rewrite {
    /// What was asked for.
    pub node: Node,
    /// What was given.
    pub result: Term,
}

pub(super) struct Trace {
    /// The rewrite that is being explained.
    whole: Node,
    parts: Vec<Rewrite>,
}

impl Builder<'_> {
    /// Makes the rewrite again, and gives those that its rule asked for directly.
    pub fn explain(&mut self, whole: Node) -> Vec<Rewrite> {
        self.trace = Some(Trace {
            whole,
            parts: Vec::new(),
        });
        self.apply(whole.kind, whole.width(), whole.args());
        self.trace.take().map_or(Vec::new(), |trace| trace.parts)
    }

    /// The floats and the loads of constant data that have been worked out. Z3 knows neither
    /// unless it is told of that very case.
    pub fn evaluations(&self) -> &[Rewrite] {
        &self.evaluations
    }

    pub(super) fn note_evaluation(&mut self, node: Node, result: Term) -> Term {
        self.evaluations.push(Rewrite { node, result });
        result
    }

    /// Whether this is the rewrite that is being explained, which must not be taken from a cache.
    pub(super) fn is_explaining(&self) -> bool {
        self.trace.is_some()
    }

    /// Applies the rule for an operator, and notes its result if that is part of an explanation.
    #[inline]
    pub(super) fn traced(
        &mut self,
        kind: Kind,
        width: u32,
        args: &[Term],
        rule: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        let node = self.trace.as_ref().map(|_| Node::new(kind, width, args));
        let outer = self.trace.take_if(|trace| Some(trace.whole) != node);
        let result = rule(self);
        if let Some((mut trace, node)) = outer.zip(node) {
            if self.node(result) != node {
                trace.parts.push(Rewrite { node, result });
            }
            self.trace = Some(trace);
        }
        result
    }
}
