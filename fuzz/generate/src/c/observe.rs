//! How values reach the output. To *observe* a value is to print it, or to fold it into the
//! checksum that `main` prints.

use super::data::LvalueKind;
use super::scalar::Scalar::{self, F128, U64, U128};
use super::{Writer, odds};

impl Writer<'_, '_> {
    /// Observes every scalar from this one on. An array is sampled.
    pub fn observe_from(&mut self, first: usize) {
        let mut words = Vec::new();
        let lvalues = self.lvalues[first..].to_vec();
        for place in lvalues
            .iter()
            .filter(|place| place.kind != LvalueKind::ReadOnly)
        {
            if let Some(ty) = place.scalar() {
                let value = self.read(place);
                words.push(self.word(ty, &value));
            }
        }
        self.observe(&words);
    }

    pub fn observe(&mut self, words: &[String]) {
        if !words.is_empty() {
            let statement = self.observation(words);
            self.line(statement);
        }
    }

    /// A statement that prints the words, or adds them to the sum that `main` prints.
    pub fn observation(&mut self, words: &[String]) -> String {
        if let Some(number) = self.next_fact() {
            return print(&[&[number], words].concat());
        }
        if self.state.may_call() && self.dice.chance(odds::PRINTED) {
            return print(words);
        }
        let add = |sum, word| format!("({sum} * 31 + {word})");
        format!("sum = {};", words.iter().fold("sum".into(), add))
    }

    /// In a program of facts, the number that leads from a line of output to its statement.
    pub fn next_fact(&mut self) -> Option<String> {
        let count = self.facts.as_mut()?;
        *count += 1;
        Some(format!("{count:#x}UL"))
    }

    /// An `unsigned long` that depends on all of the value, but is the same for every NaN.
    pub fn word(&mut self, ty: Scalar, value: &str) -> String {
        let width = ty.bits();
        if ty.is_float() {
            let (bits, folded) = match ty {
                F128 => (format!("{U64} u[2]"), "y.u[0] * 31 + y.u[1]"),
                _ => (format!("{} u", ty.unsigned()), "y.u"),
            };
            self.require(format!(
                "static {U64} bits{width}({ty} x) {{ union {{ {ty} f; {bits}; }} y = {{x}}; return x == x ? {folded} : 1; }}"
            ));
            format!("bits{width}({value})")
        } else if width == 128 {
            format!("({U64})(({U128}){value} % 0xffffffffffffffc5UL)")
        } else if ty == U64 {
            value.into()
        } else {
            format!("({U64}){value}")
        }
    }
}

fn print(words: &[String]) -> String {
    let format = vec!["%lx"; words.len()].join(" ");
    format!("printf(\"{format}\\n\", {});", words.join(", "))
}
