//! `--code` and `--cost`: tables of vouch beside other compilers, for each group of programs.

use crate::compilers::Compiler;
use crate::figures::{Figure, Figures, code, cost};
use crate::programs::{self, Program};
use crate::qemu::Qemu;
use crate::session::{self, Session};
use crate::table::Table;
use crate::{Completion, print, say};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Tables whose figures are measured together.
#[derive(Clone, Copy)]
pub enum Suite {
    Code,
    Cost,
}

/// What goes in a table: one figure, from each of these compilers.
struct TableSpec<'a> {
    title: &'static str,
    figure: Figure,
    compilers: Vec<&'a str>,
}

fn code_tables<'a>(session: &'a Session, qemu: &Qemu) -> Vec<TableSpec<'a>> {
    let rivals = session.rivals.iter().map(String::as_str);
    let compilers: Vec<&str> = ["vouchcc-O2"].into_iter().chain(rivals).collect();
    let table = |title, figure| TableSpec {
        title,
        figure,
        compilers: compilers.clone(),
    };
    let mut tables = Vec::new();
    match qemu.why_not_counting() {
        None => tables.push(table("instructions", Figure::Instructions)),
        Some(reason) => say(format_args!(
            "{reason}, so there is no table of instructions; the programs are still run and checked"
        )),
    }
    tables.push(table("bytes of code", Figure::CodeBytes));
    tables
}

fn cost_tables() -> Vec<TableSpec<'static>> {
    use Figure::{CpuMilliseconds as Cpu, PeakKibibytes as Peak, WallMilliseconds as Wall};
    let table = |title, figure, names: &'static str| TableSpec {
        title,
        figure,
        compilers: names.split(' ').collect(),
    };
    vec![
        table("CPU ms at -O0", Cpu, "vouchcc-O0 gcc-O0 clang-O0"),
        table("CPU ms at -O2", Cpu, "vouchcc-O2 gcc-O2 clang-O2"),
        table("CPU ms with proof", Cpu, "proved-O2 gcc-O2 clang-O2"),
        table("CPU ms for one pass", Cpu, "constprop-O2 gcc-O2"),
        table("wall ms with proof", Wall, "proved-O2 one-core-O2"),
        table("peak KiB", Peak, "vouchcc-O2 gcc-O2 clang-O2"),
        table("peak KiB with proof", Peak, "proved-O2 gcc-O2 clang-O2"),
    ]
}

/// Gives the figures of each of the compilers on a program.
type Measure<'a> = Box<dyn Fn(&Program, &[Compiler]) -> Result<Vec<Figures>> + 'a>;

/// A suite that is ready to run.
struct Comparison<'a> {
    name: &'static str,
    tables: Vec<TableSpec<'a>>,
    /// Those of all the tables, each once.
    compilers: Vec<Compiler>,
    measure: Measure<'a>,
}

pub fn run(suites: &[Suite], paths: &[PathBuf]) -> Result<Completion> {
    let groups = programs::groups(&session::root()?, paths)?;
    let session = Session::start()?;
    let comparisons = suites.iter().map(|&suite| Comparison::of(suite, &session));
    let comparisons: Vec<Comparison> = comparisons.collect::<Result<_>>()?;
    let mut completion = Completion::Complete;
    for group in groups {
        if let Some(title) = group.title {
            print(format_args!("# {title}\n\n"))?;
        }
        for comparison in &comparisons {
            completion = completion.max(comparison.print_tables(&group.programs)?);
        }
    }
    Ok(completion)
}

impl<'a> Comparison<'a> {
    fn of(suite: Suite, session: &'a Session) -> Result<Comparison<'a>> {
        match suite {
            Suite::Code => {
                let qemu = Qemu::probe(session)?;
                let tables = code_tables(session, &qemu);
                let measure: Measure = Box::new(move |program, compilers| {
                    let builds = code::build_all(session, &qemu, program, compilers)?;
                    builds.iter().map(code::Build::figures).collect()
                });
                Comparison::new("code", tables, measure, session)
            }
            Suite::Cost => {
                let measure: Measure =
                    Box::new(|program, compilers| measure_costs(session, program, compilers));
                Comparison::new("cost", cost_tables(), measure, session)
            }
        }
    }

    fn new(
        name: &'static str,
        tables: Vec<TableSpec<'a>>,
        measure: Measure<'a>,
        session: &Session,
    ) -> Result<Comparison<'a>> {
        let names: BTreeSet<&str> = tables.iter().flat_map(|it| it.compilers.clone()).collect();
        let compilers = names.into_iter().map(|name| Compiler::named(name, session));
        Ok(Comparison {
            name,
            tables,
            compilers: compilers.collect::<Result<_>>()?,
            measure,
        })
    }

    fn print_tables(&self, programs: &[Program]) -> Result<Completion> {
        let mut completion = Completion::Complete;
        let mut rows = Vec::new();
        for program in programs {
            let source = program.source.display();
            say(format_args!("{} of {source}", self.name));
            match (self.measure)(program, &self.compilers) {
                Ok(figures) => {
                    let names = self.compilers.iter().map(|it| it.name.as_str());
                    let by_compiler: BTreeMap<&str, Figures> = names.zip(figures).collect();
                    rows.push((program, by_compiler));
                }
                Err(error) => {
                    say(format_args!("{source}: {error:#}"));
                    completion = Completion::Partial;
                }
            }
        }
        for spec in &self.tables {
            let mut table = Table::new(spec.title, &spec.compilers);
            for (program, by_compiler) in &rows {
                let values = spec
                    .compilers
                    .iter()
                    .map(|name| by_compiler[name][&spec.figure]);
                table.add_row(program.name(), values.collect());
            }
            print(table)?;
        }
        Ok(completion)
    }
}

/// Also checks that the number of threads leaves the object as it is.
fn measure_costs(
    session: &Session,
    program: &Program,
    compilers: &[Compiler],
) -> Result<Vec<Figures>> {
    let mut figures = Vec::new();
    let mut proved_objects = BTreeSet::new();
    for compiler in compilers {
        let cost = cost::measure(session, compiler, &program.source)?;
        if matches!(compiler.name.as_str(), "proved-O2" | "one-core-O2") {
            proved_objects.insert(std::fs::read(cost.object)?);
        }
        figures.push(cost.figures);
    }
    ensure!(
        proved_objects.len() == 1,
        "one core and two give different objects"
    );
    Ok(figures)
}
