//! Where each token came from.
//!
//! Each entry into a file takes its own range of one 32-bit space of positions, so a position alone
//! tells the file, the line and the chain of `#include`s.

use crate::{Name, Options, Standard};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use vouch_ir::Loc;

/// Where a token is, for [`SourceMap::loc`]. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// Where it is spelt.
    pub(crate) position: u32,
    /// The macro expansion that brought it, counting from 1.
    pub(crate) expansion: u32,
}

impl Span {
    pub(crate) fn at(position: u32) -> Span {
        Span {
            position,
            expansion: 0,
        }
    }
}

/// A file's bytes after translation phases 1 and 2: lines are spliced, and each ends in `\n`.
#[derive(Debug)]
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// Where each physical line starts. After a splice, that is in the middle of a logical one.
    line_starts: Vec<u32>,
    /// The line that was last asked for, which is nearly always the next one too.
    recent_line: AtomicUsize,
    pub dialect: Dialect,
}

/// Where the versions of C split text into different tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    /// `//*` is a slash and then a comment. Any other `//` is no valid C89, and still starts a
    /// comment.
    pub is_c89: bool,
    /// `u8'a'` is one token, as in C2x.
    pub has_utf8_characters: bool,
}

impl Dialect {
    pub fn of(options: &Options) -> Dialect {
        Dialect {
            is_c89: options.strict && options.standard == Standard::C89,
            has_utf8_characters: options.standard >= Standard::C2x,
        }
    }
}

impl Text {
    pub fn new(raw: &[u8], trigraphs: bool) -> Text {
        let raw = raw.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(raw);
        let replaced = trigraphs.then(|| replace_trigraphs(raw));
        let mut rest = replaced.as_deref().unwrap_or(raw);
        let mut text = Text {
            bytes: Vec::with_capacity(rest.len() + 2),
            line_starts: Vec::new(),
            recent_line: AtomicUsize::new(1),
            dialect: Dialect::default(),
        };
        while !rest.is_empty() {
            text.line_starts.push(text.bytes.len() as u32);
            let (line, after) =
                rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
            rest = after
                .strip_prefix(b"\r\n")
                .or(after.get(1..))
                .unwrap_or_default();
            // Like gcc, allow blanks between the backslash and the newline. Without a newline, it
            // splices nothing.
            match line
                .trim_ascii_end()
                .strip_suffix(b"\\")
                .filter(|_| !after.is_empty())
            {
                Some(spliced) => text.bytes.extend_from_slice(spliced),
                None => {
                    text.bytes.extend_from_slice(line);
                    text.bytes.push(b'\n');
                }
            }
        }
        if text.bytes.last() != Some(&b'\n') {
            text.bytes.push(b'\n');
        }
        text
    }

    /// The physical line, from 1, and the offset of its start.
    fn line_of(&self, offset: u32) -> (u32, u32) {
        let recent = self.recent_line.load(Ordering::Relaxed);
        let line = match self.line_starts.get(recent - 1..=recent) {
            Some(&[start, end]) if (start..end).contains(&offset) => recent,
            _ => self
                .line_starts
                .partition_point(|&start| start <= offset)
                .max(1),
        };
        self.recent_line.store(line, Ordering::Relaxed);
        (
            line as u32,
            self.line_starts.get(line - 1).copied().unwrap_or(0),
        )
    }
}

fn replace_trigraphs(mut rest: &[u8]) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let index = match rest {
            [b'?', b'?', third, ..] => b"=(/)'<!>-".iter().position(|byte| byte == third),
            _ => None,
        };
        replaced.push(index.map_or(first, |index| b"#[\\]^{|}~"[index]));
        rest = &rest[if index.is_some() { 3 } else { 1 }..];
    }
    replaced
}

/// One entry into a file.
#[derive(Clone, Debug)]
struct Inclusion {
    base: u32,
    text: Arc<Text>,
    included_at: Option<Span>,
    /// In order. The first starts at offset 0.
    regions: Vec<Region>,
}

/// A stretch of a file under one name and numbering, as `#line` sets them.
#[derive(Clone, Copy, Debug)]
struct Region {
    start: u32,
    file: u32,
    /// Added to a physical line, wrapping.
    line_shift: u32,
    system: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expansion {
    pub name: Name,
    pub call: Span,
    /// The position of the outermost call.
    root: u32,
}

/// A position as the user knows it, with the file and line that `#line` presumes (C17 6.10.4).
#[derive(Clone, Copy, Debug)]
pub(crate) struct PresumedLoc<'a> {
    pub file: u32,
    pub line: u32,
    /// Bytes into `line_text`.
    pub offset: usize,
    pub line_text: &'a [u8],
    pub system: bool,
    pub included_at: Option<Span>,
}

/// The files and macro expansions of one translation unit, which give each [`Span`] its meaning.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    inclusions: Vec<Inclusion>,
    expansions: Vec<Expansion>,
    files: Vec<String>,
    file_numbers: FxHashMap<String, u32>,
}

impl SourceMap {
    /// The place of a span or, within a macro, of the outermost call.
    pub fn loc(&self, span: Span) -> Loc {
        let Some(presumed) = self.presumed(self.root(span)) else {
            return Loc::default();
        };
        let Ok(file) = u16::try_from(presumed.file) else {
            return Loc::default();
        };
        Loc {
            point: Default::default(),
            file,
            line: presumed.line,
            column: u16::try_from(presumed.offset + 1).unwrap_or(u16::MAX),
        }
    }

    /// As [`SourceMap::loc`], but in the file that was read, as if it had no `#line`.
    pub(crate) fn physical_loc(&self, span: Span) -> Loc {
        let position = self.root(span);
        let Some(index) = self.inclusion_at(position) else {
            return Loc::default();
        };
        let inclusion = &self.inclusions[index];
        let Ok(file) = u16::try_from(inclusion.regions[0].file) else {
            return Loc::default();
        };
        let (line, _) = inclusion.text.line_of(position - inclusion.base);
        Loc {
            point: Default::default(),
            file,
            line,
            ..self.loc(span)
        }
    }

    /// What [`Loc::file`] indexes. The first is the main file.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Whether the span is spelt in a system header.
    pub(crate) fn is_system(&self, span: Span) -> bool {
        self.presumed(span.position)
            .is_some_and(|presumed| presumed.system)
    }

    /// A key that sorts spans as they are read. What comes before the main file is first, and
    /// nowhere is last.
    pub(crate) fn reading_order(&self, span: Span) -> impl Ord + use<> {
        let includer = |&position: &u32| Some(self.presumed(position)?.included_at?.position);
        let mut path: Vec<u32> = std::iter::successors(Some(self.root(span)), includer).collect();
        path.reverse();
        let calls = std::iter::successors(Some(span), |&span| Some(self.expansion(span)?.call));
        let mut within_macros: Vec<u32> = calls.map(|span| span.position).collect();
        within_macros.reverse();
        (
            path[0] == 0,
            self.inclusion_at(path[0]) == Some(0),
            path,
            within_macros,
        )
    }

    /// The position of the span or, within a macro, of the outermost call.
    pub(crate) fn root(&self, span: Span) -> u32 {
        self.expansion(span)
            .map_or(span.position, |expansion| expansion.root)
    }

    pub(crate) fn expansion(&self, span: Span) -> Option<Expansion> {
        span.expansion
            .checked_sub(1)
            .map(|index| self.expansions[index as usize])
    }

    pub(crate) fn add_expansion(&mut self, name: Name, call: Span) -> u32 {
        self.expansions.push(Expansion {
            name,
            call,
            root: self.root(call),
        });
        self.expansions.len() as u32
    }

    /// The first position that no file has.
    pub(crate) fn end(&self) -> u32 {
        self.inclusions
            .last()
            .map_or(1, |last| last.base + last.text.bytes.len() as u32 + 1)
    }

    pub(crate) fn inclusion_count(&self) -> usize {
        self.inclusions.len()
    }

    /// Returns the position of the first byte.
    pub(crate) fn enter(
        &mut self,
        name: &str,
        text: Arc<Text>,
        included_at: Option<Span>,
        system: bool,
    ) -> u32 {
        let base = self.end();
        let region = Region {
            start: 0,
            file: self.file_number(name),
            line_shift: 0,
            system,
        };
        self.inclusions.push(Inclusion {
            base,
            text,
            included_at,
            regions: vec![region],
        });
        base
    }

    /// Renames or renumbers the rest of a file, from the line after the one that ends at `newline`.
    pub(crate) fn relabel(
        &mut self,
        newline: u32,
        name: Option<&str>,
        line: Option<u32>,
        system: Option<bool>,
    ) {
        let file = name.map(|name| self.file_number(name));
        let Some(index) = self.inclusion_at(newline) else {
            return;
        };
        let inclusion = &mut self.inclusions[index];
        let offset = newline - inclusion.base;
        let next_line = inclusion.text.line_of(offset).0 + 1;
        let last = inclusion.regions[inclusion.regions.len() - 1];
        inclusion.regions.push(Region {
            start: offset + 1,
            file: file.unwrap_or(last.file),
            line_shift: line.map_or(last.line_shift, |line| line.wrapping_sub(next_line)),
            system: system.unwrap_or(last.system),
        });
    }

    pub(crate) fn presumed(&self, position: u32) -> Option<PresumedLoc<'_>> {
        let index = self.inclusion_at(position)?;
        let Inclusion {
            base,
            text,
            included_at,
            regions,
        } = &self.inclusions[index];
        let offset = (position - base).min(text.bytes.len() as u32 - 1);
        let region = regions[regions.partition_point(|region| region.start <= offset) - 1];
        let (line, start) = text.line_of(offset);
        let end = text
            .line_starts
            .get(line as usize)
            .map_or(text.bytes.len(), |&end| end as usize);
        Some(PresumedLoc {
            file: region.file,
            line: line.wrapping_add(region.line_shift),
            offset: (offset - start) as usize,
            line_text: &text.bytes[start as usize..end],
            system: region.system,
            included_at: *included_at,
        })
    }

    fn inclusion_at(&self, position: u32) -> Option<usize> {
        self.inclusions
            .partition_point(|inclusion| inclusion.base <= position)
            .checked_sub(1)
    }

    fn file_number(&mut self, name: &str) -> u32 {
        if let Some(&number) = self.file_numbers.get(name) {
            return number;
        }
        let number = self.files.len() as u32;
        self.files.push(name.to_owned());
        self.file_numbers.insert(name.to_owned(), number);
        number
    }
}
