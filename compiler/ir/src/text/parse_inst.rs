//! From text to IR: one instruction.

use super::lex::{Cursor, Parsed, Token, TokenKind};
use super::parse::constant_bits;
use super::parse_function::{Parser, location, signature, var_token};
use super::syntax::{self, MNEMONICS, TypeContext};
use crate::{
    AbiValue, Access, AsmPiece, Constraint, Extension, InlineAsm, Inst, Op, Operand, Part, Reg,
    Stage, Type,
};
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock};

/// An operand, or a number that is waiting for its type.
#[derive(Clone, Copy)]
enum ParsedOperand<'a> {
    Operand(Operand),
    Number(Token<'a>),
}

impl ParsedOperand<'_> {
    fn resolve(self, implied: Option<Type>) -> Parsed<Operand> {
        match (self, implied) {
            (ParsedOperand::Operand(operand), _) => Ok(operand),
            (ParsedOperand::Number(token), Some(ty)) => {
                Ok(Operand::Const(ty, constant_bits(token, ty)?))
            }
            (ParsedOperand::Number(token), None) => {
                token.error("this constant needs its type, as in `i32 1`")
            }
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// `[results =] opcode arguments [location]`.
    pub(super) fn inst(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Inst> {
        let mut results = Vec::new();
        if cursor.peek().kind == TokenKind::Var || Reg::named(cursor.peek().word()).is_some() {
            while results.is_empty() || cursor.eat(",") {
                results.push(self.var(var_token(cursor)?)?);
            }
            cursor.expect("=")?;
        }
        let types: Vec<Type> = results
            .iter()
            .map(|&var| self.function.vars[var].ty)
            .collect();
        let (op, args) = if cursor.eat("call") {
            self.call(cursor, &types)?
        } else {
            self.operation(cursor, &types)?
        };
        Ok(self
            .function
            .pool
            .inst(op, &results, &args, location(cursor)?))
    }

    /// `callee signature`. With no `->`, the results have the types of the variables that take
    /// them.
    fn call(&mut self, cursor: &mut Cursor<'a>, results: &[Type]) -> Parsed<(Op, Vec<Operand>)> {
        let mut args = vec![
            self.operand(cursor)?
                .resolve(Some(syntax::address_type(self.function.stage)))?,
        ];
        let (mut signature, values) = signature(cursor, |cursor| self.operand(cursor))?;
        if signature.results.is_empty() {
            signature.results = results
                .iter()
                .map(|&ty| AbiValue::new(ty, Extension::None))
                .collect();
        }
        for (value, usual) in self.with_carrier_types(&signature, values) {
            args.push(value.resolve(Some(usual))?);
        }
        Ok((
            Op::Call(self.function.signatures.push(Arc::new(signature))),
            args,
        ))
    }

    /// `opcode [strict] [volatile] [align N] arguments`.
    fn operation(
        &mut self,
        cursor: &mut Cursor<'a>,
        results: &[Type],
    ) -> Parsed<(Op, Vec<Operand>)> {
        let mut op = self.opcode(cursor)?;
        if let Op::Binary { strict, .. } | Op::Unary { strict, .. } = &mut op {
            *strict = cursor.eat("strict");
        }
        if let Some(volatile) = op.volatile_mut() {
            *volatile = cursor.eat("volatile");
        }
        let has_align = matches!(
            op,
            Op::Load(_) | Op::Store(_) | Op::MemCopy { .. } | Op::MemSet { .. }
        );
        let written_align = if has_align {
            cursor.optional_field("align")?
        } else {
            None
        };
        let args = self.args(cursor, op, results)?;
        match &mut op {
            Op::Load(Access { align, .. }) | Op::Store(Access { align, .. }) => {
                let moved = results
                    .first()
                    .copied()
                    .or(args.get(1).and_then(|&arg| self.function.type_of(arg)));
                *align = written_align.unwrap_or(syntax::natural_align(moved));
            }
            Op::MemCopy { align } | Op::MemSet { align } => *align = written_align.unwrap_or(1),
            _ => {}
        }
        Ok((op, args))
    }

    fn opcode(&mut self, cursor: &mut Cursor) -> Parsed<Op> {
        let token = cursor.take();
        Ok(match token.word() {
            "atomic" => Op::Atomic {
                op: cursor.keyword("an atomic operation")?,
                ty: cursor.keyword("a type")?,
            },
            "stack" => Op::Stack(cursor.keyword("a stack operation")?),
            "promise" => Op::Promise(cursor.keyword("a kind of promise")?),
            "helper" => Op::Helper(cursor.keyword("a runtime helper")?),
            "asm" => Op::Asm(self.function.asms.push(Arc::new(inline_asm(cursor)?))),
            word => {
                return mnemonic(word, self.function.stage)
                    .map_or_else(|| token.unexpected("an opcode"), Ok);
            }
        })
    }

    fn args(&mut self, cursor: &mut Cursor<'a>, op: Op, results: &[Type]) -> Parsed<Vec<Operand>> {
        let mut written = Vec::new();
        let mut has_more = !cursor.at_line_end() && !cursor.peek().is("!");
        while has_more {
            let is_pair = written.len() >= syntax::first_pair(op);
            if is_pair {
                cursor.expect("[")?;
                written.push(self.arg(cursor, op, written.len())?);
                cursor.expect(":")?;
            }
            written.push(self.arg(cursor, op, written.len())?);
            if is_pair {
                cursor.expect("]")?;
            }
            has_more = cursor.eat(",");
        }
        let function = &self.function;
        let peer = written.iter().find_map(|arg| match arg {
            ParsedOperand::Operand(operand) => function.type_of(*operand),
            ParsedOperand::Number(_) => None,
        });
        let context = TypeContext {
            op,
            stage: function.stage,
            signature: &function.signature,
            results,
            peer,
        };
        written
            .iter()
            .enumerate()
            .map(|(index, arg)| arg.resolve(context.constant_type(index)))
            .collect()
    }

    fn arg(&mut self, cursor: &mut Cursor<'a>, op: Op, index: usize) -> Parsed<ParsedOperand<'a>> {
        if syntax::takes_block(op, index) {
            return Ok(ParsedOperand::Operand(self.block(cursor.take())?.into()));
        }
        self.operand(cursor)
    }

    fn operand(&mut self, cursor: &mut Cursor<'a>) -> Parsed<ParsedOperand<'a>> {
        if let Some(ty) = cursor.eat_keyword() {
            return Ok(ParsedOperand::Operand(Operand::Const(
                ty,
                constant_bits(cursor.take(), ty)?,
            )));
        }
        let token = cursor.peek();
        Ok(ParsedOperand::Operand(match token.kind {
            TokenKind::Number => return Ok(ParsedOperand::Number(cursor.take())),
            TokenKind::Symbol => Operand::Global(self.symbols.parse(cursor)?, cursor.offset()?),
            TokenKind::Slot => Operand::Slot(self.slot(cursor.take())?, cursor.offset()?),
            _ if token.kind == TokenKind::Var || Reg::named(token.word()).is_some() => {
                self.var(cursor.take())?.into()
            }
            _ => return token.unexpected("an operand"),
        }))
    }
}

/// Where a generic and a machine opcode share a mnemonic, the stage decides.
pub(crate) fn mnemonic(word: &str, stage: Stage) -> Option<Op> {
    static PARTS: LazyLock<FxHashMap<String, Part>> = LazyLock::new(|| {
        let parts = Part::all().into_iter();
        parts.map(|part| (part.to_string(), part)).collect()
    });
    let generic = || {
        (word.parse().ok().map(|op| Op::Binary { op, strict: false }))
            .or_else(|| word.parse().ok().map(|op| Op::Unary { op, strict: false }))
            .or_else(|| word.parse().ok().map(Op::Compare))
    };
    let machine = || {
        (word.parse().ok().map(Op::Rv))
            .or_else(|| {
                word.parse().ok().map(|op| Op::RvLoad {
                    op,
                    volatile: false,
                })
            })
            .or_else(|| {
                word.parse().ok().map(|op| Op::RvStore {
                    op,
                    volatile: false,
                })
            })
            .or_else(|| word.parse().ok().map(Op::RvBranch))
            .or_else(|| PARTS.get(word).copied().map(Op::Part))
    };
    let listed = MNEMONICS
        .iter()
        .find(|(mnemonic, _)| *mnemonic == word)
        .map(|&(_, op)| op);
    listed.or_else(|| {
        if stage == Stage::Generic {
            generic().or_else(machine)
        } else {
            machine().or_else(generic)
        }
    })
}

/// `(pieces) [outputs(constraints)] [inputs(constraints)] [clobbers(registers)]`.
fn inline_asm(cursor: &mut Cursor) -> Parsed<InlineAsm> {
    let mut asm = InlineAsm {
        template: cursor.list(asm_piece)?,
        ..InlineAsm::default()
    };
    if cursor.eat("outputs") {
        asm.outputs = cursor.list(constraint)?;
    }
    if cursor.eat("inputs") {
        asm.inputs = cursor.list(constraint)?;
    }
    if cursor.eat("clobbers") {
        asm.clobbers = cursor
            .list(|cursor| register(cursor.take(), "a register"))?
            .into_iter()
            .collect();
    }
    Ok(asm)
}

fn register(token: Token, wanted: &str) -> Parsed<Reg> {
    Reg::named(token.word()).map_or_else(|| token.unexpected(wanted), Ok)
}

/// `"text"`, `N ["modifier"]` or `unique`.
fn asm_piece(cursor: &mut Cursor) -> Parsed<AsmPiece> {
    if cursor.eat("unique") {
        return Ok(AsmPiece::UniqueNumber);
    }
    if cursor.peek().kind == TokenKind::String {
        return cursor.string().map(AsmPiece::Text);
    }
    let index = cursor.integer()?;
    let modifier = cursor.peek();
    if modifier.kind != TokenKind::String {
        return Ok(AsmPiece::Operand(index, None));
    }
    let letter = cursor
        .string()?
        .parse()
        .or_else(|_| modifier.error("a modifier is one letter"))?;
    Ok(AsmPiece::Operand(index, Some(letter)))
}

fn constraint(cursor: &mut Cursor) -> Parsed<Constraint> {
    let token = cursor.take();
    Ok(match token.word() {
        "int" => Constraint::IntReg,
        "float" => Constraint::FloatReg,
        "tied" => Constraint::Tied(cursor.integer()?),
        "immediate" => Constraint::Immediate,
        "memory" => Constraint::Memory,
        _ => Constraint::Fixed(register(token, "a constraint")?),
    })
}
