//! What only the thorough attempt sees, each beside a rewrite that looks like it and is wrong.

use crate::optimisations::function;
use crate::{assert_proved, assert_rejected, edit};

#[test]
fn the_versions_may_part_only_on_a_path_that_cannot_be_taken() {
    let old = function(
        "(i32 sext %x, i32 sext %y) ssa",
        "%r: i32 = and %x, %y|%c: i32 = ult %x, %r|branch %c, odd, join
         odd:|store @g, i32 1|jump join
         join:|call @call()|%d: i32 = eq %y, 0|branch %d, more, done
         more:|call @other()|jump done
         done:|return",
    );
    let wrong_there = |text: &str| edit(text, &[("store @g, i32 1", "store @g, i32 2")]);
    assert_proved(&old, &wrong_there(&old));
    let possible = edit(&old, &[("ult %x", "ule %x")]);
    assert_rejected(&possible, &wrong_there(&possible), "memory is the same");
}

#[test]
fn a_float_is_worked_out_only_where_its_operand_is_pinned() {
    let old = function(
        "(i32 sext %x) -> f64 ssa",
        "%square: i32 = mul %x, %x|%c: i32 = eq %square, 1|branch %c, yes, no
         yes:|%low: i32 = and %x, 1|%f: f64 = sinttofloat %low|return %f
         no:|return 0.0",
    );
    assert_proved(&old, &edit(&old, &[("return %f", "return 1.0")]));
    let loose = edit(&old, &[("and %x, 1", "and %x, 3")]);
    assert_rejected(
        &loose,
        &edit(&loose, &[("return %f", "return 1.0")]),
        "the result",
    );
}

#[test]
fn a_narrowed_product_is_the_whole_only_where_that_is_small() {
    let old = function(
        "(i64 %a, i64 %b) -> f64 ssa",
        "%p: i64 = mul %a, %b|%c: i32 = ult %p, 128|branch %c, yes, no
         yes:|%byte: i8 = trunc %p|%n: i32 = sext %byte|%f: f64 = sinttofloat %n|return %f
         no:|return 0.0",
    );
    let unextended = |text: &str| edit(text, &[("sext %byte", "trunc %p")]);
    assert_proved(&old, &unextended(&old));
    let larger = edit(&old, &[("128", "129")]);
    assert_rejected(&larger, &unextended(&larger), "the result");
}

#[test]
fn products_with_a_common_factor_are_equal_only_if_the_rest_is() {
    let with = |factor: &str| {
        function(
            "(i64 %a, i64 %x, i64 %y) -> i64 ssa",
            &format!("{factor}|%p: i64 = mul %a, %f|%r: i64 = mul %p, 6|return %r"),
        )
    };
    let old = with("%f: i64 = or %x, %y");
    assert_proved(
        &old,
        &with("%odd: i64 = xor %x, %y|%both: i64 = and %x, %y|%f: i64 = xor %odd, %both"),
    );
    assert_rejected(&old, &with("%f: i64 = xor %x, %y"), "the result");
}

#[test]
fn a_counter_that_is_split_in_two_must_agree_in_both_parts() {
    let counts = "loop:|%narrow: i8 = phi [entry: %low], [loop: %cut]|%wide: i32 = phi [entry: %start], [loop: %next]
                  call @call(i8 sext %narrow, i32 sext %wide)|%next: i32 = add %wide, 1|%cut: i8 = trunc %next|jump loop";
    let old = function(
        "(i32 sext %start) ssa",
        &format!("%low: i8 = trunc %start|jump loop|{counts}"),
    );
    let counts = "loop:|%narrow: i64 = phi [entry: %low], [loop: %cut]|%wide: i64 = phi [entry: %start], [loop: %next]
                  call @call(i8 sext %narrow, i32 sext %wide)|%next: i64 = addw %wide, 1
                  %high: i64 = sll %next, 56|%cut: i64 = sra %high, 56|jump loop";
    let start = "%top: i64 = sll %start, 56|%low: i64 = sra %top, 56|jump loop";
    let new = function(
        "(i32 sext %start) selected ssa",
        &format!("{start}|{counts}"),
    );
    assert_proved(&old, &new);
    for wrong in [
        ("addw %wide, 1", "addw %wide, 257"),
        ("sll %next", "sll %wide"),
    ] {
        assert_rejected(&old, &edit(&new, &[wrong]), "argument");
    }
}

#[test]
fn an_operation_is_defined_if_it_was_on_equal_operands() {
    let body =
        "%c: i16 = ult %x, 9|%v: i16 = trunc %y|%narrow: i16 = mul %c, %v|%old: i32 = sext %narrow
        %flag: i32 = zext %c|%wide: i32 = sext %v|%new: i32 = mul %flag, %wide|jump next
        next:|%r: i32 = add strict %old, %x|return";
    let old = function("(i32 sext %x, i32 sext %y) ssa", body);
    let widened = |text: &str| edit(text, &[("strict %old", "strict %new")]);
    assert_proved(&old, &widened(&old));
    let larger = edit(
        &old,
        &[
            ("ult %x, 9", "and %y16, 3"),
            ("%c: i16", "%y16: i16 = trunc %x\n%c: i16"),
        ],
    );
    assert_rejected(&larger, &widened(&larger), "strict operation");
}
