//! Where `vouchcc` looks, what it tells the binutils, and what it tells configure scripts.

use crate::{Folder, Ran, VOUCH, VOUCHCC};

const HELLO: (&str, &str) = (
    "hello.c",
    "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }\n",
);
const START: (&str, &str) = (
    "start.c",
    "int datum = 1, zeroed;\nvoid _start(void) { zeroed = datum; }\n",
);

fn binutil(folder: &Folder, name: &str, args: &[&str]) -> Ran {
    Ran::of(&mut folder.command(&format!("riscv64-linux-gnu-{name}"), args)).exits(0)
}

#[test]
fn the_environments_header_folders_are_searched_as_by_gcc() {
    let folder = Folder::with(&[
        ("src/a.c", "#include <chain.h>\n"),
        ("last/chain.h", "last\n"),
    ]);
    for dir in ["flag", "user", "system", "variable", "."] {
        folder.write(
            &format!("{dir}/chain.h"),
            &format!("in {dir}\n#include_next <chain.h>\n"),
        );
    }
    for [user, system] in [
        ["user", "variable"],
        ["user:", "variable"],
        ["", ":variable"],
        ["./variable:user", "variable"],
    ] {
        for mode in [&["-E", "-P"][..], &["-MM"], &["-E", "-P", "-nostdinc"]] {
            let [ours, theirs] = [VOUCHCC, "riscv64-linux-gnu-gcc"].map(|compiler| {
                let mut command = folder.command(compiler, mode);
                command.args([
                    "-isystem",
                    "system",
                    "-Iflag",
                    "-idirafter",
                    "last",
                    "src/a.c",
                ]);
                let said = Ran::of(command.env("CPATH", user).env("C_INCLUDE_PATH", system))
                    .exits(0)
                    .stdout;
                Vec::from_iter(
                    said.replace("./", "")
                        .replace('\\', "")
                        .split_whitespace()
                        .map(String::from),
                )
            });
            assert_eq!(ours, theirs, "{user} {system} {mode:?}");
        }
    }
}

#[test]
fn every_command_reads_the_environments_header_folders() {
    let main = (
        "a.c",
        "#include <answer.h>\nint main(void) { return ANSWER; }\n",
    );
    let folder = Folder::with(&[main, ("inc/answer.h", "#define ANSWER 42\n")]);
    for variable in ["CPATH", "C_INCLUDE_PATH"] {
        for (command, status) in [
            ("run", 42),
            ("validate", 0),
            ("ir", 0),
            ("diff", 0),
            ("cc", 0),
        ] {
            Ran::of(
                folder
                    .command(VOUCH, &[command, "a.c"])
                    .env(variable, "inc"),
            )
            .exits(status);
        }
    }
}

#[test]
fn sections_go_at_the_addresses_given() {
    let folder = Folder::with(&[START]);
    let link = |flags: &[&str]| {
        folder
            .vouchcc(&[&["-nostdlib", "-static", "start.c"], flags].concat())
            .exits(0);
        binutil(&folder, "objdump", &["-hp", "a.out"])
    };
    link(&["-Ttext=0x80000000", "-Tdata", "0x80100000"]).prints("0000000080000000");
    link(&["-Ttext", "0x20000000"]).prints("0000000020000000");
    link(&["-Ttext-segment=0x30000000"]).prints("vaddr 0x0000000030000000");
    folder.write(
        "start.c",
        "int data[9] = {1}, zeros[9];\nvoid _start(void) {}\n",
    );
    link(&["-Tdata=0x500000", "-Tbss=0x600000"])
        .prints("0000000000500000")
        .prints("0000000000600000");
    folder
        .vouchcc(&["start.c", "-Ttext"])
        .exits(1)
        .complains("missing argument to '-Ttext'");
}

#[test]
fn a_linker_script_follows_the_objects() {
    let script = (
        "text.ld",
        "INPUT(libhelp.a)\nSECTIONS { .text 0x40000000 : { *(.text) } /DISCARD/ : { *(.note.*) } }\n",
    );
    let start = (
        "start.c",
        "void help(void);\nvoid _start(void) { help(); }\n",
    );
    let folder = Folder::with(&[script, start, ("help.c", "void help(void) {}\n")]);
    folder.vouchcc(&["-c", "help.c"]).exits(0);
    binutil(&folder, "ar", &["rcs", "libhelp.a", "help.o"]);
    for flags in [&["-T", "text.ld"][..], &["-Ttext.ld"]] {
        folder
            .vouchcc(&[flags, &["-nostdlib", "-static", "start.c"]].concat())
            .exits(0);
        binutil(&folder, "nm", &["a.out"]).prints("0000000040000000 T _start");
    }
}

#[test]
fn this_machines_root_is_a_sysroot_by_any_name() {
    let folder = Folder::with(&[HELLO]);
    for root in [
        "--sysroot=/",
        "--sysroot=/usr/..",
        "--sysroot=",
        "--sysroot=/usr/riscv64-linux-gnu/lib/..",
    ] {
        folder.vouchcc(&[root, "hello.c"]).exits(0);
        folder.qemu("a.out").exits(0).prints("hello");
    }
}

#[test]
fn a_sysroot_adds_to_the_cross_libc_or_replaces_it() {
    let main = "#include <stdio.h>\n#include <usual.h>\n#include <odd.h>\nint main(void) { return usual() + odd(); }\n";
    let folder = Folder::with(&[
        ("main.c", main),
        ("root/usr/include/usual.h", "int usual(void);\n"),
        ("root/usr/lib/usual.c", "int usual(void) { return 40; }\n"),
        ("root/opt/odd.h", "int odd(void);\n"),
        ("root/opt/odd.c", "int odd(void) { return 2; }\n"),
    ]);
    folder
        .vouchcc(&[
            "-c",
            "root/usr/lib/usual.c",
            "-o",
            "root/usr/lib/libusual.a",
        ])
        .exits(0);
    folder
        .vouchcc(&["-c", "root/opt/odd.c", "-o", "root/opt/libodd.a"])
        .exits(0);
    for [headers, libraries] in [
        ["-I=/opt", "-L=/opt"],
        ["-isystem$SYSROOT/opt", "-L$SYSROOT/opt"],
    ] {
        folder
            .vouchcc(&[
                headers,
                libraries,
                "main.c",
                "-lusual",
                "-lodd",
                "--sysroot",
                "root",
            ])
            .exits(0);
        folder.qemu("a.out").exits(42);
    }
    folder.write("root/usr/include/stdio.h", "#include <stdlib.h>\n");
    folder
        .vouchcc(&["--sysroot=root", "-E", "main.c"])
        .exits(1)
        .complains("stdlib.h");
    folder.write("root/usr/lib/crt1.o", "");
    folder
        .vouchcc(&["--sysroot=root", "-print-file-name=crt1.o"])
        .exits(0)
        .prints("root/usr/lib/crt1.o");
    assert_eq!(
        folder
            .vouchcc(&["--sysroot=root", "-print-file-name=libc.a"])
            .exits(0)
            .stdout,
        "libc.a\n"
    );
}

#[test]
fn an_isa_without_c_has_no_compressed_instruction() {
    let placed = (
        "a.c",
        "__attribute__((section(\".boot\"))) int next(int x) { return x + 1; }\n",
    );
    let folder = Folder::with(&[placed, HELLO]);
    for isa in ["rv64g", "rv64imafd", "rv64imafd_zicsr_zifencei", "rv64gc"] {
        let flag = &format!("-march={isa}");
        let [ours, theirs] = [VOUCHCC, "riscv64-linux-gnu-gcc"].map(|compiler| {
            let macros = Ran::of(
                &mut folder.command(compiler, &["-march=rv64gc", flag, "-dM", "-E", "a.c"]),
            )
            .stdout;
            Ran::of(&mut folder.command(compiler, &["-march=rv64gc", flag, "-O2", "-c", "a.c"]))
                .exits(0);
            let described = binutil(&folder, "readelf", &["-hA", "a.o"]).stdout;
            let sections = binutil(&folder, "objdump", &["-h", "a.o"]).stdout;
            let line = |text: &str, key| {
                text.lines()
                    .find(|line| line.contains(key))
                    .unwrap()
                    .to_owned()
            };
            (
                ["__riscv_compressed ", "__riscv_c ", "__riscv_zifencei "]
                    .map(|name| macros.contains(name)),
                line(&described, "Flags:"),
                line(&described, "Tag_RISCV_arch").contains("_c2"),
                line(&sections, ".boot").ends_with("2**2"),
            )
        });
        assert_eq!(ours, theirs, "{isa}");
    }
    folder.vouchcc(&["-march=rv64g", "-S", "hello.c"]).exits(0);
    folder.vouchcc(&["-c", "hello.s"]).exits(0);
    assert!(
        !binutil(&folder, "objdump", &["-d", "-Mno-aliases", "hello.o"])
            .prints("\taddi")
            .stdout
            .contains("\tc.")
    );
    folder.vouchcc(&["-march=rv64g", "hello.c"]).exits(0);
    folder.qemu("a.out").exits(0).prints("hello");
}

#[test]
fn verbose_says_which_gcc_it_stands_in_for() {
    let folder = Folder::with(&[]);
    for ran in [
        folder.vouchcc(&["-v"]),
        folder.vouchcc(&["-s", "-Ttext=0", "-v"]),
        folder.vouch(&["cc", "-v"]),
    ] {
        let said = ran
            .exits(0)
            .complains("\nTarget: riscv64-linux-gnu\n")
            .stderr;
        assert!(
            said.lines()
                .last()
                .unwrap()
                .starts_with("gcc version 12.2.0 "),
            "{said}"
        );
    }
}

#[test]
fn the_linker_sees_the_outputs_name() {
    let versions = ("versions", "V1 { global: *; };\n");
    let folder = Folder::with(&[HELLO, versions, ("bin/hello", "earlier")]);
    std::os::unix::fs::symlink("hello", folder.path().join("bin/link")).unwrap();
    for output in ["bin/hello", "bin/link"] {
        folder
            .vouchcc(&[
                "hello.c",
                "-o",
                output,
                "-Wl,-Map=map,--dependency-file=rule",
            ])
            .exits(0);
        assert!(folder.read("map").contains(&format!("OUTPUT({output} ")));
        assert!(folder.read("rule").starts_with(&format!("{output}:")));
    }
    folder
        .vouchcc(&[
            "-shared",
            "-fPIC",
            "hello.c",
            "-o",
            "libhello.so",
            "-Wl,--version-script=versions",
        ])
        .exits(0);
    binutil(&folder, "readelf", &["-V", "libhello.so"]).prints("Name: libhello.so");
}

#[test]
fn stack_usage_and_temporaries_are_written_beside_the_object() {
    let source = "#define ROOM 100\nvoid g(char *);\nvoid f(void) { char b[ROOM]; g(b); }\n";
    let folder = Folder::with(&[("a.c", source)]);
    folder
        .vouchcc(&["-O2", "-c", "-fstack-usage", "-save-temps", "a.c"])
        .exits(0);
    assert!(
        folder.read("a.su").ends_with(":f\t112\tstatic\n"),
        "{}",
        folder.read("a.su")
    );
    assert!(folder.read("a.i").contains("100") && folder.read("a.s").contains("f:"));
}

#[test]
fn a_prefix_chooses_the_binutils() {
    let folder = Folder::with(&[HELLO]);
    folder.script("tools/ld", "echo chosen >&2; exit 1");
    folder
        .vouchcc(&["-Btools", "hello.c"])
        .exits(1)
        .complains("chosen");
}

#[test]
fn only_one_of_the_prefixed_drivers_proves() {
    let folder = Folder::with(&[HELLO]);
    folder.vouch(&["toolchain", "."]).exits(0);
    for (name, proves) in [("vouch", true), ("vouchcc", false)] {
        let driver = format!(
            "{}/bin/riscv64-{name}-linux-gnu-gcc",
            folder.path().display()
        );
        Ran::of(&mut folder.command(&driver, &["-fexceptions", "hello.c"])).exits(0);
        let sections = binutil(&folder, "readelf", &["-S", "a.out"]).stdout;
        assert_eq!(sections.contains(".vouch"), proves, "{sections}");
        folder.qemu("a.out").exits(0).prints("hello");
    }
}
