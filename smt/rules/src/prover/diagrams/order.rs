//! The order of the variables, on which the size of a diagram depends, but not its meaning.
//!
//! Bits that meet in a sum or a comparison must lie side by side, and then the diagram need remember only a carry. So each
//! unknown is given the place in a word at which it is first used, and the unknowns are interleaved by that, with the most
//! significant bits first. The amount of a shift comes before them all, since it says which bits meet.

use super::bdd::Level;
use super::circuit::has_circuit;
use rustc_hash::FxHashMap;
use vouch_kernel::{Kind, Term, Terms};

/// How many unknowns can be told apart.
const MOST_UNKNOWNS: u32 = 256;
/// Bits lie at places from 0 to twice this.
const MIDDLE: i32 = 1 << 12;

#[derive(Default)]
pub struct VariableOrder {
    /// For each unknown, the place of its lowest bit and its number.
    unknowns: FxHashMap<Term, (i32, u32)>,
    /// For each term that has been met, whether that was in the amount of a shift.
    seen: FxHashMap<Term, bool>,
}

impl VariableOrder {
    /// Places the unknowns of the term. Nothing may have been built from any yet.
    pub fn add(&mut self, terms: &Terms, root: Term) {
        let mut pending = vec![(root, 0, false)];
        while let Some((term, place, is_amount)) = pending.pop() {
            let node = terms.node(term);
            let has_been_met = self
                .seen
                .get(&term)
                .is_some_and(|&as_amount| as_amount || !is_amount);
            if has_been_met || node.kind == Kind::Const {
                continue;
            }
            self.seen.insert(term, is_amount);
            if !has_circuit(terms, term) {
                let count = self.unknowns.len() as u32;
                let number = self.unknowns.get(&term).map_or(count, |it| it.1);
                let is_first = is_amount || node.width() == 1 && place == 0;
                let place = if is_first {
                    MIDDLE / 2
                } else {
                    i32::clamp(place, -MIDDLE / 4, MIDDLE / 4)
                };
                self.unknowns.insert(term, (place, number));
                continue;
            }
            let [first, second, _] = node.padded_args();
            match node.kind {
                Kind::Extract(low) => pending.push((first, place - i32::from(low), is_amount)),
                Kind::Concat => pending.extend([
                    (second, place, is_amount),
                    (first, place + terms.width(second) as i32, is_amount),
                ]),
                Kind::Mul => {
                    let shift = terms.value(second).map_or(0, u64::trailing_zeros);
                    pending.push((first, place + shift as i32, is_amount));
                }
                Kind::Shl | Kind::LShr | Kind::AShr => {
                    pending.extend([(first, place, is_amount), (second, 0, true)])
                }
                _ => {
                    let is_test = |arg: Term| terms.width(arg) != node.width();
                    let args = node.args().iter().rev();
                    pending.extend(
                        args.map(|&arg| (arg, if is_test(arg) { 0 } else { place }, is_amount)),
                    );
                }
            }
        }
    }

    /// The variable for a bit of an unknown that has been placed, unless there are too many.
    pub fn level(&self, unknown: Term, bit: u32) -> Option<Level> {
        let (place, number) = self.unknowns[&unknown];
        let place = (MIDDLE + place) as u32 + bit;
        (number < MOST_UNKNOWNS).then(|| place * MOST_UNKNOWNS + number)
    }
}
