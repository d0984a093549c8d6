//! The trail changes no code, and its labels are true.
//!
//! The labels are checked by running the allocated code on symbols, along paths picked at random.
//! An instruction that computes a value makes a new symbol, and a move only passes one on. Each
//! labelled operand must then hold the symbol that its variable would have in the SSA form.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use vouch_driver::{
    Decision, Encoder, Error, Level, Observer, Pass, PassRun, Settings, Source, Unobserved,
};
use vouch_ir::text::Printer;
use vouch_ir::{
    Block, Function, Inst, Module, Op, Operand, OperandIndex, Reg, RvLoad, RvStore, Stage,
    Transfer, Var,
};

const WALKS: u64 = 4;
const BLOCKS_IN_A_WALK: usize = 300;

/// What a place holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Symbol {
    /// The result of one run of an instruction.
    Computed(usize),
    Bits(u64),
    Address(Operand),
    /// It came from an instruction that has no label, so it may be anything.
    Unknown,
}

/// One path through a function after `regalloc`.
struct Walk<'a> {
    /// The function as `regalloc` got it.
    ssa: &'a Function,
    code: &'a Function,
    /// The source of each of `ssa`'s copies.
    copies: &'a HashMap<Var, Operand>,
    /// Whether `code` still has the edges of `ssa`, which give the phis their values.
    has_same_edges: bool,
    variables: HashMap<Var, Symbol>,
    places: HashMap<Var, Symbol>,
    /// The frame, by base and offset.
    words: HashMap<[Operand; 2], Symbol>,
    /// The copies that claim to define a phi of the next block.
    for_next_block: Vec<(Operand, Symbol)>,
    computed: usize,
    checked: usize,
}

impl Walk<'_> {
    fn fresh(&mut self) -> Symbol {
        self.computed += 1;
        Symbol::Computed(self.computed)
    }

    fn is_phi(&self, var: Var) -> bool {
        let mut phis = self.ssa.insts().filter(|inst| inst.op == Op::Phi);
        phis.any(|phi| self.ssa.results(phi) == [var])
    }

    /// What an operand of `ssa` has.
    fn value(&self, operand: Operand) -> Symbol {
        match operand {
            Operand::Var(var) => match self.copies.get(&var) {
                Some(&source) => self.value(source),
                None => self.variables.get(&var).copied().unwrap_or(Symbol::Unknown),
            },
            _ => self.content(operand),
        }
    }

    /// What an operand of `code` has.
    fn content(&self, operand: Operand) -> Symbol {
        match operand {
            Operand::Var(var) => self.places.get(&var).copied().unwrap_or(Symbol::Unknown),
            Operand::Const(_, bits) => Symbol::Bits(bits),
            _ => Symbol::Address(operand),
        }
    }

    fn check(&mut self, label: Option<Operand>, held: Symbol) -> Result<(), String> {
        let expected = label.map_or(Symbol::Unknown, |label| self.value(label));
        if expected == Symbol::Unknown || held == Symbol::Unknown {
            return Ok(());
        }
        self.checked += 1;
        if expected == held {
            return Ok(());
        }
        Err(format!(
            "{label:?} is {expected:?}, but its place has {held:?}"
        ))
    }

    fn enter(&mut self) {
        for &transfer in &self.code.pool.trail().unwrap().transfers {
            if let Transfer::Placed { var, place, .. } = transfer
                && self.ssa.params.contains(&var)
            {
                let symbol = self.fresh();
                self.variables.insert(var, symbol);
                self.places.insert(place, symbol);
            }
        }
    }

    /// Runs the phis of both versions.
    fn take_edge(&mut self, from: Block, to: Block) -> Result<(), String> {
        let code = self.code;
        let mut arrivals = Vec::new();
        for phi in code.phis(to) {
            let position = code.args(phi).iter().position(|&arg| arg == from.into());
            let input = OperandIndex::Arg(position.unwrap() + 1);
            let held = self.content(code.pool.operand(phi, input));
            self.check(code.pool.label(phi, input), held)?;
            let label = code.pool.label(phi, OperandIndex::Result(0));
            self.for_next_block.extend(label.map(|label| (label, held)));
            arrivals.push((code.results(phi)[0], held));
        }
        self.places.extend(arrivals);
        if self.has_same_edges {
            let ssa = self.ssa;
            let input = |phi| (ssa.results(phi)[0], self.value(ssa.phi_input(phi, from)));
            let inputs: Vec<_> = ssa.phis(to).iter().map(input).collect();
            self.variables.extend(inputs);
        }
        for (label, held) in std::mem::take(&mut self.for_next_block) {
            self.check(Some(label), held)?;
        }
        Ok(())
    }

    /// Checks where the trail says that the block's phis are as it starts.
    fn check_placed(&mut self, start: Block) -> Result<(), String> {
        for &transfer in &self.code.pool.trail().unwrap().transfers {
            if let Transfer::Placed { var, block, place } = transfer
                && block == start
            {
                self.check(Some(var.into()), self.content(place.into()))?;
            }
        }
        Ok(())
    }

    fn step(&mut self, inst: &Inst) -> Result<(), String> {
        let code = self.code;
        let args = code.args(inst);
        let label = |index| code.pool.label(inst, index);
        let offset_label = || label(OperandIndex::Arg(1));
        let is_in_frame = [Reg::SP, Reg::FP]
            .iter()
            .any(|base| args.first() == Some(&base.var().into()));
        let is_access = matches!(inst.op, Op::RvLoad { .. } | Op::RvStore { .. });
        for (index, &arg) in args.iter().enumerate() {
            let is_offset = index == 1 && (is_access || is_in_frame);
            if !is_offset {
                self.check(label(OperandIndex::Arg(index)), self.content(arg))?;
            }
        }
        let moved: Option<Vec<Symbol>> = match inst.op {
            Op::Copy | Op::ParallelCopy => {
                Some(args.iter().map(|&arg| self.content(arg)).collect())
            }
            Op::RvStore {
                op: RvStore::Sd | RvStore::Fsd,
                ..
            } if is_in_frame => {
                self.words.insert([args[0], args[1]], self.content(args[2]));
                None
            }
            Op::RvLoad {
                op: RvLoad::Ld | RvLoad::Fld,
                ..
            } if matches!(offset_label(), Some(Operand::Var(_))) => {
                let word = self.words.get(&[args[0], args[1]]).filter(|_| is_in_frame);
                let held = word.copied().unwrap_or(Symbol::Unknown);
                self.check(offset_label(), held)?;
                Some(vec![held])
            }
            Op::Rv(_) if is_in_frame && matches!(offset_label(), Some(Operand::Slot(..))) => {
                offset_label().map(|slot| vec![Symbol::Address(slot)])
            }
            _ => None,
        };
        for (index, &place) in code.results(inst).iter().enumerate() {
            let label = label(OperandIndex::Result(index));
            let held = match (&moved, label) {
                (Some(moved), _) => moved[index],
                // A copy for a phi's edge may have become a sequence, whose value is not followed here.
                (None, Some(Operand::Var(var)))
                    if code.stage == Stage::Expanded && self.is_phi(var) =>
                {
                    Symbol::Unknown
                }
                (None, Some(Operand::Var(var))) if !self.copies.contains_key(&var) => {
                    let symbol = self.fresh();
                    self.variables.insert(var, symbol);
                    symbol
                }
                (None, _) => Symbol::Unknown,
            };
            if self.check(label, held).is_err() {
                self.for_next_block.extend(label.map(|label| (label, held)));
            }
            self.places.insert(place, held);
        }
        Ok(())
    }
}

/// Checks the labels after each pass from `regalloc` on.
struct Checker;

#[derive(Default)]
struct Notes {
    ssa: Option<Arc<Function>>,
    has_lost_edges: bool,
    checked: usize,
}

fn check_labels(run: &PassRun, notes: &mut Notes, ssa: &Function) -> Result<(), String> {
    let code = run.after;
    let copies = ssa.insts().filter(|inst| inst.op == Op::Copy);
    let copies = copies
        .map(|inst| (ssa.results(inst)[0], ssa.args(inst)[0]))
        .collect();
    for seed in 0..WALKS {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut walk = Walk {
            ssa,
            code,
            copies: &copies,
            has_same_edges: !notes.has_lost_edges,
            variables: HashMap::new(),
            places: HashMap::new(),
            words: HashMap::new(),
            for_next_block: Vec::new(),
            computed: 0,
            checked: 0,
        };
        walk.enter();
        let mut block = code.entry();
        for _ in 0..BLOCKS_IN_A_WALK {
            if run.pass.name == "regalloc" {
                walk.check_placed(block)?;
            }
            for inst in &code.blocks[block].insts[code.phis(block).len()..] {
                let text = || Printer::new(code, run.globals).inst(inst);
                walk.step(inst)
                    .map_err(|error| format!("{}: {error}", text()))?;
            }
            let Some(next) = random.choice(code.successors(block).collect::<Vec<_>>()) else {
                break;
            };
            walk.take_edge(block, next)?;
            block = next;
        }
        notes.checked += walk.checked;
    }
    Ok(())
}

impl Observer for Checker {
    type Notes = Notes;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, run: PassRun, notes: &mut Notes) -> Result<Decision, Error> {
        if run.after.stage >= Stage::Allocated {
            let ssa = notes.ssa.get_or_insert_with(|| run.before.clone()).clone();
            notes.has_lost_edges |=
                run.after.layout != run.before.layout && run.pass.name != "regalloc";
            notes.has_lost_edges |= run.pass.name == "layout";
            let name = &run.globals.symbols[run.after.symbol].name;
            check_labels(&run, notes, &ssa)
                .map_err(|error| Error::internal(run.pass.name, format!("{name}: {error}")))?;
        }
        Ok(Decision::Continue)
    }
}

fn programs() -> Vec<PathBuf> {
    let corpus = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../corpus");
    let folders = ["examples", "conformance", "faults", "bench"];
    let entries = folders
        .iter()
        .flat_map(|name| corpus.join(name).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "c"))
        .collect()
}

fn assembly(module: &Module) -> String {
    let mut encoder = Encoder::default();
    encoder.options.line_tables = true;
    encoder.assembly(module).unwrap()
}

#[test]
fn a_trail_changes_no_code_and_its_labels_are_true() {
    let mut checked = 0;
    for path in programs() {
        for level in [Level::O0, Level::Size, Level::O2] {
            let settings = Settings {
                level,
                ..Settings::default()
            };
            let mut plain = Source::read(&path)
                .unwrap()
                .translate(&settings)
                .unwrap()
                .result;
            let mut followed = plain.clone();
            followed
                .functions
                .iter_mut()
                .for_each(Function::start_trail);
            settings.pipeline().run(&mut plain, &Unobserved).unwrap();
            let notes = settings.pipeline().run(&mut followed, &Checker);
            let notes = notes.unwrap_or_else(|error| panic!("{} {level}: {error}", path.display()));
            assert!(
                assembly(&plain) == assembly(&followed),
                "{} {level}",
                path.display()
            );
            checked += notes.iter().map(|it| it.checked).sum::<usize>();
        }
    }
    assert!(checked > 1_000_000, "only {checked} labels were checked");
}
