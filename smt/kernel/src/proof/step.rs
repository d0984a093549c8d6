//! One step: both versions run from a pair of points, their events are matched, and their exits are paired up.

use super::State;
use crate::exec::{
    Cutset, EventKind, Executor, Exit, Exits, Flow, Guard, Halt, Point, ProofContext, Stop, Twins,
};
use crate::model::{Cell, Model, NEW, OLD};
use crate::rules::{Effort, Goal, Rules};
use crate::term::{Build, MEMORY, Term};
use crate::{Cause, FactSet, Failure};
use smallvec::{SmallVec, smallvec};
use vouch_ir::FloatEnvironment;

/// The search's advice on a step. No choice of it can make a proof wrong.
pub struct Advice<'s> {
    /// Which versions run. One that does not waits for the other to catch up.
    pub movers: [bool; 2],
    /// Whether exits to these points are likely to be taken together.
    pub are_paired: &'s dyn Fn([Point; 2]) -> bool,
    /// What to spend on ruling out the other pairs of exits.
    pub effort: Effort,
}

/// Where both versions stand after a step, and what they hold there.
pub(super) struct Arrival {
    pub points: [Point; 2],
    pub state: State,
    pub moved: [bool; 2],
    /// Neither version had another way to go.
    pub is_forced: bool,
}

pub(super) type Arrivals = SmallVec<[Arrival; 2]>;

pub(super) struct Stepper<'a, R> {
    pub cx: ProofContext<'a, R>,
    executors: [Executor<'a>; 2],
}

impl<'a, R: Rules> Stepper<'a, R> {
    pub fn new(model: &'a Model<'a>, cutsets: [&'a Cutset; 2], rules: R) -> Self {
        let executors =
            [OLD, NEW].map(|side| Executor::new(side, model.functions[side], cutsets[side]));
        Stepper {
            cx: ProofContext::new(model, cutsets[OLD], rules),
            executors,
        }
    }

    /// The state in which both versions start.
    pub fn enter(&mut self) -> Result<Arrival, Failure> {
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
        Ok(self.arrival_of_executors(points))
    }

    fn arrival_of_executors(&mut self, points: [Point; 2]) -> Arrival {
        let cells = [OLD, NEW].map(|side| self.executors[side].snapshot());
        Arrival {
            points,
            state: State {
                cells,
                facts: self.cx.reasoner.facts,
            },
            moved: [true; 2],
            is_forced: false,
        }
    }

    fn begin(&mut self, state: &State) {
        self.cx.begin_step();
        self.cx.reasoner.facts = state.facts;
        for side in [OLD, NEW] {
            self.executors[side].begin(&state.cells[side]);
        }
    }

    /// Every way out of the twin that both versions are about to enter.
    pub fn skip(
        &mut self,
        points: [Point; 2],
        state: &State,
        twins: &Twins,
    ) -> Result<Arrivals, Failure> {
        self.begin(state);
        let exits = twins.pass(&mut self.cx, &mut self.executors, points)?;
        let arrival = |[old, new]: [Exit; 2]| Arrival {
            points: [old.point, new.point],
            state: State {
                cells: [old.cells, new.cells],
                facts: state.facts,
            },
            moved: [true; 2],
            is_forced: false,
        };
        Ok(exits.into_iter().map(arrival).collect())
    }

    /// Every way in which the versions can go on from the state, but for those that end in matching returns or traps.
    pub fn step(
        &mut self,
        mut points: [Point; 2],
        state: &State,
        advice: &Advice,
    ) -> Result<Arrivals, Failure> {
        self.begin(state);
        let mut moves = advice.movers;
        let mut has_moved = false;
        loop {
            let old = self.run(OLD, points[OLD], moves[OLD])?;
            if let Stop::Exits(exits, on_all_paths) = &old {
                if exits.is_empty() {
                    return Ok(Arrivals::new());
                }
                self.cx.reasoner.facts = *on_all_paths;
                self.cx.old_exits = exits.clone();
            }
            let facts = self.cx.reasoner.facts;
            let new = self.run(NEW, points[NEW], moves[NEW])?;
            if let (Stop::At(_), Stop::At(_)) = (&old, &new) {
                let Some(next) = self.pass_event()? else {
                    return Ok(Arrivals::new());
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
                Stop::At(point) => smallvec![self.executors[side].exit_at(point, facts)],
                Stop::Exits(exits, _) => exits,
            });
            return self.leave(&exits, facts, moved, advice);
        }
    }

    fn run(&mut self, side: usize, from: Point, moves: bool) -> Result<Stop, Failure> {
        if moves {
            return self.executors[side].run(&mut self.cx, from);
        }
        let facts = self.cx.reasoner.facts;
        Ok(Stop::Exits(
            smallvec![self.executors[side].exit_at(from, facts)],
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
        let memories =
            [&mut *old, &mut *new].map(|executor| executor.cell(cx, Cell::MEMORY, MEMORY));
        new.establish_same_memory(cx, memories, kind)?;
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
        exits: &[Exits; 2],
        facts: FactSet,
        moved: [bool; 2],
        advice: &Advice,
    ) -> Result<Arrivals, Failure> {
        let guards = exits.each_ref().map(|exits| {
            exits
                .iter()
                .map(|exit| self.cx.terms().all(&exit.guard))
                .collect::<SmallVec<[Term; 4]>>()
        });
        let mut by_guard: SmallVec<[(Term, usize); 4]> =
            guards[OLD].iter().copied().zip(0..).collect();
        by_guard.sort_unstable();
        let mut edges = Arrivals::new();
        for (new, &guard) in exits[NEW].iter().zip(&guards[NEW]) {
            let partners = match by_guard.binary_search_by_key(&guard, |pair| pair.0) {
                Ok(same) => SmallVec::<[usize; 2]>::from_slice(&[by_guard[same].1]),
                Err(_) => self
                    .partners(&exits[OLD], &guards[OLD], new, guard, facts, advice)
                    .into(),
            };
            for old in partners.into_iter().map(|index| &exits[OLD][index]) {
                self.cx.reasoner.facts = old.facts;
                for &condition in new.guard.iter().filter(|_| new.guard != old.guard) {
                    self.cx.reasoner.assume(condition);
                }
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
        advice: &Advice,
    ) -> Vec<usize> {
        let belongs = |index: &usize| (advice.are_paired)([exits[*index].point, new.point]);
        let (expected, others): (Vec<usize>, Vec<usize>) = (0..exits.len()).partition(belongs);
        let cx = &mut self.cx;
        cx.reasoner.facts = facts;
        if let Some(decided) = expected.iter().find(|&&index| {
            cx.reasoner
                .prove(Goal::Implies(guard, guards[index]), Effort::Rules)
        }) {
            return vec![*decided];
        }
        cx.reasoner.assume(guard);
        let [expected, others] = [expected, others].map(|mut indices| {
            indices.retain(|&index| cx.reasoner.decide(guards[index]) != Some(false));
            indices
        });
        cx.reasoner.facts = facts;
        cx.reasoner.assume_survived();
        let effort = advice.effort;
        if let ([only], false) = (&expected[..], others.is_empty())
            && cx
                .reasoner
                .prove(Goal::Implies(guard, guards[*only]), effort)
        {
            return expected;
        }
        let is_only_choice = expected.len() + others.len() == 1;
        if is_only_choice && others.is_empty() {
            return expected;
        }
        let is_possible = |&index: &usize| {
            let is_not_taken = cx.terms().not(guards[index]);
            let effort = match cx
                .reasoner
                .prove(Goal::Implies(guards[index], guard), Effort::Rules)
            {
                true => Effort::Rules,
                false if is_only_choice => Effort::SmallQueries,
                false => effort,
            };
            !cx.reasoner
                .prove(Goal::Implies(guard, is_not_taken), effort)
        };
        expected
            .into_iter()
            .chain(others)
            .filter(is_possible)
            .collect()
    }

    fn edge(&mut self, exits: [&Exit; 2], moved: [bool; 2]) -> Result<Option<Arrival>, Failure> {
        let points = exits.map(|exit| exit.point);
        let facts = self.cx.reasoner.facts;
        // A version that waits may stand just after an event, and not at one.
        if !([OLD, NEW].into_iter()).all(|side| self.executors[side].stops_at(points[side])) {
            let is_forced = exits.iter().all(|exit| exit.guard.is_empty());
            let state = State {
                cells: exits.map(|exit| exit.cells.clone()),
                facts,
            };
            return Ok(Some(Arrival {
                points,
                state,
                moved,
                is_forced,
            }));
        }
        let guard: Guard = exits
            .iter()
            .flat_map(|exit| exit.guard.iter().copied())
            .collect();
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
        Ok(self
            .pass_event()?
            .map(|next| self.arrival_of_executors(next)))
    }
}
