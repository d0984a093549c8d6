//! Tries a formula on boundary values, which spares the solver most of the queries that would only fail.
//!
//! Sampling never proves anything: it can only say that a proof attempt is hopeless.

use crate::term::{Kind, Term, Terms, evaluate, mask};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

const SAMPLES: usize = 96;

pub fn satisfied_by_sample(terms: &Terms, formula: Term) -> bool {
    let order = terms.subterms(&[formula]);
    let position: FxHashMap<Term, usize> = order.iter().enumerate().map(|(index, &term)| (term, index)).collect();
    let positions_of_args = |&term: &Term| {
        let node = terms.node(term);
        std::array::from_fn(|index| node.args().get(index).map(|arg| position[arg]))
    };
    let arg_positions: Vec<[Option<usize>; 3]> = order.iter().map(positions_of_args).collect();
    let mut interesting: Vec<u64> = order.iter().filter_map(|&term| terms.value(term)).chain([0]).collect();
    let constants = interesting.len();
    let (mut random, mut values) = (fastrand::Rng::with_seed(0), vec![0u64; order.len()]);
    (0..SAMPLES).any(|_| {
        interesting.truncate(constants);
        // Memory that is mostly zero lets a load be one of the small constants that it is compared with.
        let (salt, sparseness) = (random.u64(..), [1, 2, 4, 4][random.usize(..4)]);
        let uninterpreted = |kind: Kind, args: [u64; 3], constants: &[u64]| {
            let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one((salt, kind, args)));
            match sparseness {
                1 => random.u64(..),
                _ if random.u8(..sparseness) > 0 => 0,
                _ => pick(&mut random, 8, constants),
            }
        };
        for (index, &term) in order.iter().enumerate() {
            let (node, args) = (terms.node(term), arg_positions[index].map(|at| at.map_or(0, |at| values[at])));
            let bits = match node.kind {
                Kind::Const => terms.value(term).unwrap_or_default(),
                Kind::Symbol | Kind::Base => {
                    let bits = if node.kind == Kind::Base { terms.active_bits(term) } else { node.width() };
                    interesting.push(pick(&mut random, bits, &interesting) & mask(bits));
                    interesting[interesting.len() - 1]
                }
                Kind::Accessible { .. } => 1,
                Kind::Pair => FxBuildHasher.hash_one(args),
                kind => evaluate(kind, node.width(), terms.width(node.args()[0]), args)
                    .unwrap_or_else(|| uninterpreted(kind, args, &interesting[..constants])),
            };
            values[index] = if node.width() == 0 { index as u64 } else { bits & mask(node.width()) };
        }
        values[order.len() - 1] == 1
    })
}

fn pick(random: &mut fastrand::Rng, width: u32, interesting: &[u64]) -> u64 {
    let nudge = random.i64(-1..=1);
    match random.u8(..8) {
        0 => 0,
        1 => random.u64(..16),
        2 => (1u64 << width.saturating_sub(1)).wrapping_add_signed(nudge),
        3..=5 => interesting[random.usize(..interesting.len())].wrapping_add_signed(nudge),
        _ => random.u64(..),
    }
}
