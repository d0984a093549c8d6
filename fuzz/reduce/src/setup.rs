//! How a failing program is compiled and run.

use std::path::PathBuf;
use std::time::Duration;
use vouch_diff::{DiffTest, Input, Modules, Toolchain, tested_pipeline};
use vouch_driver::{Error, Level, Settings, gcc};
use vouch_faults::{Fault, injector};
use vouch_finding::{Finding, Record};

/// All but the program that a failure depends on.
#[derive(Clone, Debug)]
pub struct Setup {
    /// gcc's flags. Without a level among them, both `-O0` and `-O2` are tried.
    pub flags: Vec<String>,
    /// The faults to plant in our passes.
    pub faults: Vec<&'static Fault>,
    /// Who builds and runs.
    pub tools: Toolchain,
    /// What each run is given.
    pub input: Input,
    /// The only [substitution](vouch_diff::Substitutions) that may make a candidate fail, where another
    /// compiler's build has several.
    pub substitution: Option<String>,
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

    /// The flags and the faults, as arguments of a `vouch` command.
    pub(crate) fn arguments_to_compile(&self) -> Vec<String> {
        let faults = self
            .faults
            .iter()
            .map(|fault| format!("--inject={}", fault.name));
        self.flags.iter().cloned().chain(faults).collect()
    }

    /// The record of a finding that was made with this setup.
    pub fn record(&self, finding: &Finding) -> Result<Record, Error> {
        self.with_diff_test(|test| Ok(Record::new(test, &self.faults, finding)))
    }

    /// Gives `work` the differential test that has this setup.
    pub fn with_diff_test<T>(
        &self,
        work: impl FnOnce(&DiffTest) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&DiffTest {
            settings: &self.settings()?,
            flags: &self.flags,
            tools: &self.tools,
            input: &self.input,
            cpu_time: self.cpu_time,
            max_steps: self.max_steps,
        })
    }

    /// Our object of each module under test.
    pub(crate) fn compile(&self, modules: Modules, level: Level) -> Result<Vec<Vec<u8>>, Error> {
        let pipeline = tested_pipeline(&self.settings()?, level);
        let compiled = modules.through(&pipeline)?;
        let encode = |module| pipeline.encode(module, Record::PROGRAM);
        compiled.tested.iter().map(encode).collect()
    }
}
