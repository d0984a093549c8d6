//! The choice of statements, and those that hold no others.

use super::data::{CType, Lvalue, LvalueKind};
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
    Initializer,
    Sequenced,
    PartialRedundancy,
    Pun,
    Lookup,
    Flag,
    If,
    Loop,
    Switch,
    IrreducibleLoop,
}

impl Writer<'_, '_> {
    pub fn statement(&mut self) {
        self.state.statements += 1;
        self.state.cost += self.state.repeats;
        let may_nest =
            self.state.statements < odds::STATEMENT_BUDGET && self.indent <= odds::NESTING;
        if may_nest && self.dice.chance(odds::SKELETON) {
            return self.skeleton();
        }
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
            Statement::Initializer => self.declare_nested_aggregate(),
            Statement::Sequenced => self.sequenced_updates(),
            Statement::PartialRedundancy => self.partial_redundancy(),
            Statement::Pun => self.pun(),
            Statement::Lookup => self.lookup(),
            Statement::Flag => self.flag(),
            Statement::If => self.branch(),
            Statement::Loop => self.counted_loop(),
            Statement::Switch => self.switch(),
            Statement::IrreducibleLoop => self.irreducible_loop(),
        }
    }

    pub fn declare_scalar(&mut self) {
        let ty = self.scalar_type();
        let value = self.assignable(ty);
        self.declare(CType::Scalar(ty), &value);
    }

    pub fn observe_expression(&mut self) {
        let ty = self.scalar_type();
        let value = self.any_expression(ty);
        let word = self.word(ty, &value);
        self.observe(&[word]);
    }

    /// Passes values round a ring of variables, which in a loop is a cycle of phis.
    pub fn rotate(&mut self) {
        let Some(first) = self.pick_lvalue(|it| it.kind == LvalueKind::Plain) else {
            return;
        };
        let mut ring = vec![first.text];
        for _ in 1..self.dice.within(odds::ROTATED) {
            let is_new = |it: &Lvalue| {
                it.ty == first.ty && it.kind == LvalueKind::Plain && !ring.contains(&it.text)
            };
            ring.extend(self.pick_lvalue(is_new).map(|place| place.text));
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
            .pick_lvalue(|it| it.kind == LvalueKind::Plain)
            .and_then(|place| place.scalar())
        else {
            return;
        };
        let ty = CType::Pointer(to);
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
        let local = self.declare(CType::Scalar(ty), &before);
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
        self.declare(CType::Scalar(ty), &name);
    }
}
