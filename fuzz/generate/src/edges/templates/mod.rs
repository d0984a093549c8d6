//! The templates, as data. A comment in a table names the condition that the rows below straddle.
//!
//! To cover a new condition, write the smallest function on which the pass fires, and put holes
//! where a change would make it unsafe. Derive each constant from the others, as in `~(W - A)`: two
//! that are drawn apart seldom meet at a threshold.

pub mod algebra;
pub mod branches;
pub mod budgets;
pub mod calls;
pub mod floats;
pub mod loops;
pub mod machine;
pub mod memory;
pub mod objects;
pub mod ranges;

/// Templates that differ only in their bodies.
pub struct Group {
    /// How often each is drawn, relative to other templates. One with many cases needs more draws.
    weight: usize,
    /// The text around each body, which takes the place of every `@`.
    frame: &'static str,
    bodies: &'static [&'static str],
}

impl Group {
    pub fn templates(&'static self) -> impl Iterator<Item = Template> {
        self.bodies
            .iter()
            .map(move |body| Template { group: self, body })
    }
}

/// One body in its frame.
#[derive(Clone, Copy)]
pub struct Template {
    group: &'static Group,
    body: &'static str,
}

impl Template {
    pub fn weight(self) -> usize {
        self.group.weight
    }

    pub fn text(self) -> String {
        self.group.frame.replace('@', self.body)
    }
}

/// For a body that declares its own function.
const WHOLE: &str = "@";

/// For an expression.
const VALUE: &str = "$T $F($T x, $T y, $T z, $T *out) {
    return @;
}";

/// For a comparison, which is compiled in one way as a value and in another as a branch.
const CONDITION: &str = "$T $F($T x, $T y, $T z, $T *out) {
    $(return @;|if (@) effect(); return 0;)
}";

/// For statements on integers.
const STATEMENTS: &str = "$T $F($T x, $T y, $T z, $T *out, i32 c) {
    @
}";

/// For statements on memory, which add what they read to `r`.
const ACCESSES: &str = "u64 $F(char *p, char *q, i64 i, i32 j, i32 c, u64 x, u64 y) {
    u64 r = 0;
    @
    return r;
}";
