//! `vouch diff`.

use crate::{Folder, VICTIMS, strike};
use serde_json::json;
use vouch_faults::FAULTS;

#[test]
fn a_folder_of_right_programs_agrees() {
    let folder = Folder::with(&[
        (
            "programs/status.c",
            "#include \"status.h\"\nint main(void) { return STATUS + EXTRA; }\n",
        ),
        (
            "programs/more/abort.c",
            "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(\"lost\"); abort(); }\n",
        ),
        ("include/status.h", "#define STATUS 3\n"),
    ]);
    folder
        .vouch(&["diff", "-Iinclude", "-DEXTRA=1", "programs", VICTIMS])
        .exits(0)
        .prints("3 programs: 3 agreed");
}

#[test]
fn what_cannot_be_compared_is_never_agreement() {
    let folder = Folder::with(&[
        (
            "loop.c",
            "int main(void) { for (volatile int i = 0;; i = 0); }\n",
        ),
        (
            "undefined.c",
            "int main(void) { int a[2] = {0}; volatile int i = 2; return a[i] * 0; }\n",
        ),
        ("invalid.c", "int main(void) { return x; }\n"),
    ]);
    for (file, status, kind) in [
        ("loop.c", 3, "does-not-end"),
        ("undefined.c", 3, "undefined"),
        ("invalid.c", 2, "gcc-failed"),
    ] {
        let report = folder
            .vouch(&["diff", "--json", "--timeout", "1", file])
            .exits(status)
            .json();
        assert_eq!(
            [&report["compared"], &report["results"][0]["kind"]],
            [&json!(0), &json!(kind)]
        );
    }
}

#[test]
fn a_difference_from_gcc_that_the_first_ir_shows_is_the_front_ends() {
    let folder = Folder::with(&[(
        "version.c",
        "#ifndef __vouch__\n#define __vouch__ 2\n#endif\nint main(void) { return __vouch__; }\n",
    )]);
    folder
        .vouch(&["diff", "version.c"])
        .exits(1)
        .prints("wrong-result at -O0, in front-end");
}

#[test]
fn a_fault_in_each_pass_is_blamed_on_it() {
    for fault in FAULTS
        .chunk_by(|a, b| a.pass == b.pass)
        .map(|faults| &faults[0])
    {
        let ran = strike(fault.name, &["diff", "--json", "-O2", "--timeout=1"]);
        assert_eq!(
            ran.json()["results"][0]["pass"],
            fault.pass,
            "{}: {ran:?}",
            fault.name
        );
    }
}

#[test]
fn a_hang_on_our_side_only_is_a_finding() {
    let folder = Folder::with(&[(
        "count.c",
        "int main(int n) { int i = 0; while (i < n + 2) i++; return i; }\n",
    )]);
    let flags = [
        "diff",
        "-O2",
        "--timeout=1",
        "--inject=optimistic-phi",
        "count.c",
    ];
    folder
        .vouch(&flags)
        .exits(1)
        .prints("hang at -O2, in constprop");
}

#[test]
fn the_reference_may_be_a_gcc_that_refuses_old_c() {
    let old = "int four = 4;\nhalf(n) { return n / 2; }\nmain() { long *p = \"text\"; puts(p); return half(four) <= 2; }\n";
    let folder = Folder::with(&[("old.c", old)]);
    let gcc = which::which("riscv64-linux-gnu-gcc").unwrap();
    let strict = "case \" $* \" in *' -fpermissive '*) ;; *old.c* | *program.c*) echo 'error: implicit int' >&2; exit 1 ;; esac";
    folder.script(
        "bin/riscv64-linux-gnu-gcc",
        &format!("{strict}\nexec '{}' \"$@\"", gcc.display()),
    );
    let vouch = |args: &[&str]| crate::Ran::of(&mut folder.with_stand_ins(crate::VOUCH, args));
    vouch(&["diff", "old.c"]).exits(0);
    vouch(&[
        "diff",
        "--cc",
        "riscv64-linux-gnu-gcc -funroll-loops",
        "old.c",
    ])
    .exits(0);
    vouch(&[
        "fuzz",
        "--generator=vouch",
        "--seeds=0..1",
        "--no-prove",
        "--timeout=2",
    ])
    .exits(0);
    vouch(&["triage", "--inject=sle-as-slt", "old.c"])
        .exits(1)
        .prints("wrong-result");
}
