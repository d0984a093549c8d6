//! Cuts a piece that found no register into smaller ones. Every mention that needs a register ends up in one of them.
//!
//! A cut lies between two instructions, or just after an instruction has read its operands.

use super::assign::Piece;
use super::position::{self, Pos, Positions, STEP, Span, Spans, step_of};
use super::{Hint, Mention, Mentions, Web, around};
use crate::analysis::nesting::LoopLevels;
use crate::analysis::shrink_wrap::{Budget, Region};
use crate::analysis::tail_call::TailCalls;
use std::collections::BTreeMap;
use vouch_ir::{Block, Function, Goal, Inst, Op, Operand};
use vouch_passes::analysis::{ASSUMED_TRIP_COUNT, WeightedCfg};

/// How many blocks back a read looks for a mention whose register it can share.
const MAX_RUN_BLOCKS: usize = 8;

/// What a piece is confined to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The loop with this header, or the function.
    Loop(Option<Block>),
    /// Mentions that follow one another with no call or join between them.
    Run,
    Instruction,
}

pub type Part = (Spans, Mentions, Scope);

/// Where `frame` will be able to confine the frame, if callee-saved registers are kept within it.
pub struct CallingPart {
    spans: Spans,
    /// The rest of the function.
    others: Spans,
    /// Where each prologue will be, and how often it runs.
    starts: Vec<(Pos, f32)>,
    pub frequency: f32,
}

impl CallingPart {
    pub fn contains(&self, spans: &[Span]) -> bool {
        spans
            .iter()
            .all(|&span| position::clipped(&self.others, span).next().is_none())
    }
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

    pub fn split(&self, piece: &Piece) -> Vec<Part> {
        match piece.scope {
            Scope::Loop(_)
                if piece
                    .cost_around_calls
                    .is_some_and(|around| around < piece.cost / 2.0) =>
            {
                vec![around::split(self.cfg, self.positions, piece)]
            }
            Scope::Loop(outer) => self.by_loop(piece, outer),
            Scope::Run | Scope::Instruction => by_instruction(piece),
        }
    }

    pub fn calling_part(&self, function: &Function, goal: Goal) -> Option<CallingPart> {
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
        let mut region = Region::around(function, self.cfg, Budget::of(goal), needs_frame)?;
        region
            .shared
            .iter()
            .for_each(|&block| region.blocks[block] = false);
        let start = |&block: &Block| {
            (
                self.positions.extent(block).start + STEP,
                self.cfg.frequency(block),
            )
        };
        let starts = region.starts.iter().map(start).collect();
        let frequency = region.frequency(self.cfg);
        let mut part = CallingPart {
            spans: Spans::new(),
            others: Spans::new(),
            starts,
            frequency,
        };
        for &block in self.cfg.order() {
            let extent = self.positions.extent(block);
            // A start's phis are moves in its predecessors, and so come before the prologue.
            let inside = match region.blocks[block] {
                true if region.starts.contains(&block) => extent.start + STEP,
                true => extent.start,
                false => extent.end,
            };
            position::append(
                &mut part.others,
                Span {
                    start: extent.start,
                    end: inside,
                },
            );
            position::append(
                &mut part.spans,
                Span {
                    start: inside,
                    end: extent.end,
                },
            );
        }
        Some(part)
    }

    /// Cuts a web that crosses a call into what lies within the calling part and what does not, if it has both.
    pub fn at_prologue(&self, web: &Web, part: &CallingPart) -> Option<[Part; 2]> {
        if part.contains(&web.spans)
            || web
                .spans
                .iter()
                .all(|&span| self.positions.calls(span).is_empty())
        {
            return None;
        }
        let [mut inside, outside]: [Part; 2] = [&part.spans, &part.others].map(|side| {
            let spans: Spans = web
                .spans
                .iter()
                .flat_map(|&span| position::clipped(side, span))
                .collect();
            let mentions = web
                .mentions
                .iter()
                .filter(|mention| position::covers(side, mention.pos))
                .copied()
                .collect();
            (spans, mentions, Scope::Loop(None))
        });
        for &(pos, weight) in part
            .starts
            .iter()
            .filter(|&&(pos, _)| position::covers(&web.spans, pos - 1))
        {
            let index = within(&inside.1, Span { start: 0, end: pos }).len();
            inside.1.insert(
                index,
                Mention {
                    pos,
                    weight,
                    defines: false,
                    needs_register: false,
                    hint: Hint::None,
                },
            );
        }
        Some([inside, outside])
    }

    /// A piece for each loop just inside `outer` where a register pays for loading it, and runs for the other mentions.
    fn by_loop(&self, piece: &Piece, outer: Option<Block>) -> Vec<Part> {
        let inner = |block| self.levels.loop_within(outer, block);
        let mut loops: BTreeMap<Block, (Spans, Mentions)> = BTreeMap::new();
        for mention in &piece.mentions {
            if let Some(header) = inner(self.positions.block_at(mention.pos)) {
                loops.entry(header).or_default().1.push(*mention);
            }
        }
        loops.retain(|&header, (_, mentions)| {
            mentions.iter().map(|mention| mention.weight).sum::<f32>()
                > self.cfg.frequency(header) / ASSUMED_TRIP_COUNT
        });
        if loops.is_empty() && piece.cost_around_calls.is_some() {
            return vec![around::split(self.cfg, self.positions, piece)];
        }
        if !loops.is_empty() {
            for (block, span) in piece
                .spans
                .iter()
                .flat_map(|&span| self.positions.by_block(span))
            {
                if let Some((spans, _)) = inner(block).and_then(|header| loops.get_mut(&header)) {
                    position::append(spans, span);
                }
            }
        }
        let mut parts = self.runs(piece, |block| {
            inner(block).is_some_and(|header| loops.contains_key(&header))
        });
        parts.extend(
            loops
                .into_iter()
                .map(|(header, (spans, mentions))| (spans, mentions, Scope::Loop(Some(header)))),
        );
        parts
    }

    fn runs(&self, piece: &Piece, is_taken: impl Fn(Block) -> bool) -> Vec<Part> {
        let mut runs: Vec<(Vec<Span>, Mentions)> = Vec::new();
        let mut run_of = vec![0; piece.mentions.len()];
        for (index, mention) in piece.mentions.iter().enumerate() {
            if is_taken(self.positions.block_at(mention.pos)) {
                continue;
            }
            let (run, path) = match self.path_back(&piece.mentions[..index], mention, &is_taken) {
                Some((previous, path)) => (run_of[previous], path),
                None => (runs.len(), Spans::new()),
            };
            runs.resize_with(runs.len().max(run + 1), Default::default);
            runs[run]
                .0
                .extend(path.into_iter().chain([least_span(mention)]));
            runs[run].1.push(*mention);
            run_of[index] = run;
        }
        runs.retain(|(_, mentions)| mentions.iter().any(|mention| mention.needs_register));
        let part = |(mut windows, mentions): (Vec<Span>, Mentions)| {
            windows.sort_unstable();
            let mut spans = Spans::new();
            for span in windows
                .into_iter()
                .flat_map(|window| position::clipped(&piece.spans, window))
            {
                position::append(&mut spans, span);
            }
            (spans, mentions, Scope::Run)
        };
        runs.into_iter().map(part).collect()
    }

    /// The earlier mention that has the same value on the only way to this one, and that way, if it has no call.
    fn path_back(
        &self,
        earlier: &[Mention],
        to: &Mention,
        is_taken: impl Fn(Block) -> bool,
    ) -> Option<(usize, Spans)> {
        if to.defines {
            // The edges into one phi are mentions at one position.
            return earlier
                .last()
                .filter(|last| last.pos == to.pos)
                .map(|_| (earlier.len() - 1, Spans::new()));
        }
        let mut block = self.positions.block_at(to.pos);
        let mut end = to.pos + 1;
        let mut path = Spans::new();
        for _ in 0..MAX_RUN_BLOCKS {
            let label = self.positions.extent(block).start;
            let last = earlier
                .partition_point(|mention| mention.pos < end)
                .checked_sub(1);
            let last = last.filter(|&last| earlier[last].pos >= label);
            let span = Span {
                start: last.map_or(label, |last| earlier[last].pos),
                end,
            };
            if !self.positions.calls(span).is_empty() {
                return None;
            }
            path.push(span);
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

fn by_instruction(piece: &Piece) -> Vec<Part> {
    let groups = piece.mentions.chunk_by(|a, b| a.pos == b.pos);
    let part = |group: &[Mention]| {
        (
            position::clipped(&piece.spans, least_span(&group[0])).collect(),
            group.into(),
            Scope::Instruction,
        )
    };
    groups
        .filter(|group| group.iter().any(|mention| mention.needs_register))
        .map(part)
        .collect()
}

/// From the load before a read, or up to the store after a write.
pub fn least_span(mention: &Mention) -> Span {
    let step = step_of(mention.pos);
    if mention.defines {
        Span {
            start: mention.pos,
            end: step + STEP,
        }
    } else {
        Span {
            start: step,
            end: mention.pos + 1,
        }
    }
}

pub fn within(mentions: &[Mention], span: Span) -> &[Mention] {
    let from = |pos| mentions.partition_point(|mention| mention.pos < pos);
    &mentions[from(span.start)..from(span.end)]
}
