//! What the kernel asks of the fast reasoning that it is given.
//!
//! Every answer that a proof rests on becomes a lemma, which the audit has Z3 check. A "no" costs at most a proof.

use crate::exec::Point;
use crate::model::Cell;
use crate::term::{Kind, Term, Terms};
use crate::{Cause, FactSet, FactTree};
use vouch_ir::{BinaryOp, Var};

/// How hard the rules should try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// No more than a look: for a goal that is likely to be false, and that the proof may not need.
    Least,
    /// No solver.
    Rules,
    /// Only small queries: for a goal that the proof may not need.
    SmallQueries,
    /// Queries of any size.
    AllQueries,
}

/// What may follow from a set of facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    /// The condition is true.
    Holds(Term),
    /// The condition is false.
    Fails(Term),
    /// The second condition is true if the first is.
    Implies(Term, Term),
    /// Two values or two memories, of one width, are equal.
    Equal(Term, Term),
    /// An event that is given the new memory does all that it would with the old one: the bytes are equal, and so are the
    /// tags but where the new one is 0. A pointer in memory has escaped, so one that has lost its tag can still access its
    /// object.
    StandsFor {
        /// The old version's memory.
        old: Term,
        /// The new version's.
        new: Term,
        /// Whether the function's own slots may differ, as they may when it returns.
        ignores_slots: bool,
    },
    /// The path whose branches have this condition cannot be taken. It is asked once another goal has failed there.
    PathIsDead(Term),
    /// The facts contradict each other.
    Contradiction,
}

/// A condition that the old version needed in order to stay defined, on only some of its paths.
#[derive(Clone, Copy, Debug)]
pub struct Survived {
    /// The branches taken to get there.
    pub guard: Term,
    /// What holds wherever the guard does.
    pub condition: Term,
}

/// A signed operation whose result is its true one wherever `condition` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Exact {
    /// That it does not overflow.
    pub condition: Term,
    /// An addition, a subtraction or a multiplication.
    pub op: BinaryOp,
    /// What it was applied to.
    pub operands: [Term; 2],
}

/// What a term is to the version that computed it.
#[derive(Clone, Copy)]
pub enum Role<'r> {
    /// It is assigned to this cell.
    Value(Cell),
    /// It is accessed.
    Address,
    /// It is what a write made of this memory.
    Write(Term),
    /// It is the result of a load.
    Loaded,
    /// It is the result of a strict operation.
    Exact(Exact),
    /// It is the result of the generic instruction at this point, which assigns this variable.
    Computed {
        /// Just before the instruction.
        at: Point,
        /// The variable.
        result: Var,
        /// The present value of any variable.
        value_of: &'r dyn Fn(Var) -> Option<Term>,
    },
    /// It is held on an edge by the namesake of a cell in which the old version holds this term.
    Namesake(Term),
    /// It is held on an edge, and is of use only as a constant.
    PhiInput,
}

/// Fast reasoning about terms.
///
/// The rules hold the store of terms and the tree of facts, since they add to both all the time. Neither lets anything in
/// it be changed or removed, and the kernel keeps for itself which facts are known. That they are never exchanged for others
/// is taken on trust: the kernel guards against mistakes in reasoning, and not against sabotage.
pub trait Rules {
    /// The one store of the proof.
    fn terms(&self) -> &Terms;
    /// The same, to add to.
    fn terms_mut(&mut self) -> &mut Terms;
    /// The one tree of the proof.
    fn tree(&self) -> &FactTree;
    /// The same, to add to.
    fn tree_mut(&mut self) -> &mut FactTree;

    /// A term that equals the operator applied to the arguments, for every value of the symbols.
    fn rewrite(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term;

    /// Whether the set has this very fact.
    fn has_fact(&mut self, facts: FactSet, condition: Term, holds: bool) -> bool;

    /// The truth of the condition, if the facts plainly settle it.
    fn decide(&mut self, facts: FactSet, condition: Term) -> Option<bool>;

    /// Whether the goal follows from the facts, and from what the old version survived.
    fn prove(&mut self, facts: FactSet, survived: &[Survived], goal: Goal, effort: Effort) -> bool;

    /// Which of the conditions follow from the facts.
    fn sift(&mut self, facts: FactSet, conditions: &[Term]) -> Vec<bool>;

    /// A term that equals this one wherever the facts hold, and if possible is one that the old version has. Keeping the
    /// two versions' terms identical like this keeps every later goal small.
    fn restate(&mut self, facts: FactSet, term: Term, role: Role) -> Term;

    /// Tells the rules what a term is, which may help them later. Only [`Role::Exact`] comes from both versions; the rest
    /// comes from the old one.
    fn observe(&mut self, term: Term, role: Role);

    /// Tells the rules that what they have observed of the old version is of no more use.
    fn forget(&mut self);

    /// The name of the rule that gave the latest answer.
    fn latest_rule(&self) -> &'static str;

    /// Why the latest goal was not proved, and the condition in it that could not be shown.
    fn latest_failure(&self) -> (Cause, Term);
}
