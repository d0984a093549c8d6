//! Groups accesses that lie near each other, so that one check can cover them all.

use crate::analysis::alias::Location;
use vouch_ir::Operand;

/// Accesses from one base at most this far apart belong together.
const FURTHEST: u64 = 1 << 12;

/// The bytes from `start` to `end`, counted from the first access and its pointer.
pub struct AccessGroup {
    pub first: Location,
    pub pointer: Operand,
    pub start: i64,
    pub end: i64,
}

impl AccessGroup {
    pub fn length(&self) -> i64 {
        self.end - self.start
    }
}

/// Groups the accesses, each of which is given as its pointer and its location.
pub fn groups(accesses: impl Iterator<Item = (Operand, Location)>) -> Vec<AccessGroup> {
    let mut groups: Vec<AccessGroup> = Vec::new();
    for (pointer, location) in accesses {
        let address = location.address;
        let bytes = location.bytes.unwrap_or(0);
        let near = groups.iter_mut().find_map(|group| {
            let first = group.first.address;
            let start = address.offset.wrapping_sub(first.offset);
            let is_alike = (address.base, address.index) == (first.base, first.index);
            (is_alike && start.unsigned_abs() < FURTHEST).then_some((group, start))
        });
        match near {
            Some((group, start)) => {
                group.start = group.start.min(start);
                group.end = group.end.max(start + bytes);
            }
            None => groups.push(AccessGroup {
                first: location,
                pointer,
                start: 0,
                end: bytes,
            }),
        }
    }
    groups
}
