//! The command line.

use crate::fuzz::{Fuzz, Merge};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use vouch_campaign::SEED_COUNT;
use vouch_driver::gcc::CommandLine;
use vouch_driver::{Error, Level, Pass, Settings};
use vouch_faults::Fault;

pub const ABOUT_CC: &str =
    "Compile with gcc's flags, proving each function; --allow-unknown builds what is not proved";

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
    Validate(Validate),
    /// Interpret a program, and report undefined behaviour
    Run(Run),
    /// Print IR text, or the control-flow graph for Graphviz
    Ir(Ir),
    /// Write one HTML page that shows every pass and its proof
    Explain(crate::explain::Explain),
    /// Run programs in the interpreter, and as built by vouch and by gcc under qemu
    Diff(Diff),
    /// Compare generated programs with gcc and prove them, on every core
    Fuzz(Fuzz),
    /// Join campaigns, such as the shards of one
    Merge(Merge),
    /// Shrink a failing program
    Reduce(crate::triage::Reduce),
    /// Reproduce, reduce, blame and group failures, and say which earlier ones are fixed
    Triage(crate::triage::Triage),
    /// Check the validator: damage the passes' output, and hold each proof against the interpreter
    Corrupt(Corrupt),
    /// List the passes
    Passes,
    /// List the faults that --inject switches on
    Faults,
    /// Report each outside tool, its version and how to get it
    Doctor(crate::doctor::Doctor),
    /// Print the script that completes vouch's arguments in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Manual {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Args)]
pub struct Validate {
    /// C, or IR text in a .vir file
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Prove only this pass; repeat it for several
    #[arg(long = "pass", value_name = "NAME", value_parser = Pass::named, value_delimiter = ',')]
    pub passes: Vec<&'static Pass>,
    #[command(flatten)]
    pub functions: Functions,
    /// Prove that each function of AFTER refines its namesake in FILE
    #[arg(long, value_name = "AFTER", conflicts_with_all = ["passes", "faults"])]
    pub against: Option<PathBuf>,
    /// Write each query as SMT-LIB, with Z3's answer as its :status
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Corrupt {
    /// C or IR text; a folder stands for the files under it
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    pub paths: Vec<PathBuf>,
    /// One corruption for each, from A up to but not including B
    #[arg(long, value_name = "A..B", value_parser = bounded_seeds, default_value = "0..1000", conflicts_with_all = ["faults", "named"])]
    pub seeds: Range<u64>,
    /// Instead of random damage, plant each named fault in turn; --inject chooses some
    #[arg(long, conflicts_with = "faults")]
    pub named: bool,
    /// Damage only this pass; repeat it for several
    #[arg(long = "pass", value_name = "NAME", value_parser = Pass::named, value_delimiter = ',')]
    pub passes: Vec<&'static Pass>,
    /// Leave out functions with more instructions than this
    #[arg(long, value_name = "N", default_value_t = 200)]
    pub max_size: usize,
    /// Z3's resource limit for one query; a real proof gets 10000000
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    pub budget: u32,
    /// Where the two versions of each false proof are saved
    #[arg(short, long, value_name = "DIR", default_value = "vouch-findings")]
    pub out: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Run {
    /// The program's C or IR files
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Interpret the IR that this pass leaves, the last time that it runs
    #[arg(long, value_name = "PASS", value_parser = Pass::named)]
    pub after: Option<&'static Pass>,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = vouch_interp::Options::default().max_steps)]
    pub steps: u64,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<String>,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Ir {
    /// C, or IR text in a .vir file
    pub file: PathBuf,
    /// Print the IR that this pass leaves, the last time that it runs
    #[arg(long, value_name = "PASS", value_parser = Pass::named)]
    pub after: Option<&'static Pass>,
    /// Print the control-flow graph for Graphviz
    #[arg(long)]
    pub dot: bool,
    #[command(flatten)]
    pub functions: Functions,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Diff {
    /// Whole programs, one to a file
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    pub paths: Vec<PathBuf>,
    /// Test this compiler instead of vouch: any for RISC-V that takes gcc's arguments
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    pub cc: Option<vouch_judge::Compiler>,
    /// The CPU time in which gcc's build must end; ours get ten times as much
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = 1..=86_400)]
    pub timeout: i64,
    /// The interpreter's budget
    #[arg(long, value_name = "N", default_value_t = vouch_interp::Options::default().max_steps)]
    pub steps: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Functions {
    /// Show only this function; repeat it for several
    #[arg(long = "function", value_name = "NAME", value_delimiter = ',')]
    pub names: Vec<String>,
}

impl Functions {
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
pub struct Compile {
    #[command(flatten)]
    pub flags: GccFlags,
    /// Plant a fault in a pass; see `vouch faults`
    #[arg(long = "inject", value_name = "NAME", value_parser = Fault::named, value_delimiter = ',')]
    pub faults: Vec<&'static Fault>,
}

/// gcc's own flags, in the order given, since that matters between `-D` and `-U`.
pub struct GccFlags(pub Vec<String>);

impl GccFlags {
    /// Each flag as gcc spells it, what it takes, and its help.
    const KNOWN: [(&str, &str, &str); 7] = [
        ("-I", "DIR", "Search this folder for headers"),
        ("-D", "NAME[=BODY]", "Define a macro"),
        ("-U", "NAME", "Undefine a macro"),
        (
            "-O",
            "LEVEL",
            "-O0 to -O3, or -Os [default: -O2; diff and fuzz build at -O0 too]",
        ),
        (
            "-f",
            "FLAG",
            "Any that `vouch cc` takes, such as -fwrapv, -fno-strict-aliasing, -fno-PASS or -ftime-report",
        ),
        (
            "-m",
            "FLAG",
            "Any that `vouch cc` takes, such as -mno-strict-align",
        ),
        (
            "-std=",
            "STANDARD",
            "The C standard, also as -std=STANDARD [default: gnu17]",
        ),
    ];

    pub fn settings(&self) -> Result<Settings, Error> {
        let flags = ["-O2"].into_iter().chain(self.0.iter().map(String::as_str));
        Ok(CommandLine::parse(flags.map(OsString::from))?.settings)
    }

    /// The levels that a comparison builds at.
    pub fn levels(&self) -> Result<Vec<Level>, Error> {
        let chosen = self.0.iter().any(|flag| flag.starts_with("-O"));
        Ok(if chosen {
            vec![self.settings()?.level]
        } else {
            vec![Level::O0, Level::O2]
        })
    }
}

impl Args for GccFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let with_values = Self::KNOWN.map(|(flag, value, help)| {
            let arg = Arg::new(flag)
                .value_name(value)
                .help(help)
                .action(ArgAction::Append);
            let arg = arg.value_parser(clap::builder::NonEmptyStringValueParser::new());
            if flag == "-std=" {
                arg.long("std")
            } else {
                arg.short(flag.chars().nth(1))
            }
        });
        command.args(with_values).arg(
            Arg::new("-w")
                .short('w')
                .help("Show no warnings")
                .action(ArgAction::Count),
        )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for GccFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<GccFlags, clap::Error> {
        let mut flags = Vec::new();
        for (flag, ..) in Self::KNOWN {
            let values = matches
                .get_many::<String>(flag)
                .unwrap_or_default()
                .map(|value| format!("{flag}{value}"));
            flags.extend(matches.indices_of(flag).unwrap_or_default().zip(values));
        }
        flags.extend((matches.get_count("-w") > 0).then(|| (0, "-w".into())));
        flags.sort();
        Ok(GccFlags(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Respells the two flags of gcc's that clap cannot read, and the names of `vouch cc` that are one word.
pub fn respell(mut args: Vec<OsString>) -> Vec<OsString> {
    let program = args
        .first()
        .and_then(|path| std::path::Path::new(path).file_name());
    if program.is_some_and(|name| name == "vouch-cc" || name == "vouch cc") {
        args.splice(..1, ["vouch".into(), "cc".into()]);
    }
    for arg in args.iter_mut().take_while(|arg| *arg != "--") {
        match arg.to_str() {
            Some("-O") => *arg = "-O1".into(),
            Some(flag) if flag.starts_with("-std=") => *arg = format!("-{flag}").into(),
            _ => {}
        }
    }
    args
}

pub fn seeds(text: &str) -> Result<Range<u64>, String> {
    let parse = || {
        let (start, end) = text.split_once("..")?;
        Some(
            start.parse().ok()?..if end.is_empty() {
                SEED_COUNT
            } else {
                end.parse().ok()?
            },
        )
    };
    let valid = parse().filter(|seeds| !seeds.is_empty() && seeds.end <= SEED_COUNT);
    valid.ok_or(format!("expected A..B, with A < B <= {SEED_COUNT}"))
}

fn bounded_seeds(text: &str) -> Result<Range<u64>, String> {
    const MOST: u64 = 10_000_000;
    Some(seeds(text)?)
        .filter(|seeds| seeds.end - seeds.start <= MOST)
        .ok_or(format!("expected at most {MOST} seeds"))
}
