//! The code that each scope of a function covers, and where each of its variables is throughout it.

use super::holders::{Holders, Place, Tracker};
use super::location::{Location, Part, Storage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use vouch_ir::debug::{Bindings, InstanceId, LocalId, Piece, Point, ScopeId};
use vouch_ir::{Block, Function, Inst, Op, Operand, SecondaryMap, Slot};

/// The start of an instruction, counted through the layout, or the end of the function.
pub type Position = usize;

/// An address in a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub position: Position,
    /// It is the byte before. A debugger looks there for a caller's variables, since that lies within
    /// the call.
    pub is_just_before: bool,
}

impl From<Position> for Mark {
    fn from(position: Position) -> Mark {
        Mark {
            position,
            is_just_before: false,
        }
    }
}

/// What the debug tables say of one function's code.
#[derive(Default)]
pub struct Coverage {
    pub(in crate::emit) end: Position,
    /// Each list is in order, and includes the code of inner scopes.
    pub(super) scopes: BTreeMap<(InstanceId, ScopeId), Vec<[Position; 2]>>,
    /// The locals that have one place throughout.
    pub(super) fixed: FxHashMap<LocalId, Location>,
    pub(super) varying: FxHashMap<LocalId, Vec<([Mark; 2], Location)>>,
}

/// Whether the instruction at this index of a block becomes any code. `next` follows the block.
pub fn emits_code(function: &Function, block: Block, index: usize, next: Option<Block>) -> bool {
    let inst = &function.blocks[block].insts[index];
    match inst.op {
        Op::Jump => function.args(inst)[0].as_block() != next,
        Op::Return => index == 0 || !function.is_tail_call(block, index - 1),
        Op::Asm(asm) => !function.asms[asm].is_blank(),
        _ => true,
    }
}

/// Whether the instruction is best counted with the one before it: it has no place in the source, or
/// has left that and cannot fault.
pub fn is_stray(function: &Function, inst: &Inst) -> bool {
    let is_displaced = |bindings: &Bindings| bindings.points[inst.loc.point].is_displaced;
    inst.loc.line == 0
        || (matches!(inst.op, Op::Copy | Op::Rv(_) | Op::Jump)
            && function.bindings.as_deref().is_some_and(is_displaced))
}

/// Whether it opens no scope. A debugger stops where an inlined call begins, and only a backtrace needs
/// a displaced one.
fn is_guest(function: &Function, inst: &Inst) -> bool {
    let is_displaced = |bindings: &Bindings| bindings.points[inst.loc.point].is_displaced;
    is_stray(function, inst)
        || (!inst.op.is_call() && function.bindings.as_deref().is_some_and(is_displaced))
}

/// The instruction with which the guests that open a block are counted. The code before them may be
/// of any other place.
pub fn host(function: &Function, block: Block) -> Option<&Inst> {
    let insts = &function.blocks[block].insts;
    if block == function.entry() || !is_guest(function, &insts[0]) {
        return None;
    }
    insts.iter().find(|inst| !is_guest(function, inst))
}

impl Coverage {
    pub(in crate::emit) fn of(function: &Function) -> Coverage {
        let coverage = Coverage {
            end: function.inst_count(),
            ..Coverage::default()
        };
        let Some(bindings) = function.bindings.as_deref() else {
            return coverage;
        };
        let mut offsets = SecondaryMap::new();
        for &(slot, offset) in function.frame.iter().flat_map(|frame| &frame.slots) {
            offsets[slot] = Some(offset);
        }
        let mut surveyor = Surveyor {
            function,
            bindings,
            offsets,
            in_memory: FxHashMap::default(),
            coverage,
            open_scopes: Vec::new(),
        };
        surveyor.find_slots();
        surveyor.survey();
        surveyor.coverage
    }

    /// The positions that the tables name.
    pub(in crate::emit) fn positions(&self) -> FxHashSet<Position> {
        let of_scopes = self.scopes.values().flatten().flatten().copied();
        let of_locals = self
            .varying
            .values()
            .flatten()
            .flat_map(|(marks, _)| marks.map(|mark| mark.position));
        of_scopes.chain(of_locals).chain([0, self.end]).collect()
    }
}

struct Surveyor<'a> {
    function: &'a Function,
    bindings: &'a Bindings,
    offsets: SecondaryMap<Slot, Option<i64>>,
    /// The locals in slots that are not pinned, by where they are declared.
    in_memory: FxHashMap<(InstanceId, ScopeId), Vec<(LocalId, Location)>>,
    coverage: Coverage,
    /// Those of the last instruction, innermost first.
    open_scopes: Vec<(InstanceId, ScopeId)>,
}

impl Surveyor<'_> {
    fn find_slots(&mut self) {
        for (id, local) in &self.bindings.locals {
            let Some((slot, offset)) = local
                .slot
                .and_then(|slot| Some((slot, self.offsets[slot]?)))
            else {
                continue;
            };
            let location = Location::Slot {
                offset,
                is_indirect: local.is_indirect,
                align: local.align,
            };
            if self.function.slots[slot].pinned {
                self.coverage.fixed.insert(id, location);
            } else {
                self.in_memory
                    .entry((local.instance, local.scope))
                    .or_default()
                    .push((id, location));
            }
        }
    }

    fn survey(&mut self) {
        let Surveyor {
            function, bindings, ..
        } = *self;
        let points = FxHashSet::from_iter(function.insts().map(|inst| inst.loc.point));
        let values = FxHashSet::from_iter(
            points
                .iter()
                .flat_map(|&point| bindings.points[point].values.iter().map(|it| it.1)),
        );
        let lows = Vec::from_iter(
            values
                .into_iter()
                .flat_map(|value| bindings.replacements(value)),
        );
        let highs = lows
            .iter()
            .filter_map(|low| bindings.high_halves.get(&low.as_var()?));
        let all = highs
            .flat_map(|&high| bindings.replacements(high))
            .chain(lows.iter().copied());
        let tracker = Tracker::new(function, all.filter_map(Operand::as_var).collect());
        let mut states = tracker.entry_states();
        // The instruction whose end is yet to be found, with what may be shown at it and in its callee.
        let mut last = None;
        let mut position = 0;
        for (index, &block) in function.layout.iter().enumerate() {
            let next = function.layout.get(index + 1).copied();
            let mut state = states[block].take().unwrap_or_default();
            let mut is_leaving = false;
            if let Some(host) = host(function, block) {
                let data = &bindings.points[host.loc.point];
                self.open_scopes = bindings.enclosing(data.instance, data.scope).collect();
            } else if function.blocks[block]
                .insts
                .iter()
                .all(|inst| is_guest(function, inst))
            {
                // With no host they are in the function itself.
                self.open_scopes
                    .drain(..self.open_scopes.len().saturating_sub(1));
            }
            for (index, inst) in function.blocks[block].insts.iter().enumerate() {
                tracker.read(&mut state, inst);
                if emits_code(function, block, index, next) {
                    last.take().inspect(|last| self.close(last, position));
                    last = Some(self.open(inst, position, &state, is_leaving));
                }
                // After the first move for a phi, the block has some values of the next.
                is_leaving |= tracker
                    .defined(inst)
                    .is_some_and(|value| bindings.phis.contains(&value));
                tracker.write(&mut state, inst);
                position += 1;
            }
        }
        last.inspect(|last| self.close(last, position));
    }

    fn open(&mut self, inst: &Inst, start: Position, state: &Holders, is_leaving: bool) -> Shown {
        let point = inst.loc.point;
        let data = &self.bindings.points[point];
        let is_same_scope = self.open_scopes.first() == Some(&(data.instance, data.scope));
        if self.open_scopes.is_empty() || !(is_same_scope || is_guest(self.function, inst)) {
            self.open_scopes = self.bindings.enclosing(data.instance, data.scope).collect();
        }
        if data.is_displaced || is_leaving || point == Point::default() {
            return Shown {
                start,
                scopes: self.open_scopes.clone(),
                before: Vec::new(),
                during: None,
            };
        }
        let during = inst.op.is_call().then(|| {
            let mut surviving = state.clone();
            surviving.clobber(self.function.clobbers(inst));
            self.locations(point, &surviving)
        });
        Shown {
            start,
            scopes: self.open_scopes.clone(),
            before: self.locations(point, state),
            during,
        }
    }

    fn close(&mut self, shown: &Shown, end: Position) {
        for &scope in &shown.scopes {
            let ranges = self.coverage.scopes.entry(scope).or_default();
            match ranges.last_mut() {
                Some([_, last]) if *last == shown.start => *last = end,
                _ => ranges.push([shown.start, end]),
            }
        }
        let middle = Mark {
            position: end,
            is_just_before: shown.during.is_some(),
        };
        self.extend(&shown.before, [shown.start.into(), middle]);
        self.extend(
            shown.during.as_deref().unwrap_or_default(),
            [middle, end.into()],
        );
    }

    fn extend(&mut self, locations: &[(LocalId, Location)], [start, end]: [Mark; 2]) {
        for (local, location) in locations {
            let list = self.coverage.varying.entry(*local).or_default();
            match list.last_mut() {
                Some(([_, last], same)) if *last == start && same == location => *last = end,
                _ => list.push(([start, end], location.clone())),
            }
        }
    }

    fn locations(&self, point: Point, state: &Holders) -> Vec<(LocalId, Location)> {
        let data = &self.bindings.points[point];
        let scopes = self
            .open_scopes
            .iter()
            .filter(|_| !self.in_memory.is_empty());
        let in_memory = scopes
            .filter_map(|scope| self.in_memory.get(scope))
            .flatten();
        let mut locations = Vec::from_iter(
            in_memory
                .filter(|(local, _)| !data.stale.contains(local))
                .cloned(),
        );
        for values in data.values.chunk_by(|a, b| a.0.local == b.0.local) {
            let parts = smallvec::SmallVec::from_iter(
                values
                    .iter()
                    .flat_map(|&(piece, value)| self.parts(piece, value, state))
                    .flatten(),
            );
            if !parts.is_empty() {
                locations.push((values[0].0.local, Location::Parts(parts)));
            }
        }
        locations
    }

    /// An `f128` has two.
    fn parts(&self, piece: Piece, value: Operand, state: &Holders) -> [Option<Part>; 2] {
        let part = |offset: u32, value: Operand| {
            let storage = self
                .bindings
                .replacements(value)
                .find_map(|value| self.storage(value, state))?;
            Some(Part {
                offset: piece.offset + offset,
                size: piece.size.min(8),
                storage,
            })
        };
        let high = || {
            self.bindings
                .replacements(value)
                .find_map(|low| self.bindings.high_halves.get(&low.as_var()?))
        };
        [
            part(0, value),
            (piece.size > 8).then(|| part(8, *high()?)).flatten(),
        ]
    }

    fn storage(&self, value: Operand, state: &Holders) -> Option<Storage> {
        Some(match value {
            Operand::Var(var) => match state.of(var)? {
                Place::Register(reg) => Storage::Register(reg),
                Place::Word(offset) => Storage::Word(offset),
            },
            Operand::Const(_, bits) => Storage::Constant(bits),
            Operand::Slot(slot, offset) => {
                Storage::FrameAddress(self.offsets[slot]?.wrapping_add(offset))
            }
            Operand::Global(symbol, offset) => Storage::Address(symbol, offset),
            Operand::Block(_) => return None,
        })
    }
}

/// What a debugger sees at one instruction.
struct Shown {
    start: Position,
    scopes: Vec<(InstanceId, ScopeId)>,
    before: Vec<(LocalId, Location)>,
    /// Of a call: what is left while its callee runs.
    during: Option<Vec<(LocalId, Location)>>,
}
