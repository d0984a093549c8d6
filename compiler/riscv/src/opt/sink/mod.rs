//! `sink`: moves a computation down to the arm of a branch that uses it, so that the other arms do
//! not run it. Then `steps` orders each block so that a variable's old and new values can share a
//! register.
//!
//! An instruction moves down the dominator tree, through blocks with one predecessor, for as long
//! as its new block dominates all its uses. Nothing moves past a call, which its operands would
//! have to survive. A load does not move past a store or an event, and nor does what may raise a
//! floating-point flag.
//!
//! Every variable keeps its value, so the witness is empty.

mod steps;

use smallvec::SmallVec;
use vouch_ir::{Block, Context, Function, Inst, Op, Operand, SecondaryMap, Var, Witness};
use vouch_passes::analysis::WeightedCfg;

/// How many dominators may lie between a definition and its first use.
const MAX_DISTANCE: usize = 12;
/// A move must bring the instruction's runs down to this share.
const MAX_SHARE: f32 = 0.9;

/// Runs `sink` on a function in SSA form that has been through `isel`.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.layout.len() > 1 {
        let cfg = WeightedCfg::new(function);
        Sinker::new(function, &cfg).run(function);
        steps::run(function);
    }
    Witness::default()
}

/// What an instruction may not be moved past.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Barrier {
    #[default]
    None,
    ToLoads,
    ToAll,
}

impl Barrier {
    fn of(op: Op) -> Barrier {
        match op {
            _ if op.is_call() => Barrier::ToAll,
            _ if op.is_event() || matches!(op, Op::RvStore { .. }) => Barrier::ToLoads,
            _ => Barrier::None,
        }
    }

    fn lets_pass(self, function: &Function, inst: &Inst) -> bool {
        match inst.op {
            _ if function.is_pinned(inst) => false,
            Op::Rv(_) if function.may_raise_flag(inst) => self == Barrier::None,
            Op::Rv(_) | Op::Copy => self < Barrier::ToAll,
            Op::RvLoad {
                volatile: false, ..
            } => self == Barrier::None,
            _ => false,
        }
    }
}

struct Sinker<'a> {
    cfg: &'a WeightedCfg,
    /// Each block's place in the preorder of the dominator tree.
    ranks: SecondaryMap<Block, u32>,
    /// The least and the greatest rank at which each variable is used.
    uses: SecondaryMap<Var, Option<(u32, u32)>>,
    barriers: SecondaryMap<Block, Barrier>,
}

impl<'a> Sinker<'a> {
    fn new(function: &Function, cfg: &'a WeightedCfg) -> Sinker<'a> {
        let uses = SecondaryMap::with_capacity(function.vars.len());
        let mut this = Sinker {
            cfg,
            ranks: SecondaryMap::new(),
            uses,
            barriers: SecondaryMap::new(),
        };
        for (&block, rank) in cfg.dominators().preorder().iter().zip(0..) {
            this.ranks[block] = rank;
        }
        for phi in cfg.order().iter().flat_map(|&block| function.phis(block)) {
            for (from, value) in function.pool.phi_inputs(phi) {
                this.note_use(value, from);
            }
        }
        this
    }

    fn note_use(&mut self, value: Operand, block: Block) {
        if let Operand::Var(var) = value {
            let rank = self.ranks[block];
            let (least, greatest) = self.uses[var].unwrap_or((rank, rank));
            self.uses[var] = Some((least.min(rank), greatest.max(rank)));
        }
    }

    /// Goes backwards, so that every use has its final place before its definition is seen.
    fn run(mut self, function: &mut Function) {
        let mut arrivals = SecondaryMap::<Block, Vec<Inst>>::new();
        for &block in self.cfg.order().iter().rev() {
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.reverse();
            insts.retain(|inst| {
                if inst.op == Op::Phi {
                    return true;
                }
                let home = self.destination(function, inst, block);
                for &arg in function.args(inst) {
                    self.note_use(arg, home.unwrap_or(block));
                }
                self.barriers[block] = self.barriers[block].max(Barrier::of(inst.op));
                home.map(|home| arrivals[home].push(*inst)).is_none()
            });
            insts.reverse();
            function.blocks[block].insts = insts;
        }
        for (block, insts) in arrivals.iter().filter(|(_, insts)| !insts.is_empty()) {
            let start = function.phis(block).len();
            function.blocks[block]
                .insts
                .splice(start..start, insts.iter().rev().copied());
        }
    }

    fn destination(&self, function: &Function, inst: &Inst, home: Block) -> Option<Block> {
        let cfg = self.cfg;
        let &[result] = function.results(inst) else {
            return None;
        };
        let (least, greatest) = self.uses[result].filter(|&(least, _)| least > self.ranks[home])?;
        let [first, last] =
            [least, greatest].map(|rank| cfg.dominators().preorder()[rank as usize]);
        let above = std::iter::successors(Some(first), |&block| cfg.dominators().parent(block));
        let path: SmallVec<[Block; MAX_DISTANCE]> = above
            .take(MAX_DISTANCE)
            .take_while(|&block| block != home)
            .collect();
        let mut reached = home;
        for &next in path.iter().rev() {
            let is_open = cfg.predecessors(next) == [reached]
                && self.barriers[reached].lets_pass(function, inst);
            if !is_open || !cfg.dominators().dominates(next, last) {
                break;
            }
            reached = next;
        }
        (cfg.frequency(reached) < MAX_SHARE * cfg.frequency(home)).then_some(reached)
    }
}
