//! From a file of C or IR text to a module.

use crate::timing::run_phase;
use crate::{Editor, Error, Level, Pass, Pipeline, Sysroot, catch_panic, search_path};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use vouch_front::limits::SOURCE_BYTES;
use vouch_front::{Dependency, Diagnostic, Disk, Listing, Output};
use vouch_ir::{Inst, Module, Op};
use vouch_riscv::regalloc::asm_fits;
use vouch_riscv::target::limits;

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// What errors and blame call all that comes before the first pass.
pub const FRONT_END: &str = "front-end";

/// How C is read and compiled.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Without what follows from the other fields and the environment. Its `libc_dirs` are searched after the sysroot's.
    pub front: vouch_front::Options,
    pub sysroot: Sysroot,
    pub level: Level,
    pub reports_time: bool,
    pub switched_off: Vec<&'static Pass>,
    /// What alters the passes' output in each pipeline that is made from these settings. No flag of gcc's sets it.
    pub editor: Option<Arc<dyn Editor>>,
}

impl Settings {
    pub fn pipeline(&self) -> Pipeline {
        self.pipeline_at(self.level)
    }

    pub fn pipeline_at(&self, level: Level) -> Pipeline {
        let mut pipeline = Pipeline::new(level);
        pipeline
            .passes
            .retain(|pass| !self.switched_off.contains(pass));
        pipeline.editor = self.editor.clone();
        pipeline
    }

    pub fn set_standard(&mut self, name: &str) -> Result<(), Error> {
        let unknown = || {
            format!(
                "'-std={name}' is not supported; the standards are c89 to c2x and gnu89 to gnu2x"
            )
        };
        self.front
            .set_standard(name)
            .then_some(())
            .ok_or_else(|| Error::Usage(unknown()))
    }

    pub(crate) fn front_options(&self) -> vouch_front::Options {
        let mut options = self.front.clone();
        search_path::complete(&mut options, &self.sysroot);
        options.optimize = self.level != Level::O0;
        options.optimize_size = self.level == Level::Size;
        let now = || {
            SystemTime::UNIX_EPOCH
                .elapsed()
                .map_or(0, |elapsed| elapsed.as_secs())
        };
        options.timestamp = std::env::var("SOURCE_DATE_EPOCH")
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_else(now);
        options
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub is_ir: bool,
}

#[derive(Clone, Debug)]
pub struct Translated<T> {
    pub result: T,
    pub warnings: Vec<Diagnostic>,
    pub headers: Vec<Dependency>,
}

impl Source {
    /// A name that ends in `.vir` is IR text, and any other is C.
    pub fn read(path: &Path) -> Result<Source, Error> {
        let mut bytes = Vec::new();
        let most = SOURCE_BYTES as u64 + 1;
        let read = match path == Path::new(STANDARD_STREAM) {
            true => std::io::stdin().take(most).read_to_end(&mut bytes),
            false => {
                std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes))
            }
        };
        read.map_err(|cause| Error::io(path, cause))?;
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

    pub fn name(&self) -> String {
        if self.path == Path::new(STANDARD_STREAM) {
            "<stdin>".into()
        } else {
            self.path.to_string_lossy().into()
        }
    }

    /// IR text is verified. The front end's IR is not: see [`Source::translate_verified`].
    pub fn translate(&self, settings: &Settings) -> Result<Translated<Module>, Error> {
        let translated = match self.is_ir {
            true => Translated {
                result: self.parse_ir(&settings.front)?,
                warnings: Vec::new(),
                headers: Vec::new(),
            },
            false => self.run_front_end(settings, |name, options| {
                vouch_front::compile(name, &self.bytes, options, &Disk)
            })?,
        };
        self.check_inline_assembly(&translated.result)?;
        limits::check(&translated.result)
            .map_err(|excess| Error::Invalid(format!("{}: {excess}", self.name())))?;
        Ok(translated)
    }

    pub fn translate_verified(&self, settings: &Settings) -> Result<Translated<Module>, Error> {
        let translated = self.translate(settings)?;
        if !self.is_ir {
            let ill_formed = |error| Error::internal(FRONT_END, format!("ill-formed IR: {error}"));
            vouch_ir::verify::module(&translated.result).map_err(ill_formed)?;
        }
        Ok(translated)
    }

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
        let list = || {
            vouch_front::preprocess(
                &name,
                &self.bytes,
                &settings.front_options(),
                &Disk,
                Listing::Plain,
            )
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
        vouch_ir::verify::module(&module)
            .map_err(|error| Error::Invalid(format!("{name}: {error}")))?;
        Ok(module)
    }

    /// A pass cannot fail, so what no allocation of registers could satisfy is refused here.
    fn check_inline_assembly(&self, module: &Module) -> Result<(), Error> {
        for function in module
            .functions
            .iter()
            .filter(|function| !function.asms.is_empty())
        {
            let is_impossible =
                |inst: &&Inst| matches!(inst.op, Op::Asm(asm) if !asm_fits(&function.asms[asm]));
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
        } = run_phase(FRONT_END, &name, || run(&name, &options))?;
        let lacks_header = diagnostics
            .iter()
            .any(|diagnostic| diagnostic.message.contains("No such file"));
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
