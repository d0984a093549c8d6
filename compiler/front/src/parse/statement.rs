//! Statements (C17 6.8) and inline assembly.

use super::{Parse, Parser};
use crate::Standard;
use crate::ast::{
    AsmOperand, AsmStatement, Block, BlockItem, Expr, For, Ident, IfArm, Label, LabelKind, Stmt,
    StmtKind,
};
use crate::token::{Keyword, Punct, TokenKind};

impl Parser<'_> {
    /// `{ block-item* }`
    pub(super) fn block(&mut self) -> Parse<Block> {
        let span = self.expect(Punct::LBrace)?;
        self.scoped(|this| {
            // Most blocks hold one item.
            let mut items = Vec::with_capacity(1);
            while !this.at(Punct::RBrace) && this.token.kind != TokenKind::End {
                items.extend(this.recovering(Self::block_item));
            }
            Ok(Block {
                items,
                span,
                end: this.expect(Punct::RBrace)?,
            })
        })
    }

    fn block_item(&mut self) -> Parse<BlockItem> {
        if self.token.kind == TokenKind::Pragma {
            return Ok(BlockItem::Pragma(self.pragma()));
        }
        if self.eat_keyword(Keyword::Label) {
            let labels = self.separated(Self::identifier)?;
            return self.semicolon().map(|()| BlockItem::LocalLabels(labels));
        }
        if self.at_label() {
            return self
                .nested(|this| this.labeled_statement(true))
                .map(BlockItem::Statement);
        }
        if self.at_declaration() {
            self.declaration_item()
        } else {
            self.statement().map(BlockItem::Statement)
        }
    }

    fn declaration_item(&mut self) -> Parse<BlockItem> {
        while self.eat_keyword(Keyword::Extension) {}
        if self.at_keyword(Keyword::StaticAssert) {
            return self.static_assert().map(BlockItem::StaticAssert);
        }
        Ok(BlockItem::Declaration(Box::new(self.declaration()?)))
    }

    fn at_declaration(&self) -> bool {
        let extensions = (0..)
            .take_while(|&ahead| self.peek(ahead).kind == TokenKind::Keyword(Keyword::Extension))
            .count();
        let distance = self.past_bracket_attributes(extensions);
        let first = self.peek(distance);
        match first.kind {
            TokenKind::Keyword(Keyword::StaticAssert) => true,
            TokenKind::Keyword(Keyword::Attribute) => !self
                .peek(self.past_attributes(distance))
                .is(Punct::Semicolon),
            // Two identifiers in a row can only be a declaration, if one with an unknown type.
            TokenKind::Ident => {
                self.names_type(first) || self.peek(distance + 1).kind == TokenKind::Ident
            }
            _ => self.starts_specifiers(first),
        }
    }

    fn at_label(&self) -> bool {
        let distance = self.past_bracket_attributes(0);
        match self.peek(distance).kind {
            TokenKind::Keyword(Keyword::Case | Keyword::Default) => true,
            TokenKind::Ident => self.peek(distance + 1).is(Punct::Colon),
            _ => false,
        }
    }

    fn labeled_statement(&mut self, in_block: bool) -> Parse<Stmt> {
        let span = self.token.span;
        let mut labels = Vec::new();
        while self.at_label() {
            labels.push(self.label()?);
        }
        let ends_here =
            self.at(Punct::RBrace) || self.token.kind == TokenKind::Pragma || self.at_declaration();
        let body = if in_block && ends_here {
            Stmt {
                kind: StmtKind::Empty(Vec::new()),
                span,
            }
        } else {
            self.statement()?
        };
        Ok(Stmt {
            kind: StmtKind::Labeled {
                labels,
                body: Box::new(body),
            },
            span,
        })
    }

    fn label(&mut self) -> Parse<Label> {
        let leading = self.bracket_attributes()?;
        let first = self.bump();
        let mut kind = match first.kind {
            TokenKind::Keyword(Keyword::Default) => LabelKind::Default,
            TokenKind::Keyword(Keyword::Case) => {
                let value = self.conditional_expression()?;
                if self.eat(Punct::Ellipsis) {
                    LabelKind::CaseRange(value, self.conditional_expression()?)
                } else {
                    LabelKind::Case(value)
                }
            }
            _ => LabelKind::Named(
                Ident {
                    name: first.name,
                    span: first.span,
                },
                leading,
            ),
        };
        self.expect(Punct::Colon)?;
        if let LabelKind::Named(_, attributes) = &mut kind {
            self.more_attributes(attributes)?;
        }
        Ok(Label {
            kind,
            span: first.span,
        })
    }

    fn statement(&mut self) -> Parse<Stmt> {
        let span = self.token.span;
        if self.at_label() {
            return self.nested(|this| this.labeled_statement(false));
        }
        Ok(Stmt {
            kind: self.nested(Self::unlabeled_statement)?,
            span,
        })
    }

    /// Since C99, a selection or a loop is a scope, and so is each statement that it controls (C17
    /// 6.8.4p3, 6.8.5p5).
    fn implicit_block<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.standard == Standard::C89 {
            rule(self)
        } else {
            self.scoped(rule)
        }
    }

    fn substatement(&mut self) -> Parse<Stmt> {
        self.implicit_block(Self::statement)
    }

    fn unlabeled_statement(&mut self) -> Parse<StmtKind> {
        if !self.at_empty_item() {
            self.ignore_bracket_attributes()?;
        }
        match self.token.kind {
            TokenKind::Punct(Punct::LBrace) => self.block().map(StmtKind::Block),
            TokenKind::Keyword(Keyword::If) => self.implicit_block(Self::if_statement),
            TokenKind::Keyword(Keyword::For) => self.for_statement(),
            TokenKind::Keyword(Keyword::Switch) => self.implicit_block(|this| {
                Ok(StmtKind::Switch {
                    value: this.controlling_expression()?,
                    body: Box::new(this.substatement()?),
                })
            }),
            TokenKind::Keyword(Keyword::While) => self.implicit_block(|this| {
                Ok(StmtKind::While {
                    condition: this.keyword_and_condition()?,
                    body: Box::new(this.substatement()?),
                })
            }),
            _ => {
                let kind = self.simple_statement()?;
                self.semicolon().map(|()| kind)
            }
        }
    }

    /// One that ends in a semicolon, without it.
    fn simple_statement(&mut self) -> Parse<StmtKind> {
        Ok(if self.at_empty_item() {
            StmtKind::Empty(self.bracket_attributes()?)
        } else if self.at_keyword(Keyword::Attribute) {
            StmtKind::Empty(self.attributes()?)
        } else if self.eat_keyword(Keyword::Return) {
            StmtKind::Return(self.expression_before(Punct::Semicolon)?)
        } else if self.eat_keyword(Keyword::Break) {
            StmtKind::Break
        } else if self.eat_keyword(Keyword::Continue) {
            StmtKind::Continue
        } else if self.eat_keyword(Keyword::Goto) {
            if self.eat(Punct::Star) {
                StmtKind::ComputedGoto(self.expression()?)
            } else {
                StmtKind::Goto(self.identifier()?)
            }
        } else if self.eat_keyword(Keyword::Do) {
            self.implicit_block(Self::do_statement)?
        } else if self.eat_keyword(Keyword::Asm) {
            StmtKind::Asm(Box::new(self.asm_statement()?))
        } else {
            StmtKind::Expr(self.expression()?)
        })
    }

    fn expression_before(&mut self, end: Punct) -> Parse<Option<Expr>> {
        (!self.at(end)).then(|| self.expression()).transpose()
    }

    /// `keyword ( expression )`
    fn controlling_expression(&mut self) -> Parse<Expr> {
        self.bump();
        self.parenthesised(Self::expression)
    }

    /// `keyword ( condition )`
    fn keyword_and_condition(&mut self) -> Parse<Expr> {
        self.bump();
        self.parenthesised(Self::condition)
    }

    /// An expression that is tested. The tree keeps no brackets, so only here can it be seen that an
    /// assignment has none.
    fn condition(&mut self) -> Parse<Expr> {
        let is_bracketed = self.at(Punct::LParen);
        let condition = self.expression()?;
        if !is_bracketed && matches!(condition.kind, crate::ast::ExprKind::Assign(None, ..)) {
            let message = "an assignment is used as a condition: write '==', or put it in brackets";
            self.sink
                .warning_on(crate::warning::Topic::Parentheses, condition.span, message);
        }
        Ok(condition)
    }

    fn if_statement(&mut self) -> Parse<StmtKind> {
        let mut arms = Vec::with_capacity(1);
        loop {
            arms.push(IfArm {
                condition: self.keyword_and_condition()?,
                body: self.substatement()?,
            });
            if !self.eat_keyword(Keyword::Else) {
                return Ok(StmtKind::If {
                    arms,
                    otherwise: None,
                });
            }
            if !self.at_keyword(Keyword::If) {
                return Ok(StmtKind::If {
                    arms,
                    otherwise: Some(Box::new(self.substatement()?)),
                });
            }
        }
    }

    fn do_statement(&mut self) -> Parse<StmtKind> {
        let body = Box::new(self.substatement()?);
        if !self.at_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        Ok(StmtKind::DoWhile {
            body,
            condition: self.keyword_and_condition()?,
        })
    }

    /// `for ( (declaration | expression? ;) expression? ; expression? ) statement`
    fn for_statement(&mut self) -> Parse<StmtKind> {
        self.bump();
        self.expect(Punct::LParen)?;
        if self.at_declaration() {
            self.scoped(Self::for_clauses)
        } else {
            self.implicit_block(Self::for_clauses)
        }
    }

    fn for_clauses(&mut self) -> Parse<StmtKind> {
        let init = if self.at_declaration() {
            Some(self.declaration_item()?)
        } else {
            self.ignore_bracket_attributes()?;
            let span = self.token.span;
            let expr = self.expression_before(Punct::Semicolon)?;
            self.expect(Punct::Semicolon)?;
            expr.map(|expr| {
                BlockItem::Statement(Stmt {
                    kind: StmtKind::Expr(expr),
                    span,
                })
            })
        };
        let condition = (!self.at(Punct::Semicolon))
            .then(|| self.condition())
            .transpose()?;
        self.expect(Punct::Semicolon)?;
        let step = self.expression_before(Punct::RParen)?;
        self.expect(Punct::RParen)?;
        Ok(StmtKind::For(Box::new(For {
            init,
            condition,
            step,
            body: self.substatement()?,
        })))
    }

    /// After `asm`: `(volatile | inline)* ( template (: outputs (: inputs (: clobbers)?)?)? )`
    fn asm_statement(&mut self) -> Parse<AsmStatement> {
        let mut is_volatile = false;
        while let TokenKind::Keyword(
            keyword @ (Keyword::Volatile | Keyword::Inline | Keyword::Goto),
        ) = self.token.kind
        {
            if keyword == Keyword::Goto {
                return self.fail(self.token.span, "'asm goto' is not supported");
            }
            is_volatile |= keyword == Keyword::Volatile;
            self.bump();
        }
        self.parenthesised(|this| {
            Ok(AsmStatement {
                template: this.string_literal()?,
                is_volatile,
                is_extended: this.at(Punct::Colon),
                outputs: this.asm_section(Self::asm_operand)?,
                inputs: this.asm_section(Self::asm_operand)?,
                clobbers: this.asm_section(Self::string_literal)?,
            })
        })
    }

    fn asm_section<T>(&mut self, rule: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        if !self.eat(Punct::Colon) || self.at(Punct::Colon) || self.at(Punct::RParen) {
            return Ok(Vec::new());
        }
        self.separated(rule)
    }

    /// `([ name ])? constraint ( expression )`
    fn asm_operand(&mut self) -> Parse<AsmOperand> {
        let mut name = None;
        if self.eat(Punct::LBracket) {
            name = Some(self.identifier()?);
            self.expect(Punct::RBracket)?;
        }
        Ok(AsmOperand {
            name,
            constraint: self.string_literal()?,
            value: self.parenthesised(Self::expression)?,
        })
    }
}
