//! What a prover makes of a pass that it can neither prove nor refute.

use vouch_driver::{Settings, Source};
use vouch_faults::{Fault, injector};
use vouch_interp::Outcome;
use vouch_prove::{Cause, Prover, Report, Verdict};

/// Both faults make this loop endless, which no replay can refute.
fn build_with(fault: &str) -> (Report, Outcome) {
    let source = Source {
        path: "count.c".into(),
        bytes: b"int main(void) { int i = 0; while (i < 3) i++; return i; }".to_vec(),
        is_ir: false,
    };
    let settings = Settings {
        level: vouch_driver::Level::O2,
        editor: injector(&[Fault::named(fault).unwrap()]),
        ..Settings::default()
    };
    let mut module = source.translate(&settings).unwrap().result;
    let prover = Prover {
        undo_unknown: true,
        ..Prover::new().unwrap()
    };
    let report = prover
        .prove(&mut module, &settings.pipeline(), "count.c")
        .unwrap();
    let options = vouch_interp::Options {
        max_steps: 10_000,
        ..Default::default()
    };
    (report, vouch_interp::run(&[&module], &options).outcome)
}

#[test]
fn an_optional_pass_that_is_not_proved_is_undone_and_still_counts_as_unknown() {
    let (report, outcome) = build_with("optimistic-phi");
    assert!(report.output_is_proved() && !report.is_proved() && !report.is_refuted());
    assert_eq!(outcome, Outcome::Exited(3));
}

#[test]
fn a_required_pass_that_is_not_proved_leaves_the_output_unproved() {
    let (report, outcome) = build_with("missing-phi");
    assert!(!report.output_is_proved() && !report.is_refuted());
    assert_eq!(outcome, Outcome::OutOfSteps);
}

#[test]
fn an_unknown_carries_its_cause() {
    let (report, _) = build_with("missing-phi");
    let (_, result) = report.failures().next().unwrap();
    assert!(
        matches!(&result.verdict, Verdict::Unknown(unknown) if unknown.cause == Cause::Mismatch)
    );
}
