//! Polynomials in a function's variables, with 64-bit arithmetic that wraps.
//!
//! The step of an induction variable may be a variable, and a derived one may scale it by another,
//! so a linear form with constant coefficients is not enough. The representation is canonical: two
//! polynomials are equal exactly when their terms are.

use crate::analysis::Sign;
use crate::analysis::claim::{binary, new, old};
use smallvec::{SmallVec, smallvec};
use vouch_ir::{BinaryOp, Expr, Operand, Type, UnaryOp, Var};

/// A variable, extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Factor {
    var: Var,
    /// The pass made it, so a claim must look for it in the new version.
    is_new: bool,
    ty: Type,
    sign: Sign,
}

/// Factors in sorted order. The empty product is 1.
type Product = SmallVec<[Factor; 2]>;

/// Distinct products in sorted order, each with a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(SmallVec<[(Product, i64); 2]>);

impl Polynomial {
    pub fn constant(value: i64) -> Polynomial {
        Polynomial::normal([(Product::new(), value)])
    }

    /// An integer operand of the old version, extended to 64 bits with this sign.
    pub fn of(operand: Operand, ty: Type, sign: Sign) -> Polynomial {
        let sign = if ty.bits() == 64 { Sign::Signed } else { sign };
        match (operand, sign) {
            (Operand::Var(var), _) => Polynomial::factor(Factor {
                var,
                is_new: false,
                ty,
                sign,
            }),
            (Operand::Const(_, bits), Sign::Unsigned) => Polynomial::constant(bits as i64),
            _ => Polynomial::constant(
                operand
                    .as_signed()
                    .expect("an integer is a variable or a constant"),
            ),
        }
    }

    /// An `i64` that only the new version has.
    pub fn of_new(operand: Operand) -> Polynomial {
        match operand {
            Operand::Var(var) => Polynomial::factor(Factor {
                var,
                is_new: true,
                ty: Type::I64,
                sign: Sign::Signed,
            }),
            _ => Polynomial::of(operand, Type::I64, Sign::Signed),
        }
    }

    fn factor(factor: Factor) -> Polynomial {
        Polynomial(smallvec![(smallvec![factor], 1)])
    }

    fn normal(terms: impl IntoIterator<Item = (Product, i64)>) -> Polynomial {
        let mut terms: SmallVec<[(Product, i64); 2]> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup_by(|later, kept| {
            let is_alike = later.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_alike { later.1 } else { 0 });
            is_alike
        });
        terms.retain(|term| term.1 != 0);
        Polynomial(terms)
    }

    pub fn plus(&self, other: &Polynomial) -> Polynomial {
        Polynomial::normal(self.0.iter().chain(&other.0).cloned())
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.scaled(-1))
    }

    pub fn displaced(&self, by: i64) -> Polynomial {
        self.plus(&Polynomial::constant(by))
    }

    pub fn scaled(&self, by: i64) -> Polynomial {
        self.times(&Polynomial::constant(by))
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let pairs = self
            .0
            .iter()
            .flat_map(|ours| other.0.iter().map(move |theirs| (ours, theirs)));
        Polynomial::normal(pairs.map(|(ours, theirs)| {
            let mut product: Product = ours.0.iter().chain(&theirs.0).copied().collect();
            product.sort_unstable();
            (product, ours.1.wrapping_mul(theirs.1))
        }))
    }

    pub fn constant_part(&self) -> i64 {
        self.0
            .first()
            .filter(|term| term.0.is_empty())
            .map_or(0, |term| term.1)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.factors()
            .next()
            .is_none()
            .then(|| self.constant_part())
    }

    /// The variable and coefficient, if there is just one besides the constant part.
    pub fn as_multiple(&self) -> Option<(Var, i64)> {
        let (product, coefficient) = self.0.last().filter(|_| self.factors().count() == 1)?;
        Some((product[0].var, *coefficient))
    }

    /// The variables that occur in it, with repeats.
    pub fn factors(&self) -> impl Iterator<Item = Var> {
        self.0
            .iter()
            .flat_map(|term| &term.0)
            .map(|factor| factor.var)
    }

    /// The polynomial with each variable replaced by what `value` gives for it, if anything.
    pub fn substitute(&self, value: impl Fn(Var) -> Option<Polynomial>) -> Polynomial {
        self.0
            .iter()
            .fold(Polynomial::default(), |total, (product, coefficient)| {
                let values = product
                    .iter()
                    .map(|&factor| value(factor.var).unwrap_or_else(|| Polynomial::factor(factor)));
                total.plus(
                    &values.fold(Polynomial::constant(*coefficient), |so_far, value| {
                        so_far.times(&value)
                    }),
                )
            })
    }

    /// `base` plus this, or else this as an integer of type `ty`.
    pub fn added_to(&self, base: Option<Operand>, ty: Type) -> Expr {
        let Some(base) = base else {
            return self.expr(ty);
        };
        let constant = Polynomial::constant(self.constant_part());
        let parts = [self.minus(&constant), constant]
            .into_iter()
            .filter(|part| !part.0.is_empty());
        parts.fold(old(base), |pointer, part| {
            Expr::PtrAdd(pointer.into(), part.expr(Type::I64).into())
        })
    }

    /// An expression of type `ty` for its low bits. Terms whose coefficients have one magnitude
    /// share a multiplication.
    pub fn expr(&self, ty: Type) -> Expr {
        let int = |value| old(Operand::int(ty, value));
        let mut terms: Vec<&(Product, i64)> =
            self.0.iter().filter(|term| !term.0.is_empty()).collect();
        terms.sort_by_key(|term| (term.1.unsigned_abs(), term.1 < 0));
        let groups = terms
            .chunk_by(|a, b| a.1.unsigned_abs() == b.1.unsigned_abs())
            .filter_map(|group| {
                let product = |term: &(Product, i64)| {
                    term.0
                        .iter()
                        .map(|factor| factor.expr(ty))
                        .reduce(|a, b| binary(BinaryOp::Mul, a, b))
                };
                let total = group[1..]
                    .iter()
                    .try_fold(product(group[0])?, |total, term| {
                        Some(binary(
                            if term.1 == group[0].1 {
                                BinaryOp::Add
                            } else {
                                BinaryOp::Sub
                            },
                            total,
                            product(term)?,
                        ))
                    })?;
                Some(if group[0].1 == 1 {
                    total
                } else {
                    binary(BinaryOp::Mul, total, int(group[0].1))
                })
            });
        let constant = Some(self.constant_part())
            .filter(|&constant| constant != 0)
            .map(int);
        groups
            .chain(constant)
            .reduce(|a, b| binary(BinaryOp::Add, a, b))
            .unwrap_or(int(0))
    }
}

impl Factor {
    fn expr(self, ty: Type) -> Expr {
        let value = if self.is_new {
            new(self.var)
        } else {
            old(self.var)
        };
        let op = if self.ty.bits() > ty.bits() {
            UnaryOp::Trunc
        } else {
            self.sign.extension()
        };
        if self.ty == ty {
            value
        } else {
            Expr::Unary(op, ty, value.into())
        }
    }
}
