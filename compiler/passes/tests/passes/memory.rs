//! Random accesses of every width, which overlap and alias, in branches and loops.

use crate::{output, parse_main, pipeline_runs, run};
use fastrand::Rng;
use std::collections::BTreeMap;
use vouch_ir::Module;

const PROGRAMS: u64 = 400;
const SIZE: u32 = 24;
const SPLITTING_PASSES: [&str; 4] = ["align", "split-copies", "sroa", "unpun"];
const OTHER_PASSES: [&str; 6] = [
    "dse",
    "licm",
    "load-elim",
    "merge-loads",
    "merge-stores",
    "sink-stores",
];
const CLEAN_UPS: [&str; 3] = ["copyprop", "phi-insert", "rename"];

/// `$a` and `$b` are only named, `%indexed` is in `$c`, and `%hidden` is `$d` in disguise.
const PROLOGUE: &str = "entry:\n%sum: i64 = copy 1\n%zero: i32 = load @x\n%none: i64 = zext %zero
    %indexed: ptr = ptradd $c, %none\n%bits: i64 = ptrtoint $d\n%hidden: ptr = inttoptr %bits";
const OBJECTS: [[&str; 2]; 4] = [
    ["$a", "$a"],
    ["$b", "$b"],
    ["$c", "%indexed"],
    ["$d", "%hidden"],
];

struct Generator {
    random: Rng,
    lines: Vec<String>,
    /// Offsets are multiples of this.
    grain: u32,
}

impl Generator {
    fn assign(&mut self, ty: &str, operation: &str) -> String {
        let var = format!("%v{}", self.lines.len());
        self.lines.push(format!("{var}: {ty} = {operation}"));
        var
    }

    fn address(&mut self, object: usize, bytes: u32) -> String {
        let base = OBJECTS[object][self.random.usize(..2)];
        let offset = self.random.u32(..=SIZE - bytes);
        match offset - offset % self.grain {
            offset if base.starts_with('$') => format!("{base}+{offset}"),
            offset => self.assign("ptr", &format!("ptradd {base}, {offset}")),
        }
    }

    /// What every address is a multiple of, as an access says it.
    fn align(&self) -> String {
        format!("align {}", self.grain.min(8))
    }

    fn absorb(&mut self, word: &str) {
        self.lines.push(format!(
            "%sum: i64 = mul %sum, 1000003\n%sum: i64 = xor %sum, {word}"
        ));
    }

    fn access(&mut self) {
        const TYPES: [(&str, u32, [&str; 2]); 6] = [
            ("i32", 4, ["trunc", "zext"]),
            ("i8", 1, ["trunc", "zext"]),
            ("i16", 2, ["trunc", "zext"]),
            ("i64", 8, ["copy", "copy"]),
            ("f64", 8, ["bitcast", "bitcast"]),
            ("ptr", 8, ["inttoptr", "ptrtoint"]),
        ];
        let (ty, bytes, [narrow, widen]) = TYPES[if self.grain == 16 {
            0
        } else {
            self.random.usize(..6)
        }];
        let object = self.random.usize(..4);
        let length = self.random.u32(..=SIZE);
        match self.random.u8(..12) {
            10 => self.bytewise(object),
            0 if self.grain < 16 => {
                let other = (object + self.random.usize(1..4)) % 4;
                let [to, from] = [object, other].map(|object| self.address(object, length));
                self.lines
                    .push(format!("memcopy {} {to}, {from}, {length}", self.align()));
            }
            1 if self.grain < 16 => {
                let to = self.address(object, length);
                let byte = self.assign("i8", "trunc %sum");
                let byte = if self.random.bool() { &byte } else { "165" };
                self.lines.push(format!("memset {to}, {byte}, {length}"));
            }
            0..5 => {
                let to = self.address(object, bytes);
                let value = self.assign(ty, &format!("{narrow} %sum"));
                self.lines
                    .push(format!("store {} {to}, {value}", self.align()));
            }
            _ => {
                let from = self.address(object, bytes);
                let value = self.assign(ty, &format!("load {} {from}", self.align()));
                let word = self.assign("i64", &format!("{widen} {value}"));
                self.absorb(&word);
            }
        }
    }

    /// Stores or loads some of the bytes of a word, in any order and among other accesses.
    fn bytewise(&mut self, object: usize) {
        let start = self.address(object, 8);
        let is_store = self.random.bool();
        let mut offsets: Vec<u32> = (self.random.u32(..2)..self.random.u32(2..=8)).collect();
        self.random.shuffle(&mut offsets);
        let mut word = self.assign("i64", if is_store { "copy %sum" } else { "copy 0" });
        for (index, offset) in offsets.into_iter().enumerate() {
            let at = self.assign("ptr", &format!("ptradd {start}, {offset}"));
            let shift = 8 * offset;
            if is_store {
                let lowered = self.assign("i64", &format!("ashr {word}, {shift}"));
                let byte = self.assign("i8", &format!("trunc {lowered}"));
                self.lines.push(format!("store {at}, {byte}"));
            } else {
                let byte = self.assign("i8", &format!("load {at}"));
                let extension = self.random.u8(..12);
                let wide = self.assign(
                    "i64",
                    &format!("{} {byte}", if extension == 0 { "sext" } else { "zext" }),
                );
                let raised = self.assign("i64", &format!("shl {wide}, {shift}"));
                word = if index == 0 {
                    raised
                } else {
                    self.assign("i64", &format!("or {word}, {raised}"))
                };
            }
            if self.random.u8(..8) == 0 {
                self.access();
            }
        }
        self.absorb(&word);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..5) {
            let id = self.lines.len();
            match self.random.u8(..if depth == 0 { 1 } else { 5 }) {
                3 => {
                    let test = self.assign("i64", "and %sum, 64");
                    self.lines
                        .push(format!("branch {test}, yes{id}, no{id}\nyes{id}:"));
                    self.statements(depth - 1);
                    self.lines.push(format!("jump join{id}\nno{id}:"));
                    self.statements(depth - 1);
                    self.lines.push(format!("jump join{id}\njoin{id}:"));
                }
                4 => {
                    self.lines
                        .push(format!("%n{id}: i8 = copy 3\njump loop{id}\nloop{id}:"));
                    self.statements(depth - 1);
                    self.lines.push(format!(
                        "%n{id}: i8 = sub %n{id}, 1\nbranch %n{id}, loop{id}, exit{id}\nexit{id}:"
                    ));
                }
                _ => self.access(),
            }
        }
    }
}

fn program(seed: u64) -> Module {
    let grain = [1, 4, 8, 16][seed as usize % 4];
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
        grain,
    };
    generator
        .lines
        .extend(OBJECTS.map(|[slot, _]| format!("slot {slot} size {SIZE} align 8")));
    generator.lines.push(PROLOGUE.into());
    generator
        .lines
        .extend(OBJECTS.map(|[slot, _]| format!("memset {slot}, 90, {SIZE}")));
    generator.statements(3);
    (0..12).for_each(|_| generator.access());
    for shift in (0..64).step_by(8) {
        let bits = generator.assign("i64", &format!("lshr %sum, {shift}"));
        let byte = generator.assign("i32", &format!("trunc {bits}"));
        generator
            .lines
            .push(format!("call @putchar(i32 sext {byte})"));
    }
    parse_main(
        "() -> i32 sext",
        &(generator.lines.join("\n") + "\nreturn 0"),
    )
}

#[test]
fn the_passes_keep_what_a_program_prints() {
    let tested = [&SPLITTING_PASSES[..], &OTHER_PASSES].concat();
    let runs = pipeline_runs(&[&tested[..], &CLEAN_UPS].concat());
    let mut changes: BTreeMap<&str, u64> = tested.iter().map(|&name| (name, 0)).collect();
    for seed in 0..PROGRAMS {
        let mut module = program(seed);
        let expected = output(&module);
        for &pass in &runs {
            // Some programs are not split, so that the later passes meet block copies and punning too.
            let is_skipped = seed % 3 == 0 && SPLITTING_PASSES.contains(&pass.name);
            if !is_skipped && run(pass, &mut module) {
                changes.entry(pass.name).and_modify(|count| *count += 1);
                assert_eq!(output(&module), expected, "seed {seed}, {}", pass.name);
            }
        }
    }
    assert!(
        changes.values().all(|&count| count > PROGRAMS / 20),
        "{changes:?}"
    );
}
