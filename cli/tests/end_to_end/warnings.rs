//! The warnings that builds rely on come where gcc's do, and not on their near misses.

use crate::{Folder, Ran, VOUCHCC};

/// A warning, a body that draws it, and one that does not.
const CASES: [(&str, &str, &str); 13] = [
    (
        "format",
        r#"printf("%s", n);"#,
        r#"printf("%*.*s%hhu%%", n, n, s, n);"#,
    ),
    (
        "format",
        r#"printf("%d %d", n);"#,
        r#"printf("%2$d %1$s", s, n);"#,
    ),
    (
        "format",
        r#"sscanf(s, "%ld", &n);"#,
        r#"sscanf(s, "%*s %[^]x] %d", s, &n);"#,
    ),
    (
        "format-extra-args",
        r#"printf("x", n);"#,
        r#"printf(n ? "%d" : "%x", n);"#,
    ),
    ("format-security", "printf(s);", "printf(s, n);"),
    ("unused-variable", "int x;", "int x; (void)x;"),
    (
        "unused-function",
        "return 0; } static int g(void) {",
        "return 0; } static inline int g(void) {",
    ),
    ("unused-result", "checked();", "if (checked()) n++;"),
    (
        "uninitialized",
        "int x; n = x;",
        "int x; if (n) x = 1; if (n) n = x;",
    ),
    (
        "return-type",
        "} int g(void) {",
        "for (;;); } int g(void) {",
    ),
    ("parentheses", "if (n = 3) n++;", "if ((n = 3)) n++;"),
    ("deprecated-declarations", "old();", "int old = 1; n = old;"),
    ("deprecated-declarations", "former x = n; n = x;", "n++;"),
];

#[test]
fn each_warning_is_an_error_where_gccs_is() {
    for (warning, bad, good) in CASES {
        for (body, is_bad) in [(bad, true), (good, false)] {
            let source = format!(
                "#include <stdio.h>\nint checked(void) __attribute__((warn_unused_result));
                void old(void) __attribute__((deprecated));\ntypedef int former __attribute__((deprecated));
                int f(int n, char *s) {{ {body} return 0; }}\n"
            );
            let folder = Folder::with(&[("a.c", &source)]);
            for compiler in ["riscv64-linux-gnu-gcc", VOUCHCC] {
                let error = format!("-Werror={warning}");
                let ran = Ran::of(&mut folder.command(compiler, &["-c", "-Wall", &error, "a.c"]));
                assert_eq!(ran.status != Some(0), is_bad, "{compiler}: {body}\n{ran:?}");
                assert!(!is_bad || ran.stderr.contains(warning), "{ran:?}");
            }
        }
    }
}

#[test]
fn asking_for_an_error_from_a_missing_warning_says_so() {
    let folder = Folder::with(&[("a.c", "int x;\n")]);
    folder
        .vouchcc(&["-c", "-Werror=shadow", "a.c"])
        .exits(0)
        .complains("shadow");
}
