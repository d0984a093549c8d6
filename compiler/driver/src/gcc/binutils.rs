//! The command that links, as the cross gcc would run it.

use super::LinkOptions;
use crate::{Error, Sysroot, Tool};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The command that links `inputs`, which are the files and the linker's own flags, in order. It
/// fails if the linker or a start file is missing.
pub fn link_command(
    options: &LinkOptions,
    sysroot: &Sysroot,
    inputs: &[OsString],
    output: &Path,
) -> Result<Command, Error> {
    let mut command = Tool::LD.command_under(&sysroot.prefixes)?;
    command
        .args(["-melf64lriscv", "--hash-style=gnu", "--as-needed", "-o"])
        .arg(output);
    command
        .arg(format!("--sysroot={}", sysroot.for_linker().display()))
        .args(&options.flags);
    for dir in options
        .library_dirs
        .iter()
        .map(|dir| sysroot.expand(dir))
        .chain(sysroot.library_dirs())
    {
        command.arg("-L").arg(dir);
    }
    let scripts = options
        .scripts
        .iter()
        .flat_map(|script| [Path::new("-T"), script]);
    if options.relocatable {
        command.arg("-r").args(inputs).args(scripts);
        return Ok(command);
    }
    let kind = OutputKind::of(options);
    let start_files = |names: &[&str]| {
        let wanted = names.iter().filter(|_| !options.no_start_files);
        wanted
            .map(|name| sysroot.find_library_file(name))
            .collect::<Result<Vec<_>, _>>()
    };
    command.args(kind.flags).arg("--build-id");
    if !(options.shared || options.is_static) {
        let abi = if sysroot.soft_float_abi {
            "lp64"
        } else {
            "lp64d"
        };
        command.args([
            "-dynamic-linker",
            &format!("/lib/ld-linux-riscv64-{abi}.so.1"),
        ]);
    }
    command.args(options.is_static.then_some("-static"));
    command.args((!options.is_static || options.static_pie).then_some("--eh-frame-hdr"));
    command
        .args(start_files(kind.start_files)?)
        .args(inputs)
        .args(default_libraries(options, sysroot));
    command
        .args(start_files(&[kind.end_file, "crtn.o"])?)
        .args(scripts);
    Ok(command)
}

/// What the linker needs for one kind of output.
struct OutputKind {
    flags: &'static [&'static str],
    /// The objects that go before the inputs.
    start_files: &'static [&'static str],
    /// The one that follows the libraries, before `crtn.o`.
    end_file: &'static str,
}

impl OutputKind {
    fn of(options: &LinkOptions) -> OutputKind {
        if options.shared {
            OutputKind {
                flags: &["-shared"],
                start_files: &["crti.o", "crtbeginS.o"],
                end_file: "crtendS.o",
            }
        } else if options.static_pie {
            OutputKind {
                flags: &["-pie", "--no-dynamic-linker", "-z", "text"],
                start_files: &["rcrt1.o", "crti.o", "crtbeginS.o"],
                end_file: "crtendS.o",
            }
        } else if options.is_static {
            OutputKind {
                flags: &[],
                start_files: &["crt1.o", "crti.o", "crtbeginT.o"],
                end_file: "crtend.o",
            }
        } else if options.no_pie {
            OutputKind {
                flags: &[],
                start_files: &["crt1.o", "crti.o", "crtbegin.o"],
                end_file: "crtend.o",
            }
        } else {
            OutputKind {
                flags: &["-pie"],
                start_files: &["Scrt1.o", "crti.o", "crtbeginS.o"],
                end_file: "crtendS.o",
            }
        }
    }
}

fn default_libraries(options: &LinkOptions, sysroot: &Sysroot) -> Vec<&'static str> {
    if options.no_default_libs {
        return Vec::new();
    }
    // A sysroot that holds only a C library, as musl installs one, has no shared libgcc.
    let is_static = options.is_static
        || options.static_libgcc
        || sysroot.find_library_file("libgcc_s.so.1").is_err();
    let unwinder = if is_static { "-lgcc_eh" } else { "-lgcc_s" };
    let mut libraries = vec![
        "--start-group",
        "-lgcc",
        "--push-state",
        "--as-needed",
        unwinder,
        "--pop-state",
    ];
    if options.pthread {
        libraries.extend([
            "-lpthread",
            "--push-state",
            "--as-needed",
            "-latomic",
            "--pop-state",
        ]);
    }
    libraries.extend(["-lc", "--end-group"]);
    libraries
}
