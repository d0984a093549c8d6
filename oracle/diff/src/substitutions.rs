//! Blame for another compiler whose code is nearly the reference's, as that of a patched gcc is.
//!
//! Where the two builds differ only in single instructions, those differences fall into a few
//! *substitutions*, such as `lbu for lb`. A *hybrid* has some of them and not the others, and is made
//! by copying instructions from one executable into the other. If the hybrid with just one
//! substitution goes wrong, then that one is a bug of its own, whatever else is wrong with the build.
//! This is delta debugging on the code instead of the input (Zeller, "Yesterday, My Program Worked.
//! Today, It Does Not. Why?", 1999).

use crate::disassembly::{Instruction, functions, is_number};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use vouch_driver::{Error, FileMode, write_atomically};

/// Builds that differ in more ways than this are not alike.
const MOST_SUBSTITUTIONS: usize = 12;
const COMPRESSED_NOP: [u8; 2] = [1, 0];

/// Which build, as an index.
const REFERENCE: usize = 0;
const TESTED: usize = 1;

/// How the code of a build under test differs from that of the reference's build with the same flags.
pub struct Substitutions {
    executables: [PathBuf; 2],
    sites: Vec<Site>,
}

/// One instruction that differs. One of the builds may have none there.
struct Site {
    substitution: String,
    code: [Option<Instruction>; 2],
}

impl Substitutions {
    /// Nothing, unless the builds are alike.
    pub fn between(reference: PathBuf, tested: PathBuf) -> Result<Option<Substitutions>, Error> {
        let [olds, news] = [functions(&reference)?, functions(&tested)?];
        let sites = olds
            .values()
            .zip(news.values())
            .map(|(old, new)| sites_in(old, new));
        let sites = sites
            .collect::<Option<Vec<Vec<Site>>>>()
            .filter(|_| olds.keys().eq(news.keys()));
        let found = sites.map(|sites| Substitutions {
            executables: [reference, tested],
            sites: sites.into_iter().flatten().collect(),
        });
        Ok(found.filter(|found| found.names().len() <= MOST_SUBSTITUTIONS))
    }

    /// Each of them once.
    pub fn names(&self) -> BTreeSet<&str> {
        self.sites
            .iter()
            .map(|site| site.substitution.as_str())
            .collect()
    }

    /// An executable that has this substitution and no other, or with none the reference's code and
    /// the tested build's data. There is none if an instruction would not fit. It lasts until the next call.
    pub fn hybrid(&self, only: Option<&str>) -> Result<Option<PathBuf>, Error> {
        let read = |path: &Path| std::fs::read(path).map_err(|cause| Error::io(path, cause));
        let images = [
            read(&self.executables[REFERENCE])?,
            read(&self.executables[TESTED])?,
        ];
        let patch = |base: usize| {
            let mut image = images[base].clone();
            let is_wanted = |site: &Site| Some(site.substitution.as_str()) == only;
            for site in self
                .sites
                .iter()
                .filter(|site| is_wanted(site) == (base == REFERENCE))
            {
                let source = site.code[1 - base].as_ref();
                transplant(
                    &mut image,
                    site.code[base].as_ref()?,
                    &images[1 - base],
                    source,
                )?;
            }
            Some(image)
        };
        let Some(image) = patch(TESTED).or_else(|| patch(REFERENCE).filter(|_| only.is_some()))
        else {
            return Ok(None);
        };
        let path = self.executables[TESTED].with_extension("hybrid");
        write_atomically(&path, &image, FileMode::Executable)?;
        Ok(Some(path))
    }
}

/// Nothing, if the versions of a function differ in more than single instructions.
fn sites_in(old: &[Instruction], new: &[Instruction]) -> Option<Vec<Site>> {
    fn text(instruction: &Instruction) -> (&str, &[String]) {
        (&instruction.mnemonic, &instruction.operands)
    }
    let texts = [old, new].map(|code| Vec::from_iter(code.iter().map(text)));
    let stretches = if old.len() == new.len() {
        vec![(DiffTag::Replace, 0..old.len(), 0..new.len())]
    } else {
        let edits = capture_diff_slices(Algorithm::Myers, &texts[REFERENCE], &texts[TESTED]);
        edits.iter().map(|edit| edit.as_tag_tuple()).collect()
    };
    let mut sites = Vec::new();
    for (_, in_old, in_new) in stretches {
        let [old, new] = [&old[in_old], &new[in_new]];
        for at in 0..old.len().max(new.len()) {
            let code = [old.get(at), new.get(at)];
            if code[REFERENCE].map(text) != code[TESTED].map(text) {
                sites.push(Site {
                    substitution: name(code)?,
                    code: code.map(Option::<&Instruction>::cloned),
                });
            }
        }
    }
    Some(sites)
}

/// Other registers come of another allocation, and another constant may come of any bug at all, so
/// neither has a name.
fn name([old, new]: [Option<&Instruction>; 2]) -> Option<String> {
    let show = |instruction: Option<&Instruction>| match instruction {
        Some(it) if it.operands.last().is_some_and(|last| is_number(last)) => {
            format!("immediate {}", it.mnemonic)
        }
        Some(it) => it.mnemonic.clone(),
        None => "nothing".into(),
    };
    let Some((old, new)) = old
        .zip(new)
        .filter(|(old, new)| old.mnemonic == new.mnemonic)
    else {
        return Some(format!("{} for {}", show(new), show(old)));
    };
    let registers =
        |it: &Instruction| Vec::from_iter(it.operands.iter().filter(|it| !is_number(it)).cloned());
    let is_constant =
        ["li", "lui", "add", "addi", "addw", "addiw"].contains(&old.mnemonic.as_str());
    if BTreeSet::from_iter(&old.operands) == BTreeSet::from_iter(&new.operands) {
        Some(format!("{} with its operands swapped", old.mnemonic))
    } else {
        (registers(old) == registers(new) && !is_constant)
            .then(|| format!("{} with another immediate", old.mnemonic))
    }
}

/// Puts an instruction of another image, or none, in the place of one of this image's, if it fits.
fn transplant(
    image: &mut [u8],
    place: &Instruction,
    other: &[u8],
    source: Option<&Instruction>,
) -> Option<()> {
    let place = image.get_mut(place.offset..place.offset + place.length)?;
    let mut bytes = match source {
        Some(source) => other
            .get(source.offset..source.offset + source.length)?
            .to_vec(),
        None => Vec::new(),
    };
    if source.is_some_and(|source| source.is_relative) {
        let [ours, theirs] =
            [&*place, &bytes].map(|bytes| bytes.try_into().ok().map(u32::from_le_bytes));
        let kept = immediate_bits(ours?);
        bytes = (ours? & kept | theirs? & !kept).to_le_bytes().into();
    }
    while bytes.len() < place.len() {
        bytes.extend(COMPRESSED_NOP);
    }
    (bytes.len() == place.len()).then(|| place.copy_from_slice(&bytes))
}

/// Where the instruction keeps its immediate: see "Base Instruction Formats" in the ISA manual.
fn immediate_bits(instruction: u32) -> u32 {
    match instruction & 0x7f {
        // STORE, STORE-FP and BRANCH
        0x23 | 0x27 | 0x63 => 0xfe00_0f80,
        // AUIPC, LUI and JAL
        0x17 | 0x37 | 0x6f => 0xffff_f000,
        _ => 0xfff0_0000,
    }
}
