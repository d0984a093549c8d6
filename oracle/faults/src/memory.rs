//! Faults in the passes of `vouch_passes::memory`.

use crate::Fault;

faults! {}
