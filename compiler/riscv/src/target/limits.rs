//! What the back end refuses, so that no offset overflows and the assembler does not fill the disk.

use vouch_ir::{Definition, Module};

/// The bytes of a function's slots together.
const FRAME_BYTES: u64 = 1 << 44;
/// The bytes of data that the object file holds, which is all but the variables that start as zero.
const STORED_BYTES: u64 = 1 << 30;

/// Checks a module against the limits. The error is a message for the user that says what is too
/// large.
pub fn check(module: &Module) -> Result<(), String> {
    for function in &module.functions {
        if function
            .slots
            .values()
            .fold(0, |sum: u64, slot| sum.saturating_add(slot.size))
            > FRAME_BYTES
        {
            return Err(format!(
                "the locals of '{}' take more than {} TiB",
                module.name_of(function),
                FRAME_BYTES >> 40
            ));
        }
    }
    let mut stored = 0u64;
    for global in module.globals.symbols.values() {
        let Definition::Data(data) = &global.definition else {
            continue;
        };
        let is_bss = |name: &str| name.starts_with(".bss");
        if data.constant
            || !crate::emit::is_zeroed(data)
            || global.section.as_deref().is_some_and(|name| !is_bss(name))
        {
            stored = stored.saturating_add(data.size);
        }
        if stored > STORED_BYTES {
            return Err(format!(
                "with '{}', the initialised data takes more than {} GiB",
                global.name,
                STORED_BYTES >> 30
            ));
        }
    }
    Ok(())
}
