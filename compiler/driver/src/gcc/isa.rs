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
