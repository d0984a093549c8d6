//! Right rewrites must be proved, and wrong ones must not.

mod back_end;
mod modules;
mod optimisations;
mod passes;
mod thorough;
mod wrong_proofs;

use vouch_ir::{Witness, text};
use vouch_kernel::{Cause, Options, Outcome};

const DECLARATIONS: &str = "vouch_ir 1
extern function @call
extern function @other
extern function @weak weak
data @g size 4 align 4
data @h size 16 align 8
data @fixed size 4 align 4 constant = [0: i32 7]
data @replaceable size 4 align 4 constant weak = [0: i32 7]
";

fn prove_with(old: &str, new: &str, witness: impl Fn(&vouch_ir::Function) -> Witness) -> Outcome {
    let parse = |body: &str| {
        text::parse_module(format!("{DECLARATIONS}{body}\n").as_bytes())
            .unwrap_or_else(|error| panic!("{error} in\n{body}"))
    };
    let old = parse(old);
    let new = parse(new);
    let options = Options {
        budget: 1_000_000,
        is_audited: true,
        ..Options::default()
    };
    let versions = [&old.functions[0], &new.functions[0]];
    vouch_kernel::validate(&old.globals, versions, &options, |it| {
        vouch_search::prove(it, &witness(versions[1]))
    })
}

fn prove(old: &str, new: &str) -> Outcome {
    prove_with(old, new, |_| Witness::default())
}

/// `text` with each pattern, which must be there, replaced.
fn edit(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "no `{from}` in\n{text}");
        text.replace(from, to)
    })
}

#[track_caller]
fn assert_proved(old: &str, new: &str) {
    let outcome = prove(old, new);
    assert!(outcome.is_proved(), "{outcome:?}");
}

/// The step must fail on its merits, and not because the test's IR is ill-formed.
#[track_caller]
fn assert_rejected(old: &str, new: &str, step: &str) {
    match prove(old, new) {
        Outcome::Unknown(failure)
            if failure.cause == Cause::Mismatch && failure.step.contains(step) => {}
        outcome => panic!("expected a failure at `{step}`, got {outcome:?}"),
    }
}
