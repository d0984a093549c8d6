//! Instructions, and the pool that holds their operands.

use crate::{Block, InstId, Loc, Op, Operand, OperandIndex, Reg, Trail, Var};

/// An instruction. Read its operands with [`Function::args`](crate::Function::args) and
/// [`Function::results`](crate::Function::results).
///
/// A copy of this value shares its operands with the original, so duplicate an instruction with
/// [`Pool::inst`].
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// The opcode, which says what the operands are.
    pub op: Op,
    /// The source that it came from.
    pub loc: Loc,
    results: PoolRange,
    args: PoolRange,
}

impl Inst {
    /// Its identity in its function's [`Trail`]. It means nothing in a function that keeps none.
    #[inline]
    pub fn id(&self) -> InstId {
        InstId(self.results.start)
    }

    /// Where the operand lies among the pool's results, or among its arguments.
    pub(crate) fn position(&self, index: OperandIndex) -> usize {
        match index {
            OperandIndex::Result(index) => self.results.start as usize + index,
            OperandIndex::Arg(index) => self.args.start as usize + index,
        }
    }
}

/// The operands of a function's instructions. It is apart from the blocks so that both can be
/// borrowed at once.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    results: Vec<Var>,
    args: Vec<Operand>,
    pub(crate) trail: Option<Box<Trail>>,
}

impl Pool {
    /// A new instruction, not yet in any block.
    pub fn inst(&mut self, op: Op, results: &[Var], args: &[Operand], loc: Loc) -> Inst {
        let inst = Inst {
            op,
            loc,
            results: PoolRange::append(&mut self.results, results),
            args: PoolRange::append(&mut self.args, args),
        };
        // An instruction is known by where its results start, so that it needs no field for that.
        // One that has none must still take up a position.
        if self.trail.is_some() && results.is_empty() {
            self.results.push(Reg::SP.var());
        }
        inst
    }

    /// The [`Inst::id`] that the next new instruction will have.
    #[inline]
    pub fn next_id(&self) -> InstId {
        InstId(self.results.len() as u32)
    }

    /// Whether the instruction's operands lie in this pool, as those of another function's may not.
    pub fn holds(&self, inst: &Inst) -> bool {
        inst.results.range().end <= self.results.len() && inst.args.range().end <= self.args.len()
    }

    /// The variables that the instruction assigns.
    #[inline]
    pub fn results(&self, inst: &Inst) -> &[Var] {
        &self.results[inst.results.range()]
    }

    /// As [`Self::results`], to change them in place.
    #[inline]
    pub fn results_mut(&mut self, inst: &Inst) -> &mut [Var] {
        &mut self.results[inst.results.range()]
    }

    /// What the instruction reads, in the order that its [`Op`] gives.
    #[inline]
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        &self.args[inst.args.range()]
    }

    /// As [`Self::args`], to change them in place.
    #[inline]
    pub fn args_mut(&mut self, inst: &Inst) -> &mut [Operand] {
        &mut self.args[inst.args.range()]
    }

    /// Gives the instruction a new list of arguments, of any length. Its copies keep the old one,
    /// and the new one has no [labels](Pool::label).
    pub fn set_args(&mut self, inst: &mut Inst, args: &[Operand]) {
        inst.args = PoolRange::append(&mut self.args, args);
    }

    /// The predecessors and values of a phi.
    pub fn phi_inputs(&self, phi: &Inst) -> impl Iterator<Item = (Block, Operand)> + use<'_> {
        self.args(phi)
            .chunks_exact(2)
            .filter_map(|pair| Some((pair[0].as_block()?, pair[1])))
    }
}

/// A range of the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PoolRange {
    start: u32,
    len: u32,
}

impl PoolRange {
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> PoolRange {
        let range = PoolRange {
            start: pool.len() as u32,
            len: items.len() as u32,
        };
        pool.extend_from_slice(items);
        range
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}
