//! Mutants of `encode`: whole programs whose objects are damaged. One that is proved is linked, and run
//! under qemu beside the original.

use super::report::Trial;
use super::{Tally, ValidatorBug};
use crate::object_map::ObjectMap;
use std::sync::OnceLock;
use std::time::Duration;
use vouch_diff::{Behaviour, BuildFolder, Input, Program, Toolchain};
use vouch_driver::{Error, Pass, Pipeline, Unobserved};
use vouch_ir::{Definition, Module, text};
use vouch_prove::{Cause, Prover, Verdict};

const FILE: &str = "program";
const CPU_TIME: Duration = Duration::from_secs(10);

/// A program, as the last pass was given it and as it left it.
pub struct Encoded {
    module: Module,
    pub object: Vec<u8>,
    pub map: ObjectMap,
    /// What it does, or why it cannot be run.
    expected: OnceLock<Result<Behaviour, String>>,
}

impl Encoded {
    /// There is none for a module that is no whole program, or that has assembly text, in which no
    /// damage can be seen.
    pub fn new(module: &Module, pipeline: &Pipeline) -> Result<Option<Encoded>, Error> {
        let main = module.globals.find("main");
        let has_main =
            main.is_some_and(|it| module.globals.symbols[it].definition == Definition::Function);
        if !has_main || module.has_assembly_text() {
            return Ok(None);
        }
        let mut module = module.clone();
        pipeline.run(&mut module, &Unobserved)?;
        let object = pipeline.encode(&module, FILE)?;
        Ok(Some(Encoded {
            map: ObjectMap::of(&object),
            module,
            object,
            expected: OnceLock::new(),
        }))
    }

    /// `title` says how to make the `mutant` again.
    pub fn try_mutant(
        &self,
        prover: &Prover,
        mutant: Vec<u8>,
        title: &str,
        kind: &'static str,
    ) -> Trial {
        let report = prover.prove_object(&self.module, &mutant, FILE);
        let is_proved = report.is_proved();
        let panic = report
            .failures()
            .find_map(|(_, result)| match &result.verdict {
                Verdict::Unknown(unknown) if unknown.cause == Cause::Panic => {
                    Some(unknown.detail.clone())
                }
                _ => None,
            });
        let difference = is_proved.then(|| self.difference(&mutant)).flatten();
        let tally = Tally {
            trials: 1,
            ill_formed: 0,
            proved: is_proved.into(),
            told_apart: (report.is_refuted() || difference.is_some()).into(),
            proved_and_told_apart: difference.is_some().into(),
        };
        let bug = difference.or(panic).map(|detail| ValidatorBug {
            title: format!("{title}: {}", Pass::ENCODE.name),
            detail,
            files: vec![
                ("before.vir", text::print_module(&self.module).into()),
                ("before.o", self.object.clone()),
                ("after.o", mutant),
            ],
        });
        Trial {
            pass: Pass::ENCODE.name,
            kinds: vec![kind],
            tally,
            bug,
        }
    }

    fn difference(&self, mutant: &[u8]) -> Option<String> {
        let expected = self
            .expected
            .get_or_init(|| run(&self.object))
            .as_ref()
            .ok()?;
        let how = match run(mutant) {
            Ok(seen) if seen.agrees_with(expected) => return None,
            Ok(seen) => format!(
                "before: {}\nafter:  {}",
                expected.beside(&seen),
                seen.beside(expected)
            ),
            Err(why) => format!("it cannot be linked and run: {why}"),
        };
        Some(format!("it is proved, but:\n{how}"))
    }
}

fn run(object: &[u8]) -> Result<Behaviour, String> {
    let tools = Toolchain::default();
    let attempt = || {
        let folder = BuildFolder::new(&tools)?;
        let built = folder.link_objects(FILE, &[object.into()], &Program::default(), &[])?;
        let run =
            |executable: std::path::PathBuf| folder.run(&executable, &Input::default(), CPU_TIME);
        built.map_or_else(
            |message| Ok(Err(message)),
            |executable| run(executable).map(Ok),
        )
    };
    attempt().unwrap_or_else(|error: Error| Err(error.to_string()))
}
