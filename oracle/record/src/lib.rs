//! The record that `vouch cc` leaves in an object of what it proved, and its reading.
//!
//! It is one line of JSON in the section `.vouch`, which is not loaded and has no relocations. So `ar`
//! and `strip` keep it, and a linker joins those of its inputs. Its hashes tie each verdict to code.
//!
//! It is not a signature. It shows what a build did and catches accidents, but anyone can write one.

#![deny(missing_docs)]

mod append;
mod callees;
mod functions;
mod hash;
mod inspect;
mod outline;

pub use inspect::{Inspected, Listed, Standing, inspect};

use hash::Hash;
use outline::Outline;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use vouch_decode::elf::Elf;

const SECTION: &str = ".vouch";
const FORMAT: u32 = 1;

/// What a build has to say of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// It is not proved, and `--allow-unknown` let it through.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
    /// The passes that are not proved on the code that was emitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    /// The optional passes that were undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<String>,
    /// It got its plainest translation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plainest: bool,
    /// It has `asm` statements, whose own instructions no proof covers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assembly: bool,
}

/// The record of one object.
#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    vouch: String,
    audited: bool,
    /// Whether `encode` was proved of the data and of the file as a whole.
    data_proved: bool,
    data: Hash,
    /// The size of all its code, which tells the object from a partial link that holds it.
    code_bytes: u64,
    functions: Vec<Entry>,
}

/// The record of one function.
#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    /// Its symbol's, as ELF numbers them.
    binding: u8,
    /// Of its code in the object.
    code: Hash,
    /// Of what a linker leaves of that.
    linked: Hash,
    /// Two digits of a hash of the name of each function that it calls, in order. A `?` comes before
    /// those of one that may be absent.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    calls: String,
    #[serde(flatten)]
    account: Account,
}

/// What a build has to say of one object.
pub struct Build {
    /// Whether Z3 checked the validator's rules.
    pub audited: bool,
    /// Whether `encode` was proved of the data and of the file as a whole.
    pub data_proved: bool,
    /// Each function that was compiled, by its name in the object.
    pub accounts: HashMap<String, Account>,
}

/// The object with a record of its build. Every byte that is loaded or linked stays as it is.
pub fn attach(object: Vec<u8>, mut build: Build) -> Result<Vec<u8>, String> {
    let elf = Elf::parse(&object)?;
    let mut entries = Vec::new();
    let functions = functions::find(&elf);
    for function in &functions {
        for symbol in &function.symbols {
            let name = String::from_utf8_lossy(symbol.name);
            if let Some((name, account)) = build.accounts.remove_entry(&*name) {
                let outline = Outline::of(&elf, function);
                entries.push(Entry {
                    name,
                    binding: symbol.binding.0,
                    code: hash::of_code(&elf, function),
                    linked: outline.hash(),
                    calls: callees::record(&elf, function, &outline),
                    account,
                });
            }
        }
    }
    let record = Record {
        format: FORMAT,
        vouch: env!("CARGO_PKG_VERSION").into(),
        audited: build.audited,
        data_proved: build.data_proved,
        data: hash::of_data(&elf, &functions),
        code_bytes: functions::code_bytes(&elf),
        functions: entries,
    };
    let line = serde_json::to_string(&record).map_err(|error| error.to_string())? + "\n";
    append::section(object, SECTION, line.as_bytes()).map_err(|error| error.to_string())
}
