//! The page of `vouch explain`: the source, the IR after each pass, the assembly, and each pass's proof.
//!
//! The page is data and a script that draws it on demand, so that a large function costs only the columns that are open.
//! The script makes text nodes of all that comes from the user's file. Verdicts are the judge's, and are only shown here.

mod assembly;
mod graph;
mod history;
mod lineage;
mod listing;
mod phis;
mod story;

pub use history::Recorder;

use maud::{DOCTYPE, PreEscaped, html};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use story::Story;
use vouch_driver::{Error, Level, PASSES, Source};
use vouch_ir::{Globals, Module};
use vouch_prove::Report;

/// What is explained.
pub struct Subject<'a> {
    pub source: &'a Source,
    /// The headers that it included. No other file is read, whatever a `#line` names.
    pub headers: &'a [&'a Path],
    pub level: Level,
    /// The names of the faults that were planted.
    pub faults: &'a [&'a str],
    /// After the last pass.
    pub module: &'a Module,
    /// The symbols before any was removed.
    pub globals: &'a Globals,
    /// The verdicts. Only the functions that the recorder has followed are shown.
    pub report: &'a Report,
    /// It listened as the report was made.
    pub recorder: &'a Recorder,
}

#[derive(Serialize)]
struct Page<'a> {
    /// By the numbers that locations use.
    files: BTreeMap<u16, File<'a>>,
    /// The input, if it is IR text.
    ir_text: Option<String>,
    summaries: BTreeMap<&'static str, &'static str>,
    functions: Vec<Story<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    text: Option<String>,
}

const SCRIPTS: [&str; 7] = [
    include_str!("page/dom.js"),
    include_str!("page/stages.js"),
    include_str!("page/trace.js"),
    include_str!("page/layout.js"),
    include_str!("page/columns.js"),
    include_str!("page/inspector.js"),
    include_str!("page/main.js"),
];

/// The page may load nothing, should a file's text ever pass for markup.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn page(subject: &Subject) -> Result<String, Error> {
    let Subject {
        source,
        level,
        faults,
        report,
        ..
    } = subject;
    let stories = report.functions.par_iter().filter_map(|function| {
        let history = subject.recorder.history(&function.name)?;
        Some(story::tell(function, &history, subject.globals))
    });
    let functions: Vec<Story> = stories.collect::<Result<_, _>>()?;
    let numbers: BTreeSet<u16> = functions.iter().flat_map(Story::files).collect();
    let files = numbers
        .into_iter()
        .filter_map(|number| Some((number, subject.module.files.get(usize::from(number))?)));
    let page = Page {
        files: files
            .map(|(number, name)| {
                (
                    number,
                    File {
                        name,
                        text: subject.text_of(name),
                    },
                )
            })
            .collect(),
        ir_text: source.is_ir.then(|| text(&source.bytes)),
        summaries: PASSES
            .iter()
            .map(|pass| (pass.name, pass.summary))
            .collect(),
        functions,
    };
    // Only a `<` could end the element, and JSON has one only inside a string.
    let data = serde_json::to_string(&page)
        .expect("every key is a number or a string")
        .replace('<', "\\u003c");
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "vouch explain: " (source.name()) }
                style { (PreEscaped(include_str!("page/style.css"))) }
            }
            body {
                header {
                    h1 { (source.name()) } code { (level) @for fault in *faults { " --inject " (fault) } }
                    select #function aria-label="Function" {}
                    span #verdict {}
                    @for doubt in &report.doubts { span.badge.unknown { "unknown: " (doubt) } }
                    span.legend {
                        span.def { "definition" } span.use { "use" } span.same-line { "same source line" }
                        span.added { "new" } span.changed { "changed" } span.removed { "removed" }
                    }
                }
                noscript { "This page needs JavaScript. 'vouch ir --after PASS' prints the same IR as text." }
                nav #passes aria-label="Passes" {}
                main { section #source.column {} div #columns {} aside #inspector {} }
                script #data type="application/json" { (PreEscaped(data)) }
                script { "'use strict';\n" @for script in SCRIPTS { (PreEscaped(script)) } }
            }
        }
    };
    Ok(markup.into_string())
}

impl Subject<'_> {
    fn text_of(&self, name: &str) -> Option<String> {
        if name == self.source.name() && !self.source.is_ir {
            return Some(text(&self.source.bytes));
        }
        let header = self
            .headers
            .iter()
            .find(|path| path.to_string_lossy() == name)?;
        Some(text(&Source::read(header).ok()?.bytes))
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches('\u{feff}')
        .into()
}
