//! Statements whose parts must fit together, as independent choices would seldom make them.

use super::Writer;
use super::data::{CType, LvalueKind};
use super::scalar::Scalar::{I16, I32, I64, U8, U16, U32, U64};

impl Writer<'_, '_> {
    /// A branch that an earlier one decides, with an assignment between them.
    pub fn flag(&mut self) {
        let flag = self.name("c");
        let condition = self.condition(0);
        let step = self.leaf(U64);
        self.line(format!("int {flag} = 0;"));
        self.braces(&format!("if {condition}"), "", |writer| {
            writer.line(format!("{flag} = 1;"));
            writer.assign();
        });
        self.line(format!("sum += {step};"));
        self.braces(&format!("if ({flag})"), "", Self::statement);
    }

    /// An expression that one way to it has already computed.
    pub fn partial_redundancy(&mut self) {
        let ty = self.integer_type();
        let value = self.expression(ty, 1);
        let condition = self.condition(0);
        let word = self.word(ty, &value);
        self.line(format!("if {condition} sum ^= {word};"));
        self.observe(&[word]);
    }

    /// Reads a part of a word through a union.
    pub fn pun(&mut self) {
        let (whole, part) = self
            .dice
            .pick(&[(U64, U32), (I64, I16), (U32, U8), (I32, U16)]);
        let name = self.name("u");
        let value = self.operand(whole);
        let count = whole.bits() / part.bits();
        self.line(format!(
            "union {{ {whole} whole; {part} parts[{count}]; }} {name} = {{{value}}};"
        ));
        let index = self.dice.below(count);
        self.declare(CType::Scalar(part), &format!("{name}.parts[{index}]"));
    }

    /// Reaches statics that only a table of pointers names.
    pub fn lookup(&mut self) {
        let ty = self.scalar_type();
        let table = self.name("t");
        let first = self.name("d");
        let second = self.name("d");
        let values = [self.constant(ty), self.constant(ty)];
        self.line(format!(
            "static {ty} {first} = {}, {second} = {};",
            values[0], values[1]
        ));
        self.line(format!(
            "static {ty} *const {table}[] = {{&{first}, &{second}}};"
        ));
        let condition = self.condition(0);
        self.declare(CType::Pointer(ty), &format!("{table}[{condition}]"));
    }

    /// Leaves the function with a constant, as a small helper does.
    pub fn early_return(&mut self) {
        let Some(CType::Scalar(ty)) = self.state.result else {
            return self.assign();
        };
        let condition = self.condition(0);
        let answer = self.constant(ty);
        self.line(format!("if {condition} return {answer};"));
    }

    /// Tests whether an integer lies between two constants.
    pub fn range(&mut self) -> String {
        let place = self.pick_lvalue(|it| {
            it.kind == LvalueKind::Plain && it.scalar().is_some_and(|ty| !ty.is_float())
        });
        let value = place.map_or("0".into(), |place| place.text);
        let least = self.dice.within(1..=64);
        format!(
            "({value} >= {least} && {value} <= {})",
            least + self.dice.within(1..=64)
        )
    }
}
