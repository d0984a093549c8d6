//! A search that leaves part of the induction out must get no proof, even with honest rules.

use crate::{advice, assertion_of, cell_of_x, conclude, enter, with_model};
use vouch_ir::Block;
use vouch_kernel::{
    Build, Cutset, Effort, Fact, Failure, Invariant, NEW, OLD, OwnSymbol, Point, Proof, Proved,
    Rules, State, Term,
};
use vouch_rules::{RuleSet, Tier};

const RETURNS_0: &str = "jump loop\nloop:\nbranch %x, loop, exit\nexit:\nreturn 0";
const RETURNS_1: &str = "jump loop\nloop:\nbranch %x, loop, exit\nexit:\nreturn 1";
const EXIT: u32 = 2;

/// What a search does with an edge into the block `exit`.
#[derive(Clone, Copy, PartialEq)]
enum AtExit {
    Step,
    SkipEdge,
    ClaimDead,
    SkipStep,
    IgnoreFailure,
}

/// Takes the first state at each pair of points as the invariant there.
fn search(bodies: [&str; 2], movers: [bool; 2], at_exit: AtExit) -> Result<Proved, Failure> {
    with_model(bodies, true, |model, cutsets| {
        let rules = RuleSet::new(model, Tier::Standard);
        let (mut proof, entry) = Proof::new(model, cutsets, rules, None)?;
        let mut invariants: Vec<([Point; 2], Invariant)> = Vec::new();
        let mut pending = vec![entry];
        while let Some(edge) = pending.pop() {
            if let Some((_, known)) = invariants.iter_mut().find(|it| it.0 == edge.points()) {
                assert!(proof.close(&edge, known).is_ok());
                continue;
            }
            let is_exit = edge.points()[OLD].block() == Block::from_u32(EXIT);
            let action = if is_exit { at_exit } else { AtExit::Step };
            if action == AtExit::ClaimDead {
                assert!(!proof.refute(&edge, Effort::AllQueries));
            }
            if matches!(action, AtExit::SkipEdge | AtExit::ClaimDead) {
                continue;
            }
            let invariant = enter(&mut proof, &edge, assertion_of(&edge));
            match action {
                AtExit::Step => pending.extend(proof.step(&invariant, &advice(movers))?),
                AtExit::IgnoreFailure => assert!(proof.step(&invariant, &advice(movers)).is_err()),
                _ => {}
            }
            invariants.push((edge.points(), invariant));
        }
        conclude(&mut proof)
    })
}

#[track_caller]
fn assert_fails(proof: Result<Proved, Failure>, step: &str) {
    let failure = proof.expect_err("there is no proof");
    assert!(failure.step.contains(step), "{failure}");
}

#[test]
fn a_complete_search_tells_a_right_pair_from_a_wrong_one() {
    search([RETURNS_0, RETURNS_0], [true; 2], AtExit::Step).unwrap();
    assert_fails(
        search([RETURNS_0, RETURNS_1], [true; 2], AtExit::Step),
        "the result",
    );
}

#[test]
fn every_edge_must_be_closed() {
    for at_exit in [AtExit::SkipEdge, AtExit::ClaimDead] {
        let proof = search([RETURNS_0, RETURNS_1], [true; 2], at_exit);
        assert_fails(proof, "every path stays within the invariants");
    }
}

#[test]
fn every_invariant_must_be_stepped() {
    for at_exit in [AtExit::SkipStep, AtExit::IgnoreFailure] {
        let proof = search([RETURNS_0, RETURNS_1], [true; 2], at_exit);
        assert_fails(proof, "every path stays within the invariants");
    }
}

#[test]
fn neither_version_may_wait_round_a_cycle() {
    let ends = "return 0";
    let spins = "jump ping\nping:\njump pong\npong:\njump ping";
    for (bodies, movers) in [
        ([ends, spins], [false, true]),
        ([spins, ends], [true, false]),
        ([RETURNS_0, RETURNS_1], [false, false]),
    ] {
        let proof = search(bodies, movers, AtExit::Step);
        assert_fails(proof, "one version ends whenever the other does");
    }
}

/// Whether the kernel accepts an invariant at the entry, with the own symbols that `choose` gives
/// and any facts that it adds to the state.
fn accepts(choose: impl FnOnce(&mut RuleSet, &mut State) -> Vec<Term>) -> bool {
    with_model([RETURNS_0; 2], true, |model, cutsets| {
        let rules = RuleSet::new(model, Tier::Standard);
        let (mut proof, entry) = Proof::new(model, cutsets, rules, None).unwrap();
        let mut assertion = assertion_of(&entry);
        let own = |symbol| OwnSymbol {
            symbol,
            location: (NEW, cell_of_x(model)),
            low: 0,
        };
        let symbols = choose(proof.rules_mut(), &mut assertion.state);
        assertion.symbols = symbols.into_iter().map(own).collect();
        proof.declare(entry.points(), assertion).is_ok()
    })
}

#[test]
fn own_symbols_must_be_fresh() {
    assert!(accepts(|rules, _| vec![rules.terms_mut().fresh(64)]));
    assert!(!accepts(|_, state| vec![
        state.cells[OLD].last().unwrap().1
    ]));
    assert!(!accepts(|rules, _| vec![rules.terms_mut().fresh(64); 2]));
    assert!(!accepts(|rules, _| vec![
        rules.terms_mut().constant(64, 77)
    ]));
    assert!(!accepts(|rules, state| {
        let symbol = rules.terms_mut().fresh(64);
        let condition = rules.prover.terms.is_non_zero(symbol);
        let fact = Fact::new(rules.terms(), condition, true);
        let origin = (Block::from_u32(0), 0);
        state.facts = rules.tree_mut().extend(state.facts, fact, origin);
        vec![symbol]
    }));
}

#[test]
fn a_version_that_waits_after_an_event_is_not_at_one() {
    let with = |store: &str| {
        format!(
            "branch %x, yes, no\nyes:\ncall @call()\n{store} @g, i32 1\nreturn 0\nno:\nreturn 0"
        )
    };
    let [old, new] = ["store volatile", "store"].map(with);
    let proof = with_model([&old, &new], true, |model, cutsets| {
        let uncut = cutsets.map(|it| Cutset {
            is_cut: vec![false; it.is_cut.len()],
            rank: it.rank.clone(),
            live: it.live.clone(),
        });
        let rules = RuleSet::new(model, Tier::Standard);
        let (mut proof, entry) = Proof::new(model, uncut.each_ref(), rules, None)?;
        let mut pending = vec![entry];
        let mut has_waited = false;
        while let Some(edge) = pending.pop() {
            let waits = matches!(edge.points()[NEW], Point::Inside(_, 1)) && !has_waited;
            has_waited |= waits;
            let invariant = enter(&mut proof, &edge, assertion_of(&edge));
            pending.extend(proof.step(&invariant, &advice([true, !waits]))?);
        }
        conclude(&mut proof)
    });
    proof.expect_err("the volatile store is lost");
}
