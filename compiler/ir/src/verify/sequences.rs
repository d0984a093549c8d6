//! The sequences of real instructions that stand for one instruction of the IR. The table is
//! trusted: it is what an expanded function means.
//!
//! Those for addresses are the psABI's, from its chapters on code models and on thread-local storage.
//! Those for atomics are its mapping of sequential consistency. Each overwrites only its result and
//! the registers that [`Function::clobbers`] gives for its meaning, and reads its arguments before it
//! writes its result.
//!
//! A row is written as IR text is. A capital letter stands for any operand, the same wherever it
//! recurs, and `...` for all the rest.

use super::contraction::is_single;
use crate::text::mnemonic;
use crate::{
    AtomicOp, Frame, Function, Global, Globals, Helper, IMMEDIATE_RANGE, Inst, Linkage, Op,
    Operand, Part, Reg, RvLoad, RvStore, StackOp, Stage, TlsModel, Type, Var,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;
use strum::IntoEnumIterator;

/// What the probe of a whole frame is found as. It may only open a function, where `t5` and `t6` hold
/// nothing, so it stands for no instruction.
pub const FRAME_PROBE: Op = Op::Part(Part::Bne);

/// The rows, by the first part in each.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    table.add_addresses();
    table.add_accesses("");
    table.add_accesses(" volatile");
    table.add_control();
    table.add_allocation(
        "sub.sp t6",
        [
            |it| !it.is_probed() && is_above_near(it),
            |it| !it.is_probed() && is_above_far(it),
        ],
    );
    table.add_probes();
    for ty in [Type::I8, Type::I16, Type::I32, Type::I64] {
        table.add_atomics(ty);
    }
    table
});

#[derive(Default)]
struct Table(FxHashMap<Part, Vec<Row>>);

impl Table {
    fn add_addresses(&mut self) {
        let mut copy = |condition: Condition, operands: &str, sequence: &str| {
            self.add(Op::Copy, operands, condition, sequence);
        };
        copy(
            is_near,
            "R = S",
            "R = auipc.pcrel_hi S; R = addi.pcrel_lo R",
        );
        copy(
            |it| it.whole_symbol().is_some_and(|global| !global.thread_local),
            "R = S",
            "R = auipc.got_pcrel_hi S; R = ld.pcrel_lo R",
        );
        copy(
            has_fixed_thread_offset,
            "R = S",
            "R = lui.tprel_hi S; R = add.tprel_add R, S; R = addi.tprel_lo R, S",
        );
        copy(
            is_thread_local,
            "R = S",
            "R = auipc.tls_ie_pcrel_hi S; R = ld.pcrel_lo R; R = add.tp R",
        );
        copy(
            |it| it.integer('K').is_some(),
            "R = K",
            "R = auipc.literal K; R = ld.pcrel_lo R",
        );
        copy(
            |it| matches!(it.get('K'), Some(Operand::Const(Type::F64, _))),
            "R = K",
            "t6 = auipc.literal K; R = fld.pcrel_lo t6",
        );
        self.add(
            Op::Helper(Helper::TlsAddress),
            "R = S",
            is_thread_local,
            "a0 = auipc.tls_gd_pcrel_hi S; a0 = addi.pcrel_lo a0; R = __tls_get_addr S",
        );
    }

    fn add_accesses(&mut self, marker: &str) {
        let volatile = !marker.is_empty();
        for op in RvLoad::iter() {
            let base = if op.ty().is_float() { "t6" } else { "R" };
            let sequence = format!("{base} = auipc.pcrel_hi S; R = {op}.pcrel_lo{marker} {base}");
            self.add(Op::RvLoad { op, volatile }, "R = S, 0", is_near, &sequence);
        }
        for op in RvStore::iter() {
            let sequence = format!("t6 = auipc.pcrel_hi S; {op}.pcrel_lo{marker} t6, V");
            self.add(Op::RvStore { op, volatile }, "S, 0, V", is_near, &sequence);
        }
    }

    fn add_control(&mut self) {
        self.add(
            Op::JumpTable,
            "A, ...",
            |_| true,
            "t5 = sll A, 3; t6 = auipc.table; t5 = add t5, t6; t5 = ld.pcrel_lo t5; jr t5, ...",
        );
    }

    /// `lower` moves `sp` down by `A`, rounded up. The new object lies above the outgoing arguments.
    fn add_allocation(&mut self, lower: &str, [near, far]: [Condition; 2]) {
        let lower = format!("t6 = add A, 15; t6 = and t6, -16; {lower}");
        let allocate = Op::Stack(StackOp::Allocate);
        self.add(allocate, "R = A", near, &format!("{lower}; R = add sp, L"));
        let sequence = format!("{lower}; t6 = copy H; t6 = add t6, L; R = add sp, t6");
        self.add(allocate, "R = A", far, &sequence);
    }

    /// A probe touches the stack once in each interval, from the top down.
    fn add_probes(&mut self) {
        let interval = Frame::PROBE_INTERVAL;
        let lower = format!(
            "t5 = sub sp, t6; t6 = and t6, {}; sub.sp t6;
             t6 = ld sp, 0; t6 = sub sp, t5; sp = add sp, -{interval}; bne.local t6, 0, -3;
             sp = copy t5",
            interval - 1
        );
        self.add_allocation(
            &lower,
            [
                |it| it.is_probed() && is_above_near(it),
                |it| it.is_probed() && is_above_far(it),
            ],
        );
        let frame = format!(
            "t6 = copy C; t6 = sll t6, N; t6 = sub sp, t6; t5 = copy sp;
             t5 = add t5, -{interval}; sd t5, 0, 0; bne.local t5, t6, -2"
        );
        self.add(FRAME_PROBE, "", covers_frame, &frame);
    }

    fn add_atomics(&mut self, ty: Type) {
        use AtomicOp::*;
        let mut add = |op: AtomicOp, operands: &str, sequence: String| {
            self.add(Op::Atomic { op, ty }, operands, |_| true, &sequence);
        };
        let width = ["b", "h", "w", "d"][ty.bytes().ilog2() as usize];
        let load = format!("fence.rw.rw; R = l{width} A, 0; fence.r.rw");
        add(Load, "R = A", load);
        let store = format!("fence.rw.w; s{width} A, 0, V; fence.rw.rw");
        add(Store, "A, V", store);
        if ty.bytes() < 4 {
            let compare = "t6 = xor t5, t4; t6 = and t6, t2; bne.local t6, 0, 7; t6 = copy t3";
            add(CompareSwap, "R = A, E, V", within_word(ty, "E", compare));
            add(Swap, "R = A, V", within_word(ty, "V", "t6 = copy t3"));
            for op in [Add, And, Or, Xor] {
                let combine = format!("t6 = {op} t5, t3");
                add(op, "R = A, V", within_word(ty, "V", &combine));
            }
            return;
        }
        // `lr.w` sign-extends, so what is expected must be extended too.
        let expected = if ty == Type::I32 {
            "addw E, 0"
        } else {
            "copy E"
        };
        let compare_swap = format!(
            "t5 = {expected}; t6 = lr.{width}.aqrl A; bne.local t6, t5, 3;
             t5 = sc.{width}.rl A, V; bne.local t5, 0, -4; R = copy t6"
        );
        add(CompareSwap, "R = A, E, V", compare_swap);
        for op in [Swap, Add, And, Or, Xor] {
            add(op, "R = A, V", format!("R = amo{op}.{width}.aqrl A, V"));
        }
    }

    fn add(&mut self, op: Op, operands: &str, condition: Condition, sequence: &str) {
        let steps: Vec<Step> = sequence.split(';').map(Step::parse).collect();
        let first_part = steps
            .iter()
            .enumerate()
            .find_map(|(at, step)| match step.op {
                Op::Part(part) => Some((at, part)),
                _ => None,
            });
        let (before, part) = first_part.expect("a sequence has a part");
        self.0.entry(part).or_default().push(Row {
            meaning: Step::with_operands(op, operands),
            condition,
            steps,
            before,
        });
    }
}

/// A read-modify-write of a byte or a halfword, inside its aligned word. `combine` leaves the new
/// field in `t6`, from the old word in `t5`, the value in `t3` and what is expected in `t4`. The new
/// word is `old ^ ((old ^ new) & mask)`, which leaves the neighbouring bytes as they were.
fn within_word(ty: Type, expected: &str, combine: &str) -> String {
    let mask = match ty {
        Type::I8 => "t2 = copy 255",
        _ => "t2 = copy 65536; t2 = addw t2, -1",
    };
    let loop_length = 5 + combine.split(';').count();
    let unused = 64 - ty.bits();
    format!(
        "t0 = and A, -4; t1 = sll A, 3; {mask}; t2 = sllw t2, t1;
         t3 = sllw V, t1; t4 = sllw {expected}, t1;
         t5 = lr.w.aqrl t0; {combine}; t6 = xor t6, t5; t6 = and t6, t2; t6 = xor t6, t5;
         t6 = sc.w.rl t0, t6; bne.local t6, 0, -{loop_length};
         t5 = srlw t5, t1; t5 = sll t5, {unused}; R = sra t5, {unused}"
    )
}

/// `L` is the size of the outgoing arguments.
fn is_above_near(it: &Match) -> bool {
    it.immediate('L').is_some_and(|low| it.is_outgoing(low))
}

/// `H + L` is.
fn is_above_far(it: &Match) -> bool {
    let high = it.integer('H').filter(|&high| is_single(high));
    let halves = high.zip(it.immediate('L'));
    halves.is_some_and(|(high, low)| it.is_outgoing(high + low))
}

/// `C << N` is a whole number of intervals. It leaves less than one of the frame untouched, and goes
/// at most a 256th of the frame beyond it.
fn covers_frame(it: &Match) -> bool {
    let shifts = i64::from(Frame::PROBE_INTERVAL.ilog2())..52;
    let (Some(count @ 1..), Some(shift), Some(frame)) = (
        it.immediate('C'),
        it.integer('N').filter(|shift| shifts.contains(shift)),
        &it.function.frame,
    ) else {
        return false;
    };
    let depth = (count as u64) << shift;
    it.function.needs_frame_probe()
        && depth + Frame::PROBE_INTERVAL > frame.size
        && depth <= frame.size + frame.size / 256
}

/// The symbol is at a fixed distance from the code: no other module's can take its place, and it
/// is not null.
fn is_near(it: &Match) -> bool {
    let Some(Operand::Global(symbol, _)) = it.get('S') else {
        return false;
    };
    it.globals.symbols.get(symbol).is_some_and(|global| {
        let is_fixed = it.globals.fixed_address && global.linkage != Linkage::Weak;
        !global.thread_local && (is_fixed || it.globals.is_final(symbol))
    })
}

fn is_thread_local(it: &Match) -> bool {
    it.whole_symbol()
        .is_some_and(|global| global.thread_local && global.accessor().is_none())
}

/// The symbol is in the executable's own block of thread-local storage, or the source says so.
fn has_fixed_thread_offset(it: &Match) -> bool {
    let Some(Operand::Global(symbol, _)) = it.get('S').filter(|_| is_thread_local(it)) else {
        return false;
    };
    it.globals.symbols[symbol].tls_model == TlsModel::LocalExec
        || (!it.globals.pic && it.globals.is_final(symbol))
}

/// What must hold of a row's operands.
type Condition = fn(&Match) -> bool;

struct Row {
    meaning: Step,
    condition: Condition,
    steps: Vec<Step>,
    /// How many of the steps precede the first part.
    before: usize,
}

/// The pattern of one instruction.
struct Step {
    op: Op,
    results: Vec<Pattern>,
    args: Vec<Pattern>,
}

#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    Exactly(Operand),
    Letter(char),
    Rest,
}

impl Step {
    fn parse(text: &str) -> Step {
        let (result, rest) = text.split_once('=').unwrap_or(("", text));
        let (word, args) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
        let op = mnemonic(word, Stage::Expanded).or_else(|| word.parse().ok().map(Op::Helper));
        let mut op = op.expect("a row has only opcodes");
        let marked = args.strip_prefix("volatile");
        if let Some(volatile) = op.volatile_mut() {
            *volatile = marked.is_some();
        }
        Step::with_operands(op, &format!("{result}={}", marked.unwrap_or(args)))
    }

    fn with_operands(op: Op, text: &str) -> Step {
        let pattern = |word: &str| match (word.parse(), Reg::named(word)) {
            (Ok(number), _) => Pattern::Exactly(Operand::int(Type::I64, number)),
            (_, Some(reg)) => Pattern::Exactly(reg.var().into()),
            _ if word == "..." => Pattern::Rest,
            _ => Pattern::Letter(word.parse().expect("any other operand is a letter")),
        };
        let patterns = |list: &str| {
            let words = list.split(',').map(str::trim);
            words.filter(|word| !word.is_empty()).map(pattern).collect()
        };
        let (results, args) = text.split_once('=').unwrap_or(("", text));
        Step {
            op,
            results: patterns(results),
            args: patterns(args),
        }
    }
}

/// A row, as far as it has been matched.
struct Match<'a> {
    function: &'a Function,
    globals: &'a Globals,
    letters: SmallVec<[(char, Operand); 4]>,
    rest: &'a [Operand],
}

impl<'a> Match<'a> {
    fn get(&self, letter: char) -> Option<Operand> {
        let bound = self.letters.iter().find(|bound| bound.0 == letter);
        bound.map(|bound| bound.1)
    }

    fn integer(&self, letter: char) -> Option<i64> {
        match self.get(letter)? {
            Operand::Const(Type::I64, bits) => Some(bits as i64),
            _ => None,
        }
    }

    fn immediate(&self, letter: char) -> Option<i64> {
        self.integer(letter)
            .filter(|value| IMMEDIATE_RANGE.contains(value))
    }

    /// `S`, if it has no offset. A word of the global offset table cannot have one.
    fn whole_symbol(&self) -> Option<&Global> {
        match self.get('S')? {
            Operand::Global(symbol, 0) => self.globals.symbols.get(symbol),
            _ => None,
        }
    }

    fn is_probed(&self) -> bool {
        self.function.codegen.probes_stack
    }

    fn is_outgoing(&self, bytes: i64) -> bool {
        let frame = self.function.frame.as_ref();
        frame.is_some_and(|frame| i64::from(frame.outgoing) == bytes)
    }

    fn operand(&mut self, pattern: Pattern, operand: Operand) -> bool {
        match pattern {
            Pattern::Exactly(expected) => operand == expected,
            // Between two steps a result holds half of a value, which `sp` never may.
            Pattern::Letter('R') if operand == Reg::SP.var().into() => false,
            Pattern::Letter(letter) => match self.get(letter) {
                Some(bound) => bound == operand,
                None => {
                    self.letters.push((letter, operand));
                    true
                }
            },
            Pattern::Rest => false,
        }
    }

    fn step(&mut self, step: &Step, inst: &Inst) -> bool {
        let results = self.function.results(inst);
        let mut args = self.function.args(inst);
        let mut patterns = &step.args[..];
        if let [first @ .., Pattern::Rest] = patterns {
            (args, self.rest) = args.split_at(first.len().min(args.len()));
            patterns = first;
        }
        let operands = results
            .iter()
            .map(|&var| var.into())
            .chain(args.iter().copied());
        let mut pairs = step.results.iter().chain(patterns).zip(operands);
        step.op == inst.op
            && step.results.len() == results.len()
            && patterns.len() == args.len()
            && pairs.all(|(&pattern, operand)| self.operand(pattern, operand))
    }

    fn fill(&self, patterns: &[Pattern]) -> SmallVec<[Operand; 4]> {
        let mut operands = SmallVec::new();
        for &pattern in patterns {
            match pattern {
                Pattern::Exactly(operand) => operands.push(operand),
                Pattern::Letter(letter) => operands.extend(self.get(letter)),
                Pattern::Rest => operands.extend_from_slice(self.rest),
            }
        }
        operands
    }
}

/// A sequence in a block, and the instruction that it stands for.
pub struct Found {
    /// How many of its instructions precede its first part.
    pub before: usize,
    pub length: usize,
    pub op: Op,
    pub results: SmallVec<[Var; 1]>,
    pub args: SmallVec<[Operand; 4]>,
}

/// The sequence among `insts` whose first part is the one `at` this index.
pub fn find(function: &Function, globals: &Globals, insts: &[Inst], at: usize) -> Option<Found> {
    let Op::Part(part) = insts[at].op else {
        return None;
    };
    TABLE.0.get(&part)?.iter().find_map(|row| {
        let candidates = insts[at.checked_sub(row.before)?..].get(..row.steps.len())?;
        let mut it = Match {
            function,
            globals,
            letters: SmallVec::new(),
            rest: &[],
        };
        let mut pairs = row.steps.iter().zip(candidates);
        let fits = pairs.all(|(step, inst)| it.step(step, inst)) && (row.condition)(&it);
        fits.then(|| Found {
            before: row.before,
            length: row.steps.len(),
            op: row.meaning.op,
            results: SmallVec::from_iter(
                it.fill(&row.meaning.results)
                    .iter()
                    .filter_map(|it| it.as_var()),
            ),
            args: it.fill(&row.meaning.args),
        })
    })
}
