//! The builder's rules, with their constants and side conditions symbolic.
//!
//! `x y z c d k` are `W` bits wide, `a b` half that, and `p q` are conditions. `k` is a shift amount below the width.

use z3::{Config, SatResult, Solver};

const PRELUDE: &str = "
(define-sort Word () (_ BitVec {W})) (define-sort Half () (_ BitVec {H}))
(declare-const x Word) (declare-const y Word) (declare-const z Word) (declare-const c Word) (declare-const d Word)
(declare-const k Word) (declare-const j Word) (declare-const a Half) (declare-const b Half)
(declare-const p Bool) (declare-const q Bool)
(define-fun zero () Word (_ bv0 {W})) (define-fun one () Word (_ bv1 {W})) (define-fun ones () Word (bvnot zero))
(define-fun width () Word (_ bv{W} {W})) (define-fun max () Word (bvlshr ones one)) (define-fun min () Word (bvnot max))
(define-fun low ((v Word)) Half ((_ extract {H-1} 0) v)) (define-fun high ((v Word)) Half ((_ extract {W-1} {H}) v))
(define-fun sext ((v Half)) Word ((_ sign_extend {H}) v)) (define-fun zext ((v Half)) Word ((_ zero_extend {H}) v))
(define-fun power ((n Word)) Word (bvshl one n)) (define-fun mask ((n Word)) Word (bvsub (power n) one))
(define-fun natural ((v Word)) Bool (bvsge v zero))
(define-fun fits ((v Word) (n Word)) Bool (= (bvlshr v n) zero))
(define-fun fits_signed ((v Word) (n Word)) Bool (or (= (bvashr v n) zero) (= (bvashr v n) ones)))
(define-fun ends_in_zeros ((v Word) (n Word)) Bool (= (bvand v (mask n)) zero))
(define-fun sdiv ((u Word) (v Word)) Word (ite (= v zero) ones (bvsdiv u v)))
(define-fun wide ((v Word)) (_ BitVec {2W}) ((_ sign_extend {W}) v))
(define-fun outside ((v (_ BitVec {2W}))) Bool (or (bvslt v (wide min)) (bvsgt v (wide max))))
(define-fun add_overflows ((u Word) (v Word)) Bool (outside (bvadd (wide u) (wide v))))
(define-fun sub_overflows ((u Word) (v Word)) Bool (outside (bvsub (wide u) (wide v))))
(define-fun mul_overflows ((u Word) (v Word)) Bool (outside (bvmul (wide u) (wide v))))
(define-fun beyond ((v Word) (l (_ BitVec {2W})) (h (_ BitVec {2W}))) Bool (or (bvslt (wide v) l) (bvsgt (wide v) h)))
(assert (and (bvult k width) (bvult j width)))
";

/// Proved at 8, 16, 32 and 64 bits.
const RULES: &[(&str, &str)] = &[
    (
        "sums reorder",
        "(= (bvadd (bvadd x c) (bvadd y d)) (bvadd (bvadd x y) (bvadd c d)))",
    ),
    (
        "a difference is a sum",
        "(= (bvsub x y) (bvadd x (bvmul y ones)))",
    ),
    (
        "like parts collect",
        "(= (bvadd (bvmul x c) (bvmul x d)) (bvmul x (bvadd c d)))",
    ),
    (
        "a factor distributes",
        "(= (bvmul (bvadd x y) c) (bvadd (bvmul x c) (bvmul y c)))",
    ),
    (
        "factors leave a product",
        "(= (bvmul (bvmul x c) (bvmul y d)) (bvmul (bvmul x y) (bvmul c d)))",
    ),
    (
        "division by a unit",
        "(and (= (sdiv x one) x) (= (sdiv x ones) (bvmul x ones)) (= (bvsrem x one) (bvsrem x ones) zero))",
    ),
    (
        "overflow of a sum with a constant",
        "(= (add_overflows x c) (beyond x (bvsub (wide min) (wide c)) (bvsub (wide max) (wide c))))",
    ),
    (
        "overflow of subtracting a constant",
        "(= (sub_overflows x c) (beyond x (bvadd (wide min) (wide c)) (bvadd (wide max) (wide c))))",
    ),
    (
        "overflow of subtracting from a constant",
        "(= (sub_overflows c x) (beyond x (bvsub (wide c) (wide max)) (bvsub (wide c) (wide min))))",
    ),
    (
        "small sums do not overflow",
        "(=> (and (fits_signed x (bvsub width (bvadd one one))) (fits_signed y (bvsub width (bvadd one one)))) (not (or (add_overflows x y) (sub_overflows x y) (sub_overflows z z))))",
    ),
    (
        "narrowing goes through arithmetic",
        "(and (= (low (bvadd x y)) (bvadd (low x) (low y))) (= (low (bvmul x y)) (bvmul (low x) (low y))))",
    ),
    (
        "slices go through bitwise operations",
        "(and (= (high (bvand x y)) (bvand (high x) (high y))) (= (high (bvor x y)) (bvor (high x) (high y))) (= (low (bvxor x y)) (bvxor (low x) (low y))))",
    ),
    (
        "low bits ignore the rest of a constant",
        "(= (bvand (bvadd x c) (mask k)) (bvand (bvadd x (bvand c (mask k))) (mask k)))",
    ),
    (
        "narrowing goes through a choice",
        "(= (low (ite p x y)) (ite p (low x) (low y)))",
    ),
    (
        "slices of a concatenation",
        "(and (= (high (concat a b)) a) (= (low (concat a b)) b))",
    ),
    (
        "slices of a sign extension",
        "(and (= (low (sext a)) a) (= (high (sext a)) ((_ repeat {H}) ((_ extract {H-1} {H-1}) a))))",
    ),
    (
        "cutting off zeros and adding them back",
        "(=> (= (high x) (low zero)) (= (zext (low x)) x))",
    ),
    ("adjacent slices join", "(= (concat (high x) (low x)) x)"),
    (
        "a natural number extends either way",
        "(=> (bvsge a (low zero)) (= (sext a) (zext a)))",
    ),
    (
        "the bits of a multiple of a power of two",
        "(=> (bvule k j) (= (bvlshr (bvshl x k) j) (bvand (bvlshr x (bvsub j k)) (bvlshr ones j))))",
    ),
    (
        "left and then less far right, unsigned",
        "(=> (bvult j k) (= (bvlshr (bvshl x k) j) (bvshl (bvand x (bvlshr ones k)) (bvsub k j))))",
    ),
    (
        "left and then less far right, signed",
        "(=> (bvult j k) (= (bvashr (bvshl x k) j) (bvshl (bvashr (bvshl x k) k) (bvsub k j))))",
    ),
    (
        "shifts of zero and of signs",
        "(and (= (bvshl zero k) (bvlshr zero k) (bvashr zero k) zero) (= (bvashr ones k) ones))",
    ),
    (
        "a natural number shifts either way",
        "(=> (natural x) (= (bvashr x k) (bvlshr x k)))",
    ),
    (
        "bitwise chains reorder",
        "(and (= (bvand (bvand x c) (bvand x d)) (bvand x (bvand c d))) (= (bvor (bvor x c) (bvor x d)) (bvor x (bvor c d))) (= (bvxor (bvxor x c) (bvxor x y)) (bvxor y c)))",
    ),
    (
        "bitwise operations on zero extensions",
        "(and (= (bvand (zext a) c) (zext (bvand a (low c)))) (= (bvor (zext a) (zext b)) (zext (bvor a b))) (= (bvxor (zext a) (zext b)) (zext (bvxor a b))))",
    ),
    (
        "bitwise operations on sign extensions",
        "(and (= (bvand (sext a) (sext b)) (sext (bvand a b))) (= (bvor (sext a) (sext b)) (sext (bvor a b))) (= (bvxor (sext a) (sext b)) (sext (bvxor a b))))",
    ),
    (
        "a constant that changes no bit",
        "(and (=> (= (bvand x (bvnot c)) zero) (= (bvand x c) x)) (=> (= (bvand (bvnot x) c) zero) (= (bvor x c) x)))",
    ),
    (
        "a low mask is an extension",
        "(= (bvand x (mask k)) (ite (= k zero) zero (bvlshr (bvshl x (bvsub width k)) (bvsub width k))))",
    ),
    (
        "connectives",
        "(and (= (xor (not p) q) (not (xor p q))) (not (and p (not p))) (or p (not p)) (= (ite p q false) (and p q)) (= (ite p true q) (or p q)))",
    ),
    (
        "choices",
        "(and (= (ite (not p) x y) (ite p y x)) (= (ite p (ite p x y) z) (ite p x z)) (= (ite p x (ite p y z)) (ite p x z)))",
    ),
    (
        "equality is of the difference",
        "(= (= (bvadd x y c) (bvadd z d)) (= (bvadd x y) (bvadd z (bvsub d c))) )",
    ),
    (
        "a mask tests its bits",
        "(= (= (bvand x (bvshl (mask j) k)) zero) (= (bvand (bvlshr x k) (mask j)) zero))",
    ),
    (
        "a left shift tests the low bits",
        "(= (= (bvshl x k) zero) (= (bvand x (bvlshr ones k)) zero))",
    ),
    (
        "a left shift moves a bit into the sign",
        "(= (bvslt (bvshl x k) zero) (distinct (bvand x (bvlshr min k)) zero))",
    ),
    (
        "equality of negations",
        "(= (= (bvneg x) y) (= x (bvneg y)))",
    ),
    (
        "equality through xor",
        "(= (= (bvxor x y) c) (= x (bvxor y c)))",
    ),
    (
        "equality with a choice of constants",
        "(= (= (ite p c d) x) (ite p (= c x) (= d x)))",
    ),
    (
        "comparisons of sign extensions",
        "(and (= (= (sext a) (sext b)) (= a b)) (= (bvslt (sext a) (sext b)) (bvslt a b)) (= (bvult (sext a) (sext b)) (bvult a b)))",
    ),
    (
        "comparisons of zero extensions",
        "(and (= (= (zext a) (zext b)) (= a b)) (= (bvslt (zext a) (zext b)) (bvult a b)) (= (bvult (zext a) (zext b)) (bvult a b)))",
    ),
    (
        "natural numbers compare either way",
        "(=> (and (natural x) (natural y)) (= (bvslt x y) (bvult x y)))",
    ),
    (
        "a constant moves to the right",
        "(and (=> (bvult c y) (= (bvult c x) (not (bvult x (bvadd c one))))) (=> (bvslt c y) (= (bvslt c x) (not (bvslt x (bvadd c one))))))",
    ),
    (
        "just above the smallest value",
        "(and (=> (and (bvule c x) (distinct c ones)) (= (bvult x (bvadd c one)) (= x c))) (=> (and (bvsle c x) (distinct c max)) (= (bvslt x (bvadd c one)) (= x c))))",
    ),
    (
        "below the largest value",
        "(and (=> (bvule x c) (= (bvult x c) (distinct x c))) (=> (bvsle x c) (= (bvslt x c) (distinct x c))))",
    ),
    (
        "known bits bound a value",
        "(=> (and (= (bvand x c) c) (= (bvand x d) zero)) (and (bvule c x) (bvule x (bvnot d))))",
    ),
    (
        "known bits of a sum",
        "(and (=> (and (fits x k) (fits y k)) (fits (bvadd x y) (bvadd k one))) (=> (and (fits_signed x k) (fits_signed y k)) (fits_signed (bvadd x y) (bvadd k one))) (=> (and (ends_in_zeros x k) (ends_in_zeros y k)) (ends_in_zeros (bvadd x y) k)))",
    ),
    (
        "known bits of a right shift",
        "(and (=> (fits x k) (and (fits (bvlshr x j) k) (fits (bvashr x j) k))) (=> (fits_signed x k) (fits_signed (bvashr x j) k)))",
    ),
];

/// These multiply or divide two unknowns, which Z3 can do only at 8 bits. The instances cover the other widths.
const NONLINEAR_RULES: &[(&str, &str)] = &[
    (
        "a left shift is a product",
        "(= (bvshl x k) (bvmul x (power k)))",
    ),
    (
        "unsigned division by a power of two",
        "(and (= (bvudiv x (power k)) (bvlshr x k)) (= (bvurem x (power k)) (bvand x (mask k))))",
    ),
    (
        "natural numbers divide either way",
        "(=> (and (natural x) (natural y)) (and (= (sdiv x y) (bvudiv x y)) (= (bvsrem x y) (bvurem x y))))",
    ),
    (
        "overflow of a positive multiple",
        "(=> (bvsgt c zero) (= (mul_overflows x c) (beyond x (bvsdiv (wide min) (wide c)) (bvsdiv (wide max) (wide c)))))",
    ),
    (
        "overflow of a negative multiple",
        "(=> (bvslt c zero) (= (mul_overflows x c) (beyond x (bvsdiv (wide max) (wide c)) (bvsdiv (wide min) (wide c)))))",
    ),
    (
        "small products do not overflow",
        "(=> (and (fits_signed x k) (fits_signed y j) (bvule (bvadd k j one one) width)) (not (mul_overflows x y)))",
    ),
    (
        "known bits of a product",
        "(and (=> (and (fits x k) (fits y j)) (fits (bvmul x y) (bvadd k j))) (=> (and (fits_signed x k) (fits_signed y j)) (fits_signed (bvmul x y) (bvadd k j one))) (=> (and (ends_in_zeros x k) (ends_in_zeros y j)) (ends_in_zeros (bvmul x y) (bvadd k j))))",
    ),
    (
        "known bits of a high half",
        "(=> (and (fits x k) (fits y j)) (= (bvlshr (bvmul (concat zero x) (concat zero y)) (concat zero (bvadd k j))) (concat zero zero)))",
    ),
    (
        "known bits of a quotient",
        "(=> (and (fits x k) (distinct y zero)) (fits (bvudiv x y) k))",
    ),
    (
        "known bits of a remainder",
        "(and (=> (fits x k) (and (fits (bvurem x y) k) (fits (bvsrem x y) k))) (=> (and (fits y k) (distinct y zero)) (fits (bvurem x y) k)) (=> (fits_signed x k) (fits_signed (bvsrem x y) k)))",
    ),
];

fn check(rule: &str, width: u32) -> SatResult {
    let sizes = [
        ("{W}", width),
        ("{W-1}", width - 1),
        ("{2W}", 2 * width),
        ("{H}", width / 2),
        ("{H-1}", width / 2 - 1),
    ];
    let text = sizes.iter().fold(
        format!("{PRELUDE}(assert (not {rule}))"),
        |text, (name, size)| text.replace(name, &size.to_string()),
    );
    z3::with_z3_config(&Config::new(), || {
        let solver = Solver::new_for_logic("QF_BV").unwrap();
        solver.from_string(text);
        assert_eq!(solver.get_assertions().len(), 2, "Z3 did not read {rule}");
        solver.check()
    })
}

#[test]
fn z3_proves_each_rule() {
    let everywhere = RULES
        .iter()
        .flat_map(|rule| [8, 16, 32, 64].map(|width| (rule, width)));
    for ((name, rule), width) in everywhere.chain(NONLINEAR_RULES.iter().map(|rule| (rule, 8))) {
        assert_eq!(
            check(rule, width),
            SatResult::Unsat,
            "{name}, at {width} bits"
        );
    }
    assert_eq!(
        check("(= (sdiv x (power k)) (bvashr x k))", 8),
        SatResult::Sat
    );
}
