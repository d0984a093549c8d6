//! Errors and warnings: gathered by span while compiling, then tied to their source lines for showing.

use crate::source::Place;
use crate::warning::{Control, Policy, Topic};
use crate::{Names, Options, SourceMap, Span, limits};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug)]
struct Entry {
    severity: Severity,
    topic: Option<Topic>,
    span: Span,
    message: String,
    notes: Vec<(Span, String)>,
}

/// Where every phase reports. It keeps no more than the [`limits`] allow.
#[derive(Clone, Debug, Default)]
pub struct Sink {
    entries: Vec<Entry>,
    controls: Vec<(Span, Control)>,
    errors: usize,
    warnings: usize,
    last_was_kept: bool,
}

impl Sink {
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors += 1;
        self.push(
            self.errors <= limits::ERRORS,
            Severity::Error,
            None,
            span,
            message.into(),
        );
    }

    /// Warnings in system headers are dropped later, and `-w` and `-Werror` applied.
    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.warnings += 1;
        self.push(
            self.warnings <= limits::WARNINGS,
            Severity::Warning,
            None,
            span,
            message.into(),
        );
    }

    /// A warning that flags and pragmas can name.
    pub(crate) fn warning_on(&mut self, topic: Topic, span: Span, message: impl Into<String>) {
        self.warnings += 1;
        let message = format!("{} [-W{}]", message.into(), <&str>::from(topic));
        self.push(
            self.warnings <= limits::WARNINGS,
            Severity::Warning,
            Some(topic),
            span,
            message,
        );
    }

    /// Changes how the warnings after `span` are treated.
    pub(crate) fn control(&mut self, span: Span, control: Control) {
        self.controls.push((span, control));
    }

    /// Adds to the last error or warning.
    pub fn note(&mut self, span: Span, message: impl Into<String>) {
        if let Some(entry) = self.entries.last_mut().filter(|_| self.last_was_kept) {
            entry.notes.push((span, message.into()));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors >= limits::ERRORS
    }

    fn push(
        &mut self,
        keep: bool,
        severity: Severity,
        topic: Option<Topic>,
        span: Span,
        message: String,
    ) {
        self.last_was_kept = keep;
        if keep {
            self.entries.push(Entry {
                severity,
                topic,
                span,
                message,
                notes: Vec::new(),
            });
        }
    }

    pub(crate) fn resolve(
        mut self,
        sources: &SourceMap,
        names: &Names,
        options: &Options,
    ) -> Vec<Diagnostic> {
        self.entries
            .sort_by_cached_key(|entry| sources.reading_order(entry.span));
        let mut policy = Policy::new(options.warnings, &options.warning_rules);
        let mut controls = self.controls.iter().peekable();
        let resolve = |entry: Entry| {
            let order = sources.reading_order(entry.span);
            while let Some((_, control)) =
                controls.next_if(|(span, _)| sources.reading_order(*span) <= order)
            {
                policy.obey(control);
            }
            let severity = match entry.severity {
                Severity::Error => Severity::Error,
                Severity::Warning => policy
                    .severity(entry.topic)
                    .filter(|_| !sources.is_system(entry.span))?,
            };
            let mut notes = macro_trail(entry.span, sources, names);
            let note = |(span, message): (Span, String)| {
                (message, Excerpt::at(sources.root(span), sources))
            };
            notes.extend(entry.notes.into_iter().map(note));
            let root = sources.root(entry.span);
            let excerpt = Excerpt::at(root, sources);
            let included_from = include_trail(root, sources);
            Some(Diagnostic {
                severity,
                message: entry.message,
                excerpt,
                notes,
                included_from,
            })
        };
        self.entries.into_iter().filter_map(resolve).collect()
    }
}

/// The macros that brought a token, outermost first, each with the place in its body.
fn macro_trail(
    mut span: Span,
    sources: &SourceMap,
    names: &Names,
) -> Vec<(String, Option<Excerpt>)> {
    const SHOWN_AT_EACH_END: usize = 4;
    let mut trail = Vec::new();
    while let Some(expansion) = sources.expansion(span) {
        trail.push((expansion.name, span.position));
        span = expansion.call;
    }
    if trail.len() > 2 * SHOWN_AT_EACH_END {
        trail.drain(SHOWN_AT_EACH_END..trail.len() - SHOWN_AT_EACH_END);
    }
    let note = |(name, position)| {
        (
            format!("expanded from macro '{}'", names.text(name)),
            Excerpt::at(position, sources),
        )
    };
    trail.into_iter().rev().map(note).collect()
}

fn include_trail(position: u32, sources: &SourceMap) -> Vec<String> {
    let includer = |place: &Place| sources.place(place.included_at?.position);
    let places = std::iter::successors(sources.place(position), includer).skip(1);
    let mut trail: Vec<_> = places
        .map(|place| format!("{}:{}", sources.files()[place.file as usize], place.line))
        .collect();
    trail.dedup();
    trail
}

/// A place, with enough of its line to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: usize,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    fn at(position: u32, sources: &SourceMap) -> Option<Excerpt> {
        const REACH: usize = 400;
        let place = sources.place(position)?;
        let (before, after) = place.line_text.split_at(place.offset);
        let mut text =
            String::from_utf8_lossy(&before[before.len().saturating_sub(REACH)..]).into_owned();
        let after = String::from_utf8_lossy(after[..after.len().min(REACH)].trim_ascii_end());
        let word = after
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(after.len());
        let marked =
            text.len()..text.len() + word.max(after.chars().next().map_or(0, char::len_utf8));
        text.push_str(&after);
        let file = sources.files()[place.file as usize].clone();
        Some(Excerpt {
            file,
            line: place.line,
            column: place.offset + 1,
            text,
            marked,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Within a macro, this is the outermost call.
    pub excerpt: Option<Excerpt>,
    notes: Vec<(String, Option<Excerpt>)>,
    included_from: Vec<String>,
}

impl Diagnostic {
    /// One that is found in the IR, which has no source text to show.
    pub(crate) fn at_loc(
        severity: Severity,
        message: String,
        file: Option<&String>,
        loc: vouch_ir::Loc,
    ) -> Diagnostic {
        let excerpt = file.map(|file| Excerpt {
            file: file.clone(),
            line: loc.line,
            column: loc.column.into(),
            text: String::new(),
            marked: 0..0,
        });
        Diagnostic {
            severity,
            message,
            excerpt,
            notes: Vec::new(),
            included_from: Vec::new(),
        }
    }

    /// The text to show, which ends in a newline. Headings have gcc's form, which editors and build tools read.
    pub fn render(&self, colour: bool) -> String {
        let mut text: String = self
            .included_from
            .iter()
            .map(|place| format!("In file included from {place}:\n"))
            .collect();
        let level = if self.severity == Severity::Error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let word = if self.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        text += &render_part(level, word, &self.message, self.excerpt.as_ref(), colour);
        for (message, excerpt) in &self.notes {
            text += &render_part(Level::NOTE, "note", message, excerpt.as_ref(), colour);
        }
        text
    }
}

fn render_part(
    level: Level,
    word: &str,
    message: &str,
    excerpt: Option<&Excerpt>,
    colour: bool,
) -> String {
    let heading = excerpt.map_or(word.to_owned(), |at| {
        format!("{}:{}:{}: {word}", at.file, at.line, at.column)
    });
    let snippet = excerpt.filter(|at| !at.text.is_empty()).map(|at| {
        let caret = AnnotationKind::Primary.span(at.marked.clone());
        Snippet::source(at.text.as_str())
            .line_start(at.line as usize)
            .annotation(caret)
    });
    let group = Group::with_title(level.with_name(heading.as_str()).primary_title(message))
        .elements(snippet);
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group]) + "\n"
}
