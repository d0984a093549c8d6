//! A room that holds on every path: the greatest of those that can reach a place, or the least.

use super::origin::{Cell, Origin, Origins, Site};
use super::{Question, Wish};
use crate::tree::SizeQuery;
use rustc_hash::FxHashSet;
use vouch_ir::{BinaryOp, Operand, Type, UnaryOp};

/// How many assignments and blocks one question may look at.
const MAX_STEPS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Unknown,
    /// No value has been found yet.
    Unreached,
    Bytes(i64),
    /// That of a parameter, less `used`.
    Passed {
        wish: Wish,
        used: i64,
    },
}

/// The room of the operand at this site. That of a constant integer is 1.
pub fn room(origins: &Origins, operand: Operand, site: Site, question: Question) -> Room {
    let mut search = Search {
        origins,
        open: Vec::new(),
        steps_left: MAX_STEPS,
        has_cycle: false,
        steps_back: false,
    };
    let room = search.room(operand, site, question);
    // Round a loop, a pointer that only advances never has more room than it started with.
    let is_bounded =
        matches!(question, Question::Size(query) if !query.is_minimum) && !search.steps_back;
    if search.has_cycle && !is_bounded {
        Room::Unknown
    } else {
        room
    }
}

struct Search<'a> {
    origins: &'a Origins<'a>,
    /// The assignments that are being followed.
    open: Vec<Site>,
    steps_left: usize,
    has_cycle: bool,
    steps_back: bool,
}

fn merge(a: Room, b: Room, question: Question) -> Room {
    match (a, b, question) {
        (Room::Unreached, other, _) | (other, Room::Unreached, _) => other,
        (Room::Bytes(a), Room::Bytes(b), Question::Size(query)) => {
            Room::Bytes(if query.is_minimum { a.min(b) } else { a.max(b) })
        }
        (
            Room::Passed { wish, used: a },
            Room::Passed {
                wish: other,
                used: b,
            },
            Question::Size(query),
        ) if wish == other => {
            let used = if query.is_minimum { a.max(b) } else { a.min(b) };
            Room::Passed { wish, used }
        }
        _ => Room::Unknown,
    }
}

impl Search<'_> {
    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(())
    }

    /// The assignments of the cell whose values it may have at this site.
    fn reaching(&mut self, cell: Cell, site: Site) -> Option<Vec<Site>> {
        let all = self.origins.assignments(cell);
        self.step()?;
        if all.len() <= 1 {
            return Some(all.to_vec());
        }
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![site];
        while let Some(Site { block, index }) = pending.pop() {
            self.step()?;
            // Lowering numbers the blocks in the order of the layout.
            let earlier = &all[..all.partition_point(|it| (it.block, it.index) < (block, index))];
            match earlier.last().filter(|it| it.block == block) {
                Some(&assignment) => found.push(assignment),
                None => {
                    let unseen = self
                        .origins
                        .cfg
                        .predecessors(block)
                        .iter()
                        .filter(|&&from| seen.insert(from));
                    pending.extend(unseen.map(|&block| Site {
                        block,
                        index: usize::MAX,
                    }));
                }
            }
        }
        Some(found)
    }

    fn room(&mut self, operand: Operand, site: Site, question: Question) -> Room {
        match (operand, question) {
            (Operand::Var(var), _) => self.room_in(Cell::Var(var), site, question),
            (Operand::Const(..), Question::IsConstant) => Room::Bytes(1),
            (_, Question::IsConstant) => Room::Unknown,
            _ => self
                .origins
                .fixed_room(operand)
                .map_or(Room::Unknown, Room::Bytes),
        }
    }

    fn room_in(&mut self, cell: Cell, site: Site, question: Question) -> Room {
        if let Some(position) = self.origins.parameter(cell) {
            return Room::Passed {
                wish: (position, question),
                used: 0,
            };
        }
        let Some(assignments) = self.reaching(cell, site) else {
            return Room::Unknown;
        };
        let mut room = Room::Unreached;
        for assignment in assignments {
            if self.open.contains(&assignment) {
                self.has_cycle = true;
                continue;
            }
            self.open.push(assignment);
            room = merge(room, self.assigned(assignment, question), question);
            self.open.pop();
        }
        room
    }

    fn assigned(&mut self, site: Site, question: Question) -> Room {
        match (self.origins.origin(site), question) {
            (Origin::Value(value), _) | (Origin::Conversion(_, value), Question::IsConstant) => {
                self.room(value, site, question)
            }
            (Origin::Loaded(slot), _) => self.room_in(Cell::Slot(slot), site, question),
            (Origin::Arithmetic(_, a, b), Question::IsConstant) => {
                match [a, b].map(|operand| self.room(operand, site, question)) {
                    [Room::Bytes(_), other] | [other, Room::Bytes(_)] => other,
                    _ => Room::Unknown,
                }
            }
            (Origin::Choice([_, yes, no]), _) => merge(
                self.room(yes, site, question),
                self.room(no, site, question),
                question,
            ),
            (Origin::Allocation(size), Question::Size(_)) => self
                .integer(size, site)
                .filter(|&size| size >= 0)
                .map_or(Room::Unknown, Room::Bytes),
            (Origin::Member(address, size), Question::Size(query)) if query.is_of_member => {
                match self.room(address, site, of_whole(query)) {
                    Room::Bytes(whole) => Room::Bytes(whole.min(size as i64)),
                    _ => Room::Bytes(size as i64),
                }
            }
            (Origin::Member(address, _), _) => self.room(address, site, question),
            (Origin::Offset(pointer, offset), Question::Size(query)) => self
                .displaced(pointer, offset, site, query)
                .unwrap_or(Room::Unknown),
            _ => Room::Unknown,
        }
    }

    fn displaced(
        &mut self,
        pointer: Operand,
        offset: Operand,
        site: Site,
        query: SizeQuery,
    ) -> Option<Room> {
        let offset = self.integer(offset, site)?;
        self.steps_back |= offset < 0;
        // A step back may leave a member for the struct that holds it.
        let question = match (offset < 0, query.is_minimum) {
            (false, _) => Question::Size(query),
            (true, false) => of_whole(query),
            (true, true) => return None,
        };
        Some(match self.room(pointer, site, question) {
            Room::Bytes(bytes) => Room::Bytes(bytes.checked_sub(offset)?),
            Room::Passed { wish, used } => Room::Passed {
                wish,
                used: used.checked_add(offset)?,
            },
            other => other,
        })
    }

    /// The value of an integer that has only one, sign-extended.
    fn integer(&mut self, operand: Operand, site: Site) -> Option<i64> {
        match operand {
            Operand::Var(var) => {
                let value = self.integer_in(Cell::Var(var), site)?;
                Operand::int(self.origins.function.vars[var].ty, value).as_signed()
            }
            _ => operand.as_signed(),
        }
    }

    fn integer_in(&mut self, cell: Cell, site: Site) -> Option<i64> {
        let &[site] = &self.reaching(cell, site)?[..] else {
            return None;
        };
        match self.origins.origin(site) {
            Origin::Loaded(slot) => self.integer_in(Cell::Slot(slot), site),
            Origin::Conversion(UnaryOp::Zext, value) => {
                let bits = self.origins.function.type_of(value).map(Type::bits)?;
                Some(self.integer(value, site)? & ((1 << bits) - 1))
            }
            Origin::Value(value) | Origin::Conversion(_, value) => self.integer(value, site),
            Origin::Arithmetic(op, a, b) => {
                let a = self.integer(a, site)?;
                let b = self.integer(b, site)?;
                match op {
                    BinaryOp::Add => Some(a.wrapping_add(b)),
                    BinaryOp::Sub => Some(a.wrapping_sub(b)),
                    BinaryOp::Mul => Some(a.wrapping_mul(b)),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

fn of_whole(query: SizeQuery) -> Question {
    Question::Size(SizeQuery {
        is_of_member: false,
        ..query
    })
}
