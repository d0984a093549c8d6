//! Takes the calls out of a piece, and with them the stretches in which a register would only be filled to be lost.
//!
//! The value is in a register as a block starts if some use follows with no call between, and if it mostly arrives in
//! one or the block heads a loop. So it is loaded as late as it can be, but not in a loop that it could be loaded before.

use super::Mention;
use super::assign::Piece;
use super::position::{self, CLOBBER, Positions, STEP, Span, Spans};
use super::split::{Part, least_span, within};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::Block;
use vouch_passes::analysis::WeightedCfg;

/// A part of the piece with no call or block boundary inside it.
struct Stretch {
    block: Block,
    span: Span,
    /// From its first to its last mention that is the better for a register.
    needed: Option<Span>,
    opens_block: bool,
    closes_block: bool,
    is_wanted: bool,
    starts_in_register: bool,
}

pub fn split(cfg: &WeightedCfg, positions: &Positions, piece: &Piece) -> Part {
    let mut stretches = stretches(positions, piece);
    let ends = |is_end: fn(&Stretch) -> bool| -> FxHashMap<Block, usize> {
        stretches
            .iter()
            .enumerate()
            .filter(|(_, it)| is_end(it))
            .map(|(index, it)| (it.block, index))
            .collect()
    };
    let closing = ends(|stretch| stretch.closes_block);
    let before = |block: Block| {
        cfg.predecessors(block)
            .iter()
            .filter_map(|from| closing.get(from).copied())
    };

    let mut pending: Vec<usize> = (0..stretches.len())
        .filter(|&index| stretches[index].needed.is_some())
        .collect();
    while let Some(index) = pending.pop() {
        let stretch = &mut stretches[index];
        if !std::mem::replace(&mut stretch.is_wanted, true) && stretch.opens_block {
            pending.extend(before(stretch.block));
        }
    }
    let mut is_passed_on = vec![false; stretches.len()];
    for index in 0..stretches.len() {
        let Stretch {
            block,
            opens_block: true,
            is_wanted: true,
            ..
        } = stretches[index]
        else {
            continue;
        };
        let has_value =
            |&from: &usize| stretches[from].starts_in_register || stretches[from].needed.is_some();
        let arriving: f32 = before(block)
            .filter(has_value)
            .map(|from| cfg.frequency(stretches[from].block))
            .sum();
        if cfg.loop_of(block) == Some(block) || 2.0 * arriving >= cfg.frequency(block) {
            stretches[index].starts_in_register = true;
            before(block).for_each(|from| is_passed_on[from] = true);
        }
    }

    let mut spans = Spans::new();
    for (stretch, is_passed_on) in stretches.iter().zip(is_passed_on) {
        let start = if stretch.starts_in_register {
            Some(stretch.span.start)
        } else {
            stretch.needed.map(|it| it.start)
        };
        let end = if is_passed_on {
            Some(stretch.span.end)
        } else {
            stretch.needed.map(|it| it.end)
        };
        if let Some((start, end)) = start.zip(end) {
            position::append(
                &mut spans,
                Span {
                    start: start.max(stretch.span.start),
                    end: end.min(stretch.span.end),
                },
            );
        }
    }
    let mentions = piece
        .mentions
        .iter()
        .filter(|mention| position::covers(&spans, mention.pos))
        .copied()
        .collect();
    (spans, mentions, piece.scope)
}

/// Those between two calls are left out unless they have a mention.
fn stretches(positions: &Positions, piece: &Piece) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    for (block, whole) in piece
        .spans
        .iter()
        .flat_map(|&span| positions.by_block(span))
    {
        let extent = positions.extent(block);
        let calls = positions.calls(whole);
        let mentioned = within(&piece.mentions, whole)
            .iter()
            .map(|it| calls.partition_point(|&call| call < it.pos));
        let mut numbers: SmallVec<[usize; 4]> = [0]
            .into_iter()
            .chain(mentioned)
            .chain([calls.len()])
            .collect();
        numbers.dedup();
        for number in numbers {
            let start = number
                .checked_sub(1)
                .map_or(whole.start, |previous| calls[previous] - CLOBBER + STEP);
            let span = Span {
                start,
                end: calls.get(number).copied().unwrap_or(whole.end),
            };
            if span.start < span.end {
                let opens_block = span.start < extent.start + STEP;
                let closes_block = span.end == extent.end;
                let needed = needed(within(&piece.mentions, span));
                let is_wanted = false;
                let starts_in_register = false;
                stretches.push(Stretch {
                    block,
                    span,
                    needed,
                    opens_block,
                    closes_block,
                    is_wanted,
                    starts_in_register,
                });
            }
        }
    }
    stretches
}

fn needed(mentions: &[Mention]) -> Option<Span> {
    let mut needy = mentions
        .iter()
        .filter(|mention| mention.needs_register || mention.defines);
    let first = needy.next()?;
    Some(Span {
        start: least_span(first).start,
        end: least_span(needy.next_back().unwrap_or(first)).end,
    })
}
