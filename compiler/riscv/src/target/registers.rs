//! The roles that the back end gives to registers, and the order in which it allocates them.

use vouch_ir::{Constraint, InlineAsm, Reg, RegSet, Target};

/// The registers that a function must give back as it found them.
pub const PRESERVED: RegSet = RegSet::CALLEE_SAVED.with(Reg::RA);

/// The allocatable registers in order of preference: those that compressed instructions can name
/// come first, and among them those that calls use least. The callee-saved ones come last.
const INT_ORDER: [u8; 27] = [
    15, 14, 13, 12, 11, 10, 16, 17, 6, 28, 29, 7, 5, 30, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    27, 1,
];

const FLOAT_ORDER: [u8; 31] = [
    15, 14, 13, 12, 11, 10, 16, 17, 0, 1, 2, 3, 4, 5, 6, 7, 28, 29, 30, 8, 9, 18, 19, 20, 21, 22,
    23, 24, 25, 26, 27,
];

/// The allocatable registers of one class, in order of preference.
pub fn order(is_float: bool) -> impl Iterator<Item = Reg> {
    let numbers: &[u8] = if is_float { &FLOAT_ORDER } else { &INT_ORDER };
    numbers.iter().map(move |&number| {
        if is_float {
            Reg::f(number)
        } else {
            Reg::x(number)
        }
    })
}

/// Whether an assembly statement leaves enough registers for its own operands. `regalloc` requires
/// that of every statement, so the driver rejects a program where it does not hold.
pub fn asm_fits(asm: &InlineAsm, target: &Target) -> bool {
    let constraints = || asm.outputs.iter().chain(&asm.inputs);
    let fixed = constraints().filter_map(|constraint| {
        if let Constraint::Fixed(reg) = constraint {
            Some(*reg)
        } else {
            None
        }
    });
    let taken = fixed.collect::<RegSet>().union(asm.clobbers).with(Reg::FP);
    let left = target.allocatable.minus(taken);
    let free = |is_float| order(is_float).filter(|&reg| left.contains(reg)).count();
    let ints = constraints()
        .filter(|constraint| matches!(constraint, Constraint::IntReg | Constraint::Memory))
        .count();
    let floats = constraints()
        .filter(|&&constraint| constraint == Constraint::FloatReg)
        .count();
    ints <= free(false) && floats <= free(true)
}

/// Whether it is an argument register that compressed instructions can name.
pub fn is_compact(reg: Reg) -> bool {
    (10..16).contains(&(reg.index() % 32))
}

/// `t1`, for the target of a call when it has no register that survives the arguments.
pub const CALLEE: Reg = Reg::x(6);

/// `ra` and `t0`. A jump through either is predicted as a return.
pub const LINKS: [Reg; 2] = [Reg::RA, Reg::x(5)];
