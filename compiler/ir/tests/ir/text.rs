use crate::{EVERYTHING, parse};
use vouch_ir::text::{parse_module, print_module, var_label};
use vouch_ir::{VarData, dot, verify};

#[test]
fn everything_round_trips_and_is_well_formed() {
    let module = parse_module(EVERYTHING.as_bytes()).unwrap();
    assert_eq!(print_module(&module), EVERYTHING);
    assert_eq!(verify::module(&module), Ok(()));
}

#[test]
fn a_bom_crlf_comments_and_no_final_newline_change_nothing() {
    let saved = format!(
        "\u{feff}; é\r\n{}",
        EVERYTHING.trim_end().replace('\n', " ; note\r\n\r\n")
    );
    for saved in [saved.replace('\n', ""), saved] {
        assert_eq!(
            print_module(&parse_module(saved.as_bytes()).unwrap()),
            EVERYTHING
        );
    }
}

#[test]
fn errors_are_located() {
    let error = |body: &str| {
        let source = format!("vouch_ir 1\nfunction @f() {{\nentry:\n{body}\n}}");
        parse_module(source.as_bytes()).unwrap_err().to_string()
    };
    assert_eq!(error("jump gone"), "4:6: no block has the label `gone`");
    assert_eq!(
        error("%x: i8 = copy 256"),
        "4:15: `256` is not a value of type i8"
    );
    assert_eq!(
        error("%x: i8 = frob 1"),
        "4:10: expected an opcode, found `frob`"
    );
    assert_eq!(
        error("%x: i8 = copy 1\n%x: i16 = copy 1"),
        "5:5: `%x` already has type i8"
    );
    assert_eq!(
        error("%x: i8 = trunc 1"),
        "4:16: this constant needs its type, as in `i32 1`"
    );
    assert_eq!(error("entry:"), "4:1: two blocks have the label `entry`");
    assert!(error("call @g()").starts_with("4:6: `@g` is not declared"));
    assert!(
        parse_module(b"vouch_ir 2\n")
            .unwrap_err()
            .message
            .contains("version 2")
    );
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..4000 {
        let mut text = EVERYTHING.as_bytes().to_vec();
        let at = random.usize(..text.len() - 8);
        let from = random.usize(..text.len() - 8);
        let patch = text[from..from + random.usize(..4)].to_vec();
        text.splice(at..at + random.usize(..8), patch);
        if let Ok(module) = parse_module(&text)
            && verify::module(&module).is_ok()
        {
            let printed = print_module(&module);
            assert_eq!(
                print_module(&parse_module(printed.as_bytes()).unwrap()),
                printed
            );
            accepted += 1;
        }
    }
    assert!(accepted > 100);
}

#[test]
fn clashing_names_are_told_apart() {
    let mut function = parse("function @f(i32 %x, i32 %x.66, i32 %67) {\nentry:\nreturn\n}")
        .functions
        .remove(0);
    let x = function.params[0];
    let namesake = function.vars.push(function.vars[x]);
    let name = Some(function.add_name("x"));
    let named = function.vars.push(VarData {
        name,
        ..function.vars[x]
    });
    assert_eq!(
        [x, namesake, named].map(|var| var_label(&function, var)),
        ["%x", "%x.67", "%x.68"]
    );

    let mut function = parse("function @f(i32 %65) {\nentry:\nreturn\n}")
        .functions
        .remove(0);
    let unnamed = function.add_var(vouch_ir::Type::I32);
    assert_eq!(var_label(&function, unnamed), "%65.65");
}

#[test]
fn names_stay_text_in_a_graph() {
    let module =
        parse("function @\"a\\\"\\\\&lt;\"(i8 %c) {\nentry:\nbranch %c, no, no\nno:\nreturn\n}");
    let graph = dot::cfg(&module.functions[0], &module.globals);
    assert!(graph.starts_with(r#"digraph "a\"\\&amp;lt;" {"#), "{graph}");
    assert!(graph.contains(r#"b0 -> b1 [label="false"];"#), "{graph}");
}
