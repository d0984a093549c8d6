//! Where programs come from. A generator and a seed always give the same program.

use crate::csmith;
use serde::{Deserialize, Serialize};
use std::path::Path;
use strum::{Display, EnumString, VariantNames};
use vouch_driver::{Error, catch_panic};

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
pub enum Generator {
    /// One of the next two, chosen by the seed.
    Mix,
    /// Our own generator of C.
    Vouch,
    /// Csmith, with options that vary by seed.
    Csmith,
    /// Csmith, with its default options.
    CsmithDefault,
}

impl Generator {
    /// Csmith's programs cost several times as much as ours, so a mix has one of them in this many.
    const CSMITH_ONE_IN: u32 = 4;

    /// The one that makes this seed's program. The choice is scattered, so that every shard gets
    /// the same mix.
    pub(crate) fn for_seed(self, seed: u64) -> Generator {
        match self {
            Generator::Mix if fastrand::Rng::with_seed(seed).u32(..Self::CSMITH_ONE_IN) == 0 => {
                Generator::Csmith
            }
            Generator::Mix => Generator::Vouch,
            _ => self,
        }
    }

    /// The program, or how the generator failed. `scratch` is an empty folder.
    pub(crate) fn generate(
        self,
        seed: u64,
        scratch: &Path,
    ) -> Result<Result<Vec<u8>, String>, Error> {
        match self {
            Generator::Mix => self.for_seed(seed).generate(seed, scratch),
            Generator::Vouch => {
                let text = catch_panic("the generator", &format!("seed {seed}"), || {
                    vouch_generate::c_from_seed(seed)
                });
                Ok(text
                    .map(String::into_bytes)
                    .map_err(|panic| panic.to_string()))
            }
            Generator::Csmith => csmith::generate(seed, &csmith::varied_options(seed), scratch),
            Generator::CsmithDefault => csmith::generate(seed, &[], scratch),
        }
    }

    /// The flags that its programs need. It fails if the generator is not installed.
    pub fn flags(self) -> Result<Vec<String>, Error> {
        if self == Generator::Vouch {
            return Ok(Vec::new());
        }
        Ok(vec![format!(
            "-I{}",
            csmith::csmith_include_dir()?.display()
        )])
    }
}
