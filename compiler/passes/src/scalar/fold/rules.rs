//! Algebraic identities, as data that a test can enumerate.
//!
//! Each holds at every integer width, for the total meaning of its operations. A replacement is
//! never strict. All the values in a rule have one type, except for the result of a comparison,
//! which is only ever the root or part of a condition.
//!
//! | Notation | Matches |
//! |---|---|
//! | `X`, `Y`, `Z` | Any operand; the same one wherever the name is repeated |
//! | `A`, `B`, `C` | Any constant, likewise |
//! | `ONES`, `LAST` | -1, and the width less one |
//! | `(Add X Y)`, `[Eq X Y]` | An operation and a comparison, in either order if it commutes |
//! | `(once Add X Y)` | An operation that nothing else reads, so that the rewrite removes it |

use crate::scalar::pattern::Term;
use vouch_ir::{BinaryOp, Cond, Op};

/// One identity: `from` may be replaced by `to`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Unique among the rules of both tables.
    pub name: &'static str,
    /// The pattern, whose root is an operation.
    pub from: Term,
    /// The replacement.
    pub to: Term,
    /// A term of constants. The rule applies only if it is not zero.
    pub condition: Term,
}

#[rustfmt::skip]
macro_rules! term {
    (X) => { Term::Value(0) };
    (Y) => { Term::Value(1) };
    (Z) => { Term::Value(2) };
    (A) => { Term::Constant(0) };
    (B) => { Term::Constant(1) };
    (C) => { Term::Constant(2) };
    (LAST) => { Term::LastBit };
    (ONES) => { Term::Int(-1) };
    () => { Term::Int(1) };
    ($value:literal) => { Term::Int($value) };
    ((once $op:ident $left:tt $right:tt)) => { Term::SingleUse(&term!(($op $left $right))) };
    (($op:ident $left:tt $right:tt)) => {
        Term::Operation(&[Op::Binary { op: BinaryOp::$op, strict: false }], &[term!($left), term!($right)])
    };
    ([$cond:ident $left:tt $right:tt]) => {
        Term::Operation(&[Op::Compare(Cond::$cond)], &[term!($left), term!($right)])
    };
}

macro_rules! rules {
    ($($name:literal: $from:tt => $to:tt $(if $condition:tt)?,)*) => {
        &[$(Rule { name: $name, from: term!($from), to: term!($to), condition: term!($($condition)?) }),*]
    };
}

/// The table. The first rule that matches is applied.
pub const RULES: &[Rule] = rules! {
    "add-zero": (Add X 0) => X,
    "add-constants": (Add (Add X A) B) => (Add X (Add A B)),
    "add-undoes-sub": (Add Y (Sub X Y)) => X,
    "add-negation": (Add X (Sub 0 Y)) => (Sub X Y),
    "add-to-difference": (Add (Sub A X) B) => (Sub (Add A B) X),
    "add-one-to-not": (Add (Xor X ONES) 1) => (Sub 0 X),
    "add-offsets": (Add (once Add X A) (once Add Y B)) => (Add (Add X Y) (Add A B)),
    "add-to-offset-sum": (Add (once Add (once Add X A) Y) B) => (Add (Add X Y) (Add A B)),
    "add-to-offset-difference": (Add (once Sub (once Add X A) Y) B) => (Add (Sub X Y) (Add A B)),
    "add-to-multiple": (Add (once Mul X A) X) => (Mul X (Add A 1)),
    "add-multiples": (Add (once Mul X A) (once Mul X B)) => (Mul X (Add A B)),
    "sub-zero": (Sub X 0) => X,
    "sub-self": (Sub X X) => 0,
    "sub-undoes-add": (Sub (Add X Y) Y) => X,
    "sub-leaves-addend": (Sub (Add X Y) X) => Y,
    "sub-undoes-sub": (Sub X (Sub X Y)) => Y,
    "sub-negation": (Sub X (Sub 0 Y)) => (Add X Y),
    "sub-sum": (Sub B (Add X A)) => (Sub (Sub B A) X),
    "sub-own-sum": (Sub X (Add X Y)) => (Sub 0 Y),
    "sub-common-addend": (Sub (Add X Y) (Add X Z)) => (Sub Y Z),
    "sub-offsets": (Sub (once Add X A) (once Add Y B)) => (Add (Sub X Y) (Sub A B)),
    "sub-difference": (Sub B (Sub A X)) => (Add X (Sub B A)),
    "sub-from-ones": (Sub ONES X) => (Xor X ONES),
    "negate-difference": (Sub 0 (once Sub X Y)) => (Sub Y X),
    "mul-zero": (Mul X 0) => 0,
    "mul-one": (Mul X 1) => X,
    "mul-minus-one": (Mul X ONES) => (Sub 0 X),
    "mul-constants": (Mul (Mul X A) B) => (Mul X (Mul A B)),
    "mul-shifted": (Mul (once Shl X A) B) => (Mul X (Shl B A)),
    "sdiv-one": (SDiv X 1) => X,
    "sdiv-minus-one": (SDiv X ONES) => (Sub 0 X),
    "udiv-one": (UDiv X 1) => X,
    "srem-one": (SRem X 1) => 0,
    "srem-minus-one": (SRem X ONES) => 0,
    "urem-one": (URem X 1) => 0,
    "and-zero": (And X 0) => 0,
    "and-ones": (And X ONES) => X,
    "and-self": (And X X) => X,
    "and-constants": (And (And X A) B) => (And X (And A B)),
    "and-of-set-bits": (And (once Or (once And X A) B) C) => (Or (And X (And A C)) (And B C)),
    "and-absorbs": (And X (Or X Y)) => X,
    "and-own-not": (And X (Xor X ONES)) => 0,
    "and-nots": (And (once Xor X ONES) (once Xor Y ONES)) => (Xor (Or X Y) ONES),
    "or-zero": (Or X 0) => X,
    "or-ones": (Or X ONES) => ONES,
    "or-self": (Or X X) => X,
    "or-constants": (Or (Or X A) B) => (Or X (Or A B)),
    "or-constants-apart": (Or (once Or (once Or X A) Y) B) => (Or (Or X Y) (Or A B)),
    "or-absorbs": (Or X (And X Y)) => X,
    "or-nots": (Or (once Xor X ONES) (once Xor Y ONES)) => (Xor (And X Y) ONES),
    "or-common-mask": (Or (once And X Z) (once And Y Z)) => (And (Or X Y) Z),
    "or-chooses-bits": (Or (once And X Y) (once And (once Xor X ONES) Z)) => (Xor (And (Xor Y Z) X) Z),
    "xor-zero": (Xor X 0) => X,
    "xor-self": (Xor X X) => 0,
    "xor-cancels": (Xor Y (Xor X Y)) => X,
    "xor-constants": (Xor (Xor X A) B) => (Xor X (Xor A B)),
    "xor-common-mask": (Xor (once And X Z) (once And Y Z)) => (And (Xor X Y) Z),
    "xor-chooses-bits": (Xor (once And X Y) (once And (once Xor X ONES) Z)) => (Xor (And (Xor Y Z) X) Z),
    "shl-by-zero": (Shl X 0) => X,
    "shl-of-zero": (Shl 0 X) => 0,
    "shl-by-rest": (Shl X (once Sub A Y)) => (Shl X (Sub 0 Y)) if [Eq A (Add LAST 1)],
    "shl-twice": (Shl (Shl X A) B) => (Shl X (Add A B)) if [Ule (Or (Or A B) (Add A B)) LAST],
    "shl-multiple": (Shl (once Mul X A) B) => (Mul X (Shl A B)),
    "shl-undoes-lshr": (Shl (LShr X A) A) => (And X (Shl ONES A)) if [Ult A 12],
    "shl-undoes-ashr": (Shl (AShr X A) A) => (And X (Shl ONES A)) if [Ult A 12],
    "lshr-by-zero": (LShr X 0) => X,
    "lshr-of-zero": (LShr 0 X) => 0,
    "lshr-by-rest": (LShr X (once Sub A Y)) => (LShr X (Sub 0 Y)) if [Eq A (Add LAST 1)],
    "lshr-twice": (LShr (LShr X A) B) => (LShr X (Add A B)) if [Ule (Or (Or A B) (Add A B)) LAST],
    "lshr-undoes-shl": (LShr (once Shl X A) A) => (And X (LShr ONES A)),
    "lshr-of-mask": (LShr (once And X A) B) => (And (LShr X B) (LShr A B)) if [Ule (LShr A B) 127],
    "sign-of-ashr": (LShr (AShr X Y) LAST) => (LShr X LAST),
    "ashr-by-zero": (AShr X 0) => X,
    "ashr-of-zero": (AShr 0 X) => 0,
    "ashr-of-ones": (AShr ONES X) => ONES,
    "ashr-twice": (AShr (AShr X A) B) => (AShr X (Add A B)) if [Ule (Or (Or A B) (Add A B)) LAST],
    "eq-self": [Eq X X] => 1,
    "eq-difference": [Eq (Sub X Y) 0] => [Eq X Y],
    "eq-xor": [Eq (Xor X Y) 0] => [Eq X Y],
    "eq-offset": [Eq (once Add X A) B] => [Eq X (Sub B A)] if [Ne B 0],
    "eq-flipped": [Eq (once Xor X A) B] => [Eq X (Xor A B)],
    "eq-common-addend": [Eq (once Add X Z) (once Add Y Z)] => [Eq X Y],
    "eq-sign": [Eq (once LShr X LAST) 0] => [Sle 0 X],
    "eq-sign-mask": [Eq (once And X A) 0] => [Sle 0 X] if [Eq A (Shl 1 LAST)],
    "eq-low-bit": [Eq (once And (once LShr X A) 1) 0] => [Eq (And X (Shl 1 A)) 0] if [Ult A 11],
    "eq-low-signed-bit": [Eq (once And (once AShr X A) 1) 0] => [Eq (And X (Shl 1 A)) 0] if [Ult A 11],
    "eq-chosen-bit": [Eq (once And X (once Shl 1 Y)) 0] => [Eq (And (LShr X Y) 1) 0],
    "ne-self": [Ne X X] => 0,
    "ne-difference": [Ne (Sub X Y) 0] => [Ne X Y],
    "ne-xor": [Ne (Xor X Y) 0] => [Ne X Y],
    "ne-offset": [Ne (once Add X A) B] => [Ne X (Sub B A)] if [Ne B 0],
    "ne-flipped": [Ne (once Xor X A) B] => [Ne X (Xor A B)],
    "ne-common-addend": [Ne (once Add X Z) (once Add Y Z)] => [Ne X Y],
    "ne-sign": [Ne (once LShr X LAST) 0] => [Slt X 0],
    "ne-sign-mask": [Ne (once And X A) 0] => [Slt X 0] if [Eq A (Shl 1 LAST)],
    "ne-low-bit": [Ne (once And (once LShr X A) 1) 0] => [Ne (And X (Shl 1 A)) 0] if [Ult A 11],
    "ne-low-signed-bit": [Ne (once And (once AShr X A) 1) 0] => [Ne (And X (Shl 1 A)) 0] if [Ult A 11],
    "ne-chosen-bit": [Ne (once And X (once Shl 1 Y)) 0] => [Ne (And (LShr X Y) 1) 0],
    "slt-self": [Slt X X] => 0,
    "sle-self": [Sle X X] => 1,
    "ult-self": [Ult X X] => 0,
    "below-zero": [Ult X 0] => 0,
    "below-one": [Ult X 1] => [Eq X 0],
    "above-zero": [Ult 0 X] => [Ne X 0],
    "above-ones": [Ult ONES X] => 0,
    "ule-self": [Ule X X] => 1,
    "at-least-zero": [Ule 0 X] => 1,
    "at-least-one": [Ule 1 X] => [Ne X 0],
    "at-most-zero": [Ule X 0] => [Eq X 0],
    "at-most-ones": [Ule X ONES] => 1,
};
