//! Random damage to a pass's output and witness: the mutation operators of
//! [`MutationTest`](crate::MutationTest).
//!
//! Each kind of damage is a slip that a pass could make. Most leave well-formed IR, since the
//! verifier stops the others before the validator has to think. Many change nothing that can be
//! seen, and those are the mutants that put a proof to the test.
//!
//! The order in which the operators draw random numbers is part of what a seed means.

mod code;
mod control;
pub mod object;
mod storage;
mod witness;

use fastrand::Rng;
use vouch_ir::{Block, Function, Globals, Inst, Op, Operand, Stage, Type, Var, Witness, verify};

/// Damages the function or the witness at a random place, or returns `None` if it finds none that
/// suits.
type Operator = fn(&mut Mutator) -> Option<()>;

struct DamageKind {
    name: &'static str,
    /// How often it is drawn, relative to the others.
    weight: usize,
    apply: Operator,
}

const fn kind(name: &'static str, weight: usize, apply: Operator) -> DamageKind {
    DamageKind {
        name,
        weight,
        apply,
    }
}

const KINDS: &[DamageKind] = &[
    kind("operand", 6, code::replace_operand),
    kind("constant", 5, code::change_constant),
    kind("assumed-constant", 2, code::assume_constant),
    kind("opcode", 6, code::change_opcode),
    kind("flag", 4, code::flip_flag),
    kind("width", 4, code::change_width),
    kind("swapped-operands", 2, code::swap_operands),
    kind("swapped-instructions", 4, code::swap_instructions),
    kind("dropped", 5, code::drop_instruction),
    kind("duplicated", 3, code::duplicate_instruction),
    kind("moved", 5, code::move_instruction),
    kind("speculated", 3, code::speculate),
    kind("forwarded-load", 3, code::forward_load),
    kind("invented-access", 3, code::invent_access),
    kind("branch-target", 5, control::retarget),
    kind("branch-decided", 2, control::decide_branch),
    kind("dead-end", 2, control::add_dead_end),
    kind("phi-input", 4, control::change_phi_input),
    kind("result", 3, storage::change_result),
    kind("register", 5, storage::rename_register),
    kind("offset", 4, storage::change_offset),
    kind("object", 3, storage::change_object),
    kind("slot-shape", 2, storage::reshape_slot),
    kind("lifetime", 3, storage::change_lifetime),
    kind("signature", 2, storage::change_signature),
    kind("frame-table", 6, storage::change_frame_table),
    kind("frame-layout", 10, storage::change_frame_layout),
    kind("witness", 1, witness::forge),
];

/// How often damage may be drawn again because it does not apply, or is ill-formed.
const DRAWS: usize = 200;

/// A damaged output and witness, with the names of the kinds of damage.
pub struct Corruption {
    pub function: Function,
    pub witness: Witness,
    pub kinds: Vec<&'static str>,
}

/// Damages what a pass made of `before`. The same seed does the same damage.
pub fn corrupt(
    globals: &Globals,
    before: &Function,
    after: &Function,
    witness: &Witness,
    seed: u64,
) -> Corruption {
    let mut rng = Rng::with_seed(seed);
    let weighted: Vec<_> = KINDS
        .iter()
        .flat_map(|kind| std::iter::repeat_n(kind, kind.weight))
        .collect();
    let wanted = if rng.u8(..8) == 0 { 2 } else { 1 };
    let may_be_ill_formed = rng.u8(..8) == 0;
    let mut done = Corruption {
        function: after.clone(),
        witness: witness.clone(),
        kinds: Vec::new(),
    };
    for _ in 0..DRAWS {
        let kind = weighted[rng.usize(..weighted.len())];
        let function = done.function.clone();
        let witness = done.witness.clone();
        let mut mutator = Mutator {
            before,
            function,
            witness,
            rng: rng.fork(),
            confused: None,
        };
        if (kind.apply)(&mut mutator).is_none()
            || mutator.function.same_code(&done.function) && mutator.witness == done.witness
        {
            continue;
        }
        let is_well_formed = verify::function(&mutator.function, globals).is_ok();
        if !is_well_formed && !may_be_ill_formed {
            continue;
        }
        done.kinds.push(kind.name);
        // A wrong witness alone changes no behaviour. The danger is one that vouches for wrong
        // code.
        if is_well_formed
            && kind.name != "witness"
            && rng.u8(..4) == 0
            && witness::forge(&mut mutator).is_some()
        {
            done.kinds.push("witness");
        }
        done.function = mutator.function;
        done.witness = mutator.witness;
        if !is_well_formed || done.kinds.len() >= wanted {
            break;
        }
    }
    done
}

/// An instruction, and where it stands.
#[derive(Clone, Copy)]
struct InstSite {
    block: Block,
    index: usize,
    inst: Inst,
}

/// The function and witness being damaged, with the random choices that the operators share.
struct Mutator<'a> {
    before: &'a Function,
    function: Function,
    witness: Witness,
    rng: Rng,
    /// Two values that the damage takes for each other, and where. A forged witness will claim that
    /// they are equal.
    confused: Option<(Block, Operand, Operand)>,
}

impl Mutator<'_> {
    fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        self.rng.choice(items)
    }

    fn block(&mut self) -> Option<Block> {
        self.rng.choice(&self.function.layout).copied()
    }

    fn sites(&self) -> Vec<InstSite> {
        let in_block = |&block: &Block| {
            self.function.blocks[block]
                .insts
                .iter()
                .enumerate()
                .map(move |(index, &inst)| InstSite { block, index, inst })
        };
        self.function.layout.iter().flat_map(in_block).collect()
    }

    /// A random instruction whose opcode suits.
    fn site(&mut self, suits: impl Fn(Op) -> bool) -> Option<InstSite> {
        self.pick(self.sites().into_iter().filter(|site| suits(site.inst.op)))
    }

    /// A random argument that suits: its instruction, its position and itself.
    fn arg(&mut self, suits: impl Fn(Op, Operand) -> bool) -> Option<(InstSite, usize, Operand)> {
        let args = self.sites().into_iter().flat_map(|site| {
            self.function
                .args(&site.inst)
                .iter()
                .enumerate()
                .map(move |(position, &arg)| (site, position, arg))
        });
        let args: Vec<_> = args
            .filter(|&(site, _, arg)| suits(site.inst.op, arg))
            .collect();
        self.pick(args)
    }

    fn set_arg(&mut self, site: InstSite, position: usize, arg: Operand) {
        self.function.pool.args_mut(&site.inst)[position] = arg;
    }

    fn set_op(&mut self, site: InstSite, op: Op) {
        self.function.blocks[site.block].insts[site.index].op = op;
    }

    fn insert(&mut self, block: Block, index: usize, op: Op, results: &[Var], args: &[Operand]) {
        let loc = self.function.blocks[block]
            .insts
            .get(index)
            .map_or(self.function.loc, |inst| inst.loc);
        let inst = self.function.pool.inst(op, results, args, loc);
        self.function.blocks[block].insts.insert(index, inst);
    }

    fn replace(&mut self, site: InstSite, op: Op, results: &[Var], args: &[Operand]) {
        self.function.blocks[site.block].insts[site.index] =
            self.function.pool.inst(op, results, args, site.inst.loc);
    }

    /// A random index after the block's phis and before its terminator.
    fn insertion_point(&mut self, block: Block) -> Option<usize> {
        self.rng
            .choice(self.function.phis(block).len()..self.function.blocks[block].insts.len())
    }

    /// A value of this type that the function names, most often one that was named shortly before.
    fn value_near(&mut self, site: InstSite, ty: Type) -> Option<Operand> {
        let function = &self.function;
        let earlier = &function.blocks[site.block].insts[..site.index];
        let insts: Vec<&Inst> = if self.rng.bool() {
            earlier.iter().rev().take(6).collect()
        } else {
            function.insts().collect()
        };
        let vars = insts
            .iter()
            .flat_map(|inst| function.results(inst))
            .chain(&function.params)
            .map(|&var| var.into());
        let values = insts
            .iter()
            .flat_map(|inst| function.args(inst))
            .copied()
            .chain(vars);
        let values: Vec<Operand> = values
            .filter(|&value| function.type_of(value) == Some(ty))
            .collect();
        self.pick(values)
    }

    /// A new variable, or after `regalloc` any register.
    fn temporary(&mut self, ty: Type) -> Var {
        match (self.function.stage >= Stage::Allocated, ty.is_float()) {
            (false, _) => self.function.add_var(ty),
            (true, false) => vouch_ir::Reg::x(self.rng.u8(5..32)).var(),
            (true, true) => vouch_ir::Reg::f(self.rng.u8(..32)).var(),
        }
    }

    fn small_offset(&mut self) -> i64 {
        [1, 2, 4, 8, 8, 16][self.rng.usize(..6)] * if self.rng.bool() { 1 } else { -1 }
    }
}

/// Whether an instruction may stand anywhere between a block's phis and its terminator.
fn is_plain(op: Op) -> bool {
    op != Op::Phi && !op.is_terminator()
}
