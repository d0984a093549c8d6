//! `peephole`: applies the table in [`rules`] to machine instructions, and lets each operand skip
//! an extension that its instruction would not notice.
//!
//! Patterns follow SSA edges, so the instructions need not be adjacent. A rule is applied only if
//! it adds no more instructions than it frees. Every variable keeps its value, so the witness is
//! empty.

mod demand;
pub mod rules;

use crate::target::constant;
use rules::{RULES, Rule};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Context, EntityRef, Function, Inst, Loc, Op, Operand, RvOp, Target, Type, Var, Witness,
};
use vouch_passes::scalar::dce;
use vouch_passes::scalar::pattern::{self, Match, Subject, Term};

/// How often one instruction may be rewritten.
const MAX_REWRITES: usize = 3;

/// Runs `peephole` on a function in SSA form that has been through `isel`.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut vars = vec![VarState::default(); function.vars.len()];
    for inst in function.insts() {
        let args = function.args(inst);
        let is_sum = inst.op == Op::Rv(RvOp::Add) && args.iter().all(|arg| arg.as_var().is_some());
        for var in args.iter().filter_map(|arg| arg.as_var()) {
            vars[var.index()].uses += 1;
            vars[var.index()].has_use_but_sums |= !is_sum;
        }
    }
    let cfg = Cfg::new(function);
    let block = function.entry();
    let mut rewriter = Rewriter {
        context,
        function,
        vars,
        block,
        code: Vec::new(),
        has_changed: false,
    };
    for &block in cfg.reverse_postorder() {
        rewriter.block(block);
    }
    if rewriter.has_changed {
        dce::remove_dead_code(function);
    }
    Witness::default()
}

#[derive(Clone, Copy, Default)]
struct VarState {
    uses: u32,
    /// Something but an addition of two registers reads it.
    has_use_but_sums: bool,
    /// Its block and instruction, if that is a copy or a machine operation.
    definition: Option<(Block, Inst)>,
}

struct Rewriter<'a> {
    context: &'a Context<'a>,
    function: &'a mut Function,
    vars: Vec<VarState>,
    block: Block,
    code: Vec<Inst>,
    has_changed: bool,
}

impl Rewriter<'_> {
    fn block(&mut self, block: Block) {
        self.block = block;
        let old = std::mem::take(&mut self.function.blocks[block].insts);
        self.code.reserve(old.len());
        for mut inst in old {
            for _ in 0..MAX_REWRITES {
                self.skip_extensions(&inst);
                let Some(better) = self.rewritten(&inst) else {
                    break;
                };
                inst = better;
                self.has_changed = true;
            }
            self.push(inst);
        }
        self.function.blocks[block].insts = std::mem::take(&mut self.code);
    }

    fn push(&mut self, inst: Inst) {
        if let (Op::Rv(_) | Op::Copy, &[result]) = (inst.op, self.function.results(&inst)) {
            self.vars[result.index()].definition = Some((self.block, inst));
        }
        self.code.push(inst);
    }

    fn machine_operation(&self, value: Operand) -> Option<(RvOp, [Operand; 2])> {
        let (_, inst) = self.vars[value.as_var()?.index()].definition?;
        if let (Op::Rv(op), &[a, b]) = (inst.op, self.function.args(&inst)) {
            Some((op, [a, b]))
        } else {
            None
        }
    }

    /// Whether it is a scaled or extended index that each of its users can compute for itself, so
    /// that it goes with the last of them.
    fn is_absorbed(&self, value: Operand) -> bool {
        let is_index = match self.machine_operation(value) {
            Some((RvOp::Sll | RvOp::SllUw, [_, amount])) => {
                matches!(amount.as_signed(), Some(1..=3))
            }
            Some((RvOp::AddUw, [_, addend])) => addend.as_signed() == Some(0),
            _ => false,
        };
        let is_only_added = |var: Var| !self.vars[var.index()].has_use_but_sums;
        is_index && self.context.target.extensions.zba && value.as_var().is_some_and(is_only_added)
    }

    /// The operand's value, if it is a constant or a register that holds one.
    fn number(&self, value: Operand) -> Option<i64> {
        let Operand::Var(var) = value else {
            return value.as_signed();
        };
        let (_, inst) = self.vars[var.index()]
            .definition
            .filter(|(_, inst)| inst.op == Op::Copy)?;
        self.function.args(&inst)[0].as_signed()
    }

    /// The instruction after the first rule that matches and is profitable.
    fn rewritten(&mut self, inst: &Inst) -> Option<Inst> {
        let (Op::Rv(_) | Op::RvBranch(_), &[a, b, ..]) = (inst.op, self.function.args(inst)) else {
            return None;
        };
        // Every rule looks into an operand.
        self.machine_operation(a)
            .or_else(|| self.machine_operation(b))?;
        let (rule, found, is_inverted) = RULES.iter().find_map(|rule| {
            let Term::Operation(ops, _) = rule.from else {
                return None;
            };
            let is_inverted = !ops.contains(&inst.op);
            let op = if is_inverted {
                inverted(inst.op).filter(|op| ops.contains(op))?
            } else {
                inst.op
            };
            let accept = |found: &Match| {
                (rule.applies)(found.numbers()) && is_profitable(rule, found, &self.context.target)
            };
            let found = pattern::find(self, &rule.from, op, [a, b], accept)?;
            Some((rule, found, is_inverted))
        })?;
        self.context.note_rule(rule.name);
        let Term::Operation(&[op], terms) = rule.to else {
            unreachable!("{} does not give an instruction", rule.name)
        };
        let operands = terms.map(|term| self.build(term, &found, inst.loc));
        self.replace_operands(inst, 0, &operands);
        let mut better = *inst;
        better.op = inverted(op).filter(|_| is_inverted).unwrap_or(op);
        Some(better)
    }

    fn build(&mut self, term: Term, found: &Match, loc: Loc) -> Operand {
        let Term::Operation(ops, terms) = term else {
            return found.leaf(&term, Type::I64).expect("the cost was found");
        };
        let args = terms.map(|term| self.build(term, found, loc));
        let result = self.new_var();
        for var in args.iter().filter_map(|arg| arg.as_var()) {
            self.vars[var.index()].uses += 1;
        }
        let inst = self.function.pool.inst(ops[0], &[result], &args, loc);
        self.skip_extensions(&inst);
        self.push(inst);
        result.into()
    }

    fn new_var(&mut self) -> Var {
        self.vars.push(VarState::default());
        self.function.add_var(Type::I64)
    }

    /// Replaces the instruction's operands from `first` on, and keeps the counts of uses true.
    fn replace_operands(&mut self, inst: &Inst, first: usize, values: &[Operand]) {
        for var in values.iter().filter_map(|value| value.as_var()) {
            self.vars[var.index()].uses += 1;
        }
        let places = &mut self.function.pool.args_mut(inst)[first..][..values.len()];
        let mut released = places.to_vec();
        places.copy_from_slice(values);
        while let Some(old) = released.pop() {
            let Some(info) = old.as_var().map(|var| &mut self.vars[var.index()]) else {
                continue;
            };
            info.uses -= 1;
            if let Some((_, definition)) = info.definition.take_if(|_| info.uses == 0) {
                released.extend(self.function.args(&definition));
            }
        }
    }
}

impl Subject for Rewriter<'_> {
    fn operation(&self, operand: Operand) -> Option<(Op, [Operand; 2])> {
        let (op, args) = self.machine_operation(operand)?;
        Some((Op::Rv(op), args))
    }

    fn constant(&self, operand: Operand, user: Op) -> Option<Operand> {
        let number = self.number(operand)?;
        // A larger shift amount is sure to be in range only if the instruction itself holds it.
        let shifts = matches!(user, Op::Rv(op) if op.info().shifts);
        if shifts && operand.as_var().is_some() && !(0..32).contains(&number) {
            return None;
        }
        Some(Operand::int(Type::I64, number))
    }

    fn is_used_once(&self, operand: Operand) -> bool {
        operand
            .as_var()
            .is_none_or(|var| self.vars[var.index()].uses <= 1)
    }

    fn saving(&self, operand: Operand) -> u32 {
        match operand
            .as_var()
            .and_then(|var| self.vars[var.index()].definition)
        {
            // An instruction in another block may run less often, so removing it does not count.
            Some((block, inst)) if block == self.block && self.is_used_once(operand) => {
                match inst.op {
                    Op::Copy => constant::length(self.function.args(&inst)[0]),
                    _ => 1,
                }
            }
            Some((block, _)) if block == self.block && self.is_absorbed(operand) => 1,
            _ => 0,
        }
    }
}

/// For a branch, the one that is taken exactly when it is not.
fn inverted(op: Op) -> Option<Op> {
    match op {
        Op::RvBranch(cond) => Some(Op::RvBranch(cond.inverse())),
        _ => None,
    }
}

/// Whether the replacement takes no more instructions than it frees. It must also free more than
/// the root, or reuse a part of the match: merely bypassing an instruction that stays would keep
/// that one's operands live for longer.
fn is_profitable(rule: &Rule, found: &Match, target: &Target) -> bool {
    cost(rule.to, found, target).is_some_and(|cost| cost <= 1 + found.freed)
        && (found.freed > 0 || reuses_part(&rule.from))
}

fn reuses_part(pattern: &Term) -> bool {
    match pattern {
        Term::Named(..) => true,
        Term::Operation(_, terms) => terms.iter().any(reuses_part),
        _ => false,
    }
}

/// How many instructions a replacement takes. `None` if the machine lacks one of them, or it could
/// not hold its constant.
fn cost(term: Term, found: &Match, target: &Target) -> Option<u32> {
    let Term::Operation(ops, terms) = term else {
        return Some(0);
    };
    let immediates = match ops[0] {
        Op::Rv(op) => op.immediates(),
        _ => None,
    };
    let constant = |term| found.leaf(&term, Type::I64).and_then(Operand::as_signed);
    let [first, second] = terms.map(|term| constant(term).unwrap_or(0));
    let is_encoded = first == 0 && immediates.unwrap_or(0..=0).contains(&second);
    let total = 1 + cost(terms[0], found, target)? + cost(terms[1], found, target)?;
    (is_encoded && target.extensions.supports(ops[0])).then_some(total)
}
