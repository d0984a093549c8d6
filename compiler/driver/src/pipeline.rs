//! The one loop over the passes.
//!
//! Most passes see one function, so functions go through them in parallel, each at its own pace. A
//! pass that reads other functions or removes definitions is a *barrier*: every function must reach
//! it before it runs. The barriers cut the pipeline into *segments*:
//!
//! ```text
//! f:  promote ... dce ─┐            ┌─ gvn ... ─┐            ┌─ isel ... frame
//! g:  promote ... dce ─┼─ inline ───┼─ gvn ... ─┼─ unused ───┼─ isel ... frame
//! h:  promote ... dce ─┘            └─ gvn ... ─┘
//! ```
//!
//! Within a segment a function sees only itself and copies that were taken at the barrier, so the
//! output is the same at any number of threads.
//!
//! Proofs trust this loop. They rely on it to show the [`Observer`] every run of a watched pass,
//! with the very input that the pass had and the very output that the next pass gets.

use crate::passes::PIPELINE;
use crate::timing::{Activity, run_phase, timed_on};
use crate::{
    Decision, Editor, Encoder, Error, Level, Observer, Pass, PassRun, RemovalDecision, RemovalRun,
    Run, Runs, catch_panic, map_largest_first,
};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::RangeBounds;
use std::sync::Arc;
use vouch_ir::{Bodies, Context, Definition, Function, Module, RuleLog, Symbol, Witness};

/// What `-ftime-report` calls an observer's work at a barrier.
const AT_BARRIER: &str = "last batch";

/// About how many times as long the passes take when they are proved.
const COST_OF_PROOF: usize = 8;

/// The passes to run on a module, and how.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// It tells the passes whether to aim for speed or size.
    pub level: Level,
    /// In the order of their runs. A pass may appear several times.
    pub passes: Vec<&'static Pass>,
    /// Whether to check that each pass leaves well-formed IR.
    pub verify: bool,
    /// What alters the passes' output. An ordinary build has none.
    pub editor: Option<Arc<dyn Editor>>,
    /// Where the passes note the rules that they apply. An ordinary build has none.
    pub rule_log: Option<Arc<RuleLog>>,
    /// How the last pass makes the object.
    pub encoder: Encoder,
}

/// How far one function has come.
struct Progress<Notes> {
    symbol: Symbol,
    notes: Notes,
    /// The observer wants no more passes run on it.
    halted: bool,
}

/// A pass at its place in a pipeline.
#[derive(Clone, Copy)]
struct Scheduled {
    position: usize,
    pass: &'static Pass,
}

/// What the functions share as they go through a segment.
struct Segment<'a> {
    runs: &'a [Scheduled],
    context: Context<'a>,
    bodies: &'a Bodies,
    /// The first pass, ready to run, if it reads other functions.
    prepared: Option<crate::Prepared<'a>>,
}

impl Pipeline {
    /// All the passes of a level, with no verification and no editor.
    pub fn new(level: Level) -> Pipeline {
        let passes = PIPELINE
            .iter()
            .filter(|run| run.levels.contains(&level))
            .map(|run| run.pass)
            .collect();
        Pipeline {
            level,
            passes,
            verify: false,
            editor: None,
            rule_log: None,
            encoder: Encoder::default(),
        }
    }

    /// The same, but ill-formed IR after any pass is an internal error of that pass.
    pub fn verified(self) -> Pipeline {
        Pipeline {
            verify: true,
            ..self
        }
    }

    /// Only the runs at these positions. It panics if the pipeline is shorter.
    pub fn slice(&self, positions: impl RangeBounds<usize>) -> Pipeline {
        let bounds = (
            positions.start_bound().cloned(),
            positions.end_bound().cloned(),
        );
        Pipeline {
            passes: self.passes[bounds].to_vec(),
            editor: self.editor.clone(),
            rule_log: self.rule_log.clone(),
            encoder: self.encoder.clone(),
            ..*self
        }
    }

    /// The positions of these runs, in order. It is a usage error if one of them is not here.
    pub fn positions(&self, chosen: &[Runs]) -> Result<BTreeSet<usize>, Error> {
        let mut positions = BTreeSet::new();
        for &Runs { pass, number } in chosen {
            let all: Vec<usize> = (0..self.passes.len())
                .filter(|&at| self.passes[at] == pass)
                .collect();
            match number.map(NonZeroUsize::get) {
                _ if all.is_empty() => return Err(self.absence_of(pass)),
                None => positions.extend(all),
                Some(number) if number <= all.len() => _ = positions.insert(all[number - 1]),
                Some(number) => {
                    let name = pass.name;
                    return Err(Error::Usage(format!(
                        "there is no {name}:{number}; at {} the last run is {name}:{}",
                        self.level,
                        all.len()
                    )));
                }
            }
        }
        Ok(positions)
    }

    /// The shortest prefix that holds these runs. It fails as [`Pipeline::positions`] does.
    pub fn through(&self, chosen: &[Runs]) -> Result<Pipeline, Error> {
        let last = self.positions(chosen)?.pop_last();
        Ok(self.slice(..last.map_or(0, |last| last + 1)))
    }

    /// The longest prefix that holds none of these runs. It fails as [`Pipeline::positions`] does.
    pub fn before(&self, chosen: Runs) -> Result<Pipeline, Error> {
        let first = self.positions(&[chosen])?.pop_first();
        Ok(self.slice(..first.unwrap_or_default()))
    }

    /// The run at this position, as a user would pick it.
    pub fn run_at(&self, position: usize) -> Runs {
        let pass = self.passes[position];
        let earlier = self.passes[..=position]
            .iter()
            .filter(|&&other| other == pass);
        Runs {
            pass,
            number: NonZeroUsize::new(earlier.count()),
        }
    }

    fn absence_of(&self, pass: &Pass) -> Error {
        let lowest = pass.level();
        Error::Usage(if lowest > self.level {
            format!(
                "{} does not run at {}; it needs {lowest}",
                pass.name, self.level
            )
        } else {
            format!("{} is switched off", pass.name)
        })
    }

    /// The work of the pass `encode`: the object of a module that [`Pipeline::run`] has taken through
    /// all the others, and that came from this file.
    pub fn encode(&self, module: &Module, file: &str) -> Result<Vec<u8>, Error> {
        let mut object = self.encoder.object(module, file.as_ref())?;
        if let Some(editor) = self.editor_of(Pass::ENCODE) {
            editor.edit_object(&mut object);
        }
        Ok(object)
    }

    /// Takes every function through the passes but `encode`, and returns the observer's notes on each that the
    /// module began with, in the same order. An error is the observer's, a panic in a pass, or IR
    /// that failed verification.
    pub fn run<O: Observer>(
        &self,
        module: &mut Module,
        observer: &O,
    ) -> Result<Vec<O::Notes>, Error> {
        let begin = |function: &Function| Progress {
            symbol: function.symbol,
            notes: O::Notes::default(),
            halted: false,
        };
        let mut all: Vec<Progress<O::Notes>> = module.functions.iter().map(begin).collect();
        let runs: Vec<Scheduled> = self
            .passes
            .iter()
            .enumerate()
            .map(|(position, &pass)| Scheduled { position, pass })
            .filter(|run| run.pass != Pass::ENCODE)
            .collect();
        let share_a_segment = |earlier: &Scheduled, later: &Scheduled| {
            !matches!(earlier.pass.run, Run::Removal(_))
                && matches!(later.pass.run, Run::Function(_))
        };
        for segment in runs.chunk_by(share_a_segment) {
            let is_defined =
                |symbol: Symbol| module.globals.symbols[symbol].definition == Definition::Function;
            let remaining = all.iter_mut().filter(|it| is_defined(it.symbol)).collect();
            match segment[0].pass.run {
                Run::Removal(find) => {
                    self.run_removal(segment[0], find, module, remaining, observer)?
                }
                _ => self.run_segment(segment, module, remaining, observer)?,
            }
        }
        Ok(all.into_iter().map(|it| it.notes).collect())
    }

    fn editor_of(&self, pass: &Pass) -> Option<&dyn Editor> {
        self.editor.as_deref().filter(|editor| editor.edits(pass))
    }

    fn run_removal<O: Observer>(
        &self,
        Scheduled { position, pass }: Scheduled,
        find: fn(&Module) -> Vec<Symbol>,
        module: &mut Module,
        progress: Vec<&mut Progress<O::Notes>>,
        observer: &O,
    ) -> Result<(), Error> {
        // A halted function may be ill-formed, so what it needs is not known.
        if progress.iter().any(|it| it.halted) {
            return Ok(());
        }
        let mut removed = run_phase(pass.name, "the module", || find(module))?;
        if let Some(editor) = self.editor_of(pass) {
            editor.edit_removal(pass, module, &mut removed);
        }
        if observer.watches(pass) {
            let mut notes: Vec<_> = progress.into_iter().map(|it| &mut it.notes).collect();
            let run = RemovalRun {
                pass,
                position,
                module,
                removed: &removed,
            };
            if observer.observe_removal(run, &mut notes)? == RemovalDecision::Keep {
                removed.clear();
            }
        }
        module.remove(&removed);
        Ok(())
    }

    /// Only the first of the runs may read other functions.
    fn run_segment<O: Observer>(
        &self,
        runs: &[Scheduled],
        module: &mut Module,
        progress: Vec<&mut Progress<O::Notes>>,
        observer: &O,
    ) -> Result<(), Error> {
        let active: Vec<_> = module
            .functions
            .iter_mut()
            .zip(progress)
            .filter(|(_, progress)| !progress.halted)
            .collect();
        let context = Context {
            rule_log: self.rule_log.as_deref(),
            ..Context::new(&module.globals, self.level.goal())
        };
        let first = runs[0].pass;
        let mut bodies = Bodies::new();
        let mut prepared = None;
        if let Run::WithCallees(prepare) = first.run {
            for (function, _) in &active {
                bodies[function.symbol] = Some(Function::clone(function));
            }
            prepared = Some(run_phase(first.name, "the module", || {
                prepare(&bodies, &context)
            })?);
        }
        let segment = Segment {
            runs,
            context,
            bodies: &bodies,
            prepared,
        };
        let is_observed = runs.iter().any(|run| observer.watches(run.pass));
        let weight = if is_observed { COST_OF_PROOF } else { 1 };
        let results = map_largest_first(
            active,
            |(function, _)| weight * function.inst_count(),
            |(function, progress)| self.run_function(&segment, function, progress, observer),
        );
        results.into_iter().collect()
    }

    /// Takes one function to the end of the segment.
    fn run_function<O: Observer>(
        &self,
        segment: &Segment,
        function: &mut Function,
        progress: &mut Progress<O::Notes>,
        observer: &O,
    ) -> Result<(), Error> {
        let globals = segment.context.globals;
        let name = &globals.symbols[function.symbol].name;
        let first = segment.runs[0];
        // A copy of the function that the observer has found to be current still.
        let mut snapshot: Option<Arc<Function>> = None;
        let mut next = 0;
        while next <= segment.runs.len() {
            let decision = match segment.runs.get(next) {
                Some(&run) => self.run_pass(
                    segment,
                    run,
                    function,
                    &mut snapshot,
                    &mut progress.notes,
                    observer,
                )?,
                None if observer.watches(first.pass) => {
                    timed_on(AT_BARRIER, name, Activity::Proving, || {
                        observer.observe_barrier(function, globals, &mut progress.notes)
                    })?
                }
                None => Decision::Continue,
            };
            match decision {
                Decision::Continue | Decision::Unchanged => next += 1,
                Decision::Undo { position, before } => {
                    *function = Function::clone(&before);
                    snapshot = Some(before);
                    next = position - first.position + 1;
                }
                Decision::Halt => {
                    progress.halted = true;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs one pass on the function, if it applies, and gives the observer's decision.
    fn run_pass<O: Observer>(
        &self,
        segment: &Segment,
        Scheduled { position, pass }: Scheduled,
        function: &mut Function,
        snapshot: &mut Option<Arc<Function>>,
        notes: &mut O::Notes,
        observer: &O,
    ) -> Result<Decision, Error> {
        let globals = segment.context.globals;
        let name = &globals.symbols[function.symbol].name;
        let level = if function.codegen.unoptimised {
            Level::O0
        } else {
            self.level
        };
        let is_above_own_level = level < self.level && pass.level() > level;
        if !(pass.accepts)(function) || is_above_own_level {
            return Ok(Decision::Continue);
        }
        let context = Context {
            goal: level.goal(),
            ..segment.context
        };
        let editor = self.editor_of(pass);
        let is_watched = observer.watches(pass);
        let current = snapshot.take().filter(|it| it.is_ssa == function.is_ssa);
        let before = (is_watched || editor.is_some())
            .then(|| current.unwrap_or_else(|| Arc::new(function.clone())));
        let run = |function: &mut Function| match (pass.run, &segment.prepared) {
            (Run::Function(run), _) => run(function, &context),
            (_, Some(run)) => run(function),
            (_, None) => Witness::default(),
        };
        let transform = || vouch_passes::debug::follow(function, globals, pass.disturbance(), run);
        let witness = timed_on(pass.name, name, Activity::Compiling, || {
            catch_panic(pass.name, name, transform)
        })?;
        if let (Some(editor), Some(before)) = (editor, &before) {
            editor.edit_function(pass, globals, before, function);
        }
        let mut decision = Decision::Continue;
        if let Some(before) = before.filter(|_| is_watched) {
            let run = PassRun {
                pass,
                position,
                globals,
                bodies: segment.bodies,
                before: &before,
                after: function,
                witness: &witness,
            };
            decision = timed_on(pass.name, name, Activity::Proving, || {
                observer.observe(run, notes)
            })?;
            *snapshot = matches!(decision, Decision::Unchanged).then_some(before);
        }
        if self.verify && matches!(decision, Decision::Continue | Decision::Unchanged) {
            vouch_ir::verify::function(function, globals)
                .map_err(|error| Error::internal(pass.name, format!("ill-formed IR: {error}")))?;
        }
        Ok(decision)
    }
}
