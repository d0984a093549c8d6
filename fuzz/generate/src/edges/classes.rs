//! The classes that holes are filled from. Each member is a template too.
//!
//! A member that is listed twice is twice as likely. `T` is the type that a function computes in,
//! which the constants and the shift amounts suit.

/// The members of the class.
pub fn members(class: &str) -> &'static [&'static str] {
    let tables = [TYPES, CONSTANTS, OPERATORS, VALUES, MEMORY, CONTROL];
    let mut classes = tables.into_iter().flatten();
    match classes.find(|(name, _)| *name == class) {
        Some((_, members)) => members,
        None => panic!("`{class}` is neither bound nor a class"),
    }
}

type Table = &'static [(&'static str, &'static [&'static str])];

const TYPES: Table = &[
    ("t", &["i32", "u32", "i64", "u64"]),
    ("w", &["`bits(T)`"]),
    ("narrow", &["i8", "u8", "i16", "u16"]),
    ("small", &["i8", "u8", "i16", "u16", "i32", "u32"]),
    ("int", &["$narrow", "$t"]),
    ("unsigned", &["u8", "u16", "u32", "u64"]),
    ("multibyte", &["u16", "u32", "u64"]),
    ("word", &["u32", "u32", "u64"]),
    ("float", &["f32", "f64", "f32", "f64", "f64", "f128"]),
    ("scalar", &["$int", "$int", "$int", "f32", "f64"]),
    // It changes no bit, but decides whether overflow is undefined and how values compare.
    ("sign", &["", "(i$W)", "(u$W)"]),
];

const CONSTANTS: Table = &[
    ("k", &["`fit(T, edge)`"]),
    (
        "edge",
        &[
            "`-2..3`",
            "`-9..17`",
            "`~(1 << sh)`",
            "`~-(1 << sh)`",
            "`~$(2047|2048|-2048|4094|-4096)`",
            "`~$(max|min)($small)`",
            "`~$(max|min)(T)`",
            "`ones(sh) << sh`",
            "`$(random|(1..255) << sh)`",
        ],
    ),
    // Small enough that the sum of a few cannot overflow.
    ("mild", &["`-3..3`", "`1..100`", "`~$(2047|-2048|127|255)`"]),
    // Where an order, a sign or an immediate changes.
    (
        "bound",
        &[
            "`fit(T, ~0)`",
            "`fit(T, mild)`",
            "`fit(T, ~$(max|min)(T))`",
            "`fit(T, ~$(max|min)($small))`",
        ],
    ),
    (
        "sh",
        &[
            "`1..4`",
            "`1..W - 1`",
            "`amount(~$(8|11|12|16))`",
            "`amount(~$(W / 2|W - 8|W - 2))`",
        ],
    ),
    // A shift of 64 bits by about a whole number of bytes, which is how extensions are made.
    ("bytes", &["`~$(8|16|24|32|32|48|56)`"]),
    (
        "mask",
        &[
            "`fit(T, ones(sh))`",
            "`fit(T, -1 << sh)`",
            "`fit(T, 1 << sh)`",
            "`fit(T, ones(1..12) << sh)`",
            "`fit(T, ones(~$(8|16|32|11)))`",
        ],
    ),
    (
        "divisor",
        &[
            "`$(2|3|5|6|7|10|11|14|19|25|641|1000)`",
            "`fit(T, -(1..9))`",
            "`fit(T, $(|-)(1 << sh))`",
            "`fit(T, $(|-)(1 << sh) + $(1|-1))`",
            "`fit(T, $(max(T)|max(T) - 1|1 << W - 1|(1 << W - 1) + 1|1))`",
            "`fit(T, random >> sh | 1)`",
        ],
    ),
    (
        "real",
        &[
            "$(0.0|-0.0)",
            "$(1.0|-1.0|2.0|0.5|-0.5|-0.99|0.1|3.0)",
            "$(|-)__builtin_$(inf()|nan(\"\")|nans(\"\"))",
            "$(|-)$(0x1p31|0x1p32|0x1p63|0x1p64|2147483647.5|2147483648.5|16777217.0)",
            "$(|-)$(0x1.fffffep127|0x1.fffffffffffffp1023|0x1p-149|0x1p-1074)",
        ],
    ),
];

const OPERATORS: Table = &[
    ("addop", &["+", "-"]),
    ("bitop", &["&", "|", "^"]),
    ("shift", &["<<", ">>"]),
    // A product of two variables is slow to prove, so `*` is written out where it is wanted.
    ("op", &["+", "-", "&", "|", "^"]),
    ("divop", &["/", "%"]),
    ("floatop", &["+", "-", "*", "/"]),
    ("eq", &["==", "!="]),
    ("order", &["<", "<=", ">", ">="]),
    ("cmp", &["==", "!=", "<", "<=", ">", ">="]),
];

/// These need the variables `x`, `y`, `z` and `out`.
const VALUES: Table = &[
    // The variable that a pattern repeats, or now and then one that must not match.
    ("x", &["x", "x", "x", "y"]),
    ("y", &["y", "y", "y", "z"]),
    ("z", &["z", "z", "z", "x"]),
    // A second use, which keeps the value alive and changes which rules pay.
    ("keep", &["", "", "", "*out = "]),
    // A part of `x` that is known to have about `N` bits.
    (
        "field",
        &[
            "(x & `fit(T, ones(~N))`)",
            "(($T)((u$W)x >> `amount(W - ~N)`))",
            "(($T)((i$W)x >> `amount(W - ~N)`))",
            "(($T)((u$W)x << `amount(W - N)`) >> `amount(W - ~N)`)",
        ],
    ),
    ("related", &["$K", "`fit(T, ~K)`", "`fit(T, ~-K)`", "$k"]),
    ("distance", &["$Sh", "`amount(~Sh)`", "`amount(~(W - Sh))`"]),
    (
        "tree",
        &[
            "$(x|x|y)",
            "($tree $op $(x|y|$tree))",
            "($tree $op $(x|y|$tree))",
            "($tree $op $related)",
            "($tree $op $related)",
            "($related - $tree)",
            "($tree & $mask)",
            "($tree * $(2|3|-1|8|`1 << least(Sh, 30)`))",
            "($T)((u$W)$tree << $distance)",
            "($T)($sign$tree >> $distance)",
            "($T)($sign$tree >> $distance)",
            "($T)($small)$tree",
            "($(-|~)$tree)",
            "($T)($sign$tree $cmp $(0|y|$related))",
        ],
    ),
];

/// These need the variables `p`, `q`, `i`, `j`, `c`, `x`, `y` and `r`.
const MEMORY: Table = &[
    (
        "event",
        &[
            "effect();",
            "effect();",
            "port = 1;",
            "port;",
            "__asm__ volatile(\"\" ::: \"memory\");",
            "$(__atomic_thread_fence(5)|__atomic_fetch_add(&cell, 1, 5));",
        ],
    ),
    ("barrier", &["", "$event"]),
    ("volatile", &["", "", "", "", "volatile "]),
    ("base", &["p", "p", "((char *)table)", "(p + 8 * i)"]),
    // Usually `Base` itself, and otherwise what may or may not be the same memory.
    (
        "near",
        &["$Base", "$Base", "$Base", "$Base", "$(q|((char *)other))"],
    ),
    // Aligned for their types, so that all can be defined together.
    (
        "place",
        &[
            "*($(u8|i8) *)($near + $(0|1|3|4|7|8))",
            "*($(u16|i16) *)($near + $(0|2|4|6))",
            "*($(u32|i32) *)($near + $(0|4))",
            "*(u64 *)($near + $(0|0|8))",
        ],
    ),
    ("stored", &["x", "y", "x >> 8", "0", "$mild", "`random`"]),
    (
        "access",
        &[
            "r += $place;",
            "r += $place;",
            "$place = $stored;",
            "$place = $stored;",
            "$place = $stored;",
            "$(if (c) $place = $stored;|$event|$block)",
        ],
    ),
    (
        "block",
        &[
            "__builtin_memset($near + `0..4`, $(0|0x80|x), $length);",
            "__builtin_memcpy($near + `0..4`, q + 32, $length);",
            "__builtin_memcpy(q + 32, $near + `0..4`, $length);",
        ],
    ),
    ("length", &["`1..5`", "`~4`", "`~8`", "$(0|j & 7)"]),
    // Some are equal only where no 32-bit sum wraps, or only where `j` is not negative.
    (
        "index",
        &[
            "$(i|j|(u32)j)",
            "$(i|j|(i64)j) $addop 1",
            "(i64)j + 1",
            "$((i32)((u32)j + 1)|(u32)j + 1|(u32)j + 1L)",
            "$(2 * i|i << 1|2 * j|2L * j|(i32)(2u * j))",
            "$(-i|1 - i|i + j|(i32)i|(i16)j|0|1)",
        ],
    ),
    // What may stand between two accesses of `Base`.
    (
        "hazard",
        &[
            "",
            "$event",
            "*q = y;",
            "r += *q;",
            "$Base[`0..8`] = y;",
            "r += $Base[`0..8`];",
        ],
    ),
    // What lets `*u` reach the array `local`, or looks as if it might.
    (
        "leak",
        &[
            "*($T **)p = local; u = *($T **)q;",
            "*(u64 *)p = (u64)local; u = ($T *)*(u64 *)q;",
            "u = ($T *)((u64)local ^ x);",
            "escape(local); u = *($T **)q;",
            "u = c ? local : ($T *)q;",
            "u = c ? local : local + 1;",
            "u = ($T *)x; if (u $(!=|>) local) return 0;",
            "*($T *volatile *)p = local + 1; u = *($T **)q;",
            "u = local; __builtin_memcpy(p, &u, 8); u = *($T **)q;",
            "u = local + (i & 1);",
            "u = ($T *)q;",
        ],
    ),
];

const CONTROL: Table = &[
    (
        "environment",
        &[
            "",
            "",
            "__attribute__((optimize(\"rounding-math\")))",
            "__attribute__((optimize(\"no-trapping-math\")))",
        ],
    ),
    (
        "options",
        &[
            "",
            "",
            "",
            "",
            "",
            "__attribute__((optimize(\"$(wrapv|no-omit-frame-pointer|no-jump-tables|O0)\")))",
        ],
    ),
    (
        "test",
        &["c", "c & `1 << (0..2)`", "$(x|y) $cmp $(y|$Mild)"],
    ),
    (
        "statement",
        &[
            "$(x = y|y = x|x = $Mild|y++|x ^= z|z = x + y|*out = x|y = *out|use(y));",
            "$(x = `~Mild`|y = x + z|x--|z = x, x = y, y = z|c = 0|c = x < y);",
            "if ($test) { $statement }",
            "if ($test) { $statement } else { $statement }",
            "if ($test) $(return x|return $mild|goto done|fail(y));",
        ],
    ),
    // The variable `i` of type `T`, which goes towards `n` or a constant.
    (
        "rising",
        &["i = $(0|0|1|s|$mild); i $(<|<|<=|!=) $limit; i += $Step"],
    ),
    (
        "falling",
        &["i = $(n|n|n - 1|100); i $(>|>|>=|!=) $(0|1|s|$mild); i -= $Step"],
    ),
    ("counting", &["$rising", "$rising", "$falling"]),
    (
        "limit",
        &["n", "n", "n", "(n & 255)", "`18..70`", "`max(T) - (0..2)`"],
    ),
    ("step", &["1", "1", "1", "2", "3", "4"]),
    // It leaves few registers, which makes pressure without many values.
    (
        "spill",
        &[
            "effect();",
            r#"__asm__ volatile("" ::: $clobbers);"#,
            r#"{ __asm__ volatile("" ::: $saved); effect(); }"#,
        ],
    ),
    (
        "saved",
        &[r#""s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11""#],
    ),
    (
        "clobbers",
        &[
            "$saved",
            r#""a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "t4""#,
            r#""fa0", "fa1", "fa4", "fa5", "fs0", "fs1", "fs11", "ft0""#,
            r#""a`0..5`", "s`1..11`", "$(ra|t1|t5)""#,
        ],
    ),
];
