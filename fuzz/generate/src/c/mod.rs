//! Writes a C program from top to bottom. Four rules make it defined, and the same under every
//! compiler:
//!
//! - An expression has no effects and is defined for every value of every variable. Calls, stores
//!   and volatile accesses are statements of their own, so the order of evaluation cannot matter.
//! - Every object is initialised where it is declared, and a pointer only ever points to an object
//!   that outlives it.
//! - Every cycle counts down a variable that nothing else may write, and a function calls only
//!   earlier ones or itself.
//! - Nothing looks at the sign or payload of a NaN, and a product is rounded in memory before it
//!   can be fused.
//!
//! It relies on what gcc documents: a conversion to a signed type wraps, `>>` keeps the sign, and
//! floats are IEEE 754.

mod control;
mod data;
mod expression;
mod function;
mod idiom;
mod kernel;
mod odds;
mod scalar;
mod statement;

use crate::Dice;
use data::{CType, Lvalue, Record};
use function::{DefinedFunction, FunctionState};
use scalar::Scalar;
use std::collections::BTreeSet;

struct Writer<'a, 'bytes> {
    dice: Dice<'a, 'bytes>,
    /// The declarations and helpers that the text has turned out to need.
    prelude: BTreeSet<String>,
    text: String,
    indent: usize,
    names: usize,
    records: Vec<Record>,
    functions: Vec<DefinedFunction>,
    /// All that is in scope, outermost first.
    lvalues: Vec<Lvalue>,
    state: FunctionState,
}

pub fn program(dice: Dice) -> String {
    let mut writer = Writer {
        dice,
        prelude: BTreeSet::new(),
        text: String::new(),
        indent: 0,
        names: 0,
        records: Vec::new(),
        functions: Vec::new(),
        lvalues: Vec::new(),
        state: FunctionState::default(),
    };
    writer.unit();
    let prelude: String = writer
        .prelude
        .iter()
        .map(|line| format!("{line}\n"))
        .collect();
    format!(
        "int printf(const char *, ...);\nunsigned long sum;\n{prelude}{}",
        writer.text
    )
}

impl Writer<'_, '_> {
    fn unit(&mut self) {
        for _ in 0..self.dice.within(odds::RECORDS) {
            self.define_record();
        }
        for _ in 0..self.dice.within(odds::GLOBALS) {
            self.define_global();
        }
        for _ in 0..self.dice.within(odds::FUNCTIONS) {
            self.define_function();
        }
        let kernel = self.dice.chance(odds::KERNEL).then(|| self.define_kernel());
        self.define_main(kernel);
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &"  ".repeat(self.indent);
        self.text += line.as_ref();
        self.text.push('\n');
    }

    /// Writes `head {`, the body and `} tail`. What the body declares is observed as it goes out of
    /// scope.
    fn braces(&mut self, head: &str, tail: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.indent += 1;
        let outer = self.lvalues.len();
        body(self);
        self.observe_from(outer);
        self.lvalues.truncate(outer);
        self.indent -= 1;
        self.line(format!("}} {tail}").trim_end());
    }

    fn list(&mut self, count: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..count)
            .map(|_| item(self))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn integer_type(&mut self) -> Scalar {
        self.dice.weighted(odds::INTEGERS)
    }

    /// Each function favours one type, so that its variables meet in operations and compete for
    /// registers.
    fn scalar_type(&mut self) -> Scalar {
        match self.state.favourite {
            Some(favourite) if self.dice.chance(odds::FAVOURITE_TYPE) => favourite,
            _ if self.dice.chance(odds::FLOAT) => self.dice.weighted(odds::FLOATS),
            _ => self.integer_type(),
        }
    }

    fn record_type(&mut self) -> Option<CType> {
        (!self.records.is_empty()).then(|| CType::Record(self.dice.below(self.records.len())))
    }
}
