//! `vouchcc` as a stand-in for the cross gcc.

use crate::{Folder, Ran, VICTIMS, VOUCHCC};

const MAIN: (&str, &str) = (
    "main.c",
    "#include \"lib.h\"\nint main(void) { return answer() + OFFSET; }\n",
);
const LIB: (&str, &str) = ("lib.c", "int answer(void) { return 40; }\n");
const HEADER: (&str, &str) = (
    "lib.h",
    "#include <stdio.h>\nint answer(void);\n#ifndef OFFSET\n#define OFFSET 2\n#endif\n",
);

#[test]
fn links_every_kind_of_executable() {
    let folder = Folder::with(&[MAIN, LIB, HEADER]);
    for kind in [
        "-pie",
        "-no-pie",
        "-static",
        "-pthread",
        "--sysroot=/usr/riscv64-linux-gnu",
    ] {
        folder
            .vouchcc(&[kind, "main.c", "lib.c", "-o", "my program"])
            .exits(0);
        folder.qemu("my program").exits(42);
    }
}

#[test]
fn links_objects_archives_and_shared_libraries() {
    let folder = Folder::with(&[MAIN, LIB, HEADER]);
    folder.vouchcc(&["-c", "-g", "main.c", "lib.c"]).exits(0);
    Ran::of(&mut folder.command("riscv64-linux-gnu-ar", &["rcs", "libarchive.a", "lib.o"]))
        .exits(0);
    folder
        .vouchcc(&["-shared", "-fPIC", "lib.c", "-o", "libshared.so"])
        .exits(0);
    for library in ["lib.o", "libarchive.a", "-larchive", "-lshared"] {
        folder.vouchcc(&["main.o", "-L.", library]).exits(0);
        folder.qemu("a.out").exits(42);
    }
    folder
        .vouchcc(&[
            "-shared",
            "-fPIC",
            "-fvisibility=hidden",
            "lib.c",
            "-o",
            "libhidden.so",
        ])
        .exits(0);
    folder
        .vouchcc(&["main.o", "-L.", "-lhidden"])
        .exits(1)
        .complains("answer");
}

#[test]
fn takes_each_stages_output_as_input() {
    let assembly = (
        "lib.S",
        "#define ANSWER 30\n.globl answer\nanswer: li a0, ANSWER\nret\n",
    );
    let folder = Folder::with(&[
        MAIN,
        HEADER,
        assembly,
        ("flags", "-DOFFSET='1 + 2'\r\n-E main.c -o main.i"),
    ]);
    folder.vouchcc(&["@flags"]).exits(0);
    folder.vouchcc(&["-S", "main.i"]).exits(0);
    folder.vouchcc(&["main.s", "lib.S"]).exits(0);
    folder.qemu("a.out").exits(33);
}

#[test]
fn reads_standard_input_and_writes_standard_output() {
    let folder = Folder::with(&[LIB]);
    let input = std::fs::File::open(folder.path().join("lib.c")).unwrap();
    Ran::of(
        folder
            .command(VOUCHCC, &["-S", "-o", "-", "-x", "c", "-"])
            .stdin(input),
    )
    .exits(0)
    .prints("answer:");
}

#[test]
fn writes_rules_for_make() {
    let folder = Folder::with(&[MAIN, HEADER]);
    folder
        .vouchcc(&["-c", "-MMD", "-MP", "main.c", "-o", "a b.o"])
        .exits(0);
    assert_eq!(folder.read("a b.d"), "a\\ b.o: main.c \\\n lib.h\nlib.h:\n");
    folder
        .vouchcc(&["-M", "-MT", "goal", "main.c"])
        .exits(0)
        .prints("goal: main.c")
        .prints("stdio.h");
}

#[test]
fn a_failed_build_writes_nothing() {
    let folder = Folder::with(&[
        MAIN,
        LIB,
        HEADER,
        ("bad.c", "int f(void) { return x; }\n"),
        ("a.out", "old"),
    ]);
    folder
        .vouchcc(&["-c", "-MD", "lib.c", "bad.c"])
        .exits(1)
        .complains("bad.c:1:22");
    folder.write("worse.c", "int y = z;");
    folder
        .vouchcc(&["-c", "bad.c", "lib.c", "worse.c"])
        .exits(1)
        .complains("bad.c:1:22")
        .complains("worse.c:1:9");
    assert!(!folder.has("lib.o") && !folder.has("lib.d") && !folder.has("bad.o"));
    folder.vouchcc(&["main.c"]).exits(1).complains("answer");
    assert_eq!(folder.read("a.out"), "old");
    folder
        .vouchcc(&["-S", "lib.c", "-o", "./lib.c"])
        .exits(1)
        .complains("same as output");
    assert_eq!(folder.read("lib.c"), LIB.1);
    folder
        .vouchcc(&["-S", "lib.c", "-o", "absent/lib.s"])
        .exits(1)
        .complains("absent/lib.s: No such file");
}

#[test]
fn refuses_what_it_cannot_honour() {
    let folder = Folder::with(&[LIB]);
    folder
        .vouchcc(&["-c", "lib.c", "-fshort-enums"])
        .exits(1)
        .complains("-fshort-enums");
    folder
        .vouchcc(&["-c", "lib.c", "--inject", "swap"])
        .exits(1)
        .complains("--inject");
    folder
        .vouchcc(&["-c", "absent.c"])
        .exits(1)
        .complains("absent.c");
    folder.vouchcc(&[]).exits(1).complains("no input files");
    folder
        .vouchcc(&["-dumpmachine"])
        .exits(0)
        .prints("riscv64-linux-gnu\n");
}

#[test]
fn a_missing_assembler_is_named_by_its_package() {
    let folder = Folder::with(&[LIB]);
    Ran::of(
        folder
            .command(VOUCHCC, &["-fno-integrated-as", "-c", "lib.c"])
            .env("PATH", ""),
    )
    .exits(1)
    .complains("binutils-riscv64-linux-gnu");
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let folder = Folder::with(&[]);
    let [one, many] = ["1", "7"].map(|threads| {
        Ran::of(
            folder
                .command(VOUCHCC, &["-O2", "-S", "-o-", VICTIMS])
                .env("RAYON_NUM_THREADS", threads),
        )
        .exits(0)
    });
    assert_eq!(one.prints("swap_times:").stdout, many.stdout);
}

#[test]
fn holds_neither_z3_nor_the_faults() {
    let libraries = Ran::of(&mut Folder::with(&[]).command("ldd", &[VOUCHCC]))
        .exits(0)
        .prints("libc.so");
    assert!(!libraries.stdout.contains("z3"));
    assert!(!String::from_utf8_lossy(&std::fs::read(VOUCHCC).unwrap()).contains("divuw-as-divw"));
}

#[test]
fn flags_and_pragmas_name_warnings() {
    let quiet = "#define QUIET _Pragma(\"GCC diagnostic push\") _Pragma(\"GCC diagnostic ignored \\\"-Wimplicit-int\\\"\") \\\n\
                 static x; _Pragma(\"GCC diagnostic pop\")\nQUIET\n#ifdef LOUD\nstatic y;\n#endif\n";
    let folder = Folder::with(&[
        ("call.c", "int main(void) { return absent(); }\n"),
        ("quiet.c", quiet),
    ]);
    let check = |file, flags: &[&str]| folder.vouchcc(&[&["-fsyntax-only", file], flags].concat());
    check("call.c", &[])
        .exits(0)
        .complains("[-Wimplicit-function-declaration]");
    check("call.c", &["-Werror=implicit-function-declaration"]).exits(1);
    check("call.c", &["-Werror=int-conversion"]).exits(0);
    check("call.c", &["-Wno-error=implicit", "-Werror"])
        .exits(0)
        .complains("warning");
    assert_eq!(
        check("call.c", &["-Werror", "-Wno-implicit-function-declaration"])
            .exits(0)
            .stderr,
        ""
    );
    check("quiet.c", &["-Werror"]).exits(0);
    check("quiet.c", &["-Werror", "-DLOUD"])
        .exits(1)
        .complains("quiet.c:5:1: error");
}

#[test]
fn c89_has_a_slash_before_a_comment() {
    let folder = Folder::with(&[("a.c", "int main(void) { return 6 //**/ 2\n; }\n")]);
    for (standard, status) in [("-std=c89", 3), ("-std=gnu89", 6)] {
        folder.vouchcc(&[standard, "a.c"]).exits(0);
        folder.qemu("a.out").exits(status);
    }
}

#[test]
fn maps_the_prefixes_of_file_names() {
    let folder = Folder::with(&[("old/a.c", "const char *name(void) { return __FILE__; }\n")]);
    folder
        .vouchcc(&["-ffile-prefix-map=old=new", "-g", "-c", "old/a.c"])
        .exits(0);
    let object =
        String::from_utf8_lossy(&std::fs::read(folder.path().join("a.o")).unwrap()).into_owned();
    assert!(object.contains("new/a.c") && !object.contains("old\0"));
}

#[test]
fn the_c_librarys_headers_compile_and_gcc_accepts_them_preprocessed() {
    let headers = "assert complex ctype errno error fcntl fenv float inttypes limits locale math pthread setjmp signal \
                   stdatomic stdio stdlib string sys/socket syslog tgmath threads time uchar unistd unwind wchar";
    let source: String = headers
        .split_whitespace()
        .map(|name| format!("#include <{name}.h>\n"))
        .collect();
    let folder = Folder::with(&[("all.c", &source)]);
    for flags in [
        &["-std=c11"][..],
        &["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=3"],
    ] {
        folder
            .vouchcc(&[flags, &["-Werror", "-c", "all.c"]].concat())
            .exits(0);
        folder
            .vouchcc(&[flags, &["-E", "all.c", "-o", "all.i"]].concat())
            .exits(0);
        Ran::of(&mut folder.command("riscv64-linux-gnu-gcc", &["-fsyntax-only", "all.i"])).exits(0);
    }
}

#[test]
fn assembly_operands_fill_their_registers_as_in_gcc() {
    let source = r#"int main(int argc, char **argv) {
        unsigned char byte = 199 + argc;
        unsigned short half = -argc;
        long copy;
        int high;
        __asm__("mv %0, %1" : "=r"(copy) : "r"(byte));
        __asm__("srli %0, %0, 16" : "+r"(half));
        __asm__("srli %0, %0, 32" : "=r"(high) : "0"((long)argc << 35));
        return (copy != 200) | (half != 0) << 1 | (high != 8) << 2;
    }"#;
    let folder = Folder::with(&[("a.c", source)]);
    for level in ["-O0", "-O2"] {
        folder.vouchcc(&[level, "a.c"]).exits(0);
        folder.qemu("a.out").exits(0);
    }
}

#[test]
fn unused_statics_are_kept_only_without_optimisation() {
    let source =
        "static int datum = 1;\nstatic void dump(void) {}\nstatic inline void helper(void) {}\n";
    let folder = Folder::with(&[("a.c", source)]);
    for (level, kept) in [("-O0", [true, true, false]), ("-O2", [false; 3])] {
        let assembly = folder.vouchcc(&[level, "-S", "-o-", "a.c"]).exits(0).stdout;
        assert_eq!(
            ["datum:", "dump:", "helper:"].map(|label| assembly.contains(label)),
            kept,
            "{level}"
        );
    }
}
