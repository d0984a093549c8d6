//! A linear numbering of the points in a function, and sets of them.
//!
//! Blocks are numbered in reverse postorder. Each takes one *step* for its label and phis, and one
//! for each other instruction. A step has four positions:
//!
//! | Offset | There |
//! |---|---|
//! | 0 | Its operands are read |
//! | [`CLOBBER`] | A call overwrites the caller-saved registers |
//! | [`WRITE`] | Its results are written |
//! | 3 | It is over |
//!
//! So a result may share a register with an operand that dies, and only a value that outlives a
//! call covers its clobber.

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
pub struct Segment {
    pub start: Pos,
    pub end: Pos,
}

/// In order and disjoint.
pub type Segments = SmallVec<[Segment; 2]>;

/// Adds a segment that starts no earlier than the last one.
pub fn append(segments: &mut Segments, segment: Segment) {
    match segments.last_mut() {
        Some(last) if segment.start <= last.end => last.end = last.end.max(segment.end),
        _ if segment.start < segment.end => segments.push(segment),
        _ => {}
    }
}

/// The parts of `segments` that lie within `window`.
pub fn clipped(segments: &[Segment], window: Segment) -> impl Iterator<Item = Segment> {
    let first = segments.partition_point(|segment| segment.end <= window.start);
    let overlapping = segments[first..]
        .iter()
        .take_while(move |segment| segment.start < window.end);
    overlapping.map(move |segment| Segment {
        start: segment.start.max(window.start),
        end: segment.end.min(window.end),
    })
}

pub fn covers(segments: &[Segment], pos: Pos) -> bool {
    clipped(
        segments,
        Segment {
            start: pos,
            end: pos + 1,
        },
    )
    .next()
    .is_some()
}

pub fn length(segments: &[Segment]) -> u32 {
    segments
        .iter()
        .map(|segment| segment.end - segment.start)
        .sum()
}

pub struct Positions {
    extents: SecondaryMap<Block, Segment>,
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
            this.extents[block] = Segment {
                start,
                end: this.blocks.len() as Pos * STEP,
            };
        }
        this
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn extent(&self, block: Block) -> Segment {
        self.extents[block]
    }

    pub fn block_at(&self, pos: Pos) -> Block {
        self.blocks[(pos / STEP) as usize]
    }

    /// Whether the position is in the step of a block's label and phis.
    pub fn is_label(&self, pos: Pos) -> bool {
        self.extent(self.block_at(pos)).start == step_of(pos)
    }

    /// The segment, cut where blocks end.
    pub fn by_block(&self, mut segment: Segment) -> impl Iterator<Item = (Block, Segment)> {
        std::iter::from_fn(move || {
            let block = (segment.start < segment.end).then(|| self.block_at(segment.start))?;
            let part = Segment {
                start: segment.start,
                end: segment.end.min(self.extent(block).end),
            };
            segment.start = part.end;
            Some((block, part))
        })
    }

    fn call_indices(&self, segment: Segment) -> std::ops::Range<usize> {
        let first = self.calls.partition_point(|&call| call < segment.start);
        match self.calls.get(first) {
            Some(&call) if call < segment.end => {
                first..self.calls.partition_point(|&call| call < segment.end)
            }
            _ => first..first,
        }
    }

    /// The calls that a value that is live throughout the segment must survive.
    pub fn calls(&self, segment: Segment) -> &[Pos] {
        &self.calls[self.call_indices(segment)]
    }

    /// How often those calls run, if there are any.
    pub fn call_weight(&self, segment: Segment) -> Option<f32> {
        let calls = self.call_indices(segment);
        (!calls.is_empty())
            .then(|| (self.call_weights[calls.end] - self.call_weights[calls.start]) as f32)
    }
}
