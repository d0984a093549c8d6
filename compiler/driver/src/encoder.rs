//! Makes the object file of a module that has been through every other pass, or its assembly text.

use crate::gcc::isa::Isa;
use crate::timing::run_phase;
use crate::{AssemblyOptions, Error, Pass, Scratch, Tool, map_largest_first};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use vouch_ir::{Definition, Global, Globals, Module};
use vouch_riscv::emit::object::{self, Code};
use vouch_riscv::emit::text::Printer;
use vouch_riscv::emit::{Description, is_common};

/// What errors call the printing of assembly, and what is blamed where even the objects are right.
pub const ASSEMBLY: &str = "assembly";

/// gcc's choice.
const DEFAULT_DWARF_VERSION: u8 = 5;

/// Runs a tool, in or beside this scratch folder.
pub type RunTool = fn(Command, &Path) -> Result<(), Error>;

/// How objects are made. The default is our own encoder, for RV64GC.
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    /// What shapes the code and the sections.
    pub options: AssemblyOptions,
    /// GNU `as` makes every object, and not only those of files with assembly text.
    pub uses_assembler: bool,
    /// The build writes assembly text, so an object serves only to check that.
    pub is_for_text: bool,
    /// What runs the assembler, in the place of a plain child process that shares our standard error.
    pub run_assembler: Option<RunTool>,
    /// From `-march` or `-mcpu`.
    pub(crate) isa: Option<Isa>,
    /// The ABI of the user's own assembly is LP64.
    pub(crate) soft_float_abi: bool,
    /// From `-B`.
    pub(crate) tool_prefixes: Vec<PathBuf>,
    /// From `-gdwarf-N`.
    pub(crate) dwarf_version: Option<u8>,
    /// The old and the new beginnings of paths in line tables. The last that fits counts.
    pub(crate) prefixes: Vec<(String, String)>,
    /// Those that only the assembler can honour.
    pub(crate) assembler_flags: Vec<String>,
    /// For `.include` and `.incbin`.
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) verbose: bool,
}

impl Encoder {
    /// The module's assembly text. It fails only if the printer panics.
    pub fn assembly(&self, module: &Module) -> Result<String, Error> {
        let printer = Printer::of_module(module, self.options);
        let print = |function| {
            run_phase(ASSEMBLY, module.name_of(function), || {
                printer.function(function)
            })
        };
        // This makes the text mean the same whatever flags the assembler is given later.
        let isa = self.isa_for(&module.globals);
        let is_named = self.isa.is_some() || module.globals.extensions != Default::default();
        let mut text = match is_named {
            true => format!("\t.attribute\tarch,\"{}\"\n", self.assembler_isa(&isa)),
            false => String::new(),
        };
        text += &run_phase(ASSEMBLY, "the data", || printer.module(module))?;
        let printed = map_largest_first(module.emitted_functions(), |it| it.inst_count(), print);
        let printed = printed.into_iter().collect::<Result<Vec<_>, _>>()?;
        text.extend(printed.iter().map(|(text, _)| text.as_str()));
        if module.debug.is_some() && self.options.line_tables {
            let coverages = printed.iter().filter_map(|(_, coverage)| coverage.as_ref());
            let functions = Vec::from_iter(module.emitted_functions().zip(coverages));
            let print = |description: &Description| {
                run_phase(ASSEMBLY, "the debug sections", || {
                    printer.debug_sections(module, &functions, description)
                })
            };
            text += &self
                .described(module, print)?
                .map_err(|error| Error::internal(ASSEMBLY, error.to_string()))?;
        }
        Ok(text)
    }

    fn isa_for(&self, globals: &Globals) -> Isa {
        self.isa
            .clone()
            .unwrap_or_default()
            .with(globals.extensions)
    }

    /// The ISA string for the assembler. A profile must serve with one that is too old for some of it,
    /// which then refuses only those instructions.
    fn assembler_isa(&self, isa: &Isa) -> String {
        let whole = isa.for_assembler(true);
        let is_refused = || {
            let mut command = Tool::AS.command_under(&self.tool_prefixes).ok()?;
            command.args([
                &format!("-march={whole}"),
                "-mabi=lp64",
                "-o",
                "/dev/null",
                "/dev/null",
            ]);
            Some(!command.output().ok()?.status.success())
        };
        if isa.is_recent() && is_refused() == Some(true) {
            isa.for_assembler(false)
        } else {
            whole
        }
    }

    /// Gives `write` what the debug tables say of how the module was made.
    fn described<T>(
        &self,
        module: &Module,
        write: impl FnOnce(&Description) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut folder = String::new();
        let mut files = Vec::new();
        if self.options.line_tables {
            let current = std::env::current_dir().map_err(|cause| Error::io(".", cause))?;
            folder = self.with_new_prefix(&current.to_string_lossy());
            files.extend(module.files.iter().map(|name| self.with_new_prefix(name)));
        }
        let dwarf_version = self.dwarf_version.unwrap_or(DEFAULT_DWARF_VERSION).into();
        write(&Description {
            dwarf_version,
            folder: &folder,
            files: &files,
        })
    }

    /// The module's object. The assembler's messages name it after the `source`.
    pub(crate) fn object(&self, module: &Module, source: &Path) -> Result<Vec<u8>, Error> {
        check_aliases(&module.globals)?;
        let is_ours = !self.uses_assembler
            && !self.is_for_text
            && self.assembler_flags.is_empty()
            && !module.has_assembly_text();
        if let Some(isa) = self
            .isa_for(&module.globals)
            .attribute()
            .filter(|_| is_ours)
        {
            return self.encode(module, &isa);
        }
        let soft_float_abi = module.globals.soft_float_abi;
        let encoder = Encoder {
            soft_float_abi,
            ..self.clone()
        };
        encoder.assemble(source, self.assembly(module)?.as_bytes(), false)
    }

    fn encode(&self, module: &Module, isa: &str) -> Result<Vec<u8>, Error> {
        let phase = Pass::ENCODE.name;
        let encode = |function| {
            run_phase(phase, module.name_of(function), || {
                Code::new(function, &module.globals, self.options)
            })
        };
        let functions = map_largest_first(module.emitted_functions(), |it| it.inst_count(), encode);
        let functions = functions.into_iter().collect::<Result<Vec<_>, _>>()?;
        let write = |description: &Description| {
            run_phase(phase, "the object", || {
                object::write(module, &functions, self.options, isa, description)
            })
        };
        self.described(module, write)?
            .map_err(|error| Error::internal(phase, error.to_string()))
    }

    fn with_new_prefix(&self, path: &str) -> String {
        let replace =
            |(old, new): &(String, String)| Some(format!("{new}{}", path.strip_prefix(old)?));
        self.prefixes
            .iter()
            .rev()
            .find_map(replace)
            .unwrap_or_else(|| path.into())
    }

    /// The object that GNU `as` makes of the text, which came from `source`. `is_written` says that it
    /// is the user's own, and not our printer's.
    pub(crate) fn assemble(
        &self,
        source: &Path,
        text: &[u8],
        is_written: bool,
    ) -> Result<Vec<u8>, Error> {
        let scratch = Scratch::new()?;
        // The assembler's messages name this file, so it is named after the source.
        let name = Path::new(source.file_name().unwrap_or("source".as_ref()));
        let assembly = scratch.path().join(name.with_extension("s"));
        fs::write(&assembly, text).map_err(|cause| Error::io(&assembly, cause))?;
        self.assemble_file(&assembly, &scratch, is_written)
    }

    /// As [`Self::assemble`], of text that is in a file.
    pub(crate) fn assemble_file(
        &self,
        assembly: &Path,
        scratch: &Scratch,
        is_written: bool,
    ) -> Result<Vec<u8>, Error> {
        let object = scratch.path().join("assembled.o");
        let mut command = Tool::AS.command_under(&self.tool_prefixes)?;
        let isa = self
            .isa
            .as_ref()
            .map_or("rv64gc".into(), |isa| self.assembler_isa(isa));
        let abi = if self.soft_float_abi {
            "-mabi=lp64"
        } else {
            "-mabi=lp64d"
        };
        command
            .args(["-fpic", &format!("-march={isa}"), abi, "-o"])
            .args([&object, assembly]);
        command.args((!self.options.relax).then_some("-mno-relax"));
        for (old, new) in &self.prefixes {
            command.arg(format!("--debug-prefix-map={old}={new}"));
        }
        command.args(&self.assembler_flags);
        for dir in &self.include_dirs {
            command.arg("-I").arg(dir);
        }
        if self.options.line_tables {
            let version = self
                .dwarf_version
                .or(is_written.then_some(DEFAULT_DWARF_VERSION));
            command.args(version.map(|version| format!("--gdwarf-{version}")));
        }
        match self.run_assembler {
            Some(run) => run(command, scratch.path())?,
            None => Tool::AS.run(command, self.verbose)?,
        }
        fs::read(&object).map_err(|cause| Error::io(&object, cause))
    }
}

/// IR text may have an alias of a common symbol, which ELF cannot express.
fn check_aliases(globals: &Globals) -> Result<(), Error> {
    let is_of_common = |global: &&Global| match global.definition {
        Definition::Alias(target) => is_common(&globals.symbols[target]),
        _ => false,
    };
    match globals.symbols.values().find(is_of_common) {
        Some(alias) => Err(Error::Invalid(format!(
            "'{}' is an alias of a common symbol, which has no place in this object",
            alias.name
        ))),
        None => Ok(()),
    }
}
