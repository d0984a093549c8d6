//! The expression of `#if` (C17 6.10.1), computed in `intmax_t` and `uintmax_t`.

use super::{Preprocessor, Session};
use crate::ast::BinaryOp;
use crate::literal::{Encoding, decode_char};
use crate::token::{Punct, Token, TokenKind};
use crate::{Span, limits};

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    unsigned: bool,
}

impl Integer {
    fn truth(holds: bool) -> Integer {
        Integer {
            bits: holds.into(),
            unsigned: false,
        }
    }

    fn exact(self) -> i128 {
        if self.unsigned {
            (self.bits as u64).into()
        } else {
            self.bits.into()
        }
    }
}

type Evaluated = Result<Integer, (Span, String)>;

impl Preprocessor<'_> {
    pub(super) fn evaluate_condition(&mut self, directive: Token, line: &[Token]) -> bool {
        let mut tokens = self.isolated(line, Self::expand_condition);
        tokens.push(Token::marker(
            TokenKind::End,
            line.last().unwrap_or(&directive).span,
        ));
        let signed_char = self.options.signed_char;
        let mut evaluator = ConditionEvaluator {
            rest: &tokens,
            session: self.session,
            signed_char,
            depth: 0,
        };
        match evaluator.expression(true).and_then(|value| {
            evaluator
                .expect(TokenKind::End, "an operator")
                .map(|()| value)
        }) {
            Ok(value) => value.bits != 0,
            Err((span, message)) => {
                self.error(span, message);
                false
            }
        }
    }

    fn expand_condition(&mut self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(16);
        loop {
            match self.next_expanded() {
                token if token.kind == TokenKind::End => return tokens,
                token if token.is_word(self.words.defined) => {
                    tokens.push(self.defined_operator(token))
                }
                token => tokens.push(token),
            }
        }
    }

    fn defined_operator(&mut self, defined: Token) -> Token {
        let mut name = self.next_unexpanded();
        let parenthesised = name.is(Punct::LParen);
        if parenthesised {
            name = self.next_unexpanded();
        }
        if name.kind != TokenKind::Ident {
            self.error(defined.span, "'defined' needs a macro name");
        } else if parenthesised && !self.next_unexpanded().is(Punct::RParen) {
            self.error(name.span, "missing ')' after 'defined'");
        }
        let is_defined = name.kind == TokenKind::Ident && self.definition(name.name).is_some();
        Token::new(
            TokenKind::Number,
            if is_defined {
                self.words.one
            } else {
                self.words.zero
            },
            defined.span,
        )
    }
}

/// Each rule takes `live`, which is false in an operand that is not evaluated.
struct ConditionEvaluator<'a> {
    /// The last is [`TokenKind::End`].
    rest: &'a [Token],
    session: &'a mut Session,
    signed_char: bool,
    depth: u32,
}

impl ConditionEvaluator<'_> {
    fn bump(&mut self) -> Token {
        let token = self.rest[0];
        if self.rest.len() > 1 {
            self.rest = &self.rest[1..];
        }
        token
    }

    fn eat(&mut self, punct: Punct) -> bool {
        self.rest[0].is(punct) && self.bump().is(punct)
    }

    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Result<(), (Span, String)> {
        let token = self.bump();
        if token.kind == kind {
            Ok(())
        } else {
            Err(self.unexpected(token, wanted))
        }
    }

    fn unexpected(&self, token: Token, wanted: &str) -> (Span, String) {
        let found = if token.kind == TokenKind::End {
            "the end of the line".to_owned()
        } else {
            token.describe(&self.session.names)
        };
        (
            token.span,
            format!("expected {wanted} in the condition before {found}"),
        )
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        if self.depth == limits::NESTING {
            return Err((
                self.rest[0].span,
                format!("the condition is nested more than {} deep", limits::NESTING),
            ));
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn expression(&mut self, live: bool) -> Evaluated {
        let mut value = self.conditional(live)?;
        while self.eat(Punct::Comma) {
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Evaluated {
        let condition = self.binary(0, live)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let then = self.nested(|this| this.expression(live && holds))?;
        self.expect(TokenKind::Punct(Punct::Colon), "':'")?;
        let otherwise = self.nested(|this| this.conditional(live && !holds))?;
        Ok(Integer {
            bits: if holds { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn binary(&mut self, weaker: u8, live: bool) -> Evaluated {
        let mut left = self.unary(live)?;
        while let TokenKind::Punct(punct) = self.rest[0].kind
            && let Some((op, precedence)) = punct
                .binary_operator()
                .filter(|&(_, precedence)| precedence > weaker)
        {
            let span = self.bump().span;
            let is_decided = matches!(
                (op, left.bits != 0),
                (BinaryOp::LogicalAnd, false) | (BinaryOp::LogicalOr, true)
            );
            let right = self.binary(precedence, live && !is_decided)?;
            if live && right.bits == 0 && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                return Err((span, "division by zero in the condition".to_owned()));
            }
            left = apply(op, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Evaluated {
        let token = self.bump();
        match token.kind {
            TokenKind::Ident => Ok(Integer::truth(false)),
            TokenKind::Number => integer(self.session.names.text(token.name)).ok_or_else(|| {
                (
                    token.span,
                    format!(
                        "{} is not a 64-bit integer",
                        token.describe(&self.session.names)
                    ),
                )
            }),
            TokenKind::Char => {
                let Session { names, sink, .. } = self.session;
                let (encoding, bits) =
                    decode_char(token.name, token.span, self.signed_char, names, sink);
                // gcc gives a constant of one plain character the signedness of `char`.
                let is_unsigned_char =
                    encoding == Encoding::Plain && !self.signed_char && (0..256).contains(&bits);
                let has_unsigned_type =
                    matches!(encoding, Encoding::Utf8 | Encoding::Utf16 | Encoding::Utf32);
                Ok(Integer {
                    bits,
                    unsigned: is_unsigned_char || has_unsigned_type,
                })
            }
            TokenKind::Punct(Punct::LParen) => {
                let value = self.nested(|this| this.expression(live))?;
                self.expect(TokenKind::Punct(Punct::RParen), "')'")
                    .map(|()| value)
            }
            TokenKind::Punct(op @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let value = self.nested(|this| this.unary(live))?;
                Ok(match op {
                    Punct::Minus => Integer {
                        bits: value.bits.wrapping_neg(),
                        ..value
                    },
                    Punct::Tilde => Integer {
                        bits: !value.bits,
                        ..value
                    },
                    Punct::Bang => Integer::truth(value.bits == 0),
                    _ => value,
                })
            }
            _ => Err(self.unexpected(token, "a value")),
        }
    }
}

fn apply(op: BinaryOp, left: Integer, right: Integer) -> Integer {
    let unsigned = left.unsigned || right.unsigned;
    let a = Integer { unsigned, ..left }.exact();
    let b = Integer { unsigned, ..right }.exact();
    let exact = match op {
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b).unwrap_or(0),
        BinaryOp::Rem => a.checked_rem(b).unwrap_or(0),
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::BitOr => a | b,
        BinaryOp::Shl => return shift_left(left, right.exact()),
        BinaryOp::Shr => return shift_left(left, -right.exact()),
        BinaryOp::Lt => return Integer::truth(a < b),
        BinaryOp::Gt => return Integer::truth(a > b),
        BinaryOp::Le => return Integer::truth(a <= b),
        BinaryOp::Ge => return Integer::truth(a >= b),
        BinaryOp::Eq => return Integer::truth(a == b),
        BinaryOp::Ne => return Integer::truth(a != b),
        BinaryOp::LogicalAnd => return Integer::truth(a != 0 && b != 0),
        BinaryOp::LogicalOr => return Integer::truth(a != 0 || b != 0),
        BinaryOp::Comma => return right,
    };
    Integer {
        bits: exact as i64,
        unsigned,
    }
}

/// A negative count shifts the other way, as in gcc.
fn shift_left(value: Integer, count: i128) -> Integer {
    let distance = count.abs().min(64);
    Integer {
        bits: if count < 0 {
            value.exact() >> distance
        } else {
            value.exact() << distance
        } as i64,
        ..value
    }
}

fn integer(spelling: &str) -> Option<Integer> {
    let number = spelling.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &spelling[number.len()..];
    let length = suffix
        .strip_prefix(['u', 'U'])
        .or(suffix.strip_suffix(['u', 'U']));
    if !matches!(length.unwrap_or(suffix), "" | "l" | "L" | "ll" | "LL") {
        return None;
    }
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Integer {
        bits,
        unsigned: length.is_some() || bits < 0,
    })
}
