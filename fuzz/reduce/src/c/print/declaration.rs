//! Declarations, types and initialisers as C.

use super::Printer;
use vouch_front::ast::{
    ArraySize, Attribute, Declaration, Declarator, Derivation, Designator, Enumerator, Expr, Ident,
    Initializer, InitializerList, Member, Parameters, Qualifiers, Specifiers, Storage, TypeName,
    TypeOrExpr, TypeSpecifier,
};

impl Printer<'_> {
    pub fn declaration(&mut self, declaration: &Declaration) {
        self.specifiers(&declaration.specifiers);
        self.list(&declaration.declarators, |this, declared| {
            this.declarator(&declared.declarator);
            if let Some(label) = &declared.asm_label {
                this.asm_label(label);
            }
            this.attributes(&declared.attributes);
            if let Some(initializer) = &declared.initializer {
                this.put(" = ");
                this.initializer(initializer);
            }
        });
        self.put(";");
    }

    pub fn attributes(&mut self, attributes: &[Attribute]) {
        if !attributes.is_empty() {
            self.word("__attribute__((");
            self.list(attributes, Self::attribute);
            self.put("))");
        }
    }

    fn bracket_attributes(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            self.word("[[gnu::");
            self.attribute(attribute);
            self.put("]]");
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        self.name(attribute.name.name);
        if !attribute.arguments.is_empty() {
            self.arguments(&attribute.arguments);
        }
    }

    fn words<const N: usize>(&mut self, words: [(bool, &str); N]) {
        for (_, word) in words.into_iter().filter(|&(is_present, _)| is_present) {
            self.word(word);
        }
    }

    fn qualifiers(&mut self, qualifiers: Qualifiers) {
        self.words([
            (qualifiers.is_atomic, "_Atomic"),
            (qualifiers.is_const, "const"),
            (qualifiers.is_volatile, "volatile"),
            (qualifiers.is_restrict, "__restrict"),
        ]);
    }

    pub fn specifiers(&mut self, specifiers: &Specifiers) {
        self.attributes(&specifiers.attributes);
        if let Some(storage) = specifiers.storage {
            self.word(match storage {
                Storage::Typedef => "typedef",
                Storage::Extern => "extern",
                Storage::Static => "static",
                Storage::Auto => "auto",
                Storage::Register => "register",
            });
        }
        self.words([
            (specifiers.thread_local, "__thread"),
            (specifiers.inline, "__inline"),
            (specifiers.noreturn, "_Noreturn"),
        ]);
        let (leading, trailing) = specifiers.alignments_around_type();
        self.alignments(leading);
        self.qualifiers(specifiers.qualifiers);
        if specifiers.types.is_empty() {
            self.word("int");
        }
        for ty in &specifiers.types {
            self.type_specifier(ty);
        }
        self.alignments(trailing);
        self.bracket_attributes(&specifiers.type_attributes);
    }

    fn alignments(&mut self, alignments: &[TypeOrExpr]) {
        for alignment in alignments {
            self.gap();
            self.applied("_Alignas", alignment);
        }
    }

    fn type_specifier(&mut self, ty: &TypeSpecifier) {
        use TypeSpecifier::*;
        self.gap();
        match ty {
            Void => self.put("void"),
            Bool => self.put("_Bool"),
            Char => self.put("char"),
            Short => self.put("short"),
            Int => self.put("int"),
            Long => self.put("long"),
            Int128 => self.put("__int128"),
            Float => self.put("float"),
            Double => self.put("double"),
            Signed => self.put("signed"),
            Unsigned => self.put("unsigned"),
            Complex => self.put("_Complex"),
            VaList => self.put("__builtin_va_list"),
            Auto => self.put("__auto_type"),
            Typedef(name) => self.name(name.name),
            Typeof(operand) => self.applied("__typeof__", operand),
            Atomic(ty) => {
                self.put("_Atomic(");
                self.type_name(ty);
                self.put(")");
            }
            Record(record) => {
                self.tagged(
                    if record.is_union { "union" } else { "struct" },
                    &record.attributes,
                    record.tag,
                );
                if let Some(members) = &record.members {
                    self.braced(members, Self::member);
                }
            }
            Enum(list) => {
                self.tagged("enum", &list.attributes, list.tag);
                if let Some(enumerators) = &list.enumerators {
                    self.put(" { ");
                    self.list(enumerators, Self::enumerator);
                    self.put(" }");
                }
            }
        }
    }

    fn tagged(&mut self, keyword: &str, attributes: &[Attribute], tag: Option<Ident>) {
        self.put(keyword);
        self.attributes(attributes);
        if let Some(tag) = tag {
            self.put(" ");
            self.name(tag.name);
        }
    }

    fn enumerator(&mut self, enumerator: &Enumerator) {
        self.name(enumerator.name.name);
        self.attributes(&enumerator.attributes);
        if let Some(value) = &enumerator.value {
            self.put(" = ");
            self.constant(value);
        }
    }

    fn member(&mut self, member: &Member) {
        match member {
            Member::StaticAssert(assertion) => self.static_assert(assertion),
            Member::Pragma(pragma) => self.pragma(pragma),
            Member::Fields {
                specifiers,
                declarators,
            } => {
                self.specifiers(specifiers);
                self.list(declarators, |this, field| {
                    this.declarator(&field.declarator);
                    if let Some(width) = &field.width {
                        this.put(" : ");
                        this.constant(width);
                    }
                    this.attributes(&field.attributes);
                });
                self.put(";");
            }
        }
    }

    pub fn declarator(&mut self, declarator: &Declarator) {
        if declarator.name.is_some() || !declarator.derivations.is_empty() {
            self.gap();
            self.derived(declarator, &declarator.derivations);
        }
    }

    /// The last derivation is the outermost in the text.
    fn derived(&mut self, declarator: &Declarator, derivations: &[Derivation]) {
        let Some((last, inner)) = derivations.split_last() else {
            if let Some(name) = declarator.name {
                self.gap();
                self.name(name.name);
                self.bracket_attributes(&declarator.attributes);
            }
            return;
        };
        let before_suffix = |this: &mut Self| {
            let is_pointer = matches!(inner.last(), Some(Derivation::Pointer { .. }));
            this.put(if is_pointer { "(" } else { "" });
            this.derived(declarator, inner);
            this.put(if is_pointer { ")" } else { "" });
        };
        match last {
            Derivation::Pointer {
                qualifiers,
                type_attributes,
                attributes,
                ..
            } => {
                self.word("*");
                self.bracket_attributes(type_attributes);
                self.qualifiers(*qualifiers);
                self.attributes(attributes);
                self.derived(declarator, inner);
            }
            Derivation::Attributes(attributes) => {
                self.put("(");
                self.attributes(attributes);
                self.derived(declarator, inner);
                self.put(")");
            }
            Derivation::Array {
                size,
                qualifiers,
                is_static,
                type_attributes,
                ..
            } => {
                before_suffix(self);
                self.put(if *is_static { "[static " } else { "[" });
                self.qualifiers(*qualifiers);
                self.put(if *qualifiers == Qualifiers::default() {
                    ""
                } else {
                    " "
                });
                match size {
                    ArraySize::Omitted => {}
                    ArraySize::Star => self.put("*"),
                    ArraySize::Given(size) => self.assignment(size),
                }
                self.put("]");
                self.bracket_attributes(type_attributes);
            }
            Derivation::Function {
                parameters,
                type_attributes,
                ..
            } => {
                before_suffix(self);
                self.parameters(parameters);
                self.bracket_attributes(type_attributes);
            }
        }
    }

    fn parameters(&mut self, parameters: &Parameters) {
        self.put("(");
        match parameters {
            Parameters::Names(names) => self.list(names, |this, name| this.name(name.name)),
            Parameters::Prototype {
                parameters,
                variadic,
            } => {
                self.list(parameters, |this, parameter| {
                    this.specifiers(&parameter.specifiers);
                    this.declarator(&parameter.declarator);
                    this.attributes(&parameter.attributes);
                });
                if *variadic {
                    self.put(if parameters.is_empty() {
                        "..."
                    } else {
                        ", ..."
                    });
                }
            }
        }
        self.put(")");
    }

    pub fn type_name(&mut self, ty: &TypeName) {
        self.specifiers(&ty.specifiers);
        self.declarator(&ty.declarator);
    }

    fn initializer(&mut self, initializer: &Initializer) {
        match initializer {
            Initializer::Expr(value) => self.assignment(value),
            Initializer::List(list) => self.initializer_list(list),
        }
    }

    pub fn initializer_list(&mut self, list: &InitializerList) {
        self.put("{");
        self.list(&list.items, |this, item| {
            for designator in &item.designators {
                this.designator(designator, ".");
            }
            this.put(if item.designators.is_empty() {
                ""
            } else {
                " = "
            });
            this.initializer(&item.value);
        });
        self.put("}");
    }

    pub fn designator(&mut self, designator: &Designator, dot: &str) {
        let (first, last) = match designator {
            Designator::Field(field) => {
                self.put(dot);
                return self.name(field.name);
            }
            Designator::Index(index) => (index, None),
            Designator::Range(first, last) => (first, Some(last)),
        };
        self.put("[");
        self.range(first, last);
        self.put("]");
    }

    pub fn range(&mut self, first: &Expr, last: Option<&Expr>) {
        self.constant(first);
        if let Some(last) = last {
            self.put(" ... ");
            self.constant(last);
        }
    }
}
