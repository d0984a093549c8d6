//! How hard a proof is tried. Each attempt starts afresh, and none can make a proof wrong.

use crate::exec::Point;
use crate::prover::Care;

#[derive(Clone, Copy)]
pub struct Attempt {
    pub care: Care,
    /// For how many joins paths are kept apart, so that what each knew is not forgotten.
    pub joins_remembered: usize,
}

const MOST_JOINS_REMEMBERED: usize = 3;

/// For a pair that can be proved in smaller steps instead.
pub const PLAIN: [Attempt; 1] = [Attempt { care: Care::Plain, joins_remembered: 0 }];

/// For a rewrite, which has other strategies to try.
pub const OF_REWRITE: [Attempt; 1] = [Attempt { care: Care::Careful, joins_remembered: 0 }];

/// In the order that a pass gets them.
pub const OF_PASS: [Attempt; 4] = [
    Attempt { care: Care::Quick, joins_remembered: 0 },
    Attempt { care: Care::Careful, joins_remembered: 0 },
    Attempt { care: Care::Thorough, joins_remembered: 0 },
    Attempt { care: Care::Thorough, joins_remembered: MOST_JOINS_REMEMBERED },
];

/// Where a path came from at its latest joins, the last first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Route([Option<[Point; 2]>; MOST_JOINS_REMEMBERED]);

impl Route {
    pub fn joining_from(mut self, source: [Point; 2], remembered: usize) -> Route {
        if remembered > 0 {
            self.0[..remembered].rotate_right(1);
            self.0[0] = Some(source);
        }
        self
    }
}
