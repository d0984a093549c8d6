//! Which seeds a campaign takes.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// How many seeds there are. Csmith takes its seed modulo this.
pub const SEED_COUNT: u64 = 1 << 32;

/// One of several equal shares of the seeds, parsed from `I/N`. It holds the seeds that are `I`
/// modulo `N`, so shards can count from 0 or from 1, and can share a range that has no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    remainder: u64,
    count: u64,
}

impl Shard {
    /// The quotients, by the number of shards, of this shard's seeds in the range.
    fn steps(self, seeds: &Range<u64>) -> Range<u64> {
        let below = |limit: u64| limit.saturating_sub(self.remainder).div_ceil(self.count);
        below(seeds.start)..below(seeds.end)
    }

    pub(crate) fn seeds(self, seeds: &Range<u64>) -> impl Iterator<Item = u64> + use<> {
        self.steps(seeds)
            .map(move |step| step * self.count + self.remainder)
    }

    pub(crate) fn size(self, seeds: &Range<u64>) -> u64 {
        let steps = self.steps(seeds);
        steps.end - steps.start
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.remainder, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            let index: u32 = index.parse().ok()?;
            let count: u32 = count.parse().ok()?;
            (count > 0 && index <= count).then(|| Shard {
                remainder: (index % count).into(),
                count: count.into(),
            })
        };
        parse().ok_or("expected I/N, with I from 1 to N, or from 0 to N-1")
    }
}
