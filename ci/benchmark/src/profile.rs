//! A run's counts, laid over the disassembly of its program.

use crate::figures::code::Build;
use crate::{process, qemu};
use anyhow::Result;
use regex_lite::Regex;
use std::collections::{BTreeMap, HashMap};
use std::process::Command;

/// The instructions that ran, by function and in the order of their addresses.
pub struct Profile {
    pub functions: BTreeMap<String, Vec<Instruction>>,
}

pub struct Instruction {
    pub address: u64,
    pub count: u64,
    pub text: String,
}

impl Profile {
    pub fn of(build: &Build) -> Result<Profile> {
        let mut objdump = Command::new("riscv64-linux-gnu-objdump");
        objdump.args(["-d", "--no-show-raw-insn"]);
        let listing = process::output(objdump.arg(build.folder.join(qemu::PROGRAM)))?;
        let counts = qemu::read_counts(&build.folder)?;
        Profile::from_listing(&String::from_utf8_lossy(&listing), &counts)
    }

    fn from_listing(listing: &str, counts: &HashMap<u64, u64>) -> Result<Profile> {
        // Local labels and mapping symbols start no function, and gcc's `f.constprop.0` and the like count as `f`.
        let function_label = Regex::new(r"^[0-9a-f]+ <([^.$][^.]*).*>:$")?;
        // objdump's comments give addresses, and offsets from the nearest symbol, which differ between builds.
        let noise = Regex::new(r"\t| +# [0-9a-f]+ | <[^>]*\+0x[0-9a-f]+>$")?;
        let mut functions = BTreeMap::<String, Vec<Instruction>>::new();
        let mut function = String::new();
        for line in listing.lines() {
            if let Some(label) = function_label.captures(line) {
                function = label[1].to_owned();
            } else if let Some((address, text)) = line.trim_start().split_once(":\t")
                && let Ok(address) = u64::from_str_radix(address, 16)
                && let Some(&count @ 1..) = counts.get(&address)
            {
                let text = noise.replace_all(text, " ").into_owned();
                let instructions = functions.entry(function.clone()).or_default();
                instructions.push(Instruction {
                    address,
                    count,
                    text,
                });
            }
        }
        Ok(Profile { functions })
    }

    /// Empty for a function that did not run.
    pub fn instructions_of(&self, function: &str) -> &[Instruction] {
        self.functions.get(function).map_or(&[], Vec::as_slice)
    }

    pub fn total_of(&self, function: &str) -> u64 {
        self.instructions_of(function)
            .iter()
            .map(|it| it.count)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::Profile;

    #[test]
    fn clones_and_local_labels_belong_to_their_function() {
        let listing = "\
0000000000010000 <f.constprop.0>:
   10000:\tadd\ta0,a0,1
0000000000010002 <.L3>:
   10002:\tbnez\ta0,10000 <f.constprop.0+0x2>
   10004:\tebreak
0000000000010006 <g>:
   10006:\tret
";
        let counts = [(0x10000, 5), (0x10002, 5), (0x10004, 0), (0x10006, 1)].into();
        let profile = Profile::from_listing(listing, &counts).unwrap();
        assert_eq!([profile.total_of("f"), profile.total_of("g")], [10, 1]);
        let texts: Vec<&str> = profile
            .instructions_of("f")
            .iter()
            .map(|it| it.text.trim())
            .collect();
        assert_eq!(texts, ["add a0,a0,1", "bnez a0,10000"]);
    }
}
