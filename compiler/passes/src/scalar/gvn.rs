//! `gvn`: global value numbering. An operation goes if one with the same value dominates it, and a
//! comparison or a branch goes if the branches that dominate it have decided it.
//!
//! One preorder walk of the dominator tree keeps a hash table from each expression to its leader,
//! the latest variable to compute it. This is the dominator-based method of Briggs, Cooper and
//! Simpson, "Value Numbering" (1997).
//!
//! Of two operations that differ only in `strict`, the first stays as it is, which can only remove
//! undefined behaviour. Copies and phis of one value go too, since they would hide that two
//! arguments are equal.

use super::expression::Expression;
use crate::analysis::{Comparison, Relation, UseDef, is_pure};
use crate::ssa::edit::{self, Replacements};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Context, EntityRef, Function, Op, Operand, Var, Witness};

/// Runs `gvn` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut numbering = Numbering {
        function,
        dominators: &dominators,
        use_def: UseDef::new(function),
        replacements: Replacements::new(function),
        leaders: FxHashMap::with_capacity_and_hasher(function.inst_count() / 2, Default::default()),
        relations: FxHashMap::default(),
        readers: readers(function),
    };
    let mut jumps = Vec::new();
    for &block in dominators.preorder() {
        if let &[predecessor] = cfg.predecessors(block) {
            numbering.take_edge(predecessor, block);
        }
        numbering.number_phis(block);
        numbering.number_operations(block);
        jumps.extend(numbering.known_target(block).map(|target| (block, target)));
    }
    let replacements = numbering.replacements;
    replacements.apply(function);
    edit::take_branches(function, &jumps);
    Witness::default()
}

/// What reads a variable. The greatest that applies counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    /// Only loads and stores, as their address.
    Accesses,
    Others,
    Phi,
}

fn readers(function: &Function) -> Vec<Readers> {
    let mut readers = vec![Readers::Accesses; function.vars.len()];
    for inst in function.insts() {
        let values = &function.args(inst)[matches!(inst.op, Op::Load(_) | Op::Store(_)).into()..];
        let reader = if inst.op == Op::Phi {
            Readers::Phi
        } else {
            Readers::Others
        };
        for var in values.iter().filter_map(|arg| arg.as_var()) {
            readers[var.index()] = reader.max(readers[var.index()]);
        }
    }
    readers
}

/// The state of the walk. Blocks are visited in preorder, so an entry that does not dominate the
/// current block dominates none that is still to come, and can be dropped.
struct Numbering<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    use_def: UseDef,
    replacements: Replacements,
    /// The latest variable to compute each expression.
    leaders: FxHashMap<Expression, (Block, Var)>,
    readers: Vec<Readers>,
    /// How two values compare, from each of these blocks down.
    relations: FxHashMap<[Operand; 2], SmallVec<[(Block, Relation); 2]>>,
}

impl Numbering<'_> {
    fn relation(
        &mut self,
        Comparison { cond, left, right }: Comparison,
    ) -> ([Operand; 2], Relation) {
        Comparison {
            cond,
            left: self.replacements.origin(left),
            right: self.replacements.origin(right),
        }
        .relation()
    }

    fn known_relation(&mut self, pair: [Operand; 2], block: Block) -> Relation {
        let Some(known) = self.relations.get_mut(&pair) else {
            return Relation::ANY;
        };
        while known
            .last()
            .is_some_and(|&(start, _)| !self.dominators.dominates(start, block))
        {
            known.pop();
        }
        known
            .last()
            .map_or(Relation::ANY, |&(_, relation)| relation)
    }

    fn take_edge(&mut self, from: Block, to: Block) {
        if let Some(test) = Comparison::on_edge(self.function, &self.use_def, from, to) {
            let (pair, relation) = self.relation(test);
            let relation = relation.and(self.known_relation(pair, to));
            self.relations.entry(pair).or_default().push((to, relation));
        }
    }

    fn decide(&mut self, test: Comparison, block: Block) -> Option<bool> {
        let (pair, relation) = self.relation(test);
        self.known_relation(pair, block).decides(relation)
    }

    /// A phi that reads itself is equal to another that reads itself on the same edges.
    fn number_phis(&mut self, block: Block) {
        let function = self.function;
        let mut leaders: FxHashMap<Vec<(Block, Option<Operand>)>, Var> = FxHashMap::default();
        for phi in function.phis(block) {
            let result = function.results(phi)[0];
            let mut input = |value: Operand| {
                Some(self.replacements.origin(value)).filter(|&it| it != result.into())
            };
            let mut inputs: Vec<_> = function
                .pool
                .phi_inputs(phi)
                .map(|(from, value)| (from, input(value)))
                .collect();
            let mut values = inputs.iter().filter_map(|input| input.1);
            if let Some(first) = values
                .next()
                .filter(|&first| values.all(|value| value == first))
            {
                self.replacements.replace(result, first);
                continue;
            }
            inputs.sort_unstable();
            let leader = *leaders.entry(inputs).or_insert(result);
            self.replacements.replace(result, leader.into());
        }
    }

    fn number_operations(&mut self, block: Block) {
        let function = self.function;
        for inst in function.blocks[block]
            .insts
            .iter()
            .filter(|inst| inst.op == Op::Copy || (is_pure(inst.op) && !function.is_pinned(inst)))
        {
            let result = function.results(inst)[0];
            let args = function.args(inst);
            let ty = function.vars[result].ty;
            let value = match (inst.op, args) {
                (Op::Copy, _) => self.replacements.origin(args[0]),
                (Op::Compare(cond), &[left, right])
                    if !cond.is_float()
                        && let Some(holds) =
                            self.decide(Comparison { cond, left, right }, block) =>
                {
                    Operand::Const(ty, holds.into())
                }
                _ => {
                    let expression = Expression::new(
                        inst.op,
                        ty,
                        args.iter().map(|&arg| self.replacements.origin(arg)),
                    );
                    let leader = self.leaders.entry(expression).or_insert((block, result));
                    // An offset in an address is free, and a pointer stepped that early would need
                    // a second register.
                    let is_late_step =
                        matches!((inst.op, args), (Op::PtrAdd, [_, Operand::Const(..)]))
                            && [leader.1, result].map(|var| self.readers[var.index()])
                                == [Readers::Accesses, Readers::Phi];
                    if is_late_step || !self.dominators.dominates(leader.0, block) {
                        *leader = (block, result);
                    }
                    leader.1.into()
                }
            };
            self.replacements.replace(result, value);
        }
    }

    fn known_target(&mut self, block: Block) -> Option<Block> {
        let branch = Some(self.function.terminator(block)).filter(|inst| inst.op == Op::Branch)?;
        let args = self.function.args(&branch);
        let holds = match self.replacements.origin(args[0]) {
            Operand::Const(_, bits) => bits != 0,
            value => self.decide(
                Comparison::of_condition(self.function, &self.use_def, value)?,
                block,
            )?,
        };
        args[if holds { 1 } else { 2 }].as_block()
    }
}
