//! Declaration specifiers, with the bodies of structs, unions and enums (C17 6.7.1 to 6.7.5).

use super::declarator::Naming;
use super::{Parse, Parser};
use crate::ast::{
    Attribute, Declarator, EnumSpecifier, Enumerator, FieldDeclarator, Ident, Member, Qualifiers,
    RecordSpecifier, Specifiers, Storage, TypeOrExpr, TypeSpecifier,
};
use crate::token::{Keyword, Punct, Token, TokenKind};

fn storage(keyword: Keyword) -> Option<Storage> {
    Some(match keyword {
        Keyword::Typedef => Storage::Typedef,
        Keyword::Extern => Storage::Extern,
        Keyword::Static => Storage::Static,
        Keyword::Auto => Storage::Auto,
        Keyword::Register => Storage::Register,
        _ => return None,
    })
}

fn simple_type(keyword: Keyword) -> Option<TypeSpecifier> {
    Some(match keyword {
        Keyword::Void => TypeSpecifier::Void,
        Keyword::Bool => TypeSpecifier::Bool,
        Keyword::Char => TypeSpecifier::Char,
        Keyword::Short => TypeSpecifier::Short,
        Keyword::Int => TypeSpecifier::Int,
        Keyword::Long => TypeSpecifier::Long,
        Keyword::Int128 => TypeSpecifier::Int128,
        Keyword::Float => TypeSpecifier::Float,
        Keyword::Double => TypeSpecifier::Double,
        Keyword::Signed => TypeSpecifier::Signed,
        Keyword::Unsigned => TypeSpecifier::Unsigned,
        Keyword::Complex => TypeSpecifier::Complex,
        Keyword::VaList => TypeSpecifier::VaList,
        Keyword::AutoType => TypeSpecifier::Auto,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn starts_specifiers(&self, token: Token) -> bool {
        use Keyword::*;
        match token.kind {
            TokenKind::Keyword(
                ThreadLocal | Inline | Noreturn | Alignas | Const | Volatile | Restrict | Atomic,
            ) => true,
            TokenKind::Keyword(Struct | Union | Enum | Typeof | UnsupportedType | Attribute) => {
                true
            }
            TokenKind::Keyword(keyword) => {
                simple_type(keyword).is_some() || storage(keyword).is_some()
            }
            _ => self.names_type(token),
        }
    }

    /// Whether an identifier here, where a declaration has no type yet, can only be meant as one.
    pub(super) fn at_unknown_type(&self) -> bool {
        self.token.kind == TokenKind::Ident
            && (self.peek(1).kind == TokenKind::Ident || self.peek(1).is(Punct::Star))
    }

    /// `_Float64` and the like are keywords in gcc, so they may follow `_Complex`.
    fn at_float_name(&self) -> bool {
        self.names_type(self.token) && self.names.text(self.token.name).starts_with("_Float")
    }

    /// The specifiers of a declaration, which `[[...]]` may open.
    pub(super) fn attributed(
        &mut self,
        rule: fn(&mut Self) -> Parse<Specifiers>,
    ) -> Parse<Specifiers> {
        let leading = self.bracket_attributes()?;
        let mut specifiers = rule(self)?;
        specifiers.attributes.extend(leading);
        Ok(specifiers)
    }

    /// `specifier* bracket-attributes`
    pub(super) fn specifiers(&mut self) -> Parse<Specifiers> {
        let mut specifiers = Specifiers {
            span: self.token.span,
            ..Specifiers::default()
        };
        loop {
            let kind = self.token.kind;
            match kind {
                TokenKind::Keyword(keyword)
                    if self.keyword_specifier(keyword, &mut specifiers)? => {}
                TokenKind::Ident
                    if matches!(specifiers.types[..], [TypeSpecifier::Complex])
                        && self.at_float_name() =>
                {
                    specifiers
                        .types
                        .push(TypeSpecifier::Typedef(self.identifier()?));
                }
                TokenKind::Ident
                    if specifiers.types.is_empty()
                        && (self.names_type(self.token) || self.at_unknown_type()) =>
                {
                    if !self.names_type(self.token) {
                        self.error(
                            self.token.span,
                            format!("unknown type name {}", self.token.describe(self.names)),
                        );
                    }
                    specifiers.types = vec![TypeSpecifier::Typedef(self.identifier()?)];
                }
                _ => break,
            }
        }
        specifiers.type_attributes = self.bracket_attributes()?;
        Ok(specifiers)
    }

    /// False if the keyword is no specifier.
    fn keyword_specifier(&mut self, keyword: Keyword, specifiers: &mut Specifiers) -> Parse<bool> {
        let token = self.token;
        match keyword {
            Keyword::Attribute => _ = specifiers.attributes.splice(..0, self.attributes()?),
            Keyword::Struct | Keyword::Union => {
                specifiers.types.push(self.nested(Self::record_specifier)?)
            }
            Keyword::Enum => specifiers.types.push(self.nested(Self::enum_specifier)?),
            Keyword::Typeof => specifiers
                .types
                .push(TypeSpecifier::Typeof(Box::new(self.keyword_operand()?))),
            Keyword::Alignas => {
                specifiers.alignments.push(self.keyword_operand()?);
                specifiers.leading_alignments += usize::from(specifiers.types.is_empty());
            }
            Keyword::Atomic if self.peek(1).is(Punct::LParen) => {
                self.bump();
                specifiers.types.push(TypeSpecifier::Atomic(
                    self.parenthesised(Self::boxed_type_name)?,
                ));
            }
            Keyword::UnsupportedType => {
                return self.fail(
                    token.span,
                    format!("{} types are not supported", token.describe(self.names)),
                );
            }
            _ if self.qualifier(&mut specifiers.qualifiers) => {}
            _ => return Ok(self.one_word_specifier(keyword, specifiers)),
        }
        Ok(true)
    }

    fn one_word_specifier(&mut self, keyword: Keyword, specifiers: &mut Specifiers) -> bool {
        match (keyword, simple_type(keyword), storage(keyword)) {
            (_, Some(ty), _) => specifiers.types.push(ty),
            (_, _, Some(storage)) => {
                if specifiers.storage.replace(storage).is_some() {
                    self.error(
                        self.token.span,
                        "a declaration may have only one storage class",
                    );
                }
            }
            (Keyword::ThreadLocal, ..) => {
                if std::mem::replace(&mut specifiers.thread_local, true) {
                    self.error(
                        self.token.span,
                        "a declaration may be thread-local only once",
                    );
                }
            }
            (Keyword::Inline, ..) => specifiers.inline = true,
            (Keyword::Noreturn, ..) => specifiers.noreturn = true,
            _ => return false,
        }
        self.bump();
        true
    }

    /// Reads one qualifier, if there is one.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match self.token.kind {
            TokenKind::Keyword(Keyword::Const) => qualifiers.is_const = true,
            TokenKind::Keyword(Keyword::Volatile) => qualifiers.is_volatile = true,
            TokenKind::Keyword(Keyword::Restrict) => qualifiers.is_restrict = true,
            TokenKind::Keyword(Keyword::Atomic) => qualifiers.is_atomic = true,
            _ => return false,
        }
        self.bump();
        true
    }

    /// `keyword ( type-name | expression )`
    fn keyword_operand(&mut self) -> Parse<TypeOrExpr> {
        self.bump();
        self.parenthesised(|this| {
            if this.starts_specifiers(this.token) {
                this.type_name().map(TypeOrExpr::Type)
            } else {
                this.expression().map(TypeOrExpr::Expr)
            }
        })
    }

    /// At least one, and no storage class.
    pub(super) fn specifier_qualifier_list(&mut self) -> Parse<Specifiers> {
        if !self.starts_specifiers(self.token) && !self.at_unknown_type() {
            return self.expected("a type");
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some()
            || specifiers.thread_local
            || specifiers.inline
            || specifiers.noreturn
        {
            self.error(
                specifiers.span,
                "a storage class or function specifier is not allowed here",
            );
        }
        Ok(specifiers)
    }

    /// `bracket-attributes attributes tag?`. The first may only define a type, or declare its tag
    /// alone (C2x 6.7.2.3).
    fn tag_head(&mut self) -> Parse<(Vec<Attribute>, Option<Ident>)> {
        let has_brackets = self.opens_bracket_attributes(0);
        let mut attributes = self.bracket_attributes()?;
        self.more_attributes(&mut attributes)?;
        let tag = self.optional_identifier();
        if has_brackets && !self.at(Punct::LBrace) && !self.at(Punct::Semicolon) {
            return self.expected("'{' or ';'");
        }
        Ok((attributes, tag))
    }

    /// `(struct | union) tag-head ({ member* } attributes)?`
    fn record_specifier(&mut self) -> Parse<TypeSpecifier> {
        let is_union = self.at_keyword(Keyword::Union);
        let span = self.bump().span;
        let (mut attributes, tag) = self.tag_head()?;
        let mut members = None;
        if tag.is_none() || self.at(Punct::LBrace) {
            self.expect(Punct::LBrace)?;
            let list = members.insert(Vec::new());
            while !self.at(Punct::RBrace) && self.token.kind != TokenKind::End {
                if self.at_empty_item() {
                    self.recovering(Self::empty_item);
                } else {
                    list.extend(self.recovering(Self::member));
                }
            }
            self.expect(Punct::RBrace)?;
            self.more_attributes(&mut attributes)?;
        }
        Ok(TypeSpecifier::Record(Box::new(RecordSpecifier {
            is_union,
            tag,
            members,
            attributes,
            span,
        })))
    }

    fn member(&mut self) -> Parse<Member> {
        while self.eat_keyword(Keyword::Extension) {}
        match self.token.kind {
            TokenKind::Pragma => return Ok(Member::Pragma(self.pragma())),
            TokenKind::Keyword(Keyword::StaticAssert) => {
                return self.static_assert().map(Member::StaticAssert);
            }
            _ => {}
        }
        let specifiers = self.attributed(Self::specifier_qualifier_list)?;
        let is_bare = self.at(Punct::Semicolon) || self.at(Punct::RBrace);
        let declarators = if is_bare {
            Vec::new()
        } else {
            self.separated(Self::field_declarator)?
        };
        if self.at(Punct::RBrace) {
            self.sink
                .warning(self.token.span, "no ';' after the last member");
        } else {
            self.semicolon()?;
        }
        Ok(Member::Fields {
            specifiers,
            declarators,
        })
    }

    /// `attributes (declarator | declarator? : width) attributes`
    fn field_declarator(&mut self) -> Parse<FieldDeclarator> {
        let mut attributes = self.attributes()?;
        let declarator = if self.at(Punct::Colon) {
            Declarator {
                span: self.token.span,
                ..Declarator::default()
            }
        } else {
            self.declarator(Naming::Required)?
        };
        let width = self
            .eat(Punct::Colon)
            .then(|| self.conditional_expression())
            .transpose()?;
        self.more_attributes(&mut attributes)?;
        Ok(FieldDeclarator {
            declarator,
            width,
            attributes,
        })
    }

    /// `enum tag-head ({ enumerator (, enumerator)* ,? } attributes)?`
    fn enum_specifier(&mut self) -> Parse<TypeSpecifier> {
        let span = self.bump().span;
        let (mut attributes, tag) = self.tag_head()?;
        let mut enumerators = None;
        if tag.is_none() || self.at(Punct::LBrace) {
            self.expect(Punct::LBrace)?;
            let list = enumerators.insert(vec![self.enumerator()?]);
            while self.eat(Punct::Comma) && !self.at(Punct::RBrace) {
                list.push(self.enumerator()?);
            }
            self.expect(Punct::RBrace)?;
            self.more_attributes(&mut attributes)?;
        }
        Ok(TypeSpecifier::Enum(Box::new(EnumSpecifier {
            tag,
            enumerators,
            attributes,
            span,
        })))
    }

    fn enumerator(&mut self) -> Parse<Enumerator> {
        let name = self.identifier()?;
        let mut attributes = self.bracket_attributes()?;
        self.more_attributes(&mut attributes)?;
        let value = self
            .eat(Punct::Eq)
            .then(|| self.conditional_expression())
            .transpose()?;
        self.declare_ordinary(name.name);
        Ok(Enumerator {
            name,
            attributes,
            value,
        })
    }
}
