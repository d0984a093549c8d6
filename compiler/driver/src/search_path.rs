//! The folders of headers: those of the flags, of the environment and of the sysroot, in gcc's
//! order.

use crate::{FileId, Sysroot};
use std::collections::HashSet;
use std::path::PathBuf;
use vouch_front::Options;

/// The variable whose folders follow those of `-I`.
const USER_VARIABLE: &str = "CPATH";
/// The variable whose folders follow those of `-isystem`.
const SYSTEM_VARIABLE: &str = "C_INCLUDE_PATH";

/// Turns the folders that the flags name into all that are searched.
pub(crate) fn complete(options: &mut Options, sysroot: &Sysroot) {
    let Options {
        quote_dirs,
        include_dirs,
        system_dirs,
        libc_dirs,
        ..
    } = options;
    for dir in [&mut *quote_dirs, include_dirs, system_dirs, libc_dirs]
        .into_iter()
        .flatten()
    {
        *dir = sysroot.expand(dir);
    }
    include_dirs.extend(dirs_in(USER_VARIABLE));
    system_dirs.extend(dirs_in(SYSTEM_VARIABLE));
    if !options.no_builtin_headers {
        libc_dirs.splice(0..0, sysroot.include_dirs());
    }
    // A folder counts once however it is spelt, and one that is named both ways is a system folder.
    let mut seen = HashSet::new();
    for dirs in [system_dirs, libc_dirs, include_dirs] {
        dirs.retain(|dir| FileId::of(dir).is_some_and(|id| seen.insert(id)));
    }
}

/// An empty element stands for the current folder, but an empty variable for none.
fn dirs_in(variable: &str) -> Vec<PathBuf> {
    let Some(list) = std::env::var_os(variable).filter(|list| !list.is_empty()) else {
        return Vec::new();
    };
    std::env::split_paths(&list)
        .map(|dir| {
            if dir.as_os_str().is_empty() {
                ".".into()
            } else {
                dir
            }
        })
        .collect()
}
