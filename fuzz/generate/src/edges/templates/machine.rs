//! The limits of the machine: immediates, registers and the frame.

use super::{ACCESSES, Group, VALUE, WHOLE};

pub const IMMEDIATES: &[Group] = &[
    Group {
        weight: 3,
        frame: VALUE,
        bodies: &[
            "x $op $k",
            "x $addop `~$(2047|2048|4094|4095|4096|4097)`",
            "x $cmp `fit(T, ~$(2047|-2048|2046|-2049|max(i32)|min(i32)))`",
            "($keep x + `A = ~$(2047|1024|-2048)`) + `~$(A|1|2047 - A)`",
            "$(*out = $k, $k|*(i16 *)out = $k)",
        ],
    },
    Group {
        weight: 2,
        frame: ACCESSES,
        bodies: &[
            "`A = $(2048|-2048|4096|6144|1 << 31|-(1 << 31)) / size(Int);`
            (($Int *)p)[`~A`] = x;
            r = (($Int *)p)[$(|i +) `~A`];",
            "r = *(packed_$multibyte *)(p + `$(2040..2048|-2052..-2046)`);",
            "r = (u64)(p + `A = ~$(2047|1024|-2048)`) + `~$(A|1|-1|2047 - A)`;",
            "__builtin_memcpy(p + `2040..2048`, q $addop `2044..2050`, `9..12`);",
            "extern char $F_data[];
            char *u = $F_data + `~$(2048|1 << 24|1 << 31|-(1 << 31)|1 << 32)`;
            $(r = *u|escape(u)|r = u[0] + u[1] + u[-1]);",
            // An offset may be taken from the stepped pointer, if it still fits.
            "do { char *old = p; p += `$(~2047|8|-8)`; port = old[`$(0|~-2|~2040)`]; }
            while (--c);",
            "struct { char pad[`$(8|2040|2048)`]; $Int a[4]; } *s = (void *)p;
            s->a[i] = x;
            r = s->a[$(i + 1|j|0)];",
            "char *u = p + `$(8|~2047|~-2048)`;
            $(|escape(u);)
            escape(u + i);
            r = u[i + `$(0|1|-1|2047)`];",
            // A constant or an extension is shared only where it dominates, and has the same sign.
            "if (c) *(u64 *)p = $K; else $barrier;
            while (port) r += x $op $K;
            r ^= $($K|$related);",
            "$Small v = x;
            if (c) cell = v; else *q = 0;
            while (port) $(|if (j)) table[1] = ($($Small|$small))v;
            r = v;",
        ],
    },
];

pub const ASSEMBLY: &[Group] = &[Group {
    weight: 2,
    frame: "i64 $F($Int x, $Int y, $Int *p, f32 f, i32 c) {
        @
    }",
    bodies: &[
        // An output shares no register with an input or a clobber. Its upper bits are unknown.
        r#"$Int r;
        __asm__ $(|volatile)("add %0, %1, %2" : "=$(|&)r"(r) : "r"(x), "$(r|0)"(y) $(|: $clobbers));
        return $(r|r + x|r < y);"#,
        r#"__asm__ volatile("" : "+r"(x), "+r"(y) : $("r"(c)|"m"(*p)|"i"(5)) : $clobbers);
        return x - y + c;"#,
        r#"register i64 a __asm__("$(a0|a1|s1|t1)") = x, b __asm__("$(a2|a7|s2)") = y;
        __asm__ volatile("ecall" : "+r"(a) : "r"(b), "r"(c) : "memory");
        return a + y;"#,
        r#"f32 g = f;
#ifdef __riscv_flen
        __asm__("fmv.s %0, %1" : "=f"(g) : "f"(f));
#endif
        return g < f;"#,
        r#"*p = x;
        __asm__ volatile("" : "$(+|=)m"(*p));
        return *p;"#,
        // It may define a label, so it is neither copied nor merged.
        r#"if (c) x = 0;
        $(|for (i32 i = 0; i < 2; i++)) __asm__ volatile("1%=:" :);
        if (x) effect();
        return 0;"#,
        "return __atomic_$(fetch_add|fetch_and|exchange_n|sub_fetch|fetch_xor)(p, $(x|0|-1), 5)
            $(|< y|>> 1);",
        "*p = y;
        $(c = __atomic_compare_exchange_n(p, &x, y, 0, 5, 5)|x = __atomic_load_n(p, 5)|
        __atomic_store_n(p, x, 5)|x = __sync_val_compare_and_swap(p, x, $mild));
        return x + c + *p;",
    ],
}];

pub const PRESSURE: &[Group] = &[
    // More values than there are callee-saved registers, or than there are registers at all.
    Group {
        weight: 1,
        frame: "void $F(volatile $Kind=(i64|i64|i32|f64|f32) *p, i32 c) {
            @
        }",
        bodies: &[
            "`N = 11..15;`$N*($Kind v$I = *p; )
            $(|if (c)|while (c--)) effect();
            $N*(*p = v$I; )",
            "`N = 26..33;`$N*($Kind v$I = *p; )
            $N*(*p = v$I; )",
            "`N = 24..30;`$N*($Kind v$I = *p; )
            while (c--) { v0 = *p; if (port) v1 = v2; else { *p = v3; continue; } v2 = *p; }
            $N*(*p = v$I; )",
            "`N = 12..14;`$N*($Kind v$I = *p; )
            if (c) { effect(); v`0..N - 1` = *p; } else v`0..N - 1` = v`0..N - 1`;
            $N*(*p = v$I; )",
            "`N = 12..14;`$N*($Kind v$I = *p; )
            do { $Kind t = v0; $N*(v$I = $(v`(I + 1) % N`|v`(I + 1) % N`|t); )effect(); }
            while (--c);
            $N*(*p = v$I; )",
        ],
    },
    Group {
        weight: 3,
        frame: "$Kind=(i64|i64|i32|f64) $F($Kind x, $Kind y, $Kind z, $Kind *p, i32 c) {
            $Kind t = 0;
            @
        }",
        bodies: &[
            // Cycles of moves, and an old value that is live beside the new one.
            "do { t = x; x = y; y = $(t|z); $(|z = t;|z = x;) $(|$spill) } while (--c);
            *p = $(x|t);
            return $(y|z);",
            "while (c--) { t = x; if (port) { x = y; y = t; $spill } else $(x = z|z = t|continue); }
            *p = t;
            return $(x|y);",
            // A spill word must be up to date on every path to a reload.
            "$spill
            if (c) { x = *p; $(|$spill) } else { *p = $(x|y); $(|y = z;) }
            $spill
            p[1] = x, p[2] = y;
            return z;",
            "do { *p = x; x = p[1]; if (port) { $spill y = x; } *p = y; } while (--c);
            $spill
            return $(x|z);",
            "do { $spill do { *p = x; x = $(y|p[1]); } while (port); y = $(x|z); } while (--c);
            return y;",
            "`N = 2..6;`$N*(while (port) ){ *p = x; $spill x = $(y|p[1]); }
            return $(x|z);",
            "if (c) { $spill *p = x; } else if (port) { p[1] = x; x = y; } else $spill
            while (port) { *p = x; if (port) break; $(|$spill) p[1] = y; }
            $spill
            return $(x|y);",
            // A register holds a copy or a constant only until either side is written.
            "t = x; *p = $Mild;
            if (c) { x = *p; $(|$spill) }
            p[1] = t, p[2] = $Mild;
            $(|use(c);)
            return x;",
            "i64 $F_callee($Kind, $Kind, $Kind);
            $F_callee($(y, z, x|y, x, z|z, z, x));
            $F_callee($(x|y|1), $(x|y|z), $(x|1));
            return $(x|z|1);",
            // After a second return, a spill word holds what was last written to it.
            "t = *p;
            $(|while (c--)) if (setjmp(p)) { $spill return t; } else $(t = p[1]|*p = x);
            $spill
            return y;",
            // ISO C has no `setjmp` inside a sum. It takes a callee-saved register, and LP64 has none for floats.
            "
#if defined __riscv_float_abi_double || !defined __riscv_flen
            $(setjmp(p);|while (c--)|) p[1] = *p + setjmp(p);
            $(|*p = next() + setjmp(p);)
#endif
            effect();
            return x;",
        ],
    },
];

pub const FRAMES: &[Group] = &[
    Group {
        weight: 3,
        frame: "$options i64 $F(i64 x, i64 y, f64 f, i32 c) {
            @
        }",
        bodies: &[
            // Sizes and offsets around what an instruction can hold.
            "char local[`A = $(2000 + 8 * (0..7)|2032..2050|4080..4100|70000)`];
            $(|$Int small; escape(&small);)
            escape(local);
            local[`A - 1`] = x;
            $(|$spill)
            return local[$(0|`A / 2`|y)] $(|+ f|+ y);",
            "_Alignas($(8|16|16|32|64)) char a[`1..20`];
            $int b[`0..3`];
            escape(a), escape(b);
            return $(x|(i64)a & `$(7|15|31)`);",
            "volatile $Int a[`A = $(1..5|~256)`], b = y;
            a[$(0|`A - 1`|c)] = x;
            return a[0] + b;",
            "i64 local = x;
            char *u = __builtin_alloca($(y|`1..33`|y & 63));
            escape(u), escape(&local);
            $(|$spill|((void (*)(i64, ...))x)(1, 2, 3, 4, 5, 6, 7, 8, y);)
            return local + *u;",
            "$(|while (c--)) { $Int a[(y & 15) + 1]; escape(a); if (port) $(return a[0]|x++); }
            return $(x|next());",
            "$(|if (c) effect();)
            return (i64)__builtin_$(frame|return)_address(0);",
            // The prologue must come before every use of the frame, and run only once.
            "if (x $cmp y) return $(0|y|next());
            $($spill|i64 local; escape(&local);|volatile i64 local = x;)
            return $(x|y + 1|f);",
            "if (c & 1) { $spill x++; }
            $(|cell = x;)
            if (c & 2) { $spill y++; }
            return x $op y;",
            "while (c--) { if (port) { $spill } x += y; $(|if (x == 1) return y;) }
            return x;",
            "if (c == 1) fail(x);
            if (c == 2) return next() $(|+ y);
            if (c == 7) { $spill cell = y; }
            return x;",
        ],
    },
    // Stack arguments lie beyond the frame, however large that is and whether or not it is built.
    Group {
        weight: 3,
        frame: WHOLE,
        bodies: &["`N = 8;`i64 $F_callee($N*(i64, )$Scalar, i64);
            $options i64 $F($N*(i64 a$I, )$Scalar x, i64 y) {
                $(|if (a0) return y;)
                $(|char local[`$(8|2000 + 8 * (0..7)|5000)`]; escape(local);)
                return $(x + y|$F_callee($N*(a$I, )$(x, y|y, x|0, `random`)) + y);
            }"],
    },
];
