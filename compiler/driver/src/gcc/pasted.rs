//! One of gcc's flags at a time, for the commands that take a build's compile line among their own
//! arguments.

use super::command_line::{DependencyOptions, Language, LastStep, LinkOptions};
use super::parser::{Parser, takes_next, usage};
use super::response_file::Expansion;
use crate::Error;
use std::path::Path;

/// The flags whose joined value is a folder.
const WITH_FOLDER: [&str; 6] = [
    "-B",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "--sysroot=",
];

/// A flag of a compile line, by what it bears on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PastedFlag {
    /// How a source is read or compiled. It is one word, with any value joined to it.
    Compiling(String),
    /// Which files the build writes, or how it links. It is as it was given.
    Building(String),
}

impl PastedFlag {
    /// Reads the flag that begins with this word, and its value from `next` if that stands apart.
    /// It refuses what `vouchcc` does, and a flag that asks for something other than a compilation.
    pub fn read(word: &str, next: impl FnOnce() -> Option<String>) -> Result<PastedFlag, Error> {
        let mut words = vec![word.to_owned()];
        words.extend(takes_next(word).then(next).flatten());
        let given = words.join(" ");
        if words.last().is_some_and(String::is_empty) {
            return Err(usage(format!("missing argument to '{word}'")));
        }
        let mut parser = Parser::default();
        parser.take_all(words.clone())?;
        let line = parser.line;
        let is_c = matches!(
            parser.language,
            None | Some(Language::C | Language::PreprocessedC)
        );
        if line.query.is_some() || line.last_step == LastStep::Preprocessed || !is_c {
            return Err(usage(format!("'{given}' is only for vouchcc and vouch cc")));
        }
        let is_building = line.last_step != LastStep::Linked
            || line.output.is_some()
            || line.dependencies != DependencyOptions::default()
            || (line.link != LinkOptions::default() && !line.link.pthread)
            || !line.inputs.is_empty()
            || line.verbose
            || line.reports_stack_usage
            || line.kept_temporaries.is_some()
            || word.starts_with("-x");
        let glue = match word {
            _ if is_building => return Ok(PastedFlag::Building(given)),
            "-Xpreprocessor" | "-Xassembler" => {
                return Ok(PastedFlag::Compiling(format!(
                    "-W{},{}",
                    &word[2..3],
                    words[1]
                )));
            }
            "--sysroot" | "--param" => "=",
            _ => "",
        };
        Ok(PastedFlag::Compiling(words.join(glue)))
    }
}

/// The arguments that `@FILE` stands for.
pub fn response_file(word: &str) -> Result<Vec<String>, Error> {
    let mut expansion = Expansion::default();
    expansion.push(word.into())?;
    Ok(expansion.words)
}

/// The flag and its path, if it names a folder or a file in which headers are found.
pub fn header_path(flag: &str) -> Option<(&'static str, &Path)> {
    let split = |name: &'static str| Some((name, Path::new(flag.strip_prefix(name)?)));
    WITH_FOLDER.into_iter().chain(["-include"]).find_map(split)
}

/// The flag as it must be spelt to mean the same in any folder.
pub fn with_absolute_path(flag: &str) -> String {
    // One that is not there lies in the sysroot, or is left to the search for headers.
    let absolute = header_path(flag)
        .filter(|(_, path)| path.exists())
        .and_then(|(name, path)| Some((name, std::path::absolute(path).ok()?)));
    match absolute {
        Some((name, path)) => format!("{name}{}", path.display()),
        None => flag.into(),
    }
}
