//! The ABI's obligations.

use crate::{assert_proved, assert_rejected, edit};

#[test]
fn a_narrow_result_is_extended() {
    let old = "function @f(i32 sext %x, i32 sext %y) -> i32 sext ssa {\nentry:\n%r: i32 = udiv %x, %y\nreturn %r\n}";
    let with = |op: &str| {
        edit(
            old,
            &[
                ("ssa", "selected ssa"),
                ("i32 = udiv", &format!("i64 = {op}")),
            ],
        )
    };
    assert_proved(old, &with("divuw"));
    assert_rejected(old, &with("divw"), "the result");
    let sum = edit(old, &[("udiv", "add")]);
    assert_proved(&sum, &with("addw"));
    assert_rejected(&sum, &with("add"), "the result");
}

const KEEPS_ACROSS_CALL: &str = "function @f(i64 a0) -> i64 allocated {
slot $x size 8 align 8
var %kept: i64 spill
entry:
  %kept = copy a0
  s1 = copy a0
  a0 = copy $x
  call @call(ptr a0)
  a0 = copy %kept
  a0 = add a0, s1
  return a0
}";

const FRAMED: &str = "function @f(i64 a0) -> i64 framed {
slot $x size 8 align 8
frame size 32 outgoing 0
frame $x at -32
entry:
  sp = add sp, -32
  sd sp, 24, ra
  sd sp, 16, s1
  sd sp, 8, a0
  s1 = copy a0
  a0 = add sp, 0
  call @call(ptr a0)
  a0 = ld sp, 8
  a0 = add a0, s1
  s1 = ld sp, 16
  ra = ld sp, 24
  sp = add sp, 32
  return a0
}";

#[test]
fn a_value_does_not_survive_a_call_in_a_temporary() {
    assert_proved(KEEPS_ACROSS_CALL, &edit(KEEPS_ACROSS_CALL, &[("s1", "s2")]));
    assert_rejected(
        KEEPS_ACROSS_CALL,
        &edit(KEEPS_ACROSS_CALL, &[("s1", "t1")]),
        "the result",
    );
}

#[test]
fn the_frame_keeps_the_abi() {
    assert_proved(KEEPS_ACROSS_CALL, FRAMED);
    let wrong: [(&[(&str, &str)], &str); 8] = [
        (
            &[("frame $x", "frame ra at -16\nframe $x")],
            "where the layout says",
        ),
        (&[("  s1 = ld sp, 16\n", "")], "s1 is restored"),
        (&[("  ra = ld sp, 24\n", "")], "ra is restored"),
        (&[("sp = add sp, 32", "sp = add sp, 16")], "sp is restored"),
        (
            &[(
                "  ra = ld sp, 24\n  sp = add sp, 32",
                "  sp = add sp, 32\n  ra = ld sp, -8",
            )],
            "at or above sp",
        ),
        (&[("sp, 8", "sp, 0")], "also writes"),
        (&[("sp, 8", "sp, 32")], "also writes"),
        (
            &[("at -32", "at -28"), ("a0 = add sp, 0", "a0 = add sp, 4")],
            "aligned",
        ),
    ];
    for (edits, step) in wrong {
        assert_rejected(KEEPS_ACROSS_CALL, &edit(FRAMED, edits), step);
    }
}

#[test]
fn a_spill_word_is_not_reused_after_a_call_that_returns_twice() {
    let old = "function @f(i64 a0) -> i64 allocated {
var %kept: i64 spill
var %later: i64 spill
entry:
  %kept = copy a0
  a0 = call @call() -> i32 sext returns_twice
  beq a0, 0, first, second
first:
  %later = copy 5
  call @other()
  a0 = copy %later
  return a0
second:
  a0 = copy %kept
  return a0
}";
    assert_proved(
        old,
        &edit(
            old,
            &[
                ("  %later = copy 5\n", ""),
                ("a0 = copy %later", "a0 = copy 5"),
            ],
        ),
    );
    let shared = edit(
        old,
        &[
            ("%later = copy", "%kept = copy"),
            ("copy %later", "copy %kept"),
        ],
    );
    assert_rejected(old, &shared, "the result");
    let once = |text: &str| edit(text, &[(" returns_twice", "")]);
    assert_proved(&once(old), &once(&shared));
}

#[test]
fn a_call_that_can_see_a_slot_is_not_made_as_a_tail_call() {
    let old = "function @f() allocated {\nslot $x size 8 align 8\nentry:\na0 = copy $x\nsd @h, 0, a0\ncall @call()\nreturn\n}";
    let framed = "function @f() framed {
slot $x size 8 align 8
frame size 16 outgoing 0
frame $x at -16
entry:
  sp = add sp, -16
  sd sp, 8, ra
  sd @h, 0, sp
  call @call()
  ra = ld sp, 8
  sp = add sp, 16
  return
}";
    assert_proved(old, framed);
    let frame_gone_first = edit(
        framed,
        &[
            ("  call @call()\n", ""),
            ("  return", "  call @call()\n  return"),
        ],
    );
    assert_rejected(old, &frame_gone_first, "the frame is in place");
}

#[test]
fn a_tail_call_leaves_nothing_behind() {
    let old = "function @f(i64 a0) -> i64 allocated {\nentry:\ns1 = add a0, 1\na0 = copy s1\na0 = call @call(i64 a0) -> i64\nreturn a0\n}";
    let with = |body: &str| {
        format!(
            "function @f(i64 a0) -> i64 framed {{\nframe size 0 outgoing 0\nentry:\n{body}\na0 = call @call(i64 a0) -> i64\nreturn a0\n}}"
        )
    };
    assert_proved(old, &with("a0 = add a0, 1"));
    assert_rejected(old, &with("s1 = add a0, 1\na0 = copy s1"), "s1 is restored");
    assert_rejected(old, &with("ra = add a0, 1\na0 = copy ra"), "ra is restored");
}
