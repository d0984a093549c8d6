//! Wrong rewrites that a careless validator would prove, each beside a right one that looks like it.

use crate::{assert_proved, assert_rejected, edit};

fn function(signature: &str, body: &str) -> String {
    format!("function @f{signature} {{\n{body}\n}}")
}

#[test]
fn an_equality_under_a_condition_does_not_outlive_it() {
    let old = function(
        "(i32 sext %x) -> i32 sext ssa",
        "entry:\nbranch %x, join, zero\nzero:\nstore @g, %x\njump join\njoin:\nreturn %x",
    );
    let inside = edit(&old, &[("store @g, %x", "store @g, i32 0")]);
    assert_proved(&old, &inside);
    assert_rejected(
        &old,
        &edit(&inside, &[("return %x", "return 0")]),
        "the result",
    );
}

#[test]
fn this_iteration_is_not_the_last_one() {
    let old = function(
        "() -> i32 sext ssa",
        "entry:\n%first: i32 = call @call() -> i32 sext\njump loop
loop:\n%last: i32 = phi [entry: %first], [loop: %this]\n%this: i32 = call @call() -> i32 sext
branch %this, loop, exit\nexit:\nreturn %last",
    );
    assert_rejected(
        &old,
        &edit(&old, &[("return %last", "return %this")]),
        "the result",
    );
    assert_rejected(
        &old,
        &edit(&old, &[("return %last", "return %first")]),
        "the result",
    );
    assert_proved(
        &edit(&old, &[("return %last", "return %this")]),
        &edit(&old, &[("return %last", "return 0")]),
    );
}

#[test]
fn a_load_does_not_move_across_a_call() {
    let with = |body: &str| function("(ptr %p) ssa", &format!("entry:\n{body}\nreturn"));
    let before = with("%v: i32 = load %p\ncall @call(ptr %p)");
    let after = with("call @call(ptr %p)\n%v: i32 = load %p");
    assert_rejected(&after, &before, "reads only a live object");
    assert_rejected(&before, &after, "reads only a live object");
    assert_proved(
        &with("call @call(ptr %p)"),
        &with("%v: i32 = load @g\ncall @call(ptr %p)"),
    );
}

#[test]
fn a_load_is_hoisted_only_if_every_path_makes_it() {
    let old = |otherwise: &str| {
        let arms = format!("yes:\n%v: i32 = load %p\nreturn %v\nno:\n{otherwise}\nreturn 0");
        function(
            "(ptr %p, i32 sext %c) -> i32 sext",
            &format!("entry:\nbranch %c, yes, no\n{arms}"),
        )
    };
    let hoisted = edit(
        &old(""),
        &[
            ("%v: i32 = load %p\n", ""),
            ("branch", "%v: i32 = load %p\nbranch"),
        ],
    );
    assert_rejected(&old(""), &hoisted, "reads only a live object");
    assert_proved(&old("%w: i32 = load %p"), &hoisted);
}

#[test]
fn a_store_is_not_invented() {
    let old = function(
        "(ptr %p, i32 sext %c)",
        "entry:\nbranch %c, yes, done\nyes:\nstore %p, i32 1\njump done\ndone:\nreturn",
    );
    let always = |address: &str| {
        let body = format!(
            "entry:\n%v: i32 = load {address}\n%w: i32 = select %c, 1, %v\nstore {address}, %w\nreturn"
        );
        function("(ptr %p, i32 sext %c)", &body)
    };
    assert_rejected(
        &edit(&old, &[("store %p", "store @g")]),
        &always("@g"),
        "also writes",
    );
    assert_proved(
        &edit(
            &always("%p"),
            &[("select %c, 1, %v", "select %c, 1, %v\n%u: i32 = load %p")],
        ),
        &always("%p"),
    );
}

#[test]
fn equal_addresses_are_not_equal_pointers() {
    let old = function(
        "(ptr %p)",
        "entry:\n%same: i32 = eq %p, @g\nbranch %same, yes, no\nyes:\nstore @g, i32 1\nreturn\nno:\nreturn",
    );
    assert_rejected(
        &old,
        &edit(&old, &[("store @g", "store %p")]),
        "also writes",
    );
    let passed = edit(&old, &[("store @g, i32 1", "call @call(ptr @g)")]);
    assert_rejected(
        &passed,
        &edit(&passed, &[("ptr @g", "ptr %p")]),
        "same object",
    );
}

#[test]
fn a_slot_does_not_start_at_zero() {
    for start in ["", "lifetime_start $x\n"] {
        let body = format!(
            "slot $x size 4 align 4\nentry:\n{start}store $x, i32 0\n%v: i32 = load $x\nreturn %v"
        );
        let old = function("() -> i32 sext", &body);
        let unset = edit(&old, &[("store $x, i32 0\n", "")]);
        assert_rejected(&old, &unset, "the result");
        assert_proved(&unset, &function("() -> i32 sext", "entry:\nreturn 0"));
        assert_rejected(
            &unset,
            &function("() -> i32 sext", "entry:\nreturn 1"),
            "the result",
        );
    }
}

#[test]
fn a_lifetime_is_not_shortened() {
    let body = "slot $x size 4 align 4\nentry:\nlifetime_start $x\nstore $x, i32 1\nUSE\nlifetime_end $x\nreturn";
    for (used, step) in [
        ("%v: i32 = load $x", "live"),
        ("call @call(ptr $x)", "live"),
    ] {
        let old = function("()", &body.replace("USE", used));
        assert_rejected(
            &old,
            &edit(
                &old,
                &[(
                    &format!("{used}\nlifetime_end $x"),
                    &format!("lifetime_end $x\n{used}"),
                )],
            ),
            step,
        );
        assert_proved(
            &old,
            &edit(
                &old,
                &[("lifetime_start $x\n", ""), ("lifetime_end $x\n", "")],
            ),
        );
    }
}

#[test]
fn stores_through_pointers_that_may_be_equal_keep_their_order() {
    let with = |body: &str| function("(ptr %p, ptr %q)", &format!("entry:\n{body}\nreturn"));
    assert_rejected(
        &with("store %p, i32 1\nstore %q, i32 2"),
        &with("store %q, i32 2\nstore %p, i32 1"),
        "memory",
    );
    assert_proved(
        &with("store @g, i32 1\nstore @h, i32 2"),
        &with("store @h, i32 2\nstore @g, i32 1"),
    );
    assert_proved(
        &with("store %p, i32 1\nstore %q, i32 2\nstore %p, i32 3"),
        &with("store %q, i32 2\nstore %p, i32 3"),
    );
}

#[test]
fn a_volatile_access_is_not_an_ordinary_one() {
    let old = function("()", "entry:\n%v: i32 = load volatile @g\nreturn");
    assert_rejected(&old, &edit(&old, &[("volatile ", "")]), "volatile load");
}

#[test]
fn a_body_that_the_linker_may_replace_is_not_inlined() {
    let callee = "\nfunction @one() -> i32 sext weak {\nentry:\nreturn 1\n}";
    let with =
        |body: &str| function("() -> i32 sext", &format!("entry:\n{body}\nreturn %r")) + callee;
    assert_rejected(
        &with("%r: i32 = call @one() -> i32 sext"),
        &with("%r: i32 = copy 1"),
        "call",
    );
}

#[test]
fn a_slot_is_private_only_while_no_pointer_to_it_gets_out() {
    let with = |leak: &str, result: &str| {
        let stores = format!(
            "%p: ptr = ptradd $a, %i\nstore %p, i8 1\n{leak}\ncall @call()\n%v: i8 = load %p\nreturn {result}"
        );
        function(
            "(i64 %i) -> i8",
            &format!("slot $a size 8 align 1\nentry:\n{stores}"),
        )
    };
    assert_proved(&with("", "%v"), &with("", "1"));
    for leak in [
        "store @h, %p",
        "%n: i64 = ptrtoint %p",
        "%q: ptr = select %i, %p, @g",
        "call @other(ptr %p)",
        "%c: i32 = ule @g, %p",
    ] {
        assert_rejected(&with(leak, "%v"), &with(leak, "1"), "the result");
    }
    let further = edit(&with("", "1"), &[("%v: i8 = load", "%v: i16 = load")]);
    assert_rejected(&with("", "1"), &further, "inside a live slot");
}

#[test]
fn the_lengths_of_writes_may_add_up_to_more_than_64_bits() {
    let with = |body: &str| function("(ptr %p) ssa", &format!("entry:\n{body}\nreturn"));
    let old = with("store %p, i8 0\nmemset %p, 0, -1");
    assert_rejected(&old, &with("memset %p, 1, -1"), "memory");
}
