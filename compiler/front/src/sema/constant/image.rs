//! The bytes and addresses that a constant initialiser puts in an object. Only pages that are
//! written take memory.

use super::{Constant, Evaluator};
use crate::tree::{Definition, ExprId, ExprKind, GlobalId, InitAction, Initializer, Number};
use crate::types::{BitRange, Ty, Types};
use std::collections::BTreeMap;
use vouch_ir::{Chunk, EntityRef, Symbol};

const PAGE: u64 = 256;
/// A longer run of zeros ends a chunk.
const MAX_GAP: u64 = 32;

#[derive(Default)]
struct Image {
    pages: BTreeMap<u64, Box<[u8; PAGE as usize]>>,
    addresses: BTreeMap<u64, (Symbol, i64)>,
}

/// The object's contents, or the first expression that is not constant.
pub fn evaluate(
    evaluator: Evaluator,
    initializer: &Initializer,
) -> Result<Vec<(u64, Chunk)>, ExprId> {
    let mut image = Image::default();
    image.apply(evaluator, initializer, 0)?;
    Ok(image.into_chunks())
}

/// The chunks that overlap `bytes` bytes from `start`.
fn overlapping(
    chunks: &[(u64, Chunk)],
    start: u64,
    bytes: u64,
) -> impl Iterator<Item = &(u64, Chunk)> {
    let first = chunks.partition_point(|(offset, chunk)| offset + chunk.size() <= start);
    chunks[first..]
        .iter()
        .take_while(move |(offset, _)| *offset < start + bytes)
}

/// The scalar at an offset in finished data.
pub fn read(types: &Types, chunks: &[(u64, Chunk)], start: u64, ty: Ty) -> Option<Constant> {
    let size = (types.is_real(ty) || types.is_pointer(ty)).then(|| types.size(ty))?;
    let mut bits = 0u128;
    let is_float = types.float_kind(ty).is_some();
    for (offset, chunk) in overlapping(chunks, start, size) {
        match *chunk {
            Chunk::Address(symbol, addend) => {
                let whole = (*offset, size) == (start, 8) && !is_float;
                return whole.then_some(Constant::Address(GlobalId::new(symbol.index()), addend));
            }
            Chunk::Bytes(ref bytes) => {
                for at in start.max(*offset)..(start + size).min(offset + chunk.size()) {
                    bits |= u128::from(bytes[(at - offset) as usize]) << (8 * (at - start));
                }
            }
        }
    }
    Some(Constant::Number(if is_float {
        Number::Float(bits)
    } else {
        Number::Int(types.shape(ty).wrap(bits as i128))
    }))
}

impl Image {
    fn apply(
        &mut self,
        evaluator: Evaluator,
        initializer: &Initializer,
        base: u64,
    ) -> Result<(), ExprId> {
        for item in &initializer.items {
            let offset = base + item.offset;
            match item.action {
                InitAction::Store { value, bits } => {
                    self.store(evaluator, offset, value, bits).ok_or(value)?
                }
                InitAction::Clear { bytes } => self.clear(offset, bytes),
                InitAction::Bytes { start, bytes } => {
                    let pool = &evaluator.program.constant_bytes;
                    self.write(offset, &pool[start..start + bytes as usize])
                }
                InitAction::Copy { source, bytes } => {
                    if let Definition::Data { chunks, .. } =
                        &evaluator.program.globals[source].definition
                    {
                        self.copy(offset, chunks, 0, bytes);
                    }
                }
            }
        }
        Ok(())
    }

    fn store(
        &mut self,
        evaluator: Evaluator,
        offset: u64,
        value: ExprId,
        bits: Option<BitRange>,
    ) -> Option<()> {
        let program = evaluator.program;
        let expr = evaluator.program.exprs[value];
        let size = program.types.size(expr.ty);
        // A constant local has a value, but no image to copy from.
        let is_local = |place: ExprId| matches!(program.exprs[place].kind, ExprKind::Local(_));
        match expr.kind {
            ExprKind::Complex(real, imaginary) => {
                self.store(evaluator, offset, real, None)?;
                self.store(evaluator, offset + size / 2, imaginary, None)?;
            }
            ExprKind::Let(shared, body) => {
                evaluator.binding(shared, |inner| self.store(inner, offset, body, bits))?
            }
            ExprKind::Load(place) if bits.is_none() && !is_local(place) => {
                match program.exprs[place].kind {
                    ExprKind::CompoundLiteral(_, initializer) => {
                        self.clear(offset, size);
                        self.apply(evaluator, &program.initializers[initializer], offset)
                            .ok()?;
                    }
                    ExprKind::Member { bits: Some(_), .. } => return None,
                    _ => {
                        let (chunks, start) = evaluator.contents(place)?;
                        self.copy(offset, chunks, start, size);
                    }
                }
            }
            _ => match (evaluator.value(value)?, bits) {
                (Constant::Number(Number::Int(int)), Some(bits)) => {
                    self.write_bits(offset, bits, int)
                }
                (Constant::Number(number), _) => {
                    self.write(offset, &number.to_le_bytes()[..size as usize])
                }
                (Constant::Address(global, addend), None) => {
                    self.write_address(offset, global.provisional_symbol(), addend)
                }
                (Constant::Address(..), Some(_)) | (Constant::RunTimeAddress(..), _) => {
                    return None;
                }
            },
        }
        Some(())
    }

    fn page(&mut self, offset: u64) -> &mut [u8] {
        let page = self
            .pages
            .entry(offset / PAGE)
            .or_insert_with(|| Box::new([0; PAGE as usize]));
        &mut page[(offset % PAGE) as usize..]
    }

    fn forget_addresses(&mut self, offset: u64, bytes: u64) {
        self.addresses
            .extract_if(offset.saturating_sub(7)..offset + bytes, |_, _| true)
            .for_each(drop);
    }

    fn write(&mut self, mut offset: u64, mut bytes: &[u8]) {
        self.forget_addresses(offset, bytes.len() as u64);
        while !bytes.is_empty() {
            let room = self.page(offset);
            let count = room.len().min(bytes.len());
            room[..count].copy_from_slice(&bytes[..count]);
            offset += count as u64;
            bytes = &bytes[count..];
        }
    }

    fn write_bits(&mut self, offset: u64, bits: BitRange, value: i128) {
        for bit in 0..bits.width {
            let at = u64::from(bits.shift + bit);
            let byte = &mut self.page(offset + at / 8)[0];
            *byte = *byte & !(1 << (at % 8)) | ((value >> bit) as u8 & 1) << (at % 8);
        }
    }

    fn write_address(&mut self, offset: u64, symbol: Symbol, addend: i64) {
        self.clear(offset, 8);
        self.addresses.insert(offset, (symbol, addend));
    }

    fn clear(&mut self, offset: u64, bytes: u64) {
        self.forget_addresses(offset, bytes);
        for (number, page) in self
            .pages
            .range_mut(offset / PAGE..=(offset + bytes) / PAGE)
        {
            let within = |at: u64| at.saturating_sub(number * PAGE).min(PAGE) as usize;
            page[within(offset)..within(offset + bytes)].fill(0);
        }
    }

    fn copy(&mut self, to: u64, chunks: &[(u64, Chunk)], from: u64, bytes: u64) {
        self.clear(to, bytes);
        for (offset, chunk) in overlapping(chunks, from, bytes) {
            let start = from.max(*offset);
            let end = (from + bytes).min(offset + chunk.size());
            match *chunk {
                Chunk::Bytes(ref data) => {
                    self.write(
                        to + start - from,
                        &data[(start - offset) as usize..(end - offset) as usize],
                    );
                }
                Chunk::Address(symbol, addend) if end - start == 8 => {
                    self.write_address(to + start - from, symbol, addend)
                }
                Chunk::Address(..) => {}
            }
        }
    }

    fn into_chunks(self) -> Vec<(u64, Chunk)> {
        let address = |(offset, (symbol, addend))| (offset, Chunk::Address(symbol, addend));
        let mut addresses = self.addresses.into_iter().map(address).peekable();
        let mut chunks = Vec::new();
        let bytes = self
            .pages
            .iter()
            .flat_map(|(number, page)| (number * PAGE..).zip(page.iter().copied()));
        for (offset, byte) in bytes.filter(|&(_, byte)| byte != 0) {
            chunks.extend(std::iter::from_fn(|| {
                addresses.next_if(|&(at, _)| at < offset)
            }));
            match chunks.last_mut() {
                Some((start, Chunk::Bytes(run)))
                    if offset - *start <= run.len() as u64 + MAX_GAP =>
                {
                    run.resize((offset - *start) as usize, 0);
                    run.push(byte);
                }
                _ => chunks.push((offset, Chunk::Bytes(vec![byte]))),
            }
        }
        chunks.extend(addresses);
        chunks
    }
}
