//! A function as a flat list of steps on numbered cells. Phis have become moves on edges.

use std::sync::Arc;
use vouch_ir::{
    AbiAssigner, AbiLocation, BinaryOp, Block, Cond, Function, Helper, Loc, Op, Reg, RegSet,
    RvCond, RvLoad, RvOp, Signature, Slot, Stage, Type, UnaryOp,
};

/// Where a value is kept: among the activation's own cells, or among the constants that all activations share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell(pub u32);

impl Cell {
    pub const CONSTANT: u32 = 1 << 31;

    /// From `regalloc` on, the first cells of an activation are its own copy of the registers.
    pub const fn of(reg: Reg) -> Cell {
        Cell(reg.index() as u32)
    }

    /// The high half of an `f128`.
    pub const fn high(self) -> Cell {
        Cell(self.0 + 1)
    }
}

pub struct Code<'m> {
    pub function: &'m Function,
    pub steps: Vec<Step>,
    pub locs: Vec<Loc>,
    /// The step that each label stands for.
    pub labels: Vec<u32>,
    pub cell_count: usize,
    pub convention: Convention,
    pub params: Vec<Cell>,
    pub slots: Vec<SlotUse>,
    pub outgoing: Vec<Cell>,
}

impl Code<'_> {
    pub fn stage(&self) -> Stage {
        self.function.stage
    }
}

/// A slot that some instruction names.
pub struct SlotUse {
    pub slot: Slot,
    pub has_markers: bool,
    pub is_return_value: bool,
    /// The cells that hold its address plus an offset.
    pub addresses: Vec<(Cell, i64)>,
}

/// A signature with its places worked out.
pub struct Convention {
    pub signature: Arc<Signature>,
    pub param_locations: Vec<AbiLocation>,
    pub result_locations: Vec<AbiLocation>,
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
}

pub struct CallSite {
    /// The frame is gone, and `ra` is left as it is.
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

/// An index into [`Code::labels`].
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
    /// `slot` is an index into [`Code::slots`].
    Lifetime {
        slot: u32,
        starts: bool,
    },
    Call(Box<CallSite>),
    Return(Box<[Cell]>),
    /// Any other instruction, as it was.
    Other(Box<Other>),
    /// Only in code that records its path.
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

impl Other {
    /// Checks the addresses of a block copy or fill.
    pub fn check_alignment(&self, args: &[super::Value]) -> super::Flow {
        let (align, count) = match self.op {
            Op::MemCopy { align } => (align, 2),
            Op::MemSet { align } => (align, 1),
            _ => return Ok(()),
        };
        args[..count]
            .iter()
            .try_for_each(|address| address.aligned(align).map(drop))
    }
}

pub struct Other {
    pub op: Op,
    pub results: Vec<(Cell, Type)>,
    pub args: Vec<(Cell, Type)>,
}
