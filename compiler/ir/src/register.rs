//! The physical registers, and the sets of them that the calling convention names.

use crate::{EntityRef, Type, Var};

/// A physical register. `x0` to `x31` have the indices 0 to 31, and `f0` to `f31` have 32 to 63.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u8);

const NAMES: [&str; Reg::COUNT] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6", "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1",
    "fa2", "fa3", "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8",
    "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];

impl Reg {
    /// The number of registers in both classes together.
    pub const COUNT: usize = 64;
    /// `zero`, which IR spells as the constant 0.
    pub const ZERO: Reg = Reg::x(0);
    /// The thread pointer.
    pub const TP: Reg = Reg::x(4);
    /// The return address.
    pub const RA: Reg = Reg::x(1);
    /// The stack pointer.
    pub const SP: Reg = Reg::x(2);
    /// `s0`. It holds the entry value of `sp` in a function that has a [`crate::StackOp`].
    pub const FP: Reg = Reg::x(8);
    /// `t6`, which instructions that become several may overwrite: see
    /// [`crate::Function::clobbers`].
    pub const SCRATCH: Reg = Reg::x(31);
    /// `t5`, for the sequences that need another: jump tables and atomics.
    pub const SECOND_SCRATCH: Reg = Reg::x(30);
    /// `ft11`. Like `t6` it is never allocated, so the passes after `regalloc` may use it.
    pub const FLOAT_SCRATCH: Reg = Reg::f(31);

    /// The integer register with this number, which must be below 32.
    pub const fn x(number: u8) -> Reg {
        assert!(number < 32);
        Reg(number)
    }

    /// The floating-point register with this number, which must be below 32.
    pub const fn f(number: u8) -> Reg {
        assert!(number < 32);
        Reg(32 + number)
    }

    /// The register with this ABI name, such as `a0`. Names such as `x10` are not known.
    pub fn named(name: &str) -> Option<Reg> {
        NAMES
            .iter()
            .position(|&known| known == name)
            .map(|index| Reg(index as u8))
    }

    /// Its ABI name.
    pub const fn name(self) -> &'static str {
        NAMES[self.index()]
    }

    /// A number below [`Self::COUNT`], for tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is one of `f0` to `f31`.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// The type of the whole register: `i64` or `f64`.
    pub const fn ty(self) -> Type {
        if self.is_float() {
            Type::F64
        } else {
            Type::I64
        }
    }

    /// The variable that stands for it in every function.
    pub fn var(self) -> Var {
        Var::new(self.index())
    }
}

impl Var {
    /// The physical register that this variable is, if it is one.
    pub fn reg(self) -> Option<Reg> {
        (self.index() < Reg::COUNT).then(|| Reg(self.index() as u8))
    }
}

/// A set of physical registers, with a bit for each [`Reg::index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u64);

impl RegSet {
    /// No register.
    pub const EMPTY: RegSet = RegSet(0);
    /// Every register of both classes, reserved ones included.
    pub const ALL: RegSet = RegSet(u64::MAX);
    /// `f0` to `f31`.
    pub const FLOAT: RegSet = RegSet(u64::MAX << 32);
    /// `zero`, `gp` and `tp`, which no instruction names. The constant 0 stands for `zero`.
    pub const RESERVED: RegSet = RegSet(0b1_1001);
    /// `s0` to `s11` and `fs0` to `fs11`.
    pub const CALLEE_SAVED: RegSet = RegSet(0x0ffc_0300_0ffc_0300);
    /// `ra`, the temporaries and the argument registers.
    pub const CALLER_SAVED: RegSet = RegSet::ALL
        .minus(RegSet::CALLEE_SAVED)
        .minus(RegSet::RESERVED)
        .without(Reg::SP);

    /// This set and `reg`.
    pub const fn with(self, reg: Reg) -> RegSet {
        RegSet(self.0 | 1 << reg.0)
    }

    /// This set less `reg`.
    pub const fn without(self, reg: Reg) -> RegSet {
        RegSet(self.0 & !(1 << reg.0))
    }

    /// The registers in either set.
    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    /// The registers in this set that are not in `other`.
    pub const fn minus(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    /// Whether `reg` is a member.
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 == 1
    }

    /// The members, by increasing index.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        regs.into_iter().fold(RegSet::EMPTY, RegSet::with)
    }
}
