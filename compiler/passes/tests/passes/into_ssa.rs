use crate::{check, check_unchanged, parse};
use vouch_ir::cfg::Cfg;
use vouch_ir::text::var_label;
use vouch_passes::analysis::{DefUse, Liveness, UseDef};
use vouch_passes::ssa::{phi_insert, promote, rename};

#[test]
fn promote_writes_zero_only_where_a_read_can_see_it() {
    check(
        &[promote::run],
        "(i32 %c) -> i32 ssa",
        "slot $a size 4 align 4 | slot $b size 4 align 4 | slot $q size 16 align 16
         entry: | lifetime_start $a | lifetime_start $b | store $b, %c | branch %c, set, done
         set: | store $a, i32 1 | %wide: f128 = load $q | jump done
         done: | %r: i32 = load $a | lifetime_end $a | lifetime_start $b | %s: i32 = load $b | return %r",
        "entry: | %q: f128 = joinf128 0, 0 | %a: i32 = copy 0 | %b: i32 = copy %c | branch %c, set, done
         set: | %a: i32 = copy 1 | %wide: f128 = copy %q | jump done
         done: | %r: i32 = copy %a | %b: i32 = copy 0 | %s: i32 = copy %b | return %r",
    );
}

#[test]
fn promote_leaves_what_must_stay_in_memory() {
    for reason in [
        "call @g(ptr $s)",
        "store $s, $s",
        "store volatile $s, i64 1",
        "store $s, i32 1",
        "store $s+8, i64 1",
        "store $s, f64 1.0",
        "call @g() returns_twice",
    ] {
        let body =
            format!("slot $s size 8 align 8 | entry: | {reason} | %v: i64 = load $s | return");
        check_unchanged(promote::run, "()", &body);
    }
}

#[test]
fn phis_go_only_where_the_variable_is_live() {
    check(
        &[phi_insert::run],
        "(i8 %n) -> i8",
        "entry: | %t: i8 = copy 0 | jump head
         head: | branch %n, arm, join
         arm: | %t: i8 = copy 1 | %n: i8 = sub %n, %t | jump join
         join: | branch %n, head, done
         done: | return %n",
        "entry: | %t: i8 = copy 0 | jump head
         head: | %n: i8 = phi [entry: %n], [join: %n] | branch %n, arm, join
         arm: | %t: i8 = copy 1 | %n: i8 = sub %n, %t | jump join
         join: | %n: i8 = phi [head: %n], [arm: %n] | branch %n, head, done
         done: | return %n",
    );
}

#[test]
fn rename_copes_with_written_phis_and_unreachable_code() {
    check(
        &[phi_insert::run, rename::run],
        "(i8 %c) -> i8",
        "entry: | %x: i8 = copy 1 | jump loop
         loop: | %y: i8 = phi [entry: 0], [loop: %x], [lost: %x] | %x: i8 = add %x, %y | branch %c, loop, done
         lost: | %x: i8 = copy 9 | jump loop
         done: | return %x",
        "entry: | %x.67: i8 = copy 1 | jump loop
         loop: | %x.68: i8 = phi [entry: %x.67], [loop: %x.69], [lost: %x.70]
           %y: i8 = phi [entry: 0], [loop: %x.69], [lost: %x.70] | %x.69: i8 = add %x.68, %y | branch %c, loop, done
         lost: | %x.70: i8 = copy 9 | jump loop
         done: | return %x.69",
    );
}

#[test]
fn a_phi_reads_at_the_end_of_its_predecessor() {
    let body = "entry: | jump loop
        loop: | %i: i8 = phi [entry: %from], [loop: %next] | %next: i8 = add %i, %step | branch %next, loop, done
        done: | return %i";
    let module = parse("(i8 %from, i8 %step) -> i8 ssa", body);
    let function = &module.functions[0];
    let head = function.layout[1];
    let names = |vars: &[_]| vars.iter().map(|&var| var_label(function, var)).collect();
    let liveness = Liveness::new(function, &Cfg::new(function));
    let live: [Vec<String>; 2] = [liveness.live_in(head), liveness.live_out(head)].map(names);
    assert_eq!(live, [vec!["%step"], vec!["%step", "%i", "%next"]]);

    let next = function.results(&function.blocks[head].insts[1])[0];
    let reads: Vec<_> = DefUse::new(function)
        .uses(next)
        .iter()
        .map(|read| (read.site.index, read.position))
        .collect();
    assert_eq!(reads, [(0, 3), (2, 0)]);
    assert_eq!(UseDef::new(function).definitions(next)[0].index, 1);
}
