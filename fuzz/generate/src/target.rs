//! What each cargo-fuzz target makes of its input, so that an artifact can be read without running
//! the target.

use crate::Features;
use arbitrary::Unstructured;
use strum::{Display, EnumString};

/// A cargo-fuzz target. It displays and parses as `cargo fuzz list` and the folders of artifacts
/// name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum FuzzTarget {
    /// Raw bytes as C, into the front end.
    FrontEnd,
    /// Raw bytes as IR text, into its parser.
    IrParser,
    /// Generated C through the passes, interpreted and proved.
    CPasses,
    /// Generated IR through the passes, interpreted.
    IrPasses,
    /// Generated C, for mutation testing of the validator.
    Soundness,
    /// Generated facts and goals, into the validator's rules.
    Rules,
}

/// The program that a target's input stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetInput {
    /// Its source. From the targets that take raw bytes it need not be UTF-8, or valid.
    pub text: Vec<u8>,
    /// Whether it is IR text rather than C.
    pub is_ir: bool,
}

impl FuzzTarget {
    /// The program that this target makes of the bytes, if it makes one.
    pub fn program(self, input: &[u8]) -> Option<TargetInput> {
        let text = match self {
            FuzzTarget::FrontEnd | FuzzTarget::IrParser => input.to_vec(),
            FuzzTarget::CPasses | FuzzTarget::Soundness => {
                crate::c_program(&mut Unstructured::new(input), Features::all()).into()
            }
            FuzzTarget::IrPasses => crate::ir_program(&mut Unstructured::new(input)).into(),
            FuzzTarget::Rules => return None,
        };
        Some(TargetInput {
            text,
            is_ir: matches!(self, FuzzTarget::IrParser | FuzzTarget::IrPasses),
        })
    }
}
