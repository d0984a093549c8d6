//! Finding headers, and entering and leaving files.
//!
//! Each path is read at most once. A file that lies wholly inside `#ifndef X` is not entered again while X is defined.

use super::{Preprocessor, predefined};
use crate::lexer::Lexer;
use crate::source::{Dialect, Text};
use crate::token::{Kind, Punct, Token, spell};
use crate::{Dependency, FileSystem, MacroOption, Name, Options, Span, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folder that our own headers seem to be in.
const BUILTIN_DIR: &str = "<vouch>";

macro_rules! headers {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../include/", $name)))),*] };
}

const BUILTIN_HEADERS: &[(&str, &str)] = headers! {
    "float.h" "iso646.h" "limits.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h" "stddef.h" "stdint.h"
    "stdnoreturn.h" "sys/cdefs.h" "unwind.h"
};

struct File {
    path: PathBuf,
    text: Arc<Text>,
    guard: Option<Name>,
    is_listed: bool,
}

/// The state of reading one file.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    file: Option<usize>,
    /// Where `#include_next` starts in the search path.
    next_dir: Option<usize>,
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

pub struct HeaderName {
    pub path: PathBuf,
    pub angled: bool,
}

struct Found {
    file: usize,
    next_dir: Option<usize>,
    system: bool,
}

pub struct Headers<'a> {
    file_system: &'a dyn FileSystem,
    trigraphs: bool,
    dialect: Dialect,
    /// The search path, each folder with whether it is a system one.
    dirs: Vec<(&'a Path, bool)>,
    first_angled_dir: usize,
    files: Vec<File>,
    by_path: FxHashMap<PathBuf, Option<usize>>,
    /// The identities of files with `#pragma once`.
    once: FxHashSet<PathBuf>,
}

impl<'a> Headers<'a> {
    pub fn new(options: &'a Options, file_system: &'a dyn FileSystem) -> Self {
        let has_own = !options.no_builtin_headers;
        let mut system: Vec<&Path> = options.system_dirs.iter().map(PathBuf::as_path).collect();
        system.extend(has_own.then_some(Path::new(BUILTIN_DIR)));
        system.extend(options.libc_dirs.iter().map(PathBuf::as_path));
        // As in gcc, a folder counts once, and `-I` does not move a system folder forward.
        let user = options
            .include_dirs
            .iter()
            .map(PathBuf::as_path)
            .filter(|dir| !system.contains(dir));
        let mut seen = FxHashSet::default();
        let angled = user
            .map(|dir| (dir, false))
            .chain(system.iter().map(|&dir| (dir, true)));
        let quoted = options.quote_dirs.iter().map(|dir| (dir.as_path(), false));
        Headers {
            file_system,
            trigraphs: options.strict || options.trigraphs,
            dialect: Dialect::of(options),
            dirs: quoted
                .chain(angled.filter(|&(dir, _)| seen.insert(dir)))
                .collect(),
            first_angled_dir: options.quote_dirs.len(),
            files: Vec::new(),
            by_path: FxHashMap::default(),
            once: FxHashSet::default(),
        }
    }

    fn add(&mut self, path: PathBuf, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > limits::SOURCE_BYTES {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                limits::SOURCE_BYTES >> 20
            )));
        }
        if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
            return Err(io::Error::other("it is in UTF-16; save it as UTF-8"));
        }
        let is_listed = path.starts_with(BUILTIN_DIR);
        let mut text = Text::new(bytes, self.trigraphs);
        text.dialect = self.dialect;
        self.files.push(File {
            path,
            text: Arc::new(text),
            guard: None,
            is_listed,
        });
        Ok(self.files.len() - 1)
    }

    fn load(&mut self, path: PathBuf) -> io::Result<Option<usize>> {
        if let Some(&known) = self.by_path.get(&path) {
            return Ok(known);
        }
        let bytes = match path.strip_prefix(BUILTIN_DIR) {
            Ok(name) => match BUILTIN_HEADERS
                .iter()
                .find(|(builtin, _)| name == Path::new(builtin))
            {
                Some((_, text)) => Ok(text.as_bytes().to_vec()),
                None => return Ok(None),
            },
            Err(_) => self.file_system.read(&path),
        };
        let file = match bytes {
            Ok(bytes) => Some(self.add(path.clone(), &bytes)?),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => None,
                _ => return Err(error),
            },
        };
        self.by_path.insert(path, file);
        Ok(file)
    }

    /// Looks in `beside` first, if that is given, and then along the search path.
    fn search(
        &mut self,
        name: &Path,
        beside: Option<(&Path, bool)>,
        first_dir: usize,
    ) -> io::Result<Option<Found>> {
        if name.is_absolute() {
            return Ok(self.load(name.to_owned())?.map(|file| Found {
                file,
                next_dir: None,
                system: false,
            }));
        }
        if let Some((dir, system)) = beside
            && let Some(file) = self.load(dir.join(name))?
        {
            let builtin_dir = self
                .dirs
                .iter()
                .position(|&(searched, _)| searched == dir && dir == Path::new(BUILTIN_DIR));
            return Ok(Some(Found {
                file,
                next_dir: Some(builtin_dir.map_or(0, |index| index + 1)),
                system,
            }));
        }
        for index in first_dir..self.dirs.len() {
            let (dir, system) = self.dirs[index];
            if let Some(file) = self.load(dir.join(name))? {
                return Ok(Some(Found {
                    file,
                    next_dir: Some(index + 1),
                    system,
                }));
            }
        }
        Ok(None)
    }

    fn find(
        &mut self,
        header: &HeaderName,
        from: Frame,
        is_next: bool,
    ) -> io::Result<Option<Found>> {
        match from.next_dir.filter(|_| is_next) {
            Some(next_dir) => self.search(&header.path, None, next_dir),
            None if header.angled => self.search(&header.path, None, self.first_angled_dir),
            None => {
                let dir = from
                    .file
                    .and_then(|file| self.files[file].path.parent())
                    .unwrap_or(Path::new(""))
                    .to_owned();
                self.search(&header.path, Some((&dir, from.system)), 0)
            }
        }
    }

    fn identity(&self, file: usize) -> PathBuf {
        self.file_system.identity(&self.files[file].path)
    }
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
            Frame {
                file: Some(file),
                ..Frame::default()
            },
        );
        self.includers.clear();
        self.file_changes = vec![(1, "")];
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
                        Frame::default(),
                    );
                }
                Prelude::LibcMacros => {
                    let header = HeaderName {
                        path: "stdc-predef.h".into(),
                        angled: true,
                    };
                    if let Ok(Some(found)) = self.headers.find(&header, self.frame, false) {
                        self.enter_header(found, None);
                    }
                }
                Prelude::Forced(path) => self.open(
                    &HeaderName {
                        path,
                        angled: false,
                    },
                    Frame::default(),
                    false,
                    None,
                ),
            }
        }
    }

    pub(super) fn include(&mut self, directive: Token, is_next: bool) {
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
            Some(header) => self.open(&header, self.frame, is_next, Some(directive.span)),
            None => self.error(directive.span, "expected \"FILE\" or <FILE>"),
        }
    }

    pub(super) fn header_name(&self, tokens: &[Token]) -> Option<HeaderName> {
        let names = &self.context.names;
        let (name, angled) = match tokens {
            [string] if string.kind == Kind::String => (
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

    pub(super) fn has_header(&mut self, header: &HeaderName, is_next: bool) -> bool {
        !matches!(self.headers.find(header, self.frame, is_next), Ok(None))
    }

    fn open(&mut self, header: &HeaderName, from: Frame, is_next: bool, at: Option<Span>) {
        let name = header.path.display();
        let message = match self.headers.find(header, from, is_next) {
            Ok(Some(found)) => return self.enter_header(found, at),
            Ok(None) => format!("{name}: No such file or directory"),
            Err(error) => format!("cannot read '{name}': {error}"),
        };
        self.stop(at.unwrap_or_default(), message);
    }

    fn enter_header(&mut self, found: Found, at: Option<Span>) {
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
        let system = found.system || self.frame.system;
        let file = &mut self.headers.files[found.file];
        if !std::mem::replace(&mut file.is_listed, true) {
            self.context.dependencies.push(Dependency {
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
            Frame {
                file: Some(found.file),
                next_dir: found.next_dir,
                system,
                ..Frame::default()
            },
        );
    }

    fn enter(&mut self, name: &str, text: Arc<Text>, at: Option<Span>, frame: Frame) {
        if let Some(message) = self.exceeded_limit(&text) {
            return self.stop(at.unwrap_or_default(), message);
        }
        let base = self
            .context
            .sources
            .enter(name, text.clone(), at, frame.system);
        let mut lexer = Lexer::new(text, base);
        lexer.peek();
        let frame = Frame {
            first_token: lexer.span(),
            outer_conditionals: self.conditionals.len(),
            ..frame
        };
        self.includers.push((
            std::mem::replace(&mut self.lexer, lexer),
            std::mem::replace(&mut self.frame, frame),
        ));
        self.file_changes.push((base, " 1"));
    }

    fn exceeded_limit(&self, text: &Text) -> Option<String> {
        let sources = &self.context.sources;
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
        self.lexer.report_open_comment(&mut self.context.sink);
        self.report_open_conditionals();
        let Some((lexer, frame)) = self.includers.pop() else {
            return false;
        };
        self.lexer = lexer;
        self.frame = frame;
        self.file_changes.push((self.lexer.span().position, " 2"));
        self.continue_prelude();
        true
    }

    pub(super) fn set_guard(&mut self, guard: Option<Name>) {
        if let Some(file) = self.frame.file {
            self.headers.files[file].guard = guard;
        }
    }

    pub(super) fn include_only_once(&mut self) {
        if let Some(file) = self.frame.file {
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
