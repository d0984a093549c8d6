//! A function as lines of text, with the places of the operands in each.

use serde::Serialize;
use serde::ser::Serializer;
use vouch_ir::text::Printer;
use vouch_ir::{
    Block, Function, Globals, Home, Inst, InstId, Loc, Op, Operand, OperandIndex, Stage, Transfer,
    Var,
};

/// What a line does with an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Def,
    Use,
    Block,
}

/// An operand as it is printed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: String,
    pub role: Role,
    /// For a place: the value that it holds there, by its name before `regalloc`.
    pub value: Option<String>,
}

/// An array, since a page has very many.
impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Some(value) => (&self.text, self.role, value).serialize(serializer),
            None => (&self.text, self.role).serialize(serializer),
        }
    }
}

/// A part of a line.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Piece {
    Text(String),
    Name(Name),
}

/// What a line is, for its style.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Header,
    Declaration,
    Label,
    Phi,
    Inst,
}

/// A line of IR or of assembly.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Line {
    pub kind: LineKind,
    pub pieces: Vec<Piece>,
    #[serde(serialize_with = "file_and_line")]
    pub loc: Loc,
}

/// Writes the file's number and the line, or `null` if there is no line.
pub fn file_and_line<S: Serializer>(loc: &Loc, serializer: S) -> Result<S::Ok, S::Error> {
    (loc.line != 0)
        .then_some((loc.file, loc.line))
        .serialize(serializer)
}

/// What a line was printed from. It is the same before and after a pass that keeps that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Header,
    Declaration(String),
    Label(Block),
    Inst(InstId),
}

/// A line, and what it was printed from.
pub struct Row {
    pub line: Line,
    pub subject: Subject,
    pub block: Option<Block>,
    /// The virtual variables that it assigns.
    pub defined: Vec<Var>,
}

impl Row {
    /// The instruction, if it is one.
    pub fn inst(&self) -> Option<InstId> {
        match self.subject {
            Subject::Inst(id) => Some(id),
            _ => None,
        }
    }
}

/// The header and declarations, and then each block's label and instructions.
pub fn rows(function: &Function, globals: &Globals) -> Vec<Row> {
    let printer = Printer::new(function, globals);
    let row = |kind, pieces, loc, subject| Row {
        line: Line { kind, pieces, loc },
        subject,
        block: None,
        defined: Vec::new(),
    };
    let virtuals = |vars: &[Var]| {
        let is_virtual = |&var: &Var| {
            function
                .vars
                .get(var)
                .is_some_and(|it| it.home == Home::Virtual)
        };
        vars.iter().copied().filter(is_virtual).collect()
    };
    let header = header(function, &printer);
    let mut rows = vec![Row {
        defined: virtuals(&function.params),
        ..row(LineKind::Header, header, function.loc, Subject::Header)
    }];
    for text in printer.declarations() {
        let pieces = vec![Piece::Text(text.clone())];
        let subject = Subject::Declaration(text);
        rows.push(row(LineKind::Declaration, pieces, Loc::default(), subject));
    }
    for &block in &function.layout {
        let name = Name {
            text: printer.labels.block(block),
            role: Role::Block,
            value: None,
        };
        let label = vec![Piece::Name(name), Piece::Text(":".into())];
        rows.push(Row {
            block: Some(block),
            ..row(
                LineKind::Label,
                label,
                Loc::default(),
                Subject::Label(block),
            )
        });
        for inst in &function.blocks[block].insts {
            let kind = match inst.op {
                Op::Phi => LineKind::Phi,
                _ => LineKind::Inst,
            };
            let pieces = cut(&printer.inst(inst), names(function, &printer, inst));
            rows.push(Row {
                block: Some(block),
                defined: virtuals(function.results(inst)),
                ..row(kind, pieces, inst.loc, Subject::Inst(inst.id()))
            });
        }
    }
    rows
}

fn header(function: &Function, printer: &Printer) -> Vec<Piece> {
    let header = printer.header();
    let located = header.rsplit_once(" !").filter(|_| function.loc.line != 0);
    let trail = function
        .pool
        .trail()
        .filter(|_| function.stage >= Stage::Allocated);
    let argument = |param: Var| {
        trail?
            .transfers
            .iter()
            .find_map(|&transfer| match transfer {
                Transfer::Placed { var, block, place }
                    if place == param && function.layout.first() == Some(&block) =>
                {
                    Some(printer.labels.var(var))
                }
                _ => None,
            })
    };
    let name = |&param: &Var| Name {
        text: printer.labels.var(param),
        role: Role::Def,
        value: argument(param),
    };
    let params = function.params.iter().map(name).collect();
    cut(located.map_or(&header, |it| it.0), params)
}

/// What the page calls an operand: a constant has no type, and a slot no offset.
pub fn operand_name(printer: &Printer, operand: Operand) -> String {
    match operand {
        Operand::Slot(slot, _) => printer.labels.slot(slot),
        Operand::Const(ty, _) => printer.operand(operand).replacen(&format!("{ty} "), "", 1),
        _ => printer.operand(operand),
    }
}

/// In the order that they print in.
fn names(function: &Function, printer: &Printer, inst: &Inst) -> Vec<Name> {
    let is_store = matches!(
        inst.op,
        Op::Store(_) | Op::RvStore { .. } | Op::MemSet { .. } | Op::MemCopy { .. }
    );
    let name = |index| {
        let label = function.pool.label(inst, index);
        let operand = function.pool.operand(inst, index);
        // A store defines the slot that it names, or the value that labels its offset.
        let role = match (index, operand) {
            (OperandIndex::Result(_), _) => Role::Def,
            (_, Operand::Block(_)) => Role::Block,
            (OperandIndex::Arg(0), Operand::Slot(..)) if is_store => Role::Def,
            (OperandIndex::Arg(1), _) if is_store && label.is_some() => Role::Def,
            _ => Role::Use,
        };
        let text = operand_name(printer, operand);
        let value = label.map(|value| operand_name(printer, value));
        Name {
            value: value.filter(|value| *value != text),
            text,
            role,
        }
    };
    function.pool.operand_indices(inst).map(name).collect()
}

/// Cuts the text at these names, which it has in this order. It works from the end, since quoted
/// text comes earlier.
pub fn cut(mut text: &str, names: Vec<Name>) -> Vec<Piece> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.%$@".contains(c);
    let mut pieces = Vec::new();
    for name in names.into_iter().rev() {
        let length = name.text.len();
        let is_whole = |&at: &usize| {
            !text[..at].ends_with(is_in_name) && !text[at + length..].starts_with(is_in_name)
        };
        let found = text
            .rmatch_indices(&name.text)
            .map(|it| it.0)
            .find(is_whole);
        if let Some(at) = found {
            pieces.push(Piece::Text(text[at + length..].into()));
            pieces.push(Piece::Name(name));
            text = &text[..at];
        }
    }
    pieces.push(Piece::Text(text.into()));
    pieces.retain(|piece| *piece != Piece::Text(String::new()));
    pieces.reverse();
    pieces
}
