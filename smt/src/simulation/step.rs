//! One step: both versions run from a pair of points, their events are matched, and their exits are paired up.

use super::State;
use super::pairing::Pairing;
use crate::exec::{
    Cutset, EventKind, Executor, Exit, Flow, Halt, Point, ProofContext, Snapshot, Stop,
};
use crate::model::{Cell, Model, NEW, OLD};
use crate::prover::{Effort, FactSet};
use crate::term::{MEMORY, Term};
use crate::{Cause, Failure, Options};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{FloatEnvironment, Globals, Stage};

pub struct Edge {
    pub points: [Point; 2],
    pub state: State,
    pub moved: [bool; 2],
    /// Neither version had another way to go.
    pub is_forced: bool,
}

pub struct Stepper<'a> {
    pub cx: ProofContext<'a>,
    pub executors: [Executor<'a>; 2],
    pub pairing: &'a Pairing<'a>,
}

impl<'a> Stepper<'a> {
    pub fn new(
        globals: &'a Globals,
        model: &'a Model<'a>,
        cutsets: &'a [Cutset; 2],
        pairing: &'a Pairing<'a>,
        options: &'a Options,
    ) -> Self {
        let executors =
            [OLD, NEW].map(|side| Executor::new(side, model.functions[side], &cutsets[side]));
        Stepper {
            cx: ProofContext::new(globals, model, &cutsets[OLD], options),
            executors,
            pairing,
        }
    }

    /// The edge into the function.
    pub fn enter(&mut self) -> Result<Edge, Failure> {
        let supply = self
            .cx
            .supply(self.cx.model.functions[OLD].signature.params.len(), None);
        for executor in &mut self.executors {
            if executor.enter_function(&mut self.cx, &supply).is_err() {
                return Err(Failure::new(
                    Cause::IllFormed,
                    "a parameter is in no place that a parameter can have",
                ));
            }
        }
        let points = self
            .cx
            .model
            .functions
            .map(|function| Point::Entry(function.entry()));
        Ok(self.edge_from_executors(points))
    }

    fn edge_from_executors(&mut self, points: [Point; 2]) -> Edge {
        let cells = [OLD, NEW].map(|side| self.executors[side].snapshot());
        Edge {
            points,
            state: State {
                cells,
                facts: self.cx.prover.facts.current(),
            },
            moved: [true; 2],
            is_forced: false,
        }
    }

    /// `waiting` is a version that must stand still.
    pub fn step(
        &mut self,
        mut points: [Point; 2],
        waiting: Option<usize>,
        state: &State,
    ) -> Result<Vec<Edge>, Failure> {
        self.cx.begin_step();
        self.cx.prover.facts.switch_to(state.facts);
        [OLD, NEW]
            .into_iter()
            .for_each(|side| self.executors[side].begin(&state.cells[side]));
        let mut moves = match points {
            _ if waiting.is_some() => [OLD, NEW].map(|side| waiting != Some(side)),
            [Point::Entry(old), Point::Entry(new)] => self.pairing.movers([old, new]),
            _ => [true; 2],
        };
        let mut has_moved = false;
        loop {
            let old = self.run(OLD, points[OLD], moves[OLD])?;
            if let Stop::Exits(exits, on_all_paths) = &old {
                if exits.is_empty() {
                    return Ok(Vec::new());
                }
                self.cx.prover.facts.switch_to(*on_all_paths);
                self.cx.old_exits = exits.clone();
            }
            let facts = self.cx.prover.facts.current();
            let new = self.run(NEW, points[NEW], moves[NEW])?;
            if let (Stop::At(_), Stop::At(_)) = (&old, &new) {
                let Some(next) = self.pass_event()? else {
                    return Ok(Vec::new());
                };
                points = next;
                moves = [true; 2];
                has_moved = true;
                self.cx.pass_event();
                continue;
            }
            let is_still = |side: usize, stop: &Stop| {
                !moves[side] || matches!(stop, Stop::At(point) if *point == points[side])
            };
            let moved = [
                has_moved || !is_still(OLD, &old),
                has_moved || !is_still(NEW, &new),
            ];
            let exits = [(OLD, old), (NEW, new)].map(|(side, stop)| match stop {
                Stop::At(point) => vec![self.executors[side].exit_at(point, facts)],
                Stop::Exits(exits, _) => exits,
            });
            return self.leave(&exits, facts, moved);
        }
    }

    fn run(&mut self, side: usize, from: Point, moves: bool) -> Result<Stop, Failure> {
        if moves {
            return self.executors[side].run(&mut self.cx, from);
        }
        let facts = self.cx.prover.facts.current();
        Ok(Stop::Exits(
            vec![self.executors[side].exit_at(from, facts)],
            facts,
        ))
    }

    /// Matches the events that both versions have stopped at. Gives the points after them, unless the path ends here.
    fn pass_event(&mut self) -> Result<Option<[Point; 2]>, Failure> {
        match self.match_events() {
            Ok(true) => Ok(Some(
                [OLD, NEW].map(|side| self.executors[side].next_point()),
            )),
            Ok(false) | Err(Halt::Impossible) => Ok(None),
            Err(Halt::Failed(failure)) => Err(failure),
        }
    }

    fn match_events(&mut self) -> Flow<bool> {
        let cx = &mut self.cx;
        let [old, new] = &mut self.executors;
        let events = [old.event(cx)?, new.event(cx)?];
        let kind = &events[OLD].kind;
        let noun = events[OLD].kind.noun();
        let is_same_kind =
            *kind == events[NEW].kind && events[OLD].operands.len() == events[NEW].operands.len();
        if !is_same_kind {
            new.establish(
                cx,
                Term::FALSE,
                &format!("the old version's {noun} is matched by the same in the new one"),
            )?;
        }
        for (index, (a, b)) in events[OLD]
            .operands
            .iter()
            .zip(&events[NEW].operands)
            .enumerate()
        {
            let describe = || format!("{} is the same", kind.operand_name(index));
            new.establish_equal(cx, a.bits, b.bits, describe)?;
            match (a.companion, b.companion) {
                (Some(a), Some(b)) => new.establish_equal(cx, a, b, || describe() + " object")?,
                (a, b) if a != b => new.establish(cx, Term::FALSE, &describe())?,
                _ => {}
            }
        }
        let [a, b] = [&mut *old, &mut *new].map(|executor| executor.cell(cx, Cell::EPOCH, 64));
        let ends_here = matches!(kind, EventKind::Return | EventKind::Trap);
        if !ends_here {
            new.establish_equal(cx, a, b, || {
                format!("the same slots are live at the {noun}")
            })?;
        }
        if cx.model.float_environment() == FloatEnvironment::Accessed {
            let [a, b] = [&mut *old, &mut *new]
                .map(|executor| executor.cell(cx, Cell::FLOAT_ENVIRONMENT, 64));
            new.establish_equal(cx, a, b, || {
                format!("the same floating-point operations have run by the {noun}")
            })?;
        }
        let mut memories =
            [&mut *old, &mut *new].map(|executor| executor.cell(cx, Cell::MEMORY, MEMORY));
        if *kind == EventKind::Return && memories[OLD] != memories[NEW] {
            memories =
                memories.map(|memory| cx.terms().without_slots(memory, &mut FxHashMap::default()));
        }
        new.establish_same_memory(cx, memories, noun)?;
        if ends_here {
            return Ok(false);
        }
        let supply = cx.supply(
            events[OLD].results.len().max(events[NEW].results.len()),
            Some(a),
        );
        old.finish_event(cx, &events[OLD], &supply)?;
        new.finish_event(cx, &events[NEW], &supply)?;
        Ok(true)
    }

    /// An edge for each pair of exits that can be taken together.
    fn leave(
        &mut self,
        exits: &[Vec<Exit>; 2],
        facts: FactSet,
        moved: [bool; 2],
    ) -> Result<Vec<Edge>, Failure> {
        let guards = exits.each_ref().map(|exits| {
            exits
                .iter()
                .map(|exit| self.cx.terms().all(&exit.guard))
                .collect::<Vec<_>>()
        });
        let by_guard: FxHashMap<Term, usize> = guards[OLD].iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (new, &guard) in exits[NEW].iter().zip(&guards[NEW]) {
            let partners = match by_guard.get(&guard) {
                Some(&same) => vec![same],
                None => self.partners(&exits[OLD], &guards[OLD], new, guard, facts),
            };
            for old in partners.into_iter().map(|index| &exits[OLD][index]) {
                self.cx.prover.facts.switch_to(old.facts);
                new.guard
                    .iter()
                    .for_each(|&condition| self.cx.prover.assume(condition));
                edges.extend(self.edge([old, new], moved)?);
            }
        }
        Ok(edges)
    }

    /// The old exits that may be taken when the new one is.
    fn partners(
        &mut self,
        exits: &[Exit],
        guards: &[Term],
        new: &Exit,
        guard: Term,
        facts: FactSet,
    ) -> Vec<usize> {
        let belongs = |index: &usize| match (exits[*index].point, new.point) {
            (Point::Entry(old), Point::Entry(new)) => self.pairing.are_paired([old, new]),
            (old, new) => matches!((old, new), (Point::Inside(..), Point::Inside(..))),
        };
        let (expected, others): (Vec<usize>, Vec<usize>) = (0..exits.len()).partition(belongs);
        let cx = &mut self.cx;
        cx.prover.facts.switch_to(facts);
        if let Some(decided) = expected
            .iter()
            .find(|&&index| cx.prover.implies(guard, guards[index], Effort::Rules))
        {
            return vec![*decided];
        }
        cx.prover.assume(guard);
        let [expected, others] = [expected, others].map(|mut indices| {
            indices.retain(|&index| cx.prover.decide(guards[index]) != Some(false));
            indices
        });
        cx.prover.facts.switch_to(facts);
        cx.assume_survived();
        let effort = if cx.prover.is_quick() {
            Effort::SmallQueries
        } else {
            Effort::AllQueries
        };
        if let ([only], false) = (&expected[..], others.is_empty())
            && cx.prover.implies(guard, guards[*only], effort)
        {
            return expected;
        }
        let is_only_choice = expected.len() + others.len() == 1;
        if is_only_choice && others.is_empty() {
            return expected;
        }
        let is_possible = |&index: &usize| {
            let is_not_taken = cx.terms().not(guards[index]);
            let effort = match cx.prover.implies(guards[index], guard, Effort::Rules) {
                true => Effort::Rules,
                false if is_only_choice => Effort::SmallQueries,
                false => effort,
            };
            !cx.prover.implies(guard, is_not_taken, effort)
        };
        expected
            .into_iter()
            .chain(others)
            .filter(is_possible)
            .collect()
    }

    fn edge(&mut self, exits: [&Exit; 2], moved: [bool; 2]) -> Result<Option<Edge>, Failure> {
        let points = exits.map(|exit| exit.point);
        let facts = self.cx.prover.facts.current();
        let is_forced = exits.iter().all(|exit| exit.guard.is_empty());
        let mut edge = if let [Point::Inside(..), Point::Inside(..)] = points {
            let guard = [&exits[OLD].guard[..], &exits[NEW].guard].concat();
            for side in [OLD, NEW] {
                self.executors[side].resume(
                    &mut self.cx,
                    Exit {
                        facts,
                        guard: guard.clone(),
                        ..exits[side].clone()
                    },
                );
            }
            let Some(next) = self.pass_event()? else {
                return Ok(None);
            };
            self.edge_from_executors(next)
        } else {
            Edge {
                points,
                state: State {
                    cells: exits.map(|exit| exit.cells.clone()),
                    facts,
                },
                moved,
                is_forced,
            }
        };
        let [old, new] = &mut edge.state.cells;
        self.reconcile(old, new);
        if !self.cx.prover.is_quick() && self.cx.model.names_are_hints() {
            [OLD, NEW].into_iter().for_each(|side| {
                self.settle_phis(side, edge.points[side], &mut edge.state.cells[side])
            });
        }
        Ok(Some(edge))
    }

    /// Whether the versions differ on the edge, in where they go or in what they hold.
    pub fn has_parted(&self, edge: &Edge) -> bool {
        let model = self.cx.model;
        let State {
            cells: [old, _], ..
        } = &edge.state;
        let is_named_alike =
            |cell: Cell| cell == Cell::MEMORY || (model.names_are_hints() && !model.widens());
        let differs = |&(cell, term): &(Cell, Term)| {
            edge.state.get((NEW, cell)).is_some_and(|new| new != term)
        };
        self.pairing.is_passing(edge.points)
            || old
                .iter()
                .filter(|pair| is_named_alike(pair.0))
                .any(differs)
    }

    /// A phi's input that the facts fix may be a constant in the other version, which the join must be able to see.
    fn settle_phis(&mut self, side: usize, point: Point, cells: &mut Snapshot) {
        let Point::Entry(block) = point else { return };
        let function = self.cx.model.functions[side];
        for phi in function.phis(block) {
            if let Ok(at) =
                cells.binary_search_by_key(&Cell::of(function.results(phi)[0]), |pair| pair.0)
            {
                let simple = self.cx.prover.simplify(cells[at].1);
                if self.cx.terms().value(simple).is_some() {
                    cells[at].1 = simple;
                }
            }
        }
    }

    /// Gives namesakes the same term where they are equal, and drops the words of the frame that mirror nothing.
    fn reconcile(&mut self, old: &Snapshot, new: &mut Snapshot) {
        let model = self.cx.model;
        let is_hint = |cell: Cell| {
            cell <= Cell::EPOCH
                || cell == Cell::FLOAT_ENVIRONMENT
                || model.names_are_hints()
                || cell >= model.first_slot_cell
        };
        let mut olds = old.iter().peekable();
        for (cell, term) in new.iter_mut().filter(|(cell, _)| is_hint(*cell)) {
            while olds.next_if(|old| old.0 < *cell).is_some() {}
            if let Some(&(_, old_term)) = olds.next_if(|old| old.0 == *cell) {
                *term = self.cx.reconcile(old_term, *term, Effort::SmallQueries);
            }
        }
        if model.frame.is_some() && model.functions[OLD].stage != Stage::Framed {
            let mirrored: FxHashSet<Term> = old.iter().map(|&(_, term)| term).collect();
            new.retain(|&(cell, term)| {
                cell < model.first_word_cell
                    || mirrored.contains(&term)
                    || self.cx.is_entry_register(term)
            });
        }
    }
}
