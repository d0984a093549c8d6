//! Generic programs: how they end, and which undefined behaviour is seen.

use crate::{kind, module, run, string, with_main};
use vouch_interp::UndefinedKind::{
    BadFree, ConversionOutOfRange, DivisionByZero, Misaligned, MisalignedAtomic, MismatchedCall,
    MissingReturnValue, NullAccess, OutOfBounds, OutOfLifetime, OverlappingCopy, ShiftOutOfRange,
    SignedOverflow, Uninitialised, UseAfterFree, WriteToConstant,
};
use vouch_interp::{Limit, Options, Outcome};

const MALLOC: &str = "%p: ptr = call @malloc(i64 8) -> ptr";

#[test]
fn undefined_behaviour_is_named() {
    let rest = string("text", "hi")
        + "function @dangling() -> ptr {; slot $x size 4 align 4; entry:; return $x; }; \
           function @silent() -> i32 sext {; slot $\"return value\" size 4 align 4; entry:; \
           %r: i32 = load $\"return value\"; return %r; }";
    let cases = [
        (SignedOverflow, "%x: i32 = add strict 2147483647, 1"),
        (
            SignedOverflow,
            "%x: i64 = srem strict -9223372036854775808, -1",
        ),
        (DivisionByZero, "%x: i32 = udiv strict 1, 0"),
        (ShiftOutOfRange, "%x: i32 = shl strict 1, 32"),
        (
            ConversionOutOfRange,
            "%x: i32 = floattouint strict f64 -1.0",
        ),
        (NullAccess, "%x: i8 = load 0"),
        (OutOfBounds, "%x: i32 = load align 1 $a+13"),
        (Misaligned, "%x: i32 = load $a+1"),
        (OutOfBounds, "%x: i8 = load $a-1"),
        (
            OutOfBounds,
            "store $b, $a-16; memcopy $a, $b, 8; %p: ptr = load $a; store %p, i8 0",
        ),
        (
            OutOfLifetime,
            "lifetime_start $a; lifetime_end $a; store $a, i8 0",
        ),
        (
            OutOfLifetime,
            "%p: ptr = call @dangling() -> ptr; store %p, i8 0",
        ),
        (
            OutOfLifetime,
            "%m: ptr = stack save; %p: ptr = stack allocate 8; stack restore %m; store %p, i8 0",
        ),
        (
            UseAfterFree,
            &format!(
                "{MALLOC}; call @free(ptr %p); %q: ptr = call @malloc(i64 8) -> ptr; store %p, i8 0"
            ),
        ),
        (
            BadFree,
            &format!("{MALLOC}; call @free(ptr %p); call @free(ptr %p)"),
        ),
        (BadFree, "call @free(ptr $a)"),
        (WriteToConstant, "store @text, i8 0"),
        (OverlappingCopy, "memcopy $a, $a+4, 8"),
        (MisalignedAtomic, "%x: i32 = atomic swap i32 $a+1, 0"),
        (
            Uninitialised,
            "%x: i32 = load $a; branch %x, next, next; next:",
        ),
        (
            Uninitialised,
            "%x: i64 = load $a; %p: ptr = ptradd $b, %x; store %p, i8 0",
        ),
        (Uninitialised, "%x: i32 = load $a; %y: i32 = sdiv 1, %x"),
        (Uninitialised, &format!("{MALLOC}; call @puts(ptr %p)")),
        (MismatchedCall, "%p: ptr = call @dangling(i64 1) -> ptr"),
        (
            MissingReturnValue,
            "%x: i32 = call @silent() -> i32 sext; store $a, %x; %y: i32 = load $a; call @exit(i32 %y)",
        ),
    ];
    for (expected, body) in cases {
        assert_eq!(
            kind(&run(&with_main(&rest, &format!("{body}; return 0")))),
            Some(expected),
            "{body}"
        );
    }
    let unused = with_main(&rest, "%x: i32 = call @silent() -> i32 sext; return 0");
    assert_eq!(run(&unused).outcome, Outcome::Exited(0));
}

#[test]
fn a_report_has_the_source_line() {
    let outcome = run(&with_main("", "unreachable !0:7:3")).outcome;
    assert_eq!(
        outcome.to_string(),
        "t.c:7: undefined behaviour in main: unreachable code reached"
    );
}

#[test]
fn a_bit_field_is_usable_beside_uninitialised_bits() {
    let write = "%w: i32 = load $a; %w: i32 = and %w, -57; %w: i32 = or %w, 24; store $a, %w; memcopy $b, $a, 16";
    let read = |left: u32| {
        with_main(
            "",
            &format!(
                "{write}; %f: i32 = load $b; %f: i32 = shl %f, {left}; %f: i32 = ashr %f, 29; return %f"
            ),
        )
    };
    assert_eq!(run(&read(26)).outcome, Outcome::Exited(3));
    assert_eq!(kind(&run(&read(25))), Some(Uninitialised));
    let untracked = Options {
        track_uninitialised: false,
        ..Options::default()
    };
    assert!(matches!(
        vouch_interp::run(&[&module(&read(25))], &untracked).outcome,
        Outcome::Exited(_)
    ));
}

#[test]
fn a_pointer_from_an_integer_finds_its_object() {
    let body = "store $a, i32 9; %n: i64 = ptrtoint $a; %p: ptr = inttoptr %n; %x: i32 = load %p; return %x";
    assert_eq!(run(&with_main("", body)).outcome, Outcome::Exited(9));
}

#[test]
fn the_ways_to_end_are_kept_apart() {
    let ends = |body: &str| run(&with_main("", body)).outcome;
    assert_eq!(ends("return 259"), Outcome::Exited(3));
    assert_eq!(ends("call @abort(); unreachable"), Outcome::Aborted);
    assert_eq!(ends("trap"), Outcome::Trapped);
    assert_eq!(ends("jump again; again:; jump again"), Outcome::OutOfSteps);
    assert_eq!(
        ends("%x: i32 = call @main() -> i32 sext; return %x"),
        Outcome::Limit(Limit::CallDepth)
    );
    assert_eq!(
        ends("%p: ptr = call @malloc(i64 99999999999) -> ptr; return 0"),
        Outcome::Limit(Limit::Memory)
    );
    assert_eq!(
        ends("%p: ptr = stack allocate -1; return 0"),
        Outcome::Limit(Limit::Memory)
    );
    assert_eq!(
        ends("call @fork(); return 0"),
        Outcome::NotModelled {
            what: "the external function `fork`".into(),
            line: 0
        }
    );
    assert_eq!(
        ends("asm(\"nop\"); return 0"),
        Outcome::NotModelled {
            what: "inline assembly".into(),
            line: 0
        }
    );
    assert!(matches!(run("").outcome, Outcome::LinkError(_)));

    let chatter = module(&with_main(
        "",
        "jump again; again:; call @putchar(i32 sext 65); jump again",
    ));
    let execution = vouch_interp::run(
        &[&chatter],
        &Options {
            max_output_bytes: 3,
            ..Options::default()
        },
    );
    assert_eq!(
        (execution.outcome, &execution.stdout[..]),
        (Outcome::Limit(Limit::Output), &b"AAA"[..])
    );
}

#[test]
fn phis_act_at_once() {
    let body = "jump loop; loop:; %x: i32 = phi [entry: 1], [loop: %y]; %y: i32 = phi [entry: 2], [loop: %x]; \
        %n: i32 = phi [entry: 3], [loop: %m]; %m: i32 = sub %n, 1; branch %m, loop, done; done:; return %y";
    assert_eq!(
        run(&format!(
            "function @main() -> i32 sext ssa {{; entry:; {body}; }}"
        ))
        .outcome,
        Outcome::Exited(2)
    );
}

#[test]
fn modules_link_and_hooks_run_in_order() {
    let says = |name: &str, linkage: &str, letter: char| {
        format!(
            "function @{name}() {linkage} {{; entry:; call @putchar(i32 sext {}); return; }}; ",
            letter as u8
        )
    };
    let hooks = "constructor @late; constructor @early priority 101; destructor @last; ";
    let first = [
        says("late", "", 'b'),
        says("early", "", 'a'),
        says("last", "", 'e'),
        says("f", "weak", '?'),
    ]
    .concat()
        + hooks
        + "function @main(i32 sext %argc, ptr %argv) -> i32 sext {; entry:; call @atexit(ptr @handler); call @f(); \
           return %argc; }";
    let second = says("f", "", 'c') + &says("handler", "", 'd') + &says("last", "internal", '?');
    let options = Options {
        args: vec!["a.out".into(), "x".into()],
        ..Options::default()
    };
    let execution = vouch_interp::run(&[&module(&first), &module(&second)], &options);
    assert_eq!(
        (execution.outcome, &execution.stdout[..]),
        (Outcome::Exited(2), &b"abcde"[..])
    );
}

#[test]
fn longjmp_restores_variables_but_not_memory() {
    let rest = "data @buffer size 344 align 8; function @leave() {; entry:; call @longjmp(ptr @buffer, i32 sext 0); unreachable; }";
    let body = "%v: i32 = copy 10; %r: i32 = call @_setjmp(ptr @buffer) -> i32 sext returns_twice; branch %r, back, first; \
        first:; %v: i32 = copy 20; store $a, i32 100; call @leave(); unreachable; \
        back:; %m: i32 = load $a; %m: i32 = add %m, %v; %m: i32 = add %m, %r; return %m";
    assert_eq!(run(&with_main(rest, body)).outcome, Outcome::Exited(111));
}
