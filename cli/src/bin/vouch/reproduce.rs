//! What `vouch reduce` and `vouch triage` share: how they make a program fail again.

use crate::args::CompileArgs;
use clap::Args;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;
use vouch_diff::OtherCompiler;
use vouch_driver::Error;
use vouch_reduce::Setup;
use vouch_triage::InputOptions;

#[derive(Args)]
pub struct ReproduceArgs {
    /// Test this compiler instead of vouch: any for RISC-V that takes gcc's arguments
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    pub cc: Option<OtherCompiler>,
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
    pub compile: CompileArgs,
}

impl ReproduceArgs {
    pub fn options(&self) -> Result<InputOptions, Error> {
        // This refuses bad flags and faults before any input is read.
        self.compile.settings()?;
        let setup = Setup {
            flags: self.compile.flags.0.clone(),
            faults: self.compile.faults.clone(),
            cc: self.cc.clone(),
            cpu_time: Duration::from_secs(self.timeout.unsigned_abs()),
            max_steps: self.steps,
            vouch: std::env::current_exe()
                .map_err(|cause| Error::io("the path of vouch", cause))?,
        };
        Ok(InputOptions {
            setup,
            no_inject: self.no_inject,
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
