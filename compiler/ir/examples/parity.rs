//! An analysis of one's own on SSA form: which integers are always even, and which always odd?
//!
//! ```text
//! cargo run -p vouch-ir --example parity [FILE.vir]
//! ```
//!
//! In SSA form a variable has one definition, so one fact for each variable holds wherever it is
//! used. The analysis can then be *sparse*: facts flow along def-use chains, and not through every
//! block. It is also optimistic. Each variable starts as [`Parity::Unreached`] and only moves up
//! the lattice, so a loop's counter stays even unless something shows otherwise:
//!
//! ```text
//!      Unknown
//!      /     \
//!   Even     Odd
//!      \     /
//!     Unreached
//! ```
//!
//! A variable moves at most twice, so the work is linear in the number of uses. This is the sparse
//! simple constant algorithm of Wegman and Zadeck, "Constant Propagation with Conditional
//! Branches", 1991, on another lattice.

use std::collections::VecDeque;
use std::error::Error;
use vouch_ir::cfg::Cfg;
use vouch_ir::text::{self, Printer};
use vouch_ir::{
    BinaryOp, Function, Globals, Inst, Op, Operand, SecondaryMap, UnaryOp, Var, verify,
};

const SAMPLE: &str = "vouch_ir 1
function @sum_of_odds(i32 %n) -> i32 ssa {
entry:
  jump loop
loop:
  %i: i32 = phi [entry: 0], [loop: %next]
  %sum: i32 = phi [entry: 0], [loop: %new_sum]
  %odd: i32 = add %i, 1
  %new_sum: i32 = add %sum, %odd
  %next: i32 = add %i, 2
  %again: i32 = slt %next, %n
  branch %again, loop, exit
exit:
  %twice: i32 = mul %new_sum, 2
  return %twice
}";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Parity {
    /// No definition has been seen to give it a value yet.
    #[default]
    Unreached,
    Even,
    Odd,
    Unknown,
}

use Parity::{Even, Odd, Unknown, Unreached};

impl Parity {
    /// What is known of a value that may come from either source.
    fn join(self, other: Parity) -> Parity {
        match (self, other) {
            (Unreached, parity) | (parity, Unreached) => parity,
            _ if self == other => self,
            _ => Unknown,
        }
    }

    /// Wrapping never changes the lowest bit, so these rules hold at every width.
    fn of_binary(op: BinaryOp, left: Parity, right: Parity) -> Parity {
        use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
        match (op, left, right) {
            (_, Unreached, _) | (_, _, Unreached) => Unreached,
            (Add | Sub | Xor, Even, Even) | (Add | Sub | Xor, Odd, Odd) => Even,
            (Add | Sub | Xor, Even, Odd) | (Add | Sub | Xor, Odd, Even) => Odd,
            (Mul | And, Even, _) | (Mul | And, _, Even) | (Or, Even, Even) => Even,
            (Mul | And, Odd, Odd) | (Or, Odd, _) | (Or, _, Odd) => Odd,
            _ => Unknown,
        }
    }
}

type Parities = SecondaryMap<Var, Parity>;

/// The parity of the instruction's results, from what is known of its arguments so far.
fn transfer(function: &Function, inst: &Inst, parities: &Parities) -> Parity {
    let parity = |operand: Operand| match operand {
        Operand::Var(var) => parities[var],
        Operand::Const(ty, bits) if ty.is_int() && bits % 2 == 0 => Even,
        Operand::Const(ty, _) if ty.is_int() => Odd,
        _ => Unknown,
    };
    let args = function.args(inst);
    match inst.op {
        Op::Copy => parity(args[0]),
        Op::Unary {
            op: UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext,
            ..
        } => parity(args[0]),
        Op::Binary { op, .. } => Parity::of_binary(op, parity(args[0]), parity(args[1])),
        Op::Select => parity(args[1]).join(parity(args[2])),
        Op::Phi => {
            let inputs = function.pool.phi_inputs(inst);
            inputs.fold(Unreached, |joined, (_, input)| joined.join(parity(input)))
        }
        _ => Unknown,
    }
}

fn analyse(function: &Function) -> Parities {
    // Reverse postorder leaves out unreachable blocks, and puts each definition before all its
    // uses but those in phis. Code without loops therefore settles in one visit.
    let cfg = Cfg::new(function);
    let blocks = cfg.reverse_postorder().iter();
    let insts: Vec<&Inst> = blocks
        .flat_map(|&block| &function.blocks[block].insts)
        .collect();

    let mut users: SecondaryMap<Var, Vec<&Inst>> = SecondaryMap::new();
    for &inst in &insts {
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            users[var].push(inst);
        }
    }

    let mut parities = Parities::new();
    for &param in &function.params {
        parities[param] = Unknown;
    }
    let mut worklist = VecDeque::from(insts);
    while let Some(inst) = worklist.pop_front() {
        let parity = transfer(function, inst, &parities);
        for &result in function.results(inst) {
            if parities[result] != parity {
                parities[result] = parity;
                worklist.extend(&users[result]);
            }
        }
    }
    parities
}

/// The function's text, with a comment on each instruction whose result has a known parity.
fn annotate(function: &Function, globals: &Globals) -> String {
    let parities = analyse(function);
    let printer = Printer::new(function, globals);
    let mut text = format!("{} {{\n", printer.header());
    for &block in &function.layout {
        text += &format!("{}:\n", printer.labels.block(block));
        for inst in &function.blocks[block].insts {
            let comment = match *function.results(inst) {
                [result] if parities[result] == Even => "  ; even",
                [result] if parities[result] == Odd => "  ; odd",
                _ => "",
            };
            text += &format!("  {}{comment}\n", printer.inst(inst));
        }
    }
    text + "}\n"
}

fn report(source: &[u8]) -> Result<String, Box<dyn Error>> {
    let module = text::parse_module(source)?;
    // From here on, every instruction is known to have the operands that its opcode calls for.
    verify::module(&module)?;
    let mut report = String::new();
    for function in &module.functions {
        if !function.is_ssa {
            return Err(format!("{} is not in SSA form", module.name_of(function)).into());
        }
        report += &annotate(function, &module.globals);
    }
    Ok(report)
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => SAMPLE.into(),
    };
    print!("{}", report(&source)?);
    Ok(())
}

#[test]
fn finds_the_parities_round_a_loop() {
    let report = report(SAMPLE.as_bytes()).unwrap();
    let annotated: Vec<&str> = report.lines().filter(|line| line.contains(';')).collect();
    let expected = [
        "  %i: i32 = phi [entry: 0], [loop: %next]  ; even",
        "  %odd: i32 = add %i, 1  ; odd",
        "  %next: i32 = add %i, 2  ; even",
        "  %twice: i32 = mul %new_sum, 2  ; even",
    ];
    assert_eq!(annotated, expected);
}

#[test]
fn refuses_a_function_that_is_not_in_ssa_form() {
    let error = report(SAMPLE.replace(" ssa {", " {").as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "sum_of_odds is not in SSA form");
}
