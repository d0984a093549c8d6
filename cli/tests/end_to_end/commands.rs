//! `vouch run`, `vouch ir` and the listings.

use crate::{Folder, Ran, VICTIMS, VOUCH};

#[test]
fn run_exits_as_the_program_does() {
    let main = "int scale(int);\nint main(int argc, char **argv) { return scale(argc) + argv[1][0] - '0'; }\n";
    let folder = Folder::with(&[
        ("main.c", main),
        ("scale.c", "int scale(int x) { return x * FACTOR; }\n"),
    ]);
    let flags = [
        "run",
        "-DFACTOR=1",
        "-UFACTOR",
        "-D",
        "FACTOR=10",
        "-std=c99",
        "-O",
        "main.c",
        "scale.c",
    ];
    folder
        .vouch(&[&flags[..], &["--", "5", "-std=x"]].concat())
        .exits(35);
}

#[test]
fn run_reports_what_stops_a_program_with_status_125() {
    let overflow = "int main(void) {\n  int x = 2147483647;\n  return x + 1;\n}\n";
    let folder = Folder::with(&[
        ("overflow.c", overflow),
        ("loop.c", "int main(void) { for (;;); }"),
        ("bad.c", "int"),
    ]);
    folder
        .vouch(&["run", "overflow.c"])
        .exits(125)
        .complains("overflow.c:3")
        .complains("signed overflow");
    folder
        .vouch(&["run", "--steps", "1000", "loop.c"])
        .exits(125)
        .complains("steps");
    folder
        .vouch(&["run", "bad.c"])
        .exits(125)
        .complains("bad.c:1");
}

#[test]
fn ir_text_from_after_any_pass_runs_and_compiles() {
    let folder = Folder::with(&[]);
    let expected = folder.vouch(&["run", VICTIMS]).exits(0).stdout;
    for line in folder
        .vouch(&["passes"])
        .exits(0)
        .prints("regalloc")
        .stdout
        .lines()
    {
        let pass = line.split(' ').next().unwrap();
        folder.write(
            "stage.vir",
            &folder
                .vouch(&["ir", "--after", pass, VICTIMS])
                .exits(0)
                .stdout,
        );
        assert_eq!(
            folder.vouch(&["run", "stage.vir"]).exits(0).stdout,
            expected,
            "after {pass}"
        );
        folder.vouchcc(&["-O2", "stage.vir"]).exits(0);
        assert_eq!(
            folder.qemu("a.out").exits(0).stdout,
            expected,
            "after {pass}"
        );
    }
    folder
        .vouch(&["ir", "--dot", VICTIMS])
        .exits(0)
        .prints("digraph");
}

#[test]
fn a_misspelt_name_gets_the_list() {
    let folder = Folder::with(&[]);
    folder
        .vouch(&["validate", "--pass", "const-prop", VICTIMS])
        .exits(2)
        .complains(", constprop, ");
    folder
        .vouch(&["ir", "--after", "ssa", VICTIMS])
        .exits(2)
        .complains(", phi-insert, ");
    folder
        .vouch(&["diff", "--inject", "swop", VICTIMS])
        .exits(2)
        .complains("lost-copy");
}

#[test]
fn bad_input_has_status_2() {
    let folder = Folder::with(&[("bad.c", "int f( {"), ("bad.vir", "nonsense")]);
    for file in ["bad.c", "bad.vir", "absent.c"] {
        assert_eq!(
            folder
                .vouch(&["validate", "--json", file])
                .exits(2)
                .complains(file)
                .stdout,
            ""
        );
    }
    folder
        .vouch(&["validate", "-O0", "--pass", "fold", VICTIMS])
        .exits(2)
        .complains("does not run at -O0");
    folder
        .vouch(&["ir", "--inject", "swap", VICTIMS])
        .exits(2)
        .complains("would not run");
    folder
        .vouch(&["fuzz", "--seeds", "5..5"])
        .exits(2)
        .complains("A < B");
}

#[test]
fn only_comparisons_need_outside_tools() {
    let folder = Folder::with(&[]);
    let without_tools = |args: &[&str]| Ran::of(folder.command(VOUCH, args).env("PATH", ""));
    without_tools(&["run", VICTIMS]).exits(0);
    without_tools(&["validate", "--pass", "dce", VICTIMS]).exits(0);
    without_tools(&["diff", VICTIMS])
        .exits(2)
        .complains("package gcc-riscv64-linux-gnu");
    without_tools(&["fuzz"])
        .exits(2)
        .complains("package csmith");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Ran::of(
            Folder::with(&[])
                .command(VOUCH, &["ir", VICTIMS])
                .stdout(writer)
        )
        .exits(0)
        .stderr,
        ""
    );
}
