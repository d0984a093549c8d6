//! `vouchcc` under the tools that real projects use: CMake, Meson and gdb.

use crate::debugger::gdb;
use crate::{CORPUS, Folder, Ran, VOUCHCC};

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
        gdb(&folder, "continue\nbacktrace")
            .prints("depth (n=")
            .prints(") at a.c:5")
            .prints(") at a.c:6")
            .prints(") at a.c:9");
    }
}

#[test]
fn cmake_builds_with_the_toolchain_file() {
    let folder = Folder::with(&[]);
    folder.vouch(&["toolchain", "cross"]).exits(0);
    let file = format!(
        "-DCMAKE_TOOLCHAIN_FILE={}/cross/share/vouch/vouch.cmake",
        folder.path().display()
    );
    Ran::of(&mut folder.command(
        "cmake",
        &["-S", &format!("{CORPUS}/cmake"), "-B", ".", &file],
    ))
    .exits(0);
    for tool in ["ar", "strip"] {
        assert!(
            folder
                .read("CMakeCache.txt")
                .contains(&format!("riscv64-vouch-linux-gnu-{tool}\n"))
        );
    }
    Ran::of(&mut folder.command("cmake", &["--build", "."])).exits(0);
    folder.qemu("app").exits(0).prints("total 4000");
}

#[test]
fn meson_builds_and_tests_with_the_cross_file() {
    let build = "project('p', 'c')\npart = static_library('part', 'part.c')
test('sum', executable('app', 'app.c', link_with: part, dependencies: meson.get_compiler('c').find_library('m')))\n";
    let folder = Folder::with(&[
        ("meson.build", build),
        ("part.c", "int part(void) { return 3; }\n"),
        (
            "app.c",
            "int part(void);\nint main(void) { return part() - 3; }\n",
        ),
    ]);
    folder.vouch(&["toolchain", "."]).exits(0);
    let meson = |args| Ran::of(&mut folder.with_stand_ins("meson", args)).exits(0);
    meson(&["setup", "--cross-file=share/vouch/vouch.ini", "out"]);
    meson(&["test", "-C", "out"]).prints(" OK ");
}
