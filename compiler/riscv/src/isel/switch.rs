//! Switches: a binary search over clusters of cases, each of which is a range with one target or a
//! jump table.
//!
//! The search tracks which values are still possible, and leaves out the tests that those make
//! needless. See Hennessy and Mendelsohn, "Compilation of the Pascal Case Statement" (1982).

use super::control::Condition;
use super::{Selector, int};
use std::ops::RangeInclusive;
use vouch_ir::{Goal, Inst, Op, Operand, RvCond, RvOp};

/// A table takes eight instructions, so it must stand for this many ranges.
const MIN_TABLE_RANGES: usize = 5;
/// A table has at most this many entries for each range in it.
const MAX_ENTRIES_PER_RANGE: i128 = 10;
/// So few clusters are tried one after another.
const MAX_CHAIN: usize = 3;

/// Consecutive values with one target.
#[derive(Clone, Copy)]
struct CaseRange {
    first: i64,
    last: i64,
    target: Operand,
}

/// One range, or the ranges of a table.
type Cluster<'a> = &'a [CaseRange];

#[derive(Clone, Copy)]
struct SwitchOperands {
    value: Operand,
    default: Operand,
    /// The default is undefined, so the last cluster that is left needs no test.
    is_exhaustive: bool,
}

impl Selector<'_> {
    pub(super) fn switch(&mut self, value: Operand, default: Operand, cases: &[Operand]) {
        let bits = self.source.ty(value).bits();
        let signed = self.extends_freely(value, true) || bits == 32;
        let mut cases: Vec<(i64, Operand)> =
            (cases.chunks_exact(2).filter(|case| case[1] != default))
                .filter_map(|case| {
                    Some((
                        self.extend(self.low(case[0]), bits, signed).as_signed()?,
                        case[1],
                    ))
                })
                .collect();
        cases.sort_unstable();
        let ranges: Vec<CaseRange> = (cases.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1))
            .map(|run| CaseRange {
                first: run[0].0,
                last: run[run.len() - 1].0,
                target: run[0].1,
            })
            .collect();
        let value = self.extended(value, signed);
        let known = self.known_of(value);
        let least = if known.zero < 64 {
            0
        } else {
            i64::MIN >> (64 - known.sign)
        };
        let possible = least..=i64::MAX >> (64 - known.sign);
        let is_undefined = |block| {
            matches!(
                self.source.insts(block),
                [Inst {
                    op: Op::Unreachable,
                    ..
                }]
            )
        };
        let is_exhaustive =
            self.goal != Goal::Plainness && default.as_block().is_some_and(is_undefined);
        let search = SwitchOperands {
            value: self.variable(value),
            default,
            is_exhaustive,
        };
        let clusters = if self.function.codegen.no_jump_tables {
            ranges.chunks(1).collect()
        } else {
            clusters(&ranges)
        };
        self.search(search, &clusters, possible);
    }

    fn search(
        &mut self,
        search: SwitchOperands,
        clusters: &[Cluster],
        possible: RangeInclusive<i64>,
    ) {
        if clusters.len() > MAX_CHAIN {
            let (below, above) = clusters.split_at(clusters.len() / 2);
            let pivot = above[0][0].first;
            let left = self.new_block();
            let right = self.new_block();
            self.branch_on(
                Condition::new(RvCond::Blt, search.value, int(pivot)),
                left.into(),
                right.into(),
            );
            for (block, clusters, possible) in [
                (left, below, *possible.start()..=pivot - 1),
                (right, above, pivot..=*possible.end()),
            ] {
                self.enter(block);
                self.start_region();
                self.search(search, clusters, possible);
            }
            return;
        }
        let Some((last, others)) = clusters.split_last() else {
            return self.push(Op::Jump, &[], &[search.default]);
        };
        for cluster in others {
            let next = self.new_block();
            self.try_cluster(search, cluster, next.into(), &possible);
            self.enter(next);
            self.start_region();
        }
        match **last {
            [CaseRange { target, .. }] if search.is_exhaustive => {
                self.push(Op::Jump, &[], &[target]);
            }
            [lowest, .., highest] if search.is_exhaustive => {
                self.try_cluster(search, last, search.default, &(lowest.first..=highest.last));
            }
            _ => self.try_cluster(search, last, search.default, &possible),
        }
    }

    fn try_cluster(
        &mut self,
        search: SwitchOperands,
        cluster: Cluster,
        otherwise: Operand,
        possible: &RangeInclusive<i64>,
    ) {
        let first = cluster[0].first;
        let last = cluster[cluster.len() - 1].last;
        let value = search.value;
        let open_below = first <= *possible.start();
        let open_above = last >= *possible.end();
        if let &[CaseRange { target, .. }] = cluster {
            let test = match (open_below, open_above) {
                _ if first == last => Condition::new(RvCond::Beq, value, int(first)),
                (true, _) => Condition::new(RvCond::Bge, int(last), value),
                (_, true) => Condition::new(RvCond::Bge, value, int(first)),
                _ => Condition::new(RvCond::Bgeu, int(last - first), self.rebased(value, first)),
            };
            return self.branch_on(test, target, otherwise);
        }
        // A few more entries save the subtraction. Lower clusters have been ruled out by now.
        let first = if (1..=3).contains(&first) { 0 } else { first };
        let index = self.rebased(value, first);
        if !(open_below && open_above) {
            let table = self.new_block();
            self.branch_on(
                Condition::new(RvCond::Bgeu, int(last - first), index),
                table.into(),
                otherwise,
            );
            self.enter(table);
        }
        let mut args = vec![search.default; (last - first) as usize + 2];
        args[0] = index;
        for cases in cluster {
            args[1..][(cases.first - first) as usize..=(cases.last - first) as usize]
                .fill(cases.target);
        }
        self.push(Op::JumpTable, &[], &args);
    }

    fn rebased(&mut self, value: Operand, first: i64) -> Operand {
        if first == 0 {
            value
        } else {
            self.add_constant(RvOp::Add, value, first.wrapping_neg())
        }
    }
}

/// Groups the ranges from left to right, each time into the longest table that is dense enough.
fn clusters(ranges: &[CaseRange]) -> Vec<Cluster<'_>> {
    // `ranges[i..=j]` is dense enough if `slack(last, j + 1) <= slack(first, i)`. The least such
    // slack from each `j` on only grows, so a binary search finds the furthest `j`.
    let slack =
        |value: i64, index: usize| i128::from(value) - MAX_ENTRIES_PER_RANGE * index as i128;
    let mut least: Vec<i128> = ranges
        .iter()
        .enumerate()
        .map(|(index, cases)| slack(cases.last, index + 1))
        .collect();
    for index in (1..least.len()).rev() {
        least[index - 1] = least[index - 1].min(least[index]);
    }
    let mut clusters = Vec::new();
    let mut start = 0;
    while start < ranges.len() {
        let dense =
            least[start..].partition_point(|&least| least <= slack(ranges[start].first, start));
        let length = if dense >= MIN_TABLE_RANGES { dense } else { 1 };
        clusters.push(&ranges[start..start + length]);
        start += length;
    }
    clusters
}
