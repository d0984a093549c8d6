//! Prints the syntax tree as formatted C. This module has the layout and what stands at file scope.

mod declaration;
mod expression;
mod statement;

use vouch_front::ast::{
    ExternalItem, Ident, Pragma, PragmaKind, StaticAssert, StringLiteral, TranslationUnit,
};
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

struct Printer<'a> {
    names: &'a Names,
    text: Vec<u8>,
    depth: usize,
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
                for declaration in &function.parameter_declarations {
                    self.declaration(declaration);
                }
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
}
