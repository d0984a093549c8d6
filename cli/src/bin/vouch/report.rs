//! Printing that several commands share.

use crate::Status;
use std::io::{self, Write};
use vouch_driver::Error;
use vouch_prove::PassCounts;

/// Prints the result and passes the status on, which a reader that leaves early does not change.
pub fn print(text: &str, status: Status) -> Result<Status, Error> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("standard output", cause))
        }
        _ => Ok(status),
    }
}

/// `1 program`, or `2 programs`.
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn indented(detail: &str) -> String {
    detail.lines().map(|line| format!("    {line}\n")).collect()
}

/// The verdicts of each pass. Without any pass it is empty.
pub fn pass_table<'a>(passes: impl Iterator<Item = (&'a str, PassCounts)>) -> String {
    let row = |pass: &str, cells: [String; 4]| {
        let cells = cells.map(|cell| format!("{cell:>9}")).concat();
        format!("{pass:<14}{cells}\n")
    };
    let mut rows = String::new();
    for (pass, counts) in passes {
        let counts = [
            counts.changed,
            counts.proved,
            counts.unknown,
            counts.refuted,
        ];
        rows += &row(pass, counts.map(|count| count.to_string()));
    }
    if rows.is_empty() {
        return rows;
    }
    let columns = ["changed", "proved", "unknown", "refuted"];
    row("pass", columns.map(String::from)) + &rows
}
