//! Walks an initialiser in braces, with its designators and the braces that it leaves out.
//!
//! The standard's *current object* is a stack of cursors, from the object that has the braces down
//! to the innermost aggregate that was entered without any. A designator rebuilds the stack. An
//! expression that does not fit the next subobject pushes a cursor into it, and a full aggregate is
//! popped:
//!
//! ```c
//! struct { int a[2]; int b; } s = { 1, 2, 3 };  // 1 enters s.a, and 3 finds it full and leaves
//! ```

use super::{Choice, Subobject, Writes};
use crate::ast::{self, Designator};
use crate::sema::{Checked, Checker, Reported};
use crate::tree::{ExprId, InitAction, InitItem};
use crate::types::{Length, MAX_OBJECT_SIZE, TypeKind};
use crate::{Span, limits};
use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;

/// An aggregate, and the member or element of it that comes next.
#[derive(Clone, Copy)]
struct Cursor {
    within: Subobject,
    index: u64,
}

/// From the object that has the braces to the innermost one entered without any.
type CursorStack = SmallVec<[Cursor; 4]>;

/// For each `[first ... last]` of a designation, its depth in the path and how many elements follow
/// the first.
type Ranges = Vec<(usize, u64)>;

impl Checker<'_> {
    /// Whether the expression initialises the whole object, rather than its first member.
    fn fits_whole(&self, object: Subobject, expr: ExprId) -> bool {
        match self.types().kind(object.ty) {
            TypeKind::Array(element, _) => {
                self.as_string(expr).is_some() && self.types().is_integer(element)
            }
            TypeKind::Record(_) => self.ty(expr).is(object.ty),
            _ => true,
        }
    }

    /// Gives the length, if the object is an array.
    pub(super) fn write_list(
        &mut self,
        writes: &mut Writes,
        object: Subobject,
        list: &ast::InitializerList,
    ) -> Checked<u64> {
        let is_text = |value: &ast::Initializer| {
            matches!(
                value,
                ast::Initializer::Expr(ast::Expr {
                    kind: ast::ExprKind::String(_),
                    ..
                })
            ) && self
                .types()
                .element(object.ty)
                .is_some_and(|element| self.types().is_integer(element))
        };
        let mut batches = list.batches().peekable();
        match batches.peek().and_then(|batch| batch.first()) {
            Some(first)
                if !self.types().is_aggregate(object.ty)
                    || first.designators.is_empty() && is_text(&first.value) =>
            {
                return self.write_braced_value(writes, object, first, list);
            }
            None if !self.types().is_aggregate(object.ty) => {
                return self.fail(list.span, "empty initializer for a scalar");
            }
            _ => {}
        }
        writes.reset(object.offset, self.types().size(object.ty));
        let mut cursors: CursorStack = smallvec![Cursor {
            within: object,
            index: 0
        }];
        let mut length = 0;
        for batch in batches {
            let mark = self.mark(writes);
            for item in batch.iter() {
                let first_item = writes.items.len();
                let first_choice = writes.choices.len();
                let ranges = self.designate(writes, &mut cursors, &item.designators)?;
                if self.write_item(writes, &mut cursors, &item.value)? {
                    self.reject_overflow(&writes.items[first_item..], cursors[0], list.span)?;
                    self.repeat_ranges(
                        writes,
                        &mut cursors,
                        ranges,
                        [first_item, first_choice],
                        list.span,
                    )?;
                    length = length.max(cursors[0].index + 1);
                    self.step(&mut cursors);
                }
            }
            if writes.is_static && matches!(batch, Cow::Owned(_)) {
                self.compact(writes, mark);
            }
        }
        if let Some(element) = self
            .types()
            .element(object.ty)
            .filter(|_| self.types().is_unsized_array(object.ty))
        {
            writes.end = writes
                .end
                .max(object.offset + length * self.types().size(element));
        }
        Ok(length)
    }

    /// The elements of an inner struct's flexible array member would overlap what follows that
    /// struct.
    fn reject_overflow(
        &mut self,
        items: &[InitItem],
        Cursor { within, index }: Cursor,
        span: Span,
    ) -> Checked<()> {
        let types = self.types();
        let (ty, offset) = match (types.element(within.ty), types.body(within.ty)) {
            (Some(element), _) => (element, index * types.size(element)),
            (_, Some(body)) if let Some(field) = body.fields.get(index as usize) => {
                (field.ty, field.offset)
            }
            _ => return Ok(()),
        };
        let is_beyond = |item: &InitItem| {
            item.offset + self.bytes_written(item) > within.offset + offset + types.size(ty)
        };
        let is_refused = |item: &&InitItem| match item.action {
            // The choice of a union's member clears the whole union.
            InitAction::Clear { .. } => false,
            // gcc lets a string do so, except in an array.
            InitAction::Copy { .. } => types.is_array(within.ty),
            InitAction::Store { .. } | InitAction::Bytes { .. } => true,
        };
        if types.body(ty).is_some() && items.last().filter(is_refused).is_some_and(is_beyond) {
            return self.fail(
                span,
                "a flexible array member cannot be initialized inside another object",
            );
        }
        Ok(())
    }

    fn write_braced_value(
        &mut self,
        writes: &mut Writes,
        object: Subobject,
        item: &ast::InitializerItem,
        list: &ast::InitializerList,
    ) -> Checked<u64> {
        if !item.designators.is_empty() {
            return self.fail(
                list.span,
                format!("'{}' has no parts to designate", self.show(object.ty)),
            );
        }
        let length = match &item.value {
            ast::Initializer::Expr(expr) => self
                .expr(expr)
                .and_then(|expr| self.write_value(writes, object, expr)),
            ast::Initializer::List(inner) => self.write_list(writes, object, inner),
        }?;
        if list.batches().map(|batch| batch.len()).sum::<usize>() > 1 {
            self.sink
                .warning(list.span, "excess elements in initializer");
            self.check_excess(list, 1)?;
        }
        Ok(length)
    }

    /// The items after the first `used` have no room. They are not evaluated, but they must be
    /// valid, and may declare names.
    fn check_excess(&mut self, list: &ast::InitializerList, mut used: usize) -> Checked<()> {
        for batch in list.batches() {
            for item in &batch[std::mem::take(&mut used)..] {
                match &item.value {
                    ast::Initializer::Expr(expr) => _ = self.expr(expr)?,
                    ast::Initializer::List(inner) => self.check_excess(inner, 0)?,
                }
            }
        }
        Ok(())
    }

    /// Writes one item at the next position, entering aggregates that lack braces. False if there
    /// was no room.
    fn write_item(
        &mut self,
        writes: &mut Writes,
        cursors: &mut CursorStack,
        value: &ast::Initializer,
    ) -> Checked<bool> {
        let mut object = self.next_object(writes, cursors);
        let span = match (value, object) {
            (ast::Initializer::List(list), Some(object)) => {
                return self.write_list(writes, object, list).map(|_| true);
            }
            (ast::Initializer::List(list), None) => {
                self.check_excess(list, 0).map(|()| list.span)?
            }
            (ast::Initializer::Expr(written), _) => {
                let expr = self.expr(written)?;
                while let Some(within) = object {
                    if self.fits_whole(within, expr) {
                        return self.write_value(writes, within, expr).map(|_| true);
                    }
                    cursors.push(Cursor { within, index: 0 });
                    object = self.current(writes, cursors);
                }
                written.span
            }
        };
        self.sink.warning(span, "excess elements in initializer");
        Ok(false)
    }

    /// Leaves the aggregates that are full.
    fn next_object(&self, writes: &mut Writes, cursors: &mut CursorStack) -> Option<Subobject> {
        loop {
            let object = self.current(writes, cursors);
            if object.is_some() || cursors.len() == 1 {
                return object;
            }
            cursors.pop();
            self.step(cursors);
        }
    }

    /// The object at the innermost position, unless that is past the end. Unnamed bit-fields are
    /// skipped.
    fn current(&self, writes: &mut Writes, cursors: &mut CursorStack) -> Option<Subobject> {
        let types = self.types();
        let Cursor { within, index } = cursors.last_mut()?;
        if let TypeKind::Array(element, length) = types.kind(within.ty) {
            let offset = within.offset + *index * types.size(element);
            let exists = !matches!(length, Length::Fixed(length) if *index >= length);
            return exists.then_some(Subobject {
                ty: element,
                offset,
                bits: None,
            });
        }
        let fields = types.body(within.ty)?.fields.iter().skip(*index as usize);
        let (skipped, field) = fields
            .enumerate()
            .find(|(_, field)| field.name.is_some() || field.bits.is_none())?;
        *index += skipped as u64;
        if types.record(within.ty)?.is_union {
            writes.choose(Choice {
                offset: within.offset,
                bytes: types.size(within.ty),
                ty: within.ty.id,
                member: *index,
                is_change: false,
            });
        }
        Some(Subobject {
            ty: field.ty,
            offset: within.offset + field.offset,
            bits: field.bits,
        })
    }

    fn step(&self, cursors: &mut CursorStack) {
        let Some(Cursor { within, index }) = cursors.last_mut() else {
            return;
        };
        let is_union = self
            .types()
            .record(within.ty)
            .is_some_and(|record| record.is_union);
        *index = if is_union {
            u32::MAX.into()
        } else {
            *index + 1
        };
    }

    fn designate(
        &mut self,
        writes: &mut Writes,
        cursors: &mut CursorStack,
        designators: &[Designator],
    ) -> Checked<Ranges> {
        let mut ranges = Ranges::new();
        if designators.is_empty() {
            return Ok(ranges);
        }
        let mut within = cursors[0].within;
        cursors.clear();
        for designator in designators {
            let (first, last) = match designator {
                Designator::Index(index) => (index, None),
                Designator::Range(first, last) => (first, Some(last)),
                Designator::Field(name) => {
                    let mut anonymous = true;
                    while anonymous {
                        let (index, field) = self.field_index(within.ty, *name)?;
                        cursors.push(Cursor {
                            within,
                            index: index as u64,
                        });
                        within = self.current(writes, cursors).ok_or(Reported)?;
                        anonymous = field.name.is_none();
                    }
                    continue;
                }
            };
            let index = self.element_index(within, first)?;
            if let Some(last) = last {
                let more = self.element_index(within, last)?.checked_sub(index);
                ranges.push((
                    cursors.len(),
                    more.map_or_else(
                        || self.fail(last.span, "the range of elements is empty"),
                        Ok,
                    )?,
                ));
            }
            cursors.push(Cursor { within, index });
            within = self.current(writes, cursors).ok_or(Reported)?;
        }
        Ok(ranges)
    }

    fn element_index(&mut self, array: Subobject, index: &ast::Expr) -> Checked<u64> {
        let length = match self.types().kind(array.ty) {
            TypeKind::Array(_, Length::Fixed(length)) => length,
            TypeKind::Array(element, _) => MAX_OBJECT_SIZE / self.types().size(element).max(1),
            _ => {
                return self.fail(
                    index.span,
                    format!(
                        "'{}' is not an array, so it has no index",
                        self.show(array.ty)
                    ),
                );
            }
        };
        match u64::try_from(self.integer_constant(index, "an index in an initializer")?) {
            Ok(value) if value < length => Ok(value),
            _ => self.fail(index.span, "the index is outside the array"),
        }
    }

    /// Repeats the writes from `first_item` on for the other elements of each range, and moves the
    /// path to the last.
    fn repeat_ranges(
        &mut self,
        writes: &mut Writes,
        cursors: &mut CursorStack,
        ranges: Ranges,
        [first_item, first_choice]: [usize; 2],
        span: Span,
    ) -> Checked<()> {
        if ranges.is_empty() {
            return Ok(());
        }
        // Whether a union is wiped on the way to the value depends on what each element had.
        let mut pattern = writes.items[first_item..].to_vec();
        for choice in writes.choices[first_choice..]
            .iter()
            .filter(|it| it.is_change)
        {
            let mut leading = pattern.iter().map_while(|item| match item.action {
                InitAction::Clear { bytes } => Some((item.offset, bytes)),
                _ => None,
            });
            if let Some(at) = leading.position(|it| it == (choice.offset, choice.bytes)) {
                pattern.remove(at);
            }
        }
        for (depth, more) in ranges.into_iter().rev() {
            let stride = self
                .types()
                .element(cursors[depth].within.ty)
                .map_or(0, |element| self.types().size(element));
            let element = cursors[depth].within.offset + cursors[depth].index * stride;
            let is_inside = |choice: &&Choice| choice.offset >= element && choice.bytes <= stride;
            let choices = Vec::from_iter(
                writes.choices[first_choice..]
                    .iter()
                    .filter(is_inside)
                    .copied(),
            );
            let length = pattern.len();
            let each = length.max(choices.len()) as u64;
            if more
                .saturating_mul(each)
                .saturating_add(writes.items.len() as u64)
                > limits::REPEATED_ITEMS
            {
                return self.fail(
                    span,
                    format!(
                        "the ranges initialize more than {} items",
                        limits::REPEATED_ITEMS
                    ),
                );
            }
            for shift in (1..=more)
                .take_while(|_| each > 0)
                .map(|count| count * stride)
            {
                for &choice in &choices {
                    writes.choose(Choice {
                        offset: choice.offset + shift,
                        ..choice
                    });
                }
                for at in 0..length {
                    let item = InitItem {
                        offset: pattern[at].offset + shift,
                        ..pattern[at]
                    };
                    self.record_write(writes, item);
                    pattern.push(item);
                }
            }
            cursors[depth].index += more;
            cursors[depth + 1..]
                .iter_mut()
                .for_each(|inner| inner.within.offset += more * stride);
        }
        Ok(())
    }
}
