//! `rotate`: copies the test at the top of a loop to its entry, which leaves the original at the bottom.
//!
//! A round then ends in one branch and no jump, and the body is known to run once the loop is entered. The test is the
//! least run of blocks from the header that can leave the loop and otherwise goes on to a single block.

use super::copy::Copier;
use super::forest::{Forest, Loop};
use crate::edit;
use smallvec::{SmallVec, smallvec};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::*;

/// In instructions. A comparison and its branch take the place of the jump, and so add no code.
const LARGEST_TEST: usize = 24;
const LARGEST_FREE_TEST: usize = 2;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let forest = Forest::new(&cfg, &Dominators::new(&cfg));
    let largest = if context.goal == Goal::Size { LARGEST_FREE_TEST } else { LARGEST_TEST };
    let with_test = |of| Some((of, top_test(function, &cfg, &forest, of, largest)?));
    let tests: Vec<(Loop, &[Block])> = forest.loops().filter_map(with_test).collect();
    if tests.is_empty() {
        return Witness::default();
    }
    // The block after a test becomes the header, and two loops with one header would be one loop.
    for &(of, test) in &tests {
        if let Some(inner) = forest.headed_by(forest.blocks(of)[test.len()]) {
            forest.ensure_preheader(function, &cfg, inner);
        }
    }
    let mut copier = Copier::default();
    let mut guards = SecondaryMap::<Block, Option<(Loop, Block)>>::new();
    for (of, test) in tests {
        guards[test[0]] = Some((of, copier.copy_region(function, test)[0]));
    }
    for block in function.layout.clone() {
        edit::retarget(function, block, |target| match guards[target] {
            Some((of, guard)) if !forest.contains(of, copier.origin(block)) => guard,
            _ => target,
        });
    }
    copier.finish(function, context)
}

fn top_test<'a>(function: &Function, cfg: &Cfg, forest: &'a Forest, of: Loop, largest: usize) -> Option<&'a [Block]> {
    if forest.latches(cfg, of).all(|latch| forest.is_exiting(cfg, of, latch)) {
        return None;
    }
    let blocks = forest.blocks(of);
    let mut ahead: SmallVec<[Block; 4]> = smallvec![blocks[0]];
    let (mut size, mut can_leave) = (0, false);
    for (count, &block) in blocks.iter().enumerate() {
        let length = function.blocks[block].insts.len() - function.phis(block).len();
        if can_leave && ahead[..] == [block] {
            let is_only_a_jump = count + 1 == blocks.len() && length == 1;
            return (!is_only_a_jump).then(|| &blocks[..count]);
        }
        size += length + cfg.successors(block).len().saturating_sub(2);
        if size > largest || forest.innermost(block) != Some(of) || !Copier::can_copy(function, block) {
            return None;
        }
        ahead.retain(|&mut other| other != block);
        for &target in cfg.successors(block) {
            if !forest.contains(of, target) {
                can_leave = true;
            } else if !ahead.contains(&target) {
                ahead.push(target);
            }
        }
    }
    None
}
