//! Which cells are worth keeping at the start of each block, after its phis.
//!
//! This only keeps states small. A cell that is dropped and then read is taken to hold anything, so a mistake here could
//! cost a proof but not make one.

use crate::order::Order;
use vouch_ir::{Block, EntityRef, Function, Home, Inst, Op, Operand, Reg, RegSet, Stage, Var};
use vouch_kernel::{Cell, Model, OLD, direct_access};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Written,
    WrittenByPhi,
    ReadFirst,
    ReadByNextPhi,
}

struct Scan<'m> {
    model: &'m Model<'m>,
    side: usize,
    function: &'m Function,
    block: Block,
    /// For each cell, the block whose body last wrote it, and the one that last read it.
    last_seen: Vec<[Option<Block>; 2]>,
    roles: Vec<(Cell, Role, Block)>,
}

/// The cells of each block, in order. `wanted` adds variables that a claim speaks of.
pub fn live_cells(
    model: &Model,
    side: usize,
    order: &Order,
    wanted: &[(Block, Var)],
) -> Vec<Vec<Cell>> {
    let function = model.functions[side];
    let last_seen = vec![[None; 2]; model.first_word_cell.index()];
    let mut scan = Scan {
        model,
        side,
        function,
        block: function.entry(),
        last_seen,
        roles: Vec::new(),
    };
    wanted
        .iter()
        .for_each(|&(block, var)| scan.record_var(var, Role::ReadFirst, block));
    for &block in &order.blocks {
        scan.block = block;
        function.blocks[block]
            .insts
            .iter()
            .for_each(|inst| scan.inst(inst));
    }
    scan.roles.retain(|role| order.is_reachable(role.2));
    scan.roles.sort_unstable_by_key(|role| (role.0, role.1));

    let mut live = vec![Vec::new(); function.blocks.len()];
    let mut writes: Vec<[Option<Cell>; 2]> = vec![[None; 2]; function.blocks.len()];
    let mut pending = Vec::new();
    for &(cell, role, block) in &scan.roles {
        match role {
            Role::Written | Role::WrittenByPhi => writes[block.index()][role as usize] = Some(cell),
            Role::ReadByNextPhi if writes[block.index()][0] == Some(cell) => {}
            Role::ReadFirst | Role::ReadByNextPhi => pending.push(block),
        }
        while let Some(block) = pending.pop() {
            if live[block.index()].last() == Some(&cell) {
                continue;
            }
            live[block.index()].push(cell);
            if writes[block.index()][1] != Some(cell) {
                pending.extend(
                    order.predecessors[block.index()]
                        .iter()
                        .filter(|from| writes[from.index()][0] != Some(cell)),
                );
            }
        }
    }
    live
}

impl Scan<'_> {
    fn record(&mut self, cell: Cell, has_companion: bool, role: Role, block: Block) {
        for cell in [cell, cell.companion()]
            .into_iter()
            .take(1 + usize::from(has_companion))
        {
            let [written, read] = &mut self.last_seen[cell.index()];
            let is_news = match role {
                Role::Written => written.replace(block) != Some(block),
                Role::ReadFirst => *written != Some(block) && read.replace(block) != Some(block),
                Role::WrittenByPhi | Role::ReadByNextPhi => true,
            };
            if is_news {
                self.roles.push((cell, role, block));
            }
        }
    }

    fn record_var(&mut self, var: Var, role: Role, block: Block) {
        let data = self.function.vars[var];
        if !matches!(data.home, Home::Outgoing(_)) {
            self.record(
                Cell::of(var),
                self.model.has_companion(data.ty),
                role,
                block,
            );
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let function = self.function;
        let block = self.block;
        if inst.op == Op::Phi {
            self.record_var(function.results(inst)[0], Role::WrittenByPhi, block);
            for (from, value) in function.pool.phi_inputs(inst) {
                value
                    .as_var()
                    .into_iter()
                    .for_each(|var| self.record_var(var, Role::ReadByNextPhi, from));
            }
            return;
        }
        let reads = function.args(inst).iter().filter_map(|arg| arg.as_var());
        reads.for_each(|var| self.record_var(var, Role::ReadFirst, block));
        if function.stage == Stage::Framed {
            let implicit = match inst.op {
                Op::Return => RegSet::CALLEE_SAVED.with(Reg::RA),
                Op::Call(_) | Op::Helper(_) if function.codegen.frame_pointer => {
                    RegSet::EMPTY.with(Reg::FP)
                }
                Op::Stack(_) => RegSet::EMPTY.with(Reg::FP),
                _ => RegSet::EMPTY,
            };
            implicit
                .with(Reg::SP)
                .iter()
                .for_each(|reg| self.record_var(reg.var(), Role::ReadFirst, block));
        }
        function
            .results(inst)
            .iter()
            .for_each(|&var| self.record_var(var, Role::Written, block));
        self.slot_effects(inst);
    }

    fn slot_effects(&mut self, inst: &Inst) {
        let model = self.model;
        let block = self.block;
        if matches!(
            inst.op,
            Op::Load(_) | Op::Store(_) | Op::MemCopy { .. } | Op::MemSet { .. }
        ) {
            for (_, private) in self
                .function
                .args(inst)
                .iter()
                .filter_map(|&arg| model.private_memory(self.side, arg))
                .collect::<Vec<_>>()
            {
                private
                    .liveness
                    .into_iter()
                    .chain([private.pieces[0].cell])
                    .for_each(|cell| self.record(cell, false, Role::ReadFirst, block));
            }
        }
        let Some(&Operand::Slot(slot, _)) = self
            .function
            .args(inst)
            .first()
            .filter(|_| !matches!(inst.op, Op::Promise(_)))
        else {
            return;
        };
        let is_marker = matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd);
        let Some(private) = model
            .private(slot)
            .filter(|private| is_marker || !private.is_memory)
        else {
            return;
        };
        let (pieces, role, liveness_role) = match direct_access(self.function, inst) {
            Some(access) => {
                let role = if access.writes {
                    Role::Written
                } else {
                    Role::ReadFirst
                };
                (
                    private.pieces_of(access.start, access.ty.bytes()),
                    role,
                    Role::ReadFirst,
                )
            }
            None if inst.op == Op::LifetimeStart => {
                (&private.pieces[..], Role::Written, Role::Written)
            }
            None => (&[][..], Role::Written, Role::Written),
        };
        let keeps_bytes =
            inst.op == Op::LifetimeStart && self.side == OLD && private.liveness.is_none();
        for piece in pieces
            .iter()
            .filter(|piece| !(keeps_bytes && piece.is_read_by_new))
        {
            self.record(piece.cell, private.has_tags, role, block);
        }
        private
            .liveness
            .into_iter()
            .for_each(|cell| self.record(cell, false, liveness_role, block));
    }
}
