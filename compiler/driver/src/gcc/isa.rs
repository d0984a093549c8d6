//! The ISA strings of `-march`, and the profiles and cores that stand for one.

use crate::Error;
use std::collections::BTreeSet;
use vouch_front::IsaVersions;
use vouch_ir::IsaExtensions;

/// The order in which the single letters are written, and those that follow a `z`.
const LETTERS: &str = "imafdqlcbkjtpvh";

/// What the assembler makes of an extension.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    /// binutils 2.40 knows it.
    Usual,
    /// Only a later one does.
    Recent,
    /// It adds no instruction or register that an assembler would refuse, so none is told of it.
    Needless,
}

/// The extensions that are known here, by their versions.
#[rustfmt::skip]
const KNOWN: &[((u32, u32), Support, &str)] = &[
    ((2, 1), Support::Usual, "i a"),
    ((2, 2), Support::Usual, "f d q"),
    ((2, 0), Support::Usual, "m c zicsr zifencei zihintpause"),
    ((1, 0), Support::Usual, "v h zba zbb zbc zbs zbkb zbkc zbkx zk zkn zknd zkne zknh zkr zks zksed zksh zkt zfh zfhmin \
        zicbom zicbop zicboz zawrs zmmul zve32x zve32f zve64x zve64f zve64d zvl32b zvl64b zvl128b zvl256b zvl512b \
        zvl1024b svinval xtheadba xtheadbb xtheadbs xtheadcmo xtheadcondmov xtheadfmemidx xtheadmac xtheadmemidx \
        xtheadmempair xtheadsync"),
    ((1, 0), Support::Recent, "zicond zfa zca zcb zcd zcmop zimop zihintntl zacas zabha zaamo zalrsc ztso zvbb zvbc zvkb \
        zvfh zvfhmin"),
    ((2, 0), Support::Needless, "zicntr zihpm"),
    ((1, 0), Support::Needless, "b ziccif ziccrse ziccamoa zicclsm zic64b za64rs za128rs zvkt supm"),
];

/// What an extension brings with it.
const IMPLIED: &[(&str, &str)] = &[
    ("g", "i m a f d zicsr zifencei"),
    ("q", "d"),
    ("d", "f"),
    ("f", "zicsr"),
    ("b", "zba zbb zbs"),
    (
        "v",
        "d zve32x zve32f zve64x zve64f zve64d zvl32b zvl64b zvl128b",
    ),
    ("zfh", "zfhmin"),
    ("zfhmin", "f"),
    ("zk", "zkn zkr zkt"),
    ("zkn", "zbkb zbkc zbkx zknd zkne zknh"),
    ("zks", "zbkb zbkc zbkx zksed zksh"),
];

/// The profiles, each with what it makes mandatory. A name at the start stands for another row.
#[rustfmt::skip]
const PROFILES: &[(&str, &str)] = &[
    ("rvi20u64", "rv64i"),
    ("rva20u64", "rv64imafdc_zicsr_zicntr_ziccif_ziccrse_ziccamoa_zicclsm_za128rs"),
    ("rva22u64", "rva20u64_b_zihpm_zihintpause_zic64b_za64rs_zicbom_zicbop_zicboz_zfhmin_zkt"),
    ("rvb23u64", "rva20u64_b_zihpm_zihintpause_zic64b_za64rs_zicbom_zicbop_zicboz_zkt_zihintntl_zicond_zimop_zcmop_zcb_zfa_zawrs"),
    ("rva23u64", "rvb23u64_v_zfhmin_zvfhmin_zvbb_zvkt_supm"),
    ("rva20s64", "rva20u64_zifencei"),
    ("rva22s64", "rva22u64_zifencei_svinval"),
    ("rvb23s64", "rvb23u64_zifencei_svinval"),
    ("rva23s64", "rva23u64_zifencei_svinval_h"),
];

/// The cores of `-mcpu`, by their ISAs.
#[rustfmt::skip]
const CORES: &[(&str, &str)] = &[
    ("rv64imac_zicsr_zifencei", "sifive-s21 sifive-s51"),
    ("rv64gc", "sifive-s54 sifive-s76 sifive-u54 sifive-u74"),
    ("rv64gcv_zba_zbb_zfh_zvfh_zvl512b", "sifive-x280"),
    ("rva22u64_zifencei", "sifive-p450"),
    ("rva22u64_v_zifencei", "sifive-p670"),
    ("rva22u64_v_zifencei_zbc_zfh_zicond_zvl256b", "spacemit-x60"),
    ("rv64gc_zba_zbb_zbc_zbs_zicbom_zicboz_zkn_zksed_zksh", "xiangshan-nanhu"),
    ("rv64gc_xtheadba_xtheadbb_xtheadbs_xtheadcmo_xtheadcondmov_xtheadfmemidx_xtheadmac_xtheadmemidx_xtheadmempair_xtheadsync", "thead-c906"),
];

fn known(name: &str) -> Option<((u32, u32), Support)> {
    let row = KNOWN
        .iter()
        .find(|row| row.2.split_whitespace().any(|known| known == name))?;
    Some((row.0, row.1))
}

/// A machine's instruction set.
#[derive(Clone, Debug)]
pub struct Isa {
    /// In the canonical order, with all that they imply.
    names: Vec<String>,
    /// The string as it was given, if it has versions. Only the assembler can honour those.
    versioned: Option<String>,
}

impl Default for Isa {
    fn default() -> Isa {
        let names = IsaVersions::default()
            .0
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        Isa {
            names,
            versioned: None,
        }
    }
}

/// A name, and whether a version such as `2` or `2p1` follows it.
fn without_version(name: &str) -> (&str, bool) {
    let is_digit = |c: char| c.is_ascii_digit();
    let stem = name.trim_end_matches(is_digit);
    let major = stem
        .strip_suffix('p')
        .filter(|major| stem != name && major.ends_with(is_digit));
    (
        major.unwrap_or(stem).trim_end_matches(is_digit),
        stem != name,
    )
}

impl Isa {
    /// From what follows `-march=`.
    pub fn parse(text: &str) -> Result<Isa, Error> {
        let refused = |why: &str| Error::Usage(format!("'-march={text}' is not supported: {why}"));
        let mut whole = text.to_owned();
        while let Some((name, expansion)) =
            PROFILES.iter().find(|profile| whole.starts_with(profile.0))
        {
            whole = format!("{expansion}_{}", &whole[name.len()..]);
        }
        let is_well_formed = whole
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        let Some(extensions) = whole.strip_prefix("rv64").filter(|_| is_well_formed) else {
            return Err(refused("it is neither an ISA of rv64 nor a profile of one"));
        };
        let mut pending = Vec::new();
        let mut has_versions = false;
        for part in extensions.split('_') {
            // A name of several letters begins with one of these, and runs to the next underscore.
            let (letters, long) = part.split_at(part.find(['z', 's', 'x']).unwrap_or(part.len()));
            let (long, is_versioned) = without_version(long);
            has_versions |= is_versioned || letters.contains(|c: char| c.is_ascii_digit());
            let singles = letters.matches(|c: char| c.is_ascii_lowercase() && c != 'p');
            pending.extend(singles.chain((!long.is_empty()).then_some(long)));
        }
        let mut names = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let implied = IMPLIED
                .iter()
                .filter(|row| row.0 == name && !names.contains(name));
            pending.extend(implied.flat_map(|row| row.1.split(' ')));
            names.insert(name);
        }
        if !["i", "m", "a"].iter().all(|name| names.contains(name)) {
            return Err(refused("the code needs all of rv64ima"));
        }
        let mut names = Vec::from_iter(
            names
                .into_iter()
                .filter(|&name| name != "g")
                .map(String::from),
        );
        let rank = |letter: Option<char>| {
            letter
                .and_then(|letter| LETTERS.find(letter))
                .unwrap_or(LETTERS.len())
        };
        names.sort_by_key(|name| match name.chars().next() {
            letter if name.len() == 1 => (0, rank(letter)),
            Some('z') => (1, rank(name.chars().nth(1))),
            Some('s') => (2, 0),
            _ => (3, 0),
        });
        Ok(Isa {
            names,
            versioned: (has_versions && whole == text).then(|| text.into()),
        })
    }

    /// From what follows `-mcpu=`.
    pub fn of_core(name: &str) -> Result<Isa, Error> {
        match CORES
            .iter()
            .find(|row| row.1.split(' ').any(|core| core == name))
        {
            Some((isa, _)) => Isa::parse(isa),
            None => {
                let cores =
                    Vec::from_iter(CORES.iter().flat_map(|row| row.1.split(' '))).join(", ");
                Err(Error::Usage(format!(
                    "'-mcpu={name}' is not supported; the cores are {cores}"
                )))
            }
        }
    }

    fn has(&self, wanted: &str) -> bool {
        self.names.iter().any(|name| name == wanted)
    }

    /// Those that the compiler itself uses.
    pub fn extensions(&self) -> IsaExtensions {
        IsaExtensions {
            compressed: self.has("c"),
            float: self.has("d"),
            zba: self.has("zba"),
            zbb: self.has("zbb"),
            zbs: self.has("zbs"),
        }
    }

    /// Adds what IR text says that its machine has.
    pub fn with(&self, extensions: IsaExtensions) -> Isa {
        let used = [
            ("zba", extensions.zba),
            ("zbb", extensions.zbb),
            ("zbs", extensions.zbs),
        ];
        let added = used
            .iter()
            .filter(|(name, is_used)| *is_used && !self.has(name))
            .map(|it| it.0);
        let added = Vec::from_iter(added).join("_");
        let wider = (!added.is_empty())
            .then(|| Isa::parse(&format!("rv64{}_{added}", self.names.join("_"))).ok());
        wider.flatten().unwrap_or_else(|| self.clone())
    }

    pub fn versions(&self) -> IsaVersions {
        let versioned = |name: &String| (name.clone(), known(name).map_or((1, 0), |known| known.0));
        IsaVersions(self.names.iter().map(versioned).collect())
    }

    /// Whether an assembler may be too old for some of it.
    pub fn is_recent(&self) -> bool {
        self.names
            .iter()
            .any(|name| known(name).is_some_and(|known| known.1 == Support::Recent))
    }

    /// The string for the assembler's `-march`, with or without the recent extensions.
    pub fn for_assembler(&self, with_recent: bool) -> String {
        let is_wanted = |name: &&String| match known(name) {
            Some((_, Support::Needless)) => false,
            Some((_, Support::Recent)) => with_recent,
            _ => true,
        };
        let names = Vec::from_iter(self.names.iter().filter(is_wanted).map(String::as_str));
        self.versioned
            .clone()
            .unwrap_or_else(|| format!("rv64{}", names.join("_")))
    }

    /// The ISA as an object's attribute spells it, with a version for each extension. There is none for a
    /// string that has versions of its own or an extension that is not known here, which are left to the
    /// assembler.
    pub fn attribute(&self) -> Option<String> {
        let mut parts = Vec::new();
        for name in &self.names {
            let ((major, minor), support) = known(name).filter(|_| self.versioned.is_none())?;
            parts.extend((support != Support::Needless).then(|| format!("{name}{major}p{minor}")));
        }
        Some(format!("rv64{}", parts.join("_")))
    }
}
