//! Which variable each move carries, for the function's [trail](vouch_ir::Trail).
//!
//! A move is made for a web, whose variables are never live together. So the variable is the one
//! that is live where the move is.

use super::moves::{Move, MovePoint};
use super::position::{Pos, Positions, Segment, WRITE};
use super::{Web, Webs};
use rustc_hash::FxHashMap;
use vouch_ir::{Block, Function, Inst, Operand, PrimaryMap, Var};
use vouch_passes::analysis::WeightedCfg;

/// The values that the two ends of a copy hold.
#[derive(Clone, Copy, Default)]
pub struct Labels {
    pub to: Option<Operand>,
    pub from: Option<Operand>,
}

impl Labels {
    /// For a copy that only takes a value to another place.
    pub fn both(value: Operand) -> Labels {
        Labels {
            to: Some(value),
            from: Some(value),
        }
    }
}

/// What is needed to label moves. It is made only for a function that keeps a trail.
pub struct Labeller<'a> {
    cfg: &'a WeightedCfg,
    positions: &'a Positions,
    /// For each web, where each of its variables is live, in order.
    members: FxHashMap<Var, Vec<(Segment, Var)>>,
    /// The block and the instruction of each phi's variable.
    phis: FxHashMap<Var, (Block, Inst)>,
}

impl<'a> Labeller<'a> {
    /// `separate` has the webs as they were before coalescing, one for each variable.
    pub fn new(
        function: &Function,
        cfg: &'a WeightedCfg,
        positions: &'a Positions,
        separate: &PrimaryMap<Var, Web>,
        webs: &Webs,
    ) -> Labeller<'a> {
        let mut members: FxHashMap<Var, Vec<_>> = FxHashMap::default();
        for (var, web) in separate {
            let segments = web.segments.iter().map(|&segment| (segment, var));
            members.entry(webs.name(var)).or_default().extend(segments);
        }
        for segments in members.values_mut() {
            segments.sort_unstable();
        }
        let mut phis = FxHashMap::default();
        for &block in cfg.order() {
            for phi in function.phis(block) {
                phis.insert(function.results(phi)[0], (block, *phi));
            }
        }
        Labeller {
            cfg,
            positions,
            members,
            phis,
        }
    }

    fn live_at(&self, web: Var, pos: Pos) -> Option<Var> {
        let members = self.members.get(&web)?;
        let next = members.partition_point(|(segment, _)| segment.end <= pos);
        let &(segment, var) = members.get(next)?;
        (segment.start <= pos).then_some(var)
    }

    /// The variable of the web that is live once the block's phis have run.
    fn live_after_phis(&self, web: Var, block: Block) -> Option<Var> {
        self.live_at(web, self.positions.extent(block).start + WRITE)
    }

    /// The block's phi for a variable of the web, if it has one.
    fn phi(&self, web: Var, block: Block) -> Option<Inst> {
        let &(home, phi) = self.phis.get(&self.live_after_phis(web, block)?)?;
        (home == block).then_some(phi)
    }

    /// The block that the move enters, unless it lies within one.
    fn entered(&self, each: &Move) -> Option<Block> {
        match each.point {
            MovePoint::Edge { to, .. } => Some(to),
            MovePoint::Before(pos) => {
                let block = self.positions.block_at(pos);
                (self.positions.extent(block).start == pos).then_some(block)
            }
        }
    }

    /// The phi that the move stands for on one edge, if there is one.
    pub fn phi_of(&self, each: &Move) -> Option<Inst> {
        self.phi(each.web, self.entered(each)?)
    }

    /// What the web holds on each side of an edge.
    pub fn on_edge(&self, function: &Function, web: Var, from: Block, to: Block) -> Labels {
        let value = self.live_after_phis(web, to).map(Operand::Var);
        let input = self.phi(web, to).map(|phi| function.phi_input(&phi, from));
        Labels {
            to: value,
            from: input.or(value),
        }
    }

    /// What the move's two ends hold.
    pub fn of_move(&self, function: &Function, each: &Move) -> Labels {
        match (each.point, self.entered(each)) {
            (MovePoint::Edge { to, from }, _) => self.on_edge(function, each.web, from, to),
            (MovePoint::Before(_), Some(to)) => {
                self.on_edge(function, each.web, self.cfg.predecessors(to)[0], to)
            }
            (MovePoint::Before(pos), None) => self
                .live_at(each.web, pos - 1)
                .map_or_else(Labels::default, |var| Labels::both(var.into())),
        }
    }
}
