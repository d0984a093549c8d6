//! Which functions a function calls: as an object names them, and as a linked file reaches them.
//!
//! The record has a short tag for each call, and not one hash of all, since a callee may have several
//! names once linked, or lie in another file.

use crate::functions::{self, Function};
use crate::outline::Outline;
use object::elf::STB_WEAK;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::ops::Range;
use vouch_decode::elf::{Elf, Home};

/// The tag of a call that names no symbol, as assembly text may make.
const ANY: &str = "--";
/// The tag of a jump back to the function's start, which a linked file cannot tell from a tail call.
const ITSELF: &str = "==";
/// It comes before the tag of a weak symbol that the object does not define.
const MAY_BE_ABSENT: &str = "?";

/// Two digits that stand for the name, apart from any version.
fn tag(name: &[u8]) -> String {
    let unversioned = name.split(|&byte| byte == b'@').next().unwrap_or(name);
    format!("{:02x}", Sha256::digest(unversioned)[0])
}

/// The tags of a function in an object.
pub fn record(elf: &Elf, function: &Function, outline: &Outline) -> String {
    let section = &elf.sections[function.section];
    let mut tags = String::new();
    for (start, target) in outline.calls() {
        let callee = match section.relocations_in(start..start + 1) {
            [only] => Some(&elf.symbols[only.symbol]),
            _ => None,
        };
        match callee.filter(|it| !it.name.starts_with(b".L")) {
            Some(callee) => {
                if callee.home == Home::Undefined && callee.binding == STB_WEAK {
                    tags += MAY_BE_ABSENT;
                }
                tags += &tag(callee.name);
            }
            None if target == function.range.start => tags += ITSELF,
            None => tags += ANY,
        }
    }
    tags
}

/// What a call in a linked file may lead to.
pub struct Callees<'e, 'a> {
    elf: &'e Elf<'a>,
    /// By their addresses.
    names: HashMap<u64, Vec<&'a [u8]>>,
    /// The addresses of the functions that have a size, in order.
    bodies: Vec<Range<u64>>,
}

impl<'e, 'a> Callees<'e, 'a> {
    pub fn new(elf: &'e Elf<'a>, functions: &[Function]) -> Self {
        let mut names = HashMap::<_, Vec<_>>::new();
        for symbol in &elf.symbols {
            if functions::is_named(symbol) && matches!(symbol.home, Home::Section(_)) {
                names.entry(symbol.value).or_default().push(symbol.name);
            }
        }
        let symbols = functions.iter().filter_map(|it| it.symbols.first());
        let bodies = symbols.map(|it| it.value..it.value.saturating_add(it.size));
        let mut bodies = Vec::from_iter(bodies);
        bodies.sort_by_key(|body| body.start);
        Callees { elf, names, bodies }
    }

    /// Whether each call of the function leads where its tag says.
    pub fn agree(&self, function: &Function, outline: &Outline, tags: &str) -> bool {
        let base = self.elf.sections[function.section].address;
        let mut rest = tags;
        outline.calls().all(|(start, target)| {
            let if_present = rest.strip_prefix(MAY_BE_ABSENT);
            let Some((expected, after)) = if_present.unwrap_or(rest).split_at_checked(ANY.len())
            else {
                return false;
            };
            rest = after;
            match expected {
                ANY => true,
                ITSELF => target == function.range.start,
                // The call of an absent symbol leads to itself.
                _ if if_present.is_some() && target == start => true,
                _ => self.may_be_named(base.wrapping_add(target), expected),
            }
        })
    }

    /// An address with no name may be the linker's stub, or a function whose symbol has been stripped,
    /// but not the middle of another.
    fn may_be_named(&self, address: u64, expected: &str) -> bool {
        if let Some(names) = self.names.get(&address) {
            return names.iter().any(|name| tag(name) == expected);
        }
        let before = &self.bodies[..self.bodies.partition_point(|it| it.start <= address)];
        before.last().is_none_or(|body| !body.contains(&address))
    }
}
