//! Finding a header on the search path. Each path is read at most once, and our own headers are
//! built in.

use super::include::OpenFile;
use crate::source::{Dialect, Text};
use crate::{FileSystem, Name, Options, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{self, ErrorKind};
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

pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<Text>,
    pub guard: Option<Name>,
    pub is_listed: bool,
}

pub struct HeaderName {
    pub path: PathBuf,
    pub angled: bool,
}

pub struct FoundHeader {
    pub file: usize,
    pub next_dir: Option<usize>,
    pub system: bool,
}

/// Which part of the search path to look in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Whole,
    /// `#include_next`: the folders after the one that the current file was found in.
    Next,
}

#[derive(Clone, Copy)]
struct SearchDir<'a> {
    path: &'a Path,
    system: bool,
}

impl SearchDir<'_> {
    fn user(path: &Path) -> SearchDir<'_> {
        SearchDir {
            path,
            system: false,
        }
    }
}

pub struct Headers<'a> {
    file_system: &'a dyn FileSystem,
    trigraphs: bool,
    dialect: Dialect,
    /// The search path.
    dirs: Vec<SearchDir<'a>>,
    first_angled_dir: usize,
    pub files: Vec<SourceFile>,
    by_path: FxHashMap<PathBuf, Option<usize>>,
    /// The identities of files with `#pragma once`.
    pub once: FxHashSet<PathBuf>,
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
            .map(SearchDir::user)
            .chain(system.iter().map(|&path| SearchDir { path, system: true }));
        let quoted = options.quote_dirs.iter().map(|dir| SearchDir::user(dir));
        Headers {
            file_system,
            trigraphs: options.strict || options.trigraphs,
            dialect: Dialect::of(options),
            dirs: quoted
                .chain(angled.filter(|dir| seen.insert(dir.path)))
                .collect(),
            first_angled_dir: options.quote_dirs.len(),
            files: Vec::new(),
            by_path: FxHashMap::default(),
            once: FxHashSet::default(),
        }
    }

    pub fn add(&mut self, path: PathBuf, bytes: &[u8]) -> io::Result<usize> {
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
        self.files.push(SourceFile {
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
        beside: Option<SearchDir>,
        first_dir: usize,
    ) -> io::Result<Option<FoundHeader>> {
        if name.is_absolute() {
            return Ok(self.load(name.to_owned())?.map(|file| FoundHeader {
                file,
                next_dir: None,
                system: false,
            }));
        }
        if let Some(SearchDir { path: dir, system }) = beside
            && let Some(file) = self.load(dir.join(name))?
        {
            let builtin_dir = self
                .dirs
                .iter()
                .position(|searched| searched.path == dir && dir == Path::new(BUILTIN_DIR));
            return Ok(Some(FoundHeader {
                file,
                next_dir: Some(builtin_dir.map_or(0, |index| index + 1)),
                system,
            }));
        }
        for index in first_dir..self.dirs.len() {
            let SearchDir { path: dir, system } = self.dirs[index];
            if let Some(file) = self.load(dir.join(name))? {
                return Ok(Some(FoundHeader {
                    file,
                    next_dir: Some(index + 1),
                    system,
                }));
            }
        }
        Ok(None)
    }

    pub fn find(
        &mut self,
        header: &HeaderName,
        from: OpenFile,
        search: Search,
    ) -> io::Result<Option<FoundHeader>> {
        match from.next_dir.filter(|_| search == Search::Next) {
            Some(next_dir) => self.search(&header.path, None, next_dir),
            None if header.angled => self.search(&header.path, None, self.first_angled_dir),
            None => {
                let dir = from
                    .file
                    .and_then(|file| self.files[file].path.parent())
                    .unwrap_or(Path::new(""))
                    .to_owned();
                let beside = SearchDir {
                    path: &dir,
                    system: from.system,
                };
                self.search(&header.path, Some(beside), 0)
            }
        }
    }

    pub fn identity(&self, file: usize) -> PathBuf {
        self.file_system.identity(&self.files[file].path)
    }
}
