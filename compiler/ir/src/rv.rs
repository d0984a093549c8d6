//! The table of opcodes: those of RV64GC, and of Zba, Zbb and Zbs.
//!
//! Each opcode means what the ISA manual says. The table holds what the compiler needs to know in
//! order to choose, check and print an instruction. It does not say what one computes: the
//! interpreter and the validator each have their own semantics.
//!
//! Some of the table is trusted: the register classes, `raises_flags`, the extensions and the
//! clobbered registers are part of the IR's contract. Only the compiler acts on the other properties, so a mistake there
//! can cost a proof but cannot make one.
//!
//! After `isel` every variable is `i64` or `f64`, the whole of a register, and addresses are plain
//! integers: any of them may access any escaped object. A slot is escaped if it is named anywhere
//! but as the base of a load or store.

use crate::{AtomicOp, Reg, RegSet, Type};
use std::ops::RangeInclusive;
use strum::{Display, EnumIter, EnumString};

/// The signed 12-bit constants that an I-type or S-type instruction can encode.
pub const IMMEDIATE_RANGE: RangeInclusive<i64> = -2048..=2047;

/// One row of the table: the properties of an [`RvOp`].
#[derive(Debug)]
pub struct Opcode {
    /// The name of the form that reads only registers, in assembly and in IR text.
    pub mnemonic: &'static str,
    /// The register class of the result, and of each argument.
    pub types: RegisterClasses,
    /// The form whose second operand is a constant, if there is one.
    pub immediate: Option<ImmediateForm>,
    /// It is an integer operation whose operands may be swapped.
    pub commutes: bool,
    /// The second operand is a shift amount, of which only the low bits count.
    pub shifts: bool,
    /// It ignores the upper 32 bits of its integer operands.
    pub reads_words: bool,
    /// The result is the sign extension of its low 32 bits.
    pub gives_word: bool,
    /// The result is 0 or 1.
    pub gives_bit: bool,
    /// It raises a floating-point exception flag on some operands. Moves and changes of sign never
    /// do, nor does the conversion of a 32-bit integer to a `double`, which is exact.
    pub raises_flags: bool,
    /// It rounds towards zero whatever the current rounding mode is.
    pub rounds_to_zero: bool,
    /// It has only its immediate form.
    pub needs_immediate: bool,
    /// It is part of Zba.
    pub zba: bool,
    /// It is part of Zbb.
    pub zbb: bool,
    /// It is part of Zbs.
    pub zbs: bool,
}

/// The class of a result and those of the arguments: `i64` for an integer register, and `f64` for
/// a floating-point one.
pub type RegisterClasses = (Type, &'static [Type]);

/// The variant of an opcode that holds its second operand in the instruction.
#[derive(Debug)]
pub struct ImmediateForm {
    /// Its name in assembly. IR text uses the name of the register form for both.
    pub mnemonic: &'static str,
    /// The constants that it can hold.
    pub range: RangeInclusive<i64>,
}

// Each is named for the result's class and then the arguments'.
const X_XX: RegisterClasses = (Type::I64, &[Type::I64, Type::I64]);
const X_X: RegisterClasses = (Type::I64, &[Type::I64]);
const X_FF: RegisterClasses = (Type::I64, &[Type::F64, Type::F64]);
const F_FF: RegisterClasses = (Type::F64, &[Type::F64, Type::F64]);
const X_F: RegisterClasses = (Type::I64, &[Type::F64]);
const F_X: RegisterClasses = (Type::F64, &[Type::I64]);
const F_F: RegisterClasses = (Type::F64, &[Type::F64]);

const fn signed(mnemonic: &'static str) -> Option<ImmediateForm> {
    let range = IMMEDIATE_RANGE;
    Some(ImmediateForm { mnemonic, range })
}

const fn amount(mnemonic: &'static str, max: i64) -> Option<ImmediateForm> {
    let range = 0..=max;
    Some(ImmediateForm { mnemonic, range })
}

/// A row before its columns are filled in, with none of the properties.
const BLANK: Opcode = Opcode {
    mnemonic: "",
    types: X_XX,
    immediate: None,
    commutes: false,
    shifts: false,
    reads_words: false,
    gives_word: false,
    gives_bit: false,
    raises_flags: false,
    rounds_to_zero: false,
    needs_immediate: false,
    zba: false,
    zbb: false,
    zbs: false,
};

/// Defines [`RvOp`] and its rows together, so that neither can lack an entry.
macro_rules! opcodes {
    ($($op:ident = $mnemonic:literal, $types:expr, $immediate:expr, [$($property:ident),*];)*) => {
        /// A machine operation on registers.
        ///
        /// The constant 0 may stand wherever an integer register is read. Where
        /// [`RvOp::immediates`] allows it, the second operand may be another constant, which
        /// selects the instruction's immediate form.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
        pub enum RvOp {
            $(#[doc = concat!("`", $mnemonic, "`")] #[strum(serialize = $mnemonic)] $op,)*
        }

        static OPCODES: &[Opcode] = &[$(Opcode {
            mnemonic: $mnemonic,
            types: $types,
            immediate: $immediate,
            $($property: true,)*
            ..BLANK
        }),*];
    };
}

opcodes! {
    Add     = "add",       X_XX, signed("addi"),      [commutes];
    Sub     = "sub",       X_XX, None,                [];
    Sll     = "sll",       X_XX, amount("slli", 63),  [shifts];
    Slt     = "slt",       X_XX, signed("slti"),      [gives_bit];
    Sltu    = "sltu",      X_XX, signed("sltiu"),     [gives_bit];
    Xor     = "xor",       X_XX, signed("xori"),      [commutes];
    Srl     = "srl",       X_XX, amount("srli", 63),  [shifts];
    Sra     = "sra",       X_XX, amount("srai", 63),  [shifts];
    Or      = "or",        X_XX, signed("ori"),       [commutes];
    And     = "and",       X_XX, signed("andi"),      [commutes];
    Addw    = "addw",      X_XX, signed("addiw"),     [reads_words, gives_word, commutes];
    Subw    = "subw",      X_XX, None,                [reads_words, gives_word];
    Sllw    = "sllw",      X_XX, amount("slliw", 31), [reads_words, gives_word, shifts];
    Srlw    = "srlw",      X_XX, amount("srliw", 31), [reads_words, gives_word, shifts];
    Sraw    = "sraw",      X_XX, amount("sraiw", 31), [reads_words, gives_word, shifts];
    Mul     = "mul",       X_XX, None,                [commutes];
    Mulh    = "mulh",      X_XX, None,                [commutes];
    Mulhu   = "mulhu",     X_XX, None,                [commutes];
    Div     = "div",       X_XX, None,                [];
    Divu    = "divu",      X_XX, None,                [];
    Rem     = "rem",       X_XX, None,                [];
    Remu    = "remu",      X_XX, None,                [];
    Mulw    = "mulw",      X_XX, None,                [reads_words, gives_word, commutes];
    Divw    = "divw",      X_XX, None,                [reads_words, gives_word];
    Divuw   = "divuw",     X_XX, None,                [reads_words, gives_word];
    Remw    = "remw",      X_XX, None,                [reads_words, gives_word];
    Remuw   = "remuw",     X_XX, None,                [reads_words, gives_word];
    FaddS   = "fadd.s",    F_FF, None,                [raises_flags];
    FaddD   = "fadd.d",    F_FF, None,                [raises_flags];
    FsubS   = "fsub.s",    F_FF, None,                [raises_flags];
    FsubD   = "fsub.d",    F_FF, None,                [raises_flags];
    FmulS   = "fmul.s",    F_FF, None,                [raises_flags];
    FmulD   = "fmul.d",    F_FF, None,                [raises_flags];
    FdivS   = "fdiv.s",    F_FF, None,                [raises_flags];
    FdivD   = "fdiv.d",    F_FF, None,                [raises_flags];
    FnegS   = "fneg.s",    F_F,  None,                [];
    FnegD   = "fneg.d",    F_F,  None,                [];
    FabsS   = "fabs.s",    F_F,  None,                [];
    FabsD   = "fabs.d",    F_F,  None,                [];
    FsqrtS  = "fsqrt.s",   F_F,  None,                [raises_flags];
    FsqrtD  = "fsqrt.d",   F_F,  None,                [raises_flags];
    FeqS    = "feq.s",     X_FF, None,                [raises_flags, gives_bit];
    FeqD    = "feq.d",     X_FF, None,                [raises_flags, gives_bit];
    FltS    = "flt.s",     X_FF, None,                [raises_flags, gives_bit];
    FltD    = "flt.d",     X_FF, None,                [raises_flags, gives_bit];
    FleS    = "fle.s",     X_FF, None,                [raises_flags, gives_bit];
    FleD    = "fle.d",     X_FF, None,                [raises_flags, gives_bit];
    FcvtWS  = "fcvt.w.s",  X_F,  None,                [raises_flags, gives_word, rounds_to_zero];
    FcvtWD  = "fcvt.w.d",  X_F,  None,                [raises_flags, gives_word, rounds_to_zero];
    FcvtWuS = "fcvt.wu.s", X_F,  None,                [raises_flags, gives_word, rounds_to_zero];
    FcvtWuD = "fcvt.wu.d", X_F,  None,                [raises_flags, gives_word, rounds_to_zero];
    FcvtLS  = "fcvt.l.s",  X_F,  None,                [raises_flags, rounds_to_zero];
    FcvtLD  = "fcvt.l.d",  X_F,  None,                [raises_flags, rounds_to_zero];
    FcvtLuS = "fcvt.lu.s", X_F,  None,                [raises_flags, rounds_to_zero];
    FcvtLuD = "fcvt.lu.d", X_F,  None,                [raises_flags, rounds_to_zero];
    FcvtSW  = "fcvt.s.w",  F_X,  None,                [raises_flags, reads_words];
    FcvtDW  = "fcvt.d.w",  F_X,  None,                [reads_words];
    FcvtSWu = "fcvt.s.wu", F_X,  None,                [raises_flags, reads_words];
    FcvtDWu = "fcvt.d.wu", F_X,  None,                [reads_words];
    FcvtSL  = "fcvt.s.l",  F_X,  None,                [raises_flags];
    FcvtDL  = "fcvt.d.l",  F_X,  None,                [raises_flags];
    FcvtSLu = "fcvt.s.lu", F_X,  None,                [raises_flags];
    FcvtDLu = "fcvt.d.lu", F_X,  None,                [raises_flags];
    FcvtSD  = "fcvt.s.d",  F_F,  None,                [raises_flags];
    FcvtDS  = "fcvt.d.s",  F_F,  None,                [raises_flags];
    FmvXW   = "fmv.x.w",   X_F,  None,                [gives_word];
    FmvXD   = "fmv.x.d",   X_F,  None,                [];
    FmvWX   = "fmv.w.x",   F_X,  None,                [reads_words];
    FmvDX   = "fmv.d.x",   F_X,  None,                [];

    AddUw    = "add.uw",    X_XX, None,                  [zba];
    Sh1add   = "sh1add",    X_XX, None,                  [zba];
    Sh2add   = "sh2add",    X_XX, None,                  [zba];
    Sh3add   = "sh3add",    X_XX, None,                  [zba];
    Sh1addUw = "sh1add.uw", X_XX, None,                  [zba];
    Sh2addUw = "sh2add.uw", X_XX, None,                  [zba];
    Sh3addUw = "sh3add.uw", X_XX, None,                  [zba];
    SllUw    = "slli.uw",   X_XX, amount("slli.uw", 63), [zba, shifts, reads_words, needs_immediate];
    Andn     = "andn",      X_XX, None,                  [zbb];
    Orn      = "orn",       X_XX, None,                  [zbb];
    Xnor     = "xnor",      X_XX, None,                  [zbb, commutes];
    Min      = "min",       X_XX, None,                  [zbb, commutes];
    Minu     = "minu",      X_XX, None,                  [zbb, commutes];
    Max      = "max",       X_XX, None,                  [zbb, commutes];
    Maxu     = "maxu",      X_XX, None,                  [zbb, commutes];
    Rol      = "rol",       X_XX, None,                  [zbb, shifts];
    Ror      = "ror",       X_XX, amount("rori", 63),    [zbb, shifts];
    Rolw     = "rolw",      X_XX, None,                  [zbb, shifts, reads_words, gives_word];
    Rorw     = "rorw",      X_XX, amount("roriw", 31),   [zbb, shifts, reads_words, gives_word];
    Clz      = "clz",       X_X,  None,                  [zbb];
    Ctz      = "ctz",       X_X,  None,                  [zbb];
    Cpop     = "cpop",      X_X,  None,                  [zbb];
    Clzw     = "clzw",      X_X,  None,                  [zbb, reads_words, gives_word];
    Ctzw     = "ctzw",      X_X,  None,                  [zbb, reads_words, gives_word];
    Cpopw    = "cpopw",     X_X,  None,                  [zbb, reads_words, gives_word];
    SextB    = "sext.b",    X_X,  None,                  [zbb, reads_words, gives_word];
    SextH    = "sext.h",    X_X,  None,                  [zbb, reads_words, gives_word];
    ZextH    = "zext.h",    X_X,  None,                  [zbb, reads_words, gives_word];
    Rev8     = "rev8",      X_X,  None,                  [zbb];
    Bclr     = "bclr",      X_XX, amount("bclri", 63),   [zbs, shifts];
    Bext     = "bext",      X_XX, amount("bexti", 63),   [zbs, shifts, gives_bit];
    Binv     = "binv",      X_XX, amount("binvi", 63),   [zbs, shifts];
    Bset     = "bset",      X_XX, amount("bseti", 63),   [zbs, shifts];
}

impl RvOp {
    /// Its row of the table.
    #[inline]
    pub fn info(self) -> &'static Opcode {
        &OPCODES[self as usize]
    }

    /// The register class of the result and of each argument.
    #[inline]
    pub fn types(self) -> RegisterClasses {
        self.info().types
    }

    /// The constants that the second operand may be, if the opcode has an immediate form.
    #[inline]
    pub fn immediates(self) -> Option<RangeInclusive<i64>> {
        Some(self.info().immediate.as_ref()?.range.clone())
    }
}

/// Defines an enum of loads or of stores, each with its mnemonic and the type that it has in
/// memory.
macro_rules! accesses {
    ($(#[$doc:meta])* $name:ident { $($op:ident = $mnemonic:literal, $ty:ident;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
        pub enum $name {
            $(#[doc = concat!("`", $mnemonic, "`")] #[strum(serialize = $mnemonic)] $op,)*
        }

        impl $name {
            /// The type in memory.
            #[inline]
            pub const fn ty(self) -> Type {
                match self {
                    $($name::$op => Type::$ty,)*
                }
            }
        }
    };
}

accesses! {
    /// A machine load. One whose name ends in `u` zero-extends, and the other integer ones
    /// sign-extend.
    RvLoad {
        Lb  = "lb",  I8;
        Lbu = "lbu", I8;
        Lh  = "lh",  I16;
        Lhu = "lhu", I16;
        Lw  = "lw",  I32;
        Lwu = "lwu", I32;
        Ld  = "ld",  I64;
        Flw = "flw", F32;
        Fld = "fld", F64;
    }
}

accesses! {
    /// A machine store, which writes the low bytes of a register.
    RvStore {
        Sb  = "sb",  I8;
        Sh  = "sh",  I16;
        Sw  = "sw",  I32;
        Sd  = "sd",  I64;
        Fsw = "fsw", F32;
        Fsd = "fsd", F64;
    }
}

/// The condition of a machine branch, which compares two whole integer registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum RvCond {
    /// `a == b`
    Beq,
    /// `a != b`
    Bne,
    /// `a < b`, signed.
    Blt,
    /// `a >= b`, signed.
    Bge,
    /// `a < b`, unsigned.
    Bltu,
    /// `a >= b`, unsigned.
    Bgeu,
}

impl RvCond {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> RvCond {
        match self {
            RvCond::Beq => RvCond::Bne,
            RvCond::Bne => RvCond::Beq,
            RvCond::Blt => RvCond::Bge,
            RvCond::Bge => RvCond::Blt,
            RvCond::Bltu => RvCond::Bgeu,
            RvCond::Bgeu => RvCond::Bltu,
        }
    }
}

impl AtomicOp {
    /// Whether the machine has no one instruction for it on this type, so that it takes an
    /// `lr`/`sc` loop.
    pub const fn needs_loop(self, ty: Type) -> bool {
        match self {
            AtomicOp::Load | AtomicOp::Store => false,
            AtomicOp::CompareSwap => true,
            _ => ty.bytes() < 4,
        }
    }
}

/// The registers that an atomic read-modify-write overwrites when it becomes an `lr`/`sc` loop.
pub struct AtomicTemporaries {
    /// The address of the aligned word.
    pub address: Reg,
    /// The position of the field in that word, in bits.
    pub shift: Reg,
    /// The bits of the field.
    pub mask: Reg,
    /// The value to combine with the field, moved to its position.
    pub operand: Reg,
    /// What a compare-and-swap expects, moved likewise.
    pub expected: Reg,
    /// The only two that the loop needs for a whole word or doubleword.
    pub scratch: [Reg; 2],
}

impl AtomicTemporaries {
    /// `t0` to `t6`.
    pub const REGISTERS: AtomicTemporaries = AtomicTemporaries {
        address: Reg::x(5),
        shift: Reg::x(6),
        mask: Reg::x(7),
        operand: Reg::x(28),
        expected: Reg::x(29),
        scratch: [Reg::SECOND_SCRATCH, Reg::SCRATCH],
    };

    /// Those that an operation on this type overwrites. The machine has no atomics on a byte or a
    /// halfword, so such a field is changed inside its word, which takes them all.
    pub fn clobbered(&self, ty: Type) -> RegSet {
        let field = [
            self.address,
            self.shift,
            self.mask,
            self.operand,
            self.expected,
        ];
        let field = field.into_iter().filter(|_| ty.bytes() < 4);
        field.chain(self.scratch).collect()
    }
}
