//! Where the time goes, for `-ftime-report`. Until it is switched on, nothing is measured.

use crate::{Error, Pass, catch_panic};
use rustix::time::{ClockId, clock_gettime};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// How many of the slowest functions are listed.
const LISTED_FUNCTIONS: usize = 5;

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

/// The time of one phase, or of one function.
#[derive(Clone, Copy, Default)]
struct Time {
    runs: usize,
    compiling: Duration,
    proving: Duration,
}

impl Time {
    fn add(&mut self, activity: Activity, time: Duration) {
        match activity {
            Activity::Proving => self.proving += time,
            Activity::Compiling | Activity::Waiting => {
                self.runs += 1;
                self.compiling += time;
            }
        }
    }

    /// The columns of compiling and proving.
    fn milliseconds(&self) -> String {
        let compiling = self.compiling.as_secs_f64() * 1e3;
        let proving = self.proving.as_secs_f64() * 1e3;
        format!("{compiling:>12.1}{proving:>12.1}")
    }
}

#[derive(Default)]
struct Times {
    /// In the order of their first runs.
    phases: Vec<(&'static str, Time)>,
    /// Those of the same name in several files count as one.
    functions: BTreeMap<String, Time>,
}

static TIMES: OnceLock<Mutex<Times>> = OnceLock::new();

/// Switches timing on, for all threads and for the rest of the process.
pub fn start_timing() {
    TIMES.get_or_init(Mutex::default);
}

/// Runs `work`, and adds its time to the phase's.
pub(crate) fn timed<T>(phase: &'static str, activity: Activity, work: impl FnOnce() -> T) -> T {
    measure(phase, None, activity, work)
}

/// Runs `work`, and counts its time as that of the pass's proofs.
pub fn timed_proof<T>(pass: &Pass, work: impl FnOnce() -> T) -> T {
    timed(pass.name, Activity::Proving, work)
}

/// Runs `work`, and adds its time to both the phase's and the function's.
pub(crate) fn timed_on<T>(
    phase: &'static str,
    function: &str,
    activity: Activity,
    work: impl FnOnce() -> T,
) -> T {
    measure(phase, Some(function), activity, work)
}

fn measure<T>(
    phase: &'static str,
    function: Option<&str>,
    activity: Activity,
    work: impl FnOnce() -> T,
) -> T {
    let Some(times) = TIMES.get() else {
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
    if let Ok(mut times) = times.lock() {
        let known = times.phases.iter().position(|row| row.0 == phase);
        let (_, of_phase) = match known {
            Some(index) => &mut times.phases[index],
            None => times.phases.push_mut((phase, Time::default())),
        };
        of_phase.add(activity, time);
        if let Some(name) = function {
            let of_function = times.functions.entry(name.into()).or_default();
            of_function.add(activity, time);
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

/// The time so far of each phase and of the slowest functions, summed over all threads, as tables in
/// milliseconds. There are none unless timing is on.
pub fn time_report() -> Option<String> {
    let times = TIMES.get()?.lock().ok()?;
    Some(phase_table(&times.phases) + &function_table(&times.functions))
}

fn phase_table(phases: &[(&str, Time)]) -> String {
    let total = Time {
        runs: phases.iter().map(|(_, time)| time.runs).sum(),
        compiling: phases.iter().map(|(_, time)| time.compiling).sum(),
        proving: phases.iter().map(|(_, time)| time.proving).sum(),
    };
    let mut text = format!(
        "{:<16}{:>8}{:>12}{:>12}",
        "phase", "runs", "compile ms", "proof ms"
    );
    for (phase, time) in phases.iter().chain([&("total", total)]) {
        text += &format!("\n{phase:<16}{:>8}{}", time.runs, time.milliseconds());
    }
    text
}

fn function_table(functions: &BTreeMap<String, Time>) -> String {
    let mut slowest = Vec::from_iter(functions);
    if slowest.is_empty() {
        return String::new();
    }
    slowest.sort_by_key(|(_, time)| Reverse(time.compiling + time.proving));
    let mut text = format!(
        "\n{:>12}{:>12}  slowest functions of {}",
        "compile ms",
        "proof ms",
        slowest.len()
    );
    for (name, time) in slowest.into_iter().take(LISTED_FUNCTIONS) {
        text += &format!("\n{}  {name}", time.milliseconds());
    }
    text
}
