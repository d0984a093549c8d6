//! The object files: that the proof reaches their bytes, whoever assembled them, and that linkers take them.

use crate::{CORPUS, Folder, Ran, VOUCH, VOUCHCC};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

const PROGRAM: &str = r#"
unsigned char table[4] = {'w', 'x', 'y', 'z'};
_Atomic int flag;
__thread int own;
extern __attribute__((weak)) int absent;
__attribute__((visibility("hidden"), aligned(16))) long below(unsigned long a, unsigned long b) { return a < b; }
int acquire(void) { return flag; }
int swap(int x) { return __atomic_exchange_n(&flag, x, __ATOMIC_SEQ_CST); }
double scale(double x) { return x * 1.5; }
int *places(int which) { return which ? &own : &absent; }
int choose(int x) {
    switch (x) { case 0: return acquire(); case 1: return swap(2); case 2: return table[2]; case 3: return own;
                 case 4: return own = 7; case 5: return flag = 9; }
    return 0;
}
__attribute__((constructor)) static void start(void) { own = 1; }
"#;

fn build_with_edit(source: &str, edit: &str, flags: &[&str]) -> Ran {
    let folder = Folder::with(&[("a.c", source)]).with_lying_assembler(edit);
    let args = [
        &["cc", "-O2", "-fno-integrated-as", "a.c", "-o", "out"],
        flags,
    ]
    .concat();
    let ran = Ran::of(&mut folder.with_stand_ins(VOUCH, &args));
    assert_eq!(folder.has("out"), ran.status == Some(0), "{edit}");
    ran
}

#[test]
fn an_assembler_that_lies_is_caught() {
    build_with_edit(PROGRAM, "", &["-c"]).exits(0);
    for (edit, status, message) in [
        (r"s/\tsltu\t/\tslt\t/", 1, "refuted: encode on below"),
        (r"/\tfence\tr,rw/d", 3, "unknown: encode on acquire"),
        (
            "s/amoswap.w.aqrl/amoswap.w.aq/",
            3,
            "unknown: encode on swap",
        ),
        ("s/wxyz/wxYz/", 1, "a read of byte 2 of table"),
        (
            "s/4609434218613702656/4609434218613702657/",
            1,
            "refuted: encode on scale",
        ),
        ("s/table+2/table+3/", 1, "refuted: encode on choose"),
        (
            r"/^.LT/{n;N;s/\(.*\)\n\(.*\)/\2\n\1/}",
            1,
            "it leads to another block",
        ),
        (
            "s/^swap:/again: swap:/\n$a .section .eh_frame,\"a\"; .reloc ., R_RISCV_32_PCREL, again; .4byte 0",
            3,
            "a function has two entries",
        ),
        ("/norelax/d", 3, "the linker may delete an `auipc`"),
        (r"/\.hidden/d", 3, "the wrong visibility"),
        (r"/\.weak/d", 3, "the wrong binding"),
        (r"/\.balign\t16/d", 3, "it is not aligned"),
        (
            r"s/\.init_array/.fini_array/",
            3,
            "does not list the right functions",
        ),
        (
            r#"s/".sdata","aw"/".rodata","a"/"#,
            3,
            "is not where it belongs",
        ),
        (
            r#"$a .section .init_array.00101,"aw"; .8byte acquire"#,
            3,
            "the module lacks",
        ),
        (
            "$a .globl printf; .set printf, choose",
            3,
            "a symbol printf that the module lacks",
        ),
        (
            r#"$a .section .ctors,""; .8byte acquire"#,
            3,
            "in its section .ctors",
        ),
        (r#"s/".sbss"/".bss.rel.ro"/"#, 3, "is not where it belongs"),
        (
            r#"$a .section .debug_x,"MS",@0x6fff4c04,1; .asciz "library.a""#,
            3,
            "in its section .debug_x",
        ),
        (
            r"s/^swap:/swap: .reloc ., R_RISCV_NONE; .reloc ., R_RISCV_RELAX;/",
            3,
            "a mark for relaxation follows no relocation",
        ),
        ("/GNU-stack/d", 3, "an executable stack"),
    ] {
        build_with_edit(PROGRAM, edit, &["-c"])
            .exits(status)
            .complains(message);
    }
}

#[test]
fn the_text_of_a_proved_build_is_checked_through_the_assembler() {
    build_with_edit(PROGRAM, "", &["-S"]).exits(0);
    build_with_edit(PROGRAM, r"s/\tsltu\t/\tslt\t/", &["-S"]).exits(1);
}

#[test]
fn only_the_users_own_instructions_are_opaque() {
    let source = r#"asm(".globl helper; helper: ret");
        long f(long x, long y) { asm volatile("xori %0,%0,5; call helper" : "+r"(x) :: "ra"); asm volatile(" # none"); return x - y; }"#;
    build_with_edit(source, "s/xori/ori/", &["-c"]).exits(0);
    build_with_edit(source, r"s/\tsub\t/\tadd\t/", &["-c"]).exits(1);
}

#[test]
fn a_waiver_or_a_word_in_assembly_text_hides_no_other_lie() {
    let extra = "/\\tfence\\tr,rw/d\n$a .section .init_array.00101,\"aw\"; .8byte swap";
    build_with_edit(PROGRAM, extra, &["-c", "--allow-unknown=acquire"]).exits(3);
    let source = r#"void exit(int); int add(int x) { asm volatile("add %0,%0,%0 # then exit" : "+r"(x)); exit(x); }"#;
    build_with_edit(source, "s/exit@plt/abort@plt/", &["-c"]).exits(3);
    build_with_edit(source, r"s/\.globl\tadd/.weak\tadd/", &["-c"]).exits(3);
    let source = r#"__attribute__((section("list"))) int first = 1, second = 2;"#;
    let apart = r#"s/^first:/.section list,"aw",@progbits,unique,1; .balign 4; first:/"#;
    build_with_edit(source, apart, &["-c"])
        .exits(3)
        .complains("only a part of the data");
}

#[test]
fn a_waived_function_does_not_rewrite_its_neighbour() {
    let source = "int f(void) { return 1; } int g(void) { return 2; }";
    let edit = r"/\.size\tf,/s/^/.reloc .-2, R_RISCV_32, 0x45258082; /";
    build_with_edit(source, edit, &["-c", "--allow-unknown=f"])
        .exits(3)
        .complains("reaches out of a definition");
}

#[test]
fn alignment_counts_only_where_both_linkers_keep_it() {
    let edit = "s/^buffer:/.reloc ., R_RISCV_ALIGN, 62; .zero 62; buffer:/";
    build_with_edit("_Alignas(64) char buffer[64] = {1};", edit, &["-c"])
        .exits(3)
        .complains("it is not aligned");

    let source = "void a(void) {} __attribute__((aligned(16))) void b(void) {} __attribute__((aligned(16))) void c(void) {}";
    let folder = Folder::with(&[("a.c", source)]);
    folder.vouchcc(&["-O2", "-c", "a.c"]).exits(0);
    let path = folder.path().join("a.o");
    let mut object = std::fs::read(&path).unwrap();
    // The type and the addend of an R_RISCV_ALIGN.
    let entry = [43u64, 14].map(u64::to_le_bytes).concat();
    let first = object.windows(16).position(|it| it == entry).unwrap() - 8;
    object[first..first + 48].rotate_left(24);
    std::fs::write(path, object).unwrap();
    folder.script(
        "bin/riscv64-linux-gnu-as",
        r#"while [ "$1" != -o ]; do shift; done; cp a.o "$2""#,
    );
    let args = ["cc", "-O2", "-fno-integrated-as", "-c", "a.c", "-o", "b.o"];
    Ran::of(&mut folder.with_stand_ins(VOUCH, &args))
        .exits(3)
        .complains("out of order");
}

#[test]
fn a_plain_variable_in_a_section_that_the_linker_keeps_is_not_proved() {
    for (section, status) in [
        (".tdata", 3),
        (".tbss.x", 3),
        (".eh_frame", 3),
        (".mine", 0),
    ] {
        let source = format!(r#"__attribute__((section("{section}"))) int x;"#);
        let folder = Folder::with(&[("a.c", &source)]);
        folder.vouch(&["cc", "-c", "a.c"]).exits(status);
    }
}

#[test]
fn an_alias_of_a_common_symbol_in_ir_text_is_refused() {
    let text = "vouch_ir 1\ndata @a size 4 align 4 common\nalias @b = @a\n";
    Folder::with(&[("a.vir", text)])
        .vouchcc(&["-c", "a.vir"])
        .exits(1)
        .complains("'b' is an alias of a common symbol");
}

#[test]
fn assembly_text_as_projects_write_it_is_no_obstacle() {
    for (flags, source) in [
        (
            "-S",
            r#"void f(void) { asm volatile("\n->OFFSET %0 b" :: "i"(8)); }"#,
        ),
        (
            "-c",
            r#"int f(void) { return 1; } asm(".symver f, f@@@V1");"#,
        ),
        (
            "-c",
            r#"int f1(void) { return 1; } asm(".symver f1, f@V1, remove");"#,
        ),
        (
            "-c",
            r#"int g(void); asm(".symver g, g@V1"); int f(void) { return g(); }"#,
        ),
        (
            "-c",
            r#"int g(void); asm("g = own_g"); int f(void) { return g(); }"#,
        ),
        (
            "-c",
            r#"int g(void); int f(void) { asm(".weak %0" :: "i"(g)); return g(); }"#,
        ),
        (
            "-c",
            r#"int g(void); int f(void) { asm(".reloc ., R_RISCV_NONE, keep"); return g(); }"#,
        ),
        (
            "-c",
            r#"asm(".option norvc"); void g(void); void e(void) { g(); } __attribute__((aligned(16))) void f(void) {}"#,
        ),
        (
            "-c -march=rv64g",
            r#"void g(void); void e(void) { asm(".option push; .option rvc; nop; .option pop"); g(); } void f(void) {}"#,
        ),
        (
            "-c",
            r#"const long k __attribute__((section(".text"))) = 5; long f(void) { return k; }"#,
        ),
        ("-c -fdata-sections", r#"long x[4] asm("rel.ro");"#),
    ] {
        build_with_edit(source, "", &Vec::from_iter(flags.split(' '))).exits(0);
    }
}

#[test]
fn the_assembler_runs_only_where_it_is_needed() {
    let folder = Folder::with(&[
        ("plain.c", PROGRAM),
        (
            "barrier.c",
            r#"void f(void) { asm volatile("" ::: "memory"); }"#,
        ),
        ("text.c", r#"void f(void) { asm volatile("nop"); }"#),
    ]);
    folder.script("bin/riscv64-linux-gnu-as", "exit 1");
    for (flags, status) in [
        (
            "plain.c -g -mno-relax -march=rv64gc_zba -fdebug-prefix-map=a=b",
            0,
        ),
        ("barrier.c", 0),
        ("text.c", 1),
        ("plain.c -fno-integrated-as", 1),
        ("plain.c -fno-integrated-as -fintegrated-as", 0),
        ("plain.c -Wa,--fatal-warnings", 1),
        ("plain.c -march=rv64gcv", 0),
    ] {
        let args = Vec::from_iter(flags.split(' ').chain(["-c"]));
        Ran::of(&mut folder.with_stand_ins(VOUCHCC, &args)).exits(status);
    }
    let validate = &mut folder.with_stand_ins(VOUCH, &["validate", "text.c"]);
    Ran::of(validate)
        .exits(3)
        .prints("there is no object to check")
        .prints("0 of 1 function");
}

/// Functions whose branches and jumps pass over so many instructions of 4 bytes, forwards and backwards.
fn spans(counts: impl Iterator<Item = usize>) -> String {
    let function = |count: usize| {
        let body = "  a2 = xor a2, 99\n".repeat(count);
        format!(
            "function @f{count}(i64 a0, i64 a1, i64 a2) -> i64 framed {{\n  frame size 0 outgoing 0\n\
             entry:\n  beq a0, 0, last, second\nsecond:\n  blt a0, a1, last, third\nthird:\n  jump last\n\
             body:\n{body}  jump last\nlast:\n  bne a1, 0, body, again\nagain:\n  bltu a1, a2, body, back\n\
             back:\n  beq a2, 0, done, more\nmore:\n  jump body\ndone:\n  return a0\n}}\n"
        )
    };
    format!("vouch_ir 1\n{}", counts.map(function).collect::<String>())
}

#[test]
fn a_branch_reaches_its_target_at_the_edge_of_each_form() {
    let near = spans(
        [64, 512, 1024]
            .into_iter()
            .flat_map(|edge| edge - 8..edge + 2),
    );
    let folder = Folder::with(&[
        ("near.vir", &near),
        ("far.vir", &spans([262_141].into_iter())),
    ]);
    for flag in [
        "-fintegrated-as",
        "-fno-integrated-as",
        "-march=rv64g",
        "-mno-relax",
    ] {
        let args = [
            "validate",
            "-O0",
            "-fno-layout",
            "--pass=encode",
            flag,
            "near.vir",
            "far.vir",
        ];
        folder.vouch(&args).exits(0).prints("31 of 31 functions");
    }
}

#[test]
fn no_damage_to_an_object_is_proved_where_it_changes_behaviour() {
    let programs = format!("{CORPUS}/examples");
    let args = [
        "corrupt",
        "--json",
        "--pass=encode",
        "--seeds=0..400",
        &programs,
    ];
    let report = Folder::with(&[]).vouch(&args).exits(0).json();
    let total = |key: &str| report["total"][key].as_u64().unwrap();
    assert_eq!([total("trials"), total("proved_and_told_apart")], [400, 0]);
    assert!(total("told_apart") > 50 && total("proved") > 0, "{report}");
    assert_eq!(report["kinds"].as_object().unwrap().len(), 14);
}

/// The bytes of the linked file's code.
fn code_size(folder: &Folder, file: &str) -> u64 {
    let sizes = Ran::of(&mut folder.command("riscv64-linux-gnu-size", &["-A", file])).exits(0);
    let line = sizes.stdout.lines().find(|line| line.starts_with(".text "));
    line.unwrap()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap()
}

/// Links the program in three ways with each linker. It must print what it should, have no more code
/// than through `as`, and be found proved by `vouch inspect`.
fn check_links(program: &Path) {
    let source = std::fs::read_to_string(program).unwrap();
    let first = source.lines().next().unwrap();
    let flags = first
        .strip_prefix("/* flags:")
        .map_or("", |rest| rest.trim_end_matches("*/"));
    let flags = Vec::from_iter(flags.split_whitespace());
    let expected = std::fs::read_to_string(program.with_extension("expected")).unwrap();
    let (gnu, lld) = (Folder::with(&[]), Folder::with(&[]));
    lld.script("bin/riscv64-linux-gnu-ld", r#"exec ld.lld-19 "$@""#);
    let program = program.to_str().unwrap();
    for (model, ways) in [("-fPIE", &["-static", "-pie"][..]), ("-fPIC", &["-shared"])] {
        let objects = ["ours.o", "theirs.o"].map(|name| format!("{}/{name}", gnu.path().display()));
        let compile = [&["-O2", "-w", "-c", program, model], &flags[..], &["-o"]].concat();
        gnu.vouch(&[&["cc"], &compile[..], &[&objects[0]]].concat())
            .exits(0);
        gnu.vouchcc(&[&compile[..], &[&objects[1], "-fno-integrated-as"]].concat())
            .exits(0);
        let recorded = gnu.vouch(&["inspect", "--json", &objects[0]]).json();
        for (folder, way) in ways.iter().flat_map(|&way| [(&gnu, way), (&lld, way)]) {
            let link = |args: &[&str]| Ran::of(&mut folder.with_stand_ins(VOUCHCC, args)).exits(0);
            link(&[way, &objects[0], "-lm", "-latomic", "-o", "ours"]);
            link(&[way, &objects[1], "-lm", "-latomic", "-o", "theirs"]);
            assert!(
                code_size(folder, "ours") <= code_size(folder, "theirs"),
                "{program} {way}"
            );
            let inspected = folder.vouch(&["inspect", "--json", "ours"]).json();
            let proved = "functions_proved";
            assert_eq!(inspected[proved], recorded[proved], "{program} {way}");
            if way == "-shared" {
                link(&["./ours", "-lm", "-latomic", "-o", "a.out"]);
            }
            let ran = folder.qemu(if way == "-shared" { "a.out" } else { "ours" });
            assert_eq!(ran.stdout, expected, "{program} {way}");
        }
    }
}

fn programs_in(folders: &[&str]) -> Vec<PathBuf> {
    let folders = Vec::from_iter(folders.iter().map(|name| Path::new(CORPUS).join(name)));
    let mut programs = vouch_diff::programs_in(&folders).unwrap();
    programs.retain(|it| it.extension().unwrap() == "c" && it.with_extension("expected").exists());
    // These have flags that fix the way in which they are linked.
    let is_bound = |text: &str| {
        ["-fno-pie", "-static", "local-exec", "gc-sections"]
            .iter()
            .any(|flag| text.contains(flag))
    };
    programs.retain(|it| !is_bound(&String::from_utf8_lossy(&std::fs::read(it).unwrap())));
    programs
}

#[test]
fn a_program_with_every_kind_of_relocation_links_in_every_way() {
    let main = r#"int printf(const char *, ...);
        int main(void) { printf("%d %d %g %d\n", choose(2), choose(3), scale(2), !places(0)); }"#;
    let folder = Folder::with(&[
        ("a.c", &format!("{PROGRAM}{main}")),
        ("a.expected", "121 1 3 1\n"),
    ]);
    check_links(&folder.path().join("a.c"));
}

#[test]
fn a_partial_link_keeps_the_unwind_tables_whole() {
    let main = r#"int backtrace(void **, int), printf(const char *, ...), a(int);
        static int depth(void) { void *frames[20]; return backtrace(frames, 20); }
        int c(int x) { return depth(); }
        int main(void) { printf("%d\n", (a(0) - 1) / 3 - depth()); }"#;
    let folder = Folder::with(&[
        ("a.c", "int b(int); int a(int x) { return b(x) + 1; }"),
        ("b.c", "int c(int); int b(int x) { return c(x) * 3 + x; }"),
        ("c.c", main),
    ]);
    folder.vouch(&["cc", "-O2", "-c", "a.c", "b.c"]).exits(0);
    folder.vouch(&["cc", "-O0", "-c", "c.c"]).exits(0);
    folder
        .vouchcc(&["-r", "a.o", "b.o", "c.o", "-o", "all.o"])
        .exits(0);
    let linked = folder.vouchcc(&["-static", "all.o"]).exits(0);
    assert_eq!(linked.stderr, "");
    assert_eq!(folder.qemu("a.out").stdout, "3\n");
}

#[test]
#[ignore = "it takes minutes"]
fn the_corpus_links_in_every_way() {
    let folders = [
        "bench",
        "workloads",
        "examples",
        "conformance",
        "faults",
        "run",
    ];
    let mut programs = programs_in(&folders);
    // Each failure is printed as it comes, and the rest still run.
    let fails = |program: &&PathBuf| std::panic::catch_unwind(|| check_links(program)).is_err();
    programs = programs.par_iter().filter(fails).cloned().collect();
    assert!(programs.is_empty(), "{programs:#?}");
}
