use crate::{apply, check};
use vouch_ir::{EntityRef, Op, Operand, Reg, RegSet};
use vouch_passes::ssa::{parallel_copy, phi_elim, split_edges};

#[test]
fn only_critical_edges_are_split() {
    check(
        &[split_edges::run],
        "(i8 %c) -> i8 ssa",
        "entry: | switch %c, a, [1: b], [2: b] | a: | jump b | b: | %r: i8 = phi [entry: 1], [a: 2] | return %r",
        "entry: | switch %c, a, [1: b3], [2: b3] | a: | jump b | b: | %r: i8 = phi [b3: 1], [a: 2] | return %r
         b3: | jump b",
    );
}

#[test]
fn the_copy_is_not_lost() {
    check(
        &[phi_elim::run],
        "() -> i8 ssa",
        "entry: | jump loop
         loop: | %i: i8 = phi [entry: 1], [loop: %j] | %j: i8 = add %i, 1 | branch %j, loop, done
         done: | %r: i8 = phi [loop: %i] | return %r",
        "entry: | %i: i8 = parallel_copy 1 | jump loop
         loop: | %j: i8 = add %i, 1 | branch %j, b3, done
         done: | %r: i8 = parallel_copy %i | return %r
         b3: | %i: i8 = parallel_copy %j | jump loop",
    );
}

#[test]
fn a_swap_goes_through_a_temporary() {
    check(
        &[parallel_copy::run],
        "(i8 %a, i8 %b)",
        "entry: | %a: i8, %b: i8 = parallel_copy %b, %a | return",
        "entry: | %66: i8 = copy %b | %b: i8 = copy %a | %a: i8 = copy %66 | return",
    );
    check(
        &[parallel_copy::run],
        "() allocated",
        "entry: | fa0, fa1, a0 = parallel_copy fa1, fa0, a0 | return",
        "entry: | ft11 = copy fa1 | fa1 = copy fa0 | fa0 = copy ft11 | return",
    );
    check(
        &[parallel_copy::run],
        "() allocated",
        "var %s: f64 spill | entry: | fa0, %s: f64 = parallel_copy %s, fa0 | return",
        "var %65: f64 spill | var %s: f64 spill | entry: | %65: f64 = copy %s | %s: f64 = copy fa0 | fa0 = copy %65 | return",
    );
}

#[test]
fn random_parallel_copies_keep_their_meaning() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let mut regs: Vec<Reg> = (10..18).map(Reg::x).collect();
        random.shuffle(&mut regs);
        let destinations = &regs[..random.usize(1..=8)];
        let sources: Vec<Option<Reg>> = destinations
            .iter()
            .map(|_| regs.get(random.usize(..9)).copied())
            .collect();
        let left: Vec<&str> = destinations.iter().map(|reg| reg.name()).collect();
        let right: Vec<&str> = sources
            .iter()
            .map(|source| source.map_or("99", Reg::name))
            .collect();
        let body = format!(
            "entry: | {} = parallel_copy {} | return",
            left.join(", "),
            right.join(", ")
        );

        let module = apply(&[parallel_copy::run], "() allocated", &body);
        let function = &module.functions[0];
        let mut values: Vec<usize> = RegSet::ALL.iter().map(Reg::index).collect();
        for inst in function.insts().filter(|inst| inst.op == Op::Copy) {
            let source = if let Operand::Var(var) = function.args(inst)[0] {
                values[var.index()]
            } else {
                99
            };
            values[function.results(inst)[0].index()] = source;
        }
        for (index, reg) in regs.iter().enumerate() {
            let source = sources.get(index).copied().unwrap_or(Some(*reg));
            assert_eq!(values[reg.index()], source.map_or(99, Reg::index), "{body}");
        }
    }
}
