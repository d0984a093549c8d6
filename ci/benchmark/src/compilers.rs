//! The compilers that can be measured. A name such as `gcc-O2` is a family and a level.

use crate::process;
use crate::session::Session;
use anyhow::{Result, bail};
use sha2::{Digest, Sha256};
use std::path::Path;
use std::process::Command;

/// The cross compiler, which also links every program.
pub const GCC: &str = "riscv64-linux-gnu-gcc";

pub struct Compiler {
    pub name: String,
    /// The command, up to the source file.
    words: Vec<String>,
    /// Whether it is not part of vouch, so that its code stays the same while vouch changes.
    is_rival: bool,
    /// Whether it writes an object file, rather than only proving.
    makes_object: bool,
}

impl Compiler {
    pub fn named(name: &str, session: &Session) -> Result<Compiler> {
        let split = |text: &str| -> Vec<String> { text.split(' ').map(String::from).collect() };
        let proving_on = |threads: u32| {
            let environment = split(&format!("env RAYON_NUM_THREADS={threads}"));
            [environment, session.vouch.clone(), split("cc")].concat()
        };
        let (family, level) = name.rsplit_once("-O").unwrap_or_default();
        let mut words = match family {
            "vouchcc" => session.vouchcc.clone(),
            "proved" => proving_on(2),
            "one-core" => proving_on(1),
            "constprop" => [session.vouch.clone(), split("validate --pass constprop")].concat(),
            "gcc" => split(&format!("{GCC} -fpermissive -idirafter /usr/include")),
            "clang" => split(
                "clang-19 --target=riscv64-linux-gnu -march=rv64gc -fno-integrated-as -idirafter /usr/include",
            ),
            _ => bail!("there is no compiler '{name}'"),
        };
        words.extend(split(&format!("-O{level} -w")));
        words.extend_from_slice(&session.flags);
        let makes_object = family != "constprop";
        if makes_object {
            words.extend(split("-ffp-contract=off -c"));
        }
        Ok(Compiler {
            name: name.to_owned(),
            words,
            is_rival: matches!(family, "gcc" | "clang"),
            makes_object,
        })
    }

    /// The same compiler, with more flags.
    pub fn with_flags(mut self, flags: Vec<String>) -> Compiler {
        self.words.extend(flags);
        self
    }

    /// The command that compiles the source to the object.
    pub fn command(&self, source: &Path, object: &Path) -> Command {
        let mut command = self.bare_command();
        command.arg(source);
        if self.makes_object {
            command.arg("-o").arg(object);
        }
        command
    }

    /// A digest of all that a rival's code depends on: its version, its flags and the preprocessed source. vouch has
    /// none, since its version does not change with each build.
    pub fn fingerprint(&self, source: &Path) -> Result<Option<String>> {
        if !self.is_rival {
            return Ok(None);
        }
        let digest = Sha256::new()
            .chain_update(process::output(
                Command::new(&self.words[0]).arg("--version"),
            )?)
            .chain_update(self.words.join(" ") + "\n")
            .chain_update(process::output(
                self.bare_command().args(["-E", "-P"]).arg(source),
            )?)
            .finalize();
        Ok(Some(format!("{digest:x}")[..16].to_owned()))
    }

    fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).env("LC_ALL", "C");
        command
    }
}
