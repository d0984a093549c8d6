//! What a program is given when it runs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use vouch_interp::Options;

/// The arguments and the standard input of each run. The default has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// Those after the program's name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// It is stored in Base64.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub stdin: Vec<u8>,
}

impl Input {
    /// The interpreter's options for a run on this input.
    pub fn options(&self, max_steps: u64) -> Options {
        let mut options = Options {
            stdin: Some(self.stdin.clone()),
            max_steps,
            ..Options::default()
        };
        options.args.extend_from_slice(&self.args);
        options
    }
}

fn encode<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&STANDARD.encode(bytes))
}

fn decode<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    STANDARD
        .decode(String::deserialize(from)?)
        .map_err(serde::de::Error::custom)
}
