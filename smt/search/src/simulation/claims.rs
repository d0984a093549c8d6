//! Reads a witness's claims as terms. A claim is only ever a proposal, so one that makes no sense is passed over.

use super::templates::{Guess, Guessing};
use crate::session::{Reasoning, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use vouch_ir::{Block, Cond, Expr, Op, Operand, Side, Type, UnaryOp, Var, Witness};
use vouch_kernel::{
    Build, Cell, Effort, Location, Model, NEW, OLD, Object, Point, Pointer, Proposal, State, Term,
    Value, binary, compare, unary,
};

/// Where a proposal came from, which outlasts the terms of any one visit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CandidateId {
    /// A claim, and which of the things that it says.
    Claim(usize, u8),
    /// The stores that the claims at one block put off, together.
    Deferred(Cell),
    /// The n-th latest branch condition of the first edge.
    Carried(usize),
    Narrow(Location),
    /// The cell still holds what is at the address that it was loaded from.
    Reloaded(Cell),
    /// The location holds the same as this cell of the other version.
    Alike(Location, Cell),
    Guess(Guess),
}

impl CandidateId {
    /// What it is worth spending to prove the candidate on an edge.
    pub fn effort(self) -> Effort {
        match self {
            CandidateId::Carried(_) | CandidateId::Narrow(_) | CandidateId::Reloaded(_) => {
                Effort::Rules
            }
            _ => Effort::SmallQueries,
        }
    }
}

#[derive(Clone)]
pub struct Claims<'a> {
    model: &'a Model<'a>,
    by_block: FxHashMap<Block, Vec<(usize, &'a Expr)>>,
    pub guessing: Guessing,
    /// Whether a block has several partners, so that what dominated a join in one version may not in the pairs.
    pub has_copies: bool,
    /// Whether a first attempt has failed, so that it is worth looking for what the witness may have left out.
    pub is_second_attempt: bool,
}

fn index_of(side: Side) -> usize {
    if side == Side::Old { OLD } else { NEW }
}

/// The version whose operand it is. A pass may take a variable for the old version's that it has made
/// itself, such as a phi of a new preheader.
fn owner(model: &Model, side: Side, operand: Operand) -> usize {
    let old_vars = &model.functions[OLD].vars;
    let is_new = operand.as_var().is_some_and(|var| !old_vars.is_valid(var));
    if is_new { NEW } else { index_of(side) }
}

impl<'a> Claims<'a> {
    pub fn new(model: &'a Model<'a>, witness: &'a Witness, guessing: Guessing) -> Claims<'a> {
        let mut by_block: FxHashMap<Block, Vec<(usize, &Expr)>> = FxHashMap::default();
        for (index, claim) in witness.claims.iter().enumerate() {
            by_block
                .entry(claim.block)
                .or_default()
                .push((index, &claim.condition));
        }
        Claims {
            model,
            by_block,
            guessing,
            has_copies: !witness.pairs.is_empty() && guessing == Guessing::Nothing,
            is_second_attempt: false,
        }
    }

    /// Has a gathering make the claims of the block that it leads to, or they would be lost where its paths meet. One that
    /// speaks of a variable which is assigned on the way cannot hold yet.
    pub fn inherit(&mut self, gathering: Block) {
        let new = self.model.functions[NEW];
        for next in new.successors(gathering) {
            let phis = new.blocks[next].insts.iter().filter(|it| it.op == Op::Phi);
            let body = new.blocks[gathering].insts.iter();
            let on_the_way = body.filter(|it| it.op != Op::Phi).chain(phis);
            let assigned: FxHashSet<&Var> = on_the_way.flat_map(|it| new.results(it)).collect();
            let mut inherited = self.at([Point::Entry(next); 2]).to_vec();
            inherited.retain(|&(_, condition)| {
                let variables = self.variables_of(vec![condition], NEW);
                variables.iter().all(|var| !assigned.contains(var))
            });
            if !inherited.is_empty() {
                let own = self.by_block.entry(gathering).or_default();
                own.extend(inherited);
            }
        }
    }

    pub fn propose(
        &self,
        proof: &mut Session,
        state: &State,
        points: [Point; 2],
    ) -> Vec<(CandidateId, Proposal)> {
        let mut proposals = Vec::new();
        let mut deferred = BTreeMap::<Cell, Vec<(Pointer, u64)>>::new();
        for &(index, condition) in self.at(points) {
            let said = match condition {
                Expr::Deferred(address, value) => {
                    read_deferred(proof, state, address, value, &mut deferred)
                }
                _ => read_claim(proof, state, condition),
            };
            proposals.extend(
                (0..)
                    .map(|part| CandidateId::Claim(index, part))
                    .zip(said.into_iter().flatten().flatten()),
            );
        }
        for (cell, spans) in deferred {
            let Some((old, new)) = state.get((OLD, cell)).zip(state.get((NEW, cell))) else {
                continue;
            };
            let patched = spans.into_iter().fold(new, |memory, (at, bytes)| {
                proof.terms().overlay(memory, at, bytes, old)
            });
            proposals.push((
                CandidateId::Deferred(cell),
                Proposal::Equality(old, patched),
            ));
        }
        proposals
    }

    /// The blocks of the new version at which claims are made.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.by_block.keys().copied()
    }

    pub fn are_made_at(&self, points: [Point; 2]) -> bool {
        !self.at(points).is_empty()
    }

    pub fn speak_of_loads(&self, points: [Point; 2]) -> bool {
        self.at(points).iter().any(|claim| matches!(claim.1, Expr::Compare(_, _, right) if matches!(**right, Expr::Load(..))))
    }

    fn at(&self, points: [Point; 2]) -> &[(usize, &'a Expr)] {
        let Point::Entry(block) = points[NEW] else {
            return &[];
        };
        self.by_block.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The variables of one side that the claims at a new block speak of.
    pub fn variables(&self, block: Block, side: usize) -> Vec<Var> {
        let claims = self.at([Point::Entry(block); 2]);
        self.variables_of(claims.iter().map(|claim| claim.1).collect(), side)
    }

    fn variables_of(&self, mut pending: Vec<&Expr>, side: usize) -> Vec<Var> {
        let mut variables = Vec::new();
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Operand(named, operand) => {
                    let is_ours = owner(self.model, *named, *operand) == side;
                    variables.extend(operand.as_var().filter(|_| is_ours))
                }
                Expr::Unary(_, _, a) | Expr::Load(_, _, a) => pending.push(a),
                Expr::Binary(_, a, b)
                | Expr::Compare(_, a, b)
                | Expr::PtrAdd(a, b)
                | Expr::Deferred(a, b) => pending.extend([&**a, &**b]),
            }
        }
        variables.retain(|&var| self.model.functions[side].vars.is_valid(var));
        variables
    }
}

/// What a claim says of a value, and of its object.
type Said = [Option<Proposal>; 2];

fn equate(left: Value, right: Value) -> Said {
    let tags = left.companion.zip(right.companion).filter(|(a, b)| a != b);
    [
        Some(Proposal::Equality(left.bits, right.bits)),
        tags.map(|(a, b)| Proposal::Equality(a, b)),
    ]
}

fn read_claim(proof: &mut Session, state: &State, condition: &Expr) -> Option<Said> {
    if let Expr::Compare(Cond::Eq, left, right) = condition {
        let (left, left_type) = evaluate(proof, state, left)?;
        let (right, right_type) = evaluate(proof, state, right)?;
        return (left_type.bits() == right_type.bits()).then(|| equate(left, right));
    }
    let (value, _) = evaluate(proof, state, condition)?;
    Some([
        Some(Proposal::Predicate(proof.terms().is_non_zero(value.bits))),
        None,
    ])
}

/// The old memory holds the value at the address, which is noted as a place where the memories may differ.
fn read_deferred(
    proof: &mut Session,
    state: &State,
    address: &Expr,
    value: &Expr,
    deferred: &mut BTreeMap<Cell, Vec<(Pointer, u64)>>,
) -> Option<Said> {
    let (value, ty) = evaluate(proof, state, value)?;
    let (cell, at) = locate(proof, state, address)?;
    deferred
        .entry(cell)
        .or_default()
        .push((at, ty.bytes().into()));
    Some(equate(value, load(proof, state.get((OLD, cell))?, at, ty)))
}

/// The current facts are not the state's, so they have no say in it.
fn load(proof: &mut Session, memory: Term, from: Pointer, ty: Type) -> Value {
    let companion = (ty == Type::Ptr).then(|| proof.terms().load_tag(memory, from));
    Value {
        bits: proof.terms().load(memory, from, ty.bytes().min(8)),
        companion,
    }
}

/// A value that several cells of a slot make up. One that is a single cell needs no claim.
fn join_pieces(
    proof: &mut Session,
    state: &State,
    side: usize,
    ty: Type,
    address: &Expr,
) -> Option<Value> {
    let address = evaluate(proof, state, address)
        .filter(|(_, ty)| ty.bits() == 64)?
        .0
        .bits;
    let model = proof.model();
    let terms = proof.terms();
    let bytes = ty.bytes().min(8);
    let (Object::Slot(slot), start) = terms.containing_object(address, bytes.into())? else {
        return None;
    };
    let pieces = model
        .private(slot)
        .filter(|private| !private.is_memory)?
        .pieces_of(start, bytes);
    let is_whole = pieces.len() > 1 && pieces.iter().map(|piece| piece.bytes).sum::<u32>() == bytes;
    let parts: Vec<Term> = pieces
        .iter()
        .map(|piece| state.get((side, piece.cell)))
        .collect::<Option<_>>()?;
    is_whole
        .then(|| {
            parts
                .into_iter()
                .reduce(|low, high| terms.concat(high, low))
        })?
        .map(Value::from)
}

/// The memory that an address is in, and the pointer. A slot whose bytes are cells has none.
fn locate(proof: &mut Session, state: &State, address: &Expr) -> Option<(Cell, Pointer)> {
    let (value, _) = evaluate(proof, state, address).filter(|(_, ty)| ty.bits() == 64)?;
    let model = proof.model();
    let terms = proof.terms();
    let pointer = Pointer {
        tag: value.companion.unwrap_or_else(|| terms.any_object()),
        address: value.bits,
    };
    let Some(Object::Slot(slot)) = terms.object_of_tag(pointer.tag) else {
        return Some((Cell::MEMORY, pointer));
    };
    match model.private(slot) {
        Some(private) => private.is_memory.then(|| (private.pieces[0].cell, pointer)),
        None => Some((Cell::MEMORY, pointer)),
    }
}

/// No value here is an `f128`.
fn evaluate(proof: &mut Session, state: &State, expr: &Expr) -> Option<(Value, Type)> {
    let mut both = |a: &Expr, b: &Expr| {
        let (a, ty) = evaluate(proof, state, a)?;
        let (b, other) = evaluate(proof, state, b)?;
        (ty.bits() == other.bits()).then_some((a, b, ty))
    };
    let is_wide_float = |ty: Type| ty.is_float() && ty != Type::F128;
    let evaluated = match expr {
        Expr::Operand(side, operand) => evaluate_operand(
            proof,
            state,
            owner(proof.model(), *side, *operand),
            *operand,
        )?,
        Expr::Binary(op, a, b) => {
            let (a, b, ty) = both(a, b).filter(|(_, _, ty)| op.is_float() == is_wide_float(*ty))?;
            (binary(proof.terms(), *op, ty, a.bits, b.bits).into(), ty)
        }
        Expr::Compare(cond, a, b) => {
            let (a, b, ty) =
                both(a, b).filter(|(_, _, ty)| cond.is_float() == is_wide_float(*ty))?;
            let holds = compare(proof.terms(), *cond, ty, a.bits, b.bits);
            (proof.terms().extend(holds, 32, false).into(), Type::I32)
        }
        Expr::PtrAdd(a, b) => {
            let (a, b, ty) = both(a, b)?;
            (
                Value {
                    bits: proof.terms().add(a.bits, b.bits),
                    ..a
                },
                ty,
            )
        }
        Expr::Unary(op, to, a) => {
            let (a, from) = evaluate(proof, state, a)?;
            let makes_sense = match op {
                UnaryOp::Trunc => to.bits() < from.bits(),
                UnaryOp::Sext | UnaryOp::Zext => to.is_int() && to.bits() > from.bits(),
                UnaryOp::PtrToInt | UnaryOp::IntToPtr | UnaryOp::Bitcast => {
                    to.bits() == from.bits()
                }
                _ => false,
            };
            (
                makes_sense
                    .then(|| unary(proof.terms(), *op, from, *to, a.bits))?
                    .into(),
                *to,
            )
        }
        Expr::Deferred(..) => return None,
        Expr::Load(side, ty, address)
            if let Some(value) = join_pieces(proof, state, index_of(*side), *ty, address) =>
        {
            (value, *ty)
        }
        Expr::Load(side, ty, address) => {
            let (cell, from) = locate(proof, state, address)?;
            (
                load(proof, state.get((index_of(*side), cell))?, from, *ty),
                *ty,
            )
        }
    };
    Some(evaluated).filter(|(_, ty)| *ty != Type::F128)
}

fn evaluate_operand(
    proof: &mut Session,
    state: &State,
    side: usize,
    operand: Operand,
) -> Option<(Value, Type)> {
    let function = proof.model().functions[side];
    let exists = match operand {
        Operand::Var(var) => function.vars.is_valid(var),
        Operand::Slot(slot, _) => function.slots.is_valid(slot),
        Operand::Global(symbol, _) => proof.terms().objects().globals.symbols.is_valid(symbol),
        Operand::Const(ty, _) => ty != Type::F128,
        Operand::Block(_) => false,
    };
    let ty = exists.then(|| function.type_of(operand))??;
    let Operand::Var(var) = operand else {
        return Some((proof.constant_operand(operand), ty));
    };
    let cell = Cell::of(var);
    Some((
        Value {
            bits: state.get((side, cell))?,
            companion: state.get((side, cell.companion())),
        },
        ty,
    ))
}
