//! What gcc's command line asks for, once it has been read.

use crate::Settings;
use std::path::PathBuf;
use vouch_front::Listing;

/// All that a command line in gcc's style asks for. [`CommandLine::parse`] makes one, and
/// [`run`](super::run) obeys it.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// How each source is read and compiled.
    pub settings: Settings,
    pub(super) query: Option<Query>,
    pub(super) last_step: LastStep,
    pub(super) inputs: Vec<Input>,
    pub(super) output: Option<PathBuf>,
    /// Those that were read. They are inputs, which no output may replace.
    pub(super) response_files: Vec<PathBuf>,
    pub(super) verbose: bool,
    /// Whether diagnostics are in colour, if a flag says.
    pub(super) colour: Option<bool>,
    pub(super) dependencies: DependencyOptions,
    pub(super) link: LinkOptions,
    /// `-fstack-usage`.
    pub(super) reports_stack_usage: bool,
    /// `-save-temps`.
    pub(super) kept_temporaries: Option<Beside>,
    /// `-P`.
    pub(super) no_line_markers: bool,
    /// `-dM`.
    pub(super) list_macros: bool,
}

impl CommandLine {
    /// What `-E` prints.
    pub(super) fn listing(&self) -> Listing {
        if self.list_macros {
            Listing::Macros
        } else if self.no_line_markers {
            Listing::Plain
        } else {
            Listing::WithLineMarkers
        }
    }
}

/// Where the files go that a build writes on the side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beside {
    Output,
    CurrentFolder,
}

/// How far a build goes. Of several flags, the one that stops earliest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LastStep {
    Preprocessed,
    Checked,
    Assembly,
    Object,
    #[default]
    Linked,
}

/// What a source file holds, by its extension or by `-x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    Ir,
    Assembly,
    AssemblyWithCpp,
}

/// An argument whose place among the others matters, since the linker takes them in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Source(PathBuf, Language),
    /// An object, an archive, a shared library or a linker script.
    LinkerFile(PathBuf),
    LinkerFlag(String),
}

/// A question that is answered instead of building.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Help,
    Version,
    VersionNumber,
    Machine,
    Sysroot,
    SearchDirs,
    FileName(String),
    ProgramName(String),
}

/// What `-M` and its kin ask of the rules for make.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DependencyOptions {
    /// Whether any rule is written.
    pub(super) wanted: bool,
    /// `-M` or `-MM`: the rule is printed instead of the preprocessed text.
    pub(super) only: bool,
    /// Whether system headers are listed too.
    pub(super) system_headers: bool,
    /// `-MP`: each header gets an empty rule, so that make survives its removal.
    pub(super) phony_targets: bool,
    /// `-MF`: where all the rules go.
    pub(super) file: Option<PathBuf>,
    /// Already quoted for make.
    pub(super) targets: Vec<String>,
}

/// How to link. The default is a position-independent executable, linked dynamically with the C
/// library.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkOptions {
    pub(super) is_static: bool,
    /// It is static too.
    pub(super) static_pie: bool,
    pub(super) shared: bool,
    pub(super) relocatable: bool,
    pub(super) no_pie: bool,
    pub(super) pthread: bool,
    pub(super) static_libgcc: bool,
    pub(super) no_start_files: bool,
    pub(super) no_default_libs: bool,
    pub(super) library_dirs: Vec<PathBuf>,
    /// The linker's flags whose place among the inputs does not matter.
    pub(super) flags: Vec<String>,
    /// `-T`. They follow the inputs and libraries, as the archives that they name must.
    pub(super) scripts: Vec<PathBuf>,
}
