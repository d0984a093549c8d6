//! Where each web is at each position, and the moves that take it from one place to the next.
//!
//! A web's spill word holds its value everywhere but in a *dirty* interval. An interval that writes
//! the web has a choice: it stores after each write and stays clean, or it is dirty and stores on
//! each way out. It takes whichever runs less often.

use super::Webs;
use super::assign::{IntervalId, Intervals};
use super::position::{self, Pos, Positions, STEP, Segment, WRITE, step_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::{Block, Function, Home, Operand, SecondaryMap, Type, Var, VarData};
use vouch_passes::analysis::WeightedCfg;

/// Where moves go. Those at one point are parallel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MovePoint {
    /// Before the step that starts at this position, or after those moves if it is one more. At a
    /// label, it is the start of the block.
    Before(Pos),
    /// On an edge into a block that has other predecessors.
    Edge { to: Block, from: Block },
}

#[derive(Clone, Copy)]
pub struct Move {
    pub point: MovePoint,
    /// The web that `to` is a place of.
    pub web: Var,
    pub to: Var,
    pub from: Operand,
}

/// A value passes into an interval of `web`, or into its spill word.
struct Transfer {
    point: MovePoint,
    weight: f32,
    web: Var,
    into: Option<IntervalId>,
    /// A constant, or a web and the interval that it leaves.
    value: Operand,
    out_of: Option<IntervalId>,
}

pub struct Placement<'a> {
    webs: &'a Webs,
    intervals: &'a Intervals,
    /// For each web, what is in registers, in order.
    held: SecondaryMap<Var, SmallVec<[(Segment, IntervalId); 1]>>,
    /// The spill word of each web that has one.
    words: FxHashMap<Var, Var>,
    dirty: SecondaryMap<IntervalId, bool>,
    /// The webs that are in more than one place.
    split: Vec<Var>,
}

impl<'a> Placement<'a> {
    pub fn new(function: &mut Function, webs: &'a Webs, intervals: &'a Intervals) -> Placement<'a> {
        let mut held = SecondaryMap::<Var, SmallVec<_>>::with_capacity(webs.webs.len());
        for (id, interval) in intervals
            .iter()
            .filter(|(_, interval)| interval.reg.is_some())
        {
            held[interval.web].extend(interval.segments.iter().map(|&segment| (segment, id)));
        }
        let mut words = FxHashMap::default();
        let mut split = Vec::new();
        for (name, web) in webs.webs.iter().filter(|(_, web)| !web.segments.is_empty()) {
            let held: &mut [(Segment, IntervalId)] = &mut held[name];
            held.sort_unstable();
            let spills = held
                .iter()
                .map(|(segment, _)| segment.end - segment.start)
                .sum::<u32>()
                < position::length(&web.segments);
            if spills && web.remat.is_none() {
                let ty = if web.is_float { Type::F64 } else { Type::I64 };
                words.insert(
                    name,
                    function.vars.push(VarData {
                        ty,
                        home: Home::Spill,
                        name: function.vars[name].name,
                    }),
                );
            }
            if spills || held.iter().any(|&(_, interval)| interval != held[0].1) {
                split.push(name);
            }
        }
        Placement {
            webs,
            intervals,
            held,
            words,
            dirty: SecondaryMap::new(),
            split,
        }
    }

    fn interval_at(&self, var: Var, pos: Pos) -> Option<IntervalId> {
        let held = &self.held[self.webs.name(var)];
        held.get(held.partition_point(|(segment, _)| segment.end <= pos))
            .filter(|(segment, _)| segment.start <= pos)
            .map(|held| held.1)
    }

    fn register(&self, interval: Option<IntervalId>) -> Option<Var> {
        Some(self.intervals[interval?].reg?.var())
    }

    fn word(&self, var: Var) -> Option<Var> {
        self.words.get(&self.webs.name(var)).copied()
    }

    fn place_of(&self, value: Operand, interval: Option<IntervalId>) -> Operand {
        let Operand::Var(var) = value else {
            return value;
        };
        let place = self
            .register(interval)
            .or_else(|| self.word(var))
            .map(Operand::Var);
        place
            .or(self.webs[var].remat)
            .expect("a live web has a place")
    }

    /// The constant or incoming word that always has the variable's value, if there is one.
    pub fn remat(&self, var: Var) -> Option<Operand> {
        self.webs[var].remat
    }

    /// Where the step at `pos` finds the value.
    pub fn read(&self, value: Operand, pos: Pos) -> Operand {
        self.place_of(
            value,
            value.as_var().and_then(|var| self.interval_at(var, pos)),
        )
    }

    /// Where the step at `pos` puts the variable, if anything needs it.
    pub fn written(&self, var: Var, pos: Pos) -> Option<Var> {
        self.register(self.interval_at(var, pos + WRITE))
            .or_else(|| self.word(var))
    }

    /// All the moves, in order of their points. With `write_once` no interval is dirty, so each
    /// spill word is written only at its definition.
    pub fn connect(
        &mut self,
        function: &Function,
        cfg: &WeightedCfg,
        positions: &Positions,
        write_once: bool,
    ) -> Vec<Move> {
        let mut transfers = Vec::new();
        self.through_phis(function, cfg, positions, &mut transfers);
        for &web in &self.split {
            self.within_blocks(cfg, positions, web, &mut transfers);
            self.across_edges(function, cfg, positions, web, &mut transfers);
        }
        let mut moves = self.choose_stores(positions, &transfers, write_once);
        for &Transfer {
            point,
            web,
            into,
            value,
            out_of,
            ..
        } in &transfers
        {
            let from = self.place_of(value, out_of);
            let is_clean = |interval: Option<IntervalId>| {
                interval.is_none_or(|interval| !self.dirty[interval])
            };
            let is_stored = value == web.into() && is_clean(out_of);
            let word = self.word(web).filter(|_| is_clean(into) && !is_stored);
            let places = self.register(into).into_iter().chain(word);
            moves.extend(places.filter(|&to| from != to.into()).map(|to| Move {
                point,
                web,
                to,
                from,
            }));
        }
        moves.sort_unstable_by_key(|each| (each.point, each.to));
        moves
    }

    /// Decides which intervals are dirty, and gives the stores that keep the others clean.
    fn choose_stores(
        &mut self,
        positions: &Positions,
        transfers: &[Transfer],
        write_once: bool,
    ) -> Vec<Move> {
        let mut exits = SecondaryMap::<IntervalId, f32>::new();
        for transfer in transfers
            .iter()
            .filter(|transfer| transfer.value == transfer.web.into())
        {
            if let Some(interval) = transfer.out_of {
                exits[interval] += transfer.weight;
            }
        }
        let mut stores = Vec::new();
        for (id, interval) in self.intervals {
            let (Some(reg), Some(word)) = (interval.reg, self.word(interval.web)) else {
                continue;
            };
            let writes = || {
                interval
                    .occurrences
                    .iter()
                    .filter(|occurrence| occurrence.defines)
            };
            self.dirty[id] =
                !write_once && exits[id] < writes().map(|occurrence| occurrence.weight).sum();
            if !self.dirty[id] {
                // A phi's stores are on its edges. The entry's label defines the parameters.
                let by_instruction = writes().filter(|occurrence| {
                    occurrence.pos < STEP || !positions.is_label(occurrence.pos)
                });
                let after = by_instruction
                    .map(|occurrence| MovePoint::Before(step_of(occurrence.pos) + STEP));
                stores.extend(after.map(|point| Move {
                    point,
                    web: interval.web,
                    to: word,
                    from: reg.var().into(),
                }));
            }
        }
        stores
    }

    /// The transfer of a value on an edge, unless it stays where it is.
    fn on_edge(
        &self,
        cfg: &WeightedCfg,
        positions: &Positions,
        edge: [Block; 2],
        web: Var,
        value: Operand,
    ) -> Option<Transfer> {
        let [from, to] = edge;
        let label = positions.extent(to).start;
        let into = self.interval_at(web, label + WRITE);
        let out_of = value
            .as_var()
            .and_then(|var| self.interval_at(var, positions.extent(from).end - 1));
        let point = if cfg.predecessors(to).len() == 1 {
            MovePoint::Before(label)
        } else {
            MovePoint::Edge { to, from }
        };
        let weight = cfg.frequency(from).min(cfg.frequency(to));
        (value != web.into() || into != out_of).then_some(Transfer {
            point,
            weight,
            web,
            into,
            value,
            out_of,
        })
    }

    fn through_phis(
        &self,
        function: &Function,
        cfg: &WeightedCfg,
        positions: &Positions,
        transfers: &mut Vec<Transfer>,
    ) {
        for &to in cfg.order() {
            for phi in function.phis(to) {
                let web = self.webs.name(function.results(phi)[0]);
                for (from, value) in function
                    .pool
                    .phi_inputs(phi)
                    .filter(|&(from, _)| cfg.is_reachable(from))
                {
                    let value = value
                        .as_var()
                        .map_or(value, |var| self.webs.name(var).into());
                    transfers.extend(self.on_edge(cfg, positions, [from, to], web, value));
                }
            }
        }
    }

    fn within_blocks(
        &self,
        cfg: &WeightedCfg,
        positions: &Positions,
        web: Var,
        transfers: &mut Vec<Transfer>,
    ) {
        let live = &self.webs[web].segments;
        let mut cuts: Vec<Pos> = self.held[web]
            .iter()
            .flat_map(|(segment, _)| [segment.start, segment.end])
            .collect();
        cuts.dedup();
        for cut in cuts {
            if position::covers(live, cut)
                && !positions.is_label(cut)
                && position::covers(live, cut - 1)
            {
                let out_of = self.interval_at(web, cut - 1);
                let into = self.interval_at(web, cut);
                let point = MovePoint::Before(cut);
                let weight = cfg.frequency(positions.block_at(cut));
                transfers.push(Transfer {
                    point,
                    weight,
                    web,
                    into,
                    value: web.into(),
                    out_of,
                });
            }
        }
    }

    /// Only an edge with a register at one end can need a move.
    fn across_edges(
        &self,
        function: &Function,
        cfg: &WeightedCfg,
        positions: &Positions,
        web: Var,
        out: &mut Vec<Transfer>,
    ) {
        let mut edges = Vec::new();
        for (block, segment) in self.held[web]
            .iter()
            .flat_map(|&(segment, _)| positions.by_block(segment))
        {
            if segment.start == positions.extent(block).start {
                edges.extend(cfg.predecessors(block).iter().map(|&from| [from, block]));
            }
            if segment.end == positions.extent(block).end {
                let leaves_registers = |&to: &Block| {
                    let label = positions.extent(to).start;
                    self.interval_at(web, label).is_none()
                        && position::covers(&self.webs[web].segments, label)
                };
                edges.extend(
                    function
                        .successors(block)
                        .filter(leaves_registers)
                        .map(|to| [block, to]),
                );
            }
        }
        edges.sort_unstable();
        edges.dedup();
        out.extend(
            edges
                .into_iter()
                .filter_map(|edge| self.on_edge(cfg, positions, edge, web, web.into())),
        );
    }
}
