//! Calls: the convention, tail calls and inlining.

use super::{Group, WHOLE};

pub const CALLS: &[Group] = &[Group {
    weight: 2,
    frame: WHOLE,
    bodies: &[
        // An extension is owed on the way out, and a tail call can neither add nor change one.
        "$Int $F_callee($Int2);
        $($Int|$int) $F($int x) {
            return $F_callee($(x|x + 1));
        }",
        "$Scalar $F_callee($Float, $Scalar2);
        $($Scalar|$scalar) $F($scalar x, $float y) {
            return $F_callee($(x, y|y, x));
        }",
        // Arguments around the last register, and those that go on the stack.
        "`N = 6..9;`i64 $F_callee($N*($Kind=(i64|i64|f64), )$Scalar, $($scalar|i128|f128));
        i64 $F($N*($Kind a$I, )$scalar x, $scalar y) {
            return $F_callee($N*($(a$I|a`0..N - 1`|$I), )$(x, y|y, x)) $(|+ x);
        }",
        "i64 $F_callee(i32, ...);
        i64 $F($Scalar x, $Float y) {
            `N = $(0..1|5..7);`return $F_callee(1, $N*($I, )x, y, $(x|(i128)1|1.5));
        }",
        "`N = $(0..1|5..7);`i64 $F(i32 c, $N*($(i64|i64|f64) a$I, )i32 last, ...) {
            __builtin_va_list list;
            $(|if (c) return 0;)
            __builtin_va_start(list, last);
            $(return __builtin_va_arg(list, $(i32|i64|f64|i128))|escape(&list); return next());
        }",
        "typedef struct { $scalar a; $scalar b; $(||i64 c;) } $F_pair;
        $F_pair $F_callee($F_pair);
        $F_pair $F($F_pair x, $F_pair y) {
            $(return $F_callee(y)|x.a = $F_callee(y).b; return x|$F_callee(x); return y);
        }",
        // The target must survive the moves of the arguments, and the epilogue.
        "i64 $F(i64 x, i64 (*f)(i64, i64, i64), i64 y) {
            $barrier
            return f($(x|y), $(x|y|(i64)f), $(x|y|1)) $(||+ x);
        }",
        "i64 $F(i64 (*f)(i64), i64 x) {
            while (port) $(effect()|x = f(x));
            effect(), effect();
            return f(x);
        }",
        "i64 $F(i32 c, ...) {
            __builtin_va_list list;
            __builtin_va_start(list, c);
            *(void **)table = *(void **)&list;
            return $(next()|(i64)__builtin_alloca(c));
        }",
        // The frame must outlive a callee that can reach it.
        "$options i64 $F(i64 x, i32 c) {
            i64 local = x, *u = $(&local|&local|__builtin_alloca(8));
            $(|if (c) return next();)
            $(escape(u)|cell = (i64)u|*u = 1);
            return $(next()|((i64 (*)(i64 *))x)(u));
        }",
        "i64 $F(i64 x, i32 c) {
            i64 r = next();
            $(|if (c) r = next();|if (c) return x;|cell = 1;|effect();)
            return $(r|r|x|(i32)r);
        }",
        // No value may stay in a caller-saved register, even across a call that the source lacks.
        "$Scalar $F($Scalar x, $Scalar y, f128 *p, i64 n) {
            $Scalar copy = x;
            $(effect()|*p += 1|__builtin_memcpy(p, p + 8, n)|use(x)|cell = *p);
            $(|if (n) effect();)
            return copy + y;
        }",
    ],
}];

pub const INLINING: &[Group] = &[
    // Only a body that the linker keeps, and that needs no frame of its own, may be copied.
    Group {
        weight: 2,
        frame: "$(static|static|static inline||__attribute__((weak))|static $options)
        $Int $F_callee($Int2 a, $Int2 b, i64 *p) {
            @
        }
        i64 $F($T x, $T y, i64 *p) {
            $(return $F_callee(x, y, p);|return $F_callee($mild, x, p) + $F_callee(y, x, &cell);|
            while (port) x = $F_callee(y, x, p); return x;|return x ? $F_callee(x, 1, p) : y;)
        }",
        bodies: &[
            "return a $op b;",
            "if (a $cmp b) return $mild;
            *p = a;
            $(return $mild|return b|fail(b));",
            "i64 local[2] = {a};
            $(escape(local)|local[b & 1] = *p);
            return local[1];",
            "{ i64 local; escape(&local); if (a) return local; }
            return b;",
            "$(escape(__builtin_alloca(a & 63))|if (setjmp(p)) return 1|
            *p = (i64)__builtin_$(frame|return)_address(0));
            return b;",
            "static i32 count;
            while (a--) count += b;
            return count;",
            r#"__asm__ volatile("" : "+r"(a) :: $clobbers);
            return a;"#,
            "$(fail(a)|for (;;) *p = a|if (a) fail(b); return 1);",
        ],
    },
    Group {
        weight: 2,
        frame: WHOLE,
        bodies: &[
            "$(|__attribute__((weak))) u$W $F(u$W n, u$W a) {
                if (n $(== 0|< 2)) return a;
                return $($F(n - 1, a + n)|$F(n - 1, a) + 1|$F(a, n - 1));
            }",
            "static $environment f64 $F_callee(f64 a) {
                $(a / 3; return 0|return a / 3|f64 one = 1; return one / 3);
            }
            $environment f64 $F(f64 x) {
                return $F_callee($(x|1.0));
            }",
            // A call may disagree with its callee about the types, on a path that never runs.
            "static $Int $F_callee($Int a) {
                return a + 1;
            }
            i64 $F(i64 x, i32 c) {
                return c ? (($($Int|$int) (*)($($Int|$int)))$F_callee)(x) : 0;
            }",
            "static i64 $F_callee(i32 n, ...) {
                __builtin_va_list list;
                __builtin_va_start(list, n);
                return $(n|__builtin_va_arg(list, i64));
            }
            i64 $F(i64 x) {
                return $F_callee(1$(, x|, x, x));
            }",
            "static void $F_callee(i64 a) {
                i64 local[2] = {a};
                $(escape(local)|use(a + next()));
            }
            i64 $F(void *p, i64 x) {
                $(|$F_callee(1);)
                if (setjmp(p)) return x;
                $F_callee(x);
                return 0;
            }",
            "typedef struct { i64 a[$(2|3)]; } $F_block;
            static i64 $F_callee($F_block b, $F_block *p) {
                b.a[0]++, p->a[1] = 0;
                return b.a[0] + b.a[1];
            }
            i64 $F($F_block *p) {
                return $F_callee(*p, p) + p->a[0];
            }",
            // A definition stays if only data, an alias or an attribute needs it.
            "static i64 $F_data = 3;
            $(|__attribute__(($(used|constructor|destructor|section(\".text.kept\")))))
            static void $F_callee(void) { $F_data++; }
            $(static|static const|) struct { void (*f)(void); i64 *p; } $F_entry
                = {$($F_callee|effect), $(&$F_data|&cell)};
            $(|void $F_alias(void) __attribute__((alias(\"$F_callee\")));)
            void $F(void) {
                $(escape((void *)&$F_entry)|$F_entry.f()|$F_callee()|);
            }",
        ],
    },
];
