//! DWARF call frame information (CFI), which is read off the instructions that move `sp` and save
//! registers.

use vouch_ir::{Anchor, Block, Function, Inst, Op, Operand, Part, Reg, RegSet, RvOp, SecondaryMap};

/// A directive, named as the assembler's is.
#[derive(Clone, Copy)]
pub enum Cfi {
    DefCfa(Reg, i64),
    Offset(Reg, i64),
    Restore(Reg),
    RememberState,
    RestoreState,
}

/// How to find the caller's frame and registers, at one point of the code.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct UnwindState {
    /// How far `sp` is below its entry value, unless the frame is found from `s0`.
    depth: i64,
    by_frame_pointer: bool,
    saved: RegSet,
    /// The constant last put in `t6`.
    scratch: i64,
}

/// The state as each reachable block starts. It is the same along every path.
pub fn entry_states(function: &Function) -> SecondaryMap<Block, Option<UnwindState>> {
    let mut states = SecondaryMap::<Block, Option<UnwindState>>::new();
    let mut pending = vec![(function.entry(), UnwindState::default())];
    while let Some((block, mut state)) = pending.pop() {
        if states[block].is_none() {
            states[block] = Some(state);
            for inst in &function.blocks[block].insts {
                state.step(function, inst);
            }
            pending.extend(
                function
                    .successors(block)
                    .map(|successor| (successor, state)),
            );
        }
    }
    states
}

impl UnwindState {
    pub fn step(&mut self, function: &Function, inst: &Inst) {
        let may_matter = matches!(
            inst.op,
            Op::Copy
                | Op::Part(_)
                | Op::Rv(RvOp::Add | RvOp::Addw | RvOp::Sll)
                | Op::RvStore { .. }
        );
        if !may_matter {
            return;
        }
        let reg = |operand: &Operand| operand.as_var()?.reg();
        let result = function.results(inst).first().and_then(|var| var.reg());
        let args = function.args(inst);
        let constant = |operand: &Operand| operand.as_signed().unwrap_or(self.scratch);
        match (inst.op, result, args.first().and_then(reg)) {
            (Op::Copy | Op::Part(Part::Auipc(Anchor::Literal)), Some(Reg::SCRATCH), _) => {
                self.scratch = constant(&args[0]);
            }
            (Op::Rv(RvOp::Addw), Some(Reg::SCRATCH), Some(Reg::SCRATCH)) => {
                self.scratch = (self.scratch.wrapping_add(constant(&args[1])) as i32).into();
            }
            (Op::Rv(RvOp::Sll), Some(Reg::SCRATCH), Some(Reg::SCRATCH)) => {
                self.scratch = self.scratch.wrapping_shl(constant(&args[1]) as u32);
            }
            (Op::Rv(RvOp::Add), Some(Reg::SP), Some(Reg::SP)) if !self.by_frame_pointer => {
                self.depth -= constant(&args[1]);
                // A save stays good for as long as the frame lasts.
                if self.depth == 0 {
                    self.saved = RegSet::EMPTY;
                }
            }
            (Op::Rv(RvOp::Add), Some(Reg::SP), Some(Reg::FP)) => {
                self.by_frame_pointer = false;
                self.depth = -constant(&args[1]) - frame_pointer(function);
            }
            (Op::Rv(RvOp::Add), Some(Reg::FP), Some(Reg::SP))
                if constant(&args[1]) == self.depth + frame_pointer(function) =>
            {
                self.by_frame_pointer = function.keeps_frame_pointer();
            }
            (Op::RvStore { .. }, _, Some(Reg::SP)) if !self.by_frame_pointer => {
                let stored = reg(&args[2]).map(|reg| (reg, constant(&args[1]) - self.depth));
                if let Some((reg, _)) = stored.filter(|stored| saves(function).contains(stored)) {
                    self.saved = self.saved.with(reg);
                }
            }
            _ => {}
        }
    }

    /// The offset from `sp` at entry of an address, if its base is the one that the frame is found from.
    pub fn frame_offset(&self, function: &Function, base: Reg, offset: i64) -> Option<i64> {
        match (base, self.by_frame_pointer) {
            (Reg::SP, false) => Some(offset - self.depth),
            (Reg::FP, true) => Some(offset + frame_pointer(function)),
            _ => None,
        }
    }

    fn has_same_base(&self, other: &UnwindState) -> bool {
        (self.by_frame_pointer, self.depth) == (other.by_frame_pointer, other.depth)
    }
}

/// Gives the directives, and remembers what they have said so far.
#[derive(Default)]
pub struct CfiWriter {
    pub current: UnwindState,
    /// The state before the last epilogue, which the code after it most likely has.
    remembered: Option<UnwindState>,
}

impl CfiWriter {
    /// Gives `emit` the directives that lead to the state in which `next` runs.
    pub fn update(
        &mut self,
        state: &UnwindState,
        next: &Inst,
        function: &Function,
        mut emit: impl FnMut(Cfi),
    ) {
        // A store changes no register, so a run of saves can be described at its end.
        let is_saving = matches!(next.op, Op::RvStore { .. })
            && self.current.saved.minus(state.saved) == RegSet::EMPTY;
        if self.current.has_same_base(state) && (is_saving || self.current.saved == state.saved) {
            return;
        }
        if let Some(remembered) = self
            .remembered
            .take_if(|remembered| remembered.saved == state.saved)
        {
            emit(Cfi::RestoreState);
            self.current = remembered;
        } else if self.remembered.is_none()
            && state.saved == RegSet::EMPTY
            && self.current.saved != RegSet::EMPTY
        {
            emit(Cfi::RememberState);
            self.remembered = Some(self.current);
        }
        if !self.current.has_same_base(state) {
            let (base, offset) = if state.by_frame_pointer {
                (Reg::FP, -frame_pointer(function))
            } else {
                (Reg::SP, state.depth)
            };
            emit(Cfi::DefCfa(base, offset));
        }
        for &(reg, offset) in saves(function) {
            match (self.current.saved.contains(reg), state.saved.contains(reg)) {
                (false, true) => emit(Cfi::Offset(reg, offset)),
                (true, false) => emit(Cfi::Restore(reg)),
                _ => {}
            }
        }
        self.current = *state;
    }
}

fn saves(function: &Function) -> &[(Reg, i64)] {
    function.frame.as_ref().map_or(&[], |frame| &frame.saves)
}

fn frame_pointer(function: &Function) -> i64 {
    function.frame.as_ref().map_or(0, |frame| frame.pointer)
}
