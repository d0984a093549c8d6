//! Faults in `expand` and `encode`.

use super::Apply;
use crate::Fault;
use crate::edit::edit_insts;
use crate::object_map::{ObjectMap, entry};
use object::LittleEndian as Le;
use object::elf::{R_RISCV_PCREL_HI20, Rela64};
use vouch_ir::{Anchor, Function, Op, Operand, Part, RvOp, Type};

faults! {
    "lost-carry" in "expand", "a constant's upper part is not rounded up where its lower part is negative"
        => |_, f| forget_carries(f);
    "lost-offset" in "expand", "an address within a symbol becomes that of the symbol"
        => |_, f| forget_offsets(f);
}

pub(super) static IN_OBJECTS: &[Fault] = &[
    in_object("wrong-funct3", "sltu is encoded as slt", encode_sltu_as_slt),
    in_object(
        "lost-addend",
        "a relocation of code loses its addend",
        forget_addends,
    ),
    in_object(
        "short-datum",
        "a datum's last byte that is not zero is not written",
        shorten_data,
    ),
];

const fn in_object(name: &'static str, summary: &'static str, edit: fn(&mut [u8])) -> Fault {
    Fault {
        name,
        pass: "encode",
        summary,
        apply: Apply::Object(edit),
    }
}

fn forget_carries(function: &mut Function) {
    let Function { blocks, pool, .. } = function;
    for pair in blocks.values().flat_map(|block| block.insts.windows(2)) {
        if let (Op::Copy, Op::Rv(RvOp::Addw)) = (pair[0].op, pair[1].op)
            && let (&[to], &[high]) = (pool.results(&pair[0]), pool.args(&pair[0]))
            && let &[from, low] = pool.args(&pair[1])
            && let (Some(high), Some(..0)) = (high.as_signed(), low.as_signed())
            && from == to.into()
        {
            pool.args_mut(&pair[0])[0] = Operand::int(Type::I64, high - 4096);
        }
    }
}

fn forget_offsets(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (Op::Part(Part::Auipc(Anchor::Symbol)), [Operand::Global(_, offset)]) =
            (inst.op, pool.args_mut(inst))
        {
            *offset = 0;
        }
    });
}

fn encode_sltu_as_slt(object: &mut [u8]) {
    const OPCODE_FIELDS: u32 = 0xfe00_707f;
    const SLTU: u32 = 0x0000_3033;
    const UNSIGNED: u32 = 0x1000;
    for function in ObjectMap::of(object).functions {
        let mut offset = function.start;
        while let Some(bytes) = object[offset..function.end].first_chunk_mut() {
            let word = u32::from_le_bytes(*bytes);
            if word & OPCODE_FIELDS == SLTU {
                *bytes = (word & !UNSIGNED).to_le_bytes();
            }
            offset += if word & 3 == 3 { 4 } else { 2 };
        }
    }
}

fn forget_addends(object: &mut [u8]) {
    for offset in ObjectMap::of(object).relocations {
        let relocation: &mut Rela64<Le> = entry(object, offset);
        if relocation.r_type(Le, false) == R_RISCV_PCREL_HI20 {
            relocation.r_addend.set(Le, 0);
        }
    }
}

fn shorten_data(object: &mut [u8]) {
    for datum in ObjectMap::of(object).objects {
        if let Some(last) = object[datum].iter_mut().rfind(|byte| **byte != 0) {
            *last = 0;
        }
    }
}
