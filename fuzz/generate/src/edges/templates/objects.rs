//! Named objects: their addresses, their parts and their lifetimes.

use super::{ACCESSES, Group, WHOLE};

pub const ADDRESSES: &[Group] = &[
    // A symbol may be null, may be replaced by the linker, or may be another's second name.
    Group {
        weight: 3,
        frame: "i32 $F_a[2] $(|= {1, 2});
        $(i32 $F_b[2] = {3}|extern i32 $F_b[2]|__attribute__((weak)) $(extern|) i32 $F_b[2]|
        extern i32 $F_b[2] __attribute__((alias(\"$F_a\"))));
        $(||__attribute__((optimize(\"no-delete-null-pointer-checks\")))) i64 $F(i32 x, i32 c) {
            i32 local[2], *a = $F_a, *b = $F_b;
            @
        }",
        bodies: &[
            "return $(a|a|local) + `0..2` $eq $(b|b|a) + $(0|0|1|2);",
            "return $(b|b|a|local) + $(0|0|1|2) $(== 0|? 3 : x);",
            "a[0] = x;
            b[`0..1`] = c;
            return a[0];",
            "a[0] = x;
            c = b[0];
            a[0] = 0;
            return c;",
            "while (x--) if (c) *a++ = b[`0..2`];
            return 0;",
        ],
    },
    // Data is known only if it is constant and final, and only inside the object.
    Group {
        weight: 3,
        frame: WHOLE,
        bodies: &[
            "$(static const|const|static|__attribute__((weak)) const|const volatile)
            struct { $int a; $int b; $scalar c[2]; } $F_data = {$mild, `random`, {$mild}};
            i64 $F(i32 c) {
                return *($Int *)((char *)&$F_data + `size(Int) * (0..7 / size(Int))`);
            }",
            "static const struct { i64 *a; i64 b; } $F_data = {table + `0..8`, $k};
            i64 $F(i32 c) {
                return $(*$F_data.a|$F_data.a == table|(($t *)&$F_data)[`0..1`]|$F_data.b);
            }",
            "i64 $F(i32 c) {
                const char *s = \"ab\\377d\";
                return c ? $(s[`3..5`]|(i8)s[2]|*(packed_u32 *)(s + `0..2`)) : 0;
            }",
            "$(extern const|const|__attribute__((weak)) const|) i32 $F_data[2];
            i64 $F(i32 *p, i32 c) {
                i32 old = $F_data[c];
                *p = 1;
                return old + $F_data[c];
            }",
            "$(static|extern|) _Thread_local $Int $F_data[600]
                $(||__attribute__((tls_model(\"$(local|initial)-exec\"))));
            i64 $F(i32 c) {
                $F_data[$(0|1|`~512`|c)] = c;
                $barrier
                return $F_data[`0..1`];
            }",
            "$(inline|extern inline __attribute__((gnu_inline))) i64 $F_callee(i64 a) {
                return a ? $(a + 1|$F_callee(a - 1)) : 0;
            }
            i64 $F(i64 x) {
                return $F_callee(x);
            }",
            "$(__attribute__((weak))|__attribute__((noplt))|) void $F_callee(void);
            i32 $F(void) {
                if ($F_callee $(|!= effect)) $F_callee();
                return 0;
            }",
        ],
    },
    Group {
        weight: 3,
        frame: ACCESSES,
        bodies: &[
            // A constant leaves an index only if the narrow arithmetic cannot wrap.
            "r = (($Int *)$(p|table))[($(i32|u32|i64))($(j|(u32)j|i) $addop `1..3`)];",
            "r = (($Int *)p)[(i32)($(($(j|(u32)j) + `1..3`) * `2..5`|(j + 1u) << 2|c - (j + 2)))];",
            "r = (($Int *)(p + 8))[$(((i + $mild) << `1..3`)|3 * (i - 2)|i - (j + 1)|5 - i)];",
            "r = p + $(i|0|4|j) $cmp $(p|p|q) + $(0|4|j|i + 1);",
            "r = (($Int *)p + $(i|3|j)) - (($Int *)$(p|p|q) + $(0|1|j));",
            // A pointer that has been an integer may reach another object.
            "char *u = (char *)((u64)$(table|p) $(|+ 0|+ x|^ 0));
            other[0] = 1;
            *u = 2;
            r = other[0];",
            "r = (($Int *)`$(0x1000|0x7f8|0x7ffff800|-4096)`)[$(0|1|`~256`|i)];",
            // A symbol that the file defines is addressed directly, with its offset folded in.
            "static $Int data[`$(4|600|1 << 25)`];
            $(|while (c--)) { r += data[`0..3`]; $barrier data[`0..3`] = x; r += data[`0..3`]; }
            escape(data);",
        ],
    },
];

pub const AGGREGATES: &[Group] = &[Group {
    weight: 3,
    frame: ACCESSES,
    bodies: &[
        "struct { $Scalar a; $volatile$Scalar2 b; $Int c[2]; } s = {x, y, {j}}, t = s;
        $(|if (c) t.b = 1;|t.c[c & 1] = 3;|escape(&t.c);|s = t;)
        r = t.a + t.b + t.c[`0..1`];",
        "struct S { $scalar a; $scalar b; $int c; } s = *(struct S *)p;
        $(s.a = x;|s.b = y;|r = s.c;|*q = 0;)
        *(struct S *)$(p|q) = s;",
        // Pieces that are stored in one shape and read in another.
        "union { u64 w; $Int a[`8 / size(Int)`]; $Int2 b[`8 / size(Int2)`]; } u = {x};
        $(|if (c)) u.a[`0..8 / size(Int) - 1`] = y;
        r = $(u.w|u.b[`0..8 / size(Int2) - 1`]);",
        "union { f64 d; f32 f[2]; p64 p; i32 w[2]; i8 b[8]; u64 all; } u;
        $(u.d = i|u.p = p|u.all = x|u.f[0] = j, u.w[1] = c);
        $(|u.b[`0..7`] = y;|u.w[`0..1`] = y;)
        $(*(f64 *)q = u.d|*(f32 *)q = u.f[`0..1`]|r = *u.p|r = u.w[`0..1`]|r = u.all);",
        "u64 local[2] = {x, y};
        *(packed_$multibyte *)((char *)local + `0..8`) = i;
        r = *(packed_$multibyte *)((char *)local + `0..8`);",
        "$Int local[4] = {x, y, j, c};
        __builtin_mem$Fill=(cpy|set)((char *)local + `0..1`, $Fill=(p|$(0|0xfe|y)),
            `most(1, ~(size(Int) * (1..2)))`);
        r = local[0] ^ local[1] ^ local[2];",
        "$Scalar local[3] = {x, y, j};
        __builtin_memcpy(p, (char *)local + `0..1`, `~(2 * size(Scalar))`);",
        "struct { $(u8|u16) a[`$(~33|~64)`]; } s, t;
        __builtin_memcpy(&s, p, sizeof s);
        s.a[`0..31`] = x, t = s;
        r = t.a[`0..31`];",
        "struct { $scalar a; union { $Int b; $scalar c; }; } s = {x};
        s.b = y;
        r = s.a + s.c;",
        "__builtin_mem$Fill=(cpy|set|move)(p, $Fill=(q|$(0|0x80|-1|x)|p + 1), `0..9`);",
        "struct S { $Int a[`$(1..9|~16)`]; } *s = (void *)p, *t = (void *)q;
        $(*s = *t|*s = (struct S){0}|s[0] = s[c & 1]);",
        "struct { $T a : `1..15`, b : `1..16`, c : 1; } $(s = {0}, *t = &s|*t = (void *)p);
        t->a = x;
        t->$(b|c) = $(y|1|-1);
        r = t->$(a|b|c);",
        "struct { p64 a; i64 b; } s = {$(p|(p64)table), i}, t;
        $(t = s|__builtin_memcpy(&t, &s, 16));
        *t.a = 1;
        r = table[0] + t.b;",
        "union { f128 f; u64 w[2]; } u = {.w = {x, y}};
        $(u.f = -u.f|*(f128 *)p = u.f|u.f = *(f128 *)p);
        r = u.w[`0..1`];",
        "struct __attribute__((packed)) { $int a; p64 b; } s = {x, p};
        $(((u8 *)&s)[`0..8`] = y|r = *(packed_u64 *)&s);
        r += (u64)s.b;",
        "u64 local[`A = 16..17`];
        __builtin_mem$Fill=(cpy|set)(local, $Fill=(p|1), `8 * A - $(0|1)`);
        local[1] = x;
        r = local[1] + local[`A - 1`];",
        // An access outside its slot is harmless on a path that does not run.
        "$Int local[2] = {x, y};
        if (c) $(local[`$(2|-1|3)`] = 1|r = local[2]|r = *(packed_u64 *)(local + 1));
        r += local[1];",
    ],
}];

pub const SLOTS: &[Group] = &[Group {
    weight: 3,
    frame: ACCESSES,
    bodies: &[
        // Two locals may share a place only if no path has both alive.
        "{ $int a[`1..5`]; escape(a); }
        { $(|_Alignas(16)) $int b[`1..5`]; escape(b); }
        $(|{ char d[`1..40`]; escape(d); })",
        "{
            $Int a[`1..3`];
            escape(a);
            $(|if (c)) { $int b[`1..3`]; escape(b); }
            { $int d[`1..3`]; escape(d); }
            r = a[0];
        }",
        "while (c--) {
            $Int a[2];
            escape(a);
            if (port) { $int b[3]; escape(b); $(|continue;|break;) }
            r += a[1];
        }
        { $int d[2]; escape(d); }",
        "{ $Int a[`1..3`]; escape(a); { $int b[`1..3`]; escape(b); $(|escape(a);) } }",
        "if (c) goto inside;
        { i64 a[2]; escape(a); if (j) goto out; }
        { i64 b[2]; inside: escape(b); { i32 d; escape(&d); } }
        out: { i32 e[3]; escape(e); }",
        "i64 *u = $(&cell|(i64 *)p);
        { i64 a = x; escape(&a); if (c) r = *u; }
        { i64 b = y; *(i64 **)q = &b; r += *u; }
        r += *u;",
        "{ i32 a[2]; u64 first = (u64)a; { i32 b[2]; r = $(first == (u64)b|a == b); } }",
        // A local becomes a variable only if it is accessed whole, in one type, by plain accesses.
        "$volatile$Int a = x;
        $(escape((void *)&a);|*(void **)p = (void *)&a; effect();|*(u8 *)&a = y;|a;|if (c) a = y;)
        r = $(a|a|*(i8 *)&a);",
        "$T=(u32|u64) a = x;
        $(*(f$W *)&a = j;|r = *(f$W *)&a < 0;)
        r += a;",
        "void *a = &a, *b = p;
        $(|a = &b;|escape(a);)
        r = *(void **)a == $(a|p);",
        "do { $Int a; if (c & 1) a = x; else $(a = y|continue); r += a; } while (--c);",
        // A variable that some paths leave unset must still be assigned on them.
        "$(|while (j--)) { $Scalar a; if (c) a = x; effect(); if (c) r += a; }",
        "$Int a, b[2];
        if (c) a = x, b[1] = y; else if (j) return a;
        r = c ? a + b[1] : 0;",
        // Memory keeps its latest contents when `setjmp` returns again, and variables do not.
        "$(volatile|) i64 a = x;
        if (setjmp(p)) return a;
        a = y;
        effect();
        $(|a = 0;)",
        "struct { i64 a, b; } s = {x, y};
        if (setjmp(p)) return s.a + s.b;
        s.$(a|b) = 1;
        effect();",
        "{ i64 a[2]; escape(a); if (setjmp(p)) return a[0]; }
        { i64 b[2]; escape(b); }",
    ],
}];
