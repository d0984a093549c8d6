//! Finds the occurrences and the live segments of each variable.
//!
//! In SSA form a variable is live on the paths that lead back from its uses to its one definition.
//! Walking those takes work in proportion to the answer.

use super::position::{self, Pos, Positions, STEP, Segment, WRITE};
use super::roles::{Role, Roles};
use super::{Hint, Occurrence, Web, Webs};
use vouch_ir::{
    AbiLocation, Block, Function, Home, Inst, Op, Operand, PrimaryMap, SecondaryMap, Type, Var,
    VarData,
};
use vouch_passes::analysis::WeightedCfg;

/// One web for each variable. Adds the stack variables of incoming parameters to the function.
pub fn analyse(function: &mut Function, cfg: &WeightedCfg, positions: &Positions) -> Webs {
    let web = |data: &VarData| Web {
        is_float: data.ty == Type::F64,
        ..Web::default()
    };
    let mut finder = OccurrenceFinder {
        webs: function.vars.values().map(web).collect(),
        definitions: SecondaryMap::new(),
    };
    finder.params(function);
    let mut roles = Roles::default();
    for &block in cfg.order() {
        let label = positions.extent(block).start;
        let phis = function.phis(block);
        for phi in phis {
            finder.phi(function, cfg, positions, phi, label);
        }
        for (inst, index) in function.blocks[block].insts[phis.len()..].iter().zip(1..) {
            roles.set(function, inst);
            finder.inst(
                function,
                inst,
                &roles,
                label + index * STEP,
                cfg.frequency(block),
            );
        }
    }
    let OccurrenceFinder {
        mut webs,
        definitions,
    } = finder;
    let mut walk = SegmentFinder {
        cfg,
        positions,
        ends: SecondaryMap::new(),
        visited: Vec::new(),
        pending: Vec::new(),
    };
    // A value that nothing reads needs no place, unless an instruction must write it somewhere.
    let needs_place = |web: &Web| {
        web.occurrences
            .iter()
            .any(|occurrence| !occurrence.defines || occurrence.needs_register)
    };
    for (var, web) in webs.iter_mut().filter(|(_, web)| needs_place(web)) {
        web.occurrences.sort_by_key(|occurrence| occurrence.pos);
        walk.find_segments(web, definitions[var]);
    }
    Webs {
        names: webs.keys().collect(),
        webs,
    }
}

struct OccurrenceFinder {
    webs: PrimaryMap<Var, Web>,
    definitions: SecondaryMap<Var, Pos>,
}

impl OccurrenceFinder {
    fn params(&mut self, function: &mut Function) {
        for (&param, place) in function
            .params
            .iter()
            .zip(function.signature.param_locations().0)
        {
            self.definitions[param] = WRITE;
            match place {
                AbiLocation::Reg(reg) => {
                    self.occurrence(param, WRITE, 1.0, true, Role::Anywhere, Hint::Reg(reg));
                }
                AbiLocation::Stack(offset) => {
                    let word = function.vars.push(VarData {
                        home: Home::Incoming(offset),
                        ..function.vars[param]
                    });
                    self.webs[param].remat = Some(word.into());
                }
            }
        }
    }

    /// A phi is a move on each edge, which reads as the predecessor ends.
    fn phi(
        &mut self,
        function: &Function,
        cfg: &WeightedCfg,
        positions: &Positions,
        phi: &Inst,
        label: Pos,
    ) {
        let result = function.results(phi)[0];
        self.definitions[result] = label + WRITE;
        for (predecessor, value) in function
            .pool
            .phi_inputs(phi)
            .filter(|&(block, _)| cfg.is_reachable(block))
        {
            let weight = cfg.frequency(predecessor);
            let end = positions.extent(predecessor).end;
            let partner = value.as_var().map_or(Hint::None, Hint::Partner);
            self.occurrence(result, label + WRITE, weight, true, Role::Anywhere, partner);
            if let Operand::Var(input) = value {
                self.occurrence(
                    input,
                    end - 1,
                    weight,
                    false,
                    Role::Anywhere,
                    Hint::Partner(result),
                );
            }
        }
    }

    fn inst(&mut self, function: &Function, inst: &Inst, roles: &Roles, pos: Pos, weight: f32) {
        let results = function.results(inst);
        let args = function.args(inst);
        let hint = |role, index, other: Option<Var>| match (role, other) {
            (Role::Placed(AbiLocation::Reg(reg)), _) => Hint::Reg(reg),
            (Role::Anywhere, Some(other)) => Hint::Partner(other),
            (Role::Register, Some(other)) if index == 0 && matches!(inst.op, Op::Rv(_)) => {
                Hint::Neighbour(other)
            }
            _ => Hint::None,
        };
        for (index, (arg, &role)) in args.iter().zip(&roles.args).enumerate() {
            if let Operand::Var(var) = *arg {
                self.occurrence(
                    var,
                    pos,
                    weight,
                    false,
                    role,
                    hint(role, index, results.get(index).copied()),
                );
            }
        }
        for (index, (&result, &role)) in results.iter().zip(&roles.results).enumerate() {
            let pos = if role == Role::EarlyRegister {
                pos
            } else {
                pos + WRITE
            };
            let source = args.get(index).and_then(|arg| arg.as_var());
            self.definitions[result] = pos;
            if role == Role::Anywhere && source.is_none() {
                self.webs[result].remat = Some(args[index]);
            } else {
                self.occurrence(result, pos, weight, true, role, hint(role, index, source));
            }
        }
    }

    fn occurrence(
        &mut self,
        var: Var,
        pos: Pos,
        weight: f32,
        defines: bool,
        role: Role,
        hint: Hint,
    ) {
        let needs_register = matches!(role, Role::Register | Role::EarlyRegister);
        self.webs[var].occurrences.push(Occurrence {
            pos,
            weight,
            defines,
            needs_register,
            hint,
        });
    }
}

struct SegmentFinder<'a> {
    cfg: &'a WeightedCfg,
    positions: &'a Positions,
    /// How far the variable is live in each visited block. 0 in the others.
    ends: SecondaryMap<Block, Pos>,
    visited: Vec<Pos>,
    pending: Vec<(Block, Pos)>,
}

impl SegmentFinder<'_> {
    fn find_segments(&mut self, web: &mut Web, definition: Pos) {
        let positions = self.positions;
        let home = positions.block_at(definition);
        self.ends[home] = position::step_of(definition) + WRITE + 1;
        self.visited.push(definition);
        let uses = web
            .occurrences
            .iter()
            .filter(|occurrence| !occurrence.defines);
        self.pending.extend(
            uses.map(|occurrence| (positions.block_at(occurrence.pos), occurrence.pos + 1)),
        );
        while let Some((block, end)) = self.pending.pop() {
            if self.ends[block] == 0 {
                self.visited.push(positions.extent(block).start);
                let predecessors = self.cfg.predecessors(block).iter();
                self.pending
                    .extend(predecessors.map(|&block| (block, positions.extent(block).end)));
            }
            self.ends[block] = self.ends[block].max(end);
        }
        self.visited.sort_unstable();
        for start in self.visited.drain(..) {
            let end = std::mem::take(&mut self.ends[positions.block_at(start)]);
            position::append(&mut web.segments, Segment { start, end });
        }
    }
}
