//! C to IR: the preprocessor, the parser, the type checker and lowering.
//!
//! It is pure: bytes and [`Options`] go in, and every other file comes through a [`FileSystem`]. It recurses over the
//! program's nesting, so call it on a thread with [`limits::STACK_BYTES`] of stack.

pub mod ast;
mod diagnostic;
mod forbidden;
mod function_options;
mod lexer;
pub mod limits;
pub mod literal;
mod lower;
mod names;
mod options;
mod parse;
mod pp;
mod sema;
mod source;
mod token;
mod tree;
mod types;
mod warning;

pub use diagnostic::*;
pub use forbidden::forbidden_calls;
pub use function_options::FunctionOptions;
pub use names::*;
pub use options::*;
pub use sema::{may_be_called_implicitly, tls_model_named};
pub use source::{SourceMap, Span};
pub use warning::WarningRule;

use pp::{Context, Preprocessor};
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
    fn new(result: Option<T>, context: &mut Context, options: &Options) -> Output<T> {
        let diagnostics =
            std::mem::take(&mut context.sink).resolve(&context.sources, &context.names, options);
        let result = result.filter(|_| {
            diagnostics
                .iter()
                .all(|diagnostic| diagnostic.severity != Severity::Error)
        });
        Output {
            result,
            diagnostics,
            dependencies: std::mem::take(&mut context.dependencies),
        }
    }

    pub fn render_diagnostics(&self, colour: bool) -> String {
        self.diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(colour))
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    /// `-MMD` leaves it out.
    pub system: bool,
}

/// The gcc that we claim to be. Headers and build systems choose by version, and hide C11 and C17 from an old one.
pub const GCC_VERSION: &str = "12.2.0";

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
pub fn compile(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
) -> Output<Module> {
    let mut context = Context::default();
    let module = syntax_tree(name, source, options, files, &mut context).map(|unit| {
        sema::translate(
            &unit,
            &context.names,
            &context.sources,
            options,
            &mut context.sink,
        )
    });
    Output::new(module, &mut context, options)
}

pub fn parse(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
) -> Output<Parsed> {
    let mut context = Context::default();
    let unit = syntax_tree(name, source, options, files, &mut context);
    let Output {
        result,
        diagnostics,
        dependencies,
    } = Output::new(unit, &mut context, options);
    let result = result.map(|unit| Parsed {
        unit,
        names: context.names,
        sources: context.sources,
    });
    Output {
        result,
        diagnostics,
        dependencies,
    }
}

pub fn preprocess(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
    listing: Listing,
) -> Output<Vec<u8>> {
    let mut context = Context::default();
    let text = Preprocessor::new(name, source, options, files, &mut context).print(listing);
    Output::new(Some(text), &mut context, options)
}

fn syntax_tree(
    name: &str,
    source: &[u8],
    options: &Options,
    files: &dyn FileSystem,
    context: &mut Context,
) -> Option<ast::TranslationUnit> {
    let input = parse::Input::read(
        Preprocessor::new(name, source, options, files, context),
        options,
    )?;
    let unit = parse::translation_unit(&input, options.standard, context);
    (!context.sink.has_errors()).then_some(unit)
}
