//! The two binaries, as users run them.

mod abi;
mod audit;
mod browser;
mod campaigns;
mod checks;
mod commands;
mod compiler;
mod corpus;
mod counterexamples;
mod debugger;
mod differential;
mod gcc_driver;
mod hardening;
mod install;
mod manual;
mod memory;
mod nights;
mod objects;
mod opcodes;
mod outputs;
mod page_navigation;
mod page_values;
mod pages;
mod pairs;
mod pasted_lines;
mod projects;
mod proofs;
mod records;
mod signals;
mod targets;
mod triage;
mod warnings;

use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

const VOUCH: &str = env!("CARGO_BIN_EXE_vouch");
const VOUCHCC: &str = env!("CARGO_BIN_EXE_vouchcc");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus");
const VICTIMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/faults/victims.c");

/// Shell code that waits with a grandchild, as gcc does for cc1, and leaves its id in the file `sleeper`.
const BLOCK: &str =
    r#"sh -c 'echo $$ > "$HOME/pid"; mv "$HOME/pid" "$HOME/sleeper"; exec sleep 1000'; exit 1"#;

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let pause = |_: &u32| std::thread::sleep(Duration::from_millis(20));
    assert!((0..15_000).inspect(pause).any(|_| condition()));
}

fn has_ended(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat"))
        .map_or(true, |stat| stat.contains(") Z"))
}

/// The first run of `vouch ARGS --inject FAULT PROGRAM`, over the programs written for the faults, that finds something.
#[track_caller]
fn strike(fault: &str, args: &[&str]) -> Ran {
    let programs = vouch_diff::programs_in(&[Path::new(CORPUS).join("faults")]).unwrap();
    let run = |program: &Path| {
        let flags = corpus::flags_of(program);
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        Folder::with(&[]).vouch(
            &[
                args,
                &flags,
                &["--inject", fault, program.to_str().unwrap()],
            ]
            .concat(),
        )
    };
    let found = programs
        .iter()
        .rev()
        .map(|program| run(program))
        .find(|ran| ran.status == Some(1));
    found.unwrap_or_else(|| panic!("{fault} strikes no program"))
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, text: &str) -> Ran {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in the output:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    fn complains(self, text: &str) -> Ran {
        assert!(
            self.stderr.contains(text),
            "no {text:?} among the messages:\n{}",
            self.stderr
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A folder to run commands in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::with_prefix("vouch test ").unwrap());
        files
            .iter()
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn script(&self, name: &str, body: &str) {
        self.write(name, &format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
    }

    /// Each file's text, each link's target and each folder, at any depth.
    fn contents(&self) -> BTreeMap<PathBuf, String> {
        let describe = |entry: walkdir::DirEntry| {
            let text = match entry.path().read_link() {
                Ok(target) => format!("a link to {}", target.display()),
                Err(_) if entry.file_type().is_dir() => "a folder".into(),
                Err(_) => String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into(),
            };
            (entry.path().strip_prefix(self.path()).unwrap().into(), text)
        };
        walkdir::WalkDir::new(self.path())
            .min_depth(1)
            .into_iter()
            .map(Result::unwrap)
            .map(describe)
            .collect()
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).args(args);
        command
    }

    /// A command for which the scripts in `bin` take the place of tools, and this folder is the home.
    fn with_stand_ins(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.command(program, args);
        let path = format!(
            "{}/bin:{}",
            self.path().display(),
            std::env::var("PATH").unwrap()
        );
        command.env("PATH", path).env("HOME", self.path());
        command
    }

    /// Puts a stand-in for GNU `as` in `bin`, which first edits its input with this script of sed's.
    fn with_lying_assembler(self, edit: &str) -> Folder {
        self.write("edit.sed", edit);
        let body = r#"for input; do case $input in *.s) sed -i -f "$HOME/edit.sed" "$input" ;; esac; done
PATH=${PATH#*:} exec riscv64-linux-gnu-as "$@""#;
        self.script("bin/riscv64-linux-gnu-as", body);
        self
    }

    fn vouch(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(VOUCH, args))
    }

    fn vouchcc(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(VOUCHCC, args))
    }

    /// A miscompiled program may never end, so it gets a minute.
    fn qemu(&self, executable: &str) -> Ran {
        let qemu = [
            "60",
            "qemu-riscv64",
            "-L",
            "/usr/riscv64-linux-gnu",
            "-E",
            "LD_LIBRARY_PATH=.",
            executable,
        ];
        Ran::of(&mut self.command("timeout", &qemu))
    }
}
