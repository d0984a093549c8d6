//! Random programs, with irreducible loops and unreachable blocks, through every pass.

use crate::{output, parse_main, run};
use fastrand::Rng;
use vouch_driver::{Level, Pass, Pipeline};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Module, Var};
use vouch_passes::analysis::Liveness;

const PROGRAMS: u64 = 200;
const SLOTS: usize = 5;

struct Generator {
    random: Rng,
    lines: Vec<String>,
}

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.random
            .choice(words.split(' ').collect::<Vec<_>>())
            .unwrap()
    }

    fn assign(&mut self, ty: &str, operation: &str) -> String {
        let var = format!("%v{}", self.lines.len());
        self.lines.push(format!("{var}: {ty} = {operation}"));
        var
    }

    /// An `i32`. One slot is reached through a copy of its address, which keeps it from `promote` and leaves it to `sroa`.
    fn value(&mut self, depth: u32) -> String {
        let operation = match self.random.u8(..if depth == 0 { 3 } else { 9 }) {
            0 => return format!("i32 {}", self.pick("0 0 1 1 -1 2 7 32 255 -2147483648")),
            1 => format!("load $s{}", self.random.usize(..SLOTS)),
            2 => format!("load {}", self.pick("%hidden $s1 $s2 @x @table")),
            3..=5 => {
                let op = self.pick(
                    "add add sub sub mul sdiv udiv srem urem and or xor shl lshr ashr smulhigh",
                );
                format!("{op} {}, {}", self.value(depth - 1), self.value(depth - 1))
            }
            6 => format!(
                "{} {}, {}",
                self.pick("eq ne slt sle ult ule"),
                self.value(depth - 1),
                self.value(0)
            ),
            7 => format!(
                "select {}, {}, {}",
                self.value(depth - 1),
                self.value(0),
                self.value(0)
            ),
            _ => {
                let narrow = self.pick("i8 i16");
                let value = self.value(depth - 1);
                let low = self.assign(narrow, &format!("trunc {value}"));
                let extension = format!("{} {low}", self.pick("sext zext"));
                format!("trunc {}", self.assign("i64", &extension))
            }
        };
        self.assign("i32", &operation)
    }

    /// `bN` does some work, and `cN` burns fuel before it goes on, so that every program ends.
    fn block(&mut self, index: usize, count: usize) {
        self.lines.push(format!("b{index}:"));
        for _ in 0..self.random.u8(..4) {
            let depth = self.random.u32(..4);
            let line = match (self.value(depth), self.random.usize(..SLOTS + 1)) {
                (value, SLOTS) => format!("call @putchar(i32 sext {value})"),
                (value, slot) => format!("store $s{slot}, {value}"),
            };
            self.lines.push(line);
        }
        let [a, b, c] = [(); 3].map(|()| self.random.usize(..count));
        let terminator = match self.random.u8(..4) {
            0 if index + 1 < count => format!("jump b{}", self.random.usize(index + 1..count)),
            1 => format!("switch {}, c{a}, [0: c{b}], [1: c{c}]", self.value(1)),
            _ => format!("branch {}, c{a}, c{b}", self.value(2)),
        };
        let burn = "%fuel: i8 = sub %fuel, 1";
        self.lines.push(format!(
            "{terminator}\nc{index}:\n{burn}\nbranch %fuel, b{index}, done"
        ));
    }
}

fn program(seed: u64) -> Module {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
    };
    generator
        .lines
        .extend((0..SLOTS).map(|slot| format!("slot $s{slot} size 4 align 4")));
    generator
        .lines
        .push("entry:\n%fuel: i8 = copy 20\n%hidden: ptr = copy $s0".into());
    generator
        .lines
        .extend((0..SLOTS).map(|slot| format!("store $s{slot}, i32 {}", slot / 2)));
    generator.lines.push("jump b0".into());
    let count = generator.random.usize(1..9);
    (0..count).for_each(|index| generator.block(index, count));
    generator.lines.push("done:".into());
    let show = |slot| format!("%last: i32 = load $s{slot}\ncall @putchar(i32 sext %last)");
    generator.lines.extend((1..SLOTS).map(show));
    parse_main(
        "() -> i32 sext",
        &(generator.lines.join("\n") + "\nreturn 0"),
    )
}

#[test]
fn the_passes_keep_what_a_program_prints() {
    for seed in 0..PROGRAMS {
        let mut module = program(seed);
        let expected = output(&module);
        for pass in Pipeline::new(Level::O2).passes {
            if run(pass, &mut module) {
                assert_eq!(output(&module), expected, "seed {seed}, {}", pass.name);
            }
        }
    }
}

#[test]
fn phis_are_the_live_part_of_the_iterated_frontier() {
    for seed in 0..PROGRAMS {
        let mut module = program(seed);
        run(Pass::named("promote").unwrap(), &mut module);
        let function = &module.functions[0];
        let cfg = Cfg::new(function);
        let frontiers = Dominators::new(&cfg).frontiers(&cfg);
        let liveness = Liveness::new(function, &cfg);
        let mut work: Vec<(Block, Var)> = Vec::new();
        for &block in &function.layout {
            let results = function.blocks[block]
                .insts
                .iter()
                .flat_map(|inst| function.results(inst));
            work.extend(results.map(|&var| (block, var)));
        }
        let mut expected = std::collections::BTreeSet::new();
        while let Some((block, var)) = work.pop() {
            work.extend(
                frontiers[block]
                    .iter()
                    .map(|&join| (join, var))
                    .filter(|&phi| expected.insert(phi)),
            );
        }
        expected.retain(|(block, var)| liveness.live_in(*block).contains(var));

        run(Pass::named("phi-insert").unwrap(), &mut module);
        let function = &module.functions[0];
        let phis = |&block| {
            function
                .phis(block)
                .iter()
                .map(move |phi| (block, function.results(phi)[0]))
        };
        assert_eq!(
            expected,
            function.layout.iter().flat_map(phis).collect(),
            "seed {seed}"
        );
    }
}
