//! Passes values across calls, and checks that machine code keeps the calling convention.
//!
//! Between two functions, values have the types of the signature. So caller and callee may be at
//! different stages.
//!
//! On the way out of machine code, each word is checked to be extended as the signature says. On
//! the way in, every bit that the convention does not promise is [`garbage`], so code that relies
//! on one goes wrong. Each activation has its own copy of the registers, and a function's duty to
//! preserve some is checked as it returns.

use super::{
    Bytecode, CallSite, Callee, Cell, Cells, Convention, OrStop, SlotUse, Stop, UndefinedKind,
    Value, garbage, undefined,
};
use crate::eval::int;
use smallvec::SmallVec;
use vouch_ir::{AbiAssigner, AbiLocation, AbiValue, Extension, Helper, Reg, RegSet, Stage, Type};

pub type Values = SmallVec<[Value; 8]>;

/// The return address of an activation that no other has called.
pub const RETURN_ADDRESS: u64 = 0x1f_c0de_0000;

/// What an activation starts from, which is enough to recompute the registers that it must restore.
#[derive(Clone, Copy)]
pub struct EntryState {
    pub sp: u64,
    /// What `ra` holds.
    pub return_address: u64,
    /// The seed of the [`garbage`] in its registers.
    pub salt: u64,
}

/// The memory in which framed code keeps the arguments that are not in registers.
pub trait StackWords {
    fn word(&mut self, address: u64) -> OrStop<u64>;
    fn set_word(&mut self, address: u64, bits: u64) -> OrStop;
}

pub fn broken(rule: impl Into<String>) -> Stop {
    undefined(UndefinedKind::BrokenAbi, rule)
}

/// The bits above the value that the convention promises.
fn upper_bits(bits: u64, abi: AbiValue, location: AbiLocation) -> Option<u64> {
    let upper = !int::mask(abi.ty);
    match (abi.extension, location) {
        (_, AbiLocation::Reg(reg)) if reg.is_float() => Some(upper),
        (Extension::Sign, _) => Some(int::signed(abi.ty, bits) as u64 & upper),
        (Extension::Zero, _) => Some(0),
        (Extension::None, _) => None,
    }
}

/// The word that carries the value in its location.
pub fn widen(bits: u64, abi: AbiValue, location: AbiLocation) -> u64 {
    let mask = int::mask(abi.ty);
    bits & mask | upper_bits(bits, abi, location).unwrap_or(garbage(bits, 0) & !mask)
}

fn narrow(word: u64, abi: AbiValue, location: AbiLocation, what: &str) -> OrStop<Value> {
    let mask = int::mask(abi.ty);
    if upper_bits(word, abi, location).is_some_and(|upper| upper != word & !mask) {
        return Err(broken(format!(
            "{what} of type {} is not extended: {word:#x}",
            abi.ty
        )));
    }
    Ok(Value::new(word & mask))
}

/// Where a variadic argument lies once the callee has saved its registers, from `sp` at entry.
pub fn variadic_position(location: AbiLocation) -> i64 {
    match location {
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

    /// Starts an activation. `passed` is the caller's convention, which also places the variadic
    /// arguments.
    pub fn enter(
        &mut self,
        code: &Bytecode,
        passed: &Convention,
        args: &[Value],
        EntryState {
            sp,
            return_address,
            salt,
        }: EntryState,
        stack: &mut impl StackWords,
    ) -> OrStop {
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
            self.set(Cell::of(Reg::RA), Value::new(return_address));
        }
        for (index, (abi, location)) in passed.params().enumerate() {
            let word = widen(args[index].bits, abi, location);
            match (code.stage(), location) {
                (Stage::Framed, AbiLocation::Reg(reg)) => self.set(Cell::of(reg), Value::new(word)),
                (Stage::Framed, AbiLocation::Stack(offset)) => {
                    stack.set_word(sp.wrapping_add(offset.into()), word)?
                }
                _ => {
                    if let Some(&cell) = code.params.get(index) {
                        self.set(cell, Value::new(word));
                    }
                }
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
        code: &Bytecode,
        site: &CallSite,
        stack: &mut impl StackWords,
    ) -> OrStop<Values> {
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
        for (index, (abi, location)) in site.convention.params().enumerate() {
            let word = match (code.stage(), location) {
                (Stage::Framed, AbiLocation::Reg(reg)) => self.get(Cell::of(reg)).bits,
                (Stage::Framed, AbiLocation::Stack(offset)) => {
                    stack.word(self.sp().wrapping_add(offset.into()))?
                }
                _ => self.get(site.args[index]).bits,
            };
            values.push(narrow(word, abi, location, "an argument")?);
        }
        Ok(values)
    }

    /// Does to the caller what a call may, and gives it the results.
    pub fn finish_call(
        &mut self,
        code: &Bytecode,
        site: &CallSite,
        results: [Value; 2],
        salt: u64,
        stack: &mut impl StackWords,
    ) -> OrStop {
        let convention = &site.convention;
        if code.stage() >= Stage::Allocated {
            let clobbered = if site.is_tail {
                RegSet::CALLER_SAVED.without(Reg::RA)
            } else {
                RegSet::CALLER_SAVED
            };
            self.clobber(clobbered, salt);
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

    pub fn clobber_outgoing(&mut self, code: &Bytecode, salt: u64) {
        for &cell in &code.outgoing {
            self.set(cell, Value::new(garbage(salt, cell.0.into())));
        }
    }

    /// What a `return` gives, if it keeps the convention. The state is the one that
    /// [`Cells::enter`] had.
    pub fn leave(
        &self,
        code: &Bytecode,
        cells: &[Cell],
        EntryState {
            sp,
            return_address,
            salt,
        }: EntryState,
    ) -> OrStop<[Value; 2]> {
        if code.stage() == Stage::Framed {
            let registers = &self.values[self.base..][..Reg::COUNT];
            let lost = |reg: Reg, bits: u64| (registers[reg.index()].bits != bits).then_some(reg);
            let saved = RegSet::CALLEE_SAVED
                .iter()
                .find_map(|reg| lost(reg, garbage(salt, reg.index() as u64)));
            if let Some(reg) = lost(Reg::SP, sp)
                .or(lost(Reg::RA, return_address))
                .or(saved)
            {
                return Err(broken(format!("{} is not restored", reg.name())));
            }
        }
        let mut results = [Value::default(); 2];
        for (index, &cell) in cells.iter().enumerate() {
            let abi = code.convention.signature.results[index];
            let location = code.convention.result_locations[index];
            results[index] = match code.stage() {
                Stage::Generic => self.get(cell),
                _ => narrow(self.get(cell).bits, abi, location, "a result")?,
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
