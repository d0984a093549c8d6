//! Proves a rewrite that someone else made. It has no witness, and its numbering has nothing to do with the original's.

use crate::order::Order;
use crate::simulation::{self, Guessing, Outline, Strategy, Unrolled};
use std::cell::Cell;
use vouch_ir::{Block, EntityRef, Function, NameRef, Slot, Witness};
use vouch_kernel::{Confinement, Failure, NEW, OLD, Proved, Refinement};

/// How many loops of each version are tried as the one that was unrolled.
const MOST_UNROLLED_LOOPS: usize = 2;

pub fn prove(refinement: &Refinement, outline: Option<&Cell<Outline>>) -> Result<Proved, Failure> {
    let refinement = with_slots_paired(refinement);
    let versions = refinement.versions();
    let by_heads = Witness::default();
    let by_labels = pair_by_labels(versions);
    let by_bodies = pair_by_loop_bodies(versions);
    let orders = &versions.map(Order::new);
    let heads = |side: usize| {
        orders[side]
            .blocks
            .iter()
            .rev()
            .copied()
            .filter(move |&block| orders[side].is_head(block))
            .take(MOST_UNROLLED_LOOPS)
    };
    let plain = |witness, guessing| Strategy {
        pairs_namesakes: false,
        guessing,
        outline,
        ..Strategy::of_pass(witness)
    };
    let mut strategies = vec![plain(&by_heads, Guessing::Equalities)];
    for guessing in [Guessing::Equalities, Guessing::EqualitiesAndBounds] {
        let paired = [&by_labels, &by_bodies]
            .into_iter()
            .filter(|witness| !witness.pairs.is_empty());
        strategies.extend(paired.map(|witness| plain(witness, guessing)));
    }
    strategies.push(plain(&by_heads, Guessing::EqualitiesAndBounds));
    for (side, (rounds, is_peeled)) in [NEW, OLD]
        .into_iter()
        .flat_map(|side| [(1, false), (1, true), (3, false)].map(|how| (side, how)))
    {
        let unrolled = |head| Strategy {
            unrolled: Some(Unrolled {
                side,
                head,
                rounds,
                is_peeled,
            }),
            ..plain(&by_heads, Guessing::EqualitiesAndBounds)
        };
        strategies.extend(heads(side).map(unrolled));
    }
    let mut first_failure = None;
    for strategy in strategies {
        match simulation::prove(&refinement, strategy) {
            Err(failure) if !failure.cause.is_final() => {
                first_failure = first_failure.or(Some(failure))
            }
            verdict => return verdict,
        }
    }
    Err(first_failure.expect("there is always a strategy"))
}

fn name(function: &Function, name: Option<NameRef>) -> Option<&str> {
    Some(&*function.names.get(name?)?.text)
}

/// The statement with each slot of the new version numbered as its likely counterpart in the old one is.
pub fn with_slots_paired<'r>(refinement: &'r Refinement) -> Refinement<'r> {
    let [old, new] = refinement.versions();
    let escapes = [old, new].map(|function| {
        let confinement = Confinement::new(function);
        function
            .slots
            .keys()
            .map(|slot| !confinement.confines(slot))
            .collect::<Vec<bool>>()
    });
    let mut is_taken = vec![false; old.slots.len()];
    let mut numbers: Vec<Option<Slot>> = vec![None; new.slots.len()];
    // First by name. A slot whose address is taken must have a counterpart, so it then takes any of its size.
    for by_name in [true, false] {
        for (slot, data) in new
            .slots
            .iter()
            .filter(|(slot, _)| by_name || escapes[NEW][slot.index()])
        {
            let is_counterpart = |&(other, theirs): &(Slot, &vouch_ir::SlotData)| {
                let is_alike = theirs.size == data.size
                    && (theirs.align <= data.align || escapes[NEW][slot.index()])
                    && escapes[OLD][other.index()] == escapes[NEW][slot.index()];
                is_alike
                    && !is_taken[other.index()]
                    && (!by_name || name(old, theirs.name) == name(new, data.name))
            };
            if numbers[slot.index()].is_none()
                && let Some((other, _)) = old.slots.iter().find(is_counterpart)
            {
                numbers[slot.index()] = Some(other);
                is_taken[other.index()] = true;
            }
        }
    }
    refinement.with_slots_paired(|slot| numbers[slot.index()])
}

/// Blocks with the same label, which a pass over IR text is likely to have kept.
fn pair_by_labels([old, new]: [&Function; 2]) -> Witness {
    fn labelled(function: &Function) -> impl Iterator<Item = (&str, Block)> {
        let is_written = |block: &Block| {
            function.blocks[*block]
                .name
                .is_some_and(|name| function.names[name].verbatim)
        };
        function
            .layout
            .iter()
            .copied()
            .filter(is_written)
            .filter_map(|block| Some((name(function, function.blocks[block].name)?, block)))
    }
    let olds: rustc_hash::FxHashMap<&str, Block> = labelled(old).collect();
    let mut pairs: Vec<(Block, Block)> = labelled(new)
        .filter_map(|(label, block)| Some((*olds.get(label)?, block)))
        .collect();
    // Two versions from C with the same shape are most likely one that was edited in place.
    let shape = |function: &Function| {
        function
            .layout
            .iter()
            .map(|&block| function.successors(block).collect())
            .collect::<Vec<Vec<Block>>>()
    };
    if pairs.is_empty() && old.layout == new.layout && shape(old) == shape(new) {
        pairs = old.layout.iter().map(|&block| (block, block)).collect();
    }
    Witness {
        pairs,
        ..Witness::default()
    }
}

/// The place in each loop where its first test has said to go on. That is the same whether or not the loop is rotated.
fn pair_by_loop_bodies(versions: [&Function; 2]) -> Witness {
    let [olds, news] = versions.map(|function| {
        let order = Order::new(function);
        let body = |&head: &Block| {
            let ranks = order.rank(head)..=order.loop_end(head);
            order.blocks[*ranks.start() as usize..=*ranks.end() as usize]
                .iter()
                .find_map(|&block| {
                    let (inside, outside): (Vec<Block>, Vec<Block>) = function
                        .successors(block)
                        .partition(|&next| ranks.contains(&order.rank(next)));
                    inside.first().copied().filter(|_| !outside.is_empty())
                })
        };
        order
            .blocks
            .iter()
            .filter(|&&block| order.is_head(block))
            .map(|head| body(head).unwrap_or(*head))
            .collect::<Vec<Block>>()
    });
    Witness {
        pairs: olds.into_iter().zip(news).collect(),
        ..Witness::default()
    }
}
