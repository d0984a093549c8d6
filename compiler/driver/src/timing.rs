//! Where the time goes, for `-ftime-report`. Until it is switched on, nothing is measured.

use crate::{Error, catch_panic};
use rustix::time::{ClockId, clock_gettime};
use std::fmt::Write;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub enum Activity {
    /// The CPU time of this thread.
    Compiling,
    Proving,
    /// The time on the clock that another program takes.
    Waiting,
}

/// Each phase as it first ran, with its runs and the time spent on compiling and on proving.
type Rows = Vec<(&'static str, usize, [Duration; 2])>;

static ROWS: OnceLock<Mutex<Rows>> = OnceLock::new();

pub fn start_timing() {
    ROWS.get_or_init(Mutex::default);
}

pub fn timed<T>(phase: &'static str, work: Activity, run: impl FnOnce() -> T) -> T {
    let Some(rows) = ROWS.get() else { return run() };
    let cpu = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let started = Instant::now();
    let cpu_before = cpu();
    let result = run();
    let time = if matches!(work, Activity::Waiting) {
        started.elapsed()
    } else {
        cpu() - cpu_before
    };
    if let Ok(mut rows) = rows.lock() {
        let at = rows
            .iter()
            .position(|row| row.0 == phase)
            .unwrap_or_else(|| {
                rows.push((phase, 0, Default::default()));
                rows.len() - 1
            });
        let is_proof = matches!(work, Activity::Proving);
        rows[at].1 += usize::from(!is_proof);
        rows[at].2[usize::from(is_proof)] += time;
    }
    result
}

/// Does one piece of compiling: timed, and with a panic turned into an error that names the `subject`.
pub(crate) fn run_phase<T>(
    phase: &'static str,
    subject: &str,
    work: impl FnOnce() -> T,
) -> Result<T, Error> {
    timed(phase, Activity::Compiling, || {
        catch_panic(phase, subject, work)
    })
}

/// A table in milliseconds, if timing is on.
pub fn time_report() -> Option<String> {
    let rows = ROWS.get()?.lock().ok()?;
    let total = [0, 1].map(|column| rows.iter().map(|row| row.2[column]).sum());
    let mut text = format!(
        "{:<16}{:>8}{:>12}{:>12}",
        "phase", "runs", "compile ms", "proof ms"
    );
    for (phase, runs, times) in
        rows.iter()
            .copied()
            .chain([("total", rows.iter().map(|row| row.1).sum(), total)])
    {
        let [compile, proof] = times.map(|time| time.as_secs_f64() * 1e3);
        write!(text, "\n{phase:<16}{runs:>8}{compile:>12.1}{proof:>12.1}").ok()?;
    }
    Some(text)
}
