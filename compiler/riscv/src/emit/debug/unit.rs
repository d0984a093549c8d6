//! The compilation unit: its functions with their scopes, inlined calls and variables, and its data.

use super::coverage::{Coverage, Mark, Position};
use super::{Description, Referent, Section, text};
use gimli::LittleEndian;
use gimli::constants::{self as dwarf, DwAt};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, Expression, LineProgram, Location, LocationList,
    Range, RangeList, Result, Sections, Unit, UnitEntryId,
};
use rustc_hash::FxHashMap;
use vouch_ir::debug::{
    Bindings, InstanceId, LocalId, ScopeId, SourceInfo, Static, Subprogram, TypeId, Variable,
    VariableId,
};
use vouch_ir::{Definition, Function, Globals, Linkage, Loc, Module, Symbol};

/// All the debug sections but the call frame information. `files` are what the `program` calls the
/// module's files, and `number` gives the number by which a relocation is to name an address.
pub fn write(
    module: &Module,
    functions: &[(&Function, &Coverage)],
    description: &Description,
    (program, files): (LineProgram, Vec<AttributeValue>),
    number: &mut dyn FnMut(Referent) -> usize,
) -> Result<Sections<Section>> {
    let mut dwarf = DwarfUnit::new(program.encoding());
    dwarf.unit.line_program = program;
    let no_info = SourceInfo::default();
    let mut writer = Writer {
        unit: &mut dwarf.unit,
        info: module.debug.as_ref().unwrap_or(&no_info),
        globals: &module.globals,
        files,
        number,
        types: FxHashMap::default(),
        unfinished_types: Vec::new(),
        abstract_functions: FxHashMap::default(),
        function: None,
    };
    let root = writer.unit.root();
    let ranges = functions
        .iter()
        .enumerate()
        .map(|(index, &(function, coverage))| writer.function(index, function, coverage));
    let ranges = RangeList(ranges.collect());
    writer.function = None;
    for object in &writer.info.statics {
        writer.object(root, object);
    }
    for &ty in &writer.info.mentioned {
        writer.type_entry(ty);
    }
    writer.finish_types();
    let producer = text(concat!("vouch ", env!("CARGO_PKG_VERSION")));
    writer.set(
        root,
        dwarf::DW_AT_producer,
        AttributeValue::String(producer),
    );
    writer.set(
        root,
        dwarf::DW_AT_language,
        AttributeValue::Language(dwarf::DW_LANG_C99),
    );
    writer.set(
        root,
        dwarf::DW_AT_name,
        AttributeValue::String(description.main_file()),
    );
    writer.set(
        root,
        dwarf::DW_AT_comp_dir,
        AttributeValue::String(text(description.folder)),
    );
    if !functions.is_empty() {
        writer.set(
            root,
            dwarf::DW_AT_low_pc,
            AttributeValue::Address(Address::Constant(0)),
        );
        let ranges = writer.unit.ranges.add(ranges);
        writer.set(
            root,
            dwarf::DW_AT_ranges,
            AttributeValue::RangeListRef(ranges),
        );
    }
    let mut sections = Sections::new(Section {
        bytes: EndianVec::new(LittleEndian),
        relocations: Vec::new(),
    });
    dwarf.write(&mut sections)?;
    Ok(sections)
}

pub(super) struct Writer<'a> {
    pub unit: &'a mut Unit,
    pub info: &'a SourceInfo,
    globals: &'a Globals,
    files: Vec<AttributeValue>,
    number: &'a mut dyn FnMut(Referent) -> usize,
    pub types: FxHashMap<TypeId, UnitEntryId>,
    pub unfinished_types: Vec<TypeId>,
    /// What the inlined copies of each function refer to: its entry, and those of its parameters.
    abstract_functions: FxHashMap<ScopeId, (UnitEntryId, Vec<UnitEntryId>)>,
    function: Option<Current<'a>>,
}

/// The function that is being described.
struct Current<'a> {
    index: usize,
    coverage: &'a Coverage,
    locals: FxHashMap<(InstanceId, VariableId), LocalId>,
    stale_symbols: &'a [Symbol],
}

impl<'a> Writer<'a> {
    pub fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(attribute, value);
    }

    pub fn set_flag(&mut self, entry: UnitEntryId, attribute: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, attribute, AttributeValue::FlagPresent);
        }
    }

    fn set_place(&mut self, entry: UnitEntryId, [file, line]: [DwAt; 2], loc: Loc) {
        if let Some(number) = self
            .files
            .get(usize::from(loc.file))
            .filter(|_| loc.line != 0)
        {
            self.set(entry, file, number.clone());
            self.set(entry, line, AttributeValue::Udata(loc.line.into()));
        }
    }

    fn declare(&mut self, entry: UnitEntryId, variable: &Variable) {
        self.set_name(entry, Some(&variable.name));
        self.set_place(
            entry,
            [dwarf::DW_AT_decl_file, dwarf::DW_AT_decl_line],
            variable.loc,
        );
        self.set_type(entry, variable.ty);
    }

    fn code_address(&mut self, index: usize, mark: Mark) -> Address {
        let symbol = (self.number)(Referent::Code(index, mark.position));
        Address::Symbol {
            symbol,
            addend: -i64::from(mark.is_just_before),
        }
    }

    /// A symbol has one only if it is in this object, and is the same for every thread.
    fn symbol_address(&mut self, symbol: Symbol, addend: i64) -> Option<Address> {
        let global = &self.globals.symbols[symbol];
        let is_defined = matches!(
            global.definition,
            Definition::Data(_) | Definition::Function
        ) && global.linkage != Linkage::Inline;
        (is_defined && !global.thread_local).then(|| Address::Symbol {
            symbol: (self.number)(Referent::Symbol(symbol)),
            addend,
        })
    }

    fn set_ranges(
        &mut self,
        entry: UnitEntryId,
        index: usize,
        ranges: &[[Position; 2]],
    ) -> Vec<Range> {
        let ends = Vec::from_iter(
            ranges
                .iter()
                .map(|range| range.map(|position| self.code_address(index, position.into()))),
        );
        let ranges = Vec::from_iter(
            ends.iter()
                .map(|&[begin, end]| Range::StartEnd { begin, end }),
        );
        if let [[begin, end]] = ends[..] {
            self.set(entry, dwarf::DW_AT_low_pc, AttributeValue::Address(begin));
            self.set(entry, dwarf::DW_AT_high_pc, AttributeValue::Address(end));
        } else {
            let list = self.unit.ranges.add(RangeList(ranges.clone()));
            self.set(
                entry,
                dwarf::DW_AT_ranges,
                AttributeValue::RangeListRef(list),
            );
        }
        ranges
    }

    /// Gives the range of its code.
    fn function(&mut self, index: usize, function: &'a Function, coverage: &'a Coverage) -> Range {
        let root = self.unit.root();
        let entry = self.unit.add(root, dwarf::DW_TAG_subprogram);
        let range = self
            .set_ranges(entry, index, &[[0, coverage.end]])
            .remove(0);
        let global = &self.globals.symbols[function.symbol];
        self.set_flag(
            entry,
            dwarf::DW_AT_external,
            global.linkage != Linkage::Internal,
        );
        match function.bindings.as_deref() {
            Some(bindings) => self.body(entry, index, bindings, coverage),
            None => {
                // Without a type it would seem to return nothing.
                let unknown = self.unit.add(root, dwarf::DW_TAG_unspecified_type);
                self.set_name(entry, Some(&global.name));
                self.set(entry, dwarf::DW_AT_type, AttributeValue::UnitRef(unknown));
            }
        }
        range
    }

    fn body(
        &mut self,
        entry: UnitEntryId,
        index: usize,
        bindings: &'a Bindings,
        coverage: &'a Coverage,
    ) {
        let info = self.info;
        let locals = bindings
            .locals
            .iter()
            .map(|(id, local)| ((local.instance, local.variable), id))
            .collect();
        self.function = Some(Current {
            index,
            coverage,
            locals,
            stale_symbols: &bindings.stale_symbols,
        });
        let mut base = Expression::new();
        base.op(dwarf::DW_OP_call_frame_cfa);
        self.set(
            entry,
            dwarf::DW_AT_frame_base,
            AttributeValue::Exprloc(base),
        );
        // The order of the keys puts each scope after the one that holds it.
        let mut entries = FxHashMap::default();
        for (&(instance, scope), ranges) in &coverage.scopes {
            let parent = bindings
                .enclosing(instance, scope)
                .nth(1)
                .map(|parent| entries[&parent]);
            let own = match (
                parent,
                info.functions.get(&scope),
                bindings.instances[instance].call,
            ) {
                (Some(parent), Some(callee), Some((.., call))) => {
                    self.inlined_call(parent, instance, scope, callee, call)
                }
                (None, Some(own), _) => {
                    let params = self.signature(entry, own);
                    own.params
                        .iter()
                        .zip(params)
                        .for_each(|(&param, entry)| self.locate(entry, instance, param));
                    entry
                }
                _ => self
                    .unit
                    .add(parent.unwrap_or(entry), dwarf::DW_TAG_lexical_block),
            };
            if own != entry {
                self.set_ranges(own, index, ranges);
            }
            entries.insert((instance, scope), own);
            self.variables(own, instance, scope);
            // gdb does not look for a name in the function that this one was inlined into.
            if bindings.instances[instance].function == scope {
                self.hide_stale_objects(own, scope, bindings);
            }
        }
        // The bounds of variable-length arrays lie in this function's frame.
        self.finish_types();
    }

    /// Gives the entries of the parameters.
    fn signature(&mut self, entry: UnitEntryId, function: &Subprogram) -> Vec<UnitEntryId> {
        self.declare(entry, &function.declared);
        self.set_flag(entry, dwarf::DW_AT_prototyped, function.has_prototype);
        let add = |param| {
            let own = self.unit.add(entry, dwarf::DW_TAG_formal_parameter);
            self.declare(own, &self.info.variables[param]);
            own
        };
        let params = function.params.iter().map(add).collect();
        if function.is_variadic {
            self.unit.add(entry, dwarf::DW_TAG_unspecified_parameters);
        }
        params
    }

    fn inlined_call(
        &mut self,
        parent: UnitEntryId,
        instance: InstanceId,
        scope: ScopeId,
        callee: &Subprogram,
        call: Loc,
    ) -> UnitEntryId {
        if !self.abstract_functions.contains_key(&scope) {
            let origin = self.unit.add(self.unit.root(), dwarf::DW_TAG_subprogram);
            self.set(
                origin,
                dwarf::DW_AT_inline,
                AttributeValue::Inline(dwarf::DW_INL_inlined),
            );
            let params = self.signature(origin, callee);
            self.abstract_functions.insert(scope, (origin, params));
        }
        let (origin, params) = self.abstract_functions[&scope].clone();
        let entry = self.unit.add(parent, dwarf::DW_TAG_inlined_subroutine);
        self.set(
            entry,
            dwarf::DW_AT_abstract_origin,
            AttributeValue::UnitRef(origin),
        );
        self.set_place(
            entry,
            [dwarf::DW_AT_call_file, dwarf::DW_AT_call_line],
            call,
        );
        for (&param, origin) in callee.params.iter().zip(params) {
            let own = self.unit.add(entry, dwarf::DW_TAG_formal_parameter);
            self.set(
                own,
                dwarf::DW_AT_abstract_origin,
                AttributeValue::UnitRef(origin),
            );
            self.locate(own, instance, param);
        }
        entry
    }

    fn variables(&mut self, parent: UnitEntryId, instance: InstanceId, scope: ScopeId) {
        let info = self.info;
        let Some(scope) = info.scopes.get(&scope) else {
            return;
        };
        for &variable in &scope.variables {
            let entry = self.unit.add(parent, dwarf::DW_TAG_variable);
            self.declare(entry, &info.variables[&variable]);
            self.locate(entry, instance, variable);
        }
        for object in &scope.statics {
            self.object(parent, object);
        }
    }

    /// A variable with no location is optimised out.
    fn locate(&mut self, entry: UnitEntryId, instance: InstanceId, variable: VariableId) {
        let Some(&Current {
            index,
            coverage,
            ref locals,
            ..
        }) = self.function.as_ref()
        else {
            return;
        };
        let Some(local) = locals.get(&(instance, variable)).copied() else {
            return;
        };
        let size = self.info.variables[&variable].size;
        if let Some(location) = coverage.fixed.get(&local) {
            self.set(
                entry,
                dwarf::DW_AT_location,
                AttributeValue::Exprloc(location.expression(size, |_, _| None)),
            );
        } else if let Some(list) = coverage.varying.get(&local) {
            let located = list.iter().map(|(marks, location)| {
                let [begin, end] = marks.map(|mark| self.code_address(index, mark));
                let data =
                    location.expression(size, |symbol, addend| self.symbol_address(symbol, addend));
                Location::StartEnd { begin, end, data }
            });
            let list = LocationList(located.collect());
            let list = self.unit.locations.add(list);
            self.set(
                entry,
                dwarf::DW_AT_location,
                AttributeValue::LocationListRef(list),
            );
        }
    }

    /// One less than the value of a hidden variable, if that has one place in the present function.
    pub fn last_index(&self, length: VariableId) -> Option<Expression> {
        let function = self.function.as_ref()?;
        let local = function.locals.get(&(InstanceId::default(), length))?;
        let mut last = function
            .coverage
            .fixed
            .get(local)?
            .expression(8, |_, _| None);
        last.op_deref();
        last.op_constu(1);
        last.op(dwarf::DW_OP_minus);
        Some(last)
    }

    fn object(
        &mut self,
        parent: UnitEntryId,
        &Static {
            ref variable,
            symbol,
        }: &Static,
    ) {
        let global = &self.globals.symbols[symbol];
        let entry = self.unit.add(parent, dwarf::DW_TAG_variable);
        self.declare(entry, variable);
        let is_stale = self
            .function
            .as_ref()
            .is_some_and(|it| it.stale_symbols.contains(&symbol));
        if is_stale || !matches!(global.definition, Definition::Data(_)) {
            return;
        }
        self.set_flag(
            entry,
            dwarf::DW_AT_external,
            global.linkage != Linkage::Internal || global.thread_local,
        );
        if let Some(address) = self.symbol_address(symbol, 0) {
            let mut location = Expression::new();
            location.op_addr(address);
            self.set(
                entry,
                dwarf::DW_AT_location,
                AttributeValue::Exprloc(location),
            );
        } else {
            // A debugger finds what is thread-local by its symbol.
            self.set_flag(entry, dwarf::DW_AT_declaration, true);
            self.set(
                entry,
                dwarf::DW_AT_linkage_name,
                AttributeValue::String(text(&global.name)),
            );
        }
    }

    /// An object at file scope has one location for all code. So within a function where it may lag
    /// behind the source, it is hidden by a namesake that is optimised out.
    fn hide_stale_objects(&mut self, function: UnitEntryId, scope: ScopeId, bindings: &Bindings) {
        let info = self.info;
        let params = info
            .functions
            .get(&scope)
            .into_iter()
            .flat_map(|it| &it.params);
        let own = params.chain(
            info.scopes
                .get(&scope)
                .into_iter()
                .flat_map(|it| &it.variables),
        );
        let is_hidden = |name: &String| {
            own.clone()
                .any(|variable| info.variables[variable].name == *name)
        };
        let stale = info
            .statics
            .iter()
            .take_while(|_| !bindings.stale_symbols.is_empty())
            .filter(|it| bindings.stale_symbols.contains(&it.symbol));
        for object in stale.filter(|it| !is_hidden(&it.variable.name)) {
            self.object(function, object);
        }
    }
}
