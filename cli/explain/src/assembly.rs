//! A function's assembly, each line tied to the row of IR that it was printed from.

use crate::listing::{Line, LineKind, Name, Piece, Role, Row, cut};
use vouch_ir::{Function, Globals, Loc};
use vouch_riscv::emit::text::Printer;

/// `rows` are those of the function. Unwind information is left out.
pub fn lines(function: &Function, globals: &Globals, rows: &[Row]) -> Vec<(Line, Option<usize>)> {
    let mut lines = Vec::new();
    for (origin, text) in Printer::new(globals, Default::default()).function_in_parts(function) {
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
                operands(&text, line.map_or(&[], |line| &line.pieces)),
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

/// The operands of the IR's instruction that the text names. Only the first can be a result.
fn operands(text: &str, ir: &[Piece]) -> Vec<Name> {
    let names = ir.iter().filter_map(|piece| match piece {
        Piece::Name(name) => Some(name),
        Piece::Text(_) => None,
    });
    let named = |(index, word): (usize, &str)| {
        let name = if word == "zero" {
            // A store has its offset first, and that may be 0 too.
            names.clone().rfind(|name| name.text == "0")?
        } else {
            let wanted = if index == 0 { Role::Def } else { Role::Use };
            let alike = names.clone().filter(|name| name.text == word);
            alike.min_by_key(|name| name.role != wanted)?
        };
        let spelling = (word != name.text).then(|| name.text.clone());
        Some(Name {
            text: word.into(),
            role: name.role,
            value: name.value.clone().or(spelling),
        })
    };
    let words = text.split([' ', ',', '(', ')']).skip(1);
    let words = words.filter(|word| !word.is_empty());
    words.enumerate().filter_map(named).collect()
}
