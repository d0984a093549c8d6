//! What a campaign can choose among for each seed, and the choice.
//!
//! A program gets only some of the features, since they crowd one another out (Groce and others,
//! "Swarm Testing", 2012). The level, the flags and the passes vary too: an order that the pipeline
//! never uses hands a pass code that the others would have tidied away.

use crate::generator::{Recipe, in_halves};
use crate::{Generator, Plan};
use fastrand::Rng;
use strum::IntoEnumIterator;
use vouch_diff::names_level;
use vouch_driver::{Error, PASSES, Pass, Pipeline, Swap, gcc};
use vouch_generate::{Feature, Features, Theme};

/// How many of a hundred seeds of a mix each generator gets. One of Csmith's programs costs ten of the others.
const MIX: [(u32, Generator); 5] = [
    (48, Generator::Vouch),
    (26, Generator::Edges),
    (14, Generator::Layouts),
    (8, Generator::Abi),
    (4, Generator::Csmith),
];

const LEVELS: [(u32, &str); 4] = [(60, "-O2"), (15, "-Os"), (10, "-O1"), (15, "-O0")];
const LEVELS_OF_OTHERS: [(u32, &str); 5] = [
    (35, "-O2"),
    (20, "-O3"),
    (15, "-Os"),
    (15, "-O1"),
    (15, "-O0"),
];

/// None changes what a defined program prints.
const FLAGS: [&str; 16] = [
    "-fPIC",
    "-fcommon",
    "-fdata-sections",
    "-ffunction-sections",
    "-fno-builtin",
    "-fno-delete-null-pointer-checks",
    "-fno-jump-tables",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-fno-strict-aliasing",
    "-fno-trapping-math",
    "-frounding-math",
    "-ftls-model=initial-exec",
    "-fwrapv",
    "-g",
    "-mno-strict-align",
];

/// Nor does any of these.
const HARDENING_FLAGS: [&str; 5] = [
    "-D_FORTIFY_SOURCE=3",
    "-fstack-clash-protection",
    "-fstack-protector-all",
    "-fstack-protector-strong",
    "-ftrivial-auto-var-init=zero",
];

/// The cores that qemu is by default.
const TARGETS: [(u32, &[&str]); 4] = [
    (60, &[]),
    (30, &["-march=rv64gc_zba_zbb_zbs"]),
    (5, &["-march=rv64gc_zbb"]),
    (5, &["-march=rv64g"]),
];

/// No C library is installed for these, so they are for the programs that are only proved.
const BARE_TARGETS: [(u32, &[&str]); 2] = [
    (15, &["-march=rv64imac", "-mabi=lp64"]),
    (5, &["-mabi=lp64"]),
];

/// The other ways in which our objects are made.
const ENCODER_FLAGS: [&str; 2] = ["-fno-integrated-as", "-mno-relax"];

// In percent.
const EACH_FLAG: u32 = 8;
const LEAVES_OUT_PASSES: u32 = 25;
const SWAPS_PASSES: u32 = 25;
const FEATURE_DENSITIES: [u32; 4] = [10, 25, 25, 50];
const THEME_DENSITIES: [u32; 3] = [10, 30, 100];

/// How many passes are left out or swapped, where any are.
const MOST_CHANGES: usize = 3;

/// The choices that suit a plan and its compilers.
pub(crate) struct Menu<'a> {
    plan: &'a Plan,
    generators: Vec<(u32, Generator)>,
    features: Features,
    flags: Vec<&'static str>,
    levels: Vec<(u32, &'static str)>,
    /// What the compilers were found to lack: features, flags and generators.
    pub lacks: Vec<String>,
}

impl<'a> Menu<'a> {
    /// Probes the compilers that the plan names.
    pub fn new(plan: &'a Plan) -> Result<Menu<'a>, Error> {
        let setup = &plan.setup;
        let tools = &setup.tools;
        let is_probed = tools.cc.is_some() || tools.reference.is_some();
        let mut lacks = Vec::new();
        let mut has = |name: &dyn ToString, probe: &dyn Fn() -> Result<bool, Error>| {
            let is_there = !is_probed || probe()?;
            lacks.extend((!is_there).then(|| name.to_string()));
            Ok::<_, Error>(is_there)
        };
        let mut generators = match plan.generator {
            Generator::Mix => MIX.to_vec(),
            only => vec![(1, only)],
        };
        let mut features = Features::default();
        if generators.iter().any(|(_, generator)| generator.is_ours()) {
            for feature in Feature::iter().filter(|&it| !plan.without.contains(it)) {
                if has(&feature, &|| tools.accepts(feature.probe(), &setup.flags))? {
                    features = features.iter().chain([feature]).collect();
                }
            }
        }
        let mut flags = Vec::new();
        for flag in FLAGS.into_iter().filter(|_| plan.varies) {
            flags.extend(has(&flag, &|| tools.accepts_flag(flag))?.then_some(flag));
        }
        let halves = String::from_utf8_lossy(&in_halves(0, Features::default())).into_owned();
        if generators.iter().any(|it| it.1 == Generator::Abi)
            && !has(&"linking with the reference's objects", &|| {
                tools.accepts(&halves, &setup.flags)
            })?
        {
            generators.retain(|it| it.1 != Generator::Abi);
        }
        generators.retain(|it| it.1 != Generator::Edges || plan.proved.is_some());
        if generators.is_empty() {
            let need = match plan.generator {
                Generator::Edges => "are only proved",
                _ => "need a --cc that links with the reference's objects",
            };
            return Err(Error::Usage(format!(
                "the programs of --generator {} {need}",
                plan.generator
            )));
        }
        Ok(Menu {
            plan,
            generators,
            features,
            flags,
            levels: levels(plan)?,
            lacks,
        })
    }

    /// It depends on nothing but the seed, so that every shard gets the same mix.
    pub fn recipe(&self, seed: u64) -> Result<Recipe, Error> {
        let rng = &mut Rng::with_seed(seed);
        let generator = weighted(rng, &self.generators).expect("there is a generator");
        let features = match generator {
            Generator::Edges => subset(rng, Theme::iter(), &THEME_DENSITIES),
            _ if generator.is_ours() => subset(rng, self.features.iter(), &FEATURE_DENSITIES),
            _ => Vec::new(),
        };
        let mut flags = subset(rng, self.flags.iter(), &[EACH_FLAG]);
        flags.extend(weighted(rng, &self.levels).map(Into::into));
        if self.varies_passes() {
            self.vary_passes(rng, &mut flags)?;
            flags.extend(subset(rng, HARDENING_FLAGS.iter(), &[EACH_FLAG]));
            flags.extend(self.target(rng, generator).iter().map(|&flag| flag.into()));
        }
        Ok(Recipe {
            seed,
            generator,
            origin: seed,
            features,
            flags,
        })
    }

    /// A user who names a core, a runner or a reference has chosen the target.
    fn target(&self, rng: &mut Rng, generator: Generator) -> &'static [&'static str] {
        let setup = &self.plan.setup;
        let names_core = |flag: &String| {
            ["-march", "-mabi", "-mcpu"]
                .iter()
                .any(|it| flag.starts_with(it))
        };
        let names_tool = setup.tools.runner.is_some() || setup.tools.reference.is_some();
        if names_tool || setup.flags.iter().any(names_core) {
            return &[];
        }
        let bare = BARE_TARGETS
            .into_iter()
            .filter(|_| generator == Generator::Edges);
        weighted(rng, &Vec::from_iter(TARGETS.into_iter().chain(bare))).unwrap_or_default()
    }

    /// The user's own numbers for runs must keep their meaning.
    fn varies_passes(&self) -> bool {
        let Plan {
            varies,
            setup,
            proved,
            ..
        } = self.plan;
        let names_runs = setup.flags.iter().any(|flag| flag.starts_with(Swap::FLAG))
            || proved.iter().flatten().any(|runs| runs.number.is_some());
        *varies && setup.tools.cc.is_none() && !names_runs
    }

    fn vary_passes(&self, rng: &mut Rng, flags: &mut Vec<String>) -> Result<(), Error> {
        let pipeline = |flags: &[String]| {
            Ok::<_, Error>(
                gcc::optimising_settings(&[flags, &self.plan.setup.flags].concat())?.pipeline(),
            )
        };
        if chance(rng, LEAVES_OUT_PASSES) {
            let whole = pipeline(flags)?;
            let needed = needed_passes(self.plan);
            let spare = PASSES.iter().filter(|pass| {
                pass.optional && whole.passes.contains(pass) && !needed.contains(pass)
            });
            let count = rng.usize(1..=MOST_CHANGES);
            flags.extend(
                rng.choose_multiple(spare, count)
                    .iter()
                    .map(|pass| format!("-fno-{}", pass.name)),
            );
        }
        if chance(rng, SWAPS_PASSES) {
            let pipeline = pipeline(flags)?;
            let mut movable = Vec::from_iter(
                (0..pipeline.passes.len()).filter(|&at| pipeline.passes[at].is_movable()),
            );
            rng.shuffle(&mut movable);
            let pairs = movable
                .as_chunks::<2>()
                .0
                .iter()
                .take(rng.usize(1..=MOST_CHANGES));
            flags.extend(pairs.map(|pair| Swap(pair.map(|at| pipeline.run_at(at))).to_string()));
        }
        for flag in ENCODER_FLAGS {
            flags.extend(chance(rng, EACH_FLAG).then(|| flag.into()));
        }
        Ok(())
    }
}

/// The levels at which all that the plan needs takes place. There are none if the level is not ours to choose.
fn levels(plan: &Plan) -> Result<Vec<(u32, &'static str)>, Error> {
    let setup = &plan.setup;
    if !plan.varies || names_level(&setup.flags) {
        return Ok(Vec::new());
    }
    if let Some(cc) = &setup.tools.cc {
        return Ok(LEVELS_OF_OTHERS
            .into_iter()
            .filter(|_| cc.level().is_none())
            .collect());
    }
    let usual = setup.settings()?.pipeline();
    let has_numbered_runs = plan
        .proved
        .iter()
        .flatten()
        .any(|runs| runs.number.is_some());
    let suits = |pipeline: Pipeline| {
        pipeline.level == usual.level
            || !has_numbered_runs
                && needed_passes(plan)
                    .iter()
                    .all(|pass| pipeline.passes.contains(pass))
    };
    let settings_at =
        |level: &str| gcc::optimising_settings(&[&[level.into()], &setup.flags[..]].concat());
    Ok(LEVELS
        .into_iter()
        .filter(|(_, level)| settings_at(level).is_ok_and(|it| suits(it.pipeline())))
        .collect())
}

/// Those that have a fault planted, or are singled out to be proved.
fn needed_passes(plan: &Plan) -> Vec<&'static Pass> {
    let with_faults = plan
        .setup
        .faults
        .iter()
        .filter_map(|fault| Pass::named(fault.pass).ok());
    with_faults
        .chain(plan.proved.iter().flatten().map(|runs| runs.pass))
        .collect()
}

fn chance(rng: &mut Rng, percent: u32) -> bool {
    rng.u32(..100) < percent
}

/// The names of some of the items, which are as dense as one of the percentages.
fn subset(rng: &mut Rng, items: impl Iterator<Item: ToString>, densities: &[u32]) -> Vec<String> {
    let density = densities[rng.usize(..densities.len())];
    items
        .filter(|_| chance(rng, density))
        .map(|item| item.to_string())
        .collect()
}

fn weighted<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> Option<T> {
    let tickets = choices
        .iter()
        .flat_map(|&(weight, choice)| std::iter::repeat_n(choice, weight as usize));
    rng.choice(Vec::from_iter(tickets))
}
