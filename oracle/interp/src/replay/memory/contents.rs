//! The bytes of one region of memory.

use crate::engine::{Value, garbage};
use crate::replay::{Input, generate};
use std::collections::BTreeMap;
use std::sync::Arc;

/// As [`crate::replay::Trace::drawn`].
pub(super) type Drawn = BTreeMap<(Option<usize>, u64), u8>;

/// What a byte holds until it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    /// Garbage from this seed, for bytes that are arbitrary.
    Noise(u64),
    /// Words from this seed that look like a program's data: small numbers, boundary values and
    /// pointers.
    Plausible(u64),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Byte {
    pub value: u8,
    pub(super) provenance: u32,
}

impl Byte {
    pub(super) fn of(value: Value, index: u64) -> Byte {
        Byte {
            value: (value.bits >> (8 * index)) as u8,
            provenance: value.provenance as u32,
        }
    }
}

/// A copy-on-write snapshot of a region.
#[derive(Clone, Debug)]
pub struct Contents {
    pub fill: Fill,
    /// The event that wrote the fill.
    since: Option<usize>,
    pub bytes: BTreeMap<u64, Byte>,
}

impl Contents {
    pub(super) fn filled(fill: Fill, since: Option<usize>) -> Arc<Contents> {
        Arc::new(Contents {
            fill,
            since,
            bytes: BTreeMap::new(),
        })
    }

    /// With the bytes that the input gives in this range.
    pub fn initial(fill: Fill, input: &Input, address: u64, size: u64) -> Arc<Contents> {
        let given = input.memory.range(address..address.saturating_add(size));
        Arc::new(Contents {
            fill,
            since: None,
            bytes: given
                .map(|(&at, &value)| {
                    (
                        at,
                        Byte {
                            value,
                            provenance: 0,
                        },
                    )
                })
                .collect(),
        })
    }

    pub fn get(&self, address: u64) -> Byte {
        self.bytes.get(&address).copied().unwrap_or_else(|| {
            let word = match self.fill {
                Fill::Zero => 0,
                Fill::Noise(seed) => garbage(seed, address / 8),
                Fill::Plausible(seed) => generate::memory_word(seed, address / 8),
            };
            Byte {
                value: word.to_le_bytes()[address as usize % 8],
                provenance: 0,
            }
        })
    }

    /// As `get`, noting a byte that comes from a seeded background.
    pub(super) fn draw(&self, address: u64, drawn: &mut Drawn) -> Byte {
        let byte = self.get(address);
        if matches!(self.fill, Fill::Plausible(_)) && !self.bytes.contains_key(&address) {
            drawn.insert((self.since, address), byte.value);
        }
        byte
    }

    /// The aligned words that hold these bytes.
    pub(super) fn words(&self, addresses: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut starts: Vec<u64> = addresses.map(|address| address & !7).collect();
        starts.dedup();
        let word = |start: u64| {
            u64::from_le_bytes(std::array::from_fn(|index| {
                self.get(start + index as u64).value
            }))
        };
        starts.into_iter().map(word).collect()
    }
}
