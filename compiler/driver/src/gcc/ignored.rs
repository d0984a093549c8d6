//! gcc's flags that need no action. An entry that ends in `*` stands for every flag that begins so.

/// What they ask for already holds, or is only a permission, or concerns only speed, size or the
/// look of diagnostics. Nothing that a program, a linker or a debugger can see belongs here.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "-pipe", "-pedantic", "-pedantic-errors", "-fdiagnostics-color=auto", "-fdiagnostics-format=text",
    "-fdiagnostics-plain-output", "-fdiagnostics-show-*", "-fdiagnostics-urls=*", "-fno-diagnostics-*",
    "-fmessage-length=*", "-fmax-errors=*", "-grecord-gcc-switches", "-gno-record-gcc-switches", "-gno-strict-dwarf",
    "-gno-split-dwarf", "-gno-pubnames", "-gno-statement-frontiers", "-gno-variable-location-views",
    "-gno-inline-points", "-frandom-seed=*",
    "-mcmodel=medany", "-mcmodel=medlow", "-mtune=*", "-mlittle-endian", "-mdiv", "-mfdiv",
    "-fuse-ld=bfd", "-mstack-protector-guard=global", "-fcf-protection=none",
    "-fno-trapv", "-fno-short-enums", "-fsigned-bitfields", "-fdollars-in-identifiers", "-finput-charset=UTF-8",
    "-finput-charset=utf-8", "-fexec-charset=UTF-8", "-fexec-charset=utf-8", "-fno-inline-atomics",
    "-ffp-contract=*", "-fexcess-precision=*", "-fno-tree-*", "-ftree-*", "-falign-jumps*", "-falign-labels*",
    "-falign-loops*", "-fno-align-jumps", "-fno-align-labels", "-fno-align-loops", "-flto*", "-fno-lto",
    "-fno-sanitize=*", "-fno-ipa-*", "-fipa-*", "-finline-limit=*", "-ftrack-macro-expansion=*", "-fno-signaling-nans",
    "-mbranch-cost=*", "-mexplicit-relocs", "-mno-explicit-relocs", "-mno-save-restore", "-fno-stack-check",
    "-no-canonical-prefixes", "-fpch-preprocess", "-fno-strict-volatile-bitfields", "-finline",
];

/// As above, in both their forms: `-fNAME` and `-fno-NAME`.
#[rustfmt::skip]
const HARMLESS_EITHER_WAY: &[&str] = &[
    "unroll-loops", "unroll-all-loops", "signed-zeros", "float-store", "semantic-interposition", "merge-constants",
    "merge-all-constants", "ident", "fat-lto-objects", "verbose-asm", "gcse", "crossjumping", "strength-reduce",
    "expensive-optimizations", "schedule-insns", "schedule-insns2", "reorder-blocks", "peel-loops", "tracer",
    "show-column", "permissive", "var-tracking", "var-tracking-assignments", "thread-jumps", "defer-pop",
    "rename-registers", "web", "unswitch-loops", "prefetch-loop-arrays", "partial-inlining", "optimize-strlen",
    "working-directory",
];

fn is_listed(list: &[&str], flag: &str) -> bool {
    list.iter().any(|&entry| {
        entry
            .strip_suffix('*')
            .map_or(entry == flag, |prefix| flag.starts_with(prefix))
    })
}

pub fn is_harmless(flag: &str) -> bool {
    let name = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f"));
    is_listed(HARMLESS, flag) || name.is_some_and(|name| HARMLESS_EITHER_WAY.contains(&name))
}
