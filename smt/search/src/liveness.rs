//! Which cells are worth keeping at the start of each block, after its phis.
//!
//! This only keeps states small. A cell that is dropped and then read is taken to hold anything, so a mistake here could
//! cost a proof but not make one.

use crate::order::Order;
use vouch_ir::cfg::Lists;
use vouch_ir::{Block, EntityRef, Function, Home, Inst, Op, Operand, Reg, RegSet, Stage, Var};
use vouch_kernel::{Cell, Model, OLD, PrivateSlot, direct_access};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Written,
    WrittenByPhi,
    ReadFirst,
    ReadByNextPhi,
}

/// What the scan has met of one cell.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// The block whose body last wrote it.
    written: Option<Block>,
    /// The block that last read it.
    read: Option<Block>,
    crosses_blocks: bool,
}

/// For one block, the latest cell of which each is true.
#[derive(Clone, Copy, Default)]
struct Marks {
    written: Option<Cell>,
    written_by_phi: Option<Cell>,
    live: Option<Cell>,
}

struct Scan<'m> {
    model: &'m Model<'m>,
    side: usize,
    function: &'m Function,
    head_of: &'m [Option<Block>],
    block: Block,
    last_seen: Vec<Seen>,
    roles: Vec<(Cell, Role, Block)>,
}

/// The cells of each block, in order. `wanted` adds variables that a claim speaks of.
///
/// `head_of` gives the blocks that are in twins. A twin counts as one block, its head, so the others are given no cell.
pub fn live_cells(
    model: &Model,
    side: usize,
    order: &Order,
    wanted: &[(Block, Var)],
    head_of: &[Option<Block>],
) -> Lists<Block, Cell> {
    let function = model.functions[side];
    let count = function.blocks.len();
    let mut scan = Scan {
        model,
        side,
        function,
        head_of,
        block: function.entry(),
        last_seen: vec![Seen::default(); model.first_word_cell.index()],
        roles: Vec::with_capacity(4 * function.layout.len()),
    };
    for &(block, var) in wanted {
        scan.record_var(var, Role::ReadFirst, block);
    }
    for &block in &order.blocks {
        scan.block = scan.owner(block);
        for inst in &function.blocks[block].insts {
            scan.inst(block, inst);
        }
    }
    // Most cells are read only in the block that writes them.
    scan.roles
        .retain(|role| scan.last_seen[role.0.index()].crosses_blocks && order.is_reachable(role.2));
    scan.roles.sort_unstable_by_key(|role| (role.0, role.1));

    let mut live: Vec<(Block, Cell)> = Vec::with_capacity(8 * function.layout.len());
    let mut marks = vec![Marks::default(); count];
    let mut pending = Vec::new();
    for &(cell, role, block) in &scan.roles {
        let mark = Some(cell);
        match role {
            Role::Written => marks[block.index()].written = mark,
            Role::WrittenByPhi => marks[block.index()].written_by_phi = mark,
            Role::ReadByNextPhi if marks[block.index()].written == mark => {}
            Role::ReadFirst | Role::ReadByNextPhi => pending.push(block),
        }
        while let Some(block) = pending.pop() {
            let own = &mut marks[block.index()];
            if std::mem::replace(&mut own.live, mark) == mark {
                continue;
            }
            live.push((block, cell));
            if own.written_by_phi == mark {
                continue;
            }
            for &from in order.cfg.predecessors(block) {
                let from = scan.owner(from);
                let theirs = &marks[from.index()];
                if theirs.written != mark && theirs.live != mark {
                    pending.push(from);
                }
            }
        }
    }
    Lists::new(count, &live)
}

impl Scan<'_> {
    fn twin_of(&self, block: Block) -> Option<Block> {
        self.head_of.get(block.index()).copied().flatten()
    }

    fn owner(&self, block: Block) -> Block {
        self.twin_of(block).unwrap_or(block)
    }

    #[inline]
    fn record(&mut self, cell: Cell, has_companion: bool, role: Role, block: Block) {
        for cell in [cell, cell.companion()]
            .into_iter()
            .take(1 + usize::from(has_companion))
        {
            let Seen {
                written,
                read,
                crosses_blocks,
            } = &mut self.last_seen[cell.index()];
            let is_news = match role {
                Role::Written => written.replace(block) != Some(block),
                Role::ReadFirst => *written != Some(block) && read.replace(block) != Some(block),
                Role::WrittenByPhi | Role::ReadByNextPhi => true,
            };
            if is_news {
                *crosses_blocks |= role >= Role::ReadFirst;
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

    fn inst(&mut self, own_block: Block, inst: &Inst) {
        let function = self.function;
        let block = self.block;
        if inst.op == Op::Phi {
            let role = if own_block == block {
                Role::WrittenByPhi
            } else {
                Role::Written
            };
            self.record_var(function.results(inst)[0], role, block);
            for (from, value) in function.pool.phi_inputs(inst) {
                if let Some(var) = value.as_var() {
                    self.record_var(var, Role::ReadByNextPhi, self.owner(from));
                }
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
        match self.twin_of(block) {
            _ if self.model.slots.is_empty() => {}
            Some(_) => self.slots_of_twin(inst),
            None => self.slot_effects(inst),
        }
    }

    /// A twin needs all of each slot that it names.
    fn slots_of_twin(&mut self, inst: &Inst) {
        let model = self.model;
        for &arg in self.function.args(inst) {
            let private = model
                .slot_behind(self.side, arg)
                .and_then(|slot| model.private(slot));
            for (cell, _) in private.into_iter().flat_map(PrivateSlot::cells) {
                self.record(cell, false, Role::ReadFirst, self.block);
            }
        }
    }

    fn slot_effects(&mut self, inst: &Inst) {
        let model = self.model;
        let block = self.block;
        if matches!(
            inst.op,
            Op::Load(_) | Op::Store(_) | Op::MemCopy { .. } | Op::MemSet { .. }
        ) {
            let side = self.side;
            let args = self.function.args(inst).iter();
            for (_, private) in args.filter_map(|&arg| model.private_memory(side, arg)) {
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
