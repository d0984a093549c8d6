//! Functions that are just too large for an analysis, which must then assume the worst.
//!
//! In each, what makes the transformation unsafe comes after about as many harmless items as the
//! analysis keeps track of.

use super::Group;

pub const BUDGETS: &[Group] = &[Group {
    weight: 1,
    frame: "u64 $F(u8 *p, u8 *q, i32 c, u64 x) {
        extern u8 $F_data[256];
        u64 r = 0;
        @
        return r;
    }",
    bodies: &[
        // The locations that a loop reads and writes.
        "`N = 127..129;`do { r += cell; $N*($F_data[`2 * I % 255`] = c; )*q = 0; } while (--c);",
        "`N = 127..129;`do { cell += c; $N*(r ^= $F_data[c + $I]; )r ^= *q; } while (--c);",
        // The accesses that follow a store, or that lie between it and a load.
        "`N = 31..34;`u8 local[2];
        escape(local);
        local[0] = x;
        r = $(*q|local[0]|local[c]);
        $N*(r ^= $F_data[$I]; )",
        "`N = 31..34;`cell = x;
        r = $(*q|0);
        $N*($F_data[`2 * I`] = x; )cell = 0;",
        "`N = 158..162;`cell = x;
        *q = 0;
        $N*(r ^= $F_data[$I]; )r += cell;",
        "`N = 63..65;`$N*($F_data[$I] = 0; )r = *q;",
        // The blocks of a loop, and the edges into a join.
        "`N = 7..13;`do { $N*(if (x & `1 << I`) r++; )if (x) r += *p; } while (--c);",
        "`N = 15..18;`$N*(if (port) { r = $I; goto done; } )r = x < 5 ? 1 : 0;
        done: effect();",
        "`N = 9..11;`do { $N*(if (port) { use(r); r = x; x = next(); } )} while (--c);",
        // Arguments beyond the reach of an offset from `sp`.
        "`N = 261..265;`((void (*)(i64, ...))p)(0, $N*(0, )$(x|1), $(1.5|&r|`random`), x);",
    ],
}];
