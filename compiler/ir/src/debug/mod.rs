//! What `-g` tells a debugger. Neither a pass nor the validator reads any of it to decide anything,
//! so it changes no instruction and no verdict.
//!
//! [`SourceInfo`] describes the source, and never changes. A function's [`Bindings`] say where its
//! variables are, and follow it through the passes.

mod bindings;
mod source;

pub use bindings::{Bindings, Instance, InstanceId, Local, LocalId, Piece, Point, PointData};
pub use source::{
    Bound, Encoding, Member, Qualifier, Scope, ScopeId, SourceInfo, Static, Subprogram, Type,
    TypeId, Variable, VariableId,
};
