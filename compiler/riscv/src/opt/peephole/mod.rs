//! `peephole`: applies the table in [`rules`] to machine instructions in SSA form, and lets each operand skip an
//! extension that its instruction would not notice.
//!
//! Every variable keeps its value, so the witness is empty.

mod demand;
pub mod rules;

use super::sweep;
use crate::target::constant;
use rules::{Constants, RULES, Term};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Context, EntityRef, Function, Inst, Loc, Op, Operand, RvOp, Type, Var, Witness,
};

/// How often one instruction may be rewritten.
const MAX_ROUNDS: usize = 3;

pub fn run(function: &mut Function, _: &Context) -> Witness {
    let mut vars = vec![VarInfo::default(); function.vars.len()];
    for var in function
        .insts()
        .flat_map(|inst| function.args(inst))
        .filter_map(|arg| arg.as_var())
    {
        vars[var.index()].uses += 1;
    }
    let cfg = Cfg::new(function);
    let block = function.entry();
    let mut rewriter = Rewriter {
        function,
        vars,
        block,
        code: Vec::new(),
        has_changed: false,
    };
    cfg.reverse_postorder()
        .iter()
        .for_each(|&block| rewriter.block(block));
    if rewriter.has_changed {
        sweep::run(function);
    }
    Witness::default()
}

#[derive(Clone, Copy, Default)]
struct VarInfo {
    uses: u32,
    /// If it is a copy or a machine operation.
    definition: Option<(Block, Inst)>,
}

#[derive(Clone, Copy, Default)]
struct Match {
    values: [Option<Operand>; 2],
    constants: Constants,
    /// How many instructions would be left without a use.
    freed: u32,
    /// The replacement goes on using an instruction that others may share.
    shares: bool,
}

impl Match {
    /// Merely to bypass an instruction that stays would keep that one's operands live for longer.
    fn is_worth(&self, cost: u32) -> bool {
        cost <= self.freed && (self.freed > 1 || self.shares)
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    vars: Vec<VarInfo>,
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
            for _ in 0..MAX_ROUNDS {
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

    fn operation(&self, value: Operand) -> Option<(RvOp, [Operand; 2])> {
        let (_, inst) = self.vars[value.as_var()?.index()].definition?;
        if let (Op::Rv(op), &[a, b]) = (inst.op, self.function.args(&inst)) {
            Some((op, [a, b]))
        } else {
            None
        }
    }

    fn constant(&self, value: Operand) -> Option<i64> {
        let Operand::Var(var) = value else {
            return value.as_signed();
        };
        let (_, inst) = self.vars[var.index()]
            .definition
            .filter(|(_, inst)| inst.op == Op::Copy)?;
        self.function.args(&inst)[0].as_signed()
    }

    fn rewritten(&mut self, inst: &Inst) -> Option<Inst> {
        let (Op::Rv(_) | Op::RvBranch(_), &[a, b, ..]) = (inst.op, self.function.args(inst)) else {
            return None;
        };
        // Every rule looks into an operand.
        self.operation(a).or_else(|| self.operation(b))?;
        let (rule, found) = RULES.iter().find_map(|rule| {
            let (terms, op) = match (rule.from, inst.op) {
                (Term::Op(ops, terms), Op::Rv(op)) if ops.contains(&op) => (terms, Some(op)),
                (Term::Branch(cond, terms), Op::RvBranch(ours))
                    if cond == ours || cond == ours.inverse() =>
                {
                    (terms, None)
                }
                _ => return None,
            };
            let found = self.match_pair(
                terms,
                [a, b],
                op,
                true,
                Match {
                    freed: 1,
                    ..Match::default()
                },
            )?;
            ((rule.applies)(found.constants) && found.is_worth(cost(rule.to, &found)?))
                .then_some((rule, found))
        })?;
        let (op, terms) = match (rule.from, rule.to) {
            (Term::Branch(from, _), Term::Branch(to, terms)) if inst.op == Op::RvBranch(from) => {
                (Op::RvBranch(to), terms)
            }
            (_, Term::Branch(to, terms)) => (Op::RvBranch(to.inverse()), terms),
            (_, Term::Op(ops, terms)) => (Op::Rv(ops[0]), terms),
            _ => unreachable!("{} does not give an instruction", rule.name),
        };
        let operands = terms.map(|term| self.build(term, &found, inst.loc));
        self.replace_operands(inst, 0, &operands);
        let mut better = *inst;
        better.op = op;
        Some(better)
    }

    /// `is_freed` says that the instruction with these operands would go.
    fn match_pair(
        &self,
        terms: &[Term; 2],
        [a, b]: [Operand; 2],
        op: Option<RvOp>,
        is_freed: bool,
        so_far: Match,
    ) -> Option<Match> {
        // Only in the instruction is a shift's constant sure to be in range.
        if op.is_some_and(is_shift) && matches!(terms[1], Term::Constant(_)) && b.as_var().is_some()
        {
            return None;
        }
        let in_order = |a, b| {
            self.match_term(
                terms[1],
                b,
                is_freed,
                self.match_term(terms[0], a, is_freed, so_far)?,
            )
        };
        in_order(a, b).or_else(|| op.is_some_and(commutes).then(|| in_order(b, a))?)
    }

    fn match_term(
        &self,
        term: Term,
        value: Operand,
        user_is_freed: bool,
        mut found: Match,
    ) -> Option<Match> {
        // An instruction in another block may run less often, so its going does not count.
        let is_freed = || {
            let info = value
                .as_var()
                .map(|var| self.vars[var.index()])
                .unwrap_or_default();
            user_is_freed
                && info.uses == 1
                && info
                    .definition
                    .is_some_and(|(block, _)| block == self.block)
        };
        match term {
            Term::Value(index) => found.values[index] = Some(value),
            Term::Named(index, inner) => {
                found.values[index] = Some(value);
                found.shares = true;
                return self.match_term(*inner, value, false, found);
            }
            Term::Constant(index) => {
                found.constants[index] = self.constant(value)?;
                found.freed += u32::from(is_freed())
                    * constant::length(Operand::int(Type::I64, found.constants[index]));
            }
            Term::Zero => return (value.as_signed() == Some(0)).then_some(found),
            Term::Op(ops, terms) => {
                let (op, operands) = self.operation(value).filter(|(op, _)| ops.contains(op))?;
                found.freed += u32::from(is_freed());
                return self.match_pair(terms, operands, Some(op), is_freed(), found);
            }
            Term::Computed(_) | Term::Branch(..) => return None,
        }
        Some(found)
    }

    fn build(&mut self, term: Term, found: &Match, loc: Loc) -> Operand {
        let Term::Op(ops, terms) = term else {
            return leaf(term, found).expect("the cost was found");
        };
        let args = terms.map(|term| self.build(term, found, loc));
        let result = self.new_var();
        args.iter()
            .filter_map(|arg| arg.as_var())
            .for_each(|var| self.vars[var.index()].uses += 1);
        let inst = self
            .function
            .pool
            .inst(Op::Rv(ops[0]), &[result], &args, loc);
        self.skip_extensions(&inst);
        self.push(inst);
        result.into()
    }

    fn new_var(&mut self) -> Var {
        self.vars.push(VarInfo::default());
        self.function.add_var(Type::I64)
    }

    fn replace_operands(&mut self, inst: &Inst, first: usize, values: &[Operand]) {
        values
            .iter()
            .filter_map(|value| value.as_var())
            .for_each(|var| self.vars[var.index()].uses += 1);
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

fn commutes(op: RvOp) -> bool {
    matches!(op, RvOp::Add | RvOp::And | RvOp::Xor)
}

fn is_shift(op: RvOp) -> bool {
    matches!(
        op,
        RvOp::Sll | RvOp::Srl | RvOp::Sra | RvOp::Sllw | RvOp::Srlw | RvOp::Sraw
    )
}

fn leaf(term: Term, found: &Match) -> Option<Operand> {
    match term {
        Term::Value(index) => found.values[index],
        Term::Constant(index) => Some(Operand::int(Type::I64, found.constants[index])),
        Term::Computed(compute) => Some(Operand::int(Type::I64, compute(found.constants))),
        Term::Zero => Some(Operand::int(Type::I64, 0)),
        Term::Named(..) | Term::Op(..) | Term::Branch(..) => None,
    }
}

/// How many instructions a replacement takes. None if one of them could not hold its constant.
fn cost(term: Term, found: &Match) -> Option<u32> {
    let (terms, immediates) = match term {
        Term::Op(ops, terms) => (terms, ops[0].immediates()),
        Term::Branch(_, terms) => (terms, None),
        _ => return Some(0),
    };
    let [first, second] =
        terms.map(|term| leaf(term, found).and_then(Operand::as_signed).unwrap_or(0));
    let is_encoded = first == 0 && immediates.unwrap_or(0..=0).contains(&second);
    is_encoded.then_some(1 + cost(terms[0], found)? + cost(terms[1], found)?)
}
