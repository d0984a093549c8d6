//! How code finds a symbol's address.

use vouch_ir::{Globals, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Relative to `pc`.
    Direct,
    /// Through the global offset table, since it may lie in another module or be null.
    Got,
    /// At an offset from `tp` that the linker knows.
    LocalExec,
    /// At an offset from `tp` that is in the global offset table.
    InitialExec,
    /// By a call to `__tls_get_addr`, or to its accessor.
    GlobalDynamic,
}

impl Reach {
    pub fn of(globals: &Globals, symbol: Symbol) -> Reach {
        match (globals.symbols[symbol].thread_local, globals.is_final(symbol)) {
            (false, true) => Reach::Direct,
            (false, false) => Reach::Got,
            (true, _) if globals.pic || globals.symbols[symbol].accessor().is_some() => Reach::GlobalDynamic,
            (true, true) => Reach::LocalExec,
            (true, false) => Reach::InitialExec,
        }
    }
}
