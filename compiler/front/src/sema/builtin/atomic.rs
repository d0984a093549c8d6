//! The `__atomic_` and `__sync_` builtins. Every memory order is treated as sequentially
//! consistent.

use crate::Span;
use crate::ast::BinaryOp;
use crate::sema::expr::call::Arity;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, Intrinsic};
use crate::types::{IntKind, Quals, Ty};
use vouch_ir::AtomicOp;

#[derive(Clone, Copy)]
pub enum AtomicBuiltin {
    /// The generic forms pass values by address.
    Load {
        generic: bool,
    },
    Store {
        generic: bool,
    },
    Exchange {
        generic: bool,
    },
    CompareExchange {
        generic: bool,
    },
    Fetch(FetchOp),
    CompareSwap {
        yields_old: bool,
    },
    TestAndSet,
    /// Of a byte, or of the whole object.
    Clear {
        byte: bool,
    },
    Fence,
    IsLockFree,
}

/// A read-modify-write.
#[derive(Clone, Copy)]
pub struct FetchOp {
    op: BinaryOp,
    /// The result of `op` is complemented, which makes a NAND.
    inverts: bool,
    /// The builtin gives the value from before the operation.
    yields_old: bool,
}

pub fn lookup(name: &str) -> Option<AtomicBuiltin> {
    use AtomicBuiltin::*;
    let fetch = |name: &str, prefix: &str, suffix: &str| {
        let (op, yields_old) = name
            .strip_prefix(prefix)
            .map(|op| (op, true))
            .or(name.strip_suffix(suffix).map(|op| (op, false)))?;
        let operator = match op {
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Sub,
            "and" | "nand" => BinaryOp::BitAnd,
            "or" => BinaryOp::BitOr,
            "xor" => BinaryOp::BitXor,
            _ => return None,
        };
        Some(Fetch(FetchOp {
            op: operator,
            inverts: op == "nand",
            yields_old,
        }))
    };
    if let Some(name) = name.strip_prefix("__sync_") {
        return match name {
            "bool_compare_and_swap" => Some(CompareSwap { yields_old: false }),
            "val_compare_and_swap" => Some(CompareSwap { yields_old: true }),
            "lock_test_and_set" => Some(Exchange { generic: false }),
            "lock_release" => Some(Clear { byte: false }),
            "synchronize" => Some(Fence),
            _ => fetch(name, "fetch_and_", "_and_fetch"),
        };
    }
    let name = name.strip_prefix("__atomic_")?;
    let generic = !name.ends_with("_n");
    match name {
        "load" | "load_n" => Some(Load { generic }),
        "store" | "store_n" => Some(Store { generic }),
        "exchange" | "exchange_n" => Some(Exchange { generic }),
        "compare_exchange" | "compare_exchange_n" => Some(CompareExchange { generic }),
        "test_and_set" => Some(TestAndSet),
        "clear" => Some(Clear { byte: true }),
        "thread_fence" | "signal_fence" => Some(Fence),
        "is_lock_free" | "always_lock_free" => Some(IsLockFree),
        _ => fetch(name, "fetch_", "_fetch"),
    }
}

fn machine_op(op: BinaryOp) -> Option<AtomicOp> {
    match op {
        BinaryOp::Add | BinaryOp::Sub => Some(AtomicOp::Add),
        BinaryOp::BitAnd => Some(AtomicOp::And),
        BinaryOp::BitOr => Some(AtomicOp::Or),
        BinaryOp::BitXor => Some(AtomicOp::Xor),
        _ => None,
    }
}

impl Checker<'_> {
    pub fn atomic_builtin(
        &mut self,
        builtin: AtomicBuiltin,
        args: &[ExprId],
        span: Span,
    ) -> Checked {
        use AtomicBuiltin::*;
        let operands = match builtin {
            Fence => 0,
            Load { generic: false } | TestAndSet | Clear { .. } | IsLockFree => 1,
            Load { .. } | Store { .. } | Exchange { generic: false } | Fetch(_) => 2,
            Exchange { .. } | CompareExchange { .. } | CompareSwap { .. } => 3,
        };
        self.require_count(args.len(), Arity::AtLeast(operands), span)?;
        let (args, orders) = args.split_at(operands);
        let result = match builtin {
            Fence => self.intrinsic(Intrinsic::Fence, &[], Ty::VOID, span),
            IsLockFree => {
                let size = self
                    .require_integer_constant(args[0], "asking whether an object is lock-free")?;
                return Ok(self.int(matches!(size, 1 | 2 | 4 | 8).into(), Ty::BOOL, span));
            }
            _ => self.try_sharing(|this| this.atomic_access(builtin, args, span))?,
        };
        Ok(self.after_all(orders, result))
    }

    /// The type that the builtin accesses through the pointer.
    fn atomic_type(&mut self, builtin: AtomicBuiltin, pointer: ExprId) -> Checked<Ty> {
        use AtomicBuiltin::*;
        let types = self.types();
        let suits = |&ty: &Ty| match builtin {
            Load { generic }
            | Store { generic }
            | Exchange { generic }
            | CompareExchange { generic }
                if generic =>
            {
                types.is_complete(ty) && !types.is_array(ty) && types.size(ty) > 0
            }
            Fetch(_) if ty.is(Ty::BOOL) => false,
            _ => types.is_integer(ty) || types.is_pointer(ty),
        };
        let is_flag = matches!(builtin, TestAndSet | Clear { byte: true });
        let target = types.pointee(self.ty(pointer)).map(|ty| {
            if is_flag {
                IntKind::UChar.ty()
            } else {
                ty.unqualified()
            }
        });
        match target.filter(suits) {
            Some(ty) => Ok(ty),
            None => self.fail_on(pointer, "this atomic operation cannot work through"),
        }
    }

    fn atomic_access(&mut self, builtin: AtomicBuiltin, args: &[ExprId], span: Span) -> Checked {
        use AtomicBuiltin::*;
        let pointer = args[0];
        let ty = self.atomic_type(builtin, pointer)?;
        let place = self.atomic_place(pointer, ty);
        let swap = Intrinsic::AtomicFetch(AtomicOp::Swap);
        let mut operand = |index: usize, generic: bool| match generic {
            true => self
                .operand_place(args[index], ty)
                .map(|place| self.load(place)),
            false if self.types().is_pointer(ty) => self.cast(args[index], ty, span),
            false => self.convert_argument(args[index], ty, index + 1),
        };
        let result = match builtin {
            Load { .. } => self.load(place),
            Store { generic } => {
                operand(1, generic).map(|value| self.assign(place, value, span))?
            }
            Exchange { generic } => operand(1, generic)
                .map(|value| self.intrinsic(swap, &[pointer, value], ty, span))?,
            CompareExchange { generic } => {
                let desired = operand(2, generic)?;
                let _ = self.operand_place(args[1], ty)?;
                let operands = [pointer, args[1], desired];
                self.intrinsic(Intrinsic::CompareExchange, &operands, Ty::BOOL, span)
            }
            CompareSwap { yields_old } => {
                let expected = operand(1, false)?;
                let desired = operand(2, false)?;
                let expected = self.share(expected);
                let operands = [pointer, expected, desired];
                let old = self.intrinsic(Intrinsic::CompareSwap, &operands, ty, span);
                let stored = self.apply(old, BinaryOp::Eq, expected);
                if yields_old {
                    old
                } else {
                    self.convert(stored, Ty::BOOL)
                }
            }
            Fetch(fetch) => {
                // gcc's own stdatomic.h does not scale what it adds to a pointer either.
                let value = self.cast(args[1], self.unsigned_like(ty), span)?;
                let fetched = self.fetch(pointer, fetch, value);
                self.convert(fetched, ty)
            }
            TestAndSet => {
                let one = self.int(1, ty, span);
                let old = self.intrinsic(swap, &[pointer, one], ty, span);
                self.convert(old, Ty::BOOL)
            }
            Clear { .. } | Fence | IsLockFree => {
                let zero = self.int(0, ty, span);
                self.assign(place, zero, span)
            }
        };
        let effect = match (builtin, args) {
            (Load { generic: true } | Exchange { generic: true }, &[.., to]) => self
                .operand_place(to, ty)
                .map(|to| self.assign(to, result, span))?,
            (Store { .. } | Clear { .. }, _) => result,
            _ => return Ok(result),
        };
        Ok(self.convert(effect, Ty::VOID))
    }

    fn atomic_place(&mut self, pointer: ExprId, ty: Ty) -> ExprId {
        let atomic = self.program.types.qualify(ty, Quals::ATOMIC);
        self.node(ExprKind::Deref(pointer), atomic, self.span(pointer))
    }

    /// What an operand that is passed by address points to.
    fn operand_place(&mut self, pointer: ExprId, ty: Ty) -> Checked {
        let types = self.types();
        match types
            .pointee(self.ty(pointer))
            .filter(|&target| target.is_void() || types.size(target) == types.size(ty))
        {
            Some(_) => Ok(self.node(ExprKind::Deref(pointer), ty, self.span(pointer))),
            None => self.fail_on(
                pointer,
                "expected a pointer to a value of the atomic object's size, not",
            ),
        }
    }

    /// Applies an operator to the object, in the unsigned type of `value`.
    fn fetch(&mut self, pointer: ExprId, fetch: FetchOp, value: ExprId) -> ExprId {
        let FetchOp {
            op,
            inverts,
            yields_old,
        } = fetch;
        let ty = self.ty(value);
        let span = self.span(pointer);
        let value = self.share(value);
        match machine_op(op).filter(|_| !inverts && self.types().size(ty) <= 8) {
            Some(machine) => {
                let operand = if op == BinaryOp::Sub {
                    self.negate(value, span)
                } else {
                    value
                };
                let old = self.intrinsic(
                    Intrinsic::AtomicFetch(machine),
                    &[pointer, operand],
                    ty,
                    span,
                );
                if yields_old {
                    old
                } else {
                    self.apply(old, op, value)
                }
            }
            None => {
                let place = self.atomic_place(pointer, ty);
                let old = self.node(ExprKind::Bound(place), ty, span);
                let new = self.apply(old, op, value);
                let new = if inverts {
                    self.operate_with(BinaryOp::BitXor, new, -1)
                } else {
                    new
                };
                self.node(
                    ExprKind::Update {
                        place,
                        new,
                        yields_old,
                    },
                    ty,
                    span,
                )
            }
        }
    }

    /// A compound assignment to an atomic integer, if one instruction does it.
    pub fn atomic_assignment(
        &mut self,
        op: BinaryOp,
        place: ExprId,
        operand: ExprId,
        yields_old: bool,
    ) -> Option<ExprId> {
        let ty = self.ty(place);
        // Only an integer that fills its bytes wraps as the machine's operation does.
        let fills_bytes = || !ty.is(Ty::BOOL) && self.bit_width(place).is_none();
        let integers = || {
            self.types().is_integer(ty)
                && fills_bytes()
                && self.types().is_integer(self.ty(operand))
        };
        machine_op(op).filter(|_| ty.has(Quals::ATOMIC) && integers())?;
        let pointer = self.address_as(place, ty);
        let value = self.convert(operand, self.unsigned_like(ty));
        let fetch = FetchOp {
            op,
            inverts: false,
            yields_old,
        };
        let fetched = self.sharing(|this| this.fetch(pointer, fetch, value));
        Some(self.convert(fetched, ty))
    }
}
