//! The table `programs`: a row for each seed of each run.
//!
//! A folder that is used for months would grow without bound. So old rows are *folded*: their counts
//! go into their run's, and the row goes too unless it keeps a program.

use super::{Json, Store, parsed};
use crate::generator::Recipe;
use crate::outcome::{GENERATOR_FAILED, SeedOutcome};
use crate::{CpuSeconds, Totals};
use rusqlite::{Row, params};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use vouch_driver::Error;
use vouch_finding::Record;

/// How many of the latest rows are never folded.
const KEPT_ROWS: i64 = 20_000;

/// Names a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProgramKey {
    pub run: i64,
    pub seed: u64,
}

/// How a failing program stands to the bugs. Until it is sorted it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Membership {
    /// It shows its bug.
    Certain,
    /// It has all the traits of its bug, and is not reduced.
    Presumed,
    /// It failed with an earlier build, and no longer does.
    Gone,
}

/// What a row says of a failure, without the program.
#[derive(Clone, Debug)]
pub(crate) struct StoredFailure {
    pub key: ProgramKey,
    pub folder: String,
    pub record: Record,
    /// Of the program, in bytes.
    pub size: usize,
    pub bug: Option<i64>,
    pub membership: Option<Membership>,
    /// Whether its run is of the present build.
    pub is_current: bool,
}

/// One of a bug's programs.
pub(crate) struct Member {
    pub seed: u64,
    pub folder: String,
    pub membership: Membership,
}

impl Store {
    /// Adds a row, and gives the name of its folder if it keeps a program.
    pub fn insert(&self, run: i64, outcome: &SeedOutcome) -> Result<Option<String>, Error> {
        const INSERT: &str = "
            INSERT INTO programs
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT), ?, ?, ?, ?, ?, ?, ?, 0, NULL, NULL)";
        let SeedOutcome { recipe, cpu, .. } = outcome;
        let folder = outcome
            .program
            .as_ref()
            .map(|_| self.free_folder(recipe))
            .transpose()?;
        #[rustfmt::skip]
        let row = params![
            recipe.seed, recipe.generator.to_string(), outcome.verdict, outcome.detail, outcome.interpreted,
            outcome.proof_abandoned, Json(&outcome.passes), outcome.opcodes.join(" "), cpu.generator, cpu.gcc, cpu.qemu,
            cpu.vouch, outcome.finding.as_ref().map(Json), outcome.program, outcome.audit.as_ref().map(Json), run,
            recipe.origin, recipe.features.join(" "), recipe.flags.join(" "), outcome.rules.join(" "), folder,
        ];
        self.change(INSERT, row).map(|_| folder)
    }

    /// A seed that fails again with another build gets a number after its name.
    fn free_folder(&self, recipe: &Recipe) -> Result<String, Error> {
        let taken: Vec<String> = self.all(
            "SELECT folder FROM programs WHERE seed = ? AND folder IS NOT NULL",
            [recipe.seed],
            |row| row.get(0),
        )?;
        let plain = format!("{}-{}", recipe.generator, recipe.seed);
        let numbered = (2u64..).map(|number| format!("{plain}.{number}"));
        let mut names = [plain.clone()].into_iter().chain(numbered);
        Ok(names
            .find(|name| !taken.contains(name))
            .expect("the numbers do not end"))
    }

    /// Those of the seeds that have a row: of any run, or only of the present build's.
    pub fn seeds_among(
        &self,
        seeds: &Range<u64>,
        only_current: bool,
    ) -> Result<HashSet<u64>, Error> {
        const SEEDS: &str = "
            SELECT seed FROM programs JOIN runs ON run = id WHERE seed >= ? AND seed < ? AND (is_current OR NOT ?)";
        Ok(self
            .all(
                SEEDS,
                params![seeds.start, seeds.end, only_current],
                |row| row.get(0),
            )?
            .into_iter()
            .collect())
    }

    /// The sum of each run's rows that are not folded.
    pub fn unfolded_totals(&self) -> Result<BTreeMap<i64, Totals>, Error> {
        let mut sums: BTreeMap<i64, Totals> = BTreeMap::new();
        let read = |row: &Row| Ok((row.get("run")?, outcome(row)?));
        self.each(
            "SELECT * FROM programs WHERE NOT is_folded",
            [],
            read,
            |(run, outcome)| {
                *sums.entry(run).or_default() += Totals::of(outcome);
                Ok(())
            },
        )?;
        Ok(sums)
    }

    /// Folds the old rows. Of the run in hand, only those below `open_from` may go, since a seed
    /// there has yet to be stored. What an earlier format held is never folded.
    pub fn fold(&self, in_hand: i64, open_from: u64) -> Result<(), Error> {
        const OLD: &str = "
            NOT is_folded AND rowid <= (SELECT max(rowid) FROM programs) - ?1 AND (run != ?2 OR seed < ?3)
            AND run IN (SELECT id FROM runs WHERE started IS NOT NULL)";
        let params = (KEPT_ROWS, in_hand, open_from);
        let mut sums: BTreeMap<i64, (Totals, u64)> = BTreeMap::new();
        let read = |row: &Row| Ok((row.get("run")?, outcome(row)?));
        self.each(
            &format!("SELECT * FROM programs WHERE {OLD}"),
            params,
            read,
            |(run, outcome): (i64, SeedOutcome)| {
                let (totals, below) = sums.entry(run).or_default();
                *below = (outcome.recipe.seed + 1).max(*below);
                *totals += Totals::of(outcome);
                Ok(())
            },
        )?;
        for (run, (totals, below)) in sums {
            self.update_run(run, |run| {
                run.folded += totals;
                run.folded_below = run.folded_below.max(below);
            })?;
        }
        self.change(
            &format!("UPDATE programs SET is_folded = 1 WHERE program IS NOT NULL AND {OLD}"),
            params,
        )?;
        self.change(&format!("DELETE FROM programs WHERE {OLD}"), params)
            .map(drop)
    }

    /// Gives `visit` each row of the present build that keeps a program, with the name of its folder.
    pub fn each_kept(
        &self,
        mut visit: impl FnMut(&str, &SeedOutcome) -> Result<(), Error>,
    ) -> Result<(), Error> {
        const KEPT: &str = "SELECT * FROM programs WHERE folder IS NOT NULL AND run IN (SELECT id FROM runs WHERE is_current)";
        let read = |row: &Row| Ok((row.get::<_, String>("folder")?, outcome(row)?));
        self.each(KEPT, [], read, |(folder, outcome)| visit(&folder, &outcome))
    }

    /// The failures of the present build, and the earlier ones that have yet to be settled, by seed.
    pub fn open_failures(&self) -> Result<Vec<StoredFailure>, Error> {
        const OPEN: &str = "
            SELECT run, seed, folder, finding, length(program) AS size, bug, membership, is_current
            FROM programs JOIN runs ON run = id
            WHERE finding IS NOT NULL AND (is_current OR membership IS NULL OR membership = 'presumed') ORDER BY seed";
        self.all(OPEN, [], |row| {
            Ok(StoredFailure {
                key: ProgramKey {
                    run: row.get("run")?,
                    seed: row.get("seed")?,
                },
                folder: row.get("folder")?,
                record: row.get::<_, Json<_>>("finding")?.0,
                size: row.get("size")?,
                bug: row.get("bug")?,
                membership: row
                    .get::<_, Option<String>>("membership")?
                    .map(parsed)
                    .transpose()?,
                is_current: row.get("is_current")?,
            })
        })
    }

    /// A bug's programs, of every run. The one that was reduced comes first, and the presumed ones last.
    pub fn members(&self, bug: i64, reduced_seed: Option<u64>) -> Result<Vec<Member>, Error> {
        const MEMBERS: &str = "
            SELECT seed, folder, membership FROM programs WHERE finding IS NOT NULL AND bug = ? AND membership IS NOT NULL
            ORDER BY seed IS NOT ?, membership, seed, folder";
        self.all(MEMBERS, params![bug, reduced_seed], |row| {
            Ok(Member {
                seed: row.get(0)?,
                folder: row.get(1)?,
                membership: parsed(row.get(2)?)?,
            })
        })
    }

    /// The record and the text of a failing program.
    pub fn failing_program(&self, key: ProgramKey) -> Result<(Record, Vec<u8>), Error> {
        const PROGRAM: &str = "SELECT finding, program FROM programs WHERE run = ? AND seed = ?";
        let read = |row: &Row| {
            Ok((
                row.get::<_, Json<_>>(0)?.0,
                row.get_ref(1)?.as_bytes()?.into(),
            ))
        };
        self.with(|connection| connection.query_row(PROGRAM, (key.run, key.seed), read))
    }

    pub fn assign(
        &self,
        key: ProgramKey,
        bug: Option<i64>,
        membership: Option<Membership>,
    ) -> Result<(), Error> {
        const ASSIGN: &str =
            "UPDATE programs SET bug = coalesce(?, bug), membership = ? WHERE run = ? AND seed = ?";
        self.change(
            ASSIGN,
            params![bug, membership.map(|it| it.to_string()), key.run, key.seed],
        )
        .map(drop)
    }

    /// Leaves the bug's programs to be sorted again, since it may have hidden another in any of them.
    pub fn release_members(&self, bug: i64) -> Result<(), Error> {
        const RELEASE: &str = "UPDATE programs SET membership = NULL WHERE finding IS NOT NULL AND bug = ? AND membership != 'gone'";
        self.change(RELEASE, [bug]).map(drop)
    }

    /// Takes in the rows of one of another store's runs. `bugs` gives our key for each of its bugs.
    ///
    /// With one build a seed counts once: it keeps its first outcome, unless only the second has a finding.
    pub fn copy_programs(
        &self,
        other: &Store,
        run: &super::Run,
        bugs: &BTreeMap<i64, i64>,
    ) -> Result<(), Error> {
        const RIVALS: &str =
            "seed = ?1 AND run != ?2 AND run IN (SELECT id FROM runs WHERE is_current)";
        const SAME_BUILD: &str =
            "(SELECT build FROM runs WHERE id = run) = (SELECT build FROM runs WHERE id = ?2)";
        let read = |row: &Row| {
            let membership = row
                .get::<_, Option<String>>("membership")?
                .map(parsed)
                .transpose()?;
            Ok((
                outcome(row)?,
                row.get::<_, bool>("is_folded")?,
                row.get::<_, Option<i64>>("bug")?,
                membership,
            ))
        };
        other.each(
            "SELECT * FROM programs WHERE run = ? ORDER BY rowid",
            [run.id],
            read,
            |(outcome, is_folded, bug, membership)| {
                let key = ProgramKey {
                    run: run.id,
                    seed: outcome.recipe.seed,
                };
                let exists = |condition: &str| {
                    let rows = self.all(
                        &format!("SELECT 1 FROM programs WHERE {condition}"),
                        (key.seed, key.run),
                        |_| Ok(()),
                    )?;
                    Ok::<_, Error>(!rows.is_empty())
                };
                if run.is_current && outcome.finding.is_some() {
                    self.change(
                        &format!("DELETE FROM programs WHERE {RIVALS} AND finding IS NULL"),
                        (key.seed, key.run),
                    )?;
                }
                if !exists("seed = ?1 AND run = ?2")? {
                    let rivals = match outcome.finding {
                        Some(_) => format!("{RIVALS} AND {SAME_BUILD}"),
                        None => RIVALS.into(),
                    };
                    if run.is_current && exists(&rivals)? {
                        return Ok(());
                    }
                    self.insert(run.id, &outcome)?;
                }
                self.change(
                    "UPDATE programs SET is_folded = ? WHERE run = ? AND seed = ?",
                    (is_folded, key.run, key.seed),
                )?;
                match membership {
                    Some(_) => {
                        self.assign(key, bug.and_then(|bug| bugs.get(&bug).copied()), membership)
                    }
                    None => Ok(()),
                }
            },
        )
    }

    /// Drops the present build's rows for which there was no program, since the generator may have been mended.
    pub fn forget_ungenerated(&self) -> Result<(), Error> {
        const FORGET: &str = "DELETE FROM programs WHERE verdict = ? AND run IN (SELECT id FROM runs WHERE is_current)";
        self.change(FORGET, [GENERATOR_FAILED]).map(drop)
    }

    /// Drops the run's rows that keep no program.
    pub fn forget_passing(&self, run: i64) -> Result<(), Error> {
        self.change(
            "DELETE FROM programs WHERE run = ? AND program IS NULL",
            [run],
        )
        .map(drop)
    }
}

fn outcome(row: &Row) -> rusqlite::Result<SeedOutcome> {
    let words = |column| {
        Ok::<_, rusqlite::Error>(
            row.get_ref(column)?
                .as_str()?
                .split_whitespace()
                .map(Into::into)
                .collect(),
        )
    };
    Ok(SeedOutcome {
        recipe: Recipe {
            seed: row.get("seed")?,
            generator: parsed(row.get("generator")?)?,
            origin: row.get("origin")?,
            features: words("features")?,
            flags: words("flags")?,
        },
        verdict: row.get("verdict")?,
        detail: row.get("detail")?,
        interpreted: row.get("interpreted")?,
        proof_abandoned: row.get("proof_abandoned")?,
        passes: row.get::<_, Json<_>>("passes")?.0,
        rules: words("rules")?,
        audit: row.get::<_, Option<Json<_>>>("audit")?.map(|it| it.0),
        opcodes: words("opcodes")?,
        cpu: CpuSeconds {
            generator: row.get("generator_seconds")?,
            gcc: row.get("gcc_seconds")?,
            qemu: row.get("qemu_seconds")?,
            vouch: row.get("vouch_seconds")?,
        },
        finding: row.get::<_, Option<Json<_>>>("finding")?.map(|it| it.0),
        program: row.get_ref("program")?.as_bytes_or_null()?.map(Vec::from),
    })
}
