//! Plants named faults in a pipeline, as its editor.

use crate::Fault;
use std::sync::Arc;
use vouch_driver::{Editor, Error, Pass, Pipeline};
use vouch_ir::{Function, Globals, Module, Symbol};

/// The editor that plants these faults, in this order where several are in one pass. Without faults
/// there is none.
pub fn injector(faults: &[&'static Fault]) -> Option<Arc<dyn Editor>> {
    (!faults.is_empty()).then(|| Arc::new(Injector(faults.to_vec())) as _)
}

/// Refuses a fault whose pass is not in the pipeline, since a clean result would then mislead.
pub fn check_faults_apply(faults: &[&Fault], pipeline: &Pipeline) -> Result<(), Error> {
    let runs = |name: &str| pipeline.passes.iter().any(|pass| pass.name == name);
    match faults.iter().find(|fault| !runs(fault.pass)) {
        Some(fault) => Err(Error::Usage(format!(
            "the fault {} is in {}, which would not run",
            fault.name, fault.pass
        ))),
        None => Ok(()),
    }
}

#[derive(Debug)]
struct Injector(Vec<&'static Fault>);

impl Injector {
    fn faults_in(&self, pass: &Pass) -> impl Iterator<Item = &Fault> {
        self.0
            .iter()
            .copied()
            .filter(|fault| fault.pass == pass.name)
    }
}

impl Editor for Injector {
    fn edits(&self, pass: &Pass) -> bool {
        self.faults_in(pass).next().is_some()
    }

    fn edit_function(
        &self,
        pass: &Pass,
        globals: &Globals,
        before: &Function,
        after: &mut Function,
    ) {
        for fault in self.faults_in(pass) {
            fault.plant(globals, before, after);
        }
    }

    fn edit_removal(&self, pass: &Pass, module: &Module, removed: &mut Vec<Symbol>) {
        for fault in self.faults_in(pass) {
            fault.plant_in_removal(module, removed);
        }
    }

    fn edit_object(&self, object: &mut [u8]) {
        for fault in self.faults_in(Pass::ENCODE) {
            fault.plant_in_object(object);
        }
    }
}
