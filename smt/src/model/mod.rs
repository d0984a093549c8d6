//! What is settled about a pair of versions before either runs: the cells that a state is made of, and where slots lie.

mod escape;
mod frame;
mod liveness;
mod order;
mod slots;

pub use escape::Confinement;
pub use frame::{FrameModel, StackArea};
pub use liveness::live_cells;
pub use order::Order;
pub use slots::{DirectAccess, Piece, PrivateSlot, SlotModel, direct_access};

use crate::{Cause, Failure};
use vouch_ir::{EntityRef, FloatEnvironment, Function, Operand, Slot, Stage, Type, Var};

pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// One part of a version's state. Both versions number their cells alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(pub u32);

impl Cell {
    /// Everything that is not a variable or a private slot.
    pub const MEMORY: Cell = Cell(0);
    /// Stands for which objects are live. It changes at events, and at the lifetime markers of shared slots.
    pub const EPOCH: Cell = Cell(1);
    /// After `frame`: whether the frame is not yet built, built, or torn down.
    pub const FRAME_PHASE: Cell = Cell(2);
    /// After `frame`: whether the saved variadic registers have become ordinary memory.
    pub const VARIADICS_SAVED: Cell = Cell(3);
    /// The floating-point flags and rounding mode, in a function that accesses them.
    pub const FLOAT_ENVIRONMENT: Cell = Cell(4);
    pub const FIXED: [Cell; 5] = [
        Cell::MEMORY,
        Cell::EPOCH,
        Cell::FRAME_PHASE,
        Cell::VARIADICS_SAVED,
        Cell::FLOAT_ENVIRONMENT,
    ];
    /// Variables take an even cell each, and its companion.
    const FIRST_VARIABLE: usize = Cell::FIXED.len().next_multiple_of(2);

    pub fn of(var: Var) -> Cell {
        Cell((Cell::FIRST_VARIABLE + 2 * var.index()) as u32)
    }

    /// The variable that it is part of, if the function has so many.
    pub fn var(self) -> Option<Var> {
        self.index()
            .checked_sub(Cell::FIRST_VARIABLE)
            .map(|offset| Var::new(offset / 2))
    }

    /// Where the rest of a value goes: a pointer's tag, or an `f128`'s high half.
    pub fn companion(self) -> Cell {
        Cell(self.0 + 1)
    }

    pub fn is_companion(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Model<'a> {
    pub functions: [&'a Function; 2],
    /// Whether pointers carry their objects. Machine code has only addresses, and then the old version is read that way
    /// too, which leaves it defined more often and so assumes less of it.
    pub has_tags: bool,
    pub slots: Vec<SlotModel>,
    confinements: [Confinement; 2],
    pub frame: Option<FrameModel>,
    /// Cells below this are the fixed ones and the variables.
    pub first_slot_cell: Cell,
    /// Cells from this one up are words of the stack, numbered as they are met.
    pub first_word_cell: Cell,
    pub returns_twice: bool,
}

impl<'a> Model<'a> {
    pub fn new(old: &'a Function, new: &'a Function) -> Result<Model<'a>, Failure> {
        if old.signature != new.signature {
            return Err(Failure::new(
                Cause::Mismatch,
                "the two versions have the same signature",
            ));
        }
        if new.align < old.align {
            return Err(Failure::new(
                Cause::Mismatch,
                "the function is as well aligned",
            ));
        }
        if new.stage < old.stage {
            return Err(Failure::new(
                Cause::Unmodelled,
                "a new version at an earlier stage than the old one",
            ));
        }
        if !new.codegen.subsumes(old.codegen) {
            return Err(Failure::new(
                Cause::Mismatch,
                "the new version takes no more for granted of floats and null",
            ));
        }
        let returns_twice = old.has_second_returns() || new.has_second_returns();
        let has_tags = new.stage == Stage::Generic;
        let first_slot_cell = Cell::of(Var::new(old.vars.len().max(new.vars.len())));
        let may_be_private = !returns_twice && new.stage != Stage::Framed;
        let slots::Slots {
            models: slots,
            confinements,
            next_cell: first_word_cell,
        } = slots::classify([old, new], may_be_private, has_tags, first_slot_cell)?;
        let frame = (new.stage == Stage::Framed)
            .then(|| FrameModel::new(old, new))
            .transpose()?;
        Ok(Model {
            functions: [old, new],
            has_tags,
            slots,
            confinements,
            frame,
            first_slot_cell,
            first_word_cell,
            returns_twice,
        })
    }

    /// The old version says what counts as behaviour.
    pub fn float_environment(&self) -> FloatEnvironment {
        self.functions[OLD].codegen.float_environment
    }

    pub fn private(&self, slot: Slot) -> Option<&PrivateSlot> {
        if let SlotModel::Private(private) = &self.slots[slot.index()] {
            Some(private)
        } else {
            None
        }
    }

    /// The slot that this operand of one version points into, if that is a memory of its own.
    pub fn private_memory(&self, side: usize, address: Operand) -> Option<(Slot, &PrivateSlot)> {
        let slot = match address {
            Operand::Slot(slot, _) => slot,
            Operand::Var(var) => self.confinements[side].target(var)?,
            _ => return None,
        };
        Some((
            slot,
            self.private(slot).filter(|private| private.is_memory)?,
        ))
    }

    pub fn is_float_register(&self, side: usize, cell: Cell) -> bool {
        let function = self.functions[side];
        function.stage != Stage::Generic
            && cell
                .var()
                .and_then(|var| function.vars.get(var))
                .is_some_and(|data| data.ty == Type::F64)
    }

    pub fn has_companion(&self, ty: Type) -> bool {
        ty == Type::F128 || (ty == Type::Ptr && self.has_tags)
    }

    /// Whether a variable that keeps its name can be expected to keep its value.
    pub fn names_are_hints(&self) -> bool {
        self.functions
            .iter()
            .all(|function| function.is_ssa && function.stage <= Stage::Selected)
    }

    /// Whether narrow values of the old version are whole registers in the new one.
    pub fn widens(&self) -> bool {
        self.functions[OLD].stage == Stage::Generic && self.functions[NEW].stage != Stage::Generic
    }
}
