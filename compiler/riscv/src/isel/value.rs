//! Turns old operands into machine operands: extended as a use needs them, and in a register if it
//! needs that.
//!
//! Constants and extensions are shared between nearby uses, and are computed outside the loops that
//! use them. For a constant that costs nothing when registers run out, since the allocator
//! rematerialises it and does not spill it.

use super::{KnownExtension, Selector, ZERO, class, int, is_immediate};
use crate::target::symbol::Addressing;
use vouch_ir::{Block, EntityRef, Helper, Op, Operand, RvOp, Type};

/// The upper half of a float register that holds an `f32`.
const NAN_BOX: u64 = 0xffff_ffff << 32;

/// Beyond this, an offset is added at run time, lest the sum fall outside what `auipc` reaches.
const MAX_SYMBOL_OFFSET: u64 = 1 << 24;

/// A value that is computed once for all its nearby uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Derived {
    Constant(Operand),
    Extension {
        value: Operand,
        bits: u32,
        signed: bool,
    },
    Offset(Operand, i64),
}

/// A value is shared for at most this many instructions, which bounds the allocator's work.
const MAX_SHARED_DISTANCE: u32 = 100;

/// Far fewer constants than this can stay in registers through a loop.
const MAX_HOISTED: usize = 96;

/// A value that has been made, and where.
#[derive(Clone, Copy)]
pub struct Available {
    value: Operand,
    block: Block,
    region: u32,
    clock: u32,
}

impl Selector<'_> {
    /// A machine operand that has the value in its low bits.
    pub(super) fn low(&self, operand: Operand) -> Operand {
        let has_floats = self.target.extensions.float;
        match operand {
            Operand::Var(var) => self.values[var.index()],
            Operand::Const(Type::F32, bits) if has_floats => {
                Operand::Const(Type::F64, NAN_BOX | bits)
            }
            Operand::Const(Type::F64, _) if has_floats => operand,
            _ => operand.as_signed().map_or(operand, int),
        }
    }

    /// The value of an integer that is constant, sign-extended from its type.
    pub(super) fn constant(&self, operand: Operand) -> Option<i64> {
        Operand::int(self.source.ty(operand), self.low(operand).as_signed()?).as_signed()
    }

    pub(super) fn halves(&self, operand: Operand) -> [Operand; 2] {
        let var = operand.as_var().expect("an f128 is always a variable");
        [self.values[var.index()], self.high_halves[&var]]
    }

    pub(super) fn known_of(&self, value: Operand) -> KnownExtension {
        match value {
            Operand::Var(var) => self.known[var],
            _ => value
                .as_signed()
                .map_or_else(KnownExtension::default, KnownExtension::of_constant),
        }
    }

    /// Whether [`Self::extended`] would take no instruction.
    pub(super) fn extends_freely(&self, operand: Operand, signed: bool) -> bool {
        let value = self.low(operand);
        matches!(value, Operand::Const(..))
            || self
                .known_of(value)
                .is_extended(self.source.ty(operand).bits(), signed)
    }

    /// An integer or a pointer, extended to 64 bits.
    pub(super) fn extended(&mut self, operand: Operand, signed: bool) -> Operand {
        let value = self.low(operand);
        let bits = self.source.ty(operand).bits();
        if self.extends_freely(operand, signed) {
            return self.extend(value, bits, signed);
        }
        let key = Derived::Extension {
            value,
            bits,
            signed,
        };
        self.shared(key, self.cheaper_home(operand), |this| {
            this.extend(value, bits, signed)
        })
    }

    /// The block that defines an old variable, if it is another and runs no more often.
    pub(super) fn cheaper_home(&self, operand: Operand) -> Option<Block> {
        let home = self.source.home(operand.as_var()?)?;
        (home != self.origin && self.cfg.frequency(home) <= self.cfg.frequency(self.origin))
            .then_some(home)
    }

    /// The extension of the low `bits` of a machine operand.
    pub(super) fn extend(&mut self, value: Operand, bits: u32, signed: bool) -> Operand {
        if self.known_of(value).is_extended(bits, signed) {
            return value;
        }
        let unused = 64 - bits;
        let mask = (u64::MAX >> unused) as i64;
        match (value.as_signed(), signed) {
            (Some(constant), true) => int(constant << unused >> unused),
            (Some(constant), false) => int(constant & mask),
            (None, true) if bits == 32 => self.rv(RvOp::Addw, value, ZERO),
            (None, _) if let Some(extended) = self.extend_at_once(value, bits, signed) => extended,
            (None, false) if is_immediate(mask) || self.preheader.is_some() => {
                self.rv(RvOp::And, value, int(mask))
            }
            (None, _) => {
                let raised = self.rv(RvOp::Sll, value, int(unused.into()));
                self.rv(
                    if signed { RvOp::Sra } else { RvOp::Srl },
                    raised,
                    int(unused.into()),
                )
            }
        }
    }

    /// The machine operand as a variable, or as the constant 0 that stands for the zero register.
    pub(super) fn register(&mut self, value: Operand) -> Operand {
        if value == ZERO {
            value
        } else {
            self.variable(value)
        }
    }

    pub(super) fn variable(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Var(_) => value,
            _ => {
                let key = Derived::Constant(value);
                let has_room = |&home: &Block| {
                    self.lowered[home].hoisted.len() < MAX_HOISTED
                        || self.hoisted.contains_key(&(key, home))
                };
                self.shared(key, self.preheader.filter(has_room), |this| {
                    this.materialise(value)
                })
            }
        }
    }

    /// The machine operand as a copy, a phi or a call may have it.
    pub(super) fn movable(&mut self, value: Operand) -> Operand {
        if self.is_movable(value) {
            value
        } else {
            self.variable(value)
        }
    }

    pub(super) fn is_movable(&self, value: Operand) -> bool {
        let Operand::Global(symbol, offset) = value else {
            return true;
        };
        match Addressing::of(self.globals, symbol) {
            Addressing::Direct => offset.unsigned_abs() < MAX_SYMBOL_OFFSET,
            Addressing::Got | Addressing::LocalExec | Addressing::InitialExec => offset == 0,
            Addressing::GlobalDynamic => false,
        }
    }

    fn materialise(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Global(_, 0) if !self.is_movable(value) => {
                self.helper(Helper::TlsAddress, &[value])[0]
            }
            Operand::Global(symbol, offset) if !self.is_movable(value) => {
                self.rv(RvOp::Add, Operand::Global(symbol, 0), int(offset))
            }
            _ => self.compute(
                Op::Copy,
                class(self.source.ty(value)),
                self.known_of(value),
                &[value],
            ),
        }
    }

    /// The value that `make` computes, reused if it is available. Otherwise it is computed at the
    /// end of `home`, an old block that dominates this one, or here if there is no `home`.
    pub(super) fn shared(
        &mut self,
        key: Derived,
        home: Option<Block>,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let is_available = |made: &&Available| {
            made.region == self.region
                && (made.block == self.origin || self.clock - made.clock <= MAX_SHARED_DISTANCE)
                && self.cfg.dominators().dominates(made.block, self.origin)
        };
        let value = match (self.available.get(&key).filter(is_available), home) {
            (Some(made), _) => made.value,
            (None, Some(home)) => self.hoist(key, home, make),
            (None, None) => {
                let value = make(self);
                self.available.insert(
                    key,
                    Available {
                        value,
                        block: self.origin,
                        region: self.region,
                        clock: self.clock,
                    },
                );
                value
            }
        };
        self.latest = None;
        value
    }

    fn hoist(
        &mut self,
        key: Derived,
        home: Block,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        if let Some(&value) = self.hoisted.get(&(key, home)) {
            return value;
        }
        // Nothing that is available here is available there, nor the other back edge.
        let preheader = self.preheader.take();
        let available = std::mem::take(&mut self.available);
        std::mem::swap(&mut self.code, &mut self.lowered[home].hoisted);
        let value = make(self);
        std::mem::swap(&mut self.code, &mut self.lowered[home].hoisted);
        self.preheader = preheader;
        self.available = available;
        self.hoisted.insert((key, home), value);
        value
    }
}
