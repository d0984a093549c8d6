//! `--projects`: what a proved build of a real project costs, beside gcc's unproved one.

mod fetch;
mod list;
mod messages;
mod summary;

use crate::compilers::Compiler;
use crate::figures::{Figure, cost};
use crate::session::Session;
use crate::table::Table;
use crate::{Completion, print, process, say};
use anyhow::{Context, Result};
use fetch::Crates;
use list::Project;
use messages::Messages;
use std::ffi::OsString;
use std::path::Path;
use summary::{FileCost, Summary};

const VOUCH: &str = "one-core-O2";
const GCC: &str = "gcc-O2";

pub fn run(names: &[OsString]) -> Result<Completion> {
    let projects = list::named(names)?;
    let session = Session::start()?;
    let crates = Crates::fetch()?;
    let mut completion = Completion::Complete;
    let mut times = Table::new("CPU ms with proof", &[VOUCH, GCC]);
    let mut peaks = Table::new("peak KiB with proof", &[VOUCH, GCC]);
    for project in projects {
        match measure(&session, project, &crates.folder_of(project)?) {
            Ok(summary) => {
                print(format_args!("# {}\n\n{summary}", project.name))?;
                times.add_row(project.name.into(), summary.total(Figure::CpuMilliseconds));
                peaks.add_row(project.name.into(), summary.greatest(Figure::PeakKibibytes));
            }
            Err(error) => {
                say(format_args!("{}: {error:#}", project.name));
                completion = Completion::Partial;
            }
        }
    }
    print(format_args!("# all\n\n{times}{peaks}"))?;
    Ok(completion)
}

/// It fails if any file does, since a total without that file would flatter.
fn measure(session: &Session, project: &Project, folder: &Path) -> Result<Summary> {
    let vouch = Compiler::named(VOUCH, session)?.with_flags(project.flags(folder));
    let gcc = Compiler::named(GCC, session)?.with_flags(project.flags(folder));
    let mut files = Vec::new();
    for source in project.files(folder)? {
        let name = source.strip_prefix(folder)?.display().to_string();
        say(format_args!("cost of {name} in {}", project.name));
        let file = measure_file(session, &vouch, &gcc, &source, &name);
        files.push(file.context(name)?);
    }
    Ok(Summary(files))
}

fn measure_file(
    session: &Session,
    vouch: &Compiler,
    gcc: &Compiler,
    source: &Path,
    name: &str,
) -> Result<FileCost> {
    let cost = cost::measure(session, vouch, source)?;
    // Reading the clock for each pass takes time, so this run is not one of those that are timed.
    let said = process::messages(vouch.command(source, &cost.object).arg("-ftime-report"))?;
    Ok(FileCost {
        name: name.to_owned(),
        vouch: cost.figures,
        gcc: cost::measure(session, gcc, source)?.figures,
        messages: Messages::read(&said),
    })
}
