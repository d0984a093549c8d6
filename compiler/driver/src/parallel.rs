//! The threads that compile.

use crate::Error;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cmp::Reverse;
use std::fmt::Display;
use std::sync::LazyLock;
use vouch_front::limits::STACK_BYTES;

/// Below this many instructions, to start and wake other threads costs more than they save.
const LEAST_SHARED: usize = 4000;

fn builder() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES)
}

fn cannot_start(error: impl Display) -> Error {
    Error::Usage(format!(
        "cannot start threads: {error}; each needs {} MiB of address space, so raise the limit or lower RAYON_NUM_THREADS",
        STACK_BYTES >> 20
    ))
}

/// Runs `work` on a pool whose stacks are deep enough for the front end. Without `threads` there is
/// one for each core, or as many as `RAYON_NUM_THREADS` says.
pub fn with_threads<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Error> {
    let pool = builder().num_threads(threads.unwrap_or(0)).build();
    Ok(pool.map_err(cannot_start)?.install(work))
}

/// Runs `work` on one thread with such a stack. Others start only if [`map_largest_first`] is given
/// enough to share, as in most files it is not.
pub fn with_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let ended = builder
            .spawn_scoped(scope, work)
            .map_err(cannot_start)?
            .join();
        Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

struct Queued<I> {
    index: usize,
    size: usize,
    item: I,
}

/// Maps in parallel, and keeps the order. `size` is in instructions to compile, or the like in other work.
/// The largest items start first, so that none is left to run alone at the end.
pub fn map_largest_first<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    size: impl Fn(&I) -> usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    // Where there is no room for its stacks, the one thread does all.
    static LATE_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| builder().build().ok());
    let enqueue = |(index, item)| Queued {
        index,
        size: size(&item),
        item,
    };
    let queue: Vec<Queued<I>> = items.into_iter().enumerate().map(enqueue).collect();
    let share = |mut queue: Vec<Queued<I>>| {
        queue.sort_by_key(|it| Reverse(it.size));
        let each = queue.into_iter().par_bridge();
        let mut done: Vec<(usize, T)> = each.map(|it| (it.index, work(it.item))).collect();
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    };
    if rayon::current_thread_index().is_some() {
        return share(queue);
    }
    let total: usize = queue.iter().map(|it| it.size).sum();
    match (total >= LEAST_SHARED)
        .then(|| LATE_POOL.as_ref())
        .flatten()
    {
        Some(pool) => pool.install(|| share(queue)),
        None => queue.into_iter().map(|it| work(it.item)).collect(),
    }
}
