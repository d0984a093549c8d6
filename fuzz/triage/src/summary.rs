//! What a run of triage found.

use std::path::PathBuf;
use vouch_finding::Record;

/// Whether a bug was known before this run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum BugState {
    /// No earlier finding fails in its way.
    New,
    /// An earlier finding does.
    #[strum(serialize = "still open")]
    Open,
}

/// A group of programs that fail alike.
pub struct Bug {
    /// The name of its folder, or the path of its smallest program if it has none.
    pub id: String,
    /// Whether it is new.
    pub state: BugState,
    /// How its reduced program fails, or else its smallest.
    pub record: Record,
    /// The reduced program. A new bug has none if nothing was to be written.
    pub reduced: Option<PathBuf>,
    /// The files and folders that show it, the one that was reduced first.
    pub programs: Vec<PathBuf>,
    /// Those that have all its traits, but were not reduced.
    pub presumed: Vec<PathBuf>,
}

/// The result of one run.
#[derive(Default)]
pub struct TriageSummary {
    /// How many were tried. Earlier findings count only if there is nothing else.
    pub programs: usize,
    /// Those of them on which there is a verdict.
    pub compared: usize,
    /// One for each group of programs that fail.
    pub bugs: Vec<Bug>,
    /// The folders of the earlier findings that no longer fail.
    pub fixed: Vec<PathBuf>,
    /// The programs on which there is no verdict, and why.
    pub unknown: Vec<(PathBuf, String)>,
    /// The inputs that are not programs, and the message that refused each.
    pub invalid: Vec<(PathBuf, String)>,
}
