//! The page of `vouch explain` and a campaign's report, in a browser.

use crate::browser::Browser;
use crate::{CORPUS, Folder, Ran};
use serde_json::json;

/// Opens the page of `vouch explain` with these arguments, which must exit with `status`.
pub fn explain(folder: &Folder, args: &[&str], status: i32) -> Browser {
    folder
        .vouch(&[&["explain", "-o", "page.html"], args].concat())
        .exits(status);
    let browser = Browser::start();
    browser.open(&folder.path().join("page.html"));
    browser
}

/// The path of a file in `corpus/examples`.
pub fn example(name: &str) -> String {
    format!("{CORPUS}/examples/{name}")
}

/// With no numbers after the names, since those change with the passes.
pub fn plain(lines: Vec<String>) -> Vec<String> {
    let strip = |line: &String| {
        let is_name = |word: &str| word.trim_start_matches('[').starts_with(['%', '$']);
        let words = line.split(' ').map(|it| {
            if is_name(it) {
                it.replace(|c| ".0123456789".contains(c), "")
            } else {
                it.into()
            }
        });
        words.collect::<Vec<_>>().join(" ")
    };
    lines.iter().map(strip).collect()
}

/// A function with one loop.
pub const SUM: &str = "int sum(int n) {\n    int total = 0;\n    for (int i = 0; i < n; i++)\n        total ^= i;\n    return total;\n}\n";

#[test]
fn a_value_is_highlighted_in_every_column() {
    let folder = Folder::with(&[("sum.c", SUM)]);
    let browser = explain(&folder, &["-O0", "sum.c"], 0);
    assert_eq!(browser.texts("#verdict"), ["proved"]);
    browser.click("nav button", "regalloc");
    let xor = browser
        .texts("[data-stage=rename] .line")
        .into_iter()
        .find(|line| line.contains("xor"))
        .unwrap();
    let value = xor.split(':').next().unwrap();
    browser.click("[data-stage=rename] .value", value);
    assert_eq!(
        browser.texts("#source .same-line"),
        ["4        total ^= i;"]
    );
    assert_eq!(browser.lines("[data-stage=rename] .def"), [xor.as_str()]);
    assert_eq!(browser.texts("[data-stage=rename] .use"), [value]);
    assert_eq!(
        plain(browser.lines("[data-stage=front-end] .def")),
        ["%: i32 = xor %, %"]
    );
    assert_eq!(
        plain(browser.lines("[data-stage=front-end] .use")),
        ["store $total, %"]
    );
    for stage in ["regalloc", "assembly"] {
        let defined = browser.lines(&format!("[data-stage={stage}] .def"));
        assert!(
            defined.len() == 1 && defined[0].contains("xor"),
            "{stage}: {defined:?}"
        );
    }
    assert!(!browser.texts("[data-stage=regalloc] .use").is_empty());

    browser.click("#source .line", "5");
    assert_eq!(browser.texts("#source .same-line"), ["5    return total;"]);
    assert!(
        browser
            .texts("[data-stage=assembly] .same-line")
            .contains(&"ret".into())
    );
    assert!(
        browser
            .lines("[data-stage=rename] .def")
            .iter()
            .all(|line| !line.contains("xor"))
    );
    browser.finish("explain-sum");
}

#[test]
fn a_proved_example_shows_its_phis_graphs_and_invariants() {
    let folder = Folder::with(&[(
        "swap.c",
        &std::fs::read_to_string(example("swap.c")).unwrap(),
    )]);
    let browser = explain(&folder, &["swap.c"], 0);
    assert_eq!(browser.texts("[data-stage=phi-insert] .added").len(), 3);
    assert!(
        browser
            .texts("#placements li")
            .iter()
            .all(|it| it.ends_with("assigned in b2, whose frontier holds b1."))
    );
    assert_eq!(browser.texts("#frontiers tr")[1..], ["b1b1", "b2b1"]);
    assert_eq!(
        [
            browser.texts("#flow .node").len(),
            browser.texts("#dominators .edge").len()
        ],
        [4, 3]
    );

    browser.click("[data-stage=rename] .phi .value", "%a.");
    assert_eq!(
        plain(browser.lines("[data-stage=phi-insert] .def")),
        ["%a: i32 = phi [b0: %a], [b2: %a]"]
    );
    assert_eq!(
        [
            browser.texts("#flow .dominated"),
            browser.texts("#flow .frontier")
        ],
        [["b2"], ["b1"]]
    );
    assert!(browser.texts("#selection")[0].contains("needs a phi in b1"));
    assert!(plain(browser.texts(".invariant code")).contains(&"%a = %a'".into()));
    browser.resize(1840, 820);
    browser.finish("explain-proved");
    browser.resize(1280, 720);

    browser.click("nav button", "isel");
    assert!(!browser.texts("#flow .critical").is_empty());
    assert!(
        browser
            .texts(".invariant code")
            .iter()
            .any(|it| it.contains("' = sext(%"))
    );
    browser.click("nav button", "split-edges");
    assert!(browser.texts("#flow .critical").is_empty());
    browser.click("option", "main");
    assert!(browser.texts("[data-stage=front-end] .header")[0].starts_with("function @main"));
    browser.finish("explain-main");
}

#[test]
fn a_fault_opens_at_its_pass_with_the_input_and_the_paths() {
    let branch = "int ok(void) { return 1; }\nint pick(unsigned a, unsigned b, int *p) {\n    if (a < b)\n        *p = 1;\n    return 0;\n}\n";
    let folder = Folder::with(&[("pick.c", branch)]);
    let browser = explain(&folder, &["--inject", "bltu-as-blt", "pick.c"], 1);
    assert_eq!(
        [browser.texts("#verdict"), browser.texts("nav .refuted")],
        [["refuted"], ["isel"]]
    );
    assert!(browser.texts("#detail")[0].starts_with("input:  pick(unsigned int a = "));
    let [before, after] =
        ["#flow-before", "#flow"].map(|graph| browser.texts(&format!("{graph} .node.taken")));
    assert!(
        before != after && before[0] == after[0],
        "{before:?} {after:?}"
    );
    assert_eq!(
        browser.texts(".path"),
        [
            format!("Before: {}", before.join(" → ")),
            format!("After: {}", after.join(" → "))
        ]
    );

    browser.click("[data-stage=isel] .header .value", "%b.");
    let uses = browser.lines("[data-stage=isel] .use");
    assert!(uses.len() == 1 && uses[0].starts_with("blt "), "{uses:?}");
    assert!(
        browser
            .lines(".column:not([hidden]) .use")
            .iter()
            .any(|line| line.contains("= ult "))
    );
    browser.finish("explain-refuted");
}

#[test]
fn every_pass_of_a_csmith_program_can_be_opened_and_clicked() {
    let folder = Folder::with(&[]);
    folder.write(
        "random.c",
        &Ran::of(&mut folder.command("csmith", &["--seed", "4"]))
            .exits(0)
            .stdout,
    );
    let include = format!(
        "-I{}",
        vouch_campaign::csmith_include_dir().unwrap().display()
    );
    let browser = explain(
        &folder,
        &["-w", &include, "--function", "func_1", "random.c"],
        0,
    );
    assert_eq!(browser.texts("option"), ["func_1"]);
    browser.click("[data-stage=rename] .inst .value", "%");
    browser.finish("explain-csmith");
    browser.script(
        "document.querySelectorAll('nav button').forEach(it => it.click())",
        json!([]),
    );
    assert!(
        browser.texts(".column[hidden]").is_empty() && browser.texts(".column > h2").len() > 10
    );
    assert_eq!(browser.texts("[data-stage=rename] .def").len(), 1);
    browser.finish("explain-csmith-all");
}

#[test]
fn source_text_stays_text() {
    let markup = "</script><img src=x onerror=alert(1)><!-- &amp; \\\\N";
    let source = format!(
        "// {markup}\nint odd(int) __asm__(\"<b>odd\");\nint odd(int x) {{ __asm__(\"# {markup}\"); return x; }}\n\
         #line 1 \"secret.txt\"\nint other(void) {{ return 1; }}\n"
    );
    let folder = Folder::with(&[("<i>&.c", &source), ("secret.txt", "not for the page")]);
    let browser = explain(&folder, &["<i>&.c"], 0);
    assert_eq!(
        [browser.texts("h1"), browser.texts("option:checked")],
        [["<i>&.c"], ["<b>odd"]]
    );
    assert_eq!(browser.texts("#source .line")[0], format!("1// {markup}"));
    assert!(
        browser
            .texts("[data-stage=assembly] .line")
            .iter()
            .any(|line| line.contains("</script><img"))
    );
    assert!(
        browser.texts("img, i, main b b").is_empty()
            && !folder.read("page.html").contains("not for the page")
    );
    browser.finish("explain-markup");

    folder.write(
        "odd.dot",
        &folder.vouch(&["ir", "--dot", "<i>&.c"]).exits(0).stdout,
    );
    let drawn = Ran::of(&mut folder.command("dot", &["-Tsvg", "odd.dot"]))
        .exits(0)
        .prints("&lt;/script&gt;&lt;img");
    assert!(
        drawn.stdout.contains("&amp;amp;") && drawn.stderr.is_empty(),
        "{drawn:?}"
    );
}

#[test]
fn explain_names_what_is_wrong_and_overwrites_no_input() {
    let folder = Folder::with(&[("sum.c", SUM), ("empty.c", "int x;\n")]);
    folder
        .vouch(&["explain", "sum.c", "-o", "a.html", "--function", "sun"])
        .exits(2)
        .complains("the functions are sum");
    folder
        .vouch(&["explain", "empty.c", "-o", "a.html"])
        .exits(2)
        .complains("defines no function");
    folder
        .vouch(&["explain", "sum.c", "-o", "sum.c"])
        .exits(2)
        .complains("same as output");
    assert!(!folder.has("a.html") && folder.read("sum.c") == SUM);
    folder
        .vouch(&["explain", &example("three_way_phi.vir"), "-o", "-"])
        .exits(0)
        .prints("<!DOCTYPE html>");
}

#[test]
fn a_campaigns_report_shows_its_bug_and_leads_to_their_programs() {
    let folder = Folder::with(&[]);
    let fuzz = [
        "fuzz",
        "--json",
        "--generator=vouch",
        "--seeds=0..8",
        "--pass=fold",
        "-DNOTE=<img src=x>",
        "-o",
        "night",
    ];
    let summary = folder
        .vouch(&[&fuzz[..], &["--inject=lb-as-lbu"]].concat())
        .exits(1)
        .json();
    let browser = Browser::start();
    let findings = summary["findings"].as_array().unwrap();
    browser.open(&folder.path().join("night/report.html"));
    assert_eq!(browser.texts(".figures .bad"), ["1new"]);
    assert!(
        browser
            .texts("td code")
            .iter()
            .any(|it| it.contains("<img src=x>"))
            && browser.texts("img").is_empty()
    );
    browser.script(
        "document.querySelectorAll('details').forEach(it => it.open = true)",
        json!([]),
    );
    let links = browser.script(
        "return [...document.links].map(it => it.getAttribute('href'))",
        json!([]),
    );
    let links = links.as_array().unwrap();
    assert!(
        links.len() == findings.len() + 1
            && links
                .iter()
                .all(|it| folder.has(&format!("night/{}", it.as_str().unwrap())))
    );
    browser.finish("campaign");
}

#[test]
fn an_invariant_says_nothing_false_of_parts_of_values_or_of_a_loops_entry() {
    let source = "long double f(int n, float *p) {\n  long double a = 1, b = 2; struct { int x, y; } t; t.y = 7; int i = 0;\n\
                  if (n & 1) { *p = 1; if (n & 2) goto again; p[1] = 2; }\n\
                  again: if (p[2] > i++) goto again;\n  return a + b + t.y + i;\n}\n";
    let page = Folder::with(&[("f.c", source)])
        .vouch(&["explain", "f.c", "-o", "-"])
        .exits(0)
        .stdout;
    let data = page
        .split_once("application/json\">")
        .unwrap()
        .1
        .split_once("</script>")
        .unwrap()
        .0;
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    let stages = data["functions"][0]["stages"].as_array().unwrap();
    let loops = stages
        .iter()
        .filter_map(|stage| stage["evidence"]["loops"].as_array())
        .flatten();
    let said = plain(
        loops
            .flat_map(|it| it["statements"].as_array().unwrap())
            .map(|it| it.as_str().unwrap().into())
            .collect(),
    );
    assert!(
        said.iter().any(|it| it.starts_with("high(%a"))
            && said.iter().any(|it| it.starts_with("$t[")),
        "{said:?}"
    );
    let is_false = |it: &&String| {
        it.starts_with("*$t")
            || it.starts_with("%a = %b")
            || (it.contains("%i") && it.ends_with("= 0"))
    };
    assert_eq!(said.iter().find(is_false), None);
}
