//! One campaign's folder over several nights, and telling bugs apart.

use crate::{Folder, ROOT, Ran, VOUCH};
use serde_json::{Value, json};

/// gcc, with the `sed` script in the file `bugs` applied to its assembly.
const PATCHED_GCC: &str = r#"
set -e
[ "$1" != --version ] || exit 0
for output; do :; done
riscv64-linux-gnu-gcc "$@" -S
sed -f "$HOME/bugs" "$output" >"$output.s"
exec riscv64-linux-gnu-gcc "$output.s" -o "$output"
"#;

/// A bug for [`PATCHED_GCC`]: one instruction, what takes its place, and a program that shows it.
struct Planted(&'static str, &'static str, &'static str);

const BYTE: Planted = Planted(
    "lb",
    "lbu",
    "signed char c = -1;\nint f(void) { return c; }",
);
const DIVISION: Planted = Planted(
    "divuw",
    "divw",
    "unsigned a = 0x80000000u, b = 3;\nint f(void) { return a / b; }",
);
const SHIFT: Planted = Planted(
    "sraiw",
    "srliw",
    "int a = -64, b = 1;\nint f(void) { return (a - b) >> 3; }",
);
const ALL: [Planted; 3] = [BYTE, DIVISION, SHIFT];

impl Folder {
    /// The generator `pick` gives the bugs' programs in turn.
    fn with_patched_gcc() -> Folder {
        let folder = Folder::with(&[]);
        folder.script("bin/patched", PATCHED_GCC);
        folder.script("bin/pick", "cat \"$HOME/in/$(($1 % 3)).c\"");
        for (index, Planted(_, _, text)) in ALL.iter().enumerate() {
            let main = "int printf(const char *, ...);\nint main(void) { printf(\"%x\\n\", f()); }";
            folder.write(&format!("in/{index}.c"), &format!("{text}\n{main}\n"));
        }
        folder
    }

    fn plant(&self, bugs: &[Planted]) {
        let edit =
            |Planted(right, wrong, _): &Planted| format!("s/^\\t{right}\\t/\\t{wrong}\\t/\n");
        self.write("bugs", &bugs.iter().map(edit).collect::<String>());
    }

    fn with_patched(&self, args: &[&str]) -> Ran {
        Ran::of(
            self.with_stand_ins(VOUCH, args)
                .args(["--cc=patched", "-O2", "--json"]),
        )
    }

    fn night(&self, bugs: &[Planted]) -> Ran {
        self.plant(bugs);
        self.campaign_in("night", "0..6")
    }

    fn merged(&self, folders: &[&str]) -> Ran {
        self.vouch(&[&["merge", "--json", "--out=all"], folders].concat())
    }

    fn campaign_in(&self, out: &str, seeds: &str) -> Ran {
        self.with_patched(&[
            "fuzz",
            "--generator-command=pick",
            &format!("--seeds={seeds}"),
            "--no-vary",
            "--timeout=2",
            "-j1",
            &format!("--out={out}"),
        ])
    }
}

fn states(summary: &Value) -> Value {
    let bugs = summary["bugs"].as_array().unwrap().iter();
    let state = |bug: &Value| (bug["id"].as_str().unwrap().into(), bug["state"].clone());
    Value::Object(bugs.map(state).collect())
}

#[test]
fn bugs_are_new_known_fixed_and_regressed_as_the_compiler_is_rebuilt() {
    let folder = Folder::with_patched_gcc();
    let first = folder.night(&[BYTE, DIVISION]).exits(1).json();
    let [byte, division] = [0, 1].map(|index| first["bugs"][index]["id"].as_str().unwrap());
    assert_eq!(states(&first), json!({ byte: "new", division: "new" }));
    assert_eq!(first["bugs"][0]["seeds"], json!([0, 3]));

    let second = folder.night(&[DIVISION, SHIFT]).exits(1).json();
    let mut open = second["bugs"].as_array().unwrap().iter();
    let newcomer = open.find(|bug| bug["programs"][0] == "command-2").unwrap();
    let shift = newcomer["id"].as_str().unwrap();
    assert_eq!(
        states(&second),
        json!({ byte: "fixed", division: "known", shift: "new" })
    );

    folder
        .vouch(&["known", "night", division, "--note=reported upstream"])
        .exits(0);
    let third = folder.night(&[DIVISION]).exits(0).json();
    assert_eq!(
        states(&third),
        json!({ byte: "fixed", division: "known", shift: "fixed" })
    );
    assert!(
        folder
            .read("night/report.html")
            .contains("reported upstream")
    );

    let fourth = folder.night(&[BYTE, DIVISION]).exits(1).json();
    assert_eq!(
        states(&fourth),
        json!({ byte: "regressed", division: "known", shift: "fixed" })
    );
    let agreed = fourth["nights"]
        .as_array()
        .unwrap()
        .iter()
        .map(|night| night["agreed"].clone());
    assert_eq!(agreed.collect::<Value>(), json!([2, 2, 4, 2]));
}

#[test]
fn triage_gives_each_of_another_compilers_bugs_a_finding() {
    let folder = Folder::with_patched_gcc();
    folder.plant(&ALL);
    folder.write("in/3.c", &format!("int spare;\n{}", folder.read("in/0.c")));
    let report = folder.with_patched(&["triage", "in"]).exits(1).json();
    let programs = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|bug| bug["programs"].clone());
    assert_eq!(
        programs.collect::<Value>(),
        json!([["in/0.c", "in/3.c"], ["in/1.c"], ["in/2.c"]])
    );
}

#[test]
fn a_bug_is_not_kept_with_another_that_makes_the_program_hang() {
    let folder = Folder::with_patched_gcc();
    folder.plant(&[BYTE, SHIFT]);
    let source = r#"int printf(const char *, ...);
        signed char c = -1;
        int a = -64, b = 1;
        int main(void) { while (c + 1 > 0) {} printf("%x\n", (a - b) >> 3); }"#;
    folder.write("both.c", source);
    let args = ["triage", "in/0.c", "both.c", "--out", "found"];
    folder.with_patched(&args).exits(1);
    let reduced = folder.read("found/wrong-result-2/reduced.c");
    assert!(
        reduced.contains(">>") && !reduced.contains("while"),
        "{reduced}"
    );
}

#[test]
fn a_compiler_that_cannot_build_a_trivial_program_is_no_finding() {
    let folder = Folder::with(&[]);
    for flag in ["--cc", "--reference", "--runner"] {
        folder
            .vouch(&["fuzz", "--generator=vouch", "--out=night", flag, "false"])
            .exits(2)
            .complains(&format!("{flag}: a trivial program"));
    }
    assert!(!folder.has("night"));
}

#[test]
fn output_that_depends_on_addresses_is_not_compared() {
    let program = "int printf(const char *, ...);\nint main(void) { int a = 0; printf(\"%lx\\n\", (long)&a); }\n";
    let folder = Folder::with(&[("address.c", program)]);
    folder
        .vouch(&["diff", "address.c"])
        .exits(3)
        .prints("depends-on-addresses");
}

#[test]
fn a_program_may_have_several_files_and_input() {
    let main = "#include <stdio.h>\n#include \"widen.h\"\n\
                int main(void) { signed char c = getchar() - 100; printf(\"%ld\\n\", widen(&c)); }\n";
    let folder = Folder::with(&[
        ("in/main.c", main),
        ("in/widen.h", "long widen(signed char *);\n"),
        ("in/widen.c", "long widen(signed char *p) { return *p; }\n"),
        ("low", "A"),
        ("high", "z"),
    ]);
    let diff = |input: &str| {
        folder.vouch(&[
            "diff",
            "--inject=lb-as-lbu",
            "--together",
            "in",
            "--stdin",
            input,
        ])
    };
    diff("high").exits(0);
    diff("low").exits(1).prints("in isel");
}

#[test]
fn the_halves_of_a_mixed_build_are_reduced_together() {
    let program = "//--- main.c (reference)\n#include \"both.h\"\n\
                   int main(void) { struct s s = {1, -1, 2}; return widen(3, &s) < 0; }\n\
                   //--- widen.c\n#include \"both.h\"\n\
                   long widen(int spare, struct s *p) { return p->low; }\n\
                   //--- both.h\nstruct s { int unread; signed char low; long last; };\n\
                   long widen(int spare, struct s *);\n";
    let folder = Folder::with(&[("halves.c", program)]);
    folder
        .vouch(&[
            "reduce",
            "-O2",
            "--inject=lb-as-lbu",
            "halves.c",
            "-o",
            "small.c",
        ])
        .exits(0);
    let small = folder.read("small.c");
    assert!(
        small.contains("(reference)") && !small.contains("spare") && !small.contains("last"),
        "{small}"
    );
    folder.vouch(&["diff", "small.c"]).exits(0);
}

/// Release 4217eae wrote the folder, with the same command as here on seeds 0 to 5, and then triaged it.
#[test]
fn a_folder_of_format_1_opens_whole_and_goes_on() {
    let folder = Folder::with(&[]);
    let released = format!("{ROOT}/cli/tests/released/campaign-1");
    Ran::of(&mut folder.command("cp", &["-r", &released, "night"])).exits(0);
    let program = folder.read("night/vouch-3/program.c");
    let merged = folder
        .vouch(&["merge", "--json", "night", "--out=copy"])
        .exits(1)
        .json();
    assert_eq!([&merged["programs"], &merged["agreed"]], [6, 4]);
    assert_eq!(merged["findings"][1]["kind"], "wrong-result");
    assert_eq!(folder.read("copy/vouch-3/program.c"), program);

    let flags = ["--generator=vouch", "--inject=lb-as-lbu", "--out=night"];
    let next = folder
        .vouch(&[&["fuzz", "--json", "--seeds=6..7"], &flags[..]].concat())
        .exits(1)
        .json();
    assert_eq!(states(&next), json!({ "isel-1": "known" }));
    let seeds = next["bugs"][0]["seeds"].as_array().unwrap();
    assert_eq!(seeds[..2], [0, 3]);
    let nights = &next["nights"];
    assert_eq!([&nights[0]["programs"], &nights[1]["programs"]], [6, 1]);
    assert_eq!(folder.read("night/vouch-3/program.c"), program);
}

#[test]
fn two_faults_in_one_pass_are_two_bugs() {
    let folder = Folder::with_patched_gcc();
    let flags = [
        "--generator-command=pick",
        "--inject=lb-as-lbu,divuw-as-divw",
    ];
    let fuzz = [
        &["fuzz", "--json", "--seeds=0..6", "-O2", "-j1"],
        &flags[..],
    ]
    .concat();
    let summary = Ran::of(&mut folder.with_stand_ins(VOUCH, &fuzz))
        .exits(1)
        .json();
    let bugs = summary["bugs"].as_array().unwrap().iter();
    assert_eq!(
        bugs.map(|bug| json!([bug["pass"], bug["seeds"]]))
            .collect::<Value>(),
        json!([["isel", [0, 3]], ["isel", [1, 4]]])
    );
}

#[test]
fn assembly_that_a_failure_does_not_need_goes_before_anything_else() {
    let program = "int printf(const char *, ...);\nsigned char c = -1;\n\
                   int main(void) { int x = 5; __asm__(\"nop\"); printf(\"%x %x\\n\", x, c); }\n";
    let folder = Folder::with(&[("nop.c", program)]);
    let report = folder
        .vouch(&["triage", "--json", "--inject=lb-as-lbu", "nop.c"])
        .exits(1)
        .json();
    assert_eq!(report["findings"][0]["pass"], "isel");
    assert!(!folder.read("vouch-triage/isel-1/reduced.c").contains("asm"));
}

#[test]
fn an_interpreted_program_reads_the_commands_own_input() {
    let program = "int getchar(void);\nint main(void) { return getchar() - 97; }\n";
    let folder = Folder::with(&[("read.c", program)]);
    Ran::of(&mut folder.command("sh", &["-c", "printf da | \"$0\" run read.c", VOUCH])).exits(3);
}

#[test]
fn a_bug_that_one_shard_still_sees_is_not_fixed() {
    let folder = Folder::with_patched_gcc();
    folder.plant(&[BYTE]);
    folder.campaign_in("all", "0..1").exits(1);
    for shard in ["a", "b"] {
        folder.vouch(&["merge", "all", "--out", shard]).exits(1);
    }
    // Only a load at this offset is still wrong.
    folder.write("bugs", "s/^\\tlb\\t\\(.*,77(\\)/\\tlbu\\t\\1/");
    let program =
        "signed char c[78] = {[77] = -1}, *volatile p = c;\nint main(void) { return p[77] < 0; }";
    folder.write("in/1.c", program);
    folder.campaign_in("a", "1..2").exits(1);
    folder.campaign_in("b", "2..3");
    let merged = folder.merged(&["a", "b"]).exits(1).json();
    assert_eq!(states(&merged), json!({ "wrong-result-1": "known" }));
    assert!(
        folder
            .read("all/triage/wrong-result-1/reduced.c")
            .contains("77")
    );
}

#[test]
fn a_mark_does_not_pass_to_another_bug_that_the_same_program_shows() {
    let folder = Folder::with_patched_gcc();
    folder.plant(&[BYTE]);
    folder.campaign_in("all", "0..1").exits(1);
    folder
        .vouch(&["known", "all", "wrong-result-1", "--note=filed"])
        .exits(0);
    folder.write("bugs", "s/%x/%X/");
    let next = folder.campaign_in("all", "0..1").exits(1).json();
    assert_eq!(
        states(&next),
        json!({ "wrong-result-1": "fixed", "wrong-result-2": "new" })
    );
}

#[test]
fn a_generator_that_is_mended_gets_its_seeds_again_and_needs_no_main() {
    let folder = Folder::with(&[]);
    folder.script("bin/show", "cat \"$HOME/made.c\"");
    let fuzz = || {
        let flags = [
            "fuzz",
            "--generator-command=show",
            "--seeds=0..1",
            "--inject=lb-as-lbu",
        ];
        Ran::of(&mut folder.with_stand_ins(VOUCH, &flags))
    };
    fuzz().exits(3).complains("made.c");
    folder.write("made.c", "int f(signed char *p) { return *p; }\n");
    fuzz().exits(1).prints("refuted");
}

#[test]
fn a_failure_of_the_reference_on_its_half_is_no_finding() {
    let program = "//--- main.c (reference)\n#if __OPTIMIZE__ && !__vouch__\n#error crash\n#endif\n\
                   int one(void);\nint main(void) { return one(); }\n\
                   //--- one.c\nint one(void) { return 1; }\n";
    Folder::with(&[("halves.c", program)])
        .vouch(&["diff", "halves.c"])
        .prints("gcc-failed");
}
