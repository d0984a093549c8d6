//! What a prover makes of a pass that it can neither prove nor refute.

use vouch_driver::{Level, Pipeline, Settings, Source};
use vouch_faults::{Fault, injector};
use vouch_interp::Outcome;
use vouch_ir::Module;
use vouch_prove::{Cause, Error, Prover, Remedy, Report, Verdict};

type Prove = fn(&Prover, &mut Module, &Pipeline) -> Result<Report, Error>;

const EACH_PASS: Prove = |prover, module, pipeline| prover.prove(module, pipeline, "count.c");
const IN_BATCHES: Prove =
    |prover, module, pipeline| prover.prove_output(module, pipeline, "count.c");

/// The faults of these tests make this loop endless, which no replay can refute.
fn build_with(fault: &str, prove: Prove) -> (Report, Outcome) {
    let source = Source {
        path: "count.c".into(),
        bytes: b"int main(void) { int i = 0; while (i < 3) i++; return i; }".to_vec(),
        is_ir: false,
    };
    let settings = Settings {
        level: Level::O2,
        editor: injector(&[Fault::named(fault).unwrap()]),
        ..Settings::default()
    };
    let mut module = source.translate(&settings).unwrap().result;
    let prover = Prover::new().unwrap();
    let report = prove(&prover, &mut module, &settings.pipeline()).unwrap();
    let options = vouch_interp::Options {
        max_steps: 10_000,
        ..Default::default()
    };
    (report, vouch_interp::run(&[&module], &options).outcome)
}

fn remedies(report: &Report) -> Vec<(&'static str, Option<Remedy>)> {
    report
        .failures()
        .map(|(_, result)| (result.pass, result.remedy))
        .collect()
}

#[test]
fn an_optional_pass_that_is_not_proved_is_undone_and_still_counts_as_unknown() {
    let (report, outcome) = build_with("optimistic-phi", IN_BATCHES);
    assert!(report.output_is_proved() && !report.is_proved() && !report.is_refuted());
    assert_eq!(remedies(&report), [("constprop", Some(Remedy::Undone))]);
    assert_eq!(outcome, Outcome::Exited(3));
}

#[test]
fn a_required_pass_that_is_not_proved_gives_way_to_the_plainest_translation() {
    let (report, outcome) = build_with("missing-phi", IN_BATCHES);
    assert!(report.output_is_proved() && !report.is_proved() && report.is_complete());
    assert_eq!(remedies(&report)[0].1, Some(Remedy::PlainTranslation));
    assert_eq!(outcome, Outcome::Exited(3));
}

#[test]
fn a_proof_of_each_pass_mends_nothing() {
    for fault in ["optimistic-phi", "missing-phi"] {
        let (report, outcome) = build_with(fault, EACH_PASS);
        assert!(!report.output_is_proved() && !report.is_refuted());
        assert_eq!(outcome, Outcome::OutOfSteps);
    }
}

#[test]
fn an_unknown_carries_its_cause() {
    let (report, _) = build_with("missing-phi", EACH_PASS);
    let (_, result) = report.failures().next().unwrap();
    let Verdict::Unknown(unknown) = &result.verdict else {
        panic!("{result:?}");
    };
    assert_eq!(unknown.cause, Cause::Mismatch);
}
