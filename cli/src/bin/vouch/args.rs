//! The list of commands, and the arguments that several of them share.

use crate::commands::corrupt::CorruptArgs;
use crate::commands::diff::DiffArgs;
use crate::commands::doctor::DoctorArgs;
use crate::commands::explain::ExplainArgs;
use crate::commands::fuzz::{FuzzArgs, KnownArgs, MergeArgs};
use crate::commands::inspect::InspectArgs;
use crate::commands::ir::IrArgs;
use crate::commands::reduce::ReduceArgs;
use crate::commands::run::RunArgs;
use crate::commands::triage::TriageArgs;
use crate::commands::validate::ValidateArgs;
use crate::gcc_flags::GccFlags;
use clap::{Args, Parser, Subcommand};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use vouch_campaign::SEED_COUNT;
use vouch_driver::{Error, Settings, gcc};
use vouch_faults::{Fault, check_faults_apply, injector};

pub const ABOUT_CC: &str = "Compile with gcc's flags, proving each function; --audit has Z3 check the rules too, and --allow-unknown[=FUNCTION] builds what is not proved";

/// An optimising C compiler for RV64GC Linux that proves its passes
#[derive(Parser)]
#[command(name = "vouch", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads work [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(about = ABOUT_CC, disable_help_flag = true)]
    Cc {
        /// gcc's flags and inputs; 'vouch cc --help' lists them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Prove the passes on C or IR text, or prove one file against another
    Validate(ValidateArgs),
    /// List what is proved in objects, archives and executables, by the record that vouch cc leaves
    Inspect(InspectArgs),
    /// Interpret a program, and report undefined behaviour
    Run(RunArgs),
    /// Print IR text, or the control-flow graph for Graphviz
    Ir(IrArgs),
    /// Write one HTML page that shows every pass and its proof
    Explain(ExplainArgs),
    /// Run programs in the interpreter, and as built by vouch and by gcc under qemu
    Diff(DiffArgs),
    /// Compare generated programs with gcc and prove them, on every core
    Fuzz(FuzzArgs),
    /// Join campaigns, such as the shards of one
    Merge(MergeArgs),
    /// Mark a campaign's bug as known, so that it no longer fails the night
    Known(KnownArgs),
    /// Shrink a failing program
    Reduce(ReduceArgs),
    /// Reproduce, reduce, blame and group failures, and say which earlier ones are fixed
    Triage(TriageArgs),
    /// Check the validator: damage the passes' output, and hold each proof against the interpreter
    Corrupt(CorruptArgs),
    /// List the passes
    Passes,
    /// List the faults that --inject switches on
    Faults,
    /// Report each outside tool, its version and how to get it
    Doctor(DoctorArgs),
    /// Write target-prefixed compilers, a CMake toolchain file and a Meson cross file into a folder
    Toolchain {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print the script that completes vouch's arguments in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Manual {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Args)]
pub struct FunctionArgs {
    /// Take only this function; repeat it for several
    #[arg(long = "function", value_name = "NAME", value_delimiter = ',')]
    pub names: Vec<String>,
}

impl FunctionArgs {
    pub fn includes(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|wanted| wanted == name)
    }

    /// Fails unless each that was asked for is among these.
    pub fn check(&self, present: &[&str]) -> Result<(), Error> {
        const MOST_LISTED: usize = 30;
        let Some(absent) = self
            .names
            .iter()
            .find(|name| !present.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let others = match present.len() {
            0 => "there is no other either".into(),
            1..=MOST_LISTED => format!("the functions are {}", present.join(", ")),
            count => format!("'vouch ir' prints the {count} that there are"),
        };
        Err(Error::Usage(format!(
            "there is no function '{absent}'; {others}"
        )))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileArgs {
    #[command(flatten)]
    pub flags: GccFlags,
    /// Plant a fault in a pass; see `vouch faults`
    #[arg(long = "inject", value_name = "NAME", value_parser = Fault::named, value_delimiter = ',')]
    pub faults: Vec<&'static Fault>,
}

impl CompileArgs {
    /// The compiler's settings, with the faults planted. It fails if one of them is in a pass that
    /// would not run.
    pub fn settings(&self) -> Result<Settings, Error> {
        let mut settings = self.settings_without_faults()?;
        check_faults_apply(&self.faults, &settings.pipeline())?;
        settings.editor = injector(&self.faults);
        Ok(settings)
    }

    pub fn settings_without_faults(&self) -> Result<Settings, Error> {
        gcc::optimising_settings(&self.flags.0)
    }
}

/// Reads `A..B`, or `A..` for all the seeds from `A` on.
pub fn seeds(text: &str) -> Result<Range<u64>, String> {
    let parse = || {
        let (start, end) = text.split_once("..")?;
        let end = match end {
            "" => SEED_COUNT,
            _ => end.parse().ok()?,
        };
        Some(start.parse().ok()?..end)
    };
    let valid = parse().filter(|seeds| !seeds.is_empty() && seeds.end <= SEED_COUNT);
    valid.ok_or(format!("expected A..B, with A < B <= {SEED_COUNT}"))
}
