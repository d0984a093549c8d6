//! The text of `-E` and `-dM`. Reading it again gives the same tokens, and each line starts where
//! it did.

use super::builtin::quote;
use super::define::Macro;
use super::{FileChange, MacroDefinition, Origin, Preprocessor, Session};
use crate::source::Dialect;
use crate::token::{LINE_START, PASTE, Punct, SPACE, STRINGIFY, Token, TokenKind};
use crate::{Listing, Name, Names, Span, lexer, limits};

struct Printer {
    text: Vec<u8>,
    has_markers: bool,
    /// What follows a splice, or a comment or macro call of several lines, goes on its own line. In
    /// assembly, and where no markers number the lines, it stays on the logical one.
    breaks_lines: bool,
    dialect: Dialect,
    /// The file and line that a reader of the text takes the current line for.
    file: u32,
    line: u32,
    /// The last token on the current line.
    previous: Option<Token>,
}

impl Preprocessor<'_> {
    pub fn print(&mut self, listing: Listing) -> Vec<u8> {
        if listing == Listing::Macros {
            while self.next().kind != TokenKind::End {}
            return self.print_macros();
        }
        let has_markers = listing == Listing::WithLineMarkers;
        let breaks_lines = has_markers && !self.options.assembler;
        let dialect = Dialect::of(self.options);
        let mut printer = Printer {
            text: Vec::new(),
            has_markers,
            breaks_lines,
            dialect,
            file: 0,
            line: 1,
            previous: None,
        };
        loop {
            let token = self.next();
            for FileChange { position, flag } in self.file_changes.drain(..) {
                printer.move_to(position, Some(flag), self.session);
            }
            if token.kind == TokenKind::End {
                printer.end_line();
                return printer.text;
            }
            printer.token(token, self.origin, self.session);
            if printer.text.len() > 2 * limits::SOURCE_BYTES {
                self.stop(
                    token.span,
                    format!(
                        "the output is larger than {} MiB",
                        (2 * limits::SOURCE_BYTES) >> 20
                    ),
                );
            }
        }
    }

    fn print_macros(&self) -> Vec<u8> {
        let names = &self.session.names;
        let mut text = Vec::new();
        for (index, entry) in self.macros.iter().enumerate() {
            let Some(MacroDefinition::Macro(definition)) = &entry.definition else {
                continue;
            };
            text.extend(format!("#define {}", names.text(Name(index as u32))).bytes());
            if definition.is_function {
                let shown = definition
                    .parameters
                    .iter()
                    .filter(|&&name| name != self.words.va_args);
                let mut list: Vec<_> = shown.map(|&name| names.text(name)).collect();
                list.resize(definition.parameters.len(), "");
                text.extend(
                    format!(
                        "({}{})",
                        list.join(","),
                        if definition.variadic { "..." } else { "" }
                    )
                    .bytes(),
                );
            }
            text.push(b' ');
            print_body(&definition.body, definition, names, &mut text);
            text.push(b'\n');
        }
        text
    }
}

fn print_body(mut body: &[Token], definition: &Macro, names: &Names, text: &mut Vec<u8>) {
    while let Some(&token) = body.split_off_first() {
        text.extend(token.has(SPACE).then_some(b' '));
        text.extend(token.has(STRINGIFY).then_some(b'#'));
        match token.kind {
            TokenKind::Parameter => {
                text.extend(names.bytes(definition.parameters[token.name.index()]))
            }
            TokenKind::VaOpt => {
                let (inside, after) = body.split_at(token.name.index());
                text.extend(b"__VA_OPT__(");
                print_body(inside, definition, names, text);
                text.push(b')');
                body = after;
            }
            _ => text.extend(token.spelling(names)),
        }
        if token.has(PASTE) {
            text.extend(b" ##");
        }
    }
}

impl Printer {
    /// A line is indented as far as its first token was in the source, even if that was a macro's
    /// name.
    fn token(&mut self, token: Token, origin: Origin, session: &mut Session) {
        if token.kind == TokenKind::Pragma {
            self.move_to(session.sources.root(token.span), None, session);
            self.text
                .extend(b"#pragma ".iter().chain(session.names.bytes(token.name)));
            self.previous = Some(token);
            return self.end_line();
        }
        if token.has(LINE_START) {
            let indent = self.move_to(origin.line_start, None, session);
            self.indent(indent, token, origin);
        } else if self.previous.is_none() {
            self.move_to(origin.token, None, session);
            self.indent(0, token, origin);
        } else if token.has(SPACE)
            && self.breaks_lines
            && self.is_on_later_line(origin.token, session)
        {
            let indent = self.move_to(origin.token, None, session);
            self.indent(indent, token, origin);
        } else if token.has(SPACE)
            || self
                .previous
                .is_some_and(|left| would_join(left, token, self.dialect, &mut session.names))
        {
            self.text.push(b' ');
        }
        self.text.extend_from_slice(token.spelling(&session.names));
        self.previous = Some(token);
    }

    fn indent(&mut self, columns: usize, first: Token, origin: Origin) {
        const MOST_COLUMNS: usize = 200;
        // A `#` that did not start a line must not look like a directive.
        let is_moved_hash = first.is(Punct::Hash) && first.span.position != origin.line_start;
        let least = usize::from(first.has(SPACE) || is_moved_hash);
        self.text.extend(std::iter::repeat_n(
            b' ',
            columns.clamp(least, MOST_COLUMNS),
        ));
    }

    fn is_on_later_line(&self, position: u32, session: &Session) -> bool {
        session
            .sources
            .presumed(position)
            .is_some_and(|presumed| presumed.file != self.file || presumed.line != self.line)
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push(b'\n');
            self.line = self.line.wrapping_add(1);
        }
    }

    /// Starts the line of a position, and returns how far into it the position is.
    fn move_to(&mut self, position: u32, flag: Option<&str>, session: &Session) -> usize {
        const MOST_BLANK_LINES: u32 = 8;
        self.end_line();
        let Some(presumed) = session.sources.presumed(position) else {
            return 0;
        };
        let gap = presumed.line.wrapping_sub(self.line);
        if self.has_markers
            && flag.is_none()
            && presumed.file == self.file
            && gap <= MOST_BLANK_LINES
        {
            self.text.extend(std::iter::repeat_n(b'\n', gap as usize));
        } else if self.has_markers {
            let file = quote(&session.sources.files()[presumed.file as usize]);
            let system = if presumed.system { " 3" } else { "" };
            self.text.extend(
                format!("# {} {file}{}{system}\n", presumed.line, flag.unwrap_or("")).bytes(),
            );
        }
        self.file = presumed.file;
        self.line = presumed.line;
        presumed.offset
    }
}

/// Whether two tokens with nothing between them would be read as something else.
fn would_join(left: Token, right: Token, dialect: Dialect, names: &mut Names) -> bool {
    use Punct::*;
    let first = left.spelling(names);
    let second = right.spelling(names);
    match (left.kind, right.kind) {
        (TokenKind::Punct(LParen | RParen | Comma | Semicolon), _)
        | (_, TokenKind::Punct(LParen | RParen | Comma | Semicolon)) => false,
        (TokenKind::Punct(Slash), _) if matches!(second, [b'/' | b'*', ..]) => true,
        (TokenKind::Punct(Dot), TokenKind::Punct(Dot | Ellipsis)) => {
            left.span.position + 1 != right.span.position
        }
        _ => {
            let length = first.len();
            let text = [first, second].concat();
            lexer::scan(&text, dialect, Span::default(), names).1 != length
        }
    }
}
