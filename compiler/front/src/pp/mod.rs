//! The preprocessor (C17 6.10, with gcc's extensions).
//!
//! Tokens come from one stack of pending tokens or, when that is empty, from the file. Expanding a
//! macro pushes its replacement onto the stack, where it is scanned again along with all that
//! follows it.
//!
//! A macro must not expand inside its own replacement (C17 6.10.3.4). Prosser's algorithm gives
//! every token a *hide set* for that. Here the macro itself is disabled instead, and a marker under
//! its replacement enables it again when popped. A name that is read while its macro is disabled is
//! *painted*, and never expands afterwards.
//!
//! A macro argument or a directive's line is expanded in isolation, above a [`TokenKind::End`] that
//! reading does not pass.

mod builtin;
mod condition;
mod define;
mod directive;
mod expand;
mod headers;
mod include;
mod pragma;
mod predefined;
mod print;
#[cfg(test)]
mod tests;

use crate::lexer::Lexer;
use crate::source::Text;
use crate::token::{LINE_START, PAINTED, Punct, Token, TokenKind};
use crate::{FileSystem, Name, Options, Session, Span};
use builtin::BuiltinMacro;
use define::Macro;
use directive::Conditional;
use headers::Headers;
use include::{OpenFile, Prelude};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
enum MacroDefinition {
    Macro(Rc<Macro>),
    Builtin(BuiltinMacro),
}

/// What the preprocessor knows of one name.
#[derive(Clone, Default)]
struct MacroEntry {
    definition: Option<MacroDefinition>,
    disabled: bool,
}

/// The words that mean something outside a directive's name.
struct KnownNames {
    defined: Name,
    va_args: Name,
    va_opt: Name,
    pragma_operator: Name,
    zero: Name,
    one: Name,
}

/// The position in the file that `-E` prints the current tokens at. All that a macro call gives is
/// printed at the macro's name.
#[derive(Clone, Copy, Default)]
struct Origin {
    token: u32,
    /// The position of the first token of that one's logical line.
    line_start: u32,
}

/// Reading went on in another file.
struct FileChange {
    position: u32,
    /// What ends the line marker: ` 1` on entering a file, and ` 2` on going back to one.
    flag: &'static str,
}

pub struct Preprocessor<'a> {
    pub session: &'a mut Session,
    options: &'a Options,
    words: KnownNames,
    lexer: Lexer,
    /// The file being read.
    current_file: OpenFile,
    includers: Vec<(Lexer, OpenFile)>,
    /// What is still to be read before the main file, last first.
    prelude: Vec<Prelude>,
    headers: Headers<'a>,
    conditionals: Vec<Conditional>,
    macros: Vec<MacroEntry>,
    pushed_macros: FxHashMap<Name, Vec<Option<MacroDefinition>>>,
    poisoned: Vec<bool>,
    /// Read from the end.
    pending: Vec<Token>,
    /// Spacing that a vanished token leaves to the next one on its line.
    carried_flags: u8,
    origin: Origin,
    spare_buffers: Vec<Vec<Token>>,
    argument_depth: u32,
    expanded_tokens: usize,
    spelt_bytes: usize,
    counter: u32,
    /// Printing takes these, for its line markers.
    file_changes: Vec<FileChange>,
    stopped: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        name: &str,
        source: &[u8],
        options: &'a Options,
        files: &'a dyn FileSystem,
        session: &'a mut Session,
    ) -> Self {
        let mut word = |text: &str| session.names.intern(text.as_bytes());
        let words = KnownNames {
            defined: word("defined"),
            va_args: word("__VA_ARGS__"),
            va_opt: word("__VA_OPT__"),
            pragma_operator: word("_Pragma"),
            zero: word("0"),
            one: word("1"),
        };
        let mut preprocessor = Preprocessor {
            session,
            options,
            words,
            lexer: Lexer::new(Arc::new(Text::new(b"", false)), 0),
            current_file: OpenFile::default(),
            includers: Vec::new(),
            prelude: Vec::new(),
            headers: Headers::new(options, files),
            conditionals: Vec::new(),
            macros: Vec::new(),
            pushed_macros: FxHashMap::default(),
            poisoned: Vec::new(),
            pending: Vec::new(),
            carried_flags: 0,
            origin: Origin::default(),
            spare_buffers: Vec::new(),
            argument_depth: 0,
            expanded_tokens: 0,
            spelt_bytes: 0,
            counter: 0,
            file_changes: Vec::new(),
            stopped: false,
        };
        preprocessor.define_builtins();
        preprocessor.start(name, source);
        preprocessor
    }

    /// The next token of the translation unit.
    #[inline]
    pub fn next(&mut self) -> Token {
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End if self.leave_file() => {}
                TokenKind::Ident if token.name == self.words.pragma_operator => {
                    self.pragma_operator(token)
                }
                _ => return token,
            }
        }
    }

    /// Whether an error ended the input early.
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    #[inline]
    fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_unexpanded();
            if !self.may_expand(token) || !self.expand(token) {
                return token;
            }
        }
    }

    /// Obeys directives on the way, and stays at the end of a file or an isolated run of tokens.
    #[inline]
    fn next_unexpanded(&mut self) -> Token {
        loop {
            let mut token = match self.pending.pop() {
                Some(token) => token,
                None => {
                    let token = self.lexer.next(&mut self.session.names);
                    self.origin.token = token.span.position;
                    if token.has(LINE_START) {
                        self.origin.line_start = token.span.position;
                        self.carried_flags = 0;
                        if token.is(Punct::Hash) && self.directive(token) {
                            continue;
                        }
                    }
                    self.check_poison(token);
                    token
                }
            };
            match token.kind {
                TokenKind::MacroEnd => {
                    self.end_expansion(token);
                    continue;
                }
                TokenKind::End if token.has(PAINTED) => self.pending.push(token),
                TokenKind::Ident
                    if self
                        .macros
                        .get(token.name.index())
                        .is_some_and(|entry| entry.disabled) =>
                {
                    token.flags |= PAINTED;
                }
                _ => {}
            }
            token.flags |= std::mem::take(&mut self.carried_flags);
            return token;
        }
    }

    fn end_expansion(&mut self, marker: Token) {
        self.macros[marker.name.index()].disabled = false;
        self.carried_flags |= marker.flags;
    }

    /// Runs `read` on these tokens alone. It must read up to the [`TokenKind::End`] that follows
    /// them.
    fn isolated<T>(&mut self, tokens: &[Token], read: impl FnOnce(&mut Self) -> T) -> T {
        let carried = self.isolate(tokens);
        let result = read(self);
        self.end_isolation(carried);
        result
    }

    fn isolate(&mut self, tokens: &[Token]) -> u8 {
        let span = tokens.last().map_or(self.lexer.span(), |last| last.span);
        // Painting tells this end from a file's.
        self.pending.push(Token {
            flags: PAINTED,
            ..Token::marker(TokenKind::End, span)
        });
        self.pending.extend(tokens.iter().rev());
        std::mem::take(&mut self.carried_flags)
    }

    fn end_isolation(&mut self, carried: u8) {
        self.pending.pop();
        self.carried_flags = carried;
    }

    fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        self.isolated(line, |this| {
            std::iter::repeat_with(|| this.next_expanded())
                .take_while(|token| token.kind != TokenKind::End)
                .collect()
        })
    }

    #[inline]
    fn may_expand(&self, token: Token) -> bool {
        token.kind == TokenKind::Ident
            && !token.has(PAINTED)
            && self.definition(token.name).is_some()
    }

    #[inline]
    fn definition(&self, name: Name) -> Option<&MacroDefinition> {
        self.macros.get(name.index())?.definition.as_ref()
    }

    fn set_definition(&mut self, name: Name, definition: Option<MacroDefinition>) {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 1, MacroEntry::default());
        }
        self.macros[name.index()].definition = definition;
    }

    #[inline]
    fn check_poison(&mut self, token: Token) {
        if self.poisoned.get(token.name.index()) == Some(&true) && token.kind == TokenKind::Ident {
            self.error(
                token.span,
                format!("attempt to use poisoned {}", self.describe(token)),
            );
        }
    }

    fn describe(&self, token: Token) -> String {
        token.describe(&self.session.names)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.stopped {
            self.session.sink.error(span, message);
        }
    }

    fn warning(&mut self, span: Span, message: impl Into<String>) {
        if !self.stopped {
            self.session.sink.warning(span, message);
        }
    }

    /// Reports an error after which nothing more is read.
    fn stop(&mut self, span: Span, message: impl Into<String>) {
        self.error(span, message);
        self.stopped = true;
        self.pending.clear();
        self.lexer.skip_to_end();
    }
}
