//! Initialisers (C17 6.7.9).
//!
//! [`list`] flattens an initialiser into writes at offsets, of which later ones override earlier
//! ones. For a static object these are then evaluated into its data. For an automatic one they are
//! kept to be run, unless many are constants, when the object is copied from a constant image
//! instead. [`compact`] keeps the writes of a long static table small.

mod compact;
pub mod list;
#[cfg(test)]
mod tests;

use super::constant::{Evaluator, image};
use super::decl::InitialValue;
use super::expr::convert::ConversionSite;
use super::{Checked, Checker};
use crate::tree::{Definition, ExprId, ExprKind, InitAction, InitId, InitItem, Initializer};
use crate::types::{BitRange, Length, Ty, TypeId, TypeKind};
use crate::{Span, ast};
use rustc_hash::FxHashMap;

/// An automatic aggregate with this many constant items is copied from a constant image, if they
/// fill enough of it.
const TEMPLATE_ITEMS: usize = 8;
const TEMPLATE_BYTES_PER_ITEM: u64 = 32;

#[derive(Clone, Copy)]
struct Subobject {
    ty: Ty,
    offset: u64,
    bits: Option<BitRange>,
}

/// The choice of a union's member.
#[derive(Clone, Copy)]
struct Choice {
    offset: u64,
    bytes: u64,
    ty: TypeId,
    member: u64,
    /// It took the place of another.
    is_change: bool,
}

#[derive(Default)]
struct Writes {
    items: Vec<InitItem>,
    /// Everything before this offset is written.
    filled: u64,
    /// Nothing from this offset on is.
    end: u64,
    /// The member that each union was last given.
    unions: FxHashMap<(u64, TypeId), u64>,
    /// Each time that one was given a member, for a range to repeat.
    choices: Vec<Choice>,
    /// They will be evaluated into data, and never run.
    is_static: bool,
}

impl Writes {
    fn new(is_static: bool) -> Writes {
        Writes {
            is_static,
            ..Writes::default()
        }
    }

    /// A union loses its contents when it is given another member.
    fn choose(&mut self, choice: Choice) {
        let before = self
            .unions
            .insert((choice.offset, choice.ty), choice.member);
        let is_change = before.is_some_and(|before| before != choice.member);
        if is_change {
            self.reset(choice.offset, choice.bytes);
        }
        self.choices.push(Choice {
            is_change,
            ..choice
        });
    }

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
    fn flatten(
        &mut self,
        writes: Writes,
        ty: Ty,
        initial: InitialValue,
        span: Span,
    ) -> Checked<(Writes, Ty)> {
        match initial {
            InitialValue::Written(ast::Initializer::List(list)) => {
                self.flatten_list(writes, ty, list, span)
            }
            InitialValue::Written(ast::Initializer::Expr(expr)) => self
                .expr(expr)
                .and_then(|it| self.flatten(writes, ty, InitialValue::Checked(it), span)),
            InitialValue::Checked(value) => {
                self.collect(writes, ty, span, |this, writes, object| {
                    this.write_value(writes, object, value)
                })
            }
        }
    }

    fn flatten_list(
        &mut self,
        writes: Writes,
        ty: Ty,
        list: &ast::InitializerList,
        span: Span,
    ) -> Checked<(Writes, Ty)> {
        self.collect(writes, ty, span, |this, writes, object| {
            this.write_list(writes, object, list)
        })
    }

    fn collect(
        &mut self,
        mut writes: Writes,
        ty: Ty,
        span: Span,
        write: impl FnOnce(&mut Self, &mut Writes, Subobject) -> Checked<u64>,
    ) -> Checked<(Writes, Ty)> {
        let element = self.types().element(ty);
        if self.types().is_variable_array(ty)
            || element.is_some_and(|element| self.types().is_variable_array(element))
        {
            return self.fail(span, "a variable-length array cannot be initialized");
        }
        let length = write(
            self,
            &mut writes,
            Subobject {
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
        initial: InitialValue,
        span: Span,
    ) -> Checked<(Definition, Ty)> {
        let (writes, ty) = self.flatten(Writes::new(true), ty, initial, span)?;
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
        initial: InitialValue,
        span: Span,
    ) -> Checked<(InitId, Ty)> {
        let (writes, ty) = self.flatten(Writes::new(false), ty, initial, span)?;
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
        let writes = Writes::new(self.scopes.at_file_scope());
        let (writes, ty) = self.flatten_list(writes, ty, list, span)?;
        let kind = if writes.is_static {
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
            InitAction::Copy { bytes, .. }
            | InitAction::Bytes { bytes, .. }
            | InitAction::Clear { bytes } => bytes,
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

    /// Gives the length, if the object is an array.
    fn write_value(
        &mut self,
        writes: &mut Writes,
        object: Subobject,
        expr: ExprId,
    ) -> Checked<u64> {
        if let TypeKind::Array(element, length) = self.types().kind(object.ty) {
            return self.write_array(writes, object, element, length, expr);
        }
        let value = self.rvalue(expr)?;
        let value = self.fitted_to_field(value, object.ty, object.bits.map(|bits| bits.width));
        let value = self.convert_implicitly(
            value,
            object.ty,
            ConversionSite::Initialization,
            self.span(expr),
        )?;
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
        object: Subobject,
        element: Ty,
        length: Length,
        expr: ExprId,
    ) -> Checked<u64> {
        let types = self.types();
        let span = self.span(expr);
        let is_byte = |ty: Ty| {
            matches!(types.kind(ty), TypeKind::Int(kind) if kind.bytes() == 1) && !ty.is(Ty::BOOL)
        };
        let (source, given) = match (self.kind(expr), types.kind(self.ty(expr))) {
            (ExprKind::Global(source), TypeKind::Array(unit, Length::Fixed(given)))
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
}
