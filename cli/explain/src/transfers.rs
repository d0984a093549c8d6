//! The [`Transfer`]s of one pass, in the names that the listings use.

use crate::listing::operand_name;
use serde::Serialize;
use vouch_ir::text::Printer;
use vouch_ir::{Function, Globals, Operand, Transfer};

/// Where one pass took values.
#[derive(Default, Serialize)]
pub struct Transfers {
    links: Vec<Link>,
    /// The values that no instruction defines.
    placed: Vec<Placed>,
}

#[derive(Serialize)]
struct Link {
    old: String,
    new: String,
    /// Otherwise `new` stands for `old` only in the lines that used to name that.
    is_whole: bool,
}

#[derive(Serialize)]
struct Placed {
    value: String,
    block: String,
    place: String,
}

/// `function` is the pass's output.
pub fn name(function: &Function, globals: &Globals, transfers: &[Transfer]) -> Transfers {
    let printer = Printer::new(function, globals);
    let name = |operand| operand_name(&printer, operand);
    let whole_slot = |slot| Operand::Slot(slot, 0);
    let mut named = Transfers::default();
    for &transfer in transfers {
        let (old, new, is_whole) = match transfer {
            Transfer::Promoted { slot, var, .. } => (whole_slot(slot), var.into(), true),
            Transfer::Overlaid { slot, host } => (whole_slot(slot), whole_slot(host), false),
            Transfer::Version { var, version } => (var.into(), version.into(), true),
            Transfer::Replaced { var, by } | Transfer::HighHalf { var, by } => {
                (var.into(), by, by.as_var().is_some())
            }
            Transfer::OnEdge { var, by, .. } => (var.into(), by, false),
            Transfer::Placed { var, block, place } => {
                named.placed.push(Placed {
                    value: name(var.into()),
                    block: printer.labels.block(block),
                    place: name(place.into()),
                });
                continue;
            }
        };
        named.links.push(Link {
            old: name(old),
            new: name(new),
            is_whole,
        });
    }
    named
}
