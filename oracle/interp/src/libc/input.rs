//! Unformatted input from standard input.

use super::stdio::STDIN;
use super::{Lookup, Reply, Runtime, int, pointer, word};
use crate::engine::{OrStop, Value, not_modelled};
use std::collections::VecDeque;
use std::io::Read;

const EOF: i64 = -1;

/// What is left of standard input.
pub struct Input {
    unread: VecDeque<u8>,
    /// Whether this process's own follows.
    is_inherited: bool,
    /// The stream's end-of-file indicator.
    has_ended: bool,
}

impl Input {
    pub fn new(bytes: Option<&[u8]>) -> Input {
        Input {
            unread: bytes.into_iter().flatten().copied().collect(),
            is_inherited: bytes.is_none(),
            has_ended: false,
        }
    }

    /// The next so many bytes, or as many as there are.
    fn take(&mut self, wanted: u64) -> Vec<u8> {
        let count = wanted.min(self.unread.len() as u64);
        let mut bytes = Vec::from_iter(self.unread.drain(..count as usize));
        if self.is_inherited {
            // An error ends the input, as it does for `getchar`.
            let _ = std::io::stdin()
                .take(wanted - count)
                .read_to_end(&mut bytes);
        }
        self.has_ended |= (bytes.len() as u64) < wanted;
        bytes
    }
}

pub fn find(name: &str) -> Lookup {
    Some(match name.strip_suffix("_unlocked").unwrap_or(name) {
        "getchar" => ("", |rt, _| get_byte(rt, STDIN)),
        "getc" | "fgetc" | "_IO_getc" => ("w", |rt, a| get_byte(rt, a[0].bits)),
        "ungetc" => ("ww", |rt, a| {
            let input = input_of(rt, a[1].bits)?;
            if a[0].bits as i64 == EOF {
                return int(EOF);
            }
            input.unread.push_front(a[0].bits as u8);
            input.has_ended = false;
            word(a[0].bits & 0xff)
        }),
        "fgets" => ("www", |rt, a| {
            get_line(rt, a[0], a[1].bits as i64, a[2].bits)
        }),
        "fread" => ("wwww", |rt, a| {
            let length = get_bytes(rt, a[3].bits, a[0], a[1].bits.saturating_mul(a[2].bits))?;
            word(length.checked_div(a[1].bits).unwrap_or(0))
        }),
        "read" => ("www", |rt, a| match a[0].bits {
            0 => word(get_bytes(rt, STDIN, a[1], a[2].bits)?),
            _ => Err(not_modelled("files")),
        }),
        "feof" => ("w", |rt, a| word(input_of(rt, a[0].bits)?.has_ended.into())),
        _ => return None,
    })
}

fn input_of<'r>(rt: &'r mut Runtime, stream: u64) -> OrStop<&'r mut Input> {
    match stream {
        STDIN => Ok(&mut rt.input),
        _ => Err(not_modelled("files")),
    }
}

fn get_byte(rt: &mut Runtime, stream: u64) -> OrStop<Reply> {
    let byte = input_of(rt, stream)?.take(1).pop();
    int(byte.map_or(EOF, i64::from))
}

fn get_bytes(rt: &mut Runtime, stream: u64, to: Value, most: u64) -> OrStop<u64> {
    let bytes = input_of(rt, stream)?.take(most);
    rt.memory.write_bytes(to, &bytes)?;
    rt.charge(bytes.len() as u64)?;
    Ok(bytes.len() as u64)
}

fn get_line(rt: &mut Runtime, buffer: Value, size: i64, stream: u64) -> OrStop<Reply> {
    let input = input_of(rt, stream)?;
    let Ok(room) = u64::try_from(size - 1) else {
        return word(0);
    };
    let newline = input.unread.iter().position(|&byte| byte == b'\n');
    let line = input.take(newline.map_or(room, |at| room.min(at as u64 + 1)));
    if line.is_empty() && room > 0 {
        return word(0);
    }
    rt.write_string(buffer, &line)?;
    rt.charge(line.len() as u64)?;
    pointer(buffer)
}
