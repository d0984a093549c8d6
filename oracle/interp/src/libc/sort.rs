//! `qsort` and `bsearch`, written as state machines so that they can be suspended while the
//! program's comparison function runs.

use super::{Callback, CallbackStep, Reply, Runtime};
use crate::engine::{OrStop, Value};
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy)]
struct Array {
    base: Value,
    size: u64,
    compare: u64,
}

impl Array {
    fn element(self, index: usize) -> Value {
        self.base
            .offset((index as u64).wrapping_mul(self.size) as i64)
    }
}

/// A merge sort of the indices, which keeps equal elements in order as glibc's does.
struct Sort {
    array: Array,
    /// Sorted in runs of `width`.
    order: Vec<usize>,
    width: usize,
    merged: Vec<usize>,
    left: Range<usize>,
    right: Range<usize>,
}

pub fn sort(rt: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    let array = Array {
        base: args[0],
        size: args[2].bits,
        compare: args[3].bits,
    };
    let count = if array.size == 0 { 0 } else { args[1].bits };
    // This checks the bounds before anything is allocated for them.
    rt.copy(
        array.base,
        array.base,
        Value::new(count.saturating_mul(array.size)),
    )?;
    let order = (0..count as usize).collect();
    Ok(Reply::CallBack(Box::new(Sort {
        array,
        order,
        width: 1,
        merged: Vec::new(),
        left: 0..0,
        right: 0..0,
    })))
}

impl Callback for Sort {
    fn resume(&mut self, rt: &mut Runtime, order: Option<Ordering>) -> OrStop<CallbackStep> {
        if let Some(order) = order {
            let taken = if order.is_le() {
                self.left.next()
            } else {
                self.right.next()
            };
            self.merged.extend(taken.map(|at| self.order[at]));
        }
        let count = self.order.len();
        while self.left.is_empty() || self.right.is_empty() {
            self.merged.extend(
                self.left
                    .clone()
                    .chain(self.right.clone())
                    .map(|at| self.order[at]),
            );
            if self.merged.len() == count {
                self.order = std::mem::take(&mut self.merged);
                self.width *= 2;
                if self.width >= count {
                    return self
                        .permute(rt)
                        .map(|()| CallbackStep::Done(Value::default()));
                }
            }
            let [start, middle, end] =
                [0, 1, 2].map(|runs| (self.merged.len() + runs * self.width).min(count));
            self.left = start..middle;
            self.right = middle..end;
        }
        let heads =
            [self.left.start, self.right.start].map(|at| self.array.element(self.order[at]));
        Ok(CallbackStep::Compare(self.array.compare, heads))
    }
}

impl Sort {
    fn permute(&self, rt: &mut Runtime) -> OrStop {
        let length = Value::new(self.array.size * self.order.len() as u64);
        let scratch = Array {
            base: rt.allocate(length.bits, 16)?,
            ..self.array
        };
        for (to, &from) in self.order.iter().enumerate() {
            rt.memory.copy(
                scratch.element(to),
                self.array.element(from),
                self.array.size,
            )?;
        }
        rt.copy(self.array.base, scratch.base, length)?;
        rt.free(scratch.base)
    }
}

struct Search {
    key: Value,
    array: Array,
    range: Range<usize>,
}

pub fn search(_: &mut Runtime, args: &[Value]) -> OrStop<Reply> {
    let array = Array {
        base: args[1],
        size: args[3].bits,
        compare: args[4].bits,
    };
    Ok(Reply::CallBack(Box::new(Search {
        key: args[0],
        array,
        range: 0..args[2].bits as usize,
    })))
}

impl Callback for Search {
    fn resume(&mut self, _: &mut Runtime, order: Option<Ordering>) -> OrStop<CallbackStep> {
        let middle = |range: &Range<usize>| range.start.midpoint(range.end);
        match order {
            Some(Ordering::Equal) => {
                return Ok(CallbackStep::Done(self.array.element(middle(&self.range))));
            }
            Some(Ordering::Less) => self.range.end = middle(&self.range),
            Some(Ordering::Greater) => self.range.start = middle(&self.range) + 1,
            None => {}
        }
        Ok(if self.range.is_empty() {
            CallbackStep::Done(Value::new(0))
        } else {
            CallbackStep::Compare(
                self.array.compare,
                [self.key, self.array.element(middle(&self.range))],
            )
        })
    }
}
