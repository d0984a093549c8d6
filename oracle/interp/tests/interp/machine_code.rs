//! Machine code: calls between stages, and the calling convention.

use crate::{kind, run, string, with_main};
use vouch_interp::Outcome;
use vouch_interp::UndefinedKind::BrokenAbi;

const CALL_F: &str = "%x: i32 = call @f(i32 sext -5) -> i32 sext; return %x";
const NOTHING: &str = "function @nothing() {; entry:; return; }; ";

fn framed(body: &str) -> String {
    let header =
        "function @f(i32 sext a0) -> i32 sext framed {; frame size 16 outgoing 0; frame ra at -8";
    with_main(
        &format!("{NOTHING}{header}; entry:; {body}; return a0; }}"),
        CALL_F,
    )
}

fn with_prologue(body: &str) -> String {
    framed(&format!(
        "sp = add sp, -16; sd sp, 8, ra; {body}; ra = ld sp, 8; sp = add sp, 16"
    ))
}

#[test]
fn a_framed_function_keeps_the_convention() {
    let saved = with_prologue(
        "sd sp, 0, s1; s1 = copy a0; call @nothing(); a0 = subw 0, s1; s1 = ld sp, 0",
    );
    assert_eq!(run(&saved).outcome, Outcome::Exited(5));
    let broken = [
        framed("s1 = copy a0"),
        framed("sp = add sp, -16"),
        framed("call @nothing(); a0 = copy 0"),
        framed("a0 = srl a0, 32"),
        with_prologue("sp = add sp, -8; call @nothing(); sp = add sp, 8; a0 = copy 0"),
        with_prologue("t0 = copy a0; call @nothing(); a0 = copy t0"),
        with_prologue("sd sp, -8, a0; call @nothing(); a0 = ld sp, -8"),
    ];
    for text in broken {
        assert_eq!(kind(&run(&text)), Some(BrokenAbi), "{text}");
    }
}

#[test]
fn narrow_arguments_must_be_extended() {
    let passes = |word: &str| {
        let f = format!(
            "function @f(i32 sext %n) -> i32 sext selected {{; entry:; %w: i64 = {word}; call @exit(i32 sext %w); unreachable; }}"
        );
        run(&with_main(&f, CALL_F))
    };
    assert_eq!(passes("addw %n, 6").outcome, Outcome::Exited(1));
    assert_eq!(kind(&passes("srl %n, 1")), Some(BrokenAbi));
}

#[test]
fn stack_arguments_cross_stages() {
    let registers = "i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, i64 a5, i64 a6, i64 a7";
    let rest = format!(
        "function @inner({registers}, i32 sext) -> i32 sext framed {{; frame size 0 outgoing 0; entry:; \
         t0 = ld sp, 0; a0 = addw t0, a7; return a0; }}; \
         function @outer({registers}, i32 sext %in) -> i32 sext allocated {{; var %in: i64 incoming 0; \
         var %out: i64 outgoing 0; entry:; t0 = copy %in; %out: i64 = copy t0; \
         a0 = call @inner({registers}, i32 sext %out) -> i32 sext; return a0; }}"
    );
    let body = format!(
        "%x: i32 = call @outer({}i32 sext -1) -> i32 sext; return %x",
        "i64 8, ".repeat(8)
    );
    assert_eq!(run(&with_main(&rest, &body)).outcome, Outcome::Exited(7));
}

#[test]
fn a_va_list_reaches_vprintf_from_any_stage() {
    let saves: String = (1..8)
        .map(|n| format!("sd sp, {}, a{n}; ", 16 + 8 * n))
        .collect();
    let versions = [
        "function @log(ptr %f, ...) {; entry:; %v: ptr = va_start; call @vprintf(ptr %f, ptr %v); return; }".into(),
        format!(
            "function @log(ptr a0, ...) framed {{; frame size 80 outgoing 0; entry:; sp = add sp, -80; sd sp, 0, ra; \
             {saves}a1 = add sp, 24; call @vprintf(ptr a0, ptr a1); ra = ld sp, 0; sp = add sp, 80; return; }}"
        ),
    ];
    let one = "i64 pair 0, i64 0x3fff000000000000";
    let body =
        format!("call @log(ptr @f, ..., {one}, f64 2.5, {one}, i32 sext -3, {one}); return 0");
    for log in versions {
        assert_eq!(
            run(&with_main(
                &(string("f", "%Lg %g %Lg %d %Lg") + &log),
                &body
            ))
            .stdout,
            b"1 2.5 1 -3 1"
        );
    }
}
