//! From IR to text: the items of a module.

use super::print_function;
use super::syntax::{MAGIC, Quoted, VERSION, spell};
use crate::{
    Chunk, Definition, EntityRef, Global, Globals, Linkage, Module, Symbol, TlsModel, Visibility,
};

/// The whole text of a module, which [`super::parse_module`] reads back.
pub fn print_module(module: &Module) -> String {
    let globals = &module.globals;
    let mut lines = vec![format!("{MAGIC} {VERSION}")];
    lines.extend(globals.pic.then(|| "pic".to_owned()));
    lines.extend(globals.fixed_address.then(|| "fixed_address".to_owned()));
    lines.extend(
        globals
            .misaligned_access
            .then(|| "misaligned_access".to_owned()),
    );
    let mut extensions = globals.extensions;
    if !extensions.float {
        lines.push("soft_float".into());
    } else if globals.soft_float_abi {
        lines.push("soft_float_abi".into());
    }
    let present = extensions.bit_manipulation().into_iter().filter(|it| *it.1);
    lines.extend(present.map(|(name, _)| format!("extension {name}")));
    let files = module.files.iter().enumerate();
    lines.extend(files.map(|(index, path)| format!("file {index} {}", Quoted(path.as_bytes()))));
    lines.extend(
        module
            .asm
            .iter()
            .map(|text| format!("asm {}", Quoted(text.as_bytes()))),
    );
    for (keyword, hooks) in [
        ("constructor", &module.constructors),
        ("destructor", &module.destructors),
    ] {
        for hook in hooks {
            let priority = hook
                .priority
                .map_or(String::new(), |priority| format!(" priority {priority}"));
            lines.push(format!(
                "{keyword} {}{priority}",
                symbol(globals, hook.function)
            ));
        }
    }
    lines.extend(
        globals
            .symbols
            .values()
            .filter_map(|global| declaration(globals, global)),
    );
    let mut text = lines.join("\n") + "\n";
    for function in &module.functions {
        text.push('\n');
        text += &print_function(function, globals);
    }
    text
}

pub(super) fn symbol(globals: &Globals, symbol: Symbol) -> String {
    globals.symbols.get(symbol).map_or_else(
        || format!("@?{}", symbol.index()),
        |global| spell("@", &global.name),
    )
}

pub(super) fn with_offset(base: String, offset: i64) -> String {
    if offset == 0 {
        base
    } else {
        format!("{base}{offset:+}")
    }
}

pub(super) fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

pub(super) fn flag(is_set: bool, word: &str) -> String {
    if is_set {
        format!(" {word}")
    } else {
        String::new()
    }
}

pub(super) fn attributes(global: &Global) -> String {
    let mut text = flag(
        global.linkage != Linkage::External,
        &global.linkage.to_string(),
    );
    text += &flag(
        global.visibility != Visibility::Default,
        &format!("visibility {}", global.visibility),
    );
    if let Some(section) = &global.section {
        text += &format!(" section {}", Quoted(section.as_bytes()));
    }
    text += &flag(global.thread_local, "thread_local");
    text += &flag(
        global.tls_model != TlsModel::default(),
        &format!("tls_model {}", global.tls_model),
    );
    text + &flag(global.used, "used")
        + &flag(global.retained, "retained")
        + &flag(global.no_plt, "no_plt")
}

/// The line of a symbol, unless it is a function with a body.
fn declaration(globals: &Globals, global: &Global) -> Option<String> {
    let name = spell("@", &global.name);
    let attributes = attributes(global);
    Some(match &global.definition {
        Definition::Function => return None,
        Definition::ExternalFunction => format!("extern function {name}{attributes}"),
        Definition::ExternalData { size, align } => {
            format!(
                "extern data {name} size {size}{}{attributes}",
                flag(*align != 1, &format!("align {align}"))
            )
        }
        Definition::Alias(target) => {
            format!("alias {name} = {}{attributes}", symbol(globals, *target))
        }
        Definition::Data(data) => {
            let chunks = commas(data.chunks.iter().map(|(offset, chunk)| match chunk {
                Chunk::Bytes(bytes) => format!("[{offset}: {}]", Quoted(bytes)),
                Chunk::Address(target, addend) => {
                    format!(
                        "[{offset}: {}]",
                        with_offset(symbol(globals, *target), *addend)
                    )
                }
            }));
            let contents = flag(!chunks.is_empty(), &format!("= {chunks}"));
            let constant = flag(data.constant, "constant");
            format!(
                "data {name} size {} align {}{constant}{attributes}{contents}",
                data.size, data.align
            )
        }
    })
}
