//! Fills the holes of a template, which is C text with these forms in it.
//!
//! | Form | Gives |
//! |---|---|
//! | `$int` | A member of that [class](super::classes), drawn afresh each time |
//! | `$Int`, `$Int2` | The same, but drawn once: a capital keeps its value in the function |
//! | `$(a\|b\|)` | One of the alternatives. A bar with a space on each side is C's own. |
//! | `$Name=(a\|b)` | The same, and binds `Name`. A later `$Name=(c\|d)` takes the same position. |
//! | `$Name*(text)` | The text `Name` times, with `I` counting from 0 |
//! | `` `W - A` `` | The value of a [formula] |
//! | `$F` | The function's name, which also prefixes the names of its own declarations |
//!
//! A malformed template is a bug that the tests find, so it panics.

use super::{classes, formula};
use crate::Dice;
use std::collections::HashMap;

/// A class that is nested in itself this often gives its first member, which ends the recursion.
const MAX_NESTING: usize = 3;

/// The state of one function's expansion.
pub struct Expander<'a, 'dice, 'bytes> {
    pub dice: &'a mut Dice<'dice, 'bytes>,
    /// The text of each capitalised name that has been met.
    bindings: HashMap<String, String>,
    /// The position that each named choice took.
    positions: HashMap<String, usize>,
    /// The classes that are being expanded, the outermost first.
    open_classes: Vec<String>,
}

impl<'a, 'dice, 'bytes> Expander<'a, 'dice, 'bytes> {
    pub fn new(dice: &'a mut Dice<'dice, 'bytes>, function_name: &str) -> Self {
        Expander {
            dice,
            bindings: HashMap::from([("F".to_string(), function_name.to_string())]),
            positions: HashMap::new(),
            open_classes: Vec::new(),
        }
    }

    /// The text with its holes filled, from left to right.
    pub fn expand(&mut self, mut text: &str) -> String {
        let mut result = String::new();
        while let Some(start) = text.find(['$', '`']) {
            result += &text[..start];
            let (filling, rest) = match text[start..].split_at(1) {
                ("$", form) => self.dollar_form(form),
                (_, form) => self.formula(form),
            };
            result += &filling;
            text = rest;
        }
        result + text
    }

    pub fn bind(&mut self, name: &str, text: &str) {
        self.bindings.insert(name.to_string(), text.to_string());
    }

    /// What `$name` gives.
    pub fn hole(&mut self, name: &str) -> String {
        if let Some(text) = self.bindings.get(name) {
            return text.clone();
        }
        let class = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let text = self.member(&class.to_ascii_lowercase());
        if name.starts_with(|c: char| c.is_ascii_uppercase()) {
            self.bind(name, &text);
        }
        text
    }

    fn member(&mut self, class: &str) -> String {
        let members = classes::members(class);
        let enclosing = self.open_classes.iter().filter(|open| *open == class);
        let member = match enclosing.count() {
            MAX_NESTING.. => members[0],
            _ => self.dice.pick(members),
        };
        self.open_classes.push(class.to_string());
        let text = self.expand(member);
        self.open_classes.pop();
        text
    }

    /// Expands what follows a `$`. Also returns the text after it.
    fn dollar_form<'t>(&mut self, text: &'t str) -> (String, &'t str) {
        let (name, rest) = split_word(text);
        if let Some(rest) = rest.strip_prefix("*(") {
            let (body, rest) = split_group(rest);
            return (self.repetition(name, body), rest);
        }
        let opening = if name.is_empty() { "(" } else { "=(" };
        if let Some(rest) = rest.strip_prefix(opening) {
            let (body, rest) = split_group(rest);
            return (self.choice(name, &alternatives(body)), rest);
        }
        (self.hole(name), rest)
    }

    /// Expands what follows an opening backquote. Also returns the text after the closing one.
    fn formula<'t>(&mut self, text: &'t str) -> (String, &'t str) {
        let (body, rest) = text.split_once('`').expect("a formula is closed");
        let body = self.expand(body);
        (formula::evaluate(self, &body), rest)
    }

    fn repetition(&mut self, count: &str, body: &str) -> String {
        let count: usize = self.hole(count).parse().expect("a count is a number");
        let mut result = String::new();
        for index in 0..count {
            self.bind("I", &index.to_string());
            result += &self.expand(body);
        }
        result
    }

    fn choice(&mut self, name: &str, alternatives: &[&str]) -> String {
        if let Some(&position) = self.positions.get(name) {
            return self.expand(alternatives[position]);
        }
        let position = self.dice.below(alternatives.len());
        let text = self.expand(alternatives[position]);
        if !name.is_empty() {
            self.positions.insert(name.to_string(), position);
            self.bind(name, &text);
        }
        text
    }
}

/// The letters and digits that open the text, and the rest.
pub fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric());
    text.split_at(end.unwrap_or(text.len()))
}

/// The characters that no parenthesis of the text encloses, with their positions.
fn top_level(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    text.char_indices().filter(move |&(_, character)| {
        let is_outside = depth == 0;
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        is_outside
    })
}

/// Given what follows an opening parenthesis: what it encloses, and what follows its partner.
fn split_group(text: &str) -> (&str, &str) {
    let closing = top_level(text).find(|&(_, character)| character == ')');
    let (end, _) = closing.expect("a group is closed");
    (&text[..end], &text[end + 1..])
}

fn alternatives(text: &str) -> Vec<&str> {
    let mut alternatives = Vec::new();
    let mut start = 0;
    for (position, character) in top_level(text) {
        if character == '|' && !is_c_operator(text, position) {
            alternatives.push(&text[start..position]);
            start = position + 1;
        }
    }
    alternatives.push(&text[start..]);
    alternatives
}

/// Whether the bar at this position is part of a `|`, `||` or `|=` between spaces.
fn is_c_operator(text: &str, position: usize) -> bool {
    let before = text[..position].trim_end_matches('|');
    let after = text[position..].trim_start_matches('|');
    before.ends_with(' ') && (after.starts_with(' ') || after.starts_with("= "))
}
