//! Runs each `.vir` file under `corpus/passes` as a test, named `PASS/FILE`. [`file`] describes the format.
//!
//! ```text
//! cargo test --test pass_files                      every file
//! cargo test --test pass_files gvn/                 those whose names contain this
//! VOUCH_REGENERATE=1 cargo test --test pass_files   writes each file's expected output anew
//! ```
//!
//! A file's passes run on it in the pipeline's own loop. After each, the IR is verified, the interpreter compares the
//! function before and after, and the validator must prove the step. Only then is the output compared with the
//! expectation, or written as the new one, so that regenerating cannot enshrine a miscompilation.

mod file;
mod interpret;
mod output;
mod pipeline;

use file::{Expectation, TestFile};
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vouch_driver::{PASSES, Pass, Pipeline, Run};
use vouch_ir::Module;
use vouch_prove::{Prover, Report};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus/passes");
const REGENERATE: &str = "VOUCH_REGENERATE";

fn main() -> ExitCode {
    let mut trials = vec![Trial::test("every_pass_has_tests", every_pass_has_tests)];
    for path in paths_in(Path::new(FOLDER)) {
        let name = path.strip_prefix(FOLDER).unwrap().with_extension("");
        trials.push(Trial::test(name.to_string_lossy(), move || check(&path)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Every file, whatever its name, so that a misnamed test fails instead of being skipped.
fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).sort_by_file_name();
    let entries = walk.into_iter().filter_map(Result::ok);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.into_path()).collect()
}

/// Each pass needs a file that it changes, and each optimisation also one that it must leave alone.
fn every_pass_has_tests() -> Result<(), Failed> {
    let mut missing = Vec::new();
    for pass in PASSES.iter() {
        let mut changes_one = false;
        let mut leaves_one = false;
        for path in paths_in(&Path::new(FOLDER).join(pass.name)) {
            match TestFile::read(&path)?.expectation {
                Expectation::Unchanged => leaves_one = true,
                Expectation::Ir | Expectation::Assembly => changes_one = true,
            }
        }
        if !changes_one {
            missing.push(format!(
                "corpus/passes/{} needs a file that the pass changes",
                pass.name
            ));
        }
        if pass.optional && !leaves_one {
            missing.push(format!(
                "corpus/passes/{} needs a file marked `unchanged`",
                pass.name
            ));
        }
    }
    if missing.is_empty() {
        Ok(())
    } else {
        Err(missing.join("\n").into())
    }
}

fn check(path: &Path) -> Result<(), Failed> {
    let file = TestFile::read(path)?;
    let pipeline = pipeline::select(&file.passes, file.level)?;
    let before = vouch_ir::text::parse_module(file.input.as_bytes())?;
    vouch_ir::verify::module(&before)?;

    let mut after = before.clone();
    let steps = interpret::run_passes(&pipeline, &mut after)?;
    let report = prove(&pipeline, &before, &after)?;
    let actual = match file.expectation {
        Expectation::Assembly => output::assembly(&after)?,
        Expectation::Ir | Expectation::Unchanged => output::ir(&before, &after, &steps),
    };

    // A pass that is not run, because the function is at another stage, would leave anything unchanged.
    let results = report.functions.iter().flat_map(|it| &it.results);
    let mut own_results = results
        .filter(|result| result.pass == file.subject)
        .peekable();
    if own_results.peek().is_none() {
        return Err(format!(
            "the file is in the folder of {}, which did not run",
            file.subject
        )
        .into());
    }
    if file.expectation == Expectation::Unchanged {
        return if actual.is_empty() {
            Ok(())
        } else {
            Err(format!("the passes must leave it unchanged, but made:\n{actual}").into())
        };
    }
    let is_removal = matches!(Pass::named(&file.subject)?.run, Run::Removal(_));
    let has_removed = is_removal && !output::removed(&before, &after).is_empty();
    if !own_results.any(|result| result.changed) && !has_removed {
        return Err(format!(
            "{} changed nothing, and the file is not marked `unchanged`",
            file.subject
        )
        .into());
    }
    compare(&file, path, &actual)
}

/// Runs the passes again, as `vouch validate` does, and requires that every step be proved.
fn prove(pipeline: &Pipeline, before: &Module, after: &Module) -> Result<Report, Failed> {
    let mut proved = before.clone();
    let report = Prover::new()?.prove(&mut proved, pipeline, "the test")?;
    if let Some((function, result)) = report.failures().next() {
        let verdict = result.verdict.word();
        let detail = result.verdict.detail().unwrap_or_default();
        return Err(format!(
            "{} on @{} is {verdict}: {detail}",
            result.pass, function.name
        )
        .into());
    }
    if !report.is_proved() {
        return Err(format!("not every function was proved: {:?}", report.doubts).into());
    }
    if vouch_ir::text::print_module(&proved) != vouch_ir::text::print_module(after) {
        return Err("the passes gave different code when they ran again".into());
    }
    Ok(report)
}

fn compare(file: &TestFile, path: &Path, actual: &str) -> Result<(), Failed> {
    if actual == file.expected {
        return Ok(());
    }
    if std::env::var_os(REGENERATE).is_some_and(|value| value == "1") {
        return Ok(std::fs::write(path, file.with_expected(actual))?);
    }
    let diff = similar::TextDiff::from_lines(file.expected.as_str(), actual);
    let mut diff = diff.unified_diff();
    let diff = diff.header("expected", "actual");
    Err(format!("{diff}\nif the change is right, run this test again with {REGENERATE}=1").into())
}
