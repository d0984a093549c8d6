//! `rewind`: where an induction variable's value from before its last step is read after the loop,
//! that value is recomputed there by undoing the step.
//!
//! ```text
//! do { old = i; i += 4; } while (c); use(old);    =>    do i += 4; while (c); use(i - 4);
//! ```
//!
//! The old value then dies at the step, so both can share a register and the loop needs no move.
//! The pass runs last before `isel`, since `fold` would cancel the two additions. The validator
//! cancels them too, so the witness is empty.

use rustc_hash::FxHashMap;
use vouch_ir::{
    BinaryOp, Block, Context, Function, Inst, Op, Operand, SecondaryMap, Target, Transfer, Type,
    Var, Witness,
};
use vouch_passes::analysis::WeightedCfg;
use vouch_passes::ssa::edit;

/// How many instructions may be added for one induction variable.
const MAX_SITES: usize = 2;
/// Each must run at most this often, as a share of the step's frequency.
const MAX_SHARE: f32 = 0.3;

/// Where an old value is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ReadSite {
    Block(Block),
    Edge(Block, Block),
}

/// The addition that steps an induction variable.
#[derive(Clone)]
struct Increment {
    block: Block,
    inst: Inst,
    amount: i64,
    /// Where the old value is read after it.
    late_reads: Vec<ReadSite>,
}

/// Runs `rewind` on a function in generic SSA form.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut steps = find_steps(function, &context.target);
    if steps.is_empty() {
        return Witness::default();
    }
    let cfg = WeightedCfg::new(function);
    find_late_reads(function, &cfg, &mut steps);
    let mut ivs: Vec<(Var, Increment)> = steps
        .into_iter()
        .filter(|(_, step)| pays(&cfg, step))
        .collect();
    ivs.sort_by_key(|&(iv, _)| iv);
    let mut rewound = FxHashMap::default();
    let mut edge_blocks = FxHashMap::default();
    for (iv, step) in ivs {
        for &site in &step.late_reads {
            let block = match site {
                ReadSite::Block(block) => block,
                ReadSite::Edge(from, to) => *edge_blocks
                    .entry((from, to))
                    .or_insert_with(|| edit::split_edge(function, from, to)),
            };
            let version = undo(function, &step, block);
            function.pool.record(Transfer::Version { var: iv, version });
            rewound.insert((site, iv), version);
        }
    }
    if !rewound.is_empty() {
        rename(function, &rewound, &edge_blocks);
    }
    Witness::default()
}

/// For each phi that takes itself plus a constant, that addition.
fn find_steps(function: &Function, target: &Target) -> FxHashMap<Var, Increment> {
    let mut feeds = SecondaryMap::<Var, Option<Var>>::new();
    for phi in function
        .layout
        .iter()
        .flat_map(|&block| function.phis(block))
    {
        let inputs = function.args(phi).iter().filter_map(|arg| arg.as_var());
        for input in inputs {
            feeds[input].get_or_insert(function.results(phi)[0]);
        }
    }
    let step = |(block, inst): (Block, &Inst)| {
        let (
            Op::Binary {
                op: BinaryOp::Add, ..
            }
            | Op::PtrAdd,
            &[Operand::Var(old), amount],
        ) = (inst.op, function.args(inst))
        else {
            return None;
        };
        let amount = amount
            .as_signed()
            .filter(|amount| target.fits_immediate(amount.wrapping_neg()))?;
        let is_step =
            feeds[function.results(inst)[0]] == Some(old) && function.vars[old].ty.bits() >= 32;
        is_step.then(|| {
            (
                old,
                Increment {
                    block,
                    inst: *inst,
                    amount,
                    late_reads: Vec::new(),
                },
            )
        })
    };
    let insts = function.layout.iter().flat_map(|&block| {
        function.blocks[block]
            .insts
            .iter()
            .map(move |inst| (block, inst))
    });
    insts.filter_map(step).collect()
}

fn find_late_reads(function: &Function, cfg: &WeightedCfg, steps: &mut FxHashMap<Var, Increment>) {
    for &block in cfg.order() {
        for inst in &function.blocks[block].insts {
            for (site, position) in reads(function, block, inst) {
                let Some(step) = function.args(inst)[position]
                    .as_var()
                    .and_then(|var| steps.get_mut(&var))
                else {
                    continue;
                };
                let (ReadSite::Block(at) | ReadSite::Edge(at, _)) = site;
                let is_late = site != ReadSite::Block(step.block)
                    && cfg.dominators().dominates(step.block, at);
                if is_late && step.late_reads.len() <= MAX_SITES && !step.late_reads.contains(&site)
                {
                    step.late_reads.push(site);
                }
            }
        }
    }
}

/// The position of each argument that is a variable, and where it is read.
fn reads(
    function: &Function,
    block: Block,
    inst: &Inst,
) -> impl Iterator<Item = (ReadSite, usize)> {
    let args = function.args(inst);
    (0..args.len())
        .filter(|&position| args[position].as_var().is_some())
        .map(move |position| {
            let from = (inst.op == Op::Phi)
                .then(|| args[position - 1].as_block())
                .flatten();
            (
                from.map_or(ReadSite::Block(block), |from| ReadSite::Edge(from, block)),
                position,
            )
        })
}

fn pays(cfg: &WeightedCfg, step: &Increment) -> bool {
    let is_rare = |&site: &ReadSite| {
        let (ReadSite::Block(block) | ReadSite::Edge(_, block)) = site;
        cfg.loop_of(block) != cfg.loop_of(step.block)
            && cfg.frequency(block) <= MAX_SHARE * cfg.frequency(step.block)
    };
    step.late_reads.len() <= MAX_SITES && step.late_reads.iter().all(is_rare)
}

fn undo(function: &mut Function, step: &Increment, block: Block) -> Var {
    let new = function.results(&step.inst)[0];
    let (op, ty) = match function.vars[new].ty {
        Type::Ptr => (Op::PtrAdd, Type::I64),
        ty => (
            Op::Binary {
                op: BinaryOp::Add,
                strict: false,
            },
            ty,
        ),
    };
    let old = function.add_var(function.vars[new].ty);
    let inst = function.pool.inst(
        op,
        &[old],
        &[new.into(), Operand::int(ty, -step.amount)],
        step.inst.loc,
    );
    let start = function.phis(block).len();
    function.blocks[block].insts.insert(start, inst);
    old
}

fn rename(
    function: &mut Function,
    rewound: &FxHashMap<(ReadSite, Var), Var>,
    edge_blocks: &FxHashMap<(Block, Block), Block>,
) {
    for block in function.layout.clone() {
        for inst in function.blocks[block].insts.clone() {
            let replace = |(site, position): (ReadSite, usize)| {
                Some((
                    position,
                    *rewound.get(&(site, function.args(&inst)[position].as_var()?))?,
                ))
            };
            for (position, var) in reads(function, block, &inst)
                .filter_map(replace)
                .collect::<Vec<_>>()
            {
                function.pool.args_mut(&inst)[position] = var.into();
            }
            for arg in function
                .pool
                .args_mut(&inst)
                .iter_mut()
                .filter(|_| inst.op == Op::Phi)
            {
                if let Operand::Block(from) = arg {
                    *from = edge_blocks.get(&(*from, block)).copied().unwrap_or(*from);
                }
            }
        }
    }
}
