//! Which line before a pass each line after it came from.
//!
//! Passes do not say, so lines are paired by likeness: first by the strictest key, such as the same
//! text in the same block, and then the rest by ever looser ones. A wrong pair only highlights the
//! wrong line.

use crate::listing::{LineKind, Row};
use std::collections::HashMap;
use std::hash::Hash;
use vouch_ir::Op;

/// For each new row, the old one. No old row has two heirs.
pub fn ancestors(old: &[Row], new: &[Row]) -> Vec<Option<usize>> {
    let mut pairing = Pairing {
        old,
        new,
        ancestors: vec![None; new.len()],
        is_taken: vec![false; old.len()],
    };
    pairing.pair_by(|row| (row.line.kind == LineKind::Header).then_some(()));
    pairing.pair_by(|row| Some((row.block, &row.line)));
    pairing.pair_by(|row| Some((row.result?, row.line.loc)));
    pairing.pair_by(|row| row.op.filter(|op| op.is_terminator()).map(|_| row.block));
    pairing.pair_by(|row| Some((row.block, row.op?, row.line.loc)));
    pairing.pair_by(|row| Some(&row.line));
    let is_plain = |row: &Row| {
        row.op
            .is_some_and(|op| op != Op::Phi && !op.is_terminator())
    };
    pairing.pair_by(|row| is_plain(row).then_some((row.block, row.line.loc)));
    pairing.pair_by(|row| {
        (is_plain(row) && row.result.is_none()).then_some((row.block, row.line.loc))
    });
    pairing.ancestors
}

struct Pairing<'a> {
    old: &'a [Row],
    new: &'a [Row],
    ancestors: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Pairs in order the free rows that share a key. Where the versions have different numbers of
    /// them, it is unclear which goes with which, and they stay free.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Row) -> Option<K>) {
        let olds = self
            .old
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.is_taken[*index])
            .map(|it| (0, it));
        let news = self
            .new
            .iter()
            .enumerate()
            .filter(|(index, _)| self.ancestors[*index].is_none())
            .map(|it| (1, it));
        let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
        for (side, (index, row)) in olds.chain(news) {
            for key in key(row).into_iter() {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        for [olds, news] in groups
            .into_values()
            .filter(|[olds, news]| olds.len() == news.len())
        {
            for (old, new) in olds.into_iter().zip(news) {
                self.ancestors[new] = Some(old);
                self.is_taken[old] = true;
            }
        }
    }
}
