use crate::{Listing, MacroOption, MemoryFiles, Options, Output, Standard, preprocess};

fn run(
    source: &[u8],
    options: &Options,
    files: &[(&str, &str)],
    listing: Listing,
) -> Output<Vec<u8>> {
    preprocess("dir/main.c", source, options, &MemoryFiles(files), listing)
}

fn text(output: Output<Vec<u8>>) -> String {
    assert_eq!(output.render_diagnostics(false), "");
    String::from_utf8(output.result.unwrap()).unwrap()
}

#[track_caller]
fn check_with(source: &[u8], options: &Options, files: &[(&str, &str)], expected: &str) {
    let text = text(run(source, options, files, Listing::Plain));
    assert_eq!(
        text.split_whitespace().collect::<Vec<_>>().join(" "),
        expected
    );
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_with(source.as_bytes(), &Options::default(), &[], expected);
}

#[track_caller]
fn check_error(source: &str, expected: &str) {
    let output = run(source.as_bytes(), &Options::default(), &[], Listing::Plain);
    let shown = output.render_diagnostics(false);
    assert!(
        output.result.is_none() && shown.contains(expected),
        "{source}: {shown}"
    );
}

#[test]
fn a_macro_is_not_replaced_within_itself() {
    check(
        "#define a [b]\n#define b <a>\n#define id(x) x\na id(id(b))",
        "[<a>] <[b]>",
    );
    check("#define f(x) x f\nf(1)(2)", "1 f(2)");
    check("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g");
    check("#define id(x) x\n#define open id(open\nopen)", "open");
    check(
        "#define none\n#define id(x) x\n#define ref() n\n#define n(x) x ref none ()(x)\nid(n(1))",
        "1 1 ref ()(1)",
    );
}

#[test]
fn a_call_may_span_lines_and_directives() {
    check(
        "#define f(x) <x>\nf\n(\n#if 0\n1\n#else\n2\n#endif\n) f\n#define g\n(3)",
        "<2> f (3)",
    );
}

#[test]
fn pasting_and_stringifying() {
    check(
        "#define t(x,y,z) x##y##z\nt(1,2,3) t(,4,5) t(6,,7) t(,,) t(<,<,=) t(L,,'a')",
        "123 45 67 <<= L'a'",
    );
    check(
        "#define s(x) #x\ns( a  \"b\\n\" /**/'\"' \\n ) s()",
        r#""a \"b\\n\" '\"' \n" """#,
    );
    check(
        "#define s(x) #x\n#define t(x) s(x)\n#define f(a,b) [a b]\nt(f(1,)f(,2))",
        "\"[1 ][ 2]\"",
    );
    check(
        "#define h # ## #\n#define s(a) #a\n#define t(a) s(a)\nt(x h y)",
        "\"x ## y\"",
    );
}

#[test]
fn variadic_macros() {
    check(
        "#define p(f,...) (f,##__VA_ARGS__)\np(1) p(1,) p(1,2,3)",
        "(1) (1,) (1,2,3)",
    );
    check("#define p(rest...) (0,##rest)\np() p(1)", "(0) (0,1)");
    check(
        "#define e\n#define f(...) (0 __VA_OPT__(,) __VA_ARGS__)\nf(e) f(1)",
        "(0 ) (0 , 1)",
    );
    check(
        "#define f(x,...) __VA_OPT__(a x##x)##b #__VA_OPT__(x##x c)\nf(,1) f(1)",
        "a b \"c\" b \"\"",
    );
}

#[test]
fn conditions() {
    let truths = [
        "-1 > 0u && (1 ? -1 : 0u) > 0 && -1 >> 70 == -1 && 1 << -1 == 0",
        "0xFFFFFFFFFFFFFFFF > 0 && 010 == 8 && 0b11 == 3 && -7 / 2 == -3",
        "1 || 1 / 0",
        "'\\377' == 255 && L'\\xFFFFFFFF' < 0 && u'é' == 0xE9",
        "defined __vouch__ && !defined(nothing) && !nothing",
        "__has_include(<stddef.h>) && !__has_include(\"no.h\") && __has_builtin(__builtin_offsetof)",
    ];
    for truth in truths {
        check(
            &format!("#if {truth}\nyes\n#elif 1/0\n#else\nno\n#endif"),
            "yes",
        );
    }
    check(
        "#if 0\ndon't /*\n\"/*\"\n#if (\n#else\n#endif\n/*\n#endif */\n#elifdef linux\nyes\n#endif",
        "yes",
    );
}

#[test]
fn source_is_bytes() {
    let options = Options::default();
    check_with(
        b"\xEF\xBB\xBF#define a \\\r\n1 /* \xFF\xFE */\r\na __LI\\\nNE__ // \xE9",
        &options,
        &[],
        "1 3",
    );
    check("%:define caf\\u00e9 <:1:>\ncafé", "<:1:>");
    check_with(
        b"??=define a ??(\na",
        &Options {
            strict: true,
            ..options
        },
        &[],
        "[",
    );
}

#[test]
fn builtin_macros_and_pragmas() {
    check(
        "#define l __LINE__\n#line 70 \"a\\\\b\"\nl __FILE__ __COUNTER__ __COUNTER__",
        r#"70 "a\\b" 0 1"#,
    );
    check("__DATE__ __TIME__", "\"Jan 1 1970\" \"00:00:00\"");
    check(
        "#define a 1\n#pragma push_macro(\"a\")\n#undef a\na _Pragma(\"pop_macro(\\\"a\\\")\") a",
        "a 1",
    );
    check(
        "#define p(x) _Pragma(#x)\na p(pack(1)) b",
        "a #pragma pack(1) b",
    );
}

#[test]
fn headers_are_searched_in_order() {
    let files = [
        ("dir/a.h", "beside\n#include <a.h>"),
        ("one/a.h", "one\n#include_next <a.h>"),
        ("two/a.h", "two"),
        ("two/once.h", "#pragma once\nonce"),
        ("two/guard.h", "#ifndef G\n#define G\nguard\n#endif"),
        ("two/tail.h", "#ifndef T\n#define T\n#endif\ntail"),
        ("two/else.h", "#ifndef E\n#define E\n#else\nelse\n#endif"),
        ("forced.h", "X"),
    ];
    let options = Options {
        include_dirs: vec!["one".into(), "two".into()],
        forced_includes: vec!["forced.h".into()],
        macros: vec![
            MacroOption::Define("X=x".into()),
            MacroOption::Define("H(n)=<n.h>".into()),
        ],
        ..Options::default()
    };
    let twice =
        "#include H(once)\n#include <guard.h>\n#include <tail.h>\n#include <else.h>\n".repeat(2);
    let source = format!("#include \"a.h\"\n{twice}#undef G\n#include <guard.h>");
    check_with(
        source.as_bytes(),
        &options,
        &files,
        "x beside one two once guard tail tail else guard",
    );
    assert_eq!(
        run(source.as_bytes(), &options, &files, Listing::Plain)
            .dependencies
            .len(),
        files.len()
    );
}

#[test]
fn our_own_headers_need_no_libc() {
    assert!(
        run(
            b"#include <stdint.h>",
            &Options::default(),
            &[],
            Listing::Plain
        )
        .result
        .is_some()
    );
}

#[test]
fn listings() {
    let options = Options::default();
    let files = [("dir/a.h", "\nb")];
    let listed = text(run(
        b"#define m -\nm-a\n#include \"a.h\"\n c",
        &options,
        &files,
        Listing::WithLineMarkers,
    ));
    assert!(
        listed.ends_with("\n\n- -a\n# 1 \"dir/a.h\" 1\n\nb\n# 3 \"dir/main.c\" 2\n\n c\n"),
        "{listed}"
    );
    let macros = text(run(
        b"#define f(a, ...) #a  a ## __VA_ARGS__",
        &options,
        &[],
        Listing::Macros,
    ));
    assert!(macros.contains("#define f(a,...) #a a ## __VA_ARGS__\n"));
    let assembler = Options {
        assembler: true,
        ..options
    };
    check_with(
        b"#define l(n) .L##n:\n# don't\nl(a) li a0, __ASSEMBLER__",
        &assembler,
        &[],
        "# don't .La: li a0, 1",
    );
}

#[test]
fn a_line_is_indented_as_it_was_in_the_source() {
    let macros = "#define ROW(name, n) name: n\n#define ID(x) x\n#define NONE\n";
    for (source, expected) in [
        ("ROW(alpha, 1)", "alpha: 1\n"),
        ("  ROW(     alpha, 1)", "  alpha: 1\n"),
        ("ID(ID(   a))\n\tID(b)", "a\n b\n"),
        ("ID(\n    a\n  ) b\nc", "a b\nc\n"),
        ("NONE    a\nID()b\n   NONE c", " a\nb\n   c\n"),
        ("a NONE\nb", "a\nb\n"),
        ("a \\\n   b", "a b\n"),
        ("ID(#) a", " # a\n"),
        ("before _Pragma(\"p\") after", "before\n#pragma p\n after\n"),
    ] {
        let listed = run(
            format!("{macros}{source}").as_bytes(),
            &Options::default(),
            &[],
            Listing::Plain,
        );
        assert_eq!(text(listed), expected, "{source}");
    }
}

#[test]
fn line_markers_keep_tokens_on_their_own_lines_except_in_assembly() {
    let source = b"#define ID(x) x\nID(\n a) b /*\n*/ c\nd";
    let listed = |assembler| {
        text(run(
            source,
            &Options {
                assembler,
                ..Options::default()
            },
            &[],
            Listing::WithLineMarkers,
        ))
    };
    assert!(
        listed(false).ends_with("\na\n    b\n   c\nd\n"),
        "{}",
        listed(false)
    );
    assert!(
        listed(true).ends_with("\na b c\n\n\nd\n"),
        "{}",
        listed(true)
    );
}

#[test]
fn a_number_takes_in_letters_of_any_script() {
    check(
        "#define é 1\n#define join(a, b) a##b\n5é 5\\u00e9 join(t, 5é) 5 é",
        "5é 5\\u00e9 t5é 5 1",
    );
}

#[test]
fn a_u8_character_is_one_token_since_c2x() {
    let source = b"#define u8 prefix\nu8'a'";
    check_with(source, &Options::default(), &[], "prefix'a'");
    check_with(
        source,
        &Options {
            standard: Standard::C2x,
            ..Options::default()
        },
        &[],
        "u8'a'",
    );
}

#[test]
fn faults_are_named() {
    check_error("#if 1", "no '#endif'");
    check_error("#if 1\n#else\n#else\n#endif", "'#else' after '#else'");
    check_error("#endif", "without '#if'");
    check_error("#if 1 / 0\n#endif", "division by zero");
    check_error("#if 1.0\n#endif", "not a 64-bit integer");
    check_error("#define f(a, a)", "duplicate macro parameter");
    check_error("#define f(a) #b", "not followed by a macro parameter");
    check_error("#define f a ##", "either end");
    check_error("#define f(a) a\nf(1, 2)", "takes 1 argument, not 2");
    check_error("#define f(a) a\nf(1", "unterminated argument list");
    check_error("#define f(a) a##+\nf(x)", "does not give a valid token");
    check_error("/* a", "unterminated comment");
    check_error("#pragma GCC poison a\na", "poisoned");
    check_error("#include \"no.h\"", "main.c:1:2: error: no.h: No such file");
}

#[test]
fn runaway_input_is_refused() {
    let output = run(
        b"#include \"a.h\"",
        &Options::default(),
        &[("dir/a.h", "#include \"a.h\"")],
        Listing::Plain,
    );
    assert!(
        output
            .render_diagnostics(false)
            .contains("nested more than 200 deep")
    );
    let doubling: String = (0..60)
        .map(|n| format!("#define a{} a{n} a{n}\n", n + 1))
        .collect();
    check_error(
        &format!("#define a0\n{doubling}a60"),
        "macro expansion takes more than",
    );
    check_error(
        &format!(
            "#define c(x) x##x\n#define d(x) c(x)\n{}a{}",
            "d(".repeat(40),
            ")".repeat(40)
        ),
        "MiB of text",
    );
}
