//! The rules of the stack, once `frame` has made it explicit.
//!
//! Spills, saves and arguments are words at constant offsets from `sp` at entry. They are no object of the program, so
//! no defined access of the old version touches them, and they can be cells. A word below `sp` is lost, since a signal
//! may overwrite it at any time.

use super::context::Word;
use super::{Executor, Flow, ProofContext};
use crate::model::{Cell, FrameModel, OLD, StackArea};
use crate::rules::Rules;
use crate::term::{Build, Term};
use vouch_ir::{Reg, RegSet, StackOp};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// No instruction has named `sp`, so no pointer can lead into the frame.
    Untouched,
    Prologue,
    /// `sp` is where the layout says, or lower by dynamic allocations.
    Built,
    Epilogue,
}

impl Executor<'_> {
    fn layout<'m>(&self, cx: &ProofContext<'m, impl Rules>) -> Option<&'m FrameModel> {
        cx.model.frame.as_ref().filter(|_| self.is_framed())
    }

    fn is_in(&self, cx: &mut ProofContext<impl Rules>, phase: Phase) -> bool {
        self.cells
            .get(Cell::FRAME_PHASE)
            .and_then(|term| cx.terms().value(term))
            == Some(phase as u64)
    }

    fn enter(&mut self, cx: &mut ProofContext<impl Rules>, phase: Phase) {
        self.cells
            .set(Cell::FRAME_PHASE, cx.terms().constant(8, phase as u64));
    }

    /// These rules are checked in part by how terms look, so not even the old version is assumed to keep them.
    fn demand(&mut self, cx: &mut ProofContext<impl Rules>, holds: bool, step: &str) -> Flow {
        let condition = cx.terms().truth(holds);
        self.establish(cx, condition, step)
    }

    fn offset_from_entry(&self, cx: &mut ProofContext<impl Rules>, address: Term) -> Option<i64> {
        let entry_sp = cx.entry_register(Reg::SP);
        cx.terms().distance(address, entry_sp)
    }

    pub(super) fn enter_frame(&mut self, cx: &mut ProofContext<impl Rules>) {
        let Some(layout) = self.layout(cx) else {
            return;
        };
        for reg in RegSet::ALL.iter() {
            self.cells.set(Cell::of(reg.var()), cx.entry_register(reg));
        }
        self.enter(
            cx,
            if layout.size == 0 {
                Phase::Built
            } else {
                Phase::Untouched
            },
        );
        self.cells.set(
            Cell::VARIADICS_SAVED,
            cx.terms().truth(layout.variadic_registers.is_empty()),
        );
    }

    pub(super) fn forget_words(
        &mut self,
        cx: &ProofContext<impl Rules>,
        is_lost: impl Fn(Word) -> bool,
    ) {
        cx.word_cells()
            .filter(|&(_, word)| is_lost(word))
            .for_each(|(cell, _)| self.cells.remove(cell));
    }

    pub(super) fn note_stack_pointer_use(&mut self, cx: &mut ProofContext<impl Rules>) {
        if self.is_in(cx, Phase::Untouched) {
            self.enter(cx, Phase::Prologue);
        }
    }

    pub(super) fn move_stack_pointer(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        new_sp: Term,
    ) -> Flow {
        let offset = self
            .offset_from_entry(cx, new_sp)
            .filter(|&offset| offset <= 0);
        let Some((layout, offset)) = self.layout(cx).zip(offset) else {
            return self.demand(
                cx,
                false,
                "sp stays at a constant distance below its value at entry",
            );
        };
        // A signal handler, or inline assembly, may use the stack at any time.
        self.demand(
            cx,
            offset % 16 == 0 && offset >= -layout.size,
            "sp stays aligned, and within the frame",
        )?;
        self.forget_words(cx, |word| !matches!(word, Word::Frame(at) if at >= offset));
        self.note_stack_pointer_use(cx);
        let sp = self.register(cx, Reg::SP);
        if !self.is_in(cx, Phase::Prologue)
            || self
                .offset_from_entry(cx, sp)
                .is_none_or(|before| before < offset)
        {
            self.enter(cx, Phase::Epilogue);
        } else if offset == -layout.size {
            self.enter(cx, Phase::Built);
        }
        Ok(())
    }

    /// The word that an access lies in, and its offset there, unless it is to shared memory.
    fn stack_word(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Term,
        bytes: u32,
        writes: bool,
    ) -> Flow<Option<(Cell, u32)>> {
        let Some(layout) = cx.model.frame.as_ref() else {
            return Ok(None);
        };
        let from_entry = self.offset_from_entry(cx, address);
        let area = from_entry.map_or(StackArea::Shared, |offset| {
            layout.area(offset, bytes.into())
        });
        if !self.is_framed() {
            let is_in_object = cx.terms().truth(area != StackArea::Private);
            return self
                .require(cx, is_in_object, "an access lies inside an object")
                .map(|()| None);
        }
        let sp = self.register(cx, Reg::SP);
        let is_built = self.is_in(cx, Phase::Built);
        let in_outgoing = cx
            .terms()
            .distance(address, sp)
            .filter(|offset| is_built && (0..layout.outgoing).contains(offset));
        let is_saving = writes && self.cells.get(Cell::VARIADICS_SAVED) == Some(Term::FALSE);
        let (word, offset) = match (in_outgoing, from_entry) {
            (Some(offset), _) => (Word::Outgoing(offset & !7), offset),
            (None, Some(offset))
                if area == StackArea::Private
                    || (area == StackArea::SavedVariadics && is_saving) =>
            {
                let is_above_sp = is_built
                    || self
                        .offset_from_entry(cx, sp)
                        .is_some_and(|sp| sp <= offset & !7);
                let is_safe = is_above_sp && layout.is_free_word(offset & !7);
                self.demand(
                    cx,
                    is_safe,
                    "a word of the frame is at or above sp, and clear of the slots and arguments",
                )?;
                (Word::Frame(offset & !7), offset)
            }
            _ => return Ok(None),
        };
        let within = (offset & 7) as u32;
        self.demand(
            cx,
            within.is_multiple_of(bytes),
            "an access to the frame is aligned",
        )?;
        Ok(Some((cx.word_cell(word), within)))
    }

    pub(super) fn load_stack_word(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Term,
        bytes: u32,
    ) -> Flow<Option<Term>> {
        let Some((cell, within)) = self.stack_word(cx, address, bytes, false)? else {
            return Ok(None);
        };
        let word = self.cell(cx, cell, 64);
        Ok(Some(cx.terms().extract(word, 8 * within, 8 * bytes)))
    }

    /// False if the store is to shared memory.
    pub(super) fn store_stack_word(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Term,
        mut bits: Term,
    ) -> Flow<bool> {
        let width = cx.terms().width(bits);
        let Some((cell, within)) = self.stack_word(cx, address, width / 8, true)? else {
            return Ok(false);
        };
        if width < 64 {
            let word = self.cell(cx, cell, 64);
            let terms = cx.terms();
            let end = 8 * within + width;
            if within > 0 {
                let below = terms.truncate(word, 8 * within);
                bits = terms.concat(bits, below);
            }
            if end < 64 {
                let above = terms.extract(word, end, 64 - end);
                bits = terms.concat(above, bits);
            }
        }
        cx.note_stack_write(self.side, cell, self.at);
        self.cells.set(cell, bits);
        self.notice_saved_variadics(cx);
        Ok(true)
    }

    /// Before anything that may follow a pointer into the frame: the frame is in place, with the variadic registers.
    pub(super) fn expose_frame(&mut self, cx: &mut ProofContext<impl Rules>) -> Flow {
        let Some(layout) = self.layout(cx) else {
            return Ok(());
        };
        let is_in_place = !layout.holds_objects
            || self.is_in(cx, Phase::Built)
            || self.is_in(cx, Phase::Untouched);
        self.demand(
            cx,
            is_in_place,
            "the frame is in place whenever a pointer may lead into it",
        )?;
        self.demand(
            cx,
            self.cells.get(Cell::VARIADICS_SAVED) == Some(Term::TRUE),
            "the variadic registers are saved",
        )
    }

    /// Once the words below the incoming arguments all hold the variadic registers, they are ordinary memory.
    fn notice_saved_variadics(&mut self, cx: &mut ProofContext<impl Rules>) {
        let Some(layout) = self
            .layout(cx)
            .filter(|_| self.cells.get(Cell::VARIADICS_SAVED) == Some(Term::FALSE))
        else {
            return;
        };
        let save = |(&reg, offset): (&Reg, i64)| {
            (cx.word_cell(Word::Frame(offset)), cx.entry_register(reg))
        };
        let saves: Vec<(Cell, Term)> = layout
            .variadic_registers
            .iter()
            .zip((layout.variadics..).step_by(8))
            .map(save)
            .collect();
        if saves
            .iter()
            .all(|&(cell, given)| self.cells.get(cell) == Some(given))
        {
            saves.iter().for_each(|&(cell, _)| self.cells.remove(cell));
            self.cells.set(Cell::VARIADICS_SAVED, Term::TRUE);
        }
    }

    pub(super) fn prepare_call(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        stack_bytes: u32,
    ) -> Flow {
        let Some(layout) = self.layout(cx) else {
            return Ok(());
        };
        let is_built = self.is_in(cx, Phase::Built);
        self.demand(
            cx,
            is_built,
            "sp is aligned and below the whole frame at a call",
        )?;
        self.demand(
            cx,
            i64::from(stack_bytes) <= layout.outgoing,
            "the frame has room for a call's arguments",
        )?;
        // The canary must lie below the return address, and that store is a small frame's only probe.
        if self.function.codegen.probes_stack || self.function.has_canary() {
            let mut saves = self.function.frame.iter().flat_map(|frame| &frame.saves);
            let saves_return = saves.any(|&(reg, _)| reg == Reg::RA);
            self.demand(cx, saves_return, "a hardened frame saves ra before a call")?;
        }
        // The unwind tables and `ReturnAddress` are printed from this list.
        for &(reg, offset) in self.function.frame.iter().flat_map(|frame| &frame.saves) {
            let is_saved =
                self.cells.get(cx.word_cell(Word::Frame(offset))) == Some(cx.entry_register(reg));
            self.demand(cx, is_saved, "each register is saved where the layout says")?;
        }
        if cx.model.functions[OLD].codegen.frame_pointer {
            self.check_frame_pointer(cx)
        } else {
            Ok(())
        }
    }

    fn check_frame_pointer(&mut self, cx: &mut ProofContext<impl Rules>) -> Flow {
        let Some(frame) = self.function.frame.as_ref() else {
            return Ok(());
        };
        let actual = self.register(cx, Reg::FP);
        let entry_sp = cx.entry_register(Reg::SP);
        let expected = cx.terms().offset(entry_sp, frame.pointer);
        self.establish_equal(cx, actual, expected, || {
            "s0 is the frame pointer".to_owned()
        })?;
        let record = [(Reg::RA, frame.pointer - 8), (Reg::FP, frame.pointer - 16)];
        // A layout that was given has nothing to be checked against.
        let is_given = cx.model.functions[OLD].frame.is_some();
        let has_record = record.iter().all(|save| frame.saves.contains(save));
        self.demand(
            cx,
            is_given || has_record,
            "ra and s0 are saved just below the frame pointer",
        )
    }

    /// The frame is gone when the callee starts, so nothing may need it.
    pub(super) fn prepare_tail_call(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        stack_bytes: u32,
    ) -> Flow {
        let is_reachable = self.layout(cx).is_some_and(|layout| layout.holds_objects)
            && !self.is_in(cx, Phase::Untouched);
        self.demand(
            cx,
            !is_reachable && !cx.model.returns_twice,
            "nothing leads into the frame at a tail call",
        )?;
        self.demand(
            cx,
            !cx.model.functions[OLD].codegen.no_tail_calls,
            "no tail call is made where they are forbidden",
        )?;
        self.demand(
            cx,
            stack_bytes == 0,
            "a tail call has no arguments on the stack",
        )?;
        self.check_return(cx)
    }

    /// What the printed form of a stack operation relies on.
    pub(super) fn prepare_stack_op(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        op: StackOp,
    ) -> Flow {
        let Some(frame) = self.function.frame.as_ref() else {
            return Ok(());
        };
        self.prepare_call(cx, 0)?;
        self.check_frame_pointer(cx)?;
        let saves_ra = frame.saves.iter().any(|save| save.0 == Reg::RA);
        self.demand(cx, saves_ra || op != StackOp::ReturnAddress, "ra is saved")
    }

    pub(super) fn check_return(&mut self, cx: &mut ProofContext<impl Rules>) -> Flow {
        for reg in RegSet::CALLEE_SAVED.with(Reg::SP).with(Reg::RA).iter() {
            let actual = self.register(cx, reg);
            let expected = cx.entry_register(reg);
            self.establish_equal(cx, actual, expected, || {
                format!("{} is restored at the return", reg.name())
            })?;
        }
        Ok(())
    }
}
