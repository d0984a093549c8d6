//! From a file of C or IR text to a module.

use crate::timing::run_phase;
use crate::{Error, Settings, catch_panic};
use std::io::Read;
use std::path::{Path, PathBuf};
use vouch_front::limits::SOURCE_BYTES;
use vouch_front::{Dependency, Diagnostic, Disk, FileSystem, Listing, Output};
use vouch_ir::{Function, Inst, Module, Op, Protector, Stage};
use vouch_riscv::target::asm_fits;
use vouch_riscv::target::limits;

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// What errors and blame call all that comes before the first pass.
pub const FRONT_END: &str = "front-end";

/// A file of C or IR text, in memory.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call it, and where its own headers are looked for. No file need be there.
    pub path: PathBuf,
    /// The contents, in no particular encoding.
    pub bytes: Vec<u8>,
    /// Whether it is IR text rather than C.
    pub is_ir: bool,
}

/// What the front end made of a source.
#[derive(Clone, Debug)]
pub struct Translated<T> {
    /// The module, or the preprocessed text.
    pub result: T,
    /// They have not been shown.
    pub warnings: Vec<Diagnostic>,
    /// The files that were included.
    pub headers: Vec<Dependency>,
}

impl Source {
    /// C that is in no file.
    pub fn of_c(name: impl Into<PathBuf>, text: impl Into<Vec<u8>>) -> Source {
        Source {
            path: name.into(),
            bytes: text.into(),
            is_ir: false,
        }
    }

    /// Reads a file, or standard input for `-`. A name that ends in `.vir` is IR text, and any
    /// other is C. It fails on one that is larger than the front end's limit.
    pub fn read(path: &Path) -> Result<Source, Error> {
        let read = if path == Path::new(STANDARD_STREAM) {
            let mut bytes = Vec::new();
            let most = SOURCE_BYTES as u64 + 1;
            let read = std::io::stdin().take(most).read_to_end(&mut bytes);
            read.map(|_| bytes)
        } else {
            Disk.read(path)
        };
        let bytes = read.map_err(|cause| Error::io(path, cause))?;
        if bytes.len() > SOURCE_BYTES {
            return Err(Error::Invalid(format!(
                "{}: it is larger than {} MiB",
                path.display(),
                SOURCE_BYTES >> 20
            )));
        }
        Ok(Source {
            path: path.into(),
            bytes,
            is_ir: path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case(vouch_ir::text::EXTENSION)),
        })
    }

    /// As [`Source::read`], but a file that is plainly neither C nor IR text is refused by its kind.
    pub fn read_program(path: &Path) -> Result<Source, Error> {
        let source = Source::read(path)?;
        match crate::kinds::other_kind(path, &source.bytes) {
            Some(kind) => Err(Error::Usage(format!(
                "{} is {kind}; this command reads only C and IR text (.vir)",
                source.name()
            ))),
            None => Ok(source),
        }
    }

    /// The name that messages use.
    pub fn name(&self) -> String {
        if self.path == Path::new(STANDARD_STREAM) {
            "<stdin>".into()
        } else {
            self.path.to_string_lossy().into()
        }
    }

    /// Makes the module, and refuses one that the back end could not express. IR text is verified.
    /// The front end's IR is not: see [`Source::translate_verified`].
    pub fn translate(&self, settings: &Settings) -> Result<Translated<Module>, Error> {
        let translated = if self.is_ir {
            Translated {
                result: self.parse_ir(&settings.front)?,
                warnings: Vec::new(),
                headers: Vec::new(),
            }
        } else {
            self.run_front_end(settings, |name, options| {
                vouch_front::compile(name, &self.bytes, options, &Disk)
            })?
        };
        self.check_inline_assembly(&translated.result)?;
        limits::check(&translated.result)
            .map_err(|excess| Error::Invalid(format!("{}: {excess}", self.name())))?;
        Ok(translated)
    }

    /// As [`Source::translate`], but ill-formed IR from the front end is an internal error.
    pub fn translate_verified(&self, settings: &Settings) -> Result<Translated<Module>, Error> {
        let translated = self.translate(settings)?;
        if !self.is_ir {
            let ill_formed = |error| Error::internal(FRONT_END, format!("ill-formed IR: {error}"));
            vouch_ir::verify::module(&translated.result).map_err(ill_formed)?;
        }
        Ok(translated)
    }

    /// What `-E` prints.
    pub fn preprocess(
        &self,
        settings: &Settings,
        listing: Listing,
    ) -> Result<Translated<Vec<u8>>, Error> {
        self.run_front_end(settings, |name, options| {
            vouch_front::preprocess(name, &self.bytes, options, &Disk, listing)
        })
    }

    /// The headers that it includes, as far as it can be preprocessed.
    pub fn headers(&self, settings: &Settings) -> Vec<PathBuf> {
        let name = self.name();
        let options = settings.front_options();
        let list = || {
            vouch_front::preprocess(&name, &self.bytes, &options, &Disk, Listing::Plain)
                .dependencies
        };
        catch_panic(FRONT_END, &name, list)
            .into_iter()
            .flatten()
            .map(|header| header.path)
            .collect()
    }

    fn parse_ir(&self, options: &vouch_front::Options) -> Result<Module, Error> {
        let name = self.name();
        let mut module = vouch_ir::text::parse_module(&self.bytes)
            .map_err(|error| Error::Invalid(format!("{name}:{error}")))?;
        options.apply_to(&mut module.globals);
        for global in module
            .globals
            .symbols
            .values_mut()
            .filter(|global| global.thread_local)
        {
            global.tls_model = global.tls_model.max(options.tls_model);
        }
        for function in &mut module.functions {
            options.function.apply_to(function);
        }
        let is_too_late =
            |function: &Function| function.stage != Stage::Generic && !function.has_canary();
        if options.function.stack_protector != Protector::Off
            && module.functions.iter().any(is_too_late)
        {
            return Err(Error::Usage(format!(
                "{name}: the stack protector cannot be added to machine code"
            )));
        }
        vouch_front::declare_protector(&mut module);
        vouch_ir::verify::module(&module)
            .map_err(|error| Error::Invalid(format!("{name}: {error}")))?;
        Ok(module)
    }

    /// A pass cannot fail, so what no allocation of registers could satisfy is refused here.
    fn check_inline_assembly(&self, module: &Module) -> Result<(), Error> {
        let target = vouch_ir::Target::of(&module.globals);
        for function in module
            .functions
            .iter()
            .filter(|function| !function.asms.is_empty())
        {
            let is_impossible = |inst: &&Inst| matches!(inst.op, Op::Asm(asm) if !asm_fits(&function.asms[asm], &target));
            if let Some(Inst { loc, .. }) = function.insts().find(is_impossible) {
                let file = module
                    .files
                    .get(usize::from(loc.file))
                    .cloned()
                    .unwrap_or_else(|| self.name());
                return Err(Error::Invalid(format!(
                    "{file}:{}: 'asm' needs more registers than there are",
                    loc.line
                )));
            }
        }
        Ok(())
    }

    fn run_front_end<T>(
        &self,
        settings: &Settings,
        run: impl FnOnce(&str, &vouch_front::Options) -> Output<T>,
    ) -> Result<Translated<T>, Error> {
        let name = self.name();
        let options = settings.front_options();
        let Output {
            result,
            diagnostics,
            dependencies,
            lacks_header,
        } = run_phase(FRONT_END, &name, || run(&name, &options))?;

        match result {
            Some(result) => Ok(Translated {
                result,
                warnings: diagnostics,
                headers: dependencies,
            }),
            None if lacks_header && settings.sysroot.lacks_libc() => {
                Err(Error::MissingLibc(diagnostics))
            }
            None => Err(Error::InvalidC(diagnostics)),
        }
    }
}
