//! Loads, stores, block writes and lifetimes, on private slots and on shared memory.

use super::event::Representation;
use super::stray::{leaves_its_slot, overrun_object, straddles};
use super::{Executor, Flow, ProofContext, Value};
use crate::model::{Cell, DirectAccess, OLD, Piece, PrivateSlot, SlotModel, direct_access};
use crate::rules::{Role, Rules};
use crate::term::{Build, Kind, MEMORY, Object, Pointer, TAG_BITS, Term};
use vouch_ir::{EntityRef, Inst, Op, Operand, Slot, Type};

impl<'a> Executor<'a> {
    /// The address of a generic or a machine load or store.
    pub(super) fn address(&mut self, cx: &mut ProofContext<impl Rules>, inst: &Inst) -> Value {
        let args = self.function.args(inst);
        let is_load_upwards = matches!(inst.op, Op::RvLoad { .. })
            && args[1].as_signed().is_some_and(|offset| offset >= 0);
        let base = match args[0].as_var().filter(|_| is_load_upwards) {
            // Reading an argument off the stack makes no pointer into the frame, so it does not count as a use of `sp`.
            Some(base) => self.read(cx, base),
            None => self.operand(cx, args[0]),
        };
        if matches!(inst.op, Op::Load(_) | Op::Store(_)) {
            return base;
        }
        let offset = self.bits(cx, args[1]);
        cx.terms().add(base.bits, offset).into()
    }

    /// The type in memory of a load or store.
    pub(super) fn accessed_type(&self, inst: &Inst) -> Type {
        match inst.op {
            Op::RvLoad { op, .. } => op.ty(),
            Op::RvStore { op, .. } => op.ty(),
            Op::Load(_) => self.function.vars[self.function.results(inst)[0]].ty,
            _ => self
                .function
                .type_of(self.function.args(inst)[1])
                .expect("the verifier has checked the operands"),
        }
    }

    /// The private access that the instruction makes, which is undefined if the slot is dead.
    fn private_access<'m>(
        &mut self,
        cx: &mut ProofContext<'m, impl Rules>,
        inst: &Inst,
    ) -> Flow<Option<(DirectAccess, &'m PrivateSlot)>> {
        let model = cx.model;
        let found = direct_access(self.function, inst).and_then(|access| {
            Some((
                access,
                model
                    .private(access.slot)
                    .filter(|private| !private.is_memory)?,
            ))
        });
        if let Some((access, private)) = found {
            self.require_live(cx, private)?;
            let address = cx.constant_operand(Operand::Slot(access.slot, access.start as i64));
            self.require_alignment(cx, address.bits)?;
        }
        Ok(found)
    }

    fn require_live(&mut self, cx: &mut ProofContext<impl Rules>, private: &PrivateSlot) -> Flow {
        let is_live = private
            .liveness
            .map_or(Term::TRUE, |cell| self.cell(cx, cell, 1));
        self.require(cx, is_live, "a slot is live when it is accessed")
    }

    pub(super) fn load_inst(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        inst: &Inst,
    ) -> Flow<Value> {
        let ty = self.accessed_type(inst);
        let bytes = ty.bytes().min(8);
        let wants_tag = ty == Type::Ptr && cx.model.has_tags;
        let private = self.private_access(cx, inst)?;
        let mut load_word = |offset: u64| match private {
            Some((access, slot)) => {
                Ok(self.load_pieces(cx, slot.pieces_of(access.start + offset, bytes), wants_tag))
            }
            None => {
                let address = self.address(cx, inst);
                self.load(cx, address, offset, bytes, wants_tag)
            }
        };
        let mut value = load_word(0)?;
        if ty == Type::F128 {
            value.companion = Some(load_word(8)?.bits);
        }
        if let Op::RvLoad { op, .. } = inst.op {
            let wide = cx.terms().extend(value.bits, 64, false);
            value = Representation::of_load(op)
                .register(cx.terms(), wide)
                .into();
        }
        Ok(value)
    }

    pub(super) fn store_inst(&mut self, cx: &mut ProofContext<impl Rules>, inst: &Inst) -> Flow {
        let ty = self.accessed_type(inst);
        let args = self.function.args(inst);
        let value = self.operand(cx, args[args.len() - 1]);
        let low = cx.terms().truncate(value.bits, ty.bits().min(64));
        let tag = value
            .companion
            .filter(|_| ty == Type::Ptr)
            .unwrap_or_else(|| cx.terms().any_object());
        let private = self.private_access(cx, inst)?;
        let words = [Some(low), value.companion.filter(|_| ty == Type::F128)];
        for (offset, word) in [0, 8].into_iter().zip(words.into_iter().flatten()) {
            if let Some((access, slot)) = private {
                self.store_pieces(cx, slot, access.start + offset, word, tag);
            } else {
                let address = self.address(cx, inst);
                self.store(cx, address, offset, word, tag)?;
            }
        }
        Ok(())
    }

    fn load_pieces(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        pieces: &[Piece],
        wants_tag: bool,
    ) -> Value {
        let mut bits = self.cell(cx, pieces[0].cell, 8 * pieces[0].bytes);
        for piece in &pieces[1..] {
            let higher = self.cell(cx, piece.cell, 8 * piece.bytes);
            bits = cx.terms().concat(higher, bits);
        }
        Value {
            bits,
            companion: wants_tag.then(|| self.cell(cx, pieces[0].cell.companion(), TAG_BITS)),
        }
    }

    fn store_pieces(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        slot: &PrivateSlot,
        start: u64,
        bits: Term,
        tag: Term,
    ) {
        for piece in slot.pieces_of(start, cx.terms().width(bits) / 8) {
            self.cells.set(
                piece.cell,
                cx.terms()
                    .extract(bits, 8 * (piece.start - start) as u32, 8 * piece.bytes),
            );
            if slot.has_tags {
                self.cells.set(piece.cell.companion(), tag);
            }
        }
    }

    /// Checks an access through the instruction's operand at this position, `offset` bytes on, and gives the cell of the
    /// memory that it is in.
    fn access(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        writes: bool,
        (position, address): (usize, Value),
        offset: u64,
        length: Term,
    ) -> Flow<(Cell, Pointer)> {
        let model = cx.model;
        let inst = self.inst();
        let start = self.exchange(cx, address.bits, Role::Address);
        let address = Value {
            bits: cx.terms().offset(start, offset as i64),
            ..address
        };
        let operand = self.function.args(inst)[position];
        let Some((slot, private)) = model.private_memory(self.side, operand) else {
            let terms = cx.terms();
            let bytes = terms.value(length).filter(|&bytes| bytes > 0);
            if let Some(bytes) = bytes.filter(|_| self.side == OLD)
                && let Some(Object::Slot(_)) = overrun_object(terms, address.bits, bytes)
                && leaves_its_slot(self.function, operand, offset, bytes)
            {
                self.require(cx, Term::FALSE, "an access lies inside its slot")?;
            }
            let pointer = self.shared_access(cx, writes, address, length)?;
            self.require_alignment(cx, start)?;
            return Ok((Cell::MEMORY, pointer));
        };
        let terms = cx.terms();
        let base = terms.base(Object::Slot(slot));
        let size = terms.constant(64, self.function.slots[slot].size);
        let is_inside = terms.lies_within((address.bits, length), (base, size));
        let is_live = private
            .liveness
            .map_or(Term::TRUE, |cell| self.cell(cx, cell, 1));
        let terms = cx.terms();
        let touches_bytes = terms.is_non_zero(length);
        let is_sound = terms.and(is_inside, is_live);
        let is_defined = terms.implies(touches_bytes, is_sound);
        self.require(cx, is_defined, "an access lies inside a live slot")?;
        self.require_alignment(cx, start)?;
        Ok((
            private.pieces[0].cell,
            Pointer {
                tag: cx.terms().tag(Object::Slot(slot)),
                address: address.bits,
            },
        ))
    }

    /// Without tags, the object of an access is the one that it plainly lies in, if any.
    fn shared_access(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        writes: bool,
        address: Value,
        length: Term,
    ) -> Flow<Pointer> {
        let terms = cx.terms();
        let tag = address.companion.unwrap_or_else(|| {
            match terms
                .value(length)
                .and_then(|bytes| terms.containing_object(address.bits, bytes))
            {
                Some((object, _)) => terms.tag(object),
                None => terms.any_object(),
            }
        });
        let pointer = Pointer {
            tag,
            address: address.bits,
        };
        self.expose_frame(cx)?;
        self.require_access(cx, writes, pointer, length)?;
        Ok(pointer)
    }

    /// Without tags a byte's object is the one that it plainly lies in, so an access that lies only partly in
    /// one is taken a byte at a time. It is then the same as one that is made in pieces.
    fn goes_by_bytes(
        &self,
        cx: &mut ProofContext<impl Rules>,
        address: Value,
        offset: u64,
        bytes: u32,
    ) -> bool {
        !cx.model.has_tags && {
            let start = cx.terms().offset(address.bits, offset as i64);
            straddles(cx.terms(), start, bytes)
        }
    }

    fn load(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Value,
        offset: u64,
        bytes: u32,
        wants_tag: bool,
    ) -> Flow<Value> {
        if let Some(bits) = self.load_stack_word(cx, address.bits, bytes)? {
            return Ok(bits.into());
        }
        if self.goes_by_bytes(cx, address, offset, bytes) {
            let mut bits = self.load(cx, address, offset, 1, false)?.bits;
            for at in 1..u64::from(bytes) {
                let higher = self.load(cx, address, offset + at, 1, false)?.bits;
                bits = cx.terms().concat(higher, bits);
            }
            return Ok(bits.into());
        }
        let length = cx.terms().constant(64, bytes.into());
        let (cell, from) = self.access(cx, false, (0, address), offset, length)?;
        let memory = self.cell(cx, cell, MEMORY);
        let terms = cx.terms();
        let bits = terms.load(memory, from, bytes);
        let tag = wants_tag.then(|| terms.load_tag(memory, from));
        Ok(Value {
            bits: terms.restate(bits, Role::Loaded),
            companion: tag.map(|tag| terms.restate(tag, Role::Loaded)),
        })
    }

    fn store(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        address: Value,
        offset: u64,
        bits: Term,
        tag: Term,
    ) -> Flow {
        if self.store_stack_word(cx, address.bits, bits)? {
            return Ok(());
        }
        let bytes = cx.terms().width(bits) / 8;
        if self.goes_by_bytes(cx, address, offset, bytes) {
            return (0..bytes).try_for_each(|at| {
                let byte = cx.terms().extract(bits, 8 * at, 8);
                self.store(cx, address, offset + u64::from(at), byte, tag)
            });
        }
        let length = cx.terms().constant(64, bytes.into());
        let (cell, to) = self.access(cx, true, (0, address), offset, length)?;
        let memory = self.cell(cx, cell, MEMORY);
        let stored = cx.terms().store(memory, to, bits, tag);
        let stored = self.exchange(cx, stored, Role::Write(memory));
        self.cells.set(cell, stored);
        Ok(())
    }

    /// A copy from the address `source`, or else a fill with the byte `source`.
    pub(super) fn write_block(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        copies: bool,
        to: Value,
        source: Value,
        length: Term,
    ) -> Flow {
        let (cell, to) = self.access(cx, true, (0, to), 0, length)?;
        let memory = self.cell(cx, cell, MEMORY);
        let written = if copies {
            let (source_cell, from) = self.access(cx, false, (1, source), 0, length)?;
            let source_memory = self.cell(cx, source_cell, MEMORY);
            let terms = cx.terms();
            let [forwards, backwards] = [(to, from), (from, to)].map(|(later, earlier)| {
                let gap = terms.sub(later.address, earlier.address);
                terms.less_or_equal(Kind::Ult, length, gap)
            });
            let apart = terms.and(forwards, backwards);
            let same = terms.eq(to.address, from.address);
            let is_defined = if cell == source_cell {
                terms.or(apart, same)
            } else {
                Term::TRUE
            };
            self.require(cx, is_defined, "the two ends of a copy do not overlap")?;
            cx.terms().copy(memory, to, (source_memory, from), length)
        } else {
            cx.terms().fill(memory, to, source.bits, length)
        };
        if self.side == OLD {
            cx.reasoner
                .rules_mut()
                .observe(written, Role::Write(memory));
        }
        self.cells.set(cell, written);
        Ok(())
    }

    pub(super) fn mark_lifetime(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        slot: Slot,
        starts: bool,
    ) {
        let count = self.starts.entry(slot).or_default();
        *count += u32::from(starts);
        let count = *count;
        let model = cx.model;
        match &model.slots[slot.index()] {
            SlotModel::Private(private) => {
                if let Some(cell) = private.liveness {
                    self.cells.set(cell, cx.terms().truth(starts));
                }
                if starts {
                    let keeps_bytes =
                        |piece: &&Piece| private.liveness.is_none() && piece.is_read_by_new;
                    let renewed = private.pieces.iter().filter(|piece| !keeps_bytes(piece));
                    renewed.for_each(|piece| self.renew_piece(cx, private, piece, count));
                }
            }
            SlotModel::Shared {
                is_marked: false, ..
            } => {}
            SlotModel::Shared {
                is_marked: true, ..
            } => {
                let tag = cx.terms().tag(Object::Slot(slot));
                let epoch = self.cell(cx, Cell::EPOCH, 64);
                self.cells.set(
                    Cell::EPOCH,
                    cx.terms()
                        .verbatim(Kind::Mark { starts }, 64, &[epoch, tag]),
                );
                // Shared slots have no cells, so they take keys from the far end. Nothing can read a dead slot's bytes.
                let key = Cell(u32::MAX - slot.as_u32());
                let bytes = if starts {
                    self.arbitrary(cx, key, count, MEMORY)
                } else {
                    cx.terms().zeros(MEMORY)
                };
                let memory = self.cell(cx, Cell::MEMORY, MEMORY);
                self.cells.set(
                    Cell::MEMORY,
                    cx.terms()
                        .verbatim(Kind::Replace, MEMORY, &[memory, tag, bytes]),
                );
            }
        }
    }

    /// Gives the piece what it holds at the `count`-th start of its lifetime in this step; 0 is the function's entry.
    pub(super) fn renew_piece(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        slot: &PrivateSlot,
        piece: &Piece,
        count: u32,
    ) {
        let cells = [
            (piece.cell, 8 * piece.bytes),
            (piece.cell.companion(), TAG_BITS),
        ];
        for (cell, width) in cells.into_iter().take(1 + usize::from(slot.has_tags)) {
            let term = if piece.is_read_by_new {
                self.arbitrary(cx, cell, count, width)
            } else {
                cx.terms().zeros(width)
            };
            self.cells.set(cell, term);
        }
    }

    /// The rules observe the old version's term, and restate the new version's to look like it.
    fn exchange(&self, cx: &mut ProofContext<impl Rules>, term: Term, role: Role) -> Term {
        if self.side != OLD {
            return cx.reasoner.restate(term, role);
        }
        cx.reasoner.rules_mut().observe(term, role);
        term
    }

    /// Each start in the new version gets a symbol of its own, and the old version chooses the same.
    fn arbitrary(
        &self,
        cx: &mut ProofContext<impl Rules>,
        cell: Cell,
        count: u32,
        width: u32,
    ) -> Term {
        if self.is_looking_ahead {
            return cx.terms().fresh(width);
        }
        *cx.arbitrary
            .entry((cell, count))
            .or_insert_with(|| cx.reasoner.fresh(width))
    }
}
