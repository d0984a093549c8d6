//! Every weight, percentage and size that shapes a C program. The first choice of a table is its
//! simplest.

use super::expression::{Condition, FloatForm, IntegerForm};
use super::function::{Callee, FunctionKind, Passing};
use super::kernel::KernelShape;
use super::scalar::{
    Constant,
    Scalar::{self, Bool, F32, F64, F128, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128},
};
use super::statement::Statement;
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
pub const RECURSION_DEPTH: usize = 3;
/// No call is made that could run more statements than this, over all the iterations around it.
pub const CALL_COST: usize = 1000;

// How often each thing happens, in percent.
pub const EARLY_LEAF: usize = 15;
pub const CONSTANT_LEAF: usize = 15;
pub const CONVERTED_LEAF: usize = 25;
pub const FAVOURITE_TYPE: usize = 45;
pub const SAME_PLACE: usize = 10;
pub const STATIC: usize = 30;
pub const PACKED: usize = 10;
pub const BIT_FIELD: usize = 35;
pub const ARRAY_FIELD: usize = 15;
pub const ELSE: usize = 50;
pub const DEFAULT_CASE: usize = 70;
pub const FALL_THROUGH: usize = 25;
pub const DENSE_SWITCH: usize = 60;
pub const COMPOUND_ASSIGNMENT: usize = 35;
pub const CONSTANT_OPERAND: usize = 40;
/// Keeps a signed operation's own opcode, with operands too small to overflow, instead of going
/// through unsigned.
pub const SIGNED_OPERATION: usize = 60;
pub const PRINTED: usize = 50;
pub const SHARED_SIGNATURE: usize = 30;
pub const HAS_MANY_PARAMETERS: usize = 15;
pub const VARIADIC: usize = 15;
pub const RECORD_RESULT: usize = 25;
pub const LONG_JUMP: usize = 8;
pub const LAGGING_COPY: usize = 30;
pub const ROTATING_LOOP: usize = 35;
pub const COMPUTED_GOTO: usize = 15;
pub const KERNEL: usize = 60;
/// Otherwise it may be inlined, and its count becomes a constant.
pub const KERNEL_NOT_INLINED: usize = 85;
pub const CONSTANT_COUNT: usize = 15;
pub const BIG_ENDIAN: usize = 25;
/// `main` feeds the other functions their boundary values.
pub const CONSTANT_LEAF_IN_MAIN: usize = 85;

// Choices by weight, and the percentages that choose between two tables.
pub const INTEGERS: Weights<Scalar> = &[
    (20, I32),
    (20, U32),
    (14, I64),
    (16, U64),
    (6, I8),
    (5, U8),
    (5, I16),
    (6, U16),
    (2, Bool),
    (1, I128),
    (1, U128),
];
pub const FLOATS: Weights<Scalar> = &[(5, F64), (4, F32), (1, F128)];
pub const FLOAT: usize = 20;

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
        (2, Builtin),
        (2, Mirror),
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
        (1, Aligned),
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
        (2, VariableArray),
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
