//! The control-flow graph for Graphviz.

use crate::text::Printer;
use crate::{Block, EntityRef, Function, Globals, Op, Operand};

/// One `digraph`, with a box of instructions for each block.
pub fn cfg(function: &Function, globals: &Globals) -> String {
    let printer = Printer::new(function, globals);
    let mut dot = format!(
        "digraph \"{}\" {{\n",
        escape(&globals.symbols[function.symbol].name)
    );
    dot += &format!(
        "  label=\"{}\";\n  labelloc=t;\n",
        escape(&printer.header())
    );
    dot += "  node [shape=box, fontname=monospace];\n";
    for &block in &function.layout {
        let mut label = escape(&printer.labels.block(block)) + ":\\l";
        for inst in &function.blocks[block].insts {
            label += &format!("  {}\\l", escape(&printer.inst(inst)));
        }
        dot += &format!("  b{} [label=\"{label}\"];\n", block.index());
        for (target, label) in edges(function, block) {
            dot += &format!(
                "  b{} -> b{} [label=\"{label}\"];\n",
                block.index(),
                target.index()
            );
        }
    }
    dot + "}\n"
}

/// Each target, with when it is taken.
fn edges(function: &Function, block: Block) -> Vec<(Block, String)> {
    let Some(terminator) = function.blocks[block].insts.last() else {
        return Vec::new();
    };
    let case = |index: usize| {
        function
            .args(terminator)
            .get(2 * index)
            .copied()
            .and_then(Operand::as_signed)
    };
    let label = |index: usize| match (terminator.op, index) {
        (Op::Branch | Op::RvBranch(_), _) => (index == 0).to_string(),
        (Op::Switch, 0) => "default".to_owned(),
        (Op::Switch, _) => case(index).map_or(String::new(), |value| value.to_string()),
        (Op::JumpTable, _) => index.to_string(),
        _ => String::new(),
    };
    function
        .successors(block)
        .enumerate()
        .map(|(index, target)| (target, label(index)))
        .collect()
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted label.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}
