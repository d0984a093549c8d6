//! Instructions, and the pool that holds their operands.

use crate::{Block, Loc, Op, Operand, Var};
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

/// The operands of a function's instructions. It is apart from the blocks so that both can be
/// borrowed at once.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    results: Vec<Var>,
    args: Vec<Operand>,
}

impl Pool {
    /// A new instruction, not yet in any block.
    pub fn inst(&mut self, op: Op, results: &[Var], args: &[Operand], loc: Loc) -> Inst {
        Inst {
            op,
            loc,
            results: PoolRange::append(&mut self.results, results),
            args: PoolRange::append(&mut self.args, args),
        }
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

    /// Gives the instruction a new list of arguments, of any length. Its copies keep the old one.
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
