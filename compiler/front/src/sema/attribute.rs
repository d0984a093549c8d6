//! GNU attributes. Each is obeyed, known to leave meaning alone, or refused; one that gcc lacks too is a warning.

use super::scope::Binding;
use super::{Checked, Checker};
use crate::ast::{self, Attribute, Ident};
use crate::tree::{GlobalId, Promises, Traits};
use crate::types::{IntKind, Kind, Ty};
use crate::warning::Topic;
use crate::{FunctionOptions, Span};
use vouch_ir::{Forbidden, Inlining, TlsModel, Visibility};

/// What `aligned` means without a number.
const BIGGEST_ALIGNMENT: u64 = 16;
const MAX_ALIGNMENT: i128 = 1 << 28;

#[derive(Clone, Default)]
pub struct Attributes {
    pub traits: Traits,
    pub packed: bool,
    pub transparent_union: bool,
    pub may_alias: bool,
    pub gnu_inline: bool,
    pub weakref: bool,
    pub alias: Option<String>,
    pub mode: Option<Ident>,
    pub cleanup: Option<GlobalId>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Flag(fn(&mut Attributes)),
    Aligned,
    Alias,
    Weakref,
    Section,
    Visibility,
    Constructor,
    Destructor,
    Cleanup,
    Mode,
    Optimize,
    TlsModel,
    Forbidden {
        is_error: bool,
    },
    /// It lets a compiler take something for granted. We do not, but a rewrite may not add one.
    Promise,
    Harmless,
    Unsupported,
}

fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "packed" => Meaning::Flag(|it| it.packed = true),
        "transparent_union" => Meaning::Flag(|it| it.transparent_union = true),
        "gnu_inline" => Meaning::Flag(|it| it.gnu_inline = true),
        "weak" => Meaning::Flag(|it| it.traits.weak = true),
        "used" => Meaning::Flag(|it| it.traits.used = true),
        "retain" => Meaning::Flag(|it| it.traits.retained = true),
        "externally_visible" => Meaning::Flag(|it| it.traits.externally_visible = true),
        "noplt" => Meaning::Flag(|it| it.traits.no_plt = true),
        "may_alias" => Meaning::Flag(|it| it.may_alias = true),
        "common" => Meaning::Flag(|it| it.traits.common = Some(true)),
        "nocommon" => Meaning::Flag(|it| it.traits.common = Some(false)),
        "noreturn" => Meaning::Flag(|it| it.traits.noreturn = true),
        "returns_twice" => Meaning::Flag(|it| it.traits.returns_twice = true),
        "always_inline" => Meaning::Flag(|it| it.traits.inlining = Some(Inlining::Always)),
        "noinline" | "noipa" => Meaning::Flag(|it| it.traits.inlining = Some(Inlining::Never)),
        "aligned" => Meaning::Aligned,
        "alias" => Meaning::Alias,
        "weakref" => Meaning::Weakref,
        "section" => Meaning::Section,
        "visibility" => Meaning::Visibility,
        "constructor" => Meaning::Constructor,
        "destructor" => Meaning::Destructor,
        "cleanup" => Meaning::Cleanup,
        "mode" => Meaning::Mode,
        "optimize" => Meaning::Optimize,
        "tls_model" => Meaning::TlsModel,
        "error" => Meaning::Forbidden { is_error: true },
        "warning" => Meaning::Forbidden { is_error: false },
        "access" | "alloc_align" | "alloc_size" | "assume_aligned" | "const" | "leaf"
        | "malloc" | "nonnull" | "pure" | "returns_nonnull" => Meaning::Promise,
        "artificial"
        | "cold"
        | "deprecated"
        | "designated_init"
        | "fallthrough"
        | "flatten"
        | "format"
        | "format_arg"
        | "gcc_struct"
        | "hot"
        | "maybe_unused"
        | "no_address_safety_analysis"
        | "no_icf"
        | "no_instrument_function"
        | "no_profile_instrument_function"
        | "no_sanitize"
        | "no_sanitize_address"
        | "no_sanitize_coverage"
        | "no_sanitize_thread"
        | "no_sanitize_undefined"
        | "no_split_stack"
        | "no_stack_limit"
        | "no_stack_protector"
        | "noclone"
        | "nodiscard"
        | "nonstring"
        | "nothrow"
        | "sentinel"
        | "simd"
        | "stack_protect"
        | "tainted_args"
        | "uninitialized"
        | "unused"
        | "warn_if_not_aligned"
        | "warn_unused_result" => Meaning::Harmless,
        "copy"
        | "ifunc"
        | "interrupt"
        | "ms_struct"
        | "naked"
        | "no_reorder"
        | "noinit"
        | "patchable_function_entry"
        | "persistent"
        | "scalar_storage_order"
        | "symver"
        | "target"
        | "target_clones"
        | "unavailable"
        | "vector_size"
        | "zero_call_used_regs" => Meaning::Unsupported,
        _ => return None,
    })
}

pub fn has_attribute(name: &str) -> bool {
    meaning(name).is_some_and(|meaning| !matches!(meaning, Meaning::Unsupported))
}

/// RISC-V has no sequence of its own for local-dynamic.
pub fn tls_model_named(name: &str) -> Option<TlsModel> {
    match name {
        "global-dynamic" | "local-dynamic" => Some(TlsModel::GlobalDynamic),
        "initial-exec" => Some(TlsModel::InitialExec),
        "local-exec" => Some(TlsModel::LocalExec),
        _ => None,
    }
}

impl Traits {
    pub(super) fn contradicts(&self, later: &Traits) -> bool {
        self.section
            .as_ref()
            .zip(later.section.as_ref())
            .is_some_and(|(old, new)| old != new)
            || self
                .visibility
                .zip(later.visibility)
                .is_some_and(|(old, new)| old != new)
    }

    /// Adds what a later declaration says.
    pub(super) fn merge(&mut self, later: &Traits) {
        self.align = self.align.max(later.align);
        self.weak |= later.weak;
        self.used |= later.used;
        self.retained |= later.retained;
        self.externally_visible |= later.externally_visible;
        self.no_plt |= later.no_plt;
        self.tls_model = later.tls_model.or(self.tls_model);
        self.optimize.extend_from_slice(&later.optimize);
        self.forbidden = later.forbidden.clone().or(self.forbidden.take());
        self.promises.nonnull |= later.promises.nonnull;
        self.promises.returns_nonnull |= later.promises.returns_nonnull;
        self.promises.is_pure |= later.promises.is_pure;
        self.promises
            .others
            .extend_from_slice(&later.promises.others);
        self.noreturn |= later.noreturn;
        self.returns_twice |= later.returns_twice;
        self.common = later.common.or(self.common);
        self.inlining = self.inlining.or(later.inlining);
        self.visibility = self.visibility.or(later.visibility);
        self.section = self.section.take().or_else(|| later.section.clone());
        self.constructor = later.constructor.or(self.constructor);
        self.destructor = later.destructor.or(self.destructor);
    }
}

impl Checker<'_> {
    pub fn attributes(&mut self, list: &[Attribute], into: &mut Attributes) {
        for attribute in list {
            _ = self.attribute(attribute, into);
        }
    }

    /// The type that `[[...]]` makes of the one before it. What only a declaration can have is ignored, as in gcc.
    pub fn with_type_attributes(&mut self, mut ty: Ty, list: &[Attribute]) -> Checked<Ty> {
        for attribute in list {
            let mut said = Attributes::default();
            self.attribute(attribute, &mut said)?;
            let name = self.text(attribute.name.name);
            if let Some(mode) = said.mode {
                ty = self.with_mode(ty, mode)?;
            } else if let Some(align) = said.traits.align {
                ty = ty.aligned_to(align);
            } else if said.transparent_union {
                self.make_transparent(ty, attribute.name.span);
            } else if said.may_alias {
                ty = ty.aliasing_all();
            } else if !matches!(
                meaning(name),
                None | Some(Meaning::Harmless | Meaning::Promise)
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
        let Some(meaning) = meaning(name) else {
            self.sink.warning_on(
                Topic::Attributes,
                span,
                format!("unknown attribute '{name}' is ignored"),
            );
            return Ok(());
        };
        match (meaning, attribute.arguments.as_slice()) {
            (Meaning::Harmless, _) => {}
            (Meaning::Unsupported, _) => {
                return self.fail(span, format!("the attribute '{name}' is not supported"));
            }
            (Meaning::Flag(set), []) => set(into),
            (Meaning::Aligned, []) => {
                into.traits.align = into.traits.align.max(Some(BIGGEST_ALIGNMENT))
            }
            (Meaning::Aligned, [align]) => {
                into.traits.align = into.traits.align.max(self.alignment(align)?)
            }
            (Meaning::Alias, [target]) => into.alias = Some(self.string_argument(target)?),
            (Meaning::Weakref, []) => into.weakref = true,
            (Meaning::Weakref, [target]) => {
                into.weakref = true;
                into.alias = Some(self.string_argument(target)?);
            }
            (Meaning::Section, [section]) => {
                into.traits.section = Some(self.string_argument(section)?)
            }
            (Meaning::Visibility, [word]) => {
                let word = self.string_argument(word)?;
                into.traits.visibility = Some(self.visibility(&word, span)?);
            }
            (Meaning::Constructor, priority @ ([] | [_])) => {
                into.traits.constructor = Some(self.priority(priority)?)
            }
            (Meaning::Destructor, priority @ ([] | [_])) => {
                into.traits.destructor = Some(self.priority(priority)?)
            }
            (
                Meaning::Mode,
                &[
                    ast::Expr {
                        kind: ast::ExprKind::Ident(name),
                        span,
                    },
                ],
            ) => into.mode = Some(Ident { name, span }),
            (
                Meaning::Cleanup,
                &[
                    ast::Expr {
                        kind: ast::ExprKind::Ident(name),
                        ..
                    },
                ],
            ) if let Some(Binding::Global(function)) = self.scopes.find(name)
                && self.types().is_function(self.program.globals[function].ty) =>
            {
                into.cleanup = Some(function);
            }
            (Meaning::Optimize, operands) => {
                for operand in operands {
                    let text = match &operand.kind {
                        ast::ExprKind::String(string) => self.text_of(string)?,
                        _ => self
                            .integer_constant(operand, "a level of optimisation")?
                            .to_string(),
                    };
                    into.traits
                        .optimize
                        .extend(self.optimize_words(&text, operand.span)?);
                }
            }
            (Meaning::TlsModel, [model]) => {
                let Some(model) = tls_model_named(&self.string_argument(model)?) else {
                    return self.fail(
                        span,
                        "a TLS model is global-dynamic, local-dynamic, initial-exec or local-exec",
                    );
                };
                into.traits.tls_model = Some(model);
            }
            (Meaning::Forbidden { is_error }, [message]) => {
                let message = self.string_argument(message)?;
                into.traits.forbidden = Some(Box::new(Forbidden { is_error, message }));
            }
            (Meaning::Promise, arguments) => {
                self.promise(name, arguments, &mut into.traits.promises)?
            }
            _ => return self.fail(span, format!("wrong arguments to the attribute '{name}'")),
        }
        Ok(())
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
        u16::try_from(value)
            .map(Some)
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

    /// The type of the same class as `ty` that has a machine mode.
    pub fn with_mode(&mut self, ty: Ty, mode: Ident) -> Checked<Ty> {
        let types = self.types();
        let name = self.text(mode.name).trim_matches('_');
        let int = |bytes| match types.kind(ty) {
            Kind::Pointer(_) => (bytes == 8).then_some(ty),
            _ if types.is_integer(ty) => {
                IntKind::of_size(bytes, types.is_signed(ty)).map(IntKind::ty)
            }
            _ => None,
        };
        let float = |letter| {
            [("S", Ty::FLOAT), ("D", Ty::DOUBLE), ("T", Ty::LONG_DOUBLE)]
                .into_iter()
                .find(|it| it.0 == letter)
        };
        let changed = match name {
            "QI" | "byte" => int(1),
            "HI" => int(2),
            "SI" => int(4),
            "DI" | "word" | "pointer" | "unwind_word" => int(8),
            "TI" => int(16),
            "SF" | "DF" | "TF" => types.float_kind(ty).and(float(&name[..1])).map(|it| it.1),
            "SC" | "DC" | "TC" => types
                .complex_part(ty)
                .and(float(&name[..1]))
                .map(|it| self.program.types.intern(Kind::Complex(it.1))),
            _ => None,
        };
        match changed {
            Some(changed) => Ok(self.program.types.qualify(changed, ty.quals)),
            None => self.fail(
                mode.span,
                format!("the mode '{name}' is not supported for '{}'", self.show(ty)),
            ),
        }
    }
}
