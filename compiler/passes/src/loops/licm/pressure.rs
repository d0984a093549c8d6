//! An estimate of a loop's register pressure, which limits how much `licm` hoists.

use crate::analysis::loop_memory::LoopAccesses;
use rustc_hash::FxHashMap;
use vouch_ir::{Block, Function, Inst, RegSet, Target, Type, Var};

/// How many registers are left for a loop's temporaries: of all those that can be allocated, and of
/// the callee-saved ones if the loop makes calls.
const SPARE_REGISTERS: i32 = 6;

const SPARE_SAVED_REGISTERS: i32 = 2;

/// How many values of each class a loop may keep in registers. There are at least as many
/// floating-point registers as integer ones, so one figure serves for both.
pub fn register_budget(target: &Target, accesses: &LoopAccesses) -> i32 {
    let count = |set: RegSet| set.iter().filter(|reg| !reg.is_float()).count() as i32;
    if accesses.has_calls {
        count(target.allocatable.minus(RegSet::CALLER_SAVED)) - SPARE_SAVED_REGISTERS
    } else {
        count(target.allocatable) - SPARE_REGISTERS
    }
}

/// Counts the values that hold a register throughout a loop: the phis of its header, and the values
/// from outside that it reads.
#[derive(Default)]
pub struct Pressure {
    reads: FxHashMap<Var, Reads>,
    /// How many there are in integer registers, and in floating-point ones.
    pub held: [i32; 2],
}

#[derive(Default)]
struct Reads {
    /// How many arguments in the loop read the variable.
    count: i32,
    is_defined_outside: bool,
}

impl Pressure {
    /// `blocks[0]` is the header.
    pub fn new(
        function: &Function,
        blocks: &[Block],
        is_outside: impl Fn(Var) -> bool,
    ) -> Pressure {
        let mut pressure = Pressure::default();
        let phis = function.phis(blocks[0]);
        for phi in phis {
            pressure.held[class(function, function.results(phi)[0])] += 1;
        }
        let insts = blocks
            .iter()
            .flat_map(|&block| &function.blocks[block].insts);
        let args = insts.skip(phis.len()).flat_map(|inst| function.args(inst));
        for var in args.filter_map(|arg| arg.as_var()) {
            pressure.update(function, var, |reads| {
                reads.count += 1;
                reads.is_defined_outside = is_outside(var);
            });
        }
        pressure
    }

    /// Counts the instruction as moved out of the loop.
    pub fn hoist(&mut self, function: &Function, inst: &Inst) {
        self.relocate(function, inst, true);
    }

    /// Undoes [`Pressure::hoist`].
    pub fn unhoist(&mut self, function: &Function, inst: &Inst) {
        self.relocate(function, inst, false);
    }

    fn relocate(&mut self, function: &Function, inst: &Inst, is_outside: bool) {
        let result = function.results(inst)[0];
        self.update(function, result, |reads| {
            reads.is_defined_outside = is_outside;
        });
        let change = if is_outside { -1 } else { 1 };
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            self.update(function, var, |reads| reads.count += change);
        }
    }

    fn update(&mut self, function: &Function, var: Var, change: impl FnOnce(&mut Reads)) {
        let registers = |reads: &Reads| i32::from(reads.count > 0 && reads.is_defined_outside);
        let reads = self.reads.entry(var).or_default();
        self.held[class(function, var)] -= registers(reads);
        change(reads);
        self.held[class(function, var)] += registers(reads);
    }
}

/// The variable's index in [`Pressure::held`].
fn class(function: &Function, var: Var) -> usize {
    usize::from(matches!(function.vars[var].ty, Type::F32 | Type::F64))
}
