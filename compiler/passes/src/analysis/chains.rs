//! Use-def and def-use chains. In SSA form a variable has one definition, so they are tables
//! indexed by variable.

use vouch_ir::cfg::Lists;
use vouch_ir::{Block, Function, Inst, Op, Operand, SecondaryMap, Var};

/// The position of an instruction. It is valid until its block changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The block that holds it.
    pub block: Block,
    /// Its index in that block.
    pub index: u32,
}

impl Site {
    /// Every instruction with its site, in layout order.
    pub fn all(function: &Function) -> impl Iterator<Item = (Site, &Inst)> {
        function.layout.iter().flat_map(|&block| {
            function.blocks[block]
                .insts
                .iter()
                .zip(0..)
                .map(move |(inst, index)| (Site { block, index }, inst))
        })
    }

    /// The instruction that is there now.
    pub fn inst(self, function: &Function) -> Inst {
        function.blocks[self.block].insts[self.index as usize]
    }
}

/// One argument of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub site: Site,
    /// The argument's index among the instruction's.
    pub position: u32,
}

/// For a function in SSA form, the instruction that defines each variable, and its block.
///
/// The table holds copies of the instructions, so it stays right when they move within a block or
/// their arguments change in place. A pass that adds or replaces one calls [`UseDef::record`].
pub struct UseDef(SecondaryMap<Var, Option<(Block, Inst)>>);

impl UseDef {
    /// The definitions in the blocks of the layout, reachable or not.
    pub fn new(function: &Function) -> UseDef {
        let mut use_def = UseDef(SecondaryMap::with_capacity(function.vars.len()));
        for (site, inst) in Site::all(function) {
            use_def.record(function, site.block, *inst);
        }
        use_def
    }

    /// Notes that `inst`, in `block`, now defines its results.
    pub fn record(&mut self, function: &Function, block: Block, inst: Inst) {
        for &result in function.results(&inst) {
            self.0[result] = Some((block, inst));
        }
    }

    /// The block and the instruction that define the operand. A parameter or a constant has none.
    pub fn definition(&self, operand: Operand) -> Option<(Block, &Inst)> {
        let (block, inst) = self.0[operand.as_var()?].as_ref()?;
        Some((*block, inst))
    }

    /// The block that defines the operand.
    pub fn block(&self, operand: Operand) -> Option<Block> {
        Some(self.definition(operand)?.0)
    }

    /// The opcode and arguments that compute the operand.
    pub fn operation<'a>(
        &self,
        function: &'a Function,
        operand: Operand,
    ) -> Option<(Op, &'a [Operand])> {
        let (_, inst) = self.definition(operand)?;
        Some((inst.op, function.args(inst)))
    }
}

/// From a variable to the arguments that read it.
pub struct DefUse(Lists<Var, Use>);

impl DefUse {
    /// The uses in the blocks of the layout, reachable or not.
    pub fn new(function: &Function) -> DefUse {
        let mut pairs = Vec::with_capacity(function.inst_count());
        for (site, inst) in Site::all(function) {
            let args = function.args(inst).iter().zip(0..);
            pairs.extend(
                args.filter_map(|(arg, position)| Some((arg.as_var()?, Use { site, position }))),
            );
        }
        DefUse(Lists::new(function.vars.len(), &pairs))
    }

    /// The arguments that read the variable, in layout order.
    pub fn uses(&self, var: Var) -> &[Use] {
        &self.0[var]
    }
}

/// The value that a phi takes from one predecessor.
pub type PhiInput = Use;

/// For each block, what the phis of its successors read at its end.
pub fn phi_inputs_by_predecessor(function: &Function) -> Lists<Block, PhiInput> {
    let mut pairs = Vec::new();
    for &block in &function.layout {
        for (phi, index) in function.phis(block).iter().zip(0..) {
            let inputs = function.pool.phi_inputs(phi).zip((1..).step_by(2));
            pairs.extend(inputs.map(|((from, _), position)| {
                (
                    from,
                    Use {
                        site: Site { block, index },
                        position,
                    },
                )
            }));
        }
    }
    Lists::new(function.blocks.len(), &pairs)
}
