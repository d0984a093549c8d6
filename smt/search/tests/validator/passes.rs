//! For each pass, an output that is right and one that is wrong in the way that such passes go wrong.

use crate::{assert_proved, assert_rejected, edit, prove_with};
use vouch_ir::{BinaryOp, Claim, Cond, Expr, Function, Operand, Side, Type, Witness};

const MULTIPLY_ASSIGNED: &str = "function @f(i32 sext %c, i32 sext %a, i32 sext %b) -> i32 sext {
entry:
  branch %c, left, right
left:
  %x: i32 = copy %a
  jump join
right:
  %x = copy %b
  jump join
join:
  return %x
}";

#[test]
fn phi_insert() {
    let with_phi = |inputs: &str| {
        edit(
            MULTIPLY_ASSIGNED,
            &[("  return", &format!("  %x = phi {inputs}\n  return"))],
        )
    };
    assert_proved(MULTIPLY_ASSIGNED, &with_phi("[left: %x], [right: %x]"));
    assert_rejected(
        MULTIPLY_ASSIGNED,
        &with_phi("[left: %x], [right: %a]"),
        "the result",
    );
}

#[test]
fn rename() {
    let old = edit(
        MULTIPLY_ASSIGNED,
        &[("  return", "  %x = phi [left: %x], [right: %x]\n  return")],
    );
    let renamed = |inputs: &str| {
        let phi = format!("  %z: i32 = phi {inputs}\n  return %z");
        edit(
            MULTIPLY_ASSIGNED,
            &[
                ("sext {", "sext ssa {"),
                ("%x = copy %b", "%y: i32 = copy %b"),
                ("  return %x", &phi),
            ],
        )
    };
    assert_proved(&old, &renamed("[left: %x], [right: %y]"));
    assert_rejected(&old, &renamed("[left: %b], [right: %y]"), "the result");
}

fn returning(body: &str) -> String {
    format!(
        "function @f(i32 sext %x, i32 sext %y) -> i32 sext ssa {{\nentry:\n{body}\n  return %r\n}}"
    )
}

#[test]
fn fold() {
    assert_proved(
        &returning("%r: i32 = udiv %x, 4"),
        &returning("%r: i32 = lshr %x, 2"),
    );
    assert_rejected(
        &returning("%r: i32 = sdiv %x, 4"),
        &returning("%r: i32 = ashr %x, 2"),
        "the result",
    );
    let by_parts = returning("%a: i32 = and %x, %y\n%o: i32 = or %x, %y\n%r: i32 = add %a, %o");
    assert_proved(&by_parts, &returning("%r: i32 = add %x, %y"));
    assert_rejected(
        &by_parts,
        &returning("%r: i32 = add strict %x, %y"),
        "strict",
    );
}

#[test]
fn fold_may_rely_on_what_a_strict_operation_survived() {
    let successor_is_larger =
        |flag: &str| returning(&format!("%n: i32 = add {flag} %x, 1\n%r: i32 = slt %x, %n"));
    assert_proved(
        &successor_is_larger("strict"),
        &returning("%r: i32 = copy 1"),
    );
    assert_rejected(
        &successor_is_larger(""),
        &returning("%r: i32 = copy 1"),
        "the result",
    );
}

#[test]
fn only_constant_data_that_the_linker_keeps_is_folded() {
    let seven = returning("%r: i32 = copy 7");
    assert_proved(&returning("%r: i32 = load @fixed"), &seven);
    assert_rejected(
        &returning("%r: i32 = load @replaceable"),
        &seven,
        "the result",
    );
    assert_proved(
        &returning("%r: i32 = ne @call, ptr 0"),
        &returning("%r: i32 = copy 1"),
    );
    assert_rejected(
        &returning("%r: i32 = ne @weak, ptr 0"),
        &returning("%r: i32 = copy 1"),
        "the result",
    );
}

/// `%k` stays 1 until `%i` reaches the bound.
fn changes_at(bound: &str) -> String {
    format!(
        "function @f(i32 sext %n) -> i32 sext ssa {{
entry:
  jump head
head:
  %i: i32 = phi [entry: 0], [latch: %next]
  %k: i32 = phi [entry: 1], [latch: %merged]
  %more: i32 = ult %i, %n
  branch %more, body, exit
body:
  %now: i32 = {bound}
  branch %now, change, latch
change:
  jump latch
latch:
  %merged: i32 = phi [body: %k], [change: 2]
  %next: i32 = add %i, 1
  jump head
exit:
  return %k
}}"
    )
}

#[test]
fn constprop_through_a_loop() {
    let never = changes_at("ne %k, 1");
    assert_proved(&never, &edit(&never, &[("return %k", "return 1")]));
}

#[test]
fn constprop_that_is_wrong_only_after_a_thousand_iterations() {
    let late = changes_at("eq %i, 1000");
    assert_rejected(
        &late,
        &edit(&late, &[("return %k", "return 1")]),
        "the result",
    );
}

const COUNTING: &str = "function @f(i32 sext %n) -> i32 sext ssa {
entry:
  jump loop
loop:
  %i: i32 = phi [entry: 0], [loop: %next]
  %saved: i32 = copy %i
  %next: i32 = add %i, 1
  %more: i32 = slt %next, %n
  branch %more, loop, exit
exit:
  return %saved
}";

#[test]
fn copyprop() {
    assert_proved(COUNTING, &edit(COUNTING, &[("return %saved", "return %i")]));
    assert_rejected(
        COUNTING,
        &edit(COUNTING, &[("return %saved", "return %next")]),
        "the result",
    );
}

#[test]
fn dce_keeps_stores_calls_and_loops() {
    let old =
        returning("%dead: i32 = sdiv strict %x, %y\nstore @g, %x\ncall @call()\n%r: i32 = copy 0");
    assert_proved(
        &old,
        &edit(&old, &[("%dead: i32 = sdiv strict %x, %y\n", "")]),
    );
    assert_rejected(&old, &edit(&old, &[("store @g, %x\n", "")]), "memory");
    assert_rejected(&old, &edit(&old, &[("call @call()\n", "")]), "call");

    let endless = edit(
        COUNTING,
        &[
            ("slt %next", "ne %next"),
            ("%i, 1", "%i, 2"),
            ("return %saved", "return 0"),
        ],
    );
    let gone = "function @f(i32 sext %n) -> i32 sext ssa {\nentry:\n  return 0\n}";
    assert_rejected(&endless, gone, "ends");
    assert_rejected(gone, &endless, "ends");
}

const SWAPPING: &str = "function @f(i32 sext %a, i32 sext %b, i32 sext %n) -> i32 sext {
entry:
  jump loop
loop:
  %a, %b = parallel_copy %b, %a
  %n = sub %n, 1
  branch %n, loop, exit
exit:
  return %a
}";

#[test]
fn parallel_copy() {
    let in_turn = |moves: &str| edit(SWAPPING, &[("%a, %b = parallel_copy %b, %a", moves)]);
    assert_proved(
        SWAPPING,
        &in_turn("%t: i32 = copy %a\n%a = copy %b\n%b = copy %t"),
    );
    assert_rejected(
        SWAPPING,
        &in_turn("%a = copy %b\n%b = copy %a"),
        "the result",
    );
}

#[test]
fn a_claim_relates_induction_variables_and_a_false_one_proves_nothing() {
    let old = edit(COUNTING, &[("copy %i", "mul %i, 4")]);
    let reduced = |step: &str| {
        let phis = "%saved: i32 = phi [entry: 0], [loop: %ahead]";
        edit(
            &old,
            &[
                ("%saved: i32 = mul %i, 4", phis),
                (
                    "  branch",
                    &format!("  %ahead: i32 = add %saved, {step}\n  branch"),
                ),
            ],
        )
    };
    let claim = |function: &Function| {
        let block = function.layout[1];
        let [i, saved] = [0, 1].map(|phi| {
            Box::new(Expr::Operand(
                Side::New,
                function.results(&function.phis(block)[phi])[0].into(),
            ))
        });
        let times_four = Expr::Binary(
            BinaryOp::Mul,
            i,
            Box::new(Expr::Operand(Side::New, Operand::int(Type::I32, 4))),
        );
        Witness {
            claims: vec![Claim {
                block,
                condition: Expr::Compare(Cond::Eq, saved, Box::new(times_four)),
            }],
            ..Witness::default()
        }
    };
    assert!(prove_with(&old, &reduced("4"), claim).is_proved());
    assert!(!prove_with(&old, &reduced("5"), claim).is_proved());
}

#[test]
fn a_load_behind_many_copies_does_not_swamp_the_solver() {
    let copies: String = (0..40)
        .map(|n| {
            format!(
                "%to{n}: ptr = load %p\n%from{n}: ptr = load %to{n}\nmemcopy %to{n}, %from{n}, 16\n"
            )
        })
        .collect();
    let with = |result: &str| {
        format!(
            "function @f(ptr %p) -> i32 sext {{\nentry:\n{copies}%v: i32 = load %p\nreturn {result}\n}}"
        )
    };
    assert!(!crate::prove(&with("%v"), &with("0")).is_proved());
}
