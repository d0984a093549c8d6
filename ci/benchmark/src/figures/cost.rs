//! Times a compiler on a source file. Nothing is kept from an earlier run.

use super::{Figure, Figures, OBJECT};
use crate::compilers::Compiler;
use crate::session::Session;
use anyhow::{Context, Result, bail};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// A build is timed this often, or until it has taken long enough in all, and the quickest counts.
const MOST_TIMINGS: usize = 5;
const LONG_ENOUGH: Duration = Duration::from_secs(2);
/// How much of a failing compiler's output is shown.
const LOG_LINES: usize = 5;

pub struct Cost {
    pub figures: Figures,
    /// Where the compiler was told to write.
    pub object: PathBuf,
}

struct Timing {
    wall: Duration,
    cpu: Duration,
}

pub fn measure(session: &Session, compiler: &Compiler, source: &Path) -> Result<Cost> {
    let folder = session.empty_folder(&compiler.name)?;
    let object = folder.join(OBJECT);
    let command = || compiler.command(source, &object);
    let time_once =
        |command| time(command, &folder).with_context(|| format!("{} fails", compiler.name));
    let memory_path = folder.join("memory");
    let mut best = time_once(under_gnu_time(&command(), &memory_path))?;
    let peak_kibibytes = fs::read_to_string(memory_path)?.trim().parse()?;
    let mut spent = best.wall;
    for _ in 1..MOST_TIMINGS {
        if spent >= LONG_ENOUGH {
            break;
        }
        // GNU time itself takes a fifth as long as a small file does.
        let timing = time_once(command())?;
        spent += timing.wall;
        best = Timing {
            wall: best.wall.min(timing.wall),
            cpu: best.cpu.min(timing.cpu),
        };
    }
    let milliseconds = |time: Duration| (time.as_secs_f64() * 1000.0).round() as u64;
    let figures = Figures::from([
        (Figure::CpuMilliseconds, milliseconds(best.cpu)),
        (Figure::WallMilliseconds, milliseconds(best.wall)),
        (Figure::PeakKibibytes, peak_kibibytes),
    ]);
    Ok(Cost { figures, object })
}

/// Linux counts in a child's peak the size of the process that started it, so GNU time, which is small, starts it.
fn under_gnu_time(command: &Command, memory_path: &Path) -> Command {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M", "-o"]).arg(memory_path);
    timed.arg(command.get_program()).args(command.get_args());
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    timed
}

fn time(mut command: Command, folder: &Path) -> Result<Timing> {
    let log_path = folder.join("log");
    let log = File::create(&log_path)?;
    command.stdout(log.try_clone()?).stderr(log);
    let cpu_before = cpu_of_children()?;
    let started = Instant::now();
    let status = command.status();
    let status = status.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let wall = started.elapsed();
    let cpu = cpu_of_children()? - cpu_before;
    if !status.success() {
        let log = fs::read(log_path)?;
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<&str> = log.lines().collect();
        bail!(
            "{status}\n{}",
            lines[lines.len().saturating_sub(LOG_LINES)..].join("\n")
        );
    }
    Ok(Timing { wall, cpu })
}

/// The time used by all the children that have ended. Only one runs at a time.
fn cpu_of_children() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
    Ok(Duration::from_micros(microseconds.try_into()?))
}
