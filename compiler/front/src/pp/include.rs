//! `#include`: entering and leaving files.
//!
//! A file that lies wholly inside `#ifndef X` is not entered again while X is defined. This is the
//! multiple-include optimisation.

use super::headers::{FoundHeader, HeaderName, Search};
use super::{FileChange, Preprocessor, predefined};
use crate::lexer::Lexer;
use crate::source::Text;
use crate::token::{Punct, Token, TokenKind, spell};
use crate::{Dependency, MacroOption, Name, Options, Span, limits};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

/// The state of reading one file.
#[derive(Clone, Copy, Default)]
pub struct OpenFile {
    pub file: Option<usize>,
    /// Where `#include_next` starts in the search path.
    pub next_dir: Option<usize>,
    pub system: bool,
    pub first_token: Span,
    pub outer_conditionals: usize,
}

pub enum Prelude {
    Text {
        name: &'static str,
        text: String,
    },
    /// glibc's `stdc-predef.h`, if it is there.
    LibcMacros,
    Forced(PathBuf),
}

impl Preprocessor<'_> {
    /// Opens the main file, and then what must be read before it.
    pub(super) fn start(&mut self, name: &str, source: &[u8]) {
        let file = match self.headers.add(name.into(), source) {
            Ok(file) => file,
            Err(error) => {
                return self.stop(Span::default(), format!("cannot read '{name}': {error}"));
            }
        };
        let text = self.headers.files[file].text.clone();
        self.enter(
            name,
            text,
            None,
            OpenFile {
                file: Some(file),
                ..OpenFile::default()
            },
        );
        self.includers.clear();
        self.file_changes = vec![FileChange {
            position: 1,
            flag: "",
        }];
        if !self.options.preprocessed {
            self.prelude = prelude(self.options);
            self.prelude.reverse();
            self.continue_prelude();
        }
    }

    fn continue_prelude(&mut self) {
        while self.includers.is_empty()
            && !self.stopped
            && let Some(next) = self.prelude.pop()
        {
            match next {
                Prelude::Text { name, text } => {
                    self.enter(
                        name,
                        Arc::new(Text::new(text.as_bytes(), false)),
                        None,
                        OpenFile::default(),
                    );
                }
                Prelude::LibcMacros => {
                    let header = HeaderName {
                        path: "stdc-predef.h".into(),
                        angled: true,
                    };
                    if let Ok(Some(found)) =
                        self.headers.find(&header, self.current_file, Search::Whole)
                    {
                        self.enter_header(found, None);
                    }
                }
                Prelude::Forced(path) => self.open(
                    &HeaderName {
                        path,
                        angled: false,
                    },
                    OpenFile::default(),
                    Search::Whole,
                    None,
                ),
            }
        }
    }

    pub(super) fn include(&mut self, directive: Token, search: Search) {
        let written = self.lexer.header_name();
        let mut line = Vec::new();
        self.read_line(&mut line);
        let header = match written {
            Some((name, angled)) => {
                self.expect_line_end(&line);
                Some(HeaderName {
                    path: OsStr::from_bytes(&name).into(),
                    angled,
                })
            }
            None => {
                let expanded = self.expand_line(&line);
                self.header_name(&expanded)
            }
        };
        match header.filter(|header| !header.path.as_os_str().is_empty()) {
            Some(header) => self.open(&header, self.current_file, search, Some(directive.span)),
            None => self.error(directive.span, "expected \"FILE\" or <FILE>"),
        }
    }

    pub(super) fn header_name(&self, tokens: &[Token]) -> Option<HeaderName> {
        let names = &self.session.names;
        let (name, angled) = match tokens {
            [string] if string.kind == TokenKind::String => (
                string
                    .spelling(names)
                    .strip_prefix(b"\"")?
                    .strip_suffix(b"\"")?
                    .to_vec(),
                false,
            ),
            [open, inside @ .., close] if open.is(Punct::Lt) && close.is(Punct::Gt) => {
                (spell(inside, names), true)
            }
            _ => return None,
        };
        Some(HeaderName {
            path: OsStr::from_bytes(&name).into(),
            angled,
        })
    }

    pub(super) fn has_header(&mut self, header: &HeaderName, search: Search) -> bool {
        !matches!(
            self.headers.find(header, self.current_file, search),
            Ok(None)
        )
    }

    fn open(&mut self, header: &HeaderName, from: OpenFile, search: Search, at: Option<Span>) {
        let name = header.path.display();
        let message = match self.headers.find(header, from, search) {
            Ok(Some(found)) => return self.enter_header(found, at),
            Ok(None) => {
                self.session.lacks_header = true;
                format!("{name}: No such file or directory")
            }
            Err(error) => format!("cannot read '{name}': {error}"),
        };
        self.stop(at.unwrap_or_default(), message);
    }

    fn enter_header(&mut self, found: FoundHeader, at: Option<Span>) {
        let is_guarded = self.headers.files[found.file]
            .guard
            .is_some_and(|guard| self.definition(guard).is_some());
        if is_guarded
            || (!self.headers.once.is_empty()
                && self
                    .headers
                    .once
                    .contains(&self.headers.identity(found.file)))
        {
            return;
        }
        let system = found.system || self.current_file.system;
        let file = &mut self.headers.files[found.file];
        if !std::mem::replace(&mut file.is_listed, true) {
            self.session.dependencies.push(Dependency {
                path: file.path.clone(),
                system,
            });
        }
        let name = file.path.to_string_lossy().into_owned();
        let text = file.text.clone();
        self.enter(
            &name,
            text,
            at,
            OpenFile {
                file: Some(found.file),
                next_dir: found.next_dir,
                system,
                ..OpenFile::default()
            },
        );
    }

    fn enter(&mut self, name: &str, text: Arc<Text>, at: Option<Span>, current_file: OpenFile) {
        if let Some(message) = self.exceeded_limit(&text) {
            return self.stop(at.unwrap_or_default(), message);
        }
        let base = self
            .session
            .sources
            .enter(name, text.clone(), at, current_file.system);
        let mut lexer = Lexer::new(text, base);
        lexer.peek();
        let current_file = OpenFile {
            first_token: lexer.span(),
            outer_conditionals: self.conditionals.len(),
            ..current_file
        };
        self.includers.push((
            std::mem::replace(&mut self.lexer, lexer),
            std::mem::replace(&mut self.current_file, current_file),
        ));
        self.file_changes.push(FileChange {
            position: base,
            flag: " 1",
        });
    }

    fn exceeded_limit(&self, text: &Text) -> Option<String> {
        let sources = &self.session.sources;
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            Some(format!(
                "'#include' is nested more than {} deep",
                limits::INCLUDE_DEPTH
            ))
        } else if sources.inclusion_count() >= limits::INCLUSIONS {
            Some(format!(
                "more than {} files are included",
                limits::INCLUSIONS
            ))
        } else if sources.end() as usize + text.bytes.len() > limits::SOURCE_BYTES {
            Some(format!(
                "the source with its headers is larger than {} MiB",
                limits::SOURCE_BYTES >> 20
            ))
        } else {
            None
        }
    }

    /// Goes back to the including file. False if there is none.
    pub(super) fn leave_file(&mut self) -> bool {
        if self.stopped {
            return false;
        }
        self.lexer.report_open_comment(&mut self.session.sink);
        self.report_open_conditionals();
        let Some((lexer, current_file)) = self.includers.pop() else {
            return false;
        };
        self.lexer = lexer;
        self.current_file = current_file;
        let position = self.lexer.span().position;
        self.file_changes.push(FileChange {
            position,
            flag: " 2",
        });
        self.continue_prelude();
        true
    }

    pub(super) fn set_guard(&mut self, guard: Option<Name>) {
        if let Some(file) = self.current_file.file {
            self.headers.files[file].guard = guard;
        }
    }

    pub(super) fn include_only_once(&mut self) {
        if let Some(file) = self.current_file.file {
            self.headers.once.insert(self.headers.identity(file));
        }
    }
}

fn prelude(options: &Options) -> Vec<Prelude> {
    let mut prelude = vec![Prelude::Text {
        name: "<built-in>",
        text: predefined::definitions(options),
    }];
    prelude.extend(options.macros.iter().map(|option| {
        let text = match option {
            MacroOption::Define(definition) => {
                let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {body}")
            }
            MacroOption::Undefine(name) => format!("#undef {name}"),
        };
        Prelude::Text {
            name: "<command-line>",
            text: text.lines().take(1).collect(),
        }
    }));
    prelude.extend(
        (!options.freestanding && !options.no_builtin_headers).then_some(Prelude::LibcMacros),
    );
    prelude.extend(options.forced_includes.iter().cloned().map(Prelude::Forced));
    prelude
}
