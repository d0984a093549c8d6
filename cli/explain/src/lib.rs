//! The page of `vouch explain`: the source, the IR after each pass, the assembly, and each pass's
//! proof.
//!
//! A [`Recorder`] listens to the prover, and [`page`] then makes the HTML. The verdicts are the
//! prover's, and are only shown here.
//!
//! The page is data and a script that draws it on demand, so that a large function costs only the
//! columns that are open. The script makes text nodes of all that comes from the user's file, so
//! none of it can become markup.

#![deny(missing_docs)]

mod assembly;
mod function_view;
mod graph;
mod history;
mod lineage;
mod listing;
mod phis;
mod transfers;

pub use history::Recorder;

use function_view::FunctionView;
use maud::{DOCTYPE, PreEscaped, html};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use vouch_driver::{Error, Level, PASSES, Source};
use vouch_ir::{Globals, Module};
use vouch_prove::Report;

/// The compilation that a page shows.
pub struct PageInput<'a> {
    /// The file that was compiled.
    pub source: &'a Source,
    /// The headers that it included. No other file is read, whatever a `#line` names.
    pub headers: &'a [&'a Path],
    /// The level that it was compiled at.
    pub level: Level,
    /// The names of the faults that were planted.
    pub faults: &'a [&'a str],
    /// The module after the last pass.
    pub module: &'a Module,
    /// The symbols before any was removed.
    pub globals: &'a Globals,
    /// The verdicts. Only the functions that the recorder has followed are shown.
    pub report: &'a Report,
    /// One sentence on what Z3 checked.
    pub checked: &'a str,
    /// It listened as the report was made.
    pub recorder: &'a Recorder,
}

/// What the page's script reads. The names of the fields, here and in what it holds, are the
/// script's too.
#[derive(Serialize)]
struct Page<'a> {
    /// By the numbers that locations use.
    files: BTreeMap<u16, File<'a>>,
    /// The input, if it is IR text.
    ir_text: Option<String>,
    summaries: BTreeMap<&'static str, &'static str>,
    functions: Vec<FunctionView<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    text: Option<String>,
}

const SCRIPTS: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/stages.js"),
    include_str!("page/reach.js"),
    include_str!("page/trace.js"),
    include_str!("page/keyboard.js"),
    include_str!("page/layout.js"),
    include_str!("page/figure.js"),
    include_str!("page/columns.js"),
    include_str!("page/inspector.js"),
    include_str!("page/selection.js"),
    include_str!("page/address.js"),
    include_str!("page/view.js"),
    include_str!("page/main.js"),
];

/// The page may load nothing, should a file's text ever pass for markup.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// One HTML document that loads nothing else. It fails only if the printer of assembly panics.
pub fn page(input: &PageInput) -> Result<String, Error> {
    let PageInput {
        source,
        level,
        faults,
        report,
        ..
    } = input;
    let stories = report.functions.par_iter().filter_map(|function| {
        let history = input.recorder.history(&function.name)?;
        Some(function_view::build(function, &history, input.globals))
    });
    let functions: Vec<FunctionView> = stories.collect::<Result<_, _>>()?;
    let numbers: BTreeSet<u16> = functions.iter().flat_map(FunctionView::files).collect();
    let files = numbers
        .into_iter()
        .filter_map(|number| Some((number, input.module.files.get(usize::from(number))?)));
    let page = Page {
        files: files
            .map(|(number, name)| {
                (
                    number,
                    File {
                        name,
                        text: input.text_of(name),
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
                    select #function aria-label="Function" autocomplete="off" {}
                    span #verdict {}
                    span #checked title=(input.checked) { (input.checked) }
                    @for doubt in &report.doubts { span.badge.unknown { "unknown: " (doubt) } }
                    span.legend {
                        span.def { "definition" } span.use { "use" } span.same-line { "same source line" }
                        span.added { "new" } span.changed { "changed" } span.removed { "removed" }
                    }
                }
                noscript { "This page needs JavaScript. 'vouch ir --after PASS' prints the same IR as text." }
                nav #passes role="toolbar" aria-label="Passes" {}
                main { section #source.column {} div #columns {} aside #inspector {} }
                script #data type="application/json" { (PreEscaped(data)) }
                script { "'use strict';\n" @for script in SCRIPTS { (PreEscaped(script)) } }
            }
        }
    };
    Ok(markup.into_string())
}

impl PageInput<'_> {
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
