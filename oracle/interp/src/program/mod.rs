//! Runs a whole program: [`link`] lays it out, and [`Machine::advance`] is the loop that runs it.
//!
//! Activations are kept in a list rather than on the host's stack, so the depth of the program's
//! calls is bounded only by an option, and `longjmp` just truncates the list.

mod calls;
mod library;
mod link;
mod longjmp;
pub mod memory;
mod rare;

use crate::engine::abi::EntryState;
use crate::engine::{Bytecode, Cells, Convention, Effect, OrStop, Step, Stop, Value, spend};
use crate::libc::{Callback, Runtime};
use crate::{Options, Outcome, eval};
use link::{LinkedFunction, Program};
use std::io::Write;
use std::sync::Arc;
use vouch_ir::{AbiValue, Extension, Module, Signature, Type};

pub fn run(
    modules: &[&Module],
    options: &Options,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> (Outcome, u64) {
    let mut runtime = Runtime::new(options, stdout, stderr);
    let mut values = Vec::new();
    let program = match link::link(modules, &mut runtime, &mut values) {
        Ok(program) => program,
        Err(stop) => return (*stop, 0),
    };
    let constant_count = values.len();
    let mut machine = Machine {
        program: &program,
        options,
        runtime,
        values,
        constant_count,
        activations: Vec::new(),
    };
    let stop = machine.run_to_end();
    let steps = options.max_steps - machine.runtime.steps_left;
    (machine.with_location(*stop), steps)
}

struct Machine<'p, 'o> {
    program: &'p Program<'p>,
    options: &'p Options,
    runtime: Runtime<'o>,
    /// The constants of all functions, and then the cells of each activation.
    values: Vec<Value>,
    constant_count: usize,
    activations: Vec<Activation<'p>>,
}

/// A call that is in progress.
struct Activation<'p> {
    code: &'p Bytecode<'p>,
    module: &'p Module,
    /// The step after the one that is running.
    pc: usize,
    /// Its first cell.
    base: usize,
    /// How deep in the stack of objects its first slot is.
    first_slot: usize,
    /// `sp` before anything was pushed for the call.
    caller_sp: u64,
    /// Its salt is the budget at the time of the call, so it also tells this activation from any
    /// other.
    entry: EntryState,
    variadic_area: Value,
    /// The `qsort` or `bsearch` that it has called, while that is calling back into the program.
    waiting: Option<Box<dyn Callback>>,
    jump_points: Vec<longjmp::JumpPoint>,
}

/// The convention of a function that the library calls back.
fn convention(params: &[Type], results: &[Type]) -> Convention {
    let classify = |&ty: &Type| {
        AbiValue::new(
            ty,
            if ty == Type::I32 {
                Extension::Sign
            } else {
                Extension::None
            },
        )
    };
    let params = params.iter().map(classify).collect();
    let results = results.iter().map(classify).collect();
    Convention::new(Arc::new(Signature {
        params,
        results,
        ..Signature::default()
    }))
}

impl<'p> Machine<'p, '_> {
    fn run_to_end(&mut self) -> Stop {
        let Err(mut stop) = self.run_main();
        let mut destructors = self.program.destructors.iter().copied();
        // The callers of `exit` are still there, and a handler may use their variables.
        while matches!(*stop, Outcome::Exited(_)) && !self.runtime.skips_handlers {
            let Some(handler) = self
                .runtime
                .exit_handlers
                .pop()
                .or_else(|| destructors.next())
            else {
                break;
            };
            stop = self.run_function(handler, &[]).err().unwrap_or(stop);
        }
        stop
    }

    fn run_main(&mut self) -> OrStop<std::convert::Infallible> {
        let memory = &mut self.runtime.memory;
        let count = self.options.args.len();
        let argv = memory.add_static(8 * (count as u64 + 1), 8)?;
        for (index, arg) in self.options.args.iter().enumerate() {
            let text = memory.add_bytes(&[arg.as_bytes(), &[0]].concat())?;
            memory.store(argv.offset(8 * index as i64), Type::Ptr, text)?;
        }
        let args = [Value::new(count as u64), argv, memory.add_static(8, 8)?];
        for &constructor in &self.program.constructors {
            self.run_function(constructor, &args)?;
        }
        let status = self.run_function(self.program.main, &args)?;
        Err(Box::new(Outcome::Exited(status.bits as u8)))
    }

    /// Calls a function as the C runtime does: it takes as many of the arguments as it wants.
    fn run_function(&mut self, address: u64, args: &[Value]) -> OrStop<Value> {
        let Some(LinkedFunction::Defined(code, module)) = self.program.function_at(address) else {
            return Err(crate::engine::not_modelled(
                "an external function as an entry point",
            ));
        };
        let args: Vec<_> = (0..code.function.signature.params.len())
            .map(|at| args.get(at).copied().unwrap_or_default())
            .collect();
        let depth = self.activations.len();
        self.enter(code, module, &code.convention, &args)?;
        loop {
            match self.advance()? {
                Effect::Call(site) => self.call(site)?,
                Effect::Return(cells) => {
                    let code = self.top().code;
                    let entry = self.top().entry;
                    let results = self.cells().leave(code, cells, entry)?;
                    if self.activations.len() <= depth + 1 {
                        if address == self.program.main {
                            results[0].truncate(Type::I8).known("the exit status")?;
                        }
                        self.unwind_to(self.activations.len() - 1);
                        return Ok(results[0]);
                    }
                    self.unwind_to(self.activations.len() - 1);
                    self.resume(results)?;
                }
                Effect::Rare(inst) => self.rare(inst)?,
                _ => unreachable!("`advance` does the rest itself"),
            }
        }
    }

    fn top(&self) -> &Activation<'p> {
        self.activations.last().expect("a function is running")
    }

    fn top_mut(&mut self) -> &mut Activation<'p> {
        self.activations.last_mut().expect("a function is running")
    }

    fn cells(&mut self) -> Cells<'_> {
        Cells {
            base: self.top().base,
            values: &mut self.values,
        }
    }

    /// The hot loop: runs the innermost function up to its next call, return or rare instruction.
    fn advance(&mut self) -> OrStop<&'p Effect> {
        let Activation {
            code,
            mut pc,
            base,
            first_slot,
            ..
        } = *self.top();
        let mut steps_left = self.runtime.steps_left;
        let mut cells = Cells {
            values: &mut self.values,
            base,
        };
        let memory = &mut self.runtime.memory;
        // Not `?`, which would keep `pc` and the budget in memory.
        macro_rules! check {
            ($flow:expr) => {
                match $flow {
                    Ok(value) => value,
                    Err(stop) => break Err(stop),
                }
            };
        }
        let result = loop {
            let step = &code.steps[pc];
            pc = pc.wrapping_add(1);
            check!(spend(&mut steps_left, 1));
            match step {
                Step::Pure(step) => {
                    if let Some(label) = check!(cells.execute(step, steps_left)) {
                        pc = code.labels[label as usize] as usize;
                    }
                }
                &Step::Effect(Effect::Load { ty, to, at }) => {
                    cells.set(to, check!(memory.load(check!(cells.address(at)), ty)))
                }
                &Step::Effect(Effect::Store { ty, value, at }) => {
                    check!(memory.store(check!(cells.address(at)), ty, cells.get(value)))
                }
                &Step::Effect(Effect::RvLoad { op, to, at }) => {
                    let bytes = check!(memory.load_mapped(check!(cells.address(at)).bits, op.ty()));
                    cells.set(to, Value::new(eval::rv_load(op, bytes)));
                }
                &Step::Effect(Effect::RvStore { ty, value, at }) => {
                    check!(memory.store_mapped(
                        check!(cells.address(at)).bits,
                        ty,
                        cells.get(value).bits
                    ))
                }
                &Step::Effect(Effect::Lifetime { slot, starts: true }) => {
                    let provenance = code.slots[slot as usize].fresh_provenance();
                    let size = memory.start_lifetime(first_slot + slot as usize, provenance);
                    check!(spend(&mut steps_left, size / Runtime::BYTES_PER_STEP));
                }
                &Step::Effect(Effect::Lifetime { slot, .. }) => {
                    memory.end_lifetime(first_slot + slot as usize)
                }
                Step::Effect(effect) => break Ok(effect),
            }
        };
        self.top_mut().pc = pc;
        self.runtime.steps_left = steps_left;
        result
    }

    /// Fills in where the program was undefined, or could not be followed.
    fn with_location(&self, mut outcome: Outcome) -> Outcome {
        let Some(top) = self.activations.last() else {
            return outcome;
        };
        let here = top.code.locs[..top.pc].last().filter(|loc| loc.line != 0);
        let loc = here.unwrap_or(&top.code.function.loc);
        let file = top.module.files.get(usize::from(loc.file));
        match &mut outcome {
            Outcome::Undefined(undefined) => {
                undefined.function = top.module.name_of(top.code.function).into();
                if let Some(file) = file.filter(|_| loc.line != 0) {
                    undefined.file = file.clone();
                    undefined.line = loc.line;
                }
            }
            Outcome::NotModelled { line, .. } => *line = loc.line,
            _ => {}
        }
        outcome
    }
}
