//! gcc's command line. A flag is honoured, or known to be harmless, or an error: none is ignored for being unknown.

use super::{flags, isa};
use crate::{AssemblyOptions, Error, Level, Pass, Settings, Sysroot};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use vouch_front::{Listing, MacroOption, Position, WarningRule, Warnings};

/// How far to go. Of several flags, the earliest stop wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    Preprocessed,
    Checked,
    Assembly,
    Object,
    #[default]
    Linked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    Ir,
    Assembly,
    AssemblyWithCpp,
}

/// In the order given, which the linker cares about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Source(PathBuf, Language),
    /// An object, an archive, a shared library or a linker script.
    LinkerFile(PathBuf),
    LinkerFlag(String),
}

/// A question that is answered instead of building.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Help,
    Version,
    VersionNumber,
    Machine,
    Sysroot,
    SearchDirs,
    FileName(String),
    ProgramName(String),
}

#[derive(Clone, Debug, Default)]
pub struct DependencyOptions {
    pub wanted: bool,
    /// `-M` or `-MM`: the rule is printed instead of the preprocessed text.
    pub only: bool,
    pub system_headers: bool,
    pub phony_targets: bool,
    pub file: Option<PathBuf>,
    /// Already quoted for make.
    pub targets: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct LinkOptions {
    pub is_static: bool,
    pub shared: bool,
    pub relocatable: bool,
    pub no_pie: bool,
    pub pthread: bool,
    pub static_libgcc: bool,
    pub no_start_files: bool,
    pub no_default_libs: bool,
    pub library_dirs: Vec<PathBuf>,
    /// The linker's flags whose place among the inputs does not matter.
    pub flags: Vec<String>,
    /// `-T`. They follow the inputs and libraries, as the archives that they name must.
    pub scripts: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub query: Option<Query>,
    pub stop: Stop,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub settings: Settings,
    /// The ISA string of `-march`.
    pub isa: Option<String>,
    pub response_files: Vec<PathBuf>,
    pub assembly: AssemblyOptions,
    /// From `-gdwarf-N`.
    pub dwarf_version: Option<u8>,
    pub verbose: bool,
    /// Whether diagnostics are in colour, if a flag says.
    pub colour: Option<bool>,
    pub dependencies: DependencyOptions,
    pub assembler_flags: Vec<String>,
    pub link: LinkOptions,
    /// Flags that ask for something we lack, but without which a correct program does the same.
    pub unheeded: Vec<String>,
    /// `-funwind-tables`, which keeps them even where asynchronous ones are declined.
    wants_unwind_tables: bool,
    /// The level in force is `-Ofast`.
    is_fast: bool,
    no_line_markers: bool,
    list_macros: bool,
    /// What `-x` says of the inputs that follow.
    language: Option<Language>,
}

/// The flags that take a value, joined to them or as the next argument. Where one begins another, the longer is first.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-isystem", "-iquote", "-idirafter", "-include", "-MF", "-MT", "-MQ",
    "-Xlinker", "-Xassembler", "-Xpreprocessor", "--sysroot=", "--sysroot", "--param=", "--param", "-T", "-z",
];

/// The linker's flags that place a section or a segment. The address follows `=`, or is the next argument. Any other
/// flag that begins with `-T` names a script.
const WITH_ADDRESS: &[&str] = &[
    "-Ttext",
    "-Tdata",
    "-Tbss",
    "-Ttext-segment",
    "-Trodata-segment",
    "-Tldata-segment",
];

impl CommandLine {
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Result<CommandLine, Error> {
        let utf8 = |arg: OsString| {
            arg.into_string()
                .map_err(|arg| usage(format!("{arg:?} is not valid UTF-8")))
        };
        let mut line = CommandLine::default();
        let mut words = Vec::new();
        for arg in args {
            expand_response_file(utf8(arg)?, 0, &mut words, &mut line.response_files)?;
        }
        line.take_all(words)?;
        line.assembly.unwind_tables |= line.wants_unwind_tables;
        Ok(line)
    }

    pub fn listing(&self) -> Listing {
        match (self.list_macros, self.no_line_markers) {
            (true, _) => Listing::Macros,
            (_, true) => Listing::Plain,
            _ => Listing::WithLineMarkers,
        }
    }

    fn take_all(&mut self, words: Vec<String>) -> Result<(), Error> {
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
                self.link.flags.push(word);
            } else if WITH_ADDRESS.contains(&word.as_str()) || word == "-u" || word == "-e" {
                let value = next_for(&word)?;
                self.link.flags.extend([word, value]);
            } else if let Some(flag) = WITH_VALUE.iter().find(|&flag| word.starts_with(flag)) {
                let joined = (word.len() > flag.len() || flag.ends_with('='))
                    .then(|| word[flag.len()..].to_owned());
                self.take_value(flag, joined.map_or_else(|| next_for(flag), Ok)?)?;
            } else if !(self.take_mode(&word)
                || self.take_language_flag(&word)
                || self.take_code_flag(&word)
                || self.take_link_flag(&word))
            {
                self.take_other(&word)?;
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
            Some("cc" | "cpp" | "cxx" | "c++" | "C" | "ii" | "m" | "mm") => {
                return Err(usage(format!(
                    "{}: only C and assembly are supported",
                    path.display()
                )));
            }
            _ => None,
        };
        self.inputs.push(match language {
            Some(language) => Input::Source(path, language),
            None => Input::LinkerFile(path),
        });
        Ok(())
    }

    fn take_value(&mut self, flag: &str, value: String) -> Result<(), Error> {
        let front = &mut self.settings.front;
        match flag {
            "-o" => self.output = Some(value.into()),
            "-x" => self.language = language_named(&value)?,
            "-I" if value == "-" => return Err(usage("'-I-' is not supported; use -iquote")),
            "-I" => front.include_dirs.push(value.into()),
            "-isystem" => front.system_dirs.push(value.into()),
            "-iquote" => front.quote_dirs.push(value.into()),
            "-idirafter" => front.libc_dirs.push(value.into()),
            "-include" => front.forced_includes.push(value.into()),
            "-D" => front.macros.push(MacroOption::Define(value)),
            "-U" => front.macros.push(MacroOption::Undefine(value)),
            "-MF" => self.dependencies.file = Some(value.into()),
            "-MT" => self.dependencies.targets.push(value),
            "-MQ" => self.dependencies.targets.push(super::make::quote(&value)),
            "-L" => self.link.library_dirs.push(value.into()),
            "-l" => self
                .inputs
                .extend([flag.into(), value].map(Input::LinkerFlag)),
            "-z" => self.link.flags.extend([flag.into(), value]),
            "-T" => self.link.scripts.push(value.into()),
            "-Xlinker" => self.inputs.push(Input::LinkerFlag(value)),
            "-Xassembler" => self.assembler_flags.push(value),
            "-Xpreprocessor" => self.take_all(vec![value])?,
            "--sysroot=" | "--sysroot" => self.settings.sysroot = Sysroot::at(value.into()),
            // What is left is `--param`, which tunes gcc's heuristics.
            _ => {}
        }
        Ok(())
    }

    fn take_mode(&mut self, flag: &str) -> bool {
        match flag {
            "-c" => self.stop = self.stop.min(Stop::Object),
            "-S" => self.stop = self.stop.min(Stop::Assembly),
            "-fsyntax-only" => self.stop = self.stop.min(Stop::Checked),
            "-E" => self.stop = Stop::Preprocessed,
            "-P" => self.no_line_markers = true,
            "-dM" => self.list_macros = true,
            "-M" | "-MM" | "-MD" | "-MMD" => {
                self.dependencies.wanted = true;
                self.dependencies.system_headers = !flag.starts_with("-MM");
                if !flag.ends_with('D') {
                    self.stop = Stop::Preprocessed;
                    self.dependencies.only = true;
                }
            }
            "-MP" => self.dependencies.phony_targets = true,
            "-g0" => self.assembly.line_tables = false,
            "-g" | "-g1" | "-g2" | "-g3" | "-ggdb" | "-ggdb1" | "-ggdb2" | "-ggdb3" => {
                self.assembly.line_tables = true
            }
            "-gdwarf" | "-gdwarf-2" | "-gdwarf-3" | "-gdwarf-4" | "-gdwarf-5" => {
                self.assembly.line_tables = true;
                self.dwarf_version = flag
                    .strip_prefix("-gdwarf-")
                    .and_then(|version| version.parse().ok());
            }
            "-gz" | "-gz=zlib" | "-gz=zlib-gnu" | "-gz=none" => {
                let compress = format!(
                    "--compress-debug-sections={}",
                    flag.strip_prefix("-gz=").unwrap_or("zlib")
                );
                self.assembler_flags.push(compress.clone());
                self.link.flags.push(compress);
            }
            "-v" => self.verbose = true,
            "-ftime-report" => self.settings.reports_time = true,
            "-fdiagnostics-color" | "-fdiagnostics-color=always" => self.colour = Some(true),
            "-fno-diagnostics-color" | "-fdiagnostics-color=never" => self.colour = Some(false),
            "--help" => self.query = Some(Query::Help),
            "--version" => self.query = Some(Query::Version),
            "-dumpversion" | "-dumpfullversion" => self.query = Some(Query::VersionNumber),
            "-dumpmachine" | "-print-multiarch" => self.query = Some(Query::Machine),
            "-print-sysroot" => self.query = Some(Query::Sysroot),
            "-print-search-dirs" => self.query = Some(Query::SearchDirs),
            "-print-libgcc-file-name" => self.query = Some(Query::FileName("libgcc.a".into())),
            _ => return false,
        }
        true
    }

    fn take_language_flag(&mut self, flag: &str) -> bool {
        let front = &mut self.settings.front;
        match flag {
            "-ansi" => return front.set_standard("c89"),
            "-fsigned-char" | "-fno-unsigned-char" => front.signed_char = true,
            "-funsigned-char" | "-fno-signed-char" => front.signed_char = false,
            "-fcommon" | "-fno-common" => front.common = flag == "-fcommon",
            "-fgnu89-inline" | "-fno-gnu89-inline" => front.gnu89_inline = flag == "-fgnu89-inline",
            "-ffreestanding" | "-fhosted" => front.freestanding = flag == "-ffreestanding",
            "-fbuiltin" | "-fno-builtin" => front.no_builtin = flag == "-fno-builtin",
            _ if flag.starts_with("-fno-builtin-") => front.no_builtin = true,
            "-fkeep-static-functions" => front.keep_static_functions = true,
            "-trigraphs" => front.trigraphs = true,
            "-nostdinc" => front.no_builtin_headers = true,
            "-w" => front.warnings = Warnings::Off,
            "-Werror" | "-Wno-error" if front.warnings == Warnings::Off => {}
            "-Werror" => front.warnings = Warnings::AsErrors,
            "-Wno-error" => front.warnings = Warnings::On,
            "-pthread" => {
                front
                    .macros
                    .insert(0, MacroOption::Define("_REENTRANT".into()));
                self.link.pthread = true;
            }
            _ => return false,
        }
        true
    }

    fn take_code_flag(&mut self, flag: &str) -> bool {
        let front = &mut self.settings.front;
        match flag {
            "-fPIC" | "-fpic" => front.position = Position::Library,
            "-fPIE" | "-fpie" => front.position = Position::Executable,
            "-fno-PIE" | "-fno-pie" if front.position == Position::Library => {}
            "-fno-PIC" | "-fno-pic" | "-fno-PIE" | "-fno-pie" => front.position = Position::Fixed,
            "-fplt" | "-mplt" => front.no_plt = false,
            "-fno-plt" | "-mno-plt" => front.no_plt = true,
            "-fwhole-program" | "-fno-whole-program" => {
                front.whole_program = flag == "-fwhole-program"
            }
            "-mstrict-align" | "-mno-strict-align" => {
                front.misaligned_access = flag == "-mno-strict-align"
            }
            "-ffunction-sections" | "-fno-function-sections" => {
                self.assembly.function_sections = !flag.starts_with("-fno-")
            }
            "-fdata-sections" | "-fno-data-sections" => {
                self.assembly.data_sections = !flag.starts_with("-fno-")
            }
            "-funwind-tables" | "-fno-unwind-tables" => {
                self.wants_unwind_tables = !flag.starts_with("-fno-")
            }
            "-fasynchronous-unwind-tables" => self.assembly.unwind_tables = true,
            "-fno-asynchronous-unwind-tables" => self.assembly.unwind_tables = false,
            _ if let Some(model) = flag
                .strip_prefix("-ftls-model=")
                .and_then(vouch_front::tls_model_named) =>
            {
                front.tls_model = model
            }
            _ if let Some(Ok(limit)) = flag.strip_prefix("-msmall-data-limit=").map(str::parse) => {
                self.assembly.small_data_limit = limit
            }
            _ => {
                return flag
                    .strip_prefix("-f")
                    .is_some_and(|name| front.function.set(name));
            }
        }
        true
    }

    fn take_link_flag(&mut self, flag: &str) -> bool {
        let link = &mut self.link;
        match flag {
            "-static" | "--static" => link.is_static = true,
            "-shared" | "--shared" => link.shared = true,
            "-r" => link.relocatable = true,
            "-pie" | "-no-pie" => link.no_pie = flag == "-no-pie",
            "-static-libgcc" | "-shared-libgcc" => link.static_libgcc = flag == "-static-libgcc",
            "-nostartfiles" => link.no_start_files = true,
            "-nodefaultlibs" => link.no_default_libs = true,
            "-nostdlib" => {
                link.no_start_files = true;
                link.no_default_libs = true;
            }
            "-rdynamic" => link.flags.push("--export-dynamic".into()),
            "-s" | "-n" | "-N" => link.flags.push(flag.into()),
            _ => return false,
        }
        true
    }

    fn take_other(&mut self, flag: &str) -> Result<(), Error> {
        let after = |prefix: &str| flag.strip_prefix(prefix);
        let list = |items: &str| items.split(',').map(String::from).collect::<Vec<_>>();
        if let Some(level) = after("-O") {
            self.settings.level = level.parse::<Level>()?;
            if std::mem::replace(&mut self.is_fast, level == "fast") != self.is_fast {
                self.settings.front.function.set_fast_math(self.is_fast);
            }
        } else if let Some(pass) = Pass::switched_off_by(if flag == "-fno-tree-dse" {
            "-fno-dse"
        } else {
            flag
        }) {
            self.settings.switched_off.push(pass);
        } else if let Some(name) = after("-std=").or(after("--std=")) {
            self.settings.set_standard(name)?;
        } else if let Some(Ok(visibility)) = after("-fvisibility=").map(str::parse) {
            self.settings.front.visibility = Some(visibility);
        } else if let Some(items) = after("-Wl,") {
            self.inputs
                .extend(list(items).into_iter().map(Input::LinkerFlag));
        } else if let Some(items) = after("-Wa,") {
            self.assembler_flags.extend(list(items));
        } else if let Some(items) = after("-Wp,") {
            let mut words = list(items);
            // Given straight to the preprocessor, these two take the file's name.
            if let Some(index) = words
                .iter()
                .position(|word| word == "-MD" || word == "-MMD")
            {
                words.insert(index + 1, "-MF".into());
            }
            self.take_all(words)?;
        } else if let Some(rule) = after("-W") {
            self.settings
                .front
                .warning_rules
                .push(WarningRule::of_flag(rule));
        } else if let Some((kind @ ("-ffile" | "-fmacro" | "-fdebug"), map)) =
            flag.split_once("-prefix-map=")
        {
            let (old, new) = map
                .rsplit_once('=')
                .ok_or_else(|| usage(format!("'{flag}' needs OLD=NEW")))?;
            self.settings
                .front
                .macro_prefixes
                .extend((kind != "-fdebug").then(|| (old.into(), new.into())));
            self.assembler_flags
                .extend((kind != "-fmacro").then(|| format!("--debug-prefix-map={map}")));
        } else if let Some(name) = after("-print-file-name=") {
            self.query = Some(Query::FileName(name.into()));
        } else if let Some(name) = after("-print-prog-name=") {
            self.query = Some(Query::ProgramName(name.into()));
        } else if let Some(name) = after("-march=") {
            self.settings.front.extensions = isa::extensions(name)?;
            self.isa = Some(name.into());
        } else if flag == "-mrelax" || flag == "-mno-relax" || flag.starts_with("-misa-spec=") {
            self.assembler_flags.push(flag.into());
        } else if flags::is_unheeded(flag) {
            self.unheeded.push(flag.into());
        } else if !flags::is_harmless(flag) {
            let only_abi = after("-mabi=").map_or("", |_| ": the only ABI is lp64d");
            return Err(usage(format!(
                "unsupported command-line option '{flag}'{only_abi}"
            )));
        }
        Ok(())
    }
}

fn usage(message: impl Into<String>) -> Error {
    Error::Usage(message.into())
}

fn language_named(name: &str) -> Result<Option<Language>, Error> {
    Ok(Some(match name {
        "none" => return Ok(None),
        "c" => Language::C,
        "cpp-output" => Language::PreprocessedC,
        "vir" => Language::Ir,
        "assembler" => Language::Assembly,
        "assembler-with-cpp" => Language::AssemblyWithCpp,
        _ => return Err(usage(format!("language '{name}' is not supported"))),
    }))
}

fn expand_response_file(
    word: String,
    depth: usize,
    words: &mut Vec<String>,
    files: &mut Vec<PathBuf>,
) -> Result<(), Error> {
    const MAX_DEPTH: usize = 16;
    let Some(path) = word.strip_prefix('@') else {
        words.push(word);
        return Ok(());
    };
    if depth == MAX_DEPTH {
        return Err(usage(format!(
            "{path}: response files nest more than {MAX_DEPTH} deep"
        )));
    }
    let text = std::fs::read_to_string(path).map_err(|source| Error::io(path, source))?;
    files.push(path.into());
    split_words(text.trim_start_matches('\u{feff}'))
        .into_iter()
        .try_for_each(|word| expand_response_file(word, depth + 1, words, files))
}

/// gcc's rules, which are not the shell's: a backslash escapes within either quote, and `#` starts no comment.
fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => word.get_or_insert_default().extend(chars.next()),
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            _ if quote.is_none() && c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (line.stop, line.settings.level, line.output),
            (Stop::Assembly, Level::Size, Some("out".into()))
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
        let flags = "-fshort-enums -fpack-struct -ftrapv -fopenmp -fsanitize=address -fsignaling-nans -mabi=lp64 \
                     -march=rv32gc -march=rv64imac -ftls-model=near -falign-functions=x -fdiagnostics-format=json -std=c++17 -Ox -undef -xc++ -o a.cpp --frobnicate";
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
            (line.dependencies.file, line.inputs, line.unheeded),
            (Some("a.d".into()), vec![], vec![])
        );
    }

    #[test]
    fn response_files_follow_gccs_quoting() {
        assert_eq!(
            split_words("a\\ b 'c \\'d'\r\n\"\" #e"),
            ["a b", "c 'd", "", "#e"]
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
