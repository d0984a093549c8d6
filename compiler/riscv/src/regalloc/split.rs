//! Live-range splitting: cuts an interval that found no register into smaller ones.
//!
//! Every occurrence that needs a register ends up in one of them. A cut lies between two
//! instructions, or just after an instruction has read its operands.

use super::assign::LiveInterval;
use super::position::{self, Positions, STEP, Segment, Segments, step_of};
use super::{Occurrence, Occurrences, around_calls};
use crate::analysis::nesting::LoopLevels;
use std::collections::BTreeMap;
use vouch_ir::Block;
use vouch_passes::analysis::{ASSUMED_TRIP_COUNT, WeightedCfg};

/// How many blocks back a read looks for an occurrence whose register it can share.
const MAX_RUN_BLOCKS: usize = 8;

/// What an interval is confined to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The loop with this header, or the function.
    Loop(Option<Block>),
    /// Occurrences that follow one another with no call or join between them.
    Run,
    Instruction,
}

/// A part of a web that is about to become an interval.
pub struct Part {
    pub segments: Segments,
    pub occurrences: Occurrences,
    pub scope: Scope,
}

pub struct Splitter<'a> {
    cfg: &'a WeightedCfg,
    positions: &'a Positions,
    levels: LoopLevels<'a>,
}

impl<'a> Splitter<'a> {
    pub fn new(cfg: &'a WeightedCfg, positions: &'a Positions) -> Self {
        Splitter {
            cfg,
            positions,
            levels: LoopLevels::new(&cfg.graph.forest),
        }
    }

    pub fn split(&self, interval: &LiveInterval) -> Vec<Part> {
        match interval.scope {
            Scope::Loop(_)
                if interval
                    .cost_around_calls
                    .is_some_and(|around| around < interval.cost / 2.0) =>
            {
                vec![around_calls::split(self.cfg, self.positions, interval)]
            }
            Scope::Loop(outer) => self.by_loop(interval, outer),
            Scope::Run | Scope::Instruction => by_instruction(interval),
        }
    }

    /// An interval for each loop just inside `outer` where a register pays for loading it, and runs
    /// for the other occurrences.
    fn by_loop(&self, interval: &LiveInterval, outer: Option<Block>) -> Vec<Part> {
        let inner = |block| self.levels.loop_within(outer, block);
        let mut loops: BTreeMap<Block, (Segments, Occurrences)> = BTreeMap::new();
        for occurrence in &interval.occurrences {
            if let Some(header) = inner(self.positions.block_at(occurrence.pos)) {
                loops.entry(header).or_default().1.push(*occurrence);
            }
        }
        loops.retain(|&header, (_, occurrences)| {
            occurrences
                .iter()
                .map(|occurrence| occurrence.weight)
                .sum::<f32>()
                > self.cfg.frequency(header) / ASSUMED_TRIP_COUNT
        });
        if loops.is_empty() && interval.cost_around_calls.is_some() {
            return vec![around_calls::split(self.cfg, self.positions, interval)];
        }
        if !loops.is_empty() {
            for (block, segment) in interval
                .segments
                .iter()
                .flat_map(|&segment| self.positions.by_block(segment))
            {
                if let Some((segments, _)) = inner(block).and_then(|header| loops.get_mut(&header))
                {
                    position::append(segments, segment);
                }
            }
        }
        let mut parts = self.runs(interval, |block| {
            inner(block).is_some_and(|header| loops.contains_key(&header))
        });
        parts.extend(
            loops
                .into_iter()
                .map(|(header, (segments, occurrences))| Part {
                    segments,
                    occurrences,
                    scope: Scope::Loop(Some(header)),
                }),
        );
        parts
    }

    /// An interval for each run of occurrences, outside the blocks that `is_taken` picks.
    fn runs(&self, interval: &LiveInterval, is_taken: impl Fn(Block) -> bool) -> Vec<Part> {
        let mut runs: Vec<(Vec<Segment>, Occurrences)> = Vec::new();
        let mut run_of = vec![0; interval.occurrences.len()];
        for (index, occurrence) in interval.occurrences.iter().enumerate() {
            if is_taken(self.positions.block_at(occurrence.pos)) {
                continue;
            }
            let (run, path) =
                match self.path_back(&interval.occurrences[..index], occurrence, &is_taken) {
                    Some((previous, path)) => (run_of[previous], path),
                    None => (runs.len(), Segments::new()),
                };
            runs.resize_with(runs.len().max(run + 1), Default::default);
            runs[run]
                .0
                .extend(path.into_iter().chain([least_segment(occurrence)]));
            runs[run].1.push(*occurrence);
            run_of[index] = run;
        }
        runs.retain(|(_, occurrences)| {
            occurrences
                .iter()
                .any(|occurrence| occurrence.needs_register)
        });
        let part = |(mut windows, occurrences): (Vec<Segment>, Occurrences)| {
            windows.sort_unstable();
            let mut segments = Segments::new();
            for segment in windows
                .into_iter()
                .flat_map(|window| position::clipped(&interval.segments, window))
            {
                position::append(&mut segments, segment);
            }
            Part {
                segments,
                occurrences,
                scope: Scope::Run,
            }
        };
        runs.into_iter().map(part).collect()
    }

    /// The earlier occurrence that has the same value on the only way to this one, and that way, if
    /// it has no call.
    fn path_back(
        &self,
        earlier: &[Occurrence],
        to: &Occurrence,
        is_taken: impl Fn(Block) -> bool,
    ) -> Option<(usize, Segments)> {
        if to.defines {
            // The edges into one phi are occurrences at one position.
            return earlier
                .last()
                .filter(|last| last.pos == to.pos)
                .map(|_| (earlier.len() - 1, Segments::new()));
        }
        let mut block = self.positions.block_at(to.pos);
        let mut end = to.pos + 1;
        let mut path = Segments::new();
        for _ in 0..MAX_RUN_BLOCKS {
            let label = self.positions.extent(block).start;
            let last = earlier
                .partition_point(|occurrence| occurrence.pos < end)
                .checked_sub(1);
            let last = last.filter(|&last| earlier[last].pos >= label);
            let segment = Segment {
                start: last.map_or(label, |last| earlier[last].pos),
                end,
            };
            if !self.positions.calls(segment).is_empty() {
                return None;
            }
            path.push(segment);
            match (last, self.cfg.predecessors(block)) {
                (Some(last), _) => return Some((last, path)),
                (None, &[only]) if !is_taken(only) => {
                    block = only;
                    end = self.positions.extent(only).end;
                }
                _ => return None,
            }
        }
        None
    }
}

fn by_instruction(interval: &LiveInterval) -> Vec<Part> {
    let groups = interval.occurrences.chunk_by(|a, b| a.pos == b.pos);
    let part = |group: &[Occurrence]| Part {
        segments: position::clipped(&interval.segments, least_segment(&group[0])).collect(),
        occurrences: group.into(),
        scope: Scope::Instruction,
    };
    groups
        .filter(|group| group.iter().any(|occurrence| occurrence.needs_register))
        .map(part)
        .collect()
}

/// From the load before a read, or up to the store after a write.
pub fn least_segment(occurrence: &Occurrence) -> Segment {
    let step = step_of(occurrence.pos);
    if occurrence.defines {
        Segment {
            start: occurrence.pos,
            end: step + STEP,
        }
    } else {
        Segment {
            start: step,
            end: occurrence.pos + 1,
        }
    }
}

pub fn within(occurrences: &[Occurrence], segment: Segment) -> &[Occurrence] {
    let from = |pos| occurrences.partition_point(|occurrence| occurrence.pos < pos);
    &occurrences[from(segment.start)..from(segment.end)]
}
