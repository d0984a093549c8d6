//! What a test's passes made, as the text that is compared with its expectation.

use crate::interpret::StepNote;
use libtest_mimic::Failed;
use vouch_ir::text::print_function;
use vouch_ir::{Module, Witness};

/// The functions that changed, each with the size of the witnesses for it, and the symbols that were removed. It is
/// empty if nothing changed. `steps` has an entry for each function of `before`.
pub fn ir(before: &Module, after: &Module, steps: &[Vec<StepNote>]) -> String {
    let mut paragraphs = Vec::new();
    for (old, steps) in before.functions.iter().zip(steps) {
        let Some(new) = after.functions.iter().find(|it| it.symbol == old.symbol) else {
            continue;
        };
        let mut text = print_function(new, &after.globals);
        if text != print_function(old, &before.globals) {
            for step in steps.iter().filter(|it| it.witness != Witness::default()) {
                text += &format!("witness of {}: {}\n", step.pass, summary(&step.witness));
            }
            paragraphs.push(text);
        }
    }
    let removed = removed(before, after);
    if !removed.is_empty() {
        paragraphs.push(format!("removed: {}\n", removed.join(", ")));
    }
    paragraphs.join("\n")
}

fn summary(witness: &Witness) -> String {
    let counts = [
        ("pairs", witness.pairs.len()),
        ("claims", witness.claims.len()),
        ("entered", witness.entered.len()),
        ("overlays", witness.overlays.len()),
        ("canaries", witness.adds_canary.into()),
    ];
    let present = counts.iter().filter(|(_, count)| *count > 0);
    let parts: Vec<String> = present
        .map(|(name, count)| format!("{name} {count}"))
        .collect();
    parts.join(", ")
}

pub fn removed(before: &Module, after: &Module) -> Vec<String> {
    let symbols = before.globals.symbols.iter();
    symbols
        .filter(|&(symbol, old)| old.definition != after.globals.symbols[symbol].definition)
        .map(|(_, old)| format!("@{}", old.name))
        .collect()
}

/// The labels and instructions, without the assembler's directives.
pub fn assembly(module: &Module) -> Result<String, Failed> {
    let mut text = String::new();
    for line in vouch_driver::Encoder::default().assembly(module)?.lines() {
        if !line.is_empty() && !line.starts_with("\t.") {
            text += &line.replacen('\t', "  ", 1).replace('\t', " ");
            text += "\n";
        }
    }
    Ok(text)
}
