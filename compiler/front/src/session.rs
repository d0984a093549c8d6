//! The state that the phases of one translation share.

use crate::{Dependency, Names, Sink, SourceMap};
/// The tables that tokens refer to, and what the translation has to report.
#[derive(Default)]
pub struct Session {
    pub names: Names,
    pub sources: SourceMap,
    pub sink: Sink,
    pub dependencies: Vec<Dependency>,
    pub lacks_header: bool,
}
