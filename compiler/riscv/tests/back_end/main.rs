//! IR text goes through the back end, the cross binutils and qemu. The verifier runs after every pass.
//!
//! The code that each pass should make is in the files under `corpus/passes`.

mod linking;
mod trail;

use std::path::Path;
use std::process::{Command, Output};
use vouch_driver::{Level, Pass, Pipeline, Unobserved};
use vouch_interp::Outcome;
use vouch_ir::{Module, text, verify};

/// The first line of IR text, which generated cases may leave out.
const HEADER: &str = "vouch_ir 1\n";

fn parse(source: &str) -> Module {
    let source = format!("{HEADER}{}", source.trim_start_matches(HEADER));
    let module = text::parse_module(source.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

/// The whole back end of `-O2`, after only what makes SSA and removes its copies: the back end is to meet the code as it
/// was written.
fn back_end() -> Pipeline {
    let mut pipeline = Pipeline::new(Level::O2).verified();
    let first = Pass::named("rewind").unwrap();
    let mut has_begun = false;
    pipeline.passes.retain(|&pass| {
        has_begun |= pass == first;
        has_begun || !pass.optional || pass.name == "copyprop"
    });
    pipeline
}

fn compile(source: &str) -> String {
    let (module, pipeline) = through_back_end(source);
    pipeline.encoder.assembly(&module).unwrap()
}

fn through_back_end(source: &str) -> (Module, Pipeline) {
    let mut module = parse(source);
    let mut pipeline = back_end();
    pipeline.encoder.options.line_tables = true;
    pipeline
        .run(&mut module, &Unobserved)
        .unwrap_or_else(|error| panic!("{error}"));
    (module, pipeline)
}

/// Writes its object into the folder, as `ours.o`.
fn encode(folder: &Path, source: &str) {
    let (module, pipeline) = through_back_end(source);
    let object = pipeline.encode(&module, "ours").unwrap();
    std::fs::write(folder.join("ours.o"), object).unwrap();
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
    encode(folder.path(), source);
    link(folder.path(), &[("theirs.c", c)], &["ours.o", "-O1"]);
    execute(folder.path())
}

#[test]
fn random_programs_print_what_the_interpreter_does() {
    let count = std::env::var("VOUCH_TEST_SEEDS").map_or(25, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let source = vouch_generate::ir_from_seed(seed);
        let folder = tempfile::tempdir().unwrap();
        encode(folder.path(), &source);
        link(folder.path(), &[], &["ours.o"]);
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
