//! What is known of integers as a loop is entered, from their definitions and from the branches on
//! the way to the loop.
//!
//! This is a short walk made on demand. It looks through no phi, so the validator can repeat the
//! reasoning without a claim.

use super::LoopView;
use crate::analysis::{Comparison, Range, Sign};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Op, Operand, UnaryOp};

/// How far to look up the dominator tree for branches.
const MAX_DOMINATORS: usize = 24;
/// How far to look back through the definitions of a value.
const MAX_DEFINITIONS: u32 = 3;

/// The comparisons that hold on every path into a loop.
pub struct EntryFacts<'a> {
    view: LoopView<'a>,
    /// The nearest first.
    facts: SmallVec<[Comparison; 8]>,
}

impl<'a> EntryFacts<'a> {
    pub fn new(view: LoopView<'a>) -> Self {
        let graph = view.graph;
        let above = std::iter::successors(Some(view.shape.entry), |&block| {
            graph.dominators.parent(block)
        });
        let on_entry = |block| match graph.cfg.predecessors(block) {
            &[from] => Comparison::on_edge(view.function, view.use_def, from, block),
            _ => None,
        };
        let facts = above.take(MAX_DOMINATORS).filter_map(on_entry).collect();
        EntryFacts { view, facts }
    }

    /// Whether `left + gap <= right` is known, in unbounded arithmetic.
    pub fn is_below(&self, left: Operand, gap: i128, right: Operand, sign: Sign) -> bool {
        let holds = |cond| self.facts.contains(&Comparison { cond, left, right });
        (gap <= 1 && holds(sign.order(false)))
            || (gap <= 0 && holds(sign.order(true)))
            || self.range(left).furthest(sign, 1) + gap <= self.range(right).furthest(sign, -1)
    }

    /// The values that an integer may have. It is never empty.
    pub fn range(&self, operand: Operand) -> Range {
        self.range_within(operand, MAX_DEFINITIONS)
    }

    fn range_within(&self, operand: Operand, depth: u32) -> Range {
        let ty = self.view.type_of(operand);
        let constant = |operand: Operand| Some(Range::constant(ty, operand.as_signed()?));
        if let Some(range) = constant(operand) {
            return range;
        }
        let full = Range::full(ty);
        let defined = depth
            .checked_sub(1)
            .and_then(|depth| self.by_definition(operand, depth));
        let mut range = defined.unwrap_or(full);
        for &Comparison { cond, left, right } in self.facts.iter().rev() {
            if left == operand {
                [range, _] = Range::satisfying(cond, range, constant(right).unwrap_or(full));
            } else if right == operand {
                [_, range] = Range::satisfying(cond, constant(left).unwrap_or(full), range);
            }
        }
        // Facts that contradict each other are on a path that never runs.
        if range.is_empty() { full } else { range }
    }

    fn by_definition(&self, operand: Operand, depth: u32) -> Option<Range> {
        use {BinaryOp::*, UnaryOp::*};
        let range = |operand| self.range_within(operand, depth);
        match self.view.definition(operand)? {
            (Op::Unary { op, .. }, &[narrow]) if matches!(op, Sext | Zext) => {
                Some(range(narrow).unary(op, self.view.type_of(operand)))
            }
            (Op::Binary { op, .. }, &[a, b @ Operand::Const(..)])
                if matches!(op, Add | And | LShr) =>
            {
                Some(Range::binary(op, false, range(a), range(b)))
            }
            _ => None,
        }
    }
}
