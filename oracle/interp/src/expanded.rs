//! An expanded function is run as its contraction, which is what it means.

use std::borrow::Cow;
use vouch_ir::{Function, Globals, Module, Stage, verify};

pub fn function<'f>(function: &'f Function, globals: &Globals) -> Cow<'f, Function> {
    if function.stage != Stage::Expanded {
        return Cow::Borrowed(function);
    }
    verify::contracted(function, globals).expect("what is run has passed the verifier")
}

pub fn module(module: &Module) -> Cow<'_, Module> {
    let mut contracted = Cow::Borrowed(module);
    for (index, original) in module.functions.iter().enumerate() {
        if let Cow::Owned(framed) = function(original, &module.globals) {
            contracted.to_mut().functions[index] = framed;
        }
    }
    contracted
}
