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
//! What those rules cannot express is written out in [skeletons](skeleton), each of which is
//! defined whatever fills its holes.
//!
//! It relies on what gcc and the psABI document: a conversion to a signed type wraps, `>>` keeps
//! the sign, plain `char` is unsigned, and floats are IEEE 754.

mod aggregate;
mod builtin;
mod constant;
mod control;
mod data;
mod expression;
mod facts;
mod function;
mod idiom;
mod initializer;
mod kernel;
mod literal;
mod mixed;
mod observe;
mod odds;
mod preprocessor;
mod scalar;
mod skeleton;
mod statement;
mod update;

use crate::{Dice, Feature, Features};
use data::{CType, Lvalue, Record};
use expression::Constancy;
use function::{DefinedFunction, FunctionState};
use scalar::Scalar;
use std::collections::BTreeSet;

/// The features that the small runtime of campaigns cannot serve.
const HOSTED: &[Feature] = &[
    Feature::Constructors,
    Feature::Heap,
    Feature::Library,
    Feature::Setjmp,
    Feature::ThreadLocals,
];
/// Those that the interpreter cannot run.
const UNINTERPRETED: &[Feature] = &[Feature::FarJumps, Feature::InlineAsm, Feature::Libatomic];

struct Writer<'a, 'bytes> {
    dice: Dice<'a, 'bytes>,
    features: Features,
    /// The declarations and helpers that the text has turned out to need.
    prelude: BTreeSet<String>,
    /// What must stand at file scope before the function that is being written.
    hoisted: String,
    text: String,
    indent: usize,
    names: usize,
    /// In a program of facts, how many have been written.
    facts: Option<usize>,
    records: Vec<Record>,
    functions: Vec<DefinedFunction>,
    /// All that is in scope, outermost first.
    lvalues: Vec<Lvalue>,
    state: FunctionState,
}

pub fn program(dice: Dice, features: Features) -> String {
    let mut writer = Writer::new(dice, features);
    if !writer.dice.chance(odds::HOSTED) {
        writer.forgo(HOSTED);
    }
    writer.unit();
    writer.finish()
}

pub fn facts(dice: Dice, features: Features) -> String {
    let mut writer = Writer::new(dice, features);
    writer.forgo(HOSTED);
    writer.forgo(UNINTERPRETED);
    writer.unit_of_facts();
    writer.finish()
}

impl<'a, 'bytes> Writer<'a, 'bytes> {
    fn new(dice: Dice<'a, 'bytes>, features: Features) -> Self {
        Writer {
            dice,
            features,
            prelude: BTreeSet::new(),
            hoisted: String::new(),
            text: String::new(),
            indent: 0,
            names: 0,
            facts: None,
            records: Vec::new(),
            functions: Vec::new(),
            lvalues: Vec::new(),
            state: FunctionState::default(),
        }
    }

    fn finish(self) -> String {
        let prelude: String = self
            .prelude
            .iter()
            .map(|line| format!("{line}\n"))
            .collect();
        format!(
            "int printf(const char *, ...);\nunsigned long sum;\n{prelude}{}",
            self.text
        )
    }

    fn unit(&mut self) {
        for _ in 0..self.dice.within(odds::RECORDS) {
            self.define_record();
        }
        for _ in 0..self.dice.within(odds::GLOBALS) {
            self.define_global();
        }
        for _ in 0..self.dice.within(odds::FUNCTIONS) {
            self.definition(Self::define_function);
        }
        let kernel = self.dice.chance(odds::KERNEL).then(|| self.define_kernel());
        self.definition(|writer| writer.define_main(kernel));
    }

    fn forgo(&mut self, features: &[Feature]) {
        self.features = features
            .iter()
            .copied()
            .fold(self.features, Features::without);
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Whether the feature is allowed, and is to be used this time.
    fn uses(&mut self, feature: Feature, percent: usize) -> bool {
        self.has(feature) && self.dice.chance(percent)
    }

    /// One of the choices that need no feature or an allowed one, by weight.
    fn allowed<T: Copy>(
        &mut self,
        choices: &[(usize, T)],
        needs: impl Fn(T) -> Option<Feature>,
    ) -> Option<T> {
        let is_allowed = |&(_, choice): &(usize, T)| needs(choice).is_none_or(|it| self.has(it));
        let choices: Vec<_> = choices.iter().copied().filter(is_allowed).collect();
        (!choices.is_empty()).then(|| self.dice.weighted(&choices))
    }

    /// Puts a line in the prelude.
    fn require(&mut self, line: impl Into<String>) {
        self.prelude.insert(line.into());
    }

    /// Writes a function, after whatever it hoists.
    fn definition(&mut self, write: impl FnOnce(&mut Self)) {
        let function = self.captured(write);
        self.text += &std::mem::take(&mut self.hoisted);
        self.text += &function;
    }

    /// The lines that `write` writes, which are kept out of the text.
    fn captured(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.text);
        write(self);
        std::mem::replace(&mut self.text, outer)
    }

    /// Runs `write` with no variable in scope, and in another state.
    fn apart<T>(&mut self, state: FunctionState, write: impl FnOnce(&mut Self) -> T) -> T {
        let lvalues = std::mem::take(&mut self.lvalues);
        let state = std::mem::replace(&mut self.state, state);
        let result = write(self);
        self.state = state;
        self.lvalues = lvalues;
        result
    }

    /// Writes at file scope, before the current function.
    fn hoist(&mut self, write: impl FnOnce(&mut Self)) {
        let indent = std::mem::take(&mut self.indent);
        let lines = self.apart(FunctionState::hoisted(), |writer| writer.captured(write));
        self.hoisted += &lines;
        self.indent = indent;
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

    /// A type from a table, of which one must need no feature.
    fn type_among(&mut self, choices: &[(usize, Scalar)]) -> Scalar {
        let ty = self
            .allowed(choices, Scalar::feature)
            .unwrap_or(Scalar::I32);
        self.prelude.extend(ty.definition().map(String::from));
        ty
    }

    fn integer_type(&mut self) -> Scalar {
        self.type_among(odds::INTEGERS)
    }

    fn float_type(&mut self) -> Option<Scalar> {
        self.allowed(odds::FLOATS, Scalar::feature)
    }

    /// Each function favours one type, so that its variables meet in operations and compete for
    /// registers.
    fn scalar_type(&mut self) -> Scalar {
        match self.state.favourite {
            Some(favourite) if self.dice.chance(odds::FAVOURITE_TYPE) => favourite,
            _ => self.any_scalar_type(),
        }
    }

    fn any_scalar_type(&mut self) -> Scalar {
        let percent = match self.state.constancy {
            Constancy::Integer => 0,
            _ if self.has(Feature::Floats) => odds::FLOAT,
            _ => odds::ONLY_LONG_DOUBLE,
        };
        let float = self
            .dice
            .chance(percent)
            .then(|| self.float_type())
            .flatten();
        float.unwrap_or_else(|| self.integer_type())
    }

    fn record_type(&mut self) -> Option<CType> {
        (!self.records.is_empty()).then(|| CType::Record(self.dice.below(self.records.len())))
    }
}
