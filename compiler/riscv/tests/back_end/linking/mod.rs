//! What the interpreter cannot judge: the calling convention against gcc's code, the linker and the unwinder.

use crate::{compile, encode, execute, link, run_with};
use std::fmt::Write;

const PRINT_RESULT: &str =
    "#include <stdio.h>\nlong f(long);\nint main(void) { printf(\"%ld\", f(5)); }";

#[test]
fn variadic_arguments_continue_from_the_registers_to_the_stack() {
    let source = include_str!("variadic.vir");
    let c = "#include <stdio.h>
        long sum(long, ...);
        int main(void) { printf(\"%ld\", sum(10, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 1000L)); }";
    assert_eq!(run_with(source, c), "1045");
}

#[test]
fn any_name_stays_a_name() {
    let source = include_str!("odd_names.vir");
    assert_eq!(run_with(source, PRINT_RESULT), "61");
}

#[test]
fn constructors_run_in_order_of_priority() {
    let source = include_str!("constructors.vir");
    assert_eq!(run_with(source, PRINT_RESULT), "123");
}

#[test]
fn a_library_sees_the_symbols_that_the_program_replaces() {
    let source = include_str!("library.vir");
    let c = format!("long replaced = 300; _Thread_local long theirs = 4000;\n{PRINT_RESULT}");
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        &[("ours.s", &compile(source))],
        &["-shared", "-o", "ours.so"],
    );
    link(folder.path(), &[("theirs.c", &c)], &["./ours.so"]);
    assert_eq!(execute(folder.path()), "4325");
}

#[test]
fn the_unwinder_passes_through_large_and_dynamic_frames() {
    let source = include_str!("unwinding.vir");
    let c = "#include <execinfo.h>
        #include <stdio.h>
        long f(long);
        long depth(void *unused) { void *frames[32]; return backtrace(frames, 32); }
        int main(void) { printf(\"%ld\", f(5) - depth(0)); }";
    let folder = tempfile::tempdir().unwrap();
    encode(folder.path(), source);
    std::fs::write(folder.path().join("ours.s"), compile(source)).unwrap();
    for ours in ["ours.o", "ours.s"] {
        link(
            folder.path(),
            &[("theirs.c", c)],
            &[ours, "-static", "-funwind-tables"],
        );
        assert_eq!(execute(folder.path()), "2", "{ours}");
    }
}

#[test]
fn assembly_gets_its_operands_where_it_asks() {
    let source = include_str!("inline_assembly.vir");
    assert_eq!(run_with(source, PRINT_RESULT), "107");
}

#[test]
fn jumps_reach_beyond_a_mebibyte() {
    let mut source = String::from(
        "data @g size 8 align 8\nfunction @f(i64 %x) -> i64 {\nentry:\njump loop\nloop:\n",
    );
    (0..70_000)
        .for_each(|_| writeln!(source, "%old: i64 = atomic load i64 @g\nfence\nfence").unwrap());
    source += "%x = sub %x, 1\nbranch %x, loop, exit\nexit:\nreturn 7\n}";
    assert_eq!(run_with(&source, PRINT_RESULT), "7");
}

/// Enough words lie between `sp` and the spills that a cycle among them needs both spare registers.
#[test]
fn hundreds_of_spilled_values_rotate() {
    const COUNT: usize = 600;
    let mut source = String::from("function @f(i64 %x) -> i64 {\nentry:\n");
    (0..COUNT).for_each(|index| writeln!(source, "%v{index}: i64 = add %x, {index}").unwrap());
    source += "jump loop\nloop:\n%first: i64 = copy %v0\n";
    (1..COUNT).for_each(|index| writeln!(source, "%v{} = copy %v{index}", index - 1).unwrap());
    writeln!(
        source,
        "%v{} = copy %first\n%x = sub %x, 1\nbranch %x, loop, exit\nexit:",
        COUNT - 1
    )
    .unwrap();
    (0..COUNT)
        .for_each(|index| writeln!(source, "%x = mul %x, 3\n%x = add %x, %v{index}").unwrap());
    let expected = (0..COUNT).fold(0i64, |sum, index| {
        sum.wrapping_mul(3)
            .wrapping_add(5 + ((index + 5) % COUNT) as i64)
    });
    assert_eq!(
        run_with(&(source + "return %x\n}"), PRINT_RESULT),
        expected.to_string()
    );
}

#[test]
fn a_second_return_sees_the_values_of_the_first() {
    let source = include_str!("second_return.vir");
    assert_eq!(run_with(source, PRINT_RESULT), "1");
}

#[test]
fn a_frame_may_be_larger_than_an_offset_reaches() {
    let source = include_str!("huge_frame.vir");
    let c = "#include <stdio.h>\n#include <string.h>\nlong ends(long);
        void fill(char *p, long byte) { memset(p, byte, 3000000); }
        int main(void) { printf(\"%ld\", ends(40)); }";
    assert_eq!(run_with(source, c), "43");
}

#[test]
fn what_no_object_file_could_hold_is_refused() {
    let excess = |source: &str| {
        vouch_riscv::target::limits::check(&crate::parse(source))
            .err()
            .unwrap_or_default()
    };
    assert_eq!(excess("data @zeros size 68719476736 align 8"), "");
    assert!(excess("data @x size 68719476736 align 8 = [0: i8 1]").contains("'x'"));
    assert!(excess("data @x size 68719476736 align 8 constant").contains("'x'"));
    let slots =
        "slot $a size 9223372036854775807 align 8\nslot $b size 9223372036854775807 align 8";
    assert!(excess(&format!("function @f() {{\n{slots}\nentry:\nreturn\n}}")).contains("'f'"));
}
