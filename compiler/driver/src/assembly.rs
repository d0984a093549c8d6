//! Prints a module's assembly, its functions in parallel.

use crate::timing::run_phase;
use crate::{AssemblyOptions, Error, map_largest_first};
use vouch_ir::Module;
use vouch_riscv::emit;

/// What errors and blame call the printing of assembly.
pub const ASSEMBLY: &str = "assembly";

/// The text of a module that has been through every pass. It fails only if the printer panics.
pub fn assembly(module: &Module, options: AssemblyOptions) -> Result<String, Error> {
    let print = |function| {
        run_phase(ASSEMBLY, module.name_of(function), || {
            emit::function(function, &module.globals, options)
        })
    };
    let mut text = run_phase(ASSEMBLY, "the data", || emit::module(module, options))?;
    for function in map_largest_first(&module.functions, |function| function.inst_count(), print) {
        text += &function?;
    }
    Ok(text)
}
