//! A function's loops, each with a preheader, and the definitions of its variables, kept true while code is added.

use super::entry::Stay;
use crate::analysis::forest::{Forest, Loop, may_have_loops, only};
use crate::ssa::edit;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::*;

pub struct Survey<'a> {
    pub function: &'a mut Function,
    pub shape: &'a Shape,
    pub target: Target,
    definitions: SecondaryMap<Var, Option<(Block, Inst)>>,
    /// How many arguments read each variable.
    pub reads: SecondaryMap<Var, u32>,
    pub claims: Vec<Claim>,
    pub has_changed: bool,
}

pub struct Shape {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub forest: Forest,
}

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub struct Circuit {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

impl Shape {
    fn new(function: &Function) -> Shape {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        Shape {
            forest: Forest::new(&cfg, &dominators),
            cfg,
            dominators,
        }
    }

    /// Each after those inside it, and after those that it leads to.
    pub fn circuits(&self) -> impl Iterator<Item = Circuit> {
        self.forest.loops().rev().filter_map(|id| {
            let preheader = self.forest.preheader(&self.cfg, id)?;
            let latch = only(self.forest.latches(&self.cfg, id))?;
            Some(Circuit {
                id,
                preheader,
                header: self.forest.header(id),
                latch,
            })
        })
    }
}

impl Survey<'_> {
    /// Runs a pass. If it changes nothing, neither do the preheaders stay.
    pub fn run(
        function: &mut Function,
        context: &Context,
        pass: impl FnOnce(&mut Survey),
    ) -> Witness {
        if !edit::is_generic_ssa(function) || !may_have_loops(function) {
            return Witness::default();
        }
        let mut shape = Shape::new(function);
        if shape.forest.is_empty() {
            return Witness::default();
        }
        let Shape { cfg, forest, .. } = &shape;
        let original = forest
            .loops()
            .any(|of| forest.preheader(cfg, of).is_none())
            .then(|| function.clone());
        if original.is_some() {
            forest
                .loops()
                .for_each(|of| _ = forest.ensure_preheader(function, cfg, of));
            shape = Shape::new(function);
        }
        let (definitions, reads, claims) = Default::default();
        let mut survey = Survey {
            function,
            shape: &shape,
            target: context.target,
            definitions,
            reads,
            claims,
            has_changed: false,
        };
        for block in survey.function.layout.clone() {
            for index in 0..survey.function.blocks[block].insts.len() {
                survey.note(block, survey.function.blocks[block].insts[index]);
            }
        }
        pass(&mut survey);
        let Survey {
            claims,
            has_changed,
            ..
        } = survey;
        if let Some(original) = original.filter(|_| !has_changed) {
            *function = original;
        }
        Witness {
            claims,
            ..Witness::default()
        }
    }

    fn note(&mut self, block: Block, inst: Inst) {
        self.function
            .results(&inst)
            .iter()
            .for_each(|&result| self.definitions[result] = Some((block, inst)));
        self.function
            .args(&inst)
            .iter()
            .filter_map(|arg| arg.as_var())
            .for_each(|var| self.reads[var] += 1);
    }

    /// The instruction no longer reads its arguments.
    pub fn release(&mut self, inst: &Inst) {
        self.function
            .args(inst)
            .iter()
            .filter_map(|arg| arg.as_var())
            .for_each(|var| self.reads[var] -= 1);
    }

    pub fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        let (_, inst) = self.definitions[operand.as_var()?].as_ref()?;
        Some((inst.op, self.function.args(inst)))
    }

    /// None for a parameter or a constant.
    pub fn home(&self, operand: Operand) -> Option<Block> {
        self.definitions[operand.as_var()?].map(|definition| definition.0)
    }

    /// What a phi of the header takes on the way in, and on the way round.
    pub fn inputs(&self, circuit: Circuit, phi: Operand) -> Option<(Operand, Operand)> {
        let (_, inst) = self.definitions[phi.as_var()?]
            .filter(|&(home, inst)| home == circuit.header && inst.op == Op::Phi)?;
        Some(
            [circuit.preheader, circuit.latch]
                .map(|from| edit::phi_input(self.function, &inst, from))
                .into(),
        )
    }

    pub fn is_invariant(&self, circuit: Circuit, operand: Operand) -> bool {
        self.home(operand)
            .is_none_or(|home| !self.shape.forest.contains(circuit.id, home))
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand).expect("a value has a type")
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
        self.note(block, inst);
        self.has_changed = true;
        inst
    }

    /// Assigns `result` just before the terminator.
    pub fn append_to(&mut self, block: Block, op: Op, result: Var, args: &[Operand]) {
        let inst = self.inst(
            block,
            op,
            &[result],
            args,
            edit::terminator(self.function, block).loc,
        );
        let insts = &mut self.function.blocks[block].insts;
        insts.insert(insts.len() - 1, inst);
    }

    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.function.add_var(ty);
        self.append_to(block, op, result, args);
        result.into()
    }

    pub fn add_phi(&mut self, circuit: Circuit, result: Var, start: Operand, next: Operand) {
        let inputs = [circuit.preheader.into(), start, circuit.latch.into(), next];
        let loc = self.function.blocks[circuit.header].insts[0].loc;
        let phi = self.inst(circuit.header, Op::Phi, &[result], &inputs, loc);
        self.function.blocks[circuit.header].insts.insert(0, phi);
    }

    /// The loop now goes on while this comparison holds.
    pub fn replace_test(&mut self, stay: Stay, cond: Cond, args: [Operand; 2]) {
        let condition = self.append(stay.block, Op::Compare(cond), Type::I32, &args);
        let branch = edit::terminator(self.function, stay.block);
        let args = self.function.pool.args_mut(&branch);
        let inside = if args[1] == stay.exit.into() {
            args[2]
        } else {
            args[1]
        };
        args.copy_from_slice(&[condition, inside, stay.exit.into()]);
    }

    /// Computes an expression that loads nothing, at the end of the block.
    pub fn compute(&mut self, block: Block, expr: &Expr) -> Operand {
        let (op, ty, parts) = match expr {
            Expr::Operand(_, operand) => return *operand,
            Expr::Unary(op, ty, a) => (
                Op::Unary {
                    op: *op,
                    strict: false,
                },
                Some(*ty),
                vec![a],
            ),
            Expr::Binary(op, a, b) => (
                Op::Binary {
                    op: *op,
                    strict: false,
                },
                None,
                vec![a, b],
            ),
            Expr::Compare(cond, a, b) => (Op::Compare(*cond), Some(Type::I32), vec![a, b]),
            Expr::PtrAdd(a, b) => (Op::PtrAdd, None, vec![a, b]),
            _ => unreachable!("sums are made of variables"),
        };
        let args: Vec<Operand> = parts
            .into_iter()
            .map(|part| self.compute(block, part))
            .collect();
        self.append(block, op, ty.unwrap_or(self.type_of(args[0])), &args)
    }

    pub fn claim(&mut self, circuit: Circuit, cond: Cond, left: Expr, right: Expr) {
        self.claims.push(Claim {
            block: circuit.header,
            condition: Expr::Compare(cond, left.into(), right.into()),
        });
    }
}
