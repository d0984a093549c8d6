use crate::{apply, check, check_unchanged};
use vouch_ir::text::print_inst;
use vouch_passes::scalar::{constprop, copyprop, dce, fold, simplify_cfg};

/// What `fold` makes of the last of these instructions.
fn folded(insts: &str) -> String {
    folded_in("ignored", insts)
}

fn folded_in(environment: &str, insts: &str) -> String {
    let body = format!("slot $s size 8 align 8 | entry: | {insts} | return");
    let module = apply(
        &[fold::run],
        &format!("(i32 %a, i32 %b, i8 %c, ptr %p, f64 %d) float_environment {environment} ssa"),
        &body,
    );
    let function = &module.functions[0];
    let last = function.insts().nth(function.inst_count() - 2).unwrap();
    print_inst(function, &module.globals, last)
        .split_once(" = ")
        .unwrap()
        .1
        .to_owned()
}

#[test]
fn fold_computes_constants() {
    for (insts, expected) in [
        (
            "%h: i32 = mul strict 60, 60 | %r: i32 = mul strict %h, 24",
            "copy 86400",
        ),
        ("%r: i8 = sdiv -128, -1", "copy -128"),
        ("%r: i8 = udiv 7, 0", "copy -1"),
        ("%r: i8 = srem -7, 0", "copy -7"),
        ("%r: i8 = lshr -1, 9", "copy 127"),
        ("%r: i64 = umulhigh -1, -1", "copy -2"),
        ("%r: i32 = slt i8 -1, i8 0", "copy 1"),
        ("%r: f32 = fdiv 0.0, 0.0", "copy 0x7fc00000"),
        (
            "%r: f64 = fneg f64 0x7ff0000000000001",
            "copy 0xfff0000000000001",
        ),
        ("%r: i32 = floattosint f32 0xffc00000", "copy 2147483647"),
        ("%r: i32 = floattouint f64 -3.0", "copy 0"),
        (
            "%r: f32 = uinttofloat i64 0x8000008000000001",
            "copy 9.223373e18",
        ),
    ] {
        assert_eq!(folded(insts), expected, "{insts}");
    }
}

#[test]
fn fold_loses_no_flag_that_counts() {
    for raising in ["fdiv 1.0, 0.0", "fdiv 0.0, 0.0", "fmul 1e300, 1e300"] {
        assert_eq!(
            folded_in("trapping", &format!("%r: f64 = {raising}")),
            raising
        );
    }
    assert_eq!(
        folded_in("trapping", "%r: f64 = fdiv 1.0, 10.0"),
        "copy 0.1"
    );
    assert_eq!(
        folded_in("accessed", "%r: f64 = fdiv 1.0, 10.0"),
        "fdiv 1.0, 10.0"
    );
}

#[test]
fn fold_simplifies_and_keeps_strict_only_where_it_may() {
    for (insts, expected) in [
        ("%r: i32 = mul strict 3, %a", "mul strict %a, 3"),
        ("%r: i32 = sub strict %a, 3", "add strict %a, -3"),
        (
            "%r: i32 = sub strict %a, -2147483648",
            "add %a, -2147483648",
        ),
        (
            "%t: i32 = add strict %a, 1 | %r: i32 = add strict %t, 2",
            "add strict %a, 3",
        ),
        ("%t: i32 = xor %a, %b | %r: i32 = xor %t, %a", "copy %b"),
        (
            "%t: i32 = slt %a, %b | %u: i64 = zext %t | %r: i8 = eq %u, 0",
            "sle %b, %a",
        ),
        ("%t: i32 = flt %d, 1.0 | %r: i32 = eq %t, 0", "eq %t, 0"),
        (
            "%t: i16 = zext %c | %u: i64 = sext %t | %r: i32 = trunc %u",
            "zext %c",
        ),
        ("%t: i16 = sext %c | %r: i32 = zext %t", "zext %t"),
        (
            "%t: i64 = ptrtoint %p | %r: ptr = inttoptr %t",
            "inttoptr %t",
        ),
        (
            "%t: i8 = eq %p, 0 | %r: i32 = select %t, %a, %b",
            "select %p, %b, %a",
        ),
        ("%r: f64 = fadd %d, 0.0", "fadd %d, 0.0"),
    ] {
        assert_eq!(folded(insts), expected, "{insts}");
    }
}

#[test]
fn fold_drops_masks_and_extensions_that_change_nothing() {
    for (insts, expected) in [
        ("%t: i32 = lshr %a, 24 | %r: i32 = and %t, 255", "copy %t"),
        (
            "%t: i32 = lshr %a, 23 | %r: i32 = and %t, 255",
            "and %t, 255",
        ),
        ("%t: i32 = and %a, 255 | %r: i8 = trunc %t", "trunc %a"),
        (
            "%t: i32 = and %a, 255 | %r: i32 = shl strict %t, 24",
            "shl %a, 24",
        ),
        (
            "%t: i32 = ashr %a, 24 | %u: i8 = trunc %t | %r: i32 = sext %u",
            "copy %t",
        ),
        (
            "%t: i32 = lshr %a, 24 | %u: i8 = trunc %t | %r: i32 = sext %u",
            "sext %u",
        ),
        ("%t: i32 = lshr %a, 1 | %r: i64 = zext %t", "sext %t"),
        (
            "%t: i64 = zext %a | %u: i64 = sext %b | %v: i64 = sub %t, %u | %r: i32 = trunc %v",
            "sub %a, %b",
        ),
        ("%t: i32 = zext %c | %r: i32 = slt %t, 200", "ult %c, -56"),
        ("%t: i32 = sext %c | %r: i32 = slt %t, 200", "slt %t, 200"),
        ("%t: i32 = shl %a, 20 | %r: i32 = shl %t, 11", "shl %a, 31"),
        (
            "%t: i32 = ashr %a, 20 | %r: i32 = ashr %t, 12",
            "ashr %t, 12",
        ),
        (
            "%t: i32 = add strict %a, 5 | %r: i32 = slt %t, 20",
            "slt %a, 15",
        ),
        ("%t: i32 = add %a, 5 | %r: i32 = slt %t, 20", "slt %t, 20"),
        (
            "%t: i32 = add strict %b, -1 | %r: i32 = sle %a, %t",
            "slt %a, %b",
        ),
        ("%r: i32 = urem strict %a, 8", "and %a, 7"),
    ] {
        assert_eq!(folded(insts), expected, "{insts}");
    }
}

#[test]
fn fold_moves_an_offset_out_of_an_index_that_cannot_wrap() {
    let element = |add: &str| {
        format!(
            "entry: | %n: i32 = {add} %i, 1 | %w: i64 = sext %n | %o: i64 = mul %w, 4 | %e: ptr = ptradd %p, %o
                 %r: i32 = load %e | return %r"
        )
    };
    let header = "(ptr %p, i32 %i) -> i32 ssa";
    check_unchanged(fold::run, header, &element("add"));
    check(
        &[fold::run, dce::run],
        header,
        &element("add strict"),
        "entry: | %71: i64 = sext %i | %72: i64 = mul %71, 4 | %73: ptr = ptradd %p, %72 | %e: ptr = ptradd %73, 4
         %r: i32 = load %e | return %r",
    );
}

#[test]
fn fold_knows_only_what_the_linker_cannot_change() {
    for (insts, expected) in [
        (
            "%t: ptr = ptradd $s, 6 | %r: ptr = ptradd %t, -2",
            "copy $s+4",
        ),
        ("%r: i8 = eq @x, 0", "copy 0"),
        ("%r: i8 = ne @x, $s", "copy 1"),
        ("%r: i8 = eq @weak, 0", "eq @weak, 0"),
        ("%r: i8 = eq @x+4, @y", "eq @x+4, @y"),
        ("%r: i32 = load @table", "copy 513"),
        ("%r: ptr = load @table+8", "copy @x+2"),
        ("%r: i64 = load @table+4", "load @table+4"),
        ("%r: i32 = load @table+22", "load @table+22"),
        ("%r: i32 = load volatile @table", "load volatile @table"),
        ("%r: i32 = load @replaceable", "load @replaceable"),
        ("%r: i32 = load @x", "load @x"),
    ] {
        assert_eq!(folded(insts), expected, "{insts}");
    }
}

#[test]
fn fold_takes_constant_branches() {
    check(
        &[fold::run],
        "() -> i8 ssa",
        "entry: | switch i8 2, a, [2: b] | a: | jump b | b: | %r: i8 = phi [entry: 1], [a: 2] | return %r",
        "entry: | jump b | b: | %r: i8 = phi [entry: 1] | return %r",
    );
}

#[test]
fn constprop_sees_round_loops_and_past_branches_never_taken() {
    check(
        &[constprop::run],
        "(i8 %n) -> ptr ssa",
        "entry: | jump head
         head: | %p: ptr = phi [entry: @x], [latch: %q] | %i: i8 = phi [entry: 0], [latch: %j]
           %moved: i8 = ne %p, @x | branch %moved, never, latch
         never: | %other: ptr = ptradd %p, 1 | jump latch
         latch: | %q: ptr = phi [head: %p], [never: %other] | %j: i8 = add %i, 1 | branch %j, head, done
         done: | return %q",
        "entry: | jump head
         head: | %i: i8 = phi [entry: 0], [latch: %j] | jump latch
         latch: | %j: i8 = add %i, 1 | branch %j, head, done
         done: | return @x",
    );
}

#[test]
fn copyprop_removes_copies_and_phis_of_one_value() {
    check(
        &[copyprop::run],
        "(i8 %a) -> i8 ssa",
        "entry: | %b: i8 = copy %a | jump outer
         outer: | %c: i8 = phi [entry: %b], [inner: %d] | jump inner
         inner: | %d: i8 = phi [outer: %c], [inner: %d] | %e: i8 = phi [outer: 0], [inner: %d]
           switch %e, done, [0: outer], [1: inner]
         done: | return %d
         lost: | %u: i8 = copy %v | %v: i8 = copy %u | return %d",
        "entry: | jump outer
         outer: | jump inner
         inner: | %e: i8 = phi [outer: 0], [inner: %a] | switch %e, done, [0: outer], [1: inner]
         done: | return %a
         lost: | %u: i8 = copy %v | %v: i8 = copy %u | return %a",
    );
}

#[test]
fn dce_keeps_effects_and_loops() {
    check(
        &[dce::run],
        "(i8 %c) ssa",
        "slot $read size 1 align 1 | slot $idle size 1 align 1
         entry: | lifetime_start $read | lifetime_start $idle | %dead: i8 = load $read | jump loop
         loop: | %i: i8 = phi [entry: 0], [loop: %j] | %j: i8 = sdiv strict %i, %dead | branch %c, loop, done
         done: | %seen: i8 = load volatile @x | %k: i8 = add %c, 1 | store @y, %k | return",
        "slot $read size 1 align 1
         entry: | lifetime_start $read | jump loop
         loop: | branch %c, loop, done
         done: | %seen: i8 = load volatile @x | %k: i8 = add %c, 1 | store @y, %k | return",
    );
}

#[test]
fn simplify_cfg_bypasses_and_merges() {
    check(
        &[simplify_cfg::run],
        "(i8 %c) -> i8 ssa",
        "entry: | branch %c, a, b | a: | jump b | b: | fence | jump one
         one: | %x: i8 = phi [b: 1], [lost: 2] | branch %c, edge, join
         lost: | jump one
         edge: | jump join
         join: | %r: i8 = phi [one: %x], [edge: 3] | return %r",
        "entry: | fence | branch %c, edge, join
         edge: | jump join
         join: | %r: i8 = phi [entry: 1], [edge: 3] | return %r",
    );
}

#[test]
fn an_endless_loop_stays_endless() {
    let spin = "entry: | jump a | a: | jump a";
    check(
        &[simplify_cfg::run],
        "() ssa",
        "entry: | jump a | a: | jump b | b: | jump a",
        spin,
    );
    for pass in [
        fold::run,
        constprop::run,
        copyprop::run,
        dce::run,
        simplify_cfg::run,
    ] {
        check_unchanged(pass, "() ssa", spin);
    }
}
