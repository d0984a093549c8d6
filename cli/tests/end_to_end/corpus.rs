//! The programs of the corpus. Each NAME.c or NAME.vir has a NAME.expected: what it prints however it is run or, if it
//! is invalid or undefined, part of the complaint. A first line `/* flags: ... */` gives every command those flags.

use crate::{CORPUS, Folder, Ran};
use std::path::Path;

/// The folders whose programs every command takes.
const FOR_EVERY_COMMAND: &[&str] = &["examples", "conformance", "faults"];

struct Program {
    path: String,
    flags: Vec<String>,
    expected: String,
    /// Where its commands run.
    folder: Folder,
}

impl Program {
    fn at(path: &Path) -> Program {
        Program {
            path: path.to_str().unwrap().to_owned(),
            flags: flags_of(path),
            expected: read(&path.with_extension("expected")),
            folder: Folder::with(&[]),
        }
    }

    /// A command's own arguments, then the program with its flags.
    fn arguments<'a>(&'a self, first: &[&'a str]) -> Vec<&'a str> {
        let flags = self.flags.iter().map(String::as_str);
        first
            .iter()
            .copied()
            .chain(flags)
            .chain([self.path.as_str()])
            .collect()
    }

    fn vouch(&self, command: &[&str]) -> Ran {
        self.folder.vouch(&self.arguments(command))
    }

    /// The arguments that compile and link it.
    fn build_arguments<'a>(&'a self, first: &[&'a str]) -> Vec<&'a str> {
        let mut arguments = self.arguments(first);
        arguments.push("-lm");
        arguments
    }

    fn prints_expected(&self, ran: Ran) -> Result<(), Ran> {
        if ran.stdout == self.expected {
            succeeds(ran)
        } else {
            Err(ran)
        }
    }

    fn draws_expected_complaint(&self, ran: Ran, status: i32) -> Result<(), Ran> {
        let complaint = self.expected.trim();
        let is_drawn = !complaint.is_empty() && ran.stderr.contains(complaint);
        if ran.status == Some(status) && is_drawn {
            Ok(())
        } else {
            Err(ran)
        }
    }

    fn builds_and_prints(&self) -> Result<(), Ran> {
        ["-O0", "-Os", "-O2"].into_iter().try_for_each(|level| {
            succeeds(self.folder.vouchcc(&self.build_arguments(&[level])))?;
            self.prints_expected(self.folder.qemu("a.out"))
        })
    }
}

pub fn flags_of(path: &Path) -> Vec<String> {
    let source = read(path);
    let first_line = source.lines().next().unwrap_or_default();
    let flags = first_line
        .strip_prefix("/* flags:")
        .and_then(|rest| rest.strip_suffix("*/"))
        .unwrap_or_default();
    flags.split_whitespace().map(str::to_owned).collect()
}

fn read(path: &Path) -> String {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Runs `check` on each program, and reports all that fail.
fn for_each_program_in(folders: &[&str], check: impl Fn(&Program) -> Result<(), Ran>) {
    let mut failures = Vec::new();
    for folder in folders {
        for path in vouch_diff::programs_in(&[Path::new(CORPUS).join(folder)]).unwrap() {
            if let Err(ran) = check(&Program::at(&path)) {
                failures.push(format!(
                    "{}: status {:?}\n{}{}",
                    path.display(),
                    ran.status,
                    ran.stdout,
                    ran.stderr
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn succeeds(ran: Ran) -> Result<(), Ran> {
    if ran.status == Some(0) {
        Ok(())
    } else {
        Err(ran)
    }
}

#[test]
fn is_interpreted_before_and_after_the_passes() {
    let last = vouch_driver::PASSES.last().unwrap().name;
    for_each_program_in(FOR_EVERY_COMMAND, |program| {
        program.prints_expected(program.vouch(&["run"]))?;
        program.prints_expected(program.vouch(&["run", "--after", last]))
    });
}

#[test]
fn is_built_and_run_under_qemu() {
    for_each_program_in(FOR_EVERY_COMMAND, Program::builds_and_prints);
}

#[test]
fn is_proved() {
    for_each_program_in(FOR_EVERY_COMMAND, |program| {
        succeeds(program.vouch(&["validate"]))
    });
}

/// `vouch cc` succeeds after it undoes a pass that it cannot prove, so its report is read too.
#[test]
fn builds_with_nothing_unknown_and_runs_under_qemu() {
    for_each_program_in(&["run"], |program| {
        ["-O0", "-O2"].into_iter().try_for_each(|level| {
            let built = program
                .folder
                .vouch(&program.build_arguments(&["cc", level]));
            if [&built.stdout, &built.stderr]
                .iter()
                .any(|report| report.contains("unknown: "))
            {
                return Err(built);
            }
            succeeds(built)?;
            program.prints_expected(program.folder.qemu("a.out"))
        })
    });
}

/// Each expected line is a count, and some text that so many lines of the assembly have.
#[test]
fn the_assembly_has_what_it_should() {
    for_each_program_in(&["assembly"], |program| {
        let ran = program.vouch(&["cc", "-O2", "-S", "-o", "-"]);
        let is_met = |line: &str| {
            let (count, text) = line.split_once(' ').unwrap();
            let found = ran
                .stdout
                .lines()
                .filter(|line| line.replace('\t', " ").contains(text))
                .count();
            found == count.parse::<usize>().unwrap()
        };
        let is_right = !program.expected.is_empty() && program.expected.lines().all(is_met);
        if is_right { succeeds(ran) } else { Err(ran) }
    });
}

#[test]
fn invalid_programs_are_rejected() {
    for_each_program_in(&["invalid"], |program| {
        program.draws_expected_complaint(program.folder.vouchcc(&program.arguments(&["-c"])), 1)
    });
}

#[test]
fn undefined_programs_are_stopped_and_not_compared() {
    for_each_program_in(&["undefined"], |program| {
        program.draws_expected_complaint(program.vouch(&["run"]), 125)?;
        let diff = program.vouch(&["diff", "--json"]);
        let is_left_out =
            diff.status == Some(3) && diff.json()["results"][0]["kind"] == "undefined";
        if is_left_out { Ok(()) } else { Err(diff) }
    });
}

#[test]
fn benchmarks_are_proved_and_run_under_qemu() {
    for_each_program_in(&["bench"], |program| {
        succeeds(
            program
                .folder
                .vouch(&program.build_arguments(&["cc", "-O2"])),
        )?;
        program.prints_expected(program.folder.qemu("a.out"))
    });
}

/// These drive real libraries, from the packages that `ci/setup --test` installs.
#[test]
fn workloads_are_built_and_run_under_qemu() {
    for_each_program_in(&["workloads"], Program::builds_and_prints);
}
