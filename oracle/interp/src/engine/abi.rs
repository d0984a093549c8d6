//! Values crossing a call. Between two functions they are values of the signature's types, whatever the stages.
//!
//! On the way out of machine code, each word is checked to be extended as the signature says. On the way in, every bit
//! that the convention does not promise is garbage. Each activation has its own copy of the registers, so a function's
//! duty to preserve some is checked as it returns.

use super::*;
use crate::eval::int;
use smallvec::SmallVec;
use vouch_ir::{AbiAssigner, AbiLocation, AbiValue, Extension, Helper, Reg, RegSet, Stage, Type};

pub type Values = SmallVec<[Value; 8]>;

/// What `ra` holds at entry.
pub const RETURN_ADDRESS: u64 = 0x1f_c0de_0000;

/// The memory in which framed code keeps the arguments that are not in registers.
pub trait StackWords {
    fn word(&mut self, address: u64) -> Flow<u64>;
    fn set_word(&mut self, address: u64, bits: u64) -> Flow;
}

pub fn broken(rule: impl Into<String>) -> Stop {
    undefined(UndefinedKind::BrokenAbi, rule)
}

/// The bits above the value that the convention promises.
fn upper_bits(bits: u64, abi: AbiValue, place: AbiLocation) -> Option<u64> {
    let upper = !int::mask(abi.ty);
    match (abi.extension, place) {
        (_, AbiLocation::Reg(reg)) if reg.is_float() => Some(upper),
        (Extension::Sign, _) => Some(int::signed(abi.ty, bits) as u64 & upper),
        (Extension::Zero, _) => Some(0),
        (Extension::None, _) => None,
    }
}

/// The word that carries the value in its place.
pub fn widen(bits: u64, abi: AbiValue, place: AbiLocation) -> u64 {
    let mask = int::mask(abi.ty);
    bits & mask | upper_bits(bits, abi, place).unwrap_or(garbage(bits, 0) & !mask)
}

fn narrow(word: u64, abi: AbiValue, place: AbiLocation, what: &str) -> Flow<Value> {
    let mask = int::mask(abi.ty);
    if upper_bits(word, abi, place).is_some_and(|upper| upper != word & !mask) {
        return Err(broken(format!(
            "{what} of type {} is not extended: {word:#x}",
            abi.ty
        )));
    }
    Ok(Value::new(word & mask))
}

/// Where a variadic argument lies once the callee has saved its registers, from `sp` at entry.
pub fn variadic_position(place: AbiLocation) -> i64 {
    match place {
        AbiLocation::Reg(reg) => {
            let index = reg.index() as i64 - Reg::x(10).index() as i64;
            8 * (index - i64::from(AbiAssigner::ARGUMENT_REGS))
        }
        AbiLocation::Stack(offset) => offset.into(),
    }
}

impl Cells<'_> {
    pub fn sp(&self) -> u64 {
        self.get(Cell::of(Reg::SP)).bits
    }

    /// Starts an activation. `passed` is the caller's convention, which also places the variadic arguments.
    pub fn enter(
        &mut self,
        code: &Code,
        passed: &Convention,
        args: &[Value],
        (sp, salt): (u64, u64),
        stack: &mut impl StackWords,
    ) -> Flow {
        if code.stage() == Stage::Generic {
            code.params
                .iter()
                .zip(args)
                .for_each(|(&cell, &arg)| self.set(cell, arg));
            return Ok(());
        }
        if code.stage() >= Stage::Allocated {
            for (index, cell) in self.values[self.base..][..code.cell_count]
                .iter_mut()
                .enumerate()
            {
                *cell = Value::new(garbage(salt, index as u64));
            }
            self.set(Cell::of(Reg::SP), Value::new(sp));
            self.set(Cell::of(Reg::RA), Value::new(RETURN_ADDRESS));
        }
        for (index, (&abi, &place)) in passed
            .signature
            .params
            .iter()
            .zip(&passed.param_locations)
            .enumerate()
        {
            let word = widen(args[index].bits, abi, place);
            match (code.stage(), place) {
                (Stage::Framed, AbiLocation::Reg(reg)) => self.set(Cell::of(reg), Value::new(word)),
                (Stage::Framed, AbiLocation::Stack(offset)) => {
                    stack.set_word(sp.wrapping_add(offset.into()), word)?
                }
                _ => code
                    .params
                    .get(index)
                    .into_iter()
                    .for_each(|&cell| self.set(cell, Value::new(word))),
            }
        }
        Ok(())
    }

    pub fn bind_slot(&mut self, slot: &SlotUse, pointer: Value) {
        for &(cell, offset) in &slot.addresses {
            self.set(cell, pointer.offset(offset));
        }
    }

    pub fn arguments(
        &self,
        code: &Code,
        site: &CallSite,
        stack: &mut impl StackWords,
    ) -> Flow<Values> {
        if code.stage() == Stage::Framed && !self.sp().is_multiple_of(16) {
            return Err(broken("sp is not aligned to 16 at a call"));
        }
        if site.is_tail && site.convention.used.stack_bytes != 0 {
            return Err(broken("a tail call has arguments on the stack"));
        }
        let mut values = Values::new();
        if code.stage() == Stage::Generic
            || matches!(site.callee, Callee::Helper(Helper::TlsAddress))
        {
            site.args
                .iter()
                .for_each(|&cell| values.push(self.get(cell)));
            return Ok(values);
        }
        let convention = &site.convention;
        for (index, (&abi, &place)) in convention
            .signature
            .params
            .iter()
            .zip(&convention.param_locations)
            .enumerate()
        {
            let word = match (code.stage(), place) {
                (Stage::Framed, AbiLocation::Reg(reg)) => self.get(Cell::of(reg)).bits,
                (Stage::Framed, AbiLocation::Stack(offset)) => {
                    stack.word(self.sp().wrapping_add(offset.into()))?
                }
                _ => self.get(site.args[index]).bits,
            };
            values.push(narrow(word, abi, place, "an argument")?);
        }
        Ok(values)
    }

    /// Does to the caller what a call may, and gives it the results.
    pub fn finish_call(
        &mut self,
        code: &Code,
        site: &CallSite,
        results: [Value; 2],
        salt: u64,
        stack: &mut impl StackWords,
    ) -> Flow {
        let convention = &site.convention;
        if code.stage() >= Stage::Allocated {
            self.clobber(
                if site.is_tail {
                    RegSet::CALLER_SAVED.without(Reg::RA)
                } else {
                    RegSet::CALLER_SAVED
                },
                salt,
            );
            self.clobber_outgoing(code, salt);
        }
        if code.stage() == Stage::Framed {
            for offset in (0..convention.used.stack_bytes.into()).step_by(8) {
                stack.set_word(self.sp().wrapping_add(offset), garbage(salt, offset))?;
            }
        }
        for (index, &cell) in site.results.iter().enumerate() {
            let abi = convention.signature.results[index];
            let result = results[index];
            let value = match code.stage() {
                Stage::Generic => result.truncate(abi.ty),
                _ => Value::new(widen(result.bits, abi, convention.result_locations[index])),
            };
            self.set(cell, value);
        }
        Ok(())
    }

    pub fn clobber_outgoing(&mut self, code: &Code, salt: u64) {
        for &cell in &code.outgoing {
            self.set(cell, Value::new(garbage(salt, cell.0.into())));
        }
    }

    /// What a `return` gives, if it keeps the convention. `sp` and `salt` are those that [`Cells::enter`] had.
    pub fn leave(&self, code: &Code, cells: &[Cell], (sp, salt): (u64, u64)) -> Flow<[Value; 2]> {
        if code.stage() == Stage::Framed {
            let registers = &self.values[self.base..][..Reg::COUNT];
            let lost = |reg: Reg, bits: u64| (registers[reg.index()].bits != bits).then_some(reg);
            let saved = RegSet::CALLEE_SAVED
                .iter()
                .find_map(|reg| lost(reg, garbage(salt, reg.index() as u64)));
            if let Some(reg) = lost(Reg::SP, sp)
                .or(lost(Reg::RA, RETURN_ADDRESS))
                .or(saved)
            {
                return Err(broken(format!("{} is not restored", reg.name())));
            }
        }
        let mut results = [Value::default(); 2];
        for (index, &cell) in cells.iter().enumerate() {
            let abi = code.convention.signature.results[index];
            let place = code.convention.result_locations[index];
            results[index] = match code.stage() {
                Stage::Generic => self.get(cell),
                _ => narrow(self.get(cell).bits, abi, place, "a result")?,
            };
        }
        Ok(results)
    }

    /// An input of inline assembly, as its register holds it.
    pub fn asm_input(&self, (cell, ty): (Cell, Type)) -> Value {
        let value = self.get(cell);
        match ty {
            Type::F32 => Value {
                bits: value.bits | !int::mask(ty),
                ..value
            },
            _ => value.sign_extend(ty),
        }
    }
}
