//! Stepping into callees, and removing definitions.

use vouch_ir::{Bodies, Module, Symbol, text};
use vouch_kernel::{Missed, missed_after_removal, with_entered_calls};

fn parse(text: &str) -> Module {
    text::parse_module(format!("vouch_ir 1\n{text}\n").as_bytes())
        .unwrap_or_else(|error| panic!("{error}"))
}

fn symbols(module: &Module, names: &[&str]) -> Vec<Symbol> {
    names
        .iter()
        .map(|name| module.globals.find(name).unwrap())
        .collect()
}

#[test]
fn a_witness_cannot_enter_what_the_call_may_not_run() {
    let is_entered = |callee: &str, body: &str| {
        let module = parse(&format!(
            "function @f() -> i32 sext {{\nentry:\n%r: i32 = call @g() -> i32 sext\nreturn %r\n}}\nfunction @g{callee} {{\nentry:\n{body}\nreturn 1\n}}"
        ));
        let caller = &module.functions[0];
        let mut bodies = Bodies::new();
        module
            .functions
            .iter()
            .for_each(|function| bodies[function.symbol] = Some(function.clone()));
        !with_entered_calls(&module.globals, caller, &[(caller.entry(), 0)], &bodies)
            .1
            .is_empty()
    };
    assert!(is_entered("() -> i32 sext", ""));
    assert!(!is_entered("() -> i32 sext weak", ""));
    assert!(!is_entered("() -> i32 zext", ""));
    assert!(!is_entered("(i32 sext %x) -> i32 sext", ""));
}

#[test]
fn only_what_nothing_leads_to_can_go() {
    let module = parse(
        "data @entry size 4 align 4 internal
        data @table size 8 align 8 internal = [0: @entry]
        data @exported size 4 align 4
        data @idle size 8 align 8 internal = [0: @idle]
        function @f() -> ptr {\nentry:\nreturn @table\n}",
    );
    let missed = |names: &[&str]| missed_after_removal(&module, &symbols(&module, names));
    assert_eq!(missed(&["idle"]), Missed::default());
    assert_eq!(
        missed(&["exported"]).otherwise,
        symbols(&module, &["exported"])
    );
    assert_eq!(missed(&["f"]).otherwise, symbols(&module, &["f"]));
    for name in ["entry", "table"] {
        assert_eq!(
            missed(&[name])
                .by_functions
                .into_values()
                .collect::<Vec<_>>(),
            symbols(&module, &[name])
        );
    }
}
