//! What `vouch reduce` and `vouch triage` share: how they make a program fail again.

use crate::args::CompileArgs;
use crate::testbed::TestbedArgs;
use clap::Args;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;
use vouch_driver::Error;
use vouch_triage::InputOptions;

#[derive(Args)]
pub struct ReproduceArgs {
    /// The files, and those in the folders, are one program
    #[arg(long)]
    pub together: bool,
    /// Leave out the faults that a finding records
    #[arg(long, conflicts_with = "faults")]
    pub no_inject: bool,
    /// The CPU time in which gcc's build must end; ours get ten times as much
    #[arg(long, value_name = "SECONDS", default_value_t = 1, value_parser = 1..=86_400)]
    pub timeout: i64,
    /// The interpreter's budget
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    pub steps: u64,
    #[command(flatten)]
    pub testbed: TestbedArgs,
    #[command(flatten)]
    pub compile: CompileArgs,
}

impl ReproduceArgs {
    pub fn options(&self) -> Result<InputOptions, Error> {
        let cpu_time = Duration::from_secs(self.timeout.unsigned_abs());
        Ok(InputOptions {
            setup: self.testbed.setup(&self.compile, cpu_time, self.steps)?,
            no_inject: self.no_inject,
            together: self.together,
        })
    }
}

/// Reducing a panic meets it thousands of times, and once is enough to show.
pub fn show_each_panic_once() {
    let show = std::panic::take_hook();
    let shown = Mutex::new(HashSet::new());
    std::panic::set_hook(Box::new(move |panic| {
        if shown
            .lock()
            .is_ok_and(|mut shown| shown.insert(panic.location().map(ToString::to_string)))
        {
            show(panic);
        }
    }));
}
