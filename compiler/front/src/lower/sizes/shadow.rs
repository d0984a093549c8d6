//! Rooms that are computed as the program runs. Each cell that a pointer passes through gets a
//! *shadow*, a variable that is given the room whenever the cell is given the pointer.

use super::origin::{Cell, Origin, Origins};
use super::{Question, Wish};
use crate::tree::SizeQuery;
use std::collections::BTreeSet;
use vouch_ir::Operand;

/// A cell, and whether its room ends with the member that it points into.
pub type Shadowed = (Cell, bool);

/// The shadows that one room depends on.
#[derive(Default)]
pub struct Slice {
    pub shadows: BTreeSet<Shadowed>,
    /// On some path the pointer comes from an object of this function's making.
    pub has_known_object: bool,
}

/// What a caller is asked for the sake of a parameter's shadow.
pub fn question(is_of_member: bool) -> Question {
    Question::Size(SizeQuery {
        is_of_member,
        is_minimum: false,
        is_dynamic: true,
    })
}

/// Whether a pointer stays in its member after this step. One back may leave it for the struct.
pub fn stays_in_member(offset: Operand) -> bool {
    offset.as_signed().is_none_or(|offset| offset >= 0)
}

impl Slice {
    pub fn of(origins: &Origins, pointer: Operand, is_of_member: bool) -> Slice {
        let mut slice = Slice::default();
        let mut pending = Vec::from_iter(slice.source(origins, pointer, is_of_member));
        while let Some(shadowed @ (cell, is_of_member)) = pending.pop() {
            if !slice.shadows.insert(shadowed) {
                continue;
            }
            for &site in origins.assignments(cell) {
                let mut follow = |pointer, is_of_member| {
                    pending.extend(slice.source(origins, pointer, is_of_member))
                };
                match origins.origin(site) {
                    Origin::Allocation(_) => slice.has_known_object = true,
                    Origin::Member(..) if is_of_member => slice.has_known_object = true,
                    Origin::Value(pointer) | Origin::Member(pointer, _) => {
                        follow(pointer, is_of_member)
                    }
                    Origin::Offset(pointer, offset) => {
                        follow(pointer, is_of_member && stays_in_member(offset))
                    }
                    Origin::Choice([_, yes, no]) => [yes, no]
                        .into_iter()
                        .for_each(|pointer| follow(pointer, is_of_member)),
                    Origin::Loaded(slot) => pending.push((Cell::Slot(slot), is_of_member)),
                    Origin::Conversion(..) | Origin::Arithmetic(..) | Origin::Opaque => {}
                }
            }
        }
        slice
    }

    /// The shadow that has the operand's room, unless that is fixed.
    fn source(
        &mut self,
        origins: &Origins,
        pointer: Operand,
        is_of_member: bool,
    ) -> Option<Shadowed> {
        self.has_known_object |= origins.fixed_room(pointer).is_some();
        Some((Cell::Var(pointer.as_var()?), is_of_member))
    }

    pub fn wishes(&self, origins: &Origins) -> Vec<Wish> {
        let wish = |&(cell, is_of_member): &Shadowed| {
            Some((origins.parameter(cell)?, question(is_of_member)))
        };
        self.shadows.iter().filter_map(wish).collect()
    }
}
