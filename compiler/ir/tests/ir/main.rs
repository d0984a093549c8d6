mod cfg;
mod text;
mod verify;

use vouch_ir::Module;

/// Every kind of item and operand, at every stage, as the printer writes it.
const EVERYTHING: &str = include_str!("everything.vir");

fn parse(items: &str) -> Module {
    vouch_ir::text::parse_module(format!("vouch_ir 1\n{items}").as_bytes())
        .unwrap_or_else(|error| panic!("{error}"))
}
