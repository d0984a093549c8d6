//! Makes a failing input small, as QuickCheck does (Claessen and Hughes, 2000).
//!
//! First all that the run drew from its seed is written into the input. Then parts of it are
//! dropped, and each number is moved towards zero. Every step is replayed, and is kept only if the
//! versions still differ on an input that a C program could give.

use super::memory_names::{MemoryNames, parameter_positions};
use super::value::{read, write};
use super::work;
use crate::Pair;
use std::collections::BTreeMap;
use vouch_interp::replay::{Background, Comparison, EventKind, Input};
use vouch_ir::{Operand, Shape, Type};

const ROUNDS: usize = 4;
const WORK: usize = 400_000;
/// What a replay costs before it runs anything, in blocks and accesses.
const SETUP: usize = 100;

/// A number in the input.
#[derive(Clone, Copy, PartialEq)]
enum InputNumber {
    Arg(usize),
    Result {
        event: usize,
        index: usize,
    },
    /// At entry, or as an event writes it.
    Memory {
        event: Option<usize>,
        address: u64,
    },
}

impl InputNumber {
    fn get(self, input: &Input, ty: Type) -> u64 {
        let bits = match self {
            InputNumber::Arg(index) => input.args.get(index).copied(),
            InputNumber::Result { event, index } => input
                .events
                .get(&event)
                .and_then(|it| it.results.get(index))
                .copied(),
            InputNumber::Memory {
                event: None,
                address,
            } => Some(read(&input.memory, address, ty)),
            InputNumber::Memory {
                event: Some(event),
                address,
            } => input
                .events
                .get(&event)
                .map(|it| read(&it.writes, address, ty)),
        };
        bits.unwrap_or(0) & mask(ty)
    }

    fn set(self, input: &mut Input, ty: Type, bits: u64) {
        match self {
            InputNumber::Arg(index) => input.args[index] = bits,
            InputNumber::Result { event, index } => {
                input.events.entry(event).or_default().results[index] = bits
            }
            InputNumber::Memory { event, address } => {
                write(bytes_of(input, event), address, ty, bits)
            }
        }
    }
}

fn mask(ty: Type) -> u64 {
    u64::MAX >> 64u32.saturating_sub(ty.bits())
}

fn bytes_of(input: &mut Input, event: Option<usize>) -> &mut BTreeMap<u64, u8> {
    match event {
        None => &mut input.memory,
        Some(event) => &mut input.events.entry(event).or_default().writes,
    }
}

/// The same input with nothing left to the seed but the contents of fresh slots.
fn made_explicit(mut input: Input, comparison: &Comparison) -> Input {
    for trace in [&comparison.new, &comparison.old] {
        for (position, event) in trace
            .events
            .iter()
            .enumerate()
            .filter(|(_, event)| !event.results.is_empty())
        {
            input
                .events
                .entry(position)
                .or_default()
                .results
                .clone_from(&event.results);
        }
        for (position, event) in trace
            .events
            .iter()
            .enumerate()
            .filter(|(_, event)| event.jumped_to.is_some())
        {
            input.events.entry(position).or_default().jumps_to = event.jumped_to;
        }
        for (&(event, address), &byte) in &trace.drawn {
            bytes_of(&mut input, event).insert(address, byte);
        }
    }
    Input {
        background: Background::Zero,
        ..input
    }
}

impl Pair<'_> {
    /// The input, if the versions differ on it; or one like it, if it gives a `_Bool` a value that
    /// none can have.
    pub(super) fn confirm(&self, input: Input, comparison: &Comparison) -> Option<Input> {
        comparison.difference.as_ref()?;
        if !self.has_bools() {
            return Some(input);
        }
        let mut input = made_explicit(input, comparison);
        for _ in 0..ROUNDS {
            let comparison = self.replay(&input);
            comparison.difference.as_ref()?;
            if !self.normalise_bools(&mut input, &comparison) {
                return Some(input);
            }
        }
        None
    }

    /// A pass must be right for any byte, so only a rewrite may count on the source's types.
    fn has_bools(&self) -> bool {
        self.witness.is_none()
            && self
                .source_names
                .declared
                .types
                .values()
                .any(|ty| matches!(ty.shape, Shape::Bool))
    }

    /// Makes each `_Bool` 0 or 1, and says whether any was not.
    fn normalise_bools(&self, input: &mut Input, comparison: &Comparison) -> bool {
        let names = MemoryNames::new(self, comparison);
        let original = input.clone();
        for bytes in input
            .events
            .values_mut()
            .map(|event| &mut event.writes)
            .chain([&mut input.memory])
        {
            for (_, byte) in bytes
                .iter_mut()
                .filter(|(address, byte)| **byte > 1 && names.is_bool(**address))
            {
                *byte = 1;
            }
        }
        for (position, event) in comparison.old.events.iter().enumerate() {
            if event.kind == (EventKind::VolatileLoad { bytes: 1 })
                && event.results[0] > 1
                && names.is_bool(event.operands[0])
            {
                input.events.entry(position).or_default().results = vec![1];
            }
        }
        for (index, shift) in names.bools_in_arguments() {
            if let Some(bits) = input.args.get_mut(index) {
                *bits &= !(0xfe << shift);
            }
        }
        *input != original
    }

    pub(super) fn shrink(&self, input: Input) -> Input {
        let best = self.replay(&input);
        let mut shrinker = Shrinker {
            pair: self,
            input,
            best,
            spent: 0,
        };
        let explicit = made_explicit(shrinker.input.clone(), &shrinker.best);
        shrinker.attempt(|input| *input = explicit);
        shrinker.attempt(|input| input.at_start = false);
        for _ in 0..ROUNDS {
            let before = shrinker.input.clone();
            shrinker.drop_parts();
            shrinker.shrink_numbers();
            if shrinker.input == before {
                break;
            }
        }
        shrinker.input
    }
}

struct Shrinker<'a> {
    pair: &'a Pair<'a>,
    input: Input,
    best: Comparison,
    spent: usize,
}

impl Shrinker<'_> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Input)) -> bool {
        if self.spent > WORK {
            return false;
        }
        let mut smaller = self.input.clone();
        edit(&mut smaller);
        if smaller == self.input {
            return true;
        }
        let comparison = self.pair.replay(&smaller);
        self.spent += SETUP + work(&comparison);
        let holds = comparison.difference.is_some()
            && !(self.pair.has_bools()
                && self.pair.normalise_bools(&mut smaller.clone(), &comparison));
        if holds {
            self.input = smaller;
            self.best = comparison;
        }
        holds
    }

    /// Removes as many of the items as it can, by halves.
    fn drop_some<T>(&mut self, items: &[T], remove: &impl Fn(&mut Input, &T)) {
        if !self.attempt(|input| items.iter().for_each(|item| remove(input, item)))
            && items.len() > 1
        {
            let (first, second) = items.split_at(items.len() / 2);
            self.drop_some(second, remove);
            self.drop_some(first, remove);
        }
    }

    fn drop_parts(&mut self) {
        let events: Vec<usize> = self.input.events.keys().copied().collect();
        self.drop_some(&events, &|input, event| drop(input.events.remove(event)));
        self.drop_some(&self.memory_numbers(), &|input, &(number, ty)| {
            if let InputNumber::Memory { event, address } = number {
                let bytes = bytes_of(input, event);
                for at in 0..ty.bytes() {
                    bytes.remove(&address.wrapping_add(at.into()));
                }
            }
        });
    }

    fn memory_numbers(&self) -> Vec<(InputNumber, Type)> {
        let names = MemoryNames::new(self.pair, &self.best);
        let written = self
            .input
            .events
            .iter()
            .map(|(&event, given)| (Some(event), &given.writes));
        let numbers = [(None, &self.input.memory)]
            .into_iter()
            .chain(written)
            .flat_map(|(event, bytes)| {
                names
                    .cells(bytes)
                    .into_iter()
                    .map(move |(address, ty)| (InputNumber::Memory { event, address }, ty))
            });
        numbers.collect()
    }

    fn numbers(&self) -> Vec<(InputNumber, Type)> {
        let params = &self.pair.old.signature.params;
        let arg = |index| {
            (
                InputNumber::Arg(index),
                params.get(index).map_or(Type::I64, |param| param.ty),
            )
        };
        let mut numbers: Vec<(InputNumber, Type)> = (0..self.input.args.len()).map(arg).collect();
        for (&event, given) in &self.input.events {
            let ty = |index: usize| match self.best.old.events.get(event).map(|event| &event.kind) {
                Some(EventKind::Call(signature)) => {
                    signature.results.get(index).map(|result| result.ty)
                }
                Some(&EventKind::VolatileLoad { bytes } | &EventKind::Atomic { bytes, .. }) => {
                    Type::int_of_bytes(bytes.into())
                }
                _ => None,
            };
            let result = |index| {
                (
                    InputNumber::Result { event, index },
                    ty(index).unwrap_or(Type::I64),
                )
            };
            numbers.extend((0..given.results.len()).map(result));
        }
        [numbers, self.memory_numbers()].concat()
    }

    fn shrink_numbers(&mut self) {
        let mut numbers = self.numbers();
        let names = MemoryNames::new(self.pair, &self.best);
        for (low, passed) in names.prototype().into_iter().flat_map(parameter_positions) {
            let ty = &names.declared.types[passed.ty];
            if matches!(ty.shape, Shape::Float) && ty.size == 16 && low + 1 < self.input.args.len()
            {
                // As an integer, the high half of a long double would shrink to a subnormal: try 0,
                // 1, -1 and 2.
                numbers.retain(|&(number, _)| number != InputNumber::Arg(low + 1));
                let mut set = |high: u64| {
                    self.attempt(|input| input.args[low..][..2].copy_from_slice(&[0, high << 48]))
                };
                [0, 0x3fff, 0xbfff, 0x4000].into_iter().any(&mut set);
            }
        }
        for &(number, ty) in &numbers {
            let is_unsigned = self.is_unsigned(&names, number, ty);
            // Numbers that are equal may have to stay so.
            let is_equal = |it: &(InputNumber, Type)| {
                it.1 == ty && it.0.get(&self.input, ty) == number.get(&self.input, ty)
            };
            let equals: Vec<InputNumber> = numbers
                .iter()
                .copied()
                .filter(is_equal)
                .map(|(number, _)| number)
                .collect();
            if equals.len() > 1 && equals[0] == number {
                self.shrink_number(&equals, ty, is_unsigned);
            }
            self.shrink_number(&[number], ty, is_unsigned);
        }
    }

    fn is_unsigned(&self, names: &MemoryNames, number: InputNumber, ty: Type) -> bool {
        let declared = match number {
            InputNumber::Arg(index) => names
                .prototype()
                .and_then(|it| Some(parameter_positions(it).find(|it| it.0 == index)?.1.ty)),
            InputNumber::Result { event, .. } => {
                let call = self
                    .best
                    .old
                    .events
                    .get(event)
                    .filter(|event| matches!(event.kind, EventKind::Call(_)));
                call.and_then(|call| Some(names.callee(call)?.result.ty))
            }
            InputNumber::Memory { address, .. } => names.variable(address, ty.bytes().into()).1,
        };
        declared.is_some_and(|it| matches!(names.declared.types[it].shape, Shape::Unsigned))
    }

    fn shrink_number(&mut self, numbers: &[InputNumber], ty: Type, is_unsigned: bool) {
        let current = |this: &Self| numbers[0].get(&this.input, ty);
        let set = |this: &mut Self, bits: u64| {
            let bits = bits & mask(ty);
            bits == current(this)
                || this.attempt(|input| {
                    numbers
                        .iter()
                        .for_each(|number| number.set(input, ty, bits))
                })
        };
        let small: &[i8] = match ty {
            Type::Ptr => &[0],
            _ if is_unsigned => &[0, 1, 2, 3, 4, 5, 6, 7],
            _ => &[0, 1, -1, 2, -2, 3, -3, 4],
        };
        let bits_of = |&number: &i8| match ty {
            Type::F32 => f32::from(number).to_bits().into(),
            Type::F64 => f64::from(number).to_bits(),
            _ => number as u64,
        };
        if small.iter().map(bits_of).any(|bits| set(self, bits)) || ty == Type::Ptr {
            return;
        }
        if ty.is_float() {
            let fraction = if ty == Type::F32 {
                f32::MANTISSA_DIGITS
            } else {
                f64::MANTISSA_DIGITS
            } - 1;
            set(self, current(self) & mask(ty) >> 1);
            (1..=fraction)
                .rev()
                .any(|cleared| set(self, current(self) >> cleared << cleared));
            return;
        }
        let value = |this: &Self| match Operand::Const(ty, current(this)).as_signed() {
            Some(signed) if !is_unsigned => i128::from(signed),
            _ => current(this).into(),
        };
        set(self, value(self).unsigned_abs() as u64);
        // Taking each power of two off the magnitude finds a threshold, and also clears the bits
        // that do not matter.
        for step in (0..ty.bits()).rev().map(|bit| 1i128 << bit) {
            if value(self).abs() >= step {
                set(self, (value(self) - step * value(self).signum()) as u64);
            }
        }
    }
}
