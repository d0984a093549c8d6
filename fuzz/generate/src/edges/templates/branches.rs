//! Control flow without loops to speak of: joins, decided branches and switches.

use super::{Group, STATEMENTS};

pub const BRANCHES: &[Group] = &[
    Group {
        weight: 10,
        frame: STATEMENTS,
        bodies: &["$statement
            $statement
            $statement
            done: return x ^ y;"],
    },
    Group {
        weight: 3,
        frame: STATEMENTS,
        bodies: &[
            "while (port) { $statement $(|if ($test) continue;|if ($test) break;) $statement }
            done: return x ^ y;",
            // Constants that are one instruction away from the outcome of the test.
            "return $test ? `A = $(bound|k)` : `fit(T, A + $(1|-1|1|-1|2))`;",
            "$Int v = $test ? $Way=(0|`$(1 << sh|-1|3)`) : $Way=(`$(1 << sh|-1)`|0);
            return v;",
            // The step runs on both paths afterwards, so it must lose its strictness.
            "if ($(x $order $mild|c & 1|y $order $mild)) y $addop= $(1|1|1|2); $(||else z = 0;)
            return y ^ z;",
            "if (x $order $mild) z = y $addop 1; else z = $y;
            return z;",
            "z = y + 1;
            if (x $order $mild) { $(*out = 0|c = *out|port); y = $(z|1); } $(|else y = 0;)
            return y;",
            "$Kind=(f64|p64|i8) v = ($(x < $mild|c && x < 5|x < y || c)) ? ($Kind)1 : ($Kind)0;
            return $(v != 0|(i64)v);",
            // Two tests make one range only if they are of one value, and meet at their ends.
            "if (x $(>|>=) $Bound && $x $(<|<=) `fit(T, Bound + $(-1..3|100|~2047))`) effect();
            return 0;",
            "if ($sign x $(<|<=) $Bound || $sign x $(>|>=) `fit(T, Bound + (-1..9))`) effect();
            return 0;",
            "if ($(x == $Bound || x|x != $Bound && x) $cmp `fit(T, Bound + (-2..2))`) effect();
            return 0;",
            "$Narrow v = *out; `A = ~$(max(Narrow)|min(Narrow)|0|127);`
            if ($(v >= $A && v <= `A + 5`|v < `A - 5` || v > $A|v == $A || v == `~(A + 1)`))
            effect();
            return 0;",
            "if (x < $Mild) y = 1; else if (x > `Mild + 9`) y = $(1|2); else effect();
            return y;",
            "if ($(x >= $Mild|(c || x >= $Mild)) && ($(|*out = 1,|y++,) x <= `Mild + 9`)) effect();
            return y;",
            "do { if (x >= `0..1` && x <= `5..9`) y = z; x = next(); } while (--c);
            return y;",
            "if (c) y = 1; else if (x < $Mild || x > `Mild + 9`) return next();
            return y;",
            "z = 1;
            if (x >= $Mild) { $(z = 2;|z = x > `Mild + 9`;|) if (x <= `Mild + 9`) z = next(); }
            return z;",
            // A value is constant only if every path that can run agrees.
            "x = 1, y = `1..2`;
            while (port) { if (x != 1) y = 2; x = $(y|2 - x|y * x|1); }
            return x + y;",
            "x = c ? $Mild : $($Mild|`~Mild`|y);
            z = c ? y : $(y|y|z);
            effect();
            return x + z;",
            // Endings that are alike in all but one operand.
            "if (c == 1) { *out = $Mild; $Ending=(fail(x)|return next()|return x); }
            if (c == 5) { $(*out|*out|*(u8 *)out|out[1]) = `~Mild`; $Ending; }
            if (y) { effect(); $Ending=(fail($x)|return next()|return $x); }
            return 0;",
            "if (c == 1) return (($(i32|u32|u8) (*)($(i64|u8)))next)(1);
            if (c == 5) return (($(i32|u32|f32) (*)($(i64|f64)))next)(1);
            return 0;",
        ],
    },
];

pub const REDUNDANCY: &[Group] = &[Group {
    weight: 3,
    frame: STATEMENTS,
    bodies: &[
        // Operations are the same only with the same operands, order, sign and type.
        "*out = $sign x $Op=($op|>>|/|<) $sign y;
        return $(x $Op y|y $Op x|$sign x $Op $sign y);",
        "use(($Small)x);
        return ($($Small|$small))x;",
        "*out = x $Op=(-|-|+|<<|/|<) y;
        return y $Op x;",
        "if (c) *out = x $Op y; else $(|effect()|x++|use(y $Op x));
        $barrier
        return x $Op y;",
        // The one that stays must not be undefined where the other was not.
        "if (c) *out = (i$W)x $Op=(+|-|<<) (i$W)y; else use((u$W)x $Op (u$W)y);
        return $(0|(u$W)x $Op (u$W)y);",
        "if (c) { $barrier *out = x $Op=(+|/|%|<<) y; } else { $event use(x $Op $y); }
        return 0;",
        "if (c) *out = x $Op=(+|/|<<) y; else if (z) return 0;
        $barrier
        return x $Op y;",
        // Across a join, each operand stands for its input on that edge.
        "if (c) { *out = x $Op z; } else { x = $(y|3); $(|z++;|use(y $Op z);) }
        return $(x $Op z|z $Op x);",
        "if (c) { *out = x $Op=(+|/|^) y; $(|x = z;) }
        $(|if (z) { cell = x $Op y; })
        return x $Op y;",
        "switch (c) {
            case 0: *out = x $Op y; break;
            case 1: cell = $(x $Op y|0); break;
            case 2: x++;
        }
        return x $Op y;",
        "*out = x $Op y;
        do { cell = x $Op y; $(x++|x = z|port); } while (--c);
        return x $Op y;",
        "$T *a, *b;
        if (c) a = out, b = a + 1, effect(); else a = out + x, b = $(a|a|out) + $(1|1|2);
        return *a + *b;",
        "i32 t;
        if (c) effect(), t = x < y; else x = z, t = $(x < y|x < y|y < x|x <= y|x < 3);
        *out = x;
        effect(), effect();
        if (t) use(x);
        return 0;",
        "i32 a; i64 b;
        if (c) a = x, b = a, effect(); else a = y, b = $(a|a|(u32)a|(i32)z);
        use(b);
        return a;",
        "for (x = y = $(0|z), z = $(0|0|1); port; x += 2, y += $(2|2|3)) z = $(z|x);
        return x - y + z;",
        // A computation sinks to its use, but a load passes no write.
        "z = $(*out|*out|*(volatile $T *)out|x $op y);
        $(|cell = 1;|out[x] = 1;|$event)
        if (c) { $(|cell = 2;|$event) if (y) return z; }
        return 0;",
        "z = $(*out|x + 5);
        if (c) $(cell = z|cell = 1|use(z));
        if (y) return z;
        return 0;",
        "do { y = x; x = $(x + 3|out[x]); $(*out = y|z ^= y|*out = x, z += y); } while (--c);
        return $(x|y|z);",
    ],
}];

pub const THREADING: &[Group] = &[
    Group {
        weight: 3,
        frame: STATEMENTS,
        bodies: &[
            "if (c) x = $Bound; else $(effect()|x = `fit(T, ~Bound)`, effect());
            $(|*out = y;|y++;|$event)
            if ($sign x $cmp $sign `fit(T, ~Bound)`) use(y);
            return y;",
            "if (x $cmp $Bound) effect();
            $(|*out = y;|x++;|x = $sign x + 1;|if (c) x = y;)
            if ($sign x $cmp $sign `fit(T, ~Bound)`) use(y);
            return 0;",
            "if (x $cmp y) z = next();
            $(|*out = z;|x = z;)
            if ($($sign x $cmp $sign y|y $cmp x)) use(z);
            return 0;",
            "if (c) x = $K; else effect();
            if ($(($small)x|(u$W)x + $related|x & $mask|x >> $sh) $cmp $(0|$related)) use(y);
            return 0;",
            "i32 t = c ? x $cmp y : $(0|1|x < z);
            $(|*out = t;)
            if (t) effect();
            return $(0|t);",
            "switch (c) {
                case 0: x = $Mild; break;
                case 1: x = $($Mild|`~Mild`); port; break;
                case 2: port;
            }
            if (y) $(cell = 1|x++);
            if (x $cmp `~Mild`) use(y);
            return 0;",
            "$T *u = c ? $(0|($T *)table|&x) : out;
            if (u) return *u;
            return next();",
            "switch (x) { case 1: $(|case 2:) y = 0; break; case 3: effect(); $(|default: y = 1;) }
            if (x == `1..3`) use(y);
            return 0;",
            // On a back edge, a test of the old value says nothing of the new one.
            "for (z = 0; x $cmp $Mild; x = $(y|$Mild|x + 1|next())) {
                if ($(z|x $cmp `~Mild`)) effect();
                z = $(1|!z|x < y);
            }
            return z;",
            "do { c = x $Cmp y; z = x; x = next(); if (c) effect(); } while ($(x|z) $Cmp y);
            return 0;",
            "for (c = 0; port; x = $(next()|x + 1)) {
                if (c) use(x $cmp $Mild);
                c = x $Cmp $Mild;
                if (x $Cmp $Mild) effect();
            }
            return 0;",
        ],
    },
    Group {
        weight: 6,
        frame: STATEMENTS,
        bodies: &[
            "for (i32 state = 0; $(port|state != 3);) {
                $(*out = y|cell = y|y++);
                switch (state) {
                    case 0: state = $(1|2|port ? 1 : 2); y++; break;
                    case 1: state = `2..3`; y ^= x; break;
                    case 2: if (y > z) return y; state = `0..1`;
                }
            }
            return y;",
            "for ($Int state = $(0|c);;) {
                $(|*out = y;|y++;|if (port) state = 1;)
                switch ($(state|state|state & 1|state + 1)) {
                    case 0: state = `1..2`; $(break;|)
                    case 1: state = port ? `0..3` : $(2|x|state + 1); break;
                    case 2: effect(); state = $(0|3|256); break;
                    default: return y;
                }
            }",
        ],
    },
];

pub const SWITCHES: &[Group] = &[
    // Cases from `A` up, which lie at an end of the type, around zero, or where a table is rebased.
    Group {
        weight: 4,
        frame: "`N = 3..7; S = $(1|1|2|9|11); L = (N - 1) * S;`
        `A = $(min(Int) + (0..1)|max(Int) - L - (0..1)|fit(Int, 0..5)|fit(Int, -3)|~2047);`
        `A = least(A, max(Int) - L);`
        $options i32 $F($Int x, $Int *p) {
            @
        }",
        bodies: &[
            "switch ($(x|x|*p)) { $N*(case `A + I * S`: return `I * I + 2`; )}
            $(return 0|return 0|__builtin_unreachable());",
            "switch (x) { $N*(case `A + I * S`: $(port = $I; break;|port = $I;|) ) default: port; }
            return x $cmp `A + (0..2)`;",
            "switch ($(x|*p)) { case $A ... `A + L - 1`: return 5; case `A + L`: return next(); }
            $(return 0|return 0|__builtin_unreachable());",
        ],
    },
    Group {
        weight: 2,
        frame: STATEMENTS,
        bodies: &[
            // The table needs no bounds check only if it covers every possible value.
            "`N = $(7|8|8); A = $(0|0|1);`
            switch ($(x & 7|x & 7|x & 15|(u$W)x >> `W - 3`|x % 8)) {
                $N*(case `A + I`: return `I * I + 2`; )
            }
            return 0;",
            "`N = 2..4;`switch ($(x & 1|x & 3|x % 3|(u$W)x % 3|x > y)) {
                $N*(case $I: port = $I; break; )
                default: effect();
            }
            return 0;",
            // A search, with a table on one side of it.
            "`N = $(2|5); A = 10..20;`switch (x) {
                $N*(case `A + I`: return `I * I + 2`; )
                case `fit(T, -(1..9))`: case `100..200`: return y;
                case `max(i$W) - (0..1)`: return z;
                case `fit(T, min(i$W) + (0..1))`: effect();
            }
            return 0;",
            "$(x = `0..3`;|x = c ? 1 : `2..3`;|)
            switch (x) { case 1: $(|y++;|break;) case 2: $(|z++; break;) default: y = z; }
            return y + z;",
            "switch (x) {
                case 1: $(|y++;|break;)
                default: $(|z++;)
                case 2: case 4: z += x == `1..4`;
            }
            return y + z;",
            "static void *const labels[] = {&&first, &&second, &&$(first|third)};
            goto *labels[$(c|c & 1|1)];
            first: x++;
            second: y ^= x;
            third: return y;",
        ],
    },
];
