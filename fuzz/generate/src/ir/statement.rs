//! Effects and control flow.

use super::{INTS, IrWriter, bits};

impl IrWriter<'_, '_> {
    pub(super) fn statements(&mut self, depth: usize, most: usize) {
        for _ in 0..self.dice.within(1..=most) {
            if self.dice.below(100) < self.call_rate && !self.signatures.is_empty() {
                // Only early functions are called from loops, which keeps the run short.
                let callee = self.dice.below(self.signatures.len().min(2));
                let value = self.call(callee);
                self.observe(&value, self.signatures[callee].result.ty);
                continue;
            }
            match self.dice.below(20) {
                0..2 if depth > 0 => self.branch(depth - 1),
                2..4 if depth > 0 => self.counted_loop(depth - 1),
                4 if depth > 0 => self.switch(depth - 1),
                5..8 => self.effect(),
                8..11 => self.rotation(),
                _ => {
                    let index = self.dice.below(self.vars.len());
                    let value = self.expression(self.vars[index], 2);
                    self.observe(&value, self.vars[index]);
                    put!(self, "%v{index} = copy {value}");
                }
            }
        }
    }

    /// Permutes the variables of a type, which makes cycles of phis.
    fn rotation(&mut self) {
        let first = self.dice.below(self.vars.len());
        let ty = self.vars[first];
        let others: Vec<usize> = (0..self.vars.len())
            .filter(|&index| self.vars[index] == ty && self.dice.chance(50))
            .collect();
        for other in others {
            let saved = self.define(ty, format!("copy %v{first}"));
            put!(self, "%v{first} = copy %v{other}\n%v{other} = copy {saved}");
        }
    }

    fn effect(&mut self) {
        let align = self.pick(&[1, 2, 4, 8, 16]);
        let length = self.dice.within(0..=70);
        match self.dice.below(8) {
            0 => put!(
                self,
                "memset align {align} {}, {}, {length}",
                self.address(length, align),
                self.value("i8", 0)
            ),
            1 => put!(
                self,
                "memcopy align {align} $local+{}, @arena+16, {length}",
                align * self.dice.below(8)
            ),
            2 => {
                let ty = self.pick(&INTS);
                let op = self.pick(&["swap", "add", "and", "or", "xor", "compareswap"]);
                let address = self.address(8, bits(ty) / 8);
                let mut operands = self.value(ty, 1);
                if op == "compareswap" {
                    let current = self.define(ty, format!("atomic load {ty} {address}"));
                    operands = format!(
                        "{}, {operands}",
                        if self.dice.chance(50) {
                            current
                        } else {
                            self.value(ty, 0)
                        }
                    );
                }
                let previous = self.define(ty, format!("atomic {op} {ty} {address}, {operands}"));
                self.observe(&previous, ty);
                let after = self.define(ty, format!("load {address}"));
                self.observe(&after, ty);
            }
            3 if self.call_rate > 3 => {
                let mark = self.define("ptr", "stack save".into());
                let value = self.value("i64", 0);
                let object = self.define("ptr", format!("stack allocate i64 {}", 8 + length));
                put!(self, "store {object}, {value}");
                self.statements(0, 4);
                let read = self.define("i64", format!("load {object}"));
                self.observe(&read, "i64");
                put!(self, "stack restore {mark}");
            }
            _ => {
                let ty = self.pick(&self.vars.clone());
                put!(
                    self,
                    "store {}, {}",
                    self.address(bits(ty) / 8, bits(ty) / 8),
                    self.value(ty, 1)
                );
            }
        }
    }

    fn branch(&mut self, depth: usize) {
        let condition = self.condition(1);
        let [yes, no, end] = [(); 3].map(|()| self.name("b"));
        put!(
            self,
            "branch {condition}, {yes}, {}\n{yes}:",
            if self.dice.chance(50) { &no } else { &end }
        );
        self.statements(depth, 4);
        put!(self, "jump {end}\n{no}:");
        self.statements(depth, 2);
        put!(self, "jump {end}\n{end}:");
    }

    /// A loop, which may have a second way in and a second way out.
    fn counted_loop(&mut self, depth: usize) {
        let counter = self.name("%n");
        let [top, middle, end] = [(); 3].map(|()| self.name("b"));
        put!(self, "{counter}: i32 = copy {}", self.dice.within(1..=4));
        let condition = self.condition(0);
        put!(
            self,
            "branch {condition}, {top}, {}\n{top}:",
            if self.dice.below(4) == 0 {
                &middle
            } else {
                &top
            }
        );
        self.statements(depth, 5);
        let condition = self.condition(0);
        put!(
            self,
            "branch {condition}, {middle}, {}\n{middle}:",
            if self.dice.below(4) == 0 {
                &end
            } else {
                &middle
            }
        );
        self.statements(depth, 3);
        put!(
            self,
            "{counter} = sub {counter}, 1\nbranch {counter}, {top}, {end}\n{end}:"
        );
    }

    fn switch(&mut self, depth: usize) {
        let ty = self.pick(&INTS);
        let end = self.name("b");
        let arms: Vec<String> = (0..self.dice.within(1..=6))
            .map(|_| self.name("b"))
            .collect();
        let mut cases = Vec::new();
        for _ in 0..self.dice.within(1..=4) {
            let start = self.number();
            let stride = self.dice.pick(&[1, 2, 3]);
            let run = (0..self.pick(&[1, 3, 12])).map(|index| start.wrapping_add(stride * index));
            cases.extend(run.map(|case| case << (64 - bits(ty)) >> (64 - bits(ty))));
        }
        cases.sort_unstable();
        cases.dedup();
        let value = self.value(ty, 0);
        let low = self.define(ty, format!("and {value}, 3"));
        let near = self.pick(&cases);
        let near = self.define(ty, format!("xor {low}, {near}"));
        let targets: String = cases
            .iter()
            .map(|case| format!(", [{case}: {}]", arms[self.dice.below(arms.len())]))
            .collect();
        put!(self, "switch {near}, {end}{targets}");
        for (index, arm) in arms.iter().enumerate() {
            put!(self, "{arm}:");
            self.statements(depth, 2);
            put!(
                self,
                "jump {}",
                arms.get(index + 1)
                    .filter(|_| self.dice.chance(50))
                    .unwrap_or(&end)
            );
        }
        put!(self, "{end}:");
    }
}
