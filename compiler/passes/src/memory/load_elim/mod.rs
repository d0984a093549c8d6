//! `load-elim`: redundant load elimination. It replaces a load by the value that was last stored or
//! loaded at its address.
//!
//! ```text
//! if (c) *p = 1; else x = *p;
//! y = *p;                        =>    y = phi 1, x
//! ```
//!
//! From each load, a search walks back through the blocks until every path has met an access that
//! knows the value, and gives up at anything that may change it. Where the paths bring different
//! values, new phis choose. If only a few edges into the load's block lack the value, the load
//! moves to those edges, which is partial redundancy elimination: a loop then loads once what it
//! carries from one iteration to the next.
//!
//! At each join on the way, the witness claims that memory holds the value. Replaced loads become
//! copies, for `copyprop` to remove.

mod search;

use crate::analysis::alias::{Affine, Location, memory_holds};
use crate::ssa::builder::Builder;
use crate::ssa::edit::{self, append, put_on_edge};
use search::{AvailableValue, DependenceSearch, PathBlock, Scan, is_access};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vouch_ir::cfg::{Cfg, Lists};
use vouch_ir::{
    Access, Block, Context, Function, Goal, Inst, Op, Operand, SecondaryMap, Type, Var, Witness,
};

/// On how many edges one load may be repeated.
const MAX_MOVES: usize = 2;

/// Runs `load-elim` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) || !function.insts().any(is_plain_load) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let of_block = |&block: &Block| {
        function.blocks[block]
            .insts
            .iter()
            .map(move |&inst| (block, inst))
    };
    let accesses: Vec<(Block, Inst)> = function
        .layout
        .iter()
        .flat_map(of_block)
        .filter(|it| is_access(&it.1))
        .collect();
    let accesses = Lists::new(function.blocks.len(), &accesses);
    let mut eliminator = LoadEliminator {
        search: DependenceSearch::new(function, &cfg, &accesses, context.globals),
        moves_loads: context.goal == Goal::Speed,
        is_visited: SecondaryMap::new(),
        additions: SecondaryMap::new(),
        on_edges: BTreeMap::new(),
        witness: Witness::default(),
    };
    for &block in cfg.reverse_postorder() {
        eliminator.visit(function, block);
    }
    for (block, Additions { phis, last }) in eliminator.additions.iter_mut() {
        append(function, block, std::mem::take(last));
        function.blocks[block].insts.splice(0..0, phis.drain(..));
    }
    for (edge, insts) in eliminator.on_edges {
        put_on_edge(function, edge, insts);
    }
    eliminator.witness
}

fn is_plain_load(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::Load(Access {
            volatile: false,
            ..
        })
    )
}

/// What a block gains at its start, and before its terminator.
#[derive(Clone, Default)]
struct Additions {
    phis: Vec<Inst>,
    last: Vec<Inst>,
}

struct LoadEliminator<'a> {
    search: DependenceSearch<'a>,
    moves_loads: bool,
    is_visited: SecondaryMap<Block, bool>,
    additions: SecondaryMap<Block, Additions>,
    /// What goes into a new block on each edge.
    on_edges: BTreeMap<(Block, Block), Vec<Inst>>,
    witness: Witness,
}

/// The current load.
struct Load {
    inst: Inst,
    block: Block,
    result: Var,
    ty: Type,
    location: Location,
}

impl LoadEliminator<'_> {
    fn visit(&mut self, function: &mut Function, block: Block) {
        let accesses = &self.search.accesses[block];
        let mut seen = 0;
        let originals = std::mem::take(&mut function.blocks[block].insts);
        let mut insts = Vec::with_capacity(originals.len());
        for inst in originals {
            let value = self.replacement(function, block, inst, &accesses[..seen], &mut insts);
            let copy = |value| {
                function.pool.inst(
                    Op::Copy,
                    &[function.pool.results(&inst)[0]],
                    &[value],
                    inst.loc,
                )
            };
            let kept = value.map_or(inst, copy);
            // An address is only ever put in terms of variables whose definitions the search knows.
            if value.is_none_or(|value| self.search.knows(value)) {
                self.search.aliases.define(function, &kept);
            }
            insts.push(kept);
            seen += usize::from(is_access(&inst));
        }
        function.blocks[block].insts = insts;
        self.is_visited[block] = true;
    }

    fn replacement(
        &mut self,
        function: &mut Function,
        block: Block,
        inst: Inst,
        earlier: &[Inst],
        insts: &mut Vec<Inst>,
    ) -> Option<Operand> {
        let location =
            is_plain_load(&inst).then(|| self.search.aliases.read(function, &inst))??;
        let result = function.results(&inst)[0];
        let load = Load {
            inst,
            block,
            result,
            ty: function.vars[result].ty,
            location,
        };
        self.search.start(load.ty);
        match self.search.scan(function, earlier, location.address) {
            Scan::Found(AvailableValue { value, offset }) => Some(
                Builder {
                    function,
                    insts,
                    loc: inst.loc,
                }
                .slice(value, offset, load.ty),
            ),
            // A witness cannot refer to an `f128`.
            Scan::Untouched if load.ty != Type::F128 && block != function.entry() => {
                self.gather_edges(function, &load, earlier)?;
                Some(self.connect(function, &load))
            }
            Scan::Untouched | Scan::Clobbered => None,
        }
    }

    /// Finds the value on every edge into the load's block, loading it on a few if need be.
    fn gather_edges(
        &mut self,
        function: &mut Function,
        load: &Load,
        earlier: &[Inst],
    ) -> Option<()> {
        let predecessors = self.search.cfg.predecessors(load.block);
        let address = load.location.address;
        let most = if self.moves_loads {
            MAX_MOVES.min(predecessors.len() - 1)
        } else {
            0
        };
        let is_lacking = |&from: &Block| !self.search.follow(function, address, from, load.block);
        let lacking: SmallVec<[Block; 4]> = predecessors
            .iter()
            .copied()
            .filter(is_lacking)
            .take(most + 1)
            .collect();
        let is_barrier = |inst| self.search.aliases.changes_shared_lifetime(function, inst);
        if lacking.len() > most || !lacking.is_empty() && earlier.iter().any(is_barrier) {
            return None;
        }
        let moves: Option<SmallVec<[Affine; 2]>> = lacking
            .iter()
            .map(|&it| self.moved_address(function, load, it))
            .collect();
        for (&from, address) in lacking.iter().zip(moves?) {
            let insts = match self.search.cfg.successors(from) {
                [_] => &mut self.additions[from].last,
                _ => self.on_edges.entry((from, load.block)).or_default(),
            };
            let pointer = self.search.pointer_before(function, &load.inst, load.block);
            let mut builder = Builder {
                function,
                insts,
                loc: load.inst.loc,
            };
            let pointer = pointer.unwrap_or_else(|| builder.address(address));
            let value = builder.compute(load.inst.op, load.ty, &[pointer]);
            self.search.push(PathBlock {
                block: from,
                address,
                available: Some(AvailableValue { value, offset: 0 }),
            });
        }
        Some(())
    }

    /// The load's address on the edge from this predecessor, if moving the load there is
    /// profitable.
    fn moved_address(&self, function: &Function, load: &Load, from: Block) -> Option<Affine> {
        let address =
            self.search
                .phi_translate(function, load.location.address, from, load.block)?;
        // Only a load that leaves a loop is worth a block of its own, or computing an index a
        // second time.
        let leaves_loop = self.search.position(load.block).is_some();
        let is_ready = address.index.is_none()
            || self
                .search
                .pointer_before(function, &load.inst, load.block)
                .is_some();
        let is_cheap = leaves_loop || is_ready && self.search.cfg.successors(from).len() == 1;
        // On a back edge, the load would run as often as before.
        (is_cheap && self.is_visited[from] && self.search.position(from).is_none())
            .then_some(address)
    }

    /// Adds the phis that carry the available values to the load, and returns the value that
    /// arrives.
    fn connect(&mut self, function: &mut Function, load: &Load) -> Operand {
        let cfg = self.search.cfg;
        let path_blocks = &self.search.path_blocks;
        let supplied = |visited: &PathBlock| {
            let AvailableValue { value, offset } = visited.available?;
            let insts = &mut self.additions[visited.block].last;
            Some(
                Builder {
                    function,
                    insts,
                    loc: load.inst.loc,
                }
                .slice(value, offset, load.ty),
            )
        };
        let mut at_ends: SmallVec<[Option<Operand>; 16]> =
            path_blocks.iter().map(supplied).collect();
        let passed = path_blocks
            .iter()
            .filter(|visited| visited.available.is_none())
            .map(|visited| (visited.block, visited.address));
        let joins: SmallVec<[(Block, Affine); 8]> = (passed
            .chain([(load.block, load.location.address)]))
        .filter(|&(block, _)| cfg.predecessors(block).len() > 1)
        .collect();

        let is_one_place = path_blocks
            .iter()
            .all(|visited| visited.address == load.location.address);
        let mut others = at_ends
            .iter()
            .flatten()
            .filter(|&&value| value != load.result.into());
        if let Some(&only) = others.next()
            && others.all(|&value| value == only)
            && is_one_place
        {
            let claims = joins
                .iter()
                .map(|&(block, address)| memory_holds(function, block, only, address));
            self.witness
                .claims
                .extend(claims.filter(|_| self.search.has_passed_writes));
            return only;
        }

        let phis: SmallVec<[Var; 8]> = joins.iter().map(|_| function.add_var(load.ty)).collect();
        let position = |block| {
            self.search
                .position(block)
                .expect("every predecessor is a stop")
        };
        for (&(block, _), &phi) in joins
            .iter()
            .zip(&phis)
            .filter(|(join, _)| join.0 != load.block)
        {
            at_ends[position(block)] = Some(phi.into());
        }
        let at_end = |mut block: Block| loop {
            match at_ends[position(block)] {
                Some(value) => return value,
                None => block = cfg.predecessors(block)[0],
            }
        };
        for (&(block, address), &phi) in joins.iter().zip(&phis) {
            let inputs: Vec<Operand> = cfg
                .predecessors(block)
                .iter()
                .flat_map(|&it| [it.into(), at_end(it)])
                .collect();
            self.additions[block].phis.push(function.pool.inst(
                Op::Phi,
                &[phi],
                &inputs,
                load.inst.loc,
            ));
            self.witness
                .claims
                .push(memory_holds(function, block, phi.into(), address));
        }
        match cfg.predecessors(load.block) {
            &[only] => at_end(only),
            _ => phis[phis.len() - 1].into(),
        }
    }
}
