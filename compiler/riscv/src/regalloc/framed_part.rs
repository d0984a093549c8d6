//! The part of a function that will run with a frame, if `frame` shrink-wraps it.
//!
//! Using a callee-saved register needs the frame. A value that is live both in that part and before
//! it is therefore split at the prologue, so that the paths which avoid the frame use only
//! caller-saved registers.

use super::position::{self, Pos, Positions, STEP, Segment, Segments};
use super::split::{Part, Scope, within};
use super::{Occurrence, Web};
use crate::analysis::shrink_wrap::{Budget, FramedRegion};
use crate::analysis::tail_call::TailCalls;
use vouch_ir::{Block, Function, Goal, Inst, Op, Operand};
use vouch_passes::analysis::WeightedCfg;

/// The positions that `frame` can confine the frame to, provided that no callee-saved register is
/// used elsewhere.
pub struct FramedPart {
    segments: Segments,
    /// The rest of the function.
    others: Segments,
    /// Where each prologue will be, and how often it runs.
    starts: Vec<(Pos, f32)>,
    pub frequency: f32,
}

impl FramedPart {
    pub fn contains(&self, segments: &[Segment]) -> bool {
        segments
            .iter()
            .all(|&segment| position::clipped(&self.others, segment).next().is_none())
    }

    /// `None` if the function has nothing to gain from shrink-wrapping.
    pub fn find(
        function: &Function,
        cfg: &WeightedCfg,
        positions: &Positions,
        goal: Goal,
    ) -> Option<FramedPart> {
        let needs_frame = |inst: &Inst| {
            let names_slot = || {
                function
                    .args(inst)
                    .iter()
                    .any(|arg| matches!(arg, Operand::Slot(..)))
            };
            inst.op.is_call() || matches!(inst.op, Op::Stack(_)) || names_slot()
        };
        let tail_calls = TailCalls::new(function, goal);
        let needs_frame = |block| tail_calls.before(function, block).iter().any(needs_frame);
        let mut region = FramedRegion::around(function, cfg, Budget::of(goal), needs_frame)?;
        for &block in &region.shared {
            region.blocks[block] = false;
        }
        let start = |&block: &Block| (positions.extent(block).start + STEP, cfg.frequency(block));
        let starts = region.starts.iter().map(start).collect();
        let frequency = region.frequency(cfg);
        let mut part = FramedPart {
            segments: Segments::new(),
            others: Segments::new(),
            starts,
            frequency,
        };
        for &block in cfg.order() {
            let extent = positions.extent(block);
            // A start's phis are moves in its predecessors, and so come before the prologue.
            let inside = match region.blocks[block] {
                true if region.starts.contains(&block) => extent.start + STEP,
                true => extent.start,
                false => extent.end,
            };
            position::append(
                &mut part.others,
                Segment {
                    start: extent.start,
                    end: inside,
                },
            );
            position::append(
                &mut part.segments,
                Segment {
                    start: inside,
                    end: extent.end,
                },
            );
        }
        Some(part)
    }

    /// Cuts a web that crosses a call into what lies in the framed part and what does not, if it
    /// has both.
    pub fn split_at_prologue(&self, web: &Web, positions: &Positions) -> Option<[Part; 2]> {
        if self.contains(&web.segments)
            || web
                .segments
                .iter()
                .all(|&segment| positions.calls(segment).is_empty())
        {
            return None;
        }
        let [mut inside, outside]: [Part; 2] = [&self.segments, &self.others].map(|side| {
            let segments: Segments = web
                .segments
                .iter()
                .flat_map(|&segment| position::clipped(side, segment))
                .collect();
            let occurrences = web
                .occurrences
                .iter()
                .filter(|occurrence| position::covers(side, occurrence.pos))
                .copied()
                .collect();
            Part {
                segments,
                occurrences,
                scope: Scope::Loop(None),
            }
        });
        for &(pos, weight) in self
            .starts
            .iter()
            .filter(|&&(pos, _)| position::covers(&web.segments, pos - 1))
        {
            let index = within(&inside.occurrences, Segment { start: 0, end: pos }).len();
            inside
                .occurrences
                .insert(index, Occurrence::artificial_read(pos, weight));
        }
        Some([inside, outside])
    }
}
