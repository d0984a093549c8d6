//! `vouch corrupt`: mutation testing of the validator.

use crate::args::{self, CompileArgs};
use crate::input::load;
use crate::report::{self, count, indented};
use crate::{Status, progress};
use clap::Args;
use indicatif::ProgressBar;
use serde_json::{Value, json};
use std::ops::Range;
use std::path::PathBuf;
use vouch_driver::Pass;
use vouch_faults::{
    FAULTS, MutationOptions, MutationReport, MutationTest, Tally, check_faults_apply,
};
use vouch_prove::Error;

#[derive(Args)]
pub struct CorruptArgs {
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
    #[arg(long, value_name = "N", default_value_t = MutationOptions::default().max_size)]
    pub max_size: usize,
    /// Z3's resource limit for one query; a real proof gets 10000000
    #[arg(long, value_name = "N", default_value_t = MutationOptions::default().budget, value_parser = clap::value_parser!(u32).range(1..))]
    pub budget: u32,
    /// Where the two versions of each false proof are saved
    #[arg(short, long, value_name = "DIR", default_value = "vouch-findings")]
    pub out: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub compile: CompileArgs,
}

fn bounded_seeds(text: &str) -> Result<Range<u64>, String> {
    const MOST: u64 = 10_000_000;
    let seeds = args::seeds(text)?;
    if seeds.end - seeds.start > MOST {
        return Err(format!("expected at most {MOST} seeds"));
    }
    Ok(seeds)
}

pub fn corrupt(args: &CorruptArgs) -> Result<Status, Error> {
    // The faults are planted one at a time in copies of the passes' output, and not in the
    // pipeline.
    let settings = args.compile.settings_without_faults()?;
    let pipeline = settings.pipeline();
    check_faults_apply(&args.compile.faults, &pipeline)?;
    let faults = if args.named {
        FAULTS.iter().collect()
    } else {
        args.compile.faults.clone()
    };
    let programs = vouch_diff::programs_in(&args.paths)?;
    let modules = programs
        .iter()
        .map(|path| load(path, &settings))
        .collect::<Result<_, _>>()?;
    let options = MutationOptions {
        only: &args.passes,
        max_size: args.max_size,
        budget: args.budget,
    };
    let test = MutationTest::new(modules, &pipeline, options)?;
    let found = if faults.is_empty() {
        let bar = ProgressBar::new(args.seeds.end - args.seeds.start);
        test.corrupt(args.seeds.clone(), move || bar.inc(1))
    } else {
        let spinner = progress::spinner();
        test.plant(&faults, move || spinner.inc(1))
    };
    let folders: Vec<_> = found
        .bugs
        .iter()
        .map(|bug| bug.save(&args.out))
        .collect::<Result<_, _>>()?;
    let render = if args.json { to_json } else { to_text };
    let status = Status::of(!folders.is_empty(), found.total.trials == 0);
    Ok(report::print(&render(&found, &folders), status)?)
}

/// `folders` are where the bugs were saved.
fn to_text(found: &MutationReport, folders: &[PathBuf]) -> String {
    let row = |name: &str, cells: [String; 5]| {
        let cells = cells.map(|cell| format!("{cell:>12}")).concat();
        format!("{name:<23}{cells}\n")
    };
    let mut text = String::new();
    for (bug, folder) in found.bugs.iter().zip(folders) {
        text += &format!(
            "{}: {}\n{}\n",
            folder.display(),
            bug.title,
            indented(&bug.detail)
        );
    }
    for (heading, table) in [("damage", &found.by_kind), ("pass", &found.by_pass)] {
        let columns = ["trials", "ill-formed", "proved", "told apart", "both"];
        text += &row(heading, columns.map(String::from));
        for (name, tally) in table {
            let counts = [
                tally.trials,
                tally.ill_formed,
                tally.proved,
                tally.told_apart,
                tally.proved_and_told_apart,
            ];
            text += &row(name, counts.map(|count| count.to_string()));
        }
        text += "\n";
    }
    let Tally {
        trials,
        ill_formed,
        proved,
        told_apart,
        proved_and_told_apart: both,
    } = found.total;
    let trials = count(trials, "trial");
    let panics = count(found.bugs.len() - both, "panic");
    text + &format!(
        "{trials}: {ill_formed} ill-formed, {proved} proved, {told_apart} told apart, {both} proved and told apart, {panics}\n"
    )
}

fn to_json(found: &MutationReport, folders: &[PathBuf]) -> String {
    let bugs = found.bugs.iter().zip(folders).map(|(bug, folder)| {
        json!({ "title": bug.title, "detail": bug.detail, "saved": folder.to_string_lossy() })
    });
    let object = json!({
        "total": found.total,
        "passes": found.by_pass,
        "kinds": found.by_kind,
        "findings": bugs.collect::<Value>(),
    });
    format!("{object}\n")
}
