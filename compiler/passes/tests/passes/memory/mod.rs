//! Passes that remove and move accesses to memory.

mod random;
mod version;

use crate::{Pass, apply, check_unchanged, parse};
use vouch_ir::cfg::Cfg;
use vouch_ir::text::print_function;
use vouch_ir::{Context, Op};
use vouch_passes::loops::{licm, sink_stores};
use vouch_passes::memory::*;
use vouch_passes::scalar::{constprop, copyprop, dce};
use vouch_passes::ssa::{phi_insert, rename};

const POINTERS: &str = "(ptr %p, ptr %q, i64 %n) ssa";
const SPLIT: &[Pass] = &[
    split_copies::run,
    unpun::run,
    sroa::run,
    phi_insert::run,
    rename::run,
];

/// How many loads and stores the passes leave: outside loops, and inside them.
#[track_caller]
fn check_accesses(passes: &[Pass], body: &str, outside: [usize; 2], inside: [usize; 2]) {
    let module = apply(passes, POINTERS, body);
    let function = &module.functions[0];
    let depths = Cfg::new(function).loop_depths();
    let mut counts = [[0; 2]; 2];
    for &block in &function.layout {
        for inst in &function.blocks[block].insts {
            if matches!(inst.op, Op::Load(_) | Op::Store(_)) {
                counts[usize::from(depths[block] > 0)]
                    [usize::from(matches!(inst.op, Op::Store(_)))] += 1;
            }
        }
    }
    assert_eq!(
        counts,
        [outside, inside],
        "{}",
        print_function(function, &module.globals)
    );
}

fn text(passes: &[Pass], body: &str) -> String {
    let module = apply(passes, POINTERS, body);
    print_function(&module.functions[0], &module.globals)
}

/// A loop round these instructions.
fn looping(body: &str) -> String {
    let head = "entry: | jump loop | loop: | %i: i64 = phi [entry: 0], [latch: %next]";
    format!(
        "{head} | {body} | jump latch | latch: | %next: i64 = add %i, 1 | branch %next, loop, exit | exit: | return"
    )
}

#[test]
fn a_short_copy_becomes_words_and_a_long_one_stays() {
    check_accesses(
        SPLIT,
        "entry: | memcopy align 8 %p, %q, 15 | memset align 8 %p, 7, 16 | return",
        [4, 6],
        [0, 0],
    );
    check_accesses(
        SPLIT,
        "entry: | memcopy align 2 %p, %q, 8 | return",
        [4, 4],
        [0, 0],
    );
    check_unchanged(
        split_copies::run,
        POINTERS,
        "entry: | memcopy %p, %q, 72 | memcopy %p, %q, %n | return",
    );
}

#[test]
fn a_copied_structure_is_cut_along_its_fields() {
    let slots = "slot $a size 8 align 4 | slot $b size 8 align 4";
    let body = format!(
        "{slots} | entry: | memcopy $a, %p, 8 | memcopy $b, $a, 8 | %y: f32 = load $b+4 | store %q, %y | return"
    );
    let after = text(&[SPLIT, &[copyprop::run, dce::run]].concat(), &body);
    assert!(
        after.contains("f32 = load") && !after.contains('$') && !after.contains("bitcast"),
        "{after}"
    );
}

#[test]
fn punning_gives_the_bytes_that_memory_would() {
    let stores = "store $u, f64 1.0 | store $u+1, i16 0x1234";
    let body = format!(
        "slot $u size 8 align 8 | entry: | {stores} | %v: i64 = load $u | store %p, %v | return"
    );
    let after = text(&[SPLIT, &[constprop::run, dce::run]].concat(), &body);
    assert!(
        after.contains(&format!("store %p, i64 {}", 0x3ff0_0000_0012_3400_u64)),
        "{after}"
    );
}

#[test]
fn a_slot_that_is_indexed_given_away_or_overrun_stays_in_memory() {
    for line in [
        "%e: ptr = ptradd $a, %n",
        "store %p, $a",
        "store $a+6, i32 0",
        "store volatile $a+4, i32 0",
    ] {
        let body = format!(
            "slot $a size 8 align 4 | entry: | store $a, i32 1 | {line} | %v: i32 = load $a | return"
        );
        assert!(text(SPLIT, &body).contains("load $a"), "{line}");
    }
}

#[test]
fn a_load_looks_past_writes_that_cannot_meet_it() {
    let remaining_loads = |first: &str, between: &str| {
        let places = "%p4: ptr = ptradd %p, 4 | %p2: ptr = ptradd %p, 2 | %an: ptr = ptradd $a, %n | %yn: ptr = ptradd @y, %n";
        let accesses = format!("store {first}, i32 1 | {between} | %v: i32 = load {first}");
        let body = format!("slot $a size 16 align 4 | entry: | {places} | {accesses} | return");
        text(&[load_elim::run], &body).matches("load").count()
    };
    for (first, other) in [("%p", "%p4"), ("@x", "%yn"), ("%p", "%an"), ("%an", "%q")] {
        assert_eq!(
            remaining_loads(first, &format!("store {other}, i32 2")),
            0,
            "{first} {other}"
        );
    }
    for (first, other) in [
        ("%p", "%q"),
        ("%p", "%p2"),
        ("@x", "%p"),
        ("@x", "@weak"),
        ("$a", "%an"),
    ] {
        assert_eq!(
            remaining_loads(first, &format!("store {other}, i32 2")),
            1,
            "{first} {other}"
        );
    }
    for between in [
        "call @g()",
        "store %q, %an",
        "memset %p, 0, %n | store %q, $a",
    ] {
        assert_eq!(remaining_loads("$a", between), 1, "{between}");
    }
}

#[test]
fn a_pointer_is_not_made_from_a_loaded_integer() {
    check_unchanged(
        load_elim::run,
        POINTERS,
        "entry: | %a: i64 = load %p | %b: ptr = load %p | return",
    );
}

#[test]
fn values_on_both_edges_meet_in_a_phi_that_the_witness_explains() {
    let arms = "yes: | store %p, i32 1 | jump join | no: | %a: i32 = load %p | jump join";
    let mut module = parse(
        POINTERS,
        &format!("entry: | branch %n, yes, no | {arms} | join: | %b: i32 = load %p | return"),
    );
    let witness = load_elim::run(
        &mut module.functions[0],
        &Context::for_speed(&module.globals),
    );
    let after = print_function(&module.functions[0], &module.globals);
    assert!(
        after.contains("phi [yes: 1], [no: %a]") && after.contains("%b: i32 = copy"),
        "{after}"
    );
    assert_eq!(witness.claims.len(), 1);
}

#[test]
fn a_loop_carries_the_element_that_it_stored() {
    let places = "%at: ptr = ptradd %p, %i | %ahead: ptr = ptradd %at, 1";
    let body = looping(&format!(
        "{places} | %v: i8 = load %at | %w: i8 = add %v, 1 | store %ahead, %w"
    ));
    check_accesses(&[load_elim::run], &body, [1, 0], [0, 1]);
}

#[test]
fn overwritten_and_unread_stores_go() {
    let halves = "%p4: ptr = ptradd %p, 4 | store %p, i64 0 | store %p, i32 1";
    check_accesses(
        &[dse::run],
        &format!("entry: | {halves} | store %p4, i32 2 | return"),
        [0, 2],
        [0, 0],
    );
    check_unchanged(dse::run, POINTERS, &format!("entry: | {halves} | return"));
    let slot = "slot $a size 16 align 4 | entry: | %an: ptr = ptradd $a, %n | store %an, i8 1";
    check_accesses(
        &[dse::run],
        &format!("{slot} | call @g() | return"),
        [0, 0],
        [0, 0],
    );
    check_accesses(
        &[dse::run],
        &format!("{slot} | call @g(ptr $a) | store $a, i8 2 | return"),
        [0, 1],
        [0, 0],
    );
}

#[test]
fn a_store_that_something_may_see_stays() {
    for between in ["%v: i32 = load %q", "call @g()", "memcopy @x, %q, %n"] {
        check_unchanged(
            dse::run,
            POINTERS,
            &format!("entry: | store %p, i32 1 | {between} | store %p, i32 2 | return"),
        );
    }
}

#[test]
fn an_invariant_load_leaves_only_a_loop_that_cannot_change_it() {
    check_accesses(
        &[licm::run],
        &looping("%v: i32 = load @x | store @y, %v"),
        [1, 0],
        [0, 1],
    );
    check_accesses(
        &[licm::run],
        &looping("%v: i32 = load @x | store %p, %v"),
        [0, 0],
        [1, 1],
    );
    check_accesses(
        &[licm::run],
        &looping("%v: i32 = load @x | call @g()"),
        [0, 0],
        [1, 0],
    );
}

#[test]
fn what_may_not_run_is_hoisted_only_if_it_is_harmless() {
    let guarded = |line: &str| looping(&format!("branch %i, then, latch | then: | {line}"));
    check_accesses(&[licm::run], &guarded("%v: i32 = load %p"), [0, 0], [1, 0]);
    check_accesses(
        &[licm::run],
        &guarded("%v: i32 = load @x+2"),
        [0, 0],
        [1, 0],
    );
    check_accesses(&[licm::run], &guarded("%v: i32 = load @x"), [1, 0], [0, 0]);
    let division = "%v: i64 = sdiv strict 9, %n";
    assert!(text(&[licm::run], &guarded(division)).contains("sdiv 9, %n\n  jump loop"));
}

#[test]
fn a_store_sinks_only_if_every_way_out_made_it_and_nothing_else_sees_it() {
    let bump = "%v: i32 = load @x | %w: i32 = add %v, 1 | store @x, %w";
    check_accesses(
        &[sink_stores::run],
        &looping(&format!("{bump} | %u: i32 = load @y")),
        [1, 1],
        [1, 0],
    );
    check_accesses(
        &[sink_stores::run],
        &looping(&format!("{bump} | %u: i32 = load %p")),
        [0, 0],
        [2, 1],
    );
    check_accesses(
        &[sink_stores::run],
        &looping(&format!("{bump} | call @g()")),
        [0, 0],
        [1, 1],
    );
    let sometimes = looping(&format!("branch %i, then, latch | then: | {bump}"));
    check_accesses(&[sink_stores::run], &sometimes, [0, 0], [1, 1]);
}

#[test]
fn two_bytes_become_one_load_only_aligned_in_order_and_undisturbed() {
    let halves = |[low, high]: [&str; 2], between: &str| {
        let loads = format!(
            "%p1: ptr = ptradd %p, 1 | %a: i8 = load {low} | {between} | %b: i8 = load {high}"
        );
        let join = "%wa: i32 = zext %a | %wb: i32 = zext %b | %up: i32 = shl %wb, 8 | %v: i32 = or %up, %wa";
        format!("entry: | {loads} | {join} | store @x, %v | return")
    };
    let passes: &[Pass] = &[merge_loads::run, dce::run];
    check_accesses(passes, &halves(["align 2 %p", "%p1"], ""), [1, 1], [0, 0]);
    check_accesses(passes, &halves(["%p", "%p1"], ""), [2, 1], [0, 0]);
    check_accesses(passes, &halves(["%p1", "align 2 %p"], ""), [2, 1], [0, 0]);
    check_accesses(
        passes,
        &halves(["align 2 %p", "%p1"], "store %q, i8 0"),
        [2, 2],
        [0, 0],
    );
}

#[test]
fn neighbouring_stores_merge_unless_something_may_see_between() {
    let parts =
        "%p1: ptr = ptradd %p, 1 | %a: i8 = trunc %n | %up: i64 = lshr %n, 8 | %b: i8 = trunc %up";
    let stores = |lines: &str| format!("entry: | {parts} | {lines} | return");
    check_accesses(
        &[merge_stores::run],
        &stores("store %p1, %b | store align 2 %p, %a"),
        [0, 1],
        [0, 0],
    );
    assert!(
        text(
            &[merge_stores::run],
            &stores("store align 2 %p, i8 1 | store %p1, i8 2")
        )
        .contains("%p, i16 513")
    );
    for lines in [
        "store %p1, %b | store %p, %a",
        "store %p1, %a | store align 2 %p, %b",
        "store align 2 %p, %a | %v: i8 = load %q | store %p1, %b",
    ] {
        check_unchanged(merge_stores::run, POINTERS, &stores(lines));
    }
}
