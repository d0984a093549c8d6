//! Calls, returns and `longjmp`.

use super::link::Target;
use super::{Activation, Machine, convention};
use crate::UndefinedKind::{BadLibraryCall, MismatchedCall};
use crate::engine::abi::{self, Values};
use crate::engine::*;
use crate::libc::{Progress, Reply, Routine, Runtime, Task};
use crate::{Limit, Outcome, eval};
use vouch_ir::{Extension, Helper, Module, Reg, Signature, Stage, Type};

/// How far below `sp` a call overwrites the stack, besides what the callee itself uses.
const TRASHED_BYTES: u64 = 256;

/// What `setjmp` saved. The buffer itself holds only the means to find this.
pub struct JumpPoint {
    buffer: u64,
    pc: usize,
    sp: u64,
    cells: Vec<Value>,
}

fn calls_match(passed: &Signature, expected: &Signature) -> bool {
    let fixed = passed.fixed_params.unwrap_or(passed.params.len());
    passed.fixed_params == expected.fixed_params
        && passed.params[..fixed] == expected.params
        && passed.results == expected.results
}

fn mismatch(name: &str) -> Stop {
    undefined(
        MismatchedCall,
        format!("`{name}` is defined with another type"),
    )
}

impl<'p> Machine<'p, '_> {
    pub(super) fn call(&mut self, site: &'p CallSite) -> Flow {
        let Activation {
            code, base, entry, ..
        } = *self.top();
        let cells = Cells {
            values: &mut self.values,
            base,
        };
        let args = cells.arguments(code, site, &mut self.runtime.memory)?;
        if code.stage() == Stage::Framed {
            self.runtime.memory.adopt_sp(cells.sp(), entry.0)?;
        }
        if let Some(frame) = code.function.frame.as_ref().filter(|_| site.is_tail) {
            self.runtime.memory.trash_below_sp(frame.size);
        }
        match site.callee {
            Callee::Helper(helper) => {
                let results = self.helper(helper, &args)?;
                self.resume(results)
            }
            Callee::Address(cell) => {
                let address = cells.get(cell).known("an address")?;
                match self.dispatch(address, &site.convention, &args)? {
                    Some(reply) => self.act_on(reply),
                    None => Ok(()),
                }
            }
        }
    }

    /// Enters a function of the program, or runs one of the library and gives its reply.
    fn dispatch(
        &mut self,
        address: u64,
        passed: &Convention,
        args: &[Value],
    ) -> Flow<Option<Reply>> {
        match self.program.target(address) {
            Some(Target::Code(code, module))
                if calls_match(&passed.signature, &code.function.signature) =>
            {
                self.enter(code, module, passed, args).map(|()| None)
            }
            Some(Target::Code(code, module)) => Err(mismatch(module.name_of(code.function))),
            Some(Target::Routine(name, routine)) => {
                self.routine(name, routine, passed, args).map(Some)
            }
            Some(Target::Unknown(name)) => {
                Err(not_modelled(format!("the external function `{name}`")))
            }
            None => Err(undefined(
                MismatchedCall,
                format!("no function is at {address:#x}"),
            )),
        }
    }

    pub(super) fn enter(
        &mut self,
        code: &'p Code,
        module: &'p Module,
        passed: &Convention,
        args: &[Value],
    ) -> Flow {
        let base = self
            .activations
            .last()
            .map_or(self.constant_count, |top| top.base + top.code.cell_count);
        self.make_room(base + code.cell_count)?;
        let function = code.function;
        let caller_sp = self.runtime.memory.sp;
        let variadic = function.signature.fixed_params.is_some() && function.stage != Stage::Framed;
        let variadic_area = if variadic {
            self.push_variadic(passed, args)?
        } else {
            Value::default()
        };

        let memory = &mut self.runtime.memory;
        let mut sp = memory.sp;
        if let Some(frame) = &function.frame {
            sp = memory.lower_sp(passed.used.stack_bytes.into(), 16)?;
            memory.lower_sp(frame.size, 16)?;
        }
        let entry = (sp, self.runtime.steps_left);
        let mut cells = Cells {
            values: &mut self.values,
            base,
        };
        cells.enter(code, passed, args, entry, memory)?;
        let first_slot = memory.stack_depth();
        let mut work = if function.stage == Stage::Allocated {
            code.cell_count as u64
        } else {
            0
        };
        for (index, slot) in code.slots.iter().enumerate() {
            let data = function.slots[slot.slot];
            cells.bind_slot(slot, memory.push(data.size, data.align.into())?);
            if !slot.has_markers {
                work += memory.start_lifetime(
                    first_slot + index,
                    if slot.is_return_value {
                        MISSING_RETURN
                    } else {
                        0
                    },
                );
            }
            work += 8;
        }
        let pc = 0;
        let waiting = None;
        let jump_points = Vec::new();
        let activation = Activation {
            code,
            module,
            pc,
            base,
            first_slot,
            caller_sp,
            entry,
            variadic_area,
            waiting,
            jump_points,
        };
        self.activations.push(activation);
        self.runtime.charge(work)
    }

    fn make_room(&mut self, cell_count: usize) -> Flow {
        if self.activations.len() >= self.options.max_call_depth {
            return Err(Box::new(Outcome::Limit(Limit::CallDepth)));
        }
        if cell_count > self.values.len() {
            if (cell_count * size_of::<Value>()) as u64 > self.options.max_memory_bytes {
                return Err(Box::new(Outcome::Limit(Limit::Memory)));
            }
            self.values.resize(cell_count, Value::default());
        }
        Ok(())
    }

    /// Lays the variadic arguments out as a callee's prologue would, as one object.
    fn push_variadic(&mut self, passed: &Convention, args: &[Value]) -> Flow<Value> {
        let signature = &passed.signature;
        let fixed = signature.fixed_params.unwrap_or(signature.params.len());
        let mut assigner = vouch_ir::AbiAssigner::default();
        signature.params[..fixed]
            .iter()
            .for_each(|&param| _ = assigner.assign(param, false));
        let start = assigner.variadic_offset();
        let end = passed.param_locations[fixed..]
            .last()
            .map_or(start, |&place| abi::variadic_position(place) + 8);

        let memory = &mut self.runtime.memory;
        let size = (end - start) as u64;
        let misalignment = start.rem_euclid(16) as u64;
        let base = memory.lower_sp(size + misalignment + 8, 16)? + misalignment;
        let area = memory.push_at(base, size, true);
        memory.forget(base, size, 0);
        for ((&abi, &place), &arg) in signature
            .params
            .iter()
            .zip(&passed.param_locations)
            .zip(args)
            .skip(fixed)
        {
            let (ty, word) = match abi.extension {
                Extension::Sign => (Type::I64, arg.sign_extend(abi.ty)),
                Extension::Zero => (Type::I64, arg),
                Extension::None => (abi.ty, arg),
            };
            memory.store(area.offset(abi::variadic_position(place) - start), ty, word)?;
        }
        Ok(area)
    }

    fn routine(
        &mut self,
        name: &str,
        routine: &Routine,
        passed: &Convention,
        args: &[Value],
    ) -> Flow<Reply> {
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

    fn helper(&mut self, helper: Helper, args: &[Value]) -> Flow<[Value; 2]> {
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

    fn act_on(&mut self, reply: Reply) -> Flow {
        match reply {
            Reply::Values(results) => self.resume(results),
            Reply::SetJump(buffer) => self.set_jump(buffer),
            Reply::LongJump(buffer, value) => self.long_jump(buffer, value),
            Reply::CallBack(task) => self.continue_task(task, None),
        }
    }

    /// Hands the results of a call to the innermost function, or to the library function that it is waiting for.
    pub(super) fn resume(&mut self, results: [Value; 2]) -> Flow {
        if let Some(task) = self.top_mut().waiting.take() {
            return self.continue_task(task, Some(results[0]));
        }
        let Activation {
            code,
            base,
            pc,
            entry,
            ..
        } = *self.top();
        let Step::Effect(Effect::Call(site)) = &code.steps[pc - 1] else {
            unreachable!("it stopped at a call")
        };
        let memory = &mut self.runtime.memory;
        if let Some(frame) = &code.function.frame {
            let unprotected = memory.sp.saturating_sub(entry.0.saturating_sub(frame.size));
            memory.trash_below_sp(unprotected + TRASHED_BYTES);
        }
        Cells {
            values: &mut self.values,
            base,
        }
        .finish_call(code, site, results, self.runtime.steps_left, memory)
    }

    fn continue_task(&mut self, mut task: Box<dyn Task>, mut answer: Option<Value>) -> Flow {
        let comparison = convention(&[Type::Ptr; 2], &[Type::I32]);
        loop {
            let order = answer
                .map(|answer| answer.known("a library call"))
                .transpose()?;
            let (function, args) =
                match task.resume(&mut self.runtime, order.map(|order| (order as i32).cmp(&0)))? {
                    Progress::Done(result) => return self.resume([result; 2]),
                    Progress::Compare(function, args) => (function, args),
                };
            let caller = self.activations.len() - 1;
            match self.dispatch(function, &comparison, &args)? {
                Some(Reply::Values([result, _])) => answer = Some(result),
                Some(_) => return Err(undefined(BadLibraryCall, "that function does not compare")),
                None => {
                    self.activations[caller].waiting = Some(task);
                    return Ok(());
                }
            }
        }
    }

    /// Ends all activations but the first `depth`.
    pub(super) fn unwind_to(&mut self, depth: usize) {
        if let Some(outermost) = self.activations.get(depth) {
            self.runtime.memory.pop_to(outermost.caller_sp);
            self.activations.truncate(depth);
        }
    }

    fn set_jump(&mut self, buffer: Value) -> Flow {
        let Activation {
            code,
            base,
            pc,
            entry,
            ..
        } = *self.top();
        // Stack variables are memory, which `longjmp` does not restore.
        let saved = if code.stage() >= Stage::Allocated {
            Reg::COUNT
        } else {
            code.cell_count
        };
        self.runtime.charge(8 * saved as u64)?;
        let cells = self.values[base..][..saved].to_vec();
        let point = JumpPoint {
            buffer: buffer.bits,
            pc,
            sp: self.runtime.memory.sp,
            cells,
        };
        let points = &mut self.top_mut().jump_points;
        let index = points
            .iter()
            .position(|old| (old.buffer, old.pc) == (point.buffer, pc))
            .unwrap_or(points.len());
        points.splice(index..points.len().min(index + 1), [point]);
        let token = [self.activations.len() as u64 - 1, entry.1, index as u64];
        self.runtime
            .memory
            .write_bytes(buffer, token.map(u64::to_le_bytes).as_flattened())?;
        self.resume([Value::new(0); 2])
    }

    fn long_jump(&mut self, buffer: Value, value: Value) -> Flow {
        let word = |index: i64| {
            self.runtime
                .memory
                .load(buffer.offset(8 * index), Type::I64)?
                .known("`longjmp`")
        };
        let depth = word(0)? as usize;
        let salt = word(1)?;
        let index = word(2)? as usize;
        let target = self
            .activations
            .get(depth)
            .filter(|target| target.entry.1 == salt);
        let Some((target, point)) =
            target.and_then(|target| Some((target, target.jump_points.get(index)?)))
        else {
            return Err(undefined(
                BadLibraryCall,
                "`longjmp` to a function that is not running",
            ));
        };
        let pc = point.pc;
        let sp = point.sp;
        self.values[target.base..][..point.cells.len()].copy_from_slice(&point.cells);
        self.runtime
            .charge(Runtime::BYTES_PER_STEP + 8 * point.cells.len() as u64)?;
        self.unwind_to(depth + 1);
        self.runtime.memory.pop_to(sp);
        let top = self.top_mut();
        top.pc = pc;
        top.waiting = None;
        self.resume(
            [if value.bits as u32 == 0 {
                Value::new(1)
            } else {
                value
            }; 2],
        )
    }
}
