//! A program that has just been seen to fail.

use vouch_finding::{Finding, FindingKind, Record, Signature};
use vouch_prove::Error;
use vouch_reduce::{Case, gist};

/// A failing program, with no more planted faults than it needs.
pub struct Failure {
    /// The program, and how to make it fail.
    pub case: Case,
    /// How it does.
    pub finding: Finding,
    /// The same as it is stored, with the signature.
    pub record: Record,
}

impl Failure {
    /// Works out the signature of a case that has this finding.
    pub fn new(mut case: Case, finding: Finding) -> Result<Failure, Error> {
        case.narrow(&finding)?;
        let record = Record {
            signature: Some(case.signature(&finding)?),
            ..case.setup.record(&finding)?
        };
        Ok(Failure {
            case,
            finding,
            record,
        })
    }

    /// That of its record.
    pub fn signature(&self) -> &Signature {
        self.record.signature.as_ref().expect("`new` gives it one")
    }

    /// If this program, which once had that record, still fails for the same reason: the signature
    /// that the bug has now. Its traits and the line of its panic may move with any change to the compiler.
    pub fn as_before(&self, then: &Record) -> Option<Signature> {
        let now = &self.record;
        let complaint = |record: &Record| record.kind.is_of_build().then(|| gist(&record.detail));
        let is_alike = then.pass == now.pass
            && then.faults == now.faults
            && then.tools.cc.is_some() == now.tools.cc.is_some()
            && complaint(then) == complaint(now);
        let signature = self.signature();
        let old_cause = then.signature.iter().flat_map(|it| &it.causes).next();
        let was_substitution = then.tools.cc.is_some()
            && then
                .signature
                .as_ref()
                .is_some_and(|it| it.culprit == signature.culprit);
        let cause = match old_cause.filter(|_| then.kind != FindingKind::InternalError) {
            Some(cause) if signature.is_conclusive() => {
                Some(signature.causes.iter().find(|it| *it == cause)?)
            }
            // What was singled out in another compiler's build is no longer there.
            Some(_) if was_substitution => return None,
            cause => cause.or(signature.causes.first()),
        };
        is_alike.then(|| cause.map_or_else(|| signature.clone(), |cause| signature.of_cause(cause)))
    }
}
