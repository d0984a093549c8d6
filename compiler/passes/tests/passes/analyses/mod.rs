//! Liveness, chains of definitions and uses, the loop forest and value ranges.

use crate::parse;
use crate::rules::{binary, compare};
use fastrand::Rng;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::text::var_label;
use vouch_ir::{BinaryOp, Cond, Type};
use vouch_passes::analysis::{DefUse, Liveness, LoopForest, Range, UseDef};

#[test]
fn a_phi_reads_at_the_end_of_its_predecessor() {
    let module = parse(include_str!("counting_loop.vir"));
    let function = &module.functions[0];
    let head = function.layout[1];
    let names = |vars: &[_]| vars.iter().map(|&var| var_label(function, var)).collect();
    let liveness = Liveness::new(function, &Cfg::new(function));
    let live: [Vec<String>; 2] = [liveness.live_in(head), liveness.live_out(head)].map(names);
    assert_eq!(live, [vec!["%step"], vec!["%step", "%i", "%next"]]);

    let next = function.results(&function.blocks[head].insts[1])[0];
    let reads: Vec<_> = DefUse::new(function)
        .uses(next)
        .iter()
        .map(|read| (read.site.index, read.position))
        .collect();
    assert_eq!(reads, [(0, 3), (2, 0)]);
    assert_eq!(
        UseDef::new(function).block(next.into()),
        Some(function.layout[1])
    );
}

#[test]
fn the_forest_nests_natural_loops_and_ignores_other_cycles() {
    let module = parse(include_str!("cycles.vir"));
    let cfg = Cfg::new(&module.functions[0]);
    let forest = LoopForest::new(&cfg, &Dominators::new(&cfg));
    let shape = |of| {
        (
            forest.depth(of),
            forest.blocks(of).len(),
            forest.own_blocks(of).len(),
        )
    };
    assert_eq!(
        forest.loops().map(shape).collect::<Vec<_>>(),
        [(1, 3, 2), (2, 1, 1), (1, 1, 1)]
    );
}

#[test]
fn ranges_hold_every_result() {
    use BinaryOp::*;
    let mut random = Rng::with_seed(7);
    let has = |range: Range, value: i8| range.contains(Range::constant(Type::I8, value.into()));
    for _ in 0..20_000 {
        let [(a, left), (b, right)] = [(); 2].map(|()| {
            let value = random.i8(..) >> random.u8(..8);
            let [below, above] = [(); 2].map(|()| i128::from(random.u8(..)) >> random.u8(..9));
            (
                value,
                Range::wrapping(
                    Type::I8,
                    i128::from(value) - below,
                    i128::from(value) + above,
                ),
            )
        });
        for op in [
            Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr,
        ] {
            let wide_a = i32::from(a);
            let wide_b = i32::from(b);
            let result = binary(op, a, b);
            let is_defined = match op {
                Add => wide_a + wide_b == result.into(),
                Sub => wide_a - wide_b == result.into(),
                Mul => wide_a * wide_b == result.into(),
                _ => b != 0,
            };
            for strict in [false, is_defined] {
                assert!(
                    has(Range::binary(op, strict, left, right), result),
                    "{op} {a} {b} in {left:?} {right:?}"
                );
            }
        }
        for cond in [
            Cond::Eq,
            Cond::Ne,
            Cond::Slt,
            Cond::Sle,
            Cond::Ult,
            Cond::Ule,
        ] {
            let holds = compare(cond, a, b);
            let narrowed = Range::satisfying(cond, left, right);
            assert_ne!(
                Range::compare(cond, left, right),
                Some(!holds),
                "{cond} {a} {b} in {left:?} {right:?}"
            );
            assert!(
                !holds || (has(narrowed[0], a) && has(narrowed[1], b)),
                "{cond} {a} {b} in {left:?} {right:?}"
            );
        }
    }
}
