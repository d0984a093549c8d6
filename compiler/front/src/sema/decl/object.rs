//! Declaring automatic and static locals, and defining objects.

use super::InitialValue;
use super::declarator::DeclaredType;
use crate::Span;
use crate::ast::{Ident, Specifiers, Storage};
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::{Definition, Global, GlobalId, Local, LocalId, OnExit, StmtKind};
use crate::types::Ty;
use vouch_ir::{Reg, RegSet};

impl Checker<'_> {
    pub fn declare_local(
        &mut self,
        name: Option<Ident>,
        declared: &DeclaredType,
        is_register: bool,
    ) -> Checked<LocalId> {
        let ty = declared.ty;
        let asked = declared.attributes.symbol.align;
        let align = self.types().align(ty).max(asked.unwrap_or(1));
        let local = Local {
            name: name.map(|name| name.name),
            span: name.map_or(Span::default(), |name| name.span),
            ty,
            align,
            marked: false,
            is_register,
            register: None,
        };
        let local = self.program.locals.push(local);
        self.program
            .spellings
            .locals
            .extend(declared.typedef.map(|typedef| (local, typedef)));
        name.map_or(Ok(()), |name| self.bind_new(name, Binding::Local(local)))
            .map(|()| local)
    }

    /// An object needs a complete type, unless its initialiser gives an array's length.
    pub fn require_object(&mut self, name: Ident, ty: Ty, initialized: bool) -> Checked<()> {
        if self.types().is_complete(ty) || initialized && self.types().is_unsized_array(ty) {
            return Ok(());
        }
        self.fail(
            name.span,
            format!(
                "'{}' has the incomplete type '{}'",
                self.text(name.name),
                self.show(ty)
            ),
        )
    }

    pub(super) fn declare_automatic(
        &mut self,
        name: Ident,
        declared: &DeclaredType,
        storage: Option<Storage>,
        label: Option<String>,
        initial: Option<InitialValue>,
    ) -> Checked<()> {
        let ty = declared.ty;
        let span = name.span;
        let attributes = &declared.attributes.symbol;
        self.require_object(name, ty, initial.is_some())?;
        if attributes.section.is_some() || attributes.weak {
            return self.fail(
                span,
                "an automatic variable cannot be weak or have a section",
            );
        }
        let local = self.declare_local(Some(name), declared, storage == Some(Storage::Register))?;
        self.own_scope().locals.push(local);
        self.expect_use(local, &declared.attributes);
        if let Some(label) = label.filter(|_| storage == Some(Storage::Register)) {
            self.program.locals[local].register = Some(self.named_register(&label, span)?);
        }
        if self.types().is_variable_array(ty) {
            let size = self.size_of(ty, span);
            self.emit(StmtKind::Allocate(local, size), span);
            self.open_cleanup_scope(OnExit::Deallocate(local));
        } else {
            self.begin_lifetime(local, span);
        }
        let filler = self
            .function
            .options
            .initial_byte
            .filter(|_| !declared.attributes.uninitialized);
        if let (Some(byte), None) = (filler, initial) {
            let size = self.size_of(ty, span);
            self.emit(StmtKind::Fill(local, byte, size), span);
        }
        if let Some(initial) = initial {
            let (initializer, ty) = self.automatic_initializer(ty, initial, span)?;
            // That clears its padding too.
            self.program.initializers[initializer].has_gaps |=
                filler.is_some() && self.types().is_aggregate(ty);
            self.program.locals[local].ty = ty;
            self.note_constant_local(local, initializer);
            self.emit(StmtKind::Initialize(local, initializer), span);
        }
        if let Some(function) = declared.attributes.cleanup {
            let callee = self.function_pointer(function, span);
            let place = self.local_place(local, span);
            let address = self.address_of(place, span)?;
            let call = self.call_with(callee, [address].into_iter().collect(), span)?;
            self.open_cleanup_scope(OnExit::Cleanup(call));
        }
        Ok(())
    }

    /// A register that inline assembly may be given an operand in, or may overwrite.
    pub fn named_register(&mut self, name: &str, span: Span) -> Checked<Reg> {
        let numbered = |prefix| {
            name.strip_prefix(prefix)?
                .parse()
                .ok()
                .filter(|&number| number < 32)
        };
        let alias = (name == "fp")
            .then_some(Reg::FP)
            .or(numbered('x').map(Reg::x))
            .or(numbered('f').map(Reg::f));
        match Reg::named(name).or(alias) {
            Some(reg) if !RegSet::RESERVED.with(Reg::SP).contains(reg) => Ok(reg),
            Some(_) => self.fail(
                span,
                format!("naming the register '{name}' is not supported"),
            ),
            None => self.fail(span, format!("unknown register '{name}'")),
        }
    }

    pub(super) fn declare_static_local(
        &mut self,
        name: Ident,
        declared: DeclaredType,
        specifiers: &Specifiers,
        label: Option<String>,
        initial: Option<InitialValue>,
    ) -> Checked<()> {
        self.require_object(name, declared.ty, initial.is_some())?;
        if self.types().is_variable_array(declared.ty) {
            return self.fail(
                name.span,
                format!(
                    "the size of the static array '{}' is not constant",
                    self.text(name.name)
                ),
            );
        }
        let link_name = label.unwrap_or_else(|| self.private_name(self.text(name.name)));
        let global = self.program.globals.push(Global {
            name: Some(name.name),
            definition: Definition::Tentative,
            thread_local: specifiers.thread_local,
            attributes: declared.attributes.symbol,
            ..Global::internal(link_name, declared.ty, name.span)
        });
        self.program.objects.push(global);
        self.own_scope().statics.push(global);
        self.program
            .spellings
            .globals
            .extend(declared.typedef.map(|typedef| (global, typedef)));
        self.bind_new(name, Binding::Global(global))?;
        initial.map_or(Ok(()), |initial| self.define_object(global, name, initial))
    }

    pub(super) fn define_object(
        &mut self,
        global: GlobalId,
        name: Ident,
        initial: InitialValue,
    ) -> Checked<()> {
        let ty = self.program.globals[global].ty;
        if !matches!(
            self.program.globals[global].definition,
            Definition::None | Definition::Tentative
        ) {
            return self.redefinition(global, name);
        }
        self.require_object(name, ty, true)?;
        let (definition, ty) = self.static_initializer(ty, initial, name.span)?;
        self.program.objects.push(global);
        let global = &mut self.program.globals[global];
        global.definition = definition;
        global.ty = ty;
        global.span = name.span;
        Ok(())
    }

    pub fn redefinition<T>(&mut self, global: GlobalId, name: Ident) -> Checked<T> {
        let failure = self.fail(
            name.span,
            format!("redefinition of '{}'", self.text(name.name)),
        );
        self.sink.note(
            self.program.globals[global].span,
            "the first definition is here",
        );
        failure
    }
}
