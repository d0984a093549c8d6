//! Other cores and the other ABI.

use crate::{Folder, Ran};

const ZB: &str = "-march=rv64gc_zba_zbb_zbs";
pub const SOFT_FLOAT: [&str; 2] = ["-march=rv64imac", "-mabi=lp64"];

/// Joins LP64 objects and their libgcc into one object, marked as LP64D so that glibc can start it. The two ABIs differ
/// only in floats, which must not cross between them.
pub fn link_soft_float_to_glibc(folder: &Folder, objects: &[&str], output: &str) {
    let libgcc = folder.vouchcc(&[&SOFT_FLOAT[..], &["-print-libgcc-file-name"]].concat());
    let args = [&["-r", "-o", "joined.o"], objects, &[libgcc.stdout.trim()]].concat();
    Ran::of(&mut folder.command("riscv64-linux-gnu-ld", &args)).exits(0);
    let mut object = std::fs::read(folder.path().join("joined.o")).unwrap();
    let (e_flags, double_float_abi) = (48, 4);
    object[e_flags] |= double_float_abi;
    std::fs::write(folder.path().join(output), object).unwrap();
}

fn assembly(flags: &[&str], source: &str) -> String {
    let args = [&["cc", "-O2", "-Werror", "-S", "-o", "-", "a.c"], flags].concat();
    Folder::with(&[("a.c", source)])
        .vouch(&args)
        .exits(0)
        .stdout
}

#[test]
fn bit_manipulation_is_found_in_plain_c() {
    for (mnemonic, result) in [
        ("sh3add", "p[a]"),
        ("sh3add.uw", "p[(unsigned)a]"),
        ("andn", "a & ~b"),
        ("rori", "a >> 7 | a << 57"),
        ("rol", "a << (b & 63) | a >> (-b & 63)"),
        ("minu", "a < b ? a : b"),
        ("max", "(long)a > (long)b ? a : b"),
        ("cpop", "__builtin_popcountl(a)"),
        ("ctz", "__builtin_ctzl(a)"),
        ("clzw", "__builtin_clz(a)"),
        (
            "rev8",
            "(a & 255) << 24 | (a & 0xff00) << 8 | (a >> 8 & 0xff00) | (a >> 24 & 255)",
        ),
        ("sext.b", "(signed char)a"),
        ("bset", "a | 1ul << b"),
        ("bext", "a >> b & 1"),
    ] {
        let source =
            format!("typedef unsigned long U;\nU f(U a, U b, U *p) {{ return {result}; }}\n");
        let line = format!("\t{mnemonic}\t");
        let found = assembly(&[ZB], &source);
        assert!(found.contains(&line), "{result}:\n{found}");
        assert!(!assembly(&[], &source).contains(&line), "{result}");
    }
}

#[test]
fn the_macros_say_what_the_target_has() {
    for (flags, defined, undefined) in [
        (&[ZB][..], "__riscv_zbs", "__riscv_zbc"),
        (&["-march=rva22u64"], "__riscv_zbb", "__riscv_v"),
        (&["-mcpu=sifive-u74"], "__riscv_compressed", "__riscv_zbs"),
        (&["-march=rv64g"], "__riscv_flen", "__riscv_compressed"),
        (
            &["-mabi=lp64"],
            "__riscv_float_abi_soft",
            "__riscv_float_abi_double",
        ),
        (&SOFT_FLOAT, "__riscv_float_abi_soft", "__riscv_flen"),
    ] {
        let source =
            format!("#if !defined {defined} || defined {undefined}\n#error\n#endif\nint x;\n");
        assert!(assembly(flags, &source).contains("x:"));
    }
}

#[test]
fn another_extension_reaches_inline_assembly() {
    let source = "long f(long a) { __asm__(\"clmul %0,%0,%0\" : \"+r\"(a)); return a; }\n";
    let folder = Folder::with(&[("a.c", source)]);
    folder
        .vouch(&["cc", "-march=rv64gc_zbc", "-c", "a.c"])
        .exits(0);
    folder
        .vouch(&["cc", "-c", "a.c"])
        .exits(2)
        .complains("clmul");
}

#[test]
fn a_core_without_floats_calls_libgcc() {
    let found = assembly(&SOFT_FLOAT, "float f(double a, int b) { return a * b; }\n");
    for routine in ["__floatsidf", "__muldf3", "__truncdfsf2"] {
        assert!(found.contains(routine), "{found}");
    }
    let folder = Folder::with(&[("a.c", "")]);
    folder
        .vouchcc(&["-march=rv64imac", "-mabi=lp64d", "-c", "a.c"])
        .exits(1)
        .complains("lp64");
}

#[test]
fn freestanding_code_has_unwind_tables_only_when_asked() {
    let has_tables = |flags| !assembly(flags, "void f(void) {}\n").contains(".cfi_sections");
    assert!(has_tables(&[]) && !has_tables(&["-ffreestanding"]));
    assert!(has_tables(&[
        "-fasynchronous-unwind-tables",
        "-ffreestanding"
    ]));
}
