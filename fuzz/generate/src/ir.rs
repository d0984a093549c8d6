//! Random programs in IR text that are defined and end. They aim at every opcode in every type, boundary values,
//! register pressure, calls with many arguments, large frames and awkward control flow.

use crate::Dice;
use std::fmt::Write;
use std::ops::RangeInclusive;

const INTS: [&str; 4] = ["i8", "i16", "i32", "i64"];
const FLOATS: [&str; 3] = ["f32", "f64", "f128"];
const BOUNDARIES: [i64; 20] = [
    0,
    1,
    2,
    3,
    7,
    8,
    31,
    32,
    63,
    127,
    128,
    255,
    2047,
    2048,
    4000,
    0x8000,
    0xffff,
    1 << 31,
    0xffff_ffff,
    i64::MIN,
];
const FUNCTIONS: RangeInclusive<usize> = 1..=6;
/// The bytes that the functions read and write, in a slot and in a global.
const ARENA: usize = 256;

macro_rules! put {
    ($this:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($this.text, "{line}").unwrap();
    }};
}

/// The types of parameters and of a result, each with its extension.
#[derive(Clone)]
struct Signature {
    params: Vec<(&'static str, &'static str)>,
    result: (&'static str, &'static str),
}

struct Generator<'a, 'bytes> {
    dice: Dice<'a, 'bytes>,
    text: String,
    signatures: Vec<Signature>,
    /// The type of each variable `%vN`.
    vars: Vec<&'static str>,
    names: usize,
    /// Out of 100 statements, how many are calls.
    call_rate: usize,
}

pub fn program(dice: Dice) -> String {
    let mut this = Generator {
        dice,
        text: "vouch_ir 1\n".into(),
        signatures: Vec::new(),
        vars: Vec::new(),
        names: 0,
        call_rate: 0,
    };
    let words: Vec<String> = (0..ARENA / 8)
        .map(|index| format!("[{}: i64 {}]", 8 * index, this.number()))
        .collect();
    put!(
        this,
        "data @arena size {ARENA} align 16 {} = {}",
        this.pick(&["", "internal", "weak"]),
        words.join(", ")
    );
    put!(
        this,
        "data @sum size 8 align 8 {}",
        this.pick(&["", "thread_local"])
    );
    put!(
        this,
        "data @format size 5 align 1 constant internal = [0: \"%lx\\n\"]\nextern function @printf"
    );
    let functions = this.dice.within(FUNCTIONS);
    (0..functions).for_each(|_| this.function());
    put!(this, "function @main() -> i32 sext {{\nentry:");
    this.vars.clear();
    for index in 0..4 * functions {
        let value = this.call(index % functions);
        this.observe(&value, this.signatures[index % functions].result.0);
        put!(
            this,
            "%sum: i64 = load @sum\n%count: i32 = call @printf(ptr @format, ..., i64 %sum) -> i32 sext"
        );
    }
    put!(this, "return 0\n}}");
    this.text
}

fn bits(ty: &str) -> usize {
    ty[1..].parse().unwrap()
}

impl Generator<'_, '_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.dice.pick(choices)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn number(&mut self) -> i64 {
        match self.dice.below(4) {
            0 => self.dice.bits() as i64 >> self.dice.below(64),
            1 => self.pick(&BOUNDARIES).wrapping_neg(),
            2 => self.pick(&BOUNDARIES).wrapping_sub(1),
            _ => self.pick(&BOUNDARIES),
        }
    }

    fn any_type(&mut self) -> &'static str {
        self.pick(&["i8", "i16", "i32", "i32", "i64", "i64", "f32", "f64"])
    }

    fn define(&mut self, ty: &str, expression: String) -> String {
        let name = self.name("%t");
        put!(self, "{name}: {ty} = {expression}");
        name
    }

    fn constant(&mut self, ty: &'static str) -> String {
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

    fn value(&mut self, ty: &'static str, depth: usize) -> String {
        let matching: Vec<usize> = (0..self.vars.len())
            .filter(|&index| self.vars[index] == ty)
            .collect();
        match self.dice.below(10) {
            0..5 if depth > 0 => self.expression(ty, depth - 1),
            0..8 if !matching.is_empty() => format!("%v{}", self.pick(&matching)),
            _ => self.constant(ty),
        }
    }

    fn expression(&mut self, ty: &'static str, depth: usize) -> String {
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

    fn comparison(&mut self, depth: usize) -> String {
        let (ty, op) = match self.dice.below(5) {
            0 => (self.pick(&FLOATS), self.pick(&["feq", "fne", "flt", "fle"])),
            _ => (
                self.pick(&INTS),
                self.pick(&["eq", "ne", "slt", "sle", "ult", "ule"]),
            ),
        };
        format!("{op} {}, {}", self.value(ty, depth), self.value(ty, depth))
    }

    fn condition(&mut self, depth: usize) -> String {
        let ty = self.pick(&INTS);
        if self.dice.below(4) == 0 {
            return self.value(ty, depth);
        }
        let comparison = self.comparison(depth);
        self.define(ty, comparison)
    }

    /// An aligned address with `size` bytes after it.
    fn address(&mut self, size: usize, align: usize) -> String {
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

    fn observe(&mut self, value: &str, ty: &'static str) {
        let word = match ty {
            "i64" => value.to_string(),
            "f32" => {
                let bits = self.define("i32", format!("bitcast {value}"));
                return self.observe(&bits, "i32");
            }
            "f64" => self.define("i64", format!("bitcast {value}")),
            "f128" => {
                let low = self.define("i64", format!("lowhalf {value}"));
                self.observe(&low, "i64");
                self.define("i64", format!("highhalf {value}"))
            }
            _ => {
                let extension = self.pick(&["sext", "zext"]);
                self.define("i64", format!("{extension} {value}"))
            }
        };
        put!(
            self,
            "%sum: i64 = load @sum\n%sum = mul %sum, 1000003\n%sum = add %sum, {word}\nstore @sum, %sum"
        );
    }

    fn call(&mut self, callee: usize) -> String {
        let Signature { params, result } = self.signatures[callee].clone();
        let args: Vec<String> = params
            .iter()
            .map(|(ty, extension)| format!("{ty} {extension} {}", self.value(ty, 0)))
            .collect();
        let mut target = format!("@f{callee}");
        if self.dice.below(4) == 0 {
            let address = self.define("i64", format!("ptrtoint {target}"));
            let same = self.define("i64", format!("or {address}, 0"));
            target = self.define("ptr", format!("inttoptr {same}"));
        }
        self.define(
            result.0,
            format!(
                "call {target}({}) -> {} {}",
                args.join(", "),
                result.0,
                result.1
            ),
        )
    }

    fn passed_type(&mut self) -> (&'static str, &'static str) {
        let ty = self.any_type();
        (
            ty,
            if INTS[..3].contains(&ty) {
                self.pick(&["", "sext", "zext"])
            } else {
                ""
            },
        )
    }

    fn function(&mut self) {
        let params: Vec<_> = (0..self.pick(&[0, 2, 5, 12, 40]))
            .map(|_| self.passed_type())
            .collect();
        let result = self.passed_type();
        let list: Vec<String> = params
            .iter()
            .zip(0..)
            .map(|((ty, extension), n)| format!("{ty} {extension} %v{n}"))
            .collect();
        put!(
            self,
            "function @f{}({}) -> {} {} {{",
            self.signatures.len(),
            list.join(", "),
            result.0,
            result.1
        );
        let large = self.pick(&[ARENA, ARENA, 5000]);
        put!(self, "slot $local size {large} align 16\nentry:");
        self.vars = params.iter().map(|&(ty, _)| ty).collect();
        self.call_rate = self.pick(&[0, 3, 12]);
        if self.dice.chance(50) {
            self.quick_return(result.0);
        }
        put!(self, "memcopy align 8 $local, @arena, {ARENA}");
        for _ in 0..self.pick(&[3, 10, 40, 110]) {
            let ty = if self.dice.below(40) == 0 {
                "f128"
            } else {
                self.any_type()
            };
            let address = self.address(16, 16);
            put!(self, "%v{}: {ty} = load {address}", self.vars.len());
            self.vars.push(ty);
        }
        self.statements(3, 12);
        (0..self.vars.len())
            .for_each(|index| self.observe(&format!("%v{index}"), self.vars[index]));
        let value = self.value(result.0, 1);
        put!(self, "return {value}\n}}");
        self.signatures.push(Signature { params, result });
    }

    fn quick_return(&mut self, ty: &'static str) {
        let comparison = self.comparison(0);
        let condition = self.define("i32", comparison);
        put!(self, "branch {condition}, quick, slow\nquick:");
        let value = self.value(ty, 0);
        put!(self, "return {value}\nslow:");
    }

    fn statements(&mut self, depth: usize, most: usize) {
        for _ in 0..self.dice.within(1..=most) {
            if self.dice.below(100) < self.call_rate && !self.signatures.is_empty() {
                // Only early functions are called from loops, which keeps the run short.
                let callee = self.dice.below(self.signatures.len().min(2));
                let value = self.call(callee);
                self.observe(&value, self.signatures[callee].result.0);
                continue;
            }
            match self.dice.below(20) {
                0..2 if depth > 0 => self.choice(depth - 1),
                2..4 if depth > 0 => self.repetition(depth - 1),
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

    fn choice(&mut self, depth: usize) {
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
    fn repetition(&mut self, depth: usize) {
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
