//! What each of gcc's flags does. A `take_` method that returns a `bool` says whether the flag was
//! one of its own.

use super::command_line::{Beside, Input, Language, LastStep, Query};
use super::isa::Isa;
use super::parser::{Parser, usage};
use super::{ignored, make};
use crate::{Error, Level, Pass, Sysroot};
use vouch_front::{MacroOption, Position, WarningRule, Warnings};

impl Parser {
    /// Takes a flag whose value, if it has one, is part of the same word.
    pub fn take_flag(&mut self, flag: &str) -> Result<(), Error> {
        let is_taken = self.take_mode(flag)
            || self.take_language_flag(flag)
            || self.take_code_flag(flag)
            || self.take_link_flag(flag);
        if is_taken {
            Ok(())
        } else {
            self.take_other(flag)
        }
    }

    /// Takes a flag whose value may be joined to it or be the next argument.
    pub fn take_value(&mut self, flag: &str, value: String) -> Result<(), Error> {
        let front = &mut self.line.settings.front;
        match flag {
            "-o" => self.line.output = Some(value.into()),
            "-x" => self.language = language_named(&value)?,
            "-I" if value == "-" => return Err(usage("'-I-' is not supported; use -iquote")),
            "-I" => front.include_dirs.push(value.into()),
            "-isystem" => front.system_dirs.push(value.into()),
            "-iquote" => front.quote_dirs.push(value.into()),
            "-idirafter" => front.libc_dirs.push(value.into()),
            "-include" => front.forced_includes.push(value.into()),
            "-D" => front.macros.push(MacroOption::Define(value)),
            "-U" => front.macros.push(MacroOption::Undefine(value)),
            "-MF" => self.line.dependencies.file = Some(value.into()),
            "-MT" => self.line.dependencies.targets.push(value),
            "-MQ" => self.line.dependencies.targets.push(make::quote(&value)),
            "-L" => self.line.link.library_dirs.push(value.into()),
            "-l" => self
                .line
                .inputs
                .extend([flag.into(), value].map(Input::LinkerFlag)),
            "-z" => self.line.link.flags.extend([flag.into(), value]),
            "-T" => self.line.link.scripts.push(value.into()),
            "-Xlinker" => self.line.inputs.push(Input::LinkerFlag(value)),
            "-Xassembler" => self.take_assembler_flag(value),
            "-Xpreprocessor" => self.take_all(vec![value])?,
            "--sysroot=" | "--sysroot" => self.line.settings.sysroot = Sysroot::at(value.into()),
            "-B" => self.prefixes.push(value.into()),
            _ if let Some(size) = value.strip_prefix("ssp-buffer-size=") => {
                let size = size
                    .parse()
                    .map_err(|_| usage(format!("'--param={value}' needs a number")))?;
                front.protected_buffer_size = Some(size);
            }
            // What is left is any other `--param`, which tunes gcc's heuristics.
            _ => {}
        }
        Ok(())
    }

    /// Any that our own encoder cannot honour sends every file through the assembler.
    fn take_assembler_flag(&mut self, flag: String) {
        let encoder = &mut self.line.settings.encoder;
        match flag.as_str() {
            "-mrelax" | "-mno-relax" => encoder.options.relax = flag == "-mrelax",
            _ => encoder.assembler_flags.push(flag),
        }
    }

    /// As in gcc, 1 gives only lines and functions.
    fn set_debug_level(&mut self, level: u8) {
        self.line.settings.encoder.options.line_tables = level >= 1;
        self.line.settings.front.describes_variables = level >= 2;
    }

    /// The flags that say what to make and what to print.
    fn take_mode(&mut self, flag: &str) -> bool {
        match flag {
            "-c" => self.line.last_step = self.line.last_step.min(LastStep::Object),
            "-S" => self.line.last_step = self.line.last_step.min(LastStep::Assembly),
            "-fsyntax-only" => self.line.last_step = self.line.last_step.min(LastStep::Checked),
            "-E" => self.line.last_step = LastStep::Preprocessed,
            "-P" => self.line.no_line_markers = true,
            "-dM" => self.line.list_macros = true,
            "-M" | "-MM" | "-MD" | "-MMD" => {
                self.line.dependencies.wanted = true;
                self.line.dependencies.system_headers = !flag.starts_with("-MM");
                if !flag.ends_with('D') {
                    self.line.last_step = LastStep::Preprocessed;
                    self.line.dependencies.only = true;
                }
            }
            "-MP" => self.line.dependencies.phony_targets = true,
            "-g0" | "-ggdb0" => self.set_debug_level(0),
            "-g1" | "-ggdb1" => self.set_debug_level(1),
            "-g" | "-g2" | "-g3" | "-ggdb" | "-ggdb2" | "-ggdb3" => self.set_debug_level(2),
            "-gdwarf" | "-gdwarf-2" | "-gdwarf-3" | "-gdwarf-4" | "-gdwarf-5" => {
                if !self.line.settings.encoder.options.line_tables {
                    self.set_debug_level(2);
                }
                self.line.settings.encoder.dwarf_version = flag
                    .strip_prefix("-gdwarf-")
                    .and_then(|version| version.parse().ok());
            }
            "-gz" | "-gz=zlib" | "-gz=zlib-gnu" | "-gz=none" => {
                let compress = format!(
                    "--compress-debug-sections={}",
                    flag.strip_prefix("-gz=").unwrap_or("zlib")
                );
                self.take_assembler_flag(compress.clone());
                self.line.link.flags.push(compress);
            }
            "-fstack-usage" => self.line.reports_stack_usage = true,
            "-save-temps" | "--save-temps" | "-save-temps=obj" => {
                self.line.kept_temporaries = Some(Beside::Output)
            }
            "-save-temps=cwd" => self.line.kept_temporaries = Some(Beside::CurrentFolder),
            "-v" => self.line.verbose = true,
            "-ftime-report" => self.line.settings.reports_time = true,
            "-fdiagnostics-color" | "-fdiagnostics-color=always" => self.line.colour = Some(true),
            "-fno-diagnostics-color" | "-fdiagnostics-color=never" => {
                self.line.colour = Some(false)
            }
            "--help" => self.line.query = Some(Query::Help),
            "--version" => self.line.query = Some(Query::Version),
            "-dumpversion" | "-dumpfullversion" => self.line.query = Some(Query::VersionNumber),
            "-dumpmachine" | "-print-multiarch" => self.line.query = Some(Query::Machine),
            "-print-sysroot" => self.line.query = Some(Query::Sysroot),
            "-print-search-dirs" => self.line.query = Some(Query::SearchDirs),
            "-print-libgcc-file-name" => self.line.query = Some(Query::FileName("libgcc.a".into())),
            _ => return false,
        }
        true
    }

    /// The flags that choose the dialect of C and its warnings.
    fn take_language_flag(&mut self, flag: &str) -> bool {
        let front = &mut self.line.settings.front;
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
            "-fexceptions" | "-fno-exceptions" => front.exceptions = flag == "-fexceptions",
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
                self.line.link.pthread = true;
            }
            _ => return false,
        }
        true
    }

    /// The flags that shape the code.
    fn take_code_flag(&mut self, flag: &str) -> bool {
        let front = &mut self.line.settings.front;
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
            "-mabi=lp64" | "-mabi=lp64d" => front.soft_float_abi = flag == "-mabi=lp64",
            "-mstrict-align" | "-mno-strict-align" => {
                front.misaligned_access = flag == "-mno-strict-align"
            }
            "-ffunction-sections" | "-fno-function-sections" => {
                self.line.settings.encoder.options.function_sections = !flag.starts_with("-fno-")
            }
            "-fdata-sections" | "-fno-data-sections" => {
                self.line.settings.encoder.options.data_sections = !flag.starts_with("-fno-")
            }
            "-funwind-tables" | "-fno-unwind-tables" => {
                self.wants_unwind_tables = !flag.starts_with("-fno-")
            }
            "-fintegrated-as" | "-fno-integrated-as" => {
                self.line.settings.encoder.uses_assembler = flag == "-fno-integrated-as"
            }
            "-fasynchronous-unwind-tables" => self.asynchronous_tables = Some(true),
            "-fno-asynchronous-unwind-tables" => self.asynchronous_tables = Some(false),
            _ if let Some(model) = flag
                .strip_prefix("-ftls-model=")
                .and_then(vouch_front::tls_model_named) =>
            {
                front.tls_model = model
            }
            _ if let Some(Ok(limit)) = flag.strip_prefix("-msmall-data-limit=").map(str::parse) => {
                self.line.settings.encoder.options.small_data_limit = limit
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
        let link = &mut self.line.link;
        match flag {
            "-static" | "--static" => link.is_static = true,
            "-static-pie" => {
                link.is_static = true;
                link.static_pie = true;
            }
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

    /// The flags that are known by a prefix, and those that need no action.
    fn take_other(&mut self, flag: &str) -> Result<(), Error> {
        let after = |prefix: &str| flag.strip_prefix(prefix);
        let list = |items: &str| items.split(',').map(String::from).collect::<Vec<_>>();
        if let Some(level) = after("-O") {
            self.line.settings.level = level.parse::<Level>()?;
            if std::mem::replace(&mut self.is_fast, level == "fast") != self.is_fast {
                self.line
                    .settings
                    .front
                    .function
                    .set_fast_math(self.is_fast);
            }
        } else if flag == "-fno-tree-dse" {
            self.take_other("-fno-dse")?;
        } else if let Some(pass) = Pass::switched_off_by(flag) {
            self.line.settings.switched_off.push(pass);
        } else if let Some(runs) = after(crate::Swap::FLAG) {
            self.line.settings.swaps.push(crate::Swap::parse(runs)?);
        } else if let Some(name) = after("-std=").or(after("--std=")) {
            self.line.settings.set_standard(name)?;
        } else if let Some(Ok(visibility)) = after("-fvisibility=").map(str::parse) {
            self.line.settings.front.visibility = Some(visibility);
        } else if let Some(items) = after("-Wl,") {
            self.line
                .inputs
                .extend(list(items).into_iter().map(Input::LinkerFlag));
        } else if let Some(items) = after("-Wa,") {
            list(items)
                .into_iter()
                .for_each(|flag| self.take_assembler_flag(flag));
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
            self.line
                .settings
                .front
                .warning_rules
                .push(WarningRule::of_flag(rule));
        } else if let Some((kind @ ("-ffile" | "-fmacro" | "-fdebug"), map)) =
            flag.split_once("-prefix-map=")
        {
            let (old, new) = map
                .rsplit_once('=')
                .ok_or_else(|| usage(format!("'{flag}' needs OLD=NEW")))?;
            if kind != "-fdebug" {
                self.line
                    .settings
                    .front
                    .macro_prefixes
                    .push((old.into(), new.into()));
            }
            if kind != "-fmacro" {
                let prefixes = &mut self.line.settings.encoder.prefixes;
                prefixes.push((old.into(), new.into()));
            }
        } else if let Some(name) = after("-print-file-name=") {
            self.line.query = Some(Query::FileName(name.into()));
        } else if let Some(name) = after("-print-prog-name=") {
            self.line.query = Some(Query::ProgramName(name.into()));
        } else if let Some(name) = after("-march=") {
            self.line.settings.encoder.isa = Some(Isa::parse(name)?);
        } else if let Some(name) = after("-mcpu=") {
            self.core = Some(Isa::of_core(name)?);
        } else if flag == "-mrelax" || flag == "-mno-relax" || flag.starts_with("-misa-spec=") {
            self.take_assembler_flag(flag.into());
        } else if !ignored::is_harmless(flag) {
            let only_abi = after("-mabi=").map_or("", |_| ": the ABIs are lp64d and lp64");
            return Err(usage(format!(
                "unsupported command-line option '{flag}'{only_abi}"
            )));
        }
        Ok(())
    }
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
