//! Delays the update of a loop variable until after the last read of its old value.
//!
//! A *step* is an instruction that computes a phi's next input from a value that phis relate to it,
//! as `i + 1` and `p->next` do. The two values can share a register, and so need no move on the
//! back edge, only if the old one dies at the step.

use rustc_hash::FxHashMap;
use vouch_ir::{Block, EntityRef, Function, Inst, Op, Operand, SecondaryMap, Transfer, Var};

pub fn run(function: &mut Function) {
    let Some(classes) = classes(function) else {
        return;
    };
    let mut steps = Steps {
        classes,
        reads: SecondaryMap::new(),
        phi_inputs: SecondaryMap::new(),
    };
    for phi in function
        .layout
        .iter()
        .flat_map(|&block| function.phis(block))
    {
        for (index, (from, _)) in function.pool.phi_inputs(phi).enumerate() {
            steps.phi_inputs[from].push((*phi, 2 * index + 1));
        }
    }
    for block in function.layout.clone() {
        if function.blocks[block]
            .insts
            .iter()
            .any(|inst| steps.old_value(function, inst).is_some())
        {
            steps.reorder(function, block);
        }
    }
}

/// One name for each set of variables that phis relate, if there are any. A phi is not related to
/// another of its block, which it could never share a register with.
fn classes(function: &Function) -> Option<Vec<Var>> {
    let mut phis = function
        .layout
        .iter()
        .flat_map(|&block| function.phis(block).iter().map(move |phi| (block, phi)))
        .peekable();
    phis.peek()?;
    let mut homes = SecondaryMap::<Var, Option<Block>>::new();
    for (block, phi) in phis.clone() {
        homes[function.results(phi)[0]] = Some(block);
    }
    let mut parents: Vec<Var> = function.vars.keys().collect();
    for (block, phi) in phis {
        let inputs = function
            .pool
            .phi_inputs(phi)
            .filter_map(|(_, value)| value.as_var());
        for input in inputs.filter(|&input| homes[input] != Some(block)) {
            let ours = root(&mut parents, function.results(phi)[0]);
            let theirs = root(&mut parents, input);
            parents[theirs.index()] = ours;
        }
    }
    Some(
        function
            .vars
            .keys()
            .map(|var| root(&mut parents, var))
            .collect(),
    )
}

fn root(parents: &mut [Var], mut var: Var) -> Var {
    while parents[var.index()] != var {
        parents[var.index()] = parents[parents[var.index()].index()];
        var = parents[var.index()];
    }
    var
}

/// Where in a block a variable is read.
#[derive(Clone, Copy)]
struct Reads {
    block: Block,
    first: usize,
    last: usize,
}

struct Steps {
    classes: Vec<Var>,
    /// The first and the last instruction of a block that read each variable.
    reads: SecondaryMap<Var, Option<Reads>>,
    /// The phis that each block gives a value to, and where that is among their arguments.
    phi_inputs: SecondaryMap<Block, Vec<(Inst, usize)>>,
}

impl Steps {
    fn old_value(&self, function: &Function, inst: &Inst) -> Option<Var> {
        let (Op::Rv(_) | Op::RvLoad { .. }, &[result]) = (inst.op, function.results(inst)) else {
            return None;
        };
        let class = |var: Var| self.classes.get(var.index());
        function
            .args(inst)
            .iter()
            .filter_map(|arg| arg.as_var())
            .find(|&arg| class(arg) == class(result))
    }

    /// Delays each step until after the last read of its old value. If another phi takes that
    /// value, a copy that is made before the step stands in for it.
    fn reorder(&mut self, function: &mut Function, block: Block) {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        for (index, inst) in insts
            .iter()
            .enumerate()
            .filter(|(_, inst)| inst.op != Op::Phi)
        {
            for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
                let first = self.reads[var]
                    .filter(|read| read.block == block)
                    .map_or(index, |read| read.first);
                self.reads[var] = Some(Reads {
                    block,
                    first,
                    last: index,
                });
            }
        }
        let inputs = &self.phi_inputs[block];
        let mut passed_on: FxHashMap<Operand, (Inst, usize)> = inputs
            .iter()
            .map(|&(phi, position)| (function.args(&phi)[position], (phi, position)))
            .collect();
        let read = |var: Var| self.reads[var].filter(|read| read.block == block);
        let mut placed = Vec::with_capacity(insts.len());
        for (index, inst) in insts.iter().enumerate() {
            let Some(old) = self.old_value(function, inst) else {
                placed.push(((index, false), *inst));
                continue;
            };
            let new = function.results(inst)[0];
            let last = read(old).map_or(index, |reads| reads.last);
            let needed = read(new).map_or(insts.len() - 1, |reads| reads.first);
            let keeps_flags = || {
                let is_before_events =
                    || insts[index..=last].iter().all(|later| !later.op.is_event());
                !function.may_raise_flag(inst) || (is_before_events() && !function.is_pinned(inst))
            };
            let is_delayed =
                matches!(inst.op, Op::Rv(_)) && index < last && last < needed && keeps_flags();
            let place = if is_delayed {
                (last, true)
            } else {
                (index, false)
            };
            if (is_delayed || last == index)
                && passed_on.contains_key(&new.into())
                && let Some((phi, position)) = passed_on.remove(&old.into())
            {
                let copy = function.add_var(function.vars[old].ty);
                function.pool.args_mut(&phi)[position] = copy.into();
                function.pool.record(Transfer::Version {
                    var: old,
                    version: copy,
                });
                placed.push((
                    place,
                    function
                        .pool
                        .inst(Op::Copy, &[copy], &[old.into()], inst.loc),
                ));
            }
            placed.push((place, *inst));
        }
        placed.sort_by_key(|&(place, _)| place);
        function.blocks[block].insts = placed.into_iter().map(|(_, inst)| inst).collect();
    }
}
