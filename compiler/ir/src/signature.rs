//! Signatures, and the registers and stack words that their values are passed in.
//!
//! This is the second half of the LP64D calling convention of the RISC-V ELF psABI. The front end
//! has done the first, by splitting every C argument into scalars of at most 64 bits: `long double`
//! and `__int128` are two `i64`, a small struct is its flattened fields or its words, and a large
//! one is a pointer to a copy. Under LP64 it has also made each float an integer.

use crate::{Reg, Type};

/// What the bits of a register or stack word above a narrow value hold. An `f32` in a float
/// register is NaN-boxed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    /// Anything.
    #[default]
    None,
    /// Copies of the value's top bit.
    Sign,
    /// Zeros.
    Zero,
}

/// A scalar parameter or result, which takes one register or one stack word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AbiValue {
    /// Never `f128`.
    pub ty: Type,
    /// What the sender must put above a narrow integer, and the receiver may rely on.
    pub extension: Extension,
    /// The first half of a value aligned to 16 bytes: aligned on the stack, and in an even register
    /// if variadic.
    pub starts_aligned_pair: bool,
}

impl AbiValue {
    /// A value that does not start an aligned pair.
    pub const fn new(ty: Type, extension: Extension) -> AbiValue {
        AbiValue {
            ty,
            extension,
            starts_aligned_pair: false,
        }
    }
}

/// The scalars that a function, or one call, takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// At a call, this includes the variadic arguments.
    pub params: Vec<AbiValue>,
    /// At most two.
    pub results: Vec<AbiValue>,
    /// For a variadic function, how many of `params` are fixed.
    pub fixed_params: Option<usize>,
    /// The call may return again later, as `setjmp` does: memory is then as it is at that time,
    /// virtual variables and callee-saved registers are as they were at the call, and variables on
    /// the stack keep what was last written.
    pub returns_twice: bool,
}

/// Where the calling convention puts a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AbiLocation {
    /// One of `a0` to `a7` and `fa0` to `fa7`.
    Reg(Reg),
    /// An 8-byte word at this offset from `sp` at the call.
    Stack(u32),
}

/// Gives each argument of a call its location, from left to right.
#[derive(Clone, Copy, Debug, Default)]
pub struct AbiAssigner {
    /// How many of `a0` to `a7` are taken or skipped.
    pub used_int_regs: u8,
    /// How many of `fa0` to `fa7` are taken.
    pub used_float_regs: u8,
    /// The size of the arguments on the stack, padding included.
    pub stack_bytes: u32,
}

impl AbiAssigner {
    /// How many argument registers each class has.
    pub const ARGUMENT_REGS: u8 = 8;
    const FIRST_ARGUMENT_REG: u8 = 10;

    /// The location of the next argument. A float takes an integer register if it is variadic, or
    /// if no floating-point register is left.
    pub fn assign(&mut self, value: AbiValue, variadic: bool) -> AbiLocation {
        if value.ty.is_float() && !variadic && self.used_float_regs < Self::ARGUMENT_REGS {
            self.used_float_regs += 1;
            return AbiLocation::Reg(Reg::f(Self::FIRST_ARGUMENT_REG + self.used_float_regs - 1));
        }
        if value.starts_aligned_pair && variadic {
            self.used_int_regs = self.used_int_regs.next_multiple_of(2);
        }
        if self.used_int_regs < Self::ARGUMENT_REGS {
            self.used_int_regs += 1;
            return AbiLocation::Reg(Reg::x(Self::FIRST_ARGUMENT_REG + self.used_int_regs - 1));
        }
        let offset = self
            .stack_bytes
            .next_multiple_of(if value.starts_aligned_pair { 16 } else { 8 });
        self.stack_bytes = offset + 8;
        AbiLocation::Stack(offset)
    }

    /// The integer argument registers that are still free: those that a variadic function saves.
    pub fn free_int_regs(&self) -> impl ExactSizeIterator<Item = Reg> + use<> {
        (self.used_int_regs..Self::ARGUMENT_REGS)
            .map(|index| Reg::x(Self::FIRST_ARGUMENT_REG + index))
    }

    /// Where the first variadic argument lies, from `sp` at entry, once the free registers are
    /// saved just below it.
    pub fn variadic_offset(&self) -> i64 {
        i64::from(self.stack_bytes) - 8 * self.free_int_regs().len() as i64
    }
}

impl Signature {
    /// The location of each parameter, and the assigner after the last, which tells what they use
    /// up.
    pub fn param_locations(&self) -> (Vec<AbiLocation>, AbiAssigner) {
        let mut assigner = AbiAssigner::default();
        let fixed = self.fixed_params.unwrap_or(usize::MAX);
        let locations = self
            .params
            .iter()
            .enumerate()
            .map(|(index, &value)| assigner.assign(value, index >= fixed));
        (locations.collect(), assigner)
    }

    /// The register of each result.
    pub fn result_locations(&self) -> Vec<AbiLocation> {
        let mut assigner = AbiAssigner::default();
        self.results
            .iter()
            .map(|&value| assigner.assign(value, false))
            .collect()
    }
}
