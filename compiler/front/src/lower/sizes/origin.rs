//! Where the values of a function come from, in the code that lowering makes. That is not in SSA
//! form, and keeps each local in a slot.

use super::Notes;
use crate::lower::slots::scalar_slots;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    BinaryOp, Block, Definition, Function, Globals, Inst, Op, Operand, SecondaryMap, Slot, StackOp,
    Symbol, UnaryOp, Var,
};

/// The place of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub block: Block,
    pub index: usize,
}

impl Site {
    pub fn all(function: &Function) -> impl Iterator<Item = (Site, &Inst)> {
        function.layout.iter().flat_map(|&block| {
            let insts = function.blocks[block].insts.iter().enumerate();
            insts.map(move |(index, inst)| (Site { block, index }, inst))
        })
    }

    pub fn inst(self, function: &Function) -> &Inst {
        &function.blocks[self.block].insts[self.index]
    }
}

/// What holds a value, and changes only by being named.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    Var(Var),
    Slot(Slot),
}

/// What an assignment gives a cell.
pub enum Origin {
    Value(Operand),
    Loaded(Slot),
    /// One of the two, by the first operand.
    Choice([Operand; 3]),
    /// A pointer plus an offset.
    Offset(Operand, Operand),
    /// The address of a member of this size.
    Member(Operand, u64),
    /// A new object of this size.
    Allocation(Operand),
    Conversion(UnaryOp, Operand),
    Arithmetic(BinaryOp, Operand, Operand),
    Opaque,
}

pub struct Origins<'a> {
    pub function: &'a Function,
    pub cfg: Cfg,
    globals: &'a Globals,
    notes: &'a Notes,
    open_ended: &'a FxHashSet<Symbol>,
    is_cell: SecondaryMap<Slot, bool>,
    /// Each list is in the order of the layout.
    assignments: FxHashMap<Cell, Vec<Site>>,
}

impl<'a> Origins<'a> {
    pub fn new(
        function: &'a Function,
        globals: &'a Globals,
        notes: &'a Notes,
        open_ended: &'a FxHashSet<Symbol>,
    ) -> Origins<'a> {
        let is_cell = scalar_slots(function);
        let mut assignments = FxHashMap::<Cell, Vec<Site>>::default();
        for (site, inst) in Site::all(function) {
            let stored = match (inst.op, function.args(inst)) {
                (Op::Store(_), &[Operand::Slot(slot, _), _]) if is_cell[slot] => {
                    Some(Cell::Slot(slot))
                }
                _ => None,
            };
            for cell in function
                .results(inst)
                .iter()
                .map(|&var| Cell::Var(var))
                .chain(stored)
            {
                assignments.entry(cell).or_default().push(site);
            }
        }
        Origins {
            function,
            cfg: Cfg::new(function),
            globals,
            notes,
            open_ended,
            is_cell,
            assignments,
        }
    }

    pub fn assignments(&self, cell: Cell) -> &[Site] {
        self.assignments.get(&cell).map_or(&[], Vec::as_slice)
    }

    /// The position of the parameter that the cell is.
    pub fn parameter(&self, cell: Cell) -> Option<usize> {
        self.function
            .params
            .iter()
            .position(|&param| Cell::Var(param) == cell)
    }

    pub fn origin(&self, site: Site) -> Origin {
        let inst = site.inst(self.function);
        let result = self.function.results(inst).first();
        match (inst.op, self.function.args(inst)) {
            _ if result.is_some_and(|var| self.notes.questions.contains_key(var)) => Origin::Opaque,
            (Op::Copy, &[address])
                if let Some(&size) = result.and_then(|var| self.notes.members.get(var)) =>
            {
                Origin::Member(address, size)
            }
            (Op::Copy, &[value]) | (Op::Store(_), &[_, value]) => Origin::Value(value),
            (Op::Load(_), &[Operand::Slot(slot, _)]) if self.is_cell[slot] => Origin::Loaded(slot),
            (Op::Select, &[test, yes, no]) => Origin::Choice([test, yes, no]),
            (Op::PtrAdd, &[pointer, offset]) => Origin::Offset(pointer, offset),
            (Op::Stack(StackOp::Allocate), &[size]) => Origin::Allocation(size),
            (Op::Call(_), _)
                if let Some(&size) = result.and_then(|var| self.notes.allocations.get(var)) =>
            {
                Origin::Allocation(size)
            }
            (
                Op::Unary {
                    op: op @ (UnaryOp::Sext | UnaryOp::Zext | UnaryOp::Trunc),
                    ..
                },
                &[value],
            ) => Origin::Conversion(op, value),
            (Op::Binary { op, .. }, &[a, b]) => Origin::Arithmetic(op, a, b),
            _ => Origin::Opaque,
        }
    }

    /// The room of a constant address.
    pub fn fixed_room(&self, address: Operand) -> Option<i64> {
        let (size, offset) = match address {
            Operand::Slot(slot, offset) => (self.function.slots[slot].size, offset),
            Operand::Global(symbol, offset) => match self.globals.symbols[symbol].definition {
                Definition::Data(ref data) => (data.size, offset),
                Definition::ExternalData { size, .. } if !self.open_ended.contains(&symbol) => {
                    (size, offset)
                }
                _ => return None,
            },
            _ => return None,
        };
        (size as i64).checked_sub(offset)
    }
}
