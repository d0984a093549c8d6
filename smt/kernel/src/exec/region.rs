//! Runs one version from a point to its next cut blocks and events, along every path at once.
//!
//! Every loop head is a cut, so the region between is acyclic. Paths that meet inside it are merged with `ite`.

use super::{Executor, Flow, Halt, ProofContext, Snapshot, machine};
use crate::FactSet;
use crate::Failure;
use crate::model::Cell;
use crate::rules::Rules;
use crate::term::{Build, Kind, Term};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;
use vouch_ir::{Block, EntityRef, Inst, Op, Operand};

/// How many blocks the old version looks ahead from one end of its step, and from all of them together. It goes through no
/// branch with more operands than that.
const LOOK_AHEAD: usize = 48;
const LOOK_AHEAD_IN_ALL: usize = 4 * LOOK_AHEAD;

/// Where one version stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Point {
    /// At the start of the block, after its phis.
    Entry(Block),
    /// Before this instruction of the block, which is an event or a return, or follows an event.
    Inside(Block, usize),
}

impl Point {
    /// The block that it is in.
    pub fn block(self) -> Block {
        let (Point::Entry(block) | Point::Inside(block, _)) = self;
        block
    }
}

/// The end of a path. The guards of a region's exits exclude each other, and one holds unless execution is undefined.
#[derive(Clone)]
pub struct Exit {
    pub point: Point,
    pub cells: Snapshot,
    pub guard: Guard,
    pub facts: FactSet,
}

/// The conditions of the branches that a path has taken.
pub type Guard = SmallVec<[Term; 4]>;

pub type Exits = SmallVec<[Exit; 2]>;

/// The blocks on the paths by which a look ahead has come to a point.
type Trail = SmallVec<[Block; 8]>;

pub enum Stop {
    /// The only path has reached an event or a return, and the executor still holds its state.
    At(Point),
    /// With the facts that hold on all paths.
    Exits(Exits, FactSet),
}

enum BlockEnd {
    Event,
    Edges(SmallVec<[(Term, Block); 2]>),
}

impl Executor<'_> {
    pub fn run(&mut self, cx: &mut ProofContext<impl Rules>, from: Point) -> Result<Stop, Failure> {
        let mut point = from;
        let mut exits = Exits::new();
        let mut on_all_paths = cx.reasoner.facts;
        let mut pending: BTreeMap<(u32, Block), (Exits, Trail)> = BTreeMap::new();
        let mut has_branched = false;
        let mut blocks_run = 0;
        let mut trail = Trail::new();
        loop {
            let end = self.run_block(cx, point);
            if self.guard.is_empty() {
                on_all_paths = cx.reasoner.facts;
            }
            let here = Point::Inside(self.at.0, self.at.1);
            match end {
                Ok(BlockEnd::Event)
                    if self.guard.is_empty() && exits.is_empty() && pending.is_empty() =>
                {
                    return Ok(Stop::At(here));
                }
                Ok(BlockEnd::Event) => exits.push(self.exit_at(here, cx.reasoner.facts)),
                Ok(BlockEnd::Edges(edges)) => {
                    blocks_run += 1;
                    trail.extend(self.is_looking_ahead.then_some(self.at.0));
                    // A loop is looked through once, or for as long as its course is settled.
                    has_branched |= edges.len() > 1;
                    for (condition, target) in edges {
                        let path = self.cross_edge(cx, condition, target);
                        let rank = (self.cutset.rank[target.index()], target);
                        let ends_here = match self.is_looking_ahead {
                            true => {
                                blocks_run > self.horizon
                                    || (has_branched && trail.contains(&target))
                            }
                            false => self.cutset.is_cut[target.index()],
                        };
                        if ends_here {
                            exits.push(path);
                        } else {
                            let (paths, trails) = pending.entry(rank).or_default();
                            paths.push(path);
                            trails.extend_from_slice(&trail);
                            trails.sort_unstable();
                            trails.dedup();
                        }
                    }
                }
                Err(Halt::Impossible) => {}
                Err(Halt::Failed(failure)) => return Err(failure),
            }
            let Some((_, (paths, trails))) = pending.pop_first() else {
                return Ok(Stop::Exits(exits, on_all_paths));
            };
            let merged = merge(cx, paths);
            point = merged.point;
            trail = trails;
            self.resume(cx, merged);
        }
    }

    pub(super) fn run_ahead(&mut self, cx: &mut ProofContext<impl Rules>, exits: Exits) {
        self.horizon = LOOK_AHEAD.min(LOOK_AHEAD_IN_ALL / exits.len().max(1));
        for exit in exits
            .into_iter()
            .filter(|exit| matches!(exit.point, Point::Entry(_)))
        {
            let from = exit.point;
            self.resume(cx, exit);
            // Only what it survives on the way is wanted.
            let _ = self.run(cx, from);
        }
    }

    /// Takes up a path where it ended.
    pub fn resume(&mut self, cx: &mut ProofContext<impl Rules>, path: Exit) {
        self.cells.load(&path.cells);
        self.guard = path.guard;
        self.go_to(path.point);
        cx.reasoner.facts = path.facts;
    }

    pub fn exit_at(&mut self, point: Point, facts: FactSet) -> Exit {
        Exit {
            point,
            cells: self.cells.all(),
            guard: self.guard.clone(),
            facts,
        }
    }

    /// Whether the point is just before an event or a return.
    pub fn stops_at(&self, point: Point) -> bool {
        matches!(point, Point::Inside(block, index) if is_stop(&self.function.blocks[block].insts[index]))
    }

    /// The point after the event that execution stopped at.
    pub fn next_point(&self) -> Point {
        Point::Inside(self.at.0, self.at.1 + 1)
    }

    fn go_to(&mut self, point: Point) {
        self.at = match point {
            Point::Entry(block) => (block, self.function.phis(block).len()),
            Point::Inside(block, index) => (block, index),
        };
    }

    fn run_block(&mut self, cx: &mut ProofContext<impl Rules>, from: Point) -> Flow<BlockEnd> {
        self.go_to(from);
        loop {
            let inst = self.inst();
            cx.reasoner.origin = self.at;
            if is_stop(inst) {
                return Ok(BlockEnd::Event);
            }
            if self.is_looking_ahead && self.function.args(inst).len() > LOOK_AHEAD {
                return Ok(BlockEnd::Edges(SmallVec::new()));
            }
            if inst.op.is_terminator() {
                let mut edges = self.edges(cx, inst)?;
                self.clobber(cx, inst);
                edges.retain(|(condition, _)| match cx.reasoner.decide(*condition) {
                    Some(true) => {
                        *condition = Term::TRUE;
                        true
                    }
                    verdict => verdict.is_none(),
                });
                return Ok(BlockEnd::Edges(edges));
            }
            self.execute(cx, inst)?;
            self.at.1 += 1;
        }
    }

    /// Each successor once, with the condition for going there.
    fn edges(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        inst: &Inst,
    ) -> Flow<SmallVec<[(Term, Block); 2]>> {
        let args = self.function.args(inst);
        let block = |arg: &Operand| {
            arg.as_block()
                .expect("the verifier has checked the operands")
        };
        let mut cases: Vec<(Block, Term)> = match inst.op {
            Op::Jump => return Ok(smallvec![(Term::TRUE, block(&args[0]))]),
            Op::Branch | Op::RvBranch(_) => {
                let first = self.bits(cx, args[0]);
                let [then, otherwise] = [2, 1].map(|back| block(&args[args.len() - back]));
                let taken = match inst.op {
                    _ if then == otherwise => Term::TRUE,
                    Op::RvBranch(cond) => {
                        let second = self.bits(cx, args[1]);
                        machine::is_taken(cx.terms(), cond, first, second)
                    }
                    _ => cx.terms().is_non_zero(first),
                };
                return Ok(smallvec![(taken, then), (cx.terms().not(taken), otherwise)]);
            }
            Op::Switch => {
                let value = self.bits(cx, args[0]);
                let case = |pair: &[Operand]| {
                    let constant = self.bits(cx, pair[0]);
                    (block(&pair[1]), cx.terms().eq(value, constant))
                };
                let mut cases: Vec<(Block, Term)> = args[2..].chunks(2).map(case).collect();
                let some_case = cx
                    .terms()
                    .any(&cases.iter().map(|case| case.1).collect::<Vec<Term>>());
                cases.push((block(&args[1]), cx.terms().not(some_case)));
                cases
            }
            Op::JumpTable => {
                let index = self.bits(cx, args[0]);
                let count = cx.terms().constant(64, args.len() as u64 - 1);
                let is_in_table = cx.terms().less(Kind::Ult, index, count);
                self.require(cx, is_in_table, "the index of a jump table is in range")?;
                let case = |(position, target): (u64, &Operand)| {
                    let position = cx.terms().constant(64, position);
                    (block(target), cx.terms().eq(index, position))
                };
                (0..).zip(&args[1..]).map(case).collect()
            }
            _ => {
                return self
                    .require(cx, Term::FALSE, "unreachable code is not reached")
                    .map(|()| SmallVec::new());
            }
        };
        cases.sort_by_key(|case| case.0);
        let edge = |same: &[(Block, Term)]| {
            (
                cx.terms()
                    .any(&same.iter().map(|case| case.1).collect::<Vec<Term>>()),
                same[0].0,
            )
        };
        Ok(cases.chunk_by(|a, b| a.0 == b.0).map(edge).collect())
    }

    pub(super) fn cross_edge(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        condition: Term,
        target: Block,
    ) -> Exit {
        let mut by_phis: SmallVec<[(Cell, Term); 8]> = SmallVec::new();
        let function = self.function;
        let from = Operand::Block(self.at.0);
        let mut position = 0;
        for phi in function.phis(target) {
            let args = function.args(phi);
            let result = function.results(phi)[0];
            if args.get(position) != Some(&from) {
                position = args
                    .iter()
                    .position(|&arg| arg == from)
                    .expect("the verifier has checked the phis");
            }
            let value = self.operand(cx, args[position + 1]);
            let cell = self.cell_of(cx, result);
            if result.reg().is_none() && function.vars[result].home != vouch_ir::Home::Virtual {
                cx.note_stack_write(self.side, cell, (target, 0));
            }
            by_phis.push((cell, value.bits));
            by_phis.extend(value.companion.map(|term| (cell.companion(), term)));
        }
        let overwritten: SmallVec<[_; 8]> = by_phis
            .into_iter()
            .map(|(cell, term)| (cell, self.cells.set(cell, term)))
            .collect();
        let cells = self
            .cells
            .select([&Cell::FIXED, &self.cutset.live[target], &cx.word_cells]);
        for (cell, previous) in overwritten.into_iter().rev() {
            match previous {
                Some(term) => _ = self.cells.set(cell, term),
                None => self.cells.remove(cell),
            }
        }
        let before = cx.reasoner.facts;
        cx.reasoner.assume(condition);
        let facts = cx.reasoner.facts;
        cx.reasoner.facts = before;
        let guard = self
            .guard
            .iter()
            .copied()
            .chain(Some(condition).filter(|&term| term != Term::TRUE))
            .collect();
        Exit {
            point: Point::Entry(target),
            cells,
            guard,
            facts,
        }
    }
}

fn is_stop(inst: &Inst) -> bool {
    inst.op.is_event() || inst.op == Op::Return
}

/// One path for several that have reached the same point.
fn merge(cx: &mut ProofContext<impl Rules>, mut paths: Exits) -> Exit {
    let mut merged = paths.pop().expect("a pending block has a path");
    if paths.is_empty() {
        return merged;
    }
    let shared_with = |path: &Exit| {
        path.guard
            .iter()
            .zip(&merged.guard)
            .take_while(|(a, b)| a == b)
            .count()
    };
    let shared = paths.iter().map(shared_with).min().unwrap_or_default();
    let mut cells = merged.cells.to_vec();
    let mut choices = vec![cx.terms().all(&merged.guard[shared..])];
    for path in paths.iter().rev() {
        let choice = cx.terms().all(&path.guard[shared..]);
        cells.retain_mut(|(cell, term)| {
            let theirs = path
                .cells
                .binary_search_by_key(cell, |pair| pair.0)
                .map(|at| path.cells[at].1);
            theirs
                .map(|theirs| *term = cx.terms().ite(choice, theirs, *term))
                .is_ok()
        });
        merged.facts = cx.reasoner.rules().tree().common(merged.facts, path.facts);
        choices.push(choice);
    }
    merged.guard.truncate(shared);
    let some_choice = cx.terms().any(&choices);
    cx.reasoner.facts = merged.facts;
    if cx.reasoner.decide(some_choice) != Some(true) {
        cx.reasoner.assume(some_choice);
        merged.guard.push(some_choice);
    }
    Exit {
        cells: cells.into(),
        facts: cx.reasoner.facts,
        ..merged
    }
}
