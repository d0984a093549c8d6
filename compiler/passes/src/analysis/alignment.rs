//! What power of two an address is known to be a multiple of. The function is in SSA form.
//!
//! For an address in a named object, that follows from the object's alignment. For any other it
//! follows from another access off the same base pointer that is guaranteed to run: either it
//! dominates this one, or it comes before the next event. Were that access misaligned, execution
//! would be undefined anyway.

use super::alias::{Affine, Aliases};
use rustc_hash::FxHashMap;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Function, Inst, Op, Operand};

/// No machine access is wider.
pub const WORD: u8 = 8;
/// How many accesses off one base are remembered.
const MAX_KNOWN_ACCESSES: usize = 32;

/// A run of one block's instructions with no event inside it. Once one has run, all will.
#[derive(Clone, Copy)]
pub struct EventRegion {
    block: Block,
    events_before: u32,
}

/// Every instruction with its stretch, in layout order.
pub fn event_regions(function: &Function) -> impl Iterator<Item = (EventRegion, &Inst)> {
    function
        .layout
        .iter()
        .flat_map(|&block| event_regions_of(function, block))
}

pub fn event_regions_of(
    function: &Function,
    block: Block,
) -> impl Iterator<Item = (EventRegion, &Inst)> {
    function.blocks[block]
        .insts
        .iter()
        .scan(0, move |events, inst| {
            *events += u32::from(inst.op.is_event());
            Some((
                EventRegion {
                    block,
                    events_before: *events,
                },
                inst,
            ))
        })
}

/// An access whose declared alignment says something new about its base pointer.
struct KnownAccess {
    region: EventRegion,
    address: Affine,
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
        for (region, inst) in cfg
            .reverse_postorder()
            .iter()
            .flat_map(|&block| event_regions_of(function, block))
        {
            let Some((align @ 2.., pointers)) =
                declared_alignment(function, inst).filter(|_| !inst.op.is_event())
            else {
                continue;
            };
            for &pointer in pointers {
                let address = aliases.affine(function, pointer);
                if let Some(base @ Operand::Var(_)) = address.base
                    && alignments.of(function, region, address) < align.min(WORD)
                {
                    let known = alignments.by_base.entry(base).or_default();
                    known.extend((known.len() < MAX_KNOWN_ACCESSES).then_some(KnownAccess {
                        region,
                        address,
                        align,
                    }));
                }
            }
        }
        alignments
    }

    /// The known alignment of an address that is accessed in this region. It is at most [`WORD`].
    pub fn of(&self, function: &Function, region: EventRegion, address: Affine) -> u8 {
        let scale = |affine: Affine| affine.index.map_or(0, |(_, scale)| scale);
        let multiple = |bits: i64| 1 << (bits | i64::from(WORD)).trailing_zeros();
        let Some(base) = address.base else { return 1 };
        if base.as_var().is_none() {
            let align = self
                .aliases
                .points_to
                .of(base)
                .map_or(1, |object| self.aliases.points_to.align(function, object));
            return multiple(i64::from(align) | scale(address) | address.offset);
        }
        let is_bound_to_run = |known: &&KnownAccess| match known.region.block == region.block {
            true => known.region.events_before <= region.events_before,
            false => self.dominators.dominates(known.region.block, region.block),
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

/// For a load, a store, a block copy or a fill: the alignment that it declares, and the addresses
/// that have it.
pub fn declared_alignment<'f>(function: &'f Function, inst: &Inst) -> Option<(u8, &'f [Operand])> {
    let (align, count) = match inst.op {
        Op::Load(access) | Op::Store(access) => (access.align, 1),
        Op::MemSet { align } => (align, 1),
        Op::MemCopy { align } => (align, 2),
        _ => return None,
    };
    Some((align, &function.args(inst)[..count]))
}
