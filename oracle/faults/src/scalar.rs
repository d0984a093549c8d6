//! Faults in the passes of `vouch_passes::scalar`.

use crate::Fault;

faults! {}
