//! Shares out a worker's CPU time among the programs that used it.

use crate::CpuSeconds;
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;
use vouch_diff::{GCC, QEMU};

/// Measures the CPU time of this process and of the children that it has run.
pub(crate) struct CpuClock {
    /// This process's own time at the last lap.
    last: Duration,
}

impl CpuClock {
    pub fn start() -> CpuClock {
        let mut clock = CpuClock {
            last: Duration::ZERO,
        };
        clock.lap();
        clock
    }

    /// The time since the last lap. All that gcc and qemu did not take is put down to vouch.
    pub fn lap(&mut self) -> CpuSeconds {
        let now = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let own = now.saturating_sub(std::mem::replace(&mut self.last, now));
        let mut cpu = CpuSeconds {
            vouch: own.as_secs_f64(),
            ..CpuSeconds::default()
        };
        for (program, time) in vouch_process::take_cpu_times() {
            let share = match program {
                _ if program.ends_with(GCC.program) => &mut cpu.gcc,
                _ if program.ends_with(QEMU.program) => &mut cpu.qemu,
                _ => &mut cpu.vouch,
            };
            *share += time.as_secs_f64();
        }
        cpu
    }
}
