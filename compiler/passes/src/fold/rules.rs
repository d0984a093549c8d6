//! Algebraic identities, as data that a prover can enumerate.
//!
//! Each holds at every integer width, for the total meaning of its operations. What replaces a match is never strict.

use vouch_ir::{BinaryOp, Cond};

/// All the values in a rule have one type, but for the result of a comparison, which is only ever the root.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// Any operand. Each number, below [`Term::HOLES`], stands for the same one throughout a rule.
    Value(usize),
    /// Any constant, numbered likewise.
    Constant(usize),
    Int(i64),
    Binary(BinaryOp, &'static [Term; 2]),
    Compare(Cond, &'static [Term; 2]),
}

impl Term {
    pub const HOLES: usize = 4;
}

/// Commutative operations match either way round. In `to`, only the root may compute on more than constants.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub name: &'static str,
    pub from: Term,
    pub to: Term,
}

#[rustfmt::skip]
macro_rules! term {
    (X) => { Term::Value(0) };
    (Y) => { Term::Value(1) };
    (A) => { Term::Constant(2) };
    (B) => { Term::Constant(3) };
    (ONES) => { Term::Int(-1) };
    ($value:literal) => { Term::Int($value) };
    (($op:ident $left:tt $right:tt)) => { Term::Binary(BinaryOp::$op, &[term!($left), term!($right)]) };
    ([$cond:ident $left:tt $right:tt]) => { Term::Compare(Cond::$cond, &[term!($left), term!($right)]) };
}

macro_rules! rules {
    ($($name:literal: $from:tt => $to:tt,)*) => { &[$(Rule { name: $name, from: term!($from), to: term!($to) }),*] };
}

/// The first that matches is applied. Operands are matched from the left, so a value goes before what repeats it.
pub const RULES: &[Rule] = rules! {
    "add-zero": (Add X 0) => X,
    "add-constants": (Add (Add X A) B) => (Add X (Add A B)),
    "add-undoes-sub": (Add Y (Sub X Y)) => X,
    "add-negation": (Add X (Sub 0 Y)) => (Sub X Y),
    "add-to-difference": (Add (Sub A X) B) => (Sub (Add A B) X),
    "sub-zero": (Sub X 0) => X,
    "sub-self": (Sub X X) => 0,
    "sub-undoes-add": (Sub (Add X Y) Y) => X,
    "sub-leaves-addend": (Sub (Add X Y) X) => Y,
    "sub-undoes-sub": (Sub X (Sub X Y)) => Y,
    "sub-negation": (Sub X (Sub 0 Y)) => (Add X Y),
    "sub-sum": (Sub B (Add X A)) => (Sub (Sub B A) X),
    "mul-zero": (Mul X 0) => 0,
    "mul-one": (Mul X 1) => X,
    "mul-minus-one": (Mul X ONES) => (Sub 0 X),
    "mul-constants": (Mul (Mul X A) B) => (Mul X (Mul A B)),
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
    "and-absorbs": (And X (Or X Y)) => X,
    "or-zero": (Or X 0) => X,
    "or-ones": (Or X ONES) => ONES,
    "or-self": (Or X X) => X,
    "or-constants": (Or (Or X A) B) => (Or X (Or A B)),
    "or-absorbs": (Or X (And X Y)) => X,
    "xor-zero": (Xor X 0) => X,
    "xor-self": (Xor X X) => 0,
    "xor-cancels": (Xor Y (Xor X Y)) => X,
    "xor-constants": (Xor (Xor X A) B) => (Xor X (Xor A B)),
    "shl-by-zero": (Shl X 0) => X,
    "shl-of-zero": (Shl 0 X) => 0,
    "lshr-by-zero": (LShr X 0) => X,
    "lshr-of-zero": (LShr 0 X) => 0,
    "ashr-by-zero": (AShr X 0) => X,
    "ashr-of-zero": (AShr 0 X) => 0,
    "ashr-of-ones": (AShr ONES X) => ONES,
    "eq-self": [Eq X X] => 1,
    "eq-difference": [Eq (Sub X Y) 0] => [Eq X Y],
    "eq-xor": [Eq (Xor X Y) 0] => [Eq X Y],
    "ne-self": [Ne X X] => 0,
    "ne-difference": [Ne (Sub X Y) 0] => [Ne X Y],
    "ne-xor": [Ne (Xor X Y) 0] => [Ne X Y],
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
