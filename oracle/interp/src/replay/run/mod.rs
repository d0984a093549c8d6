//! Runs one version of a function on an input, and records its trace.

mod entry;
mod events;
mod stack;

use crate::engine::abi::{self, EntryState};
use crate::engine::{
    Address, Bytecode, CallSite, Cells, Effect, OrStop, PathRecording, Pure, RareInst, Step, Value,
    lower, spend, undefined,
};
use crate::eval::{self, Flag};
use crate::replay::memory::{Contents, Fill, LocalObject, PAGE, SparseMemory};
use crate::replay::{End, Event, EventKind, Input, Trace};
use crate::{Outcome, UndefinedKind};
use std::collections::BTreeMap;
use std::sync::Arc;
use vouch_ir::{Block, Function, Globals, Loc, Op, Slot, Stage, Type};

const BYTES_PER_STEP: u64 = 4;

/// Runs the function, which must pass the verifier, until it returns or stops. To compare two
/// versions, use [`super::check`].
pub fn run(globals: &Globals, function: &Function, input: &Input) -> Trace {
    let function = &*crate::expanded::function(function, globals);
    let memory = SparseMemory::new(globals, function, input);
    let mut values = Vec::new();
    let code = lower(
        function,
        globals,
        &|symbol| memory.symbol(symbol),
        &mut values,
        PathRecording::On,
    );
    let base = values.len();
    values.resize(base + code.cell_count, Value::default());
    let mut replay = Replay {
        code: &code,
        input,
        cells: Cells {
            values: &mut values,
            base,
        },
        memory,
        steps_left: input.max_steps,
        slots: BTreeMap::new(),
        allocations: Vec::new(),
        variadic_area: Value::default(),
        events: Vec::new(),
        path: Vec::new(),
        pc: 0,
        jump_points: BTreeMap::new(),
        flags: BTreeMap::new(),
    };
    let end = replay
        .enter()
        .and_then(|()| replay.run())
        .unwrap_or_else(|stop| match *stop {
            Outcome::Undefined(undefined) => End::Undefined(undefined.kind, undefined.detail),
            Outcome::Trapped => End::Trapped,
            _ => End::OutOfSteps,
        });
    let Replay {
        events,
        path,
        memory,
        flags,
        steps_left,
        ..
    } = replay;
    Trace {
        events,
        end,
        end_loc: memory.loc,
        unfinished: memory.since_last_event,
        steps: input.max_steps - steps_left,
        path,
        accesses: memory.accesses,
        drawn: memory.drawn,
        padding: memory.padding,
        flags,
    }
}

struct Replay<'a> {
    code: &'a Bytecode<'a>,
    input: &'a Input,
    cells: Cells<'a>,
    memory: SparseMemory<'a>,
    steps_left: u64,
    slots: BTreeMap<Slot, SlotObject>,
    /// The live objects of `alloca` and of variable-length arrays, by falling address.
    allocations: Vec<Value>,
    variadic_area: Value,
    events: Vec<Event>,
    path: Vec<Block>,
    /// The next step.
    pc: usize,
    /// The calls that may return again, by their positions among the events.
    jump_points: BTreeMap<usize, JumpPoint<'a>>,
    flags: BTreeMap<Flag, Loc>,
}

struct SlotObject {
    pointer: Value,
    /// Its bytes at the start of each lifetime, unless it keeps those that it has.
    fresh: Option<Arc<Contents>>,
}

/// What `setjmp` saves.
#[derive(Clone)]
struct JumpPoint<'a> {
    site: &'a CallSite,
    pc: usize,
    /// The first cells: the virtual variables, or the registers. Stack variables keep what was last
    /// written.
    cells: Vec<Value>,
}

impl<'a> Replay<'a> {
    fn entry_state(&self) -> EntryState {
        EntryState {
            sp: self.input.entry_sp(),
            return_address: abi::RETURN_ADDRESS,
            salt: self.input.salt(),
        }
    }

    /// The seed of what the current step leaves arbitrary.
    fn salt(&self) -> u64 {
        self.steps_left.wrapping_add(self.input.variation << 32)
    }

    fn run(&mut self) -> OrStop<End> {
        let code = self.code;
        loop {
            let step = &code.steps[self.pc];
            self.memory.loc = code.locs[self.pc];
            self.pc += 1;
            spend(&mut self.steps_left, 1)?;
            match step {
                Step::Pure(step) => self.pure(step)?,
                Step::Effect(Effect::Return(cells)) => {
                    let results = self.cells.leave(code, cells, self.entry_state())?;
                    let results: Vec<u64> = results[..cells.len()]
                        .iter()
                        .map(|result| result.bits)
                        .collect();
                    self.event(EventKind::Return, results.clone(), &[])?;
                    return Ok(End::Returned(results));
                }
                Step::Effect(effect) => self.effect(effect)?,
            }
        }
    }

    fn pure(&mut self, step: &Pure) -> OrStop {
        if let &Pure::PtrAdd { pointer, .. } = step
            && self.input.keeps_to_c
            && self.cells.get(pointer).bits < PAGE
        {
            return Err(undefined(UndefinedKind::NullAccess, "arithmetic on it"));
        }
        if let Some(flag) = self.cells.flag_of(step) {
            self.flags.entry(flag).or_insert(self.memory.loc);
        }
        if let Some(label) = self.cells.execute(step, self.salt())? {
            self.pc = self.code.labels[label as usize] as usize;
        }
        if self.code.stage() == Stage::Framed && !self.cells.sp().is_multiple_of(16) {
            return Err(abi::broken("sp is not aligned to 16"));
        }
        Ok(())
    }

    fn effect(&mut self, effect: &'a Effect) -> OrStop {
        self.memory.sp = self.memory.sp.map(|_| self.cells.sp());
        match *effect {
            Effect::Enter(block) => self.path.push(block),
            Effect::Load { ty, to, at } => {
                let value = self.load(at, ty)?;
                self.cells.set(to, value);
            }
            Effect::RvLoad { op, to, at } => {
                let bytes = self.load(at, op.ty())?.bits;
                self.cells.set(to, Value::new(eval::rv_load(op, bytes)));
            }
            Effect::Store { ty, value, at } | Effect::RvStore { ty, value, at } => {
                let address = self.cells.address(at)?;
                let value = self.cells.get(value).truncate(ty);
                if at.volatile {
                    self.event(
                        EventKind::VolatileStore { bytes: ty.bytes() },
                        vec![address.bits, value.bits],
                        &[],
                    )?;
                } else {
                    self.memory.store(address, ty, value)?;
                }
            }
            Effect::Lifetime { slot, starts } => {
                let SlotObject { pointer, fresh } =
                    &self.slots[&self.code.slots[slot as usize].slot];
                let local = self.memory.local(*pointer);
                local.live = starts;
                if let Some(fresh) = fresh.as_ref().filter(|_| starts) {
                    local.contents = fresh.clone();
                }
            }
            Effect::Call(ref site) => self.call(site)?,
            Effect::Rare(ref inst) => self.rare(inst)?,
            Effect::Return(_) => unreachable!("`run` ends at it"),
        }
        Ok(())
    }

    fn load(&mut self, at: Address, ty: Type) -> OrStop<Value> {
        let address = self.cells.address(at)?;
        if !at.volatile {
            return self.memory.load(address, ty);
        }
        // Machine code does not say what the bytes stand for.
        let as_int = Type::int_of_bytes(ty.bytes().into()).unwrap_or(ty);
        Ok(Value::new(
            self.event(
                EventKind::VolatileLoad { bytes: ty.bytes() },
                vec![address.bits],
                &[as_int],
            )?[0],
        ))
    }

    fn copy(&mut self, args: &[Value]) -> OrStop {
        spend(&mut self.steps_left, args[2].bits / BYTES_PER_STEP)?;
        self.memory.copy(args[0], args[1], args[2].bits)
    }

    fn fill(&mut self, args: &[Value]) -> OrStop {
        spend(&mut self.steps_left, args[2].bits / BYTES_PER_STEP)?;
        self.memory.fill(args[0], args[1], args[2].bits)
    }

    fn rare(&mut self, inst: &RareInst) -> OrStop {
        let args: Vec<Value> = inst
            .args
            .iter()
            .map(|&(cell, _)| self.cells.get(cell))
            .collect();

        inst.check_alignment(&args)?;
        let results = match inst.op {
            Op::Promise(promise) => {
                let pointer = self.memory.promise(promise, args[0], args[1].bits)?;
                // A constant's cell is not the activation's to change.
                let (cell, _) = inst.args[0];
                if pointer != args[0] && !cell.is_constant() {
                    self.cells.set(cell, pointer);
                }
                return Ok(());
            }
            Op::MemCopy { .. } => return self.copy(&args),
            Op::MemSet { .. } => return self.fill(&args),
            Op::Fence => return self.event(EventKind::Fence, Vec::new(), &[]).map(drop),
            Op::Trap => {
                return self
                    .event(EventKind::Trap, Vec::new(), &[])
                    .and(Err(Box::new(Outcome::Trapped)));
            }
            Op::VaStart => vec![self.variadic_area],
            Op::Stack(op) => vec![self.stack(op, args.iter().map(|arg| arg.bits).collect())?],
            Op::Atomic { op, ty } => self.atomic(op, ty, &args, inst.results.len())?,
            Op::Asm(asm) => self.asm(asm, inst)?,
            _ => unreachable!("every other opcode has a step of its own"),
        };
        for (&(cell, ty), result) in inst.results.iter().zip(results) {
            self.cells.set(cell, result.truncate(ty));
        }
        Ok(())
    }
}
