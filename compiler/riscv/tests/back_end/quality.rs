//! The instructions that everyday code should come to.

use crate::compile;

/// The mnemonics of the module's code, in order.
fn mnemonics(source: &str) -> String {
    let assembly = compile(source);
    let words = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split('\t').next());
    words.filter(|word| !word.starts_with('.')).collect::<Vec<_>>().join(" ")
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
    assert!(code.contains("addi lbu addw bne") && !code.contains('j'), "{code}");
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
    assert!(code.starts_with('b') && code.matches("ret").count() == 2, "{code}");
}

#[test]
fn a_dense_switch_is_a_table() {
    let cases: String = (0..8).map(|case| format!(", [{case}: b{case}]")).collect();
    let arms: String = (0..8).map(|case| format!("b{case}:\nreturn {case}\n")).collect();
    let code = mnemonics(&format!("function @f(i32 sext %x) -> i64 {{\nentry:\nswitch %x, b0{cases}\n{arms}}}"));
    assert!(code.starts_with("li bltu lla slli add lw add jr"), "{code}");
}
