//! Tells a difference that was replayed: the input, and what each version did with it.

use super::memory_names::{MemoryNames, parameter_positions};
use super::value::Bytes;
use crate::Pair;
use vouch_interp::replay::{
    Background, Comparison, Difference, DifferenceKind, End, Event, EventKind, Input, Trace,
};
use vouch_ir::{AbiValue, Function, Loc, Passed, Signature};

const MOST_LINES: usize = 12;

impl Pair<'_> {
    pub(super) fn describe(&self, comparison: &Comparison) -> Option<String> {
        let difference = comparison.difference.as_ref()?;
        let input = &comparison.old_input;
        let narrator = Narrator {
            names: MemoryNames::new(self, comparison),
            comparison,
            difference,
            input,
        };
        let mut lines = vec![format!(
            "input:  {}({})",
            self.name(),
            [narrator.arguments(), narrator.variadic_words()]
                .concat()
                .join(", ")
        )];
        lines.extend(
            narrator
                .surroundings()
                .iter()
                .map(|line| format!("        {line}")),
        );
        lines.push(format!(
            "before: {}",
            narrator.action(self.old, &comparison.old)
        ));
        lines.push(format!(
            "after:  {}",
            narrator.action(self.new, &comparison.new)
        ));
        let loc = loc_of(difference);
        lines.push(self.source_names.locate(loc, narrator.conclusion()));
        Some(lines.join("\n"))
    }
}

/// The source where the difference shows: in the new version, if that says.
pub(super) fn loc_of(difference: &Difference) -> Loc {
    if difference.new_loc.line == 0 {
        difference.old_loc
    } else {
        difference.new_loc
    }
}

struct Narrator<'a> {
    names: MemoryNames<'a>,
    comparison: &'a Comparison,
    difference: &'a Difference,
    input: &'a Input,
}

impl Narrator<'_> {
    fn is_explicit(&self) -> bool {
        self.input.background == Background::Zero
    }

    fn arguments(&self) -> Vec<String> {
        let names = &self.names;
        let args = &self.input.args;
        let Some(prototype) = names.prototype() else {
            let show = |(index, param): (usize, &AbiValue)| {
                let name = names.pair.source_names.param(index);
                let bits = args.get(index).copied().unwrap_or(0);
                format!(
                    "{} {name} = {}",
                    param.ty,
                    names.scalar(param.ty, bits, &name)
                )
            };
            return names
                .pair
                .old
                .signature
                .params
                .iter()
                .enumerate()
                .map(show)
                .collect();
        };
        let memory = self.is_explicit().then_some(&self.input.memory);
        let show = |(first, passed): (usize, &Passed)| {
            let value = names.passed(
                passed,
                args.get(first..).unwrap_or_default(),
                memory,
                &passed.name,
            );
            format!("{} = {value}", names.declaration(passed))
        };
        parameter_positions(prototype).map(show).collect()
    }

    /// Up to the last that is not zero.
    fn variadic_words(&self) -> Vec<String> {
        let words = self
            .input
            .args
            .get(self.names.pair.old.signature.params.len()..)
            .unwrap_or_default();
        let given = &words[..words
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |last| last + 1)];
        given
            .iter()
            .map(|&word| self.names.scalar(vouch_ir::Type::I64, word, ""))
            .collect()
    }

    /// What the world gave the run, besides its arguments.
    fn surroundings(&self) -> Vec<String> {
        let names = &self.names;
        let input = self.input;
        let source_names = self.names.pair.source_names;
        let assignments = |bytes: &Bytes| {
            names
                .cells(bytes)
                .into_iter()
                .map(|cell| names.assignment(cell, bytes))
                .collect::<Vec<_>>()
        };
        let mut lines = assignments(&input.memory);
        let events = &self.comparison.old.events[..self.difference.event];
        for (position, event) in events
            .iter()
            .enumerate()
            .filter(|(position, _)| input.events.contains_key(position))
        {
            let is_given = event.results.iter().any(|&bits| bits != 0);
            let gives = match event.jumped_to {
                Some(target) => Some(format!(
                    "makes {} return again, with 1",
                    self.subject(events, target)
                )),
                None => is_given.then(|| format!("gives {}", self.event_results(event))),
            };
            let sets = assignments(&input.events[&position].writes)
                .into_iter()
                .map(|text| format!("sets {text}"));
            let subject = self.subject(events, position);
            lines.extend(
                gives
                    .into_iter()
                    .chain(sets)
                    .map(|deed| source_names.locate(event.loc, format!("{subject} {deed}"))),
            );
        }
        if lines.len() > MOST_LINES {
            let more = format!("and {} more", lines.len() - MOST_LINES);
            lines.splice(MOST_LINES.., [more]);
        }
        lines.extend(
            input
                .at_start
                .then(|| "each file's variables hold their initial values".into()),
        );
        let reads = self
            .comparison
            .old
            .events
            .iter()
            .any(|event| !event.before.reads.is_empty());
        if !self.is_explicit() {
            lines.push(format!(
                "other memory, and what calls give and write, come from the seed {:#x}",
                input.seed
            ));
        } else if reads || events.iter().any(|event| !event.results.is_empty()) {
            lines.push("all else that it reads or is given is 0".into());
        }
        lines
    }

    /// Which event this is, counting among those like it.
    fn subject(&self, events: &[Event], position: usize) -> String {
        let event = &events[position];
        let is_alike = |other: &&Event| {
            other.kind == event.kind && other.operands.first() == event.operands.first()
        };
        let text = match event.kind {
            EventKind::Call(_) => {
                format!("the call of {}", self.names.pointer(event.operands[0], ""))
            }
            EventKind::VolatileLoad { bytes } => {
                format!(
                    "the volatile load of {}",
                    self.names.variable(event.operands[0], bytes.into()).0
                )
            }
            _ => event.kind.to_string(),
        };
        match events.iter().filter(is_alike).count() {
            1 => text,
            _ => format!(
                "{text} (number {})",
                events[..=position].iter().filter(is_alike).count()
            ),
        }
    }

    fn event_results(&self, event: &Event) -> String {
        match &event.kind {
            EventKind::Call(signature) => {
                let own = format!("{}()", self.names.pointer(event.operands[0], ""));
                self.results(
                    signature,
                    self.names.callee(event).map(|it| &it.result),
                    &event.results,
                    &own,
                )
            }
            _ => event
                .results
                .iter()
                .map(u64::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        }
    }

    fn results(
        &self,
        signature: &Signature,
        passed: Option<&Passed>,
        bits: &[u64],
        own: &str,
    ) -> String {
        let scalar = |(result, &bits): (&AbiValue, _)| self.names.scalar(result.ty, bits, own);
        let scalars = || {
            signature
                .results
                .iter()
                .zip(bits)
                .map(scalar)
                .collect::<Vec<_>>()
                .join(", ")
        };
        passed.map_or_else(scalars, |passed| self.names.passed(passed, bits, None, own))
    }

    /// What the run does at the event where the difference shows.
    fn action(&self, function: &Function, trace: &Trace) -> String {
        let names = &self.names;
        let Some(event) = trace.events.get(self.difference.event) else {
            return self.ending(function, trace);
        };
        let text = match (&event.kind, &event.operands[..]) {
            (EventKind::Return | EventKind::Trap, _) => self.ending(function, trace),
            (EventKind::Call(signature), [callee, args @ ..]) => {
                format!(
                    "calls {}({})",
                    names.pointer(*callee, ""),
                    self.call_arguments(event, signature, args).join(", ")
                )
            }
            (&EventKind::VolatileLoad { bytes }, &[address]) => {
                format!(
                    "makes a volatile load of {}",
                    names.variable(address, bytes.into()).0
                )
            }
            (&EventKind::VolatileStore { bytes }, &[address, bits]) => {
                format!(
                    "makes a volatile store of {bits} to {}",
                    names.variable(address, bytes.into()).0
                )
            }
            (kind, operands) => {
                let show = |&bits: &u64| {
                    names
                        .region(bits, "")
                        .map_or(bits.to_string(), |_| names.pointer(bits, ""))
                };
                format!(
                    "makes {kind} ({})",
                    operands.iter().map(show).collect::<Vec<_>>().join(", ")
                )
            }
        };
        match self.difference.kind {
            DifferenceKind::Memory { address, old, new } => {
                let byte = if std::ptr::eq(trace, &self.comparison.old) {
                    old
                } else {
                    new
                };
                format!("{text}, with {}", self.memory_at(event, address, byte))
            }
            _ => text,
        }
    }

    fn call_arguments(&self, call: &Event, signature: &Signature, args: &[u64]) -> Vec<String> {
        let mut shown = Vec::new();
        let mut next = 0;
        for (first, passed) in self
            .names
            .callee(call)
            .into_iter()
            .flat_map(parameter_positions)
        {
            shown.push(
                self.names
                    .passed(passed, args.get(first..).unwrap_or_default(), None, ""),
            );
            next = first + passed.parts.as_ref().map_or(1, Vec::len);
        }
        let rest = signature.params.iter().zip(args).skip(next);
        shown.extend(rest.map(|(param, &bits)| self.names.scalar(param.ty, bits, "")));
        shown
    }

    /// The whole cell around a byte that differs, if the runs show all of it.
    fn memory_at(&self, event: &Event, address: u64, byte: u8) -> String {
        let both = [&self.comparison.old, &self.comparison.new]
            .map(|trace| &trace.events[self.difference.event]);
        let known = |at: u64| {
            let local = event
                .objects
                .iter()
                .find(|object| at.wrapping_sub(object.address) < object.size);
            let written = event.before.writes.get(&at).map(|write| write.after);
            let untouched = || {
                both.iter()
                    .find_map(|event| event.before.writes.get(&at))
                    .map(|write| write.before)
            };
            Some((
                at,
                local
                    .map(|object| object.byte(at))
                    .or(written)
                    .or_else(untouched)?,
            ))
        };
        let (start, ty) = self.names.cell(address);
        match (0..ty.bytes())
            .map(|at| known(start.wrapping_add(at.into())))
            .collect::<Option<Bytes>>()
        {
            Some(bytes) => self.names.assignment((start, ty), &bytes),
            None => self.names.assignment(
                (address, vouch_ir::Type::I8),
                &Bytes::from([(address, byte)]),
            ),
        }
    }

    fn ending(&self, function: &Function, trace: &Trace) -> String {
        match &trace.end {
            End::Returned(results) if results.is_empty() => "returns".into(),
            End::Returned(results) => {
                let prototype = self
                    .names
                    .prototype()
                    .filter(|_| function.signature == self.names.pair.old.signature);
                format!(
                    "returns {}",
                    self.results(
                        &function.signature,
                        prototype.map(|it| &it.result),
                        results,
                        ""
                    )
                )
            }
            End::Trapped => "traps".into(),
            End::Undefined(kind, _) => format!("becomes undefined: {kind}"),
            End::OutOfSteps => "is still running".into(),
        }
    }

    fn conclusion(&self) -> String {
        let name = |address| {
            let (start, ty) = self.names.cell(address);
            self.names.variable(start, ty.bytes().into()).0
        };
        let is_call = matches!(
            self.comparison.old.events[self.difference.event].kind,
            EventKind::Call(_)
        );
        match self.difference.kind {
            DifferenceKind::Result { .. } => "the result differs".into(),
            DifferenceKind::Operand { index: 0, .. } if is_call => {
                "another function is called".into()
            }
            DifferenceKind::Operand { .. } if is_call => "an argument differs".into(),
            DifferenceKind::Operand { .. } => "an operand differs".into(),
            DifferenceKind::Memory { address, .. } => format!("{} differs", name(address)),
            DifferenceKind::NewRead { address } => {
                format!(
                    "only the new version reads {}, which may be unmapped",
                    name(address)
                )
            }
            DifferenceKind::NewWrite { address } => {
                format!(
                    "only the new version writes {}, which may be read-only or another thread's",
                    name(address)
                )
            }
            DifferenceKind::DeadObject { address } => {
                format!(
                    "the object at {} is now dead while an event may use it",
                    self.names.pointer(address, "")
                )
            }
            ref kind => kind.to_string(),
        }
    }
}
