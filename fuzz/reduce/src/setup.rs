//! How a failing program is compiled and run.

use std::path::PathBuf;
use std::time::Duration;
use vouch_diff::{DiffTest, OtherCompiler, levels_to_test};
use vouch_driver::{Error, Level, Settings, Unobserved, assembly, gcc};
use vouch_faults::{Fault, injector};
use vouch_finding::{Finding, Record};
use vouch_ir::Module;

/// All but the program that a failure depends on.
#[derive(Clone, Debug)]
pub struct Setup {
    /// gcc's flags. Without a level among them, both `-O0` and `-O2` are tried.
    pub flags: Vec<String>,
    /// The faults to plant in our passes.
    pub faults: Vec<&'static Fault>,
    /// The compiler to test instead of ours.
    pub cc: Option<OtherCompiler>,
    /// The CPU time in which gcc's build must end.
    pub cpu_time: Duration,
    /// The interpreter's budget.
    pub max_steps: u64,
    /// The `vouch` command, for what must be tried in a process of its own.
    pub vouch: PathBuf,
}

impl Setup {
    /// The compiler's settings, with the faults planted. It fails on a flag that is not supported.
    pub fn settings(&self) -> Result<Settings, Error> {
        Ok(Settings {
            editor: injector(&self.faults),
            ..gcc::optimising_settings(&self.flags)?
        })
    }

    /// The flags, faults and compiler, as arguments of a `vouch` command.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = self.flags.clone();
        arguments.extend(
            self.faults
                .iter()
                .map(|fault| format!("--inject={}", fault.name)),
        );
        arguments.extend(self.cc.iter().map(|cc| format!("--cc={cc}")));
        arguments
    }

    /// The record of a finding that was made with this setup.
    pub fn record(&self, finding: &Finding) -> Result<Record, Error> {
        self.with_diff_test(|test| Ok(Record::new(test, &self.faults, finding)))
    }

    pub(crate) fn with_diff_test<T>(
        &self,
        work: impl FnOnce(&DiffTest) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&DiffTest {
            settings: &self.settings()?,
            flags: &self.flags,
            levels: &levels_to_test(&self.flags)?,
            cc: self.cc.as_ref(),
            cpu_time: self.cpu_time,
            max_steps: self.max_steps,
        })
    }

    /// Our assembly for the module.
    pub(crate) fn compile(&self, mut module: Module, level: Level) -> Result<String, Error> {
        let pipeline = self.settings()?.pipeline_at(level).verified();
        pipeline.run(&mut module, &Unobserved)?;
        assembly(&module, Default::default())
    }
}
