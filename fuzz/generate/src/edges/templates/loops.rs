//! Loops that may run no times, wrap, leave early, or touch what they seem to leave alone.

use super::Group;

/// For a loop over `i`, from `s` or to `n`.
const COUNTED: &str = "u64 $F($Int *p, $Int *q, $T s, $T n, i32 c) {
    u64 r = 0;
    $T i = s;
    @
    return r;
}";

pub const LOOPS: &[Group] = &[Group {
    weight: 2,
    frame: COUNTED,
    bodies: &[
        // Trip counts at the ends of what is unrolled fully.
        "for (i = `A = 0..2`; i $(<|<=) `A + $(0..4|~16)`; i += $step) $(p[i] = i|r += i|r ^= n);
        r += i;",
        "for (i = `2..4`; i $(>|!=) 0; i--) {
            if (p[i] $cmp c) $(break|continue|return i);
            r += i;
        }
        r += i;",
        "for (i = 0; i < `2..3`; i++) {
            i32 j = $(0|i);
            for (; j < `2..3`; j++) if ($(p[j]|j == i|c == j)) break;
            r = 4 * r + j;
        }",
        "$Narrow k = `max(Narrow) - (0..2)`;
        do r += k; while (++k != `fit(Narrow, max(Narrow) + (1..3))`);",
        "i = c ? `0..1` : `0..2`;
        for (u64 a = 1, b = s; i < 3; i++) r = a, a = b, b = r + $(0|i);",
        "$Int local[3];
        for (i = 0; i < 3; i++) local[i] = p[i];
        for (i = 0; i < `2..3`; i++) { r += local[i]; $(|$event) }",
        // Tiny loops, whose trip count may or may not be a multiple of the unrolling factor.
        "for (i = `A = 0..1`; i $(<|!=|<=) `A + Step * ~$(24|32|64)`; i += $Step)
            $(p[i] = 0|r += p[i]);",
        "for ($Int *end = p + $(n|`~32`|`~24`); p $(!=|!=|<) end; p++) $(*p = c|r += *p);",
        "for (i = `A = $(0|max(T) - 40|fit(T, -40))`; i $(<|!=) `fit(T, A + (32..40))`;
            i = (u$W)i + $step) r = r * 2 + 1;",
        "for ($Int *end = $(p|q) + $(32|64); p != end; p += $step) *p = c;",
        "do $(*p++ = 0|r ^= *p++|r = r * 2 + 1); while ($(--i|++i != n|++i < n|(i -= 2)|i--));",
        "for ($counting) r = r $(* 2 + 1|>> 1 ^ c);",
        // The test is copied in front of the loop, with its effects and the values that it defines.
        "while ($(next()|port|*p++|i++ < n|i + `1..2` < n|(i = *q) != n|i < n && p[i])) r += i;
        r += i;",
        "while (($T)($sign i + `A = $(1|2|-1)`) $cmp n) { use(($T)($sign i + $A)); i += $step; }",
        "for (; i $addop `A = 1..2` $order n; i++) { port = i + $A; port = i; }",
        "for (; p + `A = 1..2` $(<|!=) q; p++) port = p[$A] + *p;",
        "for ($Small j = c; (i64)j < n; j += $step) port = p[j];",
        "for (;; i++) {
            $(|$event|r++;)
            if (i $cmp n) break;
            if (p[i]) $(continue|return i|break);
            $(*q = i;|while (port) r++;)
        }",
        // The value from before the last step is read after the loop.
        "do { r = i; i += $(1|-1|4|$mild); port = 0; } while ($(i $cmp n|port));",
        "$Int *old;
        do { old = p; p += $(1|-1|`~256`); if (*old == c) return (u64)$(old|p); } while (port);
        r = (u64)old;",
        "do { r = i; if (port) i += 2; else $(i++|continue); } while (port);",
        "do {
            r = i++; `N = 1..3;`
            $N*(if (port) $(return r + $I|break|{ use(r); break; }); )
        } while (port);",
        // A loop that never ends, and one with two entries.
        "if (c) for (;;) $(|i++|*p = 1);
        while (i $(!= n|& 1)) i += 2;",
        "if (c) goto inside;
        for (i = 0; i < $(n|3); i++) { r += *q; inside: $(*p = i|r++); }",
        // Loops with several ways in or back, and loops that open with another.
        "if (c) { i = $(0|1); effect(); goto head; }
        if (n) { i = $(0|2); effect(); goto head; }
        return 0;
        head: r += *q + p[i];
        if (++i < $(n|3)) goto head;",
        "while (i $(<|!=) n) {
            if (p[i]) { i += $step; continue; }
            r++, i += $step;
        }",
        "while (i $order n) { do $(r++|i++); while (port); $(|i++;) }",
        "`N = 3..6;`$N*(do )r += $(*q|s + n|p[i++]|(*p = *q + 1)); $N*(while (port); )",
    ],
}];

pub const INDUCTION: &[Group] = &[
    Group {
        weight: 3,
        frame: COUNTED,
        bodies: &[
            "for ($counting) $(port = p[i]|p[i] = c, port);
            $(|r = i;)",
            // An extension is linear only where the arithmetic under it cannot wrap.
            "for ($counting)
                port = p[($(i32|u32))($sign i $(+ `1..3`|- `1..3`|* `2..3`|<< 1|+ c))];",
            "for ($counting) use($((i64)i * $mild|($t)(i * $mild)|(u32)i * 8L|(i32)i * 12L + c));",
            "for (; port; i = $sign i + $(1|-1|2|c)) port = p[$(i|(i32)i|(u32)i)];",
            "do port = p[i]; while ($(++i|i++|(i += 2)) $(<|<=|!=) n);",
            "if (i $(<|<=|!=) n) do port = p[i]; while ($sign $(++i|i++) $(<|<=) $sign n);",
            "if (n $(<|<=) `max(T) - (0..3)`)
                for (i = 0; i $(<|<=) n; i += $step) port = p[i + `0..2`];",
            "for (i = `A = 0..2`; i < (n & 255); i++) port = p[(u32)(i - `~A`)];",
            "for ($rising) { port = p[i] + q[$(i + 1|i + `~256`|2 * i|n - i)]; }",
            "for ($rising) { port = p[i]; if (port) $(i++|break|continue|return i); }",
            "for ($rising) port = p[$(i + (u32)c|i + (i64)c|(i64)i * c|(i16)i|i - c|(i + 1) * 3)];",
            "for (i = 0; i < n; i++)
            for (i32 j = $(0|i); j < c; j++) port = p[$(i * 8 + j|i - j)];",
            // A bound holds only if the step and the limit are fixed, and every iteration tests it.
            "for (; $sign i $cmp $sign $(n|$bound); i = $sign i $addop $step)
            port = p[$(i|(u32)i)];",
            "for ($rising) { port = p[i]; $(n--|n = next()|i = $sign i + 1|i = c - i|i += r++); }",
            "for (i = 0; port; i++) { if ($(c|port)) { if (i >= n) break; } port = p[i]; }",
            "if ($sign i $order $sign $(n|$mild) $(|&& c)) { $(|effect();|n--;|i++;) }
            else $(return 0|);
            do port = p[i]; while ($(++i < n|++i != n|--i > n|--i != n));",
            "i = $(n & 15|(u8)n|(u$W)n >> `W - 4`|(n & 7) + `~8`);
            do port = p[i]; while (++i $(<|!=|<=) `~$(16|256)`);",
        ],
    },
    // Another variable takes over the test only if it cannot reach its last value early. No access
    // bounds `k`, so it can wrap.
    Group {
        weight: 4,
        frame: "u64 $F($Int *p, $T s, $T n, $Follower=(u64|u64|u32|i32|p64) k) {
            $T i = s;
            @
            return $(0|0|i|(u64)k);
        }",
        bodies: &[
            "for ($counting, k += `Step * $(1|1|2|8|-1) + $(0|0|0|1)`) cell = (u64)k, port;",
            "do { port = (u64)k; k += `Step * $(1|4)`; } while ((i += $Step) $(<|<=|!=) $limit);",
            "while (i$(--|-- > 0|-- > n|++ < n|++ <= n|++ != n)) port = $(*p++|i|1);",
            "do port = i; while (i$Up=(++|--) $Up=($(<|<=)|$(>|>=)) $(n|$bound|(n & 255)));",
            "if (i $(<=|<=|<) n) do port = $(i|*p++); while (i++ $(<|<|<=) n);",
            "i = `0..2`;
            do port = *p++; while (i++ $(<|<=) $((n & 255)|(u8)n + 1|`max(T) - (0..2)`));",
            "for ($rising) { port = *p++; if (port) $(break|return i); }",
            "i32 more;
            for (i = 0; (more = i $(<|!=) n); i++) { port = *p++; if (port) break; }
            port = more;",
            "for (i = `A = $(0..3|min(T))`;
            i $(<|<=) `least(A + $(40..50|1 << W - (1..3)), max(T))`;
                i += $Step) { port = (u64)k; k += `Step * $(1|2|4|8|16)`; }",
        ],
    },
    // A narrow counter is widened only if its test stops it before it wraps.
    Group {
        weight: 4,
        frame: "void $F(i32 *p, $Narrow s, $($Narrow|$Narrow|$int) n) {
            $Narrow i = $(s|s|0|100);
            @
        }",
        bodies: &[
            "for (; $(|||(u32))i $(<|<=) $(`max(Narrow) - Step + (-1..2)`|n); i += $Step) use(i);",
            "for (; $(|||(u32))i $(>|>=) $(`min(Narrow) + Step + (-2..1)`|n); i -= $Step) use(i);",
            "for (; i != $(0|0|1|n); i $(-|-|+)= $(1|1|2)) port = p[$(i|($narrow)i)];",
            "for (; ($narrow)i $order $(100|(n & 63)); i$(++|--)) use($(i|($narrow)i));",
            "for (; i < `max(Narrow) - 127 + (0..2)`; i += `~127`) use(i);",
            "for (; port; i++) { $(|if (*p)) if (i >= $(n|100)) break; use(i); $(|i++;) }",
        ],
    },
];

pub const INVARIANTS: &[Group] = &[Group {
    weight: 3,
    frame: "u64 $F($Int *p, $Int *q, $T x, $T y, i32 n, i32 c) {
        u64 r = 0;
        @
        return r;
    }",
    bodies: &[
        // What is hoisted runs even where the loop would have skipped it.
        "$Form=(while (n--)|do) {
            $(if (c)|if (n & 1)|if (y)|$event|if (port) break;|)
            r ^= $(x + y|x $divop y|x << y|-x|x * 5|*p|p[x]);
        } $Form=(|while (--n););",
        "do { if (n & c) r += $(table[$(7|8|-1|x)]|*(u64 *)((u8 *)table + $(4|56|57))|
            *(packed_u16 *)((u8 *)table + `~62`)); } while (--n);",
        "do { if (n & 1) { $Int a[2]; a[c & 1] = n; r += a[0]; $(|escape(a);) } } while (--n);",
        "i64 *u = $(table + 7|c ? table : table + 7|y ? table : other);
        do { if (n & c) r += u[`0..1`]; } while (--n);",
        "$Int *u;
        $Scoped=(|{) $Int a[2] = {x, y}; u = a; escape(a); $Scoped=(|})
        do { if (n & c) r += u[`1..2`]; } while (--n);",
        // A loop that may never end, or a lifetime that starts, comes before the access.
        "do { while (x & n) x += c; $(r += *p|*p = n|cell = n|r += y / c); } while (--n);",
        "do { $Int a = n; *($Int **)q = &a; r += *p; $(|*p = 1;) } while (--n);",
        // A load stays if anything in the loop may change one of its bytes.
        "do {
            r += $(*p|*p|*(volatile $Int *)p|cell);
            $(*q = n;|p[1] = n;|((u8 *)p)[`~size(Int)`] = n;|p[n] = 0;|table[n] = 0;|$event|
            if (n & 1) *p = 0;|__builtin_memset(q, 0, c);|while (port) *q = 1;)
        } while (--n);",
        "$Int local[2] = {x, y};
        $(|escape(local);|*($Int **)p = local;)
        do { r += local[c & 1]; $(effect()|*q = n|local[n & 1] = 0); } while (--n);",
        // A store is put off only if nothing else can see the location, and every exit has made it.
        "do {
            $(*p|cell) += n;
            $(|r += *q;|q[n] = 0;|r += p[1];|r += ((u8 *)p)[`~size(Int)`];|$event|
            r += *(u8 *)p;|if (n == c) break;|if (n == c) return 1;)
        } while (--n);",
        "$Form=(while (n--)|do) {
            $(if (n & c)|if (n == c) break;|if (n == c) continue;|) $(*p|cell|table[x]) = n;
            r += n;
        } $Form=(|while (--n););",
        "do { $(p[n & 1]|p[c]|*p) ^= n; $(p[1]++|p[c + 1] = n|c++|p++|*(f32 *)p = 1); }
        while (--n);",
        "do { cell++; for (i32 i = 0; i < c; i++) $(cell|table[0]|*p) += i; } while (--n);",
        "do { *p += n; __builtin_mem$Fill=(cpy|set)($(p|q), $Fill=(table|0), c); } while (--n);",
        "u32 *u = (u32 *)p;
        do { $(*(packed_u32 *)u ^= n|if (n & c) r += *u); *(packed_u32 *)u += 1; } while (--n);",
        "if (c) goto inside;
        do { *p += n; inside: r += n; } while (--n);",
        "if (c) goto second;
        first: if (port) { second: if (port) goto first; }
        do *p += *$(q|p); while (--n);",
        "do { p[0] += n; $(r += p[1]|r += q[n]|*q = n|q[n] = 0|r += ((u8 *)p)[`~size(Int)`]); }
        while (--n);",
    ],
}];

pub const VERSIONING: &[Group] = &[
    // The check must cover every byte of every store, up to the last iteration.
    Group {
        weight: 3,
        frame:
            "void $F($Narrow *p, struct { i32 a, b; i64 c; $T n; $Narrow *data; } *m, $T s, $T n) {
            $T i = s;
            @
        }",
        bodies: &[
            "for (i = $(0|s); i $(<|<|<=|!=) n; i += $(1|1|2)) p[i] = m->a + m->$(b|c);",
            "for (i = 0; i < $(n|m->n); i++) $(p|m->data)[i] = m->a $(|^ m->b);",
            "do p[$(i|i + 1|2 * i|n - i|(u32)i|(i32)(i + 1u))] = m->a ^ m->b; while (++i < n);",
            "for (i = 0; i < n; i++) { p[2 * i] = m->a + m->b; p[2 * i + $(1|-1|3)] = $(0|m->c); }",
            "for (i = $(0|s); i < m->n; i++) p[i] = m->n + m->a;",
            "for (i = 0; i < n; i++)
            p[$(i - s|s - i|(i64)i << `1..3`|i * (i64)`~65536`)] = m->b ^ m->a;",
            "for (i = 0; i < n; i++) {
                p[i] = 0;
                $(|if (i > s)) p[i] = $(*m->data|m->a / 3.0f) + m->b;
            }",
            "do { p[i] = m->a + m->b; } while ($(i++ < n|(i += 2) < n|(i++, ++i) != n|--i > n));",
            "for (i = 0; i < n; i++) {
                $(if (p[i])|if (i == s) break;|cell = i;|port;|p[i] = 0;)
                p[i] = m->a $(+|/|<<) m->b;
            }",
        ],
    },
    // A pointer stays aligned only if each step is a multiple of the alignment.
    Group {
        weight: 3,
        frame: "u64 $F(u8 *p, u8 *q, $T n, i32 c) {
            u64 r = 0; `S = size(Word);`
            @
            return r;
        }",
        bodies: &[
            "do { r ^= *(packed_$Word *)(p + $(0|0|1|4)); p += $($S|$S|`S / 2`|`S + 1`|c); }
            while (--n);",
            "for ($T i = $(0|1|c); i < n; i += $(1|2|$S))
                port = *(packed_$Word *)(p + i * $(1|2|$S));",
            "for (i64 i = $(0|c); i < n; i += $($S|$S|2))
                port = *(packed_$Word *)(p + i) + *(packed_$Word *)(p + $(0|c|2 * i|i + 2|i + 8));",
            "do {
                *(packed_$Word *)p = *(packed_$multibyte *)($(p|p|q) + $(8|4|2|1));
                p += $S;
                $(|q++;|q += 8;|if (port) p += 2;)
            } while (--n);",
        ],
    },
];
