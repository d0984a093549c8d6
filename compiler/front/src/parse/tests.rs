use crate::ast::{
    Derivation, Expr, ExprKind, ExternalItem, InitDeclarator, Initializer, Qualifiers,
};
use crate::literal::{Encoding, decode_char, decode_string};
use crate::{MemoryFiles, Names, Options, Output, Parsed, Sink, Span, limits, parse};

fn run(source: &str) -> Output<Parsed> {
    let files = [("a.h", "#define BAD(x) (x +)\nint a = BAD(1);")];
    parse(
        "main.c",
        source.as_bytes(),
        &Options::default(),
        &MemoryFiles(&files),
    )
}

#[track_caller]
fn accepted(source: &str) -> Parsed {
    let output = run(source);
    assert_eq!(output.render_diagnostics(false), "");
    output.result.unwrap()
}

/// Each diagnostic's line and message.
fn complaints(source: &str) -> Vec<String> {
    let diagnostics = run(source).diagnostics.into_iter();
    diagnostics
        .map(|diagnostic| {
            format!(
                "{}: {}",
                diagnostic.excerpt.unwrap().line,
                diagnostic.message
            )
        })
        .collect()
}

fn last_declarator(parsed: &Parsed) -> &InitDeclarator {
    match parsed.unit.items.last() {
        Some(ExternalItem::Declaration(declaration)) => &declaration.declarators[0],
        other => panic!("{other:?}"),
    }
}

fn grouping(expr: &Expr, names: &Names) -> String {
    let show = |expr| grouping(expr, names);
    match &expr.kind {
        ExprKind::Ident(name) | ExprKind::Number(name) => names.text(*name).to_owned(),
        ExprKind::Unary(op, operand) => format!("{op:?}({})", show(operand)),
        ExprKind::Binary(op, left, right) => format!("{op:?}({} {})", show(left), show(right)),
        ExprKind::Assign(_, left, right) => format!("Assign({} {})", show(left), show(right)),
        ExprKind::Conditional {
            condition,
            otherwise,
            ..
        } => format!("If({} {})", show(condition), show(otherwise)),
        ExprKind::Cast(_, operand) => format!("Cast({})", show(operand)),
        ExprKind::Sizeof(_) => "Sizeof".to_owned(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn operators_group_by_precedence() {
    for (source, expected) in [
        ("a - b - c * d", "Sub(Sub(a b) Mul(c d))"),
        (
            "a || b && c | d ^ e & f == g < h << i",
            "LogicalOr(a LogicalAnd(b BitOr(c BitXor(d BitAnd(e Eq(f Lt(g Shl(h i))))))))",
        ),
        (
            "a = b += c ?: d ? e : f",
            "Assign(a Assign(b If(c If(d f))))",
        ),
        (
            "(T) - a++ * (b) - c",
            "Sub(Mul(Cast(Minus(PostIncrement(a))) b) c)",
        ),
        (
            "sizeof (T) * sizeof (T){1} + a",
            "Add(Mul(Sizeof Sizeof) a)",
        ),
    ] {
        let parsed = accepted(&format!("typedef int T; int x = {source};"));
        let Some(Initializer::Expr(expr)) = &last_declarator(&parsed).initializer else {
            panic!("{source}")
        };
        assert_eq!(grouping(expr, &parsed.names), expected);
    }
}

#[test]
fn declarators_read_from_the_name() {
    let parsed = accepted("int *const *(*a[2])(void);");
    assert!(matches!(
        last_declarator(&parsed).declarator.derivations[..],
        [
            Derivation::Array { .. },
            Derivation::Pointer { .. },
            Derivation::Function { .. },
            Derivation::Pointer {
                qualifiers: Qualifiers {
                    is_const: false,
                    ..
                },
                ..
            },
            Derivation::Pointer {
                qualifiers: Qualifiers { is_const: true, .. },
                ..
            },
        ]
    ));
}

#[test]
fn typedef_names_follow_scope() {
    accepted(
        "typedef int T;
         int f(int T) { return T + 1; }
         T g(int (T), T *);
         struct s { T T; unsigned T : 1; const T : 2; };
         void h(void) {
             { T T = T + 1; }
             { enum { T = (T)1 }; T + 1; }
             for (int T = 0; T; T++) if (T) ;
             T: if (sizeof(enum { T })) T + 1;
             T x;
         }",
    );
    assert_eq!(
        complaints("typedef int T; int x = T + 1;"),
        ["1: expected an expression before 'T'"]
    );
}

#[test]
fn old_and_gnu_syntax() {
    accepted(
        r#"x; main(a, b) char **b; register a; { return; }
        __extension__ typedef struct __attribute__((packed)) { int a : 1 __attribute__((, unused)); } S;
        int f(void) __asm__("g") __attribute__((const)), __attribute__((weak)) (__attribute__((x)) *p)(int [static 1]);
        asm("nop");
        void g(void) {
            __label__ l;
            __auto_type v = ({ typeof(x) y = x ?: __real__ x; y; });
            S s = { a: 1 }, t[] = { [0 ... 2].a = 1, [3] { 1 }, };
            switch (v) { case 1 ... 3: __attribute__((fallthrough)); default: }
            l: __attribute__((unused)) goto *&&l;
            asm volatile("" : [o] "=r"(v) :: "memory");
            _Generic(v, int: __builtin_offsetof(S, a[1].b), default: __builtin_va_arg(v, _Atomic(int) *));
            _Pragma("pack(push, 1)") x = 1 + _Pragma("GCC diagnostic push") 2;
        }"#,
    );
}

#[test]
fn our_headers_parse_alone() {
    for name in
        "float iso646 limits stdalign stdarg stdatomic stdbool stddef stdint stdnoreturn".split(' ')
    {
        accepted(&format!("#include <{name}.h>\n#include <{name}.h>"));
    }
}

#[test]
fn one_run_reports_each_error_once_in_order() {
    let source = "foo x;
        int f(int a) {
            int b = 3
            for (int i = 0; i < ; i++) { b++; }
            if (a +) { b = 1; } else { b = 2; }
            int g(void) { return 1; }
            asm goto (\"\" :::: l);
            return a @;
        }
        #pragma scalar_storage_order big-endian
        int h() {";
    let expected = [
        "1: unknown type name 'foo'",
        "3: expected ';' after '3'",
        "4: expected an expression before ';'",
        "5: expected an expression before ')'",
        "6: nested functions are not supported",
        "7: 'asm goto' is not supported",
        "8: stray '@' in the program",
        "10: '#pragma scalar_storage_order big-endian' is not supported",
        "11: expected '}' before the end of the input",
    ];
    assert_eq!(complaints(source), expected);
}

#[test]
fn a_diagnostic_shows_its_trails() {
    let expected = "\
In file included from main.c:1:
a.h:2:9: error: expected an expression before ')'
  |
2 | int a = BAD(1);
  |         ^^^
a.h:1:20: note: expanded from macro 'BAD'
  |
1 | #define BAD(x) (x +)
  |                    ^
";
    assert_eq!(run("#include \"a.h\"").render_diagnostics(false), expected);
}

#[test]
fn a_location_is_that_of_the_outermost_macro_call() {
    let parsed = accepted("#define A B\n#define B name\n#line 40 \"other.c\"\nint A;");
    let loc = parsed.sources.loc(last_declarator(&parsed).declarator.span);
    assert_eq!(
        (
            parsed.sources.files()[usize::from(loc.file)].as_str(),
            loc.line,
            loc.column
        ),
        ("other.c", 40, 5)
    );
}

#[test]
fn literals_are_decoded() {
    let mut names = Names::default();
    let mut sink = Sink::default();
    let span = Span::default();
    let mut string = |pieces: &[&str]| {
        let pieces: Vec<_> = pieces
            .iter()
            .map(|piece| names.intern(piece.as_bytes()))
            .collect();
        decode_string(&pieces, span, &names, &mut sink).bytes
    };
    assert_eq!(
        string(&[r#""\x1""#, r#""2\1012\u00e9\n""#]),
        b"\x012A2\xC3\xA9\n"
    );
    assert_eq!(
        string(&["\"é\"", r#"u"\U0001F600""#]),
        [0xE9, 0, 0x3D, 0xD8, 0x00, 0xDE]
    );
    let mut character = |text: &str, signed| {
        decode_char(
            names.intern(text.as_bytes()),
            span,
            signed,
            &names,
            &mut sink,
        )
    };
    assert_eq!(
        [
            character(r"'\xFF'", false).1,
            character(r"'\xFF'", true).1,
            character("'ab'", false).1
        ],
        [255, -1, 0x6162]
    );
    assert_eq!(character("L'é'", false), (Encoding::Wide, 0xE9));
    assert!(!sink.has_errors());
}

#[test]
fn size_is_limited_and_never_overflows_the_stack() {
    let check = || {
        let deep = limits::NESTING as usize;
        let long = limits::TREE_HEIGHT as usize;
        accepted(&format!(
            "int x = {}1{};",
            "(1 | 1 + 1 * ".repeat(deep),
            ")".repeat(deep)
        ));
        accepted(&format!("int x = 1{};", " + 1".repeat(long)));
        accepted(&format!(
            "void f() {{ {}{}; }}",
            "if (a) b; else ".repeat(2 * long),
            "case 1: ".repeat(2 * long)
        ));
        assert!(
            complaints(&format!("int x = (1{0}){0};", " + 1".repeat(long / 2 + 1)))[0]
                .contains("at most")
        );
        for (start, opener) in [
            ("int x = ", "("),
            ("int x = ", "{"),
            ("int x = ", "!"),
            ("f() ", "{"),
            ("", "struct {"),
        ] {
            assert_eq!(
                complaints(&(start.to_owned() + &opener.repeat(2 * deep))),
                ["1: this is nested more than 4000 deep"]
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(limits::STACK_BYTES)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn any_mixture_of_tokens_gets_a_result_or_an_error() {
    let words: Vec<&str> = "int T a f g 1 'c' \"s\" ( ( ) ) [ ] { } , ; : * = . ... ? < > # ## \\ ' /* é \n \n \n#if \n#else \
        \n#endif \n#define \n#include \n#line \n#pragma pack defined __VA_OPT__ __VA_ARGS__ _Pragma __has_include struct \
        enum typedef if else for case asm sizeof __attribute__"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut source = "typedef int T;\n#define f(a) #a a##a\n#define g(a, ...) a".to_owned();
        for _ in 0..random.usize(..30) {
            source += words[random.usize(..words.len())];
            source += if random.u8(..4) == 0 { "" } else { " " };
        }
        let output = run(&source);
        assert_eq!(
            output.result.is_none(),
            output.render_diagnostics(false).contains(": error: "),
            "{source}"
        );
    }
}
