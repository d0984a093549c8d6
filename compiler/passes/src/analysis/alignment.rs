//! What an address is known to be a multiple of. The function is in SSA.
//!
//! That follows from the alignment of the object that it names, or from another access off the same base which is bound
//! to have run, or to run before the next event: were that misaligned, execution would be undefined.

use super::alias::{Aliases, Sum};
use rustc_hash::FxHashMap;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Function, Inst, Op, Operand};

/// No machine access is wider.
pub const WORD: u8 = 8;
/// How many accesses off one base are remembered.
const MOST_WITNESSES: usize = 32;

/// A run of a block's instructions that has no event inside it.
#[derive(Clone, Copy)]
pub struct Stretch {
    block: Block,
    events_before: u32,
}

/// Every instruction with its stretch, in layout order.
pub fn stretches(function: &Function) -> impl Iterator<Item = (Stretch, &Inst)> {
    function
        .layout
        .iter()
        .flat_map(|&block| stretches_of(function, block))
}

pub fn stretches_of(function: &Function, block: Block) -> impl Iterator<Item = (Stretch, &Inst)> {
    function.blocks[block]
        .insts
        .iter()
        .scan(0, move |events, inst| {
            *events += u32::from(inst.op.is_event());
            Some((
                Stretch {
                    block,
                    events_before: *events,
                },
                inst,
            ))
        })
}

struct KnownAccess {
    stretch: Stretch,
    address: Sum,
    align: u8,
}

pub struct Alignments<'a> {
    aliases: &'a Aliases<'a>,
    dominators: Dominators,
    by_base: FxHashMap<Operand, Vec<KnownAccess>>,
}

impl<'a> Alignments<'a> {
    pub fn new(function: &Function, cfg: &Cfg, aliases: &'a Aliases<'a>) -> Self {
        let mut alignments = Alignments {
            aliases,
            dominators: Dominators::new(cfg),
            by_base: FxHashMap::default(),
        };
        for (stretch, inst) in cfg
            .reverse_postorder()
            .iter()
            .flat_map(|&block| stretches_of(function, block))
        {
            let Some((align @ 2.., pointers)) =
                promised(function, inst).filter(|_| !inst.op.is_event())
            else {
                continue;
            };
            for &pointer in pointers {
                let address = aliases.sum(function, pointer);
                if let Some(base @ Operand::Var(_)) = address.base
                    && alignments.of(function, stretch, address) < align.min(WORD)
                {
                    let known = alignments.by_base.entry(base).or_default();
                    known.extend((known.len() < MOST_WITNESSES).then_some(KnownAccess {
                        stretch,
                        address,
                        align,
                    }));
                }
            }
        }
        alignments
    }

    /// At most [`WORD`].
    pub fn of(&self, function: &Function, stretch: Stretch, address: Sum) -> u8 {
        let scale = |sum: Sum| sum.index.map_or(0, |(_, scale)| scale);
        let multiple = |bits: i64| 1 << (bits | i64::from(WORD)).trailing_zeros();
        let Some(base) = address.base else { return 1 };
        if base.as_var().is_none() {
            let align = self
                .aliases
                .objects
                .of(base)
                .map_or(1, |object| self.aliases.objects.align(function, object));
            return multiple(i64::from(align) | scale(address) | address.offset);
        }
        let is_bound_to_run = |known: &&KnownAccess| match known.stretch.block == stretch.block {
            true => known.stretch.events_before <= stretch.events_before,
            false => self
                .dominators
                .dominates(known.stretch.block, stretch.block),
        };
        let implied = |known: &KnownAccess| {
            let scales = if known.address.index == address.index {
                0
            } else {
                scale(known.address) | scale(address)
            };
            multiple(
                i64::from(known.align) | scales | address.offset.wrapping_sub(known.address.offset),
            )
        };
        self.by_base
            .get(&base)
            .into_iter()
            .flatten()
            .filter(is_bound_to_run)
            .map(implied)
            .max()
            .unwrap_or(1)
    }
}

/// The alignment that an access or a block write says that its addresses have, and those addresses.
pub fn promised<'f>(function: &'f Function, inst: &Inst) -> Option<(u8, &'f [Operand])> {
    let (align, count) = match inst.op {
        Op::Load(access) | Op::Store(access) => (access.align, 1),
        Op::MemSet { align } => (align, 1),
        Op::MemCopy { align } => (align, 2),
        _ => return None,
    };
    Some((align, &function.args(inst)[..count]))
}
