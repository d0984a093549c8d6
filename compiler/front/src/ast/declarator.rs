//! Declarators, parameters and type names.

use super::{Attribute, Expr, Ident, Qualifiers, Specifiers};
use crate::Span;

/// A name, and how its type derives from that of the specifiers (C17 6.7.6).
#[derive(Clone, Debug, Default)]
pub struct Declarator {
    /// Absent in an abstract declarator.
    pub name: Option<Ident>,
    /// The `[[...]]` after the name, which applies to the thing declared.
    pub attributes: Vec<Attribute>,
    /// As read aloud from the name: `*a[3]` is array, then pointer. Apply them in reverse to build
    /// the type.
    pub derivations: Vec<Derivation>,
    /// Of the name, or of where it would be.
    pub span: Span,
}

impl Declarator {
    /// The index of the derivation that says what kind of thing is declared.
    pub fn outermost(&self) -> Option<usize> {
        self.derivations
            .iter()
            .position(|derivation| !matches!(derivation, Derivation::Attributes(_)))
    }

    /// The parameters, if this declares a function.
    pub fn parameters(&self) -> Option<&Parameters> {
        match &self.derivations[self.outermost()?] {
            Derivation::Function { parameters, .. } => Some(parameters),
            _ => None,
        }
    }
}

/// One step from a type to a pointer to it, an array of it or a function that returns it.
#[derive(Clone, Debug)]
pub enum Derivation {
    /// `*`
    Pointer {
        /// Those of the pointer itself.
        qualifiers: Qualifiers,
        /// The `[[...]]` after the `*`, which applies to the pointer type.
        type_attributes: Vec<Attribute>,
        /// The GNU attributes among the qualifiers.
        attributes: Vec<Attribute>,
        /// That of the `*`.
        span: Span,
    },
    /// `[size]`
    Array {
        /// The number of elements.
        size: ArraySize,
        /// Those inside the brackets, for the pointer that a parameter becomes.
        qualifiers: Qualifiers,
        /// `[static size]`: the argument has at least that many elements.
        is_static: bool,
        /// The `[[...]]` after the `]`, which applies to the array type.
        type_attributes: Vec<Attribute>,
        /// That of the `[`.
        span: Span,
    },
    /// `(parameters)`
    Function {
        /// What is between the parentheses.
        parameters: Parameters,
        /// The `[[...]]` after the `)`, which applies to the function type.
        type_attributes: Vec<Attribute>,
        /// That of the `(`.
        span: Span,
    },
    /// Those that open a parenthesised declarator: `(__attribute__((x)) *p)`.
    Attributes(Vec<Attribute>),
}

/// What an array declarator says of its length.
#[derive(Clone, Debug)]
pub enum ArraySize {
    /// `[]`
    Omitted,
    /// `[*]`
    Star,
    /// An expression, which need not be constant.
    Given(Box<Expr>),
}

/// The parameter list of a function declarator (C17 6.7.6.3).
#[derive(Clone, Debug)]
pub enum Parameters {
    /// A list with types.
    Prototype {
        /// At least one. `(void)` is one unnamed parameter.
        parameters: Vec<Parameter>,
        /// Whether `...` ends the list.
        variadic: bool,
    },
    /// `()`, or the names of a K&R definition.
    Names(Vec<Ident>),
}

/// One parameter of a prototype.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The base of its type.
    pub specifiers: Specifiers,
    /// It may lack a name.
    pub declarator: Declarator,
    /// Those after the declarator.
    pub attributes: Vec<Attribute>,
}

/// A type as a cast or `sizeof` writes it (C17 6.7.7).
#[derive(Clone, Debug)]
pub struct TypeName {
    /// They have no storage class.
    pub specifiers: Specifiers,
    /// It has no name.
    pub declarator: Declarator,
    /// That of the first token.
    pub span: Span,
}
