//! Comparisons and what decides them, for `fold`, `gvn`, `vrp` and `isel`.

use super::{CONDITION, Group, STATEMENTS};

pub const COMPARISONS: &[Group] = &[
    Group {
        weight: 3,
        frame: CONDITION,
        bodies: &[
            "$(x $cmp $bound|$bound $cmp x)",
            "$sign x $cmp `fit(T, -1..1)`",
            "$(x $cmp $x|(x $op y) $cmp $(0|0|1|x))",
            "(x $(+|^|-) $k) $cmp $related",
            "(x + z) $cmp (y + $z)",
            // Constants cross a comparison only if no sum wraps.
            "(i$W)($sign x + `-2..2`) $order (i$W)($sign y + `-2..2`)",
            "(i$W)($sign x + `-3..3`) $order `$(max(i$W) - (0..2)|min(i$W) + (0..2)|mild)`",
            "(x $cmp y) $(==|!=|^|<) `-1..2`",
            // The constant may not fit the narrow type, and the extensions may differ.
            "($T)($Small)x $cmp `fit(T, ~$(max(Small)|min(Small)|max(Small) + 1|-1))`",
            "($T)($Small)x $cmp ($T)($($Small|$small))y",
        ],
    },
    // One test of a pair decides another only in the same order, or through equality.
    Group {
        weight: 6,
        frame: STATEMENTS,
        bodies: &[
            "if ($sign x $cmp $sign y) return $(x $cmp y|$sign y $cmp $sign x);
            return $sign x $cmp $sign $y;",
            "if (x $cmp y) { effect(); if ($sign x $cmp $sign y) return y $cmp x; }
            return x $cmp y;",
            "if ($(x $cmp y && c|x $cmp y || c|x $cmp y)) effect();
            if ($sign y $cmp $sign x) use(1);
            return 0;",
            "if (x $Cmp y) $(|goto done|x = y);
            done: return x $Cmp y;",
        ],
    },
];

/// A range that is too narrow has lost an end, so a test for equality with that end is folded.
pub const RANGES: &[Group] = &[
    Group {
        weight: 4,
        frame: "`A = $(bound|fit(T, -20..20)); B = least(A + $(1..9|200|1 << sh), max(T));`
        `C = $(fit(T, mild)|fit(T, -3..3)); D = least(C + (0..9), max(T));`
        i64 $F($T x, $T y) {
            if (x < $A || x > $B) return -1;
            @
        }",
        bodies: &[
            "return (x $cmp `fit(T, ~A)`) + 2 * ($sign x $cmp $sign `fit(T, ~B)`);",
            "if (y < $C || y > $D) return -2;
            u$W r = $sign x $Op y;
            return (r == `fit(u$W, A $Op C)`) + 2 * (r == `fit(u$W, A $Op D)`)
                + 4 * (r == `fit(u$W, B $Op C)`) + 8 * (r == `fit(u$W, B $Op D)`);",
            "`C = $(2..9|-(2..9));`$T r = $sign x * $C;
            return (r $order `fit(T, ~(A * C))`) + 2 * (r $order `fit(T, ~(B * C))`);",
            "`C = fit(T, -2..2); D = least(C + 1, max(T));`if (y < $C || y > $D) return -2;
            u$W r = (u$W)x * y;
            return (r == `fit(u$W, A * $(C|D))`) + 2 * (r == `fit(u$W, B * $(C|D))`);",
            "`C = 1..3; D = C + (1..3);`if (y < $C || y > $D) return -2;
            $T r = x $Divop y;
            return (r == `A $Divop $(C|D)`) + 2 * (r == `B $Divop $(C|D)`);",
            "`C = fit(T, $(2..9|-(2..9)|1 << sh));`$T r = x $Divop $C;
            return (r == `fit(T, A $Divop C)`) + 2 * (r == `fit(T, B $Divop C)`)
                + 4 * (r == `fit(T, $(|-)(C - 1))`);",
            "$T r = ($T)((u$W)x << $Sh);
            return (r == `fit(T, A << Sh)`) + 2 * (r == `fit(T, B << Sh)`);",
            "$T r = x >> $(`S = 1..3`|`S = 0;`(y & 7));
            return (r == `A >> S`) + 2 * (r == `B >> S`) + 4 * (r == $(0|-1));",
            "i64 r = ($Int)x;
            return (r == `fit(Int, A)`) + 2 * (r == `fit(Int, B)`) + 4 * (r $order `~0`);",
            "return $(($int)x|($t)($small)x|x != 0|x & `fit(T, ones(1..9))`);",
            "if (y $cmp x) return (y == `fit(T, ~A)`) + 2 * (y == `fit(T, ~B)`);
            return y $order `fit(T, ~$(A|B))`;",
            "if (x != `fit(T, $(A|B|A + 1))`) return x $cmp `fit(T, $(A|B|A + 1|B - 1))`;
            return -2;",
            "switch (x) {
                case $A: return 3;
                case `fit(T, A + 1)`: effect();
                $(|case `fit(T, A + 2)`: use(1);)
                case `fit(T, $(A - 1|A + 3))`: return x $cmp `fit(T, A + (0..2))`;
            }
            return x $cmp $A;",
        ],
    },
    // A mask, a remainder, a sign or an extension is needless only up to a threshold.
    Group {
        weight: 3,
        frame: STATEMENTS,
        bodies: &[
            "if ($sign x > `A = 1 << (1..9); ~(A - 1)`) return 0;
            return x $(& `A - 1`|% $A|% `A - 1`|& `A - 2`);",
            "if (x < `-1..1`) return 0;
            return x $divop $(`2..9`|`-(2..9)`);",
            "if (x < `fit(T, $(0|0|-1))` || x > `A = 3..20; ~A`) return 0;
            return x % $(|-)$A;",
            "if (x < `fit(T, ~min(Small))` || x > `fit(T, ~max(Small))`) return 0;
            use(($Small)x);
            return 1;",
            "if ((i32)x < `-1..1`) return 0;
            use((u32)x);
            return 1;",
            "x = $(x & `1..3`|c ? `-1..1` : `1..2`);
            *out = x != `$(0|0|1)`;
            return 0;",
            // What a test says of the value behind a sum or an extension.
            "if ($sign($sign x + $Mild) $order $sign $Bound) return x == `fit(T, ~(Bound - Mild))`;
            return x $order `fit(T, ~$(Bound - Mild|-Mild))`;",
            "$Small v = x;
            if (($t)v $order `A = ~$(0|max(Small)|100)`) return ($int)v $cmp `~A`;
            return v $cmp 0;",
            "x = c ? $Bound : $Bound2;
            effect();
            return $sign x $cmp $sign `fit(T, ~$(Bound|Bound2))`;",
            "x = c ? `A = 0..9` : `B = 0..9`;
            y = z ? `C = 0..9` : `D = 0..9`;
            effect();
            return $((x $Op y) == `$(A|B) $Op $(C|D)`|x $cmp y);",
            "if (y < `A = fit(T, $(1|0|-3))` || y > `B = 2..9`) return 0;
            x = (x $(& 15|% 16|)) $divop y;
            return x $cmp `fit(T, ~$(B - 1|1 - B|15|0))`;",
            "x = $(x & `A = 2..20`|(u$W)x % `A = 2..20`|(x & 7) ^ `A = 8..15`|x >> `A = 1; W - 2`);
            return x $cmp `fit(T, ~A)`;",
        ],
    },
    // The range of a phi must hold around the loop, even where its step wraps.
    Group {
        weight: 2,
        frame: STATEMENTS,
        bodies: &[
            "for (x = `A = 0..3`; x $(<|<=|!=) `B = 30..40`; x += $step)
                port = x $cmp `$(~A|B - (0..2))`;
            return x $cmp `B + (0..3)`;",
            "for (x = `0..1`; port; x = $sign x + $step) use($(x < 0|x / 4|(u32)x|x > 0));
            return 0;",
            "for (x = 0; port; x = x $(<|<=|!=) `A = 3..9` ? x + 1 : `-1..0`)
                use($(x % `A + (0..2)`|x $cmp `A + (0..1)`|x & 7|x < 0));
            return 0;",
            "for (x = y = z = 0; port; z = y, y = x, x = $(1|x + 1|z + 1|c)) use(z $cmp `0..2`);
            return 0;",
            // A change that takes more walks to arrive than the analysis makes.
            "`N = 4..7;`$N*($T v$I = 0; )$T v$N = 0;
            while (port) { $N*(v$I = v`I + 1`; )v$N = $(1|x); }
            return v0 $(== 0|< 1|& 1);",
            "for (u32 i = 0; i $(<|<=) `max(i32) - (0..2)`; i += $step) use((i32)(i + `1..3`));
            return 0;",
        ],
    },
];
