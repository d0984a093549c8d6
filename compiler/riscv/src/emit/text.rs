//! A buffer of assembly text, and the spelling of operands and names.

use std::fmt::Write;
use vouch_ir::{EntityRef, Globals, Helper, Linkage, Operand, Reg, Symbol, Var};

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
        $crate::emit::text::put_line!($text, "\t", $mnemonic $(, "\t", $first $(, ",", $rest)*)?)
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

impl Spell for Var {
    fn spell(self, text: &mut Text) {
        text.put(self.reg().expect("only registers are left after frame"));
    }
}

/// A register, where the constant 0 is the zero register; an immediate; or a symbol and its offset.
impl Spell for Operand {
    fn spell(self, text: &mut Text) {
        match self {
            Operand::Var(var) => text.put(var),
            Operand::Const(_, 0) => text.put("zero"),
            Operand::Const(_, bits) => text.put(bits as i64),
            Operand::Global(symbol, 0) => text.put(symbol),
            Operand::Global(symbol, offset) => {
                text.put((symbol, if offset < 0 { "" } else { "+" }, offset));
            }
            Operand::Slot(..) | Operand::Block(_) => {
                unreachable!("{self:?} is not a value after frame")
            }
        }
    }
}

fn is_helper(globals: &Globals, name: &str) -> bool {
    let is_accessor = || {
        globals
            .symbols
            .values()
            .any(|global| global.accessor() == Some(name))
    };
    name.parse::<Helper>().is_ok() || (name.starts_with("__") && is_accessor())
}

/// A name that is not a plain identifier is quoted. The assembler tells a symbol from a register by
/// where it stands.
impl Spell for Symbol {
    fn spell(self, text: &mut Text) {
        let global = &text.globals.symbols[self];
        let name = global.name.as_str();
        // The printer calls these by name, and a static of that name would take the calls.
        if global.linkage == Linkage::Internal && is_helper(text.globals, name) {
            return text.put((name, ".static"));
        }
        let is_plain = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'))
            && name.starts_with(|first: char| !first.is_ascii_digit())
            && name != ".";
        if is_plain {
            return text.put(name);
        }
        text.buffer.push('"');
        for character in name.chars() {
            // No escape for these works in an instruction's operand, so the linker sees `u{22}` for
            // a quote.
            if character.is_ascii_control() || matches!(character, '"' | '\\') {
                text.buffer.extend(character.escape_unicode().skip(1));
            } else {
                text.buffer.push(character);
            }
        }
        text.buffer.push('"');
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
pub struct Label(pub &'static str, pub Symbol, pub usize);

impl Spell for Label {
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
pub fn at(offset: i64, base: impl Spell) -> impl Spell {
    (offset, ("(", base, ")"))
}
