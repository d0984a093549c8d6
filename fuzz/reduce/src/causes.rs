//! Experiments that find what a failure needs, and so its [`Signature`].

use crate::probe::Probe;
use crate::steps::{Evidence, failing_runs};
use crate::{Case, Error, gist, traits};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;
use vouch_diff::{Behaviour, BuildFolder, Input, Program, Substitutions, names_level};
use vouch_driver::{Error as DriverError, Level, panic_site};
use vouch_finding::{Finding, FindingKind, Signature};
use vouch_front::Listing;

impl Case {
    /// Keeps only the level, and the planted faults, that the failure needs.
    pub fn narrow(&mut self, finding: &Finding) -> Result<(), Error> {
        let has_own_level = self
            .setup
            .tools
            .cc
            .as_ref()
            .is_some_and(|cc| cc.level().is_some());
        if !names_level(&self.setup.flags) && !has_own_level {
            self.setup
                .flags
                .extend(finding.level.map(|level| level.to_string()));
        }
        if self.setup.faults.is_empty() || finding.is_fatal() {
            return Ok(());
        }
        let mut probe = Probe::new(self, finding)?;
        // Those of other passes go first, since one of them may only be masking a simpler cause.
        let mut faults = self.setup.faults.clone();
        faults.sort_by_key(|fault| Some(fault.pass) == finding.blame);
        for fault in faults {
            let mut fewer = self.setup.faults.clone();
            fewer.retain(|other| other.name != fault.name);
            if probe.try_faults(&fewer)? {
                self.setup.faults = fewer;
            }
        }
        self.setup.faults.sort_by_key(|fault| fault.name);
        Ok(())
    }

    /// Drops the input, and each flag about code, that the failure does not need. It is for a small
    /// program, since each try is a full test.
    pub(crate) fn simplify_setup(&mut self, finding: &Finding) -> Result<(), Error> {
        let attempt = |case: &mut Case, change: &dyn Fn(&mut crate::Setup)| {
            let mut simpler = case.clone();
            change(&mut simpler.setup);
            if simpler.setup.settings().is_ok() && simpler.shows(finding)?.is_some() {
                *case = simpler;
            }
            Ok::<_, Error>(())
        };
        if self.setup.input != Input::default() {
            attempt(self, &|setup| setup.input = Input::default())?;
        }
        for flag in self
            .setup
            .flags
            .clone()
            .iter()
            .rev()
            .filter(|flag| is_about_code(flag))
        {
            attempt(self, &|setup| setup.flags.retain(|other| other != flag))?;
        }
        Ok(())
    }

    /// The signature of its failure. The case must have been [narrowed](Case::narrow).
    pub fn signature(&self, finding: &Finding) -> Result<Signature, Error> {
        let mut culprit = match (&self.setup.tools.cc, finding.blame) {
            (Some(_), _) => "another compiler".to_owned(),
            (None, blame) => {
                let planted = self.setup.faults.first().map(|fault| fault.pass);
                blame.or(planted).unwrap_or("vouch").to_owned()
            }
        };
        if finding.kind.is_of_build() {
            culprit += &format!(": {}", gist(&finding.detail));
        }
        let causes = self.causes(finding)?;
        // A substitution cannot be singled out in every program, and then traits are all there is to go by.
        let traits = if causes.is_empty() || self.setup.tools.cc.is_some() {
            self.traits(finding)?
        } else {
            BTreeSet::new()
        };
        Ok(Signature {
            culprit,
            causes,
            traits,
        })
    }

    fn causes(&self, finding: &Finding) -> Result<Vec<String>, DriverError> {
        let faults = Vec::from_iter(self.setup.faults.iter().map(|fault| fault.name));
        Ok(match (finding.kind, &self.setup.tools.cc) {
            // It cannot be reduced, since any mistake of an edit's would show the same.
            (FindingKind::Undefined, _) => vec![gist(&finding.detail)],
            (FindingKind::InternalError, None) if let Some(site) = panic_site(&finding.detail) => {
                vec![format!("the panic at {site}")]
            }
            _ if !faults.is_empty() => vec![format!("the fault {}", faults.join(" with "))],
            (kind, Some(_)) if kind.is_of_run() && !finding.is_fatal() => {
                self.harmful_substitutions(finding)?
            }
            _ => Vec::new(),
        })
    }

    fn traits(&self, finding: &Finding) -> Result<BTreeSet<String>, DriverError> {
        let mut traits: BTreeSet<String> = self
            .setup
            .flags
            .iter()
            .filter(|flag| is_about_code(flag))
            .cloned()
            .collect();
        if finding.is_fatal() {
            traits.extend(traits::of_text(&self.source.bytes));
            return Ok(traits);
        }
        let settings = self.setup.settings()?;
        let modules = self
            .translate(&settings)
            .ok()
            .map(|translated| translated.result);
        let of_runs =
            |evidence| failing_runs(modules.as_ref()?, &settings.pipeline(), finding, evidence);
        if let Some(of_runs) = Evidence::ALL.into_iter().find_map(of_runs) {
            traits.extend(of_runs);
            return Ok(traits);
        }
        traits.extend(modules.iter().flat_map(traits::of_modules));
        for unit in Program::of(&self.source)?
            .units
            .iter()
            .filter(|unit| !unit.source.is_ir)
        {
            let preprocessed = unit.source.preprocess(&settings, Listing::Plain);
            traits.extend(traits::of_text(
                preprocessed
                    .as_ref()
                    .map_or(&unit.source.bytes, |it| &it.result),
            ));
        }
        Ok(traits)
    }

    /// Each of the substitutions in another compiler's build that makes the program fail alone.
    fn harmful_substitutions(&self, finding: &Finding) -> Result<Vec<String>, DriverError> {
        let level = finding.level.unwrap_or(Level::O2);
        let cpu_time = self.with_tight_time_limit()?.setup.cpu_time;
        let folder = BuildFolder::new(&self.setup.tools)?;
        let program = Program::saved(&self.source)?;
        let Ok(tested) = self.build_tested(&folder, &program, None, level)? else {
            return Ok(Vec::new());
        };
        let Some((reference, substitutions)) =
            self.substitutions(&folder, &program, tested, level)?
        else {
            return Ok(Vec::new());
        };
        let expected = folder.run(&reference, &self.setup.input, cpu_time)?;
        let fails = |only| -> Result<Option<bool>, DriverError> {
            let run = |hybrid: PathBuf| folder.run(&hybrid, &self.setup.input, cpu_time);
            Ok(substitutions
                .hybrid(only)?
                .map(run)
                .transpose()?
                .map(|seen| !seen.agrees_with(&expected)))
        };
        let names = substitutions.names();
        // The data may be at fault instead.
        if !expected.termination.is_within_limits() || fails(None)? == Some(true) {
            return Ok(Vec::new());
        }
        let mut harmful = Vec::new();
        for name in names {
            harmful.extend((fails(Some(name))? == Some(true)).then(|| name.to_owned()));
        }
        Ok(harmful)
    }

    /// What the tested build does with no substitution but the setup's, if it has that one.
    pub(crate) fn run_isolated(
        &self,
        folder: &BuildFolder,
        program: &Program,
        tested: PathBuf,
        level: Level,
        cpu_time: Duration,
    ) -> Result<Option<Behaviour>, DriverError> {
        let Some((_, substitutions)) = self.substitutions(folder, program, tested, level)? else {
            return Ok(None);
        };
        let only = self.setup.substitution.as_deref();
        let hybrid = substitutions
            .hybrid(only)?
            .filter(|_| only.is_some_and(|only| substitutions.names().contains(only)));
        hybrid
            .map(|hybrid| folder.run(&hybrid, &self.setup.input, cpu_time))
            .transpose()
    }

    /// The reference's build with the same flags, and how the tested one differs from it, if they are alike.
    fn substitutions(
        &self,
        folder: &BuildFolder,
        program: &Program,
        tested: PathBuf,
        level: Level,
    ) -> Result<Option<(PathBuf, Substitutions)>, DriverError> {
        let level = self
            .setup
            .with_diff_test(|test| Ok(test.level_flag(level)))?;
        let Ok(reference) = folder.build_reference(program, &self.setup.flags, &level)? else {
            return Ok(None);
        };
        Ok(Substitutions::between(reference.clone(), tested)?.map(|found| (reference, found)))
    }
}

fn is_about_code(flag: &str) -> bool {
    flag.starts_with("-f") || flag.starts_with("-m") || flag == "-g"
}
