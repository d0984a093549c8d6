//! Expressions (C17 6.5).
//!
//! A left-associative chain such as `a + b + c` is parsed in a loop, so it does not count as
//! nesting. It still makes the tree taller, which [`limits::TREE_HEIGHT`] bounds for the sake of
//! later walks.

use super::{Parse, Parser};
use crate::ast::{BinaryOp, Designator, Expr, ExprKind, GenericArm, TypeName, TypeOrExpr, UnaryOp};
use crate::token::{Keyword, Punct, TokenKind};
use crate::{Span, limits};

/// The operator of a compound assignment, or none for `=`.
fn assignment_operator(punct: Punct) -> Option<Option<BinaryOp>> {
    Some(Some(match punct {
        Punct::Eq => return Some(None),
        Punct::StarEq => BinaryOp::Mul,
        Punct::SlashEq => BinaryOp::Div,
        Punct::PercentEq => BinaryOp::Rem,
        Punct::PlusEq => BinaryOp::Add,
        Punct::MinusEq => BinaryOp::Sub,
        Punct::ShlEq => BinaryOp::Shl,
        Punct::ShrEq => BinaryOp::Shr,
        Punct::AmpEq => BinaryOp::BitAnd,
        Punct::CaretEq => BinaryOp::BitXor,
        Punct::PipeEq => BinaryOp::BitOr,
        _ => return None,
    }))
}

fn prefix_operator(kind: TokenKind) -> Option<UnaryOp> {
    Some(match kind {
        TokenKind::Punct(Punct::Plus) => UnaryOp::Plus,
        TokenKind::Punct(Punct::Minus) => UnaryOp::Minus,
        TokenKind::Punct(Punct::Bang) => UnaryOp::Not,
        TokenKind::Punct(Punct::Tilde) => UnaryOp::Complement,
        TokenKind::Punct(Punct::Amp) => UnaryOp::Address,
        TokenKind::Punct(Punct::Star) => UnaryOp::Deref,
        TokenKind::Punct(Punct::PlusPlus) => UnaryOp::PreIncrement,
        TokenKind::Punct(Punct::MinusMinus) => UnaryOp::PreDecrement,
        TokenKind::Keyword(Keyword::Real) => UnaryOp::Real,
        TokenKind::Keyword(Keyword::Imag) => UnaryOp::Imag,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Runs a rule that builds a chain with [`Self::link`], measuring its height apart from that of
    /// its siblings.
    #[inline]
    fn chain(&mut self, rule: impl FnOnce(&mut Self) -> Parse<Expr>) -> Parse<Expr> {
        let siblings = std::mem::take(&mut self.height);
        let expr = rule(self);
        self.height = self.height.max(siblings);
        expr
    }

    fn link(&mut self, kind: ExprKind, span: Span) -> Parse<Expr> {
        self.height += 1;
        if self.height > limits::TREE_HEIGHT {
            return self.give_up(
                span,
                format!(
                    "an expression may chain at most {} operators",
                    limits::TREE_HEIGHT
                ),
            );
        }
        Ok(Expr { kind, span })
    }

    fn operand(&mut self, rule: impl FnOnce(&mut Self) -> Parse<Expr>) -> Parse<Box<Expr>> {
        self.nested(rule).map(Box::new)
    }

    /// `assignment-expression (, assignment-expression)*`
    pub(super) fn expression(&mut self) -> Parse<Expr> {
        self.chain(|this| {
            let mut left = this.assignment_expression()?;
            while this.at(Punct::Comma) {
                let span = this.bump().span;
                let right = Box::new(this.assignment_expression()?);
                left = this.link(
                    ExprKind::Binary(BinaryOp::Comma, Box::new(left), right),
                    span,
                )?;
            }
            Ok(left)
        })
    }

    /// `conditional-expression (assignment-operator assignment-expression)?`
    pub(super) fn assignment_expression(&mut self) -> Parse<Expr> {
        let target = self.conditional_expression()?;
        let TokenKind::Punct(punct) = self.token.kind else {
            return Ok(target);
        };
        let Some(op) = assignment_operator(punct) else {
            return Ok(target);
        };
        let span = self.bump().span;
        Ok(Expr {
            kind: ExprKind::Assign(
                op,
                Box::new(target),
                self.operand(Self::assignment_expression)?,
            ),
            span,
        })
    }

    /// `binary-expression (? expression? : conditional-expression)?`
    pub(super) fn conditional_expression(&mut self) -> Parse<Expr> {
        let condition = self.binary_expression(0)?;
        if !self.at(Punct::Question) {
            return Ok(condition);
        }
        let span = self.bump().span;
        let then = (!self.at(Punct::Colon))
            .then(|| self.operand(Self::expression))
            .transpose()?;
        self.expect(Punct::Colon)?;
        let otherwise = self.operand(Self::conditional_expression)?;
        Ok(Expr {
            kind: ExprKind::Conditional {
                condition: Box::new(condition),
                then,
                otherwise,
            },
            span,
        })
    }

    /// Takes the operators that bind more tightly than `weaker`.
    fn binary_expression(&mut self, weaker: u8) -> Parse<Expr> {
        self.chain(|this| {
            let mut left = this.cast_expression()?;
            while let TokenKind::Punct(punct) = this.token.kind
                && let Some((op, precedence)) = punct
                    .binary_operator()
                    .filter(|&(_, precedence)| precedence > weaker)
            {
                let span = this.bump().span;
                let right = Box::new(this.binary_expression(precedence)?);
                left = this.link(ExprKind::Binary(op, Box::new(left), right), span)?;
            }
            Ok(left)
        })
    }

    fn at_parenthesised_type(&self) -> bool {
        self.at(Punct::LParen) && self.starts_specifiers(self.peek(1))
    }

    /// `( type-name ) cast-expression | unary-expression`
    fn cast_expression(&mut self) -> Parse<Expr> {
        if !self.at_parenthesised_type() {
            return self.unary_expression();
        }
        let span = self.token.span;
        let ty = self.parenthesised(Self::boxed_type_name)?;
        if self.at(Punct::LBrace) {
            return self.compound_literal(ty, span);
        }
        Ok(Expr {
            kind: ExprKind::Cast(ty, self.operand(Self::cast_expression)?),
            span,
        })
    }

    /// From the opening brace, with any postfix operators.
    fn compound_literal(&mut self, ty: Box<TypeName>, span: Span) -> Parse<Expr> {
        let list = Box::new(self.initializer_list()?);
        self.postfix_operators(Expr {
            kind: ExprKind::CompoundLiteral(ty, list),
            span,
        })
    }

    fn unary_expression(&mut self) -> Parse<Expr> {
        let span = self.token.span;
        let kind = match (self.token.kind, prefix_operator(self.token.kind)) {
            (_, Some(op)) => {
                self.bump();
                ExprKind::Unary(op, self.operand(Self::cast_expression)?)
            }
            (TokenKind::Punct(Punct::AmpAmp), _) => {
                self.bump();
                ExprKind::LabelAddress(self.identifier()?)
            }
            (TokenKind::Keyword(Keyword::Extension), _) => {
                self.bump();
                return self.nested(Self::cast_expression);
            }
            (TokenKind::Keyword(Keyword::Sizeof), _) => {
                ExprKind::Sizeof(Box::new(self.nested(Self::measured)?))
            }
            (TokenKind::Keyword(Keyword::Alignof), _) => {
                ExprKind::Alignof(Box::new(self.nested(Self::measured)?))
            }
            _ => {
                let primary = self.primary_expression()?;
                return self.postfix_operators(primary);
            }
        };
        Ok(Expr { kind, span })
    }

    /// `(sizeof | _Alignof) ("(" type-name ")" | unary-expression)`
    fn measured(&mut self) -> Parse<TypeOrExpr> {
        self.bump();
        if !self.at_parenthesised_type() {
            return self.unary_expression().map(TypeOrExpr::Expr);
        }
        let span = self.token.span;
        let ty = self.parenthesised(Self::type_name)?;
        if self.at(Punct::LBrace) {
            return self
                .compound_literal(Box::new(ty), span)
                .map(TypeOrExpr::Expr);
        }
        Ok(TypeOrExpr::Type(ty))
    }

    fn postfix_operators(&mut self, mut expr: Expr) -> Parse<Expr> {
        use Punct::*;
        while let TokenKind::Punct(
            punct @ (LBracket | LParen | Dot | Arrow | PlusPlus | MinusMinus),
        ) = self.token.kind
        {
            let span = self.bump().span;
            let base = Box::new(expr);
            let kind = match punct {
                LBracket => {
                    let index = self.operand(Self::expression)?;
                    self.expect(RBracket)?;
                    ExprKind::Index(base, index)
                }
                LParen if self.eat(RParen) => ExprKind::Call(base, Vec::new()),
                LParen => {
                    let arguments =
                        self.nested(|this| this.separated(Self::assignment_expression))?;
                    self.expect(RParen)?;
                    ExprKind::Call(base, arguments)
                }
                PlusPlus => ExprKind::Unary(UnaryOp::PostIncrement, base),
                MinusMinus => ExprKind::Unary(UnaryOp::PostDecrement, base),
                _ => ExprKind::Member {
                    base,
                    field: self.identifier()?,
                    arrow: punct == Arrow,
                },
            };
            expr = self.link(kind, span)?;
        }
        Ok(expr)
    }

    fn primary_expression(&mut self) -> Parse<Expr> {
        let span = self.token.span;
        let kind = match self.token.kind {
            TokenKind::Ident if !self.names_type(self.token) => ExprKind::Ident(self.bump().name),
            TokenKind::Number => ExprKind::Number(self.bump().name),
            TokenKind::Char => ExprKind::Char(self.bump().name),
            TokenKind::String => ExprKind::String(self.string_literal()?),
            TokenKind::Punct(Punct::LParen) if self.peek(1).is(Punct::LBrace) => {
                ExprKind::Statements(Box::new(self.parenthesised(Self::block)?))
            }
            TokenKind::Punct(Punct::LParen) => return self.parenthesised(Self::expression),
            TokenKind::Keyword(Keyword::Generic) => self.keyword_call(Self::generic_selection)?,
            TokenKind::Keyword(Keyword::VaArg) => self.keyword_call(|this| {
                Ok(ExprKind::VaArg(
                    this.before_comma(Self::boxed_argument)?,
                    this.boxed_type_name()?,
                ))
            })?,
            TokenKind::Keyword(Keyword::Offsetof) => self.keyword_call(|this| {
                let ty = this.before_comma(Self::boxed_type_name)?;
                let first = Designator::Field(this.identifier()?);
                Ok(ExprKind::Offsetof(
                    ty,
                    this.designators(vec![first], false)?,
                ))
            })?,
            TokenKind::Keyword(Keyword::TypesCompatible) => self.keyword_call(|this| {
                Ok(ExprKind::TypesCompatible(
                    this.before_comma(Self::boxed_type_name)?,
                    this.boxed_type_name()?,
                ))
            })?,
            TokenKind::Keyword(Keyword::ChooseExpr) => self.keyword_call(|this| {
                let condition = this.before_comma(Self::boxed_argument)?;
                let then = this.before_comma(Self::boxed_argument)?;
                Ok(ExprKind::Choose {
                    condition,
                    then,
                    otherwise: this.boxed_argument()?,
                })
            })?,
            _ => return self.expected("an expression"),
        };
        Ok(Expr { kind, span })
    }

    fn keyword_call(&mut self, operands: fn(&mut Self) -> Parse<ExprKind>) -> Parse<ExprKind> {
        self.bump();
        self.parenthesised(operands)
    }

    fn before_comma<T>(&mut self, rule: fn(&mut Self) -> Parse<T>) -> Parse<T> {
        let operand = rule(self)?;
        self.expect(Punct::Comma).map(|_| operand)
    }

    fn boxed_argument(&mut self) -> Parse<Box<Expr>> {
        self.assignment_expression().map(Box::new)
    }

    /// `assignment-expression (, (type-name | default) : assignment-expression)+`
    fn generic_selection(&mut self) -> Parse<ExprKind> {
        let control = self.before_comma(Self::boxed_argument)?;
        let arms = self.separated(|this| {
            let ty = (!this.eat_keyword(Keyword::Default))
                .then(|| this.type_name())
                .transpose()?;
            this.expect(Punct::Colon)?;
            Ok(GenericArm {
                ty,
                value: this.assignment_expression()?,
            })
        })?;
        Ok(ExprKind::Generic(control, arms))
    }
}
