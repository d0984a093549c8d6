//! The functions and macros that some holes need in the prelude. A function is called through a
//! volatile pointer, so that it is compiled once and never inlined.

use crate::Feature;
use crate::c::Writer;

impl Writer<'_, '_> {
    pub(super) fn crowded_call(&mut self) -> String {
        self.require(concat!(
            "static void crowd(int a, int b, int c, int d, int e, int f, int g, int h, long i, long j, long k) {\n",
            "  volatile long below[4] = {i, j, k, h};\n",
            "  sum += below[0] ^ below[1] ^ below[2];\n",
            "}\n",
            "void (*volatile crowded)(int, int, int, int, int, int, int, int, long, long, long) = crowd;",
        ));
        "crowded(0, 0, 0, 0, 0, 0, 0, -1, -2, -3, sum)".into()
    }

    pub(super) fn hash(&mut self, string: &str, skipped: &str) -> String {
        self.require(concat!(
            "static unsigned long hash_text(const char *text, int skipped) {\n",
            "  unsigned long hash = 0;\n",
            "  for (; *text; text++)\n",
            "    if (*text != skipped) hash = hash * 31 + *text;\n",
            "  return hash;\n",
            "}\n",
            "unsigned long (*volatile hashed)(const char *, int) = hash_text;",
        ));
        format!("hashed({string}, {skipped})")
    }

    /// The value is not evaluated.
    pub(super) fn type_code(&mut self, value: &str) -> String {
        self.require(if self.has(Feature::Generic) {
            let floats = if self.has(Feature::Floats) { "float: 13, double: 14, " } else { "" };
            format!(
                "#define TYPE(x) (sizeof(x) << 4 | _Generic((x), _Bool: 1, char: 2, signed char: 3, unsigned char: 4, \
                 short: 5, unsigned short: 6, int: 7, unsigned: 8, long: 9, unsigned long: 10, long long: 11, \
                 unsigned long long: 12, {floats}default: 0))"
            )
        } else {
            "#define TYPE(x) (sizeof(x) << 4 | ((0 ? (x) : -1) < 0) << 1 | (0 ? (x) : 1) / 2 > 0)".into()
        });
        format!("TYPE(({value}))")
    }
}
