//! A function's assembly, each line tied to the row of IR that it was printed from.

use crate::listing::{Line, LineKind, Piece, Role, Row, cut};
use vouch_ir::{Function, Globals, Loc};
use vouch_riscv::emit;

/// `rows` are those of the function. Unwind information is left out.
pub fn lines(function: &Function, globals: &Globals, rows: &[Row]) -> Vec<(Line, Option<usize>)> {
    let mut lines = Vec::new();
    for (origin, text) in emit::function_in_parts(function, globals) {
        let label = |block| rows.iter().position(|row| row.block == Some(block));
        let row = origin
            .and_then(|(block, position)| Some(label(block)? + position.map_or(0, |at| at + 1)));
        for text in text.lines().filter(|text| !text.starts_with("\t.cfi_")) {
            let text = text.trim_start().replacen('\t', " ", 1);
            let kind = if text.ends_with(':') {
                LineKind::Label
            } else {
                LineKind::Inst
            };
            let line = row.map(|row| &rows[row].line);
            let pieces = cut(
                &text,
                registers(&text, line.map_or(&[], |line| &line.pieces)).into_iter(),
            );
            lines.push((
                Line {
                    kind,
                    pieces,
                    loc: line.map_or(Loc::default(), |line| line.loc),
                },
                row,
            ));
        }
    }
    lines
}

/// The registers of the IR's instruction that the text names. Only the first operand can be a
/// result.
fn registers(text: &str, ir: &[Piece]) -> Vec<(String, Role)> {
    let operands = text
        .split([' ', ',', '(', ')'])
        .skip(1)
        .filter(|word| !word.is_empty());
    let named = |(index, word): (usize, &str)| {
        let roles = if index == 0 {
            [Role::Def, Role::Use]
        } else {
            [Role::Use, Role::Def]
        };
        let role = roles
            .into_iter()
            .find(|&role| ir.contains(&Piece::Name(word.into(), role)))?;
        Some((word.to_owned(), role))
    };
    operands.enumerate().filter_map(named).collect()
}
