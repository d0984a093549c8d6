//! Calls to the program's own functions, and returns from them.

use super::link::LinkedFunction;
use super::{Activation, Machine};
use crate::UndefinedKind::MismatchedCall;
use crate::engine::abi::{self, EntryState};
use crate::engine::{
    Bytecode, CallSite, Callee, Cells, Convention, Effect, OrStop, Step, Stop, Value, not_modelled,
    undefined,
};
use crate::libc::Reply;
use crate::{Limit, Outcome};
use vouch_ir::{EntityRef, Extension, Module, Signature, Stage, Type};

/// How far below `sp` a call overwrites the stack, besides what the callee itself uses.
const TRASHED_BYTES: u64 = 256;

fn calls_match(passed: &Signature, expected: &Signature) -> bool {
    let fixed = passed.fixed_params.unwrap_or(passed.params.len());
    passed.fixed_params == expected.fixed_params
        && passed.params[..fixed] == expected.params
        && passed.results == expected.results
}

pub(super) fn mismatch(name: &str) -> Stop {
    undefined(
        MismatchedCall,
        format!("`{name}` is defined with another type"),
    )
}

impl<'p> Machine<'p, '_> {
    pub(super) fn call(&mut self, site: &'p CallSite) -> OrStop {
        let Activation {
            code, base, entry, ..
        } = *self.top();
        let cells = Cells {
            values: &mut self.values,
            base,
        };
        let args = cells.arguments(code, site, &mut self.runtime.memory)?;
        if code.stage() == Stage::Framed {
            self.runtime.memory.adopt_sp(cells.sp(), entry.sp)?;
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
    pub(super) fn dispatch(
        &mut self,
        address: u64,
        passed: &Convention,
        args: &[Value],
    ) -> OrStop<Option<Reply>> {
        match self.program.function_at(address) {
            Some(LinkedFunction::Defined(code, module))
                if calls_match(&passed.signature, &code.function.signature) =>
            {
                self.enter(code, module, passed, args).map(|()| None)
            }
            Some(LinkedFunction::Defined(code, module)) => {
                Err(mismatch(module.name_of(code.function)))
            }
            Some(LinkedFunction::Routine(name, routine)) => {
                self.routine(name, routine, passed, args).map(Some)
            }
            Some(LinkedFunction::Unknown(name)) => {
                Err(not_modelled(format!("the external function `{name}`")))
            }
            None => Err(undefined(
                MismatchedCall,
                format!("no function is at {address:#x}"),
            )),
        }
    }

    /// Pushes an activation of `code`. `passed` is the convention that the caller used.
    pub(super) fn enter(
        &mut self,
        code: &'p Bytecode,
        module: &'p Module,
        passed: &Convention,
        args: &[Value],
    ) -> OrStop {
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
        let entry = EntryState {
            sp,
            return_address: self
                .activations
                .last()
                .map_or(abi::RETURN_ADDRESS, Activation::call_site),
            salt: self.runtime.steps_left,
        };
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
                work += memory.start_lifetime(first_slot + index, slot.fresh_provenance());
            }
            work += 8;
        }

        let activation = Activation {
            code,
            module,
            pc: 0,
            base,
            first_slot,
            caller_sp,
            entry,
            variadic_area,
            waiting: None,
            jump_points: Vec::new(),
        };
        self.activations.push(activation);
        self.runtime.charge(work)
    }

    fn make_room(&mut self, cell_count: usize) -> OrStop {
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
    pub(super) fn push_variadic(&mut self, passed: &Convention, args: &[Value]) -> OrStop<Value> {
        let signature = &passed.signature;
        let fixed = signature.fixed_params.unwrap_or(signature.params.len());
        let mut assigner = vouch_ir::AbiAssigner::default();
        signature.params[..fixed]
            .iter()
            .for_each(|&param| _ = assigner.assign(param, false));
        let start = assigner.variadic_offset();
        let end = passed.param_locations[fixed..]
            .last()
            .map_or(start, |&location| abi::variadic_position(location) + 8);

        let memory = &mut self.runtime.memory;
        let size = (end - start) as u64;
        let misalignment = start.rem_euclid(16) as u64;
        let base = memory.lower_sp(size + misalignment + 8, 16)? + misalignment;
        let area = memory.push_at(base, size, true);
        memory.make_uninitialised(base, size, 0);
        for ((abi, location), &arg) in passed.params().zip(args).skip(fixed) {
            let (ty, word) = match abi.extension {
                Extension::Sign => (Type::I64, arg.sign_extend(abi.ty)),
                Extension::Zero => (Type::I64, arg),
                Extension::None => (abi.ty, arg),
            };
            memory.store(
                area.offset(abi::variadic_position(location) - start),
                ty,
                word,
            )?;
        }
        Ok(area)
    }

    /// Hands the results of a call to the innermost function, or to the library function that it is
    /// waiting for.
    pub(super) fn resume(&mut self, results: [Value; 2]) -> OrStop {
        if let Some(callback) = self.top_mut().waiting.take() {
            return self.continue_callback(callback, Some(results[0]));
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
            let unprotected = memory
                .sp
                .saturating_sub(entry.sp.saturating_sub(frame.size));
            memory.trash_below_sp(unprotected + TRASHED_BYTES);
        }
        Cells {
            values: &mut self.values,
            base,
        }
        .finish_call(code, site, results, self.runtime.steps_left, memory)
    }

    /// Ends all activations but the first `depth`.
    pub(super) fn unwind_to(&mut self, depth: usize) {
        if let Some(outermost) = self.activations.get(depth) {
            self.runtime.memory.pop_to(outermost.caller_sp);
            self.activations.truncate(depth);
        }
    }
}

impl Activation<'_> {
    /// Stands for the address after the call that it is making. Each call in a module has its own.
    fn call_site(&self) -> u64 {
        const FUNCTION_SPACING: u64 = 1 << 24;
        let function = self.code.function.symbol.index() as u64;
        abi::RETURN_ADDRESS + function * FUNCTION_SPACING + 4 * self.pc as u64
    }
}
