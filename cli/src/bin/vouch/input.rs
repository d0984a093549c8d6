//! Reads a file for the commands that look into it.

use crate::args::Compile;
use std::path::Path;
use vouch_driver::{Error, Pass, Settings, Source, Translated};
use vouch_ir::Module;
use vouch_judge::Injector;

/// With the static functions that nothing calls, since a user who writes one expects to see it.
pub fn translate(source: &Source, settings: &Settings) -> Result<Translated<Module>, Error> {
    let settings = &mut settings.clone();
    settings.front.keep_static_functions = true;
    settings.front.describe_types = true;
    let translated = source.translate_verified(settings)?;
    vouch_driver::print_diagnostics(&translated.warnings);
    Ok(translated)
}

pub fn load(path: &Path, settings: &Settings) -> Result<Module, Error> {
    Ok(translate(&Source::read(path)?, settings)?.result)
}

pub fn load_after(path: &Path, after: Option<&Pass>, compile: &Compile) -> Result<Module, Error> {
    let settings = compile.flags.settings()?;
    let plan = settings.plan().verified().through(after.as_slice())?;
    let injector = Injector::within(&compile.faults, &plan)?;
    let mut module = load(path, &settings)?;
    plan.run(&mut module, &injector)?;
    Ok(module)
}

pub fn function_names(module: &Module) -> Vec<&str> {
    module
        .functions
        .iter()
        .map(|function| module.name_of(function))
        .collect()
}
