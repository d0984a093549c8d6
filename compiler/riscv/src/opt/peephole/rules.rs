//! The rewrites of machine instructions, as data. Each holds for every value of its operands.
//!
//! | Notation | Stands for |
//! |---|---|
//! | `X`, `Y` | Any operand; the same one wherever the name is repeated |
//! | `A`, `B`, `C` | Any constant, in the instruction or in a register |
//! | `(Add X Y)` | An operation, in either order if it commutes |
//! | `(Srl \| Sra, X A)` | Either operation |
//! | `(Y = ...)` | An operand that the replacement goes on using as `Y` |
//! | `[Beq X Y]` | A branch, and also its inverse |
//! | `{a + b}` | A constant that is computed from those of the pattern |

use vouch_ir::{IMMEDIATE_RANGE, Op, RvCond, RvOp};
use vouch_passes::scalar::pattern::{NAMES, Term};

/// The values of `A`, `B` and `C`.
pub type Constants = [i64; NAMES];

/// One rewrite: `from` may be replaced by `to`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Unique among the rules of both tables.
    pub name: &'static str,
    /// The pattern, whose root is an operation or a branch.
    pub from: Term,
    /// The condition on the constants. A constant shift amount is known to be in range.
    pub applies: fn(Constants) -> bool,
    /// The replacement.
    pub to: Term,
}

#[rustfmt::skip]
macro_rules! term {
    ($_:tt X) => { Term::Value(0) };
    ($_:tt Y) => { Term::Value(1) };
    ($_:tt A) => { Term::Constant(0) };
    ($_:tt B) => { Term::Constant(1) };
    ($_:tt C) => { Term::Constant(2) };
    ($_:tt 0) => { Term::Int(0) };
    ($names:tt {$value:expr}) => { Term::Computed(|$names| $value) };
    ($names:tt (Y = $inner:tt)) => { Term::Named(1, &term!($names $inner)) };
    ($names:tt ($op:ident $(| $other:ident)+ , $left:tt $right:tt)) => {
        Term::Operation(&[Op::Rv(RvOp::$op) $(, Op::Rv(RvOp::$other))+], &[term!($names $left), term!($names $right)])
    };
    ($names:tt ($op:ident $left:tt $right:tt)) => {
        Term::Operation(&[Op::Rv(RvOp::$op)], &[term!($names $left), term!($names $right)])
    };
    ($names:tt [$cond:ident $left:tt $right:tt]) => {
        Term::Operation(&[Op::RvBranch(RvCond::$cond)], &[term!($names $left), term!($names $right)])
    };
}

macro_rules! rules {
    ($names:tt $($name:literal: $from:tt => $to:tt $(if $applies:expr)?,)*) => {
        &[$(Rule {
            name: $name,
            from: term!($names $from),
            applies: |$names| true $(&& $applies)?,
            to: term!($names $to),
        }),*]
    };
}

/// The table. The first rule that matches, is profitable and gives what the machine has is applied.
#[rustfmt::skip]
#[expect(unused_variables, reason = "each closure is given all three constants")]
pub const RULES: &[Rule] = rules! {
    [a, b, c]
    "test-shifted-mask": [Beq (And (Srl | Sra | Srlw | Sraw, X A) B) 0] => [Beq (And X {b << a}) 0]
        if a < 11 && is_small(b) && is_small(b << a),
    "test-shifted-bit": [Beq (And (Srl | Sra, X A) B) 0] => [Bge (Sll X {63 - a}) 0] if b == 1,
    "test-shifted-word-bit": [Beq (And (Srlw | Sraw, X A) B) 0] => [Bge (Sll X {63 - a}) 0] if b == 1,
    "test-sign": [Beq (Srl | Sra, X A) 0] => [Bge X 0] if a == 63,
    "test-bit": [Beq (And X A) 0] => [Bge (Sll X {63 - zeros(a)}) 0] if a.count_ones() == 1 && !fits(a),
    "test-low-bits": [Beq (Srl | Sra, (Y = (Sll X A)) B) 0] => [Beq Y 0] if b <= a,
    "test-low-mask": [Beq (And X A) 0] => [Beq (Sll X {64 - ones(a)}) 0] if is_low_mask(a) && !fits(a),
    "test-high-mask": [Beq (And X A) 0] => [Beq (Srl X {zeros(a)}) 0] if is_low_mask(!a) && !fits(a),
    "test-field": [Beq (And X A) 0] => [Beq (And (Srl X {zeros(a)}) {a >> zeros(a)}) 0]
        if !fits(a) && is_small(a >> zeros(a)),
    "test-difference": [Beq (Xor | Sub, X Y) 0] => [Beq X Y],
    "scale-extension": (Sll (Srl (Y = (Sll X A)) B) C) => (Srl Y {b - c}) if c < b && b <= a,
    "scale-short-extension": (Sllw (Srl (Y = (Sll X A)) B) C) => (Srl Y {b - c}) if c + 33 <= b && b <= a,
    "scale-signed-extension": (Sll (Sra (Y = (Sll X A)) B) C) => (Sra Y {b - c}) if c < b && b <= a,
    "scale-field": (Sll | Sllw, (And (Srl | Sra, X A) B) C) => (And (Srl X {a - c}) {b << c})
        if c < a && a <= 52 && c < 11 && is_small(b) && is_small(b << c),
    "scale-word-field": (Sll | Sllw, (And (Srlw X A) B) C) => (And (Srlw X {a - c}) {b << c})
        if c < a && c < 11 && is_small(b) && is_small(b << c),
    "scale-signed-word-field": (Sll | Sllw, (And (Sraw X A) B) C) => (And (Sraw X {a - c}) {b << c})
        if c < a && c < 11 && is_small(b) && is_small(b << c),
    "extract-field": (Srl (Sll (Srl | Sra, X A) B) C) => (Srl (Sll X {b - a}) C) if a < b && b <= c,
    "extract-word-field": (Srl (Sll (Srlw | Sraw, X A) B) C) => (Srl (Sll X {b - a}) C) if a + 32 <= b && b <= c,
    "extract-signed-field": (Sra (Sll (Srl | Sra, X A) B) C) => (Sra (Sll X {b - a}) C) if a < b && b <= c,
    "extend-shifted-word": (Srl (Sll (Sllw X A) B) C) => (Srl (Sll X {a + b}) C) if 32 <= b && a + b < 64,
    "shift-left-twice": (Sll (Sll X A) B) => (Sll X {a + b}) if a + b < 64,
    "shift-right-twice": (Srl (Srl X A) B) => (Srl X {a + b}) if a + b < 64,
    "shift-signed-twice": (Sra (Sra X A) B) => (Sra X {a + b}) if a + b < 64,
    "clear-low-bits": (Sll (Srl | Sra, X A) B) => (And X {-1 << a}) if a == b && a <= 11,
    "rotate-left": (Sll X (Sub | Subw, A Y)) => (Sll X (Sub 0 Y)) if a == 64,
    "rotate-right": (Srl X (Sub | Subw, A Y)) => (Srl X (Sub 0 Y)) if a == 64,
    "rotate-word-left": (Sllw X (Subw A Y)) => (Sllw X (Subw 0 Y)) if a == 32,
    "rotate-word-right": (Srlw X (Subw A Y)) => (Srlw X (Subw 0 Y)) if a == 32,
    "rotate-by-constant": (Or | Xor | Add, (Sll X A) (Srl X B)) => (Ror X B) if a + b == 64,
    "rotate-word-by-constant": (Or | Xor | Addw, (Sllw X A) (Srlw X B)) => (Rorw X B) if a + b == 32,
    "rotate-left-at-once": (Or (Sll X Y) (Srl X (Sub | Subw, 0 Y))) => (Rol X Y),
    "rotate-right-at-once": (Or (Srl X Y) (Sll X (Sub | Subw, 0 Y))) => (Ror X Y),
    "rotate-word-left-at-once": (Or (Sllw X Y) (Srlw X (Sub | Subw, 0 Y))) => (Rolw X Y),
    "rotate-word-right-at-once": (Or (Srlw X Y) (Sllw X (Sub | Subw, 0 Y))) => (Rorw X Y),
    "and-inverse": (And X (Xor Y A)) => (Andn X Y) if a == -1,
    "or-inverse": (Or X (Xor Y A)) => (Orn X Y) if a == -1,
    "xor-inverse": (Xor X (Xor Y A)) => (Xnor X Y) if a == -1,
    "invert-xor": (Xor (Xor X Y) A) => (Xnor X Y) if a == -1,
    "set-bit": (Or X (Sll A Y)) => (Bset X Y) if a == 1,
    "invert-bit": (Xor X (Sll A Y)) => (Binv X Y) if a == 1,
    "clear-bit": (Andn X (Sll A Y)) => (Bclr X Y) if a == 1,
    "extract-bit": (And (Srl | Sra, X Y) A) => (Bext X Y) if a == 1,
    "extract-word-bit": (And (Srlw | Sraw, X A) B) => (Bext X A) if b == 1,
    "scale-unsigned-word": (Sll (AddUw X 0) A) => (SllUw X A),
    "add-unsigned-word": (Add (AddUw X 0) Y) => (AddUw X Y),
    "add-halves": (Add (Sll X A) Y) => (Sh1add X Y) if a == 1,
    "add-words": (Add (Sll X A) Y) => (Sh2add X Y) if a == 2,
    "add-doublewords": (Add (Sll X A) Y) => (Sh3add X Y) if a == 3,
    "add-unsigned-halves": (Add (SllUw X A) Y) => (Sh1addUw X Y) if a == 1,
    "add-unsigned-words": (Add (SllUw X A) Y) => (Sh2addUw X Y) if a == 2,
    "add-unsigned-doublewords": (Add (SllUw X A) Y) => (Sh3addUw X Y) if a == 3,
    "add-twice": (Add (Add X A) B) => (Add X {a + b}) if fits(a) && fits(b) && fits(a + b),
    "add-negation": (Add X (Sub 0 Y)) => (Sub X Y),
    "narrow-add": (Addw (Add X Y) 0) => (Addw X Y),
    "narrow-sub": (Addw (Sub X Y) 0) => (Subw X Y),
    "narrow-mul": (Addw (Mul X Y) 0) => (Mulw X Y),
    "narrow-shift": (Addw (Sll X A) 0) => (Sllw X A) if a < 32,
    "narrow-high-word": (Addw (Srl | Sra, X A) 0) => (Sra X A) if a == 32,
};

fn fits(value: i64) -> bool {
    IMMEDIATE_RANGE.contains(&value)
}

fn is_small(mask: i64) -> bool {
    mask > 0 && fits(mask)
}

fn is_low_mask(mask: i64) -> bool {
    mask > 0 && mask.trailing_ones() == mask.count_ones()
}

fn zeros(mask: i64) -> i64 {
    mask.trailing_zeros().into()
}

fn ones(mask: i64) -> i64 {
    mask.trailing_ones().into()
}
