//! Files of tiny functions at the edges of the passes' safety conditions. They are never run.
//!
//! A pass that drops a condition, or misses a threshold by one, is wrong only on a function that
//! nearly qualifies for the transformation, and often only for one input in billions. A random
//! program seldom has such a function, and hardly ever gives it that input. But a proof covers
//! every input, so it is enough to write the function. Each template therefore makes one
//! transformation fire, and has holes whose values fall on both sides of what makes it safe.
//!
//! A function may be undefined on some inputs, but not on all: any code would then be proved right.
//! Functions share only the prelude, so a reducer can drop all but one.
//!
//! `expander` describes the language of the templates.

mod classes;
mod expander;
mod formula;
mod templates;
#[cfg(test)]
mod tests;
mod theme;

pub use theme::Theme;

use crate::{Dice, seed_bytes};
use arbitrary::Unstructured;
use expander::Expander;
use strum::IntoEnumIterator;
use templates::Template;

const FUNCTIONS_PER_FILE: usize = 50;

/// `formula` reads a type's sign and width from its name. Only some of the data is defined here,
/// since that decides how it is addressed and what the linker may replace.
const PRELUDE: &str = "\
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef __int128 i128;
typedef unsigned __int128 u128;
typedef float f32;
typedef double f64;
typedef long double f128;
typedef char *p64;
typedef u16 __attribute__((aligned(1))) packed_u16;
typedef u32 __attribute__((aligned(1))) packed_u32;
typedef u64 __attribute__((aligned(1))) packed_u64;
void effect(void);
void use(i64);
void escape(void *);
i64 next(void);
_Noreturn void fail(i64);
__attribute__((returns_twice)) int setjmp(void *);
extern volatile i32 port;
extern i64 other[8];
i64 cell, table[8];
";

/// The seed's C file, which needs no header and has no `main`.
///
/// Its functions are drawn from the themes, or from all if none is given. A theme with many
/// templates gets many functions, and one that is listed twice gets twice its share.
pub fn edges_from_seed(seed: u64, themes: &[Theme]) -> String {
    let bytes = seed_bytes(seed);
    let mut bytes = Unstructured::new(&bytes);
    let mut dice = Dice::new(&mut bytes);
    let candidates = candidates(themes);
    let mut file = PRELUDE.to_string();
    for index in 0..FUNCTIONS_PER_FILE {
        let (theme, template) = dice.pick(&candidates);
        let name = format!("{theme}_{index}").replace('-', "_");
        file.push('\n');
        file += &function(&mut dice, template, &name);
    }
    file
}

/// Every template of the themes, as many times as its weight.
fn candidates(themes: &[Theme]) -> Vec<(Theme, Template)> {
    let themes = match themes {
        [] => Theme::iter().collect(),
        some => some.to_vec(),
    };
    let mut candidates = Vec::new();
    for theme in themes {
        for template in theme.templates() {
            candidates.extend(std::iter::repeat_n((theme, template), template.weight()));
        }
    }
    candidates
}

/// One function, with any declarations of its own.
fn function(dice: &mut Dice, template: Template, name: &str) -> String {
    let text = Expander::new(dice, name).expand(&template.text());
    indented(&text)
}

/// Indents by braces, and drops the lines that an empty alternative has left blank.
fn indented(text: &str) -> String {
    let mut result = String::new();
    let mut depth = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        result += &"    ".repeat(depth - usize::from(line.starts_with('}')));
        result += line;
        result.push('\n');
        depth += line.matches('{').count();
        depth -= line.matches('}').count();
    }
    result
}
