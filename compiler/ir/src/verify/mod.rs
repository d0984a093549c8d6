//! The verifier, which checks every rule of well-formedness that the comments of this crate state.
//!
//! The validator and the interpreter index operands without checking, so this is all that stands
//! between them and a corrupt function. It must therefore accept any value of the Rust types without
//! panicking. It checks the function's tables first, then each instruction alone, and then the rules
//! that span blocks. Each step relies only on those before it.

mod abi;
mod assembly;
mod contraction;
mod flow;
mod inst;
mod opcode;
mod sequences;
mod symbols;
mod tables;

use crate::text::Printer;
use crate::{Block, Function, Globals, Loc, Module, Stage};
use std::borrow::Cow;

/// The first rule that a module or a function was found to break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
pub struct VerifyError {
    /// The symbol, and the block and the instruction if there are any, as the text form spells
    /// them.
    pub place: String,
    /// The rule, in words.
    pub message: String,
    /// The block, and the index of the instruction in it.
    pub inst: Option<(Block, usize)>,
    /// The source location of the instruction, or else of the function, if there is one.
    pub loc: Loc,
}

/// The rule that is broken, if any.
type Check<T = ()> = Result<T, Cow<'static, str>>;

#[inline]
fn require(holds: bool, rule: &'static str) -> Check {
    if holds { Ok(()) } else { Err(rule.into()) }
}

/// A broken rule, and the instruction that breaks it.
struct Violation {
    rule: Cow<'static, str>,
    inst: Option<(Block, usize)>,
}

impl Violation {
    fn at(block: Block, index: usize) -> impl FnOnce(Cow<'static, str>) -> Violation {
        move |rule| Violation {
            rule,
            inst: Some((block, index)),
        }
    }

    fn describe(self, function: &Function, globals: &Globals) -> VerifyError {
        let name = globals
            .symbols
            .get(function.symbol)
            .map_or("?", |global| &global.name);
        let mut place = format!("function @{}", name.escape_debug());
        let mut loc = function.loc;
        if let Some((block, index)) = self.inst {
            let printer = Printer::new(function, globals);
            place += &format!(", block {}", printer.labels.block(block));
            if let Some(inst) = function.blocks[block].insts.get(index) {
                place += &format!(", `{}`", printer.inst(inst));
                loc = inst.loc;
            }
        }
        VerifyError {
            place,
            message: self.rule.into_owned(),
            inst: self.inst,
            loc,
        }
    }
}

/// Checks one function against the rules of its stage.
pub fn function(function: &Function, globals: &Globals) -> Result<(), VerifyError> {
    contracted(function, globals).map(drop)
}

/// As [`function()`], and gives what the function means. That is the function itself, unless it is
/// [expanded](Stage::Expanded). Then it is the framed function that has one instruction in the place
/// of each sequence.
pub fn contracted<'f>(
    function: &'f Function,
    globals: &Globals,
) -> Result<Cow<'f, Function>, VerifyError> {
    let meaning = if function.stage == Stage::Expanded {
        let framed = contraction::contract(function, globals);
        Cow::Owned(framed.map_err(|violation| violation.describe(function, globals))?)
    } else {
        Cow::Borrowed(function)
    };
    check_function(&meaning, globals).map_err(|violation| violation.describe(&meaning, globals))?;
    Ok(meaning)
}

fn check_function(function: &Function, globals: &Globals) -> Result<(), Violation> {
    let anywhere = |rule| Violation { rule, inst: None };
    let in_layout = tables::check(function, globals).map_err(anywhere)?;
    let checker = inst::Checker::new(function, globals, in_layout);
    checker.params().map_err(anywhere)?;
    for &block in &function.layout {
        checker.block(block)?;
    }
    flow::check(function)
}

/// Checks the symbols, the data and every function.
pub fn module(module: &Module) -> Result<(), VerifyError> {
    symbols::check(module)?;
    for body in &module.functions {
        function(body, &module.globals)?;
        let mut locations = body.insts().map(|inst| inst.loc).chain([body.loc]);
        if locations.any(|loc| loc.line != 0 && usize::from(loc.file) >= module.files.len()) {
            let violation = Violation {
                rule: "a location names a file that the module does not list".into(),
                inst: None,
            };
            return Err(VerifyError {
                loc: Loc::default(),
                ..violation.describe(body, &module.globals)
            });
        }
    }
    Ok(())
}
