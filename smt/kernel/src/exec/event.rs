//! What crosses the function's boundary: its parameters, its events and its results.
//!
//! Whatever comes in is a 64-bit symbol that both versions share. Each reads it as its stage and the ABI say.

use super::context::Word;
use super::{Executor, Flow, ProofContext, Value};
use crate::model::{Cell, SlotModel};
use crate::rules::Rules;
use crate::term::{Build, MEMORY, TAG_BITS, Term};
use std::sync::Arc;
use vouch_ir::{
    AbiLocation, AbiValue, AtomicOp, Block, EntityRef, Extension, FloatEnvironment, InlineAsm,
    Inst, Op, Operand, Reg, RvLoad, Signature, StackOp, Stage, Type, Var,
};

/// How a value sits in a register or a stack word.
#[derive(Clone, Copy)]
pub struct Representation {
    pub ty: Type,
    upper: Upper,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Upper {
    Anything,
    Sign,
    Zero,
    NanBox,
}

impl Representation {
    fn loose(ty: Type) -> Representation {
        Representation {
            ty,
            upper: Upper::Anything,
        }
    }

    /// As arithmetic leaves it.
    fn natural(ty: Type) -> Representation {
        Representation {
            ty,
            upper: if ty == Type::F32 {
                Upper::NanBox
            } else {
                Upper::Sign
            },
        }
    }

    pub fn of_load(op: RvLoad) -> Representation {
        let is_unsigned = matches!(op, RvLoad::Lbu | RvLoad::Lhu | RvLoad::Lwu);
        if is_unsigned {
            Representation {
                ty: op.ty(),
                upper: Upper::Zero,
            }
        } else {
            Representation::natural(op.ty())
        }
    }

    pub fn all(values: &[AbiValue], places: &[AbiLocation]) -> Vec<Representation> {
        let representation =
            |(value, place): (&AbiValue, &AbiLocation)| match (value.extension, place) {
                (_, AbiLocation::Reg(reg)) if reg.is_float() => Representation::natural(value.ty),
                (Extension::None, _) => Representation::loose(value.ty),
                (Extension::Sign, _) => Representation {
                    ty: value.ty,
                    upper: Upper::Sign,
                },
                (Extension::Zero, _) => Representation {
                    ty: value.ty,
                    upper: Upper::Zero,
                },
            };
        values.iter().zip(places).map(representation).collect()
    }

    /// The low bits of `raw`, with the upper bits as they should be.
    pub fn register(self, terms: &mut impl Build, raw: Term) -> Term {
        let low = terms.truncate(raw, self.ty.bits());
        match self.upper {
            Upper::Anything => raw,
            Upper::NanBox => terms.nan_box(low),
            Upper::Sign | Upper::Zero => terms.extend(low, 64, self.upper == Upper::Sign),
        }
    }
}

/// Events match only if these are equal.
#[derive(Debug, PartialEq, Eq)]
pub enum EventKind {
    Call(Arc<Signature>),
    /// Of this many bytes.
    VolatileLoad(u32),
    VolatileStore(u32),
    Atomic(AtomicOp, u32),
    Fence,
    Asm(Arc<InlineAsm>),
    Stack(StackOp),
    Trap,
    Return,
}

impl EventKind {
    pub fn noun(&self) -> &'static str {
        match self {
            EventKind::Call(_) => "call",
            EventKind::VolatileLoad(_) => "volatile load",
            EventKind::VolatileStore(_) => "volatile store",
            EventKind::Atomic(..) => "atomic operation",
            EventKind::Fence => "fence",
            EventKind::Asm(_) => "inline assembly",
            EventKind::Stack(_) => "stack operation",
            EventKind::Trap => "trap",
            EventKind::Return => "return",
        }
    }

    pub fn operand_name(&self, index: usize) -> String {
        match (self, index) {
            (EventKind::Call(_), 0) => "the function called".to_owned(),
            (EventKind::Call(_), _) => format!("argument {index} of the call"),
            (EventKind::Return, _) => "the result".to_owned(),
            _ => format!("operand {} of the {}", index + 1, self.noun()),
        }
    }
}

pub struct Event {
    pub kind: EventKind,
    pub operands: Vec<Value>,
    /// How each result arrives.
    pub results: Vec<Representation>,
}

/// The symbols for what an event or the caller supplies.
#[derive(Clone)]
pub struct Supply {
    /// The arguments, or the results.
    pub values: Vec<Value>,
    /// All shared memory, from then on.
    pub memory: Term,
    /// The epoch that begins there.
    pub epoch: Term,
    /// The epoch before the event.
    pub after: Option<Term>,
}

impl<R: Rules> ProofContext<'_, R> {
    pub fn supply(&mut self, count: usize, after: Option<Term>) -> Supply {
        let has_tags = self.model.has_tags;
        let terms = self.terms();
        let value = |_| Value {
            bits: terms.fresh(64),
            companion: has_tags.then(|| terms.fresh(TAG_BITS)),
        };
        let supply = Supply {
            values: (0..count).map(value).collect(),
            memory: terms.fresh(MEMORY),
            epoch: terms.fresh(64),
            after,
        };
        self.trace
            .iter_mut()
            .for_each(|trace| trace.supplies.push(supply.clone()));
        supply
    }
}

impl Executor<'_> {
    fn is_machine(&self) -> bool {
        self.function.stage != Stage::Generic
    }

    /// The bits of an outgoing value that the other end may rely on.
    fn send(
        &self,
        cx: &mut ProofContext<impl Rules>,
        value: Value,
        representation: Representation,
    ) -> Value {
        let widens = cx.model.widens();
        let terms = cx.terms();
        match (self.is_machine(), representation.upper) {
            (true, Upper::Anything) => terms.truncate(value.bits, representation.ty.bits()).into(),
            (false, Upper::Sign | Upper::Zero | Upper::NanBox) if widens => {
                let wide = terms.extend(value.bits, 64, false);
                representation.register(terms, wide).into()
            }
            _ => value,
        }
    }

    fn receive(
        &self,
        cx: &mut ProofContext<impl Rules>,
        raw: Value,
        representation: Representation,
    ) -> Value {
        if self.is_machine() {
            return representation.register(cx.terms(), raw.bits).into();
        }
        Value {
            bits: cx.terms().truncate(raw.bits, representation.ty.bits()),
            companion: raw.companion.filter(|_| representation.ty == Type::Ptr),
        }
    }

    fn take_world(&mut self, cx: &ProofContext<impl Rules>, supply: &Supply) {
        if cx.model.float_environment() == FloatEnvironment::Accessed {
            // Any symbol that is the event's own will do.
            self.cells.set(Cell::FLOAT_ENVIRONMENT, supply.epoch);
        }
        self.cells.set(Cell::MEMORY, supply.memory);
        self.cells.set(Cell::EPOCH, supply.epoch);
    }

    /// Sets up the state at the function's entry.
    pub fn enter_function(&mut self, cx: &mut ProofContext<impl Rules>, supply: &Supply) -> Flow {
        self.take_world(cx, supply);
        self.enter_frame(cx);
        let signature = &self.function.signature;
        let model = cx.model;
        let places = signature.param_locations().0;
        for (index, representation) in Representation::all(&signature.params, &places)
            .into_iter()
            .enumerate()
        {
            let value = self.receive(cx, supply.values[index], representation);
            match places[index] {
                AbiLocation::Reg(reg) if self.function.stage >= Stage::Allocated => {
                    self.write(cx, reg.var(), value)?
                }
                AbiLocation::Stack(offset) if self.is_framed() => {
                    self.cells
                        .set(cx.word_cell(Word::Frame(offset.into())), value.bits);
                }
                _ => self.write(cx, self.function.params[index], value)?,
            }
        }
        for slot in &model.slots {
            let SlotModel::Private(private) = slot else {
                continue;
            };
            private
                .pieces
                .iter()
                .for_each(|piece| self.renew_piece(cx, private, piece, 0));
            if let Some(cell) = private.liveness {
                self.cells
                    .set(cell, cx.terms().truth(!private.marked[self.side]));
            }
        }
        Ok(())
    }

    /// Arguments or results. Once registers are allocated, they are read from where the ABI puts them.
    fn send_by_abi(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        listed: &[Operand],
        values: &[AbiValue],
        places: &[AbiLocation],
    ) -> Vec<Value> {
        let send = |(index, representation): (usize, Representation)| {
            let value = match places[index] {
                _ if self.function.stage < Stage::Allocated => self.operand(cx, listed[index]),
                AbiLocation::Reg(reg) => self.read(cx, reg.var()),
                AbiLocation::Stack(offset) => {
                    let cell = cx.word_cell(Word::Outgoing(offset.into()));
                    self.cell(cx, cell, 64).into()
                }
            };
            self.send(cx, value, representation)
        };
        Representation::all(values, places)
            .into_iter()
            .enumerate()
            .map(send)
            .collect()
    }

    fn send_operand(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        operand: Operand,
        representation: impl Fn(Type) -> Representation,
    ) -> Value {
        let value = self.operand(cx, operand);
        let ty = self.function.type_of(operand);
        self.send(
            cx,
            value,
            representation(ty.expect("the verifier has checked the operands")),
        )
    }

    /// The event or return that execution has stopped at.
    pub fn event(&mut self, cx: &mut ProofContext<impl Rules>) -> Flow<Event> {
        let function = self.function;
        let inst = self.inst();
        let args = function.args(inst);
        let typed_results = || {
            function
                .results(inst)
                .iter()
                .map(|&var| Representation::loose(function.vars[var].ty))
                .collect()
        };
        if inst.op != Op::Return {
            self.expose_frame(cx)?;
        }
        let (kind, operands, results) = match inst.op {
            Op::Call(signature) => return self.call(cx, &function.signatures[signature], args),
            Op::Load(_) | Op::Store(_) | Op::RvLoad { .. } | Op::RvStore { .. } => {
                return self.volatile_access(cx, inst);
            }
            Op::Return => {
                if self.is_framed() {
                    self.check_return(cx)?;
                }
                let signature = &function.signature;
                (
                    EventKind::Return,
                    self.send_by_abi(cx, args, &signature.results, &signature.result_locations()),
                    Vec::new(),
                )
            }
            Op::Atomic { op, ty } => {
                let mut operands = vec![self.operand(cx, args[0])];
                operands.extend(
                    args[1..]
                        .iter()
                        .map(|&arg| self.send_operand(cx, arg, |_| Representation::loose(ty))),
                );
                (
                    EventKind::Atomic(op, ty.bytes()),
                    operands,
                    vec![Representation::natural(ty); function.results(inst).len()],
                )
            }
            Op::Asm(asm) => {
                let operands = args
                    .iter()
                    .map(|&arg| self.send_operand(cx, arg, Representation::natural))
                    .collect();
                (
                    EventKind::Asm(function.asms[asm].clone()),
                    operands,
                    typed_results(),
                )
            }
            Op::Stack(op) => {
                self.prepare_stack_op(cx, op)?;
                (
                    EventKind::Stack(op),
                    args.iter().map(|&arg| self.operand(cx, arg)).collect(),
                    typed_results(),
                )
            }
            Op::Fence => (EventKind::Fence, Vec::new(), Vec::new()),
            Op::Trap => (EventKind::Trap, Vec::new(), Vec::new()),
            op => unreachable!("{op:?} is no event"),
        };
        Ok(Event {
            kind,
            operands,
            results,
        })
    }

    fn call(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        signature: &Arc<Signature>,
        args: &[Operand],
    ) -> Flow<Event> {
        let (places, used) = signature.param_locations();
        match self.function.is_tail_call(self.at.0, self.at.1) {
            true => self.prepare_tail_call(cx, used.stack_bytes)?,
            false => self.prepare_call(cx, used.stack_bytes)?,
        }
        let mut operands = vec![self.operand(cx, args[0])];
        operands.extend(self.send_by_abi(cx, &args[1..], &signature.params, &places));
        let results = Representation::all(&signature.results, &signature.result_locations());
        Ok(Event {
            kind: EventKind::Call(signature.clone()),
            operands,
            results,
        })
    }

    fn volatile_access(&mut self, cx: &mut ProofContext<impl Rules>, inst: &Inst) -> Flow<Event> {
        let ty = self.accessed_type(inst);
        let args = self.function.args(inst);
        if ty == Type::F128 {
            return Err(super::Halt::Failed(
                self.failure(crate::Cause::Unmodelled, "a volatile access to an f128"),
            ));
        }
        let mut operands = vec![self.address(cx, inst)];
        self.require_alignment(cx, operands[0].bits)?;
        let (kind, results) = match inst.op {
            Op::RvLoad { op, .. } => (
                EventKind::VolatileLoad(ty.bytes()),
                vec![Representation::of_load(op)],
            ),
            Op::Load(_) => (
                EventKind::VolatileLoad(ty.bytes()),
                vec![Representation::loose(ty)],
            ),
            _ => {
                operands.push(
                    self.send_operand(cx, args[args.len() - 1], |_| Representation::loose(ty)),
                );
                (EventKind::VolatileStore(ty.bytes()), Vec::new())
            }
        };
        Ok(Event {
            kind,
            operands,
            results,
        })
    }

    /// Goes past the event, which has been matched.
    pub fn finish_event(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        event: &Event,
        supply: &Supply,
    ) -> Flow {
        let inst = self.inst();
        self.take_world(cx, supply);
        self.clobber(cx, inst);
        if self.function.is_tail_call(self.at.0, self.at.1) {
            // The callee has returned to where `ra` pointed.
            self.cells
                .set(Cell::of(Reg::RA.var()), cx.entry_register(Reg::RA));
        }
        let mut results: Vec<Var> = self.function.results(inst).to_vec();
        match &event.kind {
            EventKind::Call(signature) if self.function.stage >= Stage::Allocated => {
                let as_var = |place: AbiLocation| {
                    if let AbiLocation::Reg(reg) = place {
                        Some(reg.var())
                    } else {
                        None
                    }
                };
                results = signature
                    .result_locations()
                    .into_iter()
                    .filter_map(as_var)
                    .collect();
                if signature.returns_twice {
                    self.forget_later_writes(cx);
                }
            }
            EventKind::Stack(StackOp::Allocate | StackOp::Restore) if self.is_framed() => {
                self.cells
                    .set(Cell::of(Reg::SP.var()), cx.terms().fresh(64));
            }
            _ => {}
        }
        for ((var, &representation), &raw) in
            results.into_iter().zip(&event.results).zip(&supply.values)
        {
            let value = self.receive(cx, raw, representation);
            self.write(cx, var, value)?;
        }
        Ok(())
    }

    /// At the second return of a call, a word of the stack may hold anything that was written to it after the first. That
    /// includes all that follows any other such call, to which execution may have gone back in the meantime.
    fn forget_later_writes(&mut self, cx: &ProofContext<impl Rules>) {
        let function = self.function;
        // For each block, the index from which its instructions may have run.
        let mut later_from = vec![usize::MAX; function.blocks.len()];
        let mut pending: Vec<Block> = Vec::new();
        for &block in &function.layout {
            if let Some(index) = function.blocks[block]
                .insts
                .iter()
                .position(|inst| function.returns_twice(inst))
            {
                later_from[block.index()] = index;
                pending.extend(function.successors(block));
            }
        }
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut later_from[block.index()], 0) != 0 {
                pending.extend(function.successors(block));
            }
        }
        for &(side, cell, (block, index)) in &cx.stack_writes {
            if side == self.side && index >= later_from[block.index()] {
                self.cells.remove(cell);
            }
        }
    }
}
