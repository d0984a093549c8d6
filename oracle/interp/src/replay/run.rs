//! Runs one version of a function on an input.

use super::memory::{Contents, Fill, Local, Memory, PAGE};
use super::{Background, End, Event, EventKind, Input, Trace, generate, layout};
use crate::engine::abi::{self, StackWords};
use crate::engine::*;
use crate::eval::{self, Flag, int};
use crate::{Outcome, UndefinedKind};
use std::collections::BTreeMap;
use std::sync::Arc;
use vouch_ir::{
    AbiLocation, Block, Function, Globals, Helper, Loc, Op, Reg, Slot, StackOp, Stage, Type,
};

/// How much of the caller's stack counts as variadic arguments.
const VARIADIC_BYTES: u64 = 4096;
/// Dynamic allocations beyond this overflow the stack.
const STACK_BYTES: u64 = 1 << 30;
const BYTES_PER_STEP: u64 = 4;

/// The function must pass the verifier. To compare two versions, use [`super::check`].
pub fn run(globals: &Globals, function: &Function, input: &Input) -> Trace {
    let memory = Memory::new(globals, function, input);
    let mut values = Vec::new();
    let code = lower(
        function,
        globals,
        &|symbol| memory.symbol(symbol),
        &mut values,
        true,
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
        landings: BTreeMap::new(),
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
        ..
    } = replay;
    Trace {
        events,
        end,
        end_loc: memory.loc,
        unfinished: memory.interval,
        path,
        accesses: memory.accesses,
        drawn: memory.drawn,
        padding: memory.padding,
        flags,
    }
}

struct Replay<'a> {
    code: &'a Code<'a>,
    input: &'a Input,
    cells: Cells<'a>,
    memory: Memory<'a>,
    steps_left: u64,
    /// The address of each, and its bytes at the start of a lifetime unless it keeps them.
    slots: BTreeMap<Slot, (Value, Option<Arc<Contents>>)>,
    allocations: Vec<Value>,
    variadic_area: Value,
    events: Vec<Event>,
    path: Vec<Block>,
    /// The next step.
    pc: usize,
    /// The calls that may return again, by their positions among the events.
    landings: BTreeMap<usize, Landing<'a>>,
    flags: BTreeMap<Flag, Loc>,
}

/// What `setjmp` saves.
#[derive(Clone)]
struct Landing<'a> {
    site: &'a CallSite,
    pc: usize,
    /// The first cells: the virtual variables, or the registers. Stack variables keep what was last written.
    cells: Vec<Value>,
}

impl<'a> Replay<'a> {
    fn entry(&self) -> (u64, u64) {
        (self.input.entry_sp(), self.input.salt())
    }

    /// The seed of what the step in hand leaves arbitrary.
    fn salt(&self) -> u64 {
        self.steps_left.wrapping_add(self.input.variation << 32)
    }

    fn enter(&mut self) -> Flow {
        let code = self.code;
        let input = self.input;
        self.add_slots();
        let mut args = Vec::new();
        for (index, param) in code.function.signature.params.iter().enumerate() {
            args.push(Value::new(input.args.get(index).copied().unwrap_or(0)).truncate(param.ty));
            if param.ty == Type::Ptr && self.memory.is_own(args[index].bits) {
                return Err(undefined(
                    UndefinedKind::OutOfLifetime,
                    "an argument points into the callee's own frame",
                ));
            }
        }
        self.cells.enter(
            code,
            &code.convention,
            &args,
            self.entry(),
            &mut self.memory,
        )?;
        for slot in &code.slots {
            self.cells.bind_slot(slot, self.slots[&slot.slot].0);
        }
        if code.function.signature.fixed_params.is_some() {
            self.add_variadic_area()
        } else {
            Ok(())
        }
    }

    fn add_slots(&mut self) {
        let function = self.code.function;
        let input = self.input;
        let usages = layout::slots(function);
        let given = |slot: Slot| input.slots.get(&slot).copied().unwrap_or_default();
        let mut space = layout::Space::for_slots(input.entry_sp());
        for &slot in usages.keys() {
            given(slot)
                .address
                .into_iter()
                .for_each(|address| space.take(address, function.slots[slot].size));
        }
        for (slot, usage) in usages {
            let given = given(slot);
            let size = function.slots[slot].size;
            let framed = usage
                .offset
                .map(|offset| input.entry_sp().wrapping_add_signed(offset));
            let address = framed.or(given.address).unwrap_or_else(|| space.find(size));
            let contents = match (input.variation, given.zeroed) {
                (0, true) | (1, _) => Contents::initial(Fill::Zero, input, address, 0),
                (0, false) => Contents::initial(Fill::Noise(input.seed), input, address, size),
                _ => Contents::initial(Fill::Noise(input.salt()), input, address, 0),
            };
            let fresh = (!given.keeps_bytes).then(|| contents.clone());
            let live = !usage.has_markers;
            let escapes = usage.escapes;
            let private = given.private || !usage.escapes;
            let local = Local {
                slot: Some(slot),
                live,
                escapes,
                private,
                contents,
            };
            self.slots
                .insert(slot, (self.memory.add_local(address, size, local), fresh));
        }
    }

    fn add_object(&mut self, address: u64, size: u64, fill: Fill) -> Value {
        let contents = Contents::initial(fill, self.input, address, size);
        self.memory.add_local(
            address,
            size,
            Local {
                slot: None,
                live: true,
                escapes: true,
                private: false,
                contents,
            },
        )
    }

    fn add_variadic_area(&mut self) -> Flow {
        let input = self.input;
        let convention = &self.code.convention;
        let address = input
            .entry_sp()
            .wrapping_add_signed(convention.used.variadic_offset());
        let fill = if input.background == Background::Zero {
            Fill::Zero
        } else {
            Fill::Plausible(input.seed)
        };
        self.variadic_area = self.add_object(address, VARIADIC_BYTES, fill);
        // What the caller passes in registers is not in memory, which is below `sp`, until the prologue saves it.
        let sp = self.memory.sp.take();
        let words = input
            .args
            .iter()
            .skip(convention.signature.params.len())
            .take(VARIADIC_BYTES as usize / 8);
        for (index, &word) in (0..).zip(words) {
            self.memory
                .set_word(address.wrapping_add(8 * index), word)?;
        }
        for reg in convention.used.free_int_regs().filter(|_| sp.is_some()) {
            let at = input
                .entry_sp()
                .wrapping_add_signed(abi::variadic_position(AbiLocation::Reg(reg)));
            self.cells
                .set(Cell::of(reg), Value::new(self.memory.word(at)?));
            self.memory.set_word(at, garbage(input.seed, at))?;
        }
        self.memory.sp = sp;
        Ok(())
    }

    fn run(&mut self) -> Flow<End> {
        let code = self.code;
        loop {
            let step = &code.steps[self.pc];
            self.memory.loc = code.locs[self.pc];
            self.pc += 1;
            spend(&mut self.steps_left, 1)?;
            match step {
                Step::Pure(step) => self.pure(step)?,
                Step::Effect(Effect::Return(cells)) => {
                    let results = self.cells.leave(code, cells, self.entry())?;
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

    fn pure(&mut self, step: &Pure) -> Flow {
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

    fn effect(&mut self, effect: &'a Effect) -> Flow {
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
                let (pointer, fresh) = &self.slots[&self.code.slots[slot as usize].slot];
                let local = self.memory.local(*pointer);
                local.live = starts;
                if let Some(fresh) = fresh.as_ref().filter(|_| starts) {
                    local.contents = fresh.clone();
                }
            }
            Effect::Call(ref site) => self.call(site)?,
            Effect::Other(ref other) => self.other(other)?,
            Effect::Return(_) => unreachable!("`run` ends at it"),
        }
        Ok(())
    }

    fn load(&mut self, at: Address, ty: Type) -> Flow<Value> {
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

    /// Records the event, lets it write, and gives its results.
    fn event(
        &mut self,
        kind: EventKind,
        operands: Vec<u64>,
        result_types: &[Type],
    ) -> Flow<Vec<u64>> {
        let position = self.events.len();
        let input = self.input;
        // A `restrict` pointer says that the event leaves its object alone, which nothing here sees to.
        if kind != EventKind::Return
            && self
                .memory
                .promises
                .as_ref()
                .is_some_and(|it| !it.restricted.is_empty())
        {
            return Err(undefined(
                UndefinedKind::BrokenPromise,
                "an event may access what a restrict pointer does",
            ));
        }
        let mut rng = generate::rng(!input.seed, position as u64);
        let is_quiet = input.background == Background::Zero
            || matches!(&kind, EventKind::Call(it) if it.returns_twice);
        let result = |(index, &ty): (usize, &Type)| {
            let default = if is_quiet {
                0
            } else {
                generate::biased(&mut rng, ty)
            };
            let given = input
                .events
                .get(&position)
                .and_then(|event| event.results.get(index));
            given.copied().unwrap_or(default) & int::mask(ty)
        };
        let results: Vec<u64> = result_types.iter().enumerate().map(result).collect();
        let (before, mut objects, work) = self.memory.show(&operands);
        let returns = kind == EventKind::Return;
        objects.retain(|_| !returns);
        let loc = self.memory.loc;
        let path_length = self.path.len();
        let leaks = std::mem::take(&mut self.memory.leaks);
        self.events.push(Event {
            kind,
            operands,
            results: results.clone(),
            loc,
            path_length,
            before,
            objects,
            leaks,
            jumped_to: None,
        });
        self.memory.suffer(position);
        spend(
            &mut self.steps_left,
            if returns { 0 } else { work / BYTES_PER_STEP },
        )?;
        Ok(results)
    }

    fn bulk(&mut self, copies: bool, args: &[Value]) -> Flow {
        spend(&mut self.steps_left, args[2].bits / BYTES_PER_STEP)?;
        let operation = if copies { Memory::copy } else { Memory::fill };
        operation(&mut self.memory, args[0], args[1], args[2].bits)
    }

    fn call(&mut self, site: &'a CallSite) -> Flow {
        let args = self.cells.arguments(self.code, site, &mut self.memory)?;
        let bits: Vec<u64> = args.iter().map(|arg| arg.bits).collect();
        if site.is_tail {
            self.slots
                .values()
                .for_each(|&(pointer, _)| self.memory.local(pointer).live = false);
        }
        let results = match site.callee {
            Callee::Helper(helper @ (Helper::MemCopy | Helper::MemSet)) => self
                .bulk(helper == Helper::MemCopy, &args)
                .map(|()| [0; 2])?,
            Callee::Helper(helper) => eval::helper(helper, &bits).unwrap_or([bits[0]; 2]),
            Callee::Address(callee) => {
                let signature = &site.convention.signature;
                let types: Vec<Type> = signature.results.iter().map(|result| result.ty).collect();
                let operands = [vec![self.cells.get(callee).bits], bits].concat();
                let results = self.event(EventKind::Call(signature.clone()), operands, &types)?;
                if let Some(landing) = self.choose_landing(site) {
                    return self.return_again(landing);
                }
                [0, 1].map(|index| results.get(index).copied().unwrap_or(0))
            }
        };
        self.finish_call(site, results)
    }

    fn finish_call(&mut self, site: &CallSite, results: [u64; 2]) -> Flow {
        self.memory.trash_below_sp();
        self.cells.finish_call(
            self.code,
            site,
            results.map(Value::new),
            self.salt(),
            &mut self.memory,
        )
    }

    /// Where the call that has just been recorded goes back to, if it does not return.
    fn choose_landing(&mut self, site: &'a CallSite) -> Option<Landing<'a>> {
        let position = self.events.len() - 1;
        if site.convention.signature.returns_twice {
            let count = if self.code.stage() >= Stage::Allocated {
                Reg::COUNT
            } else {
                self.code.cell_count
            };
            let cells = self.cells.values[self.cells.base..][..count].to_vec();
            self.landings.insert(
                position,
                Landing {
                    site,
                    pc: self.pc,
                    cells,
                },
            );
            return None;
        }
        let seeded = || {
            let mut rng = generate::rng(self.input.seed.rotate_left(17), position as u64);
            let jumps = self.input.background == Background::Seeded && rng.bool();
            rng.choice(self.landings.keys().copied()).filter(|_| jumps)
        };
        let target = self
            .input
            .events
            .get(&position)
            .and_then(|given| given.jumps_to)
            .or_else(seeded)?;
        let landing = self.landings.get(&target)?.clone();
        self.events[position].jumped_to = Some(target);
        Some(landing)
    }

    fn return_again(&mut self, landing: Landing) -> Flow {
        self.cells.values[self.cells.base..][..landing.cells.len()].copy_from_slice(&landing.cells);
        self.pc = landing.pc;
        self.memory.sp = self.memory.sp.map(|_| self.cells.sp());
        self.finish_call(landing.site, [1, 0])
    }

    fn other(&mut self, inst: &Other) -> Flow {
        let args: Vec<Value> = inst
            .args
            .iter()
            .map(|&(cell, _)| self.cells.get(cell))
            .collect();
        let bits = |values: &mut dyn Iterator<Item = Value>| {
            values.map(|value| value.bits).collect::<Vec<u64>>()
        };
        inst.check_alignment(&args)?;
        let results = match inst.op {
            Op::Promise(promise) => {
                let pointer = self.memory.promise(promise, args[0], args[1].bits)?;
                // A constant's cell is not the activation's to change.
                if pointer != args[0] && inst.args[0].0.0 & Cell::CONSTANT == 0 {
                    self.cells.set(inst.args[0].0, pointer);
                }
                return Ok(());
            }
            Op::MemCopy { .. } => return self.bulk(true, &args),
            Op::MemSet { .. } => return self.bulk(false, &args),
            Op::Fence => return self.event(EventKind::Fence, Vec::new(), &[]).map(drop),
            Op::Trap => {
                return self
                    .event(EventKind::Trap, Vec::new(), &[])
                    .and(Err(Box::new(Outcome::Trapped)));
            }
            Op::VaStart => vec![self.variadic_area],
            Op::Stack(op) => vec![self.stack(op, bits(&mut args.iter().copied()))?],
            Op::Atomic { op, ty } => {
                let operands = bits(
                    &mut args[..1]
                        .iter()
                        .copied()
                        .chain(args[1..].iter().map(|arg| arg.truncate(ty))),
                );
                let as_int =
                    vec![Type::int_of_bytes(ty.bytes().into()).unwrap_or(ty); inst.results.len()];
                let results = self.event(
                    EventKind::Atomic {
                        op,
                        bytes: ty.bytes(),
                    },
                    operands,
                    &as_int,
                )?;
                results
                    .into_iter()
                    .map(|result| Value::new(result).sign_extend(ty))
                    .collect()
            }
            Op::Asm(asm) => {
                let operands = bits(&mut inst.args.iter().map(|&arg| self.cells.asm_input(arg)));
                let kind = EventKind::Asm(self.code.function.asms[asm].clone());
                self.event(kind, operands, &vec![Type::I64; inst.results.len()])?
                    .into_iter()
                    .map(Value::new)
                    .collect()
            }
            _ => unreachable!("every other opcode has a step of its own"),
        };
        for (&(cell, ty), result) in inst.results.iter().zip(results) {
            self.cells.set(cell, result.truncate(ty));
        }
        Ok(())
    }

    /// Every stage gives the addresses that the framed code will.
    fn stack(&mut self, op: StackOp, operands: Vec<u64>) -> Flow<Value> {
        let operand = operands.first().copied().unwrap_or(0);
        self.event(EventKind::Stack(op), operands, &[])?;
        self.cells.clobber_outgoing(self.code, self.salt());
        let entry_sp = self.input.entry_sp();
        let framed = self.code.stage() == Stage::Framed;
        let outgoing = self
            .code
            .function
            .frame
            .as_ref()
            .map_or(self.input.stack.outgoing, |frame| frame.outgoing);
        let sp = self.memory.sp.unwrap_or(self.memory.floor);
        let (sp, result) = match op {
            StackOp::Allocate if operand.max(entry_sp.wrapping_sub(sp)) > STACK_BYTES => {
                return Err(Box::new(Outcome::OutOfSteps));
            }
            StackOp::Allocate => {
                let sp = sp.wrapping_sub(operand.next_multiple_of(16));
                let pointer = self.add_object(
                    sp.wrapping_add(outgoing.into()),
                    operand,
                    Fill::Noise(self.input.salt()),
                );
                self.allocations.extend((operand != 0).then_some(pointer));
                (sp, pointer)
            }
            StackOp::Restore if !(sp..=entry_sp).contains(&operand) => {
                return Err(undefined(
                    UndefinedKind::OutOfLifetime,
                    "the stack is restored to a stale mark",
                ));
            }
            StackOp::Restore => {
                let end = operand.saturating_add(outgoing.into());
                while let Some(pointer) = self.allocations.pop_if(|pointer| pointer.bits < end) {
                    self.memory.remove_local(pointer);
                }
                (operand, Value::default())
            }
            StackOp::Save => return Ok(Value::new(sp)),
            StackOp::FrameAddress if framed => return Ok(self.cells.get(Cell::of(Reg::FP))),
            StackOp::FrameAddress => {
                return Ok(Value::new(entry_sp).offset(self.input.stack.frame_pointer));
            }
            StackOp::ReturnAddress => return Ok(Value::new(abi::RETURN_ADDRESS)),
        };
        self.memory.floor = sp;
        // C does not let `longjmp` go back into the scope of an array that has gone.
        self.landings.clear();
        if framed {
            self.cells.set(Cell::of(Reg::SP), Value::new(sp));
        }
        Ok(result)
    }
}
