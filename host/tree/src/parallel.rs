//! Spreads file work over the cores, with no pool to start or keep.

use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

/// Fewer items than this are not worth a thread.
const CHUNK: usize = 16;

/// Asking takes several system calls.
pub(crate) fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Maps `items` in order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= CHUNK {
        return items.iter().map(work).collect();
    }
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let chunks = Mutex::new(items.chunks(CHUNK).zip(results.chunks_mut(CHUNK)));
    let next = || chunks.lock().next();
    let drain = || {
        while let Some((items, results)) = next() {
            items.iter().zip(results).for_each(|(item, result)| *result = Some(work(item)));
        }
    };
    thread::scope(|scope| {
        for _ in 1..cores().min(items.len().div_ceil(CHUNK)) {
            scope.spawn(drain);
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
