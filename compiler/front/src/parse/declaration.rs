//! Declarations, initialisers and function definitions (C17 6.7 and 6.9).

use super::declarator::Naming;
use super::{Parse, Parser};
use crate::ast::{
    Attribute, Declaration, Declarator, Derivation, Designator, ExternalItem, FunctionDefinition,
    InitDeclarator, Initializer, InitializerItem, InitializerList, Parameters, Specifiers,
    StaticAssert, Storage,
};
use crate::token::{Keyword, Punct, TokenKind};

impl Parser<'_> {
    pub(super) fn external_item(&mut self) -> Parse<ExternalItem> {
        self.hidden_by_parameters.clear();
        while self.eat_keyword(Keyword::Extension) {}
        match self.token.kind {
            TokenKind::Pragma => return Ok(ExternalItem::Pragma(self.pragma())),
            TokenKind::Keyword(Keyword::StaticAssert) => {
                return self.static_assert().map(ExternalItem::StaticAssert);
            }
            TokenKind::Keyword(Keyword::Asm) => {
                self.bump();
                let text = self.parenthesised(Self::string_literal)?;
                return self.semicolon().map(|()| ExternalItem::Asm(text));
            }
            _ => {}
        }
        let (specifiers, first) = self.declaration_head()?;
        match first {
            Some(declarator) if self.at_function_body(&declarator) => {
                let definition = self.function_definition(specifiers, declarator)?;
                Ok(ExternalItem::Function(Box::new(definition)))
            }
            first => self
                .declaration_tail(specifiers, first)
                .map(ExternalItem::Declaration),
        }
    }

    /// One that is not at file scope.
    pub(super) fn declaration(&mut self) -> Parse<Declaration> {
        let (specifiers, first) = self.declaration_head()?;
        if let Some(declarator) = first
            .as_ref()
            .filter(|declarator| self.at_function_body(declarator))
        {
            let span = declarator.span;
            // Recovery then skips the body as well.
            while !self.at(Punct::LBrace) && self.bump().kind != TokenKind::End {}
            return self.fail(span, "nested functions are not supported");
        }
        self.declaration_tail(specifiers, first)
    }

    /// The specifiers, and the first declarator if there is one.
    fn declaration_head(&mut self) -> Parse<(Specifiers, Option<Declarator>)> {
        let specifiers = self.attributed(Self::specifiers)?;
        let first = (!self.at(Punct::Semicolon))
            .then(|| self.declared(&specifiers))
            .transpose()?;
        Ok((specifiers, first))
    }

    /// A declarator, whose name is in scope from its end (C17 6.2.1p7).
    fn declared(&mut self, specifiers: &Specifiers) -> Parse<Declarator> {
        let declarator = self.declarator(Naming::Required)?;
        if !specifiers.infers_type() {
            self.declare_name(&declarator, specifiers);
        }
        Ok(declarator)
    }

    fn declare_name(&mut self, declarator: &Declarator, specifiers: &Specifiers) {
        if let Some(name) = declarator.name {
            self.declare(name.name, specifiers.storage == Some(Storage::Typedef));
        }
    }

    fn declaration_tail(
        &mut self,
        specifiers: Specifiers,
        first: Option<Declarator>,
    ) -> Parse<Declaration> {
        let mut declarators = Vec::new();
        if let Some(first) = first {
            declarators = vec![self.init_declarator(first, Vec::new())?];
            if specifiers.infers_type() {
                // With `__auto_type`, the name is not in scope in its own initialiser.
                self.declare_name(&declarators[0].declarator, &specifiers);
            }
            while self.eat(Punct::Comma) {
                let attributes = self.attributes()?;
                let declarator = self.declared(&specifiers)?;
                declarators.push(self.init_declarator(declarator, attributes)?);
            }
        }
        self.semicolon()?;
        Ok(Declaration {
            span: specifiers.span,
            specifiers,
            declarators,
        })
    }

    /// What follows the declarator: `(asm ( string ))? attributes (= initializer)?`
    fn init_declarator(
        &mut self,
        declarator: Declarator,
        leading: Vec<Attribute>,
    ) -> Parse<InitDeclarator> {
        let asm_label = self
            .eat_keyword(Keyword::Asm)
            .then(|| self.parenthesised(Self::string_literal))
            .transpose()?;
        let mut attributes = self.attributes()?;
        attributes.extend(leading);
        let initializer = self
            .eat(Punct::Eq)
            .then(|| self.initializer())
            .transpose()?;
        Ok(InitDeclarator {
            declarator,
            asm_label,
            attributes,
            initializer,
        })
    }

    fn at_function_body(&self, declarator: &Declarator) -> bool {
        match declarator.parameters() {
            Some(Parameters::Names(names))
                if !names.is_empty() && !self.at_keyword(Keyword::Attribute) =>
            {
                self.at(Punct::LBrace) || self.starts_specifiers(self.token)
            }
            Some(_) => self.at(Punct::LBrace),
            None => false,
        }
    }

    fn function_definition(
        &mut self,
        specifiers: Specifiers,
        declarator: Declarator,
    ) -> Parse<FunctionDefinition> {
        self.scoped(|this| {
            this.reopen_parameters(&declarator);
            let mut parameter_declarations = Vec::new();
            while this.starts_specifiers(this.token) || this.at_unknown_type() {
                let (specifiers, first) = this.declaration_head()?;
                parameter_declarations.push(this.declaration_tail(specifiers, first)?);
            }
            Ok(FunctionDefinition {
                specifiers,
                declarator,
                parameter_declarations,
                body: this.block()?,
            })
        })
    }

    /// All that a definition's parameter list declares, enumerators too, is in scope in its body
    /// (C17 6.2.1p4).
    fn reopen_parameters(&mut self, declarator: &Declarator) {
        let outermost = declarator
            .outermost()
            .map(|index| &declarator.derivations[index]);
        let Some(Derivation::Function {
            parameters, span, ..
        }) = outermost
        else {
            return;
        };
        for (list, name) in std::mem::take(&mut self.hidden_by_parameters) {
            if list == *span {
                self.declare_ordinary(name);
            }
        }
        if let Parameters::Names(names) = parameters {
            names
                .iter()
                .for_each(|name| self.declare_ordinary(name.name));
        }
    }

    /// `_Static_assert ( constant-expression (, string)? ) ;`
    pub(super) fn static_assert(&mut self) -> Parse<StaticAssert> {
        let span = self.bump().span;
        let assertion = self.parenthesised(|this| {
            let condition = this.conditional_expression()?;
            let message = this
                .eat(Punct::Comma)
                .then(|| this.string_literal())
                .transpose()?;
            Ok(StaticAssert {
                condition,
                message,
                span,
            })
        })?;
        self.semicolon().map(|()| assertion)
    }

    fn initializer(&mut self) -> Parse<Initializer> {
        if self.at(Punct::LBrace) {
            self.initializer_list().map(Initializer::List)
        } else {
            self.assignment_expression().map(Initializer::Expr)
        }
    }

    /// `{ (designation? initializer ,)* }`, where the last comma is optional.
    pub(super) fn initializer_list(&mut self) -> Parse<InitializerList> {
        let span = self.expect(Punct::LBrace)?;
        let mut items = Vec::new();
        let mut packed = Vec::new();
        while !self.at(Punct::RBrace) {
            if self.token.kind == TokenKind::Packed {
                let index = self.bump().name.index();
                packed.push((items.len(), self.packed[index].clone()));
            } else {
                items.push(InitializerItem {
                    designators: self.designation()?,
                    value: self.nested(Self::initializer)?,
                });
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        Ok(InitializerList {
            items,
            packed,
            span,
        })
    }

    /// `designator+ =`, or the old forms `name :` and `[index]` with no `=`.
    fn designation(&mut self) -> Parse<Vec<Designator>> {
        if self.token.kind == TokenKind::Ident && self.peek(1).is(Punct::Colon) {
            let field = self.identifier()?;
            self.bump();
            return Ok(vec![Designator::Field(field)]);
        }
        let designators = self.designators(Vec::new(), true)?;
        match designators[..] {
            [] => {}
            [Designator::Index(_) | Designator::Range(..)] if !self.at(Punct::Eq) => {}
            _ => _ = self.expect(Punct::Eq)?,
        }
        Ok(designators)
    }

    pub(super) fn designators(
        &mut self,
        mut list: Vec<Designator>,
        in_initializer: bool,
    ) -> Parse<Vec<Designator>> {
        loop {
            if self.eat(Punct::Dot) {
                list.push(Designator::Field(self.identifier()?));
            } else if self.eat(Punct::LBracket) {
                let first = self.nested(if in_initializer {
                    Self::conditional_expression
                } else {
                    Self::expression
                })?;
                list.push(if in_initializer && self.eat(Punct::Ellipsis) {
                    Designator::Range(first, self.nested(Self::conditional_expression)?)
                } else {
                    Designator::Index(first)
                });
                self.expect(Punct::RBracket)?;
            } else {
                return Ok(list);
            }
        }
    }
}
