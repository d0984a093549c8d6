//! Random structs, unions and arrays, with all that bears on their layout.

use super::data::{CType, Lvalue, LvalueKind};
use super::initializer::Duration;
use super::scalar::Scalar;
use super::{Writer, odds};
use crate::Feature;
use std::rc::Rc;

#[derive(Clone)]
pub enum Shape {
    Scalar(Scalar),
    /// With its width.
    BitField(Scalar, usize),
    Array(Rc<Shape>, usize),
    Composite(Rc<Composite>),
}

/// A struct or a union.
pub struct Composite {
    /// Its tag or, if it is an anonymous member, its whole definition.
    pub specifier: String,
    pub is_union: bool,
    pub has_unnamed_bit_field: bool,
    /// Those that take initialisers, each with its designator. An anonymous one has an empty one.
    pub members: Vec<(String, Shape)>,
}

impl Shape {
    /// The members or elements, each with its designator.
    pub fn parts(&self) -> Vec<(String, Shape)> {
        match self {
            Shape::Scalar(_) | Shape::BitField(..) => Vec::new(),
            Shape::Array(element, length) => (0..*length)
                .map(|index| (format!("[{index}]"), (**element).clone()))
                .collect(),
            Shape::Composite(composite) => composite.members.clone(),
        }
    }

    pub fn is_union(&self) -> bool {
        matches!(self, Shape::Composite(composite) if composite.is_union)
    }

    /// Whether it is an aggregate without parts.
    pub fn is_empty(&self) -> bool {
        matches!(self, Shape::Array(..) | Shape::Composite(_)) && self.parts().is_empty()
    }

    pub fn has_unnamed_bit_field(&self) -> bool {
        matches!(self, Shape::Composite(composite) if composite.has_unnamed_bit_field)
    }

    /// Whether the test holds of it, or of a part at any depth.
    pub fn holds(&self, test: fn(&Shape) -> bool) -> bool {
        test(self) || self.parts().iter().any(|(_, part)| part.holds(test))
    }

    /// The scalars of an object, taking the first member of each union.
    pub fn scalars(&self, object: &str) -> Vec<Lvalue> {
        let (ty, kind) = match *self {
            Shape::Scalar(ty) => (ty, LvalueKind::Member),
            Shape::BitField(ty, width) => (ty, LvalueKind::BitField(width)),
            _ => {
                let count = if self.is_union() { 1 } else { usize::MAX };
                let parts = self.parts().into_iter().take(count);
                return parts
                    .flat_map(|(path, part)| part.scalars(&format!("{object}{path}")))
                    .collect();
            }
        };
        vec![Lvalue {
            text: object.into(),
            ty: CType::Scalar(ty),
            kind,
        }]
    }

    pub fn declare(&self, declarator: &str) -> String {
        match self {
            Shape::Scalar(ty) => format!("{ty} {declarator}"),
            Shape::BitField(ty, width) => format!("{ty} {declarator} : {width}"),
            Shape::Array(element, length) => element.declare(&format!("{declarator}[{length}]")),
            Shape::Composite(composite) => format!("{} {declarator}", composite.specifier),
        }
    }
}

impl Writer<'_, '_> {
    /// Defines a struct or a union at file scope. Others may nest in it to this depth.
    pub fn define_composite(&mut self, depth: usize) -> Shape {
        let tag = self.name("s");
        let composite = self.composite(&tag, depth);
        let keyword = if composite.is_union {
            "union"
        } else {
            "struct"
        };
        let mut definition = format!("{};\n", composite.specifier);
        if self.uses(Feature::PragmaPack, odds::PRAGMA_PACK) {
            let most = 1 << self.dice.below(5);
            let (push, pop) = self.dice.pick(&[("push, ", "pop"), ("", "")]);
            definition = format!("#pragma pack({push}{most})\n{definition}#pragma pack({pop})\n");
        }
        self.hoisted += &definition;
        let specifier = format!("{keyword} {tag}");
        Shape::Composite(Rc::new(Composite {
            specifier,
            ..composite
        }))
    }

    fn composite(&mut self, tag: &str, depth: usize) -> Composite {
        let is_union = self.dice.chance(odds::UNION);
        let is_empty = !tag.is_empty() && self.uses(Feature::EmptyAggregates, odds::EMPTY);
        let counts = if self.facts.is_some() {
            odds::MEMBERS
        } else {
            odds::FIELDS
        };
        let count = if is_empty {
            0
        } else {
            self.dice.within(counts)
        };
        let bit_fields = self.dice.pick(odds::BIT_FIELD_SHARES);
        let mut members = Vec::new();
        let mut body = String::new();
        let mut has_unnamed_bit_field = false;
        for _ in 0..count {
            if self.uses(Feature::BitFields, bit_fields / 3) {
                body += &self.unnamed_bit_field();
                has_unnamed_bit_field = true;
            }
            if depth > 0 && self.uses(Feature::AnonymousMembers, odds::ANONYMOUS) {
                let inner = self.composite("", depth - 1);
                body += &format!(" {};", inner.specifier);
                members.push((String::new(), Shape::Composite(Rc::new(inner))));
                continue;
            }
            let name = self.name("m");
            let shape = if self.uses(Feature::BitFields, bit_fields) {
                self.bit_field()
            } else {
                self.member_shape(depth, is_union)
            };
            body += &format!(
                " {}{};",
                shape.declare(&name),
                self.layout_attributes(odds::MEMBER_ATTRIBUTE)
            );
            members.push((format!(".{name}"), shape));
        }
        if !is_empty && self.uses(Feature::BitFields, bit_fields / 3) {
            body += &self.unnamed_bit_field();
            has_unnamed_bit_field = true;
        }
        let keyword = if is_union { "union" } else { "struct" };
        let attributes = self.layout_attributes(odds::TYPE_ATTRIBUTE);
        let specifier = if self.dice.pick(&[true, false]) {
            format!("{keyword} {tag} {{{body} }}{attributes}")
        } else {
            format!("{keyword}{attributes} {tag} {{{body} }}")
        };
        Composite {
            specifier,
            is_union,
            has_unnamed_bit_field,
            members,
        }
    }

    fn member_shape(&mut self, depth: usize, is_in_union: bool) -> Shape {
        let mut shape = if depth > 0 && self.dice.chance(odds::NESTED) {
            self.define_composite(depth - 1)
        } else {
            Shape::Scalar(self.member_type())
        };
        for _ in 0..=depth.min(1) {
            if self.dice.chance(odds::ARRAY_FIELD) {
                // gcc 12 ignores `{}` for such an array, so an earlier member's bytes would stay.
                let is_empty = !is_in_union && self.uses(Feature::EmptyAggregates, odds::EMPTY);
                let length = if is_empty {
                    0
                } else {
                    self.dice.within(odds::MEMBER_LENGTH)
                };
                shape = Shape::Array(Rc::new(shape), length);
            }
        }
        shape
    }

    /// Narrow types are common, since they leave the others at odd places.
    fn member_type(&mut self) -> Scalar {
        if self.dice.chance(odds::NARROW_MEMBER) {
            self.type_among(odds::NARROW_INTEGERS)
        } else {
            self.any_scalar_type()
        }
    }

    pub fn widest_bit_field(&self, ty: Scalar) -> usize {
        let is_rare = ty.bits() == 64 && self.has(Feature::Packed);
        ty.bits() - usize::from(is_rare && !self.has(Feature::Rarities))
    }

    fn bit_field(&mut self) -> Shape {
        let ty = self.type_among(odds::EVEN_INTEGERS);
        let widest = self.widest_bit_field(ty);
        let any = self.dice.within(1..=widest);
        let edge = self
            .dice
            .pick(&[1, 7, 8, 9, 16, 31, 32, 33, 63, 64, 65, 128]);
        Shape::BitField(ty, self.dice.pick(&[any, any, edge.min(widest)]))
    }

    fn unnamed_bit_field(&mut self) -> String {
        let ty = self.type_among(odds::EVEN_INTEGERS);
        let widest = self.widest_bit_field(ty);
        let any = self.dice.within(1..=widest);
        let width = self.dice.pick(&[0, any]);
        format!(
            " {ty} : {width}{};",
            self.layout_attributes(odds::MEMBER_ATTRIBUTE)
        )
    }

    fn layout_attributes(&mut self, percent: usize) -> String {
        let mut attributes = String::new();
        if self.uses(Feature::Packed, percent) {
            attributes += " __attribute__((packed))";
        }
        if self.uses(Feature::Alignas, percent) {
            attributes += &format!(" __attribute__((aligned({})))", 1 << self.dice.below(6));
        }
        attributes
    }

    /// A local of a new type, some of whose scalars come into scope.
    pub fn declare_nested_aggregate(&mut self) {
        let shape = self.define_composite(1);
        let name = self.declare_initialized("", &shape);
        let scalars = self.some_scalars(&shape, &name);
        self.lvalues.extend(scalars);
    }

    /// Declares a local, and returns its name. Its value may have been through a call.
    pub fn declare_initialized(&mut self, qualifier: &str, shape: &Shape) -> String {
        let name = self.name("v");
        let mut value = self.initializer(shape, Duration::Automatic);
        if self.dice.chance(odds::PASSED) {
            let function = self.name("f");
            let ty = shape.declare("");
            let storage = self.storage(odds::FUNCTION_STORAGE);
            self.hoisted += &format!("{storage}{ty}{function}({ty}x) {{ return x; }}\n");
            value = format!("{function}(({ty}){value})");
        }
        self.line(format!("{qualifier}{} = {value};", shape.declare(&name)));
        name
    }

    /// A run of neighbouring scalars, since a wrong store spoils those.
    pub fn some_scalars(&mut self, shape: &Shape, object: &str) -> Vec<Lvalue> {
        let scalars = shape.scalars(object);
        let first = self
            .dice
            .within(0..=scalars.len().saturating_sub(odds::SAMPLED_SCALARS));
        scalars
            .into_iter()
            .skip(first)
            .take(odds::SAMPLED_SCALARS)
            .collect()
    }
}
