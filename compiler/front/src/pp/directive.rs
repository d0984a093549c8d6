//! Directives: telling them apart, conditional groups, `#line` and `#error`.

use super::Preprocessor;
use super::headers::Search;
use crate::literal::decode_string;
use crate::token::{Punct, Token, TokenKind, spell};
use crate::warning::Topic;
use crate::{Name, Span};

/// An open `#if`.
pub struct Conditional {
    span: Span,
    /// One of its groups has been read, so the rest are skipped.
    taken: bool,
    has_else: bool,
    /// It opens its file and tests only that this macro is undefined.
    guard: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Expression,
    Defined,
    Undefined,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Line,
    LineMarker,
    Error,
    Warning,
    Pragma,
    /// The null directive, and those that only label the object file.
    Ignored,
    Unknown,
}

impl Preprocessor<'_> {
    /// Obeys the line that `hash` starts. False if it is a comment in assembly, to be read as text.
    pub(super) fn directive(&mut self, hash: Token) -> bool {
        let after_hash = self.options.assembler.then(|| self.lexer.clone());
        let name = self.lexer.next_in_line(&mut self.session.names);
        let directive = self.classify(name);
        if let (Directive::Unknown | Directive::LineMarker, Some(lexer)) = (directive, after_hash) {
            self.lexer = lexer;
            return false;
        }
        let mut line = self.spare_buffers.pop().unwrap_or_default();
        if !matches!(directive, Directive::Include | Directive::IncludeNext) {
            self.read_line(&mut line);
        }
        self.obey(directive, hash, name, &line);
        line.clear();
        self.spare_buffers.push(line);
        true
    }

    fn obey(&mut self, directive: Directive, hash: Token, name: Token, line: &[Token]) {
        match directive {
            Directive::If(test) => self.open_conditional(test, hash, name, line),
            Directive::Elif(_) | Directive::Else | Directive::Endif => {
                if !self.continue_conditional(directive, name, line) {
                    self.skip_groups();
                }
            }
            Directive::Define | Directive::Undef => self.define_or_undefine(directive, name, line),
            Directive::Include => self.include(name, Search::Whole),
            Directive::IncludeNext => self.include(name, Search::Next),
            Directive::Line => match self.expand_line(line).split_first() {
                Some((&number, rest)) => self.set_line(directive, number, rest),
                None => self.error(name.span, "'#line' needs a line number"),
            },
            Directive::LineMarker => self.set_line(directive, name, line),
            Directive::Error => self.error(name.span, format!("#error {}", self.line_text(line))),
            Directive::Warning => self.session.sink.warning_on(
                Topic::Cpp,
                name.span,
                format!("#warning {}", self.line_text(line)),
            ),
            Directive::Pragma => self.pragma(name.span, line),
            Directive::Ignored => {}
            Directive::Unknown => self.error(
                name.span,
                format!("invalid preprocessing directive {}", self.describe(name)),
            ),
        }
    }

    fn classify(&self, name: Token) -> Directive {
        match (name.kind, name.spelling(&self.session.names)) {
            (TokenKind::End, _) | (_, b"ident" | b"sccs") => Directive::Ignored,
            (TokenKind::Number, _) => Directive::LineMarker,
            (_, b"if") => Directive::If(Test::Expression),
            (_, b"ifdef") => Directive::If(Test::Defined),
            (_, b"ifndef") => Directive::If(Test::Undefined),
            (_, b"elif") => Directive::Elif(Test::Expression),
            (_, b"elifdef") if !self.options.strict => Directive::Elif(Test::Defined),
            (_, b"elifndef") if !self.options.strict => Directive::Elif(Test::Undefined),
            (_, b"else") => Directive::Else,
            (_, b"endif") => Directive::Endif,
            (_, b"define") => Directive::Define,
            (_, b"undef") => Directive::Undef,
            (_, b"include") => Directive::Include,
            (_, b"include_next") => Directive::IncludeNext,
            (_, b"line") => Directive::Line,
            (_, b"error") => Directive::Error,
            (_, b"warning") => Directive::Warning,
            (_, b"pragma") => Directive::Pragma,
            _ => Directive::Unknown,
        }
    }

    pub(super) fn read_line(&mut self, line: &mut Vec<Token>) {
        let tokens = std::iter::repeat_with(|| self.lexer.next_in_line(&mut self.session.names));
        line.extend(tokens.take_while(|token| token.kind != TokenKind::End));
    }

    fn line_text(&self, line: &[Token]) -> String {
        String::from_utf8_lossy(&spell(line, &self.session.names)).into_owned()
    }

    pub(super) fn expect_line_end(&mut self, rest: &[Token]) {
        if let Some(extra) = rest.first().filter(|_| !self.options.assembler) {
            self.warning(extra.span, "extra tokens at the end of the directive");
        }
    }

    fn macro_name(&mut self, directive: Token, line: &[Token]) -> Option<Token> {
        let name = line
            .first()
            .copied()
            .filter(|name| name.kind == TokenKind::Ident);
        if name.is_none() {
            self.error(
                line.first().unwrap_or(&directive).span,
                "expected a macro name",
            );
        }
        name
    }

    fn define_or_undefine(&mut self, directive: Directive, word: Token, line: &[Token]) {
        let Some(name) = self.macro_name(word, line) else {
            return;
        };
        line.iter().for_each(|&token| self.check_poison(token));
        if name.name == self.words.defined {
            self.error(name.span, "'defined' cannot be a macro name");
        } else if directive == Directive::Define {
            self.define(name, &line[1..]);
        } else {
            self.expect_line_end(&line[1..]);
            self.set_definition(name.name, None);
        }
    }

    fn holds(&mut self, test: Test, directive: Token, line: &[Token]) -> bool {
        if test == Test::Expression {
            return self.evaluate_condition(directive, line);
        }
        let Some(name) = self.macro_name(directive, line) else {
            return false;
        };
        self.expect_line_end(&line[1..]);
        self.definition(name.name).is_some() == (test == Test::Defined)
    }

    fn open_conditional(&mut self, test: Test, hash: Token, name: Token, line: &[Token]) {
        let guard = self
            .guard_name(test, line)
            .filter(|_| hash.span == self.current_file.first_token);
        let taken = self.holds(test, name, line);
        self.conditionals.push(Conditional {
            span: name.span,
            taken,
            has_else: false,
            guard,
        });
        if !taken {
            self.skip_groups();
        }
    }

    /// X, in `#ifndef X` or `#if !defined X`.
    fn guard_name(&self, test: Test, line: &[Token]) -> Option<Name> {
        let name = match (test, line) {
            (Test::Undefined, [name]) => name,
            (Test::Expression, [not, defined, rest @ ..])
                if not.is(Punct::Bang) && defined.is_word(self.words.defined) =>
            {
                match rest {
                    [name] => name,
                    [open, name, _] if open.is(Punct::LParen) => name,
                    _ => return None,
                }
            }
            _ => return None,
        };
        (name.kind == TokenKind::Ident).then_some(name.name)
    }

    /// Obeys `#elif`, `#else` or `#endif`. True if the lines after it are to be read.
    fn continue_conditional(&mut self, directive: Directive, name: Token, line: &[Token]) -> bool {
        let Some(mut open) = self.pop_conditional() else {
            self.error(
                name.span,
                format!("'#{}' without '#if'", self.session.names.text(name.name)),
            );
            return true;
        };
        if !matches!(directive, Directive::Elif(_)) {
            self.expect_line_end(line);
        }
        if directive == Directive::Endif {
            if open.guard.is_some() && self.lexer.peek().is_none() {
                self.set_guard(open.guard);
            }
            return true;
        }
        if open.has_else {
            self.error(
                name.span,
                format!("'#{}' after '#else'", self.session.names.text(name.name)),
            );
        }
        let is_read = match directive {
            Directive::Elif(test) => !open.taken && self.holds(test, name, line),
            _ => !open.taken,
        };
        open.taken |= is_read;
        open.has_else |= directive == Directive::Else;
        self.conditionals.push(Conditional {
            guard: None,
            ..open
        });
        is_read
    }

    /// The innermost one that this file opened.
    fn pop_conditional(&mut self) -> Option<Conditional> {
        if self.conditionals.len() > self.current_file.outer_conditionals {
            self.conditionals.pop()
        } else {
            None
        }
    }

    /// Skips to the group of the innermost conditional that is to be read, or past its `#endif`.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        let mut line = Vec::new();
        while self.lexer.skip_to_directive() {
            if !self.lexer.next(&mut self.session.names).is(Punct::Hash) {
                continue;
            }
            let name = self.lexer.next_in_line(&mut self.session.names);
            match self.classify(name) {
                Directive::If(_) => depth += 1,
                Directive::Endif if depth > 0 => depth -= 1,
                directive @ (Directive::Elif(_) | Directive::Else | Directive::Endif)
                    if depth == 0 =>
                {
                    line.clear();
                    self.read_line(&mut line);
                    if self.continue_conditional(directive, name, &line) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn report_open_conditionals(&mut self) {
        while let Some(open) = self.pop_conditional() {
            self.error(open.span, "this conditional has no '#endif'");
        }
    }

    /// `#line N "file"`, or the line marker `# N "file" FLAGS`.
    fn set_line(&mut self, directive: Directive, number: Token, rest: &[Token]) {
        let digits = self.session.names.text(number.name);
        let Some(line) = digits
            .parse()
            .ok()
            .filter(|_| number.kind == TokenKind::Number)
        else {
            return self.error(
                number.span,
                format!("{} is not a line number", self.describe(number)),
            );
        };
        let mut file = None;
        let mut system = None;
        if let Some((&name, flags)) = rest.split_first() {
            if name.kind != TokenKind::String {
                return self.error(
                    name.span,
                    format!("{} is not a file name", self.describe(name)),
                );
            }
            let decoded = decode_string(
                &[name.name],
                name.span,
                &self.session.names,
                &mut self.session.sink,
            );
            file = Some(String::from_utf8_lossy(&decoded.bytes).into_owned());
            if directive == Directive::LineMarker {
                system = Some(
                    flags
                        .iter()
                        .any(|flag| flag.spelling(&self.session.names) == b"3"),
                );
            } else {
                self.expect_line_end(flags);
            }
        }
        self.session.sources.relabel(
            self.lexer.span().position,
            file.as_deref(),
            Some(line),
            system,
        );
    }
}
