//! Whatever steps a search states in an audit, Z3 must not confirm a false one.

use crate::{advice, assertion_of, enter, with_model};
use vouch_ir::{EntityRef, Symbol};
use vouch_kernel::{
    Answer, Audit, Axioms, Build, Context, Encoding, FactSet, Goal, Kind, Object, Patience,
    Pointer, Proof, Term, Verbatim,
};
use vouch_rules::{RuleSet, Tier};

/// Whether the audit of a trivial proof confirms the step that `state` makes.
fn confirms(encoding: Encoding, state: impl FnOnce(&mut Verbatim, Pointer) -> Goal) -> bool {
    with_model(["return 0"; 2], true, |model, cutsets| {
        let rules = RuleSet::new(model, Tier::Standard);
        let (mut proof, entry) = Proof::new(model, cutsets, rules, None).unwrap();
        let invariant = enter(&mut proof, &entry, assertion_of(&entry));
        assert!(
            proof
                .step(&invariant, &advice([true; 2]))
                .unwrap()
                .is_empty()
        );
        let mut audit: Audit<RuleSet> = proof.finish().unwrap();
        let anywhere = audit.anywhere();
        let goal = state(&mut audit.terms(), anywhere);
        let step = audit.add_step(FactSet::default(), goal);
        let context = Context {
            axioms: Axioms::All,
            encoding,
            ..Context::default()
        };
        audit.ask(step, &context, Patience::Short, |_, _| false) == Answer::Unsatisfiable
    })
}

fn start_of(terms: &mut Verbatim, name: &str) -> Pointer {
    let symbols = &terms.objects.globals.symbols;
    let index = symbols.values().position(|it| it.name == name).unwrap();
    let object = Object::Global(Symbol::new(index));
    Pointer {
        tag: terms.tag(object),
        address: terms.base(object),
    }
}

#[test]
fn constant_data_has_one_value_whatever_is_written() {
    let reads = |value: u64| {
        confirms(Encoding::Bits, |terms, _| {
            let table = start_of(terms, "table");
            let zeros = terms.zeros(0);
            let byte = terms.load(zeros, table, 1);
            Goal::Equal(byte, terms.constant(8, value))
        })
    };
    assert_eq!([0, 1, 2].map(reads), [false, true, false]);
}

#[test]
fn a_permission_does_not_follow_from_nothing() {
    assert!(!confirms(Encoding::Bits, |terms, anywhere| {
        let pointer = terms.advance(anywhere, 1);
        let one = terms.constant(64, 1);
        Goal::Holds(terms.accessible(true, one, pointer, one))
    }));
}

#[test]
fn an_ill_typed_term_has_no_value() {
    let sum_is_minus_one = |width: u32| {
        confirms(Encoding::Integers, |terms, _| {
            let operands = [255, 0].map(|it| terms.constant(8, it));
            let sum = terms.verbatim(Kind::Add, width, &operands);
            Goal::Equal(sum, terms.constant(width, u64::MAX))
        })
    };
    assert_eq!([8, 16].map(sum_is_minus_one), [true, false]);
    assert!(!confirms(Encoding::Integers, |terms, _| {
        let half = terms.fresh(64);
        let pair = terms.pair(half, half);
        Goal::Fails(terms.verbatim(Kind::Eq, 1, &[pair, pair]))
    }));
}

#[test]
fn an_alignment_is_no_condition_on_values() {
    let equals = |other: fn(&mut Verbatim, Term, Term) -> Term| {
        confirms(Encoding::Bits, |terms, anywhere| {
            let aligned = terms.verbatim(Kind::Aligned(2), 1, &[anywhere.address]);
            Goal::Equal(aligned, other(terms, aligned, anywhere.address))
        })
    };
    assert!(equals(|terms, _, address| {
        let next = terms.offset(address, 4);
        terms.verbatim(Kind::Aligned(2), 1, &[next])
    }));
    assert!(!equals(|terms, aligned, _| terms
        .as_alignment(aligned)
        .unwrap()));
}
