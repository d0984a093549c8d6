//! `vouch toolchain`: lays out a cross toolchain of links to this vouch, with the files that tell CMake
//! and Meson of it.

use crate::Status;
use std::fs;
use std::path::{Path, PathBuf};
use vouch_driver::prefixed::{BINUTILS, COMPILERS, PLAIN, PROVING};
use vouch_driver::{Error, Outputs, Sysroot};

pub fn toolchain(folder: &Path) -> Result<Status, Error> {
    let bin = folder.join("bin");
    let share = folder.join("share/vouch");
    for dir in [&bin, &share] {
        fs::create_dir_all(dir).map_err(|cause| Error::io(dir, cause))?;
    }
    let own = std::env::current_exe().map_err(|cause| Error::io("vouch", cause))?;
    // Links between neighbours stay good when the folder is moved.
    let is_beside = bin.canonicalize().ok().as_deref() == own.parent();
    let program = |name: &str| {
        if is_beside {
            PathBuf::from(name)
        } else {
            own.with_file_name(name)
        }
    };
    let mut outputs = Outputs::default();
    for (prefix, compiler) in [(PROVING, "vouch"), (PLAIN, "vouchcc")] {
        let compilers = COMPILERS.map(|name| (name, compiler));
        for (name, target) in compilers
            .into_iter()
            .chain(BINUTILS.map(|name| (name, "vouchcc")))
        {
            link(&program(target), &bin.join(format!("{prefix}{name}")))?;
        }
        outputs.add(
            share.join(format!("{compiler}.cmake")),
            cmake_file(prefix).into_bytes(),
        );
        outputs.add(
            share.join(format!("{compiler}.ini")),
            meson_file(prefix).into_bytes(),
        );
    }
    outputs.publish(&[])?;
    Ok(Status::GOOD)
}

/// It replaces a link, and nothing else.
fn link(target: &Path, path: &Path) -> Result<(), Error> {
    if path.is_symlink() {
        fs::remove_file(path).map_err(|cause| Error::io(path, cause))?;
    }
    std::os::unix::fs::symlink(target, path).map_err(|cause| Error::io(path, cause))
}

/// CMake finds the binutils beside the compiler, by its prefix.
fn cmake_file(prefix: &str) -> String {
    let root = Sysroot::CROSS_PREFIX;
    format!(
        "set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)
get_filename_component(CMAKE_C_COMPILER \"${{CMAKE_CURRENT_LIST_DIR}}/../../bin/{prefix}gcc\" ABSOLUTE)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-riscv64 -L {root})
list(APPEND CMAKE_FIND_ROOT_PATH {root})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
"
    )
}

/// Meson finds these programs on the `PATH`.
fn meson_file(prefix: &str) -> String {
    let root = Sysroot::CROSS_PREFIX;
    format!(
        "[binaries]
c = '{prefix}gcc'
ar = '{prefix}ar'
nm = '{prefix}nm'
objcopy = '{prefix}objcopy'
readelf = '{prefix}readelf'
strip = '{prefix}strip'
exe_wrapper = ['qemu-riscv64', '-L', '{root}']

[host_machine]
system = 'linux'
cpu_family = 'riscv64'
cpu = 'riscv64'
endian = 'little'
"
    )
}
