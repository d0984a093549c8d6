//! Runs a program under qemu, with the plugin in `count.c` counting how often each instruction runs.

use crate::compilers::GCC;
use crate::process;
use crate::session::Session;
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The files of a folder that is run: the executable, what it printed, and what the plugin wrote.
pub const PROGRAM: &str = "program";
pub const OUTPUT: &str = "output";
pub const COUNTS: &str = "counts";

const TIME_LIMIT_SECONDS: &str = "600";

pub struct Qemu {
    /// The plugin's file, or else why this qemu cannot count instructions.
    plugin: Result<PathBuf, String>,
}

impl Qemu {
    /// Builds the plugin and tries it on an empty program. A static qemu loads no plugins, and a later one may refuse
    /// this plugin's version of the interface.
    pub fn probe(session: &Session) -> Result<Qemu> {
        let folder = session.empty_folder("plugin")?;
        fs::write(folder.join("count.c"), include_str!("count.c"))?;
        fs::write(folder.join("empty.c"), "int main(void) { return 0; }\n")?;
        let plugin_flags = ["-O1", "-shared", "-fPIC", "count.c", "-o", "count.so"];
        process::run(Command::new("cc").args(plugin_flags).current_dir(&folder))?;
        process::run(
            Command::new(GCC)
                .args(["-static", "empty.c", "-o", PROGRAM])
                .current_dir(&folder),
        )?;

        let counting = Qemu {
            plugin: Ok(folder.join("count.so")),
        };
        let trial = counting.command(&folder)?.output()?;
        if trial.status.success() && read_counts(&folder).is_ok_and(|counts| !counts.is_empty()) {
            return Ok(counting);
        }
        let complaint = String::from_utf8_lossy(&trial.stderr);
        let complaint = complaint.lines().next().unwrap_or("it wrote no counts");
        let plain = Qemu {
            plugin: Err(format!(
                "this qemu-riscv64 does not load the plugin that counts instructions ({complaint})"
            )),
        };
        plain
            .run(&folder)
            .context("qemu-riscv64 cannot run an empty program")?;
        Ok(plain)
    }

    /// Why instructions are not counted, if they are not.
    pub fn why_not_counting(&self) -> Option<&str> {
        self.plugin.as_ref().err().map(String::as_str)
    }

    /// Runs the folder's program, which must exit with 0, and leaves its output and its counts there.
    pub fn run(&self, folder: &Path) -> Result<()> {
        let output = File::create(folder.join(OUTPUT))?;
        process::run(self.command(folder)?.stdout(output))
    }

    fn command(&self, folder: &Path) -> Result<Command> {
        let find = |name| which::which(name).with_context(|| format!("cannot find {name}"));
        let mut command = Command::new(find("timeout")?);
        command
            .args(["--foreground", TIME_LIMIT_SECONDS])
            .arg(find("qemu-riscv64")?);
        if let Ok(plugin) = &self.plugin {
            command
                .arg("-plugin")
                .arg(format!("{},out={COUNTS}", plugin.display()));
        }
        // The C library's start-up reads the name and the environment, so they are the same for all.
        command.arg(format!("./{PROGRAM}")).env_clear();
        command.current_dir(folder).stdin(Stdio::null());
        Ok(command)
    }
}

/// How often the instruction at each address ran, in the folder's run.
pub fn read_counts(folder: &Path) -> Result<HashMap<u64, u64>> {
    let mut counts = HashMap::new();
    for line in fs::read_to_string(folder.join(COUNTS))?.lines() {
        let (address, count) = line
            .split_once(' ')
            .context("the plugin's counts are cut short")?;
        *counts.entry(u64::from_str_radix(address, 16)?).or_default() += count.parse::<u64>()?;
    }
    Ok(counts)
}
