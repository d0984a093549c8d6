mod into_ssa;
mod loops;
mod memory;
mod optimise;
mod out_of_ssa;
mod random;
mod rules;
mod scalar;

use vouch_ir::text::{parse_module, print_function};
use vouch_ir::{Context, Function, Module, Witness, verify};

type Pass = fn(&mut Function, &Context) -> Witness;

const SYMBOLS: &str = r#"
    extern function @g
    extern function @putchar
    extern data @weak size 4 weak
    data @x size 4 align 4
    data @y size 4 align 4
    data @table size 24 align 8 constant = [0: "\x01\x02"], [8: @x+2]
    data @replaceable size 4 align 4 constant weak
"#;

/// `@main` with this header and body. `|` separates lines too.
fn parse(header: &str, body: &str) -> Module {
    let source = format!(
        "vouch_ir 1{SYMBOLS}function @main{header} {{\n{}\n}}",
        body.replace('|', "\n")
    );
    let module = parse_module(source.as_bytes()).unwrap_or_else(|error| panic!("{body}: {error}"));
    verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

fn apply(passes: &[Pass], header: &str, body: &str) -> Module {
    let mut module = parse(header, body);
    for pass in passes {
        pass(
            &mut module.functions[0],
            &Context::for_speed(&module.globals),
        );
        verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    }
    module
}

/// Runs the passes, verifying after each, and compares the body.
#[track_caller]
fn check(passes: &[Pass], header: &str, before: &str, after: &str) {
    let lines = |text: &str| {
        let lines = text.split(['|', '\n']).map(str::trim);
        lines
            .filter(|line| !matches!(*line, "" | "}") && !line.starts_with("function"))
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let module = apply(passes, header, before);
    assert_eq!(
        lines(&print_function(&module.functions[0], &module.globals)),
        lines(after)
    );
}

#[track_caller]
fn check_unchanged(pass: Pass, header: &str, body: &str) {
    check(&[pass], header, body, body);
}
