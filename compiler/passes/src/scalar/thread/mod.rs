//! `thread`: jump threading. Where a branch's outcome is known on a short path that leads to it,
//! that path gets copies of its blocks, and the last copy jumps straight to the target.
//!
//! ```text
//! a: jump c                          a: jump yes
//! b: jump c                    =>    b: jump c
//! c: x = phi a: 1, b: y              c: branch y, yes, no
//!    branch x, yes, no
//! ```
//!
//! See Mueller and Whalley, "Avoiding Conditional Branches by Code Replication" (1995). A path goes
//! through a loop's header only to leave the loop, so no loop gains an entry. Paths that differ
//! only in their first edge share their copies, and the witness then claims there what decides the
//! branch.

mod path;

use crate::analysis::evaluate::Evaluator;
use crate::analysis::{FlowGraph, LoopForest, UseDef, is_pure};
use crate::ssa::copier::BlockCopier;
use crate::ssa::edit;
use path::{KnownTarget, Paths, Premises, SwitchCases};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vouch_ir::{Block, Claim, Context, Expr, Function, Goal, Inst, Op, Operand, Witness};

const MAX_BLOCKS: usize = 4;
/// How many instructions one path may copy, when speed is the goal.
const MAX_COPIED: usize = 6;
const MAX_COPIED_FOR_STATE: usize = 12;
/// A very wide phi or switch counts as several, or copying it for each of its edges would be
/// quadratic.
const ARGS_PER_INST: usize = 128;
/// How much searching each instruction of the function pays for, which keeps the pass linear.
const FUEL_PER_INST: usize = 64;

/// A path, listed backwards from the block that branches.
type Blocks = SmallVec<[Block; MAX_BLOCKS + 1]>;

/// One path that is to be copied.
struct Thread {
    blocks: Blocks,
    /// The blocks whose edges into the path will lead to the copy.
    entries: SmallVec<[Block; 2]>,
    /// Where the copy jumps. With none, it keeps its branch.
    target: Option<Block>,
    claim: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq)]
enum Threading {
    Branches,
    States,
}

/// Runs `thread` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    thread(function, context, Threading::Branches)
}

/// `thread-states`: sends each transition of a state machine around its loop and past the switch.
/// That leaves an irreducible cycle, so it runs after the passes on loops.
pub fn run_on_states(function: &mut Function, context: &Context) -> Witness {
    let has_switch = function
        .layout
        .iter()
        .any(|&block| function.terminator(block).op == Op::Switch);
    if has_switch {
        thread(function, context, Threading::States)
    } else {
        Witness::default()
    }
}

fn thread(function: &mut Function, context: &Context, threading: Threading) -> Witness {
    if !edit::is_generic_ssa(function) || function.layout.len() < 4 {
        return Witness::default();
    }
    let (threads, mut claims) = find_threads(function, context, threading);
    if threads.is_empty() {
        return Witness::default();
    }
    // Every copy is made before any edge moves, so each is a copy of the old code.
    let mut copier = BlockCopier::default();
    let mut detours: FxHashMap<(Block, Block), Block> = FxHashMap::default();
    for Thread {
        blocks,
        entries,
        target,
        claim,
    } in threads
    {
        let copies: Blocks = blocks
            .iter()
            .map(|&block| copier.copy(function, block))
            .collect();
        for step in 1..copies.len() {
            edit::redirect(function, copies[step], blocks[step - 1], copies[step - 1]);
        }
        if let Some(target) = target {
            edit::end_with_jump(function, copies[0], target);
        }
        let first = blocks[blocks.len() - 1];
        let block = copies[copies.len() - 1];
        detours.extend(entries.into_iter().map(|entry| ((entry, first), block)));
        claims.extend(claim.map(|condition| Claim { block, condition }));
    }
    for block in function.layout.clone() {
        edit::retarget(function, block, |next| {
            detours.get(&(block, next)).copied().unwrap_or(next)
        });
    }
    Witness {
        claims,
        ..copier.finish(function, context)
    }
}

fn find_threads(
    function: &Function,
    context: &Context,
    threading: Threading,
) -> (Vec<Thread>, Vec<Claim>) {
    let FlowGraph {
        cfg,
        dominators,
        forest,
    } = FlowGraph::new(function);
    let use_def = UseDef::new(function);
    let evaluator = Evaluator::new(function, context.globals);
    let cases = SwitchCases::new(function, &cfg, &dominators);
    let mut finder = ThreadFinder {
        paths: Paths {
            function,
            cfg: &cfg,
            dominators: &dominators,
            use_def: &use_def,
            evaluator,
            cases: &cases,
        },
        forest,
        threading,
        threads: Vec::new(),
        shared: FxHashMap::default(),
        taken: FxHashSet::default(),
        copied: FxHashSet::default(),
        pinned: FxHashSet::default(),
        tested_edges: Vec::new(),
        fuel: FUEL_PER_INST * function.inst_count(),
    };
    let allowance = match (context.goal, threading) {
        (Goal::Speed, Threading::Branches) => MAX_COPIED,
        (Goal::Speed, Threading::States) => MAX_COPIED_FOR_STATE,
        _ => 0,
    };
    for &block in cfg.reverse_postorder() {
        let op = function.terminator(block).op;
        if op == Op::Switch || (op, threading) == (Op::Branch, Threading::Branches) {
            finder.extend(
                &mut Blocks::from_slice(&[block]),
                allowance + finder.cost_of_test(block),
            );
        }
    }
    let threads = finder.threads;
    let copied = finder.copied;
    let mut tested_edges = finder.tested_edges;
    tested_edges.retain(|edge| copied.contains(&edge.0));
    tested_edges.sort_unstable();
    tested_edges.dedup();
    let claim = |(from, block)| {
        Some(Claim {
            block,
            condition: finder.paths.test_on_edge(from, block)?.claim(),
        })
    };
    (
        threads,
        tested_edges.into_iter().filter_map(claim).collect(),
    )
}

struct ThreadFinder<'a> {
    paths: Paths<'a>,
    forest: LoopForest,
    threading: Threading,
    threads: Vec<Thread>,
    /// The places in `threads` of those that more entries may join.
    shared: FxHashMap<(Blocks, KnownTarget), usize>,
    /// The edges that threads start from.
    taken: FxHashSet<(Block, Block)>,
    copied: FxHashSet<Block>,
    /// The blocks that the known targets depend on, which must not be copied.
    pinned: FxHashSet<Block>,
    tested_edges: Vec<(Block, Block)>,
    fuel: usize,
}

impl ThreadFinder<'_> {
    /// The instructions that a copy of the block does without, once its branch is gone.
    fn cost_of_test(&self, block: Block) -> usize {
        let Paths {
            function, use_def, ..
        } = self.paths;
        let operation = |value: Operand| {
            use_def
                .operation(function, value)
                .filter(|&(op, _)| is_pure(op) && use_def.block(value) == Some(block))
        };
        let test = operation(function.args(&function.terminator(block))[0]);
        1 + std::iter::successors(test, |(_, args)| {
            args.iter().find_map(|&arg| operation(arg))
        })
        .take(2)
        .count()
    }

    /// What is left of the allowance once the block is copied.
    fn pay_for(&self, block: Block, allowance: usize) -> Option<usize> {
        let function = self.paths.function;
        let cost = |inst: &Inst| match inst.op {
            Op::Phi | Op::Copy | Op::Jump | Op::LifetimeStart | Op::LifetimeEnd => 0,
            Op::Call(_) | Op::MemCopy { .. } | Op::MemSet { .. } => 1 + function.args(inst).len(),
            _ => 1,
        };
        let left = function.blocks[block]
            .insts
            .iter()
            .try_fold(allowance, |left, inst| {
                left.checked_sub(cost(inst) + function.args(inst).len() / ARGS_PER_INST)
            })?;
        BlockCopier::can_copy(function, block).then_some(left)
    }

    /// Tries each edge into the last of the blocks, and goes further up where that decides nothing.
    fn extend(&mut self, blocks: &mut Blocks, allowance: usize) {
        let first = blocks[blocks.len() - 1];
        let Paths { function, cfg, .. } = &self.paths;
        let function = *function;
        let entries = cfg.predecessors(first);
        let is_open = self.fuel > 0 && self.paths.may_be_decided(blocks);
        let Some(allowance) = is_open.then(|| self.pay_for(first, allowance)).flatten() else {
            return;
        };
        let headed = self.forest.headed_by(first);
        for &entry in entries {
            self.fuel = self
                .fuel
                .saturating_sub(4 + entries.len() / 16 + function.phis(first).len() / 16);
            let enters_loop = self.threading == Threading::Branches
                && headed.is_some_and(|headed| !self.forest.contains(headed, entry));
            let is_free = !blocks.contains(&entry) && !self.taken.contains(&(entry, first));
            if self.fuel == 0 || enters_loop || !is_free || !self.paths.cfg.is_reachable(entry) {
                continue;
            }
            blocks.push(entry);
            let (known_target, premises) = (entries.len() > 1)
                .then(|| self.paths.known_target(blocks))
                .flatten()
                .unzip();
            let is_decided_at_start = premises
                .as_ref()
                .is_some_and(|premises| !premises.has_later_test);
            let copied = &blocks[..blocks.len() - 1];
            if known_target.is_some() || self.brings_comparison(blocks) {
                if self.keeps_loops(copied, known_target.map(|known_target| known_target.target))
                    && self.reserve(copied, premises.unwrap_or_default())
                {
                    self.taken.insert((entry, first));
                    self.add(
                        Blocks::from_slice(copied),
                        entry,
                        known_target,
                        is_decided_at_start,
                    );
                }
            } else if blocks.len() <= MAX_BLOCKS && function.terminator(entry).op != Op::Switch {
                self.extend(blocks, allowance);
            }
            blocks.pop();
        }
    }

    /// Reserves the blocks for copying, unless that would spoil a proof.
    ///
    /// Where a block and its copy meet again, the validator forgets what each had established. So a
    /// block that a known target depends on is not copied, and a test that one depends on is
    /// claimed if its branch is copied.
    fn reserve(&mut self, blocks: &[Block], premises: Premises) -> bool {
        let pinned = || {
            premises
                .blocks
                .iter()
                .copied()
                .chain(premises.edges.iter().map(|edge| edge.1))
        };
        let is_free = blocks.iter().all(|block| !self.pinned.contains(block))
            && pinned().all(|block| !self.copied.contains(&block) && !blocks.contains(&block));
        if is_free {
            self.copied.extend(blocks);
            self.pinned.extend(pinned());
            self.tested_edges.extend(&premises.edges);
        }
        is_free
    }

    fn add(
        &mut self,
        blocks: Blocks,
        entry: Block,
        known_target: Option<KnownTarget>,
        is_decided_at_start: bool,
    ) {
        if let Some(known_target) = known_target.filter(|_| is_decided_at_start) {
            let number = *self
                .shared
                .entry((blocks.clone(), known_target))
                .or_insert(self.threads.len());
            if let Some(thread) = self.threads.get_mut(number)
                && let Some(claim) = self.paths.claim(&blocks, known_target)
            {
                thread.entries.push(entry);
                thread.claim = Some(claim);
                return;
            }
        }
        let target = known_target.map(|known_target| known_target.target);
        self.threads.push(Thread {
            blocks,
            entries: SmallVec::from_slice(&[entry]),
            target,
            claim: None,
        });
    }

    /// Whether the copies leave every loop with one entry: below a copy of a header, no edge may
    /// lead back into the middle of its loop.
    fn keeps_loops(&self, blocks: &[Block], target: Option<Block>) -> bool {
        self.threading == Threading::States
            || blocks.iter().enumerate().all(|(step, &block)| {
                self.forest.headed_by(block).is_none_or(|headed| {
                    let leaves = |next: Block| !self.forest.contains(headed, next);
                    let has_no_side_way = |step: usize| {
                        self.paths
                            .cfg
                            .successors(blocks[step])
                            .iter()
                            .all(|&next| next == blocks[step - 1] || leaves(next))
                    };
                    target.is_some_and(leaves) && (1..=step).all(has_no_side_way)
                })
            })
    }

    /// Whether the block only branches on a phi, to which this edge brings a comparison. In a copy,
    /// the comparison and the branch become one instruction.
    fn brings_comparison(&self, blocks: &[Block]) -> bool {
        let Paths {
            function,
            use_def,
            cfg,
            ..
        } = self.paths;
        let &[block, entry] = blocks else {
            return false;
        };
        let [phi, branch] = &function.blocks[block].insts[..] else {
            return false;
        };
        let is_comparison = |value| {
            matches!(
                use_def.operation(function, value),
                Some((Op::Compare(_), _))
            )
        };
        (phi.op, branch.op) == (Op::Phi, Op::Branch)
            && function.args(branch)[0] == function.results(phi)[0].into()
            && (
                cfg.successors(entry).len(),
                cfg.predecessors(block).len().min(2),
            ) == (1, 2)
            && function
                .pool
                .phi_inputs(phi)
                .any(|(from, value)| from == entry && is_comparison(value))
    }
}
