//! Runs the commands that the README, the docs and the help show.
//!
//! Each line of an `sh` block must exit with 0, or with N if it ends in `# exits N`. A `console` block is a command after
//! `$ `, and then exactly what it prints. A block marked `sh slow` takes minutes, and runs only under `ci/test --slow`.
//! Campaigns are cut short.

use crate::{CORPUS, Folder, ROOT, Ran, VOUCH};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use std::path::{Path, PathBuf};

/// What takes the place of a desktop, of a cluster and, outside the slow blocks, of a second build.
const STAND_INS: &str = r#"
xdg-open() { test -s "$1"; }
sbatch() {
  while [[ $1 == --* ]]; do shift; done
  for task in 1 2; do SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=2 "$@" || return; done
}
"#;
const NO_BUILD: &str = "#!/bin/sh\n[ \"$1\" = build ] || exec \"$CARGO\" \"$@\"\n";

/// It is what runs these tests.
const TEST_COMMAND: &str = "ci/test";

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(format!("{ROOT}/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)))
        .collect()
}

/// Each block of code, after its label.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(page).unwrap();
    let mut events = Parser::new(&text);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(kind)) = event {
            let label = if let CodeBlockKind::Fenced(label) = kind {
                label.to_string()
            } else {
                String::new()
            };
            assert!(
                !label.is_empty(),
                "{}: a block with no label might hide a command",
                page.display()
            );
            let code = events.by_ref().map_while(|event| {
                if let Event::Text(it) = event {
                    Some(it.to_string())
                } else {
                    None
                }
            });
            blocks.push((label, code.collect()));
        }
    }
    blocks
}

fn shortened(command: &str) -> String {
    const MOST_SEEDS: u64 = 12;
    let words: Vec<&str> = command.split(' ').collect();
    let word = |(index, &word): (usize, &&str)| match (
        words[index.saturating_sub(1)],
        word.split_once(".."),
    ) {
        ("--time", _) => "1s".into(),
        ("--seeds", Some((start, end))) => {
            format!(
                "{start}..{}",
                end.parse::<u64>()
                    .unwrap()
                    .min(start.parse::<u64>().unwrap() + MOST_SEEDS)
            )
        }
        _ => word
            .replace("-max_total_time=600", "-max_total_time=5")
            .replace("SEEDS=0..2000", "SEEDS=0..20"),
    };
    words
        .iter()
        .enumerate()
        .map(word)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Shell code that stops unless the command ends with one of these statuses.
fn checked(command: &str, statuses: &str) -> String {
    let quoted = command.replace('\'', r"'\''");
    format!(
        "{}\ncase $? in {statuses}) ;; *) echo \"status $? from:\" '{quoted}' >&2; exit 1 ;; esac\n",
        shortened(command)
    )
}

fn script(code: &str) -> String {
    let commands = code.replace("\\\n", "");
    let commands = commands
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with(TEST_COMMAND));
    commands
        .map(|line| {
            checked(
                line,
                line.rsplit_once("# exits ").map_or("0", |it| &it.1[..1]),
            )
        })
        .collect()
}

fn bash(folder: &Folder, script: &str) -> Ran {
    let programs = Path::new(VOUCH).parent().unwrap().display();
    let path = format!(
        "{}/stand-ins:{programs}:{}",
        folder.path().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = folder.command(
        "bash",
        &["-o", "pipefail", "-c", &format!("{STAND_INS}{script}")],
    );
    Ran::of(command.env("PATH", path).env("VOUCH", VOUCH))
}

/// What the commands need of a checkout with a history, with the tests' own build in it.
fn checkout() -> Folder {
    let folder = Folder::with(&[("stand-ins/cargo", NO_BUILD)]);
    let commit = "git -c user.name=test -c user.email=test commit -q --allow-empty -m change";
    let setup = format!(
        "set -e; chmod +x stand-ins/cargo; cp -r '{ROOT}'/{{ci,compiler,corpus,docs,README.md,CHANGELOG.md,CONTRIBUTING.md,Cargo.toml}} .; ln -s '{ROOT}/.z3' .
         mkdir target; ln -s \"${{VOUCH%/*}}\" target/debug; git init -q; for _ in 1 2 3 4 5; do {commit}; done"
    );
    bash(&folder, &setup).exits(0);
    folder
}

#[test]
fn the_commands_of_each_page_run_and_print_what_it_says() {
    let mut count = 0;
    for page in pages() {
        let folder = checkout();
        for (label, code) in blocks(&page) {
            match (
                label.as_str(),
                code.strip_prefix("$ ").and_then(|it| it.split_once('\n')),
            ) {
                ("sh", _) => _ = bash(&folder, &script(&code)).exits(0),
                ("console", Some((command, printed))) => {
                    assert_eq!(bash(&folder, command).stdout, printed)
                }
                ("sh slow" | "text" | "rust" | "vir", _) => continue,
                _ => panic!("{}: what is a block of {label}?", page.display()),
            }
            count += 1;
        }
    }
    assert!(count >= 15, "{count}");
}

#[test]
fn the_ir_that_the_docs_show_is_proved() {
    let mut texts = pages()
        .into_iter()
        .flat_map(|page| blocks(&page))
        .filter(|block| block.0 == "vir")
        .peekable();
    assert!(texts.peek().is_some());
    texts.for_each(|(_, text)| {
        _ = Folder::with(&[("shown.vir", &text)])
            .vouch(&["validate", "shown.vir"])
            .exits(0)
    });
}

fn subcommands(folder: &Folder) -> Vec<String> {
    let help = folder.vouch(&["--help"]).exits(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    listed
        .map(|line| line.split_whitespace().next().unwrap().to_owned())
        .filter(|name| name != "help")
        .collect()
}

#[test]
fn the_examples_in_the_help_run() {
    let read = |name: &str| std::fs::read_to_string(format!("{CORPUS}/{name}")).unwrap();
    let [before, after] =
        ["before", "after"].map(|name| read(&format!("pairs/right_count_down/{name}.c")));
    let folder = Folder::with(&[
        ("program.c", &read("examples/swap.c")),
        ("before.c", &before),
        ("after.c", &after),
    ]);
    for name in subcommands(&folder).iter().map(Some).chain([None]) {
        let help = folder
            .vouch(
                &["help"]
                    .into_iter()
                    .chain(name.map(String::as_str))
                    .collect::<Vec<_>>(),
            )
            .exits(0)
            .stdout;
        let examples = help
            .lines()
            .skip_while(|line| *line != "Examples:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let script: String = examples
            .map(|it| checked(it.trim(), if it.contains("--inject") { "0|1" } else { "0" }))
            .collect();
        assert!(
            !script.is_empty() || name.is_some_and(|name| name == "passes" || name == "faults"),
            "{name:?}"
        );
        bash(&folder, &script).exits(0);
    }
}

#[test]
fn the_flags_and_files_that_the_text_names_exist() {
    let folder = Folder::with(&[]);
    let helps: Vec<(String, String)> = subcommands(&folder)
        .into_iter()
        .map(|name| {
            (
                format!("vouch {name} "),
                folder.vouch(&["help", &name]).stdout,
            )
        })
        .collect();
    let mut absent = Vec::new();
    for page in pages() {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            match event {
                Event::Code(code)
                    if let Some((_, help)) = helps.iter().find(|it| code.starts_with(&it.0)) =>
                {
                    let flags = code
                        .split([' ', '[', ']', '='])
                        .filter(|word| word.starts_with("--"));
                    absent.extend(
                        flags
                            .filter(|flag| !help.contains(flag))
                            .map(|flag| format!("{flag} in {code}")),
                    );
                }
                Event::Code(code)
                    if ["ci/", "cli/", "compiler/", "corpus/", "oracle/", "smt/"]
                        .iter()
                        .any(|it| code.starts_with(it)) =>
                {
                    let path = code.split([' ', '{', '*']).next().unwrap();
                    absent.extend((!Path::new(ROOT).join(path).exists()).then(|| path.to_owned()));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                    if !dest_url.contains("://") =>
                {
                    let path = dest_url.split('#').next().unwrap();
                    absent.extend(
                        (!page.parent().unwrap().join(path).exists()).then(|| path.to_owned()),
                    );
                }
                _ => {}
            }
        }
    }
    assert_eq!(absent, [""; 0]);
}

/// In a clone of the last commit, with a home of its own for what the commands install.
#[test]
#[ignore = "it makes release builds; ci/test --slow runs it"]
fn the_slow_commands_run_and_the_git_install_works() {
    let folder = Folder(tempfile::tempdir().unwrap());
    let home = tempfile::tempdir().unwrap();
    let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).join("slow");
    Ran::of(&mut folder.command("git", &["clone", "-q", ROOT, "."])).exits(0);
    let run = |script: &str| {
        let mut command =
            folder.command("bash", &["-c", &format!("sudo() {{ \"$@\"; }}\n{script}")]);
        let command = std::env::vars()
            .filter(|(name, _)| name.starts_with("Z3_"))
            .fold(&mut command, |it, var| it.env_remove(var.0));
        let path = format!(
            "{}/bin:{}",
            home.path().display(),
            std::env::var("PATH").unwrap()
        );
        Ran::of(
            command
                .env("CARGO_INSTALL_ROOT", home.path())
                .env("CARGO_TARGET_DIR", &builds)
                .env("PATH", path),
        )
    };
    // Cargo may take a crate that it built from an earlier commit for this one's.
    std::fs::create_dir_all(&builds).unwrap();
    run("find \"$CARGO_TARGET_DIR\" -path '*/.fingerprint/vouch*' -delete").exits(0);
    run("cargo install --locked --git \"file://$PWD\" vouch")
        .exits(101)
        .complains("vouch needs Z3")
        .complains("pip install");
    for (_, code) in pages()
        .iter()
        .rev()
        .flat_map(|page| blocks(page))
        .filter(|block| block.0 == "sh slow")
    {
        run(&script(
            &code.replace("$HOME", home.path().to_str().unwrap()),
        ))
        .exits(0);
    }
    crate::install::exercise(&home.path().join("bin"));
}
