//! What the commands write, and what they leave alone.

use crate::{CORPUS, Folder, Ran, VOUCHCC};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

const MAIN: (&str, &str) = (
    "main.c",
    "#include \"answer.h\"\nint main(void) { return ANSWER; }\n",
);
const HEADER: (&str, &str) = ("answer.h", "#define ANSWER 42\n");
/// It shows `sle-as-slt`.
const BOUND: (&str, &str) = (
    "bound.c",
    "#include \"answer.h\"\nint n = ANSWER; int main(void) { return n <= ANSWER; }\n",
);
const FAULT: &str = "--inject=sle-as-slt";
const UNLINKABLE: (&str, &str) = (
    "unlinkable.c",
    "int absent(void);\nint main(void) { return absent(); }\n",
);

impl Folder {
    fn link(&self, name: &str, target: &str) {
        symlink(target, self.path().join(name)).unwrap();
    }

    fn mode(&self, name: &str) -> u32 {
        self.path()
            .join(name)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    }

    /// Runs a script in which `$0` is `vouchcc`.
    fn shell(&self, script: &str) -> Ran {
        Ran::of(&mut self.command("sh", &["-ec", script, VOUCHCC]))
    }
}

#[test]
fn an_executable_written_through_a_link_runs() {
    let folder = Folder::with(&[MAIN, HEADER, ("bin/plain", "earlier")]);
    folder.link("to-plain", "bin/plain");
    folder.link("bin/dangling", "new");
    folder.link("to-dangling", "bin/dangling");
    for (link, file) in [("to-plain", "bin/plain"), ("to-dangling", "bin/new")] {
        folder
            .shell(&format!("umask 027; \"$0\" main.c -o {link}"))
            .exits(0);
        assert!(folder.path().join(link).is_symlink());
        assert_eq!(folder.mode(file), 0o750);
        folder.qemu(link).exits(42);
    }
    folder.link("loop", "loop");
    folder
        .vouchcc(&["main.c", "-o", "loop"])
        .exits(1)
        .complains("loop: Too many levels");
}

#[test]
fn devices_and_pipes_are_written_to() {
    let folder = Folder::with(&[MAIN, HEADER, ("log", "earlier\n")]);
    folder
        .vouchcc(&["main.c", "-o", "/dev/stdout"])
        .exits(0)
        .prints("ELF");
    folder
        .shell("\"$0\" main.c -o /dev/stdout > redirected")
        .exits(0);
    folder.qemu("redirected").exits(42);
    folder
        .shell("\"$0\" -S main.c -o /dev/stdout >> log")
        .exits(0);
    assert!(folder.read("log").starts_with("earlier\n") && folder.read("log").contains("main:"));
    folder
        .shell("mkfifo pipe; cat pipe > copy & \"$0\" main.c -o pipe; wait; test -p pipe")
        .exits(0);
    assert!(
        fs::read(folder.path().join("copy"))
            .unwrap()
            .starts_with(b"\x7fELF")
    );
    folder.link("null", "/dev/null");
    folder
        .shell("\"$0\" main.c -o null; test -L null; test -c null")
        .exits(0);
}

#[test]
fn an_earlier_output_is_replaced_and_not_written_over() {
    let folder = Folder::with(&[MAIN, HEADER, ("program", "earlier"), ("private.s", "")]);
    folder.link("link", "program");
    for name in ["link", "program"] {
        folder.write("program", "earlier");
        let in_use = File::open(folder.path().join("program")).unwrap();
        folder.vouchcc(&["main.c", "-o", name]).exits(0);
        assert_eq!(std::io::read_to_string(in_use).unwrap(), "earlier");
    }
    fs::set_permissions(
        folder.path().join("private.s"),
        Permissions::from_mode(0o600),
    )
    .unwrap();
    folder
        .vouchcc(&["-S", "main.c", "-o", "private.s"])
        .exits(0);
    assert_eq!(folder.mode("private.s"), 0o600);
    assert_eq!(folder.contents().len(), 5);
}

#[test]
fn a_build_that_fails_late_changes_nothing() {
    let folder = Folder::with(&[
        MAIN,
        HEADER,
        UNLINKABLE,
        ("earlier", "earlier"),
        ("folder/file", ""),
    ]);
    folder.link("link", "earlier");
    folder.link("dangling", "nowhere");
    let before = folder.contents();
    for output in ["new", "earlier", "link", "dangling"] {
        for failure in [
            &["-c", "main.c", "-MD", "-MF", "absent/main.d"][..],
            &["-S", "main.c", "-MD", "-MF", "folder"],
            &["main.c", "-MD", "-MF", "absent/main.d"],
            &["main.c", "-MD", "-MF", "/dev/full"],
            &["unlinkable.c", "-MD"],
        ] {
            folder
                .vouchcc(&[failure, &["-o", output]].concat())
                .exits(1);
            assert_eq!(folder.contents(), before, "{failure:?} -o {output}");
        }
    }
}

#[test]
fn a_build_overwrites_none_of_its_inputs() {
    let folder = Folder::with(&[
        MAIN,
        HEADER,
        ("flags", "-O1"),
        ("script.ld", ""),
        ("libempty.a", "!<arch>\n"),
    ]);
    folder.link("link", "main.c");
    fs::hard_link(folder.path().join("main.c"), folder.path().join("twin")).unwrap();
    let before = folder.contents();
    for input in [
        "link",
        "twin",
        "answer.h",
        "flags",
        "script.ld",
        "libempty.a",
    ] {
        for output in [&["-o", input][..], &["-c", "-MD", "-MF", input]] {
            let args = [
                &["main.c", "@flags", "-Tscript.ld", "-L.", "-lempty"],
                output,
            ]
            .concat();
            folder
                .vouchcc(&args)
                .exits(1)
                .complains("never overwritten");
        }
    }
    folder
        .shell("\"$0\" -E -x c - -o main.c < main.c")
        .exits(1)
        .complains("never overwritten");
    assert_eq!(folder.contents(), before);
}

#[test]
fn a_reduction_overwrites_neither_its_inputs_nor_a_finding() {
    let folder = Folder::with(&[BOUND, HEADER, ("small.c", "earlier")]);
    let id = folder
        .vouch(&["triage", FAULT, "bound.c", "--out=.", "--json"])
        .exits(1)
        .json()["findings"][0]["id"]
        .clone();
    fs::rename(
        folder.path().join(id.as_str().unwrap()),
        folder.path().join("bug"),
    )
    .unwrap();
    folder.link("alias", "bug");
    folder.link("original", "bug/program.c");
    folder.link("to-small", "small.c");
    fs::hard_link(
        folder.path().join("bug/program.c"),
        folder.path().join("twin"),
    )
    .unwrap();
    let before = folder.contents();
    let refused = |input: &str, output: &str| {
        for flag in ["--out", "--cvise-script"] {
            folder
                .vouch(&["reduce", FAULT, input, flag, output])
                .exits(2)
                .complains("never overwritten");
        }
    };
    for output in [
        "bug/program.c",
        "alias/../bug/program.c",
        "original",
        "alias/finding.json",
        "bug/report.txt",
    ] {
        ["bug", "alias/reduced.c", "bound.c"]
            .iter()
            .for_each(|input| refused(input, output));
    }
    refused("bug", "twin");
    refused("bound.c", "answer.h");
    folder
        .vouch(&["reduce", "bug", "-o", "new", "--cvise-script", "./new"])
        .exits(2)
        .complains("the same file");
    folder
        .vouch(&["reduce", "bug", "-o", "/dev/stdout"])
        .exits(2)
        .complains("not an ordinary file");
    assert_eq!(folder.contents(), before);
    folder.vouch(&["reduce", "bug", "-o", "to-small"]).exits(0);
    assert!(folder.read("small.c").contains("main"));
}

#[test]
fn triage_takes_over_no_folder_that_it_did_not_begin() {
    let folder = Folder::with(&[BOUND, HEADER]);
    let triage = |out: &str| {
        folder
            .vouch(&["triage", FAULT, "bound.c", "--out", out, "--json"])
            .exits(1)
            .json()
    };
    let id = triage("first")["findings"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    folder.write(&format!("mine/{id}/program.c"), BOUND.1);
    folder.write(&format!("mine/{id}/reduced.c"), "mine");
    assert_ne!(triage("mine")["findings"][0]["id"], id);
    assert_eq!(folder.read(&format!("mine/{id}/reduced.c")), "mine");
}

#[test]
fn pages_and_queries_replace_only_themselves() {
    let folder = Folder::with(&[("other/vouch-cc.1", "mine")]);
    for _ in 0..2 {
        folder.vouch(&["manual", "man"]).exits(0);
    }
    let before = folder.contents();
    folder
        .vouch(&["manual", "other"])
        .exits(2)
        .complains("vouch-cc.1 is not a page that vouch wrote");
    assert_eq!(folder.contents(), before);

    let folder = Folder::with(&[]);
    let [old, new] = ["before", "after"].map(|name| format!("{CORPUS}/pairs/right_table/{name}.c"));
    let emit = || {
        folder
            .vouch(&["validate", "--emit-smt=.", &old, "--against", &new])
            .exits(0);
        folder.contents()
    };
    let queries = emit();
    assert_eq!(emit(), queries);
    let (name, script) = queries.first_key_value().unwrap();
    folder.write(name.to_str().unwrap(), "edited");
    let again = emit();
    assert!(again[name] == "edited" && again.values().any(|text| text == script));
}
