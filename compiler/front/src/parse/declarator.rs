//! Declarators, parameters and type names (C17 6.7.6 and 6.7.7).

use super::{Parse, Parser};
use crate::ast::{ArraySize, Declarator, Derivation, Parameter, Parameters, Qualifiers, TypeName};
use crate::limits;
use crate::token::{Keyword, Punct, TokenKind};
use crate::warning::Topic;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    Optional,
    Absent,
}

impl Parser<'_> {
    /// `pointer* (name bracket-attributes | "(" attributes declarator ")")? (array | function)*`
    pub(super) fn declarator(&mut self, naming: Naming) -> Parse<Declarator> {
        let mut pointers = SmallVec::<[Derivation; 2]>::new();
        while self.at(Punct::Star) {
            pointers.push(self.pointer()?);
        }
        let mut declarator = Declarator {
            span: self.token.span,
            ..Declarator::default()
        };
        if self.token.kind == TokenKind::Ident && naming != Naming::Absent {
            declarator.name = self.optional_identifier();
            declarator.attributes = self.bracket_attributes()?;
        } else if self.at(Punct::LParen)
            && (naming == Naming::Required || !self.at_parameter_list())
        {
            declarator = self.parenthesised(|this| this.inner_declarator(naming))?;
        } else if naming == Naming::Required {
            return self.expected("an identifier or '('");
        }
        loop {
            declarator.derivations.push(match self.token.kind {
                TokenKind::Punct(Punct::LBracket) => self.nested(Self::array)?,
                TokenKind::Punct(Punct::LParen) => self.function()?,
                _ => break,
            });
        }
        declarator.derivations.reserve_exact(pointers.len());
        declarator.derivations.extend(pointers.into_iter().rev());
        if declarator.derivations.len() > limits::NESTING as usize {
            return self.too_deep();
        }
        Ok(declarator)
    }

    fn inner_declarator(&mut self, naming: Naming) -> Parse<Declarator> {
        let attributes = self.attributes()?;
        let mut declarator = self.declarator(naming)?;
        if !attributes.is_empty() {
            declarator
                .derivations
                .push(Derivation::Attributes(attributes));
        }
        Ok(declarator)
    }

    /// A typedef name in parentheses is a parameter's type, not the name being declared (C17
    /// 6.7.6.3p11).
    fn at_parameter_list(&self) -> bool {
        let first = self.peek(self.past_attributes(1));
        first.is(Punct::RParen) || self.starts_specifiers(first) || self.opens_bracket_attributes(1)
    }

    /// `* bracket-attributes (qualifier | attributes)*`
    fn pointer(&mut self) -> Parse<Derivation> {
        let span = self.bump().span;
        let type_attributes = self.bracket_attributes()?;
        let mut attributes = self.attributes()?;
        let mut qualifiers = Qualifiers::default();
        while self.qualifier(&mut qualifiers) {
            self.more_attributes(&mut attributes)?;
        }
        Ok(Derivation::Pointer {
            qualifiers,
            type_attributes,
            attributes,
            span,
        })
    }

    /// `[ (qualifier | static)* (* | assignment-expression)? ] bracket-attributes`
    fn array(&mut self) -> Parse<Derivation> {
        let span = self.bump().span;
        let mut qualifiers = Qualifiers::default();
        let mut is_static = false;
        loop {
            if self.at_keyword(Keyword::Attribute) {
                self.sink.warning_on(
                    Topic::Attributes,
                    self.token.span,
                    "attributes in an array declarator have no effect",
                );
                self.attributes()?;
            } else if !is_static && self.eat_keyword(Keyword::Static) {
                is_static = true;
            } else if !self.qualifier(&mut qualifiers) {
                break;
            }
        }
        let size = if !is_static && self.at(Punct::RBracket) {
            ArraySize::Omitted
        } else if !is_static && self.peek(1).is(Punct::RBracket) && self.eat(Punct::Star) {
            ArraySize::Star
        } else {
            ArraySize::Given(Box::new(self.assignment_expression()?))
        };
        self.expect(Punct::RBracket)?;
        Ok(Derivation::Array {
            size,
            qualifiers,
            is_static,
            type_attributes: self.bracket_attributes()?,
            span,
        })
    }

    /// `( parameters ) bracket-attributes`
    fn function(&mut self) -> Parse<Derivation> {
        let span = self.token.span;
        let parameters = self.scoped(|this| {
            let outer = this.shadowed.len();
            let parameters = this.parenthesised(Self::parameters)?;
            this.hidden_by_parameters
                .extend(this.shadowed[outer..].iter().map(|&(name, _)| (span, name)));
            Ok(parameters)
        })?;
        Ok(Derivation::Function {
            parameters,
            type_attributes: self.bracket_attributes()?,
            span,
        })
    }

    fn parameters(&mut self) -> Parse<Parameters> {
        if self.peek(self.past_attributes(0)).is(Punct::RParen) {
            self.attributes()?;
            return Ok(Parameters::Names(Vec::new()));
        }
        if self.token.kind == TokenKind::Ident
            && !self.names_type(self.token)
            && !self.at_unknown_type()
        {
            return self.separated(Self::identifier).map(Parameters::Names);
        }
        let mut parameters = vec![self.parameter()?];
        while self.eat(Punct::Comma) {
            if self.eat(Punct::Ellipsis) {
                return Ok(Parameters::Prototype {
                    parameters,
                    variadic: true,
                });
            }
            parameters.push(self.parameter()?);
        }
        Ok(Parameters::Prototype {
            parameters,
            variadic: false,
        })
    }

    fn parameter(&mut self) -> Parse<Parameter> {
        if !self.starts_specifiers(self.token)
            && !self.at_unknown_type()
            && !self.opens_bracket_attributes(0)
        {
            return self.expected("a parameter's type");
        }
        let specifiers = self.attributed(Self::specifiers)?;
        let declarator = self.declarator(Naming::Optional)?;
        if let Some(name) = declarator.name {
            self.declare_ordinary(name.name);
        }
        Ok(Parameter {
            specifiers,
            declarator,
            attributes: self.attributes()?,
        })
    }

    pub(super) fn type_name(&mut self) -> Parse<TypeName> {
        let span = self.token.span;
        Ok(TypeName {
            specifiers: self.specifier_qualifier_list()?,
            declarator: self.declarator(Naming::Absent)?,
            span,
        })
    }

    pub(super) fn boxed_type_name(&mut self) -> Parse<Box<TypeName>> {
        self.type_name().map(Box::new)
    }
}
