//! Function calls (C17 6.5.2.2).

use super::convert::Purpose;
use super::scope::Binding;
use super::{Checked, Checker};
use crate::Span;
use crate::ast::{self, Ident};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Prototype, Ty};
use smallvec::SmallVec;

pub type Arguments = SmallVec<[ExprId; 6]>;

impl Checker<'_> {
    pub fn call(&mut self, callee: &ast::Expr, args: &[ast::Expr], span: Span) -> Checked {
        if let ast::ExprKind::Ident(name) = callee.kind {
            let (name, binding) = (Ident { name, span: callee.span }, self.scopes.find(name));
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
        let (callee, args) = (self.value(callee), self.arguments(args));
        self.call_with(callee?, args?, span)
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
        let Prototype { result, params, variadic } = prototype.clone();
        let span = if self.program.addressed_global(callee).is_some() { self.span(callee) } else { span };
        if let Some(params) = &params {
            self.require_count(args.len(), params.len(), variadic, span)?;
        }
        if !result.is_void() && !self.types().is_complete(result) {
            return self.fail(span, format!("the function returns the incomplete type '{}'", self.show(result)));
        }
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = match params.as_ref().and_then(|params| params.get(index)) {
                Some(&param) => self.convert_argument(*arg, param, index + 1)?,
                None if self.ty(*arg).is_void() => return self.fail_on(*arg, "an argument cannot have type"),
                None => self.convert(*arg, self.types().promoted_argument(self.promoted_type(*arg))),
            };
        }
        if let &[value] = args.as_slice()
            && self.is_absolute_value(callee)
            && self.ty(value).is(result)
        {
            return Ok(self.absolute_value(value));
        }
        if let Some(length) = self.literal_length(callee, &args).filter(|_| result.is(Ty::ULONG)) {
            return Ok(self.int(length as i128, Ty::ULONG, span));
        }
        if self.program.addressed_global(callee).is_some_and(|id| self.program.globals[id].returns_twice()) {
            // The second return enters the blocks around the call as a jump to a label would.
            self.function.entered_from = 0;
        }
        let args = self.program.add_list(&args);
        Ok(self.node(ExprKind::Call(callee, args), result.unqualified(), span))
    }

    /// The value of `strlen("text")`, which gcc takes for a constant.
    fn literal_length(&self, callee: ExprId, args: &[ExprId]) -> Option<usize> {
        let (id, &[string]) = (self.program.addressed_global(callee)?, args) else { return None };
        let function = &self.program.globals[id];
        let is_the_librarys = || self.options.knows_library() || self.library.get("strlen") == Some(&id);
        let is_strlen =
            function.link_name == "strlen" && !function.internal && !function.is_defined() && is_the_librarys();
        is_strlen.then(|| self.string_value(string)).flatten().map(<[u8]>::len)
    }

    pub fn prototype_of(&self, callee: ExprId) -> Option<&Prototype> {
        self.types().prototype(self.types().pointee(self.ty(callee))?)
    }

    pub fn require_count(&mut self, given: usize, wanted: usize, or_more: bool, span: Span) -> Checked<()> {
        if given == wanted || or_more && given > wanted {
            return Ok(());
        }
        let (amount, bound) = (if given < wanted { "few" } else { "many" }, if or_more { "at least " } else { "" });
        self.fail(span, format!("too {amount} arguments: expected {bound}{wanted}, found {given}"))
    }

    pub fn convert_argument(&mut self, arg: ExprId, param: Ty, number: usize) -> Checked {
        let (types, ty) = (self.types(), self.ty(arg));
        let takes = |member: Ty| match (types.pointee(ty), types.pointee(member)) {
            (_, Some(_)) if self.is_null_constant(arg) => true,
            (Some(from), Some(to)) => from.is_void() || to.is_void() || types.compatible_unqualified(from, to),
            _ => types.compatible_unqualified(ty, member),
        };
        let member = types.transparent_members(param).position(takes);
        if let Some((body, index)) = types.body(param).zip(member) {
            return Ok(self.wrap_in_union(arg, param, body.fields[index]));
        }
        self.convert_implicitly(arg, param, Purpose::Argument(number), self.span(arg))
    }
}
