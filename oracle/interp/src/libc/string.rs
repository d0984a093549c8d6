//! `<string.h>` and `<strings.h>`.

use super::{Lookup, Reply, Runtime, int, pointer, word};
use crate::UndefinedKind;
use crate::engine::{OrStop, Value, undefined};
use vouch_ir::Type;

const UNBOUNDED: u64 = u64::MAX;

/// Whether a comparison ends at a null character.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Bytes,
    String,
}

/// Whether a span is of the characters inside a set, as for `strspn`, or of those outside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    Inside,
    Outside,
}

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "memcpy" => ("www", |rt, a| rt.copy(a[0], a[1], a[2]).and(pointer(a[0]))),
        "mempcpy" => ("www", |rt, a| {
            rt.copy(a[0], a[1], a[2])
                .and(pointer(a[0].offset(a[2].bits as i64)))
        }),
        "memmove" => ("www", |rt, a| memmove(rt, a[0], a[1], a[2].bits)),
        "bcopy" => ("www", |rt, a| memmove(rt, a[1], a[0], a[2].bits)),
        "memset" => ("www", |rt, a| rt.fill(a[0], a[1], a[2]).and(pointer(a[0]))),
        "bzero" | "explicit_bzero" => ("ww", |rt, a| {
            rt.fill(a[0], Value::new(0), a[1]).and(word(0))
        }),
        "memcmp" | "bcmp" => ("www", |rt, a| {
            compare(rt, a, a[2].bits, Extent::Bytes, |byte| byte)
        }),
        "strcmp" | "strcoll" => ("ww", |rt, a| {
            compare(rt, a, UNBOUNDED, Extent::String, |byte| byte)
        }),
        "strncmp" => ("www", |rt, a| {
            compare(rt, a, a[2].bits, Extent::String, |byte| byte)
        }),
        "strcasecmp" => ("ww", |rt, a| {
            compare(rt, a, UNBOUNDED, Extent::String, |byte| {
                byte.to_ascii_lowercase()
            })
        }),
        "strncasecmp" => ("www", |rt, a| {
            compare(rt, a, a[2].bits, Extent::String, |byte| {
                byte.to_ascii_lowercase()
            })
        }),
        "strlen" => ("w", |rt, a| word(rt.string(a[0])?.len() as u64)),
        "strnlen" => ("ww", |rt, a| {
            word(rt.bounded_string(a[0], a[1].bits)?.len() as u64)
        }),
        "strcpy" => ("ww", |rt, a| {
            copy_string(rt, a[0], a[1], UNBOUNDED).and(pointer(a[0]))
        }),
        "stpcpy" => ("ww", |rt, a| {
            pointer(copy_string(rt, a[0], a[1], UNBOUNDED)?)
        }),
        "strncpy" => ("www", |rt, a| copy_padded(rt, a).and(pointer(a[0]))),
        "stpncpy" => ("www", |rt, a| pointer(copy_padded(rt, a)?)),
        "strcat" => ("ww", |rt, a| append(rt, a, UNBOUNDED)),
        "strncat" => ("www", |rt, a| append(rt, a, a[2].bits)),
        "strdup" => ("w", |rt, a| duplicate(rt, a[0], UNBOUNDED)),
        "strndup" => ("ww", |rt, a| duplicate(rt, a[0], a[1].bits)),
        "memchr" => ("www", |rt, a| {
            let length = span(rt, a[0], a[2].bits, |byte| byte == a[1].bits as u8)?;
            found(a[0], (length < a[2].bits).then_some(length as usize))
        }),
        "strchr" | "index" => ("ww", |rt, a| find_any(rt, a[0], &[a[1].bits as u8])),
        "strpbrk" => ("ww", |rt, a| {
            rt.string(a[1]).and_then(|set| find_any(rt, a[0], &set))
        }),
        "strrchr" | "rindex" => ("ww", |rt, a| {
            let text = [rt.string(a[0])?, vec![0]].concat();
            found(a[0], text.iter().rposition(|&byte| byte == a[1].bits as u8))
        }),
        "strstr" => ("ww", |rt, a| {
            let text = rt.string(a[0])?;
            let needle = rt.string(a[1])?;
            found(
                a[0],
                (0..=text.len()).find(|&at| text[at..].starts_with(&needle)),
            )
        }),
        "strspn" => ("ww", |rt, a| {
            word(span_of_set(rt, a[0], a[1], Span::Inside)?)
        }),
        "strcspn" => ("ww", |rt, a| {
            word(span_of_set(rt, a[0], a[1], Span::Outside)?)
        }),
        "strtok" => ("ww", |rt, a| {
            let (token, rest) =
                split_token(rt, if a[0].bits == 0 { rt.next_token } else { a[0] }, a[1])?;
            rt.next_token = rest;
            pointer(token)
        }),
        "strtok_r" => ("www", |rt, a| {
            let text = if a[0].bits == 0 {
                rt.memory.load(a[2], Type::Ptr)?
            } else {
                a[0]
            };
            let (token, rest) = split_token(rt, text, a[1])?;
            rt.memory.store(a[2], Type::Ptr, rest).and(pointer(token))
        }),
        _ => return None,
    })
}

fn found(base: Value, offset: Option<usize>) -> OrStop<Reply> {
    pointer(offset.map_or(Value::new(0), |offset| base.offset(offset as i64)))
}

fn byte_at(rt: &Runtime, base: Value, offset: u64) -> OrStop<u8> {
    Ok(rt
        .memory
        .load(base.offset(offset as i64), Type::I8)?
        .known("a library call")? as u8)
}

fn span(rt: &mut Runtime, from: Value, limit: u64, ends: impl Fn(u8) -> bool) -> OrStop<u64> {
    let length = rt.memory.read_until(from, limit, ends)?.len() as u64;
    rt.charge(4 * length)?;
    Ok(length)
}

fn span_of_set(rt: &mut Runtime, text: Value, set: Value, kind: Span) -> OrStop<u64> {
    let set = rt.string(set)?;
    span(rt, text, UNBOUNDED, |byte| {
        byte == 0 || set.contains(&byte) != (kind == Span::Inside)
    })
}

fn find_any(rt: &mut Runtime, text: Value, set: &[u8]) -> OrStop<Reply> {
    let length = span(rt, text, UNBOUNDED, |byte| byte == 0 || set.contains(&byte))?;
    found(
        text,
        set.contains(&byte_at(rt, text, length)?)
            .then_some(length as usize),
    )
}

fn memmove(rt: &mut Runtime, to: Value, from: Value, length: u64) -> OrStop<Reply> {
    rt.memory.move_bytes(to, from, length)?;
    rt.charge(length).and(pointer(to))
}

/// Reads only as far as the first difference.
fn compare(
    rt: &mut Runtime,
    args: &[Value],
    limit: u64,
    extent: Extent,
    fold: fn(u8) -> u8,
) -> OrStop<Reply> {
    if extent == Extent::Bytes && limit != 0 {
        args[..2].iter().try_for_each(|arg| {
            rt.memory
                .load(arg.offset((limit - 1) as i64), Type::I8)
                .map(drop)
        })?;
    }
    for offset in 0..limit {
        let a = fold(byte_at(rt, args[0], offset)?);
        let b = fold(byte_at(rt, args[1], offset)?);
        if a != b || extent == Extent::String && a == 0 {
            return rt.charge(16 * offset).and(int(i64::from(a) - i64::from(b)));
        }
    }
    rt.charge(16 * limit).and(int(0))
}

/// Gives the address of the new terminator.
fn copy_string(rt: &mut Runtime, to: Value, from: Value, limit: u64) -> OrStop<Value> {
    let text = rt.bounded_string(from, limit)?;
    if limit == UNBOUNDED && to.bits.abs_diff(from.bits) <= text.len() as u64 {
        return Err(undefined(UndefinedKind::OverlappingCopy, ""));
    }
    rt.write_string(to, &text)?;
    Ok(to.offset(text.len() as i64))
}

fn copy_padded(rt: &mut Runtime, args: &[Value]) -> OrStop<Value> {
    let length = span(rt, args[1], args[2].bits, |byte| byte == 0)?;
    let end = args[0].offset(length as i64);
    rt.memory.copy(args[0], args[1], length)?;
    rt.fill(end, Value::new(0), Value::new(args[2].bits - length))?;
    Ok(end)
}

fn append(rt: &mut Runtime, args: &[Value], limit: u64) -> OrStop<Reply> {
    let length = span(rt, args[0], UNBOUNDED, |byte| byte == 0)?;
    copy_string(rt, args[0].offset(length as i64), args[1], limit).and(pointer(args[0]))
}

fn duplicate(rt: &mut Runtime, from: Value, limit: u64) -> OrStop<Reply> {
    let text = rt.bounded_string(from, limit)?;
    let copy = rt.allocate(text.len() as u64 + 1, 16)?;
    rt.write_string(copy, &text).and(pointer(copy))
}

/// The first token, or null, and what follows it.
fn split_token(rt: &mut Runtime, text: Value, separators: Value) -> OrStop<(Value, Value)> {
    let token = text.offset(span_of_set(rt, text, separators, Span::Inside)? as i64);
    let end = token.offset(span_of_set(rt, token, separators, Span::Outside)? as i64);
    if byte_at(rt, end, 0)? == 0 {
        return Ok((if end == token { Value::new(0) } else { token }, end));
    }
    rt.write_string(end, b"")?;
    Ok((token, end.offset(1)))
}
