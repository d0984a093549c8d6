//! Reads a file for the commands that look into it.

use crate::args::CompileArgs;
use std::path::Path;
use vouch_driver::{Error, Pipeline, Settings, Source, Translated, Unobserved};
use vouch_faults::{check_faults_apply, injector};
use vouch_ir::Module;

/// Runs the front end and shows its warnings. The module keeps the static functions that nothing
/// calls, since a user who writes one expects to see it.
pub fn translate(source: &Source, settings: &Settings) -> Result<Translated<Module>, Error> {
    let settings = &mut settings.clone();
    settings.front.keep_static_functions = true;
    settings.front.describe_types = true;
    let translated = source.translate_verified(settings)?;
    vouch_driver::print_diagnostics(&translated.warnings);
    Ok(translated)
}

/// The module of a file, before any pass.
pub fn load(path: &Path, settings: &Settings) -> Result<Module, Error> {
    Ok(translate(&Source::read_program(path)?, settings)?.result)
}

/// The module of a file after the part of the pipeline that `prefix` picks.
pub fn load_after(
    path: &Path,
    prefix: impl Fn(Pipeline) -> Result<Pipeline, Error>,
    compile: &CompileArgs,
) -> Result<Module, Error> {
    let settings = compile.settings_without_faults()?;
    let mut pipeline = prefix(settings.pipeline().verified())?;
    check_faults_apply(&compile.faults, &pipeline)?;
    pipeline.editor = injector(&compile.faults);
    let mut module = load(path, &settings)?;
    pipeline.run(&mut module, &Unobserved)?;
    Ok(module)
}

pub fn function_names(module: &Module) -> Vec<&str> {
    module
        .functions
        .iter()
        .map(|function| module.name_of(function))
        .collect()
}
