//! Function calls (C17 6.5.2.2).

use super::convert::ConversionSite;
use crate::Span;
use crate::ast::{self, Ident};
use crate::sema::constant::constancy::Constancy;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::{CleanupScopeId, ExprId, ExprKind, Global, OnExit};
use crate::types::{Prototype, Ty};
use smallvec::SmallVec;

pub type Arguments = SmallVec<[ExprId; 6]>;

/// How many arguments a function takes.
pub enum Arity {
    Exactly(usize),
    AtLeast(usize),
}

impl Checker<'_> {
    pub fn call(&mut self, callee: &ast::Expr, args: &[ast::Expr], span: Span) -> Checked {
        if let ast::ExprKind::Ident(name) = callee.kind {
            let binding = self.scopes.find(name);
            let name = Ident {
                name,
                span: callee.span,
            };
            let may_be_builtin = match binding {
                Some(Binding::Global(global)) => !self.program.globals[global].is_defined(),
                binding => binding.is_none(),
            };

            if may_be_builtin && let Some(result) = self.builtin(name, args) {
                return result;
            }
            if binding.is_none() {
                self.declare_implicitly(name)?;
            }
        }
        let callee = self.value(callee);
        let args = self.arguments(args);
        let result = self.call_with(callee?, args?, span)?;
        // Only under its `__builtin_` name does a call that folds count as a constant expression.
        Ok(self.with_constancy(result, Constancy::Variable))
    }

    /// Checks them all, even after an error.
    pub fn arguments(&mut self, args: &[ast::Expr]) -> Checked<Arguments> {
        let checked: SmallVec<[Checked; 6]> = args.iter().map(|arg| self.value(arg)).collect();
        checked.into_iter().collect()
    }

    pub fn call_with(&mut self, callee: ExprId, mut args: Arguments, span: Span) -> Checked {
        let Some(prototype) = self.prototype_of(callee) else {
            return self.fail_on(callee, "only a function can be called, not");
        };
        let Prototype {
            result,
            params,
            variadic,
        } = prototype.clone();
        let span = if self.program.addressed_global(callee).is_some() {
            self.span(callee)
        } else {
            span
        };
        if let Some(params) = &params {
            let arity = if variadic {
                Arity::AtLeast
            } else {
                Arity::Exactly
            };
            self.require_count(args.len(), arity(params.len()), span)?;
        }
        if !result.is_void() && !self.types().is_complete(result) {
            return self.fail(
                span,
                format!(
                    "the function returns the incomplete type '{}'",
                    self.show(result)
                ),
            );
        }
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = match params.as_ref().and_then(|params| params.get(index)) {
                Some(&param) => self.convert_argument(*arg, param, index + 1)?,
                None if self.ty(*arg).is_void() => {
                    return self.fail_on(*arg, "an argument cannot have type");
                }
                None => self.convert(
                    *arg,
                    self.types().promoted_argument(self.promoted_type(*arg)),
                ),
            };
        }
        self.check_format(callee, &args);
        self.refuse_unwinding_past_cleanup(callee, span)?;
        if let &[value] = args.as_slice()
            && self.is_absolute_value(callee)
            && self.ty(value).is(result)
        {
            return Ok(self.absolute_value(value));
        }
        if let Some(value) = self
            .on_literals(callee, &args)
            .filter(|_| self.types().is_integer(result))
        {
            return Ok(self.int(value, result.unqualified(), span));
        }
        if self
            .program
            .addressed_global(callee)
            .is_some_and(|id| self.program.globals[id].returns_twice())
        {
            // The second return enters the blocks around the call as a jump to a label would.
            self.function.entered_from = 0;
        }
        let args = self.program.add_list(&args);
        Ok(self.node(ExprKind::Call(callee, args), result.unqualified(), span))
    }

    /// We make no landing pads, so a cleanup would not run as `-fexceptions` says that it must.
    fn refuse_unwinding_past_cleanup(&mut self, callee: ExprId, span: Span) -> Checked<()> {
        let function = self
            .program
            .addressed_global(callee)
            .map(|id| &self.program.globals[id]);
        let never_throws =
            |function: &Global| function.attributes.never_throws || function.name.is_none();
        if !self.options.exceptions || function.is_some_and(never_throws) {
            return Ok(());
        }
        let scopes = &self.program.cleanup_scopes;
        let outwards =
            |&id: &CleanupScopeId| (id != CleanupScopeId::ROOT).then(|| scopes[id].parent);
        let mut open = std::iter::successors(Some(self.function.cleanup_scope), outwards);
        if open.any(|id| matches!(scopes[id].on_exit, OnExit::Cleanup(_))) {
            return self.fail(span, "with -fexceptions, a call that may unwind past a variable with 'cleanup' is not supported");
        }
        Ok(())
    }

    /// The value of a call that measures or compares string literals, which gcc takes for a
    /// constant.
    fn on_literals(&self, callee: ExprId, args: &[ExprId]) -> Option<i128> {
        let id = self.program.addressed_global(callee)?;
        let function = &self.program.globals[id];
        let name = function.link_name.as_str();
        let prefix = |string, count| {
            let count = usize::try_from(self.program.int(count)?).ok()?;
            self.string_value(string)
                .map(|text| &text[..count.min(text.len())])
        };
        let value = match (name, args) {
            ("strlen", &[string]) => self.string_value(string)?.len() as i128,
            ("strcmp", &[a, b]) => self.string_value(a)?.cmp(self.string_value(b)?) as i128,
            ("strncmp", &[a, b, count]) => prefix(a, count)?.cmp(prefix(b, count)?) as i128,
            ("memcmp", &[a, b, count]) => {
                let a = prefix(a, count)?;
                let b = prefix(b, count)?;
                // Up to the first zero, it is `strncmp`.
                (self.program.int(count)? <= a.len().min(b.len()) as i128 + 1)
                    .then(|| a.cmp(b) as i128)?
            }
            _ => return None,
        };
        let is_the_librarys = self.options.knows_library() || self.library.get(name) == Some(&id);
        (is_the_librarys && !function.internal && !function.is_defined()).then_some(value)
    }

    pub fn prototype_of(&self, callee: ExprId) -> Option<&Prototype> {
        self.types()
            .prototype(self.types().pointee(self.ty(callee))?)
    }

    pub fn require_count(&mut self, given: usize, wanted: Arity, span: Span) -> Checked<()> {
        let (wanted, bound) = match wanted {
            Arity::Exactly(wanted) if given != wanted => (wanted, ""),
            Arity::AtLeast(wanted) if given < wanted => (wanted, "at least "),
            _ => return Ok(()),
        };
        let amount = if given < wanted { "few" } else { "many" };

        self.fail(
            span,
            format!("too {amount} arguments: expected {bound}{wanted}, found {given}"),
        )
    }

    pub fn convert_argument(&mut self, arg: ExprId, param: Ty, number: usize) -> Checked {
        let types = self.types();
        let ty = self.ty(arg);
        let takes = |member: Ty| match (types.pointee(ty), types.pointee(member)) {
            (_, Some(_)) if self.is_null_constant(arg) => true,
            (Some(from), Some(to)) => {
                from.is_void() || to.is_void() || types.compatible_unqualified(from, to)
            }
            _ => types.compatible_unqualified(ty, member),
        };
        let member = types.transparent_members(param).position(takes);
        if let Some((body, index)) = types.body(param).zip(member) {
            return Ok(self.wrap_in_union(arg, param, body.fields[index]));
        }
        self.convert_implicitly(arg, param, ConversionSite::Argument(number), self.span(arg))
    }
}
