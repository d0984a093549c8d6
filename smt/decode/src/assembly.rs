//! What the user's assembly text may do to the module's symbols. It may define one that C only
//! declares, change its binding, or make its name stand for another.
//!
//! To miss a name here can only cost a proof. To find one too many exempts it from a check, so a
//! mnemonic, an instruction's operand or a comment does not count.

use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Module, Op};

/// Those that take the names of symbols or of sections.
const NAMING: &[&str] = &[
    ".comm",
    ".equ",
    ".equiv",
    ".eqv",
    ".global",
    ".globl",
    ".hidden",
    ".internal",
    ".lcomm",
    ".local",
    ".protected",
    ".pushsection",
    ".section",
    ".set",
    ".size",
    ".symver",
    ".type",
    ".variant_cc",
    ".weak",
    ".weakref",
];

/// After one of these, any word may end up anywhere.
const SUBSTITUTING: &[&str] = &[".include", ".irp", ".irpc", ".macro"];

#[derive(Default)]
pub struct AssemblyNames {
    named: FxHashSet<String>,
    /// What `.symver` calls each symbol, which may then lose its own name.
    versioned: FxHashMap<String, String>,
}

impl AssemblyNames {
    pub fn of(module: &Module) -> AssemblyNames {
        let mut texts = module.asm.clone();
        for function in module.emitted_functions().filter(|it| !it.asms.is_empty()) {
            texts.extend(function.insts().filter_map(|inst| match inst.op {
                Op::Asm(asm) => Some(function.asms[asm].text(function, inst, &module.globals, 0)),
                _ => None,
            }));
        }
        let lines = texts.iter().flat_map(|text| text.lines());
        let code = lines.filter_map(|line| line.split('#').next());
        let statements = Vec::from_iter(code.flat_map(|line| line.split(';')));
        let mut names = AssemblyNames::default();
        let all_words = || statements.iter().copied().flat_map(words);
        if all_words().any(|word| SUBSTITUTING.contains(&word)) {
            names.named.extend(all_words().map(String::from));
        }
        for statement in statements {
            names.read(statement);
        }
        names
    }

    fn read(&mut self, mut statement: &str) {
        while let Some((label, rest)) = statement.split_once(':')
            && words(label).count() == 1
        {
            self.named.extend(words(label).map(String::from));
            statement = rest;
        }
        let first = words(statement).next().unwrap_or_default();
        let operands = statement
            .trim_start()
            .strip_prefix(first)
            .unwrap_or_default();
        if NAMING.contains(&first) || operands.trim_start().starts_with('=') {
            self.named.extend(words(statement).map(String::from));
        }
        let mut operands = operands.split(',').map(str::trim);
        if let (".symver", Some(name), Some(versioned)) = (first, operands.next(), operands.next())
        {
            self.versioned
                .insert(name.into(), versioned.replace("@@@", "@@"));
        }
    }

    /// Whether the text names it, apart from any version.
    pub fn has(&self, name: &str) -> bool {
        self.named.contains(name.split('@').next().unwrap_or(name))
    }

    pub fn versioned(&self, name: &str) -> Option<&str> {
        self.versioned.get(name).map(String::as_str)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.' | '$');
    text.split(ends_word).filter(|word| !word.is_empty())
}
