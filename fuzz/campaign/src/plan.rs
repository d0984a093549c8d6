//! All that decides what becomes of a seed, but for the build of the compiler under test.

use crate::Generator;
use std::collections::BTreeMap;
use vouch_diff::ToolCommand;
use vouch_driver::Runs;
use vouch_generate::Features;
use vouch_reduce::Setup;

/// What a campaign does with each seed. It stays the same for as long as the folder is used.
pub struct Plan {
    /// Makes the programs.
    pub generator: Generator,
    /// What Csmith's programs need, if there are any.
    pub csmith_flags: Vec<String>,
    /// What [`Generator::Command`] runs.
    pub command: Option<ToolCommand>,
    /// What our generators leave out.
    pub without: Features,
    /// Whether the level, the flags and the passes vary by seed.
    pub varies: bool,
    /// The flags, faults, tools, input and limits that every program has.
    pub setup: Setup,
    /// The runs to prove, which are all of them if it is empty. Without it nothing is proved.
    pub proved: Option<Vec<Runs>>,
}

/// A plan as it is stored and shown. What is left at its default may be absent.
pub(crate) type CampaignSettings = BTreeMap<String, String>;

impl Plan {
    pub(crate) fn settings(&self) -> CampaignSettings {
        let Setup {
            flags,
            faults,
            tools,
            input,
            cpu_time,
            max_steps,
            ..
        } = &self.setup;
        let sorted = |mut names: Vec<String>| {
            names.sort_unstable();
            names.join(", ")
        };
        let proved = match &self.proved {
            Some(runs) if runs.is_empty() => "all".into(),
            Some(runs) => sorted(runs.iter().map(ToString::to_string).collect()),
            None => String::new(),
        };
        let command =
            |tool: &Option<ToolCommand>| tool.as_ref().map(ToString::to_string).unwrap_or_default();
        let stdin = (!input.stdin.is_empty()).then(|| crate::build::digest(&input.stdin));
        let settings = [
            ("generator", self.generator.to_string()),
            ("generator's command", command(&self.command)),
            (
                "features left out",
                sorted(self.without.iter().map(|it| it.to_string()).collect()),
            ),
            ("variation", if self.varies { "" } else { "off" }.into()),
            ("flags", [&flags[..], &self.csmith_flags].concat().join(" ")),
            (
                "faults",
                sorted(faults.iter().map(|fault| fault.name.into()).collect()),
            ),
            ("cc", command(&tools.cc)),
            ("reference", command(&tools.reference)),
            ("runner", command(&tools.runner)),
            ("arguments", vouch_reduce::quote(&input.args)),
            ("digest of standard input", stdin.unwrap_or_default()),
            ("passes proved", proved),
            ("timeout", cpu_time.as_secs_f64().to_string()),
            ("steps", max_steps.to_string()),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_empty());
        given.map(|(name, value)| (name.into(), value)).collect()
    }
}

/// Says how two campaigns differ, if they do.
pub(crate) fn difference(old: &CampaignSettings, new: &CampaignSettings) -> Option<String> {
    let show = |settings: &CampaignSettings, name: &str| {
        settings
            .get(name)
            .map_or("none".into(), |it| format!("'{it}'"))
    };
    let names = std::collections::BTreeSet::from_iter(old.keys().chain(new.keys()));
    let lines = names
        .into_iter()
        .filter(|&name| old.get(name) != new.get(name))
        .map(|name| format!("\n    {name}: {}, not {}", show(old, name), show(new, name)));
    Some(lines.collect::<String>()).filter(|lines| !lines.is_empty())
}
