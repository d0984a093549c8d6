//! Gives registers to pieces, in order of priority.
//!
//! A piece takes a register from others only if it is denser than they are and has not been evicted too often, and each
//! split makes smaller pieces, so this ends. A piece of one instruction evicts anything and is never evicted.

use super::position::{self, Pos, Positions, STEP, Span, Spans, WRITE};
use super::roles::{Role, Roles};
use super::split::{CallingPart, Part, Scope, Splitter};
use super::{Hint, Mention, Mentions, Web, Webs};
use crate::PRESERVED;
use crate::target::constant;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use vouch_ir::{
    AbiLocation, Constraint, Context, Function, InlineAsm, Op, PrimaryMap, Reg, RegSet,
    SecondaryMap, Var, entity_impl,
};
use vouch_passes::analysis::WeightedCfg;

/// In order of preference: those with short encodings first, and those that calls use least. `t6` and `ft11` are left
/// to later passes.
const INT_ORDER: [u8; 27] = [
    15, 14, 13, 12, 11, 10, 16, 17, 6, 28, 29, 7, 5, 30, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    27, 1,
];
const FLOAT_ORDER: [u8; 31] = [
    15, 14, 13, 12, 11, 10, 16, 17, 0, 1, 2, 3, 4, 5, 6, 7, 28, 29, 30, 8, 9, 18, 19, 20, 21, 22,
    23, 24, 25, 26, 27,
];

/// What the first use of a callee-saved register costs, a save and a restore, less a little since others may share it.
const SAVE_COST: f32 = 1.9;
/// Each instruction that makes a constant again, beside loading a spill word.
const REMAKE_COST: f32 = 0.75;
/// From a callee-saved register an argument takes a move, which is not much better than a load.
const ARGUMENT_WORTH: f32 = 0.3;
/// A loop with calls often runs just once, so a constant in one must promise this many times the cost of a save.
const CONSTANT_CAUTION: f32 = 4.0;
/// Added to each length, so that very short pieces are not all but infinitely dense.
const LENGTH_BIAS: u32 = 25 * STEP;
const MAX_EVICTIONS: u8 = 2;
const MAX_VICTIMS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId(u32);
entity_impl!(PieceId);

pub type Pieces = PrimaryMap<PieceId, Piece>;

/// A part of a web that has one register throughout, or none.
pub struct Piece {
    pub web: Var,
    pub spans: Spans,
    pub mentions: Mentions,
    pub scope: Scope,
    pub reg: Option<Reg>,
    /// The loads and stores that it would take without a register.
    pub cost: f32,
    /// The loads and stores that it would take to keep it in a caller-saved register, if it crosses any call.
    pub cost_around_calls: Option<f32>,
    density: f32,
    evictions: u8,
}

fn order(is_float: bool) -> impl Iterator<Item = Reg> {
    let numbers: &[u8] = if is_float { &FLOAT_ORDER } else { &INT_ORDER };
    numbers.iter().map(move |&number| {
        if is_float {
            Reg::f(number)
        } else {
            Reg::x(number)
        }
    })
}

/// Whether enough registers are left for the statement's operands. `regalloc` requires it.
pub fn asm_fits(asm: &InlineAsm) -> bool {
    let constraints = || asm.outputs.iter().chain(&asm.inputs);
    let fixed = constraints().filter_map(|constraint| {
        if let Constraint::Fixed(reg) = constraint {
            Some(*reg)
        } else {
            None
        }
    });
    let taken = fixed.collect::<RegSet>().union(asm.clobbers).with(Reg::FP);
    let free = |is_float| order(is_float).filter(|&reg| !taken.contains(reg)).count();
    let ints = constraints()
        .filter(|constraint| matches!(constraint, Constraint::IntReg | Constraint::Memory))
        .count();
    let floats = constraints()
        .filter(|&&constraint| constraint == Constraint::FloatReg)
        .count();
    ints <= free(false) && floats <= free(true)
}

pub fn run(
    function: &Function,
    cfg: &WeightedCfg,
    positions: &Positions,
    webs: &Webs,
    context: &Context,
) -> Pieces {
    let splitter = Splitter::new(cfg, positions);
    let mut allocator = Allocator {
        cfg,
        positions,
        splitter: &splitter,
        webs,
        pieces: Pieces::new(),
        queue: BinaryHeap::new(),
        held: [const { BTreeMap::new() }; Reg::COUNT],
        usable: context.target.allocatable,
        unsaved: if positions.has_calls() {
            RegSet::CALLEE_SAVED
        } else {
            PRESERVED
        },
        latest: SecondaryMap::new(),
        calling: splitter.calling_part(function, context.goal),
    };
    allocator.reserve_clobbers(function);
    for (name, web) in webs.webs.iter().filter(|(_, web)| !web.spans.is_empty()) {
        match allocator
            .calling
            .as_ref()
            .and_then(|part| splitter.at_prologue(web, part))
        {
            Some(halves) => halves
                .into_iter()
                .for_each(|half| allocator.add(name, half)),
            None => allocator.add(
                name,
                (web.spans.clone(), web.mentions.clone(), Scope::Loop(None)),
            ),
        }
    }
    while let Some((_, Reverse(piece))) = allocator.queue.pop() {
        allocator.place(piece);
    }
    allocator.pieces
}

struct Allocator<'a> {
    cfg: &'a WeightedCfg,
    positions: &'a Positions,
    splitter: &'a Splitter<'a>,
    webs: &'a Webs,
    pieces: Pieces,
    queue: BinaryHeap<(u64, Reverse<PieceId>)>,
    /// For each register, the start and end of what it holds. No piece means that an instruction clobbers it.
    held: [BTreeMap<Pos, (Pos, Option<PieceId>)>; Reg::COUNT],
    usable: RegSet,
    /// The callee-saved registers that nothing has used yet.
    unsaved: RegSet,
    /// The register that a piece of each web was last given.
    latest: SecondaryMap<Var, Option<Reg>>,
    calling: Option<CallingPart>,
}

impl Allocator<'_> {
    /// Calls are not entered here: a piece that crosses one considers only callee-saved registers.
    fn reserve_clobbers(&mut self, function: &Function) {
        if function.keeps_frame_pointer() {
            self.usable = self.usable.without(Reg::FP);
        }
        let mut roles = Roles::default();
        for &block in self.cfg.order() {
            let label = self.positions.extent(block).start;
            for (inst, index) in function.blocks[block].insts[function.phis(block).len()..]
                .iter()
                .zip(1..)
            {
                match inst.op {
                    Op::Asm(_) | Op::Atomic { .. } | Op::JumpTable => {
                        roles.set(function, inst);
                        let fixed =
                            roles
                                .args
                                .iter()
                                .chain(&roles.results)
                                .filter_map(|role| match role {
                                    Role::Placed(AbiLocation::Reg(reg)) => Some(*reg),
                                    _ => None,
                                });
                        let start = label + index * STEP;
                        for reg in fixed
                            .collect::<RegSet>()
                            .union(function.clobbers(inst))
                            .iter()
                        {
                            self.held[reg.index()].insert(start, (start + WRITE + 1, None));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn add(&mut self, web: Var, (spans, mentions, scope): Part) {
        if spans.is_empty() {
            return;
        }
        let calls = spans
            .iter()
            .filter_map(|&span| self.positions.call_weight(span))
            .reduce(|a, b| a + b);
        let worth = |mention: &Mention| match mention.hint {
            Hint::Reg(_) if calls.is_some() => ARGUMENT_WORTH * mention.weight,
            _ => mention.weight,
        };
        let weight = |defines| -> f32 {
            mentions
                .iter()
                .filter(|mention| mention.defines == defines)
                .map(worth)
                .sum()
        };
        let reads = weight(false);
        let writes = weight(true);
        let unit = match self.webs[web].original {
            Some(value) if is_constant(&self.webs[web]) => {
                REMAKE_COST * constant::length(value) as f32
            }
            _ => 1.0,
        };
        let cost = unit * (reads + writes);
        let density = match scope {
            Scope::Instruction => f32::INFINITY,
            _ => cost / (position::length(&spans) + LENGTH_BIAS) as f32,
        };
        let around = |calls: f32| {
            if self.webs[web].needs_saved_register {
                cost
            } else {
                unit * calls + calls.min(writes)
            }
        };
        let cost_around_calls = calls.map(around);
        let piece = Piece {
            web,
            spans,
            mentions,
            scope,
            reg: None,
            cost,
            cost_around_calls,
            density,
            evictions: 0,
        };
        let id = self.pieces.push(piece);
        self.enqueue(id);
    }

    /// The scarce callee-saved registers go to the costliest pieces. Of the rest, those that want a particular register
    /// choose first, and short ones fill the gaps that long ones leave.
    fn enqueue(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        let (rank, size) = match piece.cost_around_calls {
            Some(_) => (2, piece.cost.to_bits()),
            None => {
                let hinted = piece
                    .mentions
                    .iter()
                    .any(|mention| matches!(mention.hint, Hint::Reg(_)));
                (u64::from(hinted), position::length(&piece.spans))
            }
        };
        self.queue.push((rank << 32 | u64::from(size), Reverse(id)));
    }

    fn place(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        let allowed = self.allowed(piece);
        if let Some(reg) = self.free_register(piece, allowed) {
            return self.assign(id, reg);
        }
        if let Some((reg, victims)) = self.cheapest_eviction(piece, allowed) {
            victims
                .into_iter()
                .for_each(|victim| self.evict(victim, reg));
            return self.assign(id, reg);
        }
        assert!(
            piece.scope != Scope::Instruction,
            "an instruction has more operands than there are registers"
        );
        let web = piece.web;
        self.splitter
            .split(piece)
            .into_iter()
            .for_each(|part| self.add(web, part));
    }

    fn allowed(&self, piece: &Piece) -> RegSet {
        let usable = if piece.cost_around_calls.is_some() {
            self.usable.minus(RegSet::CALLER_SAVED)
        } else {
            self.usable
        };
        // How often a loop runs is a wild guess, so a value in one always deserves a register.
        let loops = || {
            let in_loop = |pos| self.cfg.loop_of(self.positions.block_at(pos)).is_some();
            !is_constant(&self.webs[piece.web])
                && piece.mentions.iter().any(|mention| in_loop(mention.pos))
        };
        let saving = piece
            .cost_around_calls
            .map_or(piece.cost, |around| around.min(piece.cost));
        let save_cost = SAVE_COST * self.calling.as_ref().map_or(1.0, |part| part.frequency);
        let caution = if piece.cost_around_calls.is_some() && is_constant(&self.webs[piece.web]) {
            CONSTANT_CAUTION
        } else {
            1.0
        };
        if saving > caution * save_cost || piece.scope == Scope::Instruction || loops() {
            usable
        } else {
            usable.minus(self.unsaved)
        }
    }

    fn free_register(&self, piece: &Piece, allowed: RegSet) -> Option<Reg> {
        let is_float = self.webs[piece.web].is_float;
        let saved = order(is_float).filter(|&reg| !self.unsaved.contains(reg));
        let unsaved = order(is_float).filter(|&reg| self.unsaved.contains(reg));
        let has_frame = || {
            self.calling
                .as_ref()
                .is_none_or(|part| part.contains(&piece.spans))
        };
        let hints = self
            .hints(piece)
            .into_iter()
            .map(|(reg, _)| reg)
            .filter(|&reg| reg.is_float() == is_float && (!PRESERVED.contains(reg) || has_frame()));
        let is_free = |reg: Reg| {
            piece
                .spans
                .iter()
                .all(|&span| self.holders(reg, span).next().is_none())
        };
        hints
            .chain(saved)
            .chain(unsaved)
            .find(|&reg| allowed.contains(reg) && is_free(reg))
    }

    /// The registers that would save moves, the best first.
    fn hints(&self, piece: &Piece) -> SmallVec<[(Reg, f32); 4]> {
        let mut hints: SmallVec<[(Reg, f32); 4]> = self.latest[piece.web]
            .map(|reg| (reg, 0.0))
            .into_iter()
            .collect();
        for mention in &piece.mentions {
            let (reg, weight) = match mention.hint {
                Hint::None => continue,
                Hint::Reg(reg) => (Some(reg), mention.weight),
                Hint::Partner(other) => (self.latest[self.webs.name(other)], mention.weight),
                Hint::Neighbour(other) => (
                    self.latest[self.webs.name(other)].filter(|&reg| is_compact(reg)),
                    0.0,
                ),
            };
            match hints.iter_mut().find(|(known, _)| Some(*known) == reg) {
                Some((_, total)) => *total += weight,
                None => hints.extend(reg.map(|reg| (reg, weight))),
            }
        }
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        hints
    }

    /// What the register holds anywhere in the span.
    fn holders(&self, reg: Reg, span: Span) -> impl Iterator<Item = Option<PieceId>> {
        let earlier = self.held[reg.index()].range(..span.end).rev();
        earlier
            .take_while(move |(_, (end, _))| *end > span.start)
            .map(|(_, &(_, holder))| holder)
    }

    fn cheapest_eviction(
        &self,
        piece: &Piece,
        allowed: RegSet,
    ) -> Option<(Reg, SmallVec<[PieceId; 4]>)> {
        if piece.evictions >= MAX_EVICTIONS {
            return None;
        }
        let mut best = None;
        let mut bound = piece.density;
        for reg in order(self.webs[piece.web].is_float).filter(|&reg| allowed.contains(reg)) {
            let Some(victims) = self.victims(piece, reg, bound) else {
                continue;
            };
            // A piece that crosses a call is content with a spill word, so it must gain more than the victims lose.
            let loss: f32 = victims.iter().map(|&victim| self.pieces[victim].cost).sum();
            if piece
                .cost_around_calls
                .is_none_or(|around| loss < around.min(piece.cost))
            {
                bound = victims
                    .iter()
                    .map(|&victim| self.pieces[victim].density)
                    .fold(0.0, f32::max);
                best = Some((reg, victims));
            }
        }
        best
    }

    /// The pieces that are in the way, if they are few and all less dense than `bound`.
    fn victims(&self, piece: &Piece, reg: Reg, bound: f32) -> Option<SmallVec<[PieceId; 4]>> {
        let mut victims = SmallVec::new();
        for holder in piece.spans.iter().flat_map(|&span| self.holders(reg, span)) {
            let victim = holder.filter(|&victim| {
                self.pieces[victim].density < bound && victims.len() < MAX_VICTIMS
            })?;
            if !victims.contains(&victim) {
                victims.push(victim);
            }
        }
        Some(victims)
    }

    fn assign(&mut self, id: PieceId, reg: Reg) {
        let piece = &mut self.pieces[id];
        piece.reg = Some(reg);
        self.latest[piece.web] = Some(reg);
        self.unsaved = self.unsaved.without(reg);
        self.held[reg.index()].extend(
            piece
                .spans
                .iter()
                .map(|span| (span.start, (span.end, Some(id)))),
        );
    }

    fn evict(&mut self, id: PieceId, reg: Reg) {
        let piece = &mut self.pieces[id];
        piece.reg = None;
        piece.evictions += 1;
        for span in &piece.spans {
            self.held[reg.index()].remove(&span.start);
        }
        self.enqueue(id);
    }
}

fn is_constant(web: &Web) -> bool {
    web.original
        .is_some_and(|original| original.as_var().is_none())
}

/// An argument register that compressed instructions can name.
fn is_compact(reg: Reg) -> bool {
    (10..16).contains(&(reg.index() % 32))
}
