//! Lets a command take a compile line as a build prints it, among its own arguments.
//!
//! gcc's flags do not follow clap's grammar, so they are picked out first. Those that say how to
//! compile are passed on under one hidden option, and those that say what to build are set aside.

use crate::gcc_flags::CARRIER;
use clap::{Arg, Command};
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use vouch_driver::Error;
use vouch_driver::gcc::{PastedFlag, response_file};

/// The short options of vouch's own that gcc's flags may not claim.
const OWN_SHORTS: [char; 4] = ['j', 'h', 'o', 'v'];

/// The arguments, ready for clap.
#[derive(Default)]
pub struct Respelt {
    pub args: Vec<OsString>,
    /// The flags that are only about the build's outputs.
    pub set_aside: Vec<String>,
}

/// `vouch` is the description of all the commands. An error is a flag that is not supported.
pub fn respell(vouch: &mut Command, mut args: Vec<OsString>) -> Result<Respelt, Error> {
    let program = args.first().and_then(|path| Path::new(path).file_name());
    if program.is_some_and(|name| name == "vouch-cc" || name == "vouch cc") {
        args.splice(..1, ["vouch".into(), "cc".into()]);
    }
    // This gives each command the global options too. It is slow for `cc`, whose arguments stay as they are.
    if args.get(1).is_none_or(|arg| arg != "cc") {
        vouch.build();
    }
    let mut named = args.iter().enumerate().skip(1);
    let command = named
        .find_map(|(position, arg)| Some((position, vouch.find_subcommand(arg)?)))
        .filter(|(_, command)| command.get_arguments().any(|arg| arg.get_id() == CARRIER));
    let Some((position, command)) = command else {
        return Ok(Respelt {
            args,
            ..Respelt::default()
        });
    };
    let mut reader = Reader {
        command,
        rest: args.split_off(position + 1).into(),
        has_file: false,
        respelt: Respelt {
            args,
            ..Respelt::default()
        },
    };
    while let Some(arg) = reader.rest.pop_front() {
        reader.take(arg)?;
    }
    Ok(reader.respelt)
}

struct Reader<'a> {
    command: &'a Command,
    rest: VecDeque<OsString>,
    /// Whether a file has been named, after which no word is the compiler's name.
    has_file: bool,
    respelt: Respelt,
}

impl Reader<'_> {
    fn take(&mut self, arg: OsString) -> Result<(), Error> {
        let word = arg.to_str().unwrap_or_default();
        if word == "--" {
            self.respelt.args.push(arg);
            self.respelt.args.extend(self.rest.drain(..));
        } else if word.starts_with('@') && !Path::new(word).exists() {
            for word in response_file(word)?.into_iter().rev() {
                self.rest.push_front(word.into());
            }
        } else if word == "-" || !word.starts_with('-') {
            if self.has_file || !is_compiler(&arg) {
                self.has_file = true;
                self.respelt.args.push(arg);
            }
        } else if let Some(needs_value) = self.own_option(word) {
            self.respelt.args.push(arg);
            self.respelt
                .args
                .extend(self.rest.pop_front_if(|_| needs_value));
        } else {
            let next = || Some(self.rest.pop_front()?.to_string_lossy().into_owned());
            match PastedFlag::read(word, next) {
                Ok(PastedFlag::Compiling(flag)) => {
                    self.respelt.args.push(format!("--{CARRIER}={flag}").into())
                }
                Ok(PastedFlag::Building(flag)) => self.respelt.set_aside.push(flag),
                // It is more likely a slip in one of ours, for which clap has a suggestion.
                Err(_) if word.starts_with("--") => self.respelt.args.push(arg),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// If the word is an option of the command's own, whether its value is the next word.
    fn own_option(&self, word: &str) -> Option<bool> {
        let mut options = self.command.get_arguments();
        let takes_value = |option: &Arg| option.get_action().takes_values();
        if let Some(long) = word.strip_prefix("--") {
            let name = long.split('=').next();
            let option = options.find(|option| option.get_long() == name)?;
            return Some(takes_value(option) && name == Some(long));
        }
        let letter = word.chars().nth(1).filter(|it| OWN_SHORTS.contains(it))?;
        let option = options.find(|option| option.get_short() == Some(letter))?;
        let joined = &word[2..];
        let value = match joined {
            "" => self.rest.front().map(Path::new),
            _ => Some(Path::new(joined)),
        };
        // No command writes an object, so this is the build's own output, which must be left alone.
        let is_object = value
            .and_then(Path::extension)
            .is_some_and(|it| it == "o" || it == "lo" || it == "s");
        (letter != 'o' || !is_object).then(|| takes_value(option) && joined.is_empty())
    }
}

/// Whether the word is a program that begins a compile line, such as `riscv64-linux-gnu-gcc-12`.
fn is_compiler(word: &OsStr) -> bool {
    let path = Path::new(word);
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let tool = unversioned.rsplit('-').next().unwrap_or_default();
    [
        "cc", "gcc", "clang", "vouchcc", "vouch", "ccache", "sccache",
    ]
    .contains(&tool)
        && !path.is_dir()
}
