//! The macros that describe the target and the options, with the values that gcc gives them on riscv64-linux-gnu.

use crate::{GCC_VERSION, Options, Position, Standard};

const FIXED: &str = include_str!("predefined.h");

/// An integer type: its spelling, its width, and whether it is unsigned.
type Integer = (&'static str, u32, bool);

const SIGNED: [Integer; 4] = [
    ("signed char", 8, false),
    ("short int", 16, false),
    INT,
    LONG,
];
const UNSIGNED: [Integer; 4] = [
    ("unsigned char", 8, true),
    ("short unsigned int", 16, true),
    UINT,
    ULONG,
];
const INT: Integer = ("int", 32, false);
const UINT: Integer = ("unsigned int", 32, true);
const LONG: Integer = ("long int", 64, false);
const ULONG: Integer = ("long unsigned int", 64, true);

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
        ("__riscv_c 2000000", options.extensions.compressed),
        ("__riscv_compressed 1", options.extensions.compressed),
        ("__riscv_zifencei 2000000", options.extensions.zifencei),
        ("__STRICT_ANSI__ 1", options.strict),
        ("linux 1", !options.strict),
        ("unix 1", !options.strict),
    ];
    lines.extend(
        switches
            .into_iter()
            .filter(|&(_, is_on)| is_on)
            .map(|(line, _)| line.to_owned()),
    );
    lines.iter().fold(FIXED.to_owned(), |text, line| {
        text + "#define " + line + "\n"
    })
}

fn integer_types(lines: &mut Vec<String>) {
    for (prefix, types) in [("INT", SIGNED), ("UINT", UNSIGNED)] {
        for ty @ (_, bits, _) in types {
            describe(&format!("{prefix}{bits}"), ty, false, lines);
            describe(&format!("{prefix}_LEAST{bits}"), ty, !ty.2, lines);
            describe(
                &format!("{prefix}_FAST{bits}"),
                if bits == 8 { ty } else { types[3] },
                !ty.2,
                lines,
            );
            lines.push(constant_macro(&format!("{prefix}{bits}"), ty));
        }
        describe(&format!("{prefix}PTR"), types[3], prefix == "INT", lines);
        describe(&format!("{prefix}MAX"), types[3], prefix == "INT", lines);
        lines.push(constant_macro(&format!("{prefix}MAX"), types[3]));
    }
    for (name, ty) in [
        ("PTRDIFF", LONG),
        ("SIZE", ULONG),
        ("WCHAR", INT),
        ("WINT", UINT),
        ("SIG_ATOMIC", INT),
    ] {
        describe(name, ty, true, lines);
    }
}

fn describe(
    name: &str,
    ty @ (spelling, bits, unsigned): Integer,
    has_width: bool,
    lines: &mut Vec<String>,
) {
    let max = u64::MAX >> (64 - bits + u32::from(!unsigned));
    lines.push(format!("__{name}_TYPE__ {spelling}"));
    lines.push(format!("__{name}_MAX__ {max:#x}{}", suffix(ty)));
    lines.extend(has_width.then(|| format!("__{name}_WIDTH__ {bits}")));
}

fn constant_macro(name: &str, ty: Integer) -> String {
    match suffix(ty) {
        "" => format!("__{name}_C(c) c"),
        suffix => format!("__{name}_C(c) c ## {suffix}"),
    }
}

fn suffix((_, bits, unsigned): Integer) -> &'static str {
    match (bits, unsigned) {
        (32, true) => "U",
        (64, false) => "L",
        (64, true) => "UL",
        _ => "",
    }
}
