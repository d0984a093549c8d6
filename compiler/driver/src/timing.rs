//! Where the time goes, for `-ftime-report`. Until it is switched on, nothing is measured.

use crate::{Error, catch_panic};
use rustix::time::{ClockId, clock_gettime};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// What time is spent on, which decides its clock and its column.
#[derive(Clone, Copy)]
pub(crate) enum Activity {
    /// This thread compiles.
    Compiling,
    /// This thread runs an observer.
    Proving,
    /// Another program works. That is timed by the wall clock, and counts as compiling.
    Waiting,
}

/// The time of one phase.
#[derive(Default)]
struct Row {
    phase: &'static str,
    runs: usize,
    compiling: Duration,
    proving: Duration,
}

/// In the order of the phases' first runs.
static ROWS: OnceLock<Mutex<Vec<Row>>> = OnceLock::new();

/// Switches timing on, for all threads and for the rest of the process.
pub fn start_timing() {
    ROWS.get_or_init(Mutex::default);
}

/// Runs `work`, and adds its time to the phase's.
pub(crate) fn timed<T>(phase: &'static str, activity: Activity, work: impl FnOnce() -> T) -> T {
    let Some(rows) = ROWS.get() else {
        return work();
    };
    let cpu = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let started = Instant::now();
    let cpu_before = cpu();
    let result = work();
    let time = match activity {
        Activity::Waiting => started.elapsed(),
        Activity::Compiling | Activity::Proving => cpu() - cpu_before,
    };
    if let Ok(mut rows) = rows.lock() {
        let known = rows.iter().position(|row| row.phase == phase);
        let row = match known {
            Some(index) => &mut rows[index],
            None => rows.push_mut(Row {
                phase,
                ..Row::default()
            }),
        };
        match activity {
            Activity::Proving => row.proving += time,
            Activity::Compiling | Activity::Waiting => {
                row.runs += 1;
                row.compiling += time;
            }
        }
    }
    result
}

/// Does one piece of compiling: timed, and with a panic turned into an error that names the
/// `subject`.
pub(crate) fn run_phase<T>(
    phase: &'static str,
    subject: &str,
    work: impl FnOnce() -> T,
) -> Result<T, Error> {
    timed(phase, Activity::Compiling, || {
        catch_panic(phase, subject, work)
    })
}

/// The time of each phase so far, summed over all threads, as a table in milliseconds. There is
/// none unless timing is on.
pub fn time_report() -> Option<String> {
    let rows = ROWS.get()?.lock().ok()?;
    let total = Row {
        phase: "total",
        runs: rows.iter().map(|row| row.runs).sum(),
        compiling: rows.iter().map(|row| row.compiling).sum(),
        proving: rows.iter().map(|row| row.proving).sum(),
    };
    let mut text = format!(
        "{:<16}{:>8}{:>12}{:>12}",
        "phase", "runs", "compile ms", "proof ms"
    );
    for row in rows.iter().chain([&total]) {
        let Row { phase, runs, .. } = row;
        let compiling = row.compiling.as_secs_f64() * 1e3;
        let proving = row.proving.as_secs_f64() * 1e3;
        text += &format!("\n{phase:<16}{runs:>8}{compiling:>12.1}{proving:>12.1}");
    }
    Some(text)
}
