//! Makes each point name the version of a variable that reaches it.
//!
//! A *family* is a variable together with the versions that a pass has just given it. Its current
//! member is the one whose definition ran last. Where paths disagree on that and no phi joins them, the
//! value is not known.

use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::debug::{Bindings, InstanceId, Piece, Point, PointData, ScopeId};
use vouch_ir::{Block, Function, Operand, PrimaryMap, SecondaryMap, Transfer, Var};

/// The most pieces that one point has values for. Those of the innermost scopes come first.
const MAX_VALUES: usize = 256;

/// Past so many families times blocks, the families' values are given up.
const MAX_STATES: usize = 1 << 24;

/// The current member of each family.
type State = Vec<Option<Var>>;

/// Also gives values to the pieces that were promoted, once the function is in SSA form again.
pub fn rebind(function: &mut Function, bindings: &mut Bindings, transfers: &[Transfer]) {
    let mut versions = transfers
        .iter()
        .filter_map(|transfer| match *transfer {
            Transfer::Version { var, version } => Some((var, version)),
            _ => None,
        })
        .peekable();
    if !function.is_ssa || (versions.peek().is_none() && bindings.promoted.is_empty()) {
        return;
    }
    let promoted = std::mem::take(&mut bindings.promoted);
    let values = bindings
        .points
        .values()
        .flat_map(|point| point.values.iter());
    let distinct = FxHashSet::from_iter(values.map(|value| value.1));
    let latest = FxHashMap::from_iter(
        distinct
            .into_iter()
            .map(|value| (value, bindings.replacements(value).last().unwrap_or(value))),
    );
    let named = FxHashSet::from_iter(
        latest
            .values()
            .filter_map(|value| value.as_var())
            .chain(promoted.iter().map(|it| it.1)),
    );
    let mut families = Families::default();
    for &(_, var) in &promoted {
        families.add(var, var);
    }
    for (var, version) in versions.filter(|(var, _)| named.contains(var)) {
        families.add(var, version);
    }
    if families.count == 0 {
        return;
    }
    let mut by_scope = FxHashMap::<_, Vec<_>>::default();
    for (piece, var) in promoted {
        let local = bindings.locals[piece.local];
        by_scope
            .entry((local.instance, local.scope))
            .or_default()
            .push((piece, var));
    }
    let rebinder = Rebinder {
        bindings,
        families: &families,
        latest,
        by_scope,
    };
    bindings.points = rebinder.new_points(function);
}

#[derive(Default)]
struct Families {
    /// Each member's family.
    numbers: FxHashMap<Var, usize>,
    count: usize,
}

impl Families {
    fn add(&mut self, root: Var, member: Var) {
        let number = *self.numbers.entry(root).or_insert(self.count);
        self.count = self.count.max(number + 1);
        self.numbers.insert(member, number);
    }

    /// Makes each of these the current member of its family. Gives whether any has a family.
    fn define(&self, state: &mut State, vars: &[Var]) -> bool {
        let mut has_changed = false;
        for &var in vars {
            if let Some(current) = self
                .numbers
                .get(&var)
                .and_then(|&number| state.get_mut(number))
            {
                *current = Some(var);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The state as each reachable block starts.
    fn entry_states(&self, function: &Function) -> SecondaryMap<Block, Option<State>> {
        let mut states = SecondaryMap::<Block, Option<State>>::new();
        if self.count * function.layout.len() > MAX_STATES {
            return states;
        }
        let mut first = vec![None; self.count];
        self.define(&mut first, &function.params);
        states[function.entry()] = Some(first);
        let cfg = Cfg::new(function);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in cfg.reverse_postorder() {
                let mut state = states[block].clone().unwrap_or_default();
                for inst in &function.blocks[block].insts {
                    self.define(&mut state, function.results(inst));
                }
                for &successor in cfg.successors(block) {
                    let known = states[successor].get_or_insert_with(|| state.clone());
                    for (known, arriving) in known.iter_mut().zip(&state) {
                        has_changed |= known.take_if(|known| Some(*known) != *arriving).is_some();
                    }
                }
            }
        }
        states
    }
}

struct Rebinder<'a> {
    bindings: &'a Bindings,
    families: &'a Families,
    /// What has come to replace each value of a point.
    latest: FxHashMap<Operand, Operand>,
    /// The promoted pieces, by where their locals are declared.
    by_scope: FxHashMap<(InstanceId, ScopeId), Vec<(Piece, Var)>>,
}

impl Rebinder<'_> {
    /// Gives every instruction a point in a new table, which has no others but the opening.
    fn new_points(&self, function: &mut Function) -> PrimaryMap<Point, PointData> {
        let mut states = self.families.entry_states(function);
        let mut points = PrimaryMap::new();
        let opening = points.push(self.bindings.points[Point::default()].clone());
        let mut since_change = FxHashMap::<Point, Point>::default();
        for block in function.layout.clone() {
            let mut state = states[block].take().unwrap_or_default();
            for phi in function.phis(block) {
                self.families.define(&mut state, function.results(phi));
            }
            since_change.clear();
            for inst in &mut function.blocks[block].insts {
                let old = inst.loc.point;
                if old != opening {
                    inst.loc.point = *since_change
                        .entry(old)
                        .or_insert_with(|| points.push(self.rebound(old, &state)));
                }
                if self
                    .families
                    .define(&mut state, function.pool.results(inst))
                {
                    since_change.clear();
                }
            }
        }
        points
    }

    fn rebound(&self, point: Point, state: &State) -> PointData {
        let old = &self.bindings.points[point];
        let current = |value: Operand| match value
            .as_var()
            .and_then(|var| self.families.numbers.get(&var))
        {
            Some(&number) => state.get(number).copied().flatten().map(Operand::Var),
            None => Some(value),
        };
        let kept = old
            .values
            .iter()
            .map(|&(piece, value)| (piece, self.latest[&value]));
        let has_new = !self.by_scope.is_empty() && !old.is_displaced;
        let scopes = self
            .bindings
            .enclosing(old.instance, old.scope)
            .take_while(|_| has_new);
        let added = scopes
            .filter_map(|scope| self.by_scope.get(&scope))
            .flatten()
            .map(|&(piece, var)| (piece, var.into()));
        let all = kept
            .chain(added.take(4 * MAX_VALUES))
            .filter_map(|(piece, value)| Some((piece, current(value)?)));
        let mut values = Vec::from_iter(all.take(MAX_VALUES));
        values.sort_unstable();
        match *old.values == *values {
            true => old.clone(),
            false => PointData {
                values: values.into(),
                ..old.clone()
            },
        }
    }
}
