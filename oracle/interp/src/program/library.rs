//! Calls to the C library and to runtime helpers, and the calls that `qsort` and `bsearch` make
//! back into the program.

use super::calls::mismatch;
use super::{Machine, convention};
use crate::UndefinedKind::BadLibraryCall;
use crate::engine::abi::Values;
use crate::engine::{Convention, OrStop, Value, undefined};
use crate::eval;
use crate::libc::{Callback, CallbackStep, Reply, Routine};
use vouch_ir::{Extension, Helper, Signature, Type};

impl<'p> Machine<'p, '_> {
    pub(super) fn routine(
        &mut self,
        name: &str,
        routine: &Routine,
        passed: &Convention,
        args: &[Value],
    ) -> OrStop<Reply> {
        let signature = &passed.signature;
        if !routine.accepts(signature) {
            return Err(mismatch(name));
        }
        let mut words = Values::new();
        for (arg, abi) in args
            .iter()
            .zip(&signature.params)
            .take(routine.fixed_params())
        {
            arg.known("a library call")?;
            words.push(if abi.extension == Extension::Sign {
                arg.sign_extend(abi.ty)
            } else {
                *arg
            });
        }
        let sp = self.runtime.memory.sp;
        if routine.is_variadic() {
            // A call without a prototype passes integers just as one with it does.
            let signature = Signature {
                fixed_params: Some(routine.fixed_params()),
                ..Signature::clone(signature)
            };
            words.push(self.push_variadic(&Convention::new(signature.into()), args)?);
        }
        let reply = (routine.run)(&mut self.runtime, &words)?;
        self.runtime.memory.pop_to(sp);
        Ok(reply)
    }

    pub(super) fn helper(&mut self, helper: Helper, args: &[Value]) -> OrStop<[Value; 2]> {
        match helper {
            Helper::MemCopy => self.runtime.copy(args[0], args[1], args[2])?,
            Helper::MemSet => self.runtime.fill(args[0], args[1], args[2])?,
            Helper::TlsAddress => return Ok([args[0]; 2]),
            _ => {}
        }
        let bits: Vec<u64> = args.iter().map(|arg| arg.bits).collect();
        Ok(eval::helper(helper, &bits)
            .unwrap_or_default()
            .map(Value::new))
    }

    pub(super) fn act_on(&mut self, reply: Reply) -> OrStop {
        match reply {
            Reply::Values(results) => self.resume(results),
            Reply::SetJump(buffer) => self.set_jump(buffer),
            Reply::LongJump(buffer, value) => self.long_jump(buffer, value),
            Reply::CallBack(callback) => self.continue_callback(callback, None),
        }
    }

    pub(super) fn continue_callback(
        &mut self,
        mut callback: Box<dyn Callback>,
        mut answer: Option<Value>,
    ) -> OrStop {
        let comparison = convention(&[Type::Ptr; 2], &[Type::I32]);
        loop {
            let order = answer
                .map(|answer| answer.known("a library call"))
                .transpose()?;
            let (function, args) = match callback
                .resume(&mut self.runtime, order.map(|order| (order as i32).cmp(&0)))?
            {
                CallbackStep::Done(result) => return self.resume([result; 2]),
                CallbackStep::Compare(function, args) => (function, args),
            };
            let caller = self.activations.len() - 1;
            match self.dispatch(function, &comparison, &args)? {
                Some(Reply::Values([result, _])) => answer = Some(result),
                Some(_) => return Err(undefined(BadLibraryCall, "that function does not compare")),
                None => {
                    self.activations[caller].waiting = Some(callback);
                    return Ok(());
                }
            }
        }
    }
}
