//! Faults in the passes of `vouch_passes::loops`.

use crate::Fault;

faults! {}
