//! Output to the two standard streams and to strings. Nothing is buffered, so none is lost when a
//! program aborts.

use super::{Lookup, Reply, Runtime, format, int, word};
use crate::engine::{OrStop, Value, not_modelled, undefined};
use crate::{Limit, Outcome, UndefinedKind};

// A `FILE *` is a handle with nothing behind it.
pub const STDIN: u64 = 0x28_0000_0000;
const STDOUT: u64 = STDIN + 0x100;
pub const STDERR: u64 = STDIN + 0x200;

pub fn stream_named(name: &str) -> Option<u64> {
    match name {
        "stdin" => Some(STDIN),
        "stdout" => Some(STDOUT),
        "stderr" => Some(STDERR),
        _ => None,
    }
}

pub fn find(name: &str) -> Lookup {
    Some(match name.strip_suffix("_unlocked").unwrap_or(name) {
        "printf" => ("w.", |rt, a| print(rt, STDOUT, a)),
        "vprintf" => ("ww", |rt, a| print(rt, STDOUT, a)),
        "fprintf" => ("ww.", |rt, a| print(rt, a[0].bits, &a[1..])),
        "vfprintf" => ("www", |rt, a| print(rt, a[0].bits, &a[1..])),
        "sprintf" => ("ww.", |rt, a| print_into(rt, a[0], u64::MAX, &a[1..])),
        "vsprintf" => ("www", |rt, a| print_into(rt, a[0], u64::MAX, &a[1..])),
        "snprintf" => ("www.", |rt, a| print_into(rt, a[0], a[1].bits, &a[2..])),
        "vsnprintf" => ("wwww", |rt, a| print_into(rt, a[0], a[1].bits, &a[2..])),
        "putchar" => ("w", |rt, a| put_byte(rt, STDOUT, a[0])),
        "putc" | "fputc" | "_IO_putc" => ("ww", |rt, a| put_byte(rt, a[1].bits, a[0])),
        "puts" => ("w", |rt, a| {
            let line = [rt.memory.string(a[0])?, b"\n"].concat();
            rt.emit(STDOUT, &line)?;
            word(line.len() as u64)
        }),
        "fputs" => ("ww", |rt, a| {
            let text = rt.string(a[0])?;
            rt.emit(a[1].bits, &text)?;
            int(1)
        }),
        "fwrite" => ("wwww", |rt, a| {
            let length = put_bytes(rt, a[3].bits, a[0], a[1].bits.saturating_mul(a[2].bits))?;
            word(if length == 0 { 0 } else { a[2].bits })
        }),
        "write" => ("www", |rt, a| match a[0].bits {
            1 => word(put_bytes(rt, STDOUT, a[1], a[2].bits)?),
            2 => word(put_bytes(rt, STDERR, a[1], a[2].bits)?),
            _ => Err(not_modelled("files")),
        }),
        "fflush" => ("w", |rt, _| {
            rt.streams
                .iter_mut()
                .try_for_each(|stream| stream.flush())
                .map_err(|_| Outcome::Limit(Limit::Output))?;
            int(0)
        }),
        "ferror" => ("w", |_, _| int(0)),
        "setbuf" => ("ww", |_, _| int(0)),
        "setvbuf" => ("wwww", |_, _| int(0)),
        _ => return None,
    })
}

impl Runtime<'_> {
    pub(super) fn emit(&mut self, stream: u64, bytes: &[u8]) -> OrStop {
        let index = match stream {
            STDOUT => 0,
            STDERR => 1,
            _ => {
                return Err(undefined(
                    UndefinedKind::BadLibraryCall,
                    "that is not an output stream",
                ));
            }
        };
        let allowed = &bytes[..self.output_left.min(bytes.len() as u64) as usize];
        self.output_left -= allowed.len() as u64;
        if self.streams[index].write_all(allowed).is_err() || allowed.len() < bytes.len() {
            return Err(Box::new(Outcome::Limit(Limit::Output)));
        }
        self.charge(bytes.len() as u64)
    }
}

fn put_byte(rt: &mut Runtime, stream: u64, byte: Value) -> OrStop<Reply> {
    rt.emit(stream, &[byte.bits as u8])?;
    word(byte.bits & 0xff)
}

fn put_bytes(rt: &mut Runtime, stream: u64, from: Value, length: u64) -> OrStop<u64> {
    let bytes = rt.memory.read_bytes(from, length)?.to_vec();
    rt.emit(stream, &bytes)?;
    Ok(length)
}

/// `args` are the format and the `va_list`.
fn print(rt: &mut Runtime, stream: u64, args: &[Value]) -> OrStop<Reply> {
    let text = format::format(rt, args[0], args[1])?;
    rt.emit(stream, &text)?;
    word(text.len() as u64)
}

fn print_into(rt: &mut Runtime, buffer: Value, size: u64, args: &[Value]) -> OrStop<Reply> {
    let text = format::format(rt, args[0], args[1])?;
    if size != 0 {
        rt.write_string(buffer, &text[..(size - 1).min(text.len() as u64) as usize])?;
    }
    word(text.len() as u64)
}
