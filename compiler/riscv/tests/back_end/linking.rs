//! What the interpreter cannot judge: the calling convention against gcc's code, the linker and the unwinder.

use crate::{compile, execute, link, run_with};
use std::fmt::Write;

const PRINT_RESULT: &str =
    "#include <stdio.h>\nlong f(long);\nint main(void) { printf(\"%ld\", f(5)); }";

#[test]
fn variadic_arguments_continue_from_the_registers_to_the_stack() {
    let source = "function @sum(i64 %count, ...) -> i64 {
        entry:
          %next: ptr = va_start
          %total: i64 = copy 0
          jump loop
        loop:
          %value: i64 = load %next
          %total = add %total, %value
          %next = ptradd %next, 8
          %count = sub %count, 1
          branch %count, loop, exit
        exit:
          return %total
        }";
    let c = "#include <stdio.h>
        long sum(long, ...);
        int main(void) { printf(\"%ld\", sum(10, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 1000L)); }";
    assert_eq!(run_with(source, c), "1045");
}

#[test]
fn any_name_stays_a_name() {
    let source = r#"file 0 "odd \"name\"\n.c"
        data @zero size 8 align 8 = [0: i64 30]
        data @"x\"; .byte 1\n#" size 8 align 8 constant section "my \"section\"" = [0: @zero]
        alias @"1f" = @zero
        extern data @absent size 8 weak
        function @a0(i64 %x) -> i64 internal {
        entry:
          %p: ptr = load @"x\"; .byte 1\n#" !0:3:1
          %a: i64 = load %p
          %b: i64 = load @"1f"
          %null: i64 = eq @absent, ptr 0
          %a = add %a, %b
          %a = add %a, %null
          return %a
        }
        function @f(i64 %x) -> i64 {
        entry:
          %y: i64 = call @a0(i64 %x)
          return %y
        }"#;
    assert_eq!(run_with(source, PRINT_RESULT), "61");
}

#[test]
fn constructors_run_in_order_of_priority() {
    let step = |name: &str, digit: u32| {
        format!(
            "function @{name}() internal {{\nentry:\n%x: i64 = load @trail\n%x = mul %x, 10\n%x = add %x, {digit}
            store @trail, %x\nreturn\n}}\n"
        )
    };
    let source = "data @trail size 8 align 8 common
        constructor @last\nconstructor @second priority 1000\nconstructor @first priority 200
        function @f(i64 %x) -> i64 {\nentry:\n%x = load @trail\nreturn %x\n}\n";
    let source = [
        source,
        &step("first", 1),
        &step("second", 2),
        &step("last", 3),
    ]
    .concat();
    assert_eq!(run_with(&source, PRINT_RESULT), "123");
}

#[test]
fn a_library_sees_the_symbols_that_the_program_replaces() {
    let source = "pic
        data @replaced size 8 align 8 = [0: i64 1]
        data @own size 16 align 8 thread_local = [8: i64 20]
        extern data @theirs size 8 thread_local
        function @f(i64 %x) -> i64 {
        entry:
          %a: i64 = load @replaced
          %b: i64 = load @own+8
          %c: i64 = load @theirs
          %x = add %x, %a
          %x = add %x, %b
          %x = add %x, %c
          return %x
        }";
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
    let source = "extern function @depth
        function @large(i64 %x) -> i64 {
          slot $buffer size 100000 align 8
        entry:
          branch %x, slow, quick
        quick:
          return 0
        slow:
          %y: i64 = call @depth(ptr $buffer)
          %y = add %y, %x
          return %y
        }
        function @f(i64 %x) -> i64 {
        entry:
          %p: ptr = stack allocate %x
          %y: i64 = call @large(i64 %x)
          %y = sub %y, %x
          return %y
        }";
    let c = "#include <execinfo.h>
        #include <stdio.h>
        long f(long);
        long depth(void *unused) { void *frames[32]; return backtrace(frames, 32); }
        int main(void) { printf(\"%ld\", f(5) - depth(0)); }";
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        &[("ours.s", &compile(source)), ("theirs.c", c)],
        &["-static", "-funwind-tables"],
    );
    assert_eq!(execute(folder.path()), "2");
}

#[test]
fn assembly_gets_its_operands_where_it_asks() {
    let source = r#"function @f(i64 %x) -> i64 {
        entry:
          %a: i64 = asm("li ", 0, ",1; li s1,0; li a0,0; add ", 0, ",", 0, ",", 1) outputs(int) inputs(int) clobbers(s1, a0) %x
          %b: i64 = asm("slli ", 0, ",", 0, ",", 2) outputs(int) inputs(tied 0, immediate) clobbers() %a, i64 4
          %c: i64 = asm("add s2,a3,zero") outputs(s2) inputs(a3) clobbers() %b
          %c = add %c, %a
          %c = add %c, %x
          return %c
        }"#;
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
    let source = "extern function @_setjmp\nextern function @longjmp
        data @env size 1024 align 16
        function @f(i64 %x) -> i64 {
        entry:
          %i: i64 = copy 1
          jump loop
        loop:
          %is_first: i32 = eq %i, 1
          branch %is_first, mark, next
        mark:
          %again: i32 = call @_setjmp(ptr @env) -> i32 sext returns_twice
          branch %again, exit, next
        next:
          %i = add %i, 1
          %more: i32 = slt %i, %x
          branch %more, loop, leave
        leave:
          call @longjmp(ptr @env, i32 sext 1)
          unreachable
        exit:
          return %i
        }";
    assert_eq!(run_with(source, PRINT_RESULT), "1");
}

#[test]
fn a_frame_may_be_larger_than_an_offset_reaches() {
    let source = "extern function @fill
        function @ends(i64 %x) -> i64 {
          slot $low size 3000000 align 8
          slot $high size 3000000 align 8
        entry:
          call @fill(ptr $low, i64 1)
          call @fill(ptr $high, i64 2)
          %first: i8 = load $low
          %last: i8 = load $high+2999999
          %both: i8 = add %first, %last
          %wide: i64 = zext %both
          %sum: i64 = add %wide, %x
          return %sum
        }";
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
