//! The calling convention: how each C value splits into the scalars of an IR signature.
//!
//! This follows the RISC-V ELF psABI, and gcc where that leaves room. A struct of one or two
//! floats, or of a float and an integer, goes in registers of those classes if enough are left. Any
//! other value of at most 16 bytes goes as one or two words, and a larger one by reference. So the
//! split depends on the registers that earlier arguments took, which an [`AbiAssigner`] counts.
//!
//! That is LP64D. LP64 passes every value as it would an integer of the same size.

use super::{FloatKind, Length, Ty, TypeKind, Types};
use smallvec::{SmallVec, smallvec};
use vouch_ir::{AbiAssigner, AbiValue, Extension, Signature, Type};

/// A scalar that carries `bytes` bytes of a value from `offset`. With none, it is padding on the
/// stack.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub offset: u64,
    pub bytes: u64,
    pub value: AbiValue,
}

pub type Parts = SmallVec<[Part; 2]>;

#[derive(Clone, Debug)]
pub enum Passing {
    Parts(Parts),
    /// The address of a copy. That of a result is the first parameter.
    Reference,
}

pub struct Convention {
    pub result: Passing,
    pub params: SmallVec<[Passing; 4]>,
    pub signature: Signature,
}

const POINTER: AbiValue = AbiValue::new(Type::Ptr, Extension::None);

impl Types {
    /// The IR type of a scalar that is not a pair.
    pub fn ir_type(&self, ty: Ty) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Int(_) | TypeKind::BitPrecise { .. } | TypeKind::Enum(_) => {
                Type::int_of_bytes(self.size(ty))
            }
            TypeKind::Float(FloatKind::Float) => Some(Type::F32),
            TypeKind::Float(FloatKind::Double) => Some(Type::F64),
            TypeKind::Float(FloatKind::LongDouble) => Some(Type::F128),
            TypeKind::Pointer(_) => Some(Type::Ptr),
            _ => None,
        }
    }

    /// `fixed` counts the named parameters of a variadic function.
    pub fn convention(
        &self,
        result: Ty,
        params: impl Iterator<Item = Ty>,
        fixed: Option<usize>,
    ) -> Convention {
        let mut signature = Signature::default();
        let mut assigner = AbiAssigner::default();
        let result = self.passing(result, Some(assigner));
        match &result {
            Passing::Parts(parts) => signature
                .results
                .extend(parts.iter().map(|part| part.value)),
            Passing::Reference => {
                signature.params.push(POINTER);
                assigner.assign(POINTER, false);
            }
        }
        let mut passings = SmallVec::new();
        let mut fixed_values = signature.params.len();
        for (index, ty) in params.enumerate() {
            let variadic = fixed.is_some_and(|fixed| index >= fixed);
            let passing = self.passing(ty, (!variadic).then_some(assigner));
            let mut add = |value| {
                signature.params.push(value);
                assigner.assign(value, variadic);
                fixed_values += usize::from(!variadic);
            };
            match &passing {
                Passing::Parts(parts) => parts.iter().for_each(|part| add(part.value)),
                Passing::Reference => add(POINTER),
            }
            passings.push(passing);
        }
        signature.fixed_params = fixed.map(|_| fixed_values);
        Convention {
            result,
            params: passings,
            signature,
        }
    }

    /// How a value is passed after the arguments that `used` has counted, or as a variadic argument
    /// if that is `None`.
    pub fn passing(&self, ty: Ty, used: Option<AbiAssigner>) -> Passing {
        if ty.is_void() {
            return Passing::Parts(Parts::new());
        }
        let ty = self
            .transparent_members(ty)
            .next()
            .unwrap_or(ty)
            .unqualified();
        let size = self.size(ty);
        if let Some(scalar) = self.ir_type(ty).filter(|_| size <= 8) {
            let extension = match scalar {
                Type::I8 | Type::I16 if !self.is_signed(ty) => Extension::Zero,
                Type::I8 | Type::I16 | Type::I32 => Extension::Sign,
                _ => Extension::None,
            };
            let scalar = match scalar {
                Type::F32 if self.soft_float_abi => Type::I32,
                Type::F64 if self.soft_float_abi => Type::I64,
                _ => scalar,
            };
            return Passing::Parts(smallvec![Part {
                offset: 0,
                bytes: size,
                value: AbiValue::new(scalar, extension)
            }]);
        }
        if !self.soft_float_abi
            && let Some(parts) = used.and_then(|used| self.in_float_registers(ty, used))
        {
            return Passing::Parts(parts);
        }
        if size > 16 {
            return Passing::Reference;
        }
        let word = |offset: u64| {
            let starts_aligned_pair = offset == 0 && self.align(ty) >= 16;
            let value = AbiValue {
                ty: Type::I64,
                extension: Extension::None,
                starts_aligned_pair,
            };
            Part {
                offset,
                bytes: (size - offset).min(8),
                value,
            }
        };
        // gcc aligns the stack for an empty struct too.
        if size == 0
            && self.align(ty) >= 16
            && used.is_some_and(|used| !used.stack_bytes.is_multiple_of(16))
        {
            return Passing::Parts(smallvec![Part {
                offset: 0,
                bytes: 0,
                value: AbiValue::new(Type::I64, Extension::None)
            }]);
        }
        Passing::Parts((0..size).step_by(8).map(word).collect())
    }

    /// One or two floats, or a float and an integer, if registers are left for them.
    fn in_float_registers(&self, ty: Ty, used: AbiAssigner) -> Option<Parts> {
        let mut parts = Parts::new();
        if self.flatten(ty, 0, &mut parts).is_none() {
            parts.clear();
            self.flatten(self.sole_float(ty)?, 0, &mut parts)?;
        }
        let floats = parts.iter().filter(|part| part.value.ty.is_float()).count() as u8;
        let ints = parts.len() as u8 - floats;
        let fits = |used, wanted| used + wanted <= AbiAssigner::ARGUMENT_REGS;
        (floats > 0 && fits(used.used_float_regs, floats) && fits(used.used_int_regs, ints))
            .then_some(parts)
    }

    /// Lists the scalar members. It fails past two, and on a pointer, a union or an empty array.
    fn flatten(&self, ty: Ty, offset: u64, parts: &mut Parts) -> Option<()> {
        let mut repeat = |element: Ty, count: u64| {
            let before = parts.len();
            (0..count).try_for_each(|index| {
                self.flatten(element, offset + index * self.size(element), parts)?;
                (parts.len() > before).then_some(())
            })
        };
        match self.kind(ty) {
            TypeKind::Complex(part) if !self.is_integer(part) => repeat(part, 2),
            TypeKind::Array(element, Length::Fixed(length @ 1..)) => repeat(element, length),
            TypeKind::Record(_) if self.body(ty)?.is_empty_struct => Some(()),
            TypeKind::Record(id) if !self.records[id].is_union => self
                .body(ty)?
                .fields
                .iter()
                .try_for_each(|field| match field.bits {
                    None => self.flatten(field.ty, offset + field.offset, parts),
                    Some(bits) if bits.width == 0 => Some(()),
                    Some(bits) => {
                        let bytes = u64::from(bits.width.div_ceil(8));
                        let scalar = Type::int_of_bytes(bytes.next_power_of_two())?;
                        add_part(
                            parts,
                            offset + field.offset + u64::from(bits.shift / 8),
                            bytes,
                            scalar,
                        )
                    }
                }),
            _ if self.is_real(ty) && self.size(ty) <= 8 => {
                add_part(parts, offset, self.size(ty), self.ir_type(ty)?)
            }
            _ => None,
        }
    }

    /// The float or complex member that fills a struct, which gcc passes in its stead whatever
    /// empty members it has. The struct must be as well aligned, unless the machine does not care.
    fn sole_float(&self, ty: Ty) -> Option<Ty> {
        let inner = match self.kind(ty) {
            TypeKind::Float(_) | TypeKind::Complex(_) => return Some(ty),
            TypeKind::Array(element, Length::Fixed(1)) => element,
            TypeKind::Record(id) if !self.records[id].is_union => {
                let fields = &self.body(ty)?.fields;
                let flexible = fields
                    .last()
                    .is_some_and(|field| self.is_unsized_array(field.ty));
                let mut whole = fields.iter().filter(|field| field.bits.is_none());
                whole
                    .find(|field| !flexible && self.size(field.ty) == self.size(ty))?
                    .ty
            }
            _ => return None,
        };
        self.sole_float(inner).filter(|&float| {
            self.misaligned_access || self.align(ty) >= self.align(float.unqualified())
        })
    }
}

fn add_part(parts: &mut Parts, offset: u64, bytes: u64, ty: Type) -> Option<()> {
    (parts.len() < 2).then(|| {
        parts.push(Part {
            offset,
            bytes,
            value: AbiValue::new(ty, Extension::None),
        })
    })
}
