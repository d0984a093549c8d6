//! A search that skips code must get no proof unless that code is the same, and starts from the same values.

use crate::{advice, assertion_of, conclude, enter, versions};
use vouch_ir::cfg::Lists;
use vouch_ir::{Block, EntityRef};
use vouch_kernel::{Cell, Cutset, Failure, Model, OLD, Options, Proof, Proved, Refinement, Twins};
use vouch_rules::{RuleSet, Tier};

/// Skips the blocks with these numbers as one twin, headed by the first. Outside it there is no loop.
fn skipping(blocks: &[usize], bodies: [&str; 2]) -> Result<Proved, Failure> {
    let [old, new] = versions(bodies);
    let options = Options::default();
    let refinement = Refinement::new(
        &old.globals,
        [&old.functions[0], &new.functions[0]],
        &options,
    )?;
    let model = Model::new(&refinement)?;
    let count = model.functions[OLD].blocks.len();
    let cells = (Cell::FIXED.len() as u32..model.first_word_cell.0).map(Cell);
    let live: Vec<_> = (0..count)
        .flat_map(|block| cells.clone().map(move |cell| (Block::new(block), cell)))
        .collect();
    let cutset = Cutset {
        is_cut: vec![true; count],
        rank: (0..count as u32).collect(),
        live: Lists::new(count, &live),
    };
    let head_of: Vec<_> = (0..count)
        .map(|block| blocks.contains(&block).then(|| Block::new(blocks[0])))
        .collect();
    let twins = Twins::new(&model, &head_of)?;
    let (mut proof, entry) = Proof::new(
        &model,
        [&cutset; 2],
        RuleSet::new(&model, Tier::Standard),
        None,
    )?;
    let mut pending = vec![entry];
    while let Some(edge) = pending.pop() {
        let invariant = enter(&mut proof, &edge, assertion_of(&edge));
        pending.extend(match head_of[edge.points()[OLD].block().index()] {
            Some(_) => proof.skip(&invariant, &twins)?,
            None => proof.step(&invariant, &advice([true; 2]))?,
        });
    }
    conclude(&mut proof)
}

/// `before`, a jump to the twin `inside`, a jump out of it, and `after`. The new version has `wrong` for `right`.
#[track_caller]
fn assert_only_right_is_proved([before, inside, after]: [&str; 3], right: &str, wrong: &str) {
    let old = format!("{before}\njump twin\ntwin:\n{inside}\njump after\nafter:\n{after}");
    assert_eq!(old.matches(right).count(), 1);
    skipping(&[1], [&old, &old]).expect("the versions are the same");
    skipping(&[1], [&old, &old.replace(right, wrong)]).expect_err("the versions differ");
}

#[test]
fn the_code_must_be_the_same() {
    let code = ["", "%r: i64 = add %x, 1\nstore @g, i32 7", "return %r"];
    assert_only_right_is_proved(code, "add %x", "sub %x");
    assert_only_right_is_proved(code, "add %x", "add strict %x");
    assert_only_right_is_proved(code, "%x, 1", "%x, 2");
    assert_only_right_is_proved(code, "%x, 1", "%y, 1");
    assert_only_right_is_proved(code, "@g", "@h");
}

#[test]
fn the_inputs_must_be_equal() {
    let code = ["%a: i64 = add %x, 1", "%r: i64 = mul %a, %a", "return %r"];
    assert_only_right_is_proved(code, "%x, 1", "%x, 2");
    for inside in ["%r: i32 = load @g", "call @call()", "return 0\nunused:"] {
        let code = ["store @g, i32 1", inside, "store @g, i32 0\nreturn 0"];
        let old = format!(
            "{}\njump twin\ntwin:\n{inside}\njump after\nafter:\n{}",
            code[0], code[2]
        );
        skipping(&[1], [&old, &old.replace("i32 1", "i32 2")]).expect_err("memory differs");
    }
}

#[test]
fn an_input_may_have_another_name() {
    let with = |name: &str| format!("%a: i64 = copy %x\njump twin\ntwin:\nreturn {name}");
    skipping(&[1], [&with("%a"), &with("%x")]).expect("the operands are equal");
}

#[test]
fn what_a_twin_writes_is_forgotten() {
    let reads = "%v: i32 = load @g\n%r: i64 = zext %v\nreturn %r";
    for inside in ["store @g, i32 2", "call @call()"] {
        assert_only_right_is_proved(["store @g, i32 1", inside, reads], "return %r", "return 1");
    }
}

#[test]
fn a_private_slot_is_an_input_and_a_result() {
    let declare = |body: String| format!("slot $s size 8 align 8\n{body}");
    let old = declare("store $s, %x\njump twin\ntwin:\n%v: i64 = load $s\nstore $s, %y\njump after\nafter:\n%w: i64 = load $s\n%r: i64 = sub %v, %w\nreturn %r".into());
    skipping(&[1], [&old, &old]).expect("the versions are the same");
    skipping(&[1], [&old, &old.replace("$s, %x", "$s, %y")]).expect_err("the slot differs");
    skipping(&[1], [&old, &old.replace("%v, %w", "%v, %x")]).expect_err("the slot has changed");
}

#[test]
fn a_loop_is_skipped_whole_but_not_from_its_side() {
    let looping = "head:\njump loop\nloop:\n%i: i64 = phi [head: 0], [loop: %j]SIDE\n%j: i64 = add %i, %y\nbranch %j, loop, exit\nexit:\nreturn %i";
    let plain = format!("jump head\n{}", looping.replace("SIDE", ""));
    skipping(&[1, 2], [&plain, &plain]).expect("the versions are the same");
    let entered = format!(
        "branch %x, head, loop\n{}",
        looping.replace("SIDE", ", [entry: 1]")
    );
    skipping(&[1, 2], [&entered, &entered]).expect_err("the loop has another entry");
}

#[test]
fn a_pointer_is_an_input_with_its_object() {
    let through = |object: &str| {
        format!(
            "%from: i64 = ptrtoint {object}\n%to: i64 = ptrtoint @g\n%gap: i64 = sub %to, %from\n%p: ptr = ptradd {object}, %gap\njump twin\ntwin:\nstore %p, i32 1\nreturn 0"
        )
    };
    skipping(&[1], [&through("@g"), &through("@g")]).expect("the versions are the same");
    skipping(&[1], [&through("@g"), &through("@h")]).expect_err("the store is outside its object");
}

#[test]
fn a_lifetime_is_an_input() {
    let after = |marker: &str| {
        format!(
            "slot $s size 8 align 8\nlifetime_start $s\ncall @call(ptr $s)\n{marker}jump twin\ntwin:\nstore $s, %x\nreturn 0"
        )
    };
    skipping(&[1], [&after(""), &after("")]).expect("the versions are the same");
    skipping(&[1], [&after(""), &after("lifetime_end $s\n")]).expect_err("the slot is dead");
}

#[test]
fn a_slot_is_an_input_when_a_variable_points_to_it() {
    let old = "slot $s size 16 align 8\n%p: ptr = ptradd $s, 8\nstore %p, %x\njump twin\ntwin:\n%r: i64 = load %p\nreturn %r";
    skipping(&[1], [old, old]).expect("the versions are the same");
    skipping(&[1], [old, &old.replace("%p, %x", "%p, %y")]).expect_err("the slot differs");
}

#[test]
fn a_function_with_a_second_return_has_no_twins() {
    let plain = "%r: i32 = call @call() -> i32 sext\njump twin\ntwin:\nreturn %x";
    skipping(&[1], [plain, plain]).expect("the versions are the same");
    let twice = plain.replace("sext", "sext returns_twice");
    skipping(&[1], [&twice, &twice]).expect_err("any event may lead back");
}
