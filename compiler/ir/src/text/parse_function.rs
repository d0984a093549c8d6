//! From text to IR: a function. Variables, blocks and slots are numbered in the order that they
//! first appear.

use super::lex::{Cursor, Parsed, Token, TokenKind};
use super::parse::{Symbols, attribute};
use super::syntax;
use crate::{
    AbiValue, Block, BlockData, Extension, Function, Global, Home, Loc, Name, NameRef, Reg,
    SecondaryMap, Signature, Slot, SlotData, Symbol, Type, Var, VarData,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// `signature markers { lines }`, after the function's name.
pub fn function(
    cursor: &mut Cursor,
    symbols: &Symbols,
    symbol: Symbol,
    global: &mut Global,
) -> Parsed<Function> {
    let mut parser = Parser {
        function: Function::new(symbol, Arc::default()),
        symbols,
        types: annotated_types(cursor.rest())?,
        vars: FxHashMap::default(),
        blocks: FxHashMap::default(),
        slots: FxHashMap::default(),
        undefined_blocks: SecondaryMap::new(),
    };
    parser.header(cursor, global)?;
    cursor.expect("{")?;
    cursor.end_line()?;
    while !cursor.peek().is("}") {
        parser.line(cursor)?;
    }
    if let Some(token) = parser.undefined_blocks.values().flatten().next() {
        return token.error(format!("no block has the label {}", token.shown()));
    }
    if parser.function.layout.is_empty() {
        return cursor.peek().error("a function needs at least one block");
    }
    cursor.take();
    Ok(parser.function)
}

/// Finds each `%x: type` in the function, so that a variable may be read above the line that
/// assigns it.
fn annotated_types(tokens: &[Token]) -> Parsed<FxHashMap<String, Type>> {
    let mut types = FxHashMap::default();
    for window in tokens.windows(3).take_while(|window| !window[0].is("}")) {
        if let [var, colon, ty] = window
            && var.kind == TokenKind::Var
            && colon.is(":")
        {
            let Ok(annotated) = ty.word().parse::<Type>() else {
                return ty.unexpected("a type");
            };
            if let Some(earlier) = types
                .insert(var.name()?, annotated)
                .filter(|&earlier| earlier != annotated)
            {
                return ty.error(format!("{} already has type {earlier}", var.shown()));
            }
        }
    }
    Ok(types)
}

pub struct Parser<'a, 's> {
    pub function: Function,
    pub symbols: &'s Symbols,
    types: FxHashMap<String, Type>,
    vars: FxHashMap<String, Var>,
    blocks: FxHashMap<String, Block>,
    slots: FxHashMap<String, Slot>,
    /// The first mention of each block whose label is still to come.
    undefined_blocks: SecondaryMap<Block, Option<Token<'a>>>,
}

impl<'a> Parser<'a, '_> {
    fn header(&mut self, cursor: &mut Cursor<'a>, global: &mut Global) -> Parsed<()> {
        let (signature, params) = signature(cursor, var_token)?;
        loop {
            if let Some(stage) = cursor.eat_keyword() {
                self.function.stage = stage;
            } else if cursor.eat("ssa") {
                self.function.is_ssa = true;
            } else if cursor.eat("inlining") {
                self.function.inlining = cursor.keyword("`hinted`, `always` or `never`")?;
            } else if cursor.eat("align") {
                self.function.align = Some(cursor.integer()?);
            } else if cursor.eat("float_environment") {
                self.function.codegen.float_environment =
                    cursor.keyword("`ignored`, `trapping` or `accessed`")?;
            } else if cursor.eat("stack_protector") {
                self.function.codegen.stack_protector =
                    cursor.keyword("`buffers`, `strong` or `all`")?;
            } else if let Some((_, is_set)) = self
                .function
                .codegen
                .switches()
                .into_iter()
                .find(|it| cursor.eat(it.0))
            {
                *is_set = true;
            } else if !attribute(cursor, global)? {
                break;
            }
        }
        self.function.loc = location(cursor)?;
        for (token, usual) in self.with_carrier_types(&signature, params) {
            if token.kind == TokenKind::Var {
                self.types.entry(token.name()?).or_insert(usual);
            }
            let var = self.var(token)?;
            self.function.params.push(var);
        }
        self.function.signature = Arc::new(signature);
        Ok(())
    }

    pub(super) fn with_carrier_types<T>(
        &self,
        signature: &Signature,
        values: Vec<(usize, T)>,
    ) -> Vec<(T, Type)> {
        let places = signature.param_locations().0;
        let usual = |index: usize| {
            syntax::carrier_type(
                self.function.stage,
                signature.params[index].ty,
                places[index],
            )
        };
        values
            .into_iter()
            .map(|(index, value)| (value, usual(index)))
            .collect()
    }

    fn line(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let first = cursor.peek();
        if first.kind == TokenKind::End {
            return first.unexpected("`}`");
        } else if matches!(first.kind, TokenKind::Word | TokenKind::String) && cursor.second_is(":")
        {
            self.label(cursor)?;
        } else if cursor.eat("slot") {
            self.slot_line(cursor)?;
        } else if cursor.eat("var") {
            self.var_line(cursor)?;
        } else if cursor.eat("frame") {
            self.frame_line(cursor)?;
        } else {
            let Some(&block) = self.function.layout.last() else {
                return first.unexpected("a label such as `entry:`");
            };
            let inst = self.inst(cursor)?;
            self.function.blocks[block].insts.push(inst);
        }
        cursor.end_line()
    }

    fn verbatim(&mut self, text: &str) -> Option<NameRef> {
        Some(self.function.names.push(Name {
            text: text.into(),
            verbatim: true,
        }))
    }

    /// `name:`.
    fn label(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let token = cursor.take();
        let block = self.block(token)?;
        if self.undefined_blocks[block].take().is_none() {
            return token.error(format!("two blocks have the label {}", token.shown()));
        }
        self.function.layout.push(block);
        cursor.expect(":")
    }

    pub(super) fn block(&mut self, token: Token<'a>) -> Parsed<Block> {
        if !matches!(token.kind, TokenKind::Word | TokenKind::String) {
            return token.unexpected("a block's label");
        }
        let text = token.name()?;
        if let Some(&block) = self.blocks.get(&text) {
            return Ok(block);
        }
        let name = self.verbatim(&text);
        let block = self.function.blocks.push(BlockData {
            insts: Vec::new(),
            name,
        });
        self.undefined_blocks[block] = Some(token);
        self.blocks.insert(text, block);
        Ok(block)
    }

    pub(super) fn var(&mut self, token: Token) -> Parsed<Var> {
        if token.kind != TokenKind::Var {
            return Reg::named(token.word())
                .map_or_else(|| token.unexpected("a variable"), |reg| Ok(reg.var()));
        }
        let text = token.name()?;
        if let Some(&var) = self.vars.get(&text) {
            return Ok(var);
        }
        let Some(&ty) = self.types.get(&text) else {
            return token.error(format!(
                "{} has no type: assign it somewhere, as in `%x: i32 = ...`",
                token.shown()
            ));
        };
        let name = self.verbatim(&text);
        let var = self.function.vars.push(VarData {
            ty,
            home: Home::Virtual,
            name,
        });
        self.vars.insert(text, var);
        Ok(var)
    }

    pub(super) fn slot(&self, token: Token) -> Parsed<Slot> {
        let undeclared = || token.error(format!("{} has no `slot` line above", token.shown()));
        self.slots
            .get(&token.name()?)
            .copied()
            .map_or_else(undeclared, Ok)
    }

    /// `$x size N align N [KIND] [pinned]`.
    fn slot_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let token = cursor.expect_kind(TokenKind::Slot, "a slot such as `$x`")?;
        let text = token.name()?;
        let data = SlotData {
            size: cursor.field("size")?,
            align: cursor.field("align")?,
            kind: cursor.eat_keyword().unwrap_or_default(),
            pinned: cursor.eat("pinned"),
            name: self.verbatim(&text),
        };
        match self.slots.insert(text, self.function.slots.push(data)) {
            Some(_) => token.error(format!("{} is declared twice", token.shown())),
            None => Ok(()),
        }
    }

    /// `%x: type [spill | incoming N | outgoing N]`.
    fn var_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        if cursor.peek().kind != TokenKind::Var {
            return cursor.peek().unexpected("a variable such as `%x`");
        }
        let var = self.var(var_token(cursor)?)?;
        self.function.vars[var].home = if cursor.eat("spill") {
            Home::Spill
        } else if let Some(offset) = cursor.optional_field("incoming")? {
            Home::Incoming(offset)
        } else {
            cursor
                .optional_field("outgoing")?
                .map_or(Home::Virtual, Home::Outgoing)
        };
        Ok(())
    }

    /// `size N outgoing N`, `pointer at N`, `$x at N` or `ra at N`.
    fn frame_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let token = cursor.take();
        let slot = (token.kind == TokenKind::Slot)
            .then(|| self.slot(token))
            .transpose()?;
        let frame = self.function.frame.get_or_insert_default();
        if let Some(slot) = slot {
            frame.slots.push((slot, cursor.field("at")?));
        } else if let Some(reg) = Reg::named(token.word()) {
            frame.saves.push((reg, cursor.field("at")?));
        } else if token.is("pointer") {
            frame.pointer = cursor.field("at")?;
        } else if token.is("size") {
            frame.size = cursor.integer()?;
            frame.outgoing = cursor.optional_field("outgoing")?.unwrap_or(0);
        } else {
            return token.unexpected("`size`, `pointer`, a slot or a register");
        }
        Ok(())
    }
}

/// `%x [: type]` or a register. [`annotated_types`] has already read the type.
pub(super) fn var_token<'a>(cursor: &mut Cursor<'a>) -> Parsed<Token<'a>> {
    let token = cursor.take();
    if token.kind == TokenKind::Var && cursor.eat(":") {
        cursor.keyword::<Type>("a type")?;
    }
    Ok(token)
}

/// `!file:line:column`, or nothing.
pub(super) fn location(cursor: &mut Cursor) -> Parsed<Loc> {
    let Some(file) = cursor.optional_field("!")? else {
        return Ok(Loc::default());
    };
    Ok(Loc {
        point: Default::default(),
        file,
        line: cursor.field(":")?,
        column: cursor.field(":")?,
    })
}

/// `type [sext | zext] [pair]`.
fn abi_value(cursor: &mut Cursor) -> Parsed<AbiValue> {
    let ty = cursor.keyword("a type")?;
    let extensions = [("sext", Extension::Sign), ("zext", Extension::Zero)];
    let extension = extensions
        .into_iter()
        .find(|(word, _)| cursor.eat(word))
        .map_or(Extension::None, |found| found.1);
    Ok(AbiValue {
        ty,
        extension,
        starts_aligned_pair: cursor.eat("pair"),
    })
}

/// `(abi_value [value], ...) [-> abi_value, ...] [returns_twice]`. Each value comes with its
/// parameter's index.
pub(super) fn signature<'a, T>(
    cursor: &mut Cursor<'a>,
    mut value: impl FnMut(&mut Cursor<'a>) -> Parsed<T>,
) -> Parsed<(Signature, Vec<(usize, T)>)> {
    let mut signature = Signature::default();
    let mut values = Vec::new();
    cursor.list(|cursor| {
        if signature.fixed_params.is_none() && cursor.eat("...") {
            signature.fixed_params = Some(signature.params.len());
            return Ok(());
        }
        signature.params.push(abi_value(cursor)?);
        if !cursor.peek().is(",") && !cursor.peek().is(")") {
            values.push((signature.params.len() - 1, value(cursor)?));
        }
        Ok(())
    })?;
    while cursor.eat(if signature.results.is_empty() {
        "->"
    } else {
        ","
    }) {
        if signature.results.len() == 2 {
            return cursor.peek().error("a signature has at most two results");
        }
        signature.results.push(abi_value(cursor)?);
    }
    signature.returns_twice = cursor.eat("returns_twice");
    Ok((signature, values))
}
