//! Cuts gcc's command line into inputs, flags and their values.
//!
//! A flag is honoured, or known to be harmless, or an error: none is ignored for being unknown.

use super::command_line::{CommandLine, Input, Language};
use super::isa::Isa;
use super::response_file::Expansion;
use crate::{Error, Settings};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A command line as far as it has been read, with the state that later arguments depend on.
#[derive(Default)]
pub struct Parser {
    pub line: CommandLine,
    /// `-funwind-tables`, which keeps them even where asynchronous ones are declined.
    pub wants_unwind_tables: bool,
    pub asynchronous_tables: Option<bool>,
    /// The level in force is `-Ofast`.
    pub is_fast: bool,
    /// What `-x` says of the inputs that follow.
    pub language: Option<Language>,
    /// The ISA of `-mcpu`, which any `-march` overrides.
    pub core: Option<Isa>,
    /// From `-B`.
    pub prefixes: Vec<PathBuf>,
}

/// The flags that take a value, joined to them or as the next argument. Where one begins another,
/// the longer is first.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-isystem", "-iquote", "-idirafter", "-include", "-MF", "-MT", "-MQ",
    "-Xlinker", "-Xassembler", "-Xpreprocessor", "--sysroot=", "--sysroot", "--param=", "--param", "-T", "-z", "-B",
];

/// The linker's flags that place a section or a segment. The address follows `=`, or is the next
/// argument. Any other flag that begins with `-T` names a script.
const WITH_ADDRESS: &[&str] = &[
    "-Ttext",
    "-Tdata",
    "-Tbss",
    "-Ttext-segment",
    "-Trodata-segment",
    "-Tldata-segment",
];

impl CommandLine {
    /// Reads the arguments that follow the program's name, and the response files that they name.
    /// Any that is not supported is a usage error.
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Result<CommandLine, Error> {
        let mut expansion = Expansion::default();
        for arg in args {
            let not_utf8 = |arg| usage(format!("{arg:?} is not valid UTF-8"));
            expansion.push(arg.into_string().map_err(not_utf8)?)?;
        }
        let mut parser = Parser::default();
        parser.take_all(expansion.words)?;
        let line = parser.finish()?;
        Ok(CommandLine {
            response_files: expansion.files,
            ..line
        })
    }
}

impl Parser {
    /// Settles what depends on several flags, in whatever order they came.
    fn finish(mut self) -> Result<CommandLine, Error> {
        let Settings {
            front,
            encoder,
            sysroot,
            ..
        } = &mut self.line.settings;
        // A kernel's linker script seldom has a place for them.
        let is_asynchronous = self.asynchronous_tables.unwrap_or(!front.freestanding);
        encoder.options.unwind_tables =
            is_asynchronous || self.wants_unwind_tables || front.exceptions;
        encoder.verbose = self.line.verbose;
        encoder.isa = encoder.isa.take().or(self.core);
        if let Some(isa) = &encoder.isa {
            front.extensions = isa.extensions();
            front.isa_versions = isa.versions();
        }
        if !front.extensions.float && !front.soft_float_abi {
            return Err(usage("the ABI lp64d needs the extension D: add -mabi=lp64"));
        }
        encoder.soft_float_abi = front.soft_float_abi;
        sysroot.soft_float_abi = front.soft_float_abi;
        front
            .system_dirs
            .extend(self.prefixes.iter().map(|prefix| prefix.join("include")));
        encoder.tool_prefixes.clone_from(&self.prefixes);
        sysroot.prefixes = self.prefixes;
        self.line.settings.check_swaps()?;
        Ok(self.line)
    }

    pub fn take_all(&mut self, words: Vec<String>) -> Result<(), Error> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut next_for = |flag: &str| {
                words
                    .next()
                    .ok_or_else(|| usage(format!("missing argument to '{flag}'")))
            };
            if word == "-" || !word.starts_with('-') {
                self.take_input(word.into())?;
            } else if word
                .split_once('=')
                .is_some_and(|(flag, _)| WITH_ADDRESS.contains(&flag))
            {
                self.line.link.flags.push(word);
            } else if is_link_flag_with_value(&word) {
                let value = next_for(&word)?;
                self.line.link.flags.extend([word, value]);
            } else if let Some(flag) = WITH_VALUE.iter().find(|&flag| word.starts_with(flag)) {
                let joined = (word.len() > flag.len() || flag.ends_with('='))
                    .then(|| word[flag.len()..].to_owned());
                self.take_value(flag, joined.map_or_else(|| next_for(flag), Ok)?)?;
            } else {
                self.take_flag(&word)?;
            }
        }
        Ok(())
    }

    fn take_input(&mut self, path: PathBuf) -> Result<(), Error> {
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            _ if self.language.is_some() => self.language,
            _ if path == Path::new("-") => Some(Language::C),
            Some("c" | "h") => Some(Language::C),
            Some("i") => Some(Language::PreprocessedC),
            Some(other) if other.eq_ignore_ascii_case(vouch_ir::text::EXTENSION) => {
                Some(Language::Ir)
            }
            Some("s") => Some(Language::Assembly),
            Some("S" | "sx") => Some(Language::AssemblyWithCpp),
            _ if let Some(language) = crate::kinds::other_language(&path) => {
                return Err(usage(format!(
                    "{} is {language}; only C and assembly are supported",
                    path.display()
                )));
            }
            _ => None,
        };
        self.line.inputs.push(match language {
            Some(language) => Input::Source(path, language),
            None => Input::LinkerFile(path),
        });
        Ok(())
    }
}

fn is_link_flag_with_value(word: &str) -> bool {
    WITH_ADDRESS.contains(&word) || word == "-u" || word == "-e"
}

/// Whether the next argument is this flag's value.
pub fn takes_next(word: &str) -> bool {
    is_link_flag_with_value(word) || (WITH_VALUE.contains(&word) && !word.ends_with('='))
}

pub fn usage(message: impl Into<String>) -> Error {
    Error::Usage(message.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;
    use crate::gcc::command_line::LastStep;
    use vouch_front::MacroOption;

    fn parse(line: &str) -> Result<CommandLine, Error> {
        CommandLine::parse(line.split(' ').map(OsString::from))
    }

    #[test]
    fn values_are_joined_or_apart_and_the_linker_sees_its_inputs_in_order() {
        let line = parse(
            "-S -c -Os -Iinc -I other -DA=1 -U B a.c -lm b.o -Wl,-z,now -x assembler c.txt -oout",
        )
        .unwrap();
        assert_eq!(
            (line.last_step, line.settings.level, line.output),
            (LastStep::Assembly, Level::Size, Some("out".into()))
        );
        assert_eq!(
            line.settings.front.include_dirs,
            ["inc", "other"].map(PathBuf::from)
        );
        assert_eq!(
            line.settings.front.macros,
            [
                MacroOption::Define("A=1".into()),
                MacroOption::Undefine("B".into())
            ]
        );
        let flag = |flag: &str| Input::LinkerFlag(flag.into());
        let first = Input::Source("a.c".into(), Language::C);
        let last = Input::Source("c.txt".into(), Language::Assembly);
        let object = Input::LinkerFile("b.o".into());
        assert_eq!(
            line.inputs,
            [
                first,
                flag("-l"),
                flag("m"),
                object,
                flag("-z"),
                flag("now"),
                last
            ]
        );
    }

    #[test]
    fn flags_that_change_meaning_are_refused() {
        let flags = "-fshort-enums -fpack-struct -ftrapv -fopenmp -fsanitize=address -fsignaling-nans -mabi=lp64f \
                     -march=rv32gc -march=rv64imac -march=rv64ifd -mcpu=sifive-e31 -mstack-protector-guard=tls -ftls-model=near -falign-functions=x -fdiagnostics-format=json -std=c++17 -Ox -undef -xc++ -o a.cpp --frobnicate";
        for flag in flags.split_whitespace() {
            assert!(
                matches!(parse(flag), Err(Error::Usage(_))),
                "{flag} was accepted"
            );
        }
    }

    #[test]
    fn flags_that_build_systems_pass_are_accepted() {
        let flags = "-pipe -Wall -Wextra -Wno-unused -pedantic -fno-strict-aliasing -ffp-contract=off -march=rv64gc \
                     -march=rv64imafdc_zicsr_zifencei -mabi=lp64d -fno-stack-protector -fno-builtin-abs -Wp,-MD,a.d";
        let line = parse(flags).unwrap();
        assert_eq!(
            (line.dependencies.file, line.inputs),
            (Some("a.d".into()), vec![])
        );
    }

    #[test]
    fn a_response_file_that_names_itself_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let word = format!("@{}", file.path().display());
        std::fs::write(file.path(), &word).unwrap();
        assert!(parse(&word).unwrap_err().to_string().contains("nest"));
    }
}
