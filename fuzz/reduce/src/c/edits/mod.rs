//! The edits, in the order that they are tried. Each asks [`Sites::take`] at every place where it
//! applies.

mod expressions;
mod functions;
mod statements;
mod types;
mod variables;

use super::trace::Trace;
use crate::search::Sites;
use vouch_front::Names;
use vouch_front::ast::TranslationUnit;

/// What an edit works on: a copy of the program, what is known of its run, and the choice of sites.
pub struct EditState<'a> {
    pub unit: &'a mut TranslationUnit,
    pub names: &'a mut Names,
    pub trace: &'a Trace,
    pub sites: &'a mut Sites,
}

pub type Edit = fn(&mut EditState);

/// The edits that cut most, which a large program gets first.
pub const COARSE: &[Edit] = &[
    statements::delete_never_run,
    statements::delete,
    expressions::use_traced_values,
    variables::drop_initializers,
    |state| statements::unwrap(state, 0),
];

/// The edits that simplify what is left.
pub const FINE: &[Edit] = &[
    |state| statements::unwrap(state, 1),
    |state| statements::unwrap(state, 2),
    |state| expressions::hoist_operands(state, 0),
    |state| expressions::hoist_operands(state, 1),
    |state| expressions::use_constant(state, "0"),
    |state| expressions::use_constant(state, "1"),
    functions::call_directly,
    functions::remove_parameters,
    functions::return_nothing,
    functions::inline,
    statements::splice_blocks,
    variables::propagate,
    variables::forward_assignments,
    variables::remove_dimensions,
    variables::remove_pointers,
    types::replace_records,
    types::remove_fields,
    types::resolve_typedefs,
    functions::define_before_use,
    |state| expressions::hoist_operands(state, 2),
    statements::delete_declarations,
    variables::shorten_lists,
    types::remove_qualifiers,
    types::use_int,
    expressions::shrink_numbers,
];
