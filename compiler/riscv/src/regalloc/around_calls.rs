//! Splits a live interval around the calls that it crosses, so that what is left fits a
//! caller-saved register.
//!
//! The parts in which a register would only be loaded to be lost again are left out too. The value
//! is in a register as a block starts if some use follows with no call in between, and if it mostly
//! arrives in a register or the block is a loop header. So it is reloaded as late as it can be, but
//! not inside a loop that it could be reloaded before.

use super::Occurrence;
use super::assign::LiveInterval;
use super::position::{self, CLOBBER, Positions, STEP, Segment, Segments};
use super::split::{Part, least_segment, within};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::Block;
use vouch_passes::analysis::WeightedCfg;

/// A part of the interval with no call or block boundary inside it.
struct CallFreePart {
    block: Block,
    segment: Segment,
    /// From its first to its last occurrence that needs a register or writes the value.
    needed: Option<Segment>,
    opens_block: bool,
    closes_block: bool,
    /// Such an occurrence follows its start, with no call in between.
    is_wanted: bool,
    starts_in_register: bool,
}

pub fn split(cfg: &WeightedCfg, positions: &Positions, interval: &LiveInterval) -> Part {
    let mut parts = parts(positions, interval);
    let ends = |is_end: fn(&CallFreePart) -> bool| -> FxHashMap<Block, usize> {
        parts
            .iter()
            .enumerate()
            .filter(|(_, it)| is_end(it))
            .map(|(index, it)| (it.block, index))
            .collect()
    };
    let closing = ends(|part| part.closes_block);
    let before = |block: Block| {
        cfg.predecessors(block)
            .iter()
            .filter_map(|from| closing.get(from).copied())
    };

    let mut pending: Vec<usize> = (0..parts.len())
        .filter(|&index| parts[index].needed.is_some())
        .collect();
    while let Some(index) = pending.pop() {
        let part = &mut parts[index];
        if !std::mem::replace(&mut part.is_wanted, true) && part.opens_block {
            pending.extend(before(part.block));
        }
    }
    let mut is_passed_on = vec![false; parts.len()];
    for index in 0..parts.len() {
        let CallFreePart {
            block,
            opens_block: true,
            is_wanted: true,
            ..
        } = parts[index]
        else {
            continue;
        };
        let has_value =
            |&from: &usize| parts[from].starts_in_register || parts[from].needed.is_some();
        let arriving: f32 = before(block)
            .filter(has_value)
            .map(|from| cfg.frequency(parts[from].block))
            .sum();
        if cfg.loop_of(block) == Some(block) || 2.0 * arriving >= cfg.frequency(block) {
            parts[index].starts_in_register = true;
            for from in before(block) {
                is_passed_on[from] = true;
            }
        }
    }

    let mut segments = Segments::new();
    for (part, is_passed_on) in parts.iter().zip(is_passed_on) {
        let start = if part.starts_in_register {
            Some(part.segment.start)
        } else {
            part.needed.map(|it| it.start)
        };
        let end = if is_passed_on {
            Some(part.segment.end)
        } else {
            part.needed.map(|it| it.end)
        };
        if let Some((start, end)) = start.zip(end) {
            position::append(
                &mut segments,
                Segment {
                    start: start.max(part.segment.start),
                    end: end.min(part.segment.end),
                },
            );
        }
    }
    let occurrences = interval
        .occurrences
        .iter()
        .filter(|occurrence| position::covers(&segments, occurrence.pos))
        .copied()
        .collect();
    Part {
        segments,
        occurrences,
        scope: interval.scope,
    }
}

/// Cuts the interval at calls and block boundaries. A part between two calls is left out unless it
/// has an occurrence.
fn parts(positions: &Positions, interval: &LiveInterval) -> Vec<CallFreePart> {
    let mut parts = Vec::new();
    for (block, whole) in interval
        .segments
        .iter()
        .flat_map(|&segment| positions.by_block(segment))
    {
        let extent = positions.extent(block);
        let calls = positions.calls(whole);
        let occurring = within(&interval.occurrences, whole)
            .iter()
            .map(|it| calls.partition_point(|&call| call < it.pos));
        let mut numbers: SmallVec<[usize; 4]> = [0]
            .into_iter()
            .chain(occurring)
            .chain([calls.len()])
            .collect();
        numbers.dedup();
        for number in numbers {
            let start = number
                .checked_sub(1)
                .map_or(whole.start, |previous| calls[previous] - CLOBBER + STEP);
            let segment = Segment {
                start,
                end: calls.get(number).copied().unwrap_or(whole.end),
            };
            if segment.start < segment.end {
                let opens_block = segment.start < extent.start + STEP;
                let closes_block = segment.end == extent.end;
                let needed = needed(within(&interval.occurrences, segment));

                parts.push(CallFreePart {
                    block,
                    segment,
                    needed,
                    opens_block,
                    closes_block,
                    is_wanted: false,
                    starts_in_register: false,
                });
            }
        }
    }
    parts
}

fn needed(occurrences: &[Occurrence]) -> Option<Segment> {
    let mut needy = occurrences
        .iter()
        .filter(|occurrence| occurrence.needs_register || occurrence.defines);
    let first = needy.next()?;
    Some(Segment {
        start: least_segment(first).start,
        end: least_segment(needy.next_back().unwrap_or(first)).end,
    })
}
