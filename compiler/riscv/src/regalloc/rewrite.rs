//! Writes the allocated function: places for variables, parallel copies for the moves within blocks
//! and around calls, and phis for the moves on edges.

use super::moves::{Move, MovePoint, Placement};
use super::position::{Pos, Positions, STEP};
use super::roles::{Role, Roles};
use crate::target::registers::{CALLEE, LINKS};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vouch_ir::{
    AbiLocation, Block, Function, Home, Inst, Loc, Op, Operand, Pool, Type, Var, VarData,
};
use vouch_passes::analysis::WeightedCfg;

type Pairs = SmallVec<[(Var, Operand); 8]>;

pub fn run(
    function: &mut Function,
    cfg: &WeightedCfg,
    positions: &Positions,
    placement: Placement,
    moves: Vec<Move>,
) {
    let (within, edges) =
        moves.split_at(moves.partition_point(|each| matches!(each.point, MovePoint::Before(_))));
    let mut writer = Writer {
        loc: function.loc,
        function,
        placement,
        moves: within,
        pool: Pool::default(),
        code: Vec::new(),
        roles: Roles::default(),
        outgoing: FxHashMap::default(),
    };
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
    code: Vec<Inst>,
    loc: Loc,
    roles: Roles,
    outgoing: FxHashMap<(u32, Type), Var>,
}

impl Writer<'_> {
    fn params(&mut self) {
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
                    .map(|to| (to, arrived.into())),
            );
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
            self.inst(inst, label + index * STEP);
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
            self.copy(parallel.iter().map(|each| (each.to, each.from)));
        }
    }

    fn copy(&mut self, pairs: impl IntoIterator<Item = (Var, Operand)>) {
        let (to, from): (SmallVec<[Var; 8]>, SmallVec<[Operand; 8]>) = pairs
            .into_iter()
            .filter(|&(to, from)| from != to.into())
            .unzip();
        if !to.is_empty() {
            let op = if to.len() == 1 {
                Op::Copy
            } else {
                Op::ParallelCopy
            };
            self.code.push(self.pool.inst(op, &to, &from, self.loc));
        }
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
            return self.copy(
                written
                    .into_iter()
                    .zip(args)
                    .filter_map(|(to, from)| Some((to?, from))),
            );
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
            self.place_args(&mut args, &results);
        }
        self.code
            .push(self.pool.inst(inst.op, &results, &args, self.loc));
        self.copy(
            written
                .into_iter()
                .zip(results)
                .filter_map(|(to, from)| Some((to?, from.into()))),
        );
    }

    /// Copies the arguments that must be in particular places there, and names those places
    /// instead.
    fn place_args(&mut self, args: &mut [Operand], results: &[Var]) {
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
            pairs.push((place, std::mem::replace(arg, place.into())));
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
        let mut inputs: BTreeMap<Var, Vec<Operand>> = BTreeMap::new();
        for each in moves {
            let unchanged = || {
                predecessors
                    .iter()
                    .flat_map(|&from| [from.into(), each.to.into()])
                    .collect()
            };
            if let MovePoint::Edge { from, .. } = each.point {
                inputs.entry(each.to).or_insert_with(unchanged)[2 * index[&from] + 1] = each.from;
            }
        }
        let insts = &mut self.function.blocks[block].insts;
        let loc = insts[0].loc;
        insts.splice(
            0..0,
            inputs
                .iter()
                .map(|(&place, args)| self.pool.inst(Op::Phi, &[place], args, loc)),
        );
    }
}
