//! What a differential test says of one program.

use std::fmt;
use vouch_driver::Level;

/// How the test of one program came out.
#[derive(Clone, Debug)]
pub enum DiffOutcome {
    /// Every build did as the reference did.
    Agreed {
        /// Why the interpreter did not see the program to its end. If it did, it agreed too.
        not_interpreted: Option<String>,
    },
    /// Something under test is wrong.
    Differed(Discrepancy),
    /// Nothing was compared, for this reason and with this explanation.
    Skipped(SkipReason, String),
}

/// Why a program could not be compared. The names are part of reports and of a campaign's database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum SkipReason {
    /// gcc does not build it.
    GccFailed,
    /// gcc's build outlasts its limits.
    DoesNotEnd,
    /// The interpreter found undefined behaviour, or gcc's builds differ or crash.
    Undefined,
    /// What it prints depends on where its objects lie.
    DependsOnAddresses,
    /// It has no `main`, so it was only compiled.
    NoMain,
    /// It is IR text, whose only reference is the interpreter, and the interpreter did not finish
    /// it.
    NoReference,
}

/// The ways in which a build can differ from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Symptom {
    /// It prints something else or ends in another way.
    WrongResult,
    /// One side ends and the other does not.
    Hang,
    /// The compiler refused a program that gcc takes, or the binutils refused its assembly.
    BuildFailed,
    /// A panic, or ill-formed IR.
    InternalError,
}

/// A difference from the reference. It displays as one line, without the detail.
#[derive(Clone, Debug)]
pub struct Discrepancy {
    /// What kind of difference it is.
    pub symptom: Symptom,
    /// A pass, `front-end`, `assembly` or `interpreter`; or nothing, if the interpreter cannot
    /// tell.
    pub blame: Option<&'static str>,
    /// The level of the build at fault, unless the fault comes before any pass or is the
    /// interpreter's.
    pub level: Option<Level>,
    /// What a panic happened on: most often the name of a function.
    pub subject: Option<String>,
    /// What each side did, or the error's message.
    pub detail: String,
}

impl DiffOutcome {
    /// Its text for people, if it has any.
    pub(crate) fn detail_mut(&mut self) -> Option<&mut String> {
        match self {
            DiffOutcome::Agreed { not_interpreted } => not_interpreted.as_mut(),
            DiffOutcome::Differed(discrepancy) => Some(&mut discrepancy.detail),
            DiffOutcome::Skipped(_, detail) => Some(detail),
        }
    }
}

impl Discrepancy {
    /// The discrepancy that the error is, if it is an internal one.
    pub fn of_internal_error(
        error: &vouch_driver::Error,
        level: Option<Level>,
    ) -> Option<Discrepancy> {
        let vouch_driver::Error::Internal {
            phase,
            subject,
            message,
        } = error
        else {
            return None;
        };
        Some(Discrepancy {
            symptom: Symptom::InternalError,
            blame: Some(phase),
            level,
            subject: subject.clone(),
            detail: message.clone(),
        })
    }
}

impl fmt::Display for Discrepancy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.symptom)?;
        if let Some(level) = self.level {
            write!(f, " at {level}")?;
        }
        match self.blame {
            Some(blame) => write!(f, ", in {blame}"),
            None => Ok(()),
        }
    }
}
