//! `constprop`: sparse conditional constant propagation.
//!
//! It assumes that no block runs and no variable varies until it is shown otherwise. So it finds
//! constants that flow around loops, and past branches that are never taken. The address of a slot
//! or a symbol counts as a constant.
//!
//! Each variable and each terminator moves up a lattice of height three, so it changes at most
//! twice, and a phi looks only at the input that changed. That makes the pass linear. The algorithm
//! is that of Wegman and Zadeck, "Constant Propagation with Conditional Branches" (1991).

use crate::analysis::evaluate::{Evaluator, target_for};
use crate::analysis::{DefUse, PhiInput, Site, phi_inputs_by_predecessor};
use crate::ssa::edit;
use smallvec::SmallVec;
use vouch_ir::cfg::Lists;
use vouch_ir::{Block, Context, EntityRef, Function, Globals, Op, Operand, Transfer, Var, Witness};

/// Runs `constprop` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, &Context { globals, .. }: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let (values, exits) = Solver::new(function, globals).solve();
    let constant = |var: Var| {
        if let Lattice::One(value) = values[var.index()] {
            Some(value)
        } else {
            None
        }
    };
    edit::retain_insts(function, |pool, _, inst| {
        for arg in pool.args_mut(inst).iter_mut() {
            *arg = arg.as_var().and_then(constant).unwrap_or(*arg);
        }
        pool.results(inst).is_empty()
            || pool
                .results(inst)
                .iter()
                .any(|&result| constant(result).is_none())
    });
    if function.pool.trail().is_some() {
        for var in function.own_vars() {
            if let Some(by) = constant(var) {
                function.pool.record(Transfer::Replaced { var, by });
            }
        }
    }
    let mut is_stale = false;
    for block in function.layout.clone() {
        match exits[block.index()] {
            Lattice::One(target) if function.terminator(block).op != Op::Jump => {
                edit::end_with_jump(function, block, target);
                is_stale = true;
            }
            Lattice::Nothing => is_stale = true,
            _ => {}
        }
    }
    if is_stale {
        edit::prune(function);
    }
    Witness::default()
}

/// The values that a variable has been seen to take, or the targets that a block has been seen to
/// leave for.
#[derive(Clone, Copy, PartialEq)]
enum Lattice<T> {
    Nothing,
    One(T),
    Many,
}

impl<T: Copy + PartialEq> Lattice<T> {
    /// Moves up to the least upper bound with `other`. Returns whether that was a change.
    fn include(&mut self, other: Lattice<T>) -> bool {
        if other == Lattice::Nothing || other == *self || *self == Lattice::Many {
            return false;
        }
        *self = if *self == Lattice::Nothing {
            other
        } else {
            Lattice::Many
        };
        true
    }
}

struct Solver<'a> {
    function: &'a Function,
    evaluator: Evaluator<'a>,
    def_use: DefUse,
    phi_inputs: Lists<Block, PhiInput>,
    values: Vec<Lattice<Operand>>,
    exits: Vec<Lattice<Block>>,
    is_reached: Vec<bool>,
    new_blocks: Vec<Block>,
    changed_vars: Vec<Var>,
}

impl<'a> Solver<'a> {
    fn new(function: &'a Function, globals: &'a Globals) -> Self {
        let mut values = vec![Lattice::Nothing; function.vars.len()];
        for param in &function.params {
            values[param.index()] = Lattice::Many;
        }
        Solver {
            function,
            evaluator: Evaluator::new(function, globals),
            def_use: DefUse::new(function),
            phi_inputs: phi_inputs_by_predecessor(function),
            values,
            exits: vec![Lattice::Nothing; function.blocks.len()],
            is_reached: vec![false; function.blocks.len()],
            new_blocks: vec![function.entry()],
            changed_vars: Vec::new(),
        }
    }

    fn solve(mut self) -> (Vec<Lattice<Operand>>, Vec<Lattice<Block>>) {
        loop {
            if let Some(var) = self.changed_vars.pop() {
                self.revisit_uses(var);
            } else if let Some(block) = self.new_blocks.pop() {
                if !std::mem::replace(&mut self.is_reached[block.index()], true) {
                    let indices =
                        self.function.phis(block).len()..self.function.blocks[block].insts.len();
                    for index in indices {
                        self.visit(Site {
                            block,
                            index: index as u32,
                        });
                    }
                }
            } else {
                return (self.values, self.exits);
            }
        }
    }

    fn revisit_uses(&mut self, var: Var) {
        for index in 0..self.def_use.uses(var).len() {
            let read = self.def_use.uses(var)[index];
            if read.site.inst(self.function).op == Op::Phi {
                self.visit_phi_input(read);
            } else if self.is_reached[read.site.block.index()] {
                self.visit(read.site);
            }
        }
    }

    fn value(&self, operand: Operand) -> Lattice<Operand> {
        operand
            .as_var()
            .map_or(Lattice::One(operand), |var| self.values[var.index()])
    }

    fn include(&mut self, var: Var, value: Lattice<Operand>) {
        if self.values[var.index()].include(value) {
            self.changed_vars.push(var);
        }
    }

    fn visit_phi_input(&mut self, input: PhiInput) {
        let phi = input.site.inst(self.function);
        let args = self.function.args(&phi);
        let position = input.position as usize;
        let exits = args[position - 1]
            .as_block()
            .map_or(Lattice::Nothing, |from| self.exits[from.index()]);
        if exits == Lattice::Many || exits == Lattice::One(input.site.block) {
            self.include(self.function.results(&phi)[0], self.value(args[position]));
        }
    }

    fn visit(&mut self, site: Site) {
        let inst = site.inst(self.function);
        let results = self.function.results(&inst);
        let args = self.function.args(&inst);
        match (inst.op, results) {
            _ if inst.op.is_terminator() => self.visit_terminator(site.block, inst.op, args),
            (Op::Copy | Op::ParallelCopy, _) => {
                for (&result, &arg) in results.iter().zip(args) {
                    self.include(result, self.value(arg));
                }
            }
            (Op::Select, &[result]) => match self.value(args[0]) {
                Lattice::Nothing => {}
                Lattice::One(test) if let Some(holds) = self.evaluator.truth(test) => {
                    self.include(result, self.value(args[if holds { 1 } else { 2 }]));
                }
                _ => {
                    for &arg in &args[1..] {
                        self.include(result, self.value(arg));
                    }
                }
            },
            (op, &[result]) if !op.is_event() => {
                self.include(result, self.compute(op, result, args));
            }
            _ => {
                for &result in results {
                    self.include(result, Lattice::Many);
                }
            }
        }
    }

    fn compute(&self, op: Op, result: Var, args: &[Operand]) -> Lattice<Operand> {
        let mut constants = SmallVec::<[Operand; 2]>::new();
        for &arg in args {
            match self.value(arg) {
                Lattice::One(constant) => constants.push(constant),
                other => return other,
            }
        }
        self.evaluator
            .value(op, self.function.vars[result].ty, &constants)
            .map_or(Lattice::Many, Lattice::One)
    }

    fn visit_terminator(&mut self, block: Block, op: Op, args: &[Operand]) {
        let exits = match op {
            Op::Jump => args[0].as_block().map_or(Lattice::Many, Lattice::One),
            Op::Branch | Op::Switch => match self.value(args[0]) {
                Lattice::Nothing => return,
                Lattice::One(test) => {
                    target_for(&self.evaluator, op, test, args).map_or(Lattice::Many, Lattice::One)
                }
                Lattice::Many => Lattice::Many,
            },
            _ => Lattice::Many,
        };
        if !self.exits[block.index()].include(exits) {
            return;
        }
        match self.exits[block.index()] {
            Lattice::One(target) => self.new_blocks.push(target),
            _ => self.new_blocks.extend(self.function.successors(block)),
        }
        for index in 0..self.phi_inputs[block].len() {
            self.visit_phi_input(self.phi_inputs[block][index]);
        }
    }
}
