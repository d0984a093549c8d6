//! The trusted kernel of the translation validator. Only this crate can make a [`Proved`].
//!
//! # What is proved
//!
//! A function's *events* are its calls, volatile and atomic accesses, fences, inline assembly, stack operations, traps and
//! its return. An *input* is the arguments, the memory at entry, and what each event gives back and writes. The new
//! version *refines* the old one if, on every input, it performs the same events with the same operands and memory, up to
//! any point where the old one becomes undefined; and, if the old one never does, ends exactly when the old one does.
//!
//! # Why a proof is right
//!
//! The argument is a simulation, by Floyd's inductive assertions on the product of the two versions (Pnueli, Siegel and
//! Singerman, "Translation validation", 1998; Necula, "Translation validation for an optimizing compiler", 2000).
//!
//! **States.** Each version's state is a set of [`Cell`]s: variables, pieces of private slots, stack words and memory. A
//! symbolic [`State`] gives cells [`Term`]s and has a set of facts. A pair of real states *fits* it under a valuation of the
//! symbols if each listed cell has its term's value and each fact is true. A cell that is not listed may hold anything.
//! So dropping a cell or a fact is always sound.
//!
//! **Invariants.** An [`Assertion`] is a state at a pair of [`Point`]s, some *own symbols*, and some further conjuncts. It
//! holds under a valuation if the own symbols can be given new values that make the real states fit and the conjuncts true.
//! [`Proof::declare`] checks that no fact of the state mentions an own symbol, and that none is one of the constants of
//! the whole proof, such as a register's value at entry.
//!
//! **Steps.** [`Proof::step`] runs both versions from an invariant, along every path, to their next cut points. Whatever
//! is arbitrary on the way, such as the result of a call, is a fresh symbol. It shows three things:
//!
//! 1. The events on the way match, and both versions get the same from each.
//! 2. The new version is defined wherever the old one is. What the old one needs to stay defined is assumed, since nothing
//!    is owed otherwise; what the new one needs is a goal.
//! 3. Real states that satisfy the invariant either end in matching returns or traps, or make the old version undefined,
//!    or go on to states that fit one of the step's [`Edge`]s, for some values of the fresh symbols.
//!
//! [`Proof::skip`] is a step that runs nothing. It shows the same of a region that is the same code in both versions, by
//! checking that both enter it with the same inputs: see [`Twins`].
//!
//! **Closing.** [`Proof::close`] shows that an edge is an instance of an invariant at the same points. The own symbols take
//! their values from the edge's cells, and all other symbols keep theirs. Then the invariant's facts must be among the
//! edge's, each of its cells must equal the edge's, and each conjunct must follow. The facts still hold under the new
//! values, because they do not mention the own symbols. [`Proof::refute`] closes an edge whose facts are contradictory.
//!
//! **Induction.** [`Proof::finish`] starts at the edge into the function, and checks that every edge which it reaches is
//! closed, by an invariant that has been stepped. By induction on the number of steps, every run of the two versions stays
//! within the invariants, so all its events match. No loop is unrolled and no input is sampled. Anything that is not
//! reached, such as an invariant that the search tried and gave up, plays no part.
//!
//! **Termination.** A step is finite, and in it one version may wait for the other. `finish` checks that no cycle of edges
//! leaves either version waiting all the way round. So if one runs for ever, the other does too.
//!
//! # What else it rests on
//!
//! Whenever the kernel needs a simpler term or an implication, it asks its [`Rules`]. It does so in one place,
//! `reasoner.rs`, which notes every answer as a [`Lemma`]. The [`Audit`] then has Z3 check each lemma from the meaning of
//! terms alone. With the audit, a confirmed proof rests on this crate, the IR's verifier and Z3. Without it, and for any
//! lemma that Z3 leaves undecided, it rests on the rules too.
//!
//! The search chooses the cut points, the invariants, the order of the steps, and how much of each lemma Z3 sees. None of
//! that is trusted: a wrong choice fails a check here.
//!
//! | Module | Holds |
//! |---|---|
//! | `term`, `facts` | The language of states and lemmas, and its meaning |
//! | `model`, `exec` | The meaning of the IR: which cells there are, and what each instruction does to them |
//! | `proof`, `refinement` | The checks above |
//! | `rules`, `reasoner` | The boundary with the rules |
//! | `audit`, `solver` | Lemmas as SMT-LIB, and Z3 |
//! | `module` | Inlining, shared slots and removed definitions, which are checked apart from any simulation |

#![deny(missing_docs)]

mod audit;
mod exec;
mod facts;
mod failure;
mod model;
mod module;
mod proof;
mod reasoner;
mod refinement;
mod rules;
mod solver;
mod term;

pub use audit::{Audit, Axioms, Context, Encoding, Patience, Premise, Screen, Statement, Tally};
pub use exec::{
    Cutset, Obligation, Point, Snapshot, Supply, Trace, Twins, Value, Word, binary, compare, unary,
};
pub use facts::{Fact, FactSet, FactTree, Origin};
pub use failure::{Cause, Failure};
pub use model::{
    Cell, Confinement, DirectAccess, Model, ModelParts, NEW, OLD, Piece, Privacy, PrivateSlot,
    SlotModel, direct_access,
};
pub use module::{
    Missed, missed_after_removal, with_callees, with_canary, with_entered_calls, with_overlays,
};
pub use proof::{
    Advice, Assertion, Conjunct, Edge, Edges, Invariant, Location, OwnSymbol, Proof, Proposal,
    State, Violation,
};
pub use reasoner::{Hypotheses, Lemma};
pub use refinement::{Options, Outcome, Proved, Refinement, validate};
pub use rules::{Effort, Exact, Goal, Role, Rules, Survived};
pub use solver::{Answer, Query, Reply, Solver, check_solver, is_arithmetic};
pub use term::{
    Aspect, Build, FloatOp, Format, Kind, MEMORY, Node, Object, Objects, Pointer, SlotObject,
    TAG_BITS, Term, Terms, Verbatim, evaluate, home, lies_in_its_object, mask, signed, unfold,
};
