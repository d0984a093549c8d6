//! All that is kept of one bug: a reduced program, the one that it came from, and how it fails.

use crate::Failure;
use crate::folder::{ORIGINAL, OUTPUTS, REDUCED, REPORT, program_in};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use vouch_diff::version_of;
use vouch_driver::{Error, Level, Source};
use vouch_finding::{Record, Signature};
use vouch_reduce::{Reduced, Setup, reduce, replay_command};

/// What a finding's folder holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dossier {
    /// How the reduced program fails.
    pub record: Record,
    /// Whether the programs are IR text.
    pub is_ir: bool,
    /// The program as it was found.
    pub original: Vec<u8>,
    /// The smallest that was made of it.
    pub reduced: Vec<u8>,
    /// What that prints as the reference builds it, and as the compiler under test does.
    pub outputs: [Option<Vec<u8>>; 2],
    /// The version of each tool, a line each.
    pub versions: String,
}

impl Dossier {
    /// Reduces the failure, and holds it to this one of its causes. No edit is tried after the deadline.
    pub fn reduce(
        failure: &Failure,
        cause: Option<&str>,
        deadline: Option<Instant>,
    ) -> Result<Dossier, vouch_prove::Error> {
        let mut case = failure.case.clone();
        case.source.path = Path::new(REDUCED).with_extension(case.extension());
        if case.setup.tools.cc.is_some() {
            case.setup.substitution = cause.map(Into::into);
        }
        let Reduced { case, finding, .. } =
            reduce(&case, &failure.finding, deadline, &mut |_| Ok(()))?;
        let mut signature = case.signature(&finding)?;
        if let Some(cause) = cause.or(signature.causes.first().map(String::as_str)) {
            signature = signature.of_cause(cause);
        }
        let behaviours = match finding.kind.is_of_run() && !finding.is_fatal() {
            true => case.behaviours(finding.level.unwrap_or(Level::O2))?,
            false => [None, None],
        };
        Ok(Dossier {
            record: Record {
                generator: failure.record.generator.clone(),
                seed: failure.record.seed,
                signature: Some(signature),
                ..case.setup.record(&finding)?
            },
            is_ir: case.source.is_ir,
            original: failure.case.source.bytes.clone(),
            outputs: behaviours.map(|behaviour| Some(behaviour?.stdout)),
            versions: versions(&case.setup)?,
            reduced: case.source.bytes,
        })
    }

    /// Of a program that could not be reduced.
    pub fn unreduced(record: Record, program: Vec<u8>) -> Dossier {
        Dossier {
            record,
            is_ir: false,
            original: program.clone(),
            reduced: program,
            outputs: [None, None],
            versions: String::new(),
        }
    }

    /// What the folder holds, if it is that of a finished finding.
    pub fn read(folder: &Path) -> Result<Option<Dossier>, Error> {
        let is_finished = [Record::FILE, REPORT]
            .iter()
            .all(|name| folder.join(name).exists());
        let Some(reduced) = program_in(folder, REDUCED).filter(|_| is_finished) else {
            return Ok(None);
        };
        let original = Source::read(&program_in(folder, ORIGINAL).unwrap_or(reduced.clone()))?;
        let reduced = Source::read(&reduced)?;
        Ok(Some(Dossier {
            record: Record::read(&folder.join(Record::FILE))?,
            is_ir: reduced.is_ir,
            original: original.bytes,
            reduced: reduced.bytes,
            outputs: OUTPUTS.map(|name| std::fs::read(folder.join(name)).ok()),
            versions: String::new(),
        }))
    }

    /// That of its record. A record from before there were any has one that matches nothing.
    pub fn signature(&self) -> &Signature {
        self.record.signature.as_ref().unwrap_or(Signature::NONE)
    }

    /// Where the reduced program is, in its folder.
    pub fn reduced_path(&self, folder: &Path) -> PathBuf {
        self.path_of(folder, REDUCED)
    }

    fn path_of(&self, folder: &Path, stem: &str) -> PathBuf {
        folder
            .join(stem)
            .with_extension(if self.is_ir { "vir" } else { "c" })
    }

    /// The command that shows the bug again, given its folder.
    pub fn replay_command(&self, folder: &Path) -> String {
        replay_command(&self.record, &self.reduced_path(folder), &self.reduced)
    }

    /// The files of its folder. `members` has a line for each program that shows the bug. The report
    /// comes last, since it marks the folder as finished.
    pub fn files(&self, folder: &Path, members: &[String]) -> Vec<(PathBuf, Vec<u8>)> {
        let mut files = vec![
            (self.path_of(folder, ORIGINAL), self.original.clone()),
            (folder.join(Record::FILE), self.record.to_json().into()),
            (self.reduced_path(folder), self.reduced.clone()),
        ];
        let stdin = Some(self.record.input.stdin.clone()).filter(|stdin| !stdin.is_empty());
        let optional = OUTPUTS
            .into_iter()
            .zip(self.outputs.clone())
            .chain([(Record::STDIN, stdin)]);
        files.extend(optional.filter_map(|(name, bytes)| Some((folder.join(name), bytes?))));
        files.push((folder.join(REPORT), self.report(folder, members).into()));
        files
    }

    fn report(&self, folder: &Path, members: &[String]) -> String {
        let members: String = members
            .iter()
            .map(|member| format!("    {member}\n"))
            .collect();
        format!(
            "{}\n{}\n\nIt needs: {}\n\nPrograms that fail in this way; the first was reduced:\n{members}\nTools:\n{}\nTo see it again: {}\n",
            self.record.heading(),
            self.record.detail,
            self.signature().summary(),
            self.versions,
            self.replay_command(folder)
        )
    }
}

fn versions(Setup { vouch, tools, .. }: &Setup) -> Result<String, Error> {
    let cc = tools.cc.as_ref().map(|cc| cc.command()).transpose()?;
    let mut text = String::new();
    for mut command in [Command::new(vouch), tools.reference()?, tools.runner()?]
        .into_iter()
        .chain(cc)
    {
        let version = version_of(command.arg("--version"))?;
        text += &format!(
            "    {}\n",
            version.unwrap_or(format!("{}: no version", command.get_program().display()))
        );
    }
    Ok(text)
}
