//! `vouch fuzz`, `vouch merge` and `vouch known`.

use crate::args::{self, CompileArgs};
use crate::testbed::TestbedArgs;
use crate::{Status, campaign_report, report};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use strum::VariantNames;
use vouch_campaign::{Campaign, CampaignSummary, Generator, Plan, SEED_COUNT, Shard, THIS_PROGRAM};
use vouch_diff::ToolCommand;
use vouch_driver::{Error, Runs, stop_gracefully, with_threads};
use vouch_generate::Feature;

#[derive(Args)]
pub struct FuzzArgs {
    /// Where the programs come from
    #[arg(long, value_name = "G", default_value = "mix")]
    #[arg(value_parser = generators())]
    generator: Generator,
    /// Take the programs from this command, which gets the seed for {seed}, or else as its last word
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["generator", "without"])]
    generator_command: Option<ToolCommand>,
    /// Leave this feature out of our own programs; repeat it for several
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Feature::VARIANTS).try_map(|name| name.parse::<Feature>()))]
    without: Vec<Feature>,
    /// Build every program at -O0 and -O2, with only the flags given and the usual passes
    #[arg(long)]
    no_vary: bool,
    /// From A up to but not including B [default: 0..100, or with --time 0..]
    #[arg(long, value_name = "A..B", value_parser = args::seeds)]
    seeds: Option<Range<u64>>,
    /// Take only the I-th of N equal shares of the seeds; `vouch merge` joins them
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Start no program after this long, such as 90s, 10m or 8h
    #[arg(long, value_name = "T", value_parser = duration)]
    time: Option<Duration>,
    /// Start no program after a failure, unless its bug is marked as known
    #[arg(long)]
    stop_at_first: bool,
    /// The campaign's folder; one that is there already goes on [default: in vouch-findings,
    /// named after the flags]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only compare with gcc
    #[arg(long)]
    no_prove: bool,
    /// Prove only this pass, or this run of it; repeat it for several
    #[arg(long = "pass", value_name = "NAME[:RUN]", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["no_prove", "cc"])]
    passes: Vec<Runs>,
    /// The CPU time in which gcc's build must end; ours get ten times as much
    #[arg(long, value_name = "SECONDS", default_value = "0.1", value_parser = seconds)]
    timeout: Duration,
    /// The interpreter's budget
    #[arg(long, value_name = "N", default_value_t = 20_000_000)]
    steps: u64,
    #[command(flatten)]
    shown: SummaryArgs,
    /// Be a worker of the campaign that has this process id
    #[arg(long, hide = true, value_parser = clap::value_parser!(i32).range(1..))]
    worker_of: Option<i32>,
    #[command(flatten)]
    testbed: TestbedArgs,
    #[command(flatten)]
    compile: CompileArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The folders of campaigns that have the same settings
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The campaign that gets their programs, which may be new
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    shown: SummaryArgs,
}

#[derive(Args)]
pub struct KnownArgs {
    /// The campaign's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The name that the campaign's summary gives it
    bug: String,
    /// Why it need not fail the night, such as where it is reported
    #[arg(long, value_name = "TEXT", required_unless_present = "forget", value_parser = NonEmptyStringValueParser::new())]
    note: Option<String>,
    /// Take the mark away
    #[arg(long, conflicts_with = "note")]
    forget: bool,
}

/// How a campaign's summary is given.
#[derive(Args)]
struct SummaryArgs {
    /// Exit with 2 if no program was compared, as when a tool is broken
    #[arg(long, overrides_with = "must_compare")]
    must_compare: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The user's own has a flag to itself.
fn generators() -> impl TypedValueParser<Value = Generator> {
    let names = Generator::VARIANTS
        .iter()
        .filter(|name| name.parse() != Ok(Generator::Command));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Generator>())
}

fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number from 0.01 to 86400")
}

impl FuzzArgs {
    fn plan(&self) -> Result<Plan, Error> {
        let generator = self
            .generator_command
            .as_ref()
            .map_or(self.generator, |_| Generator::Command);
        if !self.without.is_empty() && !generator.has_features() {
            return Err(Error::Usage(format!(
                "the programs of --generator {generator} have no features to leave out"
            )));
        }
        let setup = self
            .testbed
            .setup(&self.compile, self.timeout, self.steps)?;
        // A pass that would not run should stop the campaign before its first program.
        setup.settings()?.pipeline().through(&self.passes)?;
        let proves = !self.no_prove && setup.tools.cc.is_none();
        Ok(Plan {
            generator,
            csmith_flags: generator.flags()?,
            command: self.generator_command.clone(),
            without: self.without.iter().copied().collect(),
            varies: !self.no_vary,
            setup,
            proved: proves.then(|| self.passes.clone()),
        })
    }
}

pub fn fuzz(args: &FuzzArgs) -> Result<Status, vouch_prove::Error> {
    if args.testbed.stdin.as_deref() == Some(vouch_driver::STANDARD_STREAM.as_ref()) {
        return Err(Error::Usage(
            "a campaign reads --stdin many times, so it must be a file".into(),
        )
        .into());
    }
    let plan = args.plan()?;
    if let Some(parent) = args.worker_of {
        with_threads(Some(1), || vouch_campaign::serve(&plan, parent))??;
        return Ok(Status::GOOD);
    }
    if plan.proved.is_some() {
        vouch_prove::Validator::new()?;
    }
    let default_seeds = match args.time {
        Some(_) => 0..SEED_COUNT,
        None => 0..100,
    };
    let campaign = Campaign {
        plan: &plan,
        worker: &worker,
        jobs: rayon::current_num_threads(),
        seeds: args.seeds.clone().unwrap_or(default_seeds),
        shard: args.shard,
        time: args.time,
        stop_at_first: args.stop_at_first,
        stop: &*stop_gracefully().map_err(|cause| Error::io("signal handler", cause))?,
        out: args.out.as_deref(),
    };
    Ok(print(&campaign.run()?, &args.shown)?)
}

pub fn merge(args: &MergeArgs) -> Result<Status, Error> {
    print(
        &vouch_campaign::merge(&args.folders, &args.out)?,
        &args.shown,
    )
}

pub fn known(args: &KnownArgs) -> Result<Status, Error> {
    vouch_campaign::mark(&args.folder, &args.bug, args.note.as_deref())?;
    let state = if args.forget {
        "no longer marked"
    } else {
        "marked"
    };
    report::print(&format!("{}: {state} as known\n", args.bug), Status::GOOD)
}

/// This very command again, as a worker.
fn worker() -> Command {
    let mut command = Command::new(THIS_PROGRAM);
    command
        .arg0("vouch")
        .args(std::env::args_os().skip(1).filter(|arg| arg != "--"));
    command.arg(format!("--worker-of={}", std::process::id()));
    command
}

fn print(summary: &CampaignSummary, shown: &SummaryArgs) -> Result<Status, Error> {
    let text = if shown.json {
        campaign_report::to_json(summary)
    } else {
        campaign_report::to_text(summary)
    };
    let status = report::print(
        &text,
        Status::of(summary.fails_the_night(), summary.has_doubts()),
    )?;
    if shown.must_compare && summary.compared_nothing() {
        return Err(Error::Usage(
            "no program was compared; 'vouch doctor' checks the tools".into(),
        ));
    }
    Ok(status)
}
