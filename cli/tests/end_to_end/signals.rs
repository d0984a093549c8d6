//! Ctrl-C, `SIGTERM` and `SIGHUP`. A stand-in for a tool blocks, so that the signal comes at a known point.

use crate::{BLOCK, Folder, VOUCH, VOUCHCC, eventually, has_ended};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

const SIGNALS: [Signal; 3] = [Signal::INT, Signal::TERM, Signal::HUP];
const MAIN: (&str, &str) = ("main.c", "int main(void) { return 0; }\n");

/// Starts a program in a group of its own, as a shell does, whatever signals the tests' own parent has ignored.
fn start(folder: &Folder, args: &[&str]) -> Child {
    let mut command = folder.with_stand_ins("env", &["--default-signal"]);
    command
        .args(args)
        .env("TMPDIR", folder.path())
        .process_group(0);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Gives the id of the tool's child, once the tool blocks.
fn await_block(folder: &Folder) -> String {
    eventually(|| folder.has("sleeper"));
    let sleeper = folder.read("sleeper").trim().to_owned();
    std::fs::remove_file(folder.path().join("sleeper")).unwrap();
    sleeper
}

#[track_caller]
fn assert_dies_quietly(child: Child, signal: Signal) {
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(
        (output.status.signal(), said.as_str()),
        (Some(signal.as_raw()), "")
    );
}

/// Sends each signal, to the process alone and to its group, while the tool runs.
fn check_leaves_nothing(tool: &str, script: &str, args: &[&str]) {
    let folder = Folder::with(&[MAIN, ("earlier", "earlier")]);
    folder.script(&format!("bin/{tool}"), script);
    let before = folder.contents();
    for signal in SIGNALS {
        for send in [kill_process, kill_process_group] {
            let child = start(&folder, args);
            let sleeper = await_block(&folder);
            send(Pid::from_child(&child), signal).unwrap();
            assert_dies_quietly(child, signal);
            eventually(|| has_ended(&sleeper));
            assert_eq!(folder.contents(), before, "{args:?} {signal:?}");
        }
    }
}

#[test]
fn a_build_leaves_nothing() {
    check_leaves_nothing(
        "riscv64-linux-gnu-as",
        BLOCK,
        &[VOUCHCC, "-fno-integrated-as", "-c", "main.c"],
    );
    check_leaves_nothing(
        "riscv64-linux-gnu-as",
        BLOCK,
        &[VOUCH, "cc", "-fno-integrated-as", "main.c"],
    );
    for output in ["earlier", "new"] {
        let linker = format!("echo partial > {output}; {BLOCK}");
        check_leaves_nothing(
            "riscv64-linux-gnu-ld",
            &linker,
            &[VOUCHCC, "-MD", "main.c", "-o", output],
        );
    }
}

#[test]
fn a_comparison_leaves_nothing() {
    for args in [
        &[VOUCH, "diff", "main.c"][..],
        &[VOUCH, "triage", "main.c"],
        &[VOUCH, "reduce", "main.c", "-o", "earlier"],
    ] {
        check_leaves_nothing("riscv64-linux-gnu-gcc", BLOCK, args);
    }
    check_leaves_nothing("qemu-riscv64", BLOCK, &[VOUCH, "doctor"]);
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let folder = Folder::with(&[MAIN]);
    folder.script("bin/riscv64-linux-gnu-as", BLOCK);
    let child = start(
        &folder,
        &[
            "env",
            "--ignore-signal=HUP",
            VOUCHCC,
            "-fno-integrated-as",
            "-c",
            "main.c",
        ],
    );
    await_block(&folder);
    for signal in [Signal::HUP, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert_dies_quietly(child, Signal::TERM);
}

/// In ticks of the clock.
fn cpu_time(child: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    status
        .rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .nth(11)
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn the_solver_does_not_swallow_ctrl_c() {
    // The two differ only at the factors of a large number, which keeps Z3 busy for seconds.
    let function = |body: &str| format!("int f(unsigned a, unsigned b) {{ return {body}; }}\n");
    let factors = function("(unsigned long)a * b == 4294967291ul * 3221225473ul");
    let folder = Folder::with(&[("before.c", &factors), ("after.c", &function("0"))]);
    let child = start(
        &folder,
        &[VOUCH, "validate", "before.c", "--against", "after.c"],
    );
    eventually(|| cpu_time(&child) >= 20 || has_ended(&child.id().to_string()));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_dies_quietly(child, Signal::INT);
}
