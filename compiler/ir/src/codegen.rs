//! What the command line, an attribute or a pragma asks of one function's code.

use crate::Protector;
use strum::{Display, EnumString};

/// A function's code generation options. The default is gcc's when it optimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Codegen {
    /// The function takes only the passes of `-O0`, whatever the level, and is never inlined.
    pub unoptimised: bool,
    /// Limits how floating-point operations may be moved, folded and removed.
    pub float_environment: FloatEnvironment,
    /// `s0` points just above a frame record whenever the function makes a call.
    pub frame_pointer: bool,
    /// Every call keeps its caller's frame on the stack.
    pub no_tail_calls: bool,
    /// A `switch` becomes comparisons and branches only.
    pub no_jump_tables: bool,
    /// A symbol may lie at address 0.
    pub null_is_valid: bool,
    /// `sp` never passes over a guard page without an access to it.
    pub probes_stack: bool,
    /// When the function must check a canary before it returns.
    pub stack_protector: Protector,
}

/// How much of the floating-point flags and rounding mode is behaviour, from least to most. It
/// concerns the operations that [may raise a flag](crate::Function::may_raise_flag).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FloatEnvironment {
    /// Nothing reads the flags, and rounding is to nearest even.
    Ignored,
    /// Rounding is to nearest even. An operation runs only where the source runs it, between the
    /// same two events. One that raises invalid, divide-by-zero or overflow is not folded. It may
    /// be removed if its result is unused or has already been computed.
    #[default]
    Trapping,
    /// Any event may read the flags or set the rounding mode, so every operation runs, in its place
    /// and order.
    Accessed,
}

impl Codegen {
    /// Whether code that was written for `other` keeps its meaning, and its hardening, in a
    /// function with these settings.
    pub fn subsumes(self, other: Codegen) -> bool {
        self.float_environment >= other.float_environment
            && self.null_is_valid >= other.null_is_valid
            && self.probes_stack >= other.probes_stack
            && self.stack_protector >= other.stack_protector
    }

    /// The switches, each with its marker in the text form.
    pub(crate) fn switches(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("unoptimised", &mut self.unoptimised),
            ("frame_pointer", &mut self.frame_pointer),
            ("no_tail_calls", &mut self.no_tail_calls),
            ("no_jump_tables", &mut self.no_jump_tables),
            ("null_is_valid", &mut self.null_is_valid),
            ("probes_stack", &mut self.probes_stack),
        ]
    }
}
