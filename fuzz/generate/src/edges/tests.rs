//! Checks the template language, and that every template is well formed in it.

use super::*;
use std::collections::BTreeSet;

/// Enough for nearly every alternative of a template to be taken.
const EXPANSIONS: usize = 100;

/// The distinct expansions of the text, among many from a fixed seed.
fn expansions(text: &str) -> BTreeSet<String> {
    let bytes = seed_bytes(0);
    let mut bytes = Unstructured::new(&bytes);
    let mut dice = Dice::new(&mut bytes);
    (0..EXPANSIONS)
        .map(|_| Expander::new(&mut dice, "f").expand(text))
        .collect()
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let expected = expected.iter().map(ToString::to_string).collect();
    assert_eq!(expansions(text), expected);
}

#[test]
fn a_capital_keeps_its_value() {
    check("$Addop$Addop", &["++", "--"]);
    check("$addop$addop", &["++", "+-", "-+", "--"]);
    check("$Addop$Addop2", &["++", "+-", "-+", "--"]);
}

#[test]
fn choices_nest_and_leave_the_bars_of_c_alone() {
    check("$(a|$(b|g(c))|)", &["a", "b", "g(c)", ""]);
    check("$(a | b|a || b|a |= b)", &["a | b", "a || b", "a |= b"]);
}

#[test]
fn choices_with_one_name_take_one_position() {
    check("$Way=(<|>) $Way=(++|--) $Way", &["< ++ <", "> -- >"]);
}

#[test]
fn a_repetition_counts_from_zero() {
    check("`N = 3;`$F(0$N*(, v$I))", &["f(0, v0, v1, v2)"]);
}

#[test]
fn formulas_relate_constants() {
    check("`A = 1..2` `8 - 2 * A`", &["1 6", "2 4"]);
    check("`~(1 << 11)`", &["2047", "2048", "2049"]);
    check("$T=(u32) `amount(W)` `ones(W / 2)`", &["u32 31 0xffff"]);
    check("`fit(i8, max(i8) + 1)` `fit(u8, -1)`", &["(-128) 255"]);
}

#[test]
fn the_least_value_of_a_type_has_that_type() {
    check(
        "`A = min(i32)` `A + 1`",
        &["(-2147483647 - 1) (-2147483647)"],
    );
}

#[test]
fn every_theme_has_templates_and_a_name_that_parses() {
    for theme in Theme::iter() {
        assert!(theme.templates().next().is_some(), "{theme}");
        assert_eq!(theme.to_string().parse(), Ok(theme));
    }
}

#[test]
fn every_template_expands_to_balanced_text_with_no_holes() {
    for template in Theme::iter().flat_map(Theme::templates) {
        for text in expansions(&template.text()) {
            assert!(!text.contains(['$', '`', '@']), "{text}");
            for (opening, closing) in [('(', ')'), ('[', ']'), ('{', '}')] {
                let opened = text.matches(opening).count();
                assert_eq!(opened, text.matches(closing).count(), "{text}");
            }
        }
    }
}

#[test]
fn every_template_expands_once_the_bytes_have_run_out() {
    let mut bytes = Unstructured::new(&[]);
    let mut dice = Dice::new(&mut bytes);
    for template in Theme::iter().flat_map(Theme::templates) {
        assert!(function(&mut dice, template, "name").contains("name("));
    }
}

#[test]
fn a_seed_keeps_its_file() {
    assert_eq!(edges_from_seed(1, &[]), edges_from_seed(1, &[]));
    assert_ne!(edges_from_seed(1, &[]), edges_from_seed(2, &[]));
}

#[test]
fn a_file_has_only_the_themes_that_were_asked_for() {
    let file = edges_from_seed(0, &[Theme::DeadStores]);
    assert_eq!(file.matches(" dead_stores_").count(), FUNCTIONS_PER_FILE);
}
