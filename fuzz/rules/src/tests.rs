//! Seeded cases of every subject. `VOUCH_RULE_SCALE=100` runs a hundred times as many.

use crate::subjects::Subject::{self, *};
use crate::{Conclusions, Mode, check, run};
use arbitrary::Unstructured;
use vouch_generate::{Dice, seed_bytes};

/// Runs so many cases of each subject. Each of the `expected` conclusions must be reached at least
/// so often, or the cases have stopped testing it.
fn assert_sound(mode: Mode, cases: &[(Subject, u64)], expected: &[(&str, u64)]) {
    let scale = std::env::var("VOUCH_RULE_SCALE").map_or(1, |it| it.parse().unwrap());
    let mut reached = Conclusions::new();
    for &(subject, count) in cases {
        for seed in 0..count * scale {
            let input = seed_bytes(seed << 8 | (subject as u64) << 2 | mode as u64);
            let conclusions = run(subject, mode, Dice::new(&mut Unstructured::new(&input)))
                .unwrap_or_else(|it| panic!("{subject:?}, seed {seed}: {}", it.0));
            for (name, count) in conclusions {
                *reached.entry(name).or_default() += count;
            }
        }
    }
    for &(name, least) in expected {
        let count = reached.get(name).copied().unwrap_or(0);
        assert!(count >= least, "too few of `{name}`: {reached:#?}");
    }
}

#[test]
fn conclusions_about_integers_are_true() {
    let cases = [
        (Operators, 1500),
        (Ranges, 10000),
        (Orders, 6000),
        (Equalities, 4000),
        (Wiring, 2000),
        (Chains, 1500),
    ];
    assert_sound(
        Mode::RulesAlone,
        &cases,
        &[
            ("ranges", 2000),
            ("intervals", 2000),
            ("congruence", 500),
            ("known bits", 5000),
            ("wiring", 200),
            ("sums", 5),
            ("simplify", 20000),
            ("Contradiction", 400),
            ("Rules at tier 3", 2000),
            ("SmallQueries at tier 0", 800),
            ("AllQueries at tier 0", 800),
        ],
    );
}

#[test]
fn the_diagrams_are_right_on_extreme_operands() {
    assert_sound(
        Mode::RulesAlone,
        &[(Circuits, 200)],
        &[("lowering for the solver", 1500)],
    );
}

#[test]
fn conclusions_about_memory_are_true() {
    let cases = [(Objects, 1500), (Memories, 6000), (Definitions, 5000)];
    assert_sound(
        Mode::RulesAlone,
        &cases,
        &[
            ("memories", 2000),
            ("Equal of memories", 500),
            ("choices and definitions", 100),
            ("lower", 800),
            ("restate a load", 100),
            ("restate a write", 300),
        ],
    );
}

#[test]
fn nothing_is_permitted_that_the_old_version_has_not_done() {
    let cases = [(Permissions, 6000), (Alignments, 1500), (Precedents, 2000)];
    assert_sound(
        Mode::RulesAlone,
        &cases,
        &[
            ("permissions", 2000),
            ("Holds of an alignment", 150),
            ("Holds of a precedent", 400),
        ],
    );
}

#[test]
fn restated_terms_keep_their_values() {
    let cases = [(Addresses, 2000), (Extensions, 2000), (Divisions, 10000)];
    assert_sound(
        Mode::RulesAlone,
        &cases,
        &[
            ("restate a division", 800),
            ("restate a value", 100),
            ("restate an address", 1000),
        ],
    );
}

#[test]
fn the_solver_is_asked_rightly_about_values() {
    let cases = [
        (Ranges, 120),
        (Orders, 100),
        (Equalities, 250),
        (Wiring, 100),
        (Chains, 200),
        (Addresses, 500),
        (Extensions, 300),
    ];
    assert_sound(
        Mode::WithSolver,
        &cases,
        &[
            ("lowering for the solver", 25),
            ("AllQueries at tier 3", 20),
            ("SmallQueries at tier 1", 20),
        ],
    );
}

#[test]
fn the_solver_is_asked_rightly_about_memory() {
    let cases = [
        (Objects, 200),
        (Memories, 100),
        (Definitions, 60),
        (Permissions, 1200),
        (Alignments, 150),
        (Precedents, 500),
    ];
    assert_sound(
        Mode::WithSolver,
        &cases,
        &[
            ("lowering for the solver", 3),
            ("memories", 40),
            ("permissions", 200),
            ("AllQueries at tier 3", 30),
        ],
    );
}

#[test]
fn the_axioms_and_the_encodings_lose_no_solution() {
    let cases = [
        (Operators, 50),
        (Ranges, 10),
        (Objects, 15),
        (Memories, 15),
        (Permissions, 60),
        (Alignments, 10),
        (Precedents, 10),
    ];
    assert_sound(
        Mode::Audited,
        &cases,
        &[
            ("Satisfiable in Bits", 150),
            ("Satisfiable in Integers", 150),
        ],
    );
}

#[test]
fn any_bytes_make_a_case() {
    let cut = (0..200).map(|length| seed_bytes(length as u64)[..length].to_vec());
    let uniform = (0..=255).step_by(5).map(|byte| vec![byte; 1000]);
    for input in cut.chain(uniform) {
        check(&input).unwrap_or_else(|it| panic!("{input:?}: {}", it.0));
    }
}
