//! The interpreter, on IR text.

mod library;
mod machine_code;
mod opcodes;
mod programs;
mod replay;

use vouch_interp::{Execution, Options, Outcome, UndefinedKind};
use vouch_ir::Module;

/// Declares what the text names and does not define, and verifies it.
fn module(text: &str) -> Module {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut names: Vec<&str> = text
        .split('@')
        .skip(1)
        .filter_map(|rest| rest.split(|c| !is_name(c)).next())
        .collect();
    names.sort_unstable();
    names.dedup();
    names.retain(|name| {
        let defines = |kind: &&str| {
            [' ', '(']
                .iter()
                .any(|end| text.contains(&format!("{kind} @{name}{end}")))
        };
        !["function", "data", "alias"].iter().any(defines)
    });
    let externs: String = names
        .iter()
        .map(|name| format!("extern function @{name}\n"))
        .collect();
    let source = format!(
        "vouch_ir 1\nfile 0 \"t.c\"\n{externs}{}\n",
        text.replace("; ", "\n")
    );
    let module = vouch_ir::text::parse_module(source.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{source}"));
    vouch_ir::verify::module(&module).unwrap_or_else(|error| panic!("{error}\n{source}"));
    module
}

fn run(text: &str) -> Execution {
    vouch_interp::run(
        &[&module(text)],
        &Options {
            max_steps: 10_000_000,
            ..Options::default()
        },
    )
}

/// A program whose `main` has two slots of 16 bytes, `$a` and `$b`, and this body.
fn with_main(rest: &str, body: &str) -> String {
    format!(
        "{rest}; function @main() -> i32 sext {{; slot $a size 16 align 8; slot $b size 16 align 8; entry:; {body}; }}"
    )
}

fn kind(execution: &Execution) -> Option<UndefinedKind> {
    if let Outcome::Undefined(undefined) = &execution.outcome {
        Some(undefined.kind)
    } else {
        None
    }
}

fn string(name: &str, text: &str) -> String {
    format!(
        "data @{name} size {} align 1 constant internal = [0: \"{text}\"]; ",
        text.len() + 1
    )
}
