//! `_FORTIFY_SOURCE`: the notes that the answers to its questions are made from, and the checked
//! functions of the C library.

use super::builder::word;
use super::sizes::Question;
use super::{Lowerer, Repr, Value};
use crate::tree::{ExprId, Global};
use crate::types::Ty;
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type};

/// Each checked function, and its plain form. That lacks only the last argument, the size of the
/// destination. Those marked write no more bytes than the argument before it says.
const CHECKED: [(&str, &str, bool); 10] = [
    ("__memcpy_chk", "memcpy", true),
    ("__memmove_chk", "memmove", true),
    ("__mempcpy_chk", "mempcpy", true),
    ("__memset_chk", "memset", true),
    ("__stpncpy_chk", "stpncpy", true),
    ("__strncpy_chk", "strncpy", true),
    ("__stpcpy_chk", "stpcpy", false),
    ("__strcat_chk", "strcat", false),
    ("__strcpy_chk", "strcpy", false),
    ("__strncat_chk", "strncat", false),
];

impl Lowerer<'_> {
    /// An `i64` that [`super::sizes`] will give the answer.
    pub fn ask(&mut self, subject: Operand, question: Question) -> Operand {
        let [held, answer] = [self.type_of(subject), Type::I64].map(|ty| self.function.add_var(ty));
        self.emit(Op::Copy, &[held], &[subject]);
        self.emit(Op::Copy, &[answer], &[word(question.unknown())]);
        self.size_notes.questions.insert(answer, (held, question));
        answer.into()
    }

    /// The address of a place. An operand cannot say that it is that of a member, so that is copied.
    pub fn noted_address(&mut self, place: ExprId, address: Operand) -> Operand {
        let Some(size) = self
            .program
            .member_size(place)
            .filter(|_| self.program.queries_sizes)
        else {
            return address;
        };
        let noted = self.function.add_var(Type::Ptr);
        self.emit(Op::Copy, &[noted], &[address]);
        self.size_notes.members.insert(noted, size);
        noted.into()
    }

    /// The size of what a call with these arguments allocates, if it does and anything may ask.
    pub fn allocated_size(&mut self, callee: &Global, args: &[(Value, Ty)]) -> Option<Operand> {
        let is_the_librarys =
            !callee.internal && (callee.name.is_none() || self.unit.options.knows_library());
        let factors = match (
            &callee.attributes.allocation_size[..],
            callee.link_name.as_str(),
        ) {
            (factors @ [_, ..], _) => factors,
            ([], "malloc") if is_the_librarys => &[0],
            ([], "calloc") if is_the_librarys => &[0, 1],
            ([], "realloc" | "aligned_alloc") if is_the_librarys => &[1],
            _ => return None,
        };
        let mut size = None;
        for &position in factors {
            let &(Value::Scalar(factor), ty) = args
                .get(position)
                .filter(|arg| self.types.is_integer(arg.1))?
            else {
                return None;
            };
            let factor = self.resize(factor, Type::I64, self.types.is_signed(ty));
            size = Some(size.map_or(factor, |size| self.wrapping(BinaryOp::Mul, size, factor)));
        }
        size
    }

    /// A call of a checked function. It is the plain one where the size is not known, or where a
    /// constant length fits it, so that a check that cannot fail costs nothing.
    pub fn checked_call(&mut self, callee: &Global, args: &[ExprId], result: Ty) -> Option<Value> {
        let &(checked, plain, is_counted) = CHECKED.iter().find(|it| it.0 == callee.link_name)?;
        let reprs = Vec::from_iter(args.iter().map(|&arg| self.repr(self.ty(arg))));
        let source = if plain == "memset" {
            Type::I32
        } else {
            Type::Ptr
        };
        let lengths = if is_counted || plain == "strncat" {
            2
        } else {
            1
        };
        let expected = [Type::Ptr, source, Type::I64, Type::I64].map(Repr::Scalar);
        if callee.is_defined() || reprs != expected[..2 + lengths] || !self.types.is_pointer(result)
        {
            return None;
        }
        let args = Vec::from_iter(args.iter().map(|&arg| (self.value(arg), self.ty(arg))));
        let (size, plain_args) = args.split_last()?;
        let size = size.0.scalar();
        let [known, unchecked, check, done] = [(); 4].map(|()| self.new_block());
        let is_unknown = self.compare(Cond::Eq, Type::I32, size, word(-1));
        self.branch_on(is_unknown, unchecked, known);
        self.enter(known);
        if is_counted {
            let length = args[2].0.scalar();
            let constant = self.new_block();
            let is_constant = self.ask(length, Question::IsConstant);
            self.branch_on(is_constant, constant, check);
            self.enter(constant);
            let fits = self.compare(Cond::Ule, Type::I32, length, size);
            self.branch_on(fits, unchecked, check);
        }
        let returned = self.variable(result);
        self.enter(check);
        let value = self.call_routine(checked, result, &args);
        self.set_variable(returned, value, result);
        self.jump(done);
        self.enter(unchecked);
        let value = match plain {
            "memcpy" | "memset" => Value::Scalar(
                self.write_block(plain == "memset", [0, 1, 2].map(|at| args[at].0.scalar())),
            ),
            _ => self.call_routine(plain, result, plain_args),
        };
        self.set_variable(returned, value, result);
        self.enter(done);
        // So that the result keeps the origin of the destination.
        let returns_destination = !plain.contains("pcpy") && plain != "stpncpy";
        Some(if returns_destination {
            args[0].0
        } else {
            returned
        })
    }
}
