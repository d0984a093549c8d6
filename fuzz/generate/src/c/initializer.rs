//! Initialisers in braces (C17 6.7.9): designated or by position, with braces left out, and with
//! later items that override earlier ones. None has more items than its object takes.

use super::aggregate::Shape;
use super::scalar::Scalar::{self, Char, I8, U8};
use super::{Writer, odds};
use crate::Feature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duration {
    /// The items are constants.
    Static,
    /// The items have no effects. Only the first member of a union is initialised, since that is
    /// the one that will be read.
    Automatic,
}

impl Writer<'_, '_> {
    pub fn initializer(&mut self, shape: &Shape, duration: Duration) -> String {
        match *shape {
            Shape::Scalar(ty) | Shape::BitField(ty, _) => return self.item(ty, duration),
            Shape::Array(ref element, length @ 1..)
                if matches!(**element, Shape::Scalar(Char | I8 | U8))
                    && self.dice.chance(odds::STRING) =>
            {
                // It may leave no room for the final zero.
                let length = self.dice.within(0..=length);
                return format!("\"{}\"", &"abcdefgh"[..length]);
            }
            _ => {}
        }
        let parts = self.initialized_parts(shape, duration);
        let mut items = Vec::new();
        let mut next = 0;
        let count = if parts.is_empty() {
            0
        } else {
            self.dice.within(1..=parts.len() + 1)
        };
        for _ in 0..count {
            let is_full = next == parts.len() || shape.is_union() && next > 0;
            if self.dice.chance(odds::DESIGNATED) {
                let index = self.designate(shape, "", duration, &mut items);
                next = index.map_or(parts.len(), |index| index + 1);
            } else if !is_full {
                items.extend(self.items(&parts[next].1, duration));
                next += 1;
            }
        }
        let comma = if items.is_empty() {
            ""
        } else {
            self.dice.pick(&["", "", ","])
        };
        format!("{{{}{comma}}}", items.join(", "))
    }

    fn item(&mut self, ty: Scalar, duration: Duration) -> String {
        match duration {
            Duration::Static => self.constant(ty),
            Duration::Automatic => self.leaf(ty),
        }
    }

    /// The items that take the current object past one of its parts.
    fn items(&mut self, shape: &Shape, duration: Duration) -> Vec<String> {
        let needs_braces = shape.holds(Shape::is_empty)
            || !self.has(Feature::IrregularInitializers)
                && shape.holds(Shape::has_unnamed_bit_field);
        if !needs_braces && self.dice.chance(odds::ELIDED_BRACES) {
            return self.unbraced(shape, duration);
        }
        let item = self.initializer(shape, duration);
        // gcc 12 takes a bare string for the array before it, if a designator has led into that
        // one.
        vec![if item.starts_with('"') {
            format!("{{{item}}}")
        } else {
            item
        }]
    }

    /// The first has no braces, or it would be taken for the whole.
    fn unbraced(&mut self, shape: &Shape, duration: Duration) -> Vec<String> {
        let Some((_, first)) = shape.parts().into_iter().next() else {
            return vec![self.initializer(shape, duration)];
        };
        let mut items = self.unbraced(&first, duration);
        items.extend(self.items_after(shape, 0, duration));
        items
    }

    fn items_after(&mut self, shape: &Shape, index: usize, duration: Duration) -> Vec<String> {
        let rest = shape
            .parts()
            .into_iter()
            .skip(index + 1)
            .filter(|_| !shape.is_union());
        rest.flat_map(|(_, part)| self.items(&part, duration))
            .collect()
    }

    /// Adds items that start somewhere in one part. If they reach its end, so that the next item
    /// needs no designator, it returns the part's index.
    fn designate(
        &mut self,
        shape: &Shape,
        outer: &str,
        duration: Duration,
        items: &mut Vec<String>,
    ) -> Option<usize> {
        let parts = self.initialized_parts(shape, duration);
        let index = self.dice.below(parts.len());
        let (designator, part) = &parts[index];
        let path = format!("{outer}{designator}");
        let may_go_on = self.has(Feature::IrregularInitializers);
        // gcc 12 crashes on a range of empty arrays. Of aggregates that are not constant, it refuses a
        // range of arrays, and loses the whole of a struct in one if a member is overridden.
        let is_refused = duration == Duration::Automatic && !part.parts().is_empty();
        let takes_range =
            matches!(shape, Shape::Array(..)) && !is_refused && !part.holds(Shape::is_empty);
        if takes_range && self.uses(Feature::RangeDesignators, odds::RANGE) {
            let first = self.dice.within(0..=index);
            let value = self.initializer(part, duration);
            items.push(format!("{outer}[{first} ... {index}] = {value}"));
        } else if designator.is_empty()
            || !part.parts().is_empty() && self.dice.chance(odds::DESIGNATED)
        {
            let inner = self
                .designate(part, &path, duration, items)
                .filter(|_| may_go_on)?;
            items.extend(self.items_after(part, inner, duration));
        } else if may_go_on && self.dice.pick(&[true, false]) {
            items.push(format!(
                "{path} = {}",
                self.items(part, duration).join(", ")
            ));
        } else {
            items.push(format!("{path} = {}", self.initializer(part, duration)));
        }
        Some(index)
    }

    fn initialized_parts(&self, shape: &Shape, duration: Duration) -> Vec<(String, Shape)> {
        let mut parts = shape.parts();
        // C does not say what becomes of the bytes of a union's member that another overrides. gcc clears
        // them, but only sometimes if that one is empty.
        let may_override = duration == Duration::Static
            && self.has(Feature::IrregularInitializers)
            && !shape.holds(Shape::is_empty);
        if shape.is_union() && !may_override {
            parts.truncate(1);
        }
        parts
    }
}
