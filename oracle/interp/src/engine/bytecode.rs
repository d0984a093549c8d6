//! The form in which a function runs: a flat list of steps on numbered cells, with phis turned into
//! moves on edges.

use super::{MISSING_RETURN, OrStop, Value};
use std::sync::Arc;
use vouch_ir::{
    AbiAssigner, AbiLocation, AbiValue, BinaryOp, Block, Cond, Function, Helper, Loc, Op, Reg,
    RegSet, RvCond, RvLoad, RvOp, Signature, Slot, Stage, Type, UnaryOp,
};

/// Where a value is kept: among the activation's own cells, or among the constants that all
/// activations share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell(pub u32);

impl Cell {
    pub const CONSTANT: u32 = 1 << 31;

    /// Whether all activations share it, so that it must not be written.
    pub const fn is_constant(self) -> bool {
        self.0 & Cell::CONSTANT != 0
    }

    /// From `regalloc` on, the first cells of an activation are its own copy of the registers.
    pub const fn of(reg: Reg) -> Cell {
        Cell(reg.index() as u32)
    }

    /// The high half of an `f128`.
    pub const fn high(self) -> Cell {
        Cell(self.0 + 1)
    }
}

/// One function, ready to run.
pub struct Bytecode<'m> {
    pub function: &'m Function,
    pub steps: Vec<Step>,
    /// The source location of each step.
    pub locs: Vec<Loc>,
    /// The step that each label stands for.
    pub labels: Vec<u32>,
    /// How many cells each activation needs.
    pub cell_count: usize,
    pub convention: Convention,
    pub params: Vec<Cell>,
    pub slots: Vec<SlotUse>,
    /// The cells of the stack variables that hold outgoing arguments, which a call clobbers.
    pub outgoing: Vec<Cell>,
}

impl Bytecode<'_> {
    pub fn stage(&self) -> Stage {
        self.function.stage
    }

    /// How many cells, from the first, a `longjmp` restores: the virtual variables, or else the
    /// registers. Stack variables are memory, and keep what was last written.
    pub fn cells_saved_by_setjmp(&self) -> usize {
        if self.stage() >= Stage::Allocated {
            Reg::COUNT
        } else {
            self.cell_count
        }
    }
}

/// A slot that some instruction names.
pub struct SlotUse {
    pub slot: Slot,
    pub has_markers: bool,
    /// The front end keeps the result here, so its uninitialised bits mean a missing `return`.
    pub is_return_value: bool,
    /// The cells that hold its address plus an offset.
    pub addresses: Vec<(Cell, i64)>,
}

impl SlotUse {
    /// The provenance of its bytes at the start of a lifetime.
    #[inline(always)]
    pub fn fresh_provenance(&self) -> u64 {
        if self.is_return_value {
            MISSING_RETURN
        } else {
            0
        }
    }
}

/// A signature with its locations worked out.
pub struct Convention {
    pub signature: Arc<Signature>,
    pub param_locations: Vec<AbiLocation>,
    pub result_locations: Vec<AbiLocation>,
    /// The registers and stack that the parameters take up.
    pub used: AbiAssigner,
}

impl Convention {
    pub fn new(signature: Arc<Signature>) -> Convention {
        let (param_locations, used) = signature.param_locations();
        Convention {
            result_locations: signature.result_locations(),
            signature,
            param_locations,
            used,
        }
    }

    /// Each parameter, with its location.
    #[inline]
    pub fn params(&self) -> impl Iterator<Item = (AbiValue, AbiLocation)> {
        let locations = self.param_locations.iter().copied();
        self.signature.params.iter().copied().zip(locations)
    }
}

pub struct CallSite {
    /// The caller's frame has been popped, and `ra` is left as it is.
    pub is_tail: bool,
    pub callee: Callee,
    pub convention: Convention,
    pub args: Vec<Cell>,
    pub results: Vec<Cell>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Address(Cell),
    Helper(Helper),
}

pub enum Step {
    Pure(Pure),
    Effect(Effect),
}

/// An index into [`Bytecode::labels`].
pub type Label = u32;

/// A step that touches only cells and the program counter.
pub enum Pure {
    Copy {
        to: Cell,
        from: Cell,
    },
    /// Pairs of a destination and a source, all at once.
    Moves(Box<[(Cell, Cell)]>),
    Binary {
        op: BinaryOp,
        strict: bool,
        ty: Type,
        to: Cell,
        a: Cell,
        b: Cell,
    },
    Unary {
        op: UnaryOp,
        strict: bool,
        from: Type,
        ty: Type,
        to: Cell,
        a: Cell,
    },
    Compare {
        cond: Cond,
        ty: Type,
        to: Cell,
        a: Cell,
        b: Cell,
    },
    /// One of the last three, with an `f128` operand or result.
    Wide {
        op: Op,
        from: Type,
        ty: Type,
        to: Cell,
        a: Cell,
        b: Cell,
    },
    Select {
        ty: Type,
        to: Cell,
        condition: Cell,
        a: Cell,
        b: Cell,
    },
    PtrAdd {
        to: Cell,
        pointer: Cell,
        offset: Cell,
    },
    Rv {
        op: RvOp,
        to: Cell,
        a: Cell,
        b: Cell,
    },
    Clobber(RegSet),
    Jump(Label),
    Branch {
        condition: Cell,
        yes: Label,
        no: Label,
    },
    RvBranch {
        cond: RvCond,
        a: Cell,
        b: Cell,
        yes: Label,
        no: Label,
    },
    /// The cases are sorted. A jump table has no default.
    Switch {
        value: Cell,
        table: Box<SwitchTable>,
    },
    Unreachable,
}

pub struct SwitchTable {
    pub cases: Vec<(u64, Label)>,
    pub default: Option<Label>,
}

/// A step that needs memory or the world outside the function.
pub enum Effect {
    Load {
        ty: Type,
        to: Cell,
        at: Address,
    },
    Store {
        ty: Type,
        value: Cell,
        at: Address,
    },
    RvLoad {
        op: RvLoad,
        to: Cell,
        at: Address,
    },
    RvStore {
        ty: Type,
        value: Cell,
        at: Address,
    },
    /// `slot` is an index into [`Bytecode::slots`].
    Lifetime {
        slot: u32,
        starts: bool,
    },
    Call(Box<CallSite>),
    Return(Box<[Cell]>),
    /// Any other instruction.
    Rare(Box<RareInst>),
    /// Control enters this block. Only [`super::PathRecording::On`] makes this step.
    Enter(Block),
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Cell,
    pub offset: i16,
    /// What the sum must be a multiple of.
    pub align: u8,
    pub volatile: bool,
}

/// An instruction too rare to deserve a step of its own, with the cell and type of each operand.
pub struct RareInst {
    pub op: Op,
    pub results: Vec<(Cell, Type)>,
    pub args: Vec<(Cell, Type)>,
}

impl RareInst {
    /// Checks the addresses of a block copy or fill.
    pub fn check_alignment(&self, args: &[Value]) -> OrStop {
        match self.op {
            Op::MemCopy { align } => args[0].aligned(align).and(args[1].aligned(align)).map(drop),
            Op::MemSet { align } => args[0].aligned(align).map(drop),
            _ => Ok(()),
        }
    }
}
