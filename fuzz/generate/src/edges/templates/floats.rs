//! Floating point, where few identities hold and an operation may raise a flag.

use super::Group;

pub const FLOATS: &[Group] = &[
    Group {
        weight: 3,
        frame: "$environment $Float $F($Float x, $Float y, $Float *out, i32 c) {
            @
        }",
        bodies: &[
            // Signed zeros and NaNs break the identities of integers.
            "return x $addop ($Float)$(0.0|0.0|-0.0|x);",
            "return x $(*|/) ($Float)$(0.0|1.0|-1.0|2.0|3.0|x);",
            "return ($Float)$(0.0|-0.0|1.0) $floatop x;",
            "return $(-|__builtin_fabs|($float))($(-|__builtin_fabs|($float))(x));",
            "return $(|-)__builtin_fabs$Suffix=(f||l)($(-|__builtin_fabs$Suffix)(x));",
            "$(return|c = c +) $(|!)(x $cmp $(x|y|y|0)) $(|== 0|^ 1);
            return c;",
            "if ($(|!)(x $cmp y)) return $(x $cmp y|y $cmp x|x|1);
            return 2;",
            "*out = x $Floatop y;
            $barrier
            return $(y $Floatop x|x $Floatop y);",
            "*out = $real;
            return $real;",
            "c += x $cmp y;
            return c;",
            // An operation may neither gain a path nor cross an event, which could read the flags.
            "$Float t = $(x $floatop y|x < y|(i32)x);
            $barrier
            return $(c ? t : x|x);",
            "c = x $cmp y;
            $barrier
            if ($(c|!c|c == 0)) effect();
            return 0;",
            "if (c) { $barrier *out = x $Floatop y; } else { $barrier y = x $Floatop y; }
            return y;",
            "if (c) *out = x $Floatop y; $(|else effect();)
            $barrier
            return x $Floatop y;",
            "while (c--) { $barrier $(|if (c & 1)) *out++ = $(x $floatop y|x < y|(i64)x); }
            return 0;",
            "do if ($(y != 0|y > x|c & 1)) *out++ = x $(/|$floatop) y; while (--c);
            return 0;",
            "do { $Float old = x; x = x $floatop y; $barrier *out = old; } while (--c);
            return x;",
            "*out = $(x|y);
            for (i32 i = 0; i < c; i++) { if (port) x = y; $(y = -y|y = 0|effect()); }
            return $(x|*out);",
            "do { $(y = *out|*out += 1|if (port) y = *out); $(|cell = c;) } while (--c);
            return y;",
            "$Float t;
            if (c) t = x;
            typedef $Float __attribute__((aligned($(1|2|4)))) packed;
            $(*(packed *)out = c ? t : y|y = *(packed *)out|((packed *)out)[1] = *(packed *)out);
            return y;",
        ],
    },
    // Evaluation must round as the machine does, and keep what raises a flag.
    Group {
        weight: 4,
        frame: "$environment @",
        bodies: &[
            "$Real=(f32|f64) $F(void) {
                $Real a = $real, b = $real;
                return a $floatop b;
            }",
            "i32 $F(void) {
                $(f32|f64) a = $Real, b = $($Real|$real);
                return a $cmp b;
            }",
            "$Float $F(void) {
                $(f32|f64) a = $real;
                return $(a|-a|__builtin_fabs(a)|__builtin_sqrt(a));
            }",
            "$T $F(i32 c) {
                $(f32|f64) a = $($real|`~$(max|min)(T)`|-0.5|2.5);
                return c ? a : 0;
            }",
            "$Float $F(void) {
                $T a = $($k|`fit(T, ~((1 << W - 2) + (1 << W - 26)))`);
                return a;
            }",
            "__attribute__((optimize(\"no-math-errno\"))) f64 $F($Real=(f32|f64) x, i32 c) {
                $(|x = $real;)
                while (c--) if (port) cell = __builtin_sqrt$Real=(f|)(x);
                return __builtin_sqrt$Real=(f|)(x);
            }",
            "$($float|$int) $F($($float|$int) x) {
                return $(|($float)|($t))x;
            }",
        ],
    },
];
