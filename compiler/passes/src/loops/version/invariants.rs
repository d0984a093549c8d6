//! The values that would be loop-invariant, if the loop's stores missed the locations that it loads
//! them from.

use crate::analysis::alias::{Aliases, Location, Overlap};
use crate::analysis::induction::LoopView;
use crate::analysis::is_pure;
use crate::analysis::loop_memory::guaranteed_prefix;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, Inst, Op, Operand, Type, Var};

/// An innermost loop with one entry and one back edge, which writes memory only by plain stores.
pub struct CandidateLoop<'a> {
    pub view: LoopView<'a>,
    pub aliases: &'a Aliases<'a>,

    pub stores: Vec<(Inst, Location)>,
}

/// A phi of the header that takes an invariant load on the back edge. It is invariant too, if the
/// guard finds that its first value equals that load.
#[derive(Clone, Copy)]
pub struct ReloadedPhi {
    pub phi: Var,
    pub first: Operand,
    pub load: Var,
}

#[derive(Default)]
pub struct AssumedInvariants {
    /// The instructions that the guard would run, each after its operands.
    pub insts: Vec<Inst>,
    /// The header's phis that would be invariant.
    pub phis: Vec<ReloadedPhi>,
    vars: FxHashSet<Var>,
    /// The values that the first iteration computes from a load which an earlier store may have
    /// changed.
    late: FxHashSet<Var>,
    /// The loads that stores may overlap, and the values that come from them. `licm` hoists the
    /// others.
    pub conditional: FxHashSet<Var>,
}

impl CandidateLoop<'_> {
    /// The indices of the stores that may overlap the location.
    pub fn aliasing_stores(&self, location: Location) -> impl Iterator<Item = usize> {
        (0..self.stores.len())
            .filter(move |&at| self.aliases.overlap(&location, &self.stores[at].1) != Overlap::None)
    }

    /// Whether the check is likely to pass for this load. It is not for elements of the type that
    /// is stored, which often belong to the same array.
    fn is_promising(&self, location: Location, ty: Type) -> bool {
        let is_field = location.address.index.is_none();
        let shares_base = self
            .stores
            .iter()
            .any(|store| store.1.address.base == location.address.base);
        self.aliasing_stores(location).all(|at| {
            let (store, _) = &self.stores[at];
            let is_alike = self
                .view
                .function
                .type_of(self.view.function.args(store)[1])
                == Some(ty);
            !shares_base
                && !self.aliases.is_private(&location)
                && (!is_alike || is_field && !ty.is_float())
        })
    }
}

impl AssumedInvariants {
    pub fn new(body: &CandidateLoop) -> AssumedInvariants {
        let cfg = &body.view.graph.cfg;
        let guaranteed =
            guaranteed_prefix(body.view.function, cfg, body.aliases, body.view.blocks());
        let without_phis = AssumedInvariants::default().grow(body, &guaranteed);
        let reloaded = |phi: &Inst| {
            let [first, Operand::Var(next)] = body
                .view
                .header_inputs(body.view.function.results(phi)[0].into())?
            else {
                return None;
            };
            let is_load = matches!(body.view.definition(next.into()), Some((Op::Load(_), _)));
            let is_comparable = !body.view.function.vars[next].ty.is_float();
            (is_load && is_comparable && without_phis.vars.contains(&next)).then_some(ReloadedPhi {
                phi: body.view.function.results(phi)[0],
                first,
                load: next,
            })
        };
        let phis: Vec<_> = body
            .view
            .function
            .phis(body.view.shape.header)
            .iter()
            .filter_map(reloaded)
            .collect();
        let vars: FxHashSet<Var> = phis.iter().map(|reloaded| reloaded.phi).collect();
        AssumedInvariants {
            phis,
            conditional: vars.clone(),
            vars,
            ..AssumedInvariants::default()
        }
        .grow(body, &guaranteed)
    }

    /// Whether the operand is invariant, in fact or by assumption.
    pub fn contains(&self, body: &CandidateLoop, operand: Operand) -> bool {
        operand.as_var().is_none_or(|var| self.vars.contains(&var))
            || body.view.is_invariant(operand)
    }

    fn grow(
        mut self,
        body: &CandidateLoop,
        guaranteed: &FxHashMap<Block, usize>,
    ) -> AssumedInvariants {
        let function = body.view.function;
        let mut has_stored = false;
        for &block in body.view.blocks() {
            for inst in &function.blocks[block].insts {
                has_stored |= matches!(inst.op, Op::Store(_));
                let &[result] = function.results(inst) else {
                    continue;
                };
                let args = function.args(inst);
                let comes_from = |set: &FxHashSet<Var>| {
                    args.iter()
                        .any(|arg| arg.as_var().is_some_and(|it| set.contains(&it)))
                };
                let ty = function.vars[result].ty;
                let is_late = comes_from(&self.late);
                let read = body.aliases.read(function, inst);
                let is_guaranteed = guaranteed.contains_key(&block);
                let may_move = match (inst.op, &read) {
                    (Op::Load(access), Some(location)) => {
                        let is_safe = is_guaranteed
                            || body.aliases.is_always_readable(function, location, access);
                        !is_late && ty != Type::F128 && is_safe && body.is_promising(*location, ty)
                    }
                    // The guard's operands are only those of the loop if its tests then pass.
                    _ => {
                        (is_pure(inst.op) || inst.op == Op::Copy) && !function.may_raise_flag(inst)
                    }
                };
                if !may_move || !args.iter().all(|&arg| self.contains(body, arg)) {
                    continue;
                }
                let may_be_overwritten =
                    read.is_some_and(|location| body.aliasing_stores(location).next().is_some());
                let is_conditional = may_be_overwritten || comes_from(&self.conditional);
                self.conditional.extend(is_conditional.then_some(result));
                self.late
                    .extend((is_late || may_be_overwritten && has_stored).then_some(result));
                self.vars.insert(result);
                self.insts.push(*inst);
            }
        }
        self
    }
}
