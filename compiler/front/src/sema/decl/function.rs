//! Function definitions (C17 6.9.1), and the state of the function being checked.

use super::declarator::DeclaratorRole;
use super::parameter::ParameterScope;
use crate::ast::{self, Ident, Parameters, Storage};
use crate::sema::stmt::JumpTargets;
use crate::sema::stmt::label::LabelTable;
use crate::sema::{Checked, Checker};
use crate::tree::{
    CleanupScopeId, Definition, FunctionBody, LocalId, Scope, ScopeId, Stmt, StmtKind,
};
use crate::types::{Prototype, Ty};
use crate::{FunctionOptions, Name, Span};
use vouch_ir::Protector;

pub struct FunctionState {
    /// `None` outside any function.
    pub name: Option<Name>,
    pub result: Ty,
    pub variadic: bool,
    pub options: FunctionOptions,
    pub stmts: Vec<Stmt>,
    pub cleanup_scope: CleanupScopeId,
    /// The innermost cleanup scope that no jump may enter.
    pub barrier: CleanupScopeId,
    pub labels: LabelTable,
    pub targets: JumpTargets,
    /// The depth of the outermost scope from which a jump may come to a label seen in the current
    /// block.
    pub entered_from: u32,
    /// The locals of the open blocks, other than the outermost.
    pub block_locals: Vec<LocalId>,
    /// Those that are to live as long as the innermost open block does, wherever it is entered.
    pub scoped_locals: Vec<LocalId>,
    /// The depth of the scope of the parameters and the body.
    pub outermost_depth: u32,
    /// The innermost one that has variables, and whether it is that of the innermost block.
    pub scope: Option<ScopeId>,
    pub has_own_scope: bool,
}

impl Default for FunctionState {
    fn default() -> FunctionState {
        FunctionState {
            name: None,
            result: Ty::VOID,
            variadic: false,
            options: FunctionOptions::default(),
            stmts: Vec::new(),
            cleanup_scope: CleanupScopeId::ROOT,
            barrier: CleanupScopeId::ROOT,
            labels: LabelTable::default(),
            targets: JumpTargets::default(),
            entered_from: u32::MAX,
            block_locals: Vec::new(),
            scoped_locals: Vec::new(),
            outermost_depth: 0,
            scope: None,
            has_own_scope: false,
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
        let base = self.specifiers(specifiers);
        let declared = base.and_then(|base| {
            self.declarator(
                base,
                declarator,
                &[],
                DeclaratorRole::Definition(&mut scope),
            )
        });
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
        if let Some(Parameters::Names(_)) = declarator.parameters() {
            declared.ty = self.earlier_prototype(name, result).unwrap_or(declared.ty);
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
        for word in &global.attributes.optimize {
            _ = options.optimize(word);
        }
        options.stack_protector = match global.attributes.is_protected {
            Some(true) if options.protects_on_request => Protector::All,
            Some(false) => Protector::Off,
            _ => options.stack_protector,
        };
        let fenv_access = self.pragmas.fenv_access;
        self.scopes.push();
        let body = self.function_body(definition, name, ty, result, options, scope);
        self.pragmas.fenv_access = fenv_access;
        self.scopes.pop();
        self.program.functions.push(body);
        Ok(())
    }

    /// The type that a K&R definition takes from an earlier declaration. GNU C lets it follow a
    /// prototype with narrow parameters, so those are compared later, one by one.
    fn earlier_prototype(&self, name: Ident, result: Ty) -> Option<Ty> {
        let earlier = self.program.globals[*self.linkage.globals.get(&name.name)?].ty;
        let prototype = self.types().prototype(earlier)?;
        let is_usable =
            !self.is_implicit(name.name) && self.types().compatible(prototype.result, result);
        is_usable.then_some(earlier)
    }

    fn require_complete_parameters(&mut self, params: &[LocalId], span: Span) {
        for &param in params {
            let ty = self.program.locals[param].ty;
            if !self.types().is_complete(ty) {
                let message = format!("a parameter has the incomplete type '{}'", self.show(ty));
                self.sink.error(span, message);
            }
        }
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
        let own_scope = self.program.scopes.push(Scope::default());
        self.function = FunctionState {
            name: Some(name.name),
            result,
            variadic,
            options,
            outermost_depth,
            scope: Some(own_scope),
            has_own_scope: true,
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
        self.require_complete_parameters(&params, name.span);
        self.block_items(&definition.body.items);
        let is_main = self.text(name.name) == "main" && result.is(Ty::INT);
        let value = is_main.then(|| self.int(0, Ty::INT, definition.body.end));
        self.emit(
            StmtKind::Return {
                from: self.function.cleanup_scope,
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
            scope: own_scope,
            stmts,
            address_labels: labels.addressed,
        }
    }
}
