//! `parallel-copy`: turns each parallel copy into copies that run one after another.
//!
//! ```text
//! a, b, c = b, a, a    =>    c = a;  t = b;  b = a;  a = t
//! ```
//!
//! A move is safe once no other move still needs to read its destination. When none is safe, those
//! that are left form disjoint cycles. Saving one source in a temporary opens its cycle, which then
//! unwinds completely, so one temporary of each register class is enough. See Rideau, Serpette and
//! Leroy, "Tilting at Windmills with Coq: Formal Verification of a Compilation Algorithm for
//! Parallel Moves" (2008).

use rustc_hash::FxHashMap;
use vouch_ir::{
    Context, Function, Home, Inst, Op, Operand, OperandIndex, Reg, Stage, Type, Var, VarData,
    Witness,
};

/// Runs `parallel-copy`, at any stage. It leaves no parallel copies.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    for block in function.layout.clone() {
        if function.blocks[block]
            .insts
            .iter()
            .all(|inst| inst.op != Op::ParallelCopy)
        {
            continue;
        }
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if inst.op != Op::ParallelCopy {
                function.blocks[block].insts.push(inst);
                continue;
            }
            for step in sequence(function, &inst) {
                let pool = &mut function.pool;
                let copy = pool.derive(&inst, Op::Copy, &[step.destination], &[step.source]);
                let read = pool.label(&inst, OperandIndex::Arg(step.index));
                let result = pool.label(&inst, OperandIndex::Result(step.index));
                pool.set_label(&copy, OperandIndex::Arg(0), read);
                let written = if step.only_saves { read } else { result };
                pool.set_label(&copy, OperandIndex::Result(0), written);
                function.blocks[block].insts.push(copy);
            }
        }
    }
    Witness::default()
}

/// What a variable names: outgoing variables with one offset are the same word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Var(Var),
    Outgoing(u32),
}

impl Storage {
    fn of(function: &Function, var: Var) -> Storage {
        if let Home::Outgoing(offset) = function.vars[var].home {
            Storage::Outgoing(offset)
        } else {
            Storage::Var(var)
        }
    }
}

/// One copy of the sequence.
struct Step {
    destination: Var,
    source: Operand,
    /// The move of the parallel copy that it serves.
    index: usize,
    /// It only saves that move's source in a temporary.
    only_saves: bool,
}

struct PendingMove {
    /// Its place in the parallel copy.
    index: usize,
    destination: Var,
    source: Operand,
    /// The move that overwrites the source, and so waits for this one.
    overwriter: Option<usize>,
    /// How many moves have yet to read the destination.
    readers: u32,
    is_done: bool,
}

fn moves(function: &Function, copy: &Inst) -> Vec<PendingMove> {
    let storage = |operand: Operand| operand.as_var().map(|var| Storage::of(function, var));
    let mut moves: Vec<PendingMove> = (function.results(copy).iter().zip(function.args(copy)))
        .enumerate()
        .filter(|&(_, (&destination, &source))| storage(destination.into()) != storage(source))
        .map(|(index, (&destination, &source))| PendingMove {
            index,
            destination,
            source,
            overwriter: None,
            readers: 0,
            is_done: false,
        })
        .collect();
    let writers: FxHashMap<Storage, usize> = moves
        .iter()
        .enumerate()
        .map(|(index, each)| (Storage::of(function, each.destination), index))
        .collect();
    for index in 0..moves.len() {
        if let Some(&writer) = storage(moves[index].source).and_then(|source| writers.get(&source))
        {
            moves[index].overwriter = Some(writer);
            moves[writer].readers += 1;
        }
    }
    moves
}

fn sequence(function: &mut Function, copy: &Inst) -> Vec<Step> {
    let mut moves = moves(function, copy);
    let mut ordered = Vec::with_capacity(moves.len());
    for index in 0..moves.len() {
        emit_chain(&mut moves, index, &mut ordered);
    }
    for index in 0..moves.len() {
        if let (false, Some(overwriter)) = (moves[index].is_done, moves[index].overwriter.take()) {
            let mut cycle =
                std::iter::successors(Some(overwriter), |&member| moves[member].overwriter);
            let uses_stack = cycle.any(|member| moves[member].destination.reg().is_none());
            let temporary = temporary(
                function,
                function.vars[moves[index].destination].ty,
                uses_stack,
            );
            ordered.push(Step {
                destination: temporary,
                source: std::mem::replace(&mut moves[index].source, temporary.into()),
                index: moves[index].index,
                only_saves: true,
            });
            moves[overwriter].readers -= 1;
            emit_chain(&mut moves, overwriter, &mut ordered);
        }
    }
    ordered
}

/// Emits the move if it is safe, and then each that this makes safe.
fn emit_chain(moves: &mut [PendingMove], mut index: usize, ordered: &mut Vec<Step>) {
    while !moves[index].is_done && moves[index].readers == 0 {
        moves[index].is_done = true;
        ordered.push(Step {
            destination: moves[index].destination,
            source: moves[index].source,
            index: moves[index].index,
            only_saves: false,
        });
        let Some(overwriter) = moves[index].overwriter else {
            return;
        };
        moves[overwriter].readers -= 1;
        index = overwriter;
    }
}

/// Where to save a value in order to break a cycle. After `regalloc` that is a scratch register,
/// unless the cycle goes through a stack variable: `frame` needs both scratch registers to reach
/// the stack, so such a cycle gets a spill word.
fn temporary(function: &mut Function, ty: Type, uses_stack: bool) -> Var {
    match function.stage {
        Stage::Generic | Stage::Selected => function.add_var(ty),
        _ if uses_stack => function.vars.push(VarData {
            ty,
            home: Home::Spill,
            name: None,
        }),
        _ if ty.is_float() => Reg::FLOAT_SCRATCH.var(),
        _ => Reg::SCRATCH.var(),
    }
}
