//! Plants faults in the passes' output.

use vouch_driver::{Decision, Error, Observer, Pass, Plan, Removal, Step};
use vouch_faults::Fault;
use vouch_ir::{Module, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct Injector<'a>(pub &'a [&'static Fault]);

impl<'a> Injector<'a> {
    /// Refuses a fault whose pass will not run, since a clean result would then mislead.
    pub fn within(faults: &'a [&'static Fault], plan: &Plan) -> Result<Injector<'a>, Error> {
        match faults
            .iter()
            .find(|fault| plan.passes.iter().all(|pass| pass.name != fault.pass))
        {
            Some(fault) => Err(Error::Usage(format!(
                "the fault {} is in {}, which would not run",
                fault.name, fault.pass
            ))),
            None => Ok(Injector(faults)),
        }
    }

    pub fn plant_in_removal(self, pass: &Pass, module: &Module, removed: &mut Vec<Symbol>) {
        self.0
            .iter()
            .filter(|fault| fault.pass == pass.name)
            .for_each(|fault| fault.plant_in_removal(module, removed));
    }

    pub fn plant(self, step: &mut Step) {
        for fault in self.0.iter().filter(|fault| fault.pass == step.pass.name) {
            fault.plant(step.globals, step.before, step.after);
        }
    }
}

impl Observer for Injector<'_> {
    type Notes = ();

    fn watches(&self, pass: &Pass) -> bool {
        self.0.iter().any(|fault| fault.pass == pass.name)
    }

    fn observe(&self, mut step: Step, _: &mut ()) -> Result<Decision, Error> {
        self.plant(&mut step);
        Ok(Decision::Continue)
    }

    fn observe_removal(&self, removal: Removal, _: &mut [&mut ()]) -> Result<(), Error> {
        self.plant_in_removal(removal.pass, removal.module, removal.removed);
        Ok(())
    }
}
