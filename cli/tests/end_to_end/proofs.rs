//! `vouch validate` and `vouch cc`.

use crate::{Folder, VICTIMS};

#[test]
fn the_report_counts_what_each_pass_changed() {
    let day =
        "int day(void) { int hour = 60 * 60; return hour * 24; }\nstatic void nothing(void) {}\n";
    let folder = Folder::with(&[("day.c", day)]);
    let report = folder
        .vouch(&[
            "validate", "--json", "--pass", "promote", "--pass", "dce", "day.c",
        ])
        .exits(0)
        .json();
    assert_eq!([&report["functions"], &report["functions_proved"]], [2, 2]);
    assert_eq!(
        [
            &report["passes"]["promote"]["changed"],
            &report["passes"]["promote"]["proved"]
        ],
        [1, 1]
    );
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), 4);
    let promoted = |name: &str| {
        results
            .iter()
            .find(|r| r["function"] == name && r["pass"] == "promote")
            .unwrap()
    };
    assert_eq!(
        [&promoted("day")["changed"], &promoted("nothing")["changed"]],
        [true, false]
    );
    assert!(results.iter().all(|result| result["verdict"] == "proved"));
    folder
        .vouch(&["validate", "--pass", "promote", "day.c"])
        .exits(0)
        .prints("2 of 2 functions proved through promote;");
}

#[test]
fn verdicts_are_the_same_at_any_thread_count() {
    let report = |jobs| {
        let mut report = Folder::with(&[])
            .vouch(&["validate", "--json", "--jobs", jobs, VICTIMS])
            .prints("sum_to")
            .json();
        // A lemma on the edge of its budget is confirmed or not by what its thread was asked before.
        let audit = &report["audit"];
        report["audit"] = serde_json::json!([audit["lemmas"], audit["contradicted"]]);
        report["rules"].take();
        report
    };
    let alone = report("1");
    assert!(alone["audit"][0].as_u64() > Some(1000), "{alone}");
    assert_eq!(alone, report("5"));
}

#[test]
fn a_function_that_no_pass_ran_on_is_not_proved() {
    let folder = Folder::with(&[]);
    folder.write(
        "framed.vir",
        &folder
            .vouch(&["ir", "--after", "frame", VICTIMS])
            .exits(0)
            .stdout,
    );
    assert_eq!(
        folder
            .vouch(&["validate", "--json", "--pass", "dce", "framed.vir"])
            .exits(3)
            .json()["functions_proved"],
        0
    );
}

#[test]
fn the_solver_finds_an_input_that_no_sample_would() {
    let program = |result: u32| {
        format!(
            "unsigned next(void);\nint f(unsigned x) {{ return x * 2654435761u == 77777 && next() * 3 == x ? {result} : 0; }}\n"
        )
    };
    let folder = Folder::with(&[("before.c", &program(1)), ("after.c", &program(2))]);
    let refuted = folder
        .vouch(&["validate", "before.c", "--against", "after.c"])
        .exits(1);
    refuted
        .prints("input:  f(unsigned int x = ")
        .prints("before: returns 1\n    after:  returns 2");
}

#[test]
fn a_rewrite_is_proved_or_refuted() {
    let program = |table: u32, body: &str| {
        format!("unsigned t = {table};\nunsigned f(unsigned x) {{ return {body}; }}\n")
    };
    let folder = Folder::with(&[
        ("before.c", &program(1, "x * 2 + t")),
        (
            "right.c",
            &format!("int g(void);\n{}", program(1, "t + (x << 1)")),
        ),
        ("wrong.c", &program(1, "x * 3 + t")),
        ("other data.c", &program(2, "x * 2 + t")),
    ]);
    let against = |after| folder.vouch(&["validate", "before.c", "--against", after]);
    against("right.c").exits(0).prints("1 of 1 function proved");
    against("wrong.c").exits(1).prints("refuted");
    against("other data.c")
        .exits(1)
        .prints("define t differently")
        .prints("0 of 1");
}

#[test]
fn a_proved_build_is_the_same_as_an_unproved_one() {
    let folder = Folder::with(&[]);
    for level in ["-O0", "-O2"] {
        assert_eq!(
            folder.vouch(&["cc", level, "-S", VICTIMS]).exits(0).stderr,
            ""
        );
        assert_eq!(
            folder.read("victims.s"),
            folder
                .vouchcc(&[level, "-S", "-o-", VICTIMS])
                .exits(0)
                .stdout
        );
    }
}

#[test]
fn a_function_is_no_more_proved_than_what_was_inlined_into_it() {
    let source = "static int less(int a, int b) { return a <= b; }\nint twice(int a) { return less(a, a + 1); }\n";
    let ran =
        Folder::with(&[("a.c", source)]).vouch(&["validate", "--pass", "isel,copyprop", "a.c"]);
    ran.exits(0).prints("2 of 2 functions proved");
    let source = "static int narrow(int a) { return (char)a; }\nint outer(int a) { return narrow(a) + 1; }\n";
    let ran = Folder::with(&[("a.c", source)]).vouch(&[
        "validate",
        "--inject",
        "copy-through-trunc",
        "a.c",
    ]);
    ran.exits(1)
        .prints("outer holds the body of narrow, which is not proved")
        .prints("0 of 2 functions proved");
}

#[test]
fn an_optional_pass_can_be_switched_off() {
    let folder = Folder::with(&[(
        "a.c",
        "static int one(void) { return 1; }\nint f(void) { return one(); }\n",
    )]);
    assert!(
        !folder
            .vouchcc(&["-O2", "-S", "-o-", "a.c"])
            .exits(0)
            .stdout
            .contains("one")
    );
    folder
        .vouchcc(&["-O2", "-fno-inline", "-S", "-o-", "a.c"])
        .exits(0)
        .prints("one:");
    folder
        .vouch(&["validate", "-fno-inline", "--pass", "inline", "a.c"])
        .exits(2)
        .complains("inline is switched off");
    folder
        .vouchcc(&["-O2", "-fno-regalloc", "-S", "a.c"])
        .exits(1)
        .complains("-fno-regalloc");
}

#[test]
fn the_time_report_names_each_phase_and_the_slowest_functions() {
    let ran = Folder::with(&[])
        .vouch(&["cc", "-O1", "-ftime-report", "-c", VICTIMS])
        .exits(0);
    ran.complains("\nfront-end ")
        .complains("\nregalloc ")
        .complains("\nencode ")
        .complains("proof ms  slowest functions of ")
        .complains("\nsolver calls: ");
}

/// Each attempt's work is bounded in proportion to the function, so a quadratic search ends unknown.
#[test]
fn deep_and_irreducible_nests_of_loops_are_proved_in_linear_work() {
    const DEPTH: usize = 80;
    const STATES: usize = 400;
    let heads: String = (0..DEPTH)
        .map(|i| format!("for (int i{i} = 0; i{i} < n; i{i}++) {{ s += p[i{i}];\n"))
        .collect();
    let ends = "}".repeat(DEPTH);
    let mut rng = fastrand::Rng::with_seed(1);
    let states: String = (0..STATES)
        .map(|i| {
            let accept = if i % 7 == 0 { "mark = p;" } else { "" };
            let far = rng.usize(..STATES);
            format!("s{i}: ++p; {accept} if (*p == 1) goto s{far}; if (!*p) goto done;\n")
        })
        .collect();
    let program = format!(
        "long next(long);
        long nest(long *p, long s, int n) {{ {heads} s = next(s); {ends} return s; }}
        char *lex(char *p) {{ char *mark = p; {states} done: return mark; }}"
    );
    Folder::with(&[("nests.c", &program)])
        .vouch(&["validate", "--no-audit", "nests.c"])
        .exits(0);
}
