//! Errors and warnings. They are gathered by span while compiling, and tied to their source lines
//! at the end.

use crate::source::PresumedLoc;
use crate::warning::{Control, Policy, Topic, Topics};
use crate::{Names, Options, SourceMap, Span, limits};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Whether a diagnostic stops the translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The result is still made.
    Warning,
    /// There is no result.
    Error,
}

#[derive(Clone, Debug)]
struct Report {
    severity: Severity,
    topic: Option<Topic>,
    span: Span,
    message: String,
    notes: Vec<(Span, String)>,
}

/// Where every phase reports. It keeps no more than the [`limits`] allow.
#[derive(Clone, Debug, Default)]
pub struct Sink {
    entries: Vec<Report>,
    controls: Vec<(Span, Control)>,
    errors: usize,
    /// By topic, so that a flood of one cannot crowd out another that is an error.
    warnings: FxHashMap<Option<Topic>, usize>,
    last_was_kept: bool,
}

impl Sink {
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors += 1;
        self.push(Severity::Error, None, span, message.into());
    }

    /// Warnings in system headers are dropped later, and `-w` and `-Werror` applied.
    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.push(Severity::Warning, None, span, message.into());
    }

    /// A warning that flags and pragmas can name.
    pub(crate) fn warning_on(&mut self, topic: Topic, span: Span, message: impl Into<String>) {
        let message = format!("{} [-W{}]", message.into(), <&str>::from(topic));
        self.push(Severity::Warning, Some(topic), span, message);
    }

    /// Changes how the warnings after `span` are treated.
    pub(crate) fn control(&mut self, span: Span, control: Control) {
        self.controls.push((span, control));
    }

    /// The topics that the flags, or any pragma so far, ask for.
    pub(crate) fn topics(&self, options: &Options) -> Topics {
        let mut policy = Policy::new(options.warnings, &options.warning_rules);
        let mut topics = Topics::default();
        topics.add(&policy);
        for (_, control) in &self.controls {
            policy.obey(control);
            topics.add(&policy);
        }
        topics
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

    fn push(&mut self, severity: Severity, topic: Option<Topic>, span: Span, message: String) {
        self.last_was_kept = match severity {
            Severity::Error => self.errors <= limits::ERRORS,
            Severity::Warning => {
                let count = self.warnings.entry(topic).or_default();
                *count += 1;
                *count <= limits::WARNINGS
            }
        };
        if self.last_was_kept {
            self.entries.push(Report {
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
        let resolve = |entry: Report| {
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
            let note = |(span, message): (Span, String)| Note {
                message,
                excerpt: Excerpt::at(sources.root(span), sources),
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
fn macro_trail(mut span: Span, sources: &SourceMap, names: &Names) -> Vec<Note> {
    const SHOWN_AT_EACH_END: usize = 4;
    let mut trail = Vec::new();
    while let Some(expansion) = sources.expansion(span) {
        trail.push((expansion.name, span.position));
        span = expansion.call;
    }
    if trail.len() > 2 * SHOWN_AT_EACH_END {
        trail.drain(SHOWN_AT_EACH_END..trail.len() - SHOWN_AT_EACH_END);
    }
    let note = |(name, position)| Note {
        message: format!("expanded from macro '{}'", names.text(name)),
        excerpt: Excerpt::at(position, sources),
    };
    trail.into_iter().rev().map(note).collect()
}

fn include_trail(position: u32, sources: &SourceMap) -> Vec<String> {
    let includer = |presumed: &PresumedLoc| sources.presumed(presumed.included_at?.position);
    let chain = std::iter::successors(sources.presumed(position), includer).skip(1);
    let mut trail: Vec<_> = chain
        .map(|presumed| {
            format!(
                "{}:{}",
                sources.files()[presumed.file as usize],
                presumed.line
            )
        })
        .collect();
    trail.dedup();
    trail
}

/// A source location, with enough of its line to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The file's name, as `#line` may have set it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In bytes, from 1.
    pub column: usize,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    fn at(position: u32, sources: &SourceMap) -> Option<Excerpt> {
        const REACH: usize = 400;
        let presumed = sources.presumed(position)?;
        let (before, after) = presumed.line_text.split_at(presumed.offset);
        let mut text =
            String::from_utf8_lossy(&before[before.len().saturating_sub(REACH)..]).into_owned();
        let after = String::from_utf8_lossy(after[..after.len().min(REACH)].trim_ascii_end());
        let word = after
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(after.len());
        let marked =
            text.len()..text.len() + word.max(after.chars().next().map_or(0, char::len_utf8));
        text.push_str(&after);
        let file = sources.files()[presumed.file as usize].clone();
        Some(Excerpt {
            file,
            line: presumed.line,
            column: presumed.offset + 1,
            text,
            marked,
        })
    }
}

/// An error or a warning, which needs nothing else to be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// After `-Werror` and the like have been applied.
    pub severity: Severity,
    /// One line, without the location or the severity.
    pub message: String,
    /// Where it is, if anywhere. Within a macro, this is the outermost call.
    pub excerpt: Option<Excerpt>,
    notes: Vec<Note>,
    included_from: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Note {
    message: String,
    excerpt: Option<Excerpt>,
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

    /// The text to show, which ends in a newline. Headings have gcc's form, which editors and build
    /// tools read.
    pub fn render(&self, colour: bool) -> String {
        let mut text: String = self
            .included_from
            .iter()
            .map(|presumed| format!("In file included from {presumed}:\n"))
            .collect();
        let (level, word) = match self.severity {
            Severity::Error => (Level::ERROR, "error"),
            Severity::Warning => (Level::WARNING, "warning"),
        };
        text += &render_part(level, word, &self.message, self.excerpt.as_ref(), colour);
        for Note { message, excerpt } in &self.notes {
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
