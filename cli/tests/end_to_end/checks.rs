//! Who checks the checker: named faults, random corruption and a second solver.

use crate::{CORPUS, Folder, Ran, VICTIMS, strike};
use vouch_driver::{PASSES, Pass, Run};
use vouch_faults::FAULTS;

fn corrupt(max_size: u32, flags: &[&str]) -> serde_json::Value {
    let max_size = format!("--max-size={max_size}");
    let folders = ["conformance", "examples", "faults"].map(|name| format!("{CORPUS}/{name}"));
    let args = [
        &["corrupt", "--json", "-w", "--budget=10000", &max_size],
        flags,
        &folders.each_ref().map(String::as_str),
    ]
    .concat();
    Folder::with(&[]).vouch(&args).exits(0).json()
}

#[test]
fn every_pass_has_a_fault_and_every_fault_is_refuted_in_its_pass() {
    assert!(
        FAULTS.len() >= 30
            && PASSES
                .iter()
                .all(|pass| FAULTS.iter().any(|fault| fault.pass == pass.name))
    );
    for fault in FAULTS.iter() {
        let ran = strike(fault.name, &["validate", "--pass", fault.pass]);
        ran.prints(&format!("refuted: {} on ", fault.pass))
            .prints("input:  ");
    }
}

#[test]
fn no_later_pass_is_refuted_for_the_garbage_that_a_fault_left() {
    let report = strike("temporary-across-call", &["validate", "--json"]).json();
    let refuted = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["verdict"] == "refuted");
    assert!(
        refuted
            .map(|result| &result["pass"])
            .all(|pass| pass == "regalloc"),
        "{report}"
    );
}

#[test]
fn no_fault_is_proved_where_it_changes_behaviour() {
    let report = corrupt(50, &["--named"]);
    assert_eq!(report["total"]["proved_and_told_apart"], 0);
    assert!(
        report["kinds"].as_object().unwrap().len() >= 30
            && report["total"]["told_apart"].as_u64() > Some(100),
        "{report}"
    );
}

#[test]
fn no_corruption_is_proved_where_it_changes_behaviour() {
    let every_pass = ["-march=rv64gc_zba_zbb_zbs", "-fstack-protector-strong"];
    let report = corrupt(50, &[&every_pass[..], &["--seeds", "0..300"]].concat());
    let total = |key: &str| report["total"][key].as_u64().unwrap();
    assert_eq!([total("trials"), total("proved_and_told_apart")], [300, 0]);
    assert!(
        total("proved") > 25 && total("told_apart") > 150 && (1..50).contains(&total("ill_formed")),
        "{report}"
    );
    let changes_functions = |pass: &&&Pass| !matches!(pass.run, Run::Removal(_));
    assert_eq!(
        report["passes"].as_object().unwrap().len(),
        PASSES.iter().filter(changes_functions).count()
    );
}

/// Only in larger functions does a proof skip the code that a pass left alone.
#[test]
fn no_corruption_of_a_larger_function_is_proved_where_it_changes_behaviour() {
    let total = &corrupt(300, &["--seeds", "300..400"])["total"];
    assert_eq!(total["proved_and_told_apart"], 0);
    assert!(total["told_apart"].as_u64() > Some(30), "{total}");
}

#[test]
fn a_build_plants_no_fault() {
    let folder = Folder::with(&[]);
    folder
        .vouch(&["cc", "--inject", "swap", "-c", VICTIMS])
        .exits(2)
        .complains("plants no faults");
    folder.vouchcc(&["--inject=swap", "-c", VICTIMS]).exits(1);
    assert!(!folder.has("victims.o"));
}

#[test]
fn cvc5_answers_the_queries_as_z3_did() {
    let folder = Folder::with(&[]);
    folder
        .vouch(&[
            "validate",
            "--emit-smt",
            "queries",
            "--inject",
            "divuw-as-divw",
            VICTIMS,
        ])
        .exits(1);
    for pair in [
        "right_guarded_do_while",
        "right_not_equal_bound",
        "right_table",
    ] {
        let [before, after] =
            ["before", "after"].map(|name| format!("{CORPUS}/pairs/{pair}/{name}.c"));
        folder
            .vouch(&[
                "validate",
                "--emit-smt",
                "queries",
                &before,
                "--against",
                &after,
            ])
            .exits(0);
    }
    let mut confirmed = 0;
    for entry in std::fs::read_dir(folder.path().join("queries")).unwrap() {
        let path = entry.unwrap().path().display().to_string();
        // cvc5 fails if its answer contradicts the script's status.
        let answer = Ran::of(&mut folder.command("cvc5", &["--rlimit=200000", &path]))
            .exits(0)
            .stdout;
        confirmed +=
            usize::from(answer == "unsat\n" && folder.read(&path).contains(":status unsat"));
    }
    assert!(confirmed >= 3, "{confirmed}");
}
