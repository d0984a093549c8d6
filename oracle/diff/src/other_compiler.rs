//! A compiler other than vouch that is put under test, as `--cc` names it.

use crate::tools::{DIALECT, GCC};
use std::fmt;
use std::path::Path;
use std::process::Command;
use vouch_driver::{Error, FileId};

/// Another compiler for RISC-V that takes gcc's arguments: a program, and the arguments that come
/// before ours.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct OtherCompiler(Vec<String>);

impl OtherCompiler {
    /// A command that runs it, to which a build adds its arguments. It fails if there is no such
    /// program.
    pub fn command(&self) -> Result<Command, Error> {
        let missing = |_| Error::Usage(format!("--cc: there is no program '{}'", self.0[0]));
        let mut command = Command::new(which::which(&self.0[0]).map_err(missing)?);
        // The reference with other flags must accept all that the reference does.
        let id_of = |command: &Command| FileId::of(command.get_program().as_ref());
        if GCC
            .command()
            .is_ok_and(|gcc| id_of(&gcc) == id_of(&command))
        {
            command.args(DIALECT);
        }
        command.args(&self.0[1..]);
        Ok(command)
    }

    /// Its words, as paths: any of them may name a script or another file that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Path::new)
    }
}

impl std::str::FromStr for OtherCompiler {
    type Err = String;

    /// Splits the text into words as a shell would, and expands nothing. Words that name files
    /// become absolute, so that the command works from any folder.
    fn from_str(text: &str) -> Result<OtherCompiler, String> {
        let words = shlex::split(text).filter(|words| !words.is_empty() && !text.contains('\0'));
        let mut words = words.ok_or("expected a command, with its quotes closed")?;
        for (index, word) in words.iter_mut().enumerate() {
            let is_path = if index == 0 {
                word.contains('/')
            } else {
                Path::new(word).is_file()
            };
            if is_path && let Ok(path) = std::path::absolute(&word) {
                *word = path.to_string_lossy().into();
            }
        }
        Ok(OtherCompiler(words))
    }
}

impl fmt::Display for OtherCompiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shlex::try_join(self.0.iter().map(String::as_str)).map_err(|_| fmt::Error)?)
    }
}

impl TryFrom<String> for OtherCompiler {
    type Error = String;

    fn try_from(text: String) -> Result<OtherCompiler, String> {
        text.parse()
    }
}

impl From<OtherCompiler> for String {
    fn from(compiler: OtherCompiler) -> String {
        compiler.to_string()
    }
}
