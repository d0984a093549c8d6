use crate::{EVERYTHING, parse};
use vouch_ir::text::{parse_module, print_function};
use vouch_ir::{Block, EntityRef, Function, Operand, Slot, Symbol, Type, Var, verify};

/// Verifies a function with this header, and the lines of `body`, which `|` separates, after
/// `entry:`.
fn verdict(header: &str, body: &str) -> Result<(), verify::VerifyError> {
    let body = body.replace('|', "\n");
    verify::module(&parse(&format!(
        "extern function @g\nfunction @f{header} {{\nentry:\n{body}\n}}"
    )))
}

#[test]
fn each_broken_rule_is_named() {
    const DIAMOND: &str = "branch %c, a, b | a: | %x: i8 = copy 1 | jump b | b:";
    let diamond = |rest: &str| format!("{DIAMOND} | {rest}");
    let framed = |rest: &str| format!("frame size 0 | {rest} | return");
    let cases: &[(&str, &str, &str)] = &[
        ("()", "fence", "ends with a terminator"),
        ("()", "jump entry", "entry has no predecessor"),
        (
            "(i32 %a, i8 %b)",
            "%x: i32 = add %a, %b | return",
            "type i8, not i32",
        ),
        (
            "(i32 %a)",
            "%x: i32 = and strict %a, 1 | return",
            "never strict",
        ),
        ("(i32 %a)", "%x: i32 = sext %a | return", "do not suit"),
        ("(i32 %a)", "%x: i32 = add %a | return", "number of results"),
        (
            "(i64 %a)",
            "%x: i64 = addw %a, %a | return",
            "only after isel",
        ),
        (
            "(i32 %a)",
            "switch %a, b, [1: b], [1: b] | b: | return",
            "distinct constants",
        ),
        (
            "()",
            "%x: i8, %x: i8 = parallel_copy 1, 2 | return",
            "results of an instruction are distinct",
        ),
        ("() -> i32", "return", "fewer operands"),
        ("()", "%p: ptr = va_start | return", "variadic"),
        (
            "(i8 %c) -> i8",
            &diamond("return %x"),
            "%x may be read before",
        ),
        (
            "(i8 %c) -> i8 ssa",
            &diamond("return %x"),
            "does not dominate",
        ),
        (
            "(i8 %c) ssa",
            &diamond("%y: i8 = phi [entry: %x], [a: %x] | return"),
            "does not dominate",
        ),
        (
            "(i8 %c)",
            &diamond("%y: i8 = phi [a: 1], [a: 2] | return"),
            "each predecessor",
        ),
        ("(i8 %c) ssa", "%c: i8 = copy 1 | return", "one definition"),
        (
            "(i64 %a) selected",
            "%x: i32 = copy 1 | return",
            "i64 or f64",
        ),
        (
            "(i64 %a) selected",
            "%x: i64 = sub %a, 1 | return",
            "must be a register",
        ),
        (
            "(i64 %a) selected",
            "a0 = copy %a | return",
            "virtual before regalloc",
        ),
        ("(i64 a1) allocated", "return", "place that the ABI gives"),
        (
            "() allocated",
            "call @g(f64 a0) | return",
            "place that the ABI gives",
        ),
        ("() allocated", "a0 = copy sp | return", "reserved register"),
        (
            "() allocated",
            "s0 = stack save | return",
            "reserved register",
        ),
        (
            "() allocated",
            "var %s: i64 spill | a0 = add %s, 1 | return",
            "must be a register",
        ),
        ("() allocated", "sd @g, 0, t6 | return", "clobbers"),
        (
            "() allocated",
            "a0 = asm() outputs(int) inputs(int) a0 | return",
            "not tied",
        ),
        (
            "() allocated",
            "a0 = asm() outputs(int) inputs(tied 0) a1 | return",
            "register of its constraint",
        ),
        ("() framed", "return", "has a frame"),
        (
            "() framed",
            &framed("sp = add sp, 2048"),
            "immediate is out of range",
        ),
        (
            "() framed",
            &framed("a0 = sllw a0, 32"),
            "immediate is out of range",
        ),
        (
            "() framed",
            &framed("a0 = ld sp, -2049"),
            "offset is out of range",
        ),
        ("() framed", &framed("a0 = copy fa0"), "type f64, not i64"),
        (
            "() framed",
            &framed("a0 = parallel_copy a1"),
            "gone after frame",
        ),
        ("()", "return !0:1:1", "names a file"),
    ];
    for (header, body, rule) in cases {
        let error = verdict(header, body).expect_err(body).to_string();
        assert!(error.contains(rule), "{body}: {error}");
    }
}

#[test]
fn both_arms_may_assign_and_unreachable_code_may_read_anything() {
    let arms = "branch %c, a, b | a: | %x: i8 = copy 1 | jump c | b: | %x: i8 = copy 2 | jump c | c: | return %x";
    assert_eq!(verdict("(i8 %c) -> i8", arms), Ok(()));
    assert_eq!(
        verdict("() ssa", "return | lost: | %x: i8 = add %x, 1 | jump lost"),
        Ok(())
    );
}

fn corrupt(function: &mut Function, donor: &Function, random: &mut fastrand::Rng) {
    let block = Block::new(random.usize(..function.blocks.len()));
    let foreign = *random.choice(donor.insts().collect::<Vec<_>>()).unwrap();
    let number = random.usize(..8);
    let var = Var::new(random.usize(..100));
    let operands = [
        Operand::Var(var),
        Operand::Const(
            [Type::I8, Type::I64, Type::F128][number % 3],
            random.u64(..) >> random.u32(..64),
        ),
        Operand::Slot(Slot::new(number), 0),
        Operand::Global(Symbol::new(2 * number), 0),
        Operand::Block(Block::new(number)),
    ];
    let Some(inst) = random.choice(function.blocks[block].insts.iter_mut()) else {
        return;
    };
    let pool = &mut function.pool;
    match random.u8(..8) {
        _ if !pool.holds(inst) => {}
        0 => inst.op = foreign.op,
        1 => *inst = foreign,
        2 => random
            .choice(pool.args_mut(inst))
            .into_iter()
            .for_each(|arg| *arg = operands[number % 5]),
        3 => random
            .choice(pool.results_mut(inst))
            .into_iter()
            .for_each(|result| *result = var),
        4 => pool.set_args(inst, &operands[..number % 5]),
        5 => function.layout.insert(0, Block::new(number)),
        6 => function.params.push(var),
        _ => function.stage = donor.stage,
    }
}

#[test]
fn corrupt_functions_get_a_verdict_and_can_be_printed() {
    let module = parse_module(EVERYTHING.as_bytes()).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut rejected = 0;
    for _ in 0..20_000 {
        let mut function = random.choice(&module.functions).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            corrupt(
                &mut function,
                random.choice(&module.functions).unwrap(),
                &mut random,
            );
        }
        rejected += usize::from(verify::function(&function, &module.globals).is_err());
        assert!(print_function(&function, &module.globals).ends_with("}\n"));
    }
    assert!(rejected > 15_000, "{rejected}");
}

/// Each right sequence, and an edit that must leave it with no meaning.
#[test]
fn an_expanded_function_has_only_real_instructions_and_whole_sequences() {
    let data = "data @own size 8 align 8\nextern data @other size 8 align 8\n\
                data @mine size 8 align 8 thread_local\nextern data @theirs size 8 align 8 thread_local";
    let verdict = |body: &str| {
        let body = body.replace('|', "\n");
        let function =
            format!("function @f() expanded {{\nframe size 0\nentry:\n{body}\nreturn\n}}");
        verify::module(&parse(&format!("{data}\n{function}")))
    };
    let near = "a0 = auipc.pcrel_hi @own+4 | a0 = lw.pcrel_lo a0";
    let store = "t6 = auipc.pcrel_hi @own | sd.pcrel_lo volatile t6, a1";
    let far = "a0 = auipc.got_pcrel_hi @other | a0 = ld.pcrel_lo a0";
    let local =
        "a0 = lui.tprel_hi @mine | a0 = add.tprel_add a0, @mine | a0 = addi.tprel_lo a0, @mine";
    let load = "fence.rw.rw | a0 = lw a1, 0 | fence.r.rw";
    let swap = "t5 = addw a1, 0 | t6 = lr.w.aqrl a0 | bne.local t6, t5, 3 | t5 = sc.w.rl a0, a2 \
                | bne.local t5, 0, -4 | a0 = copy t6";
    let allocate = "t6 = add a0, 15 | t6 = and t6, -16 | sub.sp t6 | a0 = add sp, 0";
    for (right, old, new) in [
        ("a0 = copy 4096", "4096", "4097"),
        ("a0 = copy a1", "a1", "@own"),
        (
            "beq a0, a1, far, next | next: | return | far:",
            "far, next",
            "next, far",
        ),
        (near, "@own", "@other"),
        (near, "@own", "@mine"),
        (near, "a0", "sp"),
        (near, "| a0 =", "| a1 ="),
        (near, "|", "| a1 = copy a0 |"),
        (store, "a1", "t6"),
        (store, "t6", "t5"),
        (far, "@other", "@other+8"),
        (far, "@other", "@theirs"),
        (local, "@mine", "@theirs"),
        (load, "| fence.r.rw", ""),
        (load, "fence.rw.rw", "fence.r.rw"),
        (load, "lw", "lwu"),
        (swap, "addw a1, 0", "copy a1"),
        (swap, "-4", "-3"),
        (swap, "a2", "t6"),
        (allocate, "sp, 0", "sp, 16"),
    ] {
        assert_eq!(verdict(right), Ok(()), "{right}");
        assert!(
            verdict(&right.replace(old, new)).is_err(),
            "{right}, with {new}"
        );
    }
}
