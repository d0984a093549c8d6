//! Looks for an input on which two versions of a function differ, by running both in the interpreter.
//!
//! The search is bounded and seeded. It only ever refutes, so missing an input costs nothing but a clearer report.

use crate::Origin;
use std::fmt::Write;
use vouch_interp::replay::{self, Background, Comparison, Generator, Version};
use vouch_interp::replay::{End, Event, EventInput, EventKind, Input, SlotInput, Stack, Trace};
use vouch_ir::{AbiValue, Function, Globals, Operand, Symbol, Type, Witness};
use vouch_smt::{Candidate, Cause, Failure, Supplied};

const INPUTS: u64 = 400;
/// Blocks that the search may run in all, for functions whose every input takes long.
const BLOCKS: usize = 4_000_000;

pub(crate) struct Pair<'a> {
    pub globals: &'a Globals,
    pub old: &'a Function,
    pub new: &'a Function,
    /// A rewrite that no pass made has none.
    pub witness: Option<&'a Witness>,
    pub origin: &'a Origin<'a>,
}

impl Pair<'_> {
    /// An input, what each version does on it, and how that differs.
    pub fn refute(&self, failure: &Failure, options: &vouch_smt::Options) -> Option<String> {
        if failure.cause == Cause::IllFormed {
            return None;
        }
        let input = self.sample().or_else(|| self.solve(failure, options))?;
        self.describe(&self.replay(&self.simplify(input)))
    }

    /// Boundary values and the code's own constants.
    fn sample(&self) -> Option<Input> {
        let generator = Generator::new(self.globals, self.old).with_constants_of(self.new);
        let mut blocks = 0;
        for input in (0..INPUTS).map(|seed| generator.input(seed)) {
            let comparison = self.replay(&input);
            if comparison.difference.is_some() {
                return Some(input);
            }
            blocks += comparison.old.path.len() + comparison.new.path.len();
            if blocks > BLOCKS {
                break;
            }
        }
        None
    }

    /// What the solver proposes, for a difference that only a rare input shows.
    fn solve(&self, failure: &Failure, options: &vouch_smt::Options) -> Option<Input> {
        let mut found = None;
        vouch_smt::find_inputs(self.globals, [self.old, self.new], self.witness, failure, options, |candidate| {
            found = Some(self.input_from(candidate)).filter(|input| self.replay(input).difference.is_some());
            found.is_some()
        });
        found
    }

    fn input_from(&self, candidate: Candidate) -> Input {
        let mut supplied = candidate.supplied.into_iter();
        let entry = supplied.next().unwrap_or_default();
        let event = |event: Supplied| EventInput { results: event.values, writes: event.bytes.into_iter().collect() };
        let symbol = |(symbol, address): (Symbol, u64)| (self.globals.symbols[symbol].name.clone(), address);
        let slot = |(slot, address)| (slot, SlotInput { address: Some(address), ..SlotInput::default() });
        Input {
            args: entry.values,
            memory: entry.bytes.into_iter().collect(),
            events: supplied.map(event).enumerate().collect(),
            symbols: candidate.symbols.into_iter().map(symbol).collect(),
            slots: candidate.slots.into_iter().map(slot).collect(),
            stack: Stack { entry_sp: candidate.entry_sp, ..Input::default().stack },
            ..Input::default()
        }
    }

    fn replay(&self, input: &Input) -> Comparison {
        let version = |function| Version { globals: self.globals, function };
        replay::check(version(self.old), version(self.new), input)
    }

    /// Keeps each simplification after which the versions still differ.
    fn simplify(&self, mut input: Input) -> Input {
        let (args, events) = (input.args.clone(), input.events.clone());
        let mut attempt = |edit: &dyn Fn(&mut Input)| {
            let mut simpler = input.clone();
            edit(&mut simpler);
            let holds = simpler == input || self.replay(&simpler).difference.is_some();
            if holds {
                input = simpler;
            }
            holds
        };
        attempt(&|input| input.background = Background::Zero);
        attempt(&|input| input.memory.clear());
        for position in events.keys() {
            attempt(&|input| drop(input.events.remove(position)));
        }
        for (index, param) in self.old.signature.params.iter().enumerate().take(args.len()) {
            let small: &[i64] = if param.ty.is_int() { &[0, 1, -1, 2, 3] } else { &[0] };
            let mask = u64::MAX >> (64 - param.ty.bits());
            small.iter().any(|&value| attempt(&|input| input.args[index] = value as u64 & mask));
        }
        input
    }

    fn describe(&self, comparison: &Comparison) -> Option<String> {
        let (difference, input) = (comparison.difference.as_ref()?, &comparison.old_input);
        let params = self.old.signature.params.iter().zip(&input.args).enumerate();
        let args: Vec<String> = params
            .map(|(index, (param, &bits))| format!("{}{}", self.origin.param_label(index), value(param.ty, bits)))
            .collect();
        let mut text = format!("input:  {}({})\n", self.globals.symbols[self.old.symbol].name, args.join(", "));
        for line in self.surroundings(input, &comparison.old, difference.event) {
            writeln!(text, "        {line}").ok()?;
        }
        let [before, after] =
            [&comparison.old, &comparison.new].map(|trace| self.action(trace, difference.event, input));
        writeln!(text, "before: {before}\nafter:  {after}").ok()?;
        Some(text + &self.origin.locate(difference.old_loc, &difference.kind))
    }

    /// What the world gave the run, besides its arguments.
    fn surroundings(&self, input: &Input, trace: &Trace, events: usize) -> Vec<String> {
        const SHOWN: usize = 8;
        let mut runs: Vec<(u64, Vec<u8>)> = Vec::new();
        for (&address, &byte) in &input.memory {
            match runs.last_mut() {
                Some((start, bytes)) if *start + bytes.len() as u64 == address => bytes.push(byte),
                _ => runs.push((address, vec![byte])),
            }
        }
        let memory = runs
            .iter()
            .map(|(address, bytes)| format!("the bytes at {} are {bytes:02x?}", address_in(input, *address)));
        let given = trace.events.iter().take(events).filter(|event| event.results.iter().any(|&bits| bits != 0));
        let results = given
            .map(|event| self.origin.locate(event.loc, format_args!("{} gives {:#x}", event.kind, event.results[0])));
        let mut lines: Vec<String> = memory.chain(results).collect();
        if lines.len() > SHOWN {
            let more = format!("and {} more", lines.len() - SHOWN);
            lines.splice(SHOWN.., [more]);
        }
        if input.background == Background::Seeded {
            lines.push(format!("other memory, and what calls write, come from the seed {:#x}", input.seed));
        }
        lines
    }

    /// What the run does at the event where the difference shows.
    fn action(&self, trace: &Trace, event: usize, input: &Input) -> String {
        let Some(Event { kind, operands, .. }) = trace.events.get(event) else { return self.ending(trace) };
        let list = |operands: Vec<String>| operands.join(", ");
        match (kind, &operands[..]) {
            (EventKind::Return | EventKind::Trap, _) => self.ending(trace),
            (EventKind::Call(signature), [callee, args @ ..]) => {
                let show = |(param, &bits): (&AbiValue, _)| match param.ty {
                    Type::Ptr => address_in(input, bits),
                    ty => value(ty, bits),
                };
                format!(
                    "calls {}({})",
                    address_in(input, *callee),
                    list(signature.params.iter().zip(args).map(show).collect())
                )
            }
            _ => format!("makes {kind} ({})", list(operands.iter().map(|&bits| address_in(input, bits)).collect())),
        }
    }

    fn ending(&self, trace: &Trace) -> String {
        match &trace.end {
            End::Returned(results) if results.is_empty() => "returns".into(),
            End::Returned(results) => {
                let values =
                    self.old.signature.results.iter().zip(results).map(|(result, &bits)| value(result.ty, bits));
                format!("returns {}", values.collect::<Vec<_>>().join(", "))
            }
            End::Trapped => "traps".into(),
            End::Undefined(kind, _) => format!("becomes undefined: {kind}"),
            End::OutOfSteps => "is still running".into(),
        }
    }
}

fn address_in(input: &Input, address: u64) -> String {
    let symbol = input.symbols.iter().find(|&(_, &start)| start == address);
    symbol.map_or_else(|| format!("{address:#x}"), |(name, _)| name.clone())
}

/// The IR does not say whether an integer is signed, so a negative one is shown with its bits too.
fn value(ty: Type, bits: u64) -> String {
    match (ty, Operand::Const(ty, bits).as_signed().unwrap_or_default()) {
        (Type::F32, _) => format!("{:?}", f32::from_bits(bits as u32)),
        (Type::F64, _) => format!("{:?}", f64::from_bits(bits)),
        (Type::Ptr, _) => format!("{bits:#x}"),
        (_, signed @ ..0) => format!("{signed} ({bits:#x})"),
        (_, signed) => signed.to_string(),
    }
}
