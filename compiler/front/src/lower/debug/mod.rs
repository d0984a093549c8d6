//! What `-g` says of the source: its functions, scopes and variables. The numbers of scopes and of
//! locals are those of the typed tree.

mod types;

use super::{CheckedUnit, Lowerer};
use crate::Name;
use crate::Span;
use crate::tree::{Definition, FunctionBody, GlobalId, LocalId, ScopeId, Typedef};
use crate::types::Ty;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use types::TypeTable;
use vouch_ir::debug::{
    self, Bindings, Instance, InstanceId, Local, Point, PointData, SourceInfo, Static, Subprogram,
    Variable,
};
use vouch_ir::{EntityRef, Operand, Symbol};

fn scope_id(scope: ScopeId) -> debug::ScopeId {
    debug::ScopeId::new(scope.index())
}

fn variable_id(local: LocalId) -> debug::VariableId {
    debug::VariableId::new(local.index())
}

/// A function starts with one point for each scope that has code, after that of its opening.
#[derive(Default)]
pub struct Points {
    scopes: Vec<ScopeId>,
    known: FxHashMap<ScopeId, Point>,
}

impl Points {
    pub fn of(&mut self, scope: ScopeId) -> Point {
        *self.known.entry(scope).or_insert_with(|| {
            self.scopes.push(scope);
            Point::new(self.scopes.len())
        })
    }
}

impl Lowerer<'_> {
    /// Gives the function its bindings, with every local in its slot.
    pub fn start_bindings(&mut self) {
        let mut bindings = Bindings::default();
        let own = self.body.scope;
        let instance = bindings.instances.push(Instance {
            function: scope_id(own),
            call: None,
        });
        for &scope in [own].iter().chain(&self.points.scopes) {
            bindings
                .points
                .push(PointData::new(instance, scope_id(scope)));
        }
        let mut scope_of = FxHashMap::default();
        for (id, scope) in self.program.scopes_of(self.body) {
            bindings
                .parents
                .extend(scope.parent.map(|parent| (scope_id(id), scope_id(parent))));
            scope_of.extend(scope.locals.iter().map(|&local| (local, id)));
        }
        let direct = self
            .locals
            .iter()
            .filter_map(|(&id, address)| match address.base {
                Operand::Slot(slot, _) => Some((id, slot, false)),
                _ => None,
            });
        let mut homes = Vec::from_iter(
            direct.chain(
                self.indirect_locals
                    .iter()
                    .map(|&(id, slot)| (id, slot, true)),
            ),
        );
        homes.sort_unstable();
        for (id, slot, is_indirect) in homes {
            bindings.locals.push(Local {
                variable: variable_id(id),
                instance: InstanceId::default(),
                scope: scope_id(scope_of.get(&id).copied().unwrap_or(own)),
                slot: Some(slot),
                is_indirect,
                align: self.locals[&id].align,
            });
        }
        self.function.bindings = Some(Arc::new(bindings));
        self.function.start_brief_trail();
    }
}

/// Describes what the module has of the source. `symbols` are those of the tree's globals.
pub fn describe(unit: CheckedUnit, symbols: &[Option<Symbol>]) -> SourceInfo {
    let program = unit.program;
    let mut describer = Describer {
        unit,
        symbols,
        types: TypeTable::new(unit),
        info: SourceInfo::default(),
    };
    let in_blocks = FxHashSet::from_iter(program.scopes.values().flat_map(|scope| &scope.statics));
    for (id, global) in program
        .globals
        .iter()
        .zip(symbols)
        .filter_map(|(global, symbol)| symbol.and(Some(global)))
    {
        match global.definition {
            Definition::Function(position) => describer.function(id, &program.functions[position]),
            Definition::Data { .. } | Definition::Tentative if !in_blocks.contains(&id) => {
                let object = describer.object(id);
                describer.info.statics.extend(object);
            }
            _ => {}
        }
    }
    let Describer {
        mut types,
        mut info,
        ..
    } = describer;
    info.mentioned = program
        .spellings
        .mentioned
        .iter()
        .map(|&(ty, typedef)| types.of(ty, typedef))
        .collect();
    info.types = types.finish();
    info
}

struct Describer<'a> {
    unit: CheckedUnit<'a>,
    symbols: &'a [Option<Symbol>],
    types: TypeTable<'a>,
    info: SourceInfo,
}

impl Describer<'_> {
    fn variable(&mut self, name: Name, ty: Ty, typedef: Option<Typedef>, span: Span) -> Variable {
        Variable {
            name: self.unit.names.text(name).into(),
            ty: self.types.of(ty, typedef),
            size: self.unit.program.types.closed_size(ty).unwrap_or(0),
            loc: self.unit.loc(span),
        }
    }

    fn object(&mut self, id: GlobalId) -> Option<Static> {
        let program = self.unit.program;
        let global = &program.globals[id];
        let symbol = (*self.symbols.get(id.index())?)?;
        let typedef = program.spellings.globals.get(&id).copied();
        let variable = self.variable(global.name?, global.ty, typedef, global.span);
        Some(Static { variable, symbol })
    }

    /// Those that have names.
    fn locals(&mut self, ids: &[LocalId]) -> Vec<debug::VariableId> {
        let program = self.unit.program;
        let describe = |&id: &LocalId| {
            let local = &program.locals[id];
            let typedef = program.spellings.locals.get(&id).copied();
            let variable = self.variable(local.name?, local.ty, typedef, local.span);
            self.info.variables.insert(variable_id(id), variable);
            Some(variable_id(id))
        };
        ids.iter().filter_map(describe).collect()
    }

    fn function(&mut self, id: GlobalId, body: &FunctionBody) {
        let program = self.unit.program;
        let global = &program.globals[id];
        let Some(name) = global
            .name
            .filter(|_| !self.info.functions.contains_key(&scope_id(body.scope)))
        else {
            return;
        };
        let subprogram = Subprogram {
            declared: self.variable(
                name,
                body.result,
                program.spellings.globals.get(&id).copied(),
                body.name,
            ),
            params: self.locals(&body.params),
            has_prototype: program
                .types
                .prototype(global.ty)
                .is_some_and(|it| it.params.is_some()),
            is_variadic: body.variadic,
        };
        self.info.functions.insert(scope_id(body.scope), subprogram);
        for (id, scope) in program.scopes_of(body) {
            let described = debug::Scope {
                parent: scope.parent.map(scope_id),
                variables: self.locals(&scope.locals),
                statics: scope
                    .statics
                    .iter()
                    .filter_map(|&id| self.object(id))
                    .collect(),
            };
            self.info.scopes.insert(scope_id(id), described);
        }
    }
}
