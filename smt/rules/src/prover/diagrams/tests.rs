//! The diagrams against exhaustive evaluation, on words of four bits.

use super::solve;
use fastrand::Rng;
use vouch_kernel::{Answer, Kind, Term, Terms, evaluate};

const WIDTH: u32 = 4;

fn word(terms: &mut Terms, random: &mut Rng, symbols: &[Term], depth: u32) -> Term {
    use Kind::*;
    if depth == 0 {
        return match symbols.get(random.usize(..=symbols.len())) {
            Some(&symbol) => symbol,
            None => terms.constant(WIDTH, random.u64(..)),
        };
    }
    let [a, b] = [(); 2].map(|()| word(terms, random, symbols, depth - 1));
    match random
        .choice([
            Add, Sub, And, Or, Xor, Shl, LShr, AShr, Mul, SDiv, SRem, Sext, Concat, Ite,
        ])
        .unwrap()
    {
        Mul => {
            let factor = terms.constant(WIDTH, random.u64(..));
            terms.verbatim(Mul, WIDTH, &[a, factor])
        }
        kind @ (SDiv | SRem) => {
            let divisor = terms.constant(WIDTH, 1 << random.u32(..WIDTH - 1));
            terms.verbatim(kind, WIDTH, &[a, divisor])
        }
        Sext => {
            let part = terms.verbatim(Extract(random.u8(..3)), 2, &[a]);
            terms.verbatim(Sext, WIDTH, &[part])
        }
        Concat => {
            let both = terms.verbatim(Concat, 2 * WIDTH, &[a, b]);
            terms.verbatim(Extract(random.u8(..5)), WIDTH, &[both])
        }
        Ite => {
            let test = condition(terms, random, symbols, depth - 1);
            terms.verbatim(Ite, WIDTH, &[test, a, b])
        }
        kind => terms.verbatim(kind, WIDTH, &[a, b]),
    }
}

fn condition(terms: &mut Terms, random: &mut Rng, symbols: &[Term], depth: u32) -> Term {
    use Kind::*;
    let operands = [(); 2].map(|()| word(terms, random, symbols, depth));
    let kind = random
        .choice([Eq, Ult, Slt, AddOverflows, SubOverflows])
        .unwrap();
    terms.verbatim(kind, 1, &operands)
}

fn value(terms: &Terms, term: Term, given: &[(Term, u64)]) -> u64 {
    let node = terms.node(term);
    let Some(&first) = node.args().first() else {
        return node
            .value()
            .unwrap_or_else(|| given.iter().find(|it| it.0 == term).unwrap().1);
    };
    let args = std::array::from_fn(|at| {
        node.args()
            .get(at)
            .map_or(0, |&arg| value(terms, arg, given))
    });
    evaluate(node.kind, node.width(), terms.width(first), args).unwrap()
}

#[test]
fn they_find_a_solution_just_if_there_is_one() {
    let mut solved = 0;
    const CASES: u64 = 3000;
    for seed in 0..CASES {
        let random = &mut Rng::with_seed(seed);
        let terms = &mut Terms::with_capacity(64);
        let symbols = [(); 2].map(|()| terms.fresh(WIDTH));
        let conditions = [0, 1, 2].map(|depth| condition(terms, random, &symbols, depth));
        let all_hold = |x: u64, y: u64| {
            let given = [(symbols[0], x), (symbols[1], y)];
            conditions.iter().all(|&it| value(terms, it, &given) == 1)
        };
        let reply = solve(terms, &conditions, &symbols, 1_000_000);
        if let Some(solution) = reply.probes {
            assert!(all_hold(solution[0], solution[1]), "seed {seed}");
            solved += 1;
        } else {
            assert_eq!(reply.answer, Answer::Unsatisfiable, "seed {seed}");
            assert!(
                !(0..256).any(|both| all_hold(both / 16, both % 16)),
                "seed {seed}"
            );
        }
    }
    assert!((CASES / 10..CASES * 9 / 10).contains(&solved), "{solved}");
}

#[test]
fn a_product_of_two_unknowns_is_left_to_z3() {
    let terms = &mut Terms::with_capacity(8);
    let x = terms.fresh(8);
    let square = terms.verbatim(Kind::Mul, 8, &[x, x]);
    let two = terms.constant(8, 2);
    let is_two = terms.verbatim(Kind::Eq, 1, &[square, two]);
    assert_eq!(
        solve(terms, &[is_two], &[], 1000).answer,
        Answer::OutOfBudget
    );
}
