//! The answers of `__builtin_object_size` and its dynamic twin, for pointers that come through
//! variables and calls.
//!
//! Lowering leaves each question with the answer for an unknown object, and [`Notes`] of where
//! pointers are made. This module follows each pointer back to those places. It then writes the answer
//! as ordinary arithmetic, which the passes fold and the validator proves them to keep.
//!
//! gcc asks after inlining, which is what lets the C library's wrappers see their callers' objects.
//! Here a static function instead gets a hidden parameter for each size that it needs, if any of its
//! callers may know one.
//!
//! All of it works on a pointer's *room*: the bytes from it to the end of its object, which is
//! negative past the end, and about [`UNKNOWN`] if the object is not known.

mod constant;
mod origin;
mod shadow;
mod write;

use crate::tree::SizeQuery;
use constant::Room;
use origin::{Origins, Site};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::{Function, Inlining, Linkage, Module, Op, Operand, Symbol, Var};

/// No object is half so large, and no offset within one can bring it down that far.
const UNKNOWN: i64 = 1 << 62;

/// What is asked of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Size(SizeQuery),
    /// 1 if an integer is a constant once inline functions are inlined, and otherwise 0.
    IsConstant,
}

impl Question {
    /// The answer where nothing is known.
    pub fn unknown(self) -> i64 {
        match self {
            Question::Size(query) => query.unknown(),
            Question::IsConstant => 0,
        }
    }
}

/// What lowering records of one function.
#[derive(Default)]
pub struct Notes {
    /// By the variable that is given the answer: the variable that it is asked of.
    pub questions: FxHashMap<Var, (Var, Question)>,
    /// The copies that take the address of a member, with its size.
    pub members: FxHashMap<Var, u64>,
    /// The results of calls that allocate, with the size of each.
    pub allocations: FxHashMap<Var, Operand>,
}

/// A parameter, by its position, and what its function would like to be told of it.
type Wish = (usize, Question);

/// A room that one function must work out.
struct Task {
    site: Site,
    subject: Operand,
    question: Question,
    /// The callee and its wish, if the room is to be passed and is not the answer to a question.
    passed_to: Option<(usize, Wish)>,
    /// What it is before the program runs. A dynamic one is computed by shadows.
    room: Option<Room>,
}

/// Answers every question. `notes` are those of the module's functions, in their order, and
/// `open_ended` are the symbols whose objects may be larger than their types. Only if it `crosses_calls`
/// does it look beyond a function.
pub fn answer(
    module: &mut Module,
    notes: &[Notes],
    open_ended: &FxHashSet<Symbol>,
    crosses_calls: bool,
) {
    if notes.iter().all(|notes| notes.questions.is_empty()) {
        return;
    }
    let mut planner = Planner {
        module,
        notes,
        open_ended,
        callers: if crosses_calls {
            private_calls(module)
        } else {
            FxHashMap::default()
        },
        origins: BTreeMap::new(),
        tasks: BTreeMap::new(),
        wishes: BTreeSet::new(),
        pending: Vec::new(),
        granted: BTreeSet::new(),
        relays: BTreeMap::new(),
    };
    planner.plan();
    let granted = planner.granted();
    let Planner { origins, tasks, .. } = planner;
    let edits = Vec::from_iter(
        tasks
            .iter()
            .map(|(&index, tasks)| write::edited(index, &origins[&index], tasks, &granted)),
    );
    for (index, function) in edits {
        module.functions[index] = function;
    }
}

/// The calls of each static function that may be inlined, and that nothing else leads to.
fn private_calls(module: &Module) -> FxHashMap<Symbol, Vec<(usize, Site)>> {
    let symbols = &module.globals.symbols;
    let is_private = |function: &&Function| {
        let global = &symbols[function.symbol];
        global.linkage == Linkage::Internal
            && !global.used
            && function.inlining != Inlining::Never
            && function.signature.fixed_params.is_none()
    };
    let private = FxHashMap::from_iter(
        module
            .functions
            .iter()
            .filter(is_private)
            .map(|it| (it.symbol, it)),
    );
    let hooks = module
        .constructors
        .iter()
        .chain(&module.destructors)
        .map(|hook| hook.function);
    let mut exposed = FxHashSet::from_iter(
        hooks.chain(symbols.values().flat_map(|global| global.named_symbols())),
    );
    let mut calls = FxHashMap::<Symbol, Vec<_>>::default();
    for (caller, function) in module.functions.iter().enumerate() {
        for (site, inst) in Site::all(function) {
            for (position, &arg) in function.args(inst).iter().enumerate() {
                let Operand::Global(symbol, offset) = arg else {
                    continue;
                };
                match (inst.op, position, offset, private.get(&symbol)) {
                    (Op::Call(called_as), 0, 0, Some(callee))
                        if function.signatures[called_as] == callee.signature =>
                    {
                        calls.entry(symbol).or_default().push((caller, site));
                    }
                    _ => _ = exposed.insert(symbol),
                }
            }
        }
    }
    calls.retain(|symbol, _| !exposed.contains(symbol));
    calls
}

/// Finds all that must be worked out. Functions go by their indices in the module.
struct Planner<'a> {
    module: &'a Module,
    notes: &'a [Notes],
    open_ended: &'a FxHashSet<Symbol>,
    callers: FxHashMap<Symbol, Vec<(usize, Site)>>,
    origins: BTreeMap<usize, Origins<'a>>,
    tasks: BTreeMap<usize, Vec<Task>>,
    wishes: BTreeSet<(usize, Wish)>,
    /// The wishes whose callers are yet to be asked.
    pending: Vec<(usize, Wish)>,
    /// Those for which some caller has an answer of its own.
    granted: BTreeSet<(usize, Wish)>,
    /// For each wish, those of its function's callees that it would serve.
    relays: BTreeMap<(usize, Wish), Vec<(usize, Wish)>>,
}

impl Planner<'_> {
    fn plan(&mut self) {
        let functions = &self.module.functions;
        for (index, (function, notes)) in functions.iter().zip(self.notes).enumerate() {
            for (site, inst) in Site::all(function).filter(|_| !notes.questions.is_empty()) {
                let asked = function
                    .results(inst)
                    .first()
                    .and_then(|answer| notes.questions.get(answer));
                if let Some(&(subject, question)) = asked {
                    self.add_task(index, site, subject.into(), question, None);
                }
            }
        }
        while let Some((callee, wish)) = self.pending.pop() {
            for (caller, site) in self.callers[&functions[callee].symbol].clone() {
                let function = &functions[caller];
                let argument = function.args(site.inst(function))[1 + wish.0];
                self.add_task(caller, site, argument, wish.1, Some((callee, wish)));
            }
        }
    }

    fn add_task(
        &mut self,
        index: usize,
        site: Site,
        subject: Operand,
        question: Question,
        passed_to: Option<(usize, Wish)>,
    ) {
        let function = &self.module.functions[index];
        let new = || {
            Origins::new(
                function,
                &self.module.globals,
                &self.notes[index],
                self.open_ended,
            )
        };
        let origins = self.origins.entry(index).or_insert_with(new);
        let (room, may_be_known, wishes) = match question {
            Question::Size(query) if query.is_dynamic => {
                let slice = shadow::Slice::of(origins, subject, query.is_of_member);
                (None, slice.has_known_object, slice.wishes(origins))
            }
            _ => match constant::room(origins, subject, site, question) {
                room @ Room::Passed { wish, .. } => (Some(room), false, vec![wish]),
                room => (Some(room), matches!(room, Room::Bytes(_)), Vec::new()),
            },
        };
        self.granted.extend(passed_to.filter(|_| may_be_known));
        // That a length is constant is of use only where the call is inlined.
        let is_worth_passing =
            question != Question::IsConstant || function.inlining != Inlining::Default;
        if self.callers.contains_key(&function.symbol) && is_worth_passing {
            for wish in wishes.into_iter().map(|wish| (index, wish)) {
                self.relays.entry(wish).or_default().extend(passed_to);
                self.pending
                    .extend(self.wishes.insert(wish).then_some(wish));
            }
        }
        self.tasks.entry(index).or_default().push(Task {
            site,
            subject,
            question,
            passed_to,
            room,
        });
    }

    /// The wishes that get a hidden parameter.
    fn granted(&mut self) -> BTreeSet<(usize, Wish)> {
        let mut granted = std::mem::take(&mut self.granted);
        let mut pending = Vec::from_iter(granted.iter().copied());
        while let Some(wish) = pending.pop() {
            let served = self.relays.remove(&wish).unwrap_or_default();
            pending.extend(served.into_iter().filter(|&served| granted.insert(served)));
        }
        granted
    }
}
