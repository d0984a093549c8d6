//! Holds the builder's rules against Z3. Random expressions are written down verbatim and built again with every rule
//! on, and Z3 must prove the two equal. The known bits are checked in the same query.

use super::disagreement;
use crate::Builder;
use crate::Lowering;
use crate::prover::satisfied_by_sample;
use vouch_ir::{Definition, Global, Globals, Linkage, Symbol};
use vouch_kernel::{Answer, Query, Solver};
use vouch_kernel::{Build, Kind, MEMORY, Object, Objects, Pointer, TAG_BITS, Term, mask};

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

struct Generator<'a> {
    terms: Builder<'a>,
    random: fastrand::Rng,
    /// Earlier expressions, which later ones use again so that rules about repeated operands fire.
    made: Vec<Term>,
    /// Wide multiplication and division are too much for Z3, so they are only sampled.
    is_hard: bool,
}

impl Generator<'_> {
    fn constant(&mut self, width: u32) -> Term {
        let bit = 1u64 << self.random.u32(..width);
        let choices = [
            0,
            1,
            u64::MAX,
            bit,
            bit - 1,
            !(bit - 1),
            bit + 1,
            1 << (width - 1),
            mask(width - 1),
            self.random.u64(..),
        ];
        self.terms
            .constant(width, choices[self.random.usize(..choices.len())])
    }

    fn leaf(&mut self, width: u32) -> Term {
        let known: Vec<Term> = self
            .made
            .iter()
            .copied()
            .filter(|&term| self.terms.width(term) == width)
            .collect();
        match self.random.u8(..8) {
            0..=2 => self.constant(width),
            3..=6 if !known.is_empty() => known[self.random.usize(..known.len())],
            _ => self.terms.fresh(width),
        }
    }

    fn expression(&mut self, width: u32, depth: u32) -> Term {
        let term = if depth == 0 || self.random.u8(..6) == 0 {
            self.leaf(width)
        } else {
            self.operation(width, depth - 1)
        };
        self.made.push(term);
        term
    }

    fn operation(&mut self, width: u32, depth: u32) -> Term {
        use Kind::*;
        let kinds: &[Kind] = match width {
            1 => &[
                Eq,
                Eq,
                Eq,
                Ult,
                Ult,
                Slt,
                Slt,
                And,
                Or,
                Xor,
                Ite,
                Extract(0),
                AddOverflows,
                SubOverflows,
                MulOverflows,
            ],
            8 | 16 | 32 | 64 => &[
                Add,
                Add,
                Add,
                Mul,
                Mul,
                And,
                Or,
                Xor,
                Shl,
                LShr,
                AShr,
                Extract(0),
                Extract(0),
                Concat,
                Concat,
                Concat,
                Sext,
                Sext,
                Ite,
                UDiv,
                SDiv,
                URem,
                SRem,
                UMulHigh,
                SMulHigh,
            ],
            _ => &[Extract(0)],
        };
        let mut kind = kinds[self.random.usize(..kinds.len())];
        let other = WIDTHS[self.random.usize(..4)];
        let narrower =
            [1, width / 2, width / 4, self.random.u32(1..width.max(2))][self.random.usize(..4)];
        let widths = match kind {
            Eq | Ult | Slt | AddOverflows | SubOverflows | MulOverflows => vec![other, other],
            Shl | LShr | AShr => vec![width, width.ilog2()],
            Ite => vec![1, width, width],
            Sext => vec![narrower],
            Concat => vec![width - narrower, narrower],
            Extract(_) if other <= width => return self.leaf(width),
            Extract(_) => {
                kind = Extract(
                    [0, other - width, self.random.u32(..=other - width)][self.random.usize(..3)]
                        as u8,
                );
                vec![other]
            }
            _ => vec![width, width],
        };
        let mut args: Vec<Term> = widths
            .iter()
            .map(|&width| self.expression(width, depth))
            .collect();
        match kind {
            Concat if self.random.bool() => args[0] = self.terms.constant(widths[0], 0),
            Shl | LShr | AShr | Mul if self.random.bool() => args[1] = self.constant(widths[1]),
            _ => {}
        }
        self.is_hard |= matches!(
            kind,
            Mul | UDiv | SDiv | URem | SRem | UMulHigh | SMulHigh | MulOverflows
        ) && widths[0] > 8;
        self.terms.verbatim(kind, width, &args)
    }

    fn memory(&mut self, pointers: &[Pointer], depth: u32) -> Term {
        if depth == 0 {
            return self.terms.fresh(MEMORY);
        }
        let earlier = self.memory(pointers, depth - 1);
        let to = self.pointer(pointers);
        let from = self.pointer(pointers);
        let length = self.terms.constant(64, self.random.u64(1..12));
        let byte = self.leaf(8);
        let width = WIDTHS[self.random.usize(..4)];
        let value = self.leaf(width);
        match self.random.u8(..5) {
            0 => self.terms.copy(earlier, to, (earlier, from), length),
            2 => {
                let other = self.memory(pointers, depth - 1);
                self.terms.overlay(earlier, to, u64::from(width / 8), other)
            }
            1 => self.terms.fill(earlier, to, byte, length),
            _ => self.terms.store(earlier, to, value, from.tag),
        }
    }

    fn pointer(&mut self, pointers: &[Pointer]) -> Pointer {
        self.terms.advance(
            pointers[self.random.usize(..pointers.len())],
            self.random.i64(-6..6),
        )
    }

    fn rebuilt(&mut self, term: Term) -> Term {
        let node = self.terms.node(term);
        let args: Vec<Term> = node.args().iter().map(|&arg| self.rebuilt(arg)).collect();
        if args.is_empty() {
            term
        } else {
            self.terms.apply(node.kind, node.width(), &args)
        }
    }
}

fn for_each_seed(count: u64, check: impl Fn(Generator, u64)) {
    let mut globals = Globals::default();
    globals.symbols.extend(["a", "b"].map(|name| {
        Global::new(
            name,
            Definition::ExternalData { size: 0, align: 1 },
            Linkage::External,
        )
    }));
    for seed in 0..count {
        let objects = Objects {
            stores_tags: true,
            ..Objects::new(&globals)
        };
        let terms = Builder::new(&objects, 0);
        check(
            Generator {
                terms,
                random: fastrand::Rng::with_seed(seed),
                made: Vec::new(),
                is_hard: false,
            },
            seed,
        );
    }
}

/// More seeds than this are for a long run: `VOUCH_RULE_SEEDS=1000000 cargo test -p vouch-rules`.
fn seeds(usual: u64) -> u64 {
    std::env::var("VOUCH_RULE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn rules_agree_with_evaluation() {
    for_each_seed(seeds(40_000), |mut generator, seed| {
        let written = generator.expression(
            [1, 1, 8, 16, 32, 64][seed as usize % 6],
            2 + seed as u32 % 4,
        );
        let built = generator.rebuilt(written);
        let disagreement = disagreement(&mut generator.terms, written, built);
        assert!(
            !satisfied_by_sample(&generator.terms, disagreement, 12),
            "seed {seed}"
        );
    });
}

#[test]
fn z3_proves_random_instances() {
    let solver = Solver::default();
    for_each_seed(seeds(40_000) / 25, |mut generator, seed| {
        let written = generator.expression(
            [1, 1, 8, 16, 32, 64][seed as usize % 6],
            2 + seed as u32 % 2,
        );
        let built = generator.rebuilt(written);
        let disagreement = disagreement(&mut generator.terms, written, built);
        if !generator.is_hard && written != built {
            let answer = solver
                .check(Query::new(&generator.terms, disagreement, &[]), 20_000_000)
                .answer;
            assert_eq!(answer, Answer::Unsatisfiable, "seed {seed}");
        }
    });
    assert!(solver.calls() > 300);
}

/// A load is resolved by the builder, and again by the solver's encoding through an address that the builder cannot see.
#[test]
fn z3_proves_that_loads_resolve_rightly() {
    let solver = Solver::default();
    for_each_seed(seeds(40_000) / 500, |mut generator, seed| {
        let base = generator.terms.fresh(64);
        let symbolic_tag = generator.terms.fresh(TAG_BITS);
        let tags = [
            generator.terms.tag(Object::Global(Symbol::from_u32(0))),
            generator.terms.tag(Object::Global(Symbol::from_u32(1))),
            generator.terms.any_object(),
            symbolic_tag,
        ];
        let pointers: Vec<Pointer> = tags[seed as usize % 4..]
            .iter()
            .take(2)
            .map(|&tag| Pointer { tag, address: base })
            .collect();
        let memory = generator.memory(&pointers, 3);
        let from = generator.pointer(&pointers);
        let terms = &mut generator.terms;
        let bytes = 1 << (seed % 3);
        let hidden = Pointer {
            tag: terms.fresh(TAG_BITS),
            address: terms.fresh(64),
        };
        let [resolved, encoded] = [from, hidden].map(|at| {
            let value = terms.load(memory, at, bytes);
            let tag = terms.load_tag(memory, at);
            terms.concat(tag, value)
        });
        let agree = terms.eq(resolved, encoded);
        let parts = [
            terms.eq(from.tag, hidden.tag),
            terms.eq(from.address, hidden.address),
            terms.not(agree),
        ];
        let disagreement = terms.all(&parts);
        let lowered = Lowering::new(terms, &|_| true).lower(disagreement);
        assert_eq!(
            solver
                .check(Query::new(terms, lowered, &[]), 50_000_000)
                .answer,
            Answer::Unsatisfiable,
            "seed {seed}"
        );
    });
}
