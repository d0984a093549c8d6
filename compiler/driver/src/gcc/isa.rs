//! The ISA string of `-march`.

use crate::Error;
use vouch_ir::IsaExtensions;

/// The extensions that a machine with this ISA may lack and still run our code. It is an error if
/// it lacks another.
pub fn extensions(isa: &str) -> Result<IsaExtensions, Error> {
    let refused = || {
        Error::Usage(format!(
            "'-march={isa}' is not supported: the code needs all of rv64imafd"
        ))
    };
    let is_well_formed = isa
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let names = isa
        .strip_prefix("rv64")
        .filter(|_| is_well_formed)
        .ok_or_else(refused)?;
    // A name of several letters begins with one of these, and runs to the next underscore.
    let letters: String = names
        .split('_')
        .filter_map(|part| part.split(['z', 's', 'x']).next())
        .collect();
    let is_general = letters.starts_with('g');
    if !is_general && !"imafd".chars().all(|letter| letters.contains(letter)) {
        return Err(refused());
    }
    Ok(IsaExtensions {
        compressed: letters.contains('c'),
        zifencei: is_general || names.contains("zifencei"),
    })
}

/// What opens the assembly, so that it is assembled for the same ISA whatever flags the assembler
/// is given later.
pub fn directive(isa: &str) -> String {
    format!("\t.attribute\tarch,\"{isa}\"\n")
}

/// The ISA as an object's attribute spells it, with a version for each extension. There is none for a
/// string that has versions of its own or an extension that is not known here, which are left to the
/// assembler.
pub fn attribute(isa: Option<&str>) -> Option<String> {
    const KNOWN: [(&str, &str); 6] = [
        ("zicsr", "2p0"),
        ("zifencei", "2p0"),
        ("zba", "1p0"),
        ("zbb", "1p0"),
        ("zbc", "1p0"),
        ("zbs", "1p0"),
    ];
    let mut parts = isa.unwrap_or("rv64gc").split('_');
    let base = parts.next()?;
    let mut names = Vec::from_iter(parts);
    let letters = base.strip_suffix('c').unwrap_or(base);
    let is_known = |name: &&str| KNOWN.iter().any(|known| known.0 == *name);
    if !matches!(letters, "rv64g" | "rv64imafd") || !names.iter().all(is_known) {
        return None;
    }
    names.push("zicsr");
    names.extend((letters == "rv64g").then_some("zifencei"));
    let mut attribute = String::from("rv64i2p1_m2p0_a2p1_f2p2_d2p2");
    attribute += if letters == base { "" } else { "_c2p0" };
    for (name, version) in KNOWN.iter().filter(|known| names.contains(&known.0)) {
        attribute += &format!("_{name}{version}");
    }
    Some(attribute)
}
