//! Writes the code that works out a function's rooms, answers its questions and tells its callees.

use super::constant::Room;
use super::origin::{Cell, Origin, Origins, Site};
use super::shadow::{self, Shadowed, Slice};
use super::{Question, Task, UNKNOWN, Wish};
use crate::lower::builder::word;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use vouch_ir::{
    AbiValue, BinaryOp, Cond, Extension, Function, Inst, Op, Operand, Signature, Type, Var,
};

const HIDDEN: AbiValue = AbiValue::new(Type::I64, Extension::None);

/// The function of this index, with its tasks done. `granted` has the hidden parameters of all.
pub fn edited(
    index: usize,
    origins: &Origins,
    tasks: &[Task],
    granted: &BTreeSet<(usize, Wish)>,
) -> (usize, Function) {
    let mut writer = Writer {
        origins,
        function: origins.function.clone(),
        hidden: BTreeMap::new(),
        shadows: BTreeMap::new(),
        opening: Vec::new(),
        before: FxHashMap::default(),
    };
    for &(_, wish) in granted.iter().filter(|it| it.0 == index) {
        writer.add_parameter(wish);
    }
    let is_needed = |task: &&Task| task.passed_to.is_none_or(|wish| granted.contains(&wish));
    let needed = tasks.iter().filter(is_needed);
    let mut rooms = Vec::from_iter(needed.map(|task| (task, writer.room(task))));
    // That is the order in which the callee has its hidden parameters.
    rooms.sort_by_key(|(task, _)| task.passed_to);
    for (task, room) in rooms {
        match task.passed_to {
            Some(_) => writer.pass(task.site, room),
            None => writer.answer(task, room),
        }
    }
    (index, writer.finish())
}

struct Writer<'a> {
    origins: &'a Origins<'a>,
    /// Its instructions keep their sites until the end.
    function: Function,
    hidden: BTreeMap<Wish, Var>,
    shadows: BTreeMap<Shadowed, Var>,
    /// What gives each shadow its first value.
    opening: Vec<Inst>,
    /// The new instructions, by the one that they precede.
    before: FxHashMap<Site, Vec<Inst>>,
}

impl Writer<'_> {
    fn add_parameter(&mut self, wish: Wish) {
        let var = self.function.add_var(Type::I64);
        self.function.params.push(var);
        Arc::make_mut(&mut self.function.signature)
            .params
            .push(HIDDEN);
        self.hidden.insert(wish, var);
    }

    fn emit(&mut self, site: Site, op: Op, result: Var, args: &[Operand]) -> Operand {
        let loc = site.inst(&self.function).loc;
        let inst = self.function.pool.inst(op, &[result], args, loc);
        self.before.entry(site).or_default().push(inst);
        result.into()
    }

    fn compute(&mut self, site: Site, op: Op, args: &[Operand]) -> Operand {
        let result = self.function.add_var(Type::I64);
        self.emit(site, op, result, args)
    }

    fn binary(&mut self, site: Site, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        self.compute(site, Op::Binary { op, strict: false }, &[a, b])
    }

    fn room(&mut self, task: &Task) -> Operand {
        match (task.room, task.question) {
            (Some(Room::Bytes(bytes)), _) => word(bytes),
            (Some(Room::Passed { wish, used }), _)
                if let Some(&hidden) = self.hidden.get(&wish) =>
            {
                match used {
                    0 => hidden.into(),
                    _ => self.binary(task.site, BinaryOp::Sub, hidden.into(), word(used)),
                }
            }
            (None, Question::Size(query)) => self.dynamic_room(task.subject, query.is_of_member),
            _ => word(UNKNOWN),
        }
    }

    fn dynamic_room(&mut self, pointer: Operand, is_of_member: bool) -> Operand {
        let slice = Slice::of(self.origins, pointer, is_of_member);
        let is_told = slice
            .wishes(self.origins)
            .iter()
            .any(|wish| self.hidden.contains_key(wish));
        if !slice.has_known_object && !is_told {
            return word(UNKNOWN);
        }
        let new = Vec::from_iter(
            slice
                .shadows
                .into_iter()
                .filter(|it| !self.shadows.contains_key(it)),
        );
        for &shadowed @ (cell, is_of_member) in &new {
            let wish = self
                .origins
                .parameter(cell)
                .map(|position| (position, shadow::question(is_of_member)));
            let first = wish
                .and_then(|wish| self.hidden.get(&wish))
                .map_or(word(UNKNOWN), |&hidden| hidden.into());
            let shadow = self.function.add_var(Type::I64);
            self.shadows.insert(shadowed, shadow);
            self.opening.push(self.function.pool.inst(
                Op::Copy,
                &[shadow],
                &[first],
                self.function.loc,
            ));
        }
        for shadowed @ (cell, is_of_member) in new {
            for &site in self.origins.assignments(cell) {
                let room = self.assigned_room(site, is_of_member);
                self.emit(site, Op::Copy, self.shadows[&shadowed], &[room]);
            }
        }
        self.shadow_of(pointer, is_of_member)
    }

    fn shadow_of(&self, pointer: Operand, is_of_member: bool) -> Operand {
        match pointer {
            Operand::Var(var) => self.shadows[&(Cell::Var(var), is_of_member)].into(),
            _ => word(self.origins.fixed_room(pointer).unwrap_or(UNKNOWN)),
        }
    }

    fn assigned_room(&mut self, site: Site, is_of_member: bool) -> Operand {
        match self.origins.origin(site) {
            Origin::Allocation(size) => size,
            Origin::Member(_, size) if is_of_member => word(size as i64),
            Origin::Value(pointer) | Origin::Member(pointer, _) => {
                self.shadow_of(pointer, is_of_member)
            }
            Origin::Offset(pointer, offset) => {
                let room = self.shadow_of(pointer, is_of_member && shadow::stays_in_member(offset));
                self.binary(site, BinaryOp::Sub, room, offset)
            }
            Origin::Choice([test, yes, no]) => {
                let [yes, no] = [yes, no].map(|pointer| self.shadow_of(pointer, is_of_member));
                self.compute(site, Op::Select, &[test, yes, no])
            }
            Origin::Loaded(slot) => self.shadows[&(Cell::Slot(slot), is_of_member)].into(),
            Origin::Conversion(..) | Origin::Arithmetic(..) | Origin::Opaque => word(UNKNOWN),
        }
    }

    fn pass(&mut self, site: Site, room: Operand) {
        let mut call = *site.inst(&self.function);
        let Op::Call(called_as) = call.op else {
            unreachable!("a room is passed by a call");
        };
        let mut signature = Signature::clone(&self.function.signatures[called_as]);
        signature.params.push(HIDDEN);
        call.op = Op::Call(self.function.signatures.push(Arc::new(signature)));
        let args = [self.function.args(&call), &[room]].concat();
        self.function.pool.set_args(&mut call, &args);
        self.function.blocks[site.block].insts[site.index] = call;
    }

    /// The answer is the room, but never below 0, or else that for an unknown object.
    fn answer(&mut self, task: &Task, room: Operand) {
        let site = task.site;
        let unknown = task.question.unknown();
        let answer = match room.as_signed() {
            Some(bytes) => word(if bytes < UNKNOWN / 2 {
                bytes.max(0)
            } else {
                unknown
            }),
            None => {
                let is_past_end = self.binary(site, BinaryOp::AShr, room, word(63));
                let is_within = self.binary(site, BinaryOp::Xor, is_past_end, word(-1));
                let bytes = self.binary(site, BinaryOp::And, room, is_within);
                let is_known =
                    self.compute(site, Op::Compare(Cond::Slt), &[room, word(UNKNOWN / 2)]);
                self.compute(site, Op::Select, &[is_known, bytes, word(unknown)])
            }
        };
        let placeholder = *site.inst(&self.function);
        self.function.pool.args_mut(&placeholder)[0] = answer;
    }

    fn finish(mut self) -> Function {
        for (block, data) in &mut self.function.blocks {
            for (index, inst) in std::mem::take(&mut data.insts).into_iter().enumerate() {
                data.insts.extend(
                    self.before
                        .remove(&Site { block, index })
                        .into_iter()
                        .flatten(),
                );
                data.insts.push(inst);
            }
        }
        let entry = self.function.entry();
        self.function.blocks[entry].insts.splice(0..0, self.opening);
        self.function
    }
}
