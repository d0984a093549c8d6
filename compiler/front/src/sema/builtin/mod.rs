//! Calls of gcc's builtin functions. This file finds a builtin by its name and handles the simple
//! ones. Most expand to ordinary nodes of the typed tree, so lowering and the passes need not know
//! them.

pub mod atomic;
pub mod float;
pub mod generic;
pub mod int;
pub mod library;
mod object_size;
pub mod overflow;

use super::constant::Constant;
use super::{Checked, Checker};
use crate::Span;
use crate::ast::{self, BinaryOp, Ident};
use crate::tree::{Definition, ExprId, ExprKind, Intrinsic};
use crate::types::{Ty, TypeKind};
use atomic::AtomicBuiltin;
use float::FloatBuiltin;
use int::IntBuiltin;
use vouch_ir::Chunk;

#[derive(Clone, Copy)]
enum Builtin {
    Atomic(AtomicBuiltin),
    Float(FloatBuiltin),
    Int(IntBuiltin),
    Library,
    TypeGeneric,
    ClearCache,
    VaStart,
    VaEnd,
    VaCopy,
    /// Its value is its first argument, in this type.
    Hint(Ty),
    AssumeAligned,
    Prefetch,
    ConstantP,
    ObjectSize {
        is_dynamic: bool,
    },
    ClassifyType,
    Alloca,
    /// It takes no arguments.
    Stop(Intrinsic),
    /// It takes a number of frames.
    Frame(Intrinsic),
    Line,
    File,
    Function,
}

/// Those that the parser knows, since they take types.
const KEYWORDS: [&str; 4] = ["va_arg", "offsetof", "types_compatible_p", "choose_expr"];

pub fn has_builtin(name: &str) -> bool {
    lookup(name).is_some()
        || name
            .strip_prefix("__builtin_")
            .is_some_and(|name| KEYWORDS.contains(&name))
}

fn lookup(name: &str) -> Option<Builtin> {
    let Some(name) = name.strip_prefix("__builtin_") else {
        return atomic::lookup(name).map(Builtin::Atomic);
    };
    Some(match name {
        "tgmath" => Builtin::TypeGeneric,
        "__clear_cache" => Builtin::ClearCache,
        "va_start" => Builtin::VaStart,
        "va_end" => Builtin::VaEnd,
        "va_copy" => Builtin::VaCopy,
        "expect" | "expect_with_probability" => Builtin::Hint(Ty::LONG),
        "assume_aligned" => Builtin::AssumeAligned,
        "extract_return_addr" | "frob_return_addr" => Builtin::Hint(Ty::VOID_POINTER),
        "prefetch" => Builtin::Prefetch,
        "constant_p" => Builtin::ConstantP,
        "object_size" => Builtin::ObjectSize { is_dynamic: false },
        "dynamic_object_size" => Builtin::ObjectSize { is_dynamic: true },
        "classify_type" => Builtin::ClassifyType,
        "alloca" => Builtin::Alloca,
        "trap" => Builtin::Stop(Intrinsic::Trap),
        "unreachable" => Builtin::Stop(Intrinsic::Unreachable),
        "frame_address" => Builtin::Frame(Intrinsic::FrameAddress),
        "return_address" => Builtin::Frame(Intrinsic::ReturnAddress),
        "LINE" => Builtin::Line,
        "FILE" => Builtin::File,
        "FUNCTION" => Builtin::Function,
        _ => {
            let special = int::lookup(name)
                .map(Builtin::Int)
                .or_else(|| float::lookup(name).map(Builtin::Float));
            return special.or_else(|| library::signature(name).map(|_| Builtin::Library));
        }
    })
}

impl Checker<'_> {
    /// The call, if the name is a builtin's.
    pub fn builtin(&mut self, name: Ident, args: &[ast::Expr]) -> Option<Checked> {
        let text = self.text(name.name);
        // No library has an `alloca`.
        let Some(builtin) = (if text == "alloca" {
            Some(Builtin::Alloca)
        } else {
            lookup(text)
        }) else {
            let is_unknown =
                text.starts_with("__builtin_") && self.scopes.find(name.name).is_none();
            return is_unknown
                .then(|| self.fail(name.span, format!("the builtin '{text}' is not supported")));
        };
        Some(self.call_builtin(builtin, text, args, name.span))
    }

    fn hinted(&mut self, value: ExprId, ty: Ty, hints: &[ExprId], span: Span) -> Checked {
        let value = if self.types().is_pointer(self.ty(value)) {
            self.cast(value, ty, span)?
        } else {
            self.convert_argument(value, ty, 1)?
        };
        Ok(self.after_all(hints, value))
    }

    fn call_builtin(
        &mut self,
        builtin: Builtin,
        name: &str,
        args: &[ast::Expr],
        span: Span,
    ) -> Checked {
        if let Builtin::VaStart | Builtin::VaEnd | Builtin::VaCopy = builtin {
            return self.variadic_builtin(builtin, args, span);
        }
        let args = self.arguments(args)?;
        match (builtin, args.as_slice()) {
            (Builtin::Atomic(builtin), _) => self.atomic_builtin(builtin, &args, span),
            (Builtin::Float(builtin), _) => self.float_builtin(builtin, &args, span),
            (Builtin::Int(builtin), _) => self.int_builtin(builtin, &args, span),
            (Builtin::Library, _) => self.call_library(&name["__builtin_".len()..], &args, span),
            (Builtin::TypeGeneric, _) => self.type_generic_call(&args, span),
            (Builtin::ClearCache, &[start, end]) => self.clear_cache(start, end, span),
            (Builtin::Hint(ty), &[first, ref hints @ ..]) => self.hinted(first, ty, hints, span),
            (Builtin::AssumeAligned, &[first, ref hints @ ..]) => {
                self.assume_aligned(first, hints, span)
            }
            (Builtin::Prefetch, [_, ..]) => {
                let nothing = self.void(span);
                Ok(self.after_all(&args, nothing))
            }
            (Builtin::ConstantP, &[value]) => {
                let is_number = matches!(self.evaluator().value(value), Some(Constant::Number(_)));
                let is_size = matches!(self.kind(value), ExprKind::Intrinsic(Intrinsic::ObjectSize(query), _) if !query.is_dynamic);
                let is_constant = is_number || is_size || self.string_value(value).is_some();
                Ok(self.int(is_constant.into(), Ty::INT, span))
            }
            (Builtin::ObjectSize { is_dynamic }, &[pointer, mode]) => {
                self.object_size(pointer, mode, is_dynamic, span)
            }
            (Builtin::ClassifyType, &[value]) => {
                Ok(self.int(self.type_class(self.ty(value)), Ty::INT, span))
            }
            (Builtin::Alloca, &[size]) => {
                let size = self.convert_argument(size, Ty::ULONG, 1)?;
                self.keep_stack();
                Ok(self.intrinsic(Intrinsic::Alloca, &[size], Ty::VOID_POINTER, span))
            }
            (Builtin::Stop(intrinsic), []) => Ok(self.intrinsic(intrinsic, &[], Ty::VOID, span)),
            (Builtin::Frame(intrinsic), &[level]) => {
                match self.require_integer_constant(level, name)? {
                    0 => Ok(self.intrinsic(intrinsic, &[], Ty::VOID_POINTER, span)),
                    _ => self.fail(
                        span,
                        format!("'{name}' is supported only for the current frame, 0"),
                    ),
                }
            }
            (Builtin::Line, []) => Ok(self.int(self.sources.loc(span).line.into(), Ty::INT, span)),
            (Builtin::File, []) => {
                let file = &self.sources.files()[usize::from(self.sources.loc(span).file)];
                self.string_pointer(&self.options.macro_file_name(file), span)
            }
            (Builtin::Function, []) => self.string_pointer(self.function_name(), span),
            _ => self.wrong_arguments(span),
        }
    }

    fn clear_cache(&mut self, start: ExprId, end: ExprId, span: Span) -> Checked {
        let start = self.convert_argument(start, Ty::VOID_POINTER, 1)?;
        let end = self.convert_argument(end, Ty::VOID_POINTER, 2)?;
        let all_threads = self.int(0, Ty::ULONG, span);
        let args = [start, end, all_threads];
        Ok(self.call_runtime("__riscv_flush_icache", Ty::VOID, &args, span))
    }

    fn assume_aligned(&mut self, pointer: ExprId, hints: &[ExprId], span: Span) -> Checked {
        let pointer = self.hinted(pointer, Ty::VOID_POINTER, hints, span)?;
        if !self.options.records_promises {
            return Ok(pointer);
        }
        let operands = [&[pointer], hints].concat();
        Ok(self.intrinsic(Intrinsic::AssumeAligned, &operands, Ty::VOID_POINTER, span))
    }

    fn string_pointer(&mut self, text: &str, span: Span) -> Checked {
        let string = self.string(Ty::CHAR, text.into(), span);
        self.rvalue(string)
    }

    pub fn wrong_arguments<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(span, "wrong number of arguments to this builtin")
    }

    /// `value`, after the effects of the others.
    pub fn after_all(&mut self, others: &[ExprId], value: ExprId) -> ExprId {
        others
            .iter()
            .rfold(value, |rest, &other| self.after(other, rest))
    }

    fn variadic_builtin(&mut self, builtin: Builtin, args: &[ast::Expr], span: Span) -> Checked {
        let effect = match (builtin, args) {
            (Builtin::VaStart, [_, _]) if !self.function.variadic => {
                return self.fail(
                    span,
                    "'va_start' is used in a function with fixed arguments",
                );
            }
            (Builtin::VaStart, [list, last]) => {
                let list = self.argument_list(list)?;
                let _ = self.expr(last)?;
                let start = self.intrinsic(Intrinsic::VaStart, &[], Ty::VOID_POINTER, span);
                self.assign(list, start, span)
            }
            (Builtin::VaCopy, [list, source]) => {
                let list = self.argument_list(list)?;
                let source = self.value(source)?;
                let source = self.convert_argument(source, Ty::VOID_POINTER, 2)?;
                self.assign(list, source, span)
            }
            (Builtin::VaEnd, [list]) => self.value(list)?,
            _ => return self.wrong_arguments(span),
        };
        Ok(self.convert(effect, Ty::VOID))
    }

    /// The text before the first zero, if the value points to a plain string literal.
    pub fn string_value(&self, pointer: ExprId) -> Option<&[u8]> {
        let place = match self.kind(pointer) {
            ExprKind::Convert(inner) if self.types().is_pointer(self.ty(pointer)) => {
                return self.string_value(inner);
            }
            ExprKind::AddressOf(place) => place,
            _ => return None,
        };
        let global = &self.program.globals[self.as_string(place)?];
        self.types()
            .element(global.ty)
            .filter(|unit| unit.is(Ty::CHAR))?;
        let Definition::Data { chunks, .. } = &global.definition else {
            return None;
        };
        if let [(0, Chunk::Bytes(bytes))] = chunks.as_slice() {
            bytes.split(|&byte| byte == 0).next()
        } else {
            Some(&[])
        }
    }

    /// The numbers of gcc's `typeclass.h`.
    fn type_class(&self, ty: Ty) -> i128 {
        match self.types().kind(ty) {
            TypeKind::Error | TypeKind::Void => 0,
            TypeKind::Int(_) | TypeKind::BitPrecise { .. } | TypeKind::Enum(_) => 1,
            TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::Function(_) => 5,
            TypeKind::Float(_) => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(id) => 12 + i128::from(self.types().records[id].is_union),
        }
    }

    /// `a op b`, for the expansions of builtins.
    pub fn apply(&mut self, a: ExprId, op: BinaryOp, b: ExprId) -> ExprId {
        self.operate(op, a, b, self.span(a))
    }
}
