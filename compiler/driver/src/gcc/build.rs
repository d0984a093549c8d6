//! Takes each input as far as the command line asks, and links.

use super::command_line::{Beside, CommandLine, Input, Language, LastStep};
use super::{auxiliary, link_command, make};
use crate::{
    Error, Level, Outputs, Pipeline, STANDARD_STREAM, Scratch, Settings, Source, Tool, Translated,
    print_diagnostics, print_message,
};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use vouch_front::{Diagnostic, Listing, Severity, forbidden_calls};
use vouch_ir::Module;

/// Takes a module through a pipeline, with or without proof. The last argument is its file's name.
/// It gives the object, if it has made that too. An error stops the build.
pub type RunPasses<'a, E> =
    dyn FnMut(&mut Module, &Pipeline, &str) -> Result<Option<Vec<u8>>, E> + 'a;

pub(super) fn build<E: From<Error>>(
    line: &CommandLine,
    run_passes: &mut RunPasses<E>,
) -> Result<(), E> {
    let mut build = Build {
        line,
        inputs: input_files(line)?,
        scratch: None,
        outputs: Outputs::default(),
        rules: String::new(),
        listing: Vec::new(),
        errors: Vec::new(),
    };
    let mut linker_inputs = Vec::<OsString>::new();
    for (index, input) in line.inputs.iter().enumerate() {
        match input {
            Input::Source(path, language) => match build.source(index, path, *language, run_passes)
            {
                Ok(object) => linker_inputs.extend(object.map(Into::into)),
                Err(error) => {
                    print_diagnostics(&build.errors);
                    return Err(error);
                }
            },
            Input::LinkerFile(path) => linker_inputs.push(path.into()),
            Input::LinkerFlag(flag) => linker_inputs.push(flag.into()),
        }
    }
    if !build.errors.is_empty() {
        return Err(Error::InvalidC(build.errors).into());
    }
    Ok(build.finish(&linker_inputs)?)
}

/// All the files that the command line names to be read.
fn input_files(line: &CommandLine) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let mut sources = 0;
    for input in &line.inputs {
        match input {
            Input::Source(path, _) => {
                files.push(path.clone());
                sources += 1;
            }
            Input::LinkerFile(path) => {
                path.metadata().map_err(|cause| Error::io(path, cause))?;
                files.push(path.clone());
                if line.last_step != LastStep::Linked {
                    print_message(format_args!(
                        "{}: warning: unused, because nothing is linked",
                        path.display()
                    ));
                }
            }
            Input::LinkerFlag(_) => {}
        }
    }
    if files.is_empty() && (line.last_step != LastStep::Linked || line.inputs.is_empty()) {
        return Err(Error::Usage("no input files".into()));
    }
    if sources > 1
        && line.output.is_some()
        && !matches!(line.last_step, LastStep::Linked | LastStep::Checked)
    {
        return Err(Error::Usage(
            "cannot specify '-o' with '-c', '-S' or '-E' with multiple files".into(),
        ));
    }
    files.extend(
        line.response_files
            .iter()
            .chain(&line.link.scripts)
            .cloned(),
    );
    files.extend(named_archives(line));
    Ok(files)
}

/// The files that `-l` may find through `-L`. A shared library is left out, since one may be linked
/// from its archive.
fn named_archives(line: &CommandLine) -> Vec<PathBuf> {
    let names = line.inputs.windows(2).filter_map(|pair| match pair {
        [Input::LinkerFlag(flag), Input::LinkerFlag(name)] if flag == "-l" => Some(
            name.strip_prefix(':')
                .map_or_else(|| format!("lib{name}.a"), String::from),
        ),
        _ => None,
    });
    names
        .flat_map(|name| {
            line.link
                .library_dirs
                .iter()
                .map(move |dir| dir.join(&name))
        })
        .collect()
}

/// A build under way.
struct Build<'a> {
    line: &'a CommandLine,
    /// The files that are read, headers among them. No output may replace one.
    inputs: Vec<PathBuf>,
    /// Made when the linker first needs it.
    scratch: Option<Scratch>,
    outputs: Outputs,
    /// The rules for make that all go to one place.
    rules: String,
    /// What `-E` prints.
    listing: Vec<u8>,
    /// Of the C files so far. After one fails the rest are still checked, so that one run reports
    /// them all.
    errors: Vec<Diagnostic>,
}

impl Build<'_> {
    /// Takes the input at this index as far as it goes. Returns its object, if that is to be
    /// linked.
    fn source<E: From<Error>>(
        &mut self,
        index: usize,
        path: &Path,
        language: Language,
        run_passes: &mut RunPasses<E>,
    ) -> Result<Option<PathBuf>, E> {
        let line = self.line;
        let source = Source {
            is_ir: language == Language::Ir,
            ..Source::read(path)?
        };
        let settings = settings_for(language, &line.settings);
        let is_text = matches!(line.last_step, LastStep::Preprocessed | LastStep::Assembly);
        let encoder = &settings.pipeline().encoder;
        let made = match (language, line.last_step) {
            (Language::Assembly | Language::Ir, LastStep::Preprocessed)
            | (Language::Assembly, LastStep::Checked | LastStep::Assembly) => return Ok(None),
            (Language::Assembly, _) if path.is_file() => {
                encoder.assemble_file(path, &Scratch::new()?, true)?
            }
            (Language::Assembly, _) => encoder.assemble(path, &source.bytes, true)?,
            (Language::AssemblyWithCpp, _) | (_, LastStep::Preprocessed) => {
                let text = self.accept(path, source.preprocess(&settings, line.listing())?);
                if is_text || line.last_step == LastStep::Checked {
                    text
                } else {
                    self.keep_temporary(path, "s", || Ok(text.clone()))?;
                    encoder.assemble(path, &text, true)?
                }
            }
            _ => match self.compile(&source, &settings, run_passes)? {
                Some(made) => made,
                None => return Ok(None),
            },
        };
        match line.last_step {
            LastStep::Preprocessed => self.listing.extend(made),
            LastStep::Checked => {}
            LastStep::Assembly => self.outputs.add(self.output_for(path, "s"), made),
            LastStep::Object => self.outputs.add(self.output_for(path, "o"), made),
            LastStep::Linked => {
                let object = self.keep_for_linker(index, path, &made)?;
                self.keep_temporary(path, "o", || Ok(made))?;
                return Ok(Some(object));
            }
        }
        Ok(None)
    }

    /// The object of C or IR text, or its assembly if that is asked for. There is none if the source
    /// is only to be checked, or if it or an earlier one has errors.
    fn compile<E: From<Error>>(
        &mut self,
        source: &Source,
        settings: &Settings,
        run_passes: &mut RunPasses<E>,
    ) -> Result<Option<Vec<u8>>, E> {
        let line = self.line;
        let mut module = match source.translate(settings) {
            Err(Error::InvalidC(diagnostics)) => {
                self.errors.extend(diagnostics);
                return Ok(None);
            }
            translated => self.accept(&source.path, translated?),
        };
        if line.last_step == LastStep::Checked || !self.errors.is_empty() {
            return Ok(None);
        }
        let mut pipeline = settings.pipeline();
        pipeline.encoder.is_for_text = line.last_step == LastStep::Assembly;
        let object = run_passes(&mut module, &pipeline, &source.name())?;
        let diagnostics = forbidden_calls(&module, &settings.front);
        if diagnostics.iter().any(|it| it.severity == Severity::Error) {
            self.errors.extend(diagnostics);
            return Ok(None);
        }
        print_diagnostics(&diagnostics);
        if line.reports_stack_usage {
            let name = auxiliary::name(line, &source.path, Beside::Output, "su");
            self.outputs
                .add(name, auxiliary::stack_usage(&module).into_bytes());
        }
        if !source.is_ir && !settings.front.preprocessed {
            self.keep_temporary(&source.path, "i", || {
                Ok(source
                    .preprocess(settings, Listing::WithLineMarkers)?
                    .result)
            })?;
        }
        if line.last_step != LastStep::Assembly {
            self.keep_temporary(&source.path, "s", || {
                Ok(pipeline.encoder.assembly(&module)?.into())
            })?;
        }
        Ok(Some(match object {
            _ if line.last_step == LastStep::Assembly => pipeline.encoder.assembly(&module)?.into(),
            Some(object) => object,
            None => pipeline.encode(&module, &source.name())?,
        }))
    }

    /// Makes one more output, if `-save-temps` asks for it.
    fn keep_temporary(
        &mut self,
        source: &Path,
        extension: &str,
        make: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<(), Error> {
        if let Some(place) = self.line.kept_temporaries {
            self.outputs.add(
                auxiliary::name(self.line, source, place, extension),
                make()?,
            );
        }
        Ok(())
    }

    /// Shows the warnings, and records the headers if make is to know them.
    fn accept<T>(&mut self, path: &Path, translated: Translated<T>) -> T {
        print_diagnostics(&translated.warnings);
        let options = &self.line.dependencies;
        if options.wanted {
            let target = if self.line.last_step == LastStep::Preprocessed {
                local_name(path, "o")
            } else {
                self.output_for(path, "o")
            };
            let rule = make::rule(options, &target, path, &translated.headers);
            if options.only || options.file.is_some() {
                self.rules += &rule;
            } else {
                self.outputs.add(
                    self.output_for(path, "d").with_extension("d"),
                    rule.into_bytes(),
                );
            }
        }
        self.inputs
            .extend(translated.headers.into_iter().map(|header| header.path));
        translated.result
    }

    fn output_for(&self, source: &Path, extension: &str) -> PathBuf {
        self.line
            .output
            .clone()
            .unwrap_or_else(|| local_name(source, extension))
    }

    /// Puts the object in the scratch folder. The linker's messages name the file, so it is named
    /// after the source.
    fn keep_for_linker(
        &mut self,
        index: usize,
        source: &Path,
        object: &[u8],
    ) -> Result<PathBuf, Error> {
        let scratch = self.scratch.take().map_or_else(Scratch::new, Ok)?;
        let name = format!("{index}-{}", local_name(source, "o").display());
        let path = self.scratch.insert(scratch).path().join(name);
        fs::write(&path, object).map_err(|cause| Error::io(&path, cause))?;
        Ok(path)
    }

    /// Links if need be, and writes all the outputs.
    fn finish(mut self, linker_inputs: &[OsString]) -> Result<(), Error> {
        let line = self.line;
        let output_or = |default: &str| line.output.clone().unwrap_or(default.into());
        if line.last_step == LastStep::Preprocessed && !line.dependencies.only {
            self.outputs.add(output_or(STANDARD_STREAM), self.listing);
        }
        if !self.rules.is_empty() {
            let file = line
                .dependencies
                .file
                .clone()
                .unwrap_or_else(|| output_or(STANDARD_STREAM));
            self.outputs.add(file, self.rules.into_bytes());
        }
        let inputs: Vec<&Path> = self.inputs.iter().map(PathBuf::as_path).collect();
        if line.last_step != LastStep::Linked {
            return self.outputs.publish(&inputs);
        }
        self.outputs
            .publish_with(&inputs, &output_or("a.out"), |output| {
                let command =
                    link_command(&line.link, &line.settings.sysroot, linker_inputs, output)?;
                Tool::LD.run(command, line.verbose)
            })
    }
}

fn settings_for(language: Language, settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.front.keeps_variables = settings.level == Level::O0;
    settings.front.assembler = language == Language::AssemblyWithCpp;
    settings.front.preprocessed = language == Language::PreprocessedC;
    settings
}

/// gcc puts an output that has no name of its own in the current folder.
fn local_name(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}
