//! Types as C spells them, for messages.

use super::{FloatKind, IntKind, Length, Prototype, Quals, Ty, TypeKind, Types};

/// A type nested deeper than this prints as `...`, since typedefs can make its spelling
/// exponentially long.
const MAX_DEPTH: u32 = 4;
/// So does the rest of a type once its declarator has this many bytes.
const MAX_DECLARATOR: usize = 400;

impl Types {
    pub fn show(&self, ty: Ty) -> String {
        self.declare(ty, String::new(), 0)
    }

    fn declare(&self, ty: Ty, inner: String, depth: u32) -> String {
        let tagged = |keyword, tag: &Option<String>| {
            format!("{keyword} {}", tag.as_deref().unwrap_or("<anonymous>"))
        };
        let grouped = |inner: String| {
            if inner.starts_with('*') {
                format!("({})", inner.trim_end())
            } else {
                inner
            }
        };
        let base = match self.kind(ty) {
            TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::Function(_)
                if inner.len() > MAX_DECLARATOR =>
            {
                "...".into()
            }
            TypeKind::Pointer(target) => {
                return self.declare(target, format!("*{}{inner}", qualifiers(ty)), depth);
            }
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Unknown => String::new(),
                    Length::Variable(_) => "*".into(),
                };
                return self.declare(element, format!("{}[{length}]", grouped(inner)), depth);
            }
            TypeKind::Function(id) => {
                let prototype = &self.prototypes[id];
                let params = self.parameter_list(prototype, depth + 1);
                return self.declare(
                    prototype.result,
                    format!("{}({params})", grouped(inner)),
                    depth,
                );
            }
            TypeKind::Error => "<error>".into(),
            TypeKind::Void => "void".into(),
            TypeKind::Int(kind) => int_name(kind).into(),
            TypeKind::BitPrecise { storage, width } => format!("{}:{width}", int_name(storage)),
            TypeKind::Float(FloatKind::Float) => "float".into(),
            TypeKind::Float(FloatKind::Double) => "double".into(),
            TypeKind::Float(FloatKind::LongDouble) => "long double".into(),
            TypeKind::Complex(part) => format!("_Complex {}", self.show(part)),
            TypeKind::Enum(id) => tagged("enum", &self.enums[id].tag),
            TypeKind::Record(id) => tagged(
                if self.records[id].is_union {
                    "union"
                } else {
                    "struct"
                },
                &self.records[id].tag,
            ),
        };
        format!("{}{base} {inner}", qualifiers(ty))
            .trim_end()
            .into()
    }

    fn parameter_list(&self, prototype: &Prototype, depth: u32) -> String {
        match prototype.params.as_deref() {
            None => String::new(),
            Some([]) => "void".into(),
            Some(_) if depth > MAX_DEPTH => "...".into(),
            Some(params) => {
                let params = params
                    .iter()
                    .map(|&param| self.declare(param, String::new(), depth));
                params
                    .chain(prototype.variadic.then(|| "...".into()))
                    .collect::<Vec<_>>()
                    .join(", ")
            }
        }
    }
}

fn qualifiers(ty: Ty) -> String {
    let all = [
        (Quals::CONST, "const "),
        (Quals::VOLATILE, "volatile "),
        (Quals::RESTRICT, "restrict "),
        (Quals::ATOMIC, "_Atomic "),
    ];
    all.into_iter()
        .filter(|&(quals, _)| ty.has(quals))
        .map(|(_, word)| word)
        .collect()
}

fn int_name(kind: IntKind) -> &'static str {
    match kind {
        IntKind::Bool => "_Bool",
        IntKind::Char => "char",
        IntKind::SChar => "signed char",
        IntKind::UChar => "unsigned char",
        IntKind::Short => "short",
        IntKind::UShort => "unsigned short",
        IntKind::Int => "int",
        IntKind::UInt => "unsigned int",
        IntKind::Long => "long",
        IntKind::ULong => "unsigned long",
        IntKind::LongLong => "long long",
        IntKind::ULongLong => "unsigned long long",
        IntKind::Int128 => "__int128",
        IntKind::UInt128 => "unsigned __int128",
    }
}
