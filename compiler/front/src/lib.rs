//! C to IR: the preprocessor, the parser, the type checker and lowering.
//!
//! It is pure: bytes and [`Options`] go in, and every other file comes through a [`FileSystem`]. It recurses over the
//! program's nesting, so call it on a thread with [`limits::STACK_BYTES`] of stack.

pub mod ast;
mod diagnostic;
pub mod limits;
pub mod literal;
mod names;
mod options;
mod source;

pub use diagnostic::*;
pub use names::*;
pub use options::*;
pub use source::{SourceMap, Span};

use std::path::PathBuf;
use vouch_ir::Module;

/// What a run of the front end made, and what it has to say.
#[derive(Clone, Debug)]
pub struct Output<T> {
    /// Absent exactly if one of the diagnostics is an error.
    pub result: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    /// The headers that were read, in order, without our own.
    pub dependencies: Vec<Dependency>,
}

impl<T> Output<T> {
    pub fn render_diagnostics(&self, colour: bool) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(colour)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    /// `-MMD` leaves it out.
    pub system: bool,
}

/// A syntax tree with the tables that its names and spans refer to.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub unit: ast::TranslationUnit,
    pub names: Names,
    pub sources: SourceMap,
}

/// What [`preprocess`] prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// `-E`
    WithLineMarkers,
    /// `-E -P`
    Plain,
    /// `-E -dM`
    Macros,
}

/// Translates one file. Its name finds the headers beside it, and is what `__FILE__` and diagnostics show.
pub fn compile(name: &str, source: &[u8], options: &Options, files: &dyn FileSystem) -> Output<Module> {
    unfinished(name, source, options, files)
}

pub fn parse(name: &str, source: &[u8], options: &Options, files: &dyn FileSystem) -> Output<Parsed> {
    unfinished(name, source, options, files)
}

pub fn preprocess(name: &str, source: &[u8], options: &Options, files: &dyn FileSystem, _: Listing) -> Output<Vec<u8>> {
    unfinished(name, source, options, files)
}

fn unfinished<T>(_: &str, _: &[u8], options: &Options, _: &dyn FileSystem) -> Output<T> {
    let mut sink = Sink::default();
    sink.error(Span::default(), "the front end has no parser yet");
    let diagnostics = sink.resolve(&SourceMap::default(), &Names::default(), options.warnings);
    Output { result: None, diagnostics, dependencies: Vec::new() }
}
