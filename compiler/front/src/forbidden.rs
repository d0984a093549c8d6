//! The attributes `error` and `warning`, which speak of the calls that optimisation leaves.

use crate::warning::{Policy, Topic};
use crate::{Diagnostic, Options, Severity};
use vouch_ir::{Module, Op, Operand};

/// For a module that has been through its passes.
pub fn forbidden_calls(module: &Module, options: &Options) -> Vec<Diagnostic> {
    let as_warning = Policy::new(options.warnings, &options.warning_rules)
        .severity(Some(Topic::AttributeWarning));
    let mut diagnostics = Vec::new();
    for function in module
        .functions
        .iter()
        .filter(|_| !module.declared.forbidden.is_empty())
    {
        for inst in function.insts() {
            let Some(&Operand::Global(callee, _)) = function.args(inst).first() else {
                continue;
            };
            let Some(forbidden) = module.declared.forbidden.get(&callee) else {
                continue;
            };
            let global = &module.globals.symbols[callee];
            // A call that avoids the procedure linkage table starts by loading its callee's address.
            if !matches!(inst.op, Op::Call(_)) && !global.no_plt {
                continue;
            }
            let (word, severity) = if forbidden.is_error {
                ("error", Some(Severity::Error))
            } else {
                ("warning", as_warning)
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
