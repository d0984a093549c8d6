//! The sum of some seeds' outcomes.

use crate::outcome::{AGREED, FAILED, ONLY_PROVED, SeedOutcome};
use crate::{CpuSeconds, Generator};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::AddAssign;
use vouch_prove::{LemmaCounts, PassCounts};

/// How many programs were tested, and at what cost.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Throughput {
    /// All that have an outcome.
    pub programs: u64,
    /// Those that ran to an end and agreed, and those that differed.
    pub compared: u64,
    /// Those that are not meant to run.
    pub only_proved: u64,
    /// The cost of them all.
    pub cpu_seconds: CpuSeconds,
}

impl Throughput {
    /// The programs compared for each hour of CPU time, rounded. It is 0 before any time is spent.
    pub fn compared_per_core_hour(&self) -> f64 {
        let seconds = self.cpu_seconds.total();
        if seconds > 0.0 {
            (self.compared as f64 * 3600.0 / seconds).round()
        } else {
            0.0
        }
    }

    /// How many were tested in the way that was meant.
    pub(crate) fn tested(&self) -> u64 {
        self.compared + self.only_proved
    }
}

impl AddAssign for Throughput {
    fn add_assign(&mut self, other: Throughput) {
        self.programs += other.programs;
        self.compared += other.compared;
        self.only_proved += other.only_proved;
        self.cpu_seconds += other.cpu_seconds;
    }
}

/// All that is counted of a campaign's programs. It is stored for those whose rows are gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// Of them all.
    pub all: Throughput,
    /// The same, for the programs of each generator.
    pub generators: BTreeMap<Generator, Throughput>,
    /// How many had builds that agreed with the reference's, whatever their proofs gave.
    pub agreed: u64,
    /// How many of those agreed in the interpreter too.
    pub interpreted: u64,
    /// How many have a finding.
    pub failing: u64,
    /// How many were not compared, by the name of the reason.
    pub skipped: BTreeMap<String, u64>,
    /// The verdicts of each pass.
    pub passes: BTreeMap<String, PassCounts>,
    /// For each rule of `fold` and `peephole`, how many programs it was applied to.
    pub rules: BTreeMap<String, u64>,
    /// How many programs had their proofs audited.
    pub audited: u64,
    /// The lemmas of those.
    pub audit: LemmaCounts,
    /// How many programs are not proved because the solver's clock ran out.
    pub proofs_abandoned: u64,
    /// For each RV64 opcode, how many of the programs compared have it in our builds.
    pub opcodes: BTreeMap<String, u64>,
}

impl Totals {
    pub(crate) fn of(outcome: SeedOutcome) -> Totals {
        let verdict = outcome.verdict.as_str();
        let all = Throughput {
            programs: 1,
            compared: [AGREED, FAILED].contains(&verdict).into(),
            only_proved: (verdict == ONLY_PROVED).into(),
            cpu_seconds: outcome.cpu,
        };
        let once_each = |names: Vec<String>| names.into_iter().map(|name| (name, 1)).collect();
        Totals {
            all,
            generators: [(outcome.recipe.generator, all)].into(),
            agreed: (verdict == AGREED).into(),
            interpreted: outcome.interpreted.into(),
            failing: outcome.finding.is_some().into(),
            skipped: once_each(Vec::from_iter(
                (all.tested() == 0).then_some(outcome.verdict),
            )),
            passes: outcome.passes.into_iter().collect(),
            rules: once_each(outcome.rules),
            audited: outcome.audit.is_some().into(),
            audit: outcome.audit.unwrap_or_default(),
            proofs_abandoned: outcome.proof_abandoned.into(),
            opcodes: once_each(outcome.opcodes),
        }
    }

    /// The verdicts of each pass, in the pipeline's order.
    pub fn passes_in_order(&self) -> Vec<(&str, PassCounts)> {
        let mut passes = Vec::from_iter(
            self.passes
                .iter()
                .map(|(pass, &counts)| (pass.as_str(), counts)),
        );
        passes.sort_by_key(|&(name, _)| {
            vouch_driver::PASSES
                .iter()
                .position(|pass| pass.name == name)
        });
        passes
    }

    /// The passes that were to be proved and changed nothing, and the rules that were never applied.
    /// There are none unless vouch compiled something.
    pub fn never_fired(&self) -> Vec<String> {
        let passes = self
            .passes_in_order()
            .into_iter()
            .filter(|(_, counts)| counts.changed == 0);
        let has_compiled = !self.passes.is_empty() || !self.opcodes.is_empty();
        let rules = vouch_driver::rules()
            .filter(|(_, rule)| has_compiled && !self.rules.contains_key(*rule));
        let rules = rules.map(|(pass, rule)| format!("{pass}/{rule}"));
        passes
            .map(|(pass, _)| pass.to_owned())
            .chain(rules)
            .collect()
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        fn add_each<K: Ord, V: Default + AddAssign>(
            sums: &mut BTreeMap<K, V>,
            more: BTreeMap<K, V>,
        ) {
            for (key, value) in more {
                *sums.entry(key).or_default() += value;
            }
        }
        self.all += other.all;
        self.agreed += other.agreed;
        self.interpreted += other.interpreted;
        self.failing += other.failing;
        self.audited += other.audited;
        self.audit += other.audit;
        self.proofs_abandoned += other.proofs_abandoned;
        add_each(&mut self.generators, other.generators);
        add_each(&mut self.skipped, other.skipped);
        add_each(&mut self.passes, other.passes);
        add_each(&mut self.rules, other.rules);
        add_each(&mut self.opcodes, other.opcodes);
    }
}
