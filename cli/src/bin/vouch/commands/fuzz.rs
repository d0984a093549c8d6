//! `vouch fuzz` and `vouch merge`.

use crate::args::{self, CompileArgs};
use crate::{Status, report};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use strum::VariantNames;
use vouch_campaign::{
    Campaign, CampaignSummary, Generator, REPORT_FILE, SEED_COUNT, SeedTest, Shard, THIS_PROGRAM,
};
use vouch_diff::{DiffTest, OtherCompiler, levels_to_test};
use vouch_driver::{Error, Runs, gcc, stop_gracefully, with_threads};
use vouch_faults::{check_faults_apply, injector};
use vouch_prove::Prover;

#[derive(Args)]
pub struct FuzzArgs {
    /// Where the programs come from
    #[arg(long, value_name = "G", default_value = "mix")]
    #[arg(value_parser = PossibleValuesParser::new(Generator::VARIANTS).try_map(|name| name.parse::<Generator>()))]
    generator: Generator,
    /// From A up to but not including B [default: 0..100, or with --time 0..]
    #[arg(long, value_name = "A..B", value_parser = args::seeds)]
    seeds: Option<Range<u64>>,
    /// Take only the I-th of N equal shares of the seeds; `vouch merge` joins them
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Start no program after this long, such as 90s, 10m or 8h
    #[arg(long, value_name = "T", value_parser = duration)]
    time: Option<Duration>,
    /// Start no program after a finding
    #[arg(long)]
    stop_at_first: bool,
    /// The campaign's folder; one that is there already is resumed [default: in vouch-findings,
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
    /// Test this compiler instead of vouch: any for RISC-V that takes gcc's arguments
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    cc: Option<OtherCompiler>,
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

pub fn fuzz(args: &FuzzArgs) -> Result<Status, vouch_prove::Error> {
    let flags = [args.compile.flags.0.clone(), args.generator.flags()?].concat();
    let faults = &args.compile.faults;
    let proves = !args.no_prove && args.cc.is_none();
    let mut settings = gcc::optimising_settings(&flags)?;
    settings.front.describe_types = proves;
    settings.editor = injector(faults);
    // A pass or a fault that would not run should stop the campaign before its first program.
    settings.pipeline().through(&args.passes)?;
    check_faults_apply(faults, &settings.pipeline())?;
    let diff_test = DiffTest {
        settings: &settings,
        flags: &flags,
        levels: &levels_to_test(&flags)?,
        cc: args.cc.as_ref(),
        cpu_time: args.timeout,
        max_steps: args.steps,
    };
    let prover = proves.then(Prover::new).transpose()?;
    let prover = prover.map(|prover| Prover {
        only: &args.passes,
        ..prover
    });
    let seed_test = SeedTest {
        generator: args.generator,
        diff_test: &diff_test,
        faults,
        prover: prover.as_ref(),
    };
    if let Some(parent) = args.worker_of {
        with_threads(Some(1), || vouch_campaign::serve(&seed_test, parent))??;
        return Ok(Status::GOOD);
    }
    let default_seeds = match args.time {
        Some(_) => 0..SEED_COUNT,
        None => 0..100,
    };
    let campaign = Campaign {
        seed_test: &seed_test,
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
        to_json(summary)
    } else {
        to_text(summary)
    };
    let status = report::print(
        &text,
        Status::of(!summary.findings.is_empty(), summary.has_doubts()),
    )?;
    if shown.must_compare && summary.compared_nothing() {
        return Err(Error::Usage(
            "no program was compared; 'vouch doctor' checks the tools".into(),
        ));
    }
    Ok(status)
}

fn to_text(summary: &CampaignSummary) -> String {
    const MOST_SHOWN: usize = 10;
    let total = summary.total;
    let cpu = summary.total.cpu_seconds;
    let failed = summary.findings.len();
    let mut text = String::new();
    for saved in summary.findings.values().take(MOST_SHOWN) {
        text += &format!("{}: {}\n", saved.program.display(), saved.record.heading());
        text += &report::indented(&saved.record.detail);
    }
    if failed > MOST_SHOWN {
        text += &format!("and {} more\n", failed - MOST_SHOWN);
    }
    let rows = summary
        .passes
        .iter()
        .map(|(pass, counts)| (pass.as_str(), *counts));
    text += &report::pass_table(rows);
    text += &format!(
        "{}: {} agreed with gcc ({} in the interpreter too), {failed} failed, {} not compared\n",
        report::count(total.programs, "program"),
        summary.agreed(),
        summary.interpreted,
        total.programs - total.compared,
    );
    text.extend(
        summary
            .skipped
            .iter()
            .map(|(cause, programs)| format!("    {cause}: {programs}\n")),
    );
    if summary.audited > 0 {
        text += &format!(
            "audited {}: {}\n",
            report::count(summary.audited, "program"),
            crate::solver_report::lemmas(summary.audit)
        );
    }
    if summary.proofs_abandoned > 0 {
        text += &format!(
            "not proved, since the solver's clock ran out: {}\n",
            summary.proofs_abandoned
        );
    }
    text += &format!(
        "CPU time: generator {:.1} s, gcc {:.1} s, qemu {:.1} s, vouch {:.1} s; {} compared a core-hour\n",
        cpu.generator,
        cpu.gcc,
        cpu.qemu,
        cpu.vouch,
        total.compared_per_core_hour(),
    );
    if summary.interrupted {
        text += "interrupted; the same command resumes the campaign\n";
    }
    if failed > 0 {
        text += &format!(
            "to reduce and group the findings: vouch triage {}\n",
            summary.folder.display()
        );
    }
    text + &format!("report: {}\n", summary.folder.join(REPORT_FILE).display())
}

fn to_json(summary: &CampaignSummary) -> String {
    let findings = summary.findings.iter().map(|(seed, saved)| {
        json!({
            "id": saved.id,
            "seed": seed,
            "kind": saved.record.kind,
            "pass": saved.record.pass,
            "level": saved.record.level,
            "detail": saved.record.detail,
            "reduced": saved.program.to_string_lossy(),
        })
    });
    let object = json!({
        "folder": summary.folder.to_string_lossy(),
        "programs": summary.total.programs,
        "compared": summary.total.compared,
        "interpreted": summary.interpreted,
        "interrupted": summary.interrupted,
        "skipped": summary.skipped,
        "passes": summary.passes.iter().map(|(pass, proofs)| (pass, json!(proofs))).collect::<Value>(),
        "proofs_abandoned": summary.proofs_abandoned,
        "audited": summary.audited,
        "audit": summary.audit,
        "opcodes": summary.opcodes,
        "cpu_seconds": summary.total.cpu_seconds,
        "generators": summary.generators.iter().map(|(name, it)| (name.to_string(), json!(it))).collect::<Value>(),
        "findings": findings.collect::<Value>(),
    });
    format!("{object}\n")
}
