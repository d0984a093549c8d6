//! Reduction of C, on the syntax tree of the preprocessed program.
//!
//! As in C-Reduce (Regehr and others, "Test-Case Reduction for C Compiler Bugs", 2012), small
//! independent edits are applied until none helps. A test costs in proportion to the program, so
//! the edits that cut most come first, and a large program gets them only at many sites at once.
//! The edits go by names and shapes, never by types: a wrong guess costs one test.

mod edits;
mod joint;
mod print;
mod rename;
mod syntax;
mod tidy;
mod trace;
mod walk;

pub(crate) use joint::reduce_jointly;

use crate::search::{Search, Sites, size};
use crate::text;
use edits::{Edit, EditState};
use tidy::Roots;
use trace::Trace;
use vouch_driver::{FRONT_END, Settings, Source, catch_panic};
use vouch_finding::Finding;
use vouch_front::ast::{Specifiers, TranslationUnit};
use vouch_front::{Disk, Listing, Name, Names};
use vouch_prove::Error;
use walk::Walk;

/// Above this many bytes, only the big cuts are worth their tests.
const LARGE: usize = 4_000;

/// A preprocessed C program, as a syntax tree that can be edited and printed.
#[derive(Clone)]
pub struct Program {
    unit: TranslationUnit,
    names: Names,
    /// Whether what `main` does not use may matter, as it does to a proof.
    keeps_exports: bool,
}

impl Program {
    /// Preprocesses and parses the source. There is no program if either fails.
    pub fn read(source: &Source, settings: &Settings) -> Option<Program> {
        Program::parse(
            &source.preprocess(settings, Listing::Plain).ok()?.result,
            settings,
        )
    }

    fn parse(text: &[u8], settings: &Settings) -> Option<Program> {
        let options = vouch_front::Options {
            preprocessed: true,
            ..settings.front.clone()
        };
        let parsed = catch_panic(FRONT_END, "a candidate", || {
            vouch_front::parse("candidate.c", text, &options, &Disk)
        });
        parsed.ok()?.result.map(|parsed| Program {
            unit: parsed.unit,
            names: parsed.names,
            keeps_exports: true,
        })
    }

    /// The program as formatted C, which means the same as its source did.
    pub fn print(&self) -> Vec<u8> {
        print::print(&self.unit, &self.names)
    }
}

/// How much of the program a source is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// All of it. The interpreter can run it, or not.
    Whole { runs: bool },
    /// All of it, joined from files that go by its names.
    Joined { runs: bool },
    /// One of its files.
    Part,
}

/// `source` holds the search's best.
pub(crate) fn reduce(
    search: &mut Search,
    source: &Source,
    settings: &Settings,
    extent: Extent,
    finding: &Finding,
) -> Result<(), Error> {
    let Some(mut program) = Program::read(source, settings) else {
        return text::reduce(search);
    };
    program.keeps_exports = !finding.kind.is_of_run() || extent == Extent::Part;
    let mut reducer = Reducer {
        search,
        settings,
        runs: matches!(
            extent,
            Extent::Whole { runs: true } | Extent::Joined { runs: true }
        ),
        keeps_names: matches!(extent, Extent::Joined { .. }),
        program,
    };
    let culprit = finding
        .subject
        .as_deref()
        .and_then(|name| reducer.program.names.find(name));
    let is_isolated = culprit.map_or(Ok(false), |name| {
        reducer.attempt(|program| isolate(program, name))
    })?;
    if !is_isolated && !reducer.attempt(tidy::tidy)? && !reducer.attempt(|_| {})? {
        return text::reduce(search);
    }
    reducer.run()
}

/// Leaves only this function, what it needs, and an empty `main`: a function need not run for its
/// proof to fail, and each other one would cost every candidate a proof.
fn isolate(program: &mut Program, culprit: Name) {
    let main = program.names.find("main");
    let set_linkage = |specifiers: &mut Specifiers, name| {
        if name == Some(culprit) {
            specifiers.storage = None;
            specifiers.inline = false;
        }
    };
    program
        .unit
        .each_declared(|specifiers, it| set_linkage(specifiers, syntax::declared(&it.declarator)));
    for function in syntax::functions(&mut program.unit) {
        let name = syntax::declared(&function.declarator);
        set_linkage(&mut function.specifiers, name);
        if name == main && name != Some(culprit) {
            function.body.items.clear();
        }
    }
    tidy::drop_unreachable(&mut program.unit, &program.names, Roots::Also(culprit));
    tidy::tidy(program);
}

struct Reducer<'a, 'b> {
    search: &'a mut Search<'b>,
    settings: &'a Settings,
    runs: bool,
    keeps_names: bool,
    /// It prints as the search's best.
    program: Program,
}

impl Reducer<'_, '_> {
    fn run(&mut self) -> Result<(), Error> {
        self.rename()?;
        for finest in [4, 16, 64, 256] {
            if self.search.best.len() > LARGE {
                self.round(edits::COARSE, finest)?;
            }
        }
        loop {
            let before = self.search.best.clone();
            self.round(edits::COARSE, usize::MAX)?;
            self.round(edits::FINE, usize::MAX)?;
            if size(&self.search.best) >= size(&before) {
                return self.rename();
            }
        }
    }

    fn rename(&mut self) -> Result<(), Error> {
        if !self.keeps_names {
            self.attempt(rename::rename)?;
        }
        Ok(())
    }

    /// Keeps the change if the program still fails, whatever its size, and says whether it did.
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> Result<bool, Error> {
        let mut changed = self.program.clone();
        change(&mut changed);
        let is_kept = self.search.offer(changed.print())?;
        if is_kept {
            self.program = changed;
        }
        Ok(is_kept)
    }

    /// Tries each edit once, in groups of sites down to `1 / finest` of them all.
    fn round(&mut self, edits: &[Edit], finest: usize) -> Result<(), Error> {
        // Parsing again gives every node a span of its own, and forgets the names that are gone.
        if let Some(program) = Program::parse(&self.search.best, self.settings) {
            self.program = Program {
                keeps_exports: self.program.keeps_exports,
                ..program
            };
        }
        let trace = if self.runs {
            Trace::of(&self.program, self.settings, self.search.steps)
        } else {
            Trace::default()
        };
        for edit in edits {
            // A failure may need what tidying removes, and then no candidate is tidied.
            let is_tidy = self.attempt(tidy::tidy)?;
            let propose = |program: &Program, sites: &mut Sites| {
                let mut program = program.clone();
                edit(&mut EditState {
                    unit: &mut program.unit,
                    names: &mut program.names,
                    trace: &trace,
                    sites,
                });
                if sites.any_taken() && is_tidy {
                    tidy::tidy(&mut program);
                }
                let text = sites.any_taken().then(|| program.print())?;
                Some((program, text))
            };
            self.search.try_edit(&mut self.program, finest, &propose)?;
        }
        Ok(())
    }
}
