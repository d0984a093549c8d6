//! `#define`: a macro's body is checked once and stored ready for substitution.

use super::{MacroDefinition, Preprocessor};
use crate::token::{DIGRAPH, PASTE, Punct, SPACE, STRINGIFY, Token, TokenKind};
use crate::{Name, Span, limits};
use std::rc::Rc;

pub struct Macro {
    pub is_function: bool,
    pub parameters: Vec<Name>,
    /// The last parameter takes all remaining arguments.
    pub variadic: bool,
    pub body: Vec<Token>,
    /// The body has no parameter, `##` or `__VA_OPT__`.
    pub is_literal: bool,
    pub span: Span,
}

type Checked<T> = Result<T, (Span, String)>;

fn fault<T>(token: Token, message: &str) -> Checked<T> {
    Err((token.span, message.to_owned()))
}

impl Macro {
    /// C17 6.10.3p1.
    fn is_same(&self, other: &Macro) -> bool {
        let key = |token: &Token| {
            (
                token.kind,
                token.name,
                token.flags & (SPACE | PASTE | STRINGIFY | DIGRAPH),
            )
        };
        self.is_function == other.is_function
            && self.variadic == other.variadic
            && self.parameters == other.parameters
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, name: Token, rest: &[Token]) {
        let new = match self.macro_definition(name, rest) {
            Ok(new) => new,
            Err((span, message)) => return self.error(span, message),
        };
        let previous = match self.definition(name.name) {
            Some(MacroDefinition::Macro(old)) => (!old.is_same(&new)).then_some(old.span),
            Some(MacroDefinition::Builtin(_)) => Some(Span::default()),
            None => None,
        };
        if let Some(previous) = previous {
            self.warning(name.span, format!("{} redefined", self.describe(name)));
            self.session.sink.note(previous, "the previous definition");
        }
        self.set_definition(name.name, Some(MacroDefinition::Macro(Rc::new(new))));
    }

    fn macro_definition(&self, name: Token, mut rest: &[Token]) -> Checked<Macro> {
        let is_function = rest
            .first()
            .is_some_and(|token| token.is(Punct::LParen) && !token.has(SPACE));
        let mut new = Macro {
            is_function,
            parameters: Vec::new(),
            variadic: false,
            body: Vec::new(),
            is_literal: false,
            span: name.span,
        };
        if is_function {
            rest = self.macro_parameters(&mut new, rest)?;
        }
        let mut body = Vec::with_capacity(rest.len());
        self.replacement_list(&new, rest, false, &mut body)?;
        new.is_literal = !body.iter().any(|token| {
            token.has(PASTE) || matches!(token.kind, TokenKind::Parameter | TokenKind::VaOpt)
        });
        new.body = body;
        Ok(new)
    }

    /// Reads from the opening parenthesis, and returns what follows the closing one.
    fn macro_parameters<'t>(&self, new: &mut Macro, tokens: &'t [Token]) -> Checked<&'t [Token]> {
        let Some(close) = tokens.iter().position(|token| token.is(Punct::RParen)) else {
            return fault(tokens[0], "missing ')' in the macro's parameter list");
        };
        let list = &tokens[1..close];
        for parameter in list
            .split(|token| token.is(Punct::Comma))
            .filter(|_| !list.is_empty())
        {
            let at = *parameter.first().unwrap_or(&tokens[close]);
            if new.variadic {
                return fault(at, "'...' must be the macro's last parameter");
            }
            let (name, variadic) = match *parameter {
                [name] if name.kind == TokenKind::Ident => (name.name, false),
                [dots] if dots.is(Punct::Ellipsis) => (self.words.va_args, true),
                [name, dots] if name.kind == TokenKind::Ident && dots.is(Punct::Ellipsis) => {
                    (name.name, true)
                }
                _ => return fault(at, "expected one parameter name"),
            };
            if new.parameters.contains(&name) {
                return fault(
                    at,
                    &format!("duplicate macro parameter {}", self.describe(at)),
                );
            }
            if new.parameters.len() == limits::MACRO_PARAMETERS {
                return fault(
                    at,
                    &format!(
                        "a macro may have at most {} parameters",
                        limits::MACRO_PARAMETERS
                    ),
                );
            }
            new.parameters.push(name);
            new.variadic = variadic;
        }
        Ok(&tokens[close + 1..])
    }

    fn replacement_list(
        &self,
        new: &Macro,
        mut rest: &[Token],
        in_va_opt: bool,
        body: &mut Vec<Token>,
    ) -> Checked<()> {
        let start = body.len();
        let mut last_operand: Option<usize> = None;
        while let Some(mut token) = rest.split_off_first().copied() {
            if token.is(Punct::HashHash) {
                match last_operand {
                    Some(index) if !rest.is_empty() => body[index].flags |= PASTE,
                    _ => {
                        return fault(
                            token,
                            "'##' cannot be at either end of a macro's replacement",
                        );
                    }
                }
                continue;
            }
            if token.is(Punct::Hash) && new.is_function {
                match rest.first().map(|&next| self.body_token(new, next)) {
                    Some(next) if matches!(next.kind, TokenKind::Parameter | TokenKind::VaOpt) => {
                        token = Token {
                            flags: token.flags & SPACE | STRINGIFY,
                            ..rest[0]
                        };
                        rest = &rest[1..];
                    }
                    _ if self.options.assembler => {}
                    _ => return fault(token, "'#' is not followed by a macro parameter"),
                }
            }
            let index = body.len();
            let token = self.body_token(new, token);
            last_operand = Some(index);
            body.push(token);
            if token.kind == TokenKind::VaOpt {
                if in_va_opt {
                    return fault(token, "'__VA_OPT__' cannot be inside another");
                }
                let Some(close) = closing_parenthesis(rest) else {
                    return fault(token, "'__VA_OPT__' needs its tokens in parentheses");
                };
                self.replacement_list(new, &rest[1..close], true, body)?;
                body[index].name = Name((body.len() - index - 1) as u32);
                rest = &rest[close + 1..];
            }
        }
        if let Some(first) = body.get_mut(start) {
            first.flags &= !SPACE;
        }
        Ok(())
    }

    fn body_token(&self, new: &Macro, token: Token) -> Token {
        match new
            .parameters
            .iter()
            .position(|&parameter| token.is_word(parameter))
        {
            Some(index) => Token {
                kind: TokenKind::Parameter,
                name: Name(index as u32),
                ..token
            },
            None if new.variadic && token.is_word(self.words.va_opt) => Token {
                kind: TokenKind::VaOpt,
                ..token
            },
            None => token,
        }
    }
}

/// The index of the parenthesis that closes the first token.
fn closing_parenthesis(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.first().filter(|first| first.is(Punct::LParen))?;
    tokens.iter().position(|token| {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        depth == 0
    })
}
