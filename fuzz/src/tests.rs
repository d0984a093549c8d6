//! The fuzz targets on seeded inputs: they find nothing, unless a fault is planted.

use super::{Failure, FuzzTarget, check, check_with, passes};
use vouch_driver::Source;
use vouch_faults::Fault;
use vouch_generate::{Features, c_from_seed, ir_from_seed, seed_bytes};

fn assert_clean(target: FuzzTarget, input: &[u8], case: &str) {
    if let Some(Failure(finding)) = check(target, input) {
        panic!("{target} on {case}: {finding}");
    }
}

fn generated_c(input: &[u8]) -> Source {
    Source {
        path: "generated.c".into(),
        bytes: FuzzTarget::CPasses.program(input).unwrap().text,
        is_ir: false,
    }
}

/// Whether one of the first programs behaves otherwise with the fault.
fn is_noticed(fault: &str, source: impl Fn(u64) -> Source) -> bool {
    let faults = [Fault::named(fault).unwrap()];
    (0..200).any(|seed| passes::interpret(&source(seed), &faults).is_err())
}

#[test]
fn seeded_c_is_defined_ends_and_survives_the_passes() {
    for seed in 0..100 {
        passes::interpret(&generated_c(&seed_bytes(seed)), &[])
            .unwrap_or_else(|it| panic!("seed {seed}: {it:?}"));
    }
}

#[test]
fn the_generators_are_total() {
    let cut = [0, 1, 10, 50, 100, 200, 400, 800]
        .map(|length| seed_bytes(length as u64)[..length].to_vec());
    let uniform = [1, 0x55, 0x80, 0xfe, 0xff].map(|byte| vec![byte; 1500]);
    for (index, input) in cut.iter().chain(&uniform).enumerate() {
        passes::interpret(&generated_c(input), &[])
            .unwrap_or_else(|it| panic!("input {index}: {it:?}"));
        assert_clean(FuzzTarget::IrPasses, input, &format!("input {index}"));
    }
}

#[test]
fn generated_programs_leave_every_target_clean() {
    for seed in 0..4 {
        let case = format!("seed {seed}");
        assert_clean(
            FuzzTarget::FrontEnd,
            c_from_seed(seed, Features::all()).as_bytes(),
            &case,
        );
        assert_clean(FuzzTarget::IrParser, ir_from_seed(seed).as_bytes(), &case);
        for target in [
            FuzzTarget::CPasses,
            FuzzTarget::IrPasses,
            FuzzTarget::Soundness,
            FuzzTarget::Rules,
        ] {
            assert_clean(target, &seed_bytes(seed), &case);
        }
    }
}

#[test]
fn damaged_text_leaves_the_readers_clean() {
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let decisions = &seed_bytes(seed)[..200];
        for (reader, writer) in [
            (FuzzTarget::FrontEnd, FuzzTarget::CPasses),
            (FuzzTarget::IrParser, FuzzTarget::IrPasses),
        ] {
            let mut text = writer.program(decisions).unwrap().text;
            let from = rng.usize(..text.len());
            let to = rng.usize(..text.len());
            text[to] = if rng.bool() { text[from] } else { rng.u8(..) };
            assert_clean(reader, &text, &format!("seed {seed}"));
        }
    }
}

#[test]
fn generated_c_shows_the_faults_that_csmith_misses() {
    for fault in [
        "divuw-as-divw",
        "sltu-as-slt",
        "forgotten-nan",
        "short-jump-table",
        "swap",
        "fadd-zero",
    ] {
        assert!(
            is_noticed(fault, |seed| generated_c(&seed_bytes(seed))),
            "{fault}"
        );
    }
}

#[test]
fn generated_ir_shows_a_fault() {
    let source = |seed| Source {
        path: "generated.vir".into(),
        bytes: ir_from_seed(seed).into(),
        is_ir: true,
    };
    assert!(is_noticed("sraw-as-srlw", source));
}

#[test]
fn the_proof_shows_a_fault_that_no_run_does() {
    let faults = [Fault::named("unsigned-overflow").unwrap()];
    let finding =
        (0..20).find_map(|seed| check_with(FuzzTarget::CPasses, &seed_bytes(seed), &faults));
    assert!(finding.is_some_and(|Failure(finding)| finding.contains("fold on")));
}

#[test]
fn an_artifact_gives_the_program_that_its_target_ran() {
    let program = |target: &str, input: &[u8]| {
        let program = target.parse::<FuzzTarget>().ok()?.program(input)?;
        Some((program.text, program.is_ir))
    };
    assert_eq!(
        program("c_passes", &seed_bytes(1)),
        Some((c_from_seed(1, Features::all()).into(), false))
    );
    assert_eq!(
        program("ir_passes", &seed_bytes(1)),
        Some((ir_from_seed(1).into(), true))
    );
    assert_eq!(program("front_end", b"\xff"), Some((vec![0xff], false)));
    assert_eq!(program("rules", b""), None);
    assert_eq!(program("unheard_of", b""), None);
}
