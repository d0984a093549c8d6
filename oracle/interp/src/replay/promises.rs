//! Checks that a run keeps what its source promises, since an input that breaks a promise shows
//! nothing about a rewrite.
//!
//! Each rule errs towards calling the run undefined, which can only cost a refutation.

use crate::UndefinedKind::BrokenPromise;
use crate::engine::{AccessKind, OrStop, undefined};
use rustc_hash::FxHashMap;
use vouch_ir::Promise;

/// How a byte has been accessed.
struct ByteUse {
    /// That of the first pointer that it was accessed through.
    provenance: u64,
    has_other_provenance: bool,
    is_restricted: bool,
    is_written: bool,
}

#[derive(Default)]
pub struct PromiseChecker {
    /// The provenance that each `restrict` declaration gives the pointers that are based on it.
    pub restricted: FxHashMap<(Promise, u64), u64>,
    uses: FxHashMap<u64, ByteUse>,
    /// The type, and the member, that each byte has been accessed as.
    classes: FxHashMap<(Promise, u64), u64>,
}

impl PromiseChecker {
    /// C17 6.7.3.1: a byte that is written, and is accessed through a `restrict` pointer, must not
    /// be accessed through any other.
    pub fn access(&mut self, address: u64, provenance: u64, access: AccessKind) -> OrStop {
        let first = ByteUse {
            provenance,
            has_other_provenance: false,
            is_restricted: false,
            is_written: false,
        };
        let used = self.uses.entry(address).or_insert(first);
        used.has_other_provenance |= used.provenance != provenance;
        used.is_restricted |= self
            .restricted
            .values()
            .any(|&restricted| restricted == provenance);
        used.is_written |= access == AccessKind::Write;
        if used.has_other_provenance && used.is_restricted && used.is_written {
            return Err(undefined(BrokenPromise, "restrict"));
        }
        Ok(())
    }

    /// C17 6.5p7: a byte is accessed with one type only. Its `subject` is as [`Promise::Typed`]
    /// says.
    pub fn typed_access(&mut self, promise: Promise, address: u64, subject: u64) -> OrStop {
        for offset in 0..subject & 0xff {
            if *self
                .classes
                .entry((promise, address.wrapping_add(offset)))
                .or_insert(subject)
                != subject
            {
                return Err(undefined(
                    BrokenPromise,
                    "an object is accessed with two types",
                ));
            }
        }
        Ok(())
    }
}
