//! The invariants of a finished proof, in words for people. No verdict rests on them.

use super::Simulation;
use crate::session::{Reasoning, Session};
use rustc_hash::FxHashMap;
use vouch_ir::text::Labels;
use vouch_ir::{Block, EntityRef, Slot, Type};
use vouch_kernel::{
    Build, Cell, Format, Kind, Location, MEMORY, NEW, OLD, Object, Point, SlotModel, State, Term,
    Word, signed,
};
use vouch_rules::Builder;

/// How deep a term is written out, and how many of the latest facts are looked at.
const DEPTH: u32 = 6;
const MOST_FACTS: usize = 32;

/// What holds each time that the two versions reach the head of a loop together. The new version's names end in `'`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopInvariant {
    /// The labels of the old and the new block.
    pub heads: [String; 2],
    /// The names that stand for the same value in both versions.
    pub unchanged: Vec<String>,
    /// The other equalities, and then the conditions. `?1` is some value that neither version has a name for.
    pub statements: Vec<String>,
}

impl Simulation<'_> {
    pub(super) fn loop_invariants(&mut self, labels: &[Labels; 2]) -> Vec<LoopInvariant> {
        let mut invariants = Vec::new();
        for visit in &self.visits {
            let [Point::Entry(old), Point::Entry(new)] = self.nodes[visit.node].points else {
                continue;
            };
            // What an old head is paired with may be only a way into the loop, or one of its rounds.
            if self.cutsets[NEW].order.is_head(new) && self.nodes[visit.node].stutter.is_none() {
                let state = self.proof.start_of(&visit.cover.invariant);
                self.proof.prover().switch_to(state.facts);
                invariants.push(describe(&self.proof, labels, &state, [old, new]));
            }
        }
        invariants
    }
}

/// The prover's current facts are the state's.
fn describe(
    proof: &Session,
    labels: &[Labels; 2],
    state: &State,
    heads: [Block; 2],
) -> LoopInvariant {
    let mut holders: Vec<(Term, Vec<String>)> = Vec::new();
    let mut position: FxHashMap<Term, usize> = FxHashMap::default();
    for (side, mark) in [(OLD, ""), (NEW, "'")] {
        for &(cell, term) in state.cells[side].iter() {
            let Some(name) = cell_name(proof, (side, cell), &labels[side]) else {
                continue;
            };
            let at = *position.entry(term).or_insert(holders.len());
            if at == holders.len() {
                holders.push((term, Vec::new()));
            }
            holders[at].1.push(name + mark);
        }
    }
    let terms = &proof.rules().prover.terms;
    let names = holders
        .iter()
        .map(|(term, names)| (*term, names[0].clone()))
        .collect();
    let mut speller = Speller {
        terms,
        slots: &labels[OLD],
        names,
        nameless: Vec::new(),
    };
    let mut unchanged = Vec::new();
    let mut statements = Vec::new();
    for (term, mut sides) in holders {
        sides.extend(speller.definition(term));
        match &sides[..] {
            [_] => {}
            [old, new] if new.strip_suffix('\'') == Some(old) => unchanged.push(old.clone()),
            _ => statements.push(sides.join(" = ")),
        }
    }
    let facts: Vec<(Term, bool)> = proof.rules().prover.facts.iter().take(MOST_FACTS).collect();
    statements.extend(
        facts
            .into_iter()
            .rev()
            .filter_map(|(fact, holds)| speller.condition(fact, holds)),
    );
    LoopInvariant {
        heads: [OLD, NEW].map(|side| labels[side].block(heads[side])),
        unchanged,
        statements,
    }
}

/// The objects of pointers and the validator's own bookkeeping have none.
fn cell_name(proof: &Session, (side, cell): Location, labels: &Labels) -> Option<String> {
    let model = proof.model();
    if cell >= model.first_word_cell {
        return proof
            .word_cells()
            .find(|word| word.0 == cell)
            .map(|(_, word)| match word {
                Word::Frame(offset) => format!("stack[{offset}]"),
                Word::Outgoing(offset) => format!("outgoing[{offset}]"),
            });
    }
    if cell >= model.first_slot_cell {
        return model.slots.iter().enumerate().find_map(|(index, slot)| {
            let SlotModel::Private(private) = slot else {
                return None;
            };
            let piece = private.pieces.iter().find(|it| it.cell == cell)?;
            let name = labels.slot(Slot::new(index));
            let end = piece.start + u64::from(piece.bytes);
            let size = model.functions[side].slots.get(Slot::new(index))?.size;
            let is_whole = private.is_memory || (piece.start, end) == (0, size);
            Some(if is_whole {
                format!("*{name}")
            } else {
                format!("{name}[{}..{end}]", piece.start)
            })
        });
    }
    match cell.var() {
        None => (cell == Cell::MEMORY).then(|| "memory".into()),
        Some(var) => {
            let function = model.functions[side];
            match (function.vars.get(var)?.ty, cell.is_companion()) {
                (Type::F128, is_high) => Some(format!(
                    "{}({})",
                    if is_high { "high" } else { "low" },
                    labels.var(var)
                )),
                (_, true) => None,
                (Type::F32 | Type::F64, _) => Some(format!("bits({})", labels.var(var))),
                _ => Some(labels.var(var)),
            }
        }
    }
}

struct Speller<'a> {
    terms: &'a Builder<'a>,
    slots: &'a Labels<'a>,
    names: FxHashMap<Term, String>,
    nameless: Vec<Term>,
}

impl Speller<'_> {
    /// The term by its parts, if it is a constant or some of them have names.
    fn definition(&mut self, term: Term) -> Option<String> {
        let node = self.terms.node(term);
        let is_leaf = matches!(node.kind, Kind::Const | Kind::Base);
        let has_parts = is_leaf || node.args().iter().any(|&arg| self.has_name(arg, DEPTH));
        has_parts
            .then(|| self.expand(term, DEPTH))
            .filter(|_| !self.nameless.contains(&term))
    }

    /// A comparison of values that have names.
    fn condition(&mut self, fact: Term, holds: bool) -> Option<String> {
        let node = self.terms.node(fact);
        let sign = relation(node.kind, holds)?;
        let &[a, b] = node.args() else { return None };
        let is_told = |term| self.terms.value(term).is_some() || self.has_name(term, DEPTH);
        (is_told(a) && is_told(b))
            .then(|| format!("{} {sign} {}", self.spell(a, DEPTH), self.spell(b, DEPTH)))
    }

    fn has_name(&self, term: Term, depth: u32) -> bool {
        let is_named = self.names.contains_key(&term) && self.terms.value(term).is_none();
        is_named
            || (depth > 0
                && self
                    .terms
                    .node(term)
                    .args()
                    .iter()
                    .any(|&arg| self.has_name(arg, depth - 1)))
    }

    fn spell(&mut self, term: Term, depth: u32) -> String {
        let kind = self.terms.kind(term);
        match self.names.get(&term) {
            _ if matches!(kind, Kind::Const | Kind::Base) => self.expand(term, 0),
            Some(name) => name.clone(),
            None if depth == 0 || !self.has_name(term, depth) => self.unnamed(term),
            None if infix(kind).is_some() => format!("({})", self.expand(term, depth - 1)),
            None => self.expand(term, depth - 1),
        }
    }

    fn unnamed(&mut self, term: Term) -> String {
        if !self.nameless.contains(&term) {
            self.nameless.push(term);
        }
        format!(
            "?{}",
            1 + self
                .nameless
                .iter()
                .take_while(|&&other| other != term)
                .count()
        )
    }

    fn expand(&mut self, term: Term, depth: u32) -> String {
        let terms = self.terms;
        let node = self.terms.node(term);
        if let Some(value) = terms.value(term) {
            return if node.width() == 1 {
                value.to_string()
            } else {
                signed(node.width(), value).to_string()
            };
        }
        let mut call = |name: &str, args: &[Term]| {
            format!(
                "{name}({})",
                args.iter()
                    .map(|&arg| self.spell(arg, depth))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        let address = |pointer: Term| terms.pointer(pointer).address;
        match (node.kind, node.args()) {
            (Kind::Base, _) => match terms.object_of_base(term) {
                Some(Object::Global(symbol)) => {
                    format!("@{}", terms.objects().globals.symbols[symbol].name)
                }
                Some(Object::Slot(slot)) => self.slots.slot(slot),
                None => self.unnamed(term),
            },
            (kind, &[a, b]) if let Some(sign) = infix(kind) => {
                format!("{} {sign} {}", self.spell(a, depth), self.spell(b, depth))
            }
            (Kind::Concat, &[high, low]) if terms.value(high) == Some(0) => call("zext", &[low]),
            (Kind::Extract(0), args) => call(&format!("trunc{}", node.width()), args),
            (Kind::Extract(low), args) => call(
                &format!("bits{low}to{}", u32::from(low) + node.width() - 1),
                args,
            ),
            (Kind::Load, &[memory, from]) => {
                call(&format!("load{}", node.width()), &[memory, address(from)])
            }
            (Kind::Store, &[memory, to, value]) => {
                let [_, value] = terms.unpair(value);
                call(
                    &format!("store{}", terms.width(value)),
                    &[memory, address(to), value],
                )
            }
            (
                Kind::Float {
                    op,
                    format: format @ (Format::Single | Format::Double),
                    ..
                },
                args,
            ) => call(&format!("{format:?}_{op:?}").to_lowercase(), args),
            (
                kind @ (Kind::Sext | Kind::Concat | Kind::Ite | Kind::UMulHigh | Kind::SMulHigh),
                args,
            ) => call(&format!("{kind:?}").to_lowercase(), args),
            (Kind::Zeros, _) if node.width() == MEMORY => "zeros".into(),
            _ => self.unnamed(term),
        }
    }
}

fn relation(kind: Kind, holds: bool) -> Option<&'static str> {
    let signs = match kind {
        Kind::Eq => ["!=", "=="],
        Kind::Slt => [">=", "<"],
        Kind::Ult => [">=u", "<u"],
        _ => return None,
    };
    Some(signs[usize::from(holds)])
}

fn infix(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Add => "+",
        Kind::Mul => "*",
        Kind::SDiv => "/",
        Kind::UDiv => "/u",
        Kind::SRem => "%",
        Kind::URem => "%u",
        Kind::And => "&",
        Kind::Or => "|",
        Kind::Xor => "^",
        Kind::Shl => "<<",
        Kind::AShr => ">>",
        Kind::LShr => ">>u",
        _ => return relation(kind, true),
    })
}
