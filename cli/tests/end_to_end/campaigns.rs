//! `vouch fuzz` and `vouch merge`. Most tests put a script in Csmith's place, whose programs are tiny.

use crate::{BLOCK, Folder, ROOT, Ran, VOUCH, eventually, has_ended};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

/// Every third program differs from gcc's. A file `at-SEED` is run first.
const CSMITH: &str = r#"
echo "$2" >> "$HOME/seeds"
if [ -f "$HOME/at-$2" ]; then . "$HOME/at-$2"; fi
printf '#ifndef __vouch__\n#define __vouch__ 0\n#endif\nint puts(const char *);\n'
echo "int main(void) { puts(__vouch__ && $2 % 3 == 1 ? \"<script>\" : \"fine\"); }"
"#;

impl Folder {
    fn with_fake_csmith() -> Folder {
        let folder = Folder::with(&[]);
        folder.script("bin/csmith", CSMITH);
        folder
    }

    fn campaign(&self, flags: &str) -> Command {
        let mut command = self.with_stand_ins(
            VOUCH,
            &[
                "fuzz",
                "--generator=csmith",
                "--no-vary",
                "-O2",
                "--timeout=2",
                "--json",
            ],
        );
        command.args(flags.split(' '));
        command
    }

    fn fuzz(&self, flags: &str) -> Ran {
        Ran::of(&mut self.campaign(flags))
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path().join(name)).unwrap();
    }

    /// Starts a campaign and lets it come to the seed, where it blocks. Gives the blocked grandchild's id too.
    fn start_until(&self, seed: u64, flags: &str) -> (Child, String) {
        self.write(&format!("at-{seed}"), BLOCK);
        let campaign = self
            .campaign(flags)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| self.has("sleeper"));
        let sleeper = self.read("sleeper").trim().to_owned();
        [&format!("at-{seed}"), "sleeper"]
            .into_iter()
            .for_each(|name| self.remove(name));
        (campaign, sleeper)
    }
}

fn failing_seeds(summary: &Value) -> Vec<u64> {
    summary["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["seed"].as_u64().unwrap())
        .collect()
}

/// All but the times and the paths.
fn results(summary: &Value) -> Value {
    let keys = [
        "programs",
        "compared",
        "interpreted",
        "skipped",
        "passes",
        "opcodes",
    ];
    json!([keys.map(|key| &summary[key]), failing_seeds(summary)])
}

#[test]
fn a_mix_of_the_generators_agrees_and_is_proved() {
    let folder = Folder::with(&[]);
    let summary = folder
        .vouch(&["fuzz", "--seeds=21..25", "--timeout=2", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        [
            &summary["compared"],
            &summary["interpreted"],
            &summary["only_proved"]
        ],
        [3, 3, 1]
    );
    assert!(
        ["csmith", "vouch"]
            .iter()
            .all(|name| summary["generators"][name]["compared"].as_u64() > Some(0))
    );
    assert!(
        summary["passes"]["regalloc"]["proved"].as_u64() > Some(0)
            && summary["opcodes"]["addi"].is_u64()
    );
    assert!(
        ["generator", "gcc", "qemu", "vouch"]
            .iter()
            .all(|part| summary["cpu_seconds"][part].as_f64() > Some(0.0))
    );
}

#[test]
fn a_failing_program_is_saved_with_the_command_that_shows_it() {
    let folder = Folder::with(&[]);
    let flags = [
        "fuzz",
        "--generator=vouch",
        "--inject=dead-global-store",
        "--no-prove",
        "--stop-at-first",
        "-j1",
    ];
    let summary = folder
        .vouch(&[&flags[..], &["--out", "my findings", "--json"]].concat())
        .exits(1)
        .json();
    let finding = &summary["findings"][0];
    assert_eq!(
        [&finding["kind"], &finding["pass"]],
        ["wrong-result", "dce"]
    );
    assert_eq!(
        failing_seeds(&summary),
        [summary["programs"].as_u64().unwrap() - 1]
    );
    assert_eq!(summary["passes"], json!({}));
    let report = folder.read(&format!(
        "my findings/{}/report.txt",
        finding["id"].as_str().unwrap()
    ));
    let replay = format!(
        "\"$0\" {}",
        report.split_once("To see it again: vouch ").unwrap().1
    );
    Ran::of(&mut folder.command("sh", &["-c", &replay, VOUCH]))
        .exits(1)
        .prints("in dce");
}

#[test]
fn a_failed_proof_is_a_finding_though_the_builds_agree() {
    let folder = Folder::with_fake_csmith();
    folder.write("at-0", "echo 'long widen(signed char *p) { return *p; }'");
    let summary = folder
        .fuzz("--seeds=0..1 --inject=lb-as-lbu")
        .exits(1)
        .json();
    assert_eq!(
        [
            &summary["findings"][0]["kind"],
            &summary["findings"][0]["pass"]
        ],
        ["refuted", "isel"]
    );
    folder
        .fuzz("--seeds=0..1 --inject=lb-as-lbu --no-prove")
        .exits(0);
    // The fault makes this loop endless, which no input can show.
    folder.write(
        "at-3",
        "echo 'int count(void) { int i = 0; while (i < 3) i++; return i; }'",
    );
    let summary = folder
        .fuzz("--seeds=3..4 --inject=optimistic-phi")
        .exits(1)
        .json();
    assert_eq!(
        [
            &summary["findings"][0]["kind"],
            &summary["findings"][0]["pass"]
        ],
        ["unproved", "constprop"]
    );
}

#[test]
fn a_worker_keeps_nothing_of_a_header_from_one_program_to_the_next() {
    let folder = Folder::with_fake_csmith();
    folder.write(
        "get.h",
        "static const int data = DATA;\nint get(void) { return data + TEXT; }\n",
    );
    folder.script("bin/csmith", "echo \"#define DATA $(($2 / 2))\n#define TEXT $(($2 / 3))\n#include <get.h>\nint main(void) { return get(); }\"");
    let summary = folder.fuzz("--seeds=0..4 -j1 -I.").exits(0).json();
    assert_eq!(
        [&summary["compared"], &summary["passes"]["isel"]["proved"]],
        [4, 8]
    );
}

#[test]
fn a_campaign_that_is_killed_leaves_no_process_and_resumes() {
    let folder = Folder::with_fake_csmith();
    let flags = "--seeds=0..6 -j1 --out=night";
    let (mut campaign, sleeper) = folder.start_until(2, flags);
    folder
        .fuzz(flags)
        .exits(2)
        .complains("another campaign is using night");
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    eventually(|| has_ended(&sleeper));
    assert!(folder.has("night/.scratch"));
    // As if it had been killed between storing the finding and writing its folder.
    std::fs::remove_dir_all(folder.path().join("night/csmith-1")).unwrap();

    let (campaign, sleeper) = folder.start_until(4, flags);
    kill_process(Pid::from_child(&campaign), Signal::INT).unwrap();
    let summary: Value =
        serde_json::from_slice(&campaign.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        [&summary["programs"], &summary["interrupted"]],
        [&json!(4), &json!(true)]
    );
    eventually(|| has_ended(&sleeper));

    let summary = folder.fuzz(flags).exits(1).json();
    assert_eq!(
        (&summary["programs"], failing_seeds(&summary)),
        (&json!(6), vec![1, 4])
    );
    assert_eq!(folder.read("seeds").replace('\n', " "), "0 1 2 2 3 4 4 5 ");
    assert!(folder.has("night/csmith-1/finding.json") && !folder.has("night/.scratch"));
}

#[test]
fn a_full_disk_stops_a_campaign_and_judges_nothing() {
    let folder = Folder::with_fake_csmith();
    folder.write("at-1", "cp /bin/sh /dev/full; exit 1");
    folder
        .fuzz("--seeds=0..2 -j1")
        .exits(2)
        .complains("No space left")
        .complains("the same command resumes it");
    folder.remove("at-1");
    let summary = folder
        .fuzz("--seeds=0..2 -j1")
        .exits(1)
        .complains("resuming")
        .json();
    assert_eq!(
        (&summary["skipped"], failing_seeds(&summary)),
        (&json!({}), vec![1])
    );
}

#[test]
fn other_settings_and_newer_formats_are_refused() {
    let folder = Folder::with_fake_csmith();
    folder.fuzz("--seeds=0..1 --out=a").exits(0);
    folder
        .fuzz("--seeds=0..1 --out=a --inject=swap")
        .exits(2)
        .complains("faults: none, not 'swap'");
    folder.fuzz("--seeds=2..3 --out=b --no-prove").exits(0);
    folder
        .vouch(&["merge", "a", "b", "--out=c"])
        .exits(2)
        .complains("passes proved");
    folder
        .vouch(&["merge", "a", "bin", "--out=c"])
        .exits(2)
        .complains("not a campaign's folder");
    assert!(!folder.has("c"));
    let database = rusqlite::Connection::open(folder.path().join("a/campaign.sqlite")).unwrap();
    database
        .execute_batch("UPDATE runs SET build = 'older'")
        .unwrap();
    folder.remove("seeds");
    folder.fuzz("--seeds=0..1 --out=a").exits(0);
    assert_eq!(folder.read("seeds"), "0\n", "a new build judges it again");
    database
        .execute_batch("PRAGMA user_version = 1000")
        .unwrap();
    folder
        .fuzz("--seeds=0..1 --out=a")
        .exits(2)
        .complains("use a newer vouch");
    folder
        .vouch(&["merge", "a", "--out=c"])
        .exits(2)
        .complains("use a newer vouch");
}

#[test]
fn a_share_of_the_seeds_is_audited() {
    let folder = Folder::with(&[]);
    let fuzz = |seeds: &str| {
        folder
            .vouch(&["fuzz", "--generator=vouch", "--json", "--out=a", seeds])
            .exits(0)
            .json()
    };
    let summary = fuzz("--seeds=126..129");
    assert_eq!(
        [&summary["audited"], &summary["audit"]["contradicted"]],
        [1, 0]
    );
    assert!(summary["audit"]["confirmed"].as_u64() > Some(100));
}

#[test]
fn merged_shards_equal_the_whole() {
    let folder = Folder::with_fake_csmith();
    let whole = folder.fuzz("--seeds=1..6 -j2").exits(1).json();
    let shards = [1, 2].map(|index| {
        folder
            .fuzz(&format!("--seeds=1..6 --shard={index}/2 --out={index}"))
            .json()
    });
    assert_eq!(shards.each_ref().map(failing_seeds), [[1], [4]]);
    for inputs in [["1", "2"], ["2", "all"]] {
        let merged = folder
            .vouch(&[&["merge", "--json", "--out=all"], &inputs[..]].concat())
            .exits(1)
            .json();
        assert_eq!(results(&merged), results(&whole));
    }
    assert_eq!(
        folder.read("all/csmith-4/program.c"),
        folder.read("2/csmith-4/program.c")
    );
}

#[test]
fn what_is_not_compared_is_counted_by_cause() {
    let folder = Folder::with(&[]);
    folder.script(
        "bin/csmith",
        "[ $2 = 1 ] && echo 'int main(void) { for (;;); }'",
    );
    let mut campaign = folder.command(
        VOUCH,
        &[
            "fuzz",
            "--generator=csmith-default",
            "--seeds=0..2",
            "--json",
        ],
    );
    let path = format!(
        "{}/bin:{}",
        folder.path().display(),
        std::env::var("PATH").unwrap()
    );
    let summary = Ran::of(campaign.env("PATH", path)).exits(3).json();
    assert_eq!(
        summary["skipped"],
        json!({ "generator-failed": 1, "does-not-end": 1 })
    );
}

#[test]
fn another_compiler_is_tested_and_a_crash_of_vouch_is_one_finding() {
    let folder = Folder::with_fake_csmith();
    let crash_once = "[ ! -f \"$HOME/seeds\" ] || [ -f \"$HOME/crashed\" ] || { touch \"$HOME/crashed\"; kill -ABRT $PPID; }";
    folder.script(
        "bin/other",
        &format!("{crash_once}\nexec riscv64-linux-gnu-gcc -D__vouch__ \"$@\""),
    );
    let summary = folder.fuzz("--seeds=0..3 -j1 --cc=other").exits(1).json();
    assert_eq!(
        [
            &summary["findings"][0]["kind"],
            &summary["findings"][1]["kind"]
        ],
        ["internal-error", "wrong-result"]
    );
    assert_eq!(
        (&summary["compared"], failing_seeds(&summary)),
        (&json!(3), vec![0, 1])
    );
}

#[test]
fn a_folder_that_is_no_campaign_loses_nothing() {
    let folder = Folder::with_fake_csmith();
    folder.write("shared/notes.txt", "mine");
    folder.write("shared/.lock", "mine");
    folder.fuzz("--seeds=0..1 --out=shared").exits(0);
    assert_eq!(
        [folder.read("shared/notes.txt"), folder.read("shared/.lock")],
        ["mine"; 2]
    );
    for (index, name) in [
        "report.html",
        ".scratch/work",
        "csmith-1/program.c",
        "campaign.sqlite",
    ]
    .iter()
    .enumerate()
    {
        folder.write(&format!("{index}/{name}"), "mine");
        let before = folder.contents();
        let top = name.split('/').next().unwrap();
        folder
            .fuzz(&format!("--seeds=0..2 --out={index}"))
            .exits(2)
            .complains(top);
        folder
            .vouch(&["merge", "shared", &format!("--out={index}")])
            .exits(2)
            .complains(top);
        assert_eq!(folder.contents(), before, "{name}");
    }
    // An empty file is no campaign yet.
    folder.write("1/campaign.sqlite", "");
    folder
        .fuzz("--seeds=0..1 --out=1")
        .exits(2)
        .complains(".scratch");
}

#[test]
fn a_hangup_ends_a_campaign_and_all_that_it_started() {
    let folder = Folder::with_fake_csmith();
    let (mut campaign, sleeper) = folder.start_until(2, "--seeds=0..3 -j1 --out=night");
    kill_process(Pid::from_child(&campaign), Signal::HUP).unwrap();
    assert_eq!(
        campaign.wait().unwrap().signal(),
        Some(Signal::HUP.as_raw())
    );
    assert!(has_ended(&sleeper) && !folder.has("night/.scratch"));
    folder
        .fuzz("--seeds=0..3 -j1 --out=night")
        .exits(1)
        .complains("which has 2 programs");
}

#[test]
fn a_night_that_compares_nothing_fails() {
    let folder = Folder::with_fake_csmith();
    let nightly = |out: &str, seeds: &str| {
        let mut command = folder.with_stand_ins(&format!("{ROOT}/ci/nightly"), &[out, seeds]);
        Ran::of(
            command
                .args(["--generator=csmith", "--timeout=2"])
                .env("VOUCH", VOUCH),
        )
    };
    nightly("resumed", "--seeds=0..1").exits(0);
    folder.script("bin/riscv64-linux-gnu-gcc", "exit 1");
    nightly("resumed", "--seeds=0..1").exits(0);
    for out in ["resumed", "new"] {
        nightly(out, "--seeds=0..2")
            .exits(2)
            .prints("gcc-failed")
            .complains("no program was compared");
    }
    folder.vouch(&["merge", "new", "--out=all"]).exits(3);
    folder
        .vouch(&["merge", "new", "--out=all", "--must-compare"])
        .exits(2)
        .complains("no program was compared");
}
