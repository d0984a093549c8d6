//! The instructions that everyday code should come to.

use crate::compile;

/// The mnemonics of the module's code, in order.
fn mnemonics(source: &str) -> String {
    let assembly = compile(source);
    let words = assembly
        .lines()
        .filter_map(|line| line.strip_prefix('\t')?.split('\t').next());
    words
        .filter(|word| !word.starts_with('.'))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_loop_has_no_extension_move_or_jump() {
    let source = "function @count(ptr %p) -> i32 sext {
        entry:
          %n: i32 = copy 0
          jump loop
        loop:
          %next: ptr = ptradd %p, 1
          %byte: i8 = load %p
          %p = copy %next
          %wide: i32 = zext %byte
          %n = add %n, %wide
          %again: i32 = ne %wide, 10
          branch %again, loop, exit
        exit:
          return %n
        }";
    let code = mnemonics(source);
    assert!(
        code.contains("addi lbu addw bne") && !code.contains('j'),
        "{code}"
    );
}

#[test]
fn a_quick_way_out_needs_no_frame() {
    let source = "extern function @g
        function @f(i64 %x) -> i64 {
        entry:
          branch %x, slow, exit
        slow:
          %y: i64 = call @g(i64 %x)
          %x = add %x, %y
          jump exit
        exit:
          return %x
        }";
    let code = mnemonics(source);
    assert!(
        code.starts_with('b') && code.matches("ret").count() == 2,
        "{code}"
    );
}

#[test]
fn a_dense_switch_is_a_table() {
    let cases: String = (0..8).map(|case| format!(", [{case}: b{case}]")).collect();
    let arms: String = (0..8)
        .map(|case| format!("b{case}:\nreturn {case}\n"))
        .collect();
    let code = mnemonics(&format!(
        "function @f(i32 sext %x) -> i64 {{\nentry:\nswitch %x, b0{cases}\n{arms}}}"
    ));
    assert!(code.starts_with("li bltu slli auipc add ld jr"), "{code}");
}

#[test]
fn a_returned_call_is_a_jump_and_needs_no_frame() {
    let source = "extern function @g
        function @f(i64 %x, ptr %h) -> i64 {
        entry:
          branch %x, direct, indirect
        direct:
          %y: i64 = call @g(i64 %x)
          jump exit
        indirect:
          %y = call %h(i64 %x)
          jump exit
        exit:
          return %y
        }";
    let code = mnemonics(source);
    assert!(
        ["beq tail jr", "bne jr tail"].contains(&code.as_str()),
        "{code}"
    );
}

#[test]
fn a_call_that_may_read_the_frame_is_not_a_tail_call() {
    let source = "extern function @g
        function @f() {
          slot $x size 8 align 8
        entry:
          call @g(ptr $x)
          return
        }";
    assert_eq!(mnemonics(source), "addi sd addi call ld addi ret");
}

#[test]
fn each_error_path_builds_its_own_frame() {
    let source = "extern function @fail
        function @f(i64 %x, i64 %y) -> i64 {
        entry:
          branch %x, second, no_x
        second:
          branch %y, exit, no_y
        no_x:
          call @fail()
          unreachable
        no_y:
          call @fail(i64 %x)
          unreachable
        exit:
          return %x
        }";
    let code = mnemonics(source);
    assert!(code.starts_with("beq beq ret addi sd call"), "{code}");
}

#[test]
fn error_paths_share_their_ending() {
    let source = "extern function @fail
        function @f(i64 %x) {
        entry:
          branch %x, one, other
        one:
          call @fail(i64 1, i64 7)
          unreachable
        other:
          call @fail(i64 2, i64 7)
          unreachable
        }";
    let code = mnemonics(source);
    assert_eq!(code.matches("call").count(), 1, "{code}");
}

#[test]
fn work_moves_to_the_side_that_needs_it_but_not_past_a_store() {
    let source = "function @f(ptr %p, i64 %x) -> i64 {
        entry:
          %old: i64 = load %p
          %product: i64 = mul %old, %x
          store %p, %x
          branch %x, wanted, unwanted
        wanted:
          return %product
        unwanted:
          return %x
        }";
    let code = mnemonics(source);
    assert!(
        code.starts_with("ld sd b") && code.contains("mul ret"),
        "{code}"
    );
}

#[test]
fn neither_arm_of_a_loop_jumps_to_its_short_end() {
    let source = "function @f(i64 %x, i64 %n) {
        entry:
          jump loop
        loop:
          %bit: i64 = and %x, 1
          branch %bit, odd, even
        odd:
          %x = mul %x, %n
          jump next
        even:
          %x = lshr %x, 1
          jump next
        next:
          %n = add %n, -1
          branch %n, loop, exit
        exit:
          return
        }";
    let code = mnemonics(source);
    assert!(
        code.contains("mul addi bne") && code.contains("srli addi bne"),
        "{code}"
    );
}

#[test]
fn a_counter_that_is_read_after_its_loop_needs_no_move_in_it() {
    let source = "function @f(ptr %p, i32 sext %i) -> i32 sext {
        entry:
          jump loop
        loop:
          %last: i32 = copy %i
          %i = add %i, 1
          %limit: i32 = load volatile %p
          %again: i32 = slt %i, %limit
          branch %again, loop, exit
        exit:
          return %last
        }";
    assert_eq!(mnemonics(source), "addiw lw blt addiw ret");
}

#[test]
fn a_trailing_pointer_takes_one_move() {
    let source = "function @last(ptr %node) -> ptr {
        entry:
          %previous: ptr = copy 0
          jump test
        test:
          branch %node, step, exit
        step:
          %previous = copy %node
          %node = load %node
          jump test
        exit:
          return %previous
        }";
    let code = mnemonics(source);
    assert!(
        code.contains("mv ld b") && !code.contains("mv mv"),
        "{code}"
    );
}

#[test]
fn a_high_bit_is_tested_by_its_sign() {
    let source = "function @f(i32 sext %x) -> i64 {
        entry:
          %wide: i64 = zext %x
          %bit: i64 = and %wide, 2048
          branch %bit, set, clear
        set:
          return 5
        clear:
          return 7
        }";
    let code = mnemonics(source);
    assert!(
        code.starts_with("slli bge") || code.starts_with("slli blt"),
        "{code}"
    );
}

#[test]
fn an_argument_that_is_still_in_place_is_not_copied_back() {
    let source = "extern function @g
        function @h(ptr %p) {
        entry:
          call @g(ptr %p)
          store %p, i64 0
          call @g(ptr %p)
          store %p, i64 0
          call @g(ptr %p)
          store %p, i64 0
          return
        }";
    let code = mnemonics(source);
    assert!(
        code.contains("sd mv call sd mv call sd mv call sd ld"),
        "{code}"
    );
}

#[test]
fn a_switch_with_an_undefined_default_checks_no_range() {
    let cases: String = (0..8).map(|case| format!(", [{case}: b{case}]")).collect();
    let arms: String = (0..8)
        .map(|case| format!("b{case}:\nreturn {case}\n"))
        .collect();
    let code = mnemonics(&format!(
        "function @f(i64 %x) -> i64 {{\nentry:\nswitch %x, no{cases}\n{arms}no:\nunreachable\n}}"
    ));
    assert!(code.starts_with("slli auipc add ld jr"), "{code}");
}
