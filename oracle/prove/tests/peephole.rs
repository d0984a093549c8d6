//! Each peephole rule is proved for a seeded sample of the constants that it applies to, and the pass applies it.

use fastrand::Rng;
use std::fmt::Write;
use vouch_ir::{Context, Module, Op, RvOp, Witness, text};
use vouch_passes::scalar::pattern::Term;
use vouch_riscv::opt::peephole::rules::{Constants, RULES};

const SAMPLES: usize = 6;

/// Writes terms as IR text. A later one has the instructions of the earlier ones, and so may name their values.
struct Writer {
    rng: Rng,
    constants: Constants,
    values: [String; 2],
    body: String,
}

impl Writer {
    fn define(&mut self, instruction: String) -> String {
        let name = format!("%t{}", self.body.len());
        writeln!(self.body, "{name}: i64 = {instruction}").unwrap();
        name
    }

    /// A constant goes in a register unless `user` can hold it.
    fn operand(&mut self, term: Term, user: Option<RvOp>) -> String {
        let constant = match term {
            Term::Value(index) => return self.values[index].clone(),
            Term::Named(index, inner) => {
                self.values[index] = self.operand(*inner, user);
                return self.values[index].clone();
            }
            Term::Operation(ops, [a, b]) => {
                let Op::Rv(op) = *self.rng.choice(ops).unwrap() else {
                    panic!("a branch is only ever the root")
                };
                let a = self.operand(*a, None);
                let b = self.operand(*b, Some(op));
                return self.define(format!("{op} {a}, {b}"));
            }
            Term::Constant(index) => self.constants[index],
            Term::Computed(compute) => compute(self.constants),
            Term::Int(value) => value,
            _ => panic!("no rule is expected to use {term:?}"),
        };
        let is_held = user
            .and_then(RvOp::immediates)
            .unwrap_or(0..=0)
            .contains(&constant);
        if is_held {
            constant.to_string()
        } else {
            self.define(format!("copy {constant}"))
        }
    }

    fn module(&mut self, root: Term) -> Module {
        let end = match root {
            Term::Operation(&[Op::RvBranch(cond)], terms) => {
                let [a, b] = terms.map(|term| self.operand(term, None));
                format!("{cond} {a}, {b}, yes, no\nyes:\nreturn 1\nno:\nreturn 0")
            }
            _ => format!("return {}", self.operand(root, None)),
        };
        let source = format!(
            "vouch_ir 1\nextension zba\nextension zbb\nextension zbs\nfunction @f(i64 %x, i64 %y) -> i64 selected ssa {{\nentry:\n{}{end}\n}}",
            self.body
        );
        text::parse_module(source.as_bytes()).unwrap()
    }
}

fn constant(rng: &mut Rng) -> i64 {
    let mask = (u64::MAX >> rng.u32(0..64)) as i64;
    match rng.u8(0..8) {
        0..4 => rng.i64(0..=64),
        4 => mask,
        5 => !mask,
        6 => 1 << rng.u32(0..64),
        _ => rng.i64(1..2048) << rng.u32(0..40),
    }
}

/// Whether each constant that the term shifts by is in range.
fn has_proper_shifts(term: Term, constants: Constants) -> bool {
    match term {
        Term::Operation(ops, &[_, Term::Constant(index)])
            if ops
                .iter()
                .filter_map(|op| match op {
                    Op::Rv(op) => op.immediates(),
                    _ => None,
                })
                .any(|it| *it.start() == 0 && !it.contains(&constants[index])) =>
        {
            false
        }
        Term::Operation(_, terms) => terms.iter().all(|&term| has_proper_shifts(term, constants)),
        Term::Named(_, inner) => has_proper_shifts(*inner, constants),
        _ => true,
    }
}

#[test]
fn every_rule_is_proved_and_applied() {
    let options = vouch_kernel::Options::default();
    for rule in RULES {
        let mut rng = Rng::with_seed(1);
        let mut is_applied = false;
        let candidates =
            std::iter::repeat_with(|| [(); 3].map(|()| constant(&mut rng))).take(1_000_000);
        let fit = |&constants: &Constants| {
            has_proper_shifts(rule.from, constants) && (rule.applies)(constants)
        };
        for (constants, seed) in candidates.filter(fit).take(SAMPLES).zip(0..) {
            let values = ["%x".into(), "%y".into()];
            let mut writer = Writer {
                rng: Rng::with_seed(seed),
                constants,
                values,
                body: String::new(),
            };
            let from = writer.module(rule.from);
            let to = writer.module(rule.to);
            let prove = |new| {
                vouch_kernel::validate(&from.globals, [&from.functions[0], new], &options, |it| {
                    vouch_search::prove(it, &Witness::default())
                })
            };
            let outcome = prove(&to.functions[0]);
            assert!(
                outcome.is_proved(),
                "{} on {constants:?}: {outcome:?}",
                rule.name
            );

            let mut rewritten = from.functions[0].clone();
            vouch_riscv::opt::peephole::run(&mut rewritten, &Context::for_speed(&from.globals));
            let outcome = prove(&rewritten);
            assert!(
                outcome.is_proved(),
                "the pass, for {} on {constants:?}: {outcome:?}",
                rule.name
            );
            is_applied |= !rewritten.same_code(&from.functions[0]);
        }
        assert!(is_applied, "{} is never applied", rule.name);
    }
}
