//! Objects: their types and declarations, the places that they bring into scope, and how their values reach the output.

use super::scalar::Scalar::{self, *};
use super::{Writer, odds};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Pointer(Scalar),
    Record(usize),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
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

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub kind: Kind,
}

pub struct Field {
    name: String,
    ty: Scalar,
    kind: Kind,
    length: Option<usize>,
}

pub type Record = Vec<Field>;

impl Place {
    pub fn scalar(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) = self.ty {
            Some(scalar)
        } else {
            None
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Pointer(scalar) => write!(f, "{scalar} *"),
            Type::Record(index) => write!(f, "struct s{index}"),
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
            let (kind, length, suffix) =
                if !ty.is_float() && ty.bits() <= 64 && self.dice.chance(odds::BIT_FIELD) {
                    (
                        Kind::BitField,
                        None,
                        format!(" : {}", self.dice.within(1..=ty.bits())),
                    )
                } else if self.dice.chance(odds::ARRAY_FIELD) {
                    let length = self.dice.within(odds::ARRAY_LENGTH);
                    (
                        Kind::Element(format!("{length}U")),
                        Some(length),
                        format!("[{length}]"),
                    )
                } else {
                    (Kind::Member, None, String::new())
                };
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
            Type::Record(self.records.len())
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
        self.enter(&name, Type::Scalar(ty));
    }

    /// A struct or an array.
    pub fn declare_aggregate(
        &mut self,
        storage: &str,
        prefix: &str,
        value: fn(&mut Self, Scalar) -> String,
    ) {
        let name = self.name(prefix);
        if let Some(ty @ Type::Record(index)) = self
            .record_type()
            .filter(|_| self.dice.pick(&[true, false]))
        {
            let values = self.record_initializer(index, value);
            self.line(format!("{storage}{ty} {name} = {values};"));
            return self.enter(&name, ty);
        }
        let ty = self.scalar_type();
        let length = self.dice.within(odds::ARRAY_LENGTH);
        let given = length - self.dice.below(length.min(2));
        let values = self.list(given, |writer| value(writer, ty));
        self.line(format!("{storage}{ty} {name}[{length}] = {{{values}}};"));
        self.places.push(Place {
            text: name,
            ty: Type::Scalar(ty),
            kind: Kind::Element(format!("{length}U")),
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
    pub fn declare(&mut self, ty: Type, value: &str) -> String {
        let name = self.name("v");
        self.line(format!("{ty} {name} = {value};"));
        self.enter(&name, ty);
        name
    }

    /// Brings a variable and its parts into scope.
    pub fn enter(&mut self, name: &str, ty: Type) {
        match ty {
            Type::Scalar(_) => self.places.push(Place {
                text: name.into(),
                ty,
                kind: Kind::Plain,
            }),
            Type::Pointer(to) => {
                self.places.push(Place {
                    text: format!("(*{name})"),
                    ty: Type::Scalar(to),
                    kind: Kind::Plain,
                });
            }
            Type::Record(index) => {
                self.places.push(Place {
                    text: name.into(),
                    ty,
                    kind: Kind::Plain,
                });
                self.places
                    .extend(self.records[index].iter().map(|field| Place {
                        text: format!("{name}.{}", field.name),
                        ty: Type::Scalar(field.ty),
                        kind: field.kind.clone(),
                    }));
            }
        }
    }

    pub fn enter_counter(&mut self, name: &str) {
        self.places.push(Place {
            text: name.into(),
            ty: Type::Scalar(I32),
            kind: Kind::Counter,
        });
    }

    /// The later of two draws, since locals make more work for the passes than globals. It is seldom the same twice
    /// running, since `x < x` tests little.
    pub fn place(&mut self, suits: impl Fn(&Place) -> bool) -> Option<Place> {
        let mut suitable: Vec<usize> = (0..self.places.len())
            .filter(|&index| suits(&self.places[index]))
            .collect();
        if suitable.len() > 1 && !self.dice.chance(odds::SAME_PLACE) {
            suitable.retain(|&index| index != self.context.recent);
        }
        self.context.recent = self
            .dice
            .pick_any(&suitable)?
            .max(self.dice.pick(&suitable));
        Some(self.places[self.context.recent].clone())
    }

    pub fn lvalue(&mut self, place: &Place) -> String {
        let Kind::Element(length) = &place.kind else {
            return place.text.clone();
        };
        let is_index = |it: &Place| {
            it.scalar().is_some_and(|ty| !ty.is_float()) && !matches!(it.kind, Kind::Element(_))
        };
        match self.place(is_index) {
            Some(index) => format!("{}[(unsigned){} % {length}]", place.text, index.text),
            None => format!("{}[0]", place.text),
        }
    }

    /// A bit-field is cast, since the type that it is promoted to depends on its width and on the compiler.
    pub fn read(&mut self, place: &Place) -> String {
        let lvalue = self.lvalue(place);
        if place.kind == Kind::BitField {
            format!("({}){lvalue}", place.ty)
        } else {
            lvalue
        }
    }

    pub fn value(&mut self, ty: Type) -> String {
        match ty {
            Type::Scalar(scalar) => self.operand(scalar),
            Type::Pointer(to) => {
                match self.place(|it| it.scalar() == Some(to) && it.kind == Kind::Plain) {
                    Some(place) => format!("&{}", place.text),
                    None => format!("&({to}){{{}}}", self.leaf(to)),
                }
            }
            Type::Record(index) => match self.place(|it| it.ty == ty) {
                Some(place) => place.text,
                None => format!("({ty}){}", self.record_initializer(index, Self::leaf)),
            },
        }
    }

    /// Observes every scalar from this one on. An array is sampled.
    pub fn observe_from(&mut self, first: usize) {
        let mut words = Vec::new();
        let places = self.places[first..].to_vec();
        for place in places.iter().filter(|place| place.kind != Kind::Counter) {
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
        if self.context.may_call() && self.dice.chance(odds::PRINTED) {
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
