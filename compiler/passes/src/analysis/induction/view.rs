//! The questions that the analysis of induction variables asks about one loop.

use crate::analysis::{Comparison, FlowGraph, SimpleLoop, UseDef};
use vouch_ir::{Block, Function, Op, Operand, Type};

/// One loop of a function in SSA form, with the analyses that describe it.
#[derive(Clone, Copy)]
pub struct LoopView<'a> {
    pub function: &'a Function,
    pub graph: &'a FlowGraph,
    pub use_def: &'a UseDef,
    pub shape: SimpleLoop,
}

/// A branch that can leave the loop, and that every complete iteration passes.
#[derive(Clone, Copy)]
pub struct ExitBranch {
    pub block: Block,
    /// Its target outside the loop.
    pub exit: Block,
    /// What holds when it stays in the loop.
    pub condition: Comparison,
}

impl<'a> LoopView<'a> {
    /// The loop's blocks, with the header first.
    pub fn blocks(self) -> &'a [Block] {
        self.graph.forest.blocks(self.shape.id)
    }

    pub fn definition(self, operand: Operand) -> Option<(Op, &'a [Operand])> {
        self.use_def.operation(self.function, operand)
    }

    pub fn type_of(self, operand: Operand) -> Type {
        self.function.type_of(operand).expect("a value has a type")
    }

    /// Whether the operand is a constant, or is defined outside the loop.
    pub fn is_invariant(self, operand: Operand) -> bool {
        let is_inside = |block| self.graph.forest.contains(self.shape.id, block);
        !self.use_def.block(operand).is_some_and(is_inside)
    }

    /// If the operand is a phi of the header: what it takes on entry, and on the back edge.
    pub fn header_inputs(self, phi: Operand) -> Option<[Operand; 2]> {
        let SimpleLoop {
            entry,
            header,
            latch,
            ..
        } = self.shape;
        let (block, inst) = self.use_def.definition(phi)?;
        (block == header && inst.op == Op::Phi)
            .then(|| [entry, latch].map(|from| self.function.phi_input(inst, from)))
    }

    /// The exit branches, in the order that an iteration passes them.
    pub fn exit_branches(self) -> impl Iterator<Item = ExitBranch> {
        let blocks = self.graph.forest.own_blocks(self.shape.id).iter();
        blocks.filter_map(move |&block| self.exit_branch(block))
    }

    fn exit_branch(self, block: Block) -> Option<ExitBranch> {
        let FlowGraph {
            cfg,
            dominators,
            forest,
        } = self.graph;
        let (inside, exit) = match *cfg.successors(block) {
            _ if !dominators.dominates(block, self.shape.latch) => return None,
            [a, b] if !forest.contains(self.shape.id, b) => (a, b),
            [a, b] if !forest.contains(self.shape.id, a) => (b, a),
            _ => return None,
        };
        let condition = Comparison::on_edge(self.function, self.use_def, block, inside)?;
        Some(ExitBranch {
            block,
            exit,
            condition,
        })
    }
}
