//! The front end: C17, older C and most of GNU C, to vouch's IR.
//!
//! | Phase | Module | Gives |
//! |---|---|---|
//! | Lexing and preprocessing | `lexer`, `pp` | Tokens, or with [`preprocess`] their text |
//! | Parsing | `parse` | The syntax tree of [`ast`], which [`parse()`] returns |
//! | Type checking | `sema` | The typed tree of `tree`, with every conversion explicit |
//! | Lowering | `lower` | Generic IR, which [`compile`] returns |
//!
//! It is pure: bytes and [`Options`] go in, every other file comes through a [`FileSystem`], and
//! errors come out as values. It recurses over the program's nesting, so call it on a thread with
//! [`limits::STACK_BYTES`] of stack.
//!
//! Nothing proves this crate, since proofs start from the IR that it makes. It is checked by
//! testing against gcc.

#![deny(missing_docs)]

pub mod ast;
mod diagnostic;
mod files;
mod forbidden;
mod function_options;
mod lexer;
pub mod limits;
mod literal;
mod lower;
mod names;
mod options;
mod parse;
mod pp;
mod sema;
mod session;
mod source;
mod token;
mod tree;
mod types;
mod warning;

pub use diagnostic::{Diagnostic, Excerpt, Severity};
pub use files::{Disk, FileSystem, MemoryFiles};
pub use forbidden::forbidden_calls;
pub use function_options::{FunctionOptions, declare_protector};
pub use names::{Name, Names};
pub use options::{IsaVersions, MacroOption, Options, Position, Standard, Warnings};
pub use sema::{may_be_called_implicitly, tls_model_named};
pub use source::{SourceMap, Span};
pub use warning::WarningRule;

use diagnostic::Sink;
use parse::LongLists;
use pp::Preprocessor;
use session::Session;
use std::path::PathBuf;
use vouch_ir::Module;

/// What a run of the front end made, and what it has to say.
#[derive(Clone, Debug)]
pub struct Output<T> {
    /// Absent exactly if one of the diagnostics is an error.
    pub result: Option<T>,
    /// Errors and warnings, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// The headers that were read, in order, without our own.
    pub dependencies: Vec<Dependency>,
    /// Whether an included header was not found, which is one of the errors.
    pub lacks_header: bool,
}

impl<T> Output<T> {
    fn new(result: Option<T>, session: &mut Session, options: &Options) -> Output<T> {
        let diagnostics =
            std::mem::take(&mut session.sink).resolve(&session.sources, &session.names, options);
        let result = result.filter(|_| {
            diagnostics
                .iter()
                .all(|diagnostic| diagnostic.severity != Severity::Error)
        });
        Output {
            result,
            diagnostics,
            dependencies: std::mem::take(&mut session.dependencies),
            lacks_header: session.lacks_header,
        }
    }

    /// The text of all the diagnostics, as [`Diagnostic::render`] gives it.
    pub fn render_diagnostics(&self, colour: bool) -> String {
        self.diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(colour))
            .collect()
    }
}

/// A header that a translation unit read, for `-MD`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// As it was found, which may be relative.
    pub path: PathBuf,
    /// Whether it is a system header, which `-MMD` leaves out.
    pub system: bool,
}

/// The gcc that we claim to be. Headers and build systems choose by version, and hide C11 and C17
/// from an old one.
pub const GCC_VERSION: &str = "12.2.0";

/// A syntax tree with the tables that its names and spans refer to.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The whole file, with its headers.
    pub unit: ast::TranslationUnit,
    /// The spelling of each [`Name`].
    pub names: Names,
    /// The file and line of each [`Span`].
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

/// Translates one file. Its name finds the headers beside it, and is what `__FILE__` and
/// diagnostics show.
pub fn compile(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
) -> Output<Module> {
    let mut session = Session::default();
    let unit = syntax_tree(
        name,
        source,
        options,
        files,
        LongLists::Packed,
        &mut session,
    );
    let module = unit.map(|unit| {
        sema::translate(
            &unit,
            &session.names,
            &session.sources,
            options,
            &mut session.sink,
        )
    });
    Output::new(module, &mut session, options)
}

/// Preprocesses and parses one file, without checking its types. The arguments are those of
/// [`compile`].
pub fn parse(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
) -> Output<Parsed> {
    let mut session = Session::default();
    let unit = syntax_tree(
        name,
        source,
        options,
        files,
        LongLists::Unpacked,
        &mut session,
    );
    let Output {
        result,
        diagnostics,
        dependencies,
        lacks_header,
    } = Output::new(unit, &mut session, options);
    let result = result.map(|unit| Parsed {
        unit,
        names: session.names,
        sources: session.sources,
    });
    Output {
        result,
        diagnostics,
        dependencies,
        lacks_header,
    }
}

/// Preprocesses one file, and gives the text that `listing` asks for.
pub fn preprocess(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
    listing: Listing,
) -> Output<Vec<u8>> {
    let mut session = Session::default();
    let text = Preprocessor::new(name, source, options, files, &mut session).print(listing);
    Output::new(Some(text), &mut session, options)
}

fn syntax_tree(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
    lists: LongLists,
    session: &mut Session,
) -> Option<ast::TranslationUnit> {
    let input = parse::TokenStream::read(
        Preprocessor::new(name, source, options, files, session),
        options,
        lists,
    )?;
    let unit = parse::translation_unit(&input, options.standard, session);
    (!session.sink.has_errors()).then_some(unit)
}
