//! The record that `vouch cc` leaves, `vouch inspect`, and waivers.

use crate::{Folder, Ran, VOUCH, VOUCHCC};
use std::collections::{BTreeMap, BTreeSet};
use vouch_record::Standing;

const OURS: &str = r#"
int theirs(void), by_hand(void);
char text[] = "the data";
__attribute__((noinline)) static long local(long x) { return x ^ 0x123; }
__attribute__((weak)) int replaced(void) { return 1; }
__attribute__((noinline)) long below(unsigned long a, unsigned long b) { return local(a) < b; }
int main(void) { return theirs() + by_hand() + replaced() + below(text[0], 2); }
"#;

const THEIRS: &str = r#"
__attribute__((noinline)) static long local(long x) { return x * 77; }
int replaced(void) { return 1; }
int theirs(void) { static volatile long x; return local(x); }
"#;

fn tool(folder: &Folder, name: &str, args: &[&str]) {
    Ran::of(&mut folder.command(&format!("riscv64-linux-gnu-{name}"), args)).exits(0);
}

fn built() -> Folder {
    let by_hand = ".globl by_hand\nby_hand: li a0, 0\nret\n";
    let folder = Folder::with(&[("ours.c", OURS), ("theirs.c", THEIRS), ("hand.s", by_hand)]);
    folder
        .vouch(&[
            "cc",
            "-O2",
            "-g",
            "-ffunction-sections",
            "-c",
            "ours.c",
            "hand.s",
        ])
        .exits(0);
    tool(&folder, "gcc", &["-O2", "-c", "theirs.c"]);
    folder
}

/// The verdicts on the functions of each name, joined by `+`.
fn verdicts(folder: &Folder, file: &str, status: i32) -> BTreeMap<String, String> {
    let report = folder
        .vouch(&["inspect", "--json", file])
        .exits(status)
        .json();
    let mut verdicts = BTreeMap::<String, Vec<_>>::new();
    for file in report["files"].as_array().unwrap() {
        for function in file["functions"].as_array().unwrap() {
            let [name, verdict] = ["name", "verdict"].map(|key| function[key].as_str().unwrap());
            verdicts.entry(name.into()).or_default().push(verdict);
        }
    }
    verdicts
        .into_iter()
        .map(|(name, all)| (name, all.join("+")))
        .collect()
}

fn replace_bytes(folder: &Folder, file: &str, old: &[u8], new: &[u8]) {
    let mut bytes = std::fs::read(folder.path().join(file)).unwrap();
    let start = bytes.windows(old.len()).position(|it| it == old).unwrap();
    bytes[start..start + new.len()].copy_from_slice(new);
    std::fs::write(folder.path().join("changed"), bytes).unwrap();
}

#[test]
fn only_what_vouch_cc_compiled_is_listed_as_proved() {
    let folder = built();
    let listed = folder.vouch(&["inspect", "ours.o"]).exits(0);
    listed
        .prints("proved      below")
        .prints("4 of 4 functions")
        .prints("not a signature");
    assert_eq!(verdicts(&folder, "theirs.o", 3)["theirs"], "unrecorded");
    assert_eq!(verdicts(&folder, "hand.o", 3)["by_hand"], "unrecorded");
    folder
        .vouchcc(&["-O2", "-c", "ours.c", "-o", "unproved.o"])
        .exits(0);
    assert_eq!(verdicts(&folder, "unproved.o", 3)["main"], "unrecorded");
    folder
        .vouch(&["inspect", "ours.c"])
        .exits(2)
        .complains("not an ELF file");
    folder
        .vouch(&["inspect", "absent.o"])
        .exits(2)
        .complains("absent.o");
}

#[test]
fn the_record_survives_archives_and_linking() {
    let folder = built();
    let objects = ["ours.o", "theirs.o", "hand.o"];
    tool(&folder, "ar", &[&["rcs", "all.a"], &objects[..]].concat());
    tool(&folder, "ar", &["rcsT", "thin.a", "ours.o"]);
    tool(&folder, "strip", &["-g", "ours.o", "-o", "stripped.o"]);
    tool(&folder, "ld", &["-r", "ours.o", "-o", "alone.o"]);
    for file in ["thin.a", "stripped.o", "alone.o"] {
        assert_eq!(verdicts(&folder, file, 0).len(), 4, "{file}");
    }
    assert_eq!(verdicts(&folder, "all.a", 3)["local"], "proved+unrecorded");
    for way in ["-pie", "-static", "-shared", "-r", "-Wl,--gc-sections"] {
        folder
            .vouchcc(&[&[way, "-o", "linked"], &objects[..]].concat())
            .exits(0);
        let verdicts = verdicts(&folder, "linked", 3);
        let of = |name: &str| verdicts[name].as_str();
        assert_eq!([of("main"), of("below")], ["proved"; 2], "{way}");
        assert_eq!(
            [of("theirs"), of("by_hand"), of("replaced")],
            ["unrecorded"; 3],
            "{way}"
        );
        assert_eq!(of("local").matches("proved").count(), 1, "{way}");
    }
    tool(&folder, "strip", &["linked"]);
    assert_eq!(verdicts(&folder, "linked", 3)["main"], "unconfirmed");
}

#[test]
fn a_look_alike_does_not_pass_for_a_function_that_the_linker_dropped() {
    let ours = r#"int good(void), other(void); extern __attribute__((weak)) void absent(void);
        __attribute__((weak, visibility("hidden"))) int hook(void) { return good(); }
        int dropped(void) { return good(); }
        __attribute__((noinline)) void optional(void) { if (absent) absent(); }
        int main(void) { if (absent) absent(); optional(); return hook() + other(); }"#;
    let theirs = "int good(void) { return 0; } __attribute__((noipa)) int bad(void) { return 1; }
        int hook(void) { return good(); } __attribute__((noipa)) static int dropped(void) { return bad(); }
        int other(void) { return dropped() + 1; }";
    let folder = Folder::with(&[("ours.c", ours), ("theirs.c", theirs)]);
    folder
        .vouch(&["cc", "-O2", "-ffunction-sections", "-c", "ours.c"])
        .exits(0);
    tool(
        &folder,
        "gcc",
        &["-O2", "-fno-inline", "-fno-ipa-icf", "-c", "theirs.c"],
    );
    let link = ["-static", "-Wl,--gc-sections", "ours.o", "theirs.o"];
    for linker in [
        "PATH=${PATH#*:} exec riscv64-linux-gnu-ld",
        "exec ld.lld-19",
    ] {
        folder.script("bin/riscv64-linux-gnu-ld", &format!(r#"{linker} "$@""#));
        Ran::of(&mut folder.with_stand_ins(VOUCHCC, &link)).exits(0);
        let verdicts = verdicts(&folder, "a.out", 3);
        let proved = verdicts.iter().filter(|it| it.1.contains("proved"));
        assert_eq!(
            Vec::from_iter(proved.map(|it| it.0)),
            ["main", "optional"],
            "{linker}"
        );
    }
}

#[test]
fn a_change_after_the_build_is_noticed() {
    let folder = built();
    folder.vouchcc(&["ours.o", "theirs.o", "hand.o"]).exits(0);
    // xori a0,a0,0x123
    for file in ["ours.o", "a.out"] {
        replace_bytes(
            &folder,
            file,
            &[0x13, 0x45, 0x35, 0x12],
            &[0x13, 0x45, 0x45],
        );
        let verdicts = verdicts(&folder, "changed", 3);
        assert!(
            !verdicts["local"].contains("proved") && verdicts["main"] == "proved",
            "{verdicts:?}"
        );
    }
    replace_bytes(&folder, "ours.o", b"the data", b"The");
    assert_eq!(verdicts(&folder, "changed", 3)["main"], "changed");
    tool(
        &folder,
        "objcopy",
        &["--redefine-sym=theirs=abort", "ours.o", "changed"],
    );
    assert_eq!(verdicts(&folder, "changed", 3)["main"], "changed");
    replace_bytes(&folder, "ours.o", br#"{"format""#, b"?");
    folder
        .vouch(&["inspect", "changed"])
        .exits(3)
        .prints("is damaged")
        .prints("0 of 4");
}

#[test]
fn two_records_do_not_vouch_for_three_functions() {
    let source = |linkage: &str, name: &str| {
        format!(
            "static int x = 1; int *{name} = &x; __attribute__((used)) {linkage} int get(void) {{ return x; }}"
        )
    };
    let folder = Folder::with(&[
        ("a.c", &source("static", "a")),
        ("b.c", &source("", "b")),
        ("c.c", &source("static", "c")),
        ("d.c", &source("__attribute__((weak))", "d")),
        ("e.c", &source("__attribute__((weak))", "e")),
    ]);
    let flags = ["-O2", "-fPIC", "-c"];
    let ours = [&["cc"], &flags[..], &["a.c", "b.c", "e.c"]].concat();
    folder.vouch(&ours).exits(0);
    tool(&folder, "gcc", &[&flags[..], &["c.c", "d.c"]].concat());
    let link = |objects: &[&str]| tool(&folder, "ld", &[&["-shared"], objects].concat());
    link(&["a.o", "b.o", "c.o"]);
    assert!(verdicts(&folder, "a.out", 3)["get"].starts_with("unconfirmed"));
    assert!(verdicts(&folder, "a.out", 3)["get"].ends_with("unconfirmed"));
    link(&["e.o"]);
    assert_eq!(verdicts(&folder, "a.out", 0)["get"], "proved");
    folder.write("label.s", ".globl label\nlabel: ret\n");
    folder.vouchcc(&["-c", "label.s"]).exits(0);
    for objects in [&["d.o", "e.o"][..], &["d.o", "label.o", "e.o"]] {
        link(objects);
        assert_eq!(verdicts(&folder, "a.out", 3)["get"], "unconfirmed");
    }
}

#[test]
fn a_change_to_where_linked_code_leads_is_noticed() {
    let source = "static volatile int x;
        __attribute__((noinline)) int callee(int a) { return a * 3 + 1; }
        int pick(volatile int *p, int c) { if (c) *p = 1; return x; }
        int _start(int c) { return callee(c) + 1; }";
    let folder = Folder::with(&[("a.c", source)]);
    folder
        .vouch(&["cc", "-O2", "-march=rv64g", "-c", "a.c"])
        .exits(0);
    tool(&folder, "ld", &["-pie", "a.o"]);
    folder.vouch(&["inspect", "a.out"]).exits(0);
    let listing = Ran::of(&mut folder.command("riscv64-linux-gnu-objdump", &["-d", "a.out"]));
    type Change = fn(u32) -> u32;
    let changes: [(_, _, Change); 4] = [
        ("_start", "\tjal", |word| word ^ 4 << 7),
        ("_start", "\tjal", |word| word + (2 << 21)),
        ("_start", "\tjal", |word| word & 0xfff),
        ("pick", "\tbeqz", |word| word + (2 << 8)),
    ];
    for (function, mnemonic, change) in changes {
        let line = listing.stdout.lines().find(|it| it.contains(mnemonic));
        let word = line.unwrap().split_whitespace().nth(1).unwrap();
        let word = u32::from_str_radix(word, 16).unwrap();
        let [old, new] = [word, change(word)].map(u32::to_le_bytes);
        replace_bytes(&folder, "a.out", &old, &new);
        let verdict = &verdicts(&folder, "changed", 3)[function];
        assert_eq!(verdict, "changed", "{new:x?}");
    }
}

#[test]
fn a_change_beside_the_code_of_an_object_is_noticed() {
    let source = r#"__attribute__((section("ram"))) const volatile long k = 0x6867666564636261;
        __attribute__((section("ram"))) int main(void) { return k; }"#;
    let folder = Folder::with(&[("a.c", source)]);
    folder.vouch(&["cc", "-O2", "-c", "a.c"]).exits(0);
    replace_bytes(&folder, "a.o", b"abcdefgh", b"A");
    assert_eq!(verdicts(&folder, "changed", 3)["main"], "changed");
    let executable_stack = "--set-section-flags=.note.GNU-stack=code,readonly";
    tool(&folder, "objcopy", &[executable_stack, "a.o", "changed"]);
    assert_eq!(verdicts(&folder, "changed", 3)["main"], "changed");
}

#[test]
fn code_that_is_out_of_sight_is_not_passed_over() {
    let source = r#"__attribute__((section(".plt"))) int _start(void) { return 1; }"#;
    let folder = Folder::with(&[("a.c", source)]);
    tool(&folder, "gcc", &["-c", "a.c"]);
    assert_eq!(verdicts(&folder, "a.o", 3)["_start"], "unrecorded");
    let mut bytes = std::fs::read(folder.path().join("a.o")).unwrap();
    // e_shoff
    bytes[40..48].fill(0);
    std::fs::write(folder.path().join("bare"), bytes).unwrap();
    folder
        .vouch(&["inspect", "bare"])
        .exits(3)
        .prints("no table of sections");
}

#[test]
fn a_waiver_lets_one_function_through_and_is_recorded() {
    let source = "_Atomic int flag; int first(void) { return flag; } int second(void) { return flag + 1; } int third(void) { return 3; }";
    let folder = Folder::with(&[("a.c", source)]).with_lying_assembler(r"/\tfence\tr,rw/d");
    let build = |waivers: &[&str]| {
        let args = [
            &["cc", "-fno-integrated-as", "--audit", "-c", "a.c"],
            waivers,
        ]
        .concat();
        Ran::of(&mut folder.with_stand_ins(VOUCH, &args))
    };
    build(&["--allow-unknown=first"]).exits(3);
    build(&["--allow-unknown="]).exits(2);
    for waivers in [
        &["--allow-unknown"][..],
        &["--allow-unknown=first", "--allow-unknown=second,other"],
    ] {
        build(waivers).exits(0);
        let listed = folder.vouch(&["inspect", "a.o"]).exits(3);
        listed
            .prints("not proved  first: waived by --allow-unknown; encode is unknown")
            .prints("  proved      third: audited");
    }
    folder.write("edit.sed", r"/\.globl\tflag/d");
    build(&["--allow-unknown=flag,first,second,third"]).exits(3);
    build(&["--allow-unknown"]).exits(0);
    assert_eq!(verdicts(&folder, "a.o", 3)["third"], "waived");
}

#[test]
fn no_damage_to_a_file_makes_inspect_panic() {
    let folder = built();
    let original = std::fs::read(folder.path().join("ours.o")).unwrap();
    let mut rng = fastrand::Rng::with_seed(16);
    let mut counts = BTreeSet::new();
    for _ in 0..2000 {
        let mut bytes = original.clone();
        for _ in 0..rng.u8(1..6) {
            bytes[rng.usize(..original.len())] =
                rng.choice([0, 1, 0xff, rng.clone().u8(..)]).unwrap();
        }
        let path = folder.path().join("changed");
        std::fs::write(&path, bytes).unwrap();
        let listed = vouch_record::inspect(&path).unwrap_or_default();
        let functions = listed.iter().flat_map(|file| &file.functions);
        counts.insert(
            functions
                .filter(|it| it.standing == Standing::Proved)
                .count(),
        );
    }
    // Some damage spares every function, some strikes one, and some the whole file.
    assert!(
        counts.is_superset(&[0, 3, 4].into()) && counts.last() == Some(&4),
        "{counts:?}"
    );
}
