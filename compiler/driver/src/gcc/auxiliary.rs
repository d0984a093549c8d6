//! The files that a build writes on the side, for `-save-temps` and `-fstack-usage`.

use super::command_line::{Beside, CommandLine, LastStep};
use std::path::{Path, PathBuf};
use vouch_ir::{Module, Op, Part};

/// gcc's name for one. It follows the output's, and the source's too if the output is linked.
pub fn name(line: &CommandLine, source: &Path, place: Beside, extension: &str) -> PathBuf {
    let stem = |path: &Path| {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let output = line
        .output
        .as_deref()
        .filter(|output| *output != Path::new("-") && *output != Path::new("/dev/null"));
    let own = stem(source);
    let name = match (line.last_step, output.map(stem)) {
        (LastStep::Linked, Some(linked)) if linked == own => own,
        (LastStep::Linked, linked) => format!("{}-{own}", linked.as_deref().unwrap_or("a")),
        (_, named) => named.unwrap_or(own),
    };
    let folder = output
        .and_then(Path::parent)
        .filter(|_| place == Beside::Output);
    folder
        .unwrap_or(Path::new(""))
        .join(format!("{name}.{extension}"))
}

/// A line for each function: where it is, its frame's size, and whether it allocates more.
pub fn stack_usage(module: &Module) -> String {
    let line = |function: &vouch_ir::Function| {
        let loc = function.loc;
        let file = module
            .files
            .get(usize::from(loc.file))
            .map_or("", String::as_str);
        let size = function.frame.as_ref().map_or(0, |frame| frame.size);
        let allocates = function
            .insts()
            .any(|inst| inst.op == Op::Part(Part::LowerStack));
        let kind = if allocates { "dynamic" } else { "static" };
        format!(
            "{file}:{}:{}:{}\t{size}\t{kind}\n",
            loc.line,
            loc.column,
            module.name_of(function)
        )
    };
    module.emitted_functions().map(line).collect()
}
