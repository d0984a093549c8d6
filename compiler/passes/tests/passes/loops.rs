//! Random counted loops through the loop passes.

use crate::{parse_main, pipeline_runs, run};
use fastrand::Rng;
use std::collections::BTreeMap;
use vouch_interp::{Options, Outcome};
use vouch_ir::Module;

const PROGRAMS: u64 = 3000;
const LOOP_PASSES: [&str; 6] = [
    "exit-test",
    "induction",
    "rotate",
    "unroll",
    "widen",
    "partial-unroll",
];
const CLEAN_UPS: [&str; 4] = ["copyprop", "dce", "fold", "simplify-cfg"];

/// Random counted loops, with starts and limits near where integers wrap. Fuel ends those that would run long.
struct Generator {
    random: Rng,
    lines: Vec<String>,
    ty: &'static str,
    /// The loop only adds up its counter, and burns no fuel.
    is_tiny: bool,
}

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.random
            .choice(words.split('|').collect::<Vec<_>>())
            .unwrap()
    }

    fn assign(&mut self, ty: &str, operation: &str) -> String {
        let var = format!("%v{}", self.lines.len());
        self.lines.push(format!("{var}: {ty} = {operation}"));
        var
    }

    fn bits(&self) -> u32 {
        self.ty[1..].parse().unwrap()
    }

    /// A constant, or the same where no pass can see it.
    fn near(&mut self, centre: i64) -> String {
        let ty = self.ty;
        let unused = 64 - self.bits();
        let spread = if self.is_tiny { 64 } else { 6 };
        let value = centre.wrapping_add(self.random.i64(-spread..=spread) * self.random.i64(0..=1));
        let constant = format!("{ty} {}", value << unused >> unused);
        if self.random.u8(..3) == 0 {
            return constant;
        }
        self.lines.push(format!("store $hidden, {constant}"));
        self.assign(ty, "load $hidden")
    }

    fn observe(&mut self, wide: &str) {
        let digest = self.assign("i64", "load $digest");
        let shifted = self.assign("i64", &format!("mul {digest}, 31"));
        let mixed = self.assign("i64", &format!("xor {shifted}, {wide}"));
        self.lines.push(format!("store $digest, {mixed}"));
    }

    fn widen(&mut self, value: &str) -> String {
        let op = if self.ty == "i64" {
            "copy"
        } else {
            self.pick("sext|zext")
        };
        self.assign("i64", &format!("{op} {value}"))
    }

    fn observe_address(&mut self, counters: &[String], invariant: &str) {
        let mut index = self.random.choice(counters).unwrap().clone();
        for _ in 0..self.random.u8(..3) {
            let op = self.pick("add|add strict|add strict|sub strict|mul|mul strict|shl");
            let other = match self.random.u8(..5) {
                0 if op != "shl" => invariant,
                1 if op != "shl" => self.random.choice(counters).unwrap(),
                _ => self.pick("1|-1|2|3"),
            };
            index = self.assign(self.ty, &format!("{op} {index}, {other}"));
        }
        let offset = format!("mul {}, {}", self.widen(&index), self.pick("1|4|4|12|-8"));
        let offset = self.assign("i64", &offset);
        let pointer = self.assign("ptr", &format!("ptradd @x, {offset}"));
        let address = self.assign("i64", &format!("ptrtoint {pointer}"));
        self.observe(&address);
    }

    fn body(&mut self, depth: usize, counters: &[String], invariant: &str) {
        (0..self.random.u8(1..3)).for_each(|_| self.observe_address(counters, invariant));
        if depth == 0 && self.random.u8(..3) == 0 {
            self.counted_loop(1, counters);
        }
        let fuel = self.assign("i32", "load $fuel");
        let rest = self.assign("i32", &format!("add {fuel}, -1"));
        self.lines.push(format!(
            "store $fuel, {rest}\nbranch {rest}, latch{depth}, done"
        ));
    }

    fn counted_loop(&mut self, depth: usize, outer: &[String]) {
        let ty = self.ty;
        let bits = self.bits();
        let centre = self
            .random
            .choice([0, 0, 0, 9, 1 << (bits - 1), 1 << (bits - 2)])
            .unwrap();
        let far = if self.random.u8(..8) == 0 { 0 } else { centre };
        let start = self.near(far);
        let limit = self.near(centre);
        let invariant = self.near(3);
        let start = outer
            .last()
            .filter(|_| self.random.bool())
            .cloned()
            .unwrap_or(start);
        let step = self.pick("1|1|1|-1|-1|2|-2|3|4");
        let add = self.pick("add|add strict");
        let cond = self.pick("slt|slt|sle|ult|ult|ule|ne");
        let phi = format!("%i{depth}");
        let next = format!("%next{depth}");
        let is_reversed = step.starts_with('-') != (self.random.u8(..10) == 0);
        let extension = self.pick("sext|zext");
        let (compared, conversion) = if bits < 64 && self.random.u8(..4) == 0 {
            ("i64", extension)
        } else {
            (ty, "copy")
        };
        let limit = self.assign(compared, &format!("{conversion} {limit}"));
        let test = |subject: &str, stay: &str| {
            let tested = format!("%tested{depth}");
            let (left, right) = if is_reversed {
                (&limit, &tested)
            } else {
                (&tested, &limit)
            };
            format!(
                "{tested}: {compared} = {conversion} {subject}\n%more{depth}: i32 = {cond} {left}, {right}
                branch %more{depth}, {stay}{depth}, exit{depth}"
            )
        };
        let stepping = format!("{next}: {ty} = {add} {phi}, {step}");
        let [top, bottom] = match self.random.u8(..5) {
            0 => [
                format!("jump body{depth}"),
                format!("{stepping}\n{}", test(&next, "head")),
            ],
            1 => [
                format!("jump body{depth}"),
                format!("{stepping}\n{}", test(&phi, "head")),
            ],
            2 => [
                format!("{stepping}\n{}", test(&phi, "body")),
                format!("jump head{depth}"),
            ],
            _ => [test(&phi, "body"), format!("{stepping}\njump head{depth}")],
        };
        let total = format!("%total{depth}");
        let more = format!("%new_total{depth}");
        self.lines.push(format!(
            "jump before{depth}\nbefore{depth}:\njump head{depth}
            head{depth}:\n{phi}: {ty} = phi [before{depth}: {start}], [latch{depth}: {next}]
            {total}: {ty} = phi [before{depth}: 0], [latch{depth}: {more}]\n{top}\nbody{depth}:"
        ));
        if self.is_tiny {
            self.lines.push(format!("jump latch{depth}"));
        } else {
            self.body(
                depth,
                &[outer, std::slice::from_ref(&phi)].concat(),
                &invariant,
            );
        }
        let added = if self.is_tiny { &phi } else { &invariant };
        self.lines.push(format!(
            "latch{depth}:\n{more}: {ty} = add {total}, {added}\n{bottom}\nexit{depth}:"
        ));
        let total = self.widen(&total);
        self.observe(&total);
        if self.random.u8(..3) == 0 {
            let last = self.widen(&phi);
            self.observe(&last);
        }
    }
}

fn program(seed: u64) -> Module {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
        ty: "",
        is_tiny: seed.is_multiple_of(3),
    };
    generator.ty = generator.pick("i8|i16|i32|i32|i32|i32|i64|i64");
    generator
        .lines
        .extend(["hidden", "digest", "fuel"].map(|slot| format!("slot ${slot} size 8 align 8")));
    generator
        .lines
        .push("entry:\nstore $digest, i64 0\nstore $fuel, i32 40".into());
    generator.counted_loop(0, &[]);
    generator.lines.push("jump done\ndone:".into());
    let digest = generator.assign("i64", "load $digest");
    for shift in (0..64).step_by(8) {
        let shifted = generator.assign("i64", &format!("lshr {digest}, {shift}"));
        let byte = generator.assign("i32", &format!("trunc {shifted}"));
        generator
            .lines
            .push(format!("call @putchar(i32 sext {byte})"));
    }
    parse_main(
        "() -> i32 sext ssa",
        &(generator.lines.join("\n") + "\nreturn 0"),
    )
}

#[test]
fn counted_loops_compute_the_same() {
    let options = Options {
        max_steps: 5000,
        ..Options::default()
    };
    let runs = pipeline_runs(&[&LOOP_PASSES[..], &CLEAN_UPS].concat());
    let mut changes = BTreeMap::from(LOOP_PASSES.map(|name| (name, 0)));
    for seed in 0..PROGRAMS {
        let mut module = program(seed);
        let expected = vouch_interp::run(&[&module], &options);
        if expected.outcome != Outcome::Exited(0) || expected.steps > 2500 {
            continue;
        }
        // Each program skips one pass, so that the later ones also meet the loops that it would have changed.
        let skipped = LOOP_PASSES[seed as usize % 5];
        for &pass in runs.iter().filter(|pass| pass.name != skipped) {
            if !run(pass, &mut module) {
                continue;
            }
            changes.entry(pass.name).and_modify(|count| *count += 1);
            let after = vouch_interp::run(&[&module], &options);
            assert_eq!(
                after.outcome, expected.outcome,
                "seed {seed}, {}",
                pass.name
            );
            assert_eq!(after.stdout, expected.stdout, "seed {seed}, {}", pass.name);
        }
    }
    assert!(
        changes.values().all(|&count| count > PROGRAMS / 100),
        "{changes:?}"
    );
}
