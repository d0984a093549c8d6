//! Gives registers to live intervals, in order of priority.
//!
//! An interval takes a free register if there is one. Otherwise it evicts intervals of lower spill
//! weight, which go back in the queue; and failing that it is split.
//!
//! This ends, because an interval that has been evicted too often may evict no others, and each
//! split makes smaller intervals. An interval of one instruction has infinite weight, so it evicts
//! anything and is never evicted.

use super::framed_part::FramedPart;
use super::position::{self, Pos, Positions, STEP, Segment, Segments, WRITE};
use super::roles::{Role, Roles};
use super::split::{Part, Scope, Splitter};
use super::{Hint, Occurrence, Occurrences, Web, Webs};
use crate::target::constant;
use crate::target::registers::{PRESERVED, is_compact, order};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use vouch_ir::{
    AbiLocation, Context, Function, Op, PrimaryMap, Reg, RegSet, SecondaryMap, StackOp, Var,
    entity_impl,
};
use vouch_passes::analysis::WeightedCfg;

/// What the first use of a callee-saved register costs, a save and a restore, less a little since
/// others may share it.
const SAVE_COST: f32 = 1.9;
/// The cost of each instruction that rematerialises a constant, where loading a spill word costs 1.
const REMAT_COST: f32 = 0.75;
/// From a callee-saved register an argument takes a move, which is not much better than a load.
const ARGUMENT_WORTH: f32 = 0.3;
/// A loop with calls often runs just once, so a constant in one must promise this many times the
/// cost of a save.
const CONSTANT_CAUTION: f32 = 4.0;
/// Added to each length, so that a very short interval's spill weight is not all but infinite.
const LENGTH_BIAS: u32 = 25 * STEP;
const MAX_EVICTIONS: u8 = 2;
const MAX_VICTIMS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IntervalId(u32);
entity_impl!(IntervalId);

pub type Intervals = PrimaryMap<IntervalId, LiveInterval>;

/// A part of a web that has one register throughout, or none.
pub struct LiveInterval {
    pub web: Var,
    pub segments: Segments,
    pub occurrences: Occurrences,
    pub scope: Scope,
    pub reg: Option<Reg>,
    /// The loads and stores that it would take without a register.
    pub cost: f32,
    /// The loads and stores that it would take to keep it in a caller-saved register, if it crosses
    /// any call.
    pub cost_around_calls: Option<f32>,
    /// Its cost for each position that it covers.
    spill_weight: f32,
    evictions: u8,
}

pub fn run(
    function: &Function,
    cfg: &WeightedCfg,
    positions: &Positions,
    webs: &Webs,
    context: &Context,
) -> Intervals {
    let mut allocator = Allocator {
        cfg,
        positions,
        splitter: Splitter::new(cfg, positions),
        webs,
        intervals: Intervals::new(),
        queue: BinaryHeap::new(),
        held: [const { BTreeMap::new() }; Reg::COUNT],
        usable: context.target.allocatable,
        unsaved: if positions.has_calls() {
            RegSet::CALLEE_SAVED
        } else {
            PRESERVED
        },
        latest: SecondaryMap::new(),
        framed: FramedPart::find(function, cfg, positions, context.goal),
    };
    allocator.reserve_clobbers(function);
    for (name, web) in webs.webs.iter().filter(|(_, web)| !web.segments.is_empty()) {
        match allocator
            .framed
            .as_ref()
            .and_then(|part| part.split_at_prologue(web, positions))
        {
            Some(halves) => {
                for half in halves {
                    allocator.add(name, half);
                }
            }
            None => allocator.add(
                name,
                Part {
                    segments: web.segments.clone(),
                    occurrences: web.occurrences.clone(),
                    scope: Scope::Loop(None),
                },
            ),
        }
    }
    while let Some((_, Reverse(interval))) = allocator.queue.pop() {
        allocator.place(interval);
    }
    allocator.intervals
}

struct Allocator<'a> {
    cfg: &'a WeightedCfg,
    positions: &'a Positions,
    splitter: Splitter<'a>,
    webs: &'a Webs,
    intervals: Intervals,
    queue: BinaryHeap<(u64, Reverse<IntervalId>)>,
    /// For each register, the start and end of what it holds. No interval means that an instruction
    /// clobbers it.
    held: [BTreeMap<Pos, (Pos, Option<IntervalId>)>; Reg::COUNT],
    usable: RegSet,
    /// The callee-saved registers that nothing has used yet.
    unsaved: RegSet,
    /// The register that an interval of each web was last given.
    latest: SecondaryMap<Var, Option<Reg>>,
    framed: Option<FramedPart>,
}

impl Allocator<'_> {
    /// Calls are not entered here: an interval that crosses one considers only callee-saved
    /// registers.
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
                    Op::Asm(_)
                    | Op::Atomic { .. }
                    | Op::JumpTable
                    | Op::Stack(StackOp::Allocate) => {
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

    fn add(&mut self, web: Var, part: Part) {
        let Part {
            segments,
            occurrences,
            scope,
        } = part;
        if segments.is_empty() {
            return;
        }
        let calls = segments
            .iter()
            .filter_map(|&segment| self.positions.call_weight(segment))
            .reduce(|a, b| a + b);
        let worth = |occurrence: &Occurrence| match occurrence.hint {
            Hint::Reg(_) if calls.is_some() => ARGUMENT_WORTH * occurrence.weight,
            _ => occurrence.weight,
        };
        let weight = |defines| -> f32 {
            occurrences
                .iter()
                .filter(|occurrence| occurrence.defines == defines)
                .map(worth)
                .sum()
        };
        let reads = weight(false);
        let writes = weight(true);
        let unit = match self.webs[web].remat {
            Some(value) if is_constant(&self.webs[web]) => {
                REMAT_COST * constant::length(value) as f32
            }
            _ => 1.0,
        };
        let cost = unit * (reads + writes);
        let spill_weight = match scope {
            Scope::Instruction => f32::INFINITY,
            _ => cost / (position::length(&segments) + LENGTH_BIAS) as f32,
        };
        let around = |calls: f32| {
            if self.webs[web].needs_saved_register {
                cost
            } else {
                unit * calls + calls.min(writes)
            }
        };
        let cost_around_calls = calls.map(around);
        let interval = LiveInterval {
            web,
            segments,
            occurrences,
            scope,
            reg: None,
            cost,
            cost_around_calls,
            spill_weight,
            evictions: 0,
        };
        let id = self.intervals.push(interval);
        self.enqueue(id);
    }

    /// The scarce callee-saved registers go to the costliest intervals. Of the rest, those that
    /// want a particular register choose first, and short ones fill the gaps that long ones leave.
    fn enqueue(&mut self, id: IntervalId) {
        let interval = &self.intervals[id];
        let (rank, size) = match interval.cost_around_calls {
            Some(_) => (2, interval.cost.to_bits()),
            None => {
                let hinted = interval
                    .occurrences
                    .iter()
                    .any(|occurrence| matches!(occurrence.hint, Hint::Reg(_)));
                (u64::from(hinted), position::length(&interval.segments))
            }
        };
        self.queue.push((rank << 32 | u64::from(size), Reverse(id)));
    }

    fn place(&mut self, id: IntervalId) {
        let interval = &self.intervals[id];
        let allowed = self.allowed(interval);
        if let Some(reg) = self.free_register(interval, allowed) {
            return self.assign(id, reg);
        }
        if let Some((reg, victims)) = self.cheapest_eviction(interval, allowed) {
            for victim in victims {
                self.evict(victim, reg);
            }
            return self.assign(id, reg);
        }
        assert!(
            interval.scope != Scope::Instruction,
            "an instruction has more operands than there are registers"
        );
        let web = interval.web;
        for part in self.splitter.split(interval) {
            self.add(web, part);
        }
    }

    /// The registers that the interval may take. A callee-saved one that is not yet saved is
    /// allowed only if it gains more than the save costs.
    fn allowed(&self, interval: &LiveInterval) -> RegSet {
        let usable = if interval.cost_around_calls.is_some() {
            self.usable.minus(RegSet::CALLER_SAVED)
        } else {
            self.usable
        };
        // How often a loop runs is a wild guess, so a value in one always deserves a register.
        let loops = || {
            let in_loop = |pos| self.cfg.loop_of(self.positions.block_at(pos)).is_some();
            !is_constant(&self.webs[interval.web])
                && interval
                    .occurrences
                    .iter()
                    .any(|occurrence| in_loop(occurrence.pos))
        };
        let saving = interval
            .cost_around_calls
            .map_or(interval.cost, |around| around.min(interval.cost));
        let save_cost = SAVE_COST * self.framed.as_ref().map_or(1.0, |part| part.frequency);
        let caution =
            if interval.cost_around_calls.is_some() && is_constant(&self.webs[interval.web]) {
                CONSTANT_CAUTION
            } else {
                1.0
            };
        if saving > caution * save_cost || interval.scope == Scope::Instruction || loops() {
            usable
        } else {
            usable.minus(self.unsaved)
        }
    }

    fn free_register(&self, interval: &LiveInterval, allowed: RegSet) -> Option<Reg> {
        let is_float = self.webs[interval.web].is_float;
        let saved = order(is_float).filter(|&reg| !self.unsaved.contains(reg));
        let unsaved = order(is_float).filter(|&reg| self.unsaved.contains(reg));
        let has_frame = || {
            self.framed
                .as_ref()
                .is_none_or(|part| part.contains(&interval.segments))
        };
        let hints = self
            .hints(interval)
            .into_iter()
            .map(|(reg, _)| reg)
            .filter(|&reg| reg.is_float() == is_float && (!PRESERVED.contains(reg) || has_frame()));
        let is_free = |reg: Reg| {
            interval
                .segments
                .iter()
                .all(|&segment| self.holders(reg, segment).next().is_none())
        };
        hints
            .chain(saved)
            .chain(unsaved)
            .find(|&reg| allowed.contains(reg) && is_free(reg))
    }

    /// The registers that would save moves, the best first.
    fn hints(&self, interval: &LiveInterval) -> SmallVec<[(Reg, f32); 4]> {
        let mut hints: SmallVec<[(Reg, f32); 4]> = self.latest[interval.web]
            .map(|reg| (reg, 0.0))
            .into_iter()
            .collect();
        for occurrence in &interval.occurrences {
            let (reg, weight) = match occurrence.hint {
                Hint::None => continue,
                Hint::Reg(reg) => (Some(reg), occurrence.weight),
                Hint::Partner(other) => (self.latest[self.webs.name(other)], occurrence.weight),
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

    /// What the register holds anywhere in the segment.
    fn holders(&self, reg: Reg, segment: Segment) -> impl Iterator<Item = Option<IntervalId>> {
        let earlier = self.held[reg.index()].range(..segment.end).rev();
        earlier
            .take_while(move |(_, (end, _))| *end > segment.start)
            .map(|(_, &(_, holder))| holder)
    }

    fn cheapest_eviction(
        &self,
        interval: &LiveInterval,
        allowed: RegSet,
    ) -> Option<(Reg, SmallVec<[IntervalId; 4]>)> {
        if interval.evictions >= MAX_EVICTIONS {
            return None;
        }
        let mut best = None;
        let mut bound = interval.spill_weight;
        for reg in order(self.webs[interval.web].is_float).filter(|&reg| allowed.contains(reg)) {
            let Some(victims) = self.victims(interval, reg, bound) else {
                continue;
            };
            // An interval that crosses a call is content with a spill word, so it must gain more
            // than the victims lose.
            let loss: f32 = victims
                .iter()
                .map(|&victim| self.intervals[victim].cost)
                .sum();
            if interval
                .cost_around_calls
                .is_none_or(|around| loss < around.min(interval.cost))
            {
                bound = victims
                    .iter()
                    .map(|&victim| self.intervals[victim].spill_weight)
                    .fold(0.0, f32::max);
                best = Some((reg, victims));
            }
        }
        best
    }

    /// The intervals that are in the way, if they are few and all have a spill weight below
    /// `bound`.
    fn victims(
        &self,
        interval: &LiveInterval,
        reg: Reg,
        bound: f32,
    ) -> Option<SmallVec<[IntervalId; 4]>> {
        let mut victims = SmallVec::new();
        for holder in interval
            .segments
            .iter()
            .flat_map(|&segment| self.holders(reg, segment))
        {
            let victim = holder.filter(|&victim| {
                self.intervals[victim].spill_weight < bound && victims.len() < MAX_VICTIMS
            })?;
            if !victims.contains(&victim) {
                victims.push(victim);
            }
        }
        Some(victims)
    }

    fn assign(&mut self, id: IntervalId, reg: Reg) {
        let interval = &mut self.intervals[id];
        interval.reg = Some(reg);
        self.latest[interval.web] = Some(reg);
        self.unsaved = self.unsaved.without(reg);
        self.held[reg.index()].extend(
            interval
                .segments
                .iter()
                .map(|segment| (segment.start, (segment.end, Some(id)))),
        );
    }

    fn evict(&mut self, id: IntervalId, reg: Reg) {
        let interval = &mut self.intervals[id];
        interval.reg = None;
        interval.evictions += 1;
        for segment in &interval.segments {
            self.held[reg.index()].remove(&segment.start);
        }
        self.enqueue(id);
    }
}

fn is_constant(web: &Web) -> bool {
    web.remat.is_some_and(|remat| remat.as_var().is_none())
}
