//! Which values a function's variables have, at each of its instructions.
//!
//! Every instruction's location has a [`Point`], which says all that a debugger may show there. So an
//! instruction can be deleted without any other coming to show a stale value, and one that is made from
//! another takes its point along with its line.

use super::{ScopeId, VariableId};
use crate::{Loc, Operand, PrimaryMap, Slot, Symbol, Var, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// An index into [`Bindings::points`]. The default is the function's opening, where no variable has
/// a value yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point(u32);
entity_impl!(Point);

/// An index into [`Bindings::instances`]. The default is the function itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId(u32);
entity_impl!(InstanceId);

/// An index into [`Bindings::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(u32);
entity_impl!(LocalId);

/// The variables of one function, and of those that were inlined into it.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// A caller comes before what was inlined into it.
    pub instances: PrimaryMap<InstanceId, Instance>,
    /// Each variable of each instance.
    pub locals: PrimaryMap<LocalId, Local>,
    /// What the instructions' locations refer to.
    pub points: PrimaryMap<Point, PointData>,
    /// The parent of each block's scope.
    pub parents: FxHashMap<ScopeId, ScopeId>,
    /// The pieces that have left memory for variables, while those are not yet in SSA form.
    pub promoted: Vec<(Piece, Var)>,
    /// The variables that have gone, each with what has its value in its low bits.
    pub replaced: FxHashMap<Var, Operand>,
    /// Likewise for the high half of an `f128`.
    pub high_halves: FxHashMap<Var, Operand>,
    /// The phis that `regalloc` was given.
    pub phis: FxHashSet<Var>,
    /// The objects that the function may leave unwritten for a while where the source has written them.
    pub stale_symbols: Vec<Symbol>,
}

/// One copy of a function's body.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// The scope of that body.
    pub function: ScopeId,
    /// If it was inlined: into which instance, in which of its scopes, and where.
    pub call: Option<(InstanceId, ScopeId, Loc)>,
}

/// A parameter or an automatic variable, in one instance.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// Its declaration.
    pub variable: VariableId,
    /// The copy of the body.
    pub instance: InstanceId,
    /// Where it is declared.
    pub scope: ScopeId,
    /// The slot that has it, while one does.
    pub slot: Option<Slot>,
    /// That slot has only the variable's address.
    pub is_indirect: bool,
    /// If it is more than a slot can have, the variable lies at the first such address in its slot.
    pub align: u64,
}

/// Some bytes of a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    /// Whose they are.
    pub local: LocalId,
    /// Where they start.
    pub offset: u32,
    /// How many there are.
    pub size: u8,
}

/// The state of the source at some instructions.
#[derive(Clone, Debug)]
pub struct PointData {
    /// The copy of the body that they came from.
    pub instance: InstanceId,
    /// The innermost scope there.
    pub scope: ScopeId,
    /// The value that each piece has, of those that are known, in order.
    pub values: Arc<[(Piece, Operand)]>,
    /// The locals whose slots may lag behind the source, since a store was dropped or put off.
    pub stale: Arc<[LocalId]>,
    /// The instructions run out of their order in the source, so nothing may be shown.
    pub is_displaced: bool,
}

impl PointData {
    /// One at which all that is known lies in memory.
    pub fn new(instance: InstanceId, scope: ScopeId) -> PointData {
        PointData {
            instance,
            scope,
            values: Arc::default(),
            stale: Arc::default(),
            is_displaced: false,
        }
    }
}

impl Bindings {
    /// The scope and those around it, outwards, through the calls that were inlined.
    pub fn enclosing(
        &self,
        instance: InstanceId,
        scope: ScopeId,
    ) -> impl Iterator<Item = (InstanceId, ScopeId)> {
        std::iter::successors(Some((instance, scope)), |&(instance, scope)| {
            match self.parents.get(&scope) {
                Some(&parent) => Some((instance, parent)),
                None => self.instances[instance]
                    .call
                    .map(|(caller, scope, _)| (caller, scope)),
            }
        })
    }

    /// The operand, and then each that has replaced it in turn.
    pub fn replacements(&self, operand: Operand) -> impl Iterator<Item = Operand> {
        let next = |operand: &Operand| self.replaced.get(&operand.as_var()?).copied();
        std::iter::successors(Some(operand), next).take(self.replaced.len() + 1)
    }
}
