//! What hardened code calls: the stack protector's routine, and the checking twins that
//! `_FORTIFY_SOURCE` puts in the place of others.

use super::{Lookup, Reply, Runtime, format, routine, stdio};
use crate::Outcome;
use crate::engine::{OrStop, Stop, Value};

/// The stack protector's guard. glibc's is random, with a first byte that ends a string.
pub const GUARD: u64 = 0x5c3a_91e4_27d8_6b00;

pub fn find(name: &str) -> Lookup {
    Some(match name.strip_prefix("__")? {
        "stack_chk_fail" => ("", |rt, _| Err(terminate(rt, "stack smashing"))),
        "memcpy_chk" => ("wwww", |rt, a| counted(rt, "memcpy", a)),
        "mempcpy_chk" => ("wwww", |rt, a| counted(rt, "mempcpy", a)),
        "memmove_chk" => ("wwww", |rt, a| counted(rt, "memmove", a)),
        "memset_chk" => ("wwww", |rt, a| counted(rt, "memset", a)),
        "strncpy_chk" => ("wwww", |rt, a| counted(rt, "strncpy", a)),
        "stpncpy_chk" => ("wwww", |rt, a| counted(rt, "stpncpy", a)),
        "explicit_bzero_chk" => ("www", |rt, a| counted(rt, "bzero", a)),
        "strcpy_chk" => ("www", |rt, a| copy_string(rt, "strcpy", a)),
        "stpcpy_chk" => ("www", |rt, a| copy_string(rt, "stpcpy", a)),
        "strcat_chk" => ("www", |rt, a| append(rt, a, Value::new(u64::MAX), a[2])),
        "strncat_chk" => ("wwww", |rt, a| append(rt, a, a[2], a[3])),
        "printf_chk" => ("ww.", |rt, a| plain(rt, "vprintf", &a[1..])),
        "vprintf_chk" => ("www", |rt, a| plain(rt, "vprintf", &a[1..])),
        "fprintf_chk" => ("www.", print),
        "vfprintf_chk" => ("wwww", print),
        "sprintf_chk" => ("wwww.", print_into),
        "vsprintf_chk" => ("wwwww", print_into),
        "snprintf_chk" => ("wwwww.", print_at_most),
        "vsnprintf_chk" => ("wwwwww", print_at_most),
        "longjmp_chk" => ("ww", |rt, a| plain(rt, "longjmp", a)),
        _ => return None,
    })
}

fn terminate(rt: &mut Runtime, cause: &str) -> Stop {
    let message = format!("*** {cause} detected ***: terminated\n");
    let failure = rt.emit(stdio::STDERR, message.as_bytes()).err();
    failure.unwrap_or(Box::new(Outcome::Aborted))
}

fn require(rt: &mut Runtime, length: u64, room: Value) -> OrStop {
    if length > room.bits {
        return Err(terminate(rt, "buffer overflow"));
    }
    Ok(())
}

fn plain(rt: &mut Runtime, name: &str, args: &[Value]) -> OrStop<Reply> {
    (routine(name).expect("it is modelled").run)(rt, args)
}

/// The last two arguments are the length and the room.
fn counted(rt: &mut Runtime, name: &str, args: &[Value]) -> OrStop<Reply> {
    let last = args.len() - 1;
    require(rt, args[last - 1].bits, args[last])?;
    plain(rt, name, &args[..last])
}

fn copy_string(rt: &mut Runtime, name: &str, args: &[Value]) -> OrStop<Reply> {
    let length = rt.string(args[1])?.len();
    require(rt, length as u64 + 1, args[2])?;
    plain(rt, name, &args[..2])
}

fn append(rt: &mut Runtime, args: &[Value], limit: Value, room: Value) -> OrStop<Reply> {
    let length = rt.string(args[0])?.len() + rt.bounded_string(args[1], limit.bits)?.len();
    require(rt, length as u64 + 1, room)?;
    plain(rt, "strncat", &[args[0], args[1], limit])
}

fn print(rt: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    plain(rt, "vfprintf", &[args[0], args[2], args[3]])
}

fn print_into(rt: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    let length = format::format(rt, args[3], args[4])?.len();
    require(rt, length as u64 + 1, args[2])?;
    plain(rt, "vsprintf", &[args[0], args[3], args[4]])
}

fn print_at_most(rt: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    require(rt, args[1].bits, args[3])?;
    plain(rt, "vsnprintf", &[args[0], args[1], args[4], args[5]])
}
