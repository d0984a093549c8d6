//! From text to IR: the items of a module.

use super::lex::{Cursor, ParseError, Parsed, Token, TokenKind};
use super::parse_function;
use super::syntax::{MAGIC, VERSION};
use crate::{Chunk, Data, Definition, EntityRef, Global, Hook, Linkage, Module, Symbol, Type};
use rustc_hash::FxHashMap;

/// Reads IR text. The result has yet to pass [`crate::verify::module`].
pub fn parse_module(source: &[u8]) -> Result<Module, ParseError> {
    let mut cursor = Cursor::new(source)?;
    cursor.skip_blank_lines();
    if !cursor.eat(MAGIC) {
        return cursor
            .peek()
            .error(format!("IR text starts with the line `{MAGIC} {VERSION}`"));
    }
    let version = cursor.peek();
    if cursor.integer::<u32>()? != VERSION {
        return version.error(format!(
            "this is version {} of the text form; vouch reads {VERSION}",
            version.word()
        ));
    }
    cursor.end_line()?;
    let symbols = Symbols::declared_in(cursor.rest())?;
    let mut module = Module::default();
    while cursor.peek().kind != TokenKind::End {
        item(&mut cursor, &symbols, &mut module)?;
        cursor.end_line()?;
    }
    Ok(module)
}

/// Every symbol of the text, numbered in the order of their declarations, so that any may be named
/// ahead of its own.
pub struct Symbols(FxHashMap<String, Symbol>);

impl Symbols {
    fn declared_in(tokens: &[Token]) -> Parsed<Symbols> {
        let mut symbols = FxHashMap::default();
        for line in tokens.split(|token| token.kind == TokenKind::Newline) {
            let line = &line[usize::from(line.first().is_some_and(|token| token.is("extern")))..];
            if let [keyword, name, ..] = line
                && matches!(keyword.word(), "function" | "data" | "alias")
                && name.kind == TokenKind::Symbol
                && symbols
                    .insert(name.name()?, Symbol::new(symbols.len()))
                    .is_some()
            {
                return name.error(format!("{} is declared twice", name.shown()));
            }
        }
        Ok(Symbols(symbols))
    }

    /// `@name`.
    pub fn parse(&self, cursor: &mut Cursor) -> Parsed<Symbol> {
        let token = cursor.expect_kind(TokenKind::Symbol, "a symbol such as `@f`")?;
        let undeclared = || {
            token.error(format!(
                "{} is not declared: add an `extern` line for it",
                token.shown()
            ))
        };
        self.0
            .get(&token.name()?)
            .copied()
            .map_or_else(undeclared, Ok)
    }
}

fn item(cursor: &mut Cursor, symbols: &Symbols, module: &mut Module) -> Parsed<()> {
    let keyword = cursor.take();
    match keyword.word() {
        "pic" => module.globals.pic = true,
        "fixed_address" => module.globals.fixed_address = true,
        "misaligned_access" => module.globals.misaligned_access = true,
        "soft_float_abi" => module.globals.soft_float_abi = true,
        "soft_float" => {
            module.globals.extensions.float = false;
            module.globals.soft_float_abi = true;
        }
        "extension" => {
            let known = module.globals.extensions.bit_manipulation();
            match known.into_iter().find(|it| cursor.eat(it.0)) {
                Some((_, is_there)) => *is_there = true,
                None => return cursor.peek().unexpected("`zba`, `zbb` or `zbs`"),
            }
        }
        "asm" => module.asm.push(cursor.string()?),
        "file" => {
            if usize::from(cursor.integer::<u16>()?) != module.files.len() {
                return keyword.error(format!(
                    "files are numbered in order: expected {}",
                    module.files.len()
                ));
            }
            module.files.push(cursor.string()?);
        }
        "constructor" => module.constructors.push(hook(cursor, symbols)?),
        "destructor" => module.destructors.push(hook(cursor, symbols)?),
        "function" => {
            let mut global = Global::new(name(cursor)?, Definition::Function, Linkage::External);
            let symbol = module.globals.symbols.next_key();
            module.functions.push(parse_function::function(
                cursor,
                symbols,
                symbol,
                &mut global,
            )?);
            module.globals.symbols.push(global);
        }
        "extern" => _ = module.globals.symbols.push(external(cursor)?),
        "alias" => _ = module.globals.symbols.push(alias(cursor, symbols)?),
        "data" => _ = module.globals.symbols.push(data(cursor, symbols)?),
        _ => return keyword.unexpected("`function`, `data`, `extern` or another item"),
    }
    Ok(())
}

fn name(cursor: &mut Cursor) -> Parsed<String> {
    cursor
        .expect_kind(TokenKind::Symbol, "a symbol such as `@f`")?
        .name()
}

/// `@f [priority N]`.
fn hook(cursor: &mut Cursor, symbols: &Symbols) -> Parsed<Hook> {
    Ok(Hook {
        function: symbols.parse(cursor)?,
        priority: cursor.optional_field("priority")?,
    })
}

/// Takes one attribute of a symbol, if one is next.
pub fn attribute(cursor: &mut Cursor, global: &mut Global) -> Parsed<bool> {
    if let Some(linkage) = cursor.eat_keyword() {
        global.linkage = linkage;
    } else if cursor.eat("visibility") {
        global.visibility = cursor.keyword("`default`, `protected`, `hidden` or `internal`")?;
    } else if cursor.eat("section") {
        global.section = Some(cursor.string()?);
    } else if cursor.eat("thread_local") {
        global.thread_local = true;
    } else if cursor.eat("used") {
        global.used = true;
    } else if cursor.eat("retained") {
        global.retained = true;
    } else if cursor.eat("tls_model") {
        global.tls_model = cursor.keyword("`global_dynamic`, `initial_exec` or `local_exec`")?;
    } else if cursor.eat("no_plt") {
        global.no_plt = true;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn with_attributes(cursor: &mut Cursor, name: String, definition: Definition) -> Parsed<Global> {
    let mut global = Global::new(name, definition, Linkage::External);
    while attribute(cursor, &mut global)? {}
    Ok(global)
}

/// `function @f attributes` or `data @x [size N] [align N] attributes`.
fn external(cursor: &mut Cursor) -> Parsed<Global> {
    let kind = cursor.take();
    if !kind.is("function") && !kind.is("data") {
        return kind.unexpected("`function` or `data`");
    }
    let name = name(cursor)?;
    let definition = match kind.word() {
        "data" => Definition::ExternalData {
            size: cursor.optional_field("size")?.unwrap_or(0),
            align: cursor.optional_field("align")?.unwrap_or(1),
        },
        _ => Definition::ExternalFunction,
    };
    with_attributes(cursor, name, definition)
}

/// `@a = @b attributes`.
fn alias(cursor: &mut Cursor, symbols: &Symbols) -> Parsed<Global> {
    let name = name(cursor)?;
    cursor.expect("=")?;
    let target = symbols.parse(cursor)?;
    with_attributes(cursor, name, Definition::Alias(target))
}

/// `@x size N align N [constant] attributes [= chunk, ...]`.
fn data(cursor: &mut Cursor, symbols: &Symbols) -> Parsed<Global> {
    let mut global = Global::new(name(cursor)?, Definition::Function, Linkage::External);
    let size = cursor.field("size")?;
    let align = cursor.field("align")?;
    let mut data = Data {
        size,
        align,
        constant: false,
        chunks: Vec::new(),
    };
    loop {
        if cursor.eat("constant") {
            data.constant = true;
        } else if !attribute(cursor, &mut global)? {
            break;
        }
    }
    while cursor.eat(if data.chunks.is_empty() { "=" } else { "," }) {
        data.chunks.push(chunk(cursor, symbols)?);
    }
    Ok(Global {
        definition: Definition::Data(data),
        ..global
    })
}

/// `[offset: "bytes"]`, `[offset: i32 7]` or `[offset: @x+4]`.
fn chunk(cursor: &mut Cursor, symbols: &Symbols) -> Parsed<(u64, Chunk)> {
    cursor.expect("[")?;
    let offset = cursor.integer()?;
    cursor.expect(":")?;
    let chunk = if let Some(ty) = cursor.eat_keyword::<Type>() {
        Chunk::Bytes(
            constant_bits(cursor.take(), ty)?.to_le_bytes()[..ty.bytes() as usize].to_vec(),
        )
    } else if cursor.peek().kind == TokenKind::Symbol {
        Chunk::Address(symbols.parse(cursor)?, cursor.offset()?)
    } else {
        Chunk::Bytes(
            cursor
                .expect_kind(TokenKind::String, "a string, a typed number or a symbol")?
                .bytes()?
                .into_owned(),
        )
    };
    cursor.expect("]")?;
    Ok((offset, chunk))
}

/// An integer may be written signed or unsigned. A float is written in decimal, or as its bits in
/// hexadecimal.
pub fn constant_bits(token: Token, ty: Type) -> Parsed<u64> {
    let text = token.word();
    let bits = match ty {
        _ if token.kind != TokenKind::Number => return token.unexpected("a number"),
        Type::F128 => return token.error("there are no f128 constants: use `joinf128`"),
        Type::F32 if !text.starts_with("0x") => {
            text.parse::<f32>().ok().map(|value| value.to_bits().into())
        }
        Type::F64 if !text.starts_with("0x") => text.parse::<f64>().ok().map(f64::to_bits),
        _ => {
            let range = -(1i128 << (ty.bits() - 1))..1 << ty.bits();
            token
                .integer()
                .filter(|value| range.contains(value))
                .map(|value| (value & (range.end - 1)) as u64)
        }
    };
    bits.map_or_else(
        || token.error(format!("{} is not a value of type {ty}", token.shown())),
        Ok,
    )
}
