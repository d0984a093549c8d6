//! Writes the allocated function: places for variables, parallel copies for the moves within blocks
//! and around calls, and phis for the moves on edges.

use super::labels::{Labeller, Labels};
use super::moves::{Move, MovePoint, Placement};
use super::position::{Pos, Positions, STEP};
use super::roles::{Role, Roles};
use crate::target::registers::{CALLEE, LINKS};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vouch_ir::{
    AbiLocation, Block, Function, Home, Inst, InstId, Loc, Op, Operand, OperandIndex, Pool,
    Transfer, Type, Var, VarData,
};
use vouch_passes::analysis::WeightedCfg;

/// The moves of one parallel copy, each with its destination first.
type Pairs = SmallVec<[(Var, Operand, Labels); 8]>;

pub fn run(
    function: &mut Function,
    cfg: &WeightedCfg,
    positions: &Positions,
    placement: Placement,
    moves: Vec<Move>,
    labeller: Option<Labeller>,
) {
    let (within, edges) =
        moves.split_at(moves.partition_point(|each| matches!(each.point, MovePoint::Before(_))));
    let mut writer = Writer {
        loc: function.loc,
        pool: function.pool.successor(),
        labeller,
        function,
        placement,
        moves: within,
        code: Vec::new(),
        roles: Roles::default(),
        outgoing: FxHashMap::default(),
    };
    writer.record_coalesced_phis(cfg, positions, &moves);
    writer.params();
    for &block in cfg.order() {
        writer.block(block, positions.extent(block).start);
    }
    let target = |each: &Move| {
        if let MovePoint::Edge { to, .. } = each.point {
            Some(to)
        } else {
            None
        }
    };
    for moves in edges.chunk_by(|a, b| target(a) == target(b)) {
        if let Some(block) = target(&moves[0]) {
            writer.phis(block, cfg.predecessors(block), moves);
        }
    }
    function.pool = writer.pool;
    vouch_passes::ssa::edit::retain_blocks(function, |block| cfg.is_reachable(block));
}

struct Writer<'a> {
    function: &'a mut Function,
    placement: Placement<'a>,
    /// The moves within blocks that are still to be written.
    moves: &'a [Move],
    pool: Pool,
    labeller: Option<Labeller<'a>>,
    code: Vec<Inst>,
    loc: Loc,
    roles: Roles,
    outgoing: FxHashMap<(u32, Type), Var>,
}

impl Writer<'_> {
    /// Records the place of each phi that needs no move.
    fn record_coalesced_phis(&mut self, cfg: &WeightedCfg, positions: &Positions, moves: &[Move]) {
        let Some(labeller) = &self.labeller else {
            return;
        };
        let phis = moves.iter().filter_map(|each| labeller.phi_of(each));
        let moved: FxHashSet<_> = phis.map(|phi| phi.id()).collect();
        for &block in cfg.order() {
            let label = positions.extent(block).start;
            for phi in self.function.phis(block) {
                let var = self.function.results(phi)[0];
                if !moved.contains(&phi.id())
                    && let Some(place) = self.placement.written(var, label)
                {
                    self.pool.record(Transfer::Placed { var, block, place });
                }
            }
        }
    }

    fn params(&mut self) {
        let block = self.function.entry();
        let mut arrivals = Pairs::new();
        for (param, place) in self
            .function
            .params
            .iter_mut()
            .zip(self.function.signature.param_locations().0)
        {
            let arrived = match place {
                AbiLocation::Reg(reg) => Some(reg.var()),
                AbiLocation::Stack(_) => self.placement.remat(*param).and_then(Operand::as_var),
            };
            let arrived = arrived.expect("a parameter on the stack has an incoming word");
            arrivals.extend(
                self.placement
                    .written(*param, 0)
                    .map(|to| (to, arrived.into(), Labels::both((*param).into()))),
            );
            self.pool.record(Transfer::Placed {
                var: *param,
                block,
                place: arrived,
            });
            *param = arrived;
        }
        self.copy(arrivals);
    }

    fn block(&mut self, block: Block, label: Pos) {
        let old = std::mem::take(&mut self.function.blocks[block].insts);
        self.code.reserve(old.len());
        for (inst, index) in old.iter().filter(|inst| inst.op != Op::Phi).zip(1..) {
            self.loc = inst.loc;
            self.moves_up_to(label + index * STEP + 1);
            let first = self.pool.next_id();
            self.inst(inst, label + index * STEP);
            self.pool.record_expansion(first, inst);
        }
        self.function.blocks[block].insts = std::mem::take(&mut self.code);
    }

    fn moves_up_to(&mut self, pos: Pos) {
        let due = self
            .moves
            .iter()
            .take_while(|each| each.point <= MovePoint::Before(pos))
            .count();
        let (due, later) = self.moves.split_at(due);
        self.moves = later;
        for parallel in due.chunk_by(|a, b| a.point == b.point) {
            let labels = |each| match &self.labeller {
                Some(labeller) => labeller.of_move(self.function, each),
                None => Labels::default(),
            };
            let pairs: Pairs = parallel
                .iter()
                .map(|each| (each.to, each.from, labels(each)))
                .collect();
            let first = self.pool.next_id();
            self.copy(pairs);
            self.record_phis(first, parallel);
        }
    }

    /// Records that the instructions from `first` on stand for the phis that these moves serve.
    fn record_phis(&mut self, first: InstId, moves: &[Move]) {
        if let Some(labeller) = &self.labeller {
            for phi in moves.iter().filter_map(|each| labeller.phi_of(each)) {
                self.pool.record_expansion(first, &phi);
            }
        }
    }

    fn copy(&mut self, pairs: impl IntoIterator<Item = (Var, Operand, Labels)>) {
        let mut results = SmallVec::<[Var; 8]>::new();
        let mut args = SmallVec::<[Operand; 8]>::new();
        let mut all_labels = Vec::new();
        for (to, from, labels) in pairs {
            if from != to.into() {
                results.push(to);
                args.push(from);
                all_labels.extend(self.labeller.is_some().then_some(labels));
            } else if let (Some(Operand::Var(var)), Some(by)) = (labels.to, labels.from)
                && by != var.into()
            {
                self.pool.record(Transfer::Replaced { var, by });
            }
        }
        let op = match results.len() {
            0 => return,
            1 => Op::Copy,
            _ => Op::ParallelCopy,
        };
        let copy = self.pool.inst(op, &results, &args, self.loc);
        for (index, labels) in all_labels.into_iter().enumerate() {
            self.pool
                .set_label(&copy, OperandIndex::Result(index), labels.to);
            self.pool
                .set_label(&copy, OperandIndex::Arg(index), labels.from);
        }
        self.code.push(copy);
    }

    /// What an operand of an instruction that is not yet rewritten names, if labels are wanted.
    fn label(&self, old: &Inst, index: OperandIndex) -> Option<Operand> {
        self.labeller.as_ref()?;
        Some(self.function.pool.operand(old, index))
    }

    fn inst(&mut self, inst: &Inst, pos: Pos) {
        let mut args: SmallVec<[Operand; 8]> = self
            .function
            .args(inst)
            .iter()
            .map(|&arg| self.placement.read(arg, pos))
            .collect();
        let written: SmallVec<[Option<Var>; 2]> = self
            .function
            .results(inst)
            .iter()
            .map(|&result| self.placement.written(result, pos))
            .collect();
        if matches!(inst.op, Op::Copy | Op::ParallelCopy) {
            let pair = |(index, (to, from)): (usize, (Option<Var>, Operand))| {
                let labels = Labels {
                    to: self.label(inst, OperandIndex::Result(index)),
                    from: self.label(inst, OperandIndex::Arg(index)),
                };
                Some((to?, from, labels))
            };
            let pairs: Pairs = written
                .into_iter()
                .zip(args)
                .enumerate()
                .filter_map(pair)
                .collect();
            return self.copy(pairs);
        }
        self.roles.set(self.function, inst);
        let result = |(&role, written): (&Role, &Option<Var>)| match role {
            Role::Placed(AbiLocation::Reg(reg)) => reg.var(),
            _ => written.expect("a result that needs a register has one"),
        };
        let results: SmallVec<[Var; 2]> = self
            .roles
            .results
            .iter()
            .zip(&written)
            .map(result)
            .collect();
        if matches!(
            inst.op,
            Op::Call(_) | Op::Helper(_) | Op::Return | Op::Asm(_)
        ) {
            self.place_args(inst, &mut args, &results);
        }
        let placed = self.pool.inst(inst.op, &results, &args, self.loc);
        self.code.push(placed);
        if self.labeller.is_some() {
            for index in self.pool.operand_indices(&placed) {
                // A block, or a constant that the instruction holds itself, needs none.
                let operand = self.pool.operand(&placed, index);
                let value = self.label(inst, index).filter(|&value| value != operand);
                self.pool.set_label(&placed, index, value);
            }
        }
        let mut departures = Pairs::new();
        for (index, (&to, &from)) in written.iter().zip(&results).enumerate() {
            if let Some(to) = to.filter(|&to| to != from) {
                let value = self.function.results(inst)[index];
                departures.push((to, from.into(), Labels::both(value.into())));
            }
        }
        if !departures.is_empty() {
            self.copy(departures);
        }
    }

    /// Copies the arguments that must be in particular places there, and names those places
    /// instead.
    fn place_args(&mut self, inst: &Inst, args: &mut [Operand], results: &[Var]) {
        let mut pairs = Pairs::new();
        for (index, arg) in args.iter_mut().enumerate() {
            let survives = |reg| {
                !LINKS.contains(&reg)
                    && !self
                        .roles
                        .args
                        .contains(&Role::Placed(AbiLocation::Reg(reg)))
            };
            let place = match (self.roles.args[index], *arg) {
                (Role::Placed(AbiLocation::Reg(reg)), _) => reg.var(),
                (Role::Placed(AbiLocation::Stack(offset)), value) => {
                    self.outgoing_word(offset, value)
                }
                (Role::Tied(output), _) => results[output],
                (Role::Callee, Operand::Global(_, 0)) => continue,
                (Role::Callee, Operand::Var(var)) if var.reg().is_some_and(survives) => continue,
                (Role::Callee, _) => CALLEE.var(),
                _ => continue,
            };
            let labels = Labels::both(self.function.args(inst)[index]);
            pairs.push((place, std::mem::replace(arg, place.into()), labels));
        }
        self.copy(pairs);
    }

    fn outgoing_word(&mut self, offset: u32, value: Operand) -> Var {
        let ty = self.function.type_of(value).unwrap_or(Type::I64);
        let word = VarData {
            ty,
            home: Home::Outgoing(offset),
            name: None,
        };
        *self
            .outgoing
            .entry((offset, ty))
            .or_insert_with(|| self.function.vars.push(word))
    }

    /// A phi for each place that some edge writes. On the other edges it keeps what it holds.
    fn phis(&mut self, block: Block, predecessors: &[Block], moves: &[Move]) {
        let index: FxHashMap<Block, usize> = predecessors.iter().copied().zip(0..).collect();
        let mut inputs: BTreeMap<Var, (&Move, Vec<Operand>)> = BTreeMap::new();
        for each in moves {
            let unchanged = || {
                let args = predecessors
                    .iter()
                    .flat_map(|&from| [from.into(), each.to.into()]);
                (each, args.collect())
            };
            if let MovePoint::Edge { from, .. } = each.point {
                inputs.entry(each.to).or_insert_with(unchanged).1[2 * index[&from] + 1] = each.from;
            }
        }
        let loc = self.function.blocks[block].insts[0].loc;
        let mut phis = Vec::with_capacity(inputs.len());
        for (place, (each, args)) in inputs {
            let phi = self.pool.inst(Op::Phi, &[place], &args, loc);
            self.record_phis(phi.id(), std::slice::from_ref(each));
            self.label_phi(&phi, each.web, block, predecessors);
            phis.push(phi);
        }
        self.function.blocks[block].insts.splice(0..0, phis);
    }

    fn label_phi(&mut self, phi: &Inst, web: Var, block: Block, predecessors: &[Block]) {
        let Some(labeller) = &self.labeller else {
            return;
        };
        for (index, &from) in predecessors.iter().enumerate() {
            let labels = labeller.on_edge(self.function, web, from, block);
            self.pool.set_label(phi, OperandIndex::Result(0), labels.to);
            self.pool
                .set_label(phi, OperandIndex::Arg(2 * index + 1), labels.from);
        }
    }
}
