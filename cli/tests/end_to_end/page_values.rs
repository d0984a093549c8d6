//! Following values through the page of `vouch explain`, and the lessons that rest on that.

use crate::browser::Browser;
use crate::pages::{example, explain, plain};
use crate::{CORPUS, Folder};
use serde_json::json;

fn open_every_pass(browser: &Browser) {
    let script = "document.querySelectorAll('nav button:not(.idle)').forEach(it => it.click())";
    browser.script(script, json!([]));
}

/// The lines of a stage's columns that have an element of this class.
fn marked(browser: &Browser, stage: &str, class: &str) -> Vec<String> {
    plain(browser.lines(&format!("[data-stage={stage}] {class}")))
}

/// Selects the first phi of this variable, and checks that no later column is without a mark.
#[track_caller]
fn follow_phi(browser: &Browser, variable: &str) {
    open_every_pass(browser);
    browser.click("[data-stage=rename] .phi .value:first-child", variable);
    let unmarked = "[data-stage=rename] ~ .column:not(:has(.def, .use, .unspelt)) > h2";
    assert_eq!(browser.texts(unmarked), [""; 0]);
}

#[test]
fn a_phi_that_is_returned_is_followed_to_each_return() {
    let browser = explain(&Folder::with(&[]), &[&example("one_phi.c")], 0);
    follow_phi(&browser, "%result");
    assert_eq!(marked(&browser, "split-returns", ".use"), ["return %"; 2]);
    assert_eq!(
        marked(&browser, "assembly", ".def"),
        ["addiw a0,a0,1", "addiw a0,a0,-1"]
    );
    assert_eq!(marked(&browser, "assembly", ".unspelt"), ["ret"; 2]);
    assert_eq!(marked(&browser, "assembly", ".use"), [""; 0]);
    assert!(browser.texts("#journey")[0].ends_with("regalloc: a0"));

    browser.click("[data-stage=assembly] .value[title='holds %x.64']", "a0");
    assert_eq!(
        browser.texts("[data-stage=front-end] .header .def"),
        ["%x.64"]
    );
    assert_eq!(
        marked(&browser, "front-end", ".inst .def"),
        ["%: i32 = load $x"; 2]
    );
    browser.finish("explain-one-phi");
}

#[test]
fn swapped_phis_are_told_apart_in_the_assembly() {
    let browser = explain(&Folder::with(&[]), &[&example("swap.c")], 0);
    follow_phi(&browser, "%a.");
    assert!(
        marked(&browser, "phi-elim", ".def")
            .iter()
            .any(|it| it.contains("parallel_copy"))
    );
    assert!(
        marked(&browser, "assembly", ".use")
            .iter()
            .any(|it| it.starts_with("mulw"))
    );
    browser.finish("explain-swap");

    // After rotation `a` and `b` have a phi each in the loop, and each takes one way round the cycle.
    let [a, b] = ["%a.", "%b."].map(|variable| {
        browser.click("[data-stage=split-edges] .phi .value:first-child", variable);
        let copies = marked(&browser, "assembly", ".use");
        (browser.texts("[data-stage=regalloc] .phi .def"), copies)
    });
    assert_eq!([a.0, b.0], [["a0"], ["a1"]]);
    assert!(
        a.1.contains(&"mv a1,a0".into()) && !a.1.contains(&"mv t6,a1".into()),
        "{:?}",
        a.1
    );
    assert!(
        b.1.contains(&"mv t6,a1".into()) && b.1.contains(&"mv a0,t6".into()),
        "{:?}",
        b.1
    );
}

#[test]
fn a_value_is_followed_to_a_constant_to_the_stack_or_to_its_end() {
    let sums: String = (0..16).map(|it| format!("long v{it} = get();\n")).collect();
    let uses: String = (0..16).map(|it| format!("put(v{it});\n")).collect();
    let source = format!(
        "long get(void); void put(long); void fill(char *);\nint f(int x) {{\nint unused = x * 77;\n\
         int answer = 42;\nchar buffer[40];\nfill(buffer);\n{sums}{uses}return answer;\n}}\n"
    );
    let browser = explain(&Folder::with(&[("f.c", &source)]), &["f.c"], 0);
    open_every_pass(&browser);
    browser.click("[data-stage=front-end] .value", "$answer");
    assert_eq!(marked(&browser, "assembly", ".def"), ["li a0,42"]);
    browser.click("[data-stage=front-end] .value", "$unused");
    assert!(browser.texts("#journey")[0].ends_with("dce: optimised out"));
    assert_eq!(marked(&browser, "assembly", ":is(.def, .use)"), [""; 0]);
    browser.click("[data-stage=front-end] .value", "$buffer");
    assert!(marked(&browser, "assembly", ".use")[0].starts_with("addi a0,sp,"));

    // Sixteen values outlive calls, so some are spilled. Each must be reloaded from its own word.
    let mut spilled = 0;
    for variable in (0..16).map(|it| format!("$v{it}.")) {
        browser.click("[data-stage=front-end] .value", &variable);
        let defined = marked(&browser, "assembly", ".def");
        let words = |mnemonic| {
            let accesses = defined.iter().filter(|line| line.starts_with(mnemonic));
            accesses
                .map(|line| line.split_once(',').unwrap().1)
                .collect::<Vec<_>>()
        };
        assert_eq!(words("sd "), words("ld "), "{variable}");
        spilled += words("sd ").len();
    }
    assert!(spilled >= 4, "{spilled}");
    browser.finish("explain-spill");
}

#[test]
fn a_comparison_is_followed_into_its_branch() {
    let browser = explain(&Folder::with(&[]), &[&example("critical_edge.c")], 0);
    let lines = browser.texts("[data-stage=front-end] .inst");
    let comparison = lines.iter().find(|line| line.contains("= slt")).unwrap();
    browser.click(
        "[data-stage=front-end] .value",
        comparison.split(':').next().unwrap(),
    );
    assert!(browser.texts("#journey")[0].ends_with("isel: part of other instructions"));
    let absorbers = marked(&browser, "assembly", ".unspelt");
    assert!(
        absorbers.len() == 1 && absorbers[0].contains(" a0,a1,.LB"),
        "{absorbers:?}"
    );
}

/// Follows each value that `rename` or `isel` leaves. One may be optimised out, but it is *lost* if
/// its marks end while a line that computes with it lives on, or once it has a register.
const FOLLOW_ALL: &str = "
    const report = { phis: 0, followedPhis: 0, lost: [] };
    const isIn = (listing, marks) => Object.values(highlights(listing, marks)).flat().length > 0;
    const isLostAt = (listing, marks) => [...marks.get(listing.previous).sites].some(site => {
      const heirs = isPhi(listing.previous, site.row) ? [] : listing.heirs.get(site.row) ?? [];
      const isRead = !isDefinition(site) && heirs.some(row => listing.sitesIn(row).length);
      return !isConstant(site.value) && (isRead || (listing.isAllocated && site.row > 0));
    });
    for (const story of page.functions) {
      const listings = prepare(story).filter(stage => stage.code).map(stage => stage.listing);
      if (!listings.at(-1).isAssembly) continue;
      for (const start of listings.filter(it => ['rename', 'isel'].includes(it.stage.name))) {
        for (const site of start.lines.flatMap((_, row) => start.sitesIn(row).filter(isDefinition))) {
          const marks = trace(start, [site]);
          const end = listings.slice(listings.indexOf(start)).find(it => !isIn(it, marks));
          if (end && isLostAt(end, marks)) report.lost.push(`${story.name}: ${site.name} at ${end.stage.key}`);
          report.phis += isPhi(start, site.row);
          report.followedPhis += isPhi(start, site.row) && !end;
        }
      }
    }
    return report;";

#[test]
fn no_value_is_lost_on_the_way_to_the_assembly() {
    let programs = [
        ("-O2", "bench/sort.c"),
        ("-O2", "bench/lexer.c"),
        ("-O2", "bench/physics.c"),
        ("-O2", "faults/loops.c"),
        ("-O2", "faults/memory.c"),
        ("-Os", "bench/compress.c"),
        ("-O0", "bench/search.c"),
    ];
    let folder = Folder::with(&[]);
    let browser = Browser::start();
    for (level, program) in programs {
        let path = format!("{CORPUS}/{program}");
        folder
            .vouch(&["explain", level, &path, "-o", "page.html"])
            .exits(0);
        browser.open(&folder.path().join("page.html"));
        let report = browser.script(FOLLOW_ALL, json!([]));
        assert_eq!(report["lost"], json!([]), "{program}");
        // The others are mostly counters that a pointer has taken over from.
        let [phis, followed] = ["phis", "followedPhis"].map(|it| report[it].as_u64().unwrap());
        assert!(
            followed > 10 && 10 * followed >= 8 * phis,
            "{program}: {report}"
        );
    }
}

/// Checks what the manual's table says can be seen in an example, whose passes are open.
fn check_lesson(browser: &Browser, name: &str) {
    let lines =
        |stage: &str, class: &str| plain(browser.texts(&format!("[data-stage={stage}] {class}")));
    let copies = || lines("phi-elim", ".inst.added");
    match name {
        "one_phi.c" => {
            assert_eq!(
                lines("rename", ".phi"),
                ["%result: i32 = phi [b1: %result], [b2: %result]"]
            );
            browser.click("nav button", "phi-insert");
            assert!(
                browser.texts("#placements li")[0].ends_with("in b1, b2, whose frontiers hold b3.")
            );
        }
        "three_way_phi.vir" => {
            assert_eq!(lines("phi-elim", ".phi.removed").len(), 1);
            assert_eq!(copies().len(), 3);
        }
        "seconds_per_day.c" => {
            assert!(lines("fold", ".changed").contains(&"%: i32 = copy 3600".into()));
            assert!(
                lines("fold", ".phi")
                    .iter()
                    .any(|it| it.starts_with("%hours"))
            );
            assert!(
                lines("constprop", ".removed")
                    .iter()
                    .any(|it| it.starts_with("%hours"))
            );
            assert!(lines("constprop", ".changed").contains(&"return 86400".into()));
        }
        "critical_edge.c" => {
            browser.click("nav button", "isel");
            assert_eq!(browser.texts("#flow .critical").len(), 1);
            assert_eq!(lines("split-edges", ".label.added").len(), 1);
        }
        "lost_copy.c" => {
            assert_eq!(
                lines("copyprop", ".inst:not(.removed)").last().unwrap(),
                "return %i"
            );
            // The copy is alone in the back edge's block, and is between two registers.
            let on_edge = lines("phi-elim", ".label + .added:has(.value + .value)");
            let (to, from) = on_edge[0].split_once(" = parallel_copy ").unwrap();
            assert!(on_edge.len() == 1 && to != from, "{on_edge:?}");
        }
        "swap.c" => {
            assert!(
                copies()
                    .iter()
                    .any(|it| it.starts_with("a0, a1") && it.contains("copy a1, a0"))
            );
            assert!(
                lines("parallel-copy", ".changed")
                    .iter()
                    .any(|it| it.starts_with("t6 = "))
            );
        }
        _ => panic!("the lesson of {name} needs a check"),
    }
}

#[test]
fn each_lesson_shows_its_idea_at_the_default_level() {
    let manual = std::fs::read_to_string(format!("{CORPUS}/../docs/explain.md")).unwrap();
    let table = manual.split_once("| `corpus/examples` |").unwrap().1;
    let rows: Vec<&str> = table
        .lines()
        .skip(2)
        .take_while(|row| row.starts_with('|'))
        .collect();
    assert!(rows.len() >= 6);
    for row in rows {
        let cells: Vec<String> = row
            .split('|')
            .map(|cell| cell.trim().replace('`', ""))
            .collect();
        let browser = explain(&Folder::with(&[]), &[&example(&cells[1])], 0);
        for pass in cells[2].split(", ") {
            // A faint pass has left the function as it was.
            browser.click("nav button:not(.idle)", pass);
        }
        check_lesson(&browser, &cells[1]);
        browser.finish(&format!("lesson-{}", cells[1]));
    }
}
