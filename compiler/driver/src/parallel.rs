//! The threads that compile.

use crate::Error;
use rayon::prelude::*;
use std::cmp::Reverse;
use vouch_front::limits::STACK_BYTES;

/// Runs `work` on a pool whose stacks are deep enough for the front end. Without `threads` there is
/// one for each core, or as many as `RAYON_NUM_THREADS` says.
pub fn with_threads<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Error> {
    let builder = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    let pool = builder.num_threads(threads.unwrap_or(0)).build();
    match pool {
        Ok(pool) => Ok(pool.install(work)),
        Err(error) => Err(Error::Usage(format!(
            "cannot start threads: {error}; each needs {} MiB of address space, so raise the limit or lower RAYON_NUM_THREADS",
            STACK_BYTES >> 20
        ))),
    }
}

/// Maps in parallel, and keeps the order. The largest items start first, so that none is left to
/// run alone at the end.
pub fn map_largest_first<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    size: impl Fn(&I) -> usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let mut queue: Vec<(usize, I)> = items.into_iter().enumerate().collect();
    queue.sort_by_cached_key(|(_, item)| Reverse(size(item)));
    let mut done: Vec<(usize, T)> = queue
        .into_iter()
        .par_bridge()
        .map(|(index, item)| (index, work(item)))
        .collect();
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
