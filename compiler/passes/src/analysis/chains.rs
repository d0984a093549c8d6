//! Use-def and def-use chains. They are by variable, so in SSA they are exact.

use vouch_ir::cfg::Lists;
use vouch_ir::{Block, Function, Inst, Op, Operand, Var};

/// Where an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub block: Block,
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

    pub fn inst(self, function: &Function) -> Inst {
        function.blocks[self.block].insts[self.index as usize]
    }
}

/// One argument of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub site: Site,
    pub position: u32,
}

/// From a variable to the instructions that assign it.
pub struct UseDef(Lists<Var, Site>);

impl UseDef {
    pub fn new(function: &Function) -> UseDef {
        let mut pairs = Vec::with_capacity(function.inst_count());
        Site::all(function).for_each(|(site, inst)| {
            pairs.extend(function.results(inst).iter().map(|&var| (var, site)))
        });
        UseDef(Lists::new(function.vars.len(), &pairs))
    }

    /// In SSA there is one, or none for a parameter.
    pub fn definitions(&self, var: Var) -> &[Site] {
        &self.0[var]
    }

    /// In SSA, the block that computes the operand.
    pub fn block(&self, operand: Operand) -> Option<Block> {
        Some(self.0[operand.as_var()?].first()?.block)
    }

    /// In SSA, the opcode and arguments that compute the operand.
    pub fn operation<'a>(
        &self,
        function: &'a Function,
        operand: Operand,
    ) -> Option<(Op, &'a [Operand])> {
        let inst = self.0[operand.as_var()?].first()?.inst(function);
        Some((inst.op, function.args(&inst)))
    }
}

/// From a variable to the arguments that read it.
pub struct DefUse(Lists<Var, Use>);

impl DefUse {
    pub fn new(function: &Function) -> DefUse {
        let mut pairs = Vec::with_capacity(function.inst_count());
        Site::all(function).for_each(|(site, inst)| {
            let args = function.args(inst).iter().zip(0..);
            pairs.extend(
                args.filter_map(|(arg, position)| Some((arg.as_var()?, Use { site, position }))),
            );
        });
        DefUse(Lists::new(function.vars.len(), &pairs))
    }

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
