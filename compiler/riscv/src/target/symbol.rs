//! How code finds a symbol's address. The last three ways are the psABI's models of thread-local
//! storage.

use vouch_ir::{Globals, Linkage, Symbol, TlsModel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addressing {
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

impl Addressing {
    pub fn of(globals: &Globals, symbol: Symbol) -> Addressing {
        let global = &globals.symbols[symbol];
        match (global.thread_local, globals.is_final(symbol)) {
            (false, true) => Addressing::Direct,
            // A weak symbol may be null, which is out of reach of `pc`.
            (false, false) if globals.fixed_address && global.linkage != Linkage::Weak => {
                Addressing::Direct
            }
            (false, false) => Addressing::Got,
            _ if global.accessor().is_some() => Addressing::GlobalDynamic,
            _ if global.tls_model == TlsModel::LocalExec => Addressing::LocalExec,
            (true, true) if !globals.pic => Addressing::LocalExec,
            _ if global.tls_model == TlsModel::InitialExec || !globals.pic => {
                Addressing::InitialExec
            }
            _ => Addressing::GlobalDynamic,
        }
    }
}
