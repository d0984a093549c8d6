//! What the optimising passes rely on, each beside a rewrite that looks like it and is wrong.

use crate::{assert_proved, assert_rejected, edit, prove_with};
use vouch_ir::{Claim, Cond, Expr, Function, Operand, Side, Type, Witness};

pub fn function(signature: &str, body: &str) -> String {
    format!(
        "function @f{signature} {{\nentry:\n{}\n}}",
        body.replace('|', "\n")
    )
}

#[test]
fn an_extension_passes_only_through_a_sum_that_cannot_overflow() {
    let with = |body: &str| {
        function(
            "(i32 sext %x, i32 sext %y) -> i64 ssa",
            &format!("{body}|return %r"),
        )
    };
    let old = with("%s: i32 = add strict %x, %y|%r: i64 = sext %s");
    let new = with("%a: i64 = sext %x|%b: i64 = sext %y|%r: i64 = add %a, %b");
    assert_proved(&old, &new);
    assert_rejected(&edit(&old, &[("strict ", "")]), &new, "the result");
}

#[test]
fn a_reciprocal_must_be_exact_for_every_dividend() {
    let with = |body: &str| function("(i64 %x) -> i64 ssa", &format!("{body}|return %q"));
    let old = with("%q: i64 = udiv %x, 10");
    assert_proved(
        &old,
        &with("%t: i64 = umulhigh %x, -3689348814741910323|%q: i64 = lshr %t, 3"),
    );
    assert_rejected(
        &old,
        &with("%t: i64 = umulhigh %x, 7378697629483820647|%q: i64 = lshr %t, 2"),
        "the result",
    );
}

const ACCUMULATES: &str = "%first: i32 = load %p|jump loop
loop:|%i: i32 = phi [entry: 0], [loop: %next]|%sum: i32 = phi [entry: %first], [loop: %more]
%held: i32 = load %p|%more: i32 = add %held, %i|store %p, %more|OTHER|%next: i32 = add %i, 1|branch %next, loop, done
done:|return";

/// The claim that `make` builds from the pointer and the phi that stands for what it points to.
fn claiming(make: fn(Box<Expr>, Box<Expr>) -> Expr) -> impl Fn(&Function) -> Witness {
    move |function| {
        let block = function.layout[1];
        let operand = |it: Operand| Box::new(Expr::Operand(Side::New, it));
        let sum = function.results(&function.phis(block)[1])[0];
        let condition = make(operand(function.params[0].into()), operand(sum.into()));
        Witness {
            claims: vec![Claim { block, condition }],
            ..Witness::default()
        }
    }
}

#[test]
fn a_value_stands_for_a_load_only_while_nothing_may_overwrite_it() {
    let is_proved = |other: &str| {
        let old = function("(ptr %p, ptr %q)", &ACCUMULATES.replace("OTHER", other));
        let loaded = claiming(|at, value| {
            Expr::Compare(
                Cond::Eq,
                value,
                Box::new(Expr::Load(Side::Old, Type::I32, at)),
            )
        });
        prove_with(
            &old,
            &edit(&old, &[("%held: i32 = load %p", "%held: i32 = copy %sum")]),
            loaded,
        )
        .is_proved()
    };
    assert!(is_proved("%n: ptr = ptradd %p, 4|store %n, %i"));
    assert!(!is_proved("%n: ptr = ptradd %p, 3|store %n, %i"));
    assert!(!is_proved("store %q, %i"));
    assert!(!is_proved("call @call()"));
}

#[test]
fn a_store_is_put_off_only_while_nothing_may_see_it() {
    let is_proved = |other: &str, at_exit: &str| {
        let old = function("(ptr %p, ptr %q)", &ACCUMULATES.replace("OTHER", other));
        let exit = format!("done:\n{at_exit}");
        let edits = [
            ("%held: i32 = load %p", "%held: i32 = copy %sum"),
            ("store %p, %more\n", ""),
            ("done:", &exit),
        ];
        prove_with(&old, &edit(&old, &edits), claiming(Expr::Deferred)).is_proved()
    };
    assert!(is_proved(
        "%n: ptr = ptradd %p, 4|store %n, %i",
        "store %p, %more"
    ));
    assert!(!is_proved("", ""));
    assert!(!is_proved("", "store %p, %sum"));
    assert!(!is_proved(
        "%v: i32 = load %q|store @g, %v",
        "store %p, %more"
    ));
    assert!(!is_proved("call @call()", "store %p, %more"));
}

#[test]
fn a_long_sum_is_multiplied_by_shifting() {
    let sum: String = (1..30)
        .map(|n| {
            format!(
                "%a{n}: ptr = ptradd %p, {}|%v{n}: i64 = load %a{n}|%s{n}: i64 = add %s{}, %v{n}|",
                8 * n,
                n - 1
            )
        })
        .collect();
    let with = |product: &str| {
        function(
            "(ptr %p, i64 %s0) -> i64 ssa",
            &format!("{sum}{product}|return %r"),
        )
    };
    let old = with("%r: i64 = mul %s29, 31");
    assert_proved(&old, &with("%t: i64 = shl %s29, 5|%r: i64 = sub %t, %s29"));
    assert_rejected(
        &old,
        &with("%t: i64 = shl %s29, 5|%r: i64 = sub %t, %s28"),
        "the result",
    );
}

#[test]
fn a_value_stands_for_a_load_of_several_pieces_of_a_slot() {
    let body = "store $s, %x|jump loop
        loop:|%carried: i64 = phi [entry: %x], [loop: %next]|%held: i64 = load $s|%byte: i8 = load $s
        %next: i64 = call @call(i64 %held, i8 sext %byte) -> i64|store $s, %next|OTHER|jump loop";
    let is_proved = |other: &str| {
        let old = function("(i64 %x) ssa", &body.replace("OTHER", other))
            .replace("{", "{\nslot $s size 8 align 8");
        let witness = |function: &Function| {
            let block = function.layout[1];
            let operand = |it: Operand| Box::new(Expr::Operand(Side::New, it));
            let carried = operand(function.results(&function.phis(block)[0])[0].into());
            let held = Expr::Load(
                Side::Old,
                Type::I64,
                operand(Operand::Slot(function.slots.keys().next().unwrap(), 0)),
            );
            Witness {
                claims: vec![Claim {
                    block,
                    condition: Expr::Compare(Cond::Eq, carried, held.into()),
                }],
                ..Witness::default()
            }
        };
        prove_with(
            &old,
            &edit(&old, &[("i64 = load $s", "i64 = copy %carried")]),
            witness,
        )
        .is_proved()
    };
    assert!(is_proved("") && !is_proved("store $s, i8 0"));
}
