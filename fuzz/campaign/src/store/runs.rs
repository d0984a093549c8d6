//! The table `runs`: a row for each start of the command.

use super::{Json, Store, parsed};
use crate::Totals;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use vouch_driver::Error;

/// One start of the command.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub id: i64,
    /// It counts from 1. A run that takes up an unfinished one has the same, as do the shards of one night.
    pub night: u32,
    /// In milliseconds since 1970. Formats 1 and 2 kept no date.
    pub started: Option<i64>,
    pub ended: Option<i64>,
    pub ending: Ending,
    /// That of the compiler under test.
    pub build: String,
    /// Whether no other build has come since, so that its verdicts stand.
    pub is_current: bool,
    pub shard: String,
    /// The shard's seeds from the first up to the second have been tested, though their rows may be gone.
    pub first_seed: u64,
    pub folded_below: u64,
    /// The sum of those of its programs that no longer count by their rows.
    pub folded: Totals,
    /// What the probes found the compilers to lack.
    pub lacks: Vec<String>,
    pub news: News,
}

/// How a run came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Ending {
    /// It has not, unless it was killed.
    Running,
    /// Its seeds or its time ran out, or it stopped at its first finding.
    Finished,
    /// By Ctrl-C or `SIGTERM`.
    Interrupted,
    /// The next run found that it had not recorded an end.
    Killed,
    /// By an error, such as a full disk.
    Failed,
    /// It is from before endings were kept.
    Unrecorded,
}

/// The bugs whose states a run changed, by their keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct News {
    pub new: BTreeSet<i64>,
    pub fixed: BTreeSet<i64>,
    pub regressed: BTreeSet<i64>,
}

impl Store {
    /// From the earliest.
    pub fn runs(&self) -> Result<Vec<Run>, Error> {
        self.all("SELECT * FROM runs ORDER BY night, started, id", [], read)
    }

    pub fn put_run(&self, run: &Run) -> Result<(), Error> {
        #[rustfmt::skip]
        let row = params![
            run.id, run.night, run.started, run.ended, run.ending.to_string(), run.build, run.is_current, run.shard,
            run.first_seed, run.folded_below, Json(&run.folded), Json(&run.lacks), Json(&run.news),
        ];
        self.change(
            "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )
        .map(drop)
    }

    /// Changes the run that has this key.
    pub fn update_run(&self, id: i64, change: impl FnOnce(&mut Run)) -> Result<(), Error> {
        let mut run = self.with(|connection| {
            connection.query_row("SELECT * FROM runs WHERE id = ?", [id], read)
        })?;
        change(&mut run);
        self.put_run(&run)
    }
}

fn read(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        night: row.get("night")?,
        started: row.get("started")?,
        ended: row.get("ended")?,
        ending: parsed(row.get("ending")?)?,
        build: row.get("build")?,
        is_current: row.get("is_current")?,
        shard: row.get("shard")?,
        first_seed: row.get("first_seed")?,
        folded_below: row.get("folded_below")?,
        folded: row.get::<_, Json<_>>("folded")?.0,
        lacks: row.get::<_, Json<_>>("lacks")?.0,
        news: row.get::<_, Json<_>>("news")?.0,
    })
}
