//! The examples and exit statuses that end each command's help, and the man pages and completions
//! made from it all.

use crate::args::Cli;
use crate::{Status, report};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use std::path::Path;
use vouch_driver::{Error, Outputs, gcc};

const STATUSES: &str = "0 all proved or agreed, 1 refuted or differed, 2 bad input, a missing tool or too little memory, 3 nothing wrong found but something unknown.";

/// Each command with its examples and its exit statuses. A test runs the examples, in this order.
const ENDINGS: [(&str, &[&str], &str); 18] = [
    (
        "vouch",
        &[
            "vouch doctor",
            "vouch validate program.c",
            "vouch help validate",
        ],
        STATUSES,
    ),
    (
        "cc",
        &[
            "vouch cc -O2 -static program.c -o program",
            "vouch cc --help",
        ],
        STATUSES,
    ),
    (
        "validate",
        &[
            "vouch validate program.c",
            "vouch validate --pass constprop:1 --function main --verbose program.c",
            "vouch validate gcc -O2 -Wall -c -o program.o program.c",
            "vouch validate before.c --against after.c",
        ],
        STATUSES,
    ),
    (
        "inspect",
        &["vouch cc -O2 -c program.c", "vouch inspect program.o"],
        "0 every function is proved, 3 something is not, 2 bad input.",
    ),
    (
        "run",
        &[
            "vouch run program.c",
            "vouch run --after regalloc program.c -- first second",
        ],
        "the program's, or 125 with a message.",
    ),
    (
        "ir",
        &[
            "vouch ir --after rename program.c > program.vir",
            "vouch ir --dot --function main program.c | dot -Tsvg > main.svg",
        ],
        "0, or 2 for bad input.",
    ),
    (
        "explain",
        &[
            "vouch explain program.c -o program.html",
            "vouch explain -O0 --function main program.c -o main.html",
        ],
        STATUSES,
    ),
    (
        "diff",
        &[
            "vouch diff program.c",
            "vouch diff --cc 'riscv64-linux-gnu-gcc -funroll-loops' program.c",
        ],
        STATUSES,
    ),
    (
        "fuzz",
        &[
            "vouch fuzz --time 8h --out night",
            "vouch fuzz --generator vouch --seeds 0..500 --pass constprop",
        ],
        STATUSES,
    ),
    (
        "merge",
        &[
            "vouch fuzz --seeds 0..1000 --shard 1/2 --out first",
            "vouch fuzz --seeds 0..1000 --shard 2/2 --out second",
            "vouch merge first second --out both",
        ],
        STATUSES,
    ),
    (
        "known",
        &[
            "vouch fuzz --generator vouch --seeds 0..12 --inject lb-as-lbu --out trial",
            "vouch known trial isel-1 --note 'reported upstream'",
        ],
        "0 marked, 2 bad input or no such bug.",
    ),
    (
        "reduce",
        &["vouch reduce --inject swap program.c -o small.c"],
        "0 reduced, 2 bad input, a missing tool, or no failure to reduce.",
    ),
    (
        "triage",
        &[
            "vouch triage night --out bugs",
            "vouch triage --inject swap program.c --out bugs",
            "vouch triage --promote bugs/parallel-copy-1 --out regressions",
        ],
        STATUSES,
    ),
    (
        "corrupt",
        &["vouch corrupt --seeds 0..1000 program.c"],
        "0 no false proof, 1 a false proof or a panic, 2 bad input, 3 no fault struck.",
    ),
    (
        "doctor",
        &["vouch doctor"],
        "0 if every command has what it needs, and else 2.",
    ),
    (
        "toolchain",
        &["vouch toolchain cross"],
        "0, or 2 if the files cannot be written.",
    ),
    (
        "completions",
        &["source <(vouch completions bash)"],
        "0, or 2 for a shell that is not known.",
    ),
    (
        "manual",
        &["vouch manual man/man1"],
        "0, or 2 if the pages cannot be written.",
    ),
];

pub fn command() -> Command {
    let end = |command: Command| match ENDINGS.iter().find(|ending| ending.0 == command.get_name())
    {
        Some((_, examples, statuses)) => command.after_help(format!(
            "Examples:\n  {}\n\nExit status: {statuses}",
            examples.join("\n  ")
        )),
        None => command,
    };
    end(Cli::command()).mut_subcommands(end)
}

pub fn completions(shell: Shell) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "vouch", &mut script);
    report::print(&String::from_utf8_lossy(&script), Status::GOOD)
}

pub fn manual(folder: &Path) -> Result<Status, Error> {
    let (summary, flags) = gcc::HELP
        .split_once("\n\n")
        .expect("the help opens with a summary");
    let vouchcc = Command::new("vouchcc")
        .version(env!("CARGO_PKG_VERSION"))
        .about(summary)
        .long_about(gcc::HELP);
    let vouchcc = vouchcc.arg(clap::arg!(<ARGS>... "gcc's flags, and the inputs"));
    let cc = |cc: Command| cc.long_about(format!("{}\n\n{flags}", crate::args::ABOUT_CC));
    let commands = [
        command().mut_subcommand("cc", cc),
        vouchcc.disable_help_flag(true).disable_version_flag(true),
    ];
    let mut pages = Outputs::default();
    for command in commands {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        command
            .get_subcommands()
            .chain([&command])
            .try_for_each(|command| add_page(command, folder, &mut pages))?;
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
    pages.publish(&[])?;
    Ok(Status::GOOD)
}

/// A page may replace an earlier version of itself, and nothing else.
fn add_page(command: &Command, folder: &Path, pages: &mut Outputs) -> Result<(), Error> {
    let man = clap_mangen::Man::new(command.clone());
    let path = folder.join(man.get_filename());
    let mut page = Vec::new();
    man.render(&mut page)
        .map_err(|cause| Error::io(&path, cause))?;
    if path.is_file() {
        let earlier = std::fs::read(&path).map_err(|cause| Error::io(&path, cause))?;
        if !earlier.is_empty() && opening(&earlier) != opening(&page) {
            return Err(Error::Usage(format!(
                "{} is not a page that vouch wrote; move it, or choose another folder",
                path.display()
            )));
        }
    }
    pages.add(path, page);
    Ok(())
}

/// What every version of a page begins with: the generator's preamble, and the title.
fn opening(page: &[u8]) -> Option<(String, String)> {
    let text = String::from_utf8_lossy(page);
    let (preamble, heading) = text.split_once(".TH ")?;
    Some((preamble.into(), heading.split(' ').next()?.into()))
}
