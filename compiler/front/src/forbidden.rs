//! The attributes `error` and `warning`, which forbid the calls that are left after optimisation.

use crate::warning::{Policy, Topic};
use crate::{Diagnostic, Options, Severity};
use vouch_ir::{Module, Op, Operand};

/// A diagnostic for each call of a function with one of these attributes. The module must have been
/// through its passes, since a call that they remove is allowed.
pub fn forbidden_calls(module: &Module, options: &Options) -> Vec<Diagnostic> {
    let as_warning = Policy::new(options.warnings, &options.warning_rules)
        .severity(Some(Topic::AttributeWarning));
    let mut diagnostics = Vec::new();
    if module.declared.forbidden.is_empty() {
        return diagnostics;
    }
    for function in &module.functions {
        for inst in function.insts() {
            let Some(&Operand::Global(callee, _)) = function.args(inst).first() else {
                continue;
            };
            let Some(forbidden) = module.declared.forbidden.get(&callee) else {
                continue;
            };
            let global = &module.globals.symbols[callee];
            // A call that avoids the procedure linkage table starts by loading its callee's
            // address.
            if !matches!(inst.op, Op::Call(_)) && !global.no_plt {
                continue;
            }
            let word = if forbidden.is_error {
                "error"
            } else {
                "warning"
            };
            let severity = if forbidden.is_error {
                Some(Severity::Error)
            } else {
                as_warning
            };
            let topic = if forbidden.is_error {
                ""
            } else {
                " [-Wattribute-warning]"
            };
            let message = format!(
                "call to '{}' declared with attribute {word}: {}{topic}",
                global.name, forbidden.message
            );
            let file = module.files.get(usize::from(inst.loc.file));
            diagnostics.extend(
                severity.map(|severity| Diagnostic::at_loc(severity, message, file, inst.loc)),
            );
        }
    }
    diagnostics.dedup();
    diagnostics
}
