//! The package, and `vouch doctor`.

use crate::{CORPUS, Folder, ROOT, Ran, VOUCH};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Does the three jobs with the programs in `bin`, away from the checkout and with only the system's `PATH` set.
pub fn exercise(bin: &Path) {
    let program = std::fs::read_to_string(format!("{CORPUS}/examples/swap.c")).unwrap();
    let folder = Folder::with(&[("swap.c", &program)]);
    let run = |name: &str, args: &[&str]| {
        Ran::of(
            folder
                .command(bin.join(name).to_str().unwrap(), args)
                .env_clear()
                .env("PATH", "/usr/bin:/bin"),
        )
    };
    run("vouch", &["doctor"]).exits(0);
    run("vouch", &["validate", "swap.c"])
        .exits(0)
        .prints("2 of 2 functions proved");
    run("vouchcc", &["-O2", "swap.c"]).exits(0);
    folder.qemu("a.out").exits(0).prints("12\n21\n");
    assert_eq!(
        run("vouch", &["fuzz", "--json", "--seeds=0..4"])
            .exits(0)
            .json()["programs"],
        4
    );
    let libraries = Ran::of(
        folder
            .command("ldd", &[bin.join("vouch").to_str().unwrap()])
            .env_clear(),
    )
    .exits(0)
    .stdout;
    assert!(
        libraries.contains("libz3.so.5") && !libraries.contains("/.z3/"),
        "{libraries}"
    );
}

#[test]
fn the_package_works_wherever_it_is_unpacked() {
    let folder = Folder::with(&[]);
    let archive = Ran::of(
        folder
            .command(&format!("{ROOT}/ci/package"), &["dist"])
            .env("VOUCH", VOUCH),
    )
    .exits(0)
    .stdout;
    let listing = Ran::of(&mut folder.command("tar", &["-xvzf", archive.trim_end()]))
        .exits(0)
        .stdout;
    let top = listing.lines().next().unwrap();
    assert!(
        listing.lines().all(|line| line.starts_with(top)),
        "{listing}"
    );
    for file in [
        "man/man1/vouch.1",
        "man/man1/vouchcc.1",
        "man/man1/vouch-explain.1",
        "zsh/site-functions/_vouch",
    ] {
        assert!(
            folder.read(&format!("{top}share/{file}")).contains("vouch"),
            "{file}"
        );
    }
    let complete = "source \"$0\"; COMP_WORDS=(vouch val); COMP_CWORD=1; _vouch vouch val vouch; echo \"${COMPREPLY[@]}\"";
    let script = format!("{top}share/bash-completion/completions/vouch");
    assert_eq!(
        Ran::of(&mut folder.command("bash", &["-c", complete, &script]))
            .exits(0)
            .stdout,
        "validate\n"
    );
    exercise(&folder.path().join(top).join("bin"));
}

#[test]
fn doctor_names_the_packages_of_what_is_missing_or_broken() {
    let folder = Folder::with(&[("qemu-riscv64", "#!/bin/sh\nexit 1\n")]);
    std::fs::set_permissions(
        folder.path().join("qemu-riscv64"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let ran = Ran::of(
        folder
            .command(VOUCH, &["doctor"])
            .env("PATH", folder.path()),
    )
    .exits(2);
    let ran = ran
        .prints("ok       Z3: 5.")
        .prints("MISSING  qemu-riscv64: on the PATH, but it gives no version");
    ran.prints("as root: apt-get install binutils-riscv64-linux-gnu csmith gcc-riscv64-linux-gnu");
    let tools = folder.vouch(&["doctor", "--json"]).exits(0).json();
    let qemu = tools["tools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|tool| tool["name"] == "qemu-riscv64")
        .unwrap();
    assert!(
        qemu["found"].as_str().unwrap().contains(" version "),
        "{qemu}"
    );
}
