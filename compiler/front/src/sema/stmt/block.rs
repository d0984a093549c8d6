//! Entering and leaving blocks: when the lifetimes of their locals start, and what a jump out of
//! them must do.

use crate::Span;
use crate::sema::Checker;
use crate::sema::decl::function::FunctionState;
use crate::tree::{CleanupScope, CleanupScopeId, LocalId, OnExit, Scope, Stmt, StmtKind};

/// Each jump out of a block marks all its locals, so past this many at once they live as long as
/// the function.
const MAX_MARKED_LOCALS: usize = 256;

impl<'a> Checker<'a> {
    pub fn emit(&mut self, kind: StmtKind, span: Span) {
        let scope = self.function.scope;
        self.function.stmts.push(Stmt { kind, span, scope });
    }

    /// The scope of the innermost block, which starts at its first variable.
    pub fn own_scope(&mut self) -> &mut Scope {
        let parent = self.function.scope;
        let scope = match parent {
            Some(own) if self.function.has_own_scope => own,
            _ => self.program.scopes.push(Scope {
                parent,
                ..Scope::default()
            }),
        };
        self.function.scope = Some(scope);
        self.function.has_own_scope = true;
        &mut self.program.scopes[scope]
    }

    pub fn open_cleanup_scope(&mut self, on_exit: OnExit) {
        self.function.cleanup_scope = self.program.cleanup_scopes.push(CleanupScope {
            parent: self.function.cleanup_scope,
            on_exit,
        });
    }

    /// No jump may enter the rest of the block.
    pub fn open_barrier(&mut self) {
        self.open_cleanup_scope(OnExit::Nothing);
        self.function.barrier = self.function.cleanup_scope;
    }

    /// What `alloca` gives lasts until the return, so the variable-length arrays below it stay too.
    pub fn keep_stack(&mut self) {
        let mut id = self.function.cleanup_scope;
        while id != CleanupScopeId::ROOT {
            let cleanup_scope = &mut self.program.cleanup_scopes[id];
            if let OnExit::Deallocate(_) = cleanup_scope.on_exit {
                cleanup_scope.on_exit = OnExit::Nothing;
            }
            id = cleanup_scope.parent;
        }
    }

    pub fn begin_lifetime(&mut self, local: LocalId, span: Span) {
        if self.scopes.depth() > self.function.outermost_depth
            && self.function.block_locals.len() < MAX_MARKED_LOCALS
        {
            self.function.block_locals.push(local);
            self.emit(StmtKind::Declare(local), span);
            self.open_cleanup_scope(OnExit::EndLifetime(local));
        }
    }

    /// Checks the inside of a block, and also gives the cleanup scope that it ended in.
    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, CleanupScopeId) {
        let FunctionState {
            cleanup_scope,
            barrier,
            entered_from,
            scope,
            has_own_scope,
            ..
        } = self.function;
        self.function.has_own_scope = false;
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
        self.function.scope = scope;
        self.function.has_own_scope = has_own_scope;
        (
            result,
            std::mem::replace(&mut self.function.cleanup_scope, cleanup_scope),
        )
    }
}
