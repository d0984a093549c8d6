//! Objects: their types and declarations, and the lvalues that they bring into scope.

use super::scalar::Precision;
use super::scalar::Scalar::{self, I32};
use super::{Writer, odds};
use crate::Feature;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CType {
    Scalar(Scalar),
    Pointer(Scalar),
    Record(usize),
}

/// What may be done with an lvalue.
#[derive(Clone, PartialEq, Eq)]
pub enum LvalueKind {
    /// Its address may be taken.
    Plain,
    /// Its address may be misaligned.
    Member,
    /// It has this width.
    BitField(usize),
    /// It is only read, as is what bounds a loop or a recursion.
    ReadOnly,
    /// Any element of an array, whose length is this unsigned expression.
    Element(String),
}

/// A variable, a member or an array's element that is in scope.
#[derive(Clone)]
pub struct Lvalue {
    pub text: String,
    pub ty: CType,
    pub kind: LvalueKind,
}

pub struct Field {
    name: String,
    ty: Scalar,
    kind: LvalueKind,
    length: Option<usize>,
}

pub type Record = Vec<Field>;

/// Specifiers and attributes, with the feature that they need.
pub type Storage = (Option<Feature>, &'static str);

impl Lvalue {
    pub fn scalar(&self) -> Option<Scalar> {
        if let CType::Scalar(scalar) = self.ty {
            Some(scalar)
        } else {
            None
        }
    }

    /// Of an integer.
    pub fn precision(&self, ty: Scalar) -> Precision {
        match self.kind {
            LvalueKind::BitField(bits) => Precision {
                bits,
                ..ty.precision()
            },
            _ => ty.precision(),
        }
    }

    /// Whether it is a bit-field whose promoted type depends on the compiler.
    pub fn is_long_bit_field(&self) -> bool {
        matches!(self.kind, LvalueKind::BitField(_))
            && self.scalar().is_some_and(|ty| ty.bits() > 32)
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            CType::Scalar(scalar) => scalar.fmt(f),
            CType::Pointer(scalar) => write!(f, "{scalar} *"),
            CType::Record(index) => write!(f, "struct s{index}"),
        }
    }
}

impl Writer<'_, '_> {
    pub fn define_record(&mut self) {
        let mut fields = Vec::new();
        let mut text = String::new();
        for index in 0..self.dice.within(odds::FIELDS) {
            let name = format!("m{index}");
            let ty = self.scalar_type();
            let mut kind = LvalueKind::Member;
            let mut length = None;
            let mut suffix = String::new();
            if !ty.is_float() && self.uses(Feature::BitFields, odds::BIT_FIELD) {
                let widest = self.widest_bit_field(ty);
                let width = self.dice.within(1..=widest);
                kind = LvalueKind::BitField(width);
                suffix = format!(" : {width}");
            } else if self.dice.chance(odds::ARRAY_FIELD) {
                let count = self.dice.within(odds::ARRAY_LENGTH);
                kind = LvalueKind::Element(format!("{count}U"));
                length = Some(count);
                suffix = format!("[{count}]");
            }
            text += &format!(" {ty} {name}{suffix};");
            fields.push(Field {
                name,
                ty,
                kind,
                length,
            });
        }
        let packed = if self.uses(Feature::Packed, odds::PACKED) {
            " __attribute__((packed))"
        } else {
            ""
        };
        self.line(format!(
            "{} {{{text} }}{packed};",
            CType::Record(self.records.len())
        ));
        self.records.push(fields);
    }

    /// What opens a definition at file scope.
    pub fn storage(&mut self, choices: &[(usize, Storage)]) -> &'static str {
        let (feature, text) = self
            .allowed(choices, |(feature, _)| feature)
            .unwrap_or_default();
        if feature == Some(Feature::ThreadLocals) {
            self.require_libc();
        }
        text
    }

    /// Keeps the program from linking with the bare runtime, which would only fail to run it.
    pub fn require_libc(&mut self) {
        self.require("int rand(void), (*needs_libc)(void) = rand;");
    }

    pub fn define_global(&mut self) {
        let storage = self.storage(odds::OBJECT_STORAGE);
        if self.dice.below(3) == 2 {
            return self.declare_aggregate(storage, "g", |writer, ty| writer.constant(ty));
        }
        let name = self.name("g");
        let ty = self.scalar_type();
        if self.dice.chance(odds::TENTATIVE) {
            self.line(format!("{storage}{ty} {name};"));
        } else {
            let value = self.constant(ty);
            self.line(format!("{storage}{ty} {name} = {value};"));
        }
        self.bring_into_scope(&name, CType::Scalar(ty));
    }

    /// A struct or an array.
    pub fn declare_aggregate(
        &mut self,
        storage: &str,
        prefix: &str,
        value: fn(&mut Self, Scalar) -> String,
    ) {
        let name = self.name(prefix);
        if let Some(ty @ CType::Record(index)) = self
            .record_type()
            .filter(|_| self.dice.pick(&[true, false]))
        {
            let values = self.record_initializer(index, value);
            self.line(format!("{storage}{ty} {name} = {values};"));
            return self.bring_into_scope(&name, ty);
        }
        let ty = self.scalar_type();
        let length = self.dice.within(odds::ARRAY_LENGTH);
        let given = length - self.dice.below(length.min(2));
        let values = self.list(given, |writer| value(writer, ty));
        self.line(format!("{storage}{ty} {name}[{length}] = {{{values}}};"));
        self.lvalues.push(Lvalue {
            text: name,
            ty: CType::Scalar(ty),
            kind: LvalueKind::Element(format!("{length}U")),
        });
    }

    fn record_initializer(
        &mut self,
        index: usize,
        value: fn(&mut Self, Scalar) -> String,
    ) -> String {
        let fields: Vec<_> = self.records[index]
            .iter()
            .map(|field| (field.ty, field.length))
            .collect();
        let initialize = |(ty, length)| match length {
            Some(length) => format!("{{{}}}", self.list(length, |writer| value(writer, ty))),
            None => value(self, ty),
        };
        format!(
            "{{{}}}",
            fields
                .into_iter()
                .map(initialize)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    /// Declares a local, and returns its name.
    pub fn declare(&mut self, ty: CType, value: &str) -> String {
        let name = self.name("v");
        self.line(format!("{ty} {name} = {value};"));
        self.bring_into_scope(&name, ty);
        name
    }

    /// Brings a variable and its parts into scope.
    pub fn bring_into_scope(&mut self, name: &str, ty: CType) {
        match ty {
            CType::Scalar(_) => self.lvalues.push(Lvalue {
                text: name.into(),
                ty,
                kind: LvalueKind::Plain,
            }),
            CType::Pointer(to) => {
                self.lvalues.push(Lvalue {
                    text: format!("(*{name})"),
                    ty: CType::Scalar(to),
                    kind: LvalueKind::Plain,
                });
            }
            CType::Record(index) => {
                self.lvalues.push(Lvalue {
                    text: name.into(),
                    ty,
                    kind: LvalueKind::Plain,
                });
                self.lvalues
                    .extend(self.records[index].iter().map(|field| Lvalue {
                        text: format!("{name}.{}", field.name),
                        ty: CType::Scalar(field.ty),
                        kind: field.kind.clone(),
                    }));
            }
        }
    }

    pub fn enter_counter(&mut self, name: &str) {
        self.lvalues.push(Lvalue {
            text: name.into(),
            ty: CType::Scalar(I32),
            kind: LvalueKind::ReadOnly,
        });
    }

    /// A random lvalue that suits. It is the later declared of two draws, since locals make more
    /// work for the passes than globals. It is seldom the same twice running, since `x < x` tests
    /// little.
    pub fn pick_lvalue(&mut self, suits: impl Fn(&Lvalue) -> bool) -> Option<Lvalue> {
        let mut suitable: Vec<usize> = (0..self.lvalues.len())
            .filter(|&index| suits(&self.lvalues[index]))
            .collect();
        if suitable.len() > 1 && !self.dice.chance(odds::SAME_PLACE) {
            suitable.retain(|&index| index != self.state.recent);
        }
        self.state.recent = self
            .dice
            .pick_any(&suitable)?
            .max(self.dice.pick(&suitable));
        Some(self.lvalues[self.state.recent].clone())
    }

    /// The C that names it, with a random index in range if it is an element.
    pub fn lvalue_text(&mut self, place: &Lvalue) -> String {
        let LvalueKind::Element(length) = &place.kind else {
            return place.text.clone();
        };
        let is_index = |it: &Lvalue| {
            it.scalar().is_some_and(|ty| !ty.is_float())
                && !matches!(it.kind, LvalueKind::Element(_))
        };
        match self.pick_lvalue(is_index) {
            Some(index) => format!("{}[(unsigned){} % {length}]", place.text, index.text),
            None => format!("{}[0]", place.text),
        }
    }

    /// A bit-field is cast, since the type that it is promoted to depends on its width and on the
    /// compiler.
    pub fn read(&mut self, place: &Lvalue) -> String {
        let lvalue = self.lvalue_text(place);
        if let LvalueKind::BitField(_) = place.kind {
            format!("({}){lvalue}", place.ty)
        } else {
            lvalue
        }
    }

    /// Something that can be assigned to an object of the type.
    pub fn value(&mut self, ty: CType) -> String {
        match ty {
            CType::Scalar(scalar) => self.assignable(scalar),
            CType::Pointer(to) => {
                match self.pick_lvalue(|it| it.scalar() == Some(to) && it.kind == LvalueKind::Plain)
                {
                    Some(place) => format!("&{}", place.text),
                    None => format!("&({to}){{{}}}", self.leaf(to)),
                }
            }
            CType::Record(index) => match self.pick_lvalue(|it| it.ty == ty) {
                Some(place) => place.text,
                None => format!("({ty}){}", self.record_initializer(index, Self::leaf)),
            },
        }
    }
}
