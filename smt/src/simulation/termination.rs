//! One version may stand still for a step, but not all the way round a cycle: then the other could run for ever alone.

use super::{Node, Visit};
use crate::model::{NEW, OLD};
use crate::{Cause, Failure};

pub fn check(nodes: &[Node], visits: &[Visit]) -> Result<(), Failure> {
    for side in [OLD, NEW] {
        let standing_still = |visit: &Visit| -> Vec<usize> {
            let targets = visit.targets.iter().filter(|(_, moved)| !moved[side]);
            targets
                .map(|&(node, _)| nodes[node].visit.expect("every target has been visited"))
                .collect()
        };
        let successors: Vec<Vec<usize>> = visits.iter().map(standing_still).collect();
        let mut entries = vec![0usize; visits.len()];
        successors
            .iter()
            .flatten()
            .for_each(|&target| entries[target] += 1);
        let mut free: Vec<usize> = (0..visits.len())
            .filter(|&visit| entries[visit] == 0)
            .collect();
        while let Some(visit) = free.pop() {
            for &target in &successors[visit] {
                entries[target] -= 1;
                free.extend((entries[target] == 0).then_some(target));
            }
        }
        if let Some(on_cycle) = entries.iter().position(|&count| count > 0) {
            let blocks = Some(
                nodes[visits[on_cycle].node]
                    .points
                    .map(|point| point.block())
                    .into(),
            );
            return Err(Failure {
                blocks,
                ..Failure::new(Cause::Mismatch, "one version ends whenever the other does")
            });
        }
    }
    Ok(())
}
