//! Checks that a finished object file is the module that the last pass left, whoever assembled it.
//!
//! It is trusted, and shares no table with the encoder: [`instruction`] is written from the ISA
//! manual, and the rest from the ELF psABI.
//!
//! # The argument
//!
//! The linker copies each section that is loaded, and applies its relocations. So what a definition
//! becomes depends only on its symbol, its bytes, the relocations that touch them and its section.
//!
//! 1. Each function decodes to its IR, one instruction for one. A branch may have any form that
//!    leads to the right block, however the linker shortens the code between (`code`).
//! 2. Each datum has its bytes, and a relocation for each address and no other (`data`).
//! 3. Each has its binding, visibility, type, size and alignment, in a section that suits it
//!    (`symbols`, `sections`).
//! 4. Each of those checks *claims* the bytes that it has read. No two claims overlap, and no
//!    relocation reaches into one from outside. Unless the source has assembly text, which may add
//!    anything, nothing else is loaded and no other symbol is visible (`claims`).
//!
//! It takes the linker to do as the psABI says. It does not read the instructions of an `asm`
//! statement, nor the unwind and debug tables.

#![deny(missing_docs)]

mod assembly;
mod claims;
mod code;
mod data;
pub mod elf;
pub mod instruction;
mod sections;
mod symbols;

use claims::{Claim, Extent};
use elf::Elf;
use rustc_hash::FxHashSet;
use symbols::Symbols;
use vouch_ir::{Definition, Function, Linkage, Loc, Module, Symbol};

/// How an object differs from its module. If both lists are empty, it does not.
#[derive(Debug, Default)]
pub struct Differences {
    /// Whether the file could be read as far as its functions. If not, `others` says why.
    pub has_read_code: bool,
    /// In the module's order.
    pub functions: Vec<CodeDifference>,
    /// Those in the data or in the file as a whole, which cast doubt on every function.
    pub others: Vec<OtherDifference>,
}

/// The first way in which a function's code differs from its IR.
#[derive(Debug)]
pub struct CodeDifference {
    /// The function.
    pub symbol: Symbol,
    /// The difference, for people.
    pub message: String,
    /// The source of the instruction there.
    pub loc: Loc,
    /// The IR that the code is instead, if all of it decodes to IR. That need not be well formed.
    pub decoded: Option<Box<Function>>,
}

/// A difference outside the code.
#[derive(Debug)]
pub struct OtherDifference {
    /// The symbol, unless it concerns the whole file.
    pub symbol: Option<Symbol>,
    /// The difference, for people.
    pub problem: Problem,
}

/// What is wrong with a part of an object.
#[derive(Debug)]
pub enum Problem {
    /// A datum starts with the wrong byte at this offset, which any read of it shows.
    Byte {
        /// From the datum's start.
        offset: u64,
        /// What the IR has.
        expected: u8,
        /// What the object has.
        found: u8,
    },
    /// Anything else, in words.
    Other(String),
}

impl<T: Into<String>> From<T> for Problem {
    fn from(message: T) -> Problem {
        Problem::Other(message.into())
    }
}

type Check<T = ()> = Result<T, String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

/// An object, and the module that it should be.
struct Checker<'a> {
    module: &'a Module,
    elf: Elf<'a>,
    symbols: Symbols,
    has_assembly_text: bool,
    /// Those that the source asks for.
    named_sections: FxHashSet<&'a [u8]>,
    claims: Vec<Claim>,
    /// Where the `asm` statements end: a section and an offset for each, in order.
    assembly_ends: Vec<(usize, u64)>,
}

/// Compares the object with the module, whose functions must be expanded and pass the verifier.
pub fn check(module: &Module, object: &[u8]) -> Differences {
    let mut differences = Differences::default();
    let mut note = |symbol, problem| differences.others.push(OtherDifference { symbol, problem });
    let mut checker = match Checker::new(module, object) {
        Ok(checker) => checker,
        Err(message) => {
            note(None, message.into());
            return differences;
        }
    };
    for (symbol, global) in &module.globals.symbols {
        let checked = match &global.definition {
            Definition::Data(data) => checker.check_data(symbol, data),
            Definition::Alias(target) => checker.check_alias(symbol, *target).map_err(Into::into),
            Definition::Function if global.linkage != Linkage::Inline => Ok(()),
            _ => checker.check_external(symbol).map_err(Into::into),
        };
        if let Err(problem) = checked {
            note(Some(symbol), problem);
        }
    }
    if let Err(message) = checker.check_hooks() {
        note(None, message.into());
    }
    let functions = module.emitted_functions();
    differences.has_read_code = true;
    differences.functions = Vec::from_iter(functions.filter_map(|it| checker.check_code(it).err()));
    let extent = match (&differences.others[..], &differences.functions[..]) {
        _ if checker.has_assembly_text => Extent::Partial,
        ([], []) => Extent::Whole,
        ([], _) => Extent::AllButConstants,
        _ => Extent::Partial,
    };
    if let Err(message) = checker.check_claims(extent) {
        let problem = message.into();
        differences.others.push(OtherDifference {
            symbol: None,
            problem,
        });
    }
    differences
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, object: &'a [u8]) -> Check<Checker<'a>> {
        let elf = Elf::parse(object)?;
        let globals = module.globals.symbols.values();
        let named_sections = globals.filter_map(|global| global.section.as_deref());
        let mut checker = Checker {
            module,
            symbols: Symbols::new(module, &elf)?,
            elf,
            has_assembly_text: module.has_assembly_text(),
            named_sections: named_sections.map(str::as_bytes).collect(),
            claims: Vec::new(),
            assembly_ends: Vec::new(),
        };
        checker.check_header()?;
        checker.assembly_ends = checker.find_assembly_ends()?;
        Ok(checker)
    }
}
