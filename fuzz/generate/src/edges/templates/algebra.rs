//! Integer expressions, for `fold`, `strength`, `isel` and `peephole`.

use super::{CONDITION, Group, STATEMENTS, VALUE, WHOLE};

pub const ALGEBRA: &[Group] = &[
    Group {
        weight: 1,
        frame: VALUE,
        bodies: &[
            "$(x $op `-1..1`|`-1..1` $op x|x * `-1..1`|x $op $x)",
            "$sign($keep x $addop $k) $addop $related",
            "$k - $sign($(x + $k|$k - x))",
            "($k - x) $addop $k",
            "$(y + (x - $y)|(x - y) + $y|x - ($x $addop y))",
            "(x $addop y) - $(x|y|($x + z))",
            "x $addop (`~0` - y)",
            "$((x ^ `~-1`) + `~1`|`~-1` - x|`~0` - (x - y))",
            "(x + $mild) $addop (y + $k)",
            "((x + $k) $addop y) + $mild",
            "x * $mild $addop $x$(| * $mild)",
            "$(x * $mild * $k|(x << $sh) * $k|(x * $k) << $sh)",
            "(x $Bitop $mask) $($Bitop|$bitop) $k",
            "((x & $k) | $k) & $k",
            "x $bitop $(($x $bitop y)|~$x)",
            "(x ^ `~-1`) $bitop ~y",
            "((x | $k) $bitop y) | $k",
            "(x & z) $bitop (y & $z)",
            "(x & y) $(^|+|$bitop) (~$x & z)",
            "((x & y) | (~$x & z))",
        ],
    },
    // Combined constants may overflow where the steps did not, and only a strict step stays strict.
    Group {
        weight: 2,
        frame: "$T=(i32|i64) $F($T x, $T y) {
            return @;
        }",
        bodies: &[
            "x + `$Up=(max|min)(T) $Up=(-|+) (0..1)` $Up=(+|-) `1..2`",
            "`A = 2..W - 3;`x * `1 << A` * `$(|-)(1 << W - A - (1..2))`",
            "$(x|(x + y)|(x - 1)) - `min(T) + $(0|0|1)`",
            "($T)($sign($T)($sign x $Op=(+|*) $mild) $Op $mild) $(|< x)",
            "($T)((u$W)x $(+|-|*) $mild) $order $(x|y|$mild)",
        ],
    },
    // The front end does not evaluate variables, so the passes do.
    Group {
        weight: 2,
        frame: STATEMENTS,
        bodies: &[
            "u$W a = $k, b = $k;
            return a $($op|*) b;",
            "$T a = $k, b = $divisor;
            return a $divop (b == -1 ? 1 : b);",
            "$T a = $k;
            return $(a >> $sh|(u$W)a << $sh|($int)a);",
            "$Int a = $K, b = $related;
            return a $cmp b;",
        ],
    },
];

pub const EXPRESSIONS: &[Group] = &[
    Group {
        weight: 16,
        frame: VALUE,
        bodies: &["$tree", "($small)$tree"],
    },
    Group {
        weight: 12,
        frame: CONDITION,
        bodies: &["$tree $cmp $(0|0|x|$related)"],
    },
];

pub const SHIFTS: &[Group] = &[
    Group {
        weight: 3,
        frame: VALUE,
        bodies: &[
            // Two amounts whose sum reaches the width.
            "($keep x $Shift $Sh) $Shift `amount(~(W - Sh))`",
            "$sign($sign($keep (u$W)x << $Sh) >> `amount(~Sh)`)",
            "(u$W)($keep $sign x >> $Sh) << `amount(~Sh)`",
            "$sign($sign x >> $($sh|(y & `W - 1`))) >> `amount(~(W - 1))`",
            // A mask that keeps every bit that matters, or all but one.
            "$sign(x & `fit(T, -1 << ~Sh)`) >> $Sh",
            "(u$W)(x & `fit(T, ones(~(W - Sh)))`) << $Sh",
            "($sign x >> $Sh) & `fit(T, $(ones(~(W - Sh))|-1 << ~(W - Sh)))`",
            "((u$W)x << $Sh) & `fit(T, $(ones(~Sh)|-1 << ~Sh))`",
            "(x & `fit(T, ~127 << Sh)`) >> $Sh",
            // An operand that reaches the wanted bits only by a carry, or not at all.
            "(x $op ((u$W)y << `amount(~Sh)`)) & `fit(T, ones(Sh))`",
            "$sign(x $op (y & `fit(T, ones(~Sh))`)) $(>> $Sh|& `fit(T, 1 << Sh)`)",
            "((x $bitop $mask) | (y & `fit(T, ones(Sh))`)) & `fit(T, ones(~Sh) | mask)`",
            "($T)($Small)x $(& `fit(T, ones(~bits(Small)))`|<< `amount(~(W - bits(Small)))`)",
            "(((u$W)x << `1..5`) $($op ((u$W)y << `1..5`)|* `6 << (0..3)`)) & `ones(1..7)`",
            // Amounts that are equal only modulo the width.
            "$sign x $shift (`$(W|W|W - 1|W / 2|32|64)` - y)",
            "$sign x $shift (y & `$(W - 1|W - 1|W / 2 - 1|2 * W - 1|W - 2)`)",
            "($T)$(0|-1|1|$k) >> y",
            // Fields that are extracted and then scaled.
            "((u$W)($sign x >> `A = $(1..12|amount(~52)|sh)`) & `B = 1..11; ones(B)`)
                << `amount($(~A|~(11 - B)|1..3))`",
        ],
    },
    // Three shifts in a row, as `peephole` sees them once extensions have become shifts.
    Group {
        weight: 4,
        frame: "i64 $F($T=(i64|u64) x, i32 y, $T *out) {
            return @;
        }",
        bodies: &[
            "(u64)($sign((u64)x << $Sh) >> `B = amount(~Sh)`) << `amount($(~B|1..3))`",
            "(i32)((u32)((u64)x << `A = 33..60` >> `B = ~A`) << `amount(~(B - 33))`)",
            "$sign((u64)($sign x >> `A = sh`) << `B = amount($(~A|A + sh))`) >> `amount(~B)`",
            "$sign((u64)(($(i32|u32))y >> `A = 1..28`) << `B = ~(A + 32)`) >> `amount(~B)`",
            "(u64)(i32)((u32)y << `A = 1..31`) << `B = amount($(~32|~(63 - A)))` >> $($B|$sh)",
            "($small)($sign x >> $(`~16`|`~32`|`~48`|$sh))",
            "($narrow)(($(i32|u32))y >> `$(~16|~24|~8)`)",
            "($(i64|u32))(u32)($Small)y << `amount($(~(32 - bits(Small))|~15|1..3))`",
            "(u64)($Small)(y + 1) << `amount($(~(64 - bits(Small))|1..3))`",
            "(i32)($keep $(x $(+|-) y|x * 11|(u64)x << `~32`|$sign x >> `~32`))",
            "$sign x $shift (`$(64|64|32|63)` - y)",
            "($int)(($(i64|u64))($int)((u64)($int)x << $bytes) >> $bytes)",
            "($(i64|u64))($small)((u64)x $shift $bytes) >> $bytes",
        ],
    },
    Group {
        weight: 3,
        frame: CONDITION,
        bodies: &[
            "(($keep $sign x >> $(`~10`|$sh|`W - 1`)) & $(1|1|2|3|`ones(1..11)`)) $eq $(0|0|0|1)",
            "($sign x >> `amount(~(W - 1))`) $eq $(0|0|1)",
            "(x & $mask) $eq 0",
            "(x & `fit(T, $(~(1 << W - 1)|mask ^ 1 << sh|~2047 << sh))`) $eq 0",
            "(x & (($T)$(1|1|2|3) << y)) $eq 0",
            "($sign((u$W)x << $Sh) >> `amount(~Sh)`) $eq 0",
        ],
    },
];

pub const DIVISION: &[Group] = &[
    Group {
        weight: 6,
        frame: VALUE,
        bodies: &[
            "x $divop $divisor",
            "x $divop y",
            "x $divop `fit(T, $(||-)(1 << $(0|1|2|sh|sh|W - 1)))`",
        ],
    },
    Group {
        weight: 2,
        frame: VALUE,
        bodies: &[
            "x % `fit(T, $(|-)(1 << sh) + $(0|0|0|1))` $cmp $(0|0|1)",
            "x * `fit(T, $(|-)~(1 << sh))`",
            "($int)x $divop $(($int)y|`2..9`)",
            "$(x $divop $x|`-1..1` $divop x)",
        ],
    },
];

pub const EXTENSIONS: &[Group] = &[
    Group {
        weight: 3,
        frame: "$Int $F($Int2 x, $Int3 y, $Int4 *out) {
            @
        }",
        bodies: &[
            "return ($int)($int)x;",
            "return ($small)(($int)x $op ($int)y);",
            "return ($Small)((u64)($int)x $(<< `~bits(Small)`|>> `1..9`|* $mild));",
            "return $(($int)x|*out) $cmp $(($int)y|($Int2)y);",
            "*out = x $bitop `ones(~bits(Int4))`; return y;",
            "*out = ($small)(x + y); return *out $(>> 1|< y|/ 4|);",
            "return ($int)(x $cmp y) $(^|==|!=|&) `~1`;",
            "$Small v = y ? $(x|*out|$mild) : $(*out|x + 1|$mild);
            return $(v|(i64)v + (u64)($unsigned)v|v < y|v >> 1);",
            "return ($t)x $shift ($(u8|i8|u16))y;",
        ],
    },
    // Whether the result of an operation still fits, given how many bits its operands have.
    Group {
        weight: 5,
        frame: "`N = bits(Small) - (0..2); N = least(N, W - 1);`
        $($Small|$T|i64) $F($T x, $T y) {
            $T a = $field, b;
            @
        }",
        bodies: &[
            "return ($Small)$(a|-a|~a|(a + 1)|(a - 1));",
            "x = y, b = $field;
            return ($Small)(a $op b);",
            "return ($Small)$(((u$W)a << `1..2`)|(a * $(2|3|-2|-1|6))|($sign a >> `1..2`));",
            "`N = N / 2;`a = $field, x = y, b = $field;
            return ($Small)((u$W)a * b);",
            "`A = 2..5; N = least(bits(Small) + A, W - 1);`a = $field;
            return ($Small)($sign a $(/ `(1 << A) + $(1|-1)`|>> $A));",
            "x = y, b = $field;
            return $sign(a $op b) $(& `fit(T, ones(~(N + 1)))`|>> `amount(~(N + 1))`);",
            "return $sign a >> $(`1..2`|(y & 3)) & `fit(T, $(ones(~(N - 1))|ones(~(W - 2))))`;",
        ],
    },
    // These are the only source of selects and high products before the optimiser.
    Group {
        weight: 1,
        frame: WHOLE,
        bodies: &[
            "$Wide=(i128|u128) $F($Wide x, $Wide y) {
                return $(x $op y|x $cmp $(y|0|-1)|-x|x + 1);
            }",
            "$Wide=(i128|u128) $F($Wide x, i32 n) {
                return $(x|($Wide)(i64)x|($Wide)1) $shift $(n|(n & `~63`)|(n | 64)|`~64`);
            }",
            "u64 $F($T x) {
                $T a = $k;
                return ($(i128|u128))$(x|a) * $k >> 64;
            }",
            "u64 $F(u64 x, u64 y, i32 c) {
                i32 known = $(`~64`|c ? 1 : `~63`);
                u128 wide = (u128)$(x|$mild) << 64 | $(y|0|1);
                return $((wide $shift known) >> $(0|64)|wide $order ((u128)$(x|$mild) << 64));
            }",
            "i32 $F($Int x, $Int y, $Int2 *out) {
                return __builtin_$(add|sub)_overflow(x, $(y|$mild), out);
            }",
        ],
    },
];
