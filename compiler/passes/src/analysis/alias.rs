//! Whether two accesses touch the same bytes. The function is in SSA.
//!
//! They do not if they lie in different named objects, if only one lies in a private slot, or if their addresses differ
//! by a constant that keeps them apart. Types and `restrict` play no part.

use super::objects::{Object, Objects};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Access, BinaryOp, Block, Claim, Cond, Expr, Function, Globals, Inst, Op, Operand, SecondaryMap,
    Side, Type, UnaryOp, Var,
};

/// Distances and lengths below this cannot wrap round the address space.
const NEAR: i64 = 1 << 40;

/// `base + scale * index + offset`. An `i64` is a sum with no base, and an `i32` stands for its sign extension.
///
/// Two sums with the same variables can be compared only where those still hold the same values: not across their
/// definitions in a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub base: Option<Operand>,
    /// An `i64` or an `i32`, and its scale.
    pub index: Option<(Var, i64)>,
    pub offset: i64,
}

impl Sum {
    const ZERO: Sum = Sum {
        base: None,
        index: None,
        offset: 0,
    };

    fn opaque(var: Var, ty: Type) -> Sum {
        match ty {
            Type::Ptr => Sum {
                base: Some(var.into()),
                ..Sum::ZERO
            },
            _ => Sum {
                index: Some((var, 1)),
                ..Sum::ZERO
            },
        }
    }

    pub fn times(self, factor: i64) -> Sum {
        let index = self
            .index
            .map(|(var, scale)| (var, scale.wrapping_mul(factor)));
        Sum {
            index,
            offset: self.offset.wrapping_mul(factor),
            ..self
        }
    }

    /// At most one of the two has a base.
    pub fn plus(self, other: Sum) -> Option<Sum> {
        let base = self.base.or(other.base);
        let index = self.index.or(other.index);
        let offset = self.offset.wrapping_add(other.offset);
        (self.index.is_none() || other.index.is_none()).then_some(Sum {
            base,
            index,
            offset,
        })
    }

    /// The address, in the new version's variables.
    pub fn expr(self, function: &Function) -> Expr {
        self.expr_of(function, Side::New)
    }

    pub fn expr_of(self, function: &Function, side: Side) -> Expr {
        let leaf = |operand| Box::new(Expr::Operand(side, operand));
        let word = |value| leaf(Operand::int(Type::I64, value));
        let start = Expr::PtrAdd(
            leaf(self.base.unwrap_or(Operand::Const(Type::Ptr, 0))),
            word(self.offset),
        );
        let Some((index, scale)) = self.index else {
            return start;
        };
        let index = match function.vars[index].ty {
            Type::I64 => leaf(index.into()),
            _ => Expr::Unary(UnaryOp::Sext, Type::I64, leaf(index.into())).into(),
        };
        Expr::PtrAdd(
            start.into(),
            Expr::Binary(BinaryOp::Mul, index, word(scale)).into(),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: Sum,
    pub bytes: Option<i64>,
    pub object: Option<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// They surely meet. The second starts this many bytes after the first, and is this long.
    Known(i64, i64),
    Unknown,
}

pub struct Aliases<'a> {
    pub objects: Objects<'a>,
    sums: SecondaryMap<Var, Option<Sum>>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, cfg: &Cfg, globals: &'a Globals) -> Self {
        let sums = SecondaryMap::with_capacity(function.vars.len());
        let mut aliases = Aliases {
            objects: Objects::new(function, globals),
            sums,
        };
        for &block in cfg.reverse_postorder() {
            function.blocks[block]
                .insts
                .iter()
                .for_each(|inst| aliases.define(function, inst));
        }
        aliases
    }

    /// Notes the sum that the instruction computes, from what is now known of its arguments.
    pub fn define(&mut self, function: &Function, inst: &Inst) {
        let &[result] = function.results(inst) else {
            return;
        };
        let ty = function.vars[result].ty;
        if !matches!(ty, Type::Ptr | Type::I64 | Type::I32) {
            return;
        }
        let sum = |operand| self.sum(function, operand);
        self.sums[result] = match (inst.op, function.args(inst)) {
            (Op::Copy, &[source]) => Some(sum(source)),
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[source],
            ) if function.type_of(source) == Some(Type::I32) => Some(sum(source)),
            (Op::PtrAdd, &[pointer, offset]) => sum(pointer)
                .plus(sum(offset))
                .or_else(|| Sum::opaque(pointer.as_var()?, Type::Ptr).plus(sum(offset))),
            // An `i32` sum that cannot overflow may be extended term by term.
            (
                Op::Binary {
                    op: BinaryOp::Add,
                    strict: true,
                },
                &[left, right @ Operand::Const(..)],
            ) => sum(left).plus(sum(right)),
            (Op::Binary { op, .. }, &[left, right @ Operand::Const(_, bits)])
                if ty == Type::I64 =>
            {
                match op {
                    BinaryOp::Add => sum(left).plus(sum(right)),
                    BinaryOp::Sub => sum(left).plus(sum(right).times(-1)),
                    BinaryOp::Mul => Some(sum(left).times(bits as i64)),
                    BinaryOp::Shl => Some(sum(left).times(1 << (bits % 64))),
                    _ => None,
                }
            }
            _ => None,
        };
    }

    pub fn sum(&self, function: &Function, operand: Operand) -> Sum {
        match operand {
            Operand::Var(var) => {
                self.sums[var].unwrap_or_else(|| Sum::opaque(var, function.vars[var].ty))
            }
            Operand::Slot(slot, offset) => Sum {
                base: Some(Operand::Slot(slot, 0)),
                index: None,
                offset,
            },
            Operand::Global(symbol, offset) => Sum {
                base: Some(Operand::Global(symbol, 0)),
                index: None,
                offset,
            },
            Operand::Const(ty, _) if ty.is_int() => Sum {
                offset: operand.as_signed().unwrap_or(0),
                ..Sum::ZERO
            },
            Operand::Const(..) | Operand::Block(_) => Sum {
                base: Some(operand),
                ..Sum::ZERO
            },
        }
    }

    pub fn at(&self, address: Sum, bytes: Option<i64>) -> Location {
        let object = address.base.and_then(|base| self.objects.of(base));
        Location {
            address,
            bytes: bytes.filter(|bytes| (0..NEAR).contains(bytes)),
            object,
        }
    }

    /// What the instruction reads, unless it is an event.
    pub fn read(&self, function: &Function, inst: &Inst) -> Option<Location> {
        let (pointer, bytes) = match (inst.op, function.args(inst)) {
            (
                Op::Load(Access {
                    volatile: false, ..
                }),
                &[pointer],
            ) => (
                pointer,
                Some(function.vars[function.results(inst)[0]].ty.bytes().into()),
            ),
            (Op::MemCopy { .. }, &[_, pointer, length]) => (pointer, length.as_signed()),
            _ => return None,
        };
        Some(self.at(self.sum(function, pointer), bytes))
    }

    /// What the instruction changes, unless it is an event. The start of a lifetime changes the whole slot.
    pub fn written(&self, function: &Function, inst: &Inst) -> Option<Location> {
        let (pointer, bytes) = match (inst.op, function.args(inst)) {
            (
                Op::Store(Access {
                    volatile: false, ..
                }),
                &[pointer, value],
            ) => (pointer, function.type_of(value).map(|ty| ty.bytes().into())),
            (Op::MemCopy { .. } | Op::MemSet { .. }, &[pointer, _, length]) => {
                (pointer, length.as_signed())
            }
            (Op::LifetimeStart | Op::LifetimeEnd, &[slot]) => (slot, None),
            _ => return None,
        };
        Some(self.at(self.sum(function, pointer), bytes))
    }

    /// Whether events leave it alone.
    pub fn is_private(&self, location: &Location) -> bool {
        location
            .object
            .is_some_and(|object| self.objects.is_private(object))
    }

    pub fn changes_shared_lifetime(&self, function: &Function, inst: &Inst) -> bool {
        matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd)
            && !self
                .objects
                .of(function.args(inst)[0])
                .is_some_and(|slot| self.objects.is_private(slot))
    }

    /// Whether it lies inside an object that is live throughout the function, as well aligned as the access says.
    pub fn is_always_readable(
        &self,
        function: &Function,
        location: &Location,
        access: Access,
    ) -> bool {
        let Location {
            address:
                Sum {
                    base: Some(base),
                    index: None,
                    offset,
                },
            bytes: Some(bytes),
            object: Some(object),
        } = *location
        else {
            return false;
        };
        let fits = |size: u64| (0..NEAR).contains(&offset) && (offset + bytes) as u64 <= size;
        let is_aligned = (i64::from(self.objects.align(function, object)) | offset)
            % i64::from(access.align)
            == 0;
        base.as_var().is_none()
            && is_aligned
            && self
                .objects
                .lasting_size(function, object)
                .is_some_and(fits)
    }

    /// One of the two is written, and so is not in constant data.
    pub fn overlap(&self, first: &Location, second: &Location) -> Overlap {
        let is_aloof = |object| self.objects.is_private(object) || self.objects.is_constant(object);
        match (first.object, second.object) {
            (Some(a), Some(b)) if a != b => return Overlap::None,
            (Some(object), None) | (None, Some(object)) if is_aloof(object) => {
                return Overlap::None;
            }
            _ => {}
        }
        let a = first.address;
        let b = second.address;
        let start = b.offset.wrapping_sub(a.offset);
        match first.bytes.zip(second.bytes) {
            _ if (a.base, a.index) != (b.base, b.index) || !(-NEAR..NEAR).contains(&start) => {
                Overlap::Unknown
            }
            Some((bytes, length)) if start >= bytes || start + length <= 0 => Overlap::None,
            Some((_, length)) => Overlap::Known(start, length),
            None => Overlap::Unknown,
        }
    }
}

/// The claim that memory holds this value of the new version at the address.
pub fn holds(function: &Function, block: Block, value: Operand, address: Sum) -> Claim {
    let ty = function.type_of(value).expect("a value has a type");
    let loaded = Expr::Load(Side::Old, ty, address.expr(function).into());
    Claim {
        block,
        condition: Expr::Compare(
            Cond::Eq,
            Expr::Operand(Side::New, value).into(),
            loaded.into(),
        ),
    }
}
