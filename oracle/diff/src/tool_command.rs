//! A command that the user names in place of one of ours: a compiler, or what runs its builds.

use crate::tools::{DIALECT, GCC};
use std::fmt;
use std::path::Path;
use std::process::Command;
use vouch_driver::{Error, FileId};

/// A program, and the arguments that come before ours.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ToolCommand(Vec<String>);

impl ToolCommand {
    /// A command that runs it, to which the caller adds its arguments. It fails if there is no such
    /// program.
    pub fn command(&self) -> Result<Command, Error> {
        let missing = |_| Error::Usage(format!("there is no program '{}'", self.0[0]));
        let mut command = Command::new(which::which(&self.0[0]).map_err(missing)?);
        // The usual reference with other flags must accept all that it does without them.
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

    /// The same command with `value` in the place of `placeholder`, or else as its last word.
    pub fn with_value(&self, placeholder: &str, value: &str) -> ToolCommand {
        let mut words = Vec::from_iter(self.0.iter().map(|word| word.replace(placeholder, value)));
        words.extend((words == self.0).then(|| value.into()));
        ToolCommand(words)
    }

    /// The flag among its words that chooses a level of optimisation, if any does.
    pub fn level(&self) -> Option<&str> {
        let mut words = self.0[1..].iter().map(String::as_str);
        words.rfind(|word| word.starts_with("-O"))
    }

    /// Its words, as paths: any of them may name a script or another file that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Path::new)
    }
}

impl std::str::FromStr for ToolCommand {
    type Err = String;

    /// Splits the text into words as a shell would, and expands nothing. Words that name files
    /// become absolute, so that the command works from any folder.
    fn from_str(text: &str) -> Result<ToolCommand, String> {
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
        Ok(ToolCommand(words))
    }
}

impl fmt::Display for ToolCommand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shlex::try_join(self.0.iter().map(String::as_str)).map_err(|_| fmt::Error)?)
    }
}

impl TryFrom<String> for ToolCommand {
    type Error = String;

    fn try_from(text: String) -> Result<ToolCommand, String> {
        text.parse()
    }
}

impl From<ToolCommand> for String {
    fn from(tool: ToolCommand) -> String {
        tool.to_string()
    }
}
