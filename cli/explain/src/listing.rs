//! A function as lines of text, with the places of the names in each.

use serde::Serialize;
use serde::ser::Serializer;
use vouch_ir::text::Printer;
use vouch_ir::{Block, EntityRef, Function, Globals, Inst, Loc, Op, Operand, Var};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Def,
    Use,
    Block,
}

/// Text, or the name of a value or a block.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Piece {
    Text(String),
    Name(String, Role),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Header,
    Declaration,
    Label,
    Phi,
    Inst,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Line {
    pub kind: LineKind,
    pub pieces: Vec<Piece>,
    #[serde(serialize_with = "file_and_line")]
    pub loc: Loc,
}

fn file_and_line<S: Serializer>(loc: &Loc, serializer: S) -> Result<S::Ok, S::Error> {
    (loc.line != 0)
        .then_some((loc.file, loc.line))
        .serialize(serializer)
}

/// A line, and what it was printed from.
pub struct Row {
    pub line: Line,
    pub block: Option<Block>,
    pub op: Option<Op>,
    pub result: Option<Var>,
}

/// The header and declarations, and then each block's label and instructions.
pub fn rows(function: &Function, globals: &Globals) -> Vec<Row> {
    let printer = Printer::new(function, globals);
    let row = |kind, pieces, loc, block| Row {
        line: Line { kind, pieces, loc },
        block,
        op: None,
        result: None,
    };
    let header = printer.header();
    let params = function
        .params
        .iter()
        .map(|&param| (printer.labels.var(param), Role::Def));
    let header = cut(
        header
            .rsplit_once(" !")
            .filter(|_| function.loc.line != 0)
            .map_or(&header, |it| it.0),
        params,
    );
    let mut rows = vec![row(LineKind::Header, header, function.loc, None)];
    let declarations = printer.declarations().into_iter();
    rows.extend(declarations.map(|text| {
        row(
            LineKind::Declaration,
            vec![Piece::Text(text)],
            Loc::default(),
            None,
        )
    }));
    for &block in &function.layout {
        let label = vec![
            Piece::Name(printer.labels.block(block), Role::Block),
            Piece::Text(":".into()),
        ];
        rows.push(row(LineKind::Label, label, Loc::default(), Some(block)));
        rows.extend(function.blocks[block].insts.iter().map(|inst| {
            let kind = if inst.op == Op::Phi {
                LineKind::Phi
            } else {
                LineKind::Inst
            };
            let pieces = cut(
                &printer.inst(inst),
                names(function, &printer, inst).into_iter(),
            );
            let result = function
                .results(inst)
                .first()
                .copied()
                .filter(|var| var.index() >= vouch_ir::Reg::COUNT);
            Row {
                op: Some(inst.op),
                result,
                ..row(kind, pieces, inst.loc, Some(block))
            }
        }));
    }
    rows
}

/// In the order that they print in.
fn names(function: &Function, printer: &Printer, inst: &Inst) -> Vec<(String, Role)> {
    let labels = &printer.labels;
    let is_store = matches!(
        inst.op,
        Op::Store(_) | Op::RvStore { .. } | Op::MemSet { .. } | Op::MemCopy { .. }
    );
    let arg = |(index, &arg): (usize, &Operand)| match arg {
        Operand::Var(var) => Some((labels.var(var), Role::Use)),
        Operand::Slot(slot, _) => Some((
            labels.slot(slot),
            if is_store && index == 0 {
                Role::Def
            } else {
                Role::Use
            },
        )),
        Operand::Block(block) => Some((labels.block(block), Role::Block)),
        Operand::Const(..) | Operand::Global(..) => None,
    };
    let results = function
        .results(inst)
        .iter()
        .map(|&var| (labels.var(var), Role::Def));
    results
        .chain(function.args(inst).iter().enumerate().filter_map(arg))
        .collect()
}

/// Cuts the text at these names, which it has in this order. It works from the end, since quoted
/// text comes earlier.
pub fn cut(mut text: &str, names: impl DoubleEndedIterator<Item = (String, Role)>) -> Vec<Piece> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.%$@".contains(c);
    let mut pieces = Vec::new();
    for (name, role) in names.rev() {
        let is_whole = |&at: &usize| {
            !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
        };
        if let Some(at) = text
            .rmatch_indices(&name)
            .map(|found| found.0)
            .find(is_whole)
        {
            pieces.extend([
                Piece::Text(text[at + name.len()..].into()),
                Piece::Name(name, role),
            ]);
            text = &text[..at];
        }
    }
    pieces.push(Piece::Text(text.into()));
    pieces.retain(|piece| *piece != Piece::Text(String::new()));
    pieces.reverse();
    pieces
}
