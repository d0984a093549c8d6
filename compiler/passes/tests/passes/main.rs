//! Seeded property tests of the passes, and tests of the analyses. The tests of single cases are the files under
//! `corpus/passes`.

mod analyses;
mod division;
mod loops;
mod memory;
mod parallel_copies;
mod random;
mod rules;

use vouch_driver::{Level, Pass, Pipeline, Unobserved};
use vouch_interp::{Options, Outcome};
use vouch_ir::text::{parse_module, print_module};
use vouch_ir::{Module, verify};

/// What generated programs may refer to.
const SYMBOLS: &str = r#"
    extern function @putchar
    data @x size 4 align 4
    data @table size 24 align 8 constant = [0: "\x01\x02"], [8: @x+2]
"#;

fn parse(source: &str) -> Module {
    let module =
        parse_module(source.as_bytes()).unwrap_or_else(|error| panic!("{source}: {error}"));
    verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

/// A module whose first function is `@main`, with this header and body.
fn parse_main(header: &str, body: &str) -> Module {
    parse(&format!(
        "vouch_ir 1{SYMBOLS}function @main{header} {{\n{body}\n}}"
    ))
}

/// The runs that `-O2` makes of these passes, in the pipeline's order.
fn pipeline_runs(names: &[&str]) -> Vec<&'static Pass> {
    let wanted: Vec<&Pass> = names
        .iter()
        .map(|name| Pass::named(name).unwrap())
        .collect();
    let mut runs = Pipeline::new(Level::O2).passes;
    runs.retain(|pass| wanted.contains(pass));
    runs
}

/// Runs the pass as at `-O2`, verifies the result, and says whether `@main` changed.
fn run(pass: &'static Pass, module: &mut Module) -> bool {
    let before = module.functions[0].clone();
    let pipeline = Pipeline {
        passes: vec![pass],
        ..Pipeline::new(Level::O2)
    };
    if let Err(error) = pipeline.verified().run(module, &Unobserved) {
        panic!("{error}\n{}", print_module(module));
    }
    !before.same_code(&module.functions[0])
}

/// What the program prints. It must exit with 0.
fn output(module: &Module) -> Vec<u8> {
    let execution = vouch_interp::run(&[module], &Options::default());
    assert_eq!(
        execution.outcome,
        Outcome::Exited(0),
        "{}",
        print_module(module)
    );
    execution.stdout
}
