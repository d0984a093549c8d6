//! Getting about the page of `vouch explain`: by keyboard, by its URL, and in a large function.

use crate::Folder;
use crate::browser::Browser;
use crate::browser::key::{DOWN, END, ENTER, ESCAPE, RIGHT, TAB};
use crate::pages::{SUM, example, explain};
use serde_json::json;

/// Presses Tab until the focus is inside the element.
#[track_caller]
fn tab_to(browser: &Browser, selector: &str) {
    let has_arrived = |_| {
        browser.press(&[TAB]);
        !browser.texts(&format!("{selector} :focus")).is_empty()
    };
    assert!((0..25).any(has_arrived), "Tab does not reach {selector}");
}

#[test]
fn values_blocks_and_lines_are_reached_by_keyboard() {
    let browser = explain(&Folder::with(&[("sum.c", SUM)]), &["sum.c"], 0);
    tab_to(&browser, "nav");
    browser.press(&[RIGHT, ENTER]);
    assert_eq!(browser.texts("nav .current"), ["promote"]);

    tab_to(&browser, "#source");
    browser.press(&[DOWN, DOWN, DOWN, ENTER]);
    assert_eq!(
        browser.texts("#source .same-line"),
        ["4        total ^= i;"]
    );

    tab_to(&browser, "[data-stage=rename] .code");
    assert_eq!(browser.texts(".same-line:focus").len(), 1);
    browser.press(&[END, ENTER]);
    assert_eq!(browser.texts("#source .same-line"), ["5    return total;"]);
    browser.press(&[RIGHT, ' ']);
    assert_eq!(
        browser.texts("[data-stage=rename] .use"),
        browser.texts(":focus")
    );
    assert!(browser.shows(":focus") && browser.texts("[data-stage=rename] .def").len() == 1);
    browser.press(&[ESCAPE]);
    assert!(browser.texts("main :is(.def, .use, .same-line)").is_empty());

    tab_to(&browser, "#flow > div");
    browser.press(&[DOWN, ENTER]);
    assert_eq!(browser.texts("#flow .chosen"), ["b1"]);
    assert_eq!(browser.texts("[data-stage=rename] .label .chosen"), ["b1"]);
    browser.press(&[']']);
    assert_eq!(browser.texts("nav .current"), ["copyprop"]);
    browser.finish("explain-keyboard");
}

/// Only the second compares unsigned numbers.
const TWO_FUNCTIONS: &str = "int sum(int n) {
    int total = 0;
    while (n)
        total ^= n, n /= 2;
    return total;
}
int pick(unsigned a, unsigned b, int *p) {
    if (a < b)
        *p = 1;
    return 0;
}
";

/// All that the URL must restore.
fn state(browser: &Browser) -> Vec<Vec<String>> {
    let open = ".column:not([hidden])";
    let selectors = [
        "option:checked",
        "#verdict",
        "nav .current",
        "#inspector > h2",
        "#selection",
        &format!("{open} > h2"),
        &format!("{open} :is(.def, .use, .same-line, .chosen, .stepped)"),
    ];
    selectors.map(|it| browser.texts(it)).into()
}

#[test]
fn back_forward_and_reload_restore_the_state() {
    let folder = Folder::with(&[("two.c", TWO_FUNCTIONS)]);
    let browser = explain(&folder, &["--inject", "bltu-as-blt", "two.c"], 1);
    let clicks = [
        ("option", "sum"),
        ("nav button", "regalloc"),
        ("[data-stage=rename] .phi .value", "%total"),
        ("#flow .node", "b1"),
        ("#source .line", "4"),
        ("[data-stage=front-end] .close", ""),
    ];
    let mut states = vec![state(&browser)];
    for (selector, text) in clicks {
        browser.click(selector, text);
        assert!(!states.contains(&state(&browser)), "{selector}");
        states.push(state(&browser));
    }
    for expected in states.iter().rev().skip(1) {
        browser.go("back");
        assert_eq!(&state(&browser), expected);
    }
    assert_eq!(states[0][..2], [["pick (refuted)"], ["refuted"]]);
    for expected in &states[1..] {
        browser.go("forward");
        assert_eq!(&state(&browser), expected);
        browser.go("refresh");
        assert_eq!(&state(&browser), expected);
    }

    folder.write("other.html", "<!DOCTYPE html>");
    browser.open(&folder.path().join("other.html"));
    browser.go("back");
    assert_eq!(Some(&state(&browser)), states.last());

    let nonsense = "page.html#function=none&pass=none&value=isel:999:1&change=-3";
    browser.open(&folder.path().join(nonsense));
    assert_eq!(state(&browser), states[0]);
    browser.finish("explain-history");
}

/// A function with a wide and long graph, whose last lines compare unsigned numbers.
fn large_function() -> String {
    let case = |it| {
        format!(
            "    case {it}:\n        if (get() == {it})\n            put(total + {it});\n        break;\n"
        )
    };
    let cases: String = (0..40).map(case).collect();
    format!(
        "int get(void);\nvoid put(int);\nint large(int kind, unsigned a, unsigned b) {{\n    int total = 0;\n\
         \x20   switch (kind) {{\n{cases}    }}\n    if (a < b)\n        put(total);\n    return total;\n}}\n"
    )
}

#[test]
fn a_large_graph_opens_on_its_entry_and_zooms() {
    let folder = Folder::with(&[("large.c", &large_function())]);
    let browser = explain(&folder, &["large.c"], 0);
    let last = ".node:last-child";
    let scroll_to = |graph| {
        browser.script(
            "document.querySelector(arguments[0]).scrollIntoView()",
            json!([graph]),
        )
    };
    for graph in ["#dominators", "#flow"] {
        scroll_to(graph);
        assert!(browser.shows(&format!("{graph} .node")), "{graph}");
    }
    browser.finish("explain-large");
    let width = || {
        browser
            .script(
                "return document.querySelector('#flow svg').clientWidth",
                json!([]),
            )
            .as_u64()
    };
    let full = width();
    assert!(!browser.shows("#flow svg"));
    browser.click("#flow button", "−");
    assert!(width() < full && browser.shows("#flow .node"));
    browser.click("#flow button", "fit");
    assert!(browser.shows("#flow svg") && browser.shows(&format!("#flow {last}")));
    browser.press(&['0']);
    assert!(width() == full && browser.shows("#flow .node"));
    browser.press(&['+']);
    assert!(width() > full && browser.shows("#flow .node"));
}

#[test]
fn the_changes_of_a_pass_are_stepped_through() {
    let folder = Folder::with(&[("large.c", &large_function())]);
    let browser = explain(&folder, &["large.c"], 0);
    browser.click("nav button", "copyprop");
    let column = "[data-stage=copyprop]";
    let counter = || browser.texts(&format!("{column} .counter")).remove(0);
    let count: usize = counter().strip_suffix(" changes").unwrap().parse().unwrap();
    assert!(count > 40);
    browser.press(&['p']);
    assert!(counter() == format!("{count}/{count}") && browser.shows(".stepped"));
    browser.go("refresh");
    assert!(counter() == format!("{count}/{count}") && browser.shows(".stepped"));
    browser.finish("explain-changes");
    let mut seen = Vec::new();
    for _ in 0..count {
        browser.click(&format!("{column} .later"), "");
        assert!(browser.shows(".stepped"), "{}", counter());
        seen.extend(browser.texts(".stepped"));
    }
    assert_eq!(
        seen,
        browser.texts(&format!("{column} :is(.added, .changed, .removed)"))
    );
}

#[test]
fn a_refutation_opens_on_its_line_with_both_columns_whole() {
    let folder = Folder::with(&[("large.c", &large_function())]);
    let browser = explain(&folder, &["--inject", "bltu-as-blt", "large.c"], 1);
    let failed = browser.texts("#source .failed").remove(0);
    let number = failed.split(' ').next().unwrap();
    assert!(number.parse::<u32>().unwrap() > 160, "{failed}");
    assert!(browser.texts("#detail")[0].contains(&format!("large.c:{number}: ")));
    let before = "#columns .column:not([hidden], .current)";
    assert_eq!(browser.texts(before).len(), 1);
    assert!(browser.shows("#source .failed"));
    for column in [before, ".column.current"] {
        assert!(
            browser.shows(column) && browser.shows(&format!("{column} .failed")),
            "{column}"
        );
    }
    let overflows = "return [...document.querySelectorAll('.code')].some(it => it.scrollWidth > it.clientWidth)";
    assert_eq!(browser.script(overflows, json!([])), false);
    browser.finish("explain-large-refuted");

    // The same holds on coming back to it, with other columns open.
    browser.click("nav button", "promote");
    browser.click("nav button", "front-end");
    browser.click("nav button", "isel");
    assert!(browser.shows(".column.current") && browser.shows(".column.current .failed"));
    assert!(
        browser
            .shows("#columns .column:not([hidden], [data-stage=front-end], [data-stage=promote])")
    );
}

#[test]
fn an_unknown_opens_on_the_line_of_the_step_that_failed() {
    // The fault strikes a test of the unrolled loop, and no short run shows it.
    let source = "\n".repeat(100) + SUM;
    let folder = Folder::with(&[("sum.c", &source)]);
    let browser = explain(&folder, &["--inject", "bltu-as-blt", "sum.c"], 3);
    assert_eq!(browser.texts("#verdict"), ["unknown"]);
    let failed = browser.texts("#source .failed").remove(0);
    let number = failed.split(' ').next().unwrap();
    assert!(browser.texts("#detail")[0].starts_with(&format!("sum.c:{number}: ")));
    assert!(browser.shows("#source .failed") && browser.shows(".column.current .failed"));
}

#[test]
fn line_directives_do_not_move_the_marks() {
    let source = "#include \"h.h\"\n#line 1\nint f(int x) {\n    x *= 77;\n#line 2\n    x ^= __LINE__ + __builtin_LINE();\n\
                  #line 900 \"grammar.y\"\n    return g(x) - 5;\n}\n";
    let header = "#line 40\nstatic int g(int x) {\n    return x / 3;\n}\n";
    let browser = explain(
        &Folder::with(&[("f.c", source), ("h.h", header)]),
        &["f.c"],
        0,
    );
    assert_eq!(browser.texts("option:checked"), ["f"]);
    browser.click("nav button", "inline");
    let expected = [
        ("mul", "4    x *= 77;"),
        ("xor", "6    x ^= __LINE__ + __builtin_LINE();"),
        ("add", "8    return g(x) - 5;"),
        ("sdiv", "3    return x / 3;"),
    ];
    for (opcode, source_line) in expected {
        let lines = browser.texts("[data-stage=inline] .inst");
        let line = lines
            .iter()
            .find(|it| it.contains(&format!("= {opcode} ")))
            .unwrap();
        assert!(opcode != "xor" || line.ends_with(", 4"), "{line}");
        browser.click(
            "[data-stage=inline] .value",
            line.split(':').next().unwrap(),
        );
        assert_eq!(browser.texts("#source .same-line"), [source_line]);
    }
    browser.finish("explain-line");
}

#[test]
fn ir_text_can_be_followed_from_any_stage() {
    let folder = Folder::with(&[]);
    let allocated = folder
        .vouch(&["ir", "--after", "regalloc", &example("swap.c")])
        .exits(0);
    folder.write("swap.vir", &allocated.stdout);
    let browser = explain(&folder, &["swap.vir"], 0);
    browser.click("[data-stage=front-end] .phi .value:first-child", "a5");
    assert!(
        browser
            .lines("[data-stage=assembly] .def")
            .contains(&"li a5,0".into())
    );
    assert!(
        browser
            .lines("[data-stage=assembly] .use")
            .contains(&"addiw a5,a5,1".into())
    );
    browser.finish("explain-allocated");
}
