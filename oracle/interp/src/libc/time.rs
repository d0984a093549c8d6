//! Clocks that count steps as nanoseconds, so that a run is the same every time.

use super::{Lookup, Reply, Runtime, word};
use crate::engine::{OrStop, Value};

const NANOSECONDS: u64 = 1_000_000_000;

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "clock" => ("", |rt, _| word(rt.now() / 1000)),
        "time" => ("w", |rt, a| {
            let seconds = rt.now() / NANOSECONDS;
            store(rt, a[0], &[seconds]).and(word(seconds))
        }),
        "gettimeofday" => ("ww", |rt, a| {
            store(
                rt,
                a[0],
                &[rt.now() / NANOSECONDS, rt.now() % NANOSECONDS / 1000],
            )
        }),
        "clock_gettime" => ("ww", |rt, a| {
            store(rt, a[1], &[rt.now() / NANOSECONDS, rt.now() % NANOSECONDS])
        }),
        _ => return None,
    })
}

impl Runtime<'_> {
    fn now(&self) -> u64 {
        self.max_steps - self.steps_left
    }
}

fn store(rt: &mut Runtime, to: Value, fields: &[u64]) -> OrStop<Reply> {
    if to.bits != 0 {
        rt.memory.write_bytes(
            to,
            &fields
                .iter()
                .flat_map(|field| field.to_le_bytes())
                .collect::<Vec<u8>>(),
        )?;
    }
    word(0)
}
