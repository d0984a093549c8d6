//! Replaces a call of the C library by a cheaper one when its result is unused, as gcc does:
//! `printf("a\n")` becomes `puts("a")`, and `strcpy` of a literal becomes `memcpy`. It is done only
//! when optimising.

use crate::Span;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, GlobalId};
use crate::types::Ty;

impl Checker<'_> {
    /// Something with the same effect as an expression whose value is not used.
    pub fn for_effect(&mut self, value: ExprId) -> Checked {
        let ExprKind::Call(callee, args) = self.kind(value) else {
            return Ok(value);
        };
        let function = self
            .program
            .addressed_global(callee)
            .filter(|&id| self.is_in_library(id));
        let Some(function) =
            function.filter(|_| self.options.optimize || self.options.optimize_size)
        else {
            return Ok(value);
        };
        let args = self.program.list(args).to_vec();
        let span = self.span(value);
        let replacement = match (self.program.globals[function].link_name.as_str(), &args[..]) {
            ("printf", &[format, ref rest @ ..]) => self.plain_output(format, rest, None, span),
            ("fprintf", &[stream, format, ref rest @ ..]) => {
                self.plain_output(format, rest, Some(stream), span)
            }
            ("strcpy", &[to, from]) => {
                self.string_value(from)
                    .map(|text| text.len() + 1)
                    .map(|length| {
                        (
                            "memcpy",
                            vec![to, from, self.int(length as i128, Ty::ULONG, span)],
                        )
                    })
            }
            _ => None,
        };
        match replacement.and_then(|(name, args)| Some((self.declared_in_library(name)?, args))) {
            Some((function, args)) => {
                let callee = self.function_pointer(function, span);
                self.call_with(callee, args.into(), span)
            }
            None => Ok(value),
        }
    }

    fn is_in_library(&self, function: GlobalId) -> bool {
        let global = &self.program.globals[function];
        self.options.knows_library()
            && !global.internal
            && !global.is_defined()
            && !global.attributes.weak
    }

    /// The function of this name, if a header has declared it: otherwise the name is the program's
    /// to use.
    fn declared_in_library(&mut self, name: &str) -> Option<GlobalId> {
        let Binding::Global(declared) = self.scopes.find(self.names.find(name)?)? else {
            return None;
        };
        let global = &self.program.globals[declared];
        let is_the_one = self.is_in_library(declared)
            && global.link_name == name
            && self.types().is_function(global.ty);
        is_the_one.then(|| self.library_function(name, self.program.globals[declared].span))?
    }

    /// The call that prints a format which needs no formatting.
    fn plain_output(
        &mut self,
        format: ExprId,
        args: &[ExprId],
        stream: Option<ExprId>,
        span: Span,
    ) -> Option<(&'static str, Vec<ExprId>)> {
        let text = self.string_value(format)?.to_vec();
        let is_string = |arg: ExprId| {
            self.types()
                .pointee(self.ty(arg))
                .is_some_and(|target| target.is(Ty::CHAR))
        };
        let put_character = if stream.is_some() { "fputc" } else { "putchar" };
        let (name, arg) = match (&text[..], args, stream) {
            (b"%c", &[character], _) if self.ty(character).is(Ty::INT) => {
                (put_character, character)
            }
            (b"%s\n", &[string], None) if is_string(string) => ("puts", string),
            (b"%s", &[string], Some(_)) if is_string(string) => ("fputs", string),
            _ if text.contains(&b'%') || !args.is_empty() => return None,
            (&[character], ..) => (put_character, self.int(character.into(), Ty::INT, span)),
            ([_, ..], _, Some(_)) => ("fputs", format),
            ([line @ .., b'\n'], ..) => {
                let line = self.string(Ty::CHAR, line.to_vec(), span);
                ("puts", self.address_as(line, Ty::CHAR))
            }
            _ => return None,
        };
        Some((name, [arg].into_iter().chain(stream).collect()))
    }
}
