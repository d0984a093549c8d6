//! `vouch reduce`, `vouch triage`, `--cc` and the corpus of regressions.

use crate::{CORPUS, Folder, Ran, VOUCH};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use vouch_driver::{Settings, Source};
use vouch_reduce::Program;

/// It shows `lb-as-lbu`, among much that has nothing to do with it.
const BYTES: &str = r#"#include <stdio.h>
#include <stdint.h>
typedef struct point { int32_t x; int8_t bytes[2][2]; long unused; } point;
static point points[2] = {{1, {{1, 2}, {3, -4}}, 5}, {6, {{7, 8}, {9, 10}}, 11}};
static int sum(const point *p, int scale) {
    int total = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) total += scale * p->bytes[i][j];
    return total + p->x;
}
static unsigned factorial(unsigned n) { return n ? n * factorial(n - 1) : 1; }
int main(void) {
    printf("%u\n", factorial(5));
    printf("%d\n", sum(&points[0], 3) + sum(&points[1], 2));
    return 0;
}
"#;
const HALVES: &str = "unsigned short h = 65535; int main(void) { return h > 0; }\n";
const BOUND: &str = "int n = 3; int main(void) { return n <= 3; }\n";

fn column(report: &Value, key: &str) -> Value {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding[key].clone())
        .collect()
}

#[test]
fn printed_c_means_what_the_source_did() {
    let settings = Settings::default();
    let check = |path: &Path| {
        let source = Source::read(path).unwrap();
        let printed = Source {
            bytes: Program::read(&source, &settings).unwrap().print(),
            ..source.clone()
        };
        let [before, after] = [source, printed].map(|source| {
            let module = source
                .translate(&settings)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
                .result;
            let execution = vouch_interp::run(&[&module], &Default::default());
            (execution.outcome, execution.stdout)
        });
        assert_eq!(before, after, "{}", path.display());
    };
    let programs = vouch_diff::programs_in(&[Path::new(CORPUS).join("conformance")]).unwrap();
    let programs = programs
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"));
    vouch_driver::with_threads(Some(1), || programs.for_each(|path| check(path))).unwrap();
}

#[test]
fn a_reduction_is_small_defined_still_wrong_and_the_same_on_any_number_of_threads() {
    let folder = Folder::with(&[("bytes.c", BYTES)]);
    for (jobs, output) in [("1", "one.c"), ("3", "three.c")] {
        folder
            .vouch(&[
                "reduce",
                "-j",
                jobs,
                "--inject=lb-as-lbu",
                "bytes.c",
                "-o",
                output,
            ])
            .exits(0)
            .prints("in isel");
    }
    assert_eq!(folder.read("one.c"), folder.read("three.c"));
    assert!(
        folder.read("one.c").lines().count() <= 15,
        "{}",
        folder.read("one.c")
    );
    folder.vouch(&["diff", "one.c"]).exits(0);
    folder
        .vouch(&["diff", "--inject=lb-as-lbu", "one.c"])
        .exits(1)
        .prints("in isel");
}

#[test]
fn the_input_is_never_overwritten_and_must_fail() {
    let folder = Folder::with(&[("bound.c", BOUND)]);
    folder
        .vouch(&[
            "reduce",
            "--inject=sle-as-slt",
            "bound.c",
            "-o",
            "./bound.c",
        ])
        .exits(2)
        .complains("never overwritten");
    folder
        .vouch(&["reduce", "bound.c", "-o", "small.c"])
        .exits(2)
        .complains("the program passes");
    assert!(folder.read("bound.c") == BOUND && !folder.has("small.c"));
}

#[test]
fn ir_text_is_reduced() {
    let folder = Folder::with(&[("bytes.c", BYTES)]);
    folder.write(
        "bytes.vir",
        &folder
            .vouch(&["ir", "--after=dce", "bytes.c"])
            .exits(0)
            .stdout,
    );
    folder
        .vouch(&[
            "reduce",
            "--inject=lb-as-lbu",
            "bytes.vir",
            "-o",
            "small.vir",
        ])
        .exits(0);
    assert!(
        2 * folder.read("small.vir").lines().count() < folder.read("bytes.vir").lines().count()
    );
    folder
        .vouch(&["diff", "--inject=lb-as-lbu", "small.vir"])
        .exits(1)
        .prints("in isel");
}

#[test]
fn a_failure_that_only_the_proof_shows_is_reduced() {
    let folder = Folder::with(&[(
        "quiet.c",
        &BYTES
            .replace("-4", "4")
            .replace("static int sum", "int sum"),
    )]);
    folder
        .vouch(&["reduce", "--inject=lb-as-lbu", "quiet.c", "-o", "small.c"])
        .exits(0)
        .prints("refuted at -O2, in isel");
    assert!(
        folder.read("small.c").lines().count() <= 15,
        "{}",
        folder.read("small.c")
    );
    folder
        .vouch(&["validate", "--inject=lb-as-lbu", "small.c"])
        .exits(1);
}

#[test]
fn a_pass_that_makes_a_program_undefined_is_blamed_though_the_build_works() {
    let program =
        "unsigned a = 2000000000, spare = 5; int main(void) { spare++; return a * a == 0; }\n";
    let folder = Folder::with(&[("wrap.c", program)]);
    folder
        .vouch(&["diff", "--inject=unsigned-overflow", "wrap.c"])
        .exits(1)
        .prints("made the program undefined");
    folder
        .vouch(&[
            "reduce",
            "--inject=unsigned-overflow",
            "wrap.c",
            "-o",
            "small.c",
        ])
        .exits(0)
        .prints("in fold");
    folder.vouch(&["diff", "small.c"]).exits(0);
    assert!(!folder.read("small.c").contains("++"));
}

#[test]
fn the_script_for_cvise_quotes_its_words_and_tells_failing_from_passing() {
    let name = "it's $(touch planted).c";
    let folder = Folder::with(&[(name, BOUND)]);
    folder
        .vouch(&[
            "reduce",
            "--inject=sle-as-slt",
            "-DTEXT=`touch planted`",
            name,
            "--cvise-script",
            "test.sh",
        ])
        .exits(0);
    let script = || Ran::of(&mut folder.command("sh", &["test.sh"]));
    script().exits(0);
    folder.write(name, "int main(void) { return 0; }\n");
    script().exits(1);
    assert!(!folder.has("planted"));
}

#[test]
fn three_faults_make_three_findings_which_are_tracked_and_promoted() {
    let again = format!("/* A duplicate. */\n{BOUND}");
    let folder = Folder::with(&[
        ("in/a.c", BYTES),
        ("in/b.c", HALVES),
        ("in/c.c", BOUND),
        ("in/d.c", &again),
    ]);
    let report = folder
        .vouch(&[
            "triage",
            "--json",
            "--inject=lb-as-lbu,lhu-as-lh,sle-as-slt",
            "in",
        ])
        .exits(1)
        .json();
    assert_eq!([&report["programs"], &report["compared"]], [4, 4]);
    assert_eq!(column(&report, "id"), json!(["isel-1", "isel-2", "fold-1"]));
    assert_eq!(
        column(&report, "faults"),
        json!([["lb-as-lbu"], ["lhu-as-lh"], ["sle-as-slt"]])
    );
    assert_eq!(folder.read("vouch-triage/fold-1/program.c"), BOUND);
    assert_ne!(
        folder.read("vouch-triage/isel-1/reference.out"),
        folder.read("vouch-triage/isel-1/tested.out")
    );
    let text = folder.read("vouch-triage/fold-1/report.txt");
    let replay = format!(
        "\"$0\" {}",
        text.split_once("To see it again: vouch ").unwrap().1
    );
    Ran::of(&mut folder.command("sh", &["-c", &replay, VOUCH]))
        .exits(1)
        .prints("in fold");

    let report = folder
        .vouch(&["triage", "--json", "--inject=sle-as-slt", "in"])
        .exits(1)
        .json();
    assert_eq!(
        [column(&report, "id"), column(&report, "state")],
        [json!(["fold-1"]), json!(["still open"])]
    );
    assert_eq!(
        [&report["programs"], &report["findings"][0]["programs"]],
        [&json!(4), &json!(["in/c.c", "in/d.c"])]
    );
    assert_eq!(
        report["fixed"],
        json!(["vouch-triage/isel-1", "vouch-triage/isel-2"])
    );

    folder
        .vouch(&["triage", "--promote", "vouch-triage/fold-1"])
        .exits(0)
        .prints("corpus/regressions/fold-1");
    folder
        .vouch(&["triage", "--check", "corpus/regressions"])
        .exits(1)
        .prints("still open");
    folder
        .vouch(&["triage", "--check", "--no-inject", "corpus/regressions"])
        .exits(0)
        .prints("1 fixed");
}

#[test]
fn a_failure_that_needs_inlining_is_reproduced_by_proof() {
    let library = "static int less(int a, int b) { return a - b; }\nint f(int x, int y) { return less(x, y) + 1; }\n";
    let folder = Folder::with(&[("library.c", library)]);
    folder
        .vouch(&["triage", "--inject=swapped-arguments", "library.c"])
        .exits(1)
        .prints("inline-1: new: refuted");
}

#[test]
fn what_cannot_be_judged_is_never_good_and_is_skipped_by_a_bisection() {
    let folder = Folder::with(&[
        (
            "undefined.c",
            "int main(void) { volatile int zero = 0; return 1 / zero; }\n",
        ),
        ("invalid.c", "int main(void) { return x; }\n"),
    ]);
    for (file, status) in [("undefined.c", 3), ("invalid.c", 2), ("missing.c", 2)] {
        folder.vouch(&["triage", file]).exits(status);
        folder.vouch(&["triage", "--check", file]).exits(125);
    }
}

#[test]
fn artifacts_are_read_as_their_targets_read_them() {
    let folder = Folder::with(&[
        ("artifacts/front_end/crash-1", BOUND),
        ("artifacts/front_end/crash-2", "int ((("),
        ("artifacts/ir_parser/crash-3", "vouch_ir 1\nfunction"),
        ("artifacts/c_passes/crash-4", ""),
    ]);
    let report = folder
        .vouch(&["triage", "--check", "--json", "artifacts"])
        .exits(0)
        .json();
    assert_eq!([&report["programs"], &report["compared"]], [4, 4]);
    folder
        .vouch(&["triage", "--inject=sle-as-slt", "artifacts/front_end"])
        .exits(1)
        .prints("fold-1: new");
}

/// gcc, with every `lb` of its assembly turned into `lbu`.
const BAD_GCC: &str = r#"#!/bin/sh
set -e
[ "$1" != --version ] || exit 0
for output; do :; done
riscv64-linux-gnu-gcc "$@" -S
sed 's/^\tlb\t/\tlbu\t/' "$output" >"$output.s"
exec riscv64-linux-gnu-gcc "$output.s" -o "$output"
"#;

#[test]
fn a_bug_planted_in_another_compiler_is_found_and_reduced() {
    let folder = Folder::with(&[("my cc", BAD_GCC), ("bytes.c", BYTES), ("bound.c", BOUND)]);
    std::fs::set_permissions(
        folder.path().join("my cc"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    folder
        .vouch(&["diff", "--cc", "riscv64-linux-gnu-gcc -pipe", "bound.c"])
        .exits(0);
    folder
        .vouch(&["diff", "--cc", "no-such-compiler", "bound.c"])
        .exits(2)
        .complains("no program");
    let report = folder
        .vouch(&[
            "triage",
            "--json",
            "-O2",
            "--cc",
            "'./my cc'",
            "bytes.c",
            "bound.c",
        ])
        .exits(1)
        .json();
    assert_eq!(
        [column(&report, "kind"), column(&report, "pass")],
        [json!(["wrong-result"]), json!([null])]
    );
    let reduced = report["findings"][0]["reduced"].as_str().unwrap();
    assert!(
        folder.read(reduced).lines().count() <= 20,
        "{}",
        folder.read(reduced)
    );
    folder.vouch(&["diff", reduced]).exits(0);
    folder
        .vouch(&["triage", "--check", "vouch-triage"])
        .exits(1)
        .prints("still open");
}

#[test]
fn a_failure_that_preprocessing_hides_is_reduced_as_text() {
    let picky = "for word; do case $word in *.c) ! grep -q boom \"$word\" || exit 1; esac; done\n\
                 exec riscv64-linux-gnu-gcc \"$@\"\n";
    let folder = Folder::with(&[
        ("picky.sh", picky),
        ("loud.c", "int spare;\n// boom\nint main() {}\n"),
    ]);
    folder
        .vouch(&[
            "reduce",
            "-O0",
            "--cc",
            "sh picky.sh",
            "loud.c",
            "-o",
            "small.c",
        ])
        .exits(0)
        .prints("build-failed");
    assert!(folder.read("small.c").contains("boom") && !folder.read("small.c").contains("spare"));
}

#[test]
fn every_regression_passes_and_fails_again_with_its_fault() {
    let folder = Folder::with(&[]);
    let corpus = format!("{CORPUS}/regressions");
    let report = folder
        .vouch(&["triage", "--check", "--json", "--no-inject", &corpus])
        .exits(0)
        .json();
    assert!(
        report["programs"] != 0 && report["fixed"].as_array().unwrap().len() == report["programs"],
        "{report}"
    );
    for entry in std::fs::read_dir(&corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if !vouch_finding::Record::read(&entry.join(vouch_finding::Record::FILE))
            .unwrap()
            .faults
            .is_empty()
        {
            folder
                .vouch(&["triage", "--check", entry.to_str().unwrap()])
                .exits(1)
                .prints("1 still open");
        }
    }
}
