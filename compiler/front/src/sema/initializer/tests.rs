//! A long list, whose plain items are packed, must mean what it would if none were plain.

use crate::{MemoryFiles, Options, compile};
use vouch_ir::text::print_module;

/// The module and the diagnostics, with each `@` standing for 200 of the item and a comma after each.
/// Items that start with `__extension__` are not packed, and with blanks in its place all keep their
/// columns.
fn outcome(template: &str, item: &str, is_packed: bool) -> (Option<String>, Vec<String>) {
    let prefix = if is_packed { "" } else { "__extension__" };
    let numbered = |index: usize| item.replace('#', &index.to_string());
    let line = |index| format!("\n{prefix:14}{},", numbered(index));
    let source = template.replace('@', &(0..200).map(line).collect::<String>());
    let output = compile(
        "a.c",
        source.as_bytes(),
        &Options::default(),
        &MemoryFiles(&[]),
    );
    let rendered = output
        .render_diagnostics(false)
        .replace("__extension__", &" ".repeat(13));
    let module = output.result.map(|module| print_module(&module));
    (module, rendered.lines().map(String::from).collect())
}

#[track_caller]
fn check(template: &str, item: &str, message: &str) {
    let packed = outcome(template, item, true);
    assert_eq!(packed, outcome(template, item, false), "{template}");
    let first = packed.1.first().map_or("", String::as_str);
    assert!(first.contains(message), "{template}: {first}");
    assert_eq!(first.is_empty(), message.is_empty(), "{template}: {first}");
}

#[test]
fn packed_items_give_the_same_data() {
    let cases = [
        ("unsigned char a[] = {@};", "0x#"),
        ("long a[] = {@ 1 + 2, @ 7};", "-#"),
        ("float a[] = {@}; long double b[] = {@};", "-#.5"),
        ("_Bool a[] = {@}; short b[300] = {@};", "+#.25"),
        ("int a[] = {@};", "'a'"),
        ("unsigned char a[] = {@};", "-#e9"),
        ("_Complex double a[] = {@};", "-#.0i"),
        ("int a[][7] = {@}; int b[][200] = {{@}, {@}};", "#"),
        ("struct { char c; int i; } a[] = {@};", "-#"),
        ("struct { int low : 9, high : 9; long l; } a[] = {@};", "#"),
        ("union { short s; long l; } a[] = {@};", "#"),
        ("int a[] = {@ [5] = 1, @};", "#"),
        ("int a[3][200] = {[0 ... 2] = {@}, [1] = {1}};", "#"),
        ("struct { int n, rest[]; } a = {@};", "#"),
        ("const int a[] = {@}; int b = a[150];", "#"),
        (
            "int g(); void f(int n) { int a[] = {n ? @ 2 : 3, g(@ 1)}; }",
            "#",
        ),
        (
            "void g(int *); void f(int n) { int a[] = {@}, b[] = {@ n}; g(a); g(b); }",
            "#",
        ),
    ];
    for (template, item) in cases {
        check(template, item, "");
    }
}

#[test]
fn packed_items_draw_the_same_diagnostics() {
    check("int a[] = {@ 0x, @};", "#", "invalid number '0x'");
    check("int a[] = {@, @};", "#", "expected an expression");
    check("int a[] = {@ 1 2, @};", "#", "expected '}'");
    check("int a[] = {@ -, @};", "#", "expected an expression");
    check("int a[] = {@", "#", "expected an expression");
    check("int a[198] = {@};", "#", "excess elements");
    check("int a = {@};", "#", "excess elements");
    check("int a[] = {@};", "'ab'", "multi-character");
    check("int *a[] = {@};", "#", "makes a pointer from an integer");
    check("int *a[] = {@};", "#.0", "incompatible types");
    check("int n, a[] = {@ n, @};", "#", "must be constant");
    check(
        "int a; void f(void) { a = {@}; }",
        "#",
        "expected an expression",
    );
}

#[test]
fn rows_are_packed_with_their_braces() {
    let rows = String::from_iter((0..200).map(|index| format!("{{{index}, {{-1,}}, {{}}}},")));
    let template = format!("struct {{ char c; long a[2], b[1]; }} a[] = {{{rows}}};");
    let packed = outcome(&template, "", true);
    assert!(packed.0.is_some());
    assert_eq!(packed, outcome(&template.replace("-1", "(-1)"), "", true));
}

#[test]
fn an_empty_item_is_refused_wherever_a_batch_ends() {
    for count in 1..100 {
        let source = format!("int a[] = {{{}, 1}};", "1,".repeat(count));
        assert_eq!(outcome(&source, "", true).0, None, "{count}");
    }
}
