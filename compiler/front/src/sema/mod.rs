//! The type checker. It turns the syntax tree into the typed tree of [`crate::tree`], and reports
//! each constraint that the source breaks. What gcc 12 only warns about is a warning.
//!
//! It makes one pass in source order, as C's rules of scope allow. One [`Checker`] holds all the
//! state, and each module adds its methods for one part of the language: [`decl`], [`expr`],
//! [`stmt`], [`initializer`], [`attribute`] and [`builtin`]. [`constant`] evaluates what must be
//! known at compile time, and [`lint`] warns of what is valid but likely wrong.
//!
//! An error abandons its expression or declarator, and checking resumes with the next. A name whose
//! declaration was wrong stays declared, and its uses fail without another message.

mod attribute;
mod builtin;
mod constant;
mod decl;
mod expr;
mod initializer;
mod lint;
mod pragma;
mod scope;
mod stmt;
#[cfg(test)]
mod tests;

pub(crate) use attribute::table::has_attribute;
pub use attribute::tls_model_named;
pub(crate) use builtin::has_builtin;
pub use builtin::library::may_be_called_implicitly;
pub(crate) use builtin::library::{call_effect, never_returns};

use crate::ast::{self, ExternalItem};
use crate::tree::{ExprId, GlobalId, LocalId, Number, Program};
use crate::types::{IntKind, Ty, Types};
use crate::warning::Topics;
use crate::{Name, Names, Options, Sink, SourceMap, Span, literal, lower};
use rustc_hash::FxHashMap;
use scope::Binding;
use vouch_ir::Module;

/// Checks a unit and, if that finds no error, lowers it.
pub(crate) fn translate(
    unit: &ast::TranslationUnit,
    names: &Names,
    sources: &SourceMap,
    options: &Options,
    sink: &mut Sink,
) -> Module {
    let mut checker = Checker::new(names, sources, options, sink);
    for item in &unit.items {
        checker.external_item(item);
    }
    checker.report_unused();
    checker.finish_globals();
    let Checker {
        program, topics, ..
    } = checker;
    if sink.has_errors() {
        return Module::default();
    }
    lower::lower(
        lower::CheckedUnit {
            program: &program,
            names,
            sources,
            options,
            topics,
        },
        sink,
    )
}

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T = ExprId> = Result<T, Reported>;

struct Checker<'a> {
    names: &'a Names,
    sources: &'a SourceMap,
    options: &'a Options,
    sink: &'a mut Sink,
    topics: Topics,
    usage: lint::Usage,
    program: Program,
    scopes: scope::Scopes,
    linkage: decl::linkage::LinkedNames,
    pragmas: pragma::Pragmas,
    function: decl::function::FunctionState,
    /// The evaluations of variable array lengths that have been met, until the enclosing
    /// declaration or expression takes them.
    pending_lengths: Vec<ExprId>,
    /// The values that [`Checker::share`] has been given, until the enclosing [`Checker::sharing`]
    /// binds them.
    shared: Vec<ExprId>,
    /// The tagged types whose bodies are being read.
    open_tags: Vec<Ty>,
    /// How many parameter lists enclose this point.
    prototype_depth: u32,
    /// Results of arithmetic that keep the width of a bit-field wider than `int`.
    narrowed: FxHashMap<ExprId, u8>,
    /// The expressions that are more or less constant than their nodes suggest.
    constancies: FxHashMap<ExprId, constant::constancy::Constancy>,
    /// The variable lengths that are always the same, by their hidden locals.
    folded_lengths: FxHashMap<LocalId, u64>,
    /// The `const` automatic scalars that have constant values.
    constant_locals: FxHashMap<LocalId, constant::Constant>,
    /// The value and type of the numbers that have been read, by their spellings.
    numbers: FxHashMap<Name, (Number, Ty)>,
    /// The global for each string literal, by its unit and its bytes.
    strings: FxHashMap<(Ty, Vec<u8>), GlobalId>,
    /// The library functions that we have declared ourselves, by name.
    library: FxHashMap<String, GlobalId>,
}

impl<'a> Checker<'a> {
    fn new(
        names: &'a Names,
        sources: &'a SourceMap,
        options: &'a Options,
        sink: &'a mut Sink,
    ) -> Checker<'a> {
        let mut scopes = scope::Scopes::new(names.count());
        let int128 = IntKind::Int128.ty();
        let uint128 = IntKind::UInt128.ty();
        let builtin_types = [
            int128,
            uint128,
            Ty::FLOAT,
            Ty::DOUBLE,
            Ty::LONG_DOUBLE,
            Ty::DOUBLE,
            Ty::LONG_DOUBLE,
        ];
        for (name, ty) in ast::BUILTIN_TYPEDEFS.into_iter().zip(builtin_types) {
            if let Some(name) = names.find(name) {
                scopes.bind(name, Binding::Typedef(ty));
            }
        }
        scopes.push();
        Checker {
            names,
            sources,
            options,
            topics: sink.topics(options),
            usage: Default::default(),
            sink,
            program: Program::new(Types::new(options)),
            scopes,
            linkage: Default::default(),
            pragmas: Default::default(),
            function: Default::default(),
            pending_lengths: Vec::new(),
            shared: Vec::new(),
            open_tags: Vec::new(),
            prototype_depth: 0,
            narrowed: Default::default(),
            constancies: Default::default(),
            folded_lengths: Default::default(),
            constant_locals: Default::default(),
            numbers: Default::default(),
            strings: Default::default(),
            library: Default::default(),
        }
    }

    fn external_item(&mut self, item: &ExternalItem) {
        match item {
            ExternalItem::Declaration(declaration) => self.declaration(declaration),
            ExternalItem::Function(definition) => _ = self.function_definition(definition),
            ExternalItem::StaticAssert(assertion) => _ = self.static_assert(assertion),
            ExternalItem::Pragma(pragma) => self.pragma(pragma),
            ExternalItem::Asm(text) => {
                let text = self.text_of(text);
                self.program.asm.extend(text);
            }
        }
    }

    fn static_assert(&mut self, assertion: &ast::StaticAssert) -> Checked<()> {
        if self.integer_constant(&assertion.condition, "a static assertion")? != 0 {
            return Ok(());
        }
        let message = assertion
            .message
            .as_ref()
            .map(|message| self.text_of(message))
            .transpose()?;
        let message = message.map_or(String::new(), |message| format!(": {message:?}"));
        self.fail(assertion.span, format!("static assertion failed{message}"))
    }

    /// A string that names something or is assembly, rather than one that the program holds.
    fn text_of(&mut self, string: &ast::StringLiteral) -> Checked<String> {
        let decoded = literal::decode_string(&string.pieces, string.span, self.names, self.sink);
        match String::from_utf8(decoded.bytes) {
            Ok(text) if decoded.encoding.unit_bytes() == 1 => Ok(text),
            _ => self.fail(string.span, "this string must be plain UTF-8"),
        }
    }

    #[cold]
    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        self.sink.error(span, message);
        Err(Reported)
    }

    fn text(&self, name: Name) -> &'a str {
        self.names.text(name)
    }

    fn types(&self) -> &Types {
        &self.program.types
    }

    fn ty(&self, expr: ExprId) -> Ty {
        self.program.exprs[expr].ty
    }

    fn span(&self, expr: ExprId) -> Span {
        self.program.exprs[expr].span
    }

    fn show(&self, ty: Ty) -> String {
        self.types().show(ty)
    }

    /// Fails at the expression, with its type after the message.
    #[cold]
    fn fail_on<T>(&mut self, expr: ExprId, message: &str) -> Checked<T> {
        self.fail(
            self.span(expr),
            format!("{message} '{}'", self.show(self.ty(expr))),
        )
    }
}
