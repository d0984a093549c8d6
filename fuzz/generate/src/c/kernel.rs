//! Small functions over a buffer, in the shapes that the passes over loops and memory look for.
//!
//! Each takes two pointers into the buffer, which often overlap, a count `n` and a value `x`, and
//! returns its local `a`. The count is at most `REACH`, and no index is further than `REACH + 1`
//! above zero or `REACH` below it.

use super::data::{CType, Lvalue, LvalueKind};
use super::function::FunctionState;
use super::scalar::Scalar::{self, U8, U32, U64};
use super::{Writer, odds};
use crate::Feature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KernelShape {
    /// Loads and stores through both pointers, in a straight line.
    Aliases,
    ArrayLoop,
    /// A loop around a `switch` on a variable that is only given constants.
    StateMachine,
    /// Puts a word together from bytes, or takes it apart.
    Bytes,
    Copy,
}

pub struct Kernel {
    name: String,
    buffer: String,
    element: Scalar,
    value: Scalar,
}

const REACH: usize = 8;
/// Where in the buffer a pointer may start. What the last reaches lies apart from what the others
/// do.
const STARTS: [usize; 6] = [REACH, REACH, REACH, REACH + 1, REACH + 3, 3 * REACH + 5];
const LENGTH: usize = STARTS[STARTS.len() - 1] + REACH + 2;

impl Writer<'_, '_> {
    pub fn define_kernel(&mut self) -> Kernel {
        let shape = self.dice.weighted(odds::KERNEL_SHAPES);
        let element = if shape == KernelShape::Bytes {
            U8
        } else {
            self.dice.weighted(odds::ELEMENTS)
        };
        let value = if shape == KernelShape::Bytes {
            self.dice.pick(&[U64, U32])
        } else {
            self.dice.weighted(odds::ELEMENTS)
        };
        self.state = FunctionState::leaf(element);
        let mut name = self.name("k");
        let buffer = self.name("b");
        let values = self.list(LENGTH, |writer| writer.constant(element));
        self.line("");
        self.line(format!("{element} {buffer}[{LENGTH}] = {{{values}}};"));
        let is_kept_apart = self.dice.chance(odds::KERNEL_NOT_INLINED);
        let is_marked = is_kept_apart && self.has(Feature::Attributes);
        let linkage = if is_marked {
            "__attribute__((noinline))"
        } else {
            "static"
        };
        let parameters = format!("{element} *p, {element} *q, int n, {value} x");
        // Without the globals, more of its work is on the buffer.
        let globals = std::mem::take(&mut self.lvalues);
        self.line(format!("{linkage} {value} {name}({parameters}) {{"));
        self.indent += 1;
        self.line(format!("{value} a = x;"));
        for name in ["x", "a"].into_iter() {
            self.bring_into_scope(name, CType::Scalar(value));
        }
        self.enter_elements(element, &["(*q)"]);
        match shape {
            KernelShape::Aliases => self.aliases(element, value),
            KernelShape::ArrayLoop => self.array_loop(element, value),
            KernelShape::StateMachine => self.state_machine(element, value),
            KernelShape::Bytes => self.bytes(value),
            KernelShape::Copy => self.copy(element),
        }
        self.line("return a;");
        self.indent -= 1;
        self.line("}");
        self.lvalues = globals;
        if is_kept_apart && !is_marked {
            let pointer = self.name("k");
            self.line(format!(
                "{value} (*volatile {pointer})({parameters}) = {name};"
            ));
            name = pointer;
        }
        Kernel {
            name,
            buffer,
            element,
            value,
        }
    }

    /// Calls it, and observes the whole buffer in a loop that gives the passes little to do.
    pub fn call_kernel(
        &mut self,
        Kernel {
            name,
            buffer,
            element,
            value,
        }: &Kernel,
    ) {
        for _ in 0..self.dice.within(odds::KERNEL_CALLS) {
            let p = self.dice.pick(&STARTS);
            let q = self.dice.pick(&STARTS);
            let n = self.dice.within(0..=REACH);
            let x = self.leaf(*value);
            let word = self.word(
                *value,
                &format!("{name}({buffer} + {p}, {buffer} + {q}, {n}, {x})"),
            );
            self.line(format!("printf(\"%lx\\n\", {word});"));
        }
        let word = self.word(*element, &format!("{buffer}[i]"));
        self.line(format!(
            "for (volatile long i = 0; i < {LENGTH}; i++) sum = sum * 31 + {word};"
        ));
    }

    fn enter_elements(&mut self, element: Scalar, texts: &[&str]) {
        let place = |text: &&str| Lvalue {
            text: text.to_string(),
            ty: CType::Scalar(element),
            kind: LvalueKind::Member,
        };
        self.lvalues.extend(texts.iter().map(place));
    }

    /// Adds `value` to the place, in a way that cannot overflow.
    fn accumulate(&mut self, target: &str, ty: Scalar, value: &str) {
        let operator = if ty.wraps() || ty.is_narrow() {
            "+="
        } else {
            "^="
        };
        self.line(format!("{target} {operator} ({ty}){value};"));
    }

    fn aliases(&mut self, element: Scalar, value: Scalar) {
        self.enter_elements(element, &["(*p)", "p[1]"]);
        for _ in 0..self.dice.within(odds::ACCESSES) {
            let place = self.dice.pick(&["*p", "*p", "*q", "*q", "p[1]"]);
            if self.dice.pick(&[true, false]) {
                let stored = self.operand(element);
                self.line(format!("{place} = {stored};"));
            } else {
                self.accumulate("a", value, place);
            }
        }
        // A value that only one branch needs, and that is overwritten before the branch.
        let stored = self.leaf(element);
        self.line(format!("{element} old = *q; *p = {stored};"));
        self.line("if (n > 2) return old;");
    }

    /// The head of a loop, and the element of `p` that each iteration is at.
    fn loop_header(&mut self, element: Scalar) -> (String, &'static str) {
        let counter = self.dice.weighted(odds::INDUCTION_TYPES);
        let end = if self.dice.chance(odds::CONSTANT_COUNT) {
            self.dice.within(2..=REACH).to_string()
        } else {
            "n".into()
        };
        let start = if counter.is_signed() {
            self.dice.pick(&["0", "-n", "n - 8"])
        } else {
            "0"
        };
        match self.dice.below(6) {
            0 | 1 => (
                format!("for ({counter} i = {start}; i < {end}; i++)"),
                "p[i]",
            ),
            2 => (
                format!(
                    "for ({counter} i = {start}; i < {}; i++)",
                    self.dice.within(1..=REACH)
                ),
                "p[i]",
            ),
            3 => (
                format!("for ({counter} i = {start}; i < {end}; i += 2)"),
                "p[i + 1]",
            ),
            4 => (format!("for ({counter} i = {end}; i-- > 0;)"), "p[i]"),
            _ => (
                format!("for ({element} *i = p; i != p + {end}; i++)"),
                "(*i)",
            ),
        }
    }

    fn array_loop(&mut self, element: Scalar, value: Scalar) {
        let (head, current) = self.loop_header(element);
        let outer = self.lvalues.len();
        let is_indexed = current.starts_with('p');
        self.line(format!("{head} {{"));
        self.indent += 1;
        self.enter_elements(element, &[current]);
        if is_indexed {
            self.enter_elements(element, &["q[i]"]);
            self.enter_counter("(int)i");
        }
        for _ in 0..self.dice.within(odds::BLOCK_STATEMENTS) {
            let operand = self.operand(element);
            match self.dice.below(7) {
                0 | 1 => self.line(format!("{current} = {operand};")),
                2 => self.accumulate(current, element, "*q"),
                3 => self.accumulate("a", value, current),
                4 => self.accumulate("*q", element, &operand),
                5 if is_indexed => self.line(format!("a = i; if ({current} == {operand}) break;")),
                _ => self.assign(),
            }
        }
        self.lvalues.truncate(outer);
        self.indent -= 1;
        self.line("}");
    }

    fn state_machine(&mut self, element: Scalar, value: Scalar) {
        let states = self.dice.within(odds::STATES);
        self.line("int state = 0;");
        self.braces("for (int i = 0; i < n; i++)", "", |writer| {
            writer.accumulate("*q", element, "1");
            writer.line("switch (state) {");
            for state in 0..states {
                let mask = 1 << writer.dice.below(3);
                let next = writer.dice.below(states);
                writer.line(format!("case {state}:"));
                writer.indent += 1;
                writer.accumulate("a", value, &(state + 1).to_string());
                writer.line(format!(
                    "if (p[i] & {mask}) state = {next}; else state = {};",
                    (state + 1) % states
                ));
                writer.line("break;");
                writer.indent -= 1;
            }
            writer.line("}");
        });
    }

    fn bytes(&mut self, value: Scalar) {
        for stores in [false, true] {
            let count = (2 << self.dice.below(3)).min(value.bits() / 8);
            let mut shifts: Vec<usize> = (0..count).map(|index| 8 * index).collect();
            if self.dice.chance(odds::BIG_ENDIAN) {
                shifts.reverse();
            }
            let parts = shifts.iter().enumerate();
            if stores {
                parts.for_each(|(index, shift)| self.line(format!("p[{index}] = x >> {shift};")));
            } else {
                let parts: Vec<String> = parts
                    .map(|(index, shift)| format!("({value})q[{index}] << {shift}"))
                    .collect();
                self.line(format!("a ^= {};", parts.join(" | ")));
            }
        }
    }

    fn copy(&mut self, element: Scalar) {
        let length = self.dice.within(1..=REACH);
        self.line(format!("struct {{ {element} m[{length}]; }} from, to;"));
        self.require("void *memcpy(void *, const void *, unsigned long);");
        self.line("memcpy(&from, q, sizeof from);");
        let index = self.dice.below(length);
        let stored = self.operand(element);
        self.line(format!("to = from; to.m[{index}] = {stored};"));
        self.line("memcpy(p, &to, sizeof to);");
    }
}
