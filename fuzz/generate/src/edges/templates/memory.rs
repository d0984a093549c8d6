//! Loads and stores through pointers, for the alias analysis and the passes on memory.

use super::{ACCESSES, Group};

pub const ALIASING: &[Group] = &[
    Group {
        weight: 8,
        frame: ACCESSES,
        bodies: &[
            "$access
            $access
            $access
            r += $place;",
            "$access
            if (j) { $access } $(|else { $access })
            r += $place;",
            "$(|$access)
            do { $access $access } while (--j);",
        ],
    },
    Group {
        weight: 3,
        frame: ACCESSES,
        bodies: &[
            // Accesses that overlap by one byte, or just miss.
            "$(*($Int *)($Base + 8) = x|r = *($Int *)($Base + 8));
            $Base[`8 + $(-1|0|size(Int) - 1|size(Int))`] = y;
            r += *($Int *)($Base + 8);",
            "$Base[`A = 8 + $(-1|0|size(Int) - 1|size(Int))`] = x;
            *($Int *)($Base + 8) = $stored;
            r = $Base[$A];",
            "*(packed_$Multibyte *)(p + 8) = $stored;
            r = *(packed_$Multibyte2 *)(p + `~(8 + size(Multibyte) - size(Multibyte2))`);",
            "*($Int *)($Base + 8) = x;
            $(__builtin_memset($Base + `A = 0..7`, $(0|0x81|y), $(`~(8 - A)`|`~(16 - A)`|j))|
            __builtin_memcpy($Base + `A = 0..7`, q, $(`~(8 - A)`|j)));
            r = *($Int *)($Base + 8);",
            "__builtin_memset(p, $(0|0x81|0x1ff|x), `A = 72 + 8 * (0..9); ~A`);
            *($Scalar *)q = *($Scalar *)(p + `A - size(Scalar)`);",
            // A value that is read in another type, or in part.
            "*($Int *)$Base = $(x|`random`);
            r = *($Int2 *)($Base + `size(Int2) * (0..size(Int) / size(Int2))`);",
            "$(*($Scalar *)p = x|*(p64 *)p = $(q|(p64)table)|r = *($Scalar *)p);
            $(r += *($scalar *)p|r += **(p64 *)p|**(p64 *)p = 1);",
            "$(*($volatile$Int *)$Base = x|r = *($volatile$Int *)$Base);
            $hazard
            r += *($volatile$Int *)$Base;",
            // Indices that differ by a constant, or only seem to.
            "$Int *a = ($Int *)$(p|table);
            a[$Index] = x;
            a[$index] = y;
            r = a[$($Index|$index)];",
            "$Int *a = ($Int *)p;
            a[$Index=((i64)j + 1|j + 1|j|2L * j|i + 1)] = x;
            r = a[$Index=((i32)(j + 1u)|j + 1u|(u32)j|(i32)(2u * j)|(i32)i + 1)];",
            "p[$(i|2 * i|i + j)] = x;
            p[$(2 * i|j|3 * i|i - j) + `1..2`] = y;
            r = p[$(i|2 * i|i + j)];",
            // Pointers that may come from either of two objects.
            "i64 *u = c ? table : $(other|table + 1|(i64 *)p);
            $(table|other)[1] = x;
            u[`0..1`] = y;
            r = table[1] + other[1];",
            "$T local[2] = {1, 2}, *u;
            $leak
            local[j & 1] = x;
            $(*u = y;|*u = y;|effect();)
            r = local[j & 1];",
            // Every path must bring the value, and a load may move only to where it would have run.
            "if (c) { *($Int *)$Base = x; $hazard } else { $(r = *($Int *)$Base;|) $hazard }
            $(|$hazard|if (j))
            r += *($Int *)$Base;",
            "$Int *a = ($Int *)p, *b = ($Int *)q;
            if (c) { *a = x; $(a++|a = b|i++|); } else { $(*b|a[1]|a[i]) = y; $(a = b|i = 0|); }
            r = a[$(0|0|i)];",
            "if (c) r = *($Int *)p;
            if (j) { $hazard }
            r += *($Int *)p;",
            "*($Int *)$Base = x;
            if (c) { $hazard } else if (j) { $(|cell = y;|$hazard) }
            r = *($Int *)$Base;",
            "$(*(f128 *)p = *(f128 *)q|*(i64 **)p = table|*(f64 *)p = $real);
            r = $(*(u32 *)(p + $(0|4))|*(u64 *)(p + $(0|8))|*(f128 *)p < 1|*(f32 *)p < 1);",
        ],
    },
    Group {
        weight: 2,
        frame: ACCESSES,
        bodies: &[
            // Around a loop, one variable names two addresses.
            "$Int *a = ($Int *)p;
            a[i] = x;
            do { r += a[i]; a[i + `0..2`] = y; $(|*q = 0;) i += `1..2`; } while (--c);",
            "$Int *a = ($Int *)p;
            r = *a;
            do { r += *a; $(|a[1] = y;|*q = 0;) $(a++|a = *($Int **)q|a += c & 1); } while (--c);",
            "i64 *u = table, *v = $(other|table);
            while (c--) { i64 *t = u; u = v; v = $(t|(i64 *)p); }
            other[0] = x, table[0] = x;
            *u = y;
            r = $(other|table)[0];",
        ],
    },
];

pub const DEAD_STORES: &[Group] = &[
    Group {
        weight: 5,
        frame: ACCESSES,
        bodies: &["$place = x;
            $access
            $place = y;
            $place = $stored;"],
    },
    Group {
        weight: 3,
        frame: ACCESSES,
        bodies: &[
            "*($volatile$Int *)$Base = x;
            $hazard
            $(|||if (c)) *($volatile$($Int|$Int|$int) *)$Base = y;",
            // The later writes cover every byte, or all but one.
            "*(u64 *)($Base + 8) = x;
            __builtin_memset($Base + `A = ~8`, 0, $(`~(16 - A)`|`~(16 - A)`|j));",
            "*(u32 *)$Base = x;
            *(u16 *)($Base + `A = 2 * (0..1)`) = y;
            $Base[`most(0, ~(2 - A))`] = 1;
            $Base[`~(3 - A)`] = c;",
            "__builtin_memset(p + 1, 1, `A = $(~128|~128|70..127)`);
            $(|r = p[`~A`];)
            __builtin_memset(p + `B = ~1`, 2, `~(A + 1 - B)`);",
            "*($Int *)($Base + 8) = x;
            r = $Base[`8 + $(-1|0|size(Int) - 1|size(Int))`] + $(0|*q|*(u64 *)($Base + 8));
            *($Int *)($Base + 8) = y;",
            "p[`0..1`] = x;
            __builtin_memcpy($(p, q|q, p), $(80|j));
            p[`0..1`] = y;",
            "p[$Index] = x;
            $(|i++, j++;|r = p[$index];)
            p[$($Index|$index)] = y;",
            // A local dies at the end, but may be read first.
            "$T local[2] = {1, 2}, *u;
            $leak
            local[j & 1] = x;
            $(r = *u;|r = *u;|effect();|if (y) r = *u;|fail(0);|)",
            "{
                $T local[2] = {1, 2}, *u;
                $leak
                local[j & 1] = x;
                $(r = *u;|effect();|r = local[c & 1];)
                $(|local[j & 1] = y;)
            }
            $barrier",
            "$volatile u8 local[80];
            local[j & 1] = x;
            $(|__builtin_memcpy(p, (u8 *)local, $(80|c & 3));|if (c) r = local[j & 1];)",
            "u8 local[2] = {0};
            do { r += local[c & 1]; local[j & 1] = c; } while (--c);",
            "char local[4];
            escape(local);
            local[`0..1`] = x;
            r = $(local[`0..1`]|local[j]|*p|*(u16 *)local);",
        ],
    },
];

/// The frames make `b` aligned, or leave that open.
pub const LOAD_MERGING: &[Group] = &[Group {
    weight: 4,
    frame: "$($t|u64) $F(u8 *p, u8 *q, i64 i) {
        u8 *b = $Known=(p|p|(u8 *)table|(u8 *)table + 8 * i|p);
        $Known=(*(u64 *)p = i; effect();|port = *($multibyte *)p;|||)
        @
    }",
    bodies: &[
        "return b[`A = $(0|0|2|1)`] $(+|$bitop) (b[`A + $(1|1|1|0|2)`] << $(8|8|`~8`|16));",
        "return ($(b|b|(i8 *)b))[0] | ($($t|u32))($(b|(i8 *)b))[1] << 8;",
        "return (($volatile u8 *)b)[0] + $(b[1]|b[1]|q[1]|b[i + 1]) * `~256`;",
        // The word is loaded last, so every byte must still be there.
        "u32 low = b[0], high $Late=(|= b[1]);
        $(b[`0..2`] = i;|*q = 0;|$event|if (i) *q = 0;|__builtin_memset(q, 0, i);)
        $Late=(high = b[1];|)
        return low | high << 8;",
        "u32 low, high;
        { _Alignas(2) u8 local[2]; escape(local); low = local[0], high = local[1]; }
        return low | high << 8;",
        "b += $(0|0|4|2|1);
        return ($t)(b[0] | b[1] << 8 | b[$(2|2|2|1)] << 16 $(|+ ((u32)b[3] << 24)|^ b[3] << 24));",
        "$Half=(u16|i16|u32|i32) *h = ($Half *)b + $(0|0|1);
        return ($($Half|u`bits(Half)`))h[0] $(+|^) ((u64)h[1] << `bits(Half) + $(0|0|0|8|-8)`);",
        "`A = 8 * $(1|2|3|6);`
        return ($t)((u64)b[0] << $A) | ($t)((u64)b[1] << `A + 8`);",
        "return ($small)(b[0] | b[1] << 8) $(+|^) ((u32)$(b[1]|b[2]|((u16 *)b)[1]) << $(8|16));",
    ],
}];

pub const STORE_MERGING: &[Group] = &[Group {
    weight: 4,
    frame: "u64 $F(u8 *p, u8 *q, i64 i, $T x, $T y) {
        u8 *b = $Known=(p|p|(u8 *)table|(u8 *)table + 8 * i|p);
        $Known=(*(u64 *)p = i; effect();|port = *($multibyte *)p;|||)
        @
        return y;
    }",
    bodies: &[
        "b[`A = $(0|0|2|1)`] = x;
        $(b|b|b|q)[`A + $(1|1|1|2|0)`] = $x >> $(8|8|8|`~8`|16);",
        // The first store is delayed, so nothing between may see or change it.
        "b[`A = 0..1`] = $Content=(x >> `8 * A`|`1 + A`);
        $(y = *q;|y = b[$(0|1|i)];|y = *(u16 *)b;|*q = y;|b[i] = y;|$event|if (y) return 0;|
        __builtin_memset(q, 0, i);|*(u64 *)q = y;)
        (($volatile u8 *)b)[`1 - A`] = $Content=(x >> `8 - 8 * A`|`2 - A`);",
        "b += $(0|0|4|2|1); `N = $(2|3|4|4|8); A = $(0|0|-1|128);`
        $N*(b[$I] = `A + $(0|0|0|1)`; )",
        "b += $(0|0|4|2); `N = $(3|4|4); A = $(0|0|8|W - 32);`
        $N*(b[$I] = (u64)x >> `A + 8 * I`; )",
        // The upper bytes may be those of an extension or a mask, and not of the value.
        "y = $(($small)x|x & `fit(T, ones(~$(8|16|15)))`|x >> `W - $(8|16)`);
        b[0] = $(x|y);
        b[1] = y >> 8;",
        "$Half=(u16|u32) *h = ($Half *)b + $(0|0|1);
        h[0] = $Content=(x|$mild|x >> 8);
        h[1] = $Content=((i64)($(i64|u64|$int))x >> `bits(Half)`|$(0|-1|1)|x >> 24);",
        "*(u16 *)b = $Content=(x|$mild);
        b[$(2|2|1)] = $Content=(x >> 16|0);
        $(b[3]|b[3]|*(packed_u16 *)(b + 3)) = $Content=(x >> 24|0);",
        "((f32 *)b)[0] = $(0.0|1.0|x);
        ((f32 *)b)[1] = $(0.0|-0.0);",
        "{ _Alignas(2) u8 local[2]; escape(local); local[0] = 1; $(|local[1] = 2;) }
        b[0] = 3, b[1] = 4;",
        "b[0] = $Content=(x|1), b[1] = $Content=(x >> 8|2);
        b[`0..2`] = y;",
    ],
}];

pub const ALIGNMENT: &[Group] = &[Group {
    weight: 3,
    frame: ACCESSES,
    bodies: &[
        // Only an access that is sure to run says anything of its pointer.
        "$(||if (c)) r = *($multibyte *)(p + $(0|0|4|2|1|i|4 * i));
        r += *(packed_$multibyte *)(p + $(0|8|4|2|1|i|2 * i|4 * i|8 * j));",
        "r = *(packed_$multibyte *)(p + $(0|0|4|2));
        $(|$event|$event|if (c))
        *($multibyte *)p = x;",
        "$Before=(r = *($multibyte *)p;|)
        if (c) { $Before=(|*($multibyte *)p = x;) effect(); }
        else *($volatile packed_$multibyte *)(p + $(0|2|4)) = y;",
        "static _Alignas($(1|2|4|8)) char data[$(33|35)];
        escape(data);
        *(packed_$multibyte *)(data + $(0|1|2|4|8|2 * i|4 * i + 2)) = x;",
        "_Alignas($(1|2|4|8)) char local[$(17|19)];
        escape(local);
        r = *(packed_$multibyte *)(local + $(0|1|2|4|8|2 * (i & 3)));",
        "r = *($multibyte *)p $(|+ *($multibyte *)q);
        __builtin_mem$Fill=(cpy|set)(p + $(0|0|2|4), $Fill=(q|$(0|0xa5)), `1..17`);",
        "struct __attribute__((packed, aligned($(1|2|4)))) { $int a; $Scalar b; } *s, *t;
        s = (void *)p, t = (void *)q;
        $(r = s->b|s->b = x|s->b = $mild|t->b = s->b|*(packed_u32 *)q = s->b);",
    ],
}];
