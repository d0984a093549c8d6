//! Steers a campaign towards what it has seldom seen.
//!
//! For each pass and each rule it keeps the latest recipe that made it fire. Some seeds then take
//! after one of those, chosen by how rare its pass or rule is (Böhme, Pham and Roychoudhury,
//! "Coverage-based Greybox Fuzzing as Markov Chain", 2016): either a new program gets its features and
//! flags, or its very program gets new flags.

use crate::Totals;
use crate::generator::Recipe;
use crate::outcome::SeedOutcome;
use fastrand::Rng;
use std::collections::BTreeMap;

/// One seed in so many is steered.
const ONE_IN: u32 = 3;
/// Of those, one in so many goes back to an earlier program.
const REPEATS_ONE_IN: u32 = 4;

#[derive(Default)]
pub(crate) struct Steering {
    /// By the name of the pass or the rule.
    seen: BTreeMap<String, Sightings>,
}

#[derive(Default)]
struct Sightings {
    count: u64,
    latest: Option<Recipe>,
}

impl Steering {
    /// It goes on from what the build has been seen to do.
    pub fn new(totals: &Totals) -> Steering {
        let passes = totals
            .passes
            .iter()
            .map(|(pass, counts)| (pass, counts.changed as u64));
        let counts = passes.chain(totals.rules.iter().map(|(rule, &count)| (rule, count)));
        let seen = counts.map(|(name, count)| {
            (
                name.clone(),
                Sightings {
                    count,
                    latest: None,
                },
            )
        });
        Steering {
            seen: seen.collect(),
        }
    }

    pub fn note(&mut self, outcome: &SeedOutcome) {
        let passes = outcome
            .passes
            .iter()
            .map(|(pass, counts)| (pass, counts.changed as u64));
        let fired = passes.chain(outcome.rules.iter().map(|rule| (rule, 1)));
        for (name, count) in fired.filter(|&(_, count)| count > 0) {
            let sightings = self.seen.entry(name.clone()).or_default();
            sightings.count += count;
            // A failure is no reason to go back: it would only be found again.
            if outcome.finding.is_none() {
                sightings.latest = Some(outcome.recipe.clone());
            }
        }
    }

    /// What to test in place of the seed's own recipe. The generator stays, so that the mix does.
    pub fn steer(&self, own: Recipe) -> Recipe {
        let rng = &mut Rng::with_seed(own.seed.rotate_left(32));
        if rng.u32(..ONE_IN) != 0 {
            return own;
        }
        let candidates = self
            .seen
            .values()
            .filter_map(|it| Some((it.count, it.latest.as_ref()?)));
        // The first of these exponential clocks to ring is each one in inverse proportion to its count.
        let ringing = candidates
            .filter(|(_, recipe)| recipe.generator == own.generator)
            .map(|(count, recipe)| (-(1.0 - rng.f64()).ln() * count as f64, recipe));
        let Some((_, model)) = ringing.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return own;
        };
        let features = model.features.clone();
        if rng.u32(..REPEATS_ONE_IN) == 0 && own.flags != model.flags {
            Recipe {
                origin: model.origin,
                features,
                ..own
            }
        } else {
            Recipe {
                flags: model.flags.clone(),
                features,
                ..own
            }
        }
    }
}
