//! Alias analysis: whether two accesses touch the same bytes. The function is in SSA form.
//!
//! Two accesses are disjoint in these cases:
//!
//! - They lie in different named objects, by the [points-to analysis](super::points_to).
//! - Only one is known to lie in a slot whose address never escapes, or in constant data.
//! - Their addresses are the same [`Affine`] form but for the constant, which keeps them apart.
//!
//! Types and `restrict` play no part, since the IR gives them no meaning and the validator could
//! not confirm a conclusion drawn from them.

use super::points_to::{MemoryObject, PointsTo};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Access, BinaryOp, Block, Claim, Cond, Expr, Function, Globals, Inst, Op, Operand, SecondaryMap,
    Side, Type, UnaryOp, Var,
};

/// Distances and lengths below this cannot wrap around the address space.
const NEAR: i64 = 1 << 40;

/// An address or an integer as `base + scale * index + offset`. An integer has no base, and an
/// `i32` stands for its sign extension.
///
/// Two forms with the same variables can be compared only where those still hold the same values,
/// and so not across their definitions in a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    pub base: Option<Operand>,
    /// An `i64` or an `i32`, and its scale.
    pub index: Option<(Var, i64)>,
    pub offset: i64,
}

impl Affine {
    const ZERO: Affine = Affine {
        base: None,
        index: None,
        offset: 0,
    };

    /// The form of a variable about which nothing is known.
    fn opaque(var: Var, ty: Type) -> Affine {
        match ty {
            Type::Ptr => Affine {
                base: Some(var.into()),
                ..Affine::ZERO
            },
            _ => Affine {
                index: Some((var, 1)),
                ..Affine::ZERO
            },
        }
    }

    pub fn times(self, factor: i64) -> Affine {
        let index = self
            .index
            .map(|(var, scale)| (var, scale.wrapping_mul(factor)));
        Affine {
            index,
            offset: self.offset.wrapping_mul(factor),
            ..self
        }
    }

    /// The sum, unless both have an index. At most one of the two may have a base.
    pub fn plus(self, other: Affine) -> Option<Affine> {
        let base = self.base.or(other.base);
        let index = self.index.or(other.index);
        let offset = self.offset.wrapping_add(other.offset);
        (self.index.is_none() || other.index.is_none()).then_some(Affine {
            base,
            index,
            offset,
        })
    }

    /// The address as an expression of a claim, in the variables of the new version.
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

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: Affine,
    /// Their number, if it is known.
    pub bytes: Option<i64>,
    /// The object that they lie in, if it is known.
    pub object: Option<MemoryObject>,
}

/// How two locations lie relative to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// They share no byte.
    None,
    /// They share some. The second starts this many bytes after the first, and has this length.
    Known(i64, i64),
    /// They may share some.
    Unknown,
}

/// The affine form and the object of every address in a function.
pub struct Aliases<'a> {
    pub points_to: PointsTo<'a>,
    affine_forms: SecondaryMap<Var, Option<Affine>>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, cfg: &Cfg, globals: &'a Globals) -> Self {
        let affine_forms = SecondaryMap::with_capacity(function.vars.len());
        let mut aliases = Aliases {
            points_to: PointsTo::new(function, globals),
            affine_forms,
        };
        for &block in cfg.reverse_postorder() {
            for inst in &function.blocks[block].insts {
                aliases.define(function, inst);
            }
        }
        aliases
    }

    /// Works out the affine form of the instruction's result from those of its arguments.
    pub fn define(&mut self, function: &Function, inst: &Inst) {
        let &[result] = function.results(inst) else {
            return;
        };
        let ty = function.vars[result].ty;
        if !matches!(ty, Type::Ptr | Type::I64 | Type::I32) {
            return;
        }
        let affine = |operand| self.affine(function, operand);
        self.affine_forms[result] = match (inst.op, function.args(inst)) {
            (Op::Copy, &[source]) => Some(affine(source)),
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[source],
            ) if function.type_of(source) == Some(Type::I32) => Some(affine(source)),
            (Op::PtrAdd, &[pointer, offset]) => affine(pointer)
                .plus(affine(offset))
                .or_else(|| Affine::opaque(pointer.as_var()?, Type::Ptr).plus(affine(offset))),
            // An `i32` sum that cannot overflow may be extended term by term.
            (
                Op::Binary {
                    op: BinaryOp::Add,
                    strict: true,
                },
                &[left, right @ Operand::Const(..)],
            ) => affine(left).plus(affine(right)),
            (Op::Binary { op, .. }, &[left, right @ Operand::Const(_, bits)])
                if ty == Type::I64 =>
            {
                match op {
                    BinaryOp::Add => affine(left).plus(affine(right)),
                    BinaryOp::Sub => affine(left).plus(affine(right).times(-1)),
                    BinaryOp::Mul => Some(affine(left).times(bits as i64)),
                    BinaryOp::Shl => Some(affine(left).times(1 << (bits % 64))),
                    _ => None,
                }
            }
            _ => None,
        };
    }

    pub fn affine(&self, function: &Function, operand: Operand) -> Affine {
        match operand {
            Operand::Var(var) => {
                self.affine_forms[var].unwrap_or_else(|| Affine::opaque(var, function.vars[var].ty))
            }
            Operand::Slot(slot, offset) => Affine {
                base: Some(Operand::Slot(slot, 0)),
                index: None,
                offset,
            },
            Operand::Global(symbol, offset) => Affine {
                base: Some(Operand::Global(symbol, 0)),
                index: None,
                offset,
            },
            Operand::Const(ty, _) if ty.is_int() => Affine {
                offset: operand.as_signed().unwrap_or(0),
                ..Affine::ZERO
            },
            Operand::Const(..) | Operand::Block(_) => Affine {
                base: Some(operand),
                ..Affine::ZERO
            },
        }
    }

    /// The location of so many bytes at the address.
    pub fn at(&self, address: Affine, bytes: Option<i64>) -> Location {
        let object = address.base.and_then(|base| self.points_to.of(base));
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
        Some(self.at(self.affine(function, pointer), bytes))
    }

    /// What the instruction changes, unless it is an event. The start of a lifetime changes the
    /// whole slot.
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
        Some(self.at(self.affine(function, pointer), bytes))
    }

    /// Whether it lies in a slot whose address never escapes, so that no event can touch it.
    pub fn is_private(&self, location: &Location) -> bool {
        location
            .object
            .is_some_and(|object| self.points_to.is_private(object))
    }

    /// Whether the instruction starts or ends the lifetime of a slot whose address escapes. A load
    /// through an unknown pointer may be defined only on one side of it.
    pub fn changes_shared_lifetime(&self, function: &Function, inst: &Inst) -> bool {
        matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd)
            && !self
                .points_to
                .of(function.args(inst)[0])
                .is_some_and(|slot| self.points_to.is_private(slot))
    }

    /// Whether a load from it is safe anywhere in the function: it lies inside an object that is
    /// live throughout, and is as well aligned as the access says.
    pub fn is_always_readable(
        &self,
        function: &Function,
        location: &Location,
        access: Access,
    ) -> bool {
        let Location {
            address:
                Affine {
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
        let is_aligned = (i64::from(self.points_to.align(function, object)) | offset)
            % i64::from(access.align)
            == 0;
        base.as_var().is_none()
            && is_aligned
            && self
                .points_to
                .size_if_always_live(function, object)
                .is_some_and(fits)
    }

    /// One of the two must be written to, and so cannot be in constant data.
    pub fn overlap(&self, first: &Location, second: &Location) -> Overlap {
        let is_isolated =
            |object| self.points_to.is_private(object) || self.points_to.is_constant(object);
        match (first.object, second.object) {
            (Some(a), Some(b)) if a != b => return Overlap::None,
            (Some(object), None) | (None, Some(object)) if is_isolated(object) => {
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

/// The claim that, at the start of the block, memory holds this value of the new version at the
/// address.
pub fn memory_holds(function: &Function, block: Block, value: Operand, address: Affine) -> Claim {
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
