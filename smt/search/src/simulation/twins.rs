//! Chooses the regions that a proof skips, because a pass has left them as they were.
//!
//! A pass mostly changes a few blocks of a function. Its reasons lie in those, in the blocks that compute their operands or
//! branch on them, and along the paths that a load or a store has moved over.
//! All other blocks are gathered into [`vouch_kernel::Twins`]. If that
//! loses something that the proof needs, the next attempt runs everything.

use super::claims::Claims;
use super::pairing::exists;
use crate::order::Order;
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, EntityRef, Function, Inst, Op, Operand, Var, Witness};
use vouch_kernel::{Model, NEW, OLD, Point};

/// Skipping fewer instructions than this saves less than choosing them costs.
const FEWEST_SKIPPED: usize = 24;

/// A branch is needed if its condition is computed from a relevant value in so many steps.
const DEEPEST_CONDITION: u32 = 3;

/// For each block, the head of its twin if it is in one. There is nothing if too little can be skipped.
pub fn choose(
    model: &Model,
    orders: &[Order; 2],
    witness: &Witness,
    claims: &Claims,
) -> Option<Vec<Option<Block>>> {
    let [old, new] = model.functions;
    let is_fit = model.names_are_hints() && old.stage == new.stage && !model.returns_twice;
    if !is_fit || old.inst_count() < 2 * FEWEST_SKIPPED {
        return None;
    }
    let count = old.blocks.len().max(new.blocks.len());
    let mut chooser = Chooser {
        versions: model.functions,
        cfgs: orders.each_ref().map(|order| &order.cfg),
        definitions: model.functions.map(definitions),
        is_relevant: vec![false; old.vars.len().max(new.vars.len())],
        is_needed: vec![false; count],
        is_walked: [vec![false; count], vec![false; count]],
    };
    for block in (0..count).map(Block::new) {
        chooser.compare(block);
    }
    for &(original, copy) in &witness.pairs {
        chooser.need(original);
        chooser.need(copy);
    }
    for block in claims.blocks() {
        chooser.need_with_predecessors(block);
        chooser.follow_claims(block, claims);
    }
    chooser.need_branches();
    let head_of = chooser.regions();
    let skipped = old
        .layout
        .iter()
        .filter(|block| head_of[block.index()].is_some());
    let size: usize = skipped.map(|&block| old.blocks[block].insts.len()).sum();
    (size >= FEWEST_SKIPPED).then_some(head_of)
}

/// By variable, the block and the index of its definition. A parameter's is past the end of the entry.
fn definitions(function: &Function) -> Vec<Option<(Block, u32)>> {
    let mut places = vec![None; function.vars.len()];
    for param in &function.params {
        places[param.index()] = Some((function.entry(), u32::MAX));
    }
    for &block in &function.layout {
        for (index, inst) in (0..).zip(&function.blocks[block].insts) {
            for result in function.results(inst) {
                places[result.index()] = Some((block, index));
            }
        }
    }
    places
}

#[derive(Clone, Copy)]
enum Direction {
    Backwards,
    Forwards,
}

struct Chooser<'a> {
    versions: [&'a Function; 2],
    cfgs: [&'a Cfg; 2],
    definitions: [Vec<Option<(Block, u32)>>; 2],
    /// The variables that the changes may depend on.
    is_relevant: Vec<bool>,
    /// The blocks that must be run.
    is_needed: Vec<bool>,
    /// For each direction, the blocks that a walk has gone through.
    is_walked: [Vec<bool>; 2],
}

impl<'a> Chooser<'a> {
    fn need(&mut self, block: Block) {
        if let Some(is_needed) = self.is_needed.get_mut(block.index()) {
            *is_needed = true;
        }
    }

    fn need_with_predecessors(&mut self, block: Block) {
        self.need(block);
        for cfg in self.cfgs {
            cfg.predecessors(block)
                .iter()
                .for_each(|&from| self.need(from));
        }
    }

    fn code(&self, side: usize, block: Block) -> &'a [Inst] {
        self.versions[side]
            .blocks
            .get(block)
            .map_or(&[], |data| &data.insts)
    }

    /// Needs what it takes to prove any change to the block.
    fn compare(&mut self, block: Block) {
        let code = [OLD, NEW].map(|side| self.code(side, block));
        if self.are_alike(code) {
            self.follow_renamed(code);
            return;
        }
        self.need(block);
        let are_same = |(a, b): &(&Inst, &Inst)| {
            self.are_alike([std::slice::from_ref(a), std::slice::from_ref(b)])
        };
        let start = code[OLD].iter().zip(code[NEW]).take_while(are_same).count();
        let end = code[OLD][start..]
            .iter()
            .rev()
            .zip(code[NEW][start..].iter().rev())
            .take_while(are_same)
            .count();
        self.follow_renamed(code.map(|insts| &insts[..start]));
        self.follow_renamed(code.map(|insts| &insts[insts.len() - end..]));
        for side in [OLD, NEW] {
            for inst in &code[side][start..code[side].len() - end] {
                self.follow_operands(side, inst);
            }
        }
        let phis = code.map(|insts| &insts[..insts.partition_point(|inst| inst.op == Op::Phi)]);
        if !self.are_alike(phis) {
            self.need_with_predecessors(block);
        }
        // One version goes on alone through the blocks that the other has bypassed.
        let targets = self.cfgs.map(|cfg| cfg.successors(block));
        for side in [OLD, NEW]
            .into_iter()
            .filter(|_| targets[OLD] != targets[NEW])
        {
            for &target in targets[side]
                .iter()
                .filter(|it| targets[side].len() > 8 || !targets[1 - side].contains(it))
            {
                self.need(target);
            }
        }
        let differ_in = |is_kind: fn(Op) -> bool| {
            let [before, after] =
                code.map(|insts| insts.iter().filter(|inst| is_kind(inst.op)).count());
            before != after
        };
        let has_other_loads = differ_in(|op| matches!(op, Op::Load(_) | Op::RvLoad { .. }));
        let has_other_writes = differ_in(Op::writes_memory);
        if has_other_loads {
            self.need_until_events(block, Direction::Backwards);
        }
        if has_other_writes {
            self.need_until_events(block, Direction::Forwards);
        }
    }

    fn place(&self, side: usize, var: Var) -> Option<(Block, u32)> {
        self.definitions[side].get(var.index()).copied().flatten()
    }

    /// The instruction that computes the variable from its operands.
    fn computation(&self, side: usize, var: Var) -> Option<(Block, &'a Inst)> {
        let (block, index) = self.place(side, var)?;
        let inst = self.code(side, block).get(index as usize)?;
        (inst.op != Op::Phi && !inst.op.is_event()).then_some((block, inst))
    }

    fn follow_renamed(&mut self, [olds, news]: [&[Inst]; 2]) {
        let [old, new] = self.versions;
        for (ours, theirs) in olds.iter().zip(news) {
            for (&a, &b) in old
                .args(ours)
                .iter()
                .zip(new.args(theirs))
                .filter(|(a, b)| a != b)
            {
                self.follow(OLD, a);
                self.follow(NEW, b);
            }
        }
    }

    /// Needs what computes the claim's variables, on each edge if they are phis.
    fn follow_claims(&mut self, block: Block, claims: &Claims) {
        for side in [OLD, NEW] {
            for var in claims.variables(block, side) {
                self.follow(side, var.into());
                let phis = self
                    .code(side, block)
                    .iter()
                    .take_while(|inst| inst.op == Op::Phi);
                if let Some(phi) = phis
                    .into_iter()
                    .find(|phi| self.versions[side].results(phi) == [var])
                {
                    self.follow_operands(side, phi);
                }
            }
        }
        if claims.speak_of_loads([Point::Entry(block); 2]) {
            self.need_until_events(block, Direction::Backwards);
        }
    }

    fn follow_operands(&mut self, side: usize, inst: &Inst) {
        for &arg in self.versions[side].args(inst) {
            self.follow(side, arg);
        }
    }

    /// Needs the blocks that compute the operand.
    fn follow(&mut self, side: usize, operand: Operand) {
        let mut pending: SmallVec<[Var; 8]> = operand.as_var().into_iter().collect();
        while let Some(var) = pending.pop() {
            if self
                .is_relevant
                .get_mut(var.index())
                .is_none_or(|it| std::mem::replace(it, true))
            {
                continue;
            }
            if let Some((block, inst)) = self.computation(side, var) {
                self.need(block);
                pending.extend(
                    self.versions[side]
                        .args(inst)
                        .iter()
                        .filter_map(|arg| arg.as_var()),
                );
            }
        }
    }

    /// Whether the instruction reads a relevant variable, or what is computed from one in so many steps.
    fn bears_on_changes(&self, inst: &Inst, depth: u32) -> bool {
        let mut vars = self.versions[NEW]
            .args(inst)
            .iter()
            .filter_map(|arg| arg.as_var());
        vars.any(|var| {
            let computation = self
                .computation(NEW, var)
                .filter(|it| depth > 0 && !matches!(it.1.op, Op::Load(_)));
            self.is_relevant[var.index()]
                || computation.is_some_and(|(_, inst)| self.bears_on_changes(inst, depth - 1))
        })
    }

    /// Whether two runs of instructions differ only in operands that should have the same values.
    fn are_alike(&self, [olds, news]: [&[Inst]; 2]) -> bool {
        let [old, new] = self.versions;
        let is_unknown_to = |side: usize, operand: Operand| {
            operand
                .as_var()
                .is_some_and(|var| self.place(side, var).is_none())
        };
        let is_renamed = |(&a, &b): (&Operand, &Operand)| {
            old.same_operand(a, new, b) || is_unknown_to(NEW, a) || is_unknown_to(OLD, b)
        };
        let is_alike = |(ours, theirs): (&Inst, &Inst)| {
            old.same_operation(ours, new, theirs)
                && old.args(ours).iter().zip(new.args(theirs)).all(is_renamed)
        };
        olds.len() == news.len() && olds.iter().zip(news).all(is_alike)
    }

    /// Nothing that is known of memory outlasts an event.
    fn need_until_events(&mut self, start: Block, direction: Direction) {
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            self.need(block);
            let side = if exists(self.versions[OLD], block) {
                OLD
            } else {
                NEW
            };
            let has_event =
                block != start && self.code(side, block).iter().any(|inst| inst.op.is_event());
            if has_event
                || std::mem::replace(&mut self.is_walked[direction as usize][block.index()], true)
            {
                continue;
            }
            pending.extend(match direction {
                Direction::Backwards => self.cfgs[side].predecessors(block),
                Direction::Forwards => self.cfgs[side].successors(block),
            });
        }
    }

    /// Needs the branches on relevant values that dominate a needed block.
    fn need_branches(&mut self) {
        let dominators = Dominators::new(self.cfgs[NEW]);
        let mut leads_to_needed = self.is_needed.clone();
        for &block in dominators.preorder().iter().rev() {
            let Some(parent) = dominators
                .parent(block)
                .filter(|_| leads_to_needed[block.index()])
            else {
                continue;
            };
            leads_to_needed[parent.index()] = true;
            let branch = self.versions[NEW].terminator(parent);
            if self.cfgs[NEW].predecessors(block).len() == 1
                && self.bears_on_changes(&branch, DEEPEST_CONDITION)
            {
                self.need(parent);
                self.follow_operands(NEW, &branch);
            }
        }
    }

    /// Each block that is not needed joins the twin that all its predecessors are in, or else heads its own.
    fn regions(&self) -> Vec<Option<Block>> {
        let count = self.is_needed.len();
        let blocks = self.cfgs[NEW].reverse_postorder().iter().copied();
        let skipped: Vec<Block> = blocks
            .filter(|block| !self.is_needed[block.index()])
            .collect();
        let mut head_of: Vec<Option<Block>> = vec![None; count];
        let mut is_head = vec![false; count];
        let predecessors = |block: Block| {
            self.cfgs
                .into_iter()
                .flat_map(move |cfg| cfg.predecessors(block))
        };
        // At first a loop is taken to lie within the twin that it is entered from.
        let mut is_placed = vec![true; count];
        skipped
            .iter()
            .for_each(|block| is_placed[block.index()] = false);
        loop {
            let mut is_settled = true;
            for &block in &skipped {
                let known = predecessors(block).filter(|from| is_placed[from.index()]);
                let mut heads = known.map(|from| head_of[from.index()]);
                let first = heads.next().flatten();
                is_head[block.index()] |= first.is_none() || !heads.all(|head| head == first);
                let head = if is_head[block.index()] {
                    Some(block)
                } else {
                    first
                };
                is_settled &= std::mem::replace(&mut head_of[block.index()], head) == head;
                is_placed[block.index()] = true;
            }
            if is_settled {
                return head_of;
            }
        }
    }
}
