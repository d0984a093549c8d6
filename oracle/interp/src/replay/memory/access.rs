//! Loads, stores and block operations, a byte at a time.

use super::{Byte, ObjectKind, PAGE, SparseMemory};
use crate::UndefinedKind::{
    NullAccess, OutOfBounds, OutOfLifetime, OverlappingCopy, WriteToConstant,
};
use crate::engine::{AccessKind, OrStop, Value, abi, undefined};
use crate::replay::{Read, Write};
use std::sync::Arc;
use vouch_ir::{Data, Type};

/// Where one byte is kept.
pub(super) enum Region<'m> {
    Local(usize),
    /// What is left of a framed function's stack.
    Frame,
    Constant(u64, Option<&'m Data>),
    /// Global variables, and foreign memory.
    Outside {
        foreign: bool,
    },
}

impl<'m> SparseMemory<'m> {
    /// Where the pointer's byte is kept, if the pointer may access it.
    pub(super) fn region(&self, pointer: Value, access: AccessKind) -> OrStop<Region<'m>> {
        let address = pointer.bits;
        if (address as i64).unsigned_abs() < PAGE {
            return Err(undefined(NullAccess, ""));
        }
        if self.sp.is_some_and(|sp| address < sp) && self.is_own(address) {
            return Err(abi::broken("an access below sp"));
        }
        let named = (pointer.provenance as usize).checked_sub(1);
        if let Some(object) = named
            .map(|index| &self.objects[index])
            .filter(|_| self.checks_provenance)
            && !object.holds(address)
            && (object.size != 0 || matches!(object.kind, ObjectKind::Local(_)))
        {
            return Err(undefined(OutOfBounds, ""));
        }
        let index = named
            .filter(|&index| self.objects[index].holds(address))
            .or_else(|| self.object_at(address));
        match index.map(|index| (index, &self.objects[index].kind)) {
            Some((_, ObjectKind::Local(local))) if !local.live => Err(undefined(OutOfLifetime, "")),
            Some((index, ObjectKind::Local(local))) if local.escapes || named == Some(index) => {
                Ok(Region::Local(index))
            }
            Some((_, ObjectKind::Local(_))) => {
                Err(undefined(OutOfBounds, "the slot has not escaped"))
            }
            Some((_, ObjectKind::Constant(_))) if access == AccessKind::Write => {
                Err(undefined(WriteToConstant, ""))
            }
            Some((index, &ObjectKind::Constant(data))) => Ok(Region::Constant(
                address - self.objects[index].address,
                data,
            )),
            Some((_, ObjectKind::Variable)) => Ok(Region::Outside { foreign: false }),
            None if !self.is_own(address) => Ok(Region::Outside { foreign: true }),
            None if self.sp.is_some() => Ok(Region::Frame),
            None => Err(undefined(
                OutOfBounds,
                "no object is at that place in the stack",
            )),
        }
    }

    fn read(&mut self, pointer: Value) -> OrStop<Byte> {
        let address = pointer.bits;
        self.promises.iter_mut().try_for_each(|promises| {
            promises.access(address, pointer.provenance, AccessKind::Read)
        })?;
        let (byte, foreign) = match self.region(pointer, AccessKind::Read)? {
            Region::Local(index) => {
                return Ok(self
                    .local_mut(index)
                    .contents
                    .clone()
                    .draw(address, &mut self.drawn));
            }
            Region::Frame => return Ok(self.frame.get(address)),
            Region::Constant(offset, Some(data)) => (self.constant_byte(data, offset), false),
            Region::Constant(..) => (self.initial.draw(address, &mut self.drawn), false),
            Region::Outside { foreign } => (self.outside.draw(address, &mut self.drawn), foreign),
        };
        self.since_last_event.reads.entry(address).or_insert(Read {
            foreign,
            loc: self.loc,
        });
        Ok(byte)
    }

    fn write(&mut self, pointer: Value, byte: Byte) -> OrStop {
        let address = pointer.bits;
        self.promises.iter_mut().try_for_each(|promises| {
            promises.access(address, pointer.provenance, AccessKind::Write)
        })?;
        let contents = match self.region(pointer, AccessKind::Write)? {
            Region::Local(index) => &mut self.local_mut(index).contents,
            Region::Frame => &mut self.frame,
            Region::Constant(..) | Region::Outside { .. } => {
                let earlier = self.since_last_event.writes.get(&address);
                let before = earlier.map_or_else(
                    || self.outside.draw(address, &mut self.drawn).value,
                    |write| write.before,
                );
                self.since_last_event.writes.insert(
                    address,
                    Write {
                        before,
                        after: byte.value,
                        loc: self.loc,
                    },
                );
                &mut self.outside
            }
        };
        Arc::make_mut(contents).bytes.insert(address, byte);
        Ok(())
    }

    pub fn load(&mut self, pointer: Value, ty: Type) -> OrStop<Value> {
        self.accesses.push((pointer.bits, ty));
        let mut value = Value::default();
        for index in 0..ty.bytes() {
            let byte = self.read(pointer.offset(index.into()))?;
            value.bits |= u64::from(byte.value) << (8 * index);
            if index == 0 && ty == Type::Ptr {
                value.provenance = byte.provenance.into();
            }
        }
        Ok(value)
    }

    pub fn store(&mut self, pointer: Value, ty: Type, value: Value) -> OrStop {
        self.accesses.push((pointer.bits, ty));
        (0..ty.bytes()).try_for_each(|index| {
            self.write(pointer.offset(index.into()), Byte::of(value, index.into()))
        })
    }

    pub fn copy(&mut self, to: Value, from: Value, length: u64) -> OrStop {
        if to.bits != from.bits && to.bits.abs_diff(from.bits) < length {
            return Err(undefined(OverlappingCopy, ""));
        }
        (0..length as i64).try_for_each(|at| {
            self.read(from.offset(at)).and_then(|byte| {
                self.write(
                    to.offset(at),
                    Byte {
                        provenance: 0,
                        ..byte
                    },
                )
            })
        })
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: u64) -> OrStop {
        (0..length as i64)
            .try_for_each(|at| self.write(to.offset(at), Byte::of(Value::new(byte.bits), 0)))
    }
}
