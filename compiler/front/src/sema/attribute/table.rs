//! Every attribute that gcc knows on this target, and what vouch does with it.

use super::Attributes;
use vouch_ir::Inlining;

#[derive(Clone, Copy)]
pub enum AttributeKind {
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
    /// It lets a compiler assume something. We do not, but a rewrite may not add one.
    Promise,
    /// It asks for a warning, or for none.
    Advice,
    Harmless,
    Unsupported,
}

pub fn attribute_kind(name: &str) -> Option<AttributeKind> {
    Some(match name {
        "packed" => AttributeKind::Flag(|it| it.packed = true),
        "transparent_union" => AttributeKind::Flag(|it| it.transparent_union = true),
        "gnu_inline" => AttributeKind::Flag(|it| it.gnu_inline = true),
        "weak" => AttributeKind::Flag(|it| it.symbol.weak = true),
        "used" => AttributeKind::Flag(|it| it.symbol.used = true),
        "retain" => AttributeKind::Flag(|it| it.symbol.retained = true),
        "externally_visible" => AttributeKind::Flag(|it| it.symbol.externally_visible = true),
        "noplt" => AttributeKind::Flag(|it| it.symbol.no_plt = true),
        "may_alias" => AttributeKind::Flag(|it| it.may_alias = true),
        "common" => AttributeKind::Flag(|it| it.symbol.common = Some(true)),
        "nocommon" => AttributeKind::Flag(|it| it.symbol.common = Some(false)),
        "noreturn" => AttributeKind::Flag(|it| it.symbol.noreturn = true),
        "returns_twice" => AttributeKind::Flag(|it| it.symbol.returns_twice = true),
        "always_inline" => AttributeKind::Flag(|it| it.symbol.inlining = Some(Inlining::Always)),
        "noinline" | "noipa" => {
            AttributeKind::Flag(|it| it.symbol.inlining = Some(Inlining::Never))
        }
        "stack_protect" => AttributeKind::Flag(|it| it.symbol.is_protected = Some(true)),
        "no_stack_protector" => AttributeKind::Flag(|it| it.symbol.is_protected = Some(false)),
        "uninitialized" => AttributeKind::Flag(|it| it.uninitialized = true),
        "deprecated" | "format" | "format_arg" | "maybe_unused" | "nodiscard" | "nothrow"
        | "unused" | "warn_unused_result" => AttributeKind::Advice,
        "aligned" => AttributeKind::Aligned,
        "alias" => AttributeKind::Alias,
        "weakref" => AttributeKind::Weakref,
        "section" => AttributeKind::Section,
        "visibility" => AttributeKind::Visibility,
        "constructor" => AttributeKind::Constructor,
        "destructor" => AttributeKind::Destructor,
        "cleanup" => AttributeKind::Cleanup,
        "mode" => AttributeKind::Mode,
        "optimize" => AttributeKind::Optimize,
        "tls_model" => AttributeKind::TlsModel,
        "error" => AttributeKind::Forbidden { is_error: true },
        "warning" => AttributeKind::Forbidden { is_error: false },
        _ if is_promise(name) => AttributeKind::Promise,
        _ if is_harmless(name) => AttributeKind::Harmless,
        _ if is_unsupported(name) => AttributeKind::Unsupported,
        _ => return None,
    })
}

/// The answer of `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    attribute_kind(name)
        .is_some_and(|attribute_kind| !matches!(attribute_kind, AttributeKind::Unsupported))
}

fn is_promise(name: &str) -> bool {
    matches!(
        name,
        "access"
            | "alloc_align"
            | "alloc_size"
            | "assume_aligned"
            | "const"
            | "leaf"
            | "malloc"
            | "nonnull"
            | "pure"
            | "returns_nonnull"
    )
}

/// These affect only warnings that we lack, speed, or instrumentation that we never add.
fn is_harmless(name: &str) -> bool {
    matches!(
        name,
        "artificial"
            | "cold"
            | "designated_init"
            | "fallthrough"
            | "flatten"
            | "gcc_struct"
            | "hot"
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
            | "noclone"
            | "nonstring"
            | "sentinel"
            | "simd"
            | "tainted_args"
            | "warn_if_not_aligned"
    )
}

/// These change meaning in ways that we do not implement.
fn is_unsupported(name: &str) -> bool {
    matches!(
        name,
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
            | "zero_call_used_regs"
    )
}
