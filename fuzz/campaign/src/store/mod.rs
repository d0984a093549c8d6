//! The SQLite file that holds all that a campaign knows.
//!
//! It keeps SQLite's rollback journal: a write-ahead log needs shared memory, which a cluster's
//! file system lacks.

mod bugs;
mod programs;
mod runs;
mod schema;

pub(crate) use programs::{Membership, ProgramKey};
pub(crate) use runs::{Ending, News, Run};

use crate::plan::CampaignSettings;
use rusqlite::backup::Backup;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior};
use schema::{APPLICATION_ID, MIGRATIONS, TABLES, VERSION};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use vouch_driver::Error;
use vouch_finding::CAMPAIGN_STORE as FILE;

pub(crate) struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// The campaign's store as it is, in any format.
    fn open(folder: &Path) -> Result<Store, Error> {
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
        store.checked()?.migrated()
    }

    /// For reading, or for a change that a running campaign can bear. A store of an older format is
    /// left as it is, and a private copy of it is migrated.
    pub fn open_existing(folder: &Path) -> Result<Store, Error> {
        let store = Store::open(folder)?;
        if store.number("PRAGMA user_version")? == VERSION {
            return Ok(store);
        }
        // With no name, it is a temporary file that SQLite removes.
        let mut copy = Connection::open("").map_err(|cause| failure(&store.path, cause))?;
        store.with(|original| {
            Backup::new(original, &mut copy)?.run_to_completion(i32::MAX, Duration::ZERO, None)
        })?;
        Store {
            connection: copy,
            ..store
        }
        .migrated()
    }

    fn migrated(self) -> Result<Store, Error> {
        let format = self.number("PRAGMA user_version")?;
        for (next, migration) in (2..).zip(MIGRATIONS).filter(|&(next, _)| next > format) {
            self.execute(&format!(
                "BEGIN; {migration} PRAGMA user_version = {next}; COMMIT;"
            ))?;
        }
        Ok(self)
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

    /// Runs one statement that changes the store, and says how many rows it changed.
    fn change(&self, statement: &str, params: impl Params) -> Result<usize, Error> {
        self.with(|connection| connection.prepare_cached(statement)?.execute(params))
    }

    /// Gives each row of a query to `visit`, as `read` makes it out.
    fn each<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let failed = |cause| failure(&self.path, cause);
        let mut query = self.connection.prepare_cached(query).map_err(failed)?;
        let mut rows = query.query_map(params, read).map_err(failed)?;
        rows.try_for_each(|row| visit(row.map_err(failed)?))
    }

    fn all<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        self.with(|connection| {
            connection
                .prepare_cached(query)?
                .query_map(params, read)?
                .collect()
        })
    }

    /// Keeps all that `work` writes, or none of it.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        // Taking the lock at once lets it wait for another writer, where a reader that wrote later could not.
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        let transaction = transaction.map_err(|cause| failure(&self.path, cause))?;
        let result = work()?;
        self.with(|_| transaction.commit()).map(|()| result)
    }

    /// Nothing until a program has been judged under them.
    pub fn settings(&self) -> Result<Option<CampaignSettings>, Error> {
        let has_programs = self.number("SELECT EXISTS (SELECT 1 FROM programs)")? == 1;
        let settings = self.all(
            "SELECT name, value FROM settings WHERE value != ''",
            [],
            |row| row.try_into(),
        )?;
        Ok(has_programs.then(|| settings.into_iter().collect()))
    }

    pub fn set_settings(&self, settings: &CampaignSettings) -> Result<(), Error> {
        self.execute("DELETE FROM settings")?;
        let insert = |setting| {
            self.change("INSERT INTO settings VALUES (?, ?)", setting)
                .map(drop)
        };
        settings.iter().try_for_each(insert)
    }
}

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// A key that no other campaign has, so that any two can be merged.
pub(crate) fn fresh_id() -> i64 {
    let mut rng = fastrand::Rng::with_seed(
        fastrand::u64(..) ^ now() as u64 ^ u64::from(std::process::id()) << 44,
    );
    rng.i64(1..1 << 53)
}

fn failure(path: &Path, cause: rusqlite::Error) -> Error {
    Error::io(path, std::io::Error::other(cause))
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(serde_json::to_string(&self.0)
            .expect("every key is a string")
            .into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Json<T>> {
        serde_json::from_str(value.as_str()?)
            .map(Json)
            .map_err(FromSqlError::other)
    }
}

/// A column that holds a name.
fn parsed<T: std::str::FromStr<Err = strum::ParseError>>(name: String) -> rusqlite::Result<T> {
    name.parse()
        .map_err(|cause| FromSqlError::other(cause).into())
}
