//! What is settled about a pair of versions before either runs: the cells that a state is made of, and where slots lie.

mod escape;
mod frame;
mod slots;

pub use escape::Confinement;
pub use frame::{FrameModel, StackArea};
pub use slots::{DirectAccess, Piece, Privacy, PrivateSlot, SlotModel, direct_access};

use crate::term::{Objects, SlotObject};
use crate::{Cause, Failure, Options, Refinement};
use vouch_ir::{EntityRef, FloatEnvironment, Function, Operand, Slot, Stage, Type, Var};

/// The index of the version before the pass, in anything that there are two of.
pub const OLD: usize = 0;
/// The index of the version after it.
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
    /// The cells that every function has.
    pub const FIXED: [Cell; 5] = [
        Cell::MEMORY,
        Cell::EPOCH,
        Cell::FRAME_PHASE,
        Cell::VARIADICS_SAVED,
        Cell::FLOAT_ENVIRONMENT,
    ];
    /// Variables take an even cell each, and its companion.
    const FIRST_VARIABLE: usize = Cell::FIXED.len().next_multiple_of(2);

    /// The cell of a variable.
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

    /// Whether it holds the rest of another cell's value.
    pub fn is_companion(self) -> bool {
        self.0 % 2 == 1
    }

    /// Its number.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How the states of two versions are made up. Its parts can be read, but not changed.
pub struct Model<'a>(ModelParts<'a>);

impl<'a> std::ops::Deref for Model<'a> {
    type Target = ModelParts<'a>;

    fn deref(&self) -> &ModelParts<'a> {
        &self.0
    }
}

/// What a [`Model`] has settled.
pub struct ModelParts<'a> {
    pub(crate) statement: u64,
    /// What the proof may spend, and whether it is audited.
    pub options: &'a Options,
    /// What terms may take for granted.
    pub objects: Objects<'a>,
    /// The old and the new version.
    pub functions: [&'a Function; 2],
    /// Whether pointers carry their objects. Machine code has only addresses, and then the old version is read that way
    /// too, which leaves it defined more often and so assumes less of it.
    pub has_tags: bool,
    /// By the slots' numbers.
    pub slots: Vec<SlotModel>,
    confinements: [Confinement; 2],
    /// The layout of the stack, once the new version has one.
    pub frame: Option<FrameModel>,
    /// Cells below this are the fixed ones and the variables.
    pub first_slot_cell: Cell,
    /// Cells from this one up are words of the stack, numbered as they are met.
    pub first_word_cell: Cell,
    /// Whether either version has a call that may return twice.
    pub returns_twice: bool,
}

impl<'a> Model<'a> {
    /// Fails if the versions differ in a way that no simulation can make up for.
    pub fn new(refinement: &'a Refinement) -> Result<Model<'a>, Failure> {
        Model::with_privacy(refinement, Privacy::Unreachable)
    }

    /// As [`Model::new`], with fewer private slots if so asked. That gives events more to see, and so can only lose a proof.
    pub fn with_privacy(
        refinement: &'a Refinement,
        privacy: Privacy,
    ) -> Result<Model<'a>, Failure> {
        let [old, new] = refinement.versions();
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
                "the new version takes no more for granted of floats and null, and is as hardened",
            ));
        }
        if !crate::module::keeps_protection(old, new) {
            return Err(Failure::new(
                Cause::Mismatch,
                "the stack protector is not left out",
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
        } = slots::classify(
            [old, new],
            may_be_private.then_some(privacy),
            has_tags,
            first_slot_cell,
        )?;
        let frame = (new.stage == Stage::Framed)
            .then(|| FrameModel::new(old, new))
            .transpose()?;
        let objects = Objects {
            globals: refinement.globals(),
            slots: (0..)
                .map(Slot::from_u32)
                .zip(&slots)
                .map(|(slot, model)| slot_object([old, new], slot, model))
                .collect(),
            stores_tags: has_tags,
            null_is_valid: old.codegen.null_is_valid,
            keeps_float_exceptions: old.codegen.float_environment != FloatEnvironment::Ignored,
        };
        Ok(Model(ModelParts {
            statement: refinement.statement(),
            options: refinement.options(),
            objects,
            functions: [old, new],
            has_tags,
            slots,
            confinements,
            frame,
            first_slot_cell,
            first_word_cell,
            returns_twice,
        }))
    }

    /// The old version says what counts as behaviour.
    pub fn float_environment(&self) -> FloatEnvironment {
        self.functions[OLD].codegen.float_environment
    }

    /// The slot's cells, unless it is shared memory.
    pub fn private(&self, slot: Slot) -> Option<&PrivateSlot> {
        if let SlotModel::Private(private) = &self.slots[slot.index()] {
            Some(private)
        } else {
            None
        }
    }

    /// The private slot that this operand of one version points into.
    pub fn slot_behind(&self, side: usize, address: Operand) -> Option<Slot> {
        let slot = match address {
            Operand::Slot(slot, _) => slot,
            Operand::Var(var) => self.confinements[side].target(var)?,
            _ => return None,
        };
        self.private(slot).map(|_| slot)
    }

    /// The same with its cells, if it is a memory of its own.
    pub fn private_memory(&self, side: usize, address: Operand) -> Option<(Slot, &PrivateSlot)> {
        let slot = self.slot_behind(side, address)?;
        Some((
            slot,
            self.private(slot).filter(|private| private.is_memory)?,
        ))
    }

    /// Whether the cell is a floating-point register of machine code.
    pub fn is_float_register(&self, side: usize, cell: Cell) -> bool {
        let function = self.functions[side];
        function.stage != Stage::Generic
            && cell
                .var()
                .and_then(|var| function.vars.get(var))
                .is_some_and(|data| data.ty == Type::F64)
    }

    /// Whether a value of this type takes two cells.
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

fn slot_object(functions: [&Function; 2], slot: Slot, model: &SlotModel) -> SlotObject {
    let versions = || {
        functions
            .iter()
            .filter_map(|function| function.slots.get(slot))
    };
    let align = versions().next_back().map_or(1, |data| data.align);
    match *model {
        SlotModel::Shared { size, is_marked } => SlotObject {
            size,
            align,
            is_always_live: !is_marked,
        },
        SlotModel::Private(_) => {
            let size = versions().map(|data| data.size).min().unwrap_or(0);
            SlotObject {
                size,
                align,
                is_always_live: false,
            }
        }
    }
}
