//! What the commands write, and what they leave alone.

use crate::{Folder, Ran, VOUCHCC};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

const MAIN: (&str, &str) = ("main.c", "#include \"answer.h\"\nint main(void) { return ANSWER; }\n");
const HEADER: (&str, &str) = ("answer.h", "#define ANSWER 42\n");
const UNLINKABLE: (&str, &str) = ("unlinkable.c", "int absent(void);\nint main(void) { return absent(); }\n");

impl Folder {
    fn link(&self, name: &str, target: &str) {
        symlink(target, self.path().join(name)).unwrap();
    }

    fn mode(&self, name: &str) -> u32 {
        self.path().join(name).metadata().unwrap().permissions().mode() & 0o777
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
        folder.shell(&format!("umask 027; \"$0\" main.c -o {link}")).exits(0);
        assert!(folder.path().join(link).is_symlink());
        assert_eq!(folder.mode(file), 0o750);
        folder.qemu(link).exits(42);
    }
    folder.link("loop", "loop");
    folder.vouchcc(&["main.c", "-o", "loop"]).exits(1).complains("loop: Too many levels");
}

#[test]
fn devices_and_pipes_are_written_to() {
    let folder = Folder::with(&[MAIN, HEADER, ("log", "earlier\n")]);
    folder.vouchcc(&["main.c", "-o", "/dev/stdout"]).exits(0).prints("ELF");
    folder.shell("\"$0\" main.c -o /dev/stdout > redirected").exits(0);
    folder.qemu("redirected").exits(42);
    folder.shell("\"$0\" -S main.c -o /dev/stdout >> log").exits(0);
    assert!(folder.read("log").starts_with("earlier\n") && folder.read("log").contains("main:"));
    folder.shell("mkfifo pipe; cat pipe > copy & \"$0\" main.c -o pipe; wait; test -p pipe").exits(0);
    assert!(fs::read(folder.path().join("copy")).unwrap().starts_with(b"\x7fELF"));
    folder.link("null", "/dev/null");
    folder.shell("\"$0\" main.c -o null; test -L null; test -c null").exits(0);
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
    fs::set_permissions(folder.path().join("private.s"), Permissions::from_mode(0o600)).unwrap();
    folder.vouchcc(&["-S", "main.c", "-o", "private.s"]).exits(0);
    assert_eq!(folder.mode("private.s"), 0o600);
    assert_eq!(folder.contents().len(), 5);
}

#[test]
fn a_build_that_fails_late_changes_nothing() {
    let folder = Folder::with(&[MAIN, HEADER, UNLINKABLE, ("earlier", "earlier"), ("folder/file", "")]);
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
            folder.vouchcc(&[failure, &["-o", output]].concat()).exits(1);
            assert_eq!(folder.contents(), before, "{failure:?} -o {output}");
        }
    }
}

#[test]
fn a_build_overwrites_none_of_its_inputs() {
    let folder = Folder::with(&[MAIN, HEADER, ("flags", "-O1"), ("script.ld", ""), ("libempty.a", "!<arch>\n")]);
    folder.link("link", "main.c");
    fs::hard_link(folder.path().join("main.c"), folder.path().join("twin")).unwrap();
    let before = folder.contents();
    for input in ["link", "twin", "answer.h", "flags", "script.ld", "libempty.a"] {
        for output in [&["-o", input][..], &["-c", "-MD", "-MF", input]] {
            let args = [&["main.c", "@flags", "-Tscript.ld", "-L.", "-lempty"], output].concat();
            folder.vouchcc(&args).exits(1).complains("never overwritten");
        }
    }
    folder.shell("\"$0\" -E -x c - -o main.c < main.c").exits(1).complains("never overwritten");
    assert_eq!(folder.contents(), before);
}
