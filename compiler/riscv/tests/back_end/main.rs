//! IR text goes through the back end, the cross binutils and qemu. The verifier runs after every pass.

mod linking;
mod quality;

use std::path::Path;
use std::process::{Command, Output};
use vouch_interp::Outcome;
use vouch_ir::{Context, Function, Module, Witness, text, verify};
use vouch_passes::scalar::copyprop;
use vouch_passes::ssa::{parallel_copy, phi_elim, phi_insert, rename, split_edges};
use vouch_riscv::opt::{
    copy_tails, layout, merge_tails, peephole, rewind, sink, split_returns, tidy,
};
use vouch_riscv::{emit, frame, isel, regalloc};

type Pass = fn(&mut Function, &Context) -> Witness;

/// The first line of IR text, which the cases here may leave out.
const HEADER: &str = "vouch_ir 1\n";

const PASSES: &[(&str, Pass)] = &[
    ("phi-insert", phi_insert::run),
    ("rename", rename::run),
    ("copyprop", copyprop::run),
    ("rewind", rewind::run),
    ("isel", isel::run),
    ("peephole", peephole::run),
    ("sink", sink::run),
    ("split-edges", split_edges::run),
    ("split-returns", split_returns::run),
    ("regalloc", regalloc::run),
    ("phi-elim", phi_elim::run),
    ("parallel-copy", parallel_copy::run),
    ("tidy", tidy::run),
    ("merge-tails", merge_tails::run),
    ("frame", frame::run),
    ("layout", layout::run),
    ("copy-tails", copy_tails::run),
];

fn parse(source: &str) -> Module {
    let source = format!("{HEADER}{}", source.trim_start_matches(HEADER));
    let module = text::parse_module(source.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

fn compile(source: &str) -> String {
    let mut module = parse(source);
    let options = emit::Options {
        line_tables: true,
        ..Default::default()
    };
    let mut assembly = emit::module(&module, options);
    for function in &mut module.functions {
        for (name, pass) in PASSES {
            pass(function, &Context::for_speed(&module.globals));
            verify::function(function, &module.globals)
                .unwrap_or_else(|error| panic!("after {name}: {error}"));
        }
        assembly += &emit::function(function, &module.globals, options);
    }
    assembly
}

fn tool(program: &str, args: &[&str], folder: &Path) -> Output {
    let output = Command::new(program)
        .args(args)
        .current_dir(folder)
        .output();
    output.unwrap_or_else(|error| panic!("{program} did not start ({error}); ci/setup installs it"))
}

/// Writes the files and gives them to gcc, with the flags.
fn link(folder: &Path, files: &[(&str, &str)], flags: &[&str]) {
    files
        .iter()
        .for_each(|(name, contents)| std::fs::write(folder.join(name), contents).unwrap());
    let args: Vec<&str> = files
        .iter()
        .map(|&(name, _)| name)
        .chain(flags.iter().copied())
        .collect();
    let output = tool("riscv64-linux-gnu-gcc", &args, folder);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// The output of the folder's `a.out`, which must succeed.
fn execute(folder: &Path) -> String {
    let output = tool(
        "qemu-riscv64",
        &["-L", "/usr/riscv64-linux-gnu", "./a.out"],
        folder,
    );
    assert!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Runs IR text that is linked with C from gcc.
fn run_with(source: &str, c: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        &[("ours.s", &compile(source)), ("theirs.c", c)],
        &["-O1"],
    );
    execute(folder.path())
}

#[test]
fn random_programs_print_what_the_interpreter_does() {
    let count = std::env::var("VOUCH_TEST_SEEDS").map_or(25, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let source = vouch_generate::ir_from_seed(seed);
        let folder = tempfile::tempdir().unwrap();
        link(folder.path(), &[("ours.s", &compile(&source))], &[]);
        let actual = execute(folder.path());
        let expected = vouch_interp::run(&[&parse(&source)], &Default::default());
        assert_eq!(expected.outcome, Outcome::Exited(0));
        if actual.as_bytes() != expected.stdout {
            std::fs::write(folder.path().join("program.vir"), source).unwrap();
            panic!(
                "the outputs differ; the program is in {}",
                folder.keep().display()
            );
        }
    }
}
