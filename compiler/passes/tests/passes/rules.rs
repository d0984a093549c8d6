//! Holds each identity against arithmetic of its own, at eight bits.

use std::collections::HashSet;
use vouch_ir::{BinaryOp, Cond, Op};
use vouch_passes::scalar::fold::rules::RULES;
use vouch_passes::scalar::pattern::{NAMES, Term};

/// `names` has the values of `X`, `Y` and `Z`, and then those of `A`, `B` and `C`.
fn value(term: &Term, names: [[i8; NAMES]; 2]) -> i8 {
    match *term {
        Term::Value(name) => names[0][name],
        Term::Constant(name) => names[1][name],
        Term::Int(value) => value as i8,
        Term::LastBit => 7,
        Term::SingleUse(term) => value(term, names),
        Term::Operation(&[Op::Binary { op, .. }], [a, b]) => {
            binary(op, value(a, names), value(b, names))
        }
        Term::Operation(&[Op::Compare(cond)], [a, b]) => {
            compare(cond, value(a, names), value(b, names)).into()
        }
        _ => panic!("no rule is expected to use {term:?}"),
    }
}

pub fn binary(op: BinaryOp, a: i8, b: i8) -> i8 {
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SDiv | BinaryOp::UDiv if b == 0 => -1,
        BinaryOp::SRem | BinaryOp::URem if b == 0 => a,
        BinaryOp::SDiv => a.wrapping_div(b),
        BinaryOp::SRem => a.wrapping_rem(b),
        BinaryOp::UDiv => (a as u8 / b as u8) as i8,
        BinaryOp::URem => (a as u8 % b as u8) as i8,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << (b & 7),
        BinaryOp::LShr => (a as u8 >> (b & 7)) as i8,
        BinaryOp::AShr => a >> (b & 7),
        _ => panic!("no rule is expected to use {op}"),
    }
}

pub fn compare(cond: Cond, a: i8, b: i8) -> bool {
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::Slt => a < b,
        Cond::Sle => a <= b,
        Cond::Ult => (a as u8) < b as u8,
        Cond::Ule => a as u8 <= b as u8,
        _ => panic!("no rule is expected to use {cond}"),
    }
}

#[test]
fn every_rule_holds_and_has_its_own_name() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut names = HashSet::new();
    for rule in RULES {
        assert!(names.insert(rule.name), "{}", rule.name);
        let mut has_applied = false;
        for [x, y] in (0..=u16::MAX).map(u16::to_le_bytes) {
            // Small constants make shift amounts.
            let [a, b] = [(); 2].map(|()| random.i8(..) >> random.u8(..8));
            let holes = [[x as i8, y as i8, random.i8(..)], [a, b, random.i8(..)]];
            if value(&rule.condition, holes) != 0 {
                assert_eq!(
                    value(&rule.from, holes),
                    value(&rule.to, holes),
                    "{} on {holes:?}",
                    rule.name
                );
                has_applied = true;
            }
        }
        assert!(has_applied, "{}", rule.name);
    }
}
