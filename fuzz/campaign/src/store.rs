//! The SQLite file that holds all that a campaign knows.
//!
//! It keeps SQLite's rollback journal: a write-ahead log needs shared memory, which a cluster's
//! file system lacks.

use crate::CpuSeconds;
use crate::outcome::SeedOutcome;
use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, Row, params};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use vouch_driver::Error;

pub(crate) const FILE: &str = "campaign.sqlite";
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"vchc");
const VERSION: i32 = 1 + MIGRATIONS.len() as i32;

/// What makes each format of the one before. Add one with any change to the tables, to the JSON in
/// them or to the names that it may hold.
const MIGRATIONS: [&str; 1] = ["ALTER TABLE programs ADD COLUMN audit TEXT;"];

/// Format 1.
const TABLES: &str = "
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE programs (
        seed INTEGER PRIMARY KEY,
        generator TEXT NOT NULL,
        verdict TEXT NOT NULL,
        detail TEXT NOT NULL,
        interpreted INTEGER NOT NULL,
        proof_abandoned INTEGER NOT NULL,
        passes TEXT NOT NULL,
        opcodes TEXT NOT NULL,
        generator_seconds REAL NOT NULL,
        gcc_seconds REAL NOT NULL,
        qemu_seconds REAL NOT NULL,
        vouch_seconds REAL NOT NULL,
        finding TEXT,
        program TEXT
    );";

/// All that decides a seed's outcome, by name.
pub(crate) type CampaignSettings = BTreeMap<String, String>;

/// The setting that identifies vouch itself.
pub(crate) const BUILD: &str = "build of vouch";

/// Says how two campaigns differ, if they do.
pub(crate) fn difference(old: &CampaignSettings, new: &CampaignSettings) -> Option<String> {
    let show = |value: Option<&String>| {
        value
            .filter(|it| !it.is_empty())
            .map_or("none".into(), |it| format!("'{it}'"))
    };
    let mut names: Vec<_> = old
        .keys()
        .chain(new.keys())
        .filter(|&name| old.get(name) != new.get(name))
        .collect();
    names.sort();
    names.dedup();
    let lines = names.iter().map(|&name| {
        format!(
            "\n    {name}: {}, not {}",
            show(old.get(name)),
            show(new.get(name))
        )
    });
    Some(lines.collect::<String>()).filter(|lines| !lines.is_empty())
}

pub(crate) struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Store, Error> {
        if !folder.join(FILE).is_file() {
            return Err(Error::Usage(format!(
                "{} is not a campaign's folder: it has no {FILE}",
                folder.display()
            )));
        }
        // SQLite needs to write to undo what a killed campaign began, and makes do with reading
        // where it may not.
        Store::connect(folder, OpenFlags::SQLITE_OPEN_READ_WRITE)?.checked()
    }

    /// Whether the folder has a campaign's store. It is an error if another file has the store's
    /// name.
    pub fn is_in(folder: &Path) -> Result<bool, Error> {
        if folder.join(FILE).symlink_metadata().is_err() {
            return Ok(false);
        }
        let store = Store::connect(folder, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if store.is_blank()? {
            Ok(false)
        } else {
            store.checked().map(|_| true)
        }
    }

    /// As a campaign leaves it that is killed as it begins.
    fn is_blank(&self) -> Result<bool, Error> {
        // Reading first undoes a transaction that was cut short.
        Ok(self.number("SELECT count(*) FROM sqlite_master")? == 0
            && self.number("PRAGMA page_count")? == 0)
    }

    /// For writing, so a store of an older format is migrated.
    pub fn open_or_create(folder: &Path) -> Result<Store, Error> {
        let store = Store::connect(
            folder,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        )?;
        if store.is_blank()? {
            let stamp =
                format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;");
            store.execute(&format!("BEGIN; {TABLES} {stamp} COMMIT;"))?;
        }
        let store = store.checked()?;
        let format = store.number("PRAGMA user_version")?;
        for (next, migration) in (2..).zip(MIGRATIONS).filter(|&(next, _)| next > format) {
            store.execute(&format!(
                "BEGIN; {migration} PRAGMA user_version = {next}; COMMIT;"
            ))?;
        }
        Ok(store)
    }

    fn connect(folder: &Path, flags: OpenFlags) -> Result<Store, Error> {
        let path = folder.join(FILE);
        // A relative path could be taken for a URI.
        let absolute = std::path::absolute(&path).map_err(|cause| Error::io(&path, cause))?;
        let connection =
            Connection::open_with_flags(absolute, flags).map_err(|cause| failure(&path, cause))?;
        // Someone may be reading it.
        connection
            .busy_timeout(Duration::from_secs(600))
            .map_err(|cause| failure(&path, cause))?;
        Ok(Store { connection, path })
    }

    fn checked(self) -> Result<Store, Error> {
        let path = self.path.display();
        match (
            self.number("PRAGMA application_id")?,
            self.number("PRAGMA user_version")?,
        ) {
            (APPLICATION_ID, 1..=VERSION) => Ok(self),
            (APPLICATION_ID, version) if version > VERSION => Err(Error::Usage(format!(
                "{path} is in format {version}, and this vouch reads only up to format {VERSION}: use a newer vouch"
            ))),
            _ => Err(Error::Usage(format!("{path} is not a campaign's database"))),
        }
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        work(&self.connection).map_err(|cause| failure(&self.path, cause))
    }

    fn number(&self, query: &str) -> Result<i32, Error> {
        self.with(|connection| connection.query_row(query, [], |row| row.get(0)))
    }

    fn execute(&self, statements: &str) -> Result<(), Error> {
        self.with(|connection| connection.execute_batch(statements))
    }

    /// Keeps all that `work` writes, or none of it.
    pub fn atomically(&self, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let transaction = self
            .connection
            .unchecked_transaction()
            .map_err(|cause| failure(&self.path, cause))?;
        work()?;
        self.with(|_| transaction.commit())
    }

    /// Nothing until a program has been judged under them.
    pub fn settings(&self) -> Result<Option<CampaignSettings>, Error> {
        let read = |connection: &Connection| {
            let mut query = connection.prepare("SELECT name, value FROM settings")?;
            query.query_map([], |row| row.try_into())?.collect()
        };
        (self.number("SELECT EXISTS (SELECT 1 FROM programs)")? == 1)
            .then(|| self.with(read))
            .transpose()
    }

    pub fn set_settings(&self, settings: &CampaignSettings) -> Result<(), Error> {
        self.execute("DELETE FROM settings")?;
        let insert = |setting| {
            self.with(|it| it.execute("INSERT INTO settings VALUES (?, ?)", setting))
                .map(drop)
        };
        settings.iter().try_for_each(insert)
    }

    /// A seed keeps its first outcome, unless only the second has a finding.
    pub fn insert(&self, outcome: &SeedOutcome) -> Result<(), Error> {
        const INSERT: &str = "
            INSERT OR REPLACE INTO programs SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15
            WHERE NOT EXISTS (SELECT 1 FROM programs WHERE seed = ?1 AND (finding IS NOT NULL OR ?13 IS NULL))";
        let SeedOutcome {
            seed,
            generator,
            verdict,
            detail,
            interpreted,
            proof_abandoned,
            cpu,
            program,
            ..
        } = outcome;
        let generator = generator.to_string();
        let finding = outcome.finding.as_ref().map(to_json);
        let audit = outcome.audit.as_ref().map(to_json);
        let passes = to_json(&outcome.passes);
        let opcodes = outcome.opcodes.join(" ");
        #[rustfmt::skip]
        let row = params![
            seed, generator, verdict, detail, interpreted, proof_abandoned, passes, opcodes,
            cpu.generator, cpu.gcc, cpu.qemu, cpu.vouch, finding, program, audit,
        ];
        self.with(|connection| connection.prepare_cached(INSERT)?.execute(row))
            .map(drop)
    }

    /// In the order of the seeds.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(SeedOutcome) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let failed = |cause| failure(&self.path, cause);
        let mut query = self
            .connection
            .prepare("SELECT * FROM programs ORDER BY seed")
            .map_err(failed)?;
        query
            .query_map([], outcome)
            .map_err(failed)?
            .try_for_each(|outcome| visit(outcome.map_err(failed)?))
    }
}

fn failure(path: &Path, cause: rusqlite::Error) -> Error {
    Error::io(path, std::io::Error::other(cause))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it holds no map")
}

fn outcome(row: &Row) -> rusqlite::Result<SeedOutcome> {
    fn malformed(
        column: usize,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> rusqlite::Error {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(cause))
    }
    let text = |column: usize| row.get::<_, String>(column);
    let finding = row
        .get::<_, Option<String>>(12)?
        .map(|json| serde_json::from_str(&json));
    // A store that is only read keeps its format, and format 1 lacks the column.
    let audit = match row.get::<_, Option<String>>(14) {
        Err(rusqlite::Error::InvalidColumnIndex(_)) => None,
        audit => audit?.map(|json| serde_json::from_str(&json)),
    };
    Ok(SeedOutcome {
        seed: row.get(0)?,
        generator: text(1)?
            .parse()
            .map_err(|cause: strum::ParseError| malformed(1, cause))?,
        verdict: text(2)?,
        detail: text(3)?,
        interpreted: row.get(4)?,
        proof_abandoned: row.get(5)?,
        passes: serde_json::from_str(&text(6)?).map_err(|cause| malformed(6, cause))?,
        audit: audit.transpose().map_err(|cause| malformed(14, cause))?,
        opcodes: text(7)?.split_whitespace().map(Into::into).collect(),
        cpu: CpuSeconds {
            generator: row.get(8)?,
            gcc: row.get(9)?,
            qemu: row.get(10)?,
            vouch: row.get(11)?,
        },
        finding: finding.transpose().map_err(|cause| malformed(12, cause))?,
        program: row.get(13)?,
    })
}
