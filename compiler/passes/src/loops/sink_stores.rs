//! `sink-stores`: register promotion. It keeps a location in a variable throughout a loop, and
//! stores it once on the way out.
//!
//! ```text
//! do *p += f; while (c);    =>    t = *p; do t += f; while (c); *p = t;
//! ```
//!
//! The loop must have no event, and nothing else in it may touch the location. Every exit must
//! follow a store to it, so that no other thread sees a store that it could not have seen before.
//! See Cooper and Lu, "Register Promotion in C Programs" (1997).
//!
//! At each join in the loop, the witness claims that the store is deferred. The result needs
//! `phi-insert` and `rename` again.

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::loop_memory::{
    LoopAccesses, guaranteed_prefix, is_irreducible, shallow_loops,
};
use crate::analysis::{FlowGraph, Loop, LoopForest, UseDef};
use crate::ssa::builder::Builder;
use crate::ssa::edit::{self, append, put_on_edge};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Access, Block, Claim, Context, Expr, Function, Loc, Op, Operand, Side, Type, Var, Witness,
};

/// Each location takes a register throughout the loop, and a store on each exit.
const MAX_LOCATIONS: usize = 8;
const MAX_EXITS: usize = 4;

/// Runs `sink-stores` on generic SSA form. If it changes anything, the result is not in SSA form.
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
    // Around a cycle with several ways in, the proof loses track of the stores that have been made.
    if is_irreducible(cfg, forest) {
        return Witness::default();
    }
    let aliases = Aliases::new(function, cfg, context.globals);
    let finder = PromotionFinder {
        function,
        cfg,
        forest,
        aliases: &aliases,
        use_def: UseDef::new(function),
    };
    // The loops that change share no block.
    let mut promotions = Vec::new();
    let mut taken = FxHashSet::<Block>::default();
    for id in shallow_loops(cfg, forest) {
        if !taken.contains(&forest.header(id))
            && let Some(promotion) = finder.promotion(id)
        {
            taken.extend(forest.blocks(id).iter());
            promotions.push(promotion);
        }
    }
    let mut witness = Witness::default();
    let preheaders: Vec<Block> = promotions
        .iter()
        .map(|promotion| edit::ensure_preheader(function, cfg, forest, promotion.id))
        .collect();
    for (promotion, preheader) in promotions.iter().zip(preheaders) {
        let vars: Vec<Var> = promotion
            .locations
            .iter()
            .map(|promoted| function.add_var(promoted.ty))
            .collect();
        promotion.replace_accesses(function, forest.blocks(promotion.id), &aliases, &vars);
        promotion.load_and_store(function, forest, preheader, &vars);
        let joins = forest
            .blocks(promotion.id)
            .iter()
            .filter(|&&block| cfg.predecessors(block).len() > 1);
        witness
            .claims
            .extend(joins.flat_map(|&block| promotion.claims(function, block, &vars)));
        function.is_ssa = false;
    }
    witness
}

struct PromotedLocation {
    location: Location,
    ty: Type,
    access: Access,
    loc: Loc,
}

struct Promotion {
    id: Loop,
    locations: Vec<PromotedLocation>,
}

struct PromotionFinder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    forest: &'a LoopForest,
    aliases: &'a Aliases<'a>,
    use_def: UseDef,
}

/// How a loop accesses one location.
struct LocationUsage {
    promoted: PromotedLocation,
    /// It is accessed only by loads and stores of one type.
    is_uniform: bool,
    is_always_accessed: bool,
    is_stored_before_every_exit: bool,
}

impl PromotionFinder<'_> {
    fn promotion(&self, id: Loop) -> Option<Promotion> {
        let function = self.function;
        let blocks = self.forest.blocks(id);
        let accesses = LoopAccesses::new(function, self.aliases, blocks);
        let edges = blocks
            .iter()
            .flat_map(|&from| self.cfg.successors(from).iter().map(move |&to| (from, to)));
        let exits: Vec<(Block, Block)> = edges
            .filter(|edge| !self.forest.contains(id, edge.1))
            .collect();
        if accesses.has_events
            || accesses.changes_lifetimes
            || !(1..=MAX_EXITS).contains(&exits.len())
        {
            return None;
        }
        let mut usages = self.usages(id, &exits);
        let is_fit = |usage: &LocationUsage| {
            let location = &usage.promoted.location;
            (usage.is_uniform
                && usage.is_stored_before_every_exit
                && self.is_invariant(id, location))
                && (usage.is_always_accessed
                    || self
                        .aliases
                        .is_always_readable(function, location, usage.promoted.access))
                && accesses.is_apart(location)
        };
        let fit = accesses
            .writes
            .iter()
            .filter_map(|write| usages.remove(write))
            .filter(is_fit);
        let locations: Vec<PromotedLocation> = fit
            .map(|usage| usage.promoted)
            .take(MAX_LOCATIONS)
            .collect();
        (!locations.is_empty()).then_some(Promotion { id, locations })
    }

    fn is_invariant(&self, id: Loop, location: &Location) -> bool {
        let vars = location
            .address
            .base
            .and_then(Operand::as_var)
            .into_iter()
            .chain(location.address.index.map(|it| it.0));
        vars.filter_map(|var| self.use_def.block(var.into()))
            .all(|block| !self.forest.contains(id, block))
    }

    /// Whether the only way to `end` is from `start`, with no join after it. Past a join, the proof
    /// would know the value that was stored but not which object memory remembers for it.
    fn leads_straight_to(&self, start: Block, end: Block) -> bool {
        const MAX_BLOCKS: usize = 16;
        let before = |&block: &Block| {
            if let &[only] = self.cfg.predecessors(block) {
                Some(only)
            } else {
                None
            }
        };
        std::iter::successors(Some(end), before)
            .take(MAX_BLOCKS)
            .any(|block| block == start)
    }

    fn usages(&self, id: Loop, exits: &[(Block, Block)]) -> FxHashMap<Location, LocationUsage> {
        let function = self.function;
        let blocks = self.forest.blocks(id);
        let guaranteed = guaranteed_prefix(function, self.cfg, self.aliases, blocks);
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
                // A witness cannot refer to an `f128`.
                let ty = ty.unwrap_or(Type::F128);
                let accessed = [
                    self.aliases.read(function, inst),
                    self.aliases.written(function, inst),
                ];
                for location in accessed.into_iter().flatten() {
                    let usage = usages.entry(location).or_insert(LocationUsage {
                        promoted: PromotedLocation {
                            location,
                            ty,
                            access,
                            loc: inst.loc,
                        },
                        is_uniform: ty != Type::F128,
                        is_always_accessed: false,
                        is_stored_before_every_exit: false,
                    });
                    usage.promoted.access.align = usage.promoted.access.align.min(access.align);
                    usage.is_uniform &= usage.promoted.ty == ty;
                    usage.is_always_accessed |= guaranteed.contains_key(&block);
                    usage.is_stored_before_every_exit |=
                        precedes_exits && matches!(inst.op, Op::Store(_));
                }
            }
        }
        usages
    }
}

impl Promotion {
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
                    .locations
                    .iter()
                    .position(|promoted| promoted.location == location)?],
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
                    function.pool.derive(&inst, Op::Copy, &[to], &[from]);
            }
        }
    }

    /// Loads the variables in the preheader, and stores them in a new block on each edge that
    /// leaves.
    fn load_and_store(
        &self,
        function: &mut Function,
        forest: &LoopForest,
        preheader: Block,
        vars: &[Var],
    ) {
        let mut loads = Vec::new();
        let mut pointers = Vec::new();
        for (promoted, &var) in self.locations.iter().zip(vars) {
            let mut builder = Builder {
                function,
                insts: &mut loads,
                loc: promoted.loc,
            };
            let pointer = builder.address(promoted.location.address);
            builder.emit(Op::Load(promoted.access), &[var], &[pointer]);
            pointers.push(pointer);
        }
        append(function, preheader, loads);

        let edges = forest
            .blocks(self.id)
            .iter()
            .flat_map(|&from| function.successors(from).map(move |to| (from, to)));
        for exit in edges
            .filter(|edge| !forest.contains(self.id, edge.1))
            .collect::<BTreeSet<_>>()
        {
            let store = |((promoted, &var), &pointer): ((&PromotedLocation, &Var), &Operand)| {
                function.pool.inst(
                    Op::Store(promoted.access),
                    &[],
                    &[pointer, var.into()],
                    promoted.loc,
                )
            };
            let stores = self
                .locations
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
        self.locations
            .iter()
            .zip(vars)
            .map(move |(promoted, &var)| {
                let value = Expr::Operand(Side::New, var.into());
                Claim {
                    block,
                    condition: Expr::Deferred(
                        promoted.location.address.expr(function).into(),
                        value.into(),
                    ),
                }
            })
    }
}
