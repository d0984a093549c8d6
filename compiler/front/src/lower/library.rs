//! The functions of the C library that are opcodes, or addresses.

use super::{Address, Lowerer, Repr, Value};
use crate::tree::{ExprId, Global};
use crate::types::Ty;
use vouch_ir::{Cond, Definition, Linkage, Op, Operand, Type, UnaryOp};

/// The thread-local objects that glibc reaches through [accessors](vouch_ir::Global::accessor). The
/// macros of `<ctype.h>` read these pointers for every character.
const CHARACTER_TABLES: [&str; 3] = [
    "__ctype_b_loc()",
    "__ctype_tolower_loc()",
    "__ctype_toupper_loc()",
];
const ERRNO: &str = "__errno_location()";

const EDOM: i64 = 33;

/// The symbol for something in the runtime libraries that the program does not declare.
pub fn declaration(name: &str) -> vouch_ir::Global {
    let size = match name {
        ERRNO => 4,
        _ if CHARACTER_TABLES.contains(&name) => 8,
        _ => return vouch_ir::Global::new(name, Definition::ExternalFunction, Linkage::External),
    };
    let object = vouch_ir::Global::new(
        name,
        Definition::ExternalData {
            size,
            align: size as u32,
        },
        Linkage::External,
    );
    vouch_ir::Global {
        thread_local: true,
        ..object
    }
}

impl Lowerer<'_> {
    pub fn library_operation(
        &mut self,
        callee: &Global,
        args: &[ExprId],
        result: Ty,
    ) -> Option<Value> {
        if let Some(value) = self.checked_call(callee, args, result) {
            return Some(value);
        }
        if callee.is_defined() || callee.attributes.weak || !self.unit.options.knows_library() {
            return None;
        }
        let takes = |types: &[Type]| {
            args.iter()
                .map(|&arg| self.repr(self.ty(arg)))
                .eq(types.iter().map(|&ty| Repr::Scalar(ty)))
        };
        let has_floats = self.unit.options.extensions.float;
        let gives_pointer = self.types.is_pointer(result);
        let fills = match (callee.link_name.as_str(), args) {
            // These are how portable programs reach misaligned data, so the pointers' types are not
            // trusted.
            ("memcpy", _) if gives_pointer && takes(&[Type::Ptr, Type::Ptr, Type::I64]) => false,
            ("memset", _) if gives_pointer && takes(&[Type::Ptr, Type::I32, Type::I64]) => true,
            ("fabs" | "fabsf" | "fabsl", &[x])
                if self.types.float_kind(result).is_some() && self.ty(x).is(result) =>
            {
                return Some(self.change_sign(UnaryOp::FAbs, x));
            }
            ("sqrt", &[x]) if has_floats && result.is(Ty::DOUBLE) && self.ty(x).is(result) => {
                return Some(self.square_root(x));
            }
            ("sqrtf", &[x]) if has_floats && result.is(Ty::FLOAT) && self.ty(x).is(result) => {
                return Some(self.square_root(x));
            }
            (name, []) if gives_pointer => {
                let table = CHARACTER_TABLES
                    .into_iter()
                    .find(|table| table.strip_suffix("()") == Some(name))?;
                return Some(Value::Scalar(self.routine(table)));
            }
            _ => return None,
        };
        let operands = [0, 1, 2].map(|index| self.value(args[index]).scalar());
        self.promise_block(args, operands);
        Some(Value::Scalar(self.write_block(fills, operands)))
    }

    /// What `memset` does with these arguments, or else `memcpy`. Gives their result.
    pub fn write_block(&mut self, fills: bool, mut operands: [Operand; 3]) -> Operand {
        if fills {
            operands[1] = self.resize(operands[1], Type::I8, false);
        }
        let op = if fills {
            Op::MemSet { align: 1 }
        } else {
            Op::MemCopy { align: 1 }
        };
        self.emit(op, &[], &operands);
        operands[0]
    }

    /// A negative argument is a domain error (C17 7.12.7.5). It is told by the result, since `<` on
    /// a NaN raises a flag.
    fn square_root(&mut self, operand: ExprId) -> Value {
        let operand = self.value(operand).scalar();
        let root = self.unary(UnaryOp::FSqrt, self.type_of(operand), operand);
        if self.body.options.no_math_errno {
            return Value::Scalar(root);
        }
        let [gave_nan, failed, done] = [(); 3].map(|()| self.new_block());
        let gave_number = self.compare(Cond::FEq, Type::I32, root, root);
        self.branch_on(gave_number, done, gave_nan);
        self.enter(gave_nan);
        let took_number = self.compare(Cond::FEq, Type::I32, operand, operand);
        self.branch_on(took_number, failed, done);
        self.enter(failed);
        let errno = Address::new(self.routine(ERRNO), 4);
        self.store_scalar(errno, Operand::int(Type::I32, EDOM));
        self.enter(done);
        Value::Scalar(root)
    }
}
