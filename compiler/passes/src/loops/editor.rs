//! Adds code to loops while keeping the analyses true, for the passes over induction variables.

use crate::analysis::claim::Root;
use crate::analysis::induction::{ExitBranch, LoopView};
use crate::analysis::{FlowGraph, SimpleLoop, UseDef};
use crate::ssa::edit;
use vouch_ir::{
    Block, Claim, Cond, Context, Expr, Function, Inst, Loc, Op, Operand, SecondaryMap, Target,
    Type, Var, Witness,
};

/// A function in which every loop has a preheader. Instructions may be added, but no edges.
pub struct LoopEditor<'a> {
    pub function: &'a mut Function,
    pub graph: &'a FlowGraph,
    pub target: Target,
    pub use_def: UseDef,
    /// How many arguments read each variable.
    pub reads: SecondaryMap<Var, u32>,
    claims: Vec<Claim>,
    /// Adding an instruction sets this. A pass that edits the function directly must set it too.
    pub has_changed: bool,
}

impl<'a> LoopEditor<'a> {
    /// Runs a pass, and gathers its claims. If it changes nothing, the new preheaders go again.
    pub fn run(
        function: &mut Function,
        context: &Context,
        pass: impl FnOnce(&mut LoopEditor),
    ) -> Witness {
        if !edit::is_generic_ssa(function) {
            return Witness::default();
        }
        let Some(mut graph) = FlowGraph::if_any_loop(function) else {
            return Witness::default();
        };
        let FlowGraph { cfg, forest, .. } = &graph;
        let lacks_preheaders = forest.loops().any(|id| forest.preheader(cfg, id).is_none());
        let original = lacks_preheaders.then(|| function.clone());
        if lacks_preheaders {
            for id in forest.loops() {
                edit::ensure_preheader(function, cfg, forest, id);
            }
            graph = FlowGraph::new(function);
        }
        let mut reads = SecondaryMap::with_capacity(function.vars.len());
        let args = function.insts().flat_map(|inst| function.args(inst));
        for var in args.filter_map(|arg| arg.as_var()) {
            reads[var] += 1;
        }
        let mut editor = LoopEditor {
            use_def: UseDef::new(function),
            function,
            graph: &graph,
            target: context.target,
            reads,
            claims: Vec::new(),
            has_changed: false,
        };
        pass(&mut editor);
        let claims = editor.claims;
        if !editor.has_changed
            && let Some(original) = original
        {
            *function = original;
        }
        Witness {
            claims,
            ..Witness::default()
        }
    }

    /// The loops with one back edge, whose `entry` is now a preheader. Each comes after those
    /// inside it, and after those that it leads to.
    pub fn loops(&self) -> impl Iterator<Item = SimpleLoop> + use<'a> {
        let graph = self.graph;
        graph
            .forest
            .loops()
            .rev()
            .filter_map(|id| graph.simple_loop(id))
    }

    /// One loop, as it is now, for the analyses.
    pub fn view(&self, shape: SimpleLoop) -> LoopView<'_> {
        LoopView {
            function: self.function,
            graph: self.graph,
            use_def: &self.use_def,
            shape,
        }
    }

    pub fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        self.use_def.operation(self.function, operand)
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand).expect("a value has a type")
    }

    /// Notes that the caller has removed the instruction, so that it no longer reads its arguments.
    pub fn release(&mut self, inst: &Inst) {
        for var in self
            .function
            .args(inst)
            .iter()
            .filter_map(|arg| arg.as_var())
        {
            self.reads[var] -= 1;
        }
    }

    /// A new instruction, which the caller puts in `block`.
    pub fn inst(
        &mut self,
        block: Block,
        op: Op,
        results: &[Var],
        args: &[Operand],
        loc: Loc,
    ) -> Inst {
        let inst = self.function.pool.inst(op, results, args, loc);
        self.use_def.record(self.function, block, inst);
        for var in args.iter().filter_map(|arg| arg.as_var()) {
            self.reads[var] += 1;
        }
        self.has_changed = true;
        inst
    }

    /// Assigns `result` just before the block's terminator.
    pub fn append_to(&mut self, block: Block, op: Op, result: Var, args: &[Operand]) {
        let loc = self.function.terminator(block).loc;
        let inst = self.inst(block, op, &[result], args, loc);
        let insts = &mut self.function.blocks[block].insts;
        insts.insert(insts.len() - 1, inst);
    }

    /// As [`LoopEditor::append_to`], with a new variable for the result.
    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.function.add_var(ty);
        self.append_to(block, op, result, args);
        result.into()
    }

    /// Gives the header a phi that takes `start` on entry and `next` on the back edge.
    pub fn add_phi(&mut self, shape: SimpleLoop, result: Var, start: Operand, next: Operand) {
        let inputs = [shape.entry.into(), start, shape.latch.into(), next];
        let loc = self.function.blocks[shape.header].insts[0].loc;
        let phi = self.inst(shape.header, Op::Phi, &[result], &inputs, loc);
        self.function.blocks[shape.header].insts.insert(0, phi);
    }

    /// Makes the branch stay in the loop while this comparison holds.
    pub fn replace_test(&mut self, branch: ExitBranch, cond: Cond, args: [Operand; 2]) {
        let condition = self.append(branch.block, Op::Compare(cond), Type::I32, &args);
        let terminator = self.function.terminator(branch.block);
        let args = self.function.pool.args_mut(&terminator);
        let exit = branch.exit.into();
        let inside = if args[1] == exit { args[2] } else { args[1] };
        args.copy_from_slice(&[condition, inside, exit]);
    }

    /// Computes an expression that loads nothing, at the end of the block.
    pub fn compute(&mut self, block: Block, expr: &Expr) -> Operand {
        if let Expr::Operand(_, operand) = *expr {
            return operand;
        }
        let Root { op, ty, args } = Root::of(expr);
        let args: Vec<Operand> = args.iter().map(|arg| self.compute(block, arg)).collect();
        self.append(block, op, ty.unwrap_or(self.type_of(args[0])), &args)
    }

    /// Claims that the condition holds at the start of every iteration. `None` claims nothing.
    pub fn claim(&mut self, shape: SimpleLoop, condition: impl Into<Option<Expr>>) {
        let block = shape.header;
        self.claims
            .extend(condition.into().map(|condition| Claim { block, condition }));
    }
}
