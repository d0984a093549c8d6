//! Passes on values and branches.

use crate::random::output;
use crate::rules::{binary, compare};
use crate::{Pass, apply, check, check_unchanged, parse};
use fastrand::Rng;
use vouch_ir::{BinaryOp, Cond, Context, Goal, Op, Type};
use vouch_passes::analysis::Range;
use vouch_passes::scalar::{dce, fold, simplify_cfg};
use vouch_passes::scalar::{gvn, if_convert, pre, strength, thread, vrp};

fn claim_count(pass: Pass, header: &str, body: &str) -> usize {
    let mut module = parse(header, body);
    pass(
        &mut module.functions[0],
        &Context::for_speed(&module.globals),
    )
    .claims
    .len()
}

#[test]
fn gvn_reuses_only_what_dominates() {
    check(
        &[gvn::run],
        "(i32 %a, i32 %b) -> i32 ssa",
        "entry: | %s: i32 = add %a, %b | branch %a, then, join
         then: | %t: i32 = add strict %b, %a | %d: i32 = sub %t, %b | store @x, %d | jump join
         join: | %p: i32 = phi [entry: 1], [then: %t] | %q: i32 = phi [then: %s], [entry: 1]
           %e: i32 = sub %s, %b | %r: i32 = mul %q, %e | return %r",
        "entry: | %s: i32 = add %a, %b | branch %a, then, join
         then: | %d: i32 = sub %s, %b | store @x, %d | jump join
         join: | %p: i32 = phi [entry: 1], [then: %s] | %e: i32 = sub %s, %b | %r: i32 = mul %p, %e | return %r",
    );
}

#[test]
fn gvn_settles_tests_in_the_same_order_only() {
    check(
        &[gvn::run],
        "(i32 %a, i32 %b) -> i32 ssa",
        "entry: | %less: i32 = slt %a, %b | branch %less, then, out
         then: | %same: i32 = eq %b, %a | branch %same, out, on
         on: | %below: i32 = ult %a, %b | return %below
         out: | %again: i32 = slt %a, %b | return %again",
        "entry: | %less: i32 = slt %a, %b | branch %less, then, out
         then: | jump on
         on: | %below: i32 = ult %a, %b | return %below
         out: | return %less",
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

fn counting_loop(add: &str, body: &str) -> String {
    format!(
        "entry: | jump head
         head: | %i: i32 = phi [entry: 0], [head: %next] | {body} | store @x, %v
           %next: i32 = {add} %i, 1 | %more: i32 = ne %next, %n | branch %more, head, done
         done: | return"
    )
}

#[test]
fn vrp_claims_a_counter_only_if_it_relies_on_it() {
    let header = "(i32 %n) ssa";
    let signed = "%v: i32 = srem strict %i, 8";
    let unsigned = "%v: i32 = urem %i, 8";
    check(
        &[vrp::run],
        header,
        &counting_loop("add strict", signed),
        &counting_loop("add strict", unsigned),
    );
    assert_eq!(
        claim_count(vrp::run, header, &counting_loop("add strict", signed)),
        1
    );
    assert_eq!(
        claim_count(vrp::run, header, &counting_loop("add strict", unsigned)),
        0
    );
    check_unchanged(vrp::run, header, &counting_loop("add", signed));
}

#[test]
fn vrp_narrows_below_a_branch() {
    check(
        &[vrp::run],
        "(i32 %a) -> i32 ssa",
        "entry: | %small: i32 = ult %a, 2 | branch %small, then, else
         then: | %m: i32 = and %a, 15 | switch %m, else, [0: zero], [1: one], [2: else]
         zero: | return 5
         one: | return %m
         else: | %k: i32 = and %a, 15 | return %k",
        "entry: | %small: i32 = ult %a, 2 | branch %small, then, else
         then: | switch %a, one, [0: zero]
         zero: | return 5
         one: | return %a
         else: | %k: i32 = and %a, 15 | return %k",
    );
}

#[test]
fn thread_follows_a_flag_and_a_repeated_test() {
    for tested in ["%flag", "%c"] {
        check(
            &[thread::run, dce::run, simplify_cfg::run],
            "(i8 %c) -> i8 ssa",
            &format!(
                "entry: | branch %c, a, b | a: | fence | jump join | b: | jump join
                 join: | %flag: i8 = phi [a: 1], [b: 0] | store @x, %c | branch {tested}, yes, no
                 yes: | return 1 | no: | return 2"
            ),
            "entry: | branch %c, a, b7 | a: | fence | store @x, %c | return 1 | b7: | store @x, %c | return 2",
        );
    }
}

#[test]
fn thread_gives_no_loop_a_second_entry() {
    check_unchanged(
        thread::run,
        "(i8 %c) ssa",
        "entry: | jump head
         head: | %state: i8 = phi [entry: 0], [a: 1], [b: 0] | branch %state, b, a
         a: | jump head
         b: | %more: i8 = load volatile @x | branch %more, head, done
         done: | return",
    );
}

#[test]
fn thread_states_leaves_no_switch_on_a_state_that_is_always_known() {
    let module = apply(
        &[thread::run_on_states],
        "() ssa",
        "entry: | jump head
         head: | %state: i8 = phi [entry: 0], [latch: %next] | %c: i8 = load volatile @x
           switch %state, done, [0: a], [1: b]
         a: | branch %c, latch, switches
         switches: | jump latch
         b: | fence | jump latch
         latch: | %next: i8 = phi [a: %state], [switches: 1], [b: 0] | %more: i8 = load volatile @y
           branch %more, head, done
         done: | return",
    );
    assert!(
        module.functions[0]
            .insts()
            .all(|inst| inst.op != Op::Switch)
    );
}

#[test]
fn pre_keeps_an_offset_out_of_a_phi() {
    check(
        &[pre::run, dce::run],
        "(ptr %p, ptr %q) -> i8 ssa",
        "entry: | %a: ptr = ptradd %p, 8 | branch %p, join, other
         other: | %b: ptr = ptradd %q, 8 | jump join
         join: | %field: ptr = phi [entry: %a], [other: %b] | %base: ptr = phi [entry: %p], [other: %q]
           %r: i8 = load %field | return %r",
        "entry: | branch %p, join, other
         other: | jump join
         join: | %base: ptr = phi [entry: %p], [other: %q] | %field: ptr = ptradd %base, 8
           %r: i8 = load %field | return %r",
    );
}

#[test]
fn if_convert_counts_without_a_branch_and_speculates_nothing_else() {
    let triangle = |arm: &str| {
        format!(
            "entry: | %c: i32 = slt %a, 9 | branch %c, then, join
             then: | %m: i32 = {arm} | jump join
             join: | %r: i32 = phi [entry: %n], [then: %m] | return %r"
        )
    };
    let header = "(i32 %a, i32 %n, ptr %p) -> i32 ssa";
    check(
        &[
            if_convert::run,
            fold::run,
            gvn::run,
            dce::run,
            simplify_cfg::run,
        ],
        header,
        &triangle("add strict %n, 1"),
        "entry: | %c: i32 = slt %a, 9 | %70: i32 = add %n, %c | return %70",
    );
    for arm in ["load %p", "sdiv strict %n, %a", "call @g() -> i32"] {
        let module = apply(&[if_convert::run], header, &triangle(arm));
        assert!(
            module.functions[0].same_code(&parse(header, &triangle(arm)).functions[0]),
            "{arm}"
        );
    }
}

#[test]
fn if_convert_tests_a_range_at_once() {
    check(
        &[if_convert::run, dce::run, simplify_cfg::run],
        "(i32 %a) -> i8 ssa",
        "entry: | %low: i32 = slt %a, 48 | branch %low, out, next
         next: | %high: i32 = slt 57, %a | branch %high, out, in
         in: | return 1 | out: | return 0",
        "entry: | %67: i32 = add %a, -48 | %68: i32 = ule %67, 9 | branch %68, in, out | in: | return 1 | out: | return 0",
    );
}

#[test]
fn pre_computes_on_the_way_that_lacks_the_value() {
    let header = "(i32 %a, i32 %b) -> i32 ssa";
    let before = "entry: | branch %a, one, other
         one: | %t: i32 = mul strict %a, %b | store @x, %t | jump join
         other: | jump join
         join: | %p: i32 = phi [one: %a], [other: %b] | %r: i32 = mul strict %p, %b | return %r";
    check(
        &[pre::run],
        header,
        before,
        "entry: | branch %a, one, other
         one: | %t: i32 = mul strict %a, %b | store @x, %t | jump join
         other: | %69: i32 = mul %b, %b | jump join
         join: | %p: i32 = phi [one: %a], [other: %b] | %r: i32 = phi [one: %t], [other: %69] | return %r",
    );
    assert_eq!(claim_count(pre::run, header, before), 1);
}

#[test]
fn pre_hoists_what_both_arms_compute() {
    check(
        &[pre::run, gvn::run],
        "(i32 %a, i32 %b) -> i32 ssa",
        "entry: | branch %a, one, other
         one: | %s: i32 = sdiv strict %a, %b | store @x, %s | return 0
         other: | %t: i32 = sdiv strict %a, %b | return %t",
        "entry: | %68: i32 = sdiv %a, %b | branch %a, one, other
         one: | store @x, %68 | return 0
         other: | return %68",
    );
}

/// A program that prints the bytes of each operation by `constant`, on values at the edges and next to multiples.
fn by_constant(ty: Type, constant: i64, random: &mut Rng) -> String {
    let unused = 64 - ty.bits();
    let constant = constant << unused >> unused;
    let largest = i64::MAX >> unused;
    let top_multiples =
        [largest, !largest].map(|edge| edge - edge.checked_rem(constant).unwrap_or(0));
    let top_unsigned = (u64::MAX >> unused)
        .checked_rem((constant as u64) << unused >> unused)
        .map_or(0, |rest| !rest as i64);
    let centres = [
        0,
        largest,
        constant,
        top_multiples[0],
        top_multiples[1],
        top_unsigned,
        random.i64(..),
    ];
    let mut body = String::from("slot $s size 8 align 8 | entry: | store $s, i64 0");
    for value in centres
        .into_iter()
        .flat_map(|centre| [-1, 0, 1].map(|step| centre.wrapping_add(step) << unused >> unused))
    {
        for op in ["mul", "sdiv", "udiv", "srem", "urem"] {
            let name = body.len();
            body += &format!(
                "| %r{name}: {ty} = {op} {value}, {constant} | store $s, %r{name} | call @show(ptr $s)"
            );
        }
    }
    body + "| return 0 | } | function @show(ptr %p) ssa { | entry: | jump each
        each: | %i: i64 = phi [entry: 0], [each: %j] | %q: ptr = ptradd %p, %i | %b: i8 = load %q | %c: i32 = zext %b
        call @putchar(i32 sext %c) | %j: i64 = add %i, 1 | %more: i8 = ne %j, 8 | branch %more, each, done | done: | return"
}

#[test]
fn strength_keeps_every_quotient_and_remainder() {
    let mut random = Rng::with_seed(3);
    let large = [
        641,
        65521,
        1_000_000_007,
        (1 << 31) - 1,
        1 << 31,
        (1 << 32) + 1,
        i64::MAX,
        i64::MIN,
        i64::MIN + 1,
    ];
    let others: Vec<i64> = (0..20).map(|_| random.i64(..) >> random.u8(..60)).collect();
    for constant in (-9..=17).chain(large).chain(others) {
        for ty in [Type::I32, Type::I64] {
            let header = "() -> i32 sext ssa";
            let body = by_constant(ty, constant, &mut random);
            let reduced = apply(&[strength::run], header, &body);
            assert_eq!(
                output(&reduced),
                output(&parse(header, &body)),
                "{ty} {constant}"
            );
        }
    }
}

#[test]
fn strength_divides_without_dividing_only_for_speed() {
    for (goal, divisions) in [(Goal::Speed, 0), (Goal::Size, 2)] {
        let body =
            "entry: | %q: i32 = sdiv strict %a, 10 | %r: i32 = srem strict %q, 8 | return %r";
        let mut module = parse("(i32 %a) -> i32 ssa", body);
        strength::run(
            &mut module.functions[0],
            &Context {
                goal,
                ..Context::for_speed(&module.globals)
            },
        );
        let divides = |op| {
            matches!(
                op,
                Op::Binary {
                    op: BinaryOp::SDiv | BinaryOp::SRem,
                    ..
                }
            )
        };
        assert_eq!(
            module.functions[0]
                .insts()
                .filter(|inst| divides(inst.op))
                .count(),
            divisions
        );
    }
}
