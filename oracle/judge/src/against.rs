//! Proves that one module refines another that someone else rewrote, function by function and with no witness.
//!
//! A proof of a function takes the module around it for granted, so all else that the two modules hold must be alike.
//! Calls are events, except that code may have moved between a function and its callees: then their bodies are entered.
//! A proof with a call in it says nothing unless the callee is proved too.

use crate::joint::{Joint, known_by_name};
use crate::refute::Effort;
use crate::{Error, FunctionReport, Origin, Pair, PassResult, Report, Validator, Verdict};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use vouch_driver::{guarded, map_largest_first};
use vouch_ir::{Definition, Function, Global, Globals, Hook, Linkage, Loc, Module, Symbol};
use vouch_smt::with_callees;

/// What stands for the pass in the results.
pub const REWRITE: &str = "rewrite";

/// The functions of one file, in the joint symbols.
struct Side<'a> {
    globals: &'a Globals,
    bodies: HashMap<Symbol, &'a Function>,
    /// The statics that the other file lacks.
    helpers: HashSet<Symbol>,
}

impl<'a> Side<'a> {
    fn new(globals: &'a Globals, functions: &'a [Function], others: &[Function]) -> Side<'a> {
        let bodies: HashMap<Symbol, &Function> =
            functions.iter().map(|it| (it.symbol, it)).collect();
        let shared: HashSet<Symbol> = others.iter().map(|it| it.symbol).collect();
        let is_helper =
            |symbol: &Symbol| !shared.contains(symbol) && !is_exported(&globals.symbols[*symbol]);
        Side {
            globals,
            helpers: bodies.keys().copied().filter(is_helper).collect(),
            bodies,
        }
    }

    fn with_helpers(&self, function: &Function) -> Function {
        with_callees(self.globals, function, |it| {
            self.bodies
                .get(&it)
                .copied()
                .filter(|_| self.helpers.contains(&it))
        })
    }

    fn with_all_callees(&self, function: &Function) -> Function {
        with_callees(self.globals, function, |symbol| {
            self.bodies.get(&symbol).copied()
        })
    }

    /// The helpers that are called, and that nothing needs once they have been entered.
    fn dissolved(&self, needed_by_data: &HashSet<Symbol>) -> HashSet<Symbol> {
        let called = self
            .bodies
            .values()
            .flat_map(|function| function.named_symbols());
        let mut dissolved: HashSet<Symbol> =
            called.filter(|it| self.helpers.contains(it)).collect();
        dissolved.retain(|symbol| !needed_by_data.contains(symbol));
        for function in self
            .bodies
            .values()
            .filter(|it| !self.helpers.is_empty() && !self.helpers.contains(&it.symbol))
        {
            self.with_helpers(function)
                .named_symbols()
                .for_each(|symbol| _ = dissolved.remove(&symbol));
        }
        dissolved
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// Callees are entered only if the function is not proved alone.
    AsNeeded,
    Full,
}

struct Judgement {
    verdict: Verdict,
    /// The symbols that the verdict takes to mean the same in both files.
    premises: BTreeSet<Symbol>,
}

/// Each function whose proof rests on one that is not proved, however indirectly, with the premise that leads there.
fn unfounded(judgements: &BTreeMap<Symbol, Judgement>) -> BTreeMap<Symbol, Symbol> {
    let mut dependants: HashMap<Symbol, Vec<Symbol>> = HashMap::new();
    let mut pending = Vec::new();
    for (&symbol, judgement) in judgements {
        if judgement.verdict == Verdict::Proved {
            judgement
                .premises
                .iter()
                .for_each(|&premise| dependants.entry(premise).or_default().push(symbol));
        } else {
            pending.push(symbol);
        }
    }
    let mut unfounded = BTreeMap::new();
    while let Some(failed) = pending.pop() {
        for symbol in dependants.remove(&failed).unwrap_or_default() {
            unfounded.entry(symbol).or_insert(failed);
            pending.push(symbol);
        }
    }
    unfounded
}

impl Validator {
    /// `paths` are where the two modules came from.
    pub fn prove_against(
        &self,
        before: &Module,
        after: &Module,
        paths: [&str; 2],
    ) -> Result<Report, Error> {
        let joint = Joint::new(before, after);
        let files = [&before.files[..], &after.files].concat();
        let adopted: Vec<Function> = after
            .functions
            .iter()
            .map(|it| joint.adopt(it, before.files.len()))
            .collect();
        let olds = Side::new(&joint.globals, &before.functions, &adopted);
        let news = Side::new(&joint.new_globals, &adopted, &before.functions);
        let needed_by_data = joint.named_by_data();
        let dissolved = &olds.dissolved(&needed_by_data) | &news.dissolved(&needed_by_data);
        let missing_from = |path: &str| Verdict::Unknown(format!("{path} does not define it"));
        let prove = |new: &Function, depth: Depth| {
            let Some(old) = olds.bodies.get(&new.symbol) else {
                return Ok(Judgement {
                    verdict: missing_from(paths[0]),
                    premises: BTreeSet::new(),
                });
            };
            let origin = Origin::new(&files, &joint.declared, old);
            self.judge_with_callees(&joint, [(&olds, old), (&news, new)], &origin, depth)
        };
        let prove_all = |functions: Vec<&Function>,
                         depth: Depth|
         -> Result<BTreeMap<Symbol, Judgement>, Error> {
            let prove = |new: &Function| Ok((new.symbol, prove(new, depth)?));
            map_largest_first(functions, |function| function.inst_count(), prove)
                .into_iter()
                .collect()
        };
        let kept = || {
            adopted
                .iter()
                .filter(|new| !dissolved.contains(&new.symbol))
        };
        let mut judgements = prove_all(kept().collect(), Depth::AsNeeded)?;
        // What a callee does differently may not show in this caller, or may refute it.
        let unfounded = unfounded(&judgements);
        judgements.extend(prove_all(
            kept()
                .filter(|new| unfounded.contains_key(&new.symbol))
                .collect(),
            Depth::Full,
        )?);
        for (symbol, callee) in self::unfounded(&judgements) {
            let reason = format!(
                "its proof rests on {}, which is not proved",
                joint.globals.symbols[callee].name
            );
            judgements
                .entry(symbol)
                .and_modify(|judgement| judgement.verdict = Verdict::Unknown(reason));
        }
        let judged = |(function, new): (&Function, &Function)| {
            Some(report(
                after,
                function,
                paths[1],
                judgements.remove(&new.symbol)?.verdict,
            ))
        };
        let mut functions: Vec<FunctionReport> = after
            .functions
            .iter()
            .zip(&adopted)
            .filter_map(judged)
            .collect();
        let is_lost = |it: &&Function| {
            !news.bodies.contains_key(&it.symbol) && !dissolved.contains(&it.symbol)
        };
        functions.extend(
            before
                .functions
                .iter()
                .filter(is_lost)
                .map(|it| report(before, it, paths[0], missing_from(paths[1]))),
        );
        Ok(Report {
            functions,
            doubts: differences(&joint, before, after),
        })
    }

    fn judge_with_callees(
        &self,
        joint: &Joint,
        versions: [(&Side, &Function); 2],
        origin: &Origin,
        depth: Depth,
    ) -> Result<Judgement, Error> {
        let judge = |[old, new]: &[Function; 2]| {
            let premises = joint.reached_by([old, new]);
            let is_helper = |symbol: &&Symbol| {
                versions
                    .iter()
                    .any(|(side, _)| side.helpers.contains(symbol))
            };
            let verdict = match (
                self.judge_rewrite(joint, old, new, origin)?,
                premises.iter().find(is_helper),
            ) {
                (Verdict::Refuted(_), Some(&helper)) => Verdict::Unknown(format!(
                    "it uses {}, which only one file defines and which cannot be entered",
                    joint.globals.symbols[helper].name
                )),
                (verdict, _) => verdict,
            };
            Ok(Judgement { verdict, premises })
        };
        let deep = || versions.map(|(side, function)| side.with_all_callees(function));
        if depth == Depth::Full {
            return judge(&deep());
        }
        let shallow = versions.map(|(side, function)| side.with_helpers(function));
        let judgement = judge(&shallow)?;
        if judgement.verdict == Verdict::Proved {
            return Ok(judgement);
        }
        let deep = deep();
        let is_deeper = deep
            .iter()
            .zip(&shallow)
            .any(|(deep, shallow)| deep.inst_count() != shallow.inst_count());
        if is_deeper {
            judge(&deep)
        } else {
            Ok(judgement)
        }
    }

    fn judge_rewrite(
        &self,
        joint: &Joint,
        old: &Function,
        new: &Function,
        origin: &Origin,
    ) -> Result<Verdict, Error> {
        let Joint {
            globals,
            new_globals,
            ..
        } = joint;
        let reached = joint.reached_by([old, new]);
        let name = |symbol: &Symbol| &globals.symbols[*symbol].name;
        let redefined = reached.intersection(&joint.redefined).next();
        let obstacle = match redefined {
            _ if old.signature != new.signature => {
                Some("its signature differs between the two files".into())
            }
            _ => redefined.map(|symbol| {
                format!(
                    "it uses {}, which the two files define differently",
                    name(symbol)
                )
            }),
        };
        if obstacle.is_none() && old.same_code(new) {
            return Ok(Verdict::Proved);
        }
        let pair = Pair {
            globals,
            new_globals,
            old,
            new,
            witness: None,
            origin,
            starts_differ: redefined.is_some(),
        };
        // A proof of a wrong rewrite can take many seconds to fail, and most show on the first few inputs.
        let effort = if obstacle.is_some() {
            Effort::THOROUGH
        } else {
            Effort::QUICK
        };
        let refute = || {
            Some(
                pair.counterexample(pair.sample(effort)?, Loc::default())?
                    .story,
            )
        };
        let verdict = match (
            guarded("the search for an input", pair.name(), refute)
                .ok()
                .flatten(),
            obstacle,
        ) {
            (Some(difference), Some(obstacle)) => {
                Verdict::Refuted(format!("{obstacle}\n{difference}"))
            }
            (None, Some(obstacle)) => Verdict::Unknown(obstacle),
            (Some(difference), None) => Verdict::Refuted(difference),
            (None, None) => self.judge(&pair)?.0,
        };
        Ok(
            match (
                verdict,
                reached.iter().find(|symbol| joint.guessed.contains(symbol)),
            ) {
                (Verdict::Refuted(difference), Some(symbol)) => Verdict::Unknown(format!(
                    "it is not clear which static of the second file stands for {}; with the first that could:\n{difference}",
                    name(symbol)
                )),
                (verdict, _) => verdict,
            },
        )
    }
}

/// What differs outside the functions.
fn differences(joint: &Joint, before: &Module, after: &Module) -> Vec<String> {
    let name = |symbol: Symbol| &joint.globals.symbols[symbol].name;
    let mut doubts: Vec<String> = joint
        .redefined
        .iter()
        .map(|&symbol| format!("the two files define {} differently", name(symbol)))
        .collect();
    let in_second: HashSet<Symbol> = joint.partners.values().copied().collect();
    for (symbol, global) in joint
        .globals
        .symbols
        .iter()
        .filter(|(_, global)| is_exported_data(global))
    {
        match (
            before.globals.symbols.is_valid(symbol),
            in_second.contains(&symbol),
        ) {
            (true, true) => {}
            (true, false) => doubts.push(format!("only the first file defines {}", global.name)),
            (false, _) => doubts.push(format!("only the second file defines {}", global.name)),
        }
    }
    let in_first = known_by_name(before)
        .into_iter()
        .filter(|symbol| !in_second.contains(symbol));
    let only_in_second = |symbol: &Symbol| !before.globals.symbols.is_valid(*symbol);
    let added = known_by_name(after)
        .into_iter()
        .map(|symbol| joint.partners[symbol])
        .filter(only_in_second);
    for symbol in in_first.chain(added).collect::<BTreeSet<Symbol>>() {
        doubts.push(format!(
            "only one file has the static {}, whose name may matter",
            name(symbol)
        ));
    }
    let ours = sections(before, |symbol| symbol);
    let theirs = sections(after, |symbol| joint.partners[symbol]);
    let reordered = ours
        .iter()
        .filter(|&(section, members)| theirs.get(section).is_some_and(|it| it != members));
    doubts.extend(reordered.map(|(section, _)| {
        format!("the section {section:?} has other members, or another order")
    }));
    let adopted = |hooks: &[Hook]| -> Vec<Hook> {
        hooks
            .iter()
            .map(|hook| Hook {
                function: joint.partners[hook.function],
                ..*hook
            })
            .collect()
    };
    if before.constructors != adopted(&after.constructors)
        || before.destructors != adopted(&after.destructors)
    {
        doubts.push("the two files' constructors or destructors differ".into());
    }
    if before.asm != after.asm {
        doubts.push("the two files' assembly at file scope differs".into());
    }
    if after.globals.misaligned_access && !before.globals.misaligned_access {
        doubts.push("only the second file may make misaligned accesses".into());
    }
    if (before.globals.pic, before.globals.fixed_address)
        != (after.globals.pic, after.globals.fixed_address)
    {
        doubts.push("only one of the files is position-independent".into());
    }
    doubts
}

/// The members of each named section, in order.
fn sections(module: &Module, adopt: impl Fn(Symbol) -> Symbol) -> BTreeMap<&str, Vec<Symbol>> {
    let data = module
        .globals
        .symbols
        .iter()
        .filter(|(_, global)| matches!(global.definition, Definition::Data(_)));
    let mut sections: BTreeMap<&str, Vec<Symbol>> = BTreeMap::new();
    for symbol in data
        .map(|(symbol, _)| symbol)
        .chain(module.functions.iter().map(|function| function.symbol))
    {
        if let Some(section) = &module.globals.symbols[symbol].section {
            sections.entry(section).or_default().push(adopt(symbol));
        }
    }
    sections
}

fn report(module: &Module, function: &Function, path: &str, verdict: Verdict) -> FunctionReport {
    let results = vec![PassResult {
        pass: REWRITE,
        changed: true,
        verdict,
        undone: false,
    }];
    FunctionReport {
        results,
        ..FunctionReport::new(module, function, path)
    }
}

fn is_exported_data(global: &Global) -> bool {
    matches!(
        global.definition,
        Definition::Data(_) | Definition::Alias(_)
    ) && is_exported(global)
}

/// Whether code outside the module can reach a definition.
fn is_exported(global: &Global) -> bool {
    global.used
        || global.section.is_some()
        || !matches!(global.linkage, Linkage::Internal | Linkage::Inline)
}
