//! Each folder of `corpus/pairs` is a rewrite, and its name says whether it is right. Those in `unsettled` may be unknown.

use crate::{CORPUS, Folder};

const PROVED: i32 = 0;
const REFUTED: i32 = 1;
const ILL_FORMED: i32 = 2;
const UNKNOWN: i32 = 3;

fn each_exits(folder: &str, prefix: &str, statuses: &[i32]) {
    let folders = std::fs::read_dir(format!("{CORPUS}/{folder}"))
        .unwrap()
        .map(|entry| entry.unwrap());
    let pairs: Vec<_> = folders
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .collect();
    assert!(pairs.len() >= 5);
    for pair in pairs {
        let extension = if pair.path().join("before.c").exists() {
            "c"
        } else {
            "vir"
        };
        let [before, after] =
            ["before", "after"].map(|name| format!("{}/{name}.{extension}", pair.path().display()));
        let ran = Folder::with(&[]).vouch(&["validate", &before, "--against", &after]);
        assert!(
            ran.status.is_some_and(|status| statuses.contains(&status)),
            "{before}: {ran:?}"
        );
    }
}

#[test]
fn right_rewrites_are_proved() {
    each_exits("pairs", "right_", &[PROVED]);
}

#[test]
fn wrong_rewrites_are_refuted() {
    each_exits("pairs", "wrong_", &[REFUTED]);
}

#[test]
fn no_hard_rewrite_gets_a_false_verdict() {
    each_exits("pairs/unsettled", "right_", &[PROVED, UNKNOWN]);
    each_exits("pairs/unsettled", "wrong_", &[REFUTED, UNKNOWN]);
}

/// No defined run need tell these apart, and the verifier refuses some.
#[test]
fn no_rewrite_that_loses_hardening_is_proved() {
    each_exits("unhardened", "wrong_", &[REFUTED, ILL_FORMED, UNKNOWN]);
}
