//! Random programs in IR text that are defined and end.
//!
//! They aim at every opcode in every type, boundary values, register pressure, calls with many
//! arguments, large frames and awkward control flow. No operation is `strict`, every access lies
//! within an arena, each loop counts down, and a function calls only earlier ones. Every result is
//! folded into a checksum, which `main` prints.

use crate::Dice;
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

/// Writes a line. The arguments are evaluated first, so the instructions that they write come
/// before it.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.text += &line;
        $writer.text += "\n";
    }};
}

mod expression;
mod statement;

/// The type of a parameter or a result, and how it is extended in its register.
#[derive(Clone, Copy)]
struct Passed {
    ty: &'static str,
    extension: &'static str,
}

#[derive(Clone)]
struct Signature {
    params: Vec<Passed>,
    result: Passed,
}

struct IrWriter<'a, 'bytes> {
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
    let mut writer = IrWriter {
        dice,
        text: "vouch_ir 1\n".into(),
        signatures: Vec::new(),
        vars: Vec::new(),
        names: 0,
        call_rate: 0,
    };
    let words: Vec<String> = (0..ARENA / 8)
        .map(|index| format!("[{}: i64 {}]", 8 * index, writer.number()))
        .collect();
    put!(
        writer,
        "data @arena size {ARENA} align 16 {} = {}",
        writer.pick(&["", "internal", "weak"]),
        words.join(", ")
    );
    put!(
        writer,
        "data @sum size 8 align 8 {}",
        writer.pick(&["", "thread_local"])
    );
    put!(
        writer,
        "data @format size 5 align 1 constant internal = [0: \"%lx\\n\"]\nextern function @printf"
    );
    let functions = writer.dice.within(FUNCTIONS);
    for _ in 0..functions {
        writer.function();
    }
    put!(writer, "function @main() -> i32 sext {{\nentry:");
    writer.vars.clear();
    for index in 0..4 * functions {
        let value = writer.call(index % functions);
        writer.observe(&value, writer.signatures[index % functions].result.ty);
        put!(
            writer,
            "%sum: i64 = load @sum\n%count: i32 = call @printf(ptr @format, ..., i64 %sum) -> i32 sext"
        );
    }
    put!(writer, "return 0\n}}");
    writer.text
}

fn bits(ty: &str) -> usize {
    ty[1..].parse().unwrap()
}

impl IrWriter<'_, '_> {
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
            .map(|Passed { ty, extension }| format!("{ty} {extension} {}", self.value(ty, 0)))
            .collect();
        let mut target = format!("@f{callee}");
        if self.dice.below(4) == 0 {
            let address = self.define("i64", format!("ptrtoint {target}"));
            let same = self.define("i64", format!("or {address}, 0"));
            target = self.define("ptr", format!("inttoptr {same}"));
        }
        self.define(
            result.ty,
            format!(
                "call {target}({}) -> {} {}",
                args.join(", "),
                result.ty,
                result.extension
            ),
        )
    }

    fn passed_type(&mut self) -> Passed {
        let ty = self.any_type();
        let extension = match ty {
            "i8" | "i16" | "i32" => self.pick(&["", "sext", "zext"]),
            _ => "",
        };
        Passed { ty, extension }
    }

    fn function(&mut self) {
        let params: Vec<_> = (0..self.pick(&[0, 2, 5, 12, 40]))
            .map(|_| self.passed_type())
            .collect();
        let result = self.passed_type();
        let list: Vec<String> = params
            .iter()
            .zip(0..)
            .map(|(Passed { ty, extension }, n)| format!("{ty} {extension} %v{n}"))
            .collect();
        put!(
            self,
            "function @f{}({}) -> {} {} {{",
            self.signatures.len(),
            list.join(", "),
            result.ty,
            result.extension
        );
        let large = self.pick(&[ARENA, ARENA, 5000]);
        put!(self, "slot $local size {large} align 16\nentry:");
        self.vars = params.iter().map(|param| param.ty).collect();
        self.call_rate = self.pick(&[0, 3, 12]);
        if self.dice.chance(50) {
            self.early_return(result.ty);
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
        for index in 0..self.vars.len() {
            self.observe(&format!("%v{index}"), self.vars[index]);
        }
        let value = self.value(result.ty, 1);
        put!(self, "return {value}\n}}");
        self.signatures.push(Signature { params, result });
    }

    fn early_return(&mut self, ty: &'static str) {
        let comparison = self.comparison(0);
        let condition = self.define("i32", comparison);
        put!(self, "branch {condition}, quick, slow\nquick:");
        let value = self.value(ty, 0);
        put!(self, "return {value}\nslow:");
    }
}
