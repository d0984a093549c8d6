//! `<ctype.h>` in the C locale: the functions, and the tables that glibc's macros index.

use super::{Lookup, Reply, Runtime, int, pointer, word};
use crate::engine::{OrStop, Value};
use vouch_ir::Type;

// The bits of a table entry, as the header defines them for a little-endian machine.
const UPPER: u64 = 0x100;
const LOWER: u64 = 0x200;
const ALPHA: u64 = 0x400;
const DIGIT: u64 = 0x800;
const XDIGIT: u64 = 0x1000;
const SPACE: u64 = 0x2000;
const PRINT: u64 = 0x4000;
const GRAPH: u64 = 0x8000;
const BLANK: u64 = 0x1;
const CNTRL: u64 = 0x2;
const PUNCT: u64 = 0x4;
const ALNUM: u64 = 0x8;

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "isupper" => ("w", test::<UPPER>),
        "islower" => ("w", test::<LOWER>),
        "isalpha" => ("w", test::<ALPHA>),
        "isdigit" => ("w", test::<DIGIT>),
        "isxdigit" => ("w", test::<XDIGIT>),
        "isspace" => ("w", test::<SPACE>),
        "isprint" => ("w", test::<PRINT>),
        "isgraph" => ("w", test::<GRAPH>),
        "isblank" => ("w", test::<BLANK>),
        "iscntrl" => ("w", test::<CNTRL>),
        "ispunct" => ("w", test::<PUNCT>),
        "isalnum" => ("w", test::<ALNUM>),
        "isascii" => ("w", |_, a| word((a[0].bits < 128).into())),
        "toascii" => ("w", |_, a| word(a[0].bits & 127)),
        "tolower" => ("w", |_, a| int(lower(a[0].bits as i64))),
        "toupper" => ("w", |_, a| int(upper(a[0].bits as i64))),
        "__ctype_b_loc" => ("", |rt, _| {
            table(rt, "classes", Type::I16, |c| classes(c) as i64)
        }),
        "__ctype_tolower_loc" => ("", |rt, _| table(rt, "lower", Type::I32, lower)),
        "__ctype_toupper_loc" => ("", |rt, _| table(rt, "upper", Type::I32, upper)),
        _ => return None,
    })
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn classes(character: i64) -> u64 {
    let Ok(byte) = u8::try_from(character) else {
        return 0;
    };
    let tests = [
        (UPPER, byte.is_ascii_uppercase()),
        (LOWER, byte.is_ascii_lowercase()),
        (ALPHA, byte.is_ascii_alphabetic()),
        (DIGIT, byte.is_ascii_digit()),
        (XDIGIT, byte.is_ascii_hexdigit()),
        (SPACE, is_space(byte)),
        (PRINT, byte.is_ascii_graphic() || byte == b' '),
        (GRAPH, byte.is_ascii_graphic()),
        (BLANK, byte == b' ' || byte == b'\t'),
        (CNTRL, byte.is_ascii_control()),
        (PUNCT, byte.is_ascii_punctuation()),
        (ALNUM, byte.is_ascii_alphanumeric()),
    ];
    tests
        .iter()
        .filter(|(_, holds)| *holds)
        .map(|(class, _)| class)
        .sum()
}

fn test<const CLASS: u64>(_: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    word(classes(args[0].bits as i64) & CLASS)
}

/// A negative `char` other than `EOF` stands for its byte.
fn change_case(character: i64, change: fn(&u8) -> u8) -> i64 {
    if matches!(character, -128..=-2 | 0..=255) {
        change(&(character as u8)).into()
    } else {
        character
    }
}

fn lower(character: i64) -> i64 {
    change_case(character, u8::to_ascii_lowercase)
}

fn upper(character: i64) -> i64 {
    change_case(character, u8::to_ascii_uppercase)
}

/// The address of a pointer to entry 0 of a table that runs from -128 to 255.
fn table(rt: &mut Runtime, name: &'static str, ty: Type, entry: fn(i64) -> i64) -> OrStop<Reply> {
    pointer(rt.static_object(name, |memory| {
        let size = ty.bytes() as usize;
        let bytes: Vec<u8> = (-128..256)
            .flat_map(|c| entry(c).to_le_bytes().into_iter().take(size))
            .collect();
        let entries = memory.add_bytes(&bytes)?;
        let holder = memory.add_static(8, 8)?;
        memory.store(holder, Type::Ptr, entries.offset(128 * size as i64))?;
        Ok(holder)
    })?)
}
