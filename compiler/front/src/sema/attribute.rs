//! GNU attributes. Each is obeyed, known to leave meaning alone, or refused; one that gcc lacks too is a warning.

use super::scope::Binding;
use super::{Checked, Checker};
use crate::Span;
use crate::ast::{self, Attribute, Ident};
use crate::tree::{GlobalId, Traits};
use crate::types::{IntKind, Kind, Ty};
use crate::warning::Topic;
use vouch_ir::{Inlining, Visibility};

/// What `aligned` means without a number.
const BIGGEST_ALIGNMENT: u64 = 16;
const MAX_ALIGNMENT: i128 = 1 << 28;

#[derive(Clone, Default)]
pub struct Attributes {
    pub traits: Traits,
    pub packed: bool,
    pub transparent_union: bool,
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
    Harmless,
    Unsupported,
}

fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "packed" => Meaning::Flag(|it| it.packed = true),
        "transparent_union" => Meaning::Flag(|it| it.transparent_union = true),
        "gnu_inline" => Meaning::Flag(|it| it.gnu_inline = true),
        "weak" => Meaning::Flag(|it| it.traits.weak = true),
        "used" | "retain" => Meaning::Flag(|it| it.traits.used = true),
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
        "access"
        | "alloc_align"
        | "alloc_size"
        | "artificial"
        | "assume_aligned"
        | "cold"
        | "const"
        | "deprecated"
        | "designated_init"
        | "error"
        | "externally_visible"
        | "fallthrough"
        | "flatten"
        | "format"
        | "format_arg"
        | "gcc_struct"
        | "hot"
        | "leaf"
        | "malloc"
        | "may_alias"
        | "maybe_unused"
        | "no_address_safety_analysis"
        | "no_icf"
        | "no_instrument_function"
        | "no_profile_instrument_function"
        | "no_reorder"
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
        | "nonnull"
        | "nonstring"
        | "noplt"
        | "nothrow"
        | "pure"
        | "returns_nonnull"
        | "sentinel"
        | "simd"
        | "stack_protect"
        | "tainted_args"
        | "tls_model"
        | "unavailable"
        | "uninitialized"
        | "unused"
        | "warn_if_not_aligned"
        | "warn_unused_result"
        | "warning" => Meaning::Harmless,
        "copy"
        | "ifunc"
        | "interrupt"
        | "ms_struct"
        | "naked"
        | "noinit"
        | "patchable_function_entry"
        | "persistent"
        | "scalar_storage_order"
        | "symver"
        | "target"
        | "target_clones"
        | "vector_size"
        | "zero_call_used_regs" => Meaning::Unsupported,
        _ => return None,
    })
}

pub fn has_attribute(name: &str) -> bool {
    meaning(name).is_some_and(|meaning| !matches!(meaning, Meaning::Unsupported))
}

impl Traits {
    pub(super) fn contradicts(&self, later: &Traits) -> bool {
        self.section.as_ref().zip(later.section.as_ref()).is_some_and(|(old, new)| old != new)
            || self.visibility.zip(later.visibility).is_some_and(|(old, new)| old != new)
    }

    /// Adds what a later declaration says.
    pub(super) fn merge(&mut self, later: &Traits) {
        self.align = self.align.max(later.align);
        self.weak |= later.weak;
        self.used |= later.used;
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
            } else if !matches!(meaning(name), None | Some(Meaning::Harmless)) {
                let message = format!("the attribute '{name}' is ignored: here it is said of '{}'", self.show(ty));
                self.sink.warning_on(Topic::Attributes, attribute.name.span, message);
            }
        }
        Ok(ty)
    }

    fn attribute(&mut self, attribute: &Attribute, into: &mut Attributes) -> Checked<()> {
        let (name, span) = (self.text(attribute.name.name), attribute.name.span);
        let Some(meaning) = meaning(name) else {
            self.sink.warning_on(Topic::Attributes, span, format!("unknown attribute '{name}' is ignored"));
            return Ok(());
        };
        match (meaning, attribute.arguments.as_slice()) {
            (Meaning::Harmless, _) => {}
            (Meaning::Unsupported, _) => return self.fail(span, format!("the attribute '{name}' is not supported")),
            (Meaning::Flag(set), []) => set(into),
            (Meaning::Aligned, []) => into.traits.align = into.traits.align.max(Some(BIGGEST_ALIGNMENT)),
            (Meaning::Aligned, [align]) => into.traits.align = into.traits.align.max(self.alignment(align)?),
            (Meaning::Alias, [target]) => into.alias = Some(self.string_argument(target)?),
            (Meaning::Weakref, []) => into.weakref = true,
            (Meaning::Weakref, [target]) => (into.weakref, into.alias) = (true, Some(self.string_argument(target)?)),
            (Meaning::Section, [section]) => into.traits.section = Some(self.string_argument(section)?),
            (Meaning::Visibility, [word]) => {
                let word = self.string_argument(word)?;
                into.traits.visibility = Some(self.visibility(&word, span)?);
            }
            (Meaning::Constructor, priority @ ([] | [_])) => into.traits.constructor = Some(self.priority(priority)?),
            (Meaning::Destructor, priority @ ([] | [_])) => into.traits.destructor = Some(self.priority(priority)?),
            (Meaning::Mode, &[ast::Expr { kind: ast::ExprKind::Ident(name), span }]) => {
                into.mode = Some(Ident { name, span })
            }
            (Meaning::Cleanup, &[ast::Expr { kind: ast::ExprKind::Ident(name), .. }])
                if let Some(Binding::Global(function)) = self.scopes.find(name)
                    && self.types().is_function(self.program.globals[function].ty) =>
            {
                into.cleanup = Some(function);
            }
            (Meaning::Optimize, flags) => flags.iter().try_for_each(|flag| self.optimize_flag(flag))?,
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

    fn optimize_flag(&mut self, flag: &ast::Expr) -> Checked<()> {
        let ast::ExprKind::String(string) = &flag.kind else { return Ok(()) };
        let text = self.text_of(string)?;
        let asks_to_wrap = ["wrapv", "no-strict-overflow"].iter().any(|word| text.contains(word));
        if text.contains("trapv") || asks_to_wrap && !self.options.wrapv {
            return self.fail(flag.span, format!("the attribute 'optimize' does not support {text:?}"));
        }
        Ok(())
    }

    pub fn visibility(&mut self, word: &str, span: Span) -> Checked<Visibility> {
        word.parse().or_else(|_| self.fail(span, "visibility must be default, protected, hidden or internal"))
    }

    fn priority(&mut self, arguments: &[ast::Expr]) -> Checked<Option<u16>> {
        let [priority] = arguments else { return Ok(None) };
        let value = self.integer_constant(priority, "a priority")?;
        u16::try_from(value).map(Some).or_else(|_| self.fail(priority.span, "a priority must be from 0 to 65535"))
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
            _ => self.fail(span, format!("an alignment must be a power of two, at most {MAX_ALIGNMENT}")),
        }
    }

    /// The type of the same class as `ty` that has a machine mode.
    pub fn with_mode(&mut self, ty: Ty, mode: Ident) -> Checked<Ty> {
        let (types, name) = (self.types(), self.text(mode.name).trim_matches('_'));
        let int = |bytes| match types.kind(ty) {
            Kind::Pointer(_) => (bytes == 8).then_some(ty),
            _ if types.is_integer(ty) => IntKind::of_size(bytes, types.is_signed(ty)).map(IntKind::ty),
            _ => None,
        };
        let float = |letter| {
            [("S", Ty::FLOAT), ("D", Ty::DOUBLE), ("T", Ty::LONG_DOUBLE)].into_iter().find(|it| it.0 == letter)
        };
        let changed = match name {
            "QI" | "byte" => int(1),
            "HI" => int(2),
            "SI" => int(4),
            "DI" | "word" | "pointer" | "unwind_word" => int(8),
            "TI" => int(16),
            "SF" | "DF" | "TF" => types.float_kind(ty).and(float(&name[..1])).map(|it| it.1),
            "SC" | "DC" | "TC" => {
                types.complex_part(ty).and(float(&name[..1])).map(|it| self.program.types.intern(Kind::Complex(it.1)))
            }
            _ => None,
        };
        match changed {
            Some(changed) => Ok(self.program.types.qualify(changed, ty.quals)),
            None => self.fail(mode.span, format!("the mode '{name}' is not supported for '{}'", self.show(ty))),
        }
    }
}
