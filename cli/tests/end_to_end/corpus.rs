//! Every program of the corpus, NAME.c or NAME.vir, prints NAME.expected however it is run, and is proved.

use crate::{CORPUS, Folder, Ran};
use std::path::Path;

fn for_each_program(check: impl Fn(&Folder, &str, &str) -> Result<(), Ran>) {
    for_each_program_in(&["examples", "conformance", "faults"], check);
}

/// Runs `check` on each program, and reports all that fail.
fn for_each_program_in(folders: &[&str], check: impl Fn(&Folder, &str, &str) -> Result<(), Ran>) {
    let mut failures = Vec::new();
    for folder in folders {
        for program in vouch_judge::programs_in(&[Path::new(CORPUS).join(folder)]).unwrap() {
            let expected = program.with_extension("expected");
            let expected = std::fs::read(&expected).unwrap_or_else(|error| panic!("{}: {error}", expected.display()));
            if let Err(ran) = check(&Folder::with(&[]), program.to_str().unwrap(), &String::from_utf8_lossy(&expected))
            {
                failures.push(format!("{}: status {:?}\n{}{}", program.display(), ran.status, ran.stdout, ran.stderr));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn succeeds(ran: Ran) -> Result<(), Ran> {
    if ran.status == Some(0) { Ok(()) } else { Err(ran) }
}

fn prints(ran: Ran, expected: &str) -> Result<(), Ran> {
    if ran.stdout == expected { succeeds(ran) } else { Err(ran) }
}

#[test]
fn is_interpreted_before_and_after_the_passes() {
    let last = vouch_driver::PASSES.last().unwrap().name;
    for_each_program(|folder, program, expected| {
        prints(folder.vouch(&["run", program]), expected)?;
        prints(folder.vouch(&["run", "--after", last, program]), expected)
    });
}

fn builds_and_prints(folder: &Folder, program: &str, expected: &str) -> Result<(), Ran> {
    ["-O0", "-Os", "-O2"].into_iter().try_for_each(|level| {
        succeeds(folder.vouchcc(&[level, program, "-lm"]))?;
        prints(folder.qemu("a.out"), expected)
    })
}

#[test]
fn is_built_and_run_under_qemu() {
    for_each_program(builds_and_prints);
}

#[test]
fn is_proved() {
    for_each_program(|folder, program, _| succeeds(folder.vouch(&["validate", program])));
}

#[test]
fn benchmarks_are_proved_and_run_under_qemu() {
    for_each_program_in(&["bench"], |folder, program, expected| {
        succeeds(folder.vouch(&["cc", "-O2", program, "-lm"]))?;
        prints(folder.qemu("a.out"), expected)
    });
}

/// These drive real libraries, from the packages that `ci/setup --test` installs.
#[test]
fn workloads_are_built_and_run_under_qemu() {
    for_each_program_in(&["workloads"], builds_and_prints);
}
