//! Holds ranges, the second normal form and the integer encoding against every value of three small symbols.

use super::Prover;
use crate::Builder;
use fastrand::Rng;
use vouch_ir::{BinaryOp, Globals};
use vouch_kernel::Options;
use vouch_kernel::{Answer, Query};
use vouch_kernel::{Build, Kind, Objects, Term, evaluate, mask};
use vouch_kernel::{Effort, Exact};

struct Case<'a> {
    prover: Prover<'a>,
    random: Rng,
    symbols: [Term; 3],
    /// Of 8 bits.
    made: Vec<Term>,
    /// The conditions under which sums and products do not overflow.
    survived: Vec<Term>,
}

impl Case<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn constant(&mut self, width: u32) -> Term {
        let any = self.random.i64(-130..260);
        let value = self.pick(&[0, 1, 1, 2, 4, -1, -2, 7, 127, -128, any, any]);
        self.prover.terms.constant(width, value as u64)
    }

    fn byte(&mut self, depth: u32) -> Term {
        use Kind::*;
        if depth == 0 {
            let known = self.made[self.random.usize(..self.made.len())];
            let constant = self.constant(8);
            let symbol = self.pick(&self.symbols.clone());
            return self.pick(&[known, known, symbol, symbol, constant]);
        }
        let [a, b] = [depth - 1, self.random.u32(..depth)].map(|depth| self.byte(depth));
        let kind = self.pick(&[
            Add,
            Add,
            Add,
            Add,
            Mul,
            Mul,
            UDiv,
            SDiv,
            URem,
            SRem,
            And,
            Or,
            Xor,
            Shl,
            LShr,
            AShr,
            Ite,
            Extract(0),
        ]);
        let term = match kind {
            Add | Mul if self.random.bool() => self.strict(kind, a, b),
            Ite => {
                let condition = self.condition(depth - 1);
                self.prover.terms.ite(condition, a, b)
            }
            Extract(_) => {
                let wide = self.wide(depth - 1);
                let low = self.pick(&[0, 0, 1, 7]);
                self.prover.terms.extract(wide, low, 8)
            }
            _ => self.prover.terms.apply(kind, 8, &[a, b]),
        };
        self.made.push(term);
        term
    }

    fn strict(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let (op, overflow) = match kind {
            Kind::Mul => (BinaryOp::Mul, Kind::MulOverflows),
            _ => self.pick(&[
                (BinaryOp::Add, Kind::AddOverflows),
                (BinaryOp::Sub, Kind::SubOverflows),
            ]),
        };
        let terms = &mut self.prover.terms;
        let result = vouch_kernel::binary(terms, op, vouch_ir::Type::I8, a, b);
        let violated = terms.overflows(overflow, a, b);
        let condition = terms.not(violated);
        self.prover.note_exact(
            result,
            Exact {
                condition,
                op,
                operands: [a, b],
            },
        );
        self.survived.push(condition);
        result
    }

    fn wide(&mut self, depth: u32) -> Term {
        let byte = self.byte(depth);
        let is_signed = self.random.bool();
        let extended = self.prover.terms.extend(byte, 64, is_signed);
        let other = if depth > 0 && self.random.bool() {
            self.wide(depth - 1)
        } else {
            self.constant(64)
        };
        let kind = self.pick(&[Kind::Add, Kind::Add, Kind::Mul]);
        if self.random.bool() {
            extended
        } else {
            self.prover.terms.apply(kind, 64, &[extended, other])
        }
    }

    fn condition(&mut self, depth: u32) -> Term {
        let is_wide = self.random.u8(..3) == 0;
        let other_depth = self.random.u32(..=depth);
        let operands = [depth, other_depth].map(|depth| {
            if is_wide {
                self.wide(depth)
            } else {
                self.byte(depth)
            }
        });
        let kind = self.pick(&[Kind::Eq, Kind::Ult, Kind::Slt, Kind::Slt]);
        let holds = self.random.bool();
        let comparison = self.prover.terms.apply(kind, 1, &operands);
        self.prover.terms.literal(comparison, holds)
    }

    /// The value of every term, for some values of the symbols.
    fn sample(&mut self) -> Vec<u64> {
        let mut near = self.random.u64(..);
        let mut values: Vec<u64> = Vec::new();
        for term in self.prover.terms.since(0) {
            let node = self.prover.terms.node(term);
            let value = match node.args() {
                [] if node.kind == Kind::Symbol => {
                    let any = self.random.u64(..);
                    let small = self.random.i64(-4..8) as u64;
                    near = self.pick(&[any, small, small ^ 128, near.wrapping_add(small / 2)]);
                    near & mask(node.width())
                }
                [] => self.prover.terms.value(term).unwrap(),
                args => {
                    let operands =
                        std::array::from_fn(|at| args.get(at).map_or(0, |arg| values[arg.index()]));
                    evaluate(
                        node.kind,
                        node.width(),
                        self.prover.terms.width(args[0]),
                        operands,
                    )
                    .unwrap()
                }
            };
            values.push(value);
        }
        values
    }
}

fn for_each_case(count: u64, mut check: impl FnMut(Case, u64)) {
    let globals = Globals::default();
    let options = Options::default();
    for seed in 0..std::env::var("VOUCH_RULE_SEEDS").map_or(count, |count| count.parse().unwrap()) {
        let objects = Objects::new(&globals);
        let mut terms = Builder::new(&objects, 0);
        let symbols = [(); 3].map(|()| terms.fresh(8));
        let prover = Prover::new(terms, &options);
        check(
            Case {
                prover,
                random: Rng::with_seed(seed),
                symbols,
                made: symbols.to_vec(),
                survived: Vec::new(),
            },
            seed,
        );
    }
}

#[test]
fn what_follows_from_the_facts_holds_wherever_they_do() {
    let mut rewritten = 0;
    for_each_case(6000, |mut case, seed| {
        let mut facts: Vec<Term> = (0..1 + seed % 4)
            .map(|index| case.condition(index as u32 % 2))
            .collect();
        let goals: Vec<Term> = (0..12)
            .map(|index| {
                if index < 4 {
                    case.wide(2)
                } else {
                    case.condition(index % 3)
                }
            })
            .collect();
        facts.extend(case.survived.iter().filter(|_| case.random.bool()));
        facts.iter().for_each(|&fact| case.prover.assume(fact));
        let results: Vec<_> = goals
            .iter()
            .map(|&goal| (goal, case.prover.simplify(goal), case.prover.possible(goal)))
            .collect();
        let proved: Vec<Term> = goals[4..]
            .iter()
            .copied()
            .filter(|&goal| case.prover.holds(goal, Effort::Rules))
            .collect();
        for _ in 0..100 {
            let values = case.sample();
            if facts.iter().any(|fact| values[fact.index()] == 0) {
                continue;
            }
            assert!(
                proved.iter().all(|goal| values[goal.index()] == 1),
                "seed {seed}"
            );
            for (goal, simple, possible) in &results {
                let value = values[goal.index()];
                let width = case.prover.terms.width(*goal);
                assert_eq!(value, values[simple.index()], "seed {seed}");
                assert!(
                    !possible
                        .intersection(&super::Intervals::wrapping(
                            width,
                            (value.into(), value.into())
                        ))
                        .is_empty(),
                    "seed {seed}"
                );
                rewritten += usize::from(goal != simple);
            }
        }
    });
    assert!(rewritten > 50_000, "{rewritten}");
}

#[test]
fn the_integer_encoding_loses_no_solution() {
    let mut asked = 0;
    for_each_case(400, |mut case, seed| {
        let is_wide = case.random.bool();
        let kind = case.pick(&[Kind::UDiv, Kind::SDiv, Kind::URem, Kind::SRem]);
        let width = if is_wide { 64 } else { 8 };
        let product = case.pick(&[Kind::Mul, Kind::UMulHigh, Kind::SMulHigh]);
        let operand = if is_wide { case.wide(1) } else { case.byte(1) };
        let factor = case.constant(width);
        let divisor = case.constant(width);
        let scaled = case.prover.terms.apply(product, width, &[operand, factor]);
        let quotient = case.prover.terms.apply(kind, width, &[scaled, divisor]);
        let values = case.sample();
        let terms = &mut case.prover.terms;
        let pin = |term: Term| {
            let value = terms.constant_like(term, values[term.index()]);
            terms.verbatim(Kind::Eq, 1, &[term, value])
        };
        let pins: Vec<Term> = case
            .symbols
            .into_iter()
            .chain([quotient])
            .map(pin)
            .collect();
        let formula = terms.all(&pins);
        let query = Query::of_integers(terms, formula);
        let answer = case.prover.options.solver.check(query, 1_000_000).answer;
        assert_ne!(answer, Answer::Unsatisfiable, "seed {seed}");
        asked += usize::from(answer == Answer::Satisfiable);
    });
    assert!(asked > 40, "{asked}");
}

#[test]
fn terms_that_are_wired_alike_are_equal() {
    let mut alike = 0;
    for_each_case(3000, |mut case, seed| {
        let mut made = case.symbols[..1].to_vec();
        for _ in 0..40 {
            let a = case.pick(&made);
            let b = case.pick(&made);
            let amount = case.random.u32(1..8);
            let mask = case.pick(&[0x0f, 0xf0, 0x3c, 0x80]);
            let kind = case.random.usize(..7);
            let terms = &mut case.prover.terms;
            let mask = terms.constant(8, mask);
            made.push(match kind {
                0..3 => terms.shift_by([Kind::Shl, Kind::LShr, Kind::AShr][kind], a, amount),
                3 => terms.and(a, mask),
                _ => terms.apply([Kind::Or, Kind::Xor, Kind::Add][kind - 4], 8, &[a, b]),
            });
        }
        let mut pairs: Vec<(Term, Term)> = (0..60)
            .map(|_| (case.pick(&made), case.pick(&made)))
            .collect();
        pairs.retain(|&(a, b)| {
            a != b && super::wiring::are_wired_alike(&mut case.prover.terms, a, b)
        });
        alike += pairs.len();
        for _ in 0..20 * pairs.len().min(1) {
            let values = case.sample();
            assert!(
                pairs
                    .iter()
                    .all(|(a, b)| values[a.index()] == values[b.index()]),
                "seed {seed}"
            );
        }
    });
    assert!(alike > 100, "{alike}");
}
