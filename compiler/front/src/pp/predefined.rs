//! The macros that describe the target and the options, with the values that gcc gives them on
//! riscv64-linux-gnu.

use crate::{GCC_VERSION, Options, Position, Standard};
use vouch_ir::Protector;

const FIXED: &str = include_str!("predefined.h");

#[derive(Clone, Copy)]
struct IntType {
    spelling: &'static str,
    bits: u32,
    unsigned: bool,
}

const fn signed(spelling: &'static str, bits: u32) -> IntType {
    IntType {
        spelling,
        bits,
        unsigned: false,
    }
}

const fn unsigned(spelling: &'static str, bits: u32) -> IntType {
    IntType {
        spelling,
        bits,
        unsigned: true,
    }
}

const INT: IntType = signed("int", 32);
const UINT: IntType = unsigned("unsigned int", 32);
const LONG: IntType = signed("long int", 64);
const ULONG: IntType = unsigned("long unsigned int", 64);
const SIGNED: [IntType; 4] = [signed("signed char", 8), signed("short int", 16), INT, LONG];
const UNSIGNED: [IntType; 4] = [
    unsigned("unsigned char", 8),
    unsigned("short unsigned int", 16),
    UINT,
    ULONG,
];

/// The text of a `#define` for each macro.
pub fn definitions(options: &Options) -> String {
    let mut lines = Vec::new();
    integer_types(&mut lines);
    let parts = ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]
        .into_iter()
        .zip(GCC_VERSION.split('.'));
    lines.extend(parts.map(|(name, number)| format!("{name} {number}")));
    let version = match options.standard {
        Standard::C89 => None,
        Standard::C99 => Some("199901L"),
        Standard::C11 => Some("201112L"),
        Standard::C17 => Some("201710L"),
        Standard::C2x => Some("202000L"),
    };
    lines.extend(
        version
            .filter(|_| !options.assembler)
            .map(|version| format!("__STDC_VERSION__ {version}")),
    );
    lines.push(format!(
        "__STDC_HOSTED__ {}",
        u8::from(!options.freestanding)
    ));
    lines.push(format!(
        "__VERSION__ \"vouch {}\"",
        env!("CARGO_PKG_VERSION")
    ));
    let maths = options.function;
    lines.push(format!(
        "__FINITE_MATH_ONLY__ {}",
        u8::from(maths.finite_math_only)
    ));
    for (name, (major, minor)) in &options.isa_versions.0 {
        lines.push(format!(
            "__riscv_{name} {}",
            1_000_000 * major + 1_000 * minor
        ));
    }
    // libgcc's routines have no rounding modes and no flags.
    let conformance = if options.extensions.float { 2 } else { 0 };
    lines.push(format!("__GCC_IEC_559 {conformance}"));
    lines.push(format!("__GCC_IEC_559_COMPLEX {conformance}"));
    lines.extend(switches(options).map(String::from));
    lines.iter().fold(FIXED.to_owned(), |text, line| {
        text + "#define " + line + "\n"
    })
}

/// The macros that are defined only with some options.
fn switches(options: &Options) -> impl Iterator<Item = &'static str> {
    let maths = options.function;
    let protector = options.function.stack_protector;
    let has = |wanted: &str| {
        options
            .isa_versions
            .0
            .iter()
            .any(|(name, _)| name == wanted)
    };
    let switches = [
        ("__ASSEMBLER__ 1", options.assembler),
        ("__CHAR_UNSIGNED__ 1", !options.signed_char),
        ("__GNUC_GNU_INLINE__ 1", options.has_gnu89_inline()),
        ("__GNUC_STDC_INLINE__ 1", !options.has_gnu89_inline()),
        ("__OPTIMIZE__ 1", options.optimize || options.optimize_size),
        ("__OPTIMIZE_SIZE__ 1", options.optimize_size),
        ("__PIC__ 2", options.position != Position::Fixed),
        ("__pic__ 2", options.position != Position::Fixed),
        ("__riscv_cmodel_pic 1", options.position != Position::Fixed),
        ("__PIE__ 2", options.position == Position::Executable),
        ("__pie__ 2", options.position == Position::Executable),
        (
            "__FAST_MATH__ 1",
            maths.fast_math
                && maths.finite_math_only
                && maths.no_math_errno
                && maths.no_trapping_math,
        ),
        ("__NO_MATH_ERRNO__ 1", maths.no_math_errno),
        ("__NO_TRAPPING_MATH__ 1", maths.no_trapping_math),
        ("__ROUNDING_MATH__ 1", maths.accesses_float_environment),
        ("__riscv_compressed 1", options.extensions.compressed),
        ("__riscv_fdiv 1", has("f")),
        ("__riscv_fsqrt 1", has("f")),
        ("__riscv_flen 32", has("f") && !has("d")),
        ("__riscv_flen 64", has("d")),
        ("__riscv_float_abi_double 1", !options.soft_float_abi),
        ("__riscv_float_abi_soft 1", options.soft_float_abi),
        ("__SSP__ 1", protector == Protector::Buffers),
        ("__SSP_ALL__ 2", protector == Protector::All),
        ("__SSP_STRONG__ 3", protector == Protector::Strong),
        (
            "__SSP_EXPLICIT__ 4",
            protector == Protector::Off && options.function.protects_on_request,
        ),
        ("__STRICT_ANSI__ 1", options.strict),
        ("linux 1", !options.strict),
        ("unix 1", !options.strict),
    ];
    switches
        .into_iter()
        .filter_map(|(line, is_on)| is_on.then_some(line))
}

fn integer_types(lines: &mut Vec<String>) {
    for (prefix, types) in [("INT", SIGNED), ("UINT", UNSIGNED)] {
        let widest = types[3];
        // Of the types of `<stdint.h>`, gcc gives the width of the signed ones that are not exact.
        let describe_inexact = |name: String, ty: IntType, lines: &mut Vec<String>| {
            describe(&name, ty, lines);
            lines.extend((!ty.unsigned).then(|| width_macro(&name, ty)));
        };
        for ty in types {
            let bits = ty.bits;
            let fastest = if bits == 8 { ty } else { widest };
            describe(&format!("{prefix}{bits}"), ty, lines);
            describe_inexact(format!("{prefix}_LEAST{bits}"), ty, lines);
            describe_inexact(format!("{prefix}_FAST{bits}"), fastest, lines);
            lines.push(constant_macro(&format!("{prefix}{bits}"), ty));
        }
        describe_inexact(format!("{prefix}PTR"), widest, lines);
        describe_inexact(format!("{prefix}MAX"), widest, lines);
        lines.push(constant_macro(&format!("{prefix}MAX"), widest));
    }
    for (name, ty) in [
        ("PTRDIFF", LONG),
        ("SIZE", ULONG),
        ("WCHAR", INT),
        ("WINT", UINT),
        ("SIG_ATOMIC", INT),
    ] {
        describe(name, ty, lines);
        lines.push(width_macro(name, ty));
    }
}

fn describe(name: &str, ty: IntType, lines: &mut Vec<String>) {
    let max = u64::MAX >> (64 - ty.bits + u32::from(!ty.unsigned));
    lines.push(format!("__{name}_TYPE__ {}", ty.spelling));
    lines.push(format!("__{name}_MAX__ {max:#x}{}", suffix(ty)));
}

fn width_macro(name: &str, ty: IntType) -> String {
    format!("__{name}_WIDTH__ {}", ty.bits)
}

fn constant_macro(name: &str, ty: IntType) -> String {
    match suffix(ty) {
        "" => format!("__{name}_C(c) c"),
        suffix => format!("__{name}_C(c) c ## {suffix}"),
    }
}

fn suffix(ty: IntType) -> &'static str {
    match (ty.bits, ty.unsigned) {
        (32, true) => "U",
        (64, false) => "L",
        (64, true) => "UL",
        _ => "",
    }
}
