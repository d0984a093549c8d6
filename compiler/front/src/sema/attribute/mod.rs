//! GNU attributes: checking their arguments, and gathering what they say.
//!
//! An attribute is never silently dropped if it could change meaning. Each that gcc knows is
//! obeyed, is listed in [`table`] as harmless, or is an error. One that gcc lacks too draws a
//! warning.

mod advice;
pub mod merge;
pub mod mode;
pub mod table;

use super::scope::Binding;
use super::{Checked, Checker};
use crate::ast::{self, Attribute, Ident};
use crate::tree::{GlobalId, Promises, SymbolAttributes};
use crate::types::Ty;
use crate::warning::Topic;
use crate::{FunctionOptions, Span};
use table::{AttributeKind, attribute_kind};
use vouch_ir::{Forbidden, TlsModel, Visibility};

/// What `aligned` means without a number.
const BIGGEST_ALIGNMENT: u64 = 16;
const MAX_ALIGNMENT: i128 = 1 << 28;

/// What the attributes of one declaration or type say.
#[derive(Clone, Default)]
pub struct Attributes {
    /// The part that stays with a function or an object.
    pub symbol: SymbolAttributes,
    pub packed: bool,
    pub transparent_union: bool,
    pub may_alias: bool,
    pub gnu_inline: bool,
    pub weakref: bool,
    pub uninitialized: bool,
    pub alias: Option<String>,
    pub mode: Option<Ident>,
    pub cleanup: Option<GlobalId>,
}

/// The model that `-ftls-model=` or the attribute `tls_model` means by this name. RISC-V has no
/// code sequence of its own for `local-dynamic`.
pub fn tls_model_named(name: &str) -> Option<TlsModel> {
    match name {
        "global-dynamic" | "local-dynamic" => Some(TlsModel::GlobalDynamic),
        "initial-exec" => Some(TlsModel::InitialExec),
        "local-exec" => Some(TlsModel::LocalExec),
        _ => None,
    }
}

impl Checker<'_> {
    pub fn attributes(&mut self, list: &[Attribute], into: &mut Attributes) {
        for attribute in list {
            _ = self.attribute(attribute, into);
        }
    }

    /// The type that `[[...]]` makes of the one before it. What only a declaration can have is
    /// ignored, as in gcc.
    pub fn with_type_attributes(&mut self, mut ty: Ty, list: &[Attribute]) -> Checked<Ty> {
        for attribute in list {
            let mut found = Attributes::default();
            self.attribute(attribute, &mut found)?;
            let name = self.text(attribute.name.name);
            if let Some(mode) = found.mode {
                ty = self.with_mode(ty, mode)?;
            } else if let Some(align) = found.symbol.align {
                ty = ty.aligned_to(align);
            } else if found.transparent_union {
                self.make_transparent(ty, attribute.name.span);
            } else if found.may_alias {
                ty = ty.aliasing_all();
            } else if !matches!(
                attribute_kind(name),
                None | Some(
                    AttributeKind::Advice | AttributeKind::Harmless | AttributeKind::Promise
                )
            ) {
                let message = format!(
                    "the attribute '{name}' is ignored: here it is said of '{}'",
                    self.show(ty)
                );
                self.sink
                    .warning_on(Topic::Attributes, attribute.name.span, message);
            }
        }
        Ok(ty)
    }

    fn attribute(&mut self, attribute: &Attribute, into: &mut Attributes) -> Checked<()> {
        let name = self.text(attribute.name.name);
        let span = attribute.name.span;
        let Some(attribute_kind) = attribute_kind(name) else {
            self.sink.warning_on(
                Topic::Attributes,
                span,
                format!("unknown attribute '{name}' is ignored"),
            );
            return Ok(());
        };
        match (attribute_kind, attribute.arguments.as_slice()) {
            (AttributeKind::Harmless, _) => {}
            (AttributeKind::Advice, arguments) => self.advice(name, arguments, &mut into.symbol)?,
            (AttributeKind::Unsupported, _) => {
                return self.fail(span, format!("the attribute '{name}' is not supported"));
            }
            (AttributeKind::Flag(set), []) => set(into),
            (AttributeKind::Aligned, []) => {
                into.symbol.align = into.symbol.align.max(Some(BIGGEST_ALIGNMENT))
            }
            (AttributeKind::Aligned, [align]) => {
                into.symbol.align = into.symbol.align.max(self.alignment(align)?)
            }
            (AttributeKind::Alias, [target]) => into.alias = Some(self.string_argument(target)?),
            (AttributeKind::Weakref, []) => into.weakref = true,
            (AttributeKind::Weakref, [target]) => {
                into.weakref = true;
                into.alias = Some(self.string_argument(target)?);
            }
            (AttributeKind::Section, [section]) => {
                into.symbol.section = Some(self.string_argument(section)?)
            }
            (AttributeKind::Visibility, [word]) => {
                let word = self.string_argument(word)?;
                into.symbol.visibility = Some(self.visibility(&word, span)?);
            }
            (AttributeKind::Constructor, priority @ ([] | [_])) => {
                into.symbol.constructor = Some(self.priority(priority)?)
            }
            (AttributeKind::Destructor, priority @ ([] | [_])) => {
                into.symbol.destructor = Some(self.priority(priority)?)
            }
            (AttributeKind::Mode, [mode]) if let ast::ExprKind::Ident(name) = mode.kind => {
                into.mode = Some(Ident {
                    name,
                    span: mode.span,
                })
            }
            (AttributeKind::Cleanup, [callee])
                if let Some(function) = self.named_function(callee) =>
            {
                self.usage.globals[function] = true;
                into.cleanup = Some(function)
            }
            (AttributeKind::Optimize, operands) => {
                for operand in operands {
                    into.symbol.optimize.extend(self.optimize_operand(operand)?);
                }
            }
            (AttributeKind::TlsModel, [model]) => {
                into.symbol.tls_model = Some(self.tls_model(model, span)?)
            }
            (AttributeKind::Forbidden { is_error }, [message]) => {
                let message = self.string_argument(message)?;
                into.symbol.forbidden = Some(Box::new(Forbidden { is_error, message }));
            }
            (AttributeKind::Promise, arguments) => {
                if name == "alloc_size" {
                    let positions = arguments.iter().map(|argument| self.position(argument));
                    into.symbol.allocation_size = positions
                        .filter_map(Result::transpose)
                        .collect::<Checked<_>>()?;
                }
                self.promise(name, arguments, &mut into.symbol.promises)?
            }
            _ => return self.fail(span, format!("wrong arguments to the attribute '{name}'")),
        }
        Ok(())
    }

    fn named_function(&self, argument: &ast::Expr) -> Option<GlobalId> {
        let ast::ExprKind::Ident(name) = argument.kind else {
            return None;
        };
        let Binding::Global(global) = self.scopes.find(name)? else {
            return None;
        };
        let ty = self.program.globals[global].ty;
        self.types().is_function(ty).then_some(global)
    }

    fn tls_model(&mut self, argument: &ast::Expr, span: Span) -> Checked<TlsModel> {
        match tls_model_named(&self.string_argument(argument)?) {
            Some(model) => Ok(model),
            None => self.fail(
                span,
                "a TLS model is global-dynamic, local-dynamic, initial-exec or local-exec",
            ),
        }
    }

    fn optimize_operand(&mut self, operand: &ast::Expr) -> Checked<Vec<String>> {
        let text = match &operand.kind {
            ast::ExprKind::String(string) => self.text_of(string)?,
            _ => self
                .integer_constant(operand, "a level of optimisation")?
                .to_string(),
        };
        self.optimize_words(&text, operand.span)
    }

    fn string_argument(&mut self, argument: &ast::Expr) -> Checked<String> {
        match &argument.kind {
            ast::ExprKind::String(string) => self.text_of(string),
            _ => self.fail(argument.span, "this attribute takes a string"),
        }
    }

    /// The options in an operand of `optimize`.
    pub fn optimize_words(&mut self, operand: &str, span: Span) -> Checked<Vec<String>> {
        let words: Vec<String> = operand.split(',').map(|word| word.trim().into()).collect();
        match words
            .iter()
            .find(|word| !FunctionOptions::default().optimize(word))
        {
            Some(word) => self.fail(span, format!("'optimize' does not support {word:?}")),
            None => Ok(words),
        }
    }

    fn promise(&mut self, name: &str, arguments: &[ast::Expr], into: &mut Promises) -> Checked<()> {
        into.is_pure |= matches!(name, "pure" | "const");
        if !self.options.records_promises {
            return Ok(());
        }
        let mut spelling = name.to_owned();
        for argument in arguments {
            // The mode of `access` is a bare word, and `malloc` may name a function.
            if let (ast::ExprKind::Ident(word), "access" | "malloc") = (&argument.kind, name) {
                spelling += &format!(" {}", self.text(*word));
                continue;
            }
            let number = self.integer_constant(argument, "this attribute's argument")?;
            spelling += &format!(" {number}");
            if name == "nonnull" {
                into.nonnull |= 1 << (number - 1).clamp(0, 63);
            }
        }
        match name {
            "nonnull" if arguments.is_empty() => into.nonnull = u64::MAX,
            "nonnull" => {}
            "returns_nonnull" => into.returns_nonnull = true,
            _ => into.others.push(spelling),
        }
        Ok(())
    }

    pub fn visibility(&mut self, word: &str, span: Span) -> Checked<Visibility> {
        word.parse().or_else(|_| {
            self.fail(
                span,
                "visibility must be default, protected, hidden or internal",
            )
        })
    }

    fn priority(&mut self, arguments: &[ast::Expr]) -> Checked<Option<u16>> {
        let [priority] = arguments else {
            return Ok(None);
        };
        let value = self.integer_constant(priority, "a priority")?;
        // The last is that of a function which asks for none.
        u16::try_from(value)
            .map(|value| (value != u16::MAX).then_some(value))
            .or_else(|_| self.fail(priority.span, "a priority must be from 0 to 65535"))
    }

    fn alignment(&mut self, expr: &ast::Expr) -> Checked<Option<u64>> {
        let align = self.integer_constant(expr, "an alignment")?;
        self.valid_alignment(align, expr.span)
    }

    /// Zero asks for nothing.
    pub fn valid_alignment(&mut self, align: i128, span: Span) -> Checked<Option<u64>> {
        match align {
            0 => Ok(None),
            align @ 1..=MAX_ALIGNMENT if align.count_ones() == 1 => Ok(Some(align as u64)),
            _ => self.fail(
                span,
                format!("an alignment must be a power of two, at most {MAX_ALIGNMENT}"),
            ),
        }
    }
}
