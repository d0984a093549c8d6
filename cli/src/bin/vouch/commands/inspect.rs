//! `vouch inspect`.

use crate::Status;
use crate::report::{self, count};
use clap::Args;
use serde_json::{Value, json};
use std::path::PathBuf;
use vouch_driver::Error;
use vouch_record::{Inspected, Listed, Standing};

#[derive(Args)]
pub struct InspectArgs {
    /// Objects, archives, executables or shared libraries
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// With the name that a report gives it.
type Named = (String, Inspected);

pub fn inspect(args: &InspectArgs) -> Result<Status, Error> {
    let mut all = Vec::new();
    for path in &args.files {
        let file = path.display();
        let unreadable = |why| Error::Usage(format!("{file}: {why}"));
        for inspected in vouch_record::inspect(path).map_err(unreadable)? {
            let member = inspected.member.as_ref().map(|name| format!("({name})"));
            all.push((format!("{file}{}", member.unwrap_or_default()), inspected));
        }
    }
    let (total, proved) = counts(&all);
    let has_problems = all.iter().any(|(_, it)| !it.problems.is_empty());
    let render = if args.json { to_json } else { to_text };
    report::print(
        &render(&all),
        Status::of(false, proved < total || has_problems),
    )
}

/// The functions, and those of them that are proved.
fn counts(all: &[Named]) -> (usize, usize) {
    let functions = all.iter().flat_map(|(_, inspected)| &inspected.functions);
    let proved = functions
        .clone()
        .filter(|it| it.standing == Standing::Proved);
    (functions.count(), proved.count())
}

fn to_text(all: &[Named]) -> String {
    // A name in a file may hold any character.
    let shown = |name: &str| name.replace(char::is_control, "?");
    let mut text = String::new();
    for (file, inspected) in all {
        text += &format!("{}:\n", shown(file));
        for function in &inspected.functions {
            let is_proved = function.standing == Standing::Proved;
            let verdict = if is_proved { "proved" } else { "not proved" };
            let remarks = remarks(function).join("; ");
            let remarks = if remarks.is_empty() {
                remarks
            } else {
                format!(": {remarks}")
            };
            text += &shown(&format!("  {verdict:<10}  {}{remarks}", function.name));
            text += "\n";
        }
        for problem in &inspected.problems {
            text += &format!("  {problem}\n");
        }
    }
    let (total, proved) = counts(all);
    text + &format!(
        "{proved} of {} proved, by a record that is not a signature: anyone could have written it\n",
        count(total, "function")
    )
}

fn remarks(function: &Listed) -> Vec<String> {
    let why = match function.standing {
        Standing::Proved => None,
        Standing::Waived => Some("waived by --allow-unknown"),
        Standing::Unconfirmed => {
            Some("a record lists it, but which code is its own cannot be told")
        }
        Standing::Changed => Some("changed since it was recorded, or replaced by another"),
        Standing::Unrecorded => Some("no record; it is assembly, or vouch cc did not compile it"),
    };
    let mut remarks = Vec::from_iter(why.map(String::from));
    if let Some((account, is_audited)) = &function.recorded {
        remarks.extend(
            account
                .unknown
                .iter()
                .map(|pass| format!("{pass} is unknown")),
        );
        remarks.extend(
            account
                .undone
                .iter()
                .map(|pass| format!("{pass} was undone")),
        );
        let facts = [
            (account.plainest, "its plainest translation"),
            (account.assembly, "but for its inline assembly"),
            (*is_audited, "audited"),
        ];
        remarks.extend(facts.iter().filter(|fact| fact.0).map(|fact| fact.1.into()));
    }
    remarks
}

fn to_json(all: &[Named]) -> String {
    let function = |function: &Listed| {
        let (account, is_audited) = function.recorded.clone().unwrap_or_default();
        json!({
            "name": function.name,
            "verdict": function.standing,
            "unknown": account.unknown,
            "undone": account.undone,
            "plainest": account.plainest,
            "assembly": account.assembly,
            "audited": is_audited,
        })
    };
    let file = |(file, inspected): &Named| {
        let functions = inspected.functions.iter().map(function).collect::<Value>();
        json!({ "file": file, "functions": functions, "problems": inspected.problems })
    };
    let (total, proved) = counts(all);
    let files = all.iter().map(file).collect::<Value>();
    let object = json!({ "functions": total, "functions_proved": proved, "files": files });
    format!("{object}\n")
}
