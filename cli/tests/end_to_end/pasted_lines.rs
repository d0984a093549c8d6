//! A build's compile line, pasted after any command; and files of kinds that no command reads.

use crate::Folder;

const LINE: &str = "ccache riscv64-linux-gnu-gcc-12 -Wall -Wextra -pipe -g -O2 -std=gnu11 -march=rv64gc -mabi=lp64d \
                    -isystem sys -include config.h -D FIVE=5 @more -pthread -MD -MF a.d -MT a.o -c -o a.o a.c -lm";

fn project() -> Folder {
    Folder::with(&[
        (
            "a.c",
            "#include <two.h>\nint main(void) { return ONE + TWO + FIVE + SIX; }\n",
        ),
        ("config.h", "#define ONE 1\n"),
        ("sys/two.h", "#define TWO 2\n"),
        ("more", "-DSIX=6 -fno-strict-aliasing\n"),
        ("a.o", "the build's"),
    ])
}

#[test]
fn every_command_takes_it_and_leaves_the_builds_outputs_alone() {
    let folder = project();
    let run = |command: &str| {
        folder.vouch(&Vec::from_iter(
            command.split(' ').chain(LINE.split_whitespace()),
        ))
    };
    run("validate --pass constprop")
        .exits(0)
        .complains("sets aside -MD -MF a.d -MT a.o -c -o a.o -lm");
    run("run").exits(14);
    run("ir --after dce").exits(0).prints("return 14");
    run("explain -o a.html").exits(0);
    run("diff").exits(0);
    run("corrupt --seeds 0..5").exits(0);
    run("reduce -o small.c").exits(2).complains("a.c");
    assert_eq!(folder.read("a.o"), "the build's");
    assert!(folder.has("a.html") && !folder.has("a.d"));
}

#[test]
fn a_flag_that_is_not_honoured_is_refused() {
    let folder = project();
    for flag in [
        "-E",
        "-MM",
        "-fshort-enums",
        "-march=rv32gc",
        "-xassembler",
        "-dumpmachine",
        "-include",
    ] {
        folder
            .vouch(&["validate", "a.c", flag])
            .exits(2)
            .complains("vouch: error:");
    }
    folder
        .vouch(&["run", "a.c", "-fshort-enums"])
        .exits(125)
        .complains("-fshort-enums");
    folder
        .vouch(&["validate", "--pas", "dce", "a.c"])
        .exits(2)
        .complains("'--pass'");
}

#[test]
fn a_file_of_another_kind_is_refused_by_its_kind() {
    let kinds = [
        ("a.cpp", "int main() {}", "C++"),
        ("a.s", "ret", "assembly"),
        ("a.bc", "", "LLVM bitcode"),
        ("a.o", "", "an object file"),
        ("program", "\x7fELF\x02\x01", "an ELF file"),
        ("library", "!<arch>\n", "an archive"),
    ];
    for (name, text, kind) in kinds {
        let folder = Folder::with(&[(name, text)]);
        for command in ["validate", "ir", "diff", "triage", "corrupt"] {
            folder
                .vouch(&[command, name])
                .exits(2)
                .complains(&format!("{name} is {kind};"));
        }
    }
}
