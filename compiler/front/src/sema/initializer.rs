//! Initialisers (C17 6.7.9), flattened into writes at offsets.

use super::constant::Evaluator;
use super::convert::Purpose;
use super::declaration::Initial;
use super::{Checked, Checker, Reported, image};
use crate::ast::{self, Designator};
use crate::tree::{Definition, ExprId, ExprKind, InitAction, InitId, InitItem, Initializer};
use crate::types::{Bits, Kind, Length, MAX_OBJECT_SIZE, Ty, TypeId};
use crate::{Span, limits};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// An automatic aggregate with this many constant items is copied from a constant image, if they fill enough of it.
const TEMPLATE_ITEMS: usize = 8;
const TEMPLATE_BYTES_PER_ITEM: u64 = 32;

#[derive(Clone, Copy)]
struct Object {
    ty: Ty,
    offset: u64,
    bits: Option<Bits>,
}

/// An aggregate, and the member or element of it that comes next.
#[derive(Clone, Copy)]
struct Position {
    within: Object,
    index: u64,
}

/// From the object that has the braces to the innermost one entered without any.
type Path = SmallVec<[Position; 4]>;

/// For each `[first ... last]` of a designation, its depth in the path and how many elements follow the first.
type Ranges = Vec<(usize, u64)>;

#[derive(Default)]
struct Writes {
    items: Vec<InitItem>,
    /// Everything before this offset is written.
    filled: u64,
    /// Nothing from this offset on is.
    end: u64,
    /// The member that each union was last given.
    unions: FxHashMap<(u64, TypeId), u64>,
}

impl Writes {
    /// A new value for an object wipes out all that it had.
    fn reset(&mut self, offset: u64, bytes: u64) {
        if offset < self.end && bytes > 0 {
            self.items.push(InitItem {
                offset,
                action: InitAction::Clear { bytes },
            });
        }
    }
}

impl Checker<'_> {
    /// The writes, and the type with its length filled in.
    fn flatten(&mut self, ty: Ty, initial: Initial, span: Span) -> Checked<(Writes, Ty)> {
        match initial {
            Initial::Written(ast::Initializer::List(list)) => self.flatten_list(ty, list, span),
            Initial::Written(ast::Initializer::Expr(expr)) => self
                .expr(expr)
                .and_then(|it| self.flatten(ty, Initial::Checked(it), span)),
            Initial::Checked(value) => self.collect(ty, span, |this, writes, object| {
                this.write_value(writes, object, value)
            }),
        }
    }

    fn flatten_list(
        &mut self,
        ty: Ty,
        list: &ast::InitializerList,
        span: Span,
    ) -> Checked<(Writes, Ty)> {
        self.collect(ty, span, |this, writes, object| {
            this.write_list(writes, object, list)
        })
    }

    fn collect(
        &mut self,
        ty: Ty,
        span: Span,
        write: impl FnOnce(&mut Self, &mut Writes, Object) -> Checked<u64>,
    ) -> Checked<(Writes, Ty)> {
        let element = self.types().element(ty);
        if self.types().is_variable_array(ty)
            || element.is_some_and(|element| self.types().is_variable_array(element))
        {
            return self.fail(span, "a variable-length array cannot be initialized");
        }
        let mut writes = Writes::default();
        let length = write(
            self,
            &mut writes,
            Object {
                ty,
                offset: 0,
                bits: None,
            },
        )?;
        match element.filter(|_| self.types().is_unsized_array(ty)) {
            Some(element) => Ok((
                writes,
                self.sized_array(element, Length::Fixed(length), span)?,
            )),
            None => Ok((writes, ty)),
        }
    }

    pub fn static_initializer(
        &mut self,
        ty: Ty,
        initial: Initial,
        span: Span,
    ) -> Checked<(Definition, Ty)> {
        let (writes, ty) = self.flatten(ty, initial, span)?;
        let size = self.types().size(ty).max(writes.end);
        Ok((
            Definition::Data {
                size,
                chunks: self.constant_data(writes)?,
            },
            ty,
        ))
    }

    fn constant_data(&mut self, writes: Writes) -> Checked<Vec<(u64, vouch_ir::Chunk)>> {
        let evaluator = Evaluator {
            reads_objects: true,
            ..self.evaluator()
        };
        image::evaluate(
            evaluator,
            &Initializer {
                items: writes.items,
                has_gaps: true,
            },
        )
        .or_else(|expr| {
            self.fail(
                self.span(expr),
                "the initializer of a static object must be constant",
            )
        })
    }

    pub fn automatic_initializer(
        &mut self,
        ty: Ty,
        initial: Initial,
        span: Span,
    ) -> Checked<(InitId, Ty)> {
        let (writes, ty) = self.flatten(ty, initial, span)?;
        Ok((self.run_time_initializer(writes, ty, span)?, ty))
    }

    fn run_time_initializer(&mut self, writes: Writes, ty: Ty, span: Span) -> Checked<InitId> {
        let size = self.types().size(ty);
        if writes.end > size {
            return self.fail(
                span,
                "only a static object can initialize a flexible array member",
            );
        }
        let mut initializer = Initializer {
            items: writes.items,
            has_gaps: writes.filled < size,
        };
        let stored = |item: &InitItem| {
            if let InitAction::Store { value, .. } = item.action {
                Some(value)
            } else {
                None
            }
        };
        let count = initializer.items.len();
        let is_plain =
            |value| self.program.number(value).is_some() || self.types().is_pointer(self.ty(value));
        if initializer.has_gaps
            && initializer
                .items
                .iter()
                .all(|item| stored(item).and_then(|it| self.program.int(it)) == Some(0))
        {
            initializer.items.clear();
        } else if count >= TEMPLATE_ITEMS
            && size <= count as u64 * TEMPLATE_BYTES_PER_ITEM
            && initializer.items.iter().filter_map(stored).all(is_plain)
            && let Ok(chunks) = image::evaluate(self.evaluator(), &initializer)
        {
            initializer = Initializer {
                items: Vec::new(),
                has_gaps: chunks.is_empty(),
            };
            if !chunks.is_empty() {
                let source = self.anonymous_global("initial", ty, chunks, span);
                self.program.globals[source].read_only = true;
                initializer.items.push(InitItem {
                    offset: 0,
                    action: InitAction::Copy {
                        source,
                        bytes: size,
                    },
                });
            }
        }
        Ok(self.program.initializers.push(initializer))
    }

    /// C17 6.5.2.5.
    pub fn compound_literal(
        &mut self,
        name: &ast::TypeName,
        list: &ast::InitializerList,
        span: Span,
    ) -> Checked {
        let ty = self.aligned_type_name(name)?;
        if !self.types().is_complete(ty) && !self.types().is_unsized_array(ty) {
            return self.fail(
                span,
                format!("a compound literal cannot have type '{}'", self.show(ty)),
            );
        }
        let (writes, ty) = self.flatten_list(ty, list, span)?;
        let kind = if self.scopes.at_file_scope() {
            let chunks = self.constant_data(writes)?;
            ExprKind::Global(self.anonymous_global("literal", ty, chunks, span))
        } else {
            let local = self.hidden_local(ty);
            self.function.scoped_locals.push(local);
            ExprKind::CompoundLiteral(local, self.run_time_initializer(writes, ty, span)?)
        };
        Ok(self.node(kind, ty, span))
    }

    fn bytes_written(&self, item: &InitItem) -> u64 {
        match item.action {
            InitAction::Store {
                bits: Some(bits), ..
            } => bits.bytes.into(),
            InitAction::Store { value, .. } => self.types().size(self.ty(value)),
            InitAction::Copy { bytes, .. } | InitAction::Clear { bytes } => bytes,
        }
    }

    fn record_write(&self, writes: &mut Writes, item: InitItem) {
        let bytes = self.bytes_written(&item);
        let whole = !matches!(item.action, InitAction::Store { bits: Some(_), .. });
        if whole && item.offset <= writes.filled {
            writes.filled = writes.filled.max(item.offset + bytes);
        }
        writes.end = writes.end.max(item.offset + bytes);
        writes.items.push(item);
    }

    /// Whether the expression initialises the whole object, rather than its first member.
    fn fits_whole(&self, object: Object, expr: ExprId) -> bool {
        match self.types().kind(object.ty) {
            Kind::Array(element, _) => {
                self.as_string(expr).is_some() && self.types().is_integer(element)
            }
            Kind::Record(_) => self.ty(expr).is(object.ty),
            _ => true,
        }
    }

    /// Gives the length, if the object is an array.
    fn write_value(&mut self, writes: &mut Writes, object: Object, expr: ExprId) -> Checked<u64> {
        if let Kind::Array(element, length) = self.types().kind(object.ty) {
            return self.write_array(writes, object, element, length, expr);
        }
        let value = self.rvalue(expr)?;
        let value = self.fitted_to_field(value, object.ty, object.bits.map(|bits| bits.width));
        let value =
            self.convert_implicitly(value, object.ty, Purpose::Initialization, self.span(expr))?;
        self.record_write(
            writes,
            InitItem {
                offset: object.offset,
                action: InitAction::Store {
                    value,
                    bits: object.bits,
                },
            },
        );
        Ok(0)
    }

    /// From a string or, as GNU C allows at file scope, a compound literal.
    fn write_array(
        &mut self,
        writes: &mut Writes,
        object: Object,
        element: Ty,
        length: Length,
        expr: ExprId,
    ) -> Checked<u64> {
        let types = self.types();
        let span = self.span(expr);
        let is_byte = |ty: Ty| {
            matches!(types.kind(ty), Kind::Int(kind) if kind.bytes() == 1) && !ty.is(Ty::BOOL)
        };
        let (source, given) = match (self.kind(expr), types.kind(self.ty(expr))) {
            (ExprKind::Global(source), Kind::Array(unit, Length::Fixed(given)))
                if self.program.globals[source].anonymous
                    && (types.compatible_unqualified(unit, element)
                        || is_byte(unit) && is_byte(element)) =>
            {
                (source, given)
            }
            _ => {
                return self.fail(
                    span,
                    format!(
                        "'{}' needs braces or a string of its own kind to initialize it",
                        self.show(object.ty)
                    ),
                );
            }
        };
        let length = if let Length::Fixed(length) = length {
            length
        } else {
            given
        };
        let bytes = length.min(given) * types.size(element);
        writes.reset(object.offset, types.size(object.ty));
        self.record_write(
            writes,
            InitItem {
                offset: object.offset,
                action: InitAction::Copy { source, bytes },
            },
        );
        if given > length + 1 {
            self.sink
                .warning(span, "the string is too long for its array");
        }
        Ok(length)
    }

    /// Gives the length, if the object is an array.
    fn write_list(
        &mut self,
        writes: &mut Writes,
        object: Object,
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
        match list.items.first() {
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
        let mut path: Path = smallvec![Position {
            within: object,
            index: 0
        }];
        let mut length = 0;
        for item in &list.items {
            let first_item = writes.items.len();
            let ranges = self.designate(writes, &mut path, &item.designators)?;
            if self.write_item(writes, &mut path, &item.value)? {
                self.reject_overflow(&writes.items[first_item..], path[0], list.span)?;
                self.repeat_ranges(writes, &mut path, ranges, first_item, list.span)?;
                length = length.max(path[0].index + 1);
                self.step(&mut path);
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

    /// The elements of an inner struct's flexible array member would overlap what follows that struct.
    fn reject_overflow(
        &mut self,
        items: &[InitItem],
        Position { within, index }: Position,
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
        // gcc lets a string do so, except in an array.
        let is_refused = |item: &&InitItem| {
            types.is_array(within.ty) || !matches!(item.action, InitAction::Copy { .. })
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
        object: Object,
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
        if list.items.len() > 1 {
            self.sink
                .warning(list.span, "excess elements in initializer");
            self.check_excess(&list.items[1..])?;
        }
        Ok(length)
    }

    /// Items that have no room are not evaluated, but they must be valid, and may declare names.
    fn check_excess(&mut self, items: &[ast::InitializerItem]) -> Checked<()> {
        items.iter().try_for_each(|item| match &item.value {
            ast::Initializer::Expr(expr) => self.expr(expr).map(|_| ()),
            ast::Initializer::List(inner) => self.check_excess(&inner.items),
        })
    }

    /// Writes one item at the next position, entering aggregates that lack braces. False if there was no room.
    fn write_item(
        &mut self,
        writes: &mut Writes,
        path: &mut Path,
        value: &ast::Initializer,
    ) -> Checked<bool> {
        let mut object = self.next_object(writes, path);
        let span = match (value, object) {
            (ast::Initializer::List(list), Some(object)) => {
                return self.write_list(writes, object, list).map(|_| true);
            }
            (ast::Initializer::List(list), None) => {
                self.check_excess(&list.items).map(|()| list.span)?
            }
            (ast::Initializer::Expr(written), _) => {
                let expr = self.expr(written)?;
                while let Some(within) = object {
                    if self.fits_whole(within, expr) {
                        return self.write_value(writes, within, expr).map(|_| true);
                    }
                    path.push(Position { within, index: 0 });
                    object = self.current(writes, path);
                }
                written.span
            }
        };
        self.sink.warning(span, "excess elements in initializer");
        Ok(false)
    }

    /// Leaves the aggregates that are full.
    fn next_object(&self, writes: &mut Writes, path: &mut Path) -> Option<Object> {
        loop {
            let object = self.current(writes, path);
            if object.is_some() || path.len() == 1 {
                return object;
            }
            path.pop();
            self.step(path);
        }
    }

    /// The object at the innermost position, unless that is past the end. Unnamed bit-fields are skipped.
    fn current(&self, writes: &mut Writes, path: &mut Path) -> Option<Object> {
        let types = self.types();
        let Position { within, index } = path.last_mut()?;
        if let Kind::Array(element, length) = types.kind(within.ty) {
            let offset = within.offset + *index * types.size(element);
            let exists = !matches!(length, Length::Fixed(length) if *index >= length);
            return exists.then_some(Object {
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
        if types.record(within.ty)?.is_union
            && writes
                .unions
                .insert((within.offset, within.ty.id), *index)
                .is_some_and(|before| before != *index)
        {
            writes.reset(within.offset, types.size(within.ty));
        }
        Some(Object {
            ty: field.ty,
            offset: within.offset + field.offset,
            bits: field.bits,
        })
    }

    fn step(&self, path: &mut Path) {
        let Some(Position { within, index }) = path.last_mut() else {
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
        path: &mut Path,
        designators: &[Designator],
    ) -> Checked<Ranges> {
        let mut ranges = Ranges::new();
        if designators.is_empty() {
            return Ok(ranges);
        }
        let mut within = path[0].within;
        path.clear();
        for designator in designators {
            let (first, last) = match designator {
                Designator::Index(index) => (index, None),
                Designator::Range(first, last) => (first, Some(last)),
                Designator::Field(name) => {
                    let mut anonymous = true;
                    while anonymous {
                        let (index, field) = self.field_index(within.ty, *name)?;
                        path.push(Position {
                            within,
                            index: index as u64,
                        });
                        within = self.current(writes, path).ok_or(Reported)?;
                        anonymous = field.name.is_none();
                    }
                    continue;
                }
            };
            let index = self.element_index(within, first)?;
            if let Some(last) = last {
                let more = self.element_index(within, last)?.checked_sub(index);
                ranges.push((
                    path.len(),
                    more.map_or_else(
                        || self.fail(last.span, "the range of elements is empty"),
                        Ok,
                    )?,
                ));
            }
            path.push(Position { within, index });
            within = self.current(writes, path).ok_or(Reported)?;
        }
        Ok(ranges)
    }

    fn element_index(&mut self, array: Object, index: &ast::Expr) -> Checked<u64> {
        let length = match self.types().kind(array.ty) {
            Kind::Array(_, Length::Fixed(length)) => length,
            Kind::Array(element, _) => MAX_OBJECT_SIZE / self.types().size(element).max(1),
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

    /// Repeats the writes from `first_item` on for the other elements of each range, and moves the path to the last.
    fn repeat_ranges(
        &mut self,
        writes: &mut Writes,
        path: &mut Path,
        ranges: Ranges,
        first_item: usize,
        span: Span,
    ) -> Checked<()> {
        for (depth, more) in ranges.into_iter().rev() {
            let stride = self
                .types()
                .element(path[depth].within.ty)
                .map_or(0, |element| self.types().size(element));
            let element = path[depth].within.offset + path[depth].index * stride;
            let is_inside = |item: &InitItem| match item.action {
                InitAction::Clear { bytes } => item.offset >= element && bytes <= stride,
                _ => true,
            };
            let pattern: Vec<_> = writes.items[first_item..]
                .iter()
                .copied()
                .filter(is_inside)
                .collect();
            if more
                .saturating_mul(pattern.len() as u64)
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
                .take_while(|_| !pattern.is_empty())
                .map(|count| count * stride)
            {
                pattern.iter().for_each(|&item| {
                    self.record_write(
                        writes,
                        InitItem {
                            offset: item.offset + shift,
                            ..item
                        },
                    )
                });
            }
            path[depth].index += more;
            path[depth + 1..]
                .iter_mut()
                .for_each(|inner| inner.within.offset += more * stride);
        }
        Ok(())
    }
}
