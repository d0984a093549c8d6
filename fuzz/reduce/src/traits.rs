//! The [traits](vouch_finding::Signature) of a failing program: what it asks of a compiler, and what a
//! pass made of it.
//!
//! They leave out what nearly every program has, and what reduction settles by chance, such as names,
//! constants and counts.

use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use vouch_diff::Modules;
use vouch_driver::{PassRun, Run};
use vouch_ir::text::Printer;
use vouch_ir::{Context, Definition, Function, Globals, Inst, Op, Operand, RuleLog, Type};

/// A literal, or else a keyword or an operator that tells something.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"(?:\b(?:L|U|u8?))?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"#;
    let literal = format!(r"{quoted}|\.\.\.|\b[0-9][\w.]*");
    let keyword =
        "struct|union|enum|switch|goto|volatile|sizeof|float|double|short|asm|typeof|pragma";
    let reserved =
        r"_[A-Z][a-z]\w*|__(?:builtin|atomic|sync|asm|int128|thread|real|imag|typeof|alignof)\w*";
    let attribute = "packed|aligned|weak|alias|cleanup|constructor|noinline";
    let operator = r"<<|>>|&&|\|\||\+\+|--|->|[/%^|~?:\[]";
    Regex::new(&format!(
        r"{literal}|(\b(?:{keyword}|{reserved}|{attribute})\b|{operator})"
    ))
    .expect("the pattern is valid")
});

/// The keywords, operators and kinds of literal of C text. Some of them leave no mark on the IR.
pub fn of_text(text: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(text);
    let of_token = |token: Captures| match token.get(1) {
        Some(word) => Some(word.as_str().to_owned()),
        None => kind_of_literal(&token[0]).map(Into::into),
    };
    TOKEN.captures_iter(&text).filter_map(of_token).collect()
}

/// Nothing for an integer, or for plain text.
fn kind_of_literal(literal: &str) -> Option<&'static str> {
    let lower = literal.to_ascii_lowercase();
    let is_hexadecimal = lower.starts_with("0x");
    match literal.as_bytes()[0] {
        b'L' | b'U' | b'u' => Some("a literal with a prefix"),
        b'"' | b'\'' => {
            (!literal.is_ascii() || lower.contains("\\u")).then_some("text beyond ASCII")
        }
        b'.' => None,
        _ if is_hexadecimal => lower.contains('p').then_some("a hexadecimal float"),
        _ => lower.contains(['.', 'e']).then_some("a decimal float"),
    }
}

/// The operations of the front end's IR, with their types.
pub fn of_modules(modules: &Modules) -> BTreeSet<String> {
    let mut traits = BTreeSet::new();
    for module in modules.iter() {
        for function in &module.functions {
            let printer = Printer::new(function, &module.globals);
            let insts = function.insts().filter(|inst| !is_plumbing(inst.op));
            traits.extend(
                insts.filter_map(|inst| typed_operation(function, &module.globals, &printer, inst)),
            );
        }
    }
    traits
}

fn typed_operation(
    function: &Function,
    globals: &Globals,
    printer: &Printer,
    inst: &Inst,
) -> Option<String> {
    let args = function.args(inst);
    if let (Op::Call(_), [Operand::Global(callee, _), ..]) = (inst.op, args)
        && globals.symbols[*callee].definition == Definition::ExternalFunction
    {
        let name = &globals.symbols[*callee].name;
        return (name != "printf").then(|| format!("call of {name}"));
    }
    let results = function.results(inst).iter().map(|&result| result.into());
    let mut types: Vec<Type> = args
        .iter()
        .copied()
        .chain(results)
        .filter_map(|it| function.type_of(it))
        .collect();
    types.retain(|&ty| ty != Type::Ptr);
    types.dedup();
    let is_word = matches!(types[..], [] | [Type::I32] | [Type::I64]);
    if is_word && matches!(inst.op, Op::Load(_) | Op::Store(_)) {
        return None;
    }
    let types: String = types.iter().map(|ty| format!(" {ty}")).collect();
    Some(operation(printer, inst) + &types)
}

/// What a function has, what a run of a pass adds to it and takes from it, and by which rules.
pub fn of_run(run: &PassRun) -> BTreeSet<String> {
    let [before, after] = [run.before, run.after].map(|function| operations(function, run.globals));
    let mut traits: BTreeSet<String> = before.keys().cloned().collect();
    let exceeding =
        |more: &FxHashMap<String, usize>, fewer: &FxHashMap<String, usize>, verb: &str| {
            let names = more
                .iter()
                .filter(|&(name, count)| Some(count) > fewer.get(name));
            Vec::from_iter(names.map(|(name, _)| format!("{verb} {name}")))
        };
    if run.before.stage == run.after.stage {
        traits.extend(exceeding(&before, &after, "removes"));
    }
    traits.extend(exceeding(&after, &before, "adds"));
    traits.extend(
        rules_applied(run)
            .into_iter()
            .map(|rule| format!("the rule {rule}")),
    );
    traits
}

/// The pass runs again, since a pipeline's log has the rules of every function.
fn rules_applied(run: &PassRun) -> BTreeSet<&'static str> {
    let log = RuleLog::default();
    if let Run::Function(pass) = run.pass.run {
        let context = Context {
            rule_log: Some(&log),
            ..Context::for_speed(run.globals)
        };
        pass(&mut Function::clone(run.before), &context);
    }
    log.take()
}

fn operations(function: &Function, globals: &Globals) -> FxHashMap<String, usize> {
    let printer = Printer::new(function, globals);
    let mut counts = FxHashMap::default();
    for inst in function.insts().filter(|inst| !is_plumbing(inst.op)) {
        *counts.entry(operation(&printer, inst)).or_default() += 1;
    }
    counts
}

fn operation(printer: &Printer, inst: &Inst) -> String {
    if inst.op.is_call() {
        return "call".into();
    }
    let opcode = printer.opcode(inst);
    let words = opcode
        .split(' ')
        .enumerate()
        .filter(|&(at, word)| at == 0 || word == "volatile");
    Vec::from_iter(words.map(|(_, word)| word)).join(" ")
}

fn is_plumbing(op: Op) -> bool {
    matches!(
        op,
        Op::Copy
            | Op::Jump
            | Op::Return
            | Op::PtrAdd
            | Op::LifetimeStart
            | Op::LifetimeEnd
            | Op::Promise(_)
    )
}
