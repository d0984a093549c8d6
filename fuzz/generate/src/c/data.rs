//! Objects: their types and declarations, the lvalues that they bring into scope, and how their
//! values reach the output.
//!
//! To *observe* a value is to print it, or to fold it into the checksum that `main` prints.

use super::scalar::Scalar::{self, I32, U64, U128};
use super::{Writer, odds};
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
    BitField,
    /// It bounds a loop or a recursion, and is only read.
    Counter,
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

impl Lvalue {
    pub fn scalar(&self) -> Option<Scalar> {
        if let CType::Scalar(scalar) = self.ty {
            Some(scalar)
        } else {
            None
        }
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
            if !ty.is_float() && ty.bits() <= 64 && self.dice.chance(odds::BIT_FIELD) {
                kind = LvalueKind::BitField;
                suffix = format!(" : {}", self.dice.within(1..=ty.bits()));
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
        let packed = if self.dice.chance(odds::PACKED) {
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

    pub fn define_global(&mut self) {
        let storage = if self.dice.chance(odds::STATIC) {
            "static "
        } else {
            ""
        };
        if self.dice.below(3) == 2 {
            return self
                .declare_aggregate(storage, "g", |writer, ty| ty.constant(&mut writer.dice));
        }
        let name = self.name("g");
        let ty = self.scalar_type();
        let value = ty.constant(&mut self.dice);
        self.line(format!("{storage}{ty} {name} = {value};"));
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
            kind: LvalueKind::Counter,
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
        if place.kind == LvalueKind::BitField {
            format!("({}){lvalue}", place.ty)
        } else {
            lvalue
        }
    }

    pub fn value(&mut self, ty: CType) -> String {
        match ty {
            CType::Scalar(scalar) => self.operand(scalar),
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

    /// Observes every scalar from this one on. An array is sampled.
    pub fn observe_from(&mut self, first: usize) {
        let mut words = Vec::new();
        let lvalues = self.lvalues[first..].to_vec();
        for place in lvalues
            .iter()
            .filter(|place| place.kind != LvalueKind::Counter)
        {
            if let Some(ty) = place.scalar() {
                let value = self.read(place);
                words.push(self.word(ty, &value));
            }
        }
        self.observe(&words);
    }

    /// Prints the words, or adds them to the sum that `main` prints.
    pub fn observe(&mut self, words: &[String]) {
        if words.is_empty() {
            return;
        }
        if self.state.may_call() && self.dice.chance(odds::PRINTED) {
            self.line(format!(
                "printf(\"{}\\n\", {});",
                vec!["%lx"; words.len()].join(" "),
                words.join(", ")
            ));
        } else {
            self.line(format!(
                "sum = {};",
                words
                    .iter()
                    .fold("sum".into(), |sum, it| format!("({sum} * 31 + {it})"))
            ));
        }
    }

    /// An `unsigned long` that depends on all of the value, but is the same for every NaN.
    pub fn word(&mut self, ty: Scalar, value: &str) -> String {
        let bits = ty.unsigned();
        let width = ty.bits();
        let fold = if width == 128 {
            " % 0xffffffffffffffc5UL"
        } else {
            ""
        };
        if ty.is_float() {
            self.prelude.insert(format!(
                "static unsigned long bits{width}({ty} x) {{ union {{ {ty} f; {bits} u; }} y = {{x}}; return x == x ? y.u{fold} : 1; }}"
            ));
            format!("bits{width}({value})")
        } else if width == 128 {
            format!("({U64})(({U128}){value}{fold})")
        } else if ty == U64 {
            value.into()
        } else {
            format!("({U64}){value}")
        }
    }
}
