//! Which failures are taken for one bug, and how the folder of that bug is named.

use std::path::{Path, PathBuf};
use vouch_finding::Record;
use vouch_reduce::gist;

/// What the failures of one group share. A wrong result, a hang and a failed proof in one pass are
/// taken for one bug.
#[derive(PartialEq, Eq)]
pub struct BugKey {
    pass: Option<String>,
    faults: Vec<String>,
    is_ours: bool,
    message: Option<String>,
}

impl BugKey {
    pub fn of(record: &Record) -> BugKey {
        let message = record.kind.is_of_build().then(|| gist(&record.detail));
        BugKey {
            pass: record.pass.clone(),
            faults: record.faults.clone(),
            is_ours: record.cc.is_none(),
            message,
        }
    }
}

/// The first folder named after the finding's pass, or else its kind, that is new or may be used
/// again.
pub fn numbered(parent: &Path, record: &Record, is_reusable: impl Fn(&Path) -> bool) -> PathBuf {
    let stem = record
        .pass
        .clone()
        .unwrap_or_else(|| record.kind.to_string())
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let mut folders = (1u64..).map(|number| parent.join(format!("{stem}-{number}")));
    folders
        .find(|folder| folder.symlink_metadata().is_err() || is_reusable(folder))
        .expect("the numbers do not end")
}
