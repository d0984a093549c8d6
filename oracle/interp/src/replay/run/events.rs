//! Calls and other events, which are recorded and answered from the input instead of being run.

use super::{BYTES_PER_STEP, JumpPoint, Replay};
use crate::UndefinedKind;
use crate::engine::{CallSite, Callee, OrStop, RareInst, Value, spend, undefined};
use crate::eval::{self, int};
use crate::replay::{Background, Event, EventKind, generate};
use vouch_ir::{AsmRef, AtomicOp, Helper, Type};

impl<'a> Replay<'a> {
    /// Records the event, lets it write, and gives its results.
    pub(super) fn event(
        &mut self,
        kind: EventKind,
        operands: Vec<u64>,
        result_types: &[Type],
    ) -> OrStop<Vec<u64>> {
        let position = self.events.len();
        let returns = kind == EventKind::Return;
        // `restrict` promises that no event touches the pointer's object, and an opaque event
        // might.
        let promises = self.memory.promises.as_ref();
        if !returns && promises.is_some_and(|promises| !promises.restricted.is_empty()) {
            return Err(undefined(
                UndefinedKind::BrokenPromise,
                "an event may access what a restrict pointer does",
            ));
        }
        let results = self.choose_results(&kind, position, result_types);
        let seen = self.memory.observe(&operands);
        self.events.push(Event {
            kind,
            operands,
            results: results.clone(),
            loc: self.memory.loc,
            path_length: self.path.len(),
            before: seen.accesses,
            objects: if returns { Vec::new() } else { seen.objects },
            leaks: std::mem::take(&mut self.memory.leaks),
            jumped_to: None,
        });
        self.memory.apply_event_writes(position);
        if !returns {
            spend(&mut self.steps_left, seen.bytes_scanned / BYTES_PER_STEP)?;
        }
        Ok(results)
    }

    /// The results that the input gives, and for the rest those of the background.
    fn choose_results(&self, kind: &EventKind, position: usize, types: &[Type]) -> Vec<u64> {
        let input = self.input;
        let mut rng = generate::rng(!input.seed, position as u64);
        let gives_zero = input.background == Background::Zero
            || matches!(kind, EventKind::Call(signature) if signature.returns_twice);
        let given = input.events.get(&position);
        let result = |(index, &ty): (usize, &Type)| {
            let default = if gives_zero {
                0
            } else {
                generate::biased(&mut rng, ty)
            };
            let given = given.and_then(|event| event.results.get(index));
            given.copied().unwrap_or(default) & int::mask(ty)
        };
        types.iter().enumerate().map(result).collect()
    }

    pub(super) fn call(&mut self, site: &'a CallSite) -> OrStop {
        let args = self.cells.arguments(self.code, site, &mut self.memory)?;
        let bits: Vec<u64> = args.iter().map(|arg| arg.bits).collect();
        if site.is_tail {
            for slot in self.slots.values() {
                self.memory.local(slot.pointer).live = false;
            }
        }
        let results = match site.callee {
            Callee::Helper(Helper::MemCopy) => self.copy(&args).map(|()| [0; 2])?,
            Callee::Helper(Helper::MemSet) => self.fill(&args).map(|()| [0; 2])?,
            Callee::Helper(helper) => eval::helper(helper, &bits).unwrap_or([bits[0]; 2]),
            Callee::Address(callee) => {
                let signature = &site.convention.signature;
                let types: Vec<Type> = signature.results.iter().map(|result| result.ty).collect();
                let operands = [vec![self.cells.get(callee).bits], bits].concat();
                let results = self.event(EventKind::Call(signature.clone()), operands, &types)?;
                if let Some(point) = self.choose_jump(site) {
                    return self.return_again(point);
                }
                [0, 1].map(|index| results.get(index).copied().unwrap_or(0))
            }
        };
        self.finish_call(site, results)
    }

    fn finish_call(&mut self, site: &CallSite, results: [u64; 2]) -> OrStop {
        self.memory.trash_below_sp();
        self.cells.finish_call(
            self.code,
            site,
            results.map(Value::new),
            self.salt(),
            &mut self.memory,
        )
    }

    /// Saves the state at a call that returns twice. For any other call that has just been
    /// recorded, gives the state that it jumps back to, if it does not return.
    fn choose_jump(&mut self, site: &'a CallSite) -> Option<JumpPoint<'a>> {
        let position = self.events.len() - 1;
        if site.convention.signature.returns_twice {
            let count = self.code.cells_saved_by_setjmp();
            let cells = self.cells.values[self.cells.base..][..count].to_vec();
            self.jump_points.insert(
                position,
                JumpPoint {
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
            rng.choice(self.jump_points.keys().copied())
                .filter(|_| jumps)
        };
        let target = self
            .input
            .events
            .get(&position)
            .and_then(|given| given.jumps_to)
            .or_else(seeded)?;
        let point = self.jump_points.get(&target)?.clone();
        self.events[position].jumped_to = Some(target);
        Some(point)
    }

    fn return_again(&mut self, point: JumpPoint) -> OrStop {
        self.cells.values[self.cells.base..][..point.cells.len()].copy_from_slice(&point.cells);
        self.pc = point.pc;
        self.memory.sp = self.memory.sp.map(|_| self.cells.sp());
        self.finish_call(point.site, [1, 0])
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        ty: Type,
        args: &[Value],
        result_count: usize,
    ) -> OrStop<Vec<Value>> {
        let bytes = ty.bytes();
        let mut operands = vec![args[0].bits];
        operands.extend(args[1..].iter().map(|arg| arg.truncate(ty).bits));
        let result_types = vec![Type::int_of_bytes(bytes.into()).unwrap_or(ty); result_count];
        let results = self.event(EventKind::Atomic { op, bytes }, operands, &result_types)?;
        let extend = |result| Value::new(result).sign_extend(ty);
        Ok(results.into_iter().map(extend).collect())
    }

    pub(super) fn asm(&mut self, asm: AsmRef, inst: &RareInst) -> OrStop<Vec<Value>> {
        let kind = EventKind::Asm(self.code.function.asms[asm].clone());
        let operands = inst
            .args
            .iter()
            .map(|&arg| self.cells.asm_input(arg).bits)
            .collect();
        let results = self.event(kind, operands, &vec![Type::I64; inst.results.len()])?;
        Ok(results.into_iter().map(Value::new).collect())
    }
}
