//! Function definitions (C17 6.9.1), and the blocks and extents inside them.

use super::declarator::{ParameterScope, Role};
use super::label::Labels;
use super::scope::Binding;
use super::stmt::Targets;
use super::{Checked, Checker};
use crate::ast::{self, Ident, Parameters, Storage};
use crate::tree::{Definition, Extent, ExtentId, FunctionBody, LocalId, OnExit, Stmt, StmtKind};
use crate::types::{Prototype, Ty};
use crate::{FunctionOptions, Name, Span};

/// Each jump out of a block marks all its locals, so past this many at once they live as long as the function.
const MAX_MARKED_LOCALS: usize = 256;

pub struct FunctionState {
    /// `None` outside any function.
    pub name: Option<Name>,
    pub result: Ty,
    pub variadic: bool,
    pub options: FunctionOptions,
    pub stmts: Vec<Stmt>,
    pub extent: ExtentId,
    /// The innermost extent that no jump may enter.
    pub barrier: ExtentId,
    pub labels: Labels,
    pub targets: Targets,
    /// The depth of the outermost scope from which a jump may come to a label seen in the current block.
    pub entered_from: u32,
    /// The locals of the open blocks, other than the outermost.
    block_locals: Vec<LocalId>,
    /// Those that are to live as long as the innermost open block does, wherever it is entered.
    pub scoped_locals: Vec<LocalId>,
    outermost_depth: u32,
}

impl Default for FunctionState {
    fn default() -> FunctionState {
        FunctionState {
            name: None,
            result: Ty::VOID,
            variadic: false,
            options: FunctionOptions::default(),
            stmts: Vec::new(),
            extent: ExtentId::ROOT,
            barrier: ExtentId::ROOT,
            labels: Labels::default(),
            targets: Targets::default(),
            entered_from: u32::MAX,
            block_locals: Vec::new(),
            scoped_locals: Vec::new(),
            outermost_depth: 0,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn function_name(&self) -> &'a str {
        self.function.name.map_or("", |name| self.text(name))
    }

    /// Those in force here.
    pub fn function_options(&self) -> FunctionOptions {
        if self.function.name.is_some() {
            self.function.options
        } else {
            self.options.function
        }
    }

    pub fn function_definition(&mut self, definition: &ast::FunctionDefinition) -> Checked<()> {
        let ast::FunctionDefinition {
            specifiers,
            declarator,
            ..
        } = definition;
        let mut scope = ParameterScope::default();
        let base = self.specifiers(specifiers, false);
        let declared = base
            .and_then(|base| self.declarator(base, declarator, &[], Role::Definition(&mut scope)));
        let mut declared = declared.inspect_err(|_| self.poison(declarator.name))?;
        let (Some(name), Some(Prototype { result, .. })) = (
            declarator.name,
            self.types().prototype(declared.ty).cloned(),
        ) else {
            return self.fail(declarator.span, "only a function can have a body");
        };
        if !matches!(
            specifiers.storage,
            None | Some(Storage::Static | Storage::Extern)
        ) || specifiers.thread_local
        {
            return self.fail(
                name.span,
                "a function definition can have no storage class but 'static' or 'extern'",
            );
        }
        if !result.is_void() && !self.types().is_complete(result) {
            return self.fail(
                name.span,
                format!(
                    "the function returns the incomplete type '{}'",
                    self.show(result)
                ),
            );
        }
        // GNU C lets a K&R definition follow a prototype with narrow parameters. They are compared one by one later.
        if let (Some(Parameters::Names(_)), Some(&earlier)) = (
            declarator.parameters(),
            self.linkage.globals.get(&name.name),
        ) {
            let types = self.types();
            let earlier = self.program.globals[earlier].ty;
            if !self.is_implicit(name.name)
                && types
                    .prototype(earlier)
                    .is_some_and(|it| types.compatible(it.result, result))
            {
                declared.ty = earlier;
            }
        }
        let global = self.declare_linked(name, declared, specifiers, None)?;
        if self.program.globals[global].is_defined() && !self.may_replace_definition(global) {
            return self.redefinition(global, name);
        }
        self.note_definition(global, specifiers);
        let ty = self.program.globals[global].ty;
        let global = &mut self.program.globals[global];
        global.definition = Definition::Function(self.program.functions.len());
        global.span = name.span;
        let mut options = self.options.function;
        options.accesses_float_environment |= self.pragmas.fenv_access;
        for word in &global.traits.optimize {
            _ = options.optimize(word);
        }
        let fenv_access = self.pragmas.fenv_access;
        self.scopes.push();
        let body = self.function_body(definition, name, ty, result, options, scope);
        self.pragmas.fenv_access = fenv_access;
        self.scopes.pop();
        self.program.functions.push(body);
        Ok(())
    }

    fn function_body(
        &mut self,
        definition: &ast::FunctionDefinition,
        name: Ident,
        ty: Ty,
        result: Ty,
        options: FunctionOptions,
        scope: ParameterScope,
    ) -> FunctionBody {
        let prototype = self.types().prototype(ty).cloned();
        let variadic = prototype
            .as_ref()
            .is_some_and(|prototype| prototype.variadic);
        let outermost_depth = self.scopes.depth();
        self.function = FunctionState {
            name: Some(name.name),
            result,
            variadic,
            options,
            outermost_depth,
            ..Default::default()
        };
        self.scopes.restore(scope.bindings);
        self.pending_lengths = scope.lengths;
        let params = match definition.declarator.parameters() {
            Some(Parameters::Names(names)) => {
                let expected = prototype.and_then(|prototype| prototype.params);
                self.old_style_parameters(
                    names,
                    &definition.parameter_declarations,
                    expected.as_deref(),
                    name.span,
                )
            }
            _ => scope.params,
        };
        self.evaluate_lengths(0);
        for &param in &params {
            let ty = self.program.locals[param].ty;
            if !self.types().is_complete(ty) {
                self.sink.error(
                    name.span,
                    format!(
                        "a parameter has the incomplete type '{}'",
                        self.program.types.show(ty)
                    ),
                );
            }
        }
        self.block_items(&definition.body.items);
        let is_main = self.text(name.name) == "main" && result.is(Ty::INT);
        let value = is_main.then(|| self.int(0, Ty::INT, definition.body.end));
        self.emit(
            StmtKind::Return {
                from: self.function.extent,
                value,
            },
            definition.body.end,
        );
        self.check_jumps();
        let FunctionState {
            stmts,
            labels,
            options,
            ..
        } = std::mem::take(&mut self.function);
        FunctionBody {
            name: name.span,
            params,
            result,
            variadic,
            options,
            stmts,
            address_labels: labels.addressed,
        }
    }

    /// Declares the parameters of a K&R definition, and gives the locals that receive the arguments. These arrive
    /// promoted, or as an earlier prototype says.
    fn old_style_parameters(
        &mut self,
        names: &[Ident],
        declarations: &[ast::Declaration],
        prototype: Option<&[Ty]>,
        span: Span,
    ) -> Vec<LocalId> {
        for declaration in declarations {
            let base = self.specifiers(&declaration.specifiers, false);
            for item in &declaration.declarators {
                _ = self.parameter(
                    base.clone(),
                    &declaration.specifiers,
                    &item.declarator,
                    &item.attributes,
                );
                let is_listed = |name: Ident| names.iter().any(|listed| listed.name == name.name);
                if !item.declarator.name.is_some_and(is_listed) || item.initializer.is_some() {
                    self.sink.error(
                        item.declarator.span,
                        "only parameters, without initializers, can be declared here",
                    );
                }
            }
        }
        if prototype.is_some_and(|params| params.len() != names.len()) {
            self.sink.error(
                span,
                "the number of parameters does not match the prototype",
            );
        }
        let receive = |(index, &name): (usize, &Ident)| {
            if names[..index]
                .iter()
                .any(|earlier| earlier.name == name.name)
            {
                return self
                    .fail(
                        name.span,
                        format!("redeclaration of '{}'", self.text(name.name)),
                    )
                    .ok();
            }
            self.old_style_parameter(
                name,
                prototype.and_then(|params| params.get(index).copied()),
            )
            .ok()
        };
        names.iter().enumerate().filter_map(receive).collect()
    }

    fn old_style_parameter(&mut self, name: Ident, expected: Option<Ty>) -> Checked<LocalId> {
        let local = match self.scopes.find_here(name.name) {
            Some(Binding::Local(local)) => local,
            _ => {
                let declared = self.specifiers(
                    &ast::Specifiers {
                        span: name.span,
                        ..Default::default()
                    },
                    false,
                )?;
                self.declare_local(Some(name), &declared, false)?
            }
        };
        let types = self.types();
        let ty = self.program.locals[local].ty;
        let promoted = types.promoted_argument(ty);
        let passed = expected.unwrap_or(promoted);
        if types.compatible_unqualified(passed, ty)
            || types.compatible_unqualified(passed, promoted)
                && types.size(passed) == types.size(ty)
        {
            return Ok(local);
        }
        if !types.compatible_unqualified(passed, promoted) {
            return self.conflict(name, ty, passed);
        }
        let receiver = self.hidden_local(passed);
        let from = self.local_place(receiver, name.span);
        let to = self.local_place(local, name.span);
        let value = self.load(from);
        let narrowing = self.assign(to, value, name.span);
        self.emit(StmtKind::Eval(narrowing), name.span);
        Ok(receiver)
    }

    pub fn emit(&mut self, kind: StmtKind, span: Span) {
        self.function.stmts.push(Stmt { kind, span });
    }

    pub fn open_extent(&mut self, on_exit: OnExit) {
        self.function.extent = self.program.extents.push(Extent {
            parent: self.function.extent,
            on_exit,
        });
    }

    /// No jump may enter the rest of the block.
    pub fn open_barrier(&mut self) {
        self.open_extent(OnExit::Nothing);
        self.function.barrier = self.function.extent;
    }

    /// What `alloca` gives lasts until the return, so the variable-length arrays below it stay too.
    pub fn keep_stack(&mut self) {
        let mut id = self.function.extent;
        while id != ExtentId::ROOT {
            let extent = &mut self.program.extents[id];
            if let OnExit::Deallocate(_) = extent.on_exit {
                extent.on_exit = OnExit::Nothing;
            }
            id = extent.parent;
        }
    }

    pub fn begin_lifetime(&mut self, local: LocalId, span: Span) {
        if self.scopes.depth() > self.function.outermost_depth
            && self.function.block_locals.len() < MAX_MARKED_LOCALS
        {
            self.function.block_locals.push(local);
            self.emit(StmtKind::Declare(local), span);
            self.open_extent(OnExit::EndLifetime(local));
        }
    }

    /// Checks the inside of a block, and also gives the extent that it ended in.
    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, ExtentId) {
        let FunctionState {
            extent,
            barrier,
            entered_from,
            ..
        } = self.function;
        let first_local = self.function.block_locals.len();
        let local_labels = self.function.labels.mark();
        self.function.entered_from = u32::MAX;
        let fenv_access = self.pragmas.fenv_access;
        self.scopes.push();
        let result = check(self);
        self.pragmas.fenv_access = fenv_access;
        let only_from_top = self.function.entered_from >= self.scopes.depth();
        self.scopes.pop();
        for local in self.function.block_locals.drain(first_local..) {
            self.program.locals[local].marked = only_from_top;
            self.function
                .scoped_locals
                .extend((!only_from_top).then_some(local));
        }
        self.function.labels.unwind(local_labels);
        self.function.entered_from = self.function.entered_from.min(entered_from);
        self.function.barrier = barrier;
        (result, std::mem::replace(&mut self.function.extent, extent))
    }
}
