//! The edits, in the order that they are tried. Each asks [`Sites::take`] at every place where it applies.

mod expressions;
mod functions;
mod statements;
mod types;
mod variables;

use super::trace::Trace;
use crate::search::Sites;
use vouch_front::Names;
use vouch_front::ast::TranslationUnit;

pub struct Editor<'a> {
    pub unit: &'a mut TranslationUnit,
    pub names: &'a mut Names,
    pub trace: &'a Trace,
    pub sites: &'a mut Sites,
}

pub type Edit = fn(&mut Editor);

pub const CUTS: &[Edit] = &[
    statements::delete_never_run,
    statements::delete,
    expressions::use_traced_values,
    variables::drop_initializers,
    |editor| statements::unwrap(editor, 0),
];

pub const REFINEMENTS: &[Edit] = &[
    |editor| statements::unwrap(editor, 1),
    |editor| statements::unwrap(editor, 2),
    |editor| expressions::hoist_operands(editor, 0),
    |editor| expressions::hoist_operands(editor, 1),
    |editor| expressions::use_constant(editor, "0"),
    |editor| expressions::use_constant(editor, "1"),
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
    |editor| expressions::hoist_operands(editor, 2),
    statements::delete_declarations,
    variables::shorten_lists,
    types::remove_qualifiers,
    types::use_int,
    expressions::shrink_numbers,
];
