//! `vouch reduce`.

use crate::reproduce::{ReproduceArgs, show_each_panic_once};
use crate::{Status, progress, report};
use clap::Args;
use std::path::{Path, PathBuf};
use vouch_diff::Bundle;
use vouch_driver::{Error, FileId, FileMode, check_is_no_input, ordinary_file, write_atomically};
use vouch_finding::Record;
use vouch_reduce::Diagnosis;
use vouch_triage::files_of_finding;

#[derive(Args)]
pub struct ReduceArgs {
    /// C, IR text in a .vir file, a libFuzzer artifact, or the folder of a finding
    pub file: PathBuf,
    /// With --together, the program's other files
    #[arg(requires = "together", value_name = "MORE")]
    pub others: Vec<PathBuf>,
    /// Where the smallest program so far is kept
    #[arg(
        short,
        long = "out",
        value_name = "OUT",
        required_unless_present = "cvise_script"
    )]
    pub output: Option<PathBuf>,
    /// Write an interestingness test for cvise
    #[arg(long, value_name = "SCRIPT")]
    pub cvise_script: Option<PathBuf>,
    #[command(flatten)]
    pub reproduce: ReproduceArgs,
}

pub fn reduce(args: &ReduceArgs) -> Result<Status, vouch_prove::Error> {
    show_each_panic_once();
    let options = args.reproduce.options()?;
    let paths = [std::slice::from_ref(&args.file), &args.others].concat();
    let (mut input, mut files) = match options.together {
        true => (options.joined(&paths)?, Bundle::files(&paths)?),
        false => (options.input(&args.file)?, Vec::new()),
    };
    files.extend(
        input
            .files()
            .into_iter()
            .chain(args.reproduce.testbed.stdin.clone()),
    );
    check_outputs(args, &files)?;
    let output = args.output.as_deref().map(ordinary_file).transpose()?;
    let script = args
        .cvise_script
        .as_deref()
        .map(ordinary_file)
        .transpose()?;
    if let (Some(output), Some(script)) = (&output, &script)
        && is_same_place(output, script)
    {
        return Err(Error::Usage("--out and --cvise-script name the same file".into()).into());
    }
    input.case.setup.tools.check()?;
    let no_failure = |why: &str| {
        let file = args.file.display();
        Error::Usage(format!("{file}: there is no failure to reduce: {why}")).into()
    };
    let finding = match input.diagnose()? {
        Diagnosis::Fails(finding) => finding,
        Diagnosis::Passes => return Err(no_failure("the program passes")),
        Diagnosis::Invalid(why) | Diagnosis::Unknown(why) => return Err(no_failure(&why)),
    };
    input.case.narrow(&finding)?;
    check_outputs(args, &input.headers(&finding)?)?;
    if let Some(script) = &script {
        let stdin = args
            .reproduce
            .testbed
            .stdin
            .clone()
            .unwrap_or(args.file.join(Record::STDIN));
        let text = vouch_reduce::cvise_script(&input.case, &finding, &stdin)?;
        write_atomically(script, text.as_bytes(), FileMode::Executable)?;
    }
    let Some(output) = &output else {
        return Ok(Status::GOOD);
    };
    // Where another compiler's build is wrong in several ways, the reduction keeps to one.
    if input.case.setup.tools.cc.is_some() {
        input.case.setup.substitution = input.case.signature(&finding)?.causes.into_iter().next();
    }
    let spinner = progress::spinner();
    let reduced = vouch_reduce::reduce(&input.case, &finding, None, &mut |text| {
        spinner.set_message(format!("{finding}: {} lines", lines(text)));
        Ok(write_atomically(output, text, FileMode::Data)?)
    })?;
    spinner.finish_and_clear();
    let [before, after] = [&input.case, &reduced.case].map(|case| lines(&case.source.bytes));
    let finding = &reduced.finding;
    let detail = report::indented(&finding.detail);
    let text = format!(
        "{}: {finding}\n{detail}{before} lines became {after}, in {} tests\n",
        output.display(),
        reduced.tests
    );
    Ok(report::print(&text, Status::GOOD)?)
}

fn lines(text: &[u8]) -> usize {
    text.split_inclusive(|&byte| byte == b'\n').count()
}

/// Fails if one of the outputs is one of the inputs, or is part of any finding.
fn check_outputs(args: &ReduceArgs, inputs: &[PathBuf]) -> Result<(), Error> {
    for output in args.output.iter().chain(&args.cvise_script) {
        check_is_no_input(output, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?;
        if files_of_finding(output)
            .iter()
            .any(|file| is_same_place(file, output))
        {
            return Err(Error::Usage(format!(
                "{} is part of a finding, which is never overwritten",
                output.display()
            )));
        }
    }
    Ok(())
}

/// Whether two paths lead to one file, or would if it were made.
fn is_same_place(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let file = std::path::absolute(ordinary_file(path).ok()?).ok()?;
        Some((FileId::of(file.parent()?)?, file.file_name()?.to_owned()))
    };
    place(a).is_some_and(|a| Some(a) == place(b))
}
