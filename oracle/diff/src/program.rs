//! A program as the compilers get it: one file or several, and the IR of each.

use crate::{Behaviour, Bundle};
use std::io::Write;
use vouch_driver::{
    Error, Pipeline, Scratch, Settings, Source, Translated, Unobserved, catch_panic,
};
use vouch_interp::{Execution, Options, Placement};
use vouch_ir::{Definition, Module};

/// What errors and blame call the interpreter.
pub const INTERPRETER: &str = "interpreter";

/// The translation units of a program.
#[derive(Default)]
pub struct Program {
    /// There is at least one, unless the program is a bundle of headers.
    pub units: Vec<Unit>,
    /// Where the files are, if they had to be written; and how their paths begin, there and in messages.
    copies: Option<(Scratch, [String; 2])>,
}

/// One file that is compiled.
pub struct Unit {
    /// Its text.
    pub source: Source,
    /// Whether the reference compiles it in every build.
    pub by_reference: bool,
}

impl Program {
    /// The source where it stands, or the files of a [`Bundle`] in a folder of their own.
    pub fn of(source: &Source) -> Result<Program, Error> {
        let Some(Bundle(parts)) = Bundle::parse(&source.bytes).filter(|_| !source.is_ir) else {
            let unit = Unit {
                source: source.clone(),
                by_reference: false,
            };
            return Ok(Program {
                units: vec![unit],
                copies: None,
            });
        };
        let folder = Scratch::new()?;
        let mut units = Vec::new();
        for part in parts {
            let path = folder.path().join(&part.name);
            if path.exists() {
                return Err(Error::Invalid(format!(
                    "{}: it has two files called {}",
                    source.name(),
                    part.name
                )));
            }
            let file = Source::of_c(path, part.text.clone());
            write(&file)?;
            units.extend(part.is_unit().then_some(Unit {
                source: file,
                by_reference: part.by_reference,
            }));
        }
        let written = format!("{}/", folder.path().display());
        Ok(Program {
            units,
            copies: Some((folder, [written, String::new()])),
        })
    }

    /// The same for a source that need not be on the disk, where another compiler must find it.
    pub fn saved(source: &Source) -> Result<Program, Error> {
        let mut program = Program::of(source)?;
        if program.copies.is_none() {
            let folder = Scratch::new()?;
            let extension = if source.is_ir {
                vouch_ir::text::EXTENSION
            } else {
                "c"
            };
            let copy = &mut program.units[0].source;
            copy.path = folder.path().join("program").with_extension(extension);
            write(copy)?;
            program.copies = Some((folder, [copy.name(), source.name()]));
        }
        Ok(program)
    }

    /// Whether it is IR text.
    pub fn is_ir(&self) -> bool {
        self.units.iter().any(|unit| unit.source.is_ir)
    }

    /// Whether the builds under test have a part from the reference.
    pub fn is_mixed(&self) -> bool {
        self.units.iter().any(|unit| unit.by_reference)
    }

    /// The message, with the program's own names in place of those of the copies that were written.
    pub fn as_written(&self, message: &str) -> String {
        match &self.copies {
            Some((_, [written, own])) => message.replace(written, own),
            None => message.into(),
        }
    }

    /// The front end's IR, verified, with the warnings and the headers of all the units.
    pub fn translate(&self, settings: &Settings) -> Result<Translated<Modules>, Error> {
        let mut all = Translated {
            result: Modules::default(),
            warnings: Vec::new(),
            headers: Vec::new(),
        };
        for unit in &self.units {
            let translated = unit.source.translate_verified(settings)?;
            let modules = match unit.by_reference {
                true => &mut all.result.of_reference,
                false => &mut all.result.tested,
            };
            modules.push(translated.result);
            all.warnings.extend(translated.warnings);
            all.headers.extend(translated.headers);
        }
        Ok(all)
    }
}

fn write(source: &Source) -> Result<(), Error> {
    let written =
        std::fs::File::create_new(&source.path).and_then(|mut file| file.write_all(&source.bytes));
    written.map_err(|cause| Error::io(&source.path, cause))
}

/// The IR of a whole program.
#[derive(Clone, Debug, Default)]
pub struct Modules {
    /// Of the units that the compiler under test builds.
    pub tested: Vec<Module>,
    /// Of the others, which go through no pass.
    pub of_reference: Vec<Module>,
}

impl Modules {
    /// Those of both kinds.
    pub fn iter(&self) -> impl Iterator<Item = &Module> {
        self.tested.iter().chain(&self.of_reference)
    }

    /// Whether there is anything to run.
    pub fn has_main(&self) -> bool {
        self.iter().any(|module| {
            let main = module.globals.find("main");
            main.is_some_and(|main| {
                module.globals.symbols[main].definition != Definition::ExternalFunction
            })
        })
    }

    /// What the passes make of them.
    pub fn through(mut self, pipeline: &Pipeline) -> Result<Modules, Error> {
        for module in &mut self.tested {
            pipeline.run(module, &Unobserved)?;
        }
        Ok(self)
    }

    /// Their run in the interpreter, whose panic is an internal error.
    pub fn interpret(&self, options: &Options) -> Result<Execution, Error> {
        let modules = Vec::from_iter(self.iter());
        catch_panic(INTERPRETER, "the program", || {
            vouch_interp::run(&modules, options)
        })
    }

    /// Whether the program, which did as `usual` with these options, does otherwise when its objects lie
    /// elsewhere. Then no two builds need agree.
    pub fn depends_on_addresses(&self, options: &Options, usual: &Behaviour) -> bool {
        [Placement::LeastAligned, Placement::PageAligned]
            .into_iter()
            .any(|placement| {
                let moved = self.interpret(&Options {
                    placement,
                    ..options.clone()
                });
                let moved = moved.ok().as_ref().and_then(Behaviour::interpreted);
                moved.is_some_and(|moved| !moved.agrees_with(usual))
            })
    }
}
