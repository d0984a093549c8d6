//! Macro replacement (C17 6.10.3): collecting arguments, substituting them, `#` and `##`.

use super::define::Macro;
use super::{MacroDefinition, Preprocessor};
use crate::source::Dialect;
use crate::token::{LINE_START, PASTE, Punct, SPACE, STRINGIFY, Token, TokenKind};
use crate::{Span, lexer, limits};
use smallvec::SmallVec;
use std::ops::Range;

/// One use of a macro.
struct Invocation<'m> {
    callee: &'m Macro,
    expansion: u32,
    /// The arguments as written, then those that have been expanded.
    tokens: Vec<Token>,
    arguments: SmallVec<[Argument; 6]>,
    /// `, ## __VA_ARGS__` loses its comma.
    omits_variadic: bool,
}

struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Preprocessor<'_> {
    /// Replaces a macro's name, and its arguments if it takes any. False if the name stays as it
    /// is.
    pub(super) fn expand(&mut self, name: Token) -> bool {
        let callee = match self.definition(name.name) {
            Some(MacroDefinition::Macro(callee)) => callee.clone(),
            Some(&MacroDefinition::Builtin(builtin)) => return self.expand_builtin(builtin, name),
            None => return false,
        };
        if callee.is_function && !self.is_before_parenthesis() {
            return false;
        }
        let tokens = self.spare_buffers.pop().unwrap_or_default();
        let mut call = Invocation {
            callee: &callee,
            expansion: 0,
            tokens,
            arguments: SmallVec::new(),
            omits_variadic: false,
        };
        let origin = self.origin;
        if !callee.is_function
            || (self.collect_arguments(name, &mut call) && self.check_arity(name, &mut call))
        {
            // The arguments may go on over later lines, but the replacement stands on that of the
            // name.
            self.origin = origin;
            call.expansion = self.session.sources.add_expansion(name.name, name.span);
            self.replace(name, &mut call);
        }
        self.recycle(call.tokens);
        true
    }

    fn recycle(&mut self, mut buffer: Vec<Token>) {
        buffer.clear();
        self.spare_buffers.push(buffer);
    }

    /// Looking past the end of an expansion enables its macro again, as in gcc.
    fn is_before_parenthesis(&mut self) -> bool {
        while let Some(marker) = self
            .pending
            .pop_if(|token| token.kind == TokenKind::MacroEnd)
        {
            self.end_expansion(marker);
        }
        match self.pending.last() {
            Some(token) => token.is(Punct::LParen),
            None => self.lexer.peek() == Some(b'('),
        }
    }

    fn collect_arguments(&mut self, name: Token, call: &mut Invocation) -> bool {
        self.next_unexpanded();
        let separated = if call.callee.variadic {
            call.callee.parameters.len() - 1
        } else {
            usize::MAX
        };
        let mut depth = 0;
        let mut start = 0;
        loop {
            let mut token = self.next_unexpanded();
            let is_last = depth == 0 && token.is(Punct::RParen);
            if is_last || (depth == 0 && token.is(Punct::Comma) && call.arguments.len() < separated)
            {
                call.arguments.push(Argument {
                    written: start..call.tokens.len(),
                    expanded: None,
                });
                start = call.tokens.len();
                if is_last {
                    return self.spend_tokens(start, name.span);
                }
                continue;
            }
            match token.kind {
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                TokenKind::End => {
                    self.error(
                        name.span,
                        format!(
                            "unterminated argument list of macro {}",
                            self.describe(name)
                        ),
                    );
                    return false;
                }
                _ => {}
            }
            if token.has(LINE_START) {
                token.flags = token.flags & !LINE_START | SPACE;
            }
            call.tokens.push(token);
        }
    }

    fn check_arity(&mut self, name: Token, call: &mut Invocation) -> bool {
        let wanted = call.callee.parameters.len();
        let given = call.arguments.len();
        let is_empty = given == 1 && call.tokens.is_empty();
        if call.callee.variadic && given + 1 == wanted {
            call.arguments.push(Argument {
                written: 0..0,
                expanded: None,
            });
            call.omits_variadic = true;
        } else if given == wanted || (wanted == 0 && is_empty) {
            call.omits_variadic = is_empty && !self.options.strict;
        } else {
            let (bound, count) = if call.callee.variadic {
                ("at least ", wanted - 1)
            } else {
                ("", wanted)
            };
            let plural = if count == 1 { "" } else { "s" };
            let message = format!(
                "macro {} takes {bound}{count} argument{plural}, not {given}",
                self.describe(name)
            );
            self.error(name.span, message);
            return false;
        }
        true
    }

    fn replace(&mut self, name: Token, call: &mut Invocation) {
        let callee = call.callee;
        let expansion = call.expansion;
        let mut replacement = self.spare_buffers.pop().unwrap_or_default();
        let mut trailing_space = 0;
        if callee.is_literal {
            replacement.extend(callee.body.iter().map(|&token| Token {
                span: Span {
                    expansion,
                    ..token.span
                },
                ..token
            }));
        } else {
            self.substitute(&callee.body, call, &mut replacement);
            trailing_space = remove_placemarkers(&mut replacement);
        }
        if self.spend_tokens(replacement.len() + 1, name.span) {
            self.macros[name.name.index()].disabled = true;
            self.carried_flags |= name.flags & (SPACE | LINE_START);
            self.pending.push(Token {
                kind: TokenKind::MacroEnd,
                flags: trailing_space,
                ..name
            });
            self.pending.extend(replacement.iter().rev());
        }
        self.recycle(replacement);
    }

    fn substitute(&mut self, mut body: &[Token], call: &mut Invocation, out: &mut Vec<Token>) {
        let mut follows_paste = false;
        while let Some(&token) = body.split_off_first().filter(|_| !self.stopped) {
            let span = Span {
                expansion: call.expansion,
                ..token.span
            };
            let start = out.len();
            let mut pastes = follows_paste;
            let mut spacing = token.flags & SPACE;
            match token.kind {
                TokenKind::Parameter => {
                    let index = token.name.index();
                    let is_operand = pastes || token.has(PASTE | STRINGIFY);
                    let range = if is_operand {
                        call.arguments[index].written.clone()
                    } else {
                        self.expanded(call, index)
                    };
                    out.extend_from_slice(&call.tokens[range]);
                    self.check_growth(out.len(), span);
                    let is_variadic = call.callee.variadic && index + 1 == call.arguments.len();
                    if pastes
                        && is_variadic
                        && out[start - 1].is(Punct::Comma)
                        && !token.has(STRINGIFY)
                    {
                        pastes = false;
                        spacing = out.get(start).map_or(0, |first| first.flags & SPACE);
                        if call.omits_variadic {
                            out[start - 1] = Token::marker(TokenKind::Placemarker, span);
                        }
                    }
                }
                TokenKind::VaOpt => {
                    let (inside, after) = body.split_at(token.name.index());
                    body = after;
                    if !self.expanded(call, call.arguments.len() - 1).is_empty() {
                        self.substitute(inside, call, out);
                    }
                }
                _ => out.push(Token {
                    span,
                    flags: token.flags & !PASTE,
                    ..token
                }),
            }
            if token.has(STRINGIFY) {
                let string = self.stringify(&out[start..], span);
                out.truncate(start);
                out.push(string);
            } else if out.len() == start {
                out.push(Token::marker(TokenKind::Placemarker, span));
            }
            out[start].flags = out[start].flags & !SPACE | spacing;
            if pastes && let Some(pasted) = self.paste(out[start - 1], out[start], span) {
                out[start - 1] = pasted;
                out.remove(start);
            }
            follows_paste = token.has(PASTE);
        }
    }

    /// An argument with its macros replaced, which is done at most once.
    fn expanded(&mut self, call: &mut Invocation, index: usize) -> Range<usize> {
        let Argument { written, expanded } = &mut call.arguments[index];
        expanded
            .get_or_insert_with(|| self.expand_argument(&mut call.tokens, written.clone()))
            .clone()
    }

    pub(super) fn expand_argument(
        &mut self,
        tokens: &mut Vec<Token>,
        written: Range<usize>,
    ) -> Range<usize> {
        if self.stopped
            || !tokens[written.clone()]
                .iter()
                .any(|&token| self.may_expand(token))
        {
            return written;
        }
        if self.argument_depth == limits::MACRO_NESTING {
            let message = format!(
                "macro calls are nested more than {} deep",
                limits::MACRO_NESTING
            );
            self.stop(tokens[written.start].span, message);
            return written;
        }
        self.argument_depth += 1;
        let start = tokens.len();
        let carried = self.isolate(&tokens[written]);
        tokens.extend(
            std::iter::repeat_with(|| self.next_expanded())
                .take_while(|token| token.kind != TokenKind::End),
        );
        self.end_isolation(carried);
        self.argument_depth -= 1;
        start..tokens.len()
    }

    fn stringify(&mut self, tokens: &[Token], span: Span) -> Token {
        let mut text = vec![b'"'];
        let mut space = false;
        for token in tokens {
            space |= token.has(SPACE);
            let spelling = token.spelling(&self.session.names);
            if spelling.is_empty() || text.len() > limits::SPELT_BYTES {
                continue;
            }
            if std::mem::take(&mut space) && text.len() > 1 {
                text.push(b' ');
            }
            for &byte in spelling {
                if byte == b'"'
                    || (byte == b'\\' && matches!(token.kind, TokenKind::String | TokenKind::Char))
                {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.warning(span, "invalid string literal: the final '\\' is ignored");
            text.pop();
        }
        text.push(b'"');
        self.spend_bytes(text.len(), span);
        Token::new(TokenKind::String, self.session.names.intern(&text), span)
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Option<Token> {
        let pasted = match (left.kind, right.kind) {
            (_, TokenKind::Placemarker) => left,
            (TokenKind::Placemarker, _) => right,
            _ => {
                let mut text = SmallVec::<[u8; 64]>::from_slice(left.spelling(&self.session.names));
                text.extend_from_slice(right.spelling(&self.session.names));
                self.spend_bytes(text.len(), span);
                let (pasted, length) = lexer::scan(
                    &text,
                    Dialect::of(self.options),
                    span,
                    &mut self.session.names,
                );
                if length < text.len() {
                    if !self.options.assembler {
                        let left = self.describe(left);
                        let right = self.describe(right);
                        self.error(
                            span,
                            format!("pasting {left} and {right} does not give a valid token"),
                        );
                    }
                    return None;
                }
                pasted
            }
        };
        Some(Token {
            flags: pasted.flags & !SPACE | left.flags & SPACE,
            ..pasted
        })
    }

    /// False if preprocessing has stopped.
    pub(super) fn spend_tokens(&mut self, count: usize, span: Span) -> bool {
        self.check_growth(count, span);
        self.expanded_tokens += count;
        !self.stopped
    }

    fn check_growth(&mut self, count: usize, span: Span) {
        if self.expanded_tokens + count > limits::EXPANDED_TOKENS {
            self.stop(
                span,
                format!(
                    "macro expansion takes more than {} tokens",
                    limits::EXPANDED_TOKENS
                ),
            );
        }
    }

    pub(super) fn spend_bytes(&mut self, count: usize, span: Span) {
        self.spelt_bytes += count;
        if self.spelt_bytes > limits::SPELT_BYTES {
            self.stop(
                span,
                format!(
                    "'#' and '##' make more than {} MiB of text",
                    limits::SPELT_BYTES >> 20
                ),
            );
        }
    }
}

/// Each leaves its spacing to the next token. Returns the spacing that is left at the end.
fn remove_placemarkers(tokens: &mut Vec<Token>) -> u8 {
    let mut spacing = 0;
    tokens.retain_mut(|token| {
        token.flags |= std::mem::take(&mut spacing);
        if token.kind == TokenKind::Placemarker {
            spacing = token.flags & SPACE;
        }
        token.kind != TokenKind::Placemarker
    });
    spacing
}
