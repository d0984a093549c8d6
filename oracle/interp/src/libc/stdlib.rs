//! Ending the program, non-local jumps, and the small functions of `<stdlib.h>`.

use super::{Lookup, Reply, Runtime, int, pair, pointer, sort, stdio, word};
use crate::engine::{OrStop, Value, undefined};
use crate::{Outcome, UndefinedKind, eval};
use std::collections::VecDeque;
use vouch_ir::{BinaryOp, Type};

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "exit" => ("w", |_, a| Err(Box::new(Outcome::Exited(a[0].bits as u8)))),
        "_exit" | "_Exit" => ("w", |rt, a| {
            rt.skips_handlers = true;
            Err(Box::new(Outcome::Exited(a[0].bits as u8)))
        }),
        "abort" => ("", |_, _| Err(Box::new(Outcome::Aborted))),
        "atexit" => ("w", |rt, a| {
            rt.exit_handlers.push(a[0].bits);
            int(0)
        }),
        "__assert_fail" => ("wwww", assertion_failed),
        "__errno_location" => ("", |rt, _| pointer(rt.errno()?)),
        "setjmp" | "_setjmp" => ("w", |_, a| Ok(Reply::SetJump(a[0]))),
        "sigsetjmp" | "__sigsetjmp" => ("ww", |_, a| Ok(Reply::SetJump(a[0]))),
        "longjmp" | "_longjmp" | "siglongjmp" => ("ww", |_, a| Ok(Reply::LongJump(a[0], a[1]))),
        "qsort" => ("wwww", sort::sort),
        "bsearch" => ("wwwww", sort::search),
        "abs" => ("w", |_, a| absolute(Type::I32, a[0])),
        "labs" | "llabs" | "imaxabs" => ("w", |_, a| absolute(Type::I64, a[0])),
        "div" => ("ww", |_, a| {
            divide(Type::I32, a).and_then(|[quotient, rest]| word(quotient | rest << 32))
        }),
        "ldiv" | "lldiv" | "imaxdiv" => ("ww", |_, a| {
            divide(Type::I64, a).and_then(|[quotient, rest]| pair(eval::join(quotient, rest)))
        }),
        // The environment is empty.
        "getenv" => ("w", |rt, a| rt.string(a[0]).and(word(0))),
        "rand" | "random" => ("", |rt, _| word(rt.random.next().into())),
        "srand" | "srandom" => ("w", |rt, a| {
            rt.random = Random::new(a[0].bits as u32);
            int(0)
        }),
        _ => return None,
    })
}

fn assertion_failed(rt: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    let mut text = |index: usize| {
        rt.string(args[index])
            .map(|text| String::from_utf8_lossy(&text).into_owned())
    };
    let function = if args[3].bits == 0 {
        String::new()
    } else {
        text(3)? + ": "
    };
    let condition = text(0)?;
    let file = text(1)?;
    let line = args[2].bits as u32;
    let message = format!(
        "{}: {file}:{line}: {function}Assertion `{condition}' failed.\n",
        rt.program_name
    );
    rt.emit(stdio::STDERR, message.as_bytes())?;
    Err(Box::new(Outcome::Aborted))
}

fn strictly(op: BinaryOp, ty: Type, a: Value, b: Value) -> OrStop<u64> {
    let a = a.truncate(ty).bits;
    let b = b.truncate(ty).bits;
    match eval::int::violation(op, ty, a, b) {
        Some(kind) => Err(undefined(kind, "in a library call")),
        None => Ok(eval::int::binary(op, ty, a, b)),
    }
}

fn absolute(ty: Type, value: Value) -> OrStop<Reply> {
    let magnitude = eval::int::signed(ty, value.bits).unsigned_abs();
    if magnitude >> (ty.bits() - 1) == 0 {
        word(magnitude)
    } else {
        Err(undefined(UndefinedKind::SignedOverflow, "in `abs`"))
    }
}

fn divide(ty: Type, args: &[Value]) -> OrStop<[u64; 2]> {
    Ok([
        strictly(BinaryOp::SDiv, ty, args[0], args[1])?,
        strictly(BinaryOp::SRem, ty, args[0], args[1])?,
    ])
}

/// glibc's sequence: each number is the sum of the 3rd and the 31st before it.
pub struct Random(VecDeque<u32>);

impl Random {
    pub fn new(seed: u32) -> Random {
        let next = |&previous: &i32| {
            Some((i64::from(previous) * 16807).rem_euclid(i32::MAX.into()) as i32)
        };
        let start = std::iter::successors(Some(seed.max(1) as i32), next).take(31);
        let mut random = Random(start.map(|number| number as u32).collect());
        random.0.rotate_left(3);
        (0..310).for_each(|_| _ = random.next());
        random
    }

    fn next(&mut self) -> u32 {
        let sum = self.0[0].wrapping_add(self.0[28]);
        self.0.pop_front();
        self.0.push_back(sum);
        sum >> 1
    }
}
