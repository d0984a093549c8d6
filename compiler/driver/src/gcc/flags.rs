//! gcc's flags that need no action. An entry that ends in `*` stands for every flag that begins so.

/// What they ask for already holds, or is only a permission, or concerns only speed, size or diagnostics.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "-pipe", "-pedantic", "-pedantic-errors", "-fdiagnostics-*", "-fno-diagnostics-*", "-fmessage-length=*",
    "-fmax-errors=*", "-grecord-gcc-switches", "-gno-*", "-gz*", "-frandom-seed=*",
    "-mabi=lp64d", "-mcmodel=medany", "-mcmodel=medlow", "-mtune=*", "-mlittle-endian", "-mno-strict-align", "-mdiv",
    "-mfdiv", "-mplt", "-misa-spec=*", "-fuse-ld=bfd", "-fno-PIE", "-fno-pie", "-fno-stack-protector",
    "-fno-stack-clash-protection", "-fcf-protection=none", "-fno-exceptions", "-fno-trapv", "-fno-short-enums",
    "-fsigned-bitfields", "-fdollars-in-identifiers", "-finput-charset=UTF-8",
    "-finput-charset=utf-8", "-fexec-charset=UTF-8", "-fexec-charset=utf-8", "-fno-inline*",
    "-ffp-contract=*", "-fexcess-precision=*", "-fno-rounding-math", "-fno-tree-*", "-ftree-*", "-falign-*",
    "-fno-align-*", "-flto*", "-fno-lto", "-fno-sanitize=*", "-fno-ipa-*", "-ftls-model=*", "-fipa-*",
    "-finline-limit=*", "-ftrack-macro-expansion=*", "-fno-signaling-nans", "-mbranch-cost=*", "-mexplicit-relocs",
    "-mno-explicit-relocs", "-mno-save-restore", "-msmall-data-limit=*", "-fno-stack-check",
    "-no-canonical-prefixes", "-fpch-preprocess", "-fno-strict-volatile-bitfields",
];

/// As above, in both their forms: `-fNAME` and `-fno-NAME`.
#[rustfmt::skip]
const HARMLESS_EITHER_WAY: &[&str] = &[
    "strict-aliasing", "omit-frame-pointer", "function-sections", "data-sections", "inline",
    "inline-functions", "unroll-loops", "unroll-all-loops", "optimize-sibling-calls", "delete-null-pointer-checks",
    "asynchronous-unwind-tables", "unwind-tables", "fast-math", "math-errno", "finite-math-only", "trapping-math",
    "unsafe-math-optimizations", "signed-zeros", "float-store", "plt", "semantic-interposition", "merge-constants",
    "merge-all-constants", "ident", "fat-lto-objects", "verbose-asm", "jump-tables", "gcse", "crossjumping",
    "strength-reduce", "expensive-optimizations", "schedule-insns", "schedule-insns2", "reorder-blocks", "peel-loops",
    "tracer", "show-column", "permissive", "var-tracking", "var-tracking-assignments", "thread-jumps", "defer-pop",
    "rename-registers", "web", "unswitch-loops", "prefetch-loop-arrays", "partial-inlining", "optimize-strlen",
    "whole-program", "working-directory",
];

/// Hardening that we lack. Distributions pass it to every build, so it gets a warning rather than an error.
const UNHEEDED: &[&str] = &["-fstack-protector*", "-fstack-clash-protection"];

fn is_listed(list: &[&str], flag: &str) -> bool {
    list.iter().any(|&entry| entry.strip_suffix('*').map_or(entry == flag, |prefix| flag.starts_with(prefix)))
}

pub fn is_harmless(flag: &str) -> bool {
    let name = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f"));
    is_listed(HARMLESS, flag) || name.is_some_and(|name| HARMLESS_EITHER_WAY.contains(&name))
}

pub fn is_unheeded(flag: &str) -> bool {
    is_listed(UNHEEDED, flag)
}
