//! `sink`: moves a computation down to the side of a branch that uses it, and a loop variable's step down past the last
//! read of its old value, so that the two can share a register.
//!
//! Nothing moves past a call, which its operands would have to survive, nor a load past a store or an event. The input
//! is in SSA form, and every value stays what it was, so the witness is empty.

use crate::flow::Flow;
use smallvec::SmallVec;
use vouch_ir::{Block, Context, Function, Inst, Op, Operand, SecondaryMap, Var, Witness};

/// How many dominators may lie between a definition and its first use.
const MAX_DISTANCE: usize = 12;
/// A move must bring the instruction's runs down to this share.
const MAX_SHARE: f32 = 0.9;

pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.layout.len() > 1 {
        let flow = Flow::new(function);
        Sinker::new(function, &flow).run(function);
        delay_steps(function);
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
            _ if crate::is_call(op) => Barrier::ToAll,
            _ if op.is_event() || matches!(op, Op::RvStore { .. }) => Barrier::ToLoads,
            _ => Barrier::None,
        }
    }

    fn lets_pass(self, op: Op) -> bool {
        match op {
            Op::Rv(_) | Op::Copy => self < Barrier::ToAll,
            Op::RvLoad { volatile: false, .. } => self == Barrier::None,
            _ => false,
        }
    }
}

struct Sinker<'a> {
    flow: &'a Flow,
    /// Each block's place in the preorder of the dominator tree.
    ranks: SecondaryMap<Block, u32>,
    /// The least and the greatest rank at which each variable is used.
    uses: SecondaryMap<Var, Option<(u32, u32)>>,
    barriers: SecondaryMap<Block, Barrier>,
}

impl<'a> Sinker<'a> {
    fn new(function: &Function, flow: &'a Flow) -> Sinker<'a> {
        let uses = SecondaryMap::with_capacity(function.vars.len());
        let mut this = Sinker { flow, ranks: SecondaryMap::new(), uses, barriers: SecondaryMap::new() };
        flow.dominators.preorder().iter().zip(0..).for_each(|(&block, rank)| this.ranks[block] = rank);
        for phi in flow.order().iter().flat_map(|&block| function.phis(block)) {
            function.pool.phi_inputs(phi).for_each(|(from, value)| this.note_use(value, from));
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
        for &block in self.flow.order().iter().rev() {
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.reverse();
            insts.retain(|inst| {
                if inst.op == Op::Phi {
                    return true;
                }
                let home = self.destination(function, inst, block);
                function.args(inst).iter().for_each(|&arg| self.note_use(arg, home.unwrap_or(block)));
                self.barriers[block] = self.barriers[block].max(Barrier::of(inst.op));
                home.map(|home| arrivals[home].push(*inst)).is_none()
            });
            insts.reverse();
            function.blocks[block].insts = insts;
        }
        for (block, insts) in arrivals.iter().filter(|(_, insts)| !insts.is_empty()) {
            let start = function.phis(block).len();
            function.blocks[block].insts.splice(start..start, insts.iter().rev().copied());
        }
    }

    fn destination(&self, function: &Function, inst: &Inst, home: Block) -> Option<Block> {
        let (flow, &[result]) = (self.flow, function.results(inst)) else { return None };
        let (least, greatest) = self.uses[result].filter(|&(least, _)| least > self.ranks[home])?;
        let [first, last] = [least, greatest].map(|rank| flow.dominators.preorder()[rank as usize]);
        let above = std::iter::successors(Some(first), |&block| flow.dominators.parent(block));
        let path: SmallVec<[Block; MAX_DISTANCE]> =
            above.take(MAX_DISTANCE).take_while(|&block| block != home).collect();
        let mut reached = home;
        for &next in path.iter().rev() {
            let is_open = flow.predecessors(next) == [reached] && self.barriers[reached].lets_pass(inst.op);
            if !is_open || !flow.dominators.dominates(next, last) {
                break;
            }
            reached = next;
        }
        (flow.frequency(reached) < MAX_SHARE * flow.frequency(home)).then_some(reached)
    }
}

fn delay_steps(function: &mut Function) {
    // The phi that each variable is an input of.
    let mut feeds = SecondaryMap::<Var, Option<Var>>::new();
    for phi in function.layout.iter().flat_map(|&block| function.phis(block)) {
        let inputs = function.pool.phi_inputs(phi).filter_map(|(_, value)| value.as_var());
        inputs.for_each(|input| feeds[input] = Some(function.results(phi)[0]));
    }
    // The first and the last instruction of the block that read each variable.
    let mut reads = SecondaryMap::<Var, Option<(Block, usize, usize)>>::new();
    for block in function.layout.clone() {
        let insts = &function.blocks[block].insts;
        let old_value = |inst: &Inst| {
            let old = matches!(inst.op, Op::Rv(_)).then(|| feeds[function.results(inst)[0]])??;
            function.args(inst).contains(&old.into()).then_some(old)
        };
        if insts.iter().all(|inst| old_value(inst).is_none()) {
            continue;
        }
        for (index, inst) in insts.iter().enumerate().filter(|(_, inst)| inst.op != Op::Phi) {
            for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
                let first = reads[var].filter(|read| read.0 == block).map_or(index, |read| read.1);
                reads[var] = Some((block, first, index));
            }
        }
        let read = |var: Var| reads[var].filter(|read| read.0 == block);
        let place = |(index, inst): (usize, &Inst)| {
            let delayed = old_value(inst).and_then(|old| {
                let needed = read(function.results(inst)[0]).map_or(insts.len() - 1, |(_, first, _)| first);
                read(old).map(|(_, _, last)| last).filter(|&last| index < last && last < needed)
            });
            (delayed.map_or((index, false), |last| (last, true)), *inst)
        };
        let mut placed: Vec<((usize, bool), Inst)> = insts.iter().enumerate().map(place).collect();
        placed.sort_by_key(|&(place, _)| place);
        function.blocks[block].insts = placed.into_iter().map(|(_, inst)| inst).collect();
    }
}
