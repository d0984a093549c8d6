//! Random parallel copies of registers, with their cycles, chains and constants.

use crate::{parse_main, run};
use vouch_driver::Pass;
use vouch_ir::{EntityRef, Op, Operand, Reg, RegSet};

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
            "entry:\n{} = parallel_copy {}\nreturn",
            left.join(", "),
            right.join(", ")
        );

        let mut module = parse_main("() allocated", &body);
        run(Pass::named("parallel-copy").unwrap(), &mut module);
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
