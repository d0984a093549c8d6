//! `--hot`: the functions in which a program spends its instructions, and their hot code, beside gcc's.

use crate::compilers::Compiler;
use crate::figures::{Figure, code};
use crate::profile::{Instruction, Profile};
use crate::programs::Program;
use crate::qemu::Qemu;
use crate::session::Session;
use crate::{Completion, print, say};
use anyhow::{Result, bail, ensure};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

const OURS: &str = "vouchcc-O2";
const THEIRS: &str = "gcc-O2";
/// How many of each compiler's hottest functions are counted, and how many of vouch's are listed unless some are named.
const COUNTED_FUNCTIONS: usize = 15;
const LISTED_FUNCTIONS: usize = 4;
/// A listing leaves out the instructions that run less than this share as often as the hottest of their function.
const LISTED_SHARE: f64 = 0.05;

pub fn run(source: &Path, functions: &[OsString]) -> Result<Completion> {
    ensure!(source.is_file(), "there is no file {}", source.display());
    let session = Session::start()?;
    let qemu = Qemu::probe(&session)?;
    if let Some(reason) = qemu.why_not_counting() {
        bail!("{reason}, and --hot has nothing to show without the counts");
    }
    let program = Program {
        source: source.to_owned(),
    };
    let compilers = [
        Compiler::named(OURS, &session)?,
        Compiler::named(THEIRS, &session)?,
    ];
    let builds = match code::build_all(&session, &qemu, &program, &compilers) {
        Ok(builds) => builds,
        Err(error) => {
            say(format_args!("{}: {error:#}", source.display()));
            return Ok(Completion::Partial);
        }
    };
    let ours = Profile::of(&builds[0])?;
    let theirs = Profile::of(&builds[1])?;

    let our_total = builds[0].figures()?[&Figure::Instructions];
    let their_total = builds[1].figures()?[&Figure::Instructions];
    print(format_args!("{OURS:>12} {THEIRS:>12}\n"))?;
    print(format_args!("{our_total:>12} {their_total:>12}  (all)\n"))?;
    let hottest = hottest_functions(&ours, &theirs);
    for name in &hottest {
        let our_count = ours.total_of(name);
        let their_count = theirs.total_of(name);
        print(format_args!("{our_count:>12} {their_count:>12}  {name}\n"))?;
    }

    let mut listed: Vec<String> = functions
        .iter()
        .map(|it| it.display().to_string())
        .collect();
    if listed.is_empty() {
        listed.extend(hottest.into_iter().take(LISTED_FUNCTIONS));
    }
    for name in listed {
        print(format_args!("\n# {name}: {OURS}, then {THEIRS}\n"))?;
        let left = listing(ours.instructions_of(&name));
        let right = listing(theirs.instructions_of(&name));
        for row in 0..left.len().max(right.len()) {
            let [left, right] =
                [&left, &right].map(|lines| lines.get(row).map_or("", String::as_str));
            print(format_args!("{left:<50.50} | {right}\n"))?;
        }
    }
    Ok(Completion::Complete)
}

/// vouch's hottest, and then the rest of gcc's: a function that only gcc leaves out of line is among the hottest too.
fn hottest_functions(ours: &Profile, theirs: &Profile) -> Vec<String> {
    let names: BTreeSet<&String> = ours
        .functions
        .keys()
        .chain(theirs.functions.keys())
        .collect();
    let mut by_ours: Vec<&String> = names.into_iter().collect();
    let mut by_theirs = by_ours.clone();
    by_ours.sort_by_cached_key(|name| Reverse(ours.total_of(name)));
    by_theirs.sort_by_cached_key(|name| (Reverse(theirs.total_of(name)), ours.total_of(name)));
    by_ours.truncate(COUNTED_FUNCTIONS);
    by_theirs.truncate(COUNTED_FUNCTIONS);
    by_theirs.retain(|name| !by_ours.contains(name));
    by_ours.into_iter().chain(by_theirs).cloned().collect()
}

/// The hot instructions with their counts. An empty line stands for cold ones.
fn listing(instructions: &[Instruction]) -> Vec<String> {
    let most = instructions.iter().map(|it| it.count).max().unwrap_or(0);
    let mut lines: Vec<String> = Vec::new();
    for Instruction {
        address,
        count,
        text,
    } in instructions
    {
        if *count as f64 >= most as f64 * LISTED_SHARE {
            lines.push(format!("{count:>9} {address:x}: {text}"));
        } else if lines.last().is_some_and(|line| !line.is_empty()) {
            lines.push(String::new());
        }
    }
    lines
}
