//! The table `bugs`.

use super::{Json, Store, parsed};
use crate::Bug;
use rusqlite::{Row, params};
use vouch_driver::Error;
use vouch_triage::Dossier;

impl Store {
    /// In the order in which they were found.
    pub fn bugs(&self) -> Result<Vec<Bug>, Error> {
        self.all(
            "SELECT * FROM bugs ORDER BY first_night, length(name), name",
            [],
            read,
        )
    }

    /// Adds or changes a bug. Its note stays if that is the later one, since a user may write one at any time.
    pub fn put_bug(&self, bug: &Bug) -> Result<(), Error> {
        const PUT: &str = "
            INSERT OR REPLACE INTO bugs SELECT ?1, ?2, ?3, ?4, ?5, ?6,
                iif(old.noted > ?8, old.note, ?7), max(coalesce(old.noted, 0), ?8), ?9, ?10,
                CAST(?11 AS TEXT), CAST(?12 AS TEXT), CAST(?13 AS TEXT), CAST(?14 AS TEXT), ?15
            FROM (SELECT 1) LEFT JOIN bugs AS old ON old.id = ?1";
        let Dossier {
            record,
            is_ir,
            original,
            reduced,
            outputs,
            versions,
        } = &bug.dossier;
        #[rustfmt::skip]
        let row = params![
            bug.id, bug.name, bug.state.to_string(), bug.first_night, bug.since_night, bug.updated, bug.note, bug.noted,
            Json(record), is_ir, original, reduced, outputs[0], outputs[1], versions,
        ];
        self.change(PUT, row).map(drop)
    }

    /// Gives a bug a note, or takes it away, and changes nothing else.
    pub fn set_note(&self, bug: i64, note: Option<&str>) -> Result<(), Error> {
        self.change(
            "UPDATE bugs SET note = ?, noted = ? WHERE id = ?",
            params![note, super::now(), bug],
        )
        .map(drop)
    }
}

fn read(row: &Row) -> rusqlite::Result<Bug> {
    let bytes =
        |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes_or_null()?.map(Vec::from));
    Ok(Bug {
        id: row.get("id")?,
        name: row.get("name")?,
        state: parsed(row.get("state")?)?,
        first_night: row.get("first_night")?,
        since_night: row.get("since_night")?,
        updated: row.get("updated")?,
        note: row.get("note")?,
        noted: row.get("noted")?,
        dossier: Dossier {
            record: row.get::<_, Json<_>>("finding")?.0,
            is_ir: row.get("is_ir")?,
            original: bytes("original")?.unwrap_or_default(),
            reduced: bytes("reduced")?.unwrap_or_default(),
            outputs: [bytes("reference_output")?, bytes("tested_output")?],
            versions: row.get("versions")?,
        },
    })
}
