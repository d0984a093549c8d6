//! The flags that say who builds and runs a program under test, and what it is given.

use crate::args::CompileArgs;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;
use vouch_diff::{Input, ToolCommand, Toolchain};
use vouch_driver::{Error, Source};
use vouch_reduce::Setup;

#[derive(Args)]
#[command(next_help_heading = "Building and running")]
pub struct TestbedArgs {
    /// Test this compiler instead of vouch: any for RISC-V that takes gcc's arguments
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    pub cc: Option<ToolCommand>,
    /// Take this compiler's builds to be right [default: riscv64-linux-gnu-gcc]
    #[arg(long, value_name = "COMMAND")]
    reference: Option<ToolCommand>,
    /// Run each build with this, such as 'qemu-riscv64 -cpu sifive-u54' [default: qemu-riscv64]
    #[arg(long, value_name = "COMMAND")]
    runner: Option<ToolCommand>,
    /// Give each run this file as its standard input
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    /// Give each run this argument; repeat it for several
    #[arg(long = "arg", value_name = "TEXT", allow_hyphen_values = true)]
    args: Vec<String>,
}

impl TestbedArgs {
    /// With these limits on the reference's build and on the interpreter. It refuses bad flags and faults.
    pub fn setup(
        &self,
        compile: &CompileArgs,
        cpu_time: Duration,
        max_steps: u64,
    ) -> Result<Setup, Error> {
        compile.settings()?;
        let named = compile.flags.0.iter().rfind(|flag| flag.starts_with("-O"));
        if let Some((own, named)) = self.cc.as_ref().and_then(ToolCommand::level).zip(named)
            && own != named
        {
            return Err(Error::Usage(format!(
                "--cc has {own}, so {named} cannot be honoured"
            )));
        }
        let stdin = self.stdin.as_deref().map(Source::read).transpose()?;
        Ok(Setup {
            flags: compile.flags.0.clone(),
            faults: compile.faults.clone(),
            tools: Toolchain {
                cc: self.cc.clone(),
                reference: self.reference.clone(),
                runner: self.runner.clone(),
            },
            input: Input {
                args: self.args.clone(),
                stdin: stdin.map(|file| file.bytes).unwrap_or_default(),
            },
            substitution: None,
            cpu_time,
            max_steps,
            vouch: std::env::current_exe()
                .map_err(|cause| Error::io("the path of vouch", cause))?,
        })
    }
}
