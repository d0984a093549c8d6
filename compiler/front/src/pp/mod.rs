//! The preprocessor (C17 6.10, with gcc's extensions).
//!
//! Tokens come from one stack of pending tokens or, when that is empty, from the file. Expanding a macro pushes its
//! replacement above a marker, and the macro stays disabled until that marker is popped, so no token needs a hide set.
//! A macro argument or a directive's line is expanded in isolation above a [`Kind::End`] that reading does not pass.

mod builtin;
mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;
mod print;
#[cfg(test)]
mod tests;

use crate::lexer::Lexer;
use crate::source::Text;
use crate::token::{Kind, LINE_START, PAINTED, Punct, Token};
use crate::{Dependency, FileSystem, Name, Names, Options, Sink, SourceMap, Span};
use builtin::Builtin;
use define::Macro;
use directive::Conditional;
use include::{Frame, Headers, Prelude};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// What the phases of one translation share.
#[derive(Default)]
pub struct Context {
    pub names: Names,
    pub sources: SourceMap,
    pub sink: Sink,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone)]
enum Definition {
    Macro(Rc<Macro>),
    Builtin(Builtin),
}

/// What the preprocessor knows of one name.
#[derive(Clone, Default)]
struct Slot {
    definition: Option<Definition>,
    disabled: bool,
}

/// The words that mean something outside a directive's name.
struct Words {
    defined: Name,
    va_args: Name,
    va_opt: Name,
    pragma_operator: Name,
    zero: Name,
    one: Name,
}

/// Where in the file the tokens now being made stand. All that a macro call gives stands at the macro's name.
#[derive(Clone, Copy, Default)]
struct Origin {
    token: u32,
    /// The position of the first token of that one's logical line.
    line_start: u32,
}

pub struct Preprocessor<'a> {
    pub context: &'a mut Context,
    options: &'a Options,
    words: Words,
    lexer: Lexer,
    /// The file being read.
    frame: Frame,
    includers: Vec<(Lexer, Frame)>,
    /// What is still to be read before the main file, last first.
    prelude: Vec<Prelude>,
    headers: Headers<'a>,
    conditionals: Vec<Conditional>,
    slots: Vec<Slot>,
    pushed_macros: FxHashMap<Name, Vec<Option<Definition>>>,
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
    /// Where reading went on in another file, with the flag for its line marker. Printing takes these.
    file_changes: Vec<(u32, &'static str)>,
    stopped: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        name: &str,
        source: &[u8],
        options: &'a Options,
        files: &'a dyn FileSystem,
        context: &'a mut Context,
    ) -> Self {
        let mut word = |text: &str| context.names.intern(text.as_bytes());
        let words = Words {
            defined: word("defined"),
            va_args: word("__VA_ARGS__"),
            va_opt: word("__VA_OPT__"),
            pragma_operator: word("_Pragma"),
            zero: word("0"),
            one: word("1"),
        };
        let mut preprocessor = Preprocessor {
            context,
            options,
            words,
            lexer: Lexer::new(Arc::new(Text::new(b"", false)), 0),
            frame: Frame::default(),
            includers: Vec::new(),
            prelude: Vec::new(),
            headers: Headers::new(options, files),
            conditionals: Vec::new(),
            slots: Vec::new(),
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
                Kind::End if self.leave_file() => {}
                Kind::Ident if token.name == self.words.pragma_operator => {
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
                    let token = self.lexer.next(&mut self.context.names);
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
                Kind::MacroEnd => {
                    self.end_expansion(token);
                    continue;
                }
                Kind::End if token.has(PAINTED) => self.pending.push(token),
                Kind::Ident
                    if self
                        .slots
                        .get(token.name.index())
                        .is_some_and(|slot| slot.disabled) =>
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
        self.slots[marker.name.index()].disabled = false;
        self.carried_flags |= marker.flags;
    }

    /// Runs `read` on these tokens alone. It must read up to the [`Kind::End`] that follows them.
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
            ..Token::marker(Kind::End, span)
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
                .take_while(|token| token.kind != Kind::End)
                .collect()
        })
    }

    #[inline]
    fn may_expand(&self, token: Token) -> bool {
        token.kind == Kind::Ident && !token.has(PAINTED) && self.definition(token.name).is_some()
    }

    #[inline]
    fn definition(&self, name: Name) -> Option<&Definition> {
        self.slots.get(name.index())?.definition.as_ref()
    }

    fn set_definition(&mut self, name: Name, definition: Option<Definition>) {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        self.slots[name.index()].definition = definition;
    }

    #[inline]
    fn check_poison(&mut self, token: Token) {
        if self.poisoned.get(token.name.index()) == Some(&true) && token.kind == Kind::Ident {
            self.error(
                token.span,
                format!("attempt to use poisoned {}", self.describe(token)),
            );
        }
    }

    fn describe(&self, token: Token) -> String {
        token.describe(&self.context.names)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.stopped {
            self.context.sink.error(span, message);
        }
    }

    fn warning(&mut self, span: Span, message: impl Into<String>) {
        if !self.stopped {
            self.context.sink.warning(span, message);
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
