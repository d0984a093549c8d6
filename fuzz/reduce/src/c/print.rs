//! The syntax tree as formatted C: its layout, and declarations. Statements and expressions have modules of their own.

use vouch_front::ast::*;
use vouch_front::{Name, Names};

pub fn print(unit: &TranslationUnit, names: &Names) -> Vec<u8> {
    let mut printer = Printer {
        names,
        text: Vec::new(),
        depth: 0,
    };
    let mut after_function = false;
    for item in &unit.items {
        let is_function = matches!(item, ExternalItem::Function(_));
        if (is_function || after_function) && !printer.text.is_empty() {
            printer.put("\n");
        }
        after_function = is_function;
        printer.external_item(item);
        printer.put("\n");
    }
    printer.text
}

pub(super) struct Printer<'a> {
    names: &'a Names,
    pub text: Vec<u8>,
    pub depth: usize,
}

impl Printer<'_> {
    pub fn put(&mut self, text: &str) {
        self.text.extend(text.bytes());
    }

    pub fn name(&mut self, name: Name) {
        self.text.extend(self.names.bytes(name));
    }

    /// A space, unless the text so far ends in one or in a sign that binds to what follows.
    fn gap(&mut self) {
        if self
            .text
            .last()
            .is_some_and(|last| !b" \n(*".contains(last))
        {
            self.put(" ");
        }
    }

    pub fn word(&mut self, word: &str) {
        self.gap();
        self.put(word);
    }

    pub fn line(&mut self) {
        self.put("\n");
        // Deeper indentation would tell nothing, and make the text quadratic in the depth.
        self.text
            .resize(self.text.len() + 4 * self.depth.min(20), b' ');
    }

    pub fn list<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            print(self, item);
        }
    }

    pub fn braced<T>(&mut self, items: &[T], print: fn(&mut Self, &T)) {
        self.word("{");
        self.depth += 1;
        for item in items {
            self.line();
            print(self, item);
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.line();
        }
        self.put("}");
    }

    pub fn string(&mut self, literal: &StringLiteral) {
        for (index, &piece) in literal.pieces.iter().enumerate() {
            self.put(if index == 0 { "" } else { " " });
            self.name(piece);
        }
    }

    fn external_item(&mut self, item: &ExternalItem) {
        match item {
            ExternalItem::Declaration(declaration) => self.declaration(declaration),
            ExternalItem::Function(function) => {
                self.specifiers(&function.specifiers);
                self.declarator(&function.declarator);
                function
                    .parameter_declarations
                    .iter()
                    .for_each(|declaration| self.declaration(declaration));
                self.block(&function.body);
            }
            ExternalItem::StaticAssert(assertion) => self.static_assert(assertion),
            ExternalItem::Asm(text) => {
                self.asm_label(text);
                self.put(";");
            }
            ExternalItem::Pragma(pragma) => self.pragma(pragma),
        }
    }

    fn asm_label(&mut self, text: &StringLiteral) {
        self.word("__asm__(");
        self.string(text);
        self.put(")");
    }

    pub fn static_assert(&mut self, assertion: &StaticAssert) {
        self.put("_Static_assert(");
        self.assignment(&assertion.condition);
        if let Some(message) = &assertion.message {
            self.put(", ");
            self.string(message);
        }
        self.put(");");
    }

    pub fn pragma(&mut self, pragma: &Pragma) {
        let names = self.names;
        let text = |ident: &Ident| names.text(ident.name);
        let label = |label: &Option<Name>| {
            label.map_or(String::new(), |label| format!(", {}", names.text(label)))
        };
        let words = match &pragma.kind {
            PragmaKind::Pack(align) => format!(
                "pack({})",
                align.map_or(String::new(), |align| align.to_string())
            ),
            PragmaKind::PackPush { label: name, align } => {
                format!(
                    "pack(push{}{})",
                    label(name),
                    align.map_or(String::new(), |align| format!(", {align}"))
                )
            }
            PragmaKind::PackPop { label: name } => format!("pack(pop{})", label(name)),
            PragmaKind::Weak { name, target: None } => format!("weak {}", text(name)),
            PragmaKind::Weak {
                name,
                target: Some(target),
            } => format!("weak {} = {}", text(name), text(target)),
            PragmaKind::VisibilityPush(name) => format!("GCC visibility push({})", text(name)),
            PragmaKind::Optimize(operands) => {
                format!("GCC optimize(\"{}\")", operands.join("\", \""))
            }
            PragmaKind::PushOptions => "GCC push_options".into(),
            PragmaKind::PopOptions => "GCC pop_options".into(),
            PragmaKind::ResetOptions => "GCC reset_options".into(),
            PragmaKind::FenvAccess(is_on) => {
                format!("STDC FENV_ACCESS {}", if *is_on { "ON" } else { "OFF" })
            }
            PragmaKind::VisibilityPop => "GCC visibility pop".into(),
            PragmaKind::RedefineExtname { old, new } => {
                format!("redefine_extname {} {}", text(old), text(new))
            }
        };
        self.put(&format!("#pragma {words}"));
    }

    pub fn declaration(&mut self, declaration: &Declaration) {
        self.specifiers(&declaration.specifiers);
        self.list(&declaration.declarators, |this, declared| {
            this.declarator(&declared.declarator);
            declared
                .asm_label
                .iter()
                .for_each(|label| this.asm_label(label));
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
        words
            .into_iter()
            .filter(|&(is_present, _)| is_present)
            .for_each(|(_, word)| self.word(word));
    }

    fn qualifiers(
        &mut self,
        Qualifiers {
            is_const,
            is_volatile,
            is_restrict,
            is_atomic,
        }: Qualifiers,
    ) {
        self.words([
            (is_atomic, "_Atomic"),
            (is_const, "const"),
            (is_volatile, "volatile"),
            (is_restrict, "__restrict"),
        ]);
    }

    fn specifiers(&mut self, specifiers: &Specifiers) {
        self.attributes(&specifiers.attributes);
        if let Some(storage) = specifiers.storage {
            self.word(["typedef", "extern", "static", "auto", "register"][storage as usize]);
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
        specifiers
            .types
            .iter()
            .for_each(|ty| self.type_specifier(ty));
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
                record
                    .members
                    .iter()
                    .for_each(|members| self.braced(members, Self::member));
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

    fn declarator(&mut self, declarator: &Declarator) {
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
            item.designators
                .iter()
                .for_each(|designator| this.designator(designator, "."));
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
