//! A *finding* is a sign of a bug in a compiler, from either oracle: a differential test that
//! differed, or a proof that failed.
//!
//! The two oracles know nothing of each other. Campaigns, the reducer and triage use both, and meet
//! here: a [`Finding`] is the form that they share in memory, and a [`Record`] the form that is
//! stored.

#![deny(missing_docs)]

mod proof;
mod record;
mod signature;

pub use proof::why_unproved;
pub use record::Record;
pub use signature::Signature;

use serde::{Deserialize, Serialize};
use std::fmt;
use vouch_diff::{Discrepancy, SkipReason, Symptom};
use vouch_driver::Level;

/// The name of a campaign's database, in its folder.
pub const CAMPAIGN_STORE: &str = "campaign.sqlite";
/// The name of the folder beside it that has one for each of its bugs.
pub const CAMPAIGN_BUGS: &str = "triage";

/// The ways in which a program can fail. The names are part of reports and of stored records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// A build prints something else than the reference, or ends in another way.
    WrongResult,
    /// One side ends and the other does not, or the compiler itself does not.
    Hang,
    /// The compiler refused a program that gcc takes, or the binutils refused its assembly.
    BuildFailed,
    /// A panic, a crash, or ill-formed IR.
    InternalError,
    /// A pass has a counterexample.
    Refuted,
    /// A step of a proof failed, and no input was found that shows a difference.
    Unproved,
    /// Z3 contradicted a lemma of the validator's own rules.
    Contradicted,
    /// A program that is defined by construction seems not to be. The front end, the interpreter or
    /// the generator is wrong.
    Undefined,
}

impl FindingKind {
    /// Whether it shows when the program runs.
    pub fn is_of_run(self) -> bool {
        matches!(self, FindingKind::WrongResult | FindingKind::Hang)
    }

    /// Whether it shows in a proof.
    pub fn is_of_proof(self) -> bool {
        matches!(
            self,
            FindingKind::Refuted | FindingKind::Unproved | FindingKind::Contradicted
        )
    }

    /// Whether it stops the build, so that its detail is an error's message.
    pub fn is_of_build(self) -> bool {
        matches!(self, FindingKind::BuildFailed | FindingKind::InternalError)
    }
}

/// How one program fails. It displays as one line without the detail, such as `wrong-result at -O2,
/// in dce`.
#[derive(Clone, Debug)]
pub struct Finding {
    /// In which way.
    pub kind: FindingKind,
    /// A pass, `front-end`, `assembly` or `interpreter`, if that is known.
    pub blame: Option<&'static str>,
    /// The level of the build at fault, if the fault is in one.
    pub level: Option<Level>,
    /// What a failed proof or a panic was on: most often the name of a function.
    pub subject: Option<String>,
    /// What was seen, for people. It may have several lines.
    pub detail: String,
}

impl Finding {
    /// A failure of vouch's whole process, which crashed or did not end.
    pub fn fatal(kind: FindingKind, detail: String) -> Finding {
        Finding {
            kind,
            blame: None,
            level: None,
            subject: None,
            detail,
        }
    }

    /// The finding of a comparison that was skipped, for a program that is defined by construction.
    pub fn of_skip(reason: SkipReason, detail: &str, level: Level) -> Option<Finding> {
        let is_in_doubt = matches!(
            reason,
            SkipReason::Undefined | SkipReason::DependsOnAddresses
        );
        is_in_doubt.then(|| Finding {
            level: Some(level),
            ..Finding::fatal(FindingKind::Undefined, detail.into())
        })
    }

    /// Whether it is [fatal](Finding::fatal), so that the program is safe to compile only in
    /// another process.
    pub fn is_fatal(&self) -> bool {
        self.blame.is_none() && self.level.is_none()
    }

    /// The finding that the error is, if it is an internal one.
    pub fn of_internal_error(error: &vouch_driver::Error, level: Option<Level>) -> Option<Finding> {
        Discrepancy::of_internal_error(error, level).map(Finding::from)
    }
}

impl From<Discrepancy> for Finding {
    fn from(discrepancy: Discrepancy) -> Finding {
        let Discrepancy {
            symptom,
            blame,
            level,
            subject,
            detail,
        } = discrepancy;
        let kind = match symptom {
            Symptom::WrongResult => FindingKind::WrongResult,
            Symptom::Hang => FindingKind::Hang,
            Symptom::BuildFailed => FindingKind::BuildFailed,
            Symptom::InternalError => FindingKind::InternalError,
        };
        Finding {
            kind,
            blame,
            level,
            subject,
            detail,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&heading(self.kind, self.level, self.blame))
    }
}

fn heading(kind: FindingKind, level: Option<impl fmt::Display>, blame: Option<&str>) -> String {
    let mut text = kind.to_string();
    text.extend(level.map(|level| format!(" at {level}")));
    text.extend(blame.map(|blame| format!(", in {blame}")));
    text
}
