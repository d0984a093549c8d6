//! `version-aligned`: loop versioning for alignment. It gives a loop a second copy that accesses
//! whole words, for when its pointers turn out to be aligned.
//!
//! A portable program reads a buffer through `memcpy` or a packed type, which costs a load, a shift
//! and an `or` for each byte. Most buffers are aligned all the same, and a pointer that steps by
//! whole words stays aligned. So one test before the loop covers every iteration.
//!
//! The witness pairs the copies, and claims at the copy's header that the pointers are aligned.

use crate::analysis::alias::{Affine, Aliases};
use crate::analysis::alignment::declared_alignment;
use crate::analysis::claim::word;
use crate::analysis::{FlowGraph, Loop, LoopForest};
use crate::memory::align::{raise, useful_alignment};
use crate::ssa::builder::Builder;
use crate::ssa::copier::{BlockCopier, Versions};
use crate::ssa::edit;
use rustc_hash::FxHashSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    BinaryOp, Block, Claim, Cond, Context, Expr, Function, Inst, Op, Operand, Side, Type, Var,
    Witness,
};

const MAX_INSTRUCTIONS: usize = 400;
const MAX_STREAMS: usize = 4;
/// The copy must spare each iteration this many accesses.
const MIN_SAVING: u32 = 3;

/// Runs `version-aligned` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let is_wanted = edit::is_generic_ssa(function) && !context.target.misaligned_access;
    if !is_wanted
        || !function
            .insts()
            .any(|inst| useful_alignment(function, inst).is_some())
    {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    let aliases = Aliases::new(function, cfg, context.globals);
    let plan = |id| {
        Some((
            id,
            InnerLoop::new(function, cfg, forest, id, &aliases)?.streams()?,
        ))
    };
    let plans: Vec<(Loop, Vec<Stream>)> = forest.loops().filter_map(plan).collect();
    if plans.is_empty() {
        return Witness::default();
    }
    let preheaders: Vec<Block> = plans
        .iter()
        .map(|plan| edit::ensure_preheader(function, cfg, forest, plan.0))
        .collect();
    let mut copier = BlockCopier::default();
    let mut claims = Vec::new();
    for ((id, streams), preheader) in plans.iter().zip(preheaders) {
        let Versions {
            copies,
            to_copy,
            to_original,
        } = copier.version_loop(function, forest.blocks(*id), preheader);
        choose(function, preheader, streams, [to_original, to_copy]);
        for stream in streams {
            for &(position, index) in &stream.accesses {
                let inst = function.blocks[copies[position]].insts[index];
                let align = useful_alignment(function, &inst)
                    .expect("it is the copy of one that had a use for it");
                raise(
                    &mut function.blocks[copies[position]].insts[index].op,
                    align,
                );
            }
            let address = stream.address.expr_of(function, Side::Old);
            let low_bits = Expr::Binary(
                BinaryOp::And,
                address.into(),
                word(i64::from(stream.align) - 1).into(),
            );
            claims.push(Claim {
                block: copies[0],
                condition: Expr::Compare(Cond::Eq, low_bits.into(), word(0).into()),
            });
        }
    }
    Witness {
        claims,
        ..copier.finish(function, context)
    }
}

/// Ends the preheader with a branch on whether any stream starts misaligned.
fn choose(
    function: &mut Function,
    preheader: Block,
    streams: &[Stream],
    [misaligned, aligned]: [Block; 2],
) {
    let mut insts = std::mem::take(&mut function.blocks[preheader].insts);
    let loc = insts.pop().map_or(function.loc, |jump| jump.loc);
    let mut builder = Builder {
        function,
        insts: &mut insts,
        loc,
    };
    let mut all_low_bits = Operand::int(Type::I64, 0);
    for stream in streams {
        let start = builder.address(stream.start);
        let bits = builder.cast(start, Type::I64);
        let low_bits = builder.binary(
            BinaryOp::And,
            bits,
            Operand::int(Type::I64, i64::from(stream.align) - 1),
        );
        all_low_bits = builder.binary(BinaryOp::Or, all_low_bits, low_bits);
    }
    function.blocks[preheader].insts = insts;
    function.push(
        preheader,
        Op::Branch,
        &[],
        &[all_low_bits, misaligned.into(), aligned.into()],
        loc,
    );
}

/// Accesses that are all aligned in every iteration, if one address is in the first.
struct Stream {
    /// That address at the start of any iteration, and on the way in. Both leave out an index that
    /// cannot misalign it.
    address: Affine,
    start: Affine,
    align: u8,
    /// Each a position among the loop's blocks, and an index.
    accesses: Vec<(usize, usize)>,
}

/// An innermost loop with one way in.
struct InnerLoop<'a> {
    function: &'a Function,
    aliases: &'a Aliases<'a>,
    /// The header is first.
    blocks: &'a [Block],
    entry: Block,
    defined: FxHashSet<Var>,
}

impl<'a> InnerLoop<'a> {
    fn new(
        function: &'a Function,
        cfg: &Cfg,
        forest: &'a LoopForest,
        id: Loop,
        aliases: &'a Aliases,
    ) -> Option<InnerLoop<'a>> {
        let blocks = Some(forest.blocks(id)).filter(|_| !forest.has_inner_loops(id))?;
        let insts = || {
            blocks
                .iter()
                .flat_map(|&block| &function.blocks[block].insts)
        };
        let entry = forest
            .entries(cfg, id)
            .next()
            .filter(|_| forest.entries(cfg, id).count() == 1)?;
        let is_fit = insts().nth(MAX_INSTRUCTIONS).is_none()
            && blocks.iter().all(|&it| BlockCopier::can_copy(function, it));
        let defined = || {
            insts()
                .flat_map(|inst| function.results(inst))
                .copied()
                .collect()
        };
        is_fit.then(|| InnerLoop {
            function,
            aliases,
            blocks,
            entry,
            defined: defined(),
        })
    }

    /// Nothing, if a copy would not pay.
    fn streams(&self) -> Option<Vec<Stream>> {
        let mut streams: Vec<Stream> = Vec::new();
        let mut saving = 0;
        for (position, &block) in self.blocks.iter().enumerate() {
            for (index, inst) in self.function.blocks[block].insts.iter().enumerate() {
                let Some((stream, pieces)) = self.stream_of(inst) else {
                    continue;
                };
                let is_along = |other: &Stream| other.address.base == stream.address.base;
                let at = streams.iter().position(is_along).unwrap_or(streams.len());
                if at == streams.len() && at < MAX_STREAMS {
                    streams.push(Stream {
                        accesses: Vec::new(),
                        ..stream
                    });
                }
                if let Some(known) = streams.get_mut(at).filter(|known| known.covers(&stream)) {
                    known.accesses.push((position, index));
                    saving += u32::from(pieces) - 1;
                }
            }
        }
        (saving >= MIN_SAVING).then_some(streams)
    }

    /// For a load or a store that is made in pieces, also how many.
    fn stream_of(&self, inst: &Inst) -> Option<(Stream, u8)> {
        let align = useful_alignment(self.function, inst)?;
        let (known, &[pointer]) = declared_alignment(self.function, inst)? else {
            return None;
        };
        let mut address = self.aliases.affine(self.function, pointer);
        address.index = address
            .index
            .filter(|&(_, scale)| scale % i64::from(align) != 0);
        // The test would make a slot escape, and the alignment of a named object is known already.
        let base = address.base?.as_var()?;
        let mut start = self.first_value(base, 1, align)?;
        if let Some((index, scale)) = address.index {
            start = start.plus(self.first_value(index, scale, align)?)?;
        }
        start.offset = start.offset.wrapping_add(address.offset);
        start.base?.as_var()?;
        Some((
            Stream {
                address,
                start,
                align,
                accesses: Vec::new(),
            },
            align / known,
        ))
    }

    /// `scale` times what the variable is on the way in, if that product only ever moves by
    /// multiples of `align`.
    fn first_value(&self, var: Var, scale: i64, align: u8) -> Option<Affine> {
        let affine = |operand| self.aliases.affine(self.function, operand);
        let own = affine(var.into());
        if !self.defined.contains(&var) {
            return Some(own.times(scale));
        }
        let phi = self
            .function
            .phis(self.blocks[0])
            .iter()
            .find(|phi| self.function.results(phi) == [var])?;
        let keeps_alignment = |(from, value): (Block, Operand)| {
            let next = affine(value);
            from == self.entry
                || next
                    == Affine {
                        offset: next.offset,
                        ..own
                    }
                    && next.offset.wrapping_mul(scale) % i64::from(align) == 0
        };
        let first = || affine(self.function.phi_input(phi, self.entry)).times(scale);
        self.function
            .pool
            .phi_inputs(phi)
            .all(keeps_alignment)
            .then(first)
    }
}

impl Stream {
    fn covers(&self, other: &Stream) -> bool {
        let distance = other.address.offset.wrapping_sub(self.address.offset);
        self.address.index == other.address.index
            && other.align <= self.align
            && distance % i64::from(other.align) == 0
    }
}
