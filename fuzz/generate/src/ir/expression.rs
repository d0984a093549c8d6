//! Values. Each method writes the instructions that compute one, and returns its operand or its
//! right-hand side.

use super::{ARENA, FLOATS, INTS, IrWriter, bits};

impl IrWriter<'_, '_> {
    pub(super) fn constant(&mut self, ty: &'static str) -> String {
        let expression = match ty {
            "f128" => format!(
                "joinf128 i64 {}, i64 {}",
                self.number(),
                (0x3ff8 + self.dice.below(80) as i64) << 48
            ),
            "f32" | "f64" => format!(
                "copy {:?}",
                self.pick(&[0.0, -0.0, 1.0, -1.5, 3e9, 1e19, 0.1])
            ),
            _ => format!(
                "copy {}",
                self.number() << (64 - bits(ty)) >> (64 - bits(ty))
            ),
        };
        self.define(ty, expression)
    }

    pub(super) fn value(&mut self, ty: &'static str, depth: usize) -> String {
        let matching: Vec<usize> = (0..self.vars.len())
            .filter(|&index| self.vars[index] == ty)
            .collect();
        match self.dice.below(10) {
            0..5 if depth > 0 => self.expression(ty, depth - 1),
            0..8 if !matching.is_empty() => format!("%v{}", self.pick(&matching)),
            _ => self.constant(ty),
        }
    }

    pub(super) fn expression(&mut self, ty: &'static str, depth: usize) -> String {
        let expression = match self.dice.below(10) {
            0 => format!(
                "select {}, {}, {}",
                self.condition(depth),
                self.value(ty, depth),
                self.value(ty, depth)
            ),
            1 => format!("load {}", self.address(bits(ty) / 8, bits(ty) / 8)),
            2..4 => self.conversion(ty, depth),
            4 if INTS.contains(&ty) => self.comparison(depth),
            4 => format!("{} {}", self.pick(&["fneg", "fabs"]), self.value(ty, depth)),
            _ => {
                let ops = match INTS.contains(&ty) {
                    true => {
                        "add add sub mul smulhigh umulhigh sdiv udiv srem urem and and or xor xor shl lshr ashr"
                    }
                    false => "fadd fsub fmul fdiv",
                };
                let op = self.pick(&ops.split(' ').collect::<Vec<_>>());
                format!("{op} {}, {}", self.value(ty, depth), self.value(ty, depth))
            }
        };
        self.define(ty, expression)
    }

    fn conversion(&mut self, to: &'static str, depth: usize) -> String {
        let sources = if self.dice.chance(25) {
            &FLOATS[..]
        } else {
            &INTS[..]
        };
        let is_legal = |from: &&str| {
            INTS.contains(from) == INTS.contains(&to) || bits(from).min(bits(to)) >= 32
        };
        let sources: Vec<&str> = sources
            .iter()
            .copied()
            .filter(|&from| from != to)
            .filter(is_legal)
            .collect();
        let from = self.dice.pick_any(&sources).unwrap_or("i64");
        let op = match (INTS.contains(&from), INTS.contains(&to)) {
            (true, true) if bits(from) > bits(to) => "trunc",
            (true, true) => self.pick(&["sext", "zext"]),
            (false, false) => "floatresize",
            _ if bits(from) == bits(to) && self.dice.chance(50) => "bitcast",
            (true, false) => self.pick(&["sinttofloat", "uinttofloat"]),
            (false, true) => self.pick(&["floattosint", "floattouint"]),
        };
        format!("{op} {}", self.value(from, depth))
    }

    pub(super) fn comparison(&mut self, depth: usize) -> String {
        let (ty, op) = match self.dice.below(5) {
            0 => (self.pick(&FLOATS), self.pick(&["feq", "fne", "flt", "fle"])),
            _ => (
                self.pick(&INTS),
                self.pick(&["eq", "ne", "slt", "sle", "ult", "ule"]),
            ),
        };
        format!("{op} {}, {}", self.value(ty, depth), self.value(ty, depth))
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let ty = self.pick(&INTS);
        if self.dice.below(4) == 0 {
            return self.value(ty, depth);
        }
        let comparison = self.comparison(depth);
        self.define(ty, comparison)
    }

    /// An aligned address with `size` bytes after it.
    pub(super) fn address(&mut self, size: usize, align: usize) -> String {
        let base = self.pick(&["@arena", "$local"]);
        let offset = self.dice.within(0..=ARENA / 2 - size) / align * align;
        if self.dice.chance(50) {
            return format!("{base}+{offset}");
        }
        let index = self.value("i64", 0);
        let index = self.define(
            "i64",
            format!("and {index}, {}", (ARENA / 2 - 1) / align * align),
        );
        let far = self.pick(&[0, 0, 16, 5000, -70000]);
        let moved = self.define("ptr", format!("ptradd {base}{:+}, {index}", -far));
        self.define("ptr", format!("ptradd {moved}, {}", offset as i64 + far))
    }
}
