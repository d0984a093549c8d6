//! Checks a function's code against its IR.
//!
//! The bytes do not say where a block starts, which access is volatile or what a call passes. So the
//! walk follows the IR, and for each instruction *lifts* the next bytes to an [`Operation`] of that
//! kind. The code is right if each is the same as the IR's. Where one is not, the walk goes on, so
//! that the function which the object holds instead can be replayed.

mod address;
mod control;
mod operation;
mod reader;

use crate::claims::Claim;
use crate::elf::Home;
use crate::sections::Use;
use crate::{Check, Checker, CodeDifference, require};
use address::{High, Table};
use operation::Operation;
use reader::Reader;
use rustc_hash::FxHashMap;
use vouch_ir::text::Printer;
use vouch_ir::{Block, Function, Inst, Module, Op, Part, SecondaryMap, Stage};

/// An instruction of the IR: its block, and its index there.
type Position = (Block, usize);

struct Walk<'w, 'a> {
    checker: &'w Checker<'a>,
    function: &'w Function,
    section: usize,
    start: u64,
    reader: Reader<'w>,
    position: Position,
    /// The offset of each block so far, and of each instruction of the present one.
    blocks: SecondaryMap<Block, u64>,
    insts: Vec<u64>,
    /// The offsets that branches lead to, which are checked once all are known.
    leads: Vec<Lead>,
    local_leads: Vec<(usize, u64)>,
    /// The `auipc` whose low part has yet to come.
    high: Option<High>,
    table: Option<Table>,
    /// Whether the sequence of [`Part::ThreadHigh`] that is under way may be shortened.
    relaxes_thread_offset: bool,
    /// How many of the checker's ends of assembly lie before this point.
    assembly_passed: usize,
    /// The first is of its code.
    claims: Vec<Claim>,
    /// What the code has in the place of these instructions, and the first such difference.
    changes: FxHashMap<Position, Operation>,
    first_change: Option<(Position, String)>,
}

/// An argument of a terminator, and the offset that the code has for it.
struct Lead {
    position: Position,
    arg: usize,
    offset: u64,
}

impl Checker<'_> {
    pub(crate) fn check_code(&mut self, function: &Function) -> Result<(), CodeDifference> {
        let difference = |message, loc, decoded| CodeDifference {
            symbol: function.symbol,
            message,
            loc,
            decoded,
        };
        let mut walk =
            Walk::new(self, function).map_err(|it| difference(it, function.loc, None))?;
        let walked = walk
            .run()
            .map_err(|it| (walk.position, walk.with_last(&it)));
        let is_other_code = walked.is_ok() && !walk.changes.is_empty();
        let decoded = is_other_code.then(|| Box::new(walk.decoded()));
        let Some(((block, index), found)) = walk.first_change.take().or(walked.err()) else {
            let mut claims = walk.claims;
            // Its uses of one literal each claim it.
            claims.sort_by_key(|it| (it.section, it.range.start));
            claims.dedup();
            self.claims.append(&mut claims);
            return Ok(());
        };
        // So that a waiver of this function does not hide what else is in the file.
        let code = walk.claims.swap_remove(0);
        self.claims.push(code);
        let inst = &function.blocks[block].insts[index];
        let expected = Printer::new(function, &self.module.globals).inst(inst);
        let message = format!("the object differs from `{expected}`: {found}");
        Err(difference(message, inst.loc, decoded))
    }

    pub(crate) fn find_assembly_ends(&self) -> Check<Vec<(usize, u64)>> {
        let lists = self.elf.sections.iter();
        let lists = lists
            .filter(|it| self.has_assembly_text && it.name == Module::ASSEMBLY_ENDS.as_bytes());
        let ends = lists
            .flat_map(|list| &list.relocations)
            .map(|it| self.label(it));
        let mut ends = ends.collect::<Check<Vec<_>>>()?;
        ends.sort_unstable();
        Ok(ends)
    }
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(checker: &'w Checker<'a>, function: &'w Function) -> Check<Self> {
        require(
            function.stage == Stage::Expanded,
            "it has not been expanded",
        )?;
        let globals = &checker.module.globals;
        let global = &globals.symbols[function.symbol];
        let entry = checker.definition(function.symbol)?;
        let Home::Section(index) = entry.home else {
            return Err("it lies in no section".into());
        };
        let section = &checker.elf.sections[index];
        let start = entry.value;
        let end = start
            .checked_add(entry.size)
            .filter(|&end| end <= section.bytes.len() as u64);
        let end = end.ok_or("it runs past the end of its section")?;
        checker.check_section(section, Use::Code, global, global.section.as_deref())?;
        let compresses = globals.extensions.compressed;
        let least = checker
            .shortest_instruction()
            .min(if compresses { 2 } else { 4 });
        let align = function
            .align
            .map_or(least, |asked| least.max(asked.into()));
        let padding = checker.check_alignment(section, start, align)?;
        let claim = Claim {
            section: index,
            range: padding..end,
            start,
            align,
            order: None,
        };
        Ok(Walk {
            checker,
            function,
            section: index,
            start,
            // Assembly text may switch compression on.
            reader: Reader::new(section, start, end, compresses || checker.has_assembly_text),
            position: (function.entry(), 0),
            blocks: SecondaryMap::with_capacity(function.blocks.len()),
            insts: Vec::new(),
            leads: Vec::new(),
            local_leads: Vec::new(),
            high: None,
            table: None,
            relaxes_thread_offset: false,
            assembly_passed: checker
                .assembly_ends
                .partition_point(|&it| it < (index, start)),
            claims: vec![claim],
            changes: FxHashMap::default(),
            first_change: None,
        })
    }

    fn run(&mut self) -> Check {
        let function = self.function;
        for (index, &block) in function.layout.iter().enumerate() {
            self.blocks[block] = self.reader.offset;
            self.block(block, function.layout.get(index + 1).copied())?;
        }
        require(self.reader.offset == self.reader.end, "more code follows")?;
        self.reader.last = None;
        std::mem::take(&mut self.leads)
            .iter()
            .try_for_each(|lead| self.follow(lead))
    }

    fn block(&mut self, block: Block, next: Option<Block>) -> Check {
        let function = self.function;
        self.insts.clear();
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            self.position = (block, index);
            self.insts.push(self.reader.offset);
            if function.is_tail_call(block, index) {
                self.call(inst, true)?;
                break;
            }
            self.inst(inst, next)?;
        }
        for (index, offset) in std::mem::take(&mut self.local_leads) {
            self.position = (block, index);
            self.reader.last = None;
            let distance = function.args(&function.blocks[block].insts[index])[2].as_signed();
            let target =
                distance.and_then(|it| self.insts.get(index.checked_add_signed(it as isize)?));
            require(target == Some(&offset), "it leads elsewhere")?;
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, next: Option<Block>) -> Check {
        let args = self.function.args(inst);
        let lifted = match inst.op {
            Op::Jump if args[0].as_block() == next => return Ok(()),
            Op::Jump => return self.jump_to_block(),
            Op::Call(_) => return self.call(inst, false),
            Op::Helper(helper) => return self.helper(helper, args),
            Op::Return => return self.jump_through(vouch_ir::Reg::RA.var().into(), false),
            Op::Part(Part::Jr) => return self.jump_by_table(args),
            Op::Asm(asm) if self.function.asms[asm].is_blank() => return Ok(()),
            Op::Asm(_) => return self.skip_assembly(),
            Op::RvBranch(cond) => self.branch(cond, args)?,
            Op::Part(Part::Bne) => self.local_branch(args)?,
            Op::Part(Part::Auipc(anchor)) => self.high(anchor, args)?,
            Op::Part(Part::AddLow | Part::LoadLow { .. } | Part::StoreLow { .. }) => self.low()?,
            Op::Part(part @ (Part::ThreadHigh | Part::ThreadAdd | Part::ThreadLow)) => {
                self.thread_offset(part, args)?
            }
            _ => {
                let instruction = self.reader.next()?.plain()?;
                Operation::decoded(instruction).ok_or("it is another kind of instruction")?
            }
        };
        let expected = Operation::of(self.function, inst);
        if lifted != expected {
            self.compare(expected, lifted);
        }
        Ok(())
    }

    fn compare(&mut self, mut expected: Operation, lifted: Operation) {
        let is_volatile = expected.op.volatile_mut().is_some_and(|it| *it);
        let mut lifted = lifted.canonical(self.function);
        if lifted != expected.canonical(self.function) {
            if let Some(volatile) = lifted.op.volatile_mut() {
                *volatile = is_volatile;
            }
            self.change(lifted, "it is another operation, or has other operands");
        }
    }

    /// Notes what the code has in the place of the present instruction.
    fn change(&mut self, lifted: Operation, why: &str) {
        if self.first_change.is_none() {
            self.first_change = Some((self.position, self.with_last(why)));
        }
        self.changes.insert(self.position, lifted);
    }

    /// The present instruction, with any change that has been noted.
    fn present(&self) -> Operation {
        let (block, index) = self.position;
        let original = || Operation::of(self.function, &self.function.blocks[block].insts[index]);
        self.changes
            .get(&self.position)
            .cloned()
            .unwrap_or_else(original)
    }

    fn with_last(&self, why: &str) -> String {
        match self.reader.last {
            Some(last) => {
                let offset = self.reader.offset - self.start;
                format!("it has `{last}`, which ends at byte {offset} of the function; {why}")
            }
            None => why.into(),
        }
    }

    fn follow(&mut self, lead: &Lead) -> Check {
        self.position = lead.position;
        let (block, index) = lead.position;
        let expected = self
            .function
            .args(&self.function.blocks[block].insts[index])[lead.arg];
        if expected
            .as_block()
            .is_some_and(|it| self.blocks[it] == lead.offset)
        {
            return Ok(());
        }
        let mut blocks = self.function.layout.iter().copied();
        let found = blocks.rfind(|&it| self.blocks[it] == lead.offset);
        let mut lifted = self.present();
        lifted.args[lead.arg] = found.ok_or("it leads to no block")?.into();
        self.change(lifted, "it leads to another block");
        Ok(())
    }

    /// The statement's own instructions are not read, nor their relocations.
    fn skip_assembly(&mut self) -> Check {
        self.reader.last = None;
        let end = self.checker.assembly_ends.get(self.assembly_passed);
        let is_ahead = |&&(section, end): &&(usize, u64)| {
            section == self.section && (self.reader.offset..=self.reader.end).contains(&end)
        };
        let &(_, end) = end
            .filter(is_ahead)
            .ok_or("it does not say where that ends")?;
        self.assembly_passed += 1;
        let stay_within = self.reader.skip_to(end).iter().all(|it| it.end() <= end);
        require(stay_within, "a relocation reaches past its end")
    }

    fn decoded(&self) -> Function {
        let mut function = self.function.clone();
        for (&(block, index), lifted) in &self.changes {
            let inst = &mut function.blocks[block].insts[index];
            let results = match inst.op {
                Op::Call(_) => self.function.results(inst),
                _ => lifted.result.as_slice(),
            };
            *inst = function
                .pool
                .inst(lifted.op, results, &lifted.args, inst.loc);
        }
        function
    }
}
