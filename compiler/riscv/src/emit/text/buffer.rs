//! A buffer of assembly text, and the spelling of operands and names.

use std::fmt::Write;
use vouch_ir::{EntityRef, Globals, Reg, Symbol};

pub struct Text<'a> {
    pub globals: &'a Globals,
    buffer: String,
}

/// Something that has a spelling. A tuple is its members, one after another.
pub trait Spell {
    fn spell(self, text: &mut Text);
}

/// Appends its arguments, and ends the line.
macro_rules! put_line {
    ($text:expr $(, $part:expr)* $(,)?) => {{
        $($text.put($part);)*
        $text.put("\n");
    }};
}

/// Appends an instruction or a directive with its operands.
macro_rules! op {
    ($text:expr, $mnemonic:expr $(, $first:expr $(, $rest:expr)*)? $(,)?) => {
        $crate::emit::text::buffer::put_line!($text, "\t", $mnemonic $(, "\t", $first $(, ",", $rest)*)?)
    };
}

pub(super) use {op, put_line};

impl<'a> Text<'a> {
    pub fn new(globals: &'a Globals) -> Text<'a> {
        Text {
            globals,
            buffer: String::new(),
        }
    }

    pub fn put(&mut self, part: impl Spell) {
        part.spell(self);
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.buffer.reserve(bytes);
    }

    pub fn written(&self) -> usize {
        self.buffer.len()
    }

    pub fn finish(self) -> String {
        self.buffer
    }
}

impl Spell for &str {
    fn spell(self, text: &mut Text) {
        text.buffer.push_str(self);
    }
}

impl Spell for i64 {
    fn spell(self, text: &mut Text) {
        text.put(itoa::Buffer::new().format(self));
    }
}

impl Spell for u64 {
    fn spell(self, text: &mut Text) {
        text.put(itoa::Buffer::new().format(self));
    }
}

impl Spell for Reg {
    fn spell(self, text: &mut Text) {
        text.put(self.name());
    }
}

impl Spell for Symbol {
    fn spell(self, text: &mut Text) {
        text.put(&*text.globals.assembly_name(self));
    }
}

/// A symbol plus an offset.
pub struct Address(pub Symbol, pub i64);

impl Spell for Address {
    fn spell(self, text: &mut Text) {
        match self {
            Address(symbol, 0) => text.put(symbol),
            Address(symbol, offset) => {
                text.put((symbol, if offset < 0 { "" } else { "+" }, offset))
            }
        }
    }
}

/// A string literal.
#[derive(Clone, Copy)]
pub struct Quoted<'a>(pub &'a [u8]);

impl Spell for Quoted<'_> {
    fn spell(self, text: &mut Text) {
        text.buffer.push('"');
        for &byte in self.0 {
            if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
                text.buffer.push(byte.into());
            } else {
                text.buffer.push('\\');
                text.buffer
                    .extend([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7))));
            }
        }
        text.buffer.push('"');
    }
}

/// A local label: a prefix for its kind, the function that it belongs to, and its number there.
#[derive(Clone, Copy)]
pub struct LocalName(pub &'static str, pub Symbol, pub usize);

impl Spell for LocalName {
    fn spell(self, text: &mut Text) {
        text.put((self.0, self.1.index() as u64, ("_", self.2 as u64)));
    }
}

/// An opcode, whose name in the IR is its mnemonic.
pub struct Mnemonic<T>(pub T);

impl<T: std::fmt::Display> Spell for Mnemonic<T> {
    fn spell(self, text: &mut Text) {
        write!(text.buffer, "{}", self.0).expect("a string takes any text");
    }
}

impl<A: Spell, B: Spell> Spell for (A, B) {
    fn spell(self, text: &mut Text) {
        text.put(self.0);
        text.put(self.1);
    }
}

impl<A: Spell, B: Spell, C: Spell> Spell for (A, B, C) {
    fn spell(self, text: &mut Text) {
        text.put((self.0, (self.1, self.2)));
    }
}

/// The address operand of a load or store.
pub fn at(offset: impl Spell, base: impl Spell) -> impl Spell {
    (offset, ("(", base, ")"))
}
