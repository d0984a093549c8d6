//! Positions in a function, and sets of them.
//!
//! Blocks are numbered in reverse postorder. Each takes one *step* for its label and phis, and one for each other
//! instruction. A step has four positions: its operands are read, registers are clobbered, its results are written,
//! and it is over.

use smallvec::SmallVec;
use vouch_ir::{Block, Function, Op, SecondaryMap};
use vouch_passes::analysis::WeightedCfg;

pub type Pos = u32;

pub const STEP: Pos = 4;
pub const CLOBBER: Pos = 1;
pub const WRITE: Pos = 2;

/// The first position of the step that `pos` is in.
pub fn step_of(pos: Pos) -> Pos {
    pos - pos % STEP
}

/// From `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Pos,
    pub end: Pos,
}

/// In order and disjoint.
pub type Spans = SmallVec<[Span; 2]>;

/// Adds a span that starts no earlier than the last one.
pub fn append(spans: &mut Spans, span: Span) {
    match spans.last_mut() {
        Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
        _ if span.start < span.end => spans.push(span),
        _ => {}
    }
}

/// The parts of `spans` that lie within `window`.
pub fn clipped(spans: &[Span], window: Span) -> impl Iterator<Item = Span> {
    let first = spans.partition_point(|span| span.end <= window.start);
    let overlapping = spans[first..]
        .iter()
        .take_while(move |span| span.start < window.end);
    overlapping.map(move |span| Span {
        start: span.start.max(window.start),
        end: span.end.min(window.end),
    })
}

pub fn covers(spans: &[Span], pos: Pos) -> bool {
    clipped(
        spans,
        Span {
            start: pos,
            end: pos + 1,
        },
    )
    .next()
    .is_some()
}

pub fn length(spans: &[Span]) -> u32 {
    spans.iter().map(|span| span.end - span.start).sum()
}

pub struct Positions {
    extents: SecondaryMap<Block, Span>,
    /// The block of each step.
    blocks: Vec<Block>,
    /// Where each call or helper clobbers registers.
    calls: Vec<Pos>,
    /// How often the calls before each one run, together.
    call_weights: Vec<f64>,
}

impl Positions {
    pub fn new(function: &Function, cfg: &WeightedCfg) -> Positions {
        let mut this = Positions {
            extents: SecondaryMap::new(),
            blocks: Vec::new(),
            calls: Vec::new(),
            call_weights: vec![0.0],
        };
        for &block in cfg.order() {
            let start = this.blocks.len() as Pos * STEP;
            this.blocks.push(block);
            for inst in function.blocks[block]
                .insts
                .iter()
                .filter(|inst| inst.op != Op::Phi)
            {
                if inst.op.is_call() {
                    this.call_weights.push(
                        this.call_weights[this.calls.len()] + f64::from(cfg.frequency(block)),
                    );
                    this.calls.push(this.blocks.len() as Pos * STEP + CLOBBER);
                }
                this.blocks.push(block);
            }
            this.extents[block] = Span {
                start,
                end: this.blocks.len() as Pos * STEP,
            };
        }
        this
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn extent(&self, block: Block) -> Span {
        self.extents[block]
    }

    pub fn block_at(&self, pos: Pos) -> Block {
        self.blocks[(pos / STEP) as usize]
    }

    /// Whether the position is in the step of a block's label and phis.
    pub fn is_label(&self, pos: Pos) -> bool {
        self.extent(self.block_at(pos)).start == step_of(pos)
    }

    /// The span, cut where blocks end.
    pub fn by_block(&self, mut span: Span) -> impl Iterator<Item = (Block, Span)> {
        std::iter::from_fn(move || {
            let block = (span.start < span.end).then(|| self.block_at(span.start))?;
            let part = Span {
                start: span.start,
                end: span.end.min(self.extent(block).end),
            };
            span.start = part.end;
            Some((block, part))
        })
    }

    fn call_indices(&self, span: Span) -> std::ops::Range<usize> {
        let first = self.calls.partition_point(|&call| call < span.start);
        match self.calls.get(first) {
            Some(&call) if call < span.end => {
                first..self.calls.partition_point(|&call| call < span.end)
            }
            _ => first..first,
        }
    }

    /// The calls that a value that is live throughout the span must survive.
    pub fn calls(&self, span: Span) -> &[Pos] {
        &self.calls[self.call_indices(span)]
    }

    /// How often those calls run, if there are any.
    pub fn call_weight(&self, span: Span) -> Option<f32> {
        let calls = self.call_indices(span);
        (!calls.is_empty())
            .then(|| (self.call_weights[calls.end] - self.call_weights[calls.start]) as f32)
    }
}
