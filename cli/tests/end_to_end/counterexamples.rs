//! What a refutation and an unknown show, and how `--against` pairs two files.

use crate::{Folder, Ran, VICTIMS};

fn against(before: &str, after: &str) -> Ran {
    Folder::with(&[("before.c", before), ("after.c", after)]).vouch(&[
        "validate",
        "before.c",
        "--against",
        "after.c",
    ])
}

/// The two versions have `old` and `new` in place of `@`.
fn edited(program: &str, old: &str, new: &str) -> Ran {
    against(&program.replace('@', old), &program.replace('@', new))
}

#[test]
fn a_fault_in_machine_code_is_told_in_the_sources_terms() {
    let validate = |fault| {
        Folder::with(&[])
            .vouch(&["validate", "--inject", fault, VICTIMS])
            .exits(1)
    };
    validate("lb-as-lbu")
        .prints("victims.c:50: refuted: isel on widen\n    input:  widen(signed char *p = 0x")
        .prints("*p = -1\n")
        .prints("before: returns -1\n    after:  returns 255\n")
        .prints("= lbu ");
    validate("temporary-across-call").prints("regalloc on powers\n    input:  powers(long x = 0)");
}

#[test]
fn numbers_shrink_to_the_threshold() {
    edited(
        "int f(unsigned x, int y) { return x > 70000 && y < -300 ? @ : 0; }",
        "1",
        "2",
    )
    .exits(1)
    .prints("f(unsigned int x = 70001, int y = -301)");
    edited(
        "long next(void); int limit; int f(void) { return next() > 900 && limit > 50 ? @ : 0; }",
        "1",
        "2",
    )
    .exits(1)
    .prints("limit = 51\n")
    .prints("the call of next gives 901\n");
}

#[test]
fn structs_and_pointed_to_memory_are_named() {
    let types = "struct node { int key; struct node *next; }; struct small { short a; float b; }; struct big { long v[3]; };";
    edited(
        &format!("{types} int f(struct node *p) {{ return p->next->key > 9 ? @ : 0; }}"),
        "1",
        "2",
    )
    .prints("p->next->key = 10\n");
    edited(
        &format!("{types} int f(struct small s, struct big t) {{ return s.a > 5 && t.v[2] > 6 ? @ : 0; }}"),
        "1",
        "2",
    )
    .prints("f(struct small s = {.a = 6, .b = 0.0}, struct big t = {.v = {0, 0, 7}})");
    edited("int table[4]; void f(void) { table[2] = @; }", "300", "301")
        .prints("before: returns, with table[2] = 300\n    after:  returns, with table[2] = 301\n");
}

#[test]
fn values_that_the_abi_splits_are_shown_whole() {
    edited("long double f(long double x) { return x * @; }", "3", "2")
        .prints("f(long double x = 1)");
    edited(
        "struct r { long a, b, c; } f(void) { struct r v = {0, 1, @}; return v; }",
        "1",
        "2",
    )
    .prints("result.c = 2");
    let variadic = "#include <stdarg.h>\nint f(int n, ...) { va_list l; va_start(l, n); return va_arg(l, int) > @; }";
    edited(variadic, "10", "20")
        .exits(1)
        .prints("f(int n = 0, 11)");
}

#[test]
fn an_unknown_shows_its_step() {
    let program = "void f(int n) {\n  if (n == 3) @;\n}\n";
    edited(program, "", "for (;;)")
        .exits(3)
        .prints("could not show")
        .prints("no input was found");
}

#[test]
fn a_bool_in_memory_is_0_or_1() {
    let program =
        "struct s { int n; _Bool on; }; _Bool g; int f(struct s *p, struct s q) { return @; }";
    for flag in ["p->on", "g", "q.on"] {
        assert_ne!(
            edited(program, flag, &format!("{flag} ? 1 : 0")).status,
            Some(1),
            "{flag}"
        );
        edited(program, flag, &format!("{flag} ? 2 : 0"))
            .exits(1)
            .prints("before: returns 1\n");
    }
}

#[test]
fn data_counts() {
    edited(
        "static const int t[] = {1, @}; int f(int i) { return t[i]; }",
        "2",
        "3",
    )
    .exits(1)
    .prints("f(int i = 1)");
    edited("int n = @; int f(void) { return n++; }", "1", "2")
        .exits(1)
        .prints("initial values");
    edited(
        "int n = @; int *const p = &n; int f(void) { return *p; }",
        "1",
        "2",
    )
    .exits(1);
    edited(
        "int puts(const char *); void f(void) { puts(@); }",
        "\"yes\"",
        "\"no\"",
    )
    .exits(1)
    .prints("calls puts(\"no\")");
    edited("int unused = @; int f(void) { return 0; }", "1", "2")
        .exits(3)
        .prints("define unused differently");
}

#[test]
fn signatures_count() {
    edited("int f(@ char c) { return c; }", "signed", "unsigned")
        .exits(1)
        .prints("its signature differs");
    edited("int f(int a @) { return a; }", "", ", int b")
        .exits(3)
        .prints("its signature differs");
}

#[test]
fn the_names_of_statics_and_literals_do_not_count() {
    let f = "void f(void) { puts(\"one\"); }";
    let g = "void g(void) { static int n; n++; puts(\"two\"); }";
    against(
        &format!("int puts(const char *); {f} {g}"),
        &format!("int puts(const char *); {g} {f}"),
    )
    .exits(0);
    let program = "static int @_n = 4; static int @_next(void) { return @_n++; } int f(void) { return @_next(); }";
    edited(program, "old", "new").exits(0).prints("2 of 2");
    let two = |first, second| {
        format!("static int {first}, {second}; void f(void) {{ {first} = 1; {second} = 2; }}")
    };
    against(&two("a", "b"), &two("c", "d")).exits(0);
    against(
        &two("a", "b"),
        "static int c, d; void f(void) { d = 2; c = 1; }",
    )
    .exits(3)
    .prints("not clear which static");
}

#[test]
fn a_missing_function_is_reported() {
    let one = "void f(void) {}";
    let two = "void f(void) {} void g(void) {}";
    against(one, two)
        .exits(3)
        .prints("rewrite on g\n    before.c does not define it");
    against(two, one)
        .exits(3)
        .prints("rewrite on g\n    after.c does not define it");
}

#[test]
fn a_helper_that_cannot_be_entered_refutes_nothing() {
    let recursive = "static int down(int n) { return n > 0 ? down(n - 1) : 0; } int f(int n) { return down(n); }";
    against(recursive, "int f(int n) { return 0; }")
        .exits(3)
        .prints("unknown: rewrite on f")
        .prints("rewrite on down");
}

#[test]
fn position_independence_counts() {
    let text = |marker| format!("vouch_ir 1\n{marker}\nfunction @f() {{\nentry:\nreturn\n}}\n");
    let folder = Folder::with(&[("before.vir", &text("pic")), ("after.vir", &text(""))]);
    folder
        .vouch(&["validate", "before.vir", "--against", "after.vir"])
        .exits(3)
        .prints("position-independent");
}
