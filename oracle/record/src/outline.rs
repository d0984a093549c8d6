//! What a linker leaves of a function: its instructions, without the addresses of symbols and whatever
//! form it gave to calls and addresses.

use crate::functions::Function;
use crate::hash::Hash;
use std::ops::Range;
use vouch_decode::elf::{Elf, Home};
use vouch_decode::instruction::{self, Instruction};
use vouch_ir::{Reg, RvOp};

/// It is the same in an object and in a program that has been linked.
pub struct Outline<'a> {
    /// Each with its offsets in the section, which take in the high part of an address.
    steps: Vec<(Range<u64>, Step<'a>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    Same(&'a [u8]),
    /// An access or an `addi` without its base and offset: its other bits.
    Low(u32),
    /// `start` is the offset of its first instruction, and `target` the one that it leads to once
    /// linked.
    Call {
        link: Reg,
        start: u64,
        target: u64,
    },
    /// A branch's condition and registers, or nothing for a jump; and the offset that it leads to.
    Branch([u8; 3], u64),
}

impl<'a> Step<'a> {
    /// The same, without the offsets that it holds.
    fn form(self) -> Step<'a> {
        match self {
            Step::Call { link, .. } => Step::Call {
                link,
                start: 0,
                target: 0,
            },
            Step::Branch(test, _) => Step::Branch(test, 0),
            other => other,
        }
    }
}

impl<'a> Outline<'a> {
    pub fn of(elf: &Elf<'a>, function: &Function<'a>) -> Outline<'a> {
        Outline {
            steps: steps(elf, function),
        }
    }

    pub fn hash(&self) -> Hash {
        let mut text = Vec::with_capacity(5 * self.steps.len());
        for &(_, step) in &self.steps {
            match step {
                Step::Same(bytes) => text.extend([0].iter().chain(bytes)),
                Step::Low(bits) => text.extend([1].into_iter().chain(bits.to_le_bytes())),
                Step::Call { link, .. } => text.extend([2, link.index() as u8]),
                Step::Branch(test, target) => {
                    let before = self.steps.partition_point(|step| step.0.start < target);
                    let last = self.steps[..before].last();
                    let splits_step = last.is_some_and(|step| step.0.end > target);
                    text.push(3 + u8::from(splits_step));
                    text.extend(test);
                    text.extend((before as u32).to_le_bytes());
                }
            }
        }
        Hash::of(&text)
    }

    /// The start and the target of each call.
    pub fn calls(&self) -> impl Iterator<Item = (u64, u64)> {
        self.steps.iter().filter_map(|&(_, step)| match step {
            Step::Call { start, target, .. } => Some((start, target)),
            _ => None,
        })
    }

    /// Whether it leaves nothing out, so that any code with this outline does the same.
    pub fn is_exact(&self) -> bool {
        let is_whole = |step: &Step| matches!(step, Step::Same(_) | Step::Branch(..));
        self.steps.iter().all(|(_, step)| is_whole(step))
    }

    /// Whether some stretch of it has the instructions of `part`, wherever those lead.
    pub fn contains(&self, part: &Outline<'a>) -> bool {
        let form = |step: &(_, Step<'a>)| step.1.form();
        let mut stretches = self.steps.windows(part.steps.len().max(1));
        stretches.any(|it| it.iter().map(form).eq(part.steps.iter().map(form)))
    }
}

fn steps<'a>(elf: &Elf<'a>, function: &Function<'a>) -> Vec<(Range<u64>, Step<'a>)> {
    const GP: Reg = Reg::x(3);
    const LOAD_ADDRESS: u32 = 0xffff_8000;
    const STORE_ADDRESS: u32 = 0xfe0f_8f80;
    let section = &elf.sections[function.section];
    // In an object, a relocation overrides the distance.
    let target = |offset: u64, distance: i64| match section.relocations_in(offset..offset + 1) {
        [] => offset.wrapping_add_signed(distance),
        [relocation, ..] => match &elf.symbols[relocation.symbol] {
            symbol if symbol.home == Home::Section(function.section) => symbol.value,
            _ => u64::MAX,
        },
    };
    // A call of the function itself may have become a jump to its start, and lld makes a call of a weak
    // symbol that is absent lead to itself.
    let jump = |link: Reg, start: u64, distance: i64| {
        let target = target(start, distance);
        let is_tail = link == Reg::ZERO;
        let is_within = (function.range.start + 1..function.range.end).contains(&target);
        if is_tail && is_within && target != start {
            Step::Branch([0; 3], target)
        } else {
            Step::Call {
                link,
                start,
                target,
            }
        }
    };
    let mut steps = Vec::new();
    let mut rest = function.bytes(elf);
    // The register that holds the high part of an address, and where and as what that was made.
    let mut high: Option<(Reg, u64, i64)> = None;
    let mut step_start = None;
    while let Some(&first) = rest.first() {
        let offset = function.range.end - rest.len() as u64;
        let start = *step_start.get_or_insert(offset);
        let decoded = instruction::decode(rest);
        let bytes;
        (bytes, rest) = rest.split_at(instruction::length(first).min(rest.len()));
        let pending = high.take();
        let is_high = |base: Reg| pending.is_some_and(|it| it.0 == base);
        let word = bytes.first_chunk().map(|&it| u32::from_le_bytes(it));
        let low = |base: Reg, mask: u32| match word {
            Some(word) if is_high(base) || base == GP || base == Reg::TP => Step::Low(word & !mask),
            _ => Step::Same(bytes),
        };
        let step = match decoded {
            Some(Instruction::Auipc(rd, value)) => {
                high = Some((rd, offset, value));
                continue;
            }
            Some(Instruction::Lui(rd, _))
                if instruction::decode(rest)
                    == Some(Instruction::Binary(RvOp::Add, rd, rd, Reg::TP)) =>
            {
                high = Some((rd, offset, 0));
                rest = &rest[instruction::length(rest[0])..];
                continue;
            }
            // A jump table's index is added between the two parts.
            Some(Instruction::Binary(RvOp::Add, rd, a, b)) if is_high(a) || is_high(b) => {
                high = Some((rd, offset, 0));
                Step::Same(bytes)
            }
            Some(Instruction::Immediate(RvOp::Add, Reg::ZERO, Reg::ZERO, 0)) => {
                step_start = None;
                continue;
            }
            Some(
                Instruction::Immediate(RvOp::Add, _, base, _) | Instruction::Load(_, _, base, _),
            ) => low(base, LOAD_ADDRESS),
            Some(Instruction::Store(_, _, base, _)) => low(base, STORE_ADDRESS),
            Some(Instruction::Jal(link, distance)) => jump(link, offset, distance),
            Some(Instruction::Jalr(link, base, low)) => match pending.filter(|_| is_high(base)) {
                Some((_, start, value)) => jump(link, start, value + low),
                // GNU ld calls an absent weak symbol so.
                None if base == Reg::ZERO => jump(link, offset, 0),
                None => Step::Same(bytes),
            },
            Some(Instruction::Branch(cond, a, b, distance)) => {
                let test = [1 + cond as u8, a.index() as u8, b.index() as u8];
                Step::Branch(test, target(offset, distance))
            }
            _ => Step::Same(bytes),
        };
        steps.push((start..offset + bytes.len() as u64, step));
        step_start = None;
    }
    steps
}
