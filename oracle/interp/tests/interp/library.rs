//! The C library. The expected text is glibc's.

use crate::{kind, run, string, with_main};
use vouch_interp::{Outcome, UndefinedKind};

fn printed(rest: &str, before: &str, format: &str, args: &str) -> String {
    let body = format!("{before}; call @printf(ptr @format, ..., {args}); return 0");
    let execution = run(&with_main(
        &(string("format", format) + &string("hello", "hello") + rest),
        &body,
    ));
    assert_eq!(execution.outcome, Outcome::Exited(0));
    String::from_utf8(execution.stdout).unwrap()
}

#[test]
fn printf_converts_as_glibc_does() {
    let tenth = "i64 pair 0x999999999999999a, i64 0x3ffb999999999999";
    let cases = [
        (
            "%5d|%-5d|%05d|%+.3d|% d",
            ["i32 sext 42"; 5].join(", "),
            "   42|42   |00042|+042| 42",
        ),
        (
            "%hhd %hu %#x %#o %lu",
            ["i32 sext -1"; 5].join(", "),
            "-1 65535 0xffffffff 037777777777 18446744073709551615",
        ),
        ("[%.0d|%#x|%#o|%p]", ["i64 0"; 4].join(", "), "[|0|0|(nil)]"),
        (
            "%*.*s|%c",
            "i32 sext -4, i32 sext 2, ptr @hello, i32 sext 65".into(),
            "he  |A",
        ),
        (
            "%.0f %.0f %.1f %.2e",
            "f64 0.5, f64 1.5, f64 0.25, f64 9.999".into(),
            "0 2 0.2 1.00e+01",
        ),
        (
            "%g %g %g %#g",
            "f64 100000.0, f64 999999.5, f64 0.00001, f64 0.0".into(),
            "100000 1e+06 1e-05 0.00000",
        ),
        (
            "%#g %#g",
            "f64 999999.5, f64 1e6".into(),
            "1.e+06 1.00000e+06",
        ),
        (
            "%.20f %f",
            "f64 0.1, f64 1e22".into(),
            "0.10000000000000000555 10000000000000000000000.000000",
        ),
        (
            "%a %.0A %a",
            "f64 1.0, f64 1.5, f64 5e-324".into(),
            "0x1p+0 0X2P+0 0x0.0000000000001p-1022",
        ),
        (
            "%05f %F",
            "f64 0xfff0000000000000, f64 0x7ff8000000000000".into(),
            " -inf NAN",
        ),
        (
            "%.36Lf %La",
            [tenth; 2].join(", "),
            "0.100000000000000000000000000000000005 0x1.999999999999999999999999999ap-4",
        ),
    ];
    for (format, args, expected) in cases {
        assert_eq!(printed("", "", format, &args), expected);
    }
}

#[test]
fn printf_checks_its_arguments() {
    let fails = |body: &str| {
        kind(&run(&with_main(
            &string("format", "%d"),
            &format!("{body}; return 0"),
        )))
    };
    assert_eq!(
        fails("call @printf(ptr @format, ...)"),
        Some(UndefinedKind::MismatchedCall)
    );
    assert_eq!(
        fails("%x: i32 = load $a; call @printf(ptr @format, ..., i32 sext %x)"),
        Some(UndefinedKind::Uninitialised)
    );
    assert_eq!(
        fails("memset $a, 65, 16; call @puts(ptr $a)"),
        Some(UndefinedKind::OutOfBounds)
    );
}

#[test]
fn numbers_are_read_from_text() {
    let read = |text: &str, call: &str, format: &str, ty: &str| {
        printed(
            &string("text", text),
            &format!("%x: {ty} = call {call} -> {ty}; %end: ptr = load $a"),
            format,
            &format!("{ty} %x, ptr %end"),
        )
    };
    let long = |text: &str| {
        read(
            text,
            "@strtol(ptr @text, ptr $a, i32 sext 0)",
            "%ld|%s",
            "i64",
        )
    };
    assert_eq!(
        [" -0x1fg", "0xg", "019", "99999999999999999999", "-"].map(long),
        ["-31|g", "0|xg", "1|9", "9223372036854775807|", "0|-"]
    );
    let double = |text: &str| read(text, "@strtod(ptr @text, ptr $a)", "%g|%s", "f64");
    assert_eq!(
        ["1.5e3x", "-.5e", "0x1.8p1", "INF", "."].map(double),
        ["1500|x", "-0.5|e", "3|", "inf|", "0|."]
    );
}

#[test]
fn qsort_and_bsearch_call_back() {
    let rest = "data @letters size 8 align 1 = [0: \"gcafbed\"]; \
        function @order(ptr %p, ptr %q) -> i32 sext {; entry:; %r: i32 = call @memcmp(ptr %p, ptr %q, i64 1) -> i32 sext; return %r; }";
    let before = "call @qsort(ptr @letters, i64 7, i64 1, ptr @order); \
        %e: ptr = call @bsearch(ptr @hello+1, ptr @letters, i64 7, i64 1, ptr @order) -> ptr";
    assert_eq!(
        printed(rest, before, "%s %s", "ptr @letters, ptr %e"),
        "abcdefg efg"
    );
}

#[test]
fn rand_is_glibcs() {
    assert_eq!(
        printed(
            "",
            "%x: i32 = call @rand() -> i32 sext",
            "%d",
            "i32 sext %x"
        ),
        "1804289383"
    );
}
