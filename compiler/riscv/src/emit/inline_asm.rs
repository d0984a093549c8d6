//! An assembly statement's template, with its operands filled in as gcc does.

use super::text::{Text, at};
use vouch_ir::{AsmPiece, Constraint, InlineAsm, Operand, Var};

pub fn print(text: &mut Text, asm: &InlineAsm, outputs: &[Var], inputs: &[Operand], unique: u64) {
    text.put("\t");
    for piece in &asm.template {
        match *piece {
            AsmPiece::Text(ref literal) => text.put(literal.as_str()),
            AsmPiece::UniqueNumber => text.put(unique),
            AsmPiece::Operand(index, modifier) => match index.checked_sub(outputs.len()) {
                None => operand(text, outputs[index].into(), asm.outputs[index], modifier),
                Some(index) => operand(text, inputs[index], asm.inputs[index], modifier),
            },
        }
    }
    text.put("\n");
}

fn operand(text: &mut Text, operand: Operand, constraint: Constraint, modifier: Option<char>) {
    match (modifier, operand.as_signed()) {
        (Some('i'), _) => text.put(if constraint == Constraint::Immediate {
            "i"
        } else {
            ""
        }),
        (Some('z'), Some(0)) => text.put("zero"),
        (Some('n'), Some(value)) => text.put(value.wrapping_neg()),
        (_, Some(value)) => text.put(value),
        _ if constraint == Constraint::Memory || modifier == Some('a') => text.put(at(0, operand)),
        _ => text.put(operand),
    }
}
