//! Which registers and stack words hold each SSA value, in a function that has been through `expand`.
//!
//! The trail's labels say so at the instructions that read or write a value. This spreads that forwards
//! through copies, spills and reloads, and keeps what holds on every path.

use crate::emit::unwind::{self, UnwindState};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Function, Home, Inst, Op, Operand, OperandIndex, Reg, RegSet, SecondaryMap, Transfer,
    Var,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(Reg),
    /// At this offset from `sp` at entry.
    Word(i64),
}

/// What is known at one instruction.
#[derive(Clone, Default)]
pub struct Holders {
    /// In order, so a value's registers come before its words.
    pairs: Vec<(Var, Place)>,
    frame: UnwindState,
}

impl Holders {
    pub fn of(&self, value: Var) -> Option<Place> {
        let first = self.pairs.partition_point(|pair| pair.0 < value);
        self.pairs
            .get(first)
            .filter(|pair| pair.0 == value)
            .map(|pair| pair.1)
    }

    pub fn clobber(&mut self, regs: RegSet) {
        self.pairs
            .retain(|pair| !matches!(pair.1, Place::Register(reg) if regs.contains(reg)));
    }

    fn add(&mut self, value: Var, place: Place) {
        if let Err(index) = self.pairs.binary_search(&(value, place)) {
            self.pairs.insert(index, (value, place));
        }
    }

    /// What held the value before held that of an earlier round of a loop.
    fn forget(&mut self, value: Var) {
        self.pairs.retain(|pair| pair.0 != value);
    }

    /// Keeps what the other has too. Gives whether that is less.
    fn meet(&mut self, other: &Holders) -> bool {
        let count = self.pairs.len();
        self.pairs
            .retain(|pair| other.pairs.binary_search(pair).is_ok());
        self.pairs.len() < count
    }
}

pub struct Tracker<'a> {
    function: &'a Function,
    /// The values that any point leads to.
    wanted: FxHashSet<Var>,
    /// The parameters and phis that are in place as each block starts.
    placed: FxHashMap<Block, Vec<(Var, Place)>>,
}

impl<'a> Tracker<'a> {
    pub fn new(function: &'a Function, wanted: FxHashSet<Var>) -> Tracker<'a> {
        let mut placed = FxHashMap::<Block, Vec<_>>::default();
        for &transfer in function
            .pool
            .trail()
            .iter()
            .flat_map(|trail| &trail.transfers)
        {
            if let Transfer::Placed { var, block, place } = transfer
                && wanted.contains(&var)
            {
                let place = match function.vars[place].home {
                    Home::Incoming(offset) => Some(Place::Word(offset.into())),
                    _ => place.reg().map(Place::Register),
                };
                placed
                    .entry(block)
                    .or_default()
                    .extend(place.map(|place| (var, place)));
            }
        }
        Tracker {
            function,
            wanted,
            placed,
        }
    }

    /// The state as each reachable block starts.
    pub fn entry_states(&self) -> SecondaryMap<Block, Option<Holders>> {
        let function = self.function;
        let mut states = SecondaryMap::<Block, Option<Holders>>::new();
        if self.wanted.is_empty() {
            return states;
        }
        let frames = unwind::entry_states(function);
        let arrive = |mut state: Holders, block: Block| {
            for &(value, place) in self.placed.get(&block).into_iter().flatten() {
                state.forget(value);
                state.add(value, place);
            }
            Holders {
                frame: frames[block].unwrap_or_default(),
                ..state
            }
        };
        states[function.entry()] = Some(arrive(Holders::default(), function.entry()));
        let cfg = Cfg::new(function);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in cfg.reverse_postorder() {
                let mut state = states[block].clone().unwrap_or_default();
                for inst in &function.blocks[block].insts {
                    self.read(&mut state, inst);
                    self.write(&mut state, inst);
                }
                for &successor in cfg.successors(block) {
                    let arriving = arrive(state.clone(), successor);
                    match &mut states[successor] {
                        Some(known) => has_changed |= known.meet(&arriving),
                        unknown => *unknown = Some(arriving),
                    }
                }
            }
        }
        states
    }

    fn label(&self, inst: &Inst, index: OperandIndex) -> Option<Var> {
        self.function.pool.label(inst, index)?.as_var()
    }

    fn register(operand: Operand) -> Option<Place> {
        operand.as_var()?.reg().map(Place::Register)
    }

    /// The word that a load or a store names, if it is known.
    fn word(&self, state: &Holders, inst: &Inst) -> Option<i64> {
        let args = self.function.args(inst);
        state.frame.frame_offset(
            self.function,
            args[0].as_var()?.reg()?,
            args[1].as_signed()?,
        )
    }

    /// Adds what the instruction's arguments tell, which is true before it runs.
    pub fn read(&self, state: &mut Holders, inst: &Inst) {
        for (index, &arg) in self.function.args(inst).iter().enumerate() {
            let value = self
                .label(inst, OperandIndex::Arg(index))
                .filter(|value| self.wanted.contains(value));
            if let (Some(value), Some(place)) = (value, Self::register(arg)) {
                state.add(value, place);
            }
        }
    }

    /// The value that the instruction defines, rather than moves.
    pub fn defined(&self, inst: &Inst) -> Option<Var> {
        let target = match inst.op {
            Op::RvStore { .. } => OperandIndex::Arg(1),
            _ if self.function.results(inst).is_empty() => return None,
            _ => OperandIndex::Result(0),
        };
        let value = self.label(inst, target)?;
        let mut sources = (0..self.function.args(inst).len())
            .map(OperandIndex::Arg)
            .filter(|&index| index != target);
        sources
            .all(|index| self.label(inst, index) != Some(value))
            .then_some(value)
    }

    /// Runs the instruction.
    pub fn write(&self, state: &mut Holders, inst: &Inst) {
        let function = self.function;
        let args = function.args(inst);
        let results = function.results(inst);
        let source = match inst.op {
            Op::Copy => Self::register(args[0]),
            Op::RvLoad { op, .. } if op.ty().bytes() == 8 => {
                self.word(state, inst).map(Place::Word)
            }
            Op::RvStore { .. } => Self::register(args[2]),
            _ => None,
        };
        let mut moved = SmallVec::<[Var; 4]>::from_iter(
            state
                .pairs
                .iter()
                .filter(|pair| Some(pair.1) == source)
                .map(|pair| pair.0),
        );
        if let Some(value) = self.defined(inst) {
            state.forget(value);
        }
        if let Op::RvStore { .. } = inst.op {
            let spilled = self.label(inst, OperandIndex::Arg(1));
            moved.extend(spilled.filter(|value| self.wanted.contains(value)));
            self.store(
                state,
                inst,
                &moved[..if spilled.is_some() { moved.len() } else { 0 }],
            );
        }
        let written = RegSet::from_iter(results.iter().filter_map(|var| var.reg()));
        state.clobber(written.union(function.clobbers(inst)));
        for (index, &result) in results.iter().enumerate() {
            let value = self
                .label(inst, OperandIndex::Result(index))
                .filter(|value| self.wanted.contains(value));
            for (value, place) in moved
                .iter()
                .copied()
                .chain(value)
                .zip(Self::register(result.into()).into_iter().cycle())
            {
                state.add(value, place);
            }
        }
        state.frame.step(function, inst);
    }

    /// Only a spill leaves values in its word: a slot may change through a pointer, and an outgoing
    /// argument in the callee.
    fn store(&self, state: &mut Holders, inst: &Inst, values: &[Var]) {
        let Some(word) = self.word(state, inst) else {
            // A distant word is reached through the scratch register.
            if self.function.args(inst)[0] == Reg::SCRATCH.var().into() {
                state
                    .pairs
                    .retain(|pair| matches!(pair.1, Place::Register(_)));
            }
            return;
        };
        state.pairs.retain(|pair| pair.1 != Place::Word(word));
        let lowest = self
            .function
            .frame
            .as_ref()
            .map_or(0, |frame| i64::from(frame.outgoing) - frame.size as i64);
        for &value in values.iter().filter(|_| word >= lowest) {
            state.add(value, Place::Word(word));
        }
    }
}
