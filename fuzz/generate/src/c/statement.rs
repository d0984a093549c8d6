//! The choice of statements, and those that hold no others.

use super::data::{Kind, Place, Type};
use super::scalar::Scalar::*;
use super::{Writer, odds};

#[derive(Clone, Copy)]
pub enum Statement {
    Assign,
    Declare,
    Observe,
    Call,
    Rotate,
    Leave,
    Aggregate,
    Pointer,
    Escape,
    Volatile,
    Aligned,
    Repetition,
    Pun,
    Lookup,
    Flag,
    If,
    Loop,
    Switch,
    Tangle,
    VariableArray,
}

impl Writer<'_, '_> {
    pub fn statement(&mut self) {
        self.context.statements += 1;
        self.context.cost += self.context.repeats;
        let may_nest =
            self.context.statements < odds::STATEMENT_BUDGET && self.indent <= odds::NESTING;
        let nests = may_nest && self.dice.chance(odds::NESTS);
        match self.dice.weighted(if nests {
            odds::NESTING_STATEMENTS
        } else {
            odds::SIMPLE_STATEMENTS
        }) {
            Statement::Assign => self.assign(),
            Statement::Declare => self.declare_scalar(),
            Statement::Observe => self.observe_expression(),
            Statement::Call => self.call_any(),
            Statement::Rotate => self.rotate(),
            Statement::Leave => self.leave(),
            Statement::Aggregate => self.declare_aggregate("", "v", Self::leaf),
            Statement::Pointer => self.declare_pointer(),
            Statement::Escape => self.escape(),
            Statement::Volatile => self.through_volatile(),
            Statement::Aligned => self.observe_alignment(),
            Statement::Repetition => self.repetition(),
            Statement::Pun => self.pun(),
            Statement::Lookup => self.lookup(),
            Statement::Flag => self.flag(),
            Statement::If => self.branch(),
            Statement::Loop => self.counted_loop(),
            Statement::Switch => self.switch(),
            Statement::Tangle => self.tangle(),
            Statement::VariableArray => self.variable_array(),
        }
    }

    pub fn declare_scalar(&mut self) {
        let ty = self.scalar_type();
        let value = self.operand(ty);
        self.declare(Type::Scalar(ty), &value);
    }

    pub fn observe_expression(&mut self) {
        let ty = self.scalar_type();
        let value = self.any_expression(ty);
        let word = self.word(ty, &value);
        self.observe(&[word]);
    }

    pub fn assign(&mut self) {
        let Some(place) = self.place(|it| it.kind != Kind::Counter) else {
            return;
        };
        let target = self.lvalue(&place);
        let Some(ty) = place.scalar() else {
            let value = self.value(place.ty);
            return self.line(format!("{target} = {value};"));
        };
        let operators: &[&str] = match ty {
            _ if !self.dice.chance(odds::COMPOUND_ASSIGNMENT) => &["="],
            _ if ty.is_float() => &["+=", "-="],
            _ if place.kind == Kind::BitField => &["^=", "|=", "&="],
            _ if ty == ty.unsigned() => &["+=", "-=", "*=", "^="],
            _ if ty.is_narrow() => &["+=", "-=", "^="],
            _ => &["^=", "^=", "|=", "&="],
        };
        let operator = self.dice.pick(operators);
        let value = self.any_expression(ty);
        self.line(format!("{target} {operator} {value};"));
    }

    /// Passes values round a ring of variables, which in a loop is a cycle of phis.
    pub fn rotate(&mut self) {
        let Some(first) = self.place(|it| it.kind == Kind::Plain) else {
            return;
        };
        let mut ring = vec![first.text];
        for _ in 1..self.dice.within(odds::ROTATED) {
            let is_new = |it: &Place| {
                it.ty == first.ty && it.kind == Kind::Plain && !ring.contains(&it.text)
            };
            ring.extend(self.place(is_new).map(|place| place.text));
        }
        if ring.len() == 1 {
            return self.assign();
        }
        let spare = self.name("t");
        let moves: String = ring
            .windows(2)
            .map(|pair| format!(" {} = {};", pair[0], pair[1]))
            .collect();
        self.line(format!(
            "{} {spare} = {};{moves} {} = {spare};",
            first.ty,
            ring[0],
            ring[ring.len() - 1]
        ));
    }

    fn declare_pointer(&mut self) {
        let Some(to) = self
            .place(|it| it.kind == Kind::Plain)
            .and_then(|place| place.scalar())
        else {
            return;
        };
        let ty = Type::Pointer(to);
        let value = format!(
            "{} ? {} : {}",
            self.condition(0),
            self.value(ty),
            self.value(ty)
        );
        self.declare(ty, &value);
    }

    /// Changes a local behind its back, between a store to it and a load.
    fn escape(&mut self) {
        let ty = self.scalar_type();
        let before = self.leaf(ty);
        let after = self.operand(ty);
        let local = self.declare(Type::Scalar(ty), &before);
        let pointer = self.name("p");
        self.line(format!("{ty} *volatile {pointer} = &{local};"));
        self.line(format!("*{pointer} = {after};"));
        let word = self.word(ty, &local);
        self.observe(&[word]);
    }

    fn through_volatile(&mut self) {
        let name = self.name("w");
        let ty = self.scalar_type();
        let value = self.operand(ty);
        self.line(format!("volatile {ty} {name} = {value};"));
        self.declare(Type::Scalar(ty), &name);
    }

    /// The one thing about an address that is the same under every compiler.
    fn observe_alignment(&mut self) {
        let name = self.name("a");
        let address = self.name("w");
        let alignment = self.dice.pick(&[16, 16, 8, 64]);
        self.line(format!("_Alignas({alignment}) char {name} = 0;"));
        self.line(format!("volatile {U64} {address} = ({U64})&{name};"));
        self.observe(&[format!("{address} % {alignment}")]);
    }
}
