//! Where an instruction needs its operands and leaves its results.

use vouch_ir::{AbiLocation, Constraint, Function, Helper, Inst, Op, Signature};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// In any register, unless it is a constant.
    Register,
    /// In any register that no other operand is in.
    EarlyRegister,
    /// Anywhere: the instruction is a move.
    Anywhere,
    /// Moved to or from this place.
    Placed(AbiLocation),
    /// Moved to the register of this result.
    Tied(usize),
    /// The target of a call.
    Callee,
}

/// The roles of an instruction's arguments and results. It is reused, to save allocation.
#[derive(Default)]
pub struct Roles {
    pub args: Vec<Role>,
    pub results: Vec<Role>,
}

impl Roles {
    pub fn set(&mut self, function: &Function, inst: &Inst) {
        self.args.clear();
        self.results.clear();
        match inst.op {
            Op::Call(signature) => {
                self.args.push(Role::Callee);
                self.follow(&function.signatures[signature]);
            }
            Op::Helper(helper) => {
                self.follow(&helper.signature());
                if helper == Helper::TlsAddress {
                    self.args[0] = Role::Register;
                }
            }
            Op::Return => self.args.extend(
                function
                    .signature
                    .result_locations()
                    .into_iter()
                    .map(Role::Placed),
            ),
            Op::Asm(asm) => {
                let role = |&constraint: &Constraint, otherwise| match constraint {
                    Constraint::Fixed(reg) => Role::Placed(AbiLocation::Reg(reg)),
                    Constraint::Tied(output) => Role::Tied(output),
                    _ => otherwise,
                };
                self.args.extend(
                    function.asms[asm]
                        .inputs
                        .iter()
                        .map(|input| role(input, Role::Register)),
                );
                self.results.extend(
                    function.asms[asm]
                        .outputs
                        .iter()
                        .map(|output| role(output, Role::EarlyRegister)),
                );
            }
            op => {
                let role = if matches!(op, Op::Copy | Op::ParallelCopy) {
                    Role::Anywhere
                } else {
                    Role::Register
                };
                self.args.resize(function.args(inst).len(), role);
                self.results.resize(function.results(inst).len(), role);
            }
        }
    }

    fn follow(&mut self, signature: &Signature) {
        self.args
            .extend(signature.param_locations().0.into_iter().map(Role::Placed));
        self.results
            .extend(signature.result_locations().into_iter().map(Role::Placed));
    }
}
