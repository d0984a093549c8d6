//! Every weight, percentage and size that shapes a C program. The first choice of a table is its
//! simplest, and its weights add up to no more than 256.

use super::constant::Constant;
use super::data::Storage;
use super::expression::{Condition, FloatForm, IntegerForm};
use super::facts::Fact;
use super::function::{Callee, FunctionKind, Passing};
use super::kernel::KernelShape;
use super::scalar::Scalar::{self, *};
use super::skeleton::Family;
use super::statement::Statement;
use crate::Feature;
use std::ops::RangeInclusive;

type Weights<T> = &'static [(usize, T)];
type Count = RangeInclusive<usize>;

// How many there are of each thing, and limits.

pub const RECORDS: Count = 0..=2;
pub const FIELDS: Count = 1..=4;
pub const GLOBALS: Count = 2..=5;
pub const FUNCTIONS: Count = 2..=3;
pub const CALLS_FROM_MAIN: Count = 2..=3;
pub const PARAMETERS: Count = 1..=4;
/// Enough to pass some on the stack.
pub const MANY_PARAMETERS: Count = 9..=13;
pub const LOCALS: Count = 1..=3;
/// More than there are callee-saved registers.
pub const HIGH_PRESSURE_LOCALS: Count = 13..=18;
pub const BODY_STATEMENTS: Count = 3..=6;
pub const BLOCK_STATEMENTS: Count = 1..=2;
/// Past this many statements, a function gets no more that nest.
pub const STATEMENT_BUDGET: usize = 12;
pub const NESTING: usize = 3;
pub const EXPRESSION_DEPTH: Count = 1..=2;
pub const ARRAY_LENGTH: Count = 1..=5;
pub const TRIP_COUNT: Count = 2..=5;
pub const CASES: Count = 2..=8;
pub const LABELS: Count = 2..=3;
pub const ROTATED: Count = 2..=4;
pub const EARLY_RETURNS: Count = 1..=2;
pub const KERNEL_CALLS: Count = 2..=4;
pub const ACCESSES: Count = 3..=6;
pub const STATES: Count = 3..=4;
pub const MEMBER_LENGTH: Count = 1..=3;
/// Of a larger object, only so many are observed.
pub const SAMPLED_SCALARS: usize = 4;
pub const RECURSION_DEPTH: usize = 3;
/// No call is made that could run more statements than this, over all the iterations around it.
pub const CALL_COST: usize = 1000;

// How often each thing happens, in percent.
pub const EARLY_LEAF: usize = 15;
pub const CONSTANT_LEAF: usize = 15;
pub const CONVERTED_LEAF: usize = 25;
pub const FAVOURITE_TYPE: usize = 45;
pub const SAME_PLACE: usize = 10;
pub const TENTATIVE: usize = 8;
pub const PACKED: usize = 25;
pub const BIT_FIELD: usize = 35;
pub const ARRAY_FIELD: usize = 15;
pub const ELSE: usize = 50;
pub const DEFAULT_CASE: usize = 70;
pub const FALL_THROUGH: usize = 25;
pub const DENSE_SWITCH: usize = 60;
pub const COMPOUND_ASSIGNMENT: usize = 55;
pub const ASSIGNMENT_VALUE: usize = 20;
pub const FLOAT_FACTOR: usize = 20;
pub const BARE_OPERAND: usize = 60;
pub const IMPLICIT_CONVERSION: usize = 20;
pub const ABSOLUTE_VALUE: usize = 50;
/// Of the statements that may nest.
pub const SKELETON: usize = 20;
/// To link and load the C library doubles a program's cost, so what needs it is gathered in few.
pub const HOSTED: usize = 16;
/// Of the skeletons in such a program.
pub const HOSTED_SKELETON: usize = 50;
pub const SKELETON_IN_MAIN: usize = 50;
pub const STATEMENT_IN_SKELETON: usize = 30;
pub const CONSTANT_OPERAND: usize = 40;
/// Keeps a signed operation's own opcode, with operands too small to overflow, instead of going
/// through unsigned.
pub const SIGNED_OPERATION: usize = 60;
pub const PRINTED: usize = 50;
pub const SHARED_SIGNATURE: usize = 30;
pub const HAS_MANY_PARAMETERS: usize = 15;
pub const VARIADIC: usize = 25;
pub const RECORD_RESULT: usize = 25;
pub const LAGGING_COPY: usize = 30;
pub const ROTATING_LOOP: usize = 35;
pub const COMPUTED_GOTO: usize = 40;
pub const KERNEL: usize = 60;
/// Otherwise it may be inlined, and its count becomes a constant.
pub const KERNEL_NOT_INLINED: usize = 85;
pub const CONSTANT_COUNT: usize = 15;
pub const BIG_ENDIAN: usize = 25;
/// `main` feeds the other functions their boundary values.
pub const CONSTANT_LEAF_IN_MAIN: usize = 85;

// Aggregates and their initialisers, in percent.
pub const UNION: usize = 20;
pub const EMPTY: usize = 6;
pub const NESTED: usize = 25;
pub const ANONYMOUS: usize = 15;
pub const NARROW_MEMBER: usize = 30;
/// Each struct has one of these, so that some have long runs of bit-fields.
pub const BIT_FIELD_SHARES: &[usize] = &[10, 45, 85];
pub const MEMBER_ATTRIBUTE: usize = 10;
pub const TYPE_ATTRIBUTE: usize = 25;
pub const PRAGMA_PACK: usize = 35;
pub const DESIGNATED: usize = 35;
pub const ELIDED_BRACES: usize = 30;
pub const RANGE: usize = 40;
pub const STRING: usize = 40;
pub const PASSED: usize = 35;

// Programs of facts.
pub const FACT_FUNCTIONS: usize = 14;
pub const TOPICS_IN_FUNCTION: usize = 8;
pub const FACTS: Weights<Fact> = &[(16, Fact::Skeleton), (4, Fact::Layout), (2, Fact::Code)];
pub const RENUMBERED_LINE: Count = 1..=30000;
pub const INPUTS: usize = 5;
pub const CONSTANT_LEAF_IN_FACTS: usize = 60;
pub const MEMBERS: Count = 1..=6;
pub const LAYOUT_DEPTH: Count = 0..=2;
pub const CONSTANT_DEPTH: Count = 1..=3;
pub const CONDITION_DEPTH: usize = 3;
pub const MACRO_TOKENS: Count = 0..=3;
pub const STRING_PIECES: Count = 1..=2;
pub const STRING_LENGTH: Count = 0..=5;
pub const MULTICHARACTER: usize = 30;
pub const AUTOMATIC_COPY: usize = 40;

// Choices by weight, and the percentages that choose between two tables.
pub const INTEGERS: Weights<Scalar> = &[
    (18, I32),
    (18, U32),
    (12, I64),
    (14, U64),
    (5, I8),
    (4, U8),
    (5, I16),
    (6, U16),
    (3, Bool),
    (2, Char),
    (2, LongLong),
    (2, UnsignedLongLong),
    (1, SignedEnum),
    (1, UnsignedEnum),
    (3, I128),
    (3, U128),
];
/// Its first eleven are `STANDARD_INTEGERS`, and all but its last are `COUNTING_INTEGERS`.
pub const EVEN_INTEGERS: Weights<Scalar> = &[
    (2, I32),
    (2, U32),
    (2, I64),
    (2, U64),
    (2, I8),
    (2, U8),
    (2, I16),
    (2, U16),
    (1, Char),
    (1, LongLong),
    (1, UnsignedLongLong),
    (1, SignedEnum),
    (1, UnsignedEnum),
    (2, I128),
    (2, U128),
    (1, Bool),
];
pub const STANDARD_INTEGERS: Weights<Scalar> = EVEN_INTEGERS.split_at(11).0;
pub const COUNTING_INTEGERS: Weights<Scalar> = EVEN_INTEGERS.split_at(EVEN_INTEGERS.len() - 1).0;
pub const NARROW_INTEGERS: Weights<Scalar> = &[(3, Char), (1, I8), (1, I16)];
pub const SWITCH_TYPES: Weights<Scalar> = &[
    (2, I32),
    (2, U32),
    (2, I64),
    (2, U64),
    (2, I8),
    (2, U16),
    (1, Char),
    (1, SignedEnum),
    (1, I128),
];
pub const FLOATS: Weights<Scalar> = &[(5, F64), (4, F32), (1, F128)];
pub const FLOAT: usize = 25;
/// In place of `FLOAT`, when every operation would be a call.
pub const ONLY_LONG_DOUBLE: usize = 6;

pub const MIXED_OPERATORS: Weights<&str> = &[
    (2, "^"),
    (1, "&"),
    (1, "|"),
    (3, "+"),
    (3, "-"),
    (3, "*"),
    (3, "/"),
    (3, "%"),
    (2, ">>"),
    (3, "?"),
];
pub const COMPOUND_OPERATORS: Weights<&str> = &[
    (4, "^"),
    (2, "&"),
    (2, "|"),
    (6, "+"),
    (4, "-"),
    (3, "*"),
    (2, "/"),
    (2, "%"),
    (2, "<<"),
    (2, ">>"),
    (4, "++"),
    (4, "--"),
];

pub const OBJECT_STORAGE: Weights<Storage> = &[
    (28, (None, "")),
    (12, (None, "static ")),
    (6, (Some(Feature::ThreadLocals), "_Thread_local ")),
    (6, (Some(Feature::ThreadLocals), "static _Thread_local ")),
    (6, (Some(Feature::Weak), "__attribute__((weak)) ")),
    (4, (Some(Feature::Alignas), "_Alignas(32) ")),
    (
        2,
        (
            Some(Feature::Attributes),
            "__attribute__((visibility(\"hidden\"))) ",
        ),
    ),
    (
        2,
        (
            Some(Feature::Attributes),
            "__attribute__((section(\".data.named\"))) ",
        ),
    ),
];
pub const FUNCTION_STORAGE: Weights<Storage> = &[
    (26, (None, "")),
    (11, (None, "static ")),
    (3, (None, "static inline ")),
    (5, (Some(Feature::Weak), "__attribute__((weak)) ")),
    (
        8,
        (
            Some(Feature::Attributes),
            "static __attribute__((noinline)) ",
        ),
    ),
    (
        2,
        (
            Some(Feature::Attributes),
            "__attribute__((visibility(\"protected\"))) ",
        ),
    ),
    (
        2,
        (
            Some(Feature::Attributes),
            "__attribute__((optimize(\"O0\"))) ",
        ),
    ),
];

pub const CONSTANTS: Weights<Constant> = &[
    (5, Constant::Small),
    (5, Constant::Limit),
    (4, Constant::NearPowerOfTwo),
    (4, Constant::Random),
];

pub const INTEGER_FORMS: Weights<IntegerForm> = {
    use IntegerForm::*;
    &[
        (8, Bitwise),
        (16, Arithmetic),
        (14, Division),
        (12, Shift),
        (12, Truth),
        (10, Conversion),
        (5, Unary),
        (5, Choice),
        (4, Builtin),
        (2, Mirror),
        (12, Mixed),
    ]
};

pub const FLOAT_FORMS: Weights<FloatForm> = {
    use FloatForm::*;
    &[
        (8, Sum),
        (5, Product),
        (8, Conversion),
        (3, Unary),
        (2, Choice),
        (3, Identity),
        (3, Mixed),
    ]
};

pub const CONDITIONS: Weights<Condition> = {
    use Condition::*;
    &[
        (14, Comparison),
        (3, Bit),
        (2, Logical),
        (1, Negation),
        (1, Nonzero),
        (2, Range),
        (4, Mixed),
    ]
};

pub const SIMPLE_STATEMENTS: Weights<Statement> = {
    use Statement::*;
    &[
        (30, Assign),
        (10, Declare),
        (14, Observe),
        (14, Call),
        (6, Rotate),
        (5, Leave),
        (3, Aggregate),
        (3, Pointer),
        (3, Escape),
        (2, Volatile),
        (3, Initializer),
        (3, Sequenced),
        (2, PartialRedundancy),
        (1, Pun),
        (1, Lookup),
    ]
};

pub const NESTING_STATEMENTS: Weights<Statement> = {
    use Statement::*;
    &[
        (10, If),
        (10, Loop),
        (5, Switch),
        (3, IrreducibleLoop),
        (2, Flag),
    ]
};
pub const NESTS: usize = 40;

pub const FUNCTION_KINDS: Weights<FunctionKind> = &[
    (10, FunctionKind::Plain),
    (4, FunctionKind::Leaf),
    (3, FunctionKind::Recursive),
    (2, FunctionKind::HighPressure),
    (4, FunctionKind::Helper),
    (2, FunctionKind::Forwarder),
];

pub const PASSINGS: Weights<Passing> = &[
    (14, Passing::Scalar),
    (3, Passing::Record),
    (2, Passing::Pointer),
];

pub const CALLEES: Weights<Callee> =
    &[(6, Callee::Direct), (1, Callee::Chosen), (1, Callee::Table)];

pub const KERNEL_SHAPES: Weights<KernelShape> = &[
    (3, KernelShape::Aliases),
    (12, KernelShape::ArrayLoop),
    (1, KernelShape::StateMachine),
    (2, KernelShape::Bytes),
    (2, KernelShape::Copy),
];

pub const ELEMENTS: Weights<Scalar> = &[
    (4, U32),
    (4, I32),
    (3, U8),
    (2, I8),
    (2, I16),
    (1, U16),
    (2, U64),
    (2, I64),
];

pub const INDUCTION_TYPES: Weights<Scalar> = &[
    (8, I32),
    (3, I64),
    (3, I8),
    (1, I16),
    (1, U8),
    (2, U32),
    (1, U64),
];

macro_rules! family {
    ($file:literal) => {
        family!($file, None)
    };
    ($file:literal needs $feature:ident) => {
        family!($file, Some(Feature::$feature))
    };
    ($file:literal, $feature:expr) => {
        Family {
            feature: $feature,
            text: include_str!(concat!("../../skeletons/", $file, ".skel")),
        }
    };
}

/// A family weighs more if it has more to vary, and less if it costs more or stops the interpreter.
pub const SKELETONS: Weights<Family> = &[
    (9, family!("code/pointers")),
    (10, family!("code/objects")),
    (5, family!("code/control")),
    (3, family!("code/switches")),
    (5, family!("code/aliases" needs Aliases)),
    (5, family!("code/alignas" needs Alignas)),
    (8, family!("code/alloca" needs Alloca)),
    (2, family!("code/anonymous-members" needs AnonymousMembers)),
    (5, family!("code/asm-barriers" needs AsmBarriers)),
    (12, family!("code/atomic-builtins" needs AtomicBuiltins)),
    (9, family!("code/atomics" needs Atomics)),
    (6, family!("code/attributes" needs Attributes)),
    (5, family!("code/bit-fields" needs BitFields)),
    (5, family!("code/builtins" needs Builtins)),
    (5, family!("code/case-ranges" needs CaseRanges)),
    (5, family!("code/cleanup" needs Cleanup)),
    (10, family!("code/complex" needs Complex)),
    (3, family!("code/complex-integers" needs ComplexIntegers)),
    (3, family!("code/computed-goto" needs ComputedGoto)),
    (3, family!("code/empty-aggregates" needs EmptyAggregates)),
    (4, family!("code/exact-bit-fields" needs ExactBitFields)),
    (3, family!("code/far-jumps" needs FarJumps)),
    (1, family!("code/farthest-jumps" needs FarJumps)),
    (7, family!("code/float-builtins" needs FloatBuiltins)),
    (4, family!("code/floats" needs Floats)),
    (3, family!("code/gnu-expressions" needs GnuExpressions)),
    (9, family!("code/inline-asm" needs InlineAsm)),
    (3, family!("code/int128" needs Int128)),
    (8, family!("code/large-frames" needs LargeFrames)),
    (2, family!("code/libatomic" needs Libatomic)),
    (3, family!("code/old-style" needs OldStyle)),
    (9, family!("code/overflow-builtins" needs OverflowBuiltins)),
    (5, family!("code/packed" needs Packed)),
    (2, family!("code/range-designators" needs RangeDesignators)),
    (
        3,
        family!("code/statement-expressions" needs StatementExpressions),
    ),
    (2, family!("code/typeof" needs Typeof)),
    (5, family!("code/variadics" needs Variadics)),
    (10, family!("code/vla" needs Vla)),
    (4, family!("code/weak" needs Weak)),
];

/// Those that need the C library.
pub const HOSTED_SKELETONS: Weights<Family> = &[
    (3, family!("code/constructors" needs Constructors)),
    (6, family!("code/heap" needs Heap)),
    (4, family!("code/library" needs Library)),
    (4, family!("code/setjmp" needs Setjmp)),
    (5, family!("code/thread-locals" needs ThreadLocals)),
];

pub const FACT_SKELETONS: Weights<Family> = &[
    (30, family!("facts/constants")),
    (5, family!("facts/addresses")),
    (5, family!("facts/tables")),
    (20, family!("facts/literals")),
    (16, family!("facts/types")),
    (18, family!("facts/macros")),
    (3, family!("facts/alignas" needs Alignas)),
    (2, family!("facts/attributes" needs Attributes)),
    (6, family!("facts/builtins" needs Builtins)),
    (3, family!("facts/complex" needs Complex)),
    (3, family!("facts/exact-bit-fields" needs ExactBitFields)),
    (2, family!("facts/float-builtins" needs FloatBuiltins)),
    (6, family!("facts/folded-constants" needs FoldedConstants)),
    (4, family!("facts/generic" needs Generic)),
    (2, family!("facts/gnu-expressions" needs GnuExpressions)),
    (6, family!("facts/gnu-macros" needs GnuMacros)),
    (2, family!("facts/typeof" needs Typeof)),
    (6, family!("facts/wide-enums" needs WideEnums)),
];
