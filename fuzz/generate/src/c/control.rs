//! Statements that direct control. Every label is followed by braces, so no jump enters the scope
//! of a declaration.

use super::data::LvalueKind;
use super::scalar::Scalar::U32;
use super::{Writer, odds};
use crate::Feature;
use std::collections::BTreeSet;

impl Writer<'_, '_> {
    fn statements(&mut self) {
        for _ in 0..self.dice.within(odds::BLOCK_STATEMENTS) {
            self.statement();
        }
    }

    pub fn branch(&mut self) {
        let depth = self.dice.below(2);
        let head = format!("if {}", self.condition(depth));
        self.braces(&head, "", Self::statements);
        if self.dice.chance(odds::ELSE) {
            self.braces("else", "", Self::statements);
        }
    }

    /// `break`, `continue` or `return`, under a condition.
    pub fn leave(&mut self) {
        let exit = match self.state.result {
            _ if self.state.in_loop => self.dice.pick(&["break", "continue"]).into(),
            Some(ty) if self.indent > 1 => format!("return {}", self.value(ty)),
            _ => return self.assign(),
        };
        let condition = self.condition(0);
        self.line(format!("if {condition} {exit};"));
    }

    /// Writes code that may run this many times.
    fn repeating(&mut self, times: usize, body: impl FnOnce(&mut Self)) {
        self.state.repeats *= times;
        body(self);
        self.state.repeats /= times;
    }

    pub fn counted_loop(&mut self) {
        let counter = self.name("i");
        let most = self.dice.within(odds::TRIP_COUNT);
        let bound = match self.dice.below(2) {
            0 => most.to_string(),
            _ => format!("(int)({} % {most}U) + 1", self.variable(U32)),
        };
        let form = self.dice.below(5);
        if form >= 2 {
            self.line(format!("int {counter} = {bound};"));
        }
        let head = match form {
            0 => format!("for (int {counter} = 0; {counter} < {bound}; {counter}++)"),
            1 => format!("for (int {counter} = {bound}; {counter} > 0; {counter}--)"),
            2 => format!("while ({counter}-- > 0)"),
            _ => "do".into(),
        };
        let tail = match form {
            0..=2 => String::new(),
            _ => format!("while (--{counter} > 0);"),
        };
        // The value from before the last iteration outlives the loop: the lost-copy problem.
        let lagging = self
            .pick_lvalue(|it| it.kind == LvalueKind::Plain)
            .filter(|_| self.dice.chance(odds::LAGGING_COPY));
        let lagging = lagging.map(|place| (self.declare(place.ty, &place.text), place));
        let was_in_loop = std::mem::replace(&mut self.state.in_loop, true);
        self.repeating(most, |writer| {
            writer.braces(&head, &tail, |writer| {
                writer.enter_counter(&counter);
                if let Some((copy, place)) = lagging {
                    let next = writer.value(place.ty);
                    writer.line(format!("{copy} = {0}; {0} = {next};", place.text));
                }
                writer.statements();
                if writer.dice.chance(odds::ROTATING_LOOP) {
                    writer.rotate();
                }
            });
        });
        self.state.in_loop = was_in_loop;
    }

    pub fn switch(&mut self) {
        let ty = self.type_among(odds::SWITCH_TYPES);
        let count = self.dice.within(odds::CASES);
        let (subject, cases): (String, BTreeSet<i128>) = if self.dice.chance(odds::DENSE_SWITCH) {
            // The subject can be every case, and one more on each side.
            let base = ty.integer_value(&mut self.dice);
            let unsigned = ty.unsigned();
            let offset = format!("{} % {}", self.variable(unsigned), count + 2);
            let cases = (1..=count)
                .map(|index| ty.wrap(base.wrapping_add(index as u128)))
                .collect();
            (
                format!("({ty})({offset} + {})", unsigned.literal(base)),
                cases,
            )
        } else {
            (
                self.variable(ty),
                (0..count)
                    .map(|_| ty.wrap(ty.integer_value(&mut self.dice)))
                    .collect(),
            )
        };
        let mut labels: Vec<String> = cases
            .iter()
            .map(|&case| format!("case {}:", ty.literal(case as u128)))
            .collect();
        if self.dice.chance(odds::DEFAULT_CASE) {
            labels.insert(self.dice.within(0..=labels.len()), "default:".into());
        }
        self.line(format!("switch ({subject}) {{"));
        for label in labels {
            let tail = if self.dice.chance(odds::FALL_THROUGH) {
                ""
            } else {
                "break;"
            };
            self.braces(&label, tail, Self::statement);
        }
        self.line("}");
    }

    /// Labels that are entered from outside and jump to each other: an irreducible loop.
    pub fn irreducible_loop(&mut self) {
        let labels: Vec<String> = (0..self.dice.within(odds::LABELS))
            .map(|_| self.name("l"))
            .collect();
        let fuel = self.name("i");
        let jumps = self.dice.within(odds::TRIP_COUNT);
        self.line(format!("int {fuel} = {jumps};"));
        self.enter_counter(&fuel);
        let condition = self.condition(0);
        let side_entry = self.dice.pick(&labels[1..]);
        if !self.state.has_computed_goto && self.uses(Feature::ComputedGoto, odds::COMPUTED_GOTO) {
            self.state.has_computed_goto = true;
            self.line(format!(
                "goto *({condition} ? &&{side_entry} : &&{});",
                labels[0]
            ));
        } else {
            self.line(format!("if {condition} goto {side_entry};"));
        }
        self.repeating(jumps + 1, |writer| {
            for label in &labels {
                writer.braces(&format!("{label}:"), "", Self::statement);
                let condition = writer.condition(0);
                let target = writer.dice.pick(&labels);
                writer.line(format!("if ({condition} && {fuel}-- > 0) goto {target};"));
            }
            writer.line(format!("if ({fuel}-- > 0) goto {};", labels[0]));
        });
    }
}
