//! Regions that are the same code in both versions, and so need not be run.

use super::{Executor, Exit, Point, ProofContext, Value};
use crate::model::{Cell, Model, NEW, OLD, PrivateSlot};
use crate::rules::{Effort, Goal, Rules};
use crate::term::{MEMORY, TAG_BITS, Term};
use crate::{Cause, Failure};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::{Block, EntityRef, Inst, Op, Operand, Slot, Stage, Type, Var};

/// Some regions of two versions in SSA form, each of which is a *twin*: it is entered only at its *head*, and has the same
/// blocks with the same instructions in both. The head's phis are no part of it, and an edge back to the head leaves it.
///
/// An operand that is defined outside a twin is an *input*, and may differ between the versions. So are memory and the
/// private slots, if it uses them. Given equal inputs, the versions do the very same until they leave by the same edge, if
/// they ever do: the same events, the same undefined behaviour, and the same results. So nothing need be known of those
/// results but that they are equal, and each is one fresh symbol in both.
///
/// No value comes in from an earlier time through the twin. The head dominates its blocks, so a definition among them that
/// dominates a use has run since the head last did. A result whose definition has not run is dead in both versions.
///
/// This rests on three rules of the IR's verifier: definitions dominate their uses, a block outside the layout is empty, and
/// before register allocation every variable is virtual.
pub struct Twins<'a> {
    model: &'a Model<'a>,
    by_head: FxHashMap<Block, Twin>,
}

#[derive(Default)]
struct Twin {
    /// The old version's operand, and the new version's.
    inputs: Vec<[Operand; 2]>,
    results: Vec<Var>,
    private_slots: Vec<Slot>,
    uses_memory: bool,
    changes_memory: bool,
    changes_epoch: bool,
    /// The edges that leave it.
    exits: Vec<(Block, Block)>,
}

fn mismatch() -> Failure {
    Failure::new(Cause::Mismatch, Twins::CLAIM)
}

impl<'a> Twins<'a> {
    /// The step of a failure, if it is a twin that has failed.
    pub const CLAIM: &'static str = "both versions enter the same code with the same values";

    /// `head_of` gives the head of the twin that a block is in, if any. It fails unless those are twins.
    pub fn new(model: &'a Model<'a>, head_of: &[Option<Block>]) -> Result<Twins<'a>, Failure> {
        let [old, new] = model.functions;
        let is_plain_ssa =
            old.is_ssa && new.is_ssa && new.stage <= Stage::Selected && !model.returns_twice;
        if !is_plain_ssa || old.stage != new.stage || old.codegen != new.codegen {
            return Err(mismatch());
        }
        let head = |block: Block| head_of.get(block.index()).copied().flatten();
        // The twin that a block is an inner one of.
        let inside = |block: Block| head(block).filter(|&head| head != block);
        let mut by_head: FxHashMap<Block, Twin> = FxHashMap::default();
        for function in model.functions {
            let is_side_entry =
                |from: Block, to: Block| inside(to).is_some_and(|twin| head(from) != Some(twin));
            let has_side_entry =
                |&from: &Block| function.successors(from).any(|to| is_side_entry(from, to));
            if inside(function.entry()).is_some() || function.layout.iter().any(has_side_entry) {
                return Err(mismatch());
            }
        }
        let members = || {
            let blocks = (0..).map(Block::new).zip(head_of);
            blocks.filter_map(|(block, &head)| Some((block, head?)))
        };
        let code = |side: usize, block: Block| {
            let function = model.functions[side];
            let insts = &function.blocks.get(block)?.insts;
            let first = if inside(block).is_some() {
                0
            } else {
                function.phis(block).len()
            };
            Some(&insts[first..]).filter(|code| !code.is_empty())
        };
        let mut defined_in = vec![None; old.vars.len().max(new.vars.len())];
        for (block, twin) in members() {
            for inst in code(OLD, block).ok_or_else(mismatch)? {
                for result in old.results(inst) {
                    defined_in[result.index()] = Some(twin);
                }
            }
        }
        for (block, own_head) in members() {
            let (olds, news) = code(OLD, block)
                .zip(code(NEW, block))
                .ok_or_else(mismatch)?;
            let twin = by_head.entry(own_head).or_default();
            let is_own = |var: Var| defined_in[var.index()] == Some(own_head);
            let is_alike = head(own_head) == Some(own_head)
                && olds.len() == news.len()
                && olds
                    .iter()
                    .zip(news)
                    .all(|(ours, theirs)| twin.add(model, [ours, theirs], is_own));
            if !is_alike {
                return Err(mismatch());
            }
            let targets = old.successors(block).filter(|&to| inside(to).is_none());
            twin.exits.extend(targets.map(|to| (block, to)));
        }
        for twin in by_head.values_mut() {
            twin.exits.sort_unstable();
            twin.exits.dedup();
            twin.private_slots.sort_unstable();
            twin.private_slots.dedup();
        }
        Ok(Twins { model, by_head })
    }

    /// Takes both versions from the head of a twin, whose state they hold, to each of its exits.
    pub(crate) fn pass<R: Rules>(
        &self,
        cx: &mut ProofContext<R>,
        executors: &mut [Executor; 2],
        points: [Point; 2],
    ) -> Result<SmallVec<[[Exit; 2]; 2]>, Failure> {
        assert!(
            std::ptr::eq(self.model, cx.model),
            "the twins are of other versions"
        );
        let head = points[OLD].block();
        let twin = self
            .by_head
            .get(&head)
            .filter(|_| points == [Point::Entry(head); 2])
            .ok_or_else(mismatch)?;
        for &[old, new] in &twin.inputs {
            let old = executors[OLD].operand(cx, old);
            let new = executors[NEW].operand(cx, new);
            if old != new && !are_equal(cx, [old, new]) {
                return Err(mismatch());
            }
        }
        let mut cells: SmallVec<[(Cell, u32, bool); 8]> = SmallVec::new();
        if twin.uses_memory {
            cells.push((Cell::MEMORY, MEMORY, twin.changes_memory));
            cells.push((Cell::EPOCH, 64, twin.changes_epoch));
        }
        if cx.model.float_environment() == vouch_ir::FloatEnvironment::Accessed {
            cells.push((Cell::FLOAT_ENVIRONMENT, 64, true));
        }
        let slots = twin
            .private_slots
            .iter()
            .filter_map(|&slot| self.model.private(slot));
        cells.extend(
            slots
                .flat_map(PrivateSlot::cells)
                .map(|(cell, width)| (cell, width, twin.changes_memory)),
        );
        for (cell, width, is_changed) in cells {
            let terms = [OLD, NEW].map(|side| executors[side].cell(cx, cell, width));
            if !are_equal(cx, terms.map(Value::from)) {
                return Err(mismatch());
            }
            if is_changed {
                share_fresh(cx, executors, cell, width);
            }
        }
        for &var in &twin.results {
            let ty = self.model.functions[OLD].vars[var].ty;
            share_fresh(cx, executors, Cell::of(var), ty.bits().min(64));
            if self.model.has_companion(ty) {
                let width = if ty == Type::Ptr { TAG_BITS } else { 64 };
                share_fresh(cx, executors, Cell::of(var).companion(), width);
            }
        }
        let leave = |&(from, to): &(Block, Block)| {
            [OLD, NEW].map(|side| {
                executors[side].at = (from, 0);
                executors[side].cross_edge(cx, Term::TRUE, to)
            })
        };
        Ok(twin.exits.iter().map(leave).collect())
    }
}

impl Twin {
    /// Takes in an instruction of each version, unless they differ in more than their inputs.
    fn add(
        &mut self,
        model: &Model,
        [ours, theirs]: [&Inst; 2],
        is_own: impl Fn(Var) -> bool,
    ) -> bool {
        let [old, new] = model.functions;
        // What a promise means may depend on code outside the twin.
        if !old.same_operation(ours, new, theirs) || matches!(ours.op, Op::Promise(_)) {
            return false;
        }
        let op = ours.op;
        let changes_epoch = op.is_event() || matches!(op, Op::LifetimeStart | Op::LifetimeEnd);
        let changes_memory = changes_epoch || op.writes_memory() || op.is_call();
        let uses_memory =
            changes_memory || matches!(op, Op::Load(_) | Op::RvLoad { .. } | Op::Return);
        self.changes_epoch |= changes_epoch;
        self.changes_memory |= changes_memory;
        self.uses_memory |= uses_memory;
        self.results.extend(old.results(ours));
        old.args(ours).iter().zip(new.args(theirs)).all(|(&a, &b)| {
            if uses_memory && !model.slots.is_empty() {
                let slot = model.slot_behind(OLD, a);
                if slot != model.slot_behind(NEW, b)
                    || !slot.is_none_or(|slot| old.same_slot(new, slot))
                {
                    return false;
                }
                self.private_slots.extend(slot);
            }
            let is_same = old.same_operand(a, new, b);
            let is_outside = |operand: Operand| operand.as_var().is_none_or(|var| !is_own(var));
            let is_input = is_outside(a) && is_outside(b) && (!is_same || a.as_var().is_some());
            if is_input {
                self.inputs.push([a, b]);
            }
            is_same || (is_input && a.as_block().is_none() && old.type_of(a) == new.type_of(b))
        })
    }
}

fn are_equal(cx: &mut ProofContext<impl Rules>, [old, new]: [Value; 2]) -> bool {
    let companions = old.companion.zip(new.companion);
    let mut pairs = [(old.bits, new.bits)].into_iter().chain(companions);
    pairs.all(|(a, b)| cx.reasoner.prove(Goal::Equal(a, b), Effort::Rules))
}

fn share_fresh(
    cx: &mut ProofContext<impl Rules>,
    executors: &mut [Executor; 2],
    cell: Cell,
    width: u32,
) {
    let symbol = cx.terms().fresh(width);
    for executor in executors {
        executor.cells.set(cell, symbol);
    }
}
