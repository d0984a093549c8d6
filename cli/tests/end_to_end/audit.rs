//! The audit, and what `vouch validate` shows of its work.

use crate::{CORPUS, Folder, VICTIMS};
use serde_json::json;

const CALLS: &str = "static int twice(int x) { int two = 2; return x / (unsigned)two; }
int caller(int x) { return twice(x) + 1; }
int apart(int a, int b) { int seven = 7; return a * seven + b; }
unsigned quotient(unsigned a, unsigned b) { return a / b; }
";

fn scaled_sum() -> String {
    format!("{CORPUS}/examples/scaled_sum.c")
}

#[test]
fn validate_and_explain_audit_unless_told_not_to_and_cc_only_if_told_to() {
    let folder = Folder::with(&[("a.c", CALLS)]);
    let audit = &folder.vouch(&["validate", "--json", "a.c"]).exits(0).json()["audit"];
    let lemmas = audit["lemmas"].as_u64().unwrap();
    assert!(lemmas > 20);
    assert_eq!(
        *audit,
        json!({"lemmas": lemmas, "confirmed": lemmas, "undecided": 0, "contradicted": 0})
    );
    let unaudited = folder
        .vouch(&["validate", "--json", "--no-audit", "a.c"])
        .exits(0)
        .json();
    assert_eq!(unaudited["audit"]["lemmas"], 0);
    let confirmed = format!("Z3 confirmed {lemmas} of {lemmas} lemmas");
    folder
        .vouch(&["explain", "a.c", "-o", "a.html"])
        .exits(0)
        .prints(&confirmed);
    folder
        .vouch(&["explain", "--no-audit", "a.c", "-o", "a.html"])
        .exits(0)
        .prints("not audited");
    folder
        .vouch(&["cc", "--audit", "-O2", "-S", "a.c"])
        .exits(0)
        .complains("Z3 confirmed");
    assert_eq!(
        folder.vouch(&["cc", "-O2", "-S", "a.c"]).exits(0).stderr,
        ""
    );
}

#[test]
fn one_pass_names_what_it_changed_and_ends_with_what_z3_checked() {
    let folder = Folder::with(&[("a.c", CALLS)]);
    let ran = folder
        .vouch(&["validate", "--pass", "copyprop,fold", "a.c"])
        .exits(0);
    let ran = ran.prints("a.c:3: proved: copyprop on apart\n");
    assert!(!ran.stdout.contains("fold on quotient"));
    assert!(
        ran.stdout
            .lines()
            .last()
            .unwrap()
            .starts_with("Z3 confirmed")
    );
}

#[test]
fn the_lemmas_are_written_as_scripts() {
    let folder = Folder::with(&[]);
    folder
        .vouch(&[
            "validate",
            "--pass=constprop",
            "--emit-smt=q",
            &scaled_sum(),
        ])
        .exits(0);
    let scripts = folder.contents();
    let lemmas = scripts
        .iter()
        .filter(|(path, _)| path.to_string_lossy().starts_with("q/lemma-"));
    assert!(
        lemmas
            .filter(|(_, text)| text.contains(":status unsat"))
            .count()
            > 5
    );
}

#[test]
fn verbose_shows_the_diff_the_invariant_and_the_obligations() {
    let folder = Folder::with(&[]);
    let [before, after] =
        ["before", "after"].map(|name| format!("{CORPUS}/pairs/right_guarded_do_while/{name}.c"));
    folder
        .vouch(&["validate", "-v", &before, "--against", &after])
        .exits(0)
        .prints("the rewrite on ")
        .prints("invariant of the loop at")
        .prints("the result is the same");
    // A change that is not proved has a diff and no proof.
    let args = [
        "validate",
        "-v",
        "--pass=isel",
        "--function=quotient",
        "--inject=divuw-as-divw",
        VICTIMS,
    ];
    let refuted = folder
        .vouch(&args)
        .exits(1)
        .prints("isel:1 on quotient:\n    @@");
    assert!(!refuted.stdout.contains("obligations"));
    folder
        .vouch(&["validate", "-v", "--json", VICTIMS])
        .exits(2);
}

#[test]
fn a_run_is_picked_by_its_number() {
    let folder = Folder::with(&[]);
    let file = &scaled_sum();
    let ir = |flag: &str| {
        folder
            .vouch(&["ir", "--function=scaled_sum", flag, file])
            .exits(0)
            .stdout
    };
    assert!(ir("--before=constprop").contains("%step"));
    assert_eq!(ir("--before=constprop"), ir("--before=constprop:1"));
    assert!(!ir("--after=constprop:1").contains("%step"));
    assert_eq!(ir("--after=fold:4"), ir("--after=fold"));
    assert_ne!(ir("--after=fold:1"), ir("--after=fold"));
    let changed = |pass: &str| {
        let report = folder
            .vouch(&["validate", "--json", "--function=scaled_sum", pass, file])
            .exits(0)
            .json();
        report["passes"]["constprop"]["changed"].clone()
    };
    assert_eq!(
        [changed("--pass=constprop:1"), changed("--pass=constprop:2")],
        [1, 0]
    );
    folder
        .vouch(&["validate", "--pass=constprop:2", file])
        .prints("through constprop:2; no other run was checked");
    folder
        .vouch(&["validate", "--pass=constprop:99", file])
        .exits(2)
        .complains("the last run is constprop:");
    folder
        .vouch(&["ir", "--before=constprop:0", file])
        .exits(2)
        .complains("count from 1");
}

#[test]
fn one_function_costs_its_own_proofs_and_those_of_what_it_inlines() {
    let folder = Folder::with(&[("a.c", CALLS), ("b.c", CALLS.lines().nth(2).unwrap())]);
    let lemmas = |args: &[&str]| {
        let report = folder
            .vouch(&[&["validate", "--json"], args].concat())
            .exits(0)
            .json();
        assert_eq!(report["functions_proved"], 1);
        report["audit"]["lemmas"].clone()
    };
    assert_eq!(lemmas(&["--function=apart", "a.c"]), lemmas(&["b.c"]));
    assert!(lemmas(&["--function=caller", "a.c"]).as_u64() > Some(0));
    folder
        .vouch(&["validate", "--function=twice", "--pass=isel", "a.c"])
        .exits(2)
        .complains("no verdict of its own");
}

#[test]
fn a_folder_stands_for_the_programs_under_it() {
    let folder = Folder::with(&[
        ("src/a.c", CALLS),
        ("src/deep/b.c", "int b(void) { return 1; }"),
        ("src/notes.txt", "?"),
        ("empty/notes.txt", "?"),
    ]);
    folder
        .vouch(&["validate", "src"])
        .exits(0)
        .prints("5 of 5 functions proved");
    folder
        .vouch(&["validate", "--function=b", "src"])
        .exits(0)
        .prints("1 of 1 function proved");
    folder
        .vouch(&["validate", "empty"])
        .exits(2)
        .complains("holds no .c or .vir file");
}

#[test]
fn a_copy_of_constant_data_reads_what_a_load_does() {
    let file = format!("{CORPUS}/run/copy_of_constant_data.c");
    let report = Folder::with(&[])
        .vouch(&["validate", "--json", &file])
        .exits(0)
        .json();
    assert_eq!(report["audit"]["confirmed"], report["audit"]["lemmas"]);
}
