//! Ctrl-C, `SIGTERM` and `SIGHUP`: the process ends its children, removes what it had not finished,
//! and dies by the signal.
//!
//! Whatever must not outlive the process is a [`Leftover`], held by a [`Tracked`]. Signals keep
//! their default action until the first is made, so a run that makes none pays nothing. From then
//! on a thread waits for them. It does not wait for the other threads, which may be deep in the
//! solver. They run on until they next make or let go of a leftover, and stop there for good, so
//! none reports or saves a failure that only the signal caused.

use crate::Leftover;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;
use std::{io, thread};

/// `timeout` and some schedulers send a signal twice. Within this time of the first, another is
/// taken for such an echo.
const ECHO_TIME: Duration = Duration::from_millis(200);
/// Even on a busy machine, a thread has run its handler by then.
const HANDLING_TIME: Duration = Duration::from_secs(1);
const FATAL: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];

static IS_WATCHING: Mutex<bool> = Mutex::new(false);
/// The handler itself sets it, so it is true before the signal's other effects can be seen.
static IS_DYING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Shared while a leftover is made or let go of. The thread that cleans up takes it for good.
static GATE: RwLock<()> = RwLock::new(());
/// By the order of their making.
static LEFTOVERS: Mutex<BTreeMap<u64, Leftover>> = Mutex::new(BTreeMap::new());

/// A leftover, which is undone when this is dropped or a signal comes.
#[derive(Debug)]
#[must_use]
pub struct Tracked(u64);

impl Tracked {
    /// Tracks the leftover that `make` returns, and passes on its other result. No signal is acted
    /// on while `make` runs, so it must be quick, and may not itself track anything.
    pub fn new<T>(make: impl FnOnce() -> io::Result<(Leftover, T)>) -> io::Result<(Tracked, T)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        watch(&[])?;
        let _gate = enter_gate();
        let (leftover, made) = make()?;
        let age = COUNT.fetch_add(1, Ordering::Relaxed);
        leftovers().insert(age, leftover);
        Ok((Tracked(age), made))
    }

    /// Runs `settle`, which makes these no longer need undoing, as one step that no signal divides.
    /// If it fails, they are undone after all.
    pub fn release<T, E>(all: Vec<Tracked>, settle: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let gate = enter_gate();
        let settled = settle();
        if settled.is_ok() {
            for tracked in &all {
                _ = leftovers().remove(&tracked.0);
            }
        }
        drop(gate);
        settled
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        let _gate = enter_gate();
        let leftover = leftovers().remove(&self.0);
        if let Some(leftover) = leftover {
            leftover.undo();
        }
    }
}

/// Returns only if no signal is ending the process. A program calls it before it reports how its
/// work ended.
pub fn yield_to_signal() {
    while IS_DYING.load(Ordering::SeqCst) {
        thread::park();
    }
}

/// A child has died by this signal. If that was sent to the whole group, the thread that the kernel chose
/// to handle ours may not have run yet, so give it time.
pub(super) fn expect_signal(signal: c_int) {
    if FATAL.contains(&signal) {
        thread::sleep(HANDLING_TIME);
    }
}

/// Ends the process at once. Nothing may be tracked or buffered. On a small file, it takes a tenth of
/// the time to end threads, free memory and run the destructors of libraries.
pub fn end_process(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}

/// Has the first Ctrl-C or `SIGTERM` only set the flag that is returned. Call it before anything is
/// tracked.
pub fn stop_gracefully() -> io::Result<Arc<AtomicBool>> {
    const GRACEFUL: &[c_int] = &[SIGINT, SIGTERM];
    let stop = Arc::<AtomicBool>::default();
    for &signal in GRACEFUL {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    watch(GRACEFUL)?;
    Ok(stop)
}

fn leftovers() -> MutexGuard<'static, BTreeMap<u64, Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enter_gate() -> RwLockReadGuard<'static, ()> {
    yield_to_signal();
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread, unless it runs already. It lets the first of the `graceful` signals pass.
fn watch(graceful: &'static [c_int]) -> io::Result<()> {
    let mut is_watching = IS_WATCHING.lock().unwrap_or_else(PoisonError::into_inner);
    if *is_watching {
        return Ok(());
    }
    // One that `nohup` or a shell's `&` has had ignored stays so.
    let watched: Vec<c_int> = FATAL
        .into_iter()
        .filter(|&signal| !is_ignored(signal))
        .collect();
    let mut signals = Signals::new(&watched)?;
    for &signal in watched.iter().filter(|signal| !graceful.contains(signal)) {
        signal_hook::flag::register(signal, IS_DYING.clone())?;
    }
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || die_by(await_fatal(&mut signals, graceful)))?;
    *is_watching = true;
    Ok(())
}

fn await_fatal(signals: &mut Signals, graceful: &[c_int]) -> c_int {
    let next = |signals: &mut Signals| signals.forever().next().expect("nothing closes it");
    let first = next(signals);
    if !graceful.contains(&first) {
        return first;
    }
    thread::sleep(ECHO_TIME);
    signals
        .pending()
        .find(|signal| !graceful.contains(signal))
        .unwrap_or_else(|| next(signals))
}

fn die_by(signal: c_int) {
    IS_DYING.store(true, Ordering::SeqCst);
    let _gate = GATE.write();
    undo_all();
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Undoes every leftover, for a thread that has run out of memory and will end the process. It may
/// have run out inside the gate, as may others, so it waits only a while and then undoes nothing.
pub(crate) fn clean_up_without_memory() {
    const TRIES: usize = 100;
    const PAUSE: Duration = Duration::from_millis(10);
    IS_DYING.store(true, Ordering::SeqCst);
    for _ in 0..TRIES {
        if let Ok(gate) = GATE.try_write() {
            std::mem::forget(gate);
            return undo_all();
        }
        thread::sleep(PAUSE);
    }
}

/// The caller must have taken the gate for good.
fn undo_all() {
    // The children's children become ours as their parents die, so that they too can be waited for.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let leftovers = leftovers();
    // Processes first, since they write to the files.
    let (processes, files): (Vec<_>, Vec<_>) = leftovers
        .values()
        .rev()
        .partition(|leftover| leftover.is_process());
    processes.into_iter().chain(files).for_each(Leftover::undo);
}

#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills in the
    // old one.
    unsafe {
        let mut action = std::mem::zeroed::<libc::sigaction>();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
