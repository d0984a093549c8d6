//! Each folder of `corpus/pairs` is a rewrite, and its name says whether it is right.

use crate::{CORPUS, Folder};

fn each_exits(prefix: &str, status: i32) {
    let folders = std::fs::read_dir(format!("{CORPUS}/pairs")).unwrap().map(|entry| entry.unwrap());
    let pairs: Vec<_> = folders.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).collect();
    assert!(pairs.len() >= 15);
    for pair in pairs {
        let [before, after] = ["before.c", "after.c"].map(|name| pair.path().join(name).display().to_string());
        Folder::with(&[]).vouch(&["validate", &before, "--against", &after]).exits(status);
    }
}

#[test]
fn right_rewrites_are_proved() {
    each_exits("right_", 0);
}

#[test]
fn wrong_rewrites_are_refuted() {
    each_exits("wrong_", 1);
}
