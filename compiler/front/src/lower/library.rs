//! The functions of the C library that are opcodes, or addresses.

use super::builder::STACK_ALIGN;
use super::{Address, Form, Lowerer, Value};
use crate::tree::{ExprId, ExprKind, Global};
use crate::types::Ty;
use vouch_ir::{Cond, Definition, Linkage, Op, Operand, Type, UnaryOp};

/// The thread-local objects that glibc reaches through [accessors](vouch_ir::Global::accessor). The macros of
/// `<ctype.h>` read these pointers for every character.
const CHARACTER_TABLES: [&str; 3] = ["__ctype_b_loc()", "__ctype_tolower_loc()", "__ctype_toupper_loc()"];
const ERRNO: &str = "__errno_location()";

const EDOM: i64 = 33;

/// The symbol for something in the runtime libraries that the program does not declare.
pub fn declaration(name: &str) -> vouch_ir::Global {
    let size = match name {
        ERRNO => 4,
        _ if CHARACTER_TABLES.contains(&name) => 8,
        _ => return vouch_ir::Global::new(name, Definition::ExternalFunction, Linkage::External),
    };
    let object = vouch_ir::Global::new(name, Definition::ExternalData { size }, Linkage::External);
    vouch_ir::Global { thread_local: true, ..object }
}

impl Lowerer<'_> {
    pub fn library_operation(&mut self, callee: &Global, args: &[ExprId], result: Ty) -> Option<Value> {
        if callee.is_defined() || callee.traits.weak || !self.context.options.knows_library() {
            return None;
        }
        let takes = |forms: &[Type]| {
            args.iter().map(|&arg| self.form(self.ty(arg))).eq(forms.iter().map(|&ty| Form::Scalar(ty)))
        };
        let gives_pointer = self.types.is_pointer(result);
        let op = match (callee.link_name.as_str(), args) {
            ("memcpy", &[to, from, _]) if gives_pointer && takes(&[Type::Ptr, Type::Ptr, Type::I64]) => {
                Op::MemCopy { align: self.expected_align(to).min(self.expected_align(from)) }
            }
            ("memset", &[to, ..]) if gives_pointer && takes(&[Type::Ptr, Type::I32, Type::I64]) => {
                Op::MemSet { align: self.expected_align(to) }
            }
            ("fabs" | "fabsf" | "fabsl", &[x]) if self.types.float_kind(result).is_some() && self.ty(x).is(result) => {
                return Some(self.change_sign(UnaryOp::FAbs, x));
            }
            ("sqrt", &[x]) if result.is(Ty::DOUBLE) && self.ty(x).is(result) => return Some(self.square_root(x)),
            ("sqrtf", &[x]) if result.is(Ty::FLOAT) && self.ty(x).is(result) => return Some(self.square_root(x)),
            (name, []) if gives_pointer => {
                let table = CHARACTER_TABLES.into_iter().find(|table| table.strip_suffix("()") == Some(name))?;
                return Some(Value::Scalar(self.routine(table)));
            }
            _ => return None,
        };
        let mut operands = [0, 1, 2].map(|index| self.value(args[index]).scalar());
        if let Op::MemSet { .. } = op {
            operands[1] = self.resize(operands[1], Type::I8, false);
        }
        self.emit(op, &[], &operands);
        Some(Value::Scalar(operands[0]))
    }

    /// The alignment that a pointer's type promised before it was converted to `void *`.
    fn expected_align(&self, mut pointer: ExprId) -> u8 {
        if let ExprKind::Convert(inner) = self.program.exprs[pointer].kind {
            pointer = inner;
        }
        self.types.pointee(self.ty(pointer)).map_or(1, |target| self.types.align(target).min(STACK_ALIGN) as u8)
    }

    /// A negative argument is a domain error (C17 7.12.7.5).
    fn square_root(&mut self, operand: ExprId) -> Value {
        let operand = self.value(operand).scalar();
        let (ty, [failed, done]) = (self.type_of(operand), [(); 2].map(|()| self.new_block()));
        let is_negative = self.compare(Cond::FLt, Type::I32, operand, Operand::Const(ty, 0));
        self.branch_on(is_negative, failed, done);
        self.enter(failed);
        let errno = Address::new(self.routine(ERRNO), 4);
        self.store_scalar(errno, Operand::int(Type::I32, EDOM));
        self.enter(done);
        Value::Scalar(self.unary(UnaryOp::FSqrt, ty, operand))
    }
}
