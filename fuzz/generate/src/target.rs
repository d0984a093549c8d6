//! What each cargo-fuzz target makes of its input, so that an artifact can be read without running the target.

use arbitrary::Unstructured;
use strum::{Display, EnumString, VariantArray};

/// Named as `cargo fuzz list` and the folders of artifacts name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Target {
    FrontEnd,
    IrParser,
    CPasses,
    IrPasses,
    Soundness,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// From the targets that take raw bytes it need not be UTF-8, or valid.
    pub text: Vec<u8>,
    pub is_ir: bool,
}

impl Target {
    pub const ALL: &[Target] = Target::VARIANTS;

    pub fn program(self, input: &[u8]) -> Program {
        let text = match self {
            Target::FrontEnd | Target::IrParser => input.to_vec(),
            Target::CPasses | Target::Soundness => {
                crate::program(&mut Unstructured::new(input)).into()
            }
            Target::IrPasses => crate::ir_program(&mut Unstructured::new(input)).into(),
        };
        Program {
            text,
            is_ir: matches!(self, Target::IrParser | Target::IrPasses),
        }
    }
}

/// The program that an input stands for, if there is a target of that name.
pub fn artifact(target: &str, input: &[u8]) -> Option<Program> {
    Some(target.parse::<Target>().ok()?.program(input))
}
