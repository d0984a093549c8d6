//! The text of `-E` and `-dM`. Reading it again gives the same tokens, and each line starts where it did.

use super::builtin::quote;
use super::define::Macro;
use super::{Context, Definition, Origin, Preprocessor};
use crate::source::Dialect;
use crate::token::{Kind, LINE_START, PASTE, Punct, SPACE, STRINGIFY, Token};
use crate::{Listing, Name, Names, Span, lexer, limits};

struct Printer {
    text: Vec<u8>,
    has_markers: bool,
    /// What follows a splice, or a comment or macro call of several lines, goes on its own line. In assembly, and where
    /// no markers number the lines, it stays on the logical one.
    breaks_lines: bool,
    dialect: Dialect,
    /// The file and line that a reader of the text takes the current line for.
    at: (u32, u32),
    /// The last token on the current line.
    previous: Option<Token>,
}

impl Preprocessor<'_> {
    pub fn print(&mut self, listing: Listing) -> Vec<u8> {
        if listing == Listing::Macros {
            while self.next().kind != Kind::End {}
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
            at: (0, 1),
            previous: None,
        };
        loop {
            let token = self.next();
            for (position, flag) in self.file_changes.drain(..) {
                printer.move_to(position, Some(flag), self.context);
            }
            if token.kind == Kind::End {
                printer.end_line();
                return printer.text;
            }
            printer.token(token, self.origin, self.context);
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
        let names = &self.context.names;
        let mut text = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let Some(Definition::Macro(definition)) = &slot.definition else {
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
            Kind::Parameter => text.extend(names.bytes(definition.parameters[token.name.index()])),
            Kind::VaOpt => {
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
    /// A line is indented as far as its first token was in the source, even if that was a macro's name.
    fn token(&mut self, token: Token, origin: Origin, context: &mut Context) {
        if token.kind == Kind::Pragma {
            self.move_to(context.sources.root(token.span), None, context);
            self.text
                .extend(b"#pragma ".iter().chain(context.names.bytes(token.name)));
            self.previous = Some(token);
            return self.end_line();
        }
        if token.has(LINE_START) {
            let indent = self.move_to(origin.line_start, None, context);
            self.indent(indent, token, origin);
        } else if self.previous.is_none() {
            self.move_to(origin.token, None, context);
            self.indent(0, token, origin);
        } else if token.has(SPACE)
            && self.breaks_lines
            && self.is_on_later_line(origin.token, context)
        {
            let indent = self.move_to(origin.token, None, context);
            self.indent(indent, token, origin);
        } else if token.has(SPACE)
            || self
                .previous
                .is_some_and(|left| would_join(left, token, self.dialect, &mut context.names))
        {
            self.text.push(b' ');
        }
        self.text.extend_from_slice(token.spelling(&context.names));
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

    fn is_on_later_line(&self, position: u32, context: &Context) -> bool {
        context
            .sources
            .place(position)
            .is_some_and(|place| (place.file, place.line) != self.at)
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push(b'\n');
            self.at.1 = self.at.1.wrapping_add(1);
        }
    }

    /// Starts the line of a position, and returns how far into it the position is.
    fn move_to(&mut self, position: u32, flag: Option<&str>, context: &Context) -> usize {
        const MOST_BLANK_LINES: u32 = 8;
        self.end_line();
        let Some(place) = context.sources.place(position) else {
            return 0;
        };
        let gap = place.line.wrapping_sub(self.at.1);
        if self.has_markers && flag.is_none() && place.file == self.at.0 && gap <= MOST_BLANK_LINES
        {
            self.text.extend(std::iter::repeat_n(b'\n', gap as usize));
        } else if self.has_markers {
            let file = quote(&context.sources.files()[place.file as usize]);
            let system = if place.system { " 3" } else { "" };
            self.text
                .extend(format!("# {} {file}{}{system}\n", place.line, flag.unwrap_or("")).bytes());
        }
        self.at = (place.file, place.line);
        place.offset
    }
}

/// Whether two tokens with nothing between them would be read as something else.
fn would_join(left: Token, right: Token, dialect: Dialect, names: &mut Names) -> bool {
    use Punct::*;
    let first = left.spelling(names);
    let second = right.spelling(names);
    match (left.kind, right.kind) {
        (Kind::Punct(LParen | RParen | Comma | Semicolon), _)
        | (_, Kind::Punct(LParen | RParen | Comma | Semicolon)) => false,
        (Kind::Punct(Slash), _) if matches!(second, [b'/' | b'*', ..]) => true,
        (Kind::Punct(Dot), Kind::Punct(Dot | Ellipsis)) => {
            left.span.position + 1 != right.span.position
        }
        _ => {
            let length = first.len();
            let text = [first, second].concat();
            lexer::scan(&text, dialect, Span::default(), names).1 != length
        }
    }
}
