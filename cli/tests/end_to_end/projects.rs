//! `vouchcc` under the tools that real projects use: CMake and gdb.

use crate::{CORPUS, Folder, Ran, VOUCHCC};
use std::time::Duration;

#[test]
fn a_cmake_project_configures_builds_and_runs() {
    for kind in ["Debug", "Release"] {
        let folder = Folder::with(&[]);
        let settings = [
            "SYSTEM_NAME=Linux",
            "SYSTEM_PROCESSOR=riscv64",
            &format!("C_COMPILER={VOUCHCC}"),
            &format!("BUILD_TYPE={kind}"),
            "C_FLAGS_RELEASE=-O2",
            "FIND_ROOT_PATH=/usr/riscv64-linux-gnu",
        ];
        let mut configure = folder.command("cmake", &["-S", &format!("{CORPUS}/cmake"), "-B", "."]);
        Ran::of(configure.args(settings.map(|setting| format!("-DCMAKE_{setting}"))))
            .exits(0)
            .prints("ABI info - done");
        Ran::of(&mut folder.command("cmake", &["--build", "."])).exits(0);
        folder
            .qemu("app")
            .exits(0)
            .prints("total 4000, own 1000, pointers of 8 bytes, C201710\n");
    }
}

#[test]
fn gdb_shows_a_backtrace_with_source_lines() {
    let source = "#include <stdlib.h>\nint depth(int n) {\n    char room[n + 1];\n    if (n == 0)\n        abort();\n    \
                  return depth(n - 1) % (int)sizeof room;\n}\nint main(int argc, char **argv) {\n    \
                  return depth(argc) / argc;\n}\n";
    for (flags, linker) in [
        ("-O0 -g", "ld"),
        ("-O2 -g", "ld"),
        ("-O2 -gdwarf-4 -ffunction-sections -Wl,--gc-sections", "lld"),
        ("-O2 -gdwarf-2 -fno-asynchronous-unwind-tables", "ld"),
        ("-O2 -g -fno-integrated-as", "ld"),
    ] {
        let folder = Folder::with(&[(
            "a.c",
            &source.replace("int depth", "__attribute__((noinline)) int depth"),
        )]);
        if linker == "lld" {
            folder.script("bin/riscv64-linux-gnu-ld", r#"exec ld.lld-19 "$@""#);
        }
        let args = Vec::from_iter(flags.split(' ').chain(["-static", "a.c"]));
        Ran::of(&mut folder.with_stand_ins(VOUCHCC, &args)).exits(0);
        let mut qemu = folder
            .command("timeout", &["60", "qemu-riscv64", "-g", "socket", "a.out"])
            .spawn()
            .unwrap();
        while !folder.has("socket") && qemu.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let script = ["target remote socket", "continue", "backtrace", "kill"]
            .map(|line| format!("-ex={line}"));
        let ran = Ran::of(
            folder
                .command("gdb-multiarch", &["-nx", "-batch", "a.out"])
                .args(script),
        );
        qemu.wait().unwrap();
        ran.prints("depth () at a.c:5")
            .prints("depth () at a.c:6")
            .prints("main () at a.c:9");
    }
}
