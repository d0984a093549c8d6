//! Accesses near each other, which one check can cover.

use crate::analysis::alias::Location;
use vouch_ir::Operand;

/// Accesses from one base at most this far apart belong together.
const FURTHEST: u64 = 1 << 12;

/// The bytes from `start` to `end`, counted from the first access and its pointer.
pub struct Region {
    pub first: Location,
    pub pointer: Operand,
    pub start: i64,
    pub end: i64,
}

impl Region {
    pub fn length(&self) -> i64 {
        self.end - self.start
    }
}

/// Takes each load's or store's pointer, and where it leads.
pub fn regions(accesses: impl Iterator<Item = (Operand, Location)>) -> Vec<Region> {
    let mut regions: Vec<Region> = Vec::new();
    for (pointer, location) in accesses {
        let address = location.address;
        let bytes = location.bytes.unwrap_or(0);
        let near = regions.iter_mut().find_map(|region| {
            let first = region.first.address;
            let start = address.offset.wrapping_sub(first.offset);
            let is_alike = (address.base, address.index) == (first.base, first.index);
            (is_alike && start.unsigned_abs() < FURTHEST).then_some((region, start))
        });
        match near {
            Some((region, start)) => {
                region.start = region.start.min(start);
                region.end = region.end.max(start + bytes);
            }
            None => regions.push(Region {
                first: location,
                pointer,
                start: 0,
                end: bytes,
            }),
        }
    }
    regions
}
