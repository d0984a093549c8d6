//! The names by which the linker and the assembler know symbols.

use crate::{Globals, Helper, Linkage, Symbol};
use std::borrow::Cow;

impl Globals {
    /// The symbol's name in an object file.
    pub fn link_name(&self, symbol: Symbol) -> Cow<'_, str> {
        let global = &self.symbols[symbol];
        let name = global.name.as_str();
        // Routines are called by name, and a static of that name would take the calls.
        if global.linkage == Linkage::Internal && self.is_routine(name) {
            return format!("{name}.static").into();
        }
        // No escape for these works in an instruction's operand, so a quote becomes `u{22}`.
        let is_unspeakable = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
        if !name.contains(is_unspeakable) {
            return name.into();
        }
        let mut escaped = String::new();
        for character in name.chars() {
            if is_unspeakable(character) {
                escaped.extend(character.escape_unicode().skip(1));
            } else {
                escaped.push(character);
            }
        }
        escaped.into()
    }

    /// Its [link name](Self::link_name), in quotes unless that is a plain identifier. The assembler
    /// tells a symbol from a register by where it stands.
    pub fn assembly_name(&self, symbol: Symbol) -> Cow<'_, str> {
        let name = self.link_name(symbol);
        let is_plain = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'))
            && name.starts_with(|first: char| !first.is_ascii_digit())
            && name != ".";
        if is_plain {
            name
        } else {
            format!("\"{name}\"").into()
        }
    }

    /// Whether it is the name of a [`Helper`], or of an [accessor](crate::Global::accessor).
    pub fn is_routine(&self, name: &str) -> bool {
        let mut globals = self.symbols.values();
        name.parse::<Helper>().is_ok()
            || (name.starts_with("__") && globals.any(|global| global.accessor() == Some(name)))
    }
}
