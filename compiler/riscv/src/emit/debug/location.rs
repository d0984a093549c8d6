//! Where a variable is, and the DWARF expression that says so. Offsets are from `sp` at entry, which is
//! each function's frame base.

use gimli::Register;
use gimli::constants as dwarf;
use gimli::write::{Address, Expression};
use smallvec::SmallVec;
use vouch_ir::{Reg, Symbol};

/// No slot is aligned to more.
const STACK_ALIGN: u64 = 16;

#[derive(Clone, PartialEq)]
pub enum Location {
    /// As the fields of [`vouch_ir::debug::Local`] say.
    Slot {
        offset: i64,
        is_indirect: bool,
        align: u64,
    },
    /// In order. The bytes that none of them has are optimised out.
    Parts(SmallVec<[Part; 1]>),
}

/// Some bytes of a variable.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub offset: u32,
    pub size: u8,
    pub storage: Storage,
}

/// What has a value in its low bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Register(Reg),
    Word(i64),
    Constant(u64),
    FrameAddress(i64),
    Address(Symbol, i64),
}

impl Location {
    /// For a variable of `size` bytes. `address` gives that of a symbol, if the tables can name it.
    pub fn expression(
        &self,
        size: u64,
        mut address: impl FnMut(Symbol, i64) -> Option<Address>,
    ) -> Expression {
        let mut expression = Expression::new();
        match *self {
            Location::Slot {
                offset,
                is_indirect,
                align,
            } => {
                expression.op_fbreg(offset);
                if is_indirect {
                    expression.op_deref();
                } else if align > STACK_ALIGN {
                    expression.op_plus_uconst(align - 1);
                    expression.op_consts(-(align as i64));
                    expression.op(dwarf::DW_OP_and);
                }
            }
            Location::Parts(ref parts) => {
                let mut covered = 0;
                for part in parts {
                    let start = u64::from(part.offset);
                    if start > covered {
                        expression.op_piece(start - covered);
                    }
                    part.storage.add_to(&mut expression, &mut address);
                    covered = start + u64::from(part.size);
                    if u64::from(part.size) != size {
                        expression.op_piece(part.size.into());
                    }
                }
                if size > covered {
                    expression.op_piece(size - covered);
                }
            }
        }
        expression
    }
}

impl Storage {
    fn add_to(
        self,
        expression: &mut Expression,
        address: &mut impl FnMut(Symbol, i64) -> Option<Address>,
    ) {
        match self {
            // DWARF numbers the registers as the IR does.
            Storage::Register(reg) => return expression.op_reg(Register(reg.index() as u16)),
            Storage::Word(offset) => return expression.op_fbreg(offset),
            Storage::Constant(bits) => expression.op_constu(bits),
            Storage::FrameAddress(offset) => expression.op_fbreg(offset),
            Storage::Address(symbol, offset) => match address(symbol, offset) {
                Some(address) => expression.op_addr(address),
                None => return,
            },
        }
        expression.op(dwarf::DW_OP_stack_value);
    }
}
