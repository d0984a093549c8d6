//! Where programs come from. A recipe always gives the same program.

use crate::csmith;
use serde::{Deserialize, Serialize};
use std::path::Path;
use strum::{Display, EnumString, VariantNames};
use vouch_diff::{Bundle, Part, ToolCommand};
use vouch_driver::{Error, catch_panic};
use vouch_generate::{Features, Theme};
use vouch_process::Limits;

/// How many functions a program of [`Generator::Abi`] has.
const SIGNATURES: u64 = 6;

/// A source of programs. The names are those of `--generator`, and are stored.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Generator {
    /// One of the next five, chosen by the seed.
    Mix,
    /// Our own generator of whole programs.
    Vouch,
    /// Types, layouts and constant expressions, printed.
    Layouts,
    /// Calls between a half that the reference builds and one that the compiler under test does.
    Abi,
    /// Tiny functions at the edges of the passes' conditions, which are only proved.
    Edges,
    /// Csmith, with options that vary by seed.
    Csmith,
    /// Csmith, with its default options.
    CsmithDefault,
    /// The user's own.
    Command,
}

/// How one seed is tested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub seed: u64,
    /// It is never [`Generator::Mix`].
    pub generator: Generator,
    /// The seed that the generator is given. It is another only where steering goes back to a program.
    pub origin: u64,
    /// The names of the program's features, or of its themes.
    pub features: Vec<String>,
    /// Those that come before the campaign's own.
    pub flags: Vec<String>,
}

impl Generator {
    /// Whether its programs are defined by construction.
    pub(crate) fn is_ours(self) -> bool {
        matches!(self, Generator::Vouch | Generator::Layouts | Generator::Abi)
    }

    /// Whether `--without` bears on it.
    pub fn has_features(self) -> bool {
        self == Generator::Mix || self.is_ours()
    }

    /// The flags that its programs need. It fails if the generator is not installed.
    pub fn flags(self) -> Result<Vec<String>, Error> {
        if !matches!(
            self,
            Generator::Mix | Generator::Csmith | Generator::CsmithDefault
        ) {
            return Ok(Vec::new());
        }
        Ok(vec![format!(
            "-I{}",
            csmith::csmith_include_dir()?.display()
        )])
    }
}

impl Recipe {
    /// The program, or how the generator failed. `scratch` is an empty folder, and `command` the user's generator.
    pub fn generate(
        &self,
        command: Option<&ToolCommand>,
        scratch: &Path,
    ) -> Result<Result<Vec<u8>, String>, Error> {
        let seed = self.origin;
        let features: Features = self
            .features
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        let themes: Vec<Theme> = self
            .features
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        let ours = |generate: &dyn Fn() -> Vec<u8>| {
            let text = catch_panic("the generator", &format!("seed {seed}"), generate);
            Ok(text.map_err(|panic| panic.to_string()))
        };
        match (self.generator, command) {
            (Generator::Vouch, _) => ours(&|| vouch_generate::c_from_seed(seed, features).into()),
            (Generator::Layouts, _) => {
                ours(&|| vouch_generate::layouts_from_seed(seed, features).into())
            }
            (Generator::Edges, _) => {
                ours(&|| vouch_generate::edges_from_seed(seed, &themes).into())
            }
            (Generator::Abi, _) => ours(&|| in_halves(seed, features)),
            (Generator::Csmith, _) => {
                csmith::generate(seed, &csmith::varied_options(seed), scratch)
            }
            (Generator::CsmithDefault, _) => csmith::generate(seed, &[], scratch),
            (Generator::Command, Some(command)) => by_command(command, seed, scratch),
            (Generator::Command | Generator::Mix, _) => {
                Ok(Err("there is no such generator".into()))
            }
        }
    }
}

/// The reference builds the calls for half of the seeds, and the functions for the others.
pub(crate) fn in_halves(seed: u64, features: Features) -> Vec<u8> {
    let reference_calls = fastrand::Rng::with_seed(seed).bool();
    let half = |name: &str, by_reference| Part {
        name: format!("{name}.c"),
        text: format!("#define {}\n#include \"both.h\"\n", name.to_uppercase()).into(),
        by_reference,
    };
    let both = Part {
        name: "both.h".into(),
        text: vouch_abi::program(seed * SIGNATURES..(seed + 1) * SIGNATURES, features).into(),
        by_reference: false,
    };
    Bundle(vec![
        half("caller", reference_calls),
        half("callee", !reference_calls),
        both,
    ])
    .text()
}

/// The program is the C files that the command writes in its folder, or else what it prints.
fn by_command(
    command: &ToolCommand,
    seed: u64,
    scratch: &Path,
) -> Result<Result<Vec<u8>, String>, Error> {
    let mut command = command.with_value("{seed}", &seed.to_string()).command()?;
    let printed = vouch_process::run(&mut command, scratch, Limits::TOOL)?.into_success();
    Ok(
        printed.and_then(|printed| match Bundle::gather(&[scratch.into()]) {
            Ok(written) => Ok(written.bytes),
            Err(_) if !printed.is_empty() => Ok(printed),
            Err(_) => Err("it printed nothing, and wrote no .c file in its folder".into()),
        }),
    )
}
