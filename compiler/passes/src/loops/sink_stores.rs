//! `sink-stores`: keeps a place in a variable round a loop, and stores it once on the way out.
//!
//! The loop has no event, and nothing else in it may touch the place. Every way out passes a store to it, so no thread
//! sees a store that it could not have seen before. The witness says at each join that the store is still to come. The
//! result needs `phi-insert` and `rename` again.

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::loop_memory::{Traffic, certain_prefix, is_irreducible, shallow_loops};
use crate::analysis::{FlowGraph, Loop, LoopForest, UseDef};
use crate::ssa::builder::Emitter;
use crate::ssa::edit::{self, append, put_on_edge};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Access, Block, Claim, Context, Expr, Function, Loc, Op, Operand, Side, Type, Var, Witness,
};

/// Each place takes a register round the loop, and a store on each way out.
const MOST_PLACES: usize = 8;
const MOST_EXITS: usize = 4;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function)
        || !function.insts().any(|inst| matches!(inst.op, Op::Store(_)))
    {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    // Round a cycle with several ways in, the proof loses track of the stores that have been made.
    if is_irreducible(cfg, forest) {
        return Witness::default();
    }
    let aliases = Aliases::new(function, cfg, context.globals);
    let finder = Finder {
        function,
        cfg: cfg,
        forest: forest,
        aliases: &aliases,
        use_def: UseDef::new(function),
    };
    // The loops that change share no block.
    let mut plans = Vec::new();
    let mut taken = FxHashSet::<Block>::default();
    for of in shallow_loops(cfg, forest) {
        if !taken.contains(&forest.header(of))
            && let Some(plan) = finder.plan(of)
        {
            taken.extend(forest.blocks(of).iter());
            plans.push(plan);
        }
    }
    let mut witness = Witness::default();
    let preheaders: Vec<Block> = plans
        .iter()
        .map(|plan| edit::ensure_preheader(function, cfg, forest, plan.of))
        .collect();
    for (plan, preheader) in plans.iter().zip(preheaders) {
        let vars: Vec<Var> = plan
            .places
            .iter()
            .map(|place| function.add_var(place.ty))
            .collect();
        plan.replace_accesses(function, forest.blocks(plan.of), &aliases, &vars);
        plan.load_and_store(function, forest, preheader, &vars);
        let joins = forest
            .blocks(plan.of)
            .iter()
            .filter(|&&block| cfg.predecessors(block).len() > 1);
        witness
            .claims
            .extend(joins.flat_map(|&block| plan.claims(function, block, &vars)));
        function.is_ssa = false;
    }
    witness
}

struct Place {
    location: Location,
    ty: Type,
    access: Access,
    loc: Loc,
}

struct Plan {
    of: Loop,
    places: Vec<Place>,
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    forest: &'a LoopForest,
    aliases: &'a Aliases<'a>,
    use_def: UseDef,
}

/// How a loop accesses one location.
struct Usage {
    place: Place,
    /// Only by loads and stores of one type.
    is_uniform: bool,
    is_bound_to_be_accessed: bool,
    is_stored_before_every_exit: bool,
}

impl Finder<'_> {
    fn plan(&self, of: Loop) -> Option<Plan> {
        let function = self.function;
        let blocks = self.forest.blocks(of);
        let traffic = Traffic::new(function, self.aliases, blocks);
        let edges = blocks
            .iter()
            .flat_map(|&from| self.cfg.successors(from).iter().map(move |&to| (from, to)));
        let exits: Vec<(Block, Block)> = edges
            .filter(|edge| !self.forest.contains(of, edge.1))
            .collect();
        if traffic.has_events
            || traffic.changes_lifetimes
            || !(1..=MOST_EXITS).contains(&exits.len())
        {
            return None;
        }
        let mut usages = self.usages(of, &exits);
        let is_fit = |usage: &Usage| {
            let location = &usage.place.location;
            (usage.is_uniform
                && usage.is_stored_before_every_exit
                && self.is_invariant(of, location))
                && (usage.is_bound_to_be_accessed
                    || self
                        .aliases
                        .is_always_readable(function, location, usage.place.access))
                && traffic.is_apart(location)
        };
        let fit = traffic
            .writes
            .iter()
            .filter_map(|write| usages.remove(write))
            .filter(is_fit);
        let places: Vec<Place> = fit.map(|usage| usage.place).take(MOST_PLACES).collect();
        (!places.is_empty()).then_some(Plan { of, places })
    }

    fn is_invariant(&self, of: Loop, location: &Location) -> bool {
        let vars = location
            .address
            .base
            .and_then(Operand::as_var)
            .into_iter()
            .chain(location.address.index.map(|it| it.0));
        vars.filter_map(|var| self.use_def.block(var.into()))
            .all(|block| !self.forest.contains(of, block))
    }

    /// Whether the only way to `end` is from `start`, with no join after it. Past a join, the proof would know the value
    /// that was stored but not which object memory remembers for it.
    fn leads_straight_to(&self, start: Block, end: Block) -> bool {
        const MOST_BLOCKS: usize = 16;
        let before = |&block: &Block| {
            if let &[only] = self.cfg.predecessors(block) {
                Some(only)
            } else {
                None
            }
        };
        std::iter::successors(Some(end), before)
            .take(MOST_BLOCKS)
            .any(|block| block == start)
    }

    fn usages(&self, of: Loop, exits: &[(Block, Block)]) -> FxHashMap<Location, Usage> {
        let function = self.function;
        let blocks = self.forest.blocks(of);
        let certain = certain_prefix(function, self.cfg, self.aliases, blocks);
        let mut usages = FxHashMap::default();
        for &block in blocks {
            let precedes_exits = exits
                .iter()
                .all(|exit| self.leads_straight_to(block, exit.0));
            for inst in &function.blocks[block].insts {
                let (access, ty) = match inst.op {
                    Op::Load(access) => {
                        (access, function.type_of(function.results(inst)[0].into()))
                    }
                    Op::Store(access) => (access, function.type_of(function.args(inst)[1])),
                    _ => (
                        Access {
                            align: 1,
                            volatile: false,
                        },
                        None,
                    ),
                };
                // A witness cannot speak of an `f128`.
                let ty = ty.unwrap_or(Type::F128);
                let accessed = [
                    self.aliases.read(function, inst),
                    self.aliases.written(function, inst),
                ];
                for location in accessed.into_iter().flatten() {
                    let usage = usages.entry(location).or_insert(Usage {
                        place: Place {
                            location,
                            ty,
                            access,
                            loc: inst.loc,
                        },
                        is_uniform: ty != Type::F128,
                        is_bound_to_be_accessed: false,
                        is_stored_before_every_exit: false,
                    });
                    usage.place.access.align = usage.place.access.align.min(access.align);
                    usage.is_uniform &= usage.place.ty == ty;
                    usage.is_bound_to_be_accessed |= certain.contains_key(&block);
                    usage.is_stored_before_every_exit |=
                        precedes_exits && matches!(inst.op, Op::Store(_));
                }
            }
        }
        usages
    }
}

impl Plan {
    fn replace_accesses(
        &self,
        function: &mut Function,
        blocks: &[Block],
        aliases: &Aliases,
        vars: &[Var],
    ) {
        let var_at = |location: Location| {
            Some(
                vars[self
                    .places
                    .iter()
                    .position(|place| place.location == location)?],
            )
        };
        for &block in blocks {
            for index in 0..function.blocks[block].insts.len() {
                let inst = function.blocks[block].insts[index];
                let read = aliases.read(function, &inst);
                let written = aliases.written(function, &inst);
                let (to, from) = match (read.and_then(var_at), written.and_then(var_at)) {
                    (Some(var), _) => (function.results(&inst)[0], var.into()),
                    (_, Some(var)) => (var, function.args(&inst)[1]),
                    _ => continue,
                };
                function.blocks[block].insts[index] =
                    function.pool.inst(Op::Copy, &[to], &[from], inst.loc);
            }
        }
    }

    /// Loads the variables in the preheader, and stores them in a new block on each edge that leaves.
    fn load_and_store(
        &self,
        function: &mut Function,
        forest: &LoopForest,
        preheader: Block,
        vars: &[Var],
    ) {
        let mut loads = Vec::new();
        let mut pointers = Vec::new();
        for (place, &var) in self.places.iter().zip(vars) {
            let mut emitter = Emitter {
                function,
                insts: &mut loads,
                loc: place.loc,
            };
            let pointer = emitter.address(place.location.address);
            emitter.emit(Op::Load(place.access), &[var], &[pointer]);
            pointers.push(pointer);
        }
        append(function, preheader, loads);

        let edges = forest
            .blocks(self.of)
            .iter()
            .flat_map(|&from| function.successors(from).map(move |to| (from, to)));
        for exit in edges
            .filter(|edge| !forest.contains(self.of, edge.1))
            .collect::<BTreeSet<_>>()
        {
            let store = |((place, &var), &pointer): ((&Place, &Var), &Operand)| {
                function.pool.inst(
                    Op::Store(place.access),
                    &[],
                    &[pointer, var.into()],
                    place.loc,
                )
            };
            let stores = self
                .places
                .iter()
                .zip(vars)
                .zip(&pointers)
                .map(store)
                .collect();
            put_on_edge(function, exit, stores);
        }
    }

    fn claims(
        &self,
        function: &Function,
        block: Block,
        vars: &[Var],
    ) -> impl Iterator<Item = Claim> {
        self.places.iter().zip(vars).map(move |(place, &var)| {
            let value = Expr::Operand(Side::New, var.into());
            Claim {
                block,
                condition: Expr::Deferred(
                    place.location.address.expr(function).into(),
                    value.into(),
                ),
            }
        })
    }
}
