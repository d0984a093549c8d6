use crate::parse;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Function};

/// A function whose block `i` may go to each of `targets[i]`.
fn graph(targets: &[Vec<usize>]) -> Function {
    let mut text = String::from("function @f(i64 %c) selected {\n");
    for (index, targets) in targets.iter().enumerate() {
        let list: String = targets
            .iter()
            .map(|target| format!(", b{target}"))
            .collect();
        text += &format!(
            "b{index}:\n{}\n",
            if list.is_empty() {
                "return".into()
            } else {
                format!("jump_table %c{list}")
            }
        );
    }
    parse(&(text + "}")).functions.remove(0)
}

fn is_reached_without(function: &Function, goal: Block, avoided: Block) -> bool {
    let mut seen = vec![avoided];
    let mut work = vec![function.entry()];
    while let Some(block) = work.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            work.extend(function.successors(block));
        }
    }
    seen[1..].contains(&goal)
}

#[test]
fn dominators_and_frontiers_match_their_definitions() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let count = random.usize(2..12);
        let targets = |_| {
            (0..random.usize(1..4))
                .map(|_| random.usize(1..count))
                .collect()
        };
        let function = graph(&(0..count).map(targets).collect::<Vec<_>>());
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        let frontiers = dominators.frontiers(&cfg);
        for &a in cfg.reverse_postorder() {
            for &b in cfg.reverse_postorder() {
                assert_eq!(
                    dominators.dominates(a, b),
                    !is_reached_without(&function, b, a)
                );
                let borders = cfg
                    .predecessors(b)
                    .iter()
                    .any(|&before| dominators.dominates(a, before));
                assert_eq!(
                    frontiers[a].contains(&b),
                    borders && (a == b || !dominators.dominates(a, b))
                );
            }
        }
    }
}

#[test]
fn a_deep_graph_needs_no_stack() {
    let count = 50_000;
    let function = graph(
        &(0..count)
            .map(|index| vec![(index + 1).min(count - 1), 1])
            .collect::<Vec<_>>(),
    );
    let dominators = Dominators::new(&Cfg::new(&function));
    assert_eq!(
        dominators.parent(function.layout[count - 1]),
        Some(function.layout[count - 2])
    );
}
