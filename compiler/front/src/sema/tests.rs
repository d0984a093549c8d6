//! What the type checker refuses, and the shape of the IR. What programs compute is tested by
//! `corpus/conformance`.

use crate::{MemoryFiles, Options, Output, Severity, compile, limits};
use vouch_ir::{
    AsmPiece, Constraint, Definition, Extension, Linkage, Module, Op, Operand, StackOp, Type,
};

fn run(source: &str, options: &Options) -> Output<Module> {
    compile("main.c", source.as_bytes(), options, &MemoryFiles(&[]))
}

#[track_caller]
fn accepted_with(source: &str, options: &Options) -> Module {
    let output = run(source, options);
    assert_eq!(output.render_diagnostics(false), "");
    let module = output.result.unwrap();
    vouch_ir::verify::module(&module).unwrap();
    module
}

#[track_caller]
fn accepted(source: &str) -> Module {
    accepted_with(source, &Options::default())
}

fn ops(source: &str) -> Vec<Op> {
    accepted(source)
        .functions
        .last()
        .unwrap()
        .insts()
        .map(|inst| inst.op)
        .collect()
}

fn symbols(module: &Module) -> Vec<&str> {
    module
        .globals
        .symbols
        .values()
        .map(|global| global.name.as_str())
        .collect()
}

/// Each line is a program, `=>`, and part of the one diagnostic that it must draw.
fn check_table(table: &str, severity: Severity) {
    let mut failures = String::new();
    for (source, expected) in table.lines().map(|line| line.split_once(" => ").unwrap()) {
        let output = run(source, &Options::default());
        if !matches!(&output.diagnostics[..], [only] if only.severity == severity && only.message.contains(expected))
        {
            failures += &format!(
                "{source}\nexpected: {expected}\n{}\n",
                output.render_diagnostics(false)
            );
        }
        output
            .result
            .inspect(|module| vouch_ir::verify::module(module).unwrap());
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn invalid_programs_draw_one_error() {
    check_table(include_str!("tests/errors.txt"), Severity::Error);
}

#[test]
fn what_gcc_tolerates_draws_one_warning() {
    check_table(include_str!("tests/warnings.txt"), Severity::Warning);
}

#[test]
fn reports_independent_errors_in_one_run() {
    let output = run(
        "int f(void) { a; a;\n return b + c; }\nstruct s { void v; } x;\nint y = x.v, z[-1];",
        &Options::default(),
    );
    let lines: Vec<_> = output
        .diagnostics
        .iter()
        .map(|it| it.excerpt.as_ref().unwrap().line)
        .collect();
    assert_eq!(lines, [1, 2, 2, 3, 4]);
}

#[test]
fn keeps_only_what_reachable_code_needs() {
    let source = "void never(void); int puts(const char *); static int idle(void) { return 1; }
        static void dead(void) { never(); } static void live(void) { static int n; n++; }
        int main(void) { if (0) dead(); live(); return 0; puts(\"late\"); }";
    assert_eq!(symbols(&accepted(source)), ["main", "live", "n.1"]);
    let keeping = Options {
        keep_static_functions: true,
        ..Options::default()
    };
    assert_eq!(accepted_with(source, &keeping).functions.len(), 4);
}

#[test]
fn inline_definitions_follow_c99_or_gnu_rules() {
    let linkage = |declarations: &str, gnu89_inline| {
        let source =
            format!("{declarations} int f(void) {{ return 1; }} int g(void) {{ return f(); }}");
        let globals = accepted_with(
            &source,
            &Options {
                gnu89_inline,
                ..Options::default()
            },
        )
        .globals;
        globals.symbols[globals.find("f").unwrap()].linkage
    };
    assert_eq!(linkage("inline", false), Linkage::Inline);
    assert_eq!(linkage("extern inline", false), Linkage::External);
    assert_eq!(linkage("int f(void); inline", false), Linkage::External);
    assert_eq!(linkage("inline", true), Linkage::External);
    assert_eq!(linkage("int f(void); extern inline", true), Linkage::Inline);
}

#[test]
fn data_is_constant_only_without_volatile_parts() {
    let module =
        accepted("const int a[2] = {1}; const struct { volatile int v; } b = {1}; int c = 1;");
    let is_constant = |global: &vouch_ir::Global| matches!(&global.definition, Definition::Data(data) if data.constant);
    assert_eq!(
        module
            .globals
            .symbols
            .values()
            .map(is_constant)
            .collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn makes_no_block_for_nothing() {
    let blocks = |body| {
        accepted(&format!("void g(void); void f(int a, int b) {{ {body} }}")).functions[0]
            .layout
            .len()
    };
    assert_eq!(
        blocks("do { g(); } while (0); if (sizeof a == 4) g(); else for (;;);"),
        1
    );
    assert_eq!(blocks("if (a && !b) g();"), 4);
    assert_eq!(blocks("while (a) { if (b) break; else continue; }"), 4);
}

#[test]
fn undefined_arithmetic_is_left_to_run() {
    let is_strict = |op: &Op| {
        matches!(
            op,
            Op::Binary { strict: true, .. } | Op::Unary { strict: true, .. }
        )
    };
    let strict = |expr| {
        ops(&format!("int f(unsigned u) {{ return {expr}; }}"))
            .iter()
            .any(is_strict)
    };
    assert!(
        [
            "2147483647 + 1",
            "1 / 0",
            "1 << 32",
            "(int)1e10",
            "-(int)u",
            "u % u"
        ]
        .into_iter()
        .all(strict)
    );
    assert!(
        !["60 * 60 * 24", "u * u - u", "1 << 31"]
            .into_iter()
            .any(strict)
    );
}

#[test]
fn a_block_entered_midway_has_no_lifetime_markers() {
    let markers = |body| {
        let ops = ops(&format!("void f(int n) {{ {body} }}"));
        [Op::LifetimeStart, Op::LifetimeEnd]
            .map(|marker| ops.iter().filter(|&&op| op == marker).count())
    };
    assert_eq!(
        markers("int outer = 1; while (n) { int x = n; if (x) break; if (x) return; }"),
        [1, 2]
    );
    assert_eq!(markers("goto in; { int x; in: x = 1; }"), [0, 0]);
    assert_eq!(
        markers("switch (n) { int x; case 1: { int y = x; } }"),
        [1, 1]
    );
}

#[test]
fn a_second_return_from_setjmp_finds_its_block_alive() {
    let ops = ops(
        "int setjmp(void *); int f(void *b) { { int x; if (setjmp(b)) return x = 1; } return 0; }",
    );
    assert!(!ops.contains(&Op::LifetimeEnd));
}

#[test]
fn markers_grow_linearly_with_locals_and_exits() {
    let size = |count| {
        let body: String = (0..count)
            .map(|n| format!("int v{n} = x; if (v{n}) break;"))
            .collect();
        ops(&format!("void f(int x) {{ for (;;) {{ {body} }} }}")).len()
    };
    assert!(size(2000) < 3 * size(1000));
}

#[test]
fn alloca_outlives_a_variable_length_array() {
    let restores = |call| {
        let ops = ops(&format!(
            "void f(int n, void **p) {{ {{ char a[n]; *p = {call}; }} }}"
        ));
        ops.contains(&Op::Stack(StackOp::Restore))
    };
    assert!(restores("a") && !restores("__builtin_alloca(n)"));
}

#[test]
fn assembly_operands_are_renumbered_with_outputs_first() {
    let module = accepted(
        r#"void f(int m, int r) { __asm__("%0 %[r] %z2 %%" : "=m"(m), [r] "+r"(r) : "rI"(5)); }"#,
    );
    let asm = module.functions[0].asms.values().next().unwrap();
    assert_eq!(
        asm.inputs,
        [
            Constraint::Memory,
            Constraint::Tied(0),
            Constraint::Immediate
        ]
    );
    let text = |text: &str| AsmPiece::Text(text.into());
    let [m, r, five] = [(1, None), (0, None), (3, Some('z'))]
        .map(|(index, letter)| AsmPiece::Operand(index, letter));
    assert_eq!(asm.template, [m, text(" "), r, text(" "), five, text(" %")]);
}

#[test]
fn a_weak_reference_is_strong_if_the_name_is_also_used_plainly() {
    let linkage = |uses| {
        let source = format!(
            r#"void g(void); static void w(void) __attribute__((weakref("g"))); void f(void) {{ {uses} }}"#
        );
        let globals = accepted(&source).globals;
        globals.symbols[globals.find("g").unwrap()].linkage
    };
    assert_eq!(
        [linkage("w();"), linkage("w(); g();")],
        [Linkage::Weak, Linkage::External]
    );
}

#[test]
fn bit_fields_leave_their_neighbours_alone() {
    let module = accepted("struct { char a; int b : 20; char c; } s; void f(void) { s.b = 1; }");
    let function = &module.functions[0];
    let store = |inst: &vouch_ir::Inst| match (inst.op, function.args(inst)) {
        (Op::Store(_), &[Operand::Global(_, offset), value]) => {
            Some((offset, function.type_of(value)?))
        }
        _ => None,
    };
    assert_eq!(
        function.insts().filter_map(store).collect::<Vec<_>>(),
        [(1, Type::I16), (3, Type::I8)]
    );
}

#[test]
fn structs_are_flattened_while_registers_last() {
    let source = "struct m { float f; short s; }; typedef double d;
        void f(unsigned a, struct m b, d c, d e, d g, d h, d i, d j, d k, struct m late) {}";
    let module = accepted(source);
    let params: Vec<_> = module.functions[0]
        .signature
        .params
        .iter()
        .map(|it| (it.ty, it.extension))
        .collect();
    assert_eq!(
        params[..3],
        [
            (Type::I32, Extension::Sign),
            (Type::F32, Extension::None),
            (Type::I16, Extension::None)
        ]
    );
    assert_eq!(params[10..], [(Type::I64, Extension::None)]);
}

#[test]
fn memcpy_is_an_opcode_unless_it_is_the_programs_own() {
    let copies = |source: &str, no_builtin| {
        let module = accepted_with(
            source,
            &Options {
                no_builtin,
                ..Options::default()
            },
        );
        module.functions[0]
            .insts()
            .any(|inst| matches!(inst.op, Op::MemCopy { .. }))
    };
    let caller = "void *memcpy(void *, const void *, unsigned long); void f(char *p) { memcpy(p, p + 9, 3); }";
    assert!(copies(caller, false));
    assert!(!copies(caller, true));
    assert!(!copies(
        &format!("{caller} void *memcpy(void *a, const void *b, unsigned long n) {{ return a; }}"),
        false
    ));
}

#[test]
fn the_deepest_programs_fit_the_stack() {
    let chain = limits::TREE_HEIGHT as usize - 10;
    let nesting = limits::NESTING as usize / 4 - 10;
    let bodies = [
        format!("return x{};", " + x".repeat(chain)),
        format!("return x{};", " && x".repeat(chain)),
        format!("return x{};", ", x".repeat(chain)),
        format!(
            "static long big = 2147483647 + 1{}; return big;",
            " + 1".repeat(chain)
        ),
        format!(
            "struct s {{ struct s *next; }} *p = 0; return !p{};",
            "->next".repeat(chain)
        ),
        format!(
            "return {}x{};",
            "({ f(".repeat(nesting),
            "); })".repeat(nesting)
        ),
    ];
    let check = move || {
        bodies
            .iter()
            .for_each(|body| _ = accepted(&format!("int f(int x) {{ {body} }}")))
    };
    std::thread::Builder::new()
        .stack_size(limits::STACK_BYTES)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn typedefs_cannot_make_a_type_too_large_to_walk() {
    let first_error = |count: u32, step: fn(u32) -> String| {
        let source: String = std::iter::once("typedef int t0;".into())
            .chain((0..count).map(step))
            .collect();
        run(&source, &Options::default())
            .diagnostics
            .first()
            .map(|it| it.message.clone())
    };
    let deeper = |level| format!("typedef t{level} *t{};", level + 1);
    assert_eq!(first_error(limits::NESTING, deeper), None);
    assert!(
        first_error(limits::NESTING + 1, deeper)
            .unwrap()
            .contains("nested more than")
    );
    let doubled = |level| format!("typedef void t{}(t{level} *, t{level} *);", level + 1);
    assert_eq!(first_error(10, doubled), None);
    assert!(first_error(60, doubled).unwrap().contains("parts"));
}
