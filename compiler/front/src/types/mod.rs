//! C's types on 64-bit RISC-V.
//!
//! Types are interned, so two with the same [`TypeId`] differ at most in their qualifiers and
//! attributes, and a [`Ty`] is a small value that is free to copy. [`Types`] holds what the ids
//! refer to. This file defines and builds types, and the others answer questions about them.

pub mod abi;
mod classify;
mod compatible;
mod conversion;
mod display;
pub mod layout;
mod scalar;
mod size;

pub use scalar::{FloatKind, IntKind, IntShape};

use crate::Name;
use crate::tree::LocalId;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vouch_ir::{EntityRef, PrimaryMap, entity_impl};

/// No object is larger than this, so offsets in bits fit 64 bits.
pub const MAX_OBJECT_SIZE: u64 = (1 << 60) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TypeId(u32);
entity_impl!(TypeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RecordId(u32);
entity_impl!(RecordId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct EnumId(u32);
entity_impl!(EnumId);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct PrototypeId(u32);
entity_impl!(PrototypeId);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Quals(u8);

impl Quals {
    pub const NONE: Quals = Quals(0);
    pub const CONST: Quals = Quals(1);
    pub const VOLATILE: Quals = Quals(2);
    pub const RESTRICT: Quals = Quals(4);
    pub const ATOMIC: Quals = Quals(8);

    pub fn contains(self, other: Quals) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn without(self, other: Quals) -> Quals {
        Quals(self.0 & !other.0)
    }
}

impl std::ops::BitOr for Quals {
    type Output = Quals;

    fn bitor(self, other: Quals) -> Quals {
        Quals(self.0 | other.0)
    }
}

/// A qualified type. An array has the same qualifiers as its elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ty {
    pub id: TypeId,
    pub quals: Quals,
    /// The logarithm of an alignment that replaces the natural one, as a typedef or a packed member
    /// may ask.
    align_log: Option<u8>,
    /// An object of any type may be accessed as this one, as the attribute `may_alias` says.
    pub may_alias: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    /// The type of something already reported as wrong. It draws no further errors.
    Error,
    Void,
    Int(IntKind),
    /// The type of a bit-field's value: an integer with fewer bits than the one that it is stored
    /// as.
    BitPrecise {
        storage: IntKind,
        width: u8,
    },
    Enum(EnumId),
    Float(FloatKind),
    Complex(Ty),
    Pointer(Ty),
    Array(Ty, Length),
    Function(PrototypeId),
    Record(RecordId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Length {
    Fixed(u64),
    Unknown,
    /// The hidden local that was given the length when the declarator was reached.
    Variable(LocalId),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Prototype {
    pub result: Ty,
    /// `None` if the declaration says nothing of them.
    pub params: Option<Rc<[Ty]>>,
    pub variadic: bool,
}

#[derive(Debug)]
pub struct Record {
    pub tag: Option<String>,
    pub is_union: bool,
    /// An argument may have the type of any member, and is passed as the first one.
    pub transparent: bool,
    pub may_alias: bool,
    pub body: Option<RecordBody>,
}

#[derive(Debug, Default)]
pub struct RecordBody {
    pub fields: Vec<Field>,
    /// For each name, the field that has it or the anonymous member that holds it.
    pub index: FxHashMap<Name, usize>,
    pub size: u64,
    pub align: u64,
    /// The qualifiers of all that it holds, together.
    pub member_quals: Quals,
    /// It is a struct with nothing in it but zero-width bit-fields and such structs.
    pub is_empty_struct: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Option<Name>,
    pub ty: Ty,
    pub offset: u64,
    pub align: u64,
    pub bits: Option<BitRange>,
}

/// A bit-field, within the bytes from its field's offset that an access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRange {
    pub bytes: u8,
    pub shift: u8,
    pub width: u8,
}

#[derive(Debug)]
pub struct Enum {
    pub tag: Option<String>,
    /// `None` until the closing brace.
    pub underlying: Option<IntKind>,
    /// Kept only for a debugger.
    pub enumerators: Vec<(Name, i128)>,
}

impl Ty {
    pub const ERROR: Ty = Ty::basic(0);
    pub const VOID: Ty = Ty::basic(1);
    pub const BOOL: Ty = IntKind::Bool.ty();
    pub const CHAR: Ty = IntKind::Char.ty();
    pub const INT: Ty = IntKind::Int.ty();
    pub const UINT: Ty = IntKind::UInt.ty();
    pub const LONG: Ty = IntKind::Long.ty();
    pub const ULONG: Ty = IntKind::ULong.ty();
    pub const FLOAT: Ty = FloatKind::Float.ty();
    pub const DOUBLE: Ty = FloatKind::Double.ty();
    pub const LONG_DOUBLE: Ty = FloatKind::LongDouble.ty();
    pub const VOID_POINTER: Ty = Ty::basic(19);

    const fn basic(index: u32) -> Ty {
        Ty {
            id: TypeId(index),
            quals: Quals::NONE,
            align_log: None,
            may_alias: false,
        }
    }

    pub fn is(self, other: Ty) -> bool {
        self.id == other.id
    }

    pub fn is_error(self) -> bool {
        self.is(Ty::ERROR)
    }

    pub fn is_void(self) -> bool {
        self.is(Ty::VOID)
    }

    pub fn has(self, quals: Quals) -> bool {
        self.quals.contains(quals)
    }

    /// The type of a value read from an object of this type, which is not an array.
    pub fn unqualified(self) -> Ty {
        Ty::basic(self.id.0)
    }

    pub fn aliasing_all(self) -> Ty {
        Ty {
            may_alias: true,
            ..self
        }
    }

    pub fn aligned_to(self, align: u64) -> Ty {
        Ty {
            align_log: Some(align.ilog2() as u8),
            ..self
        }
    }
}

/// A type, with what would otherwise take a walk down to its innermost element.
struct TypeEntry {
    kind: TypeKind,
    variably_modified: bool,
    complexity: Complexity,
}

/// How large a type is with its typedefs written out, which bounds every walk over it.
#[derive(Clone, Copy)]
pub struct Complexity {
    pub depth: u32,
    pub parts: u32,
}

pub struct Types {
    entries: PrimaryMap<TypeId, TypeEntry>,
    ids: FxHashMap<TypeKind, TypeId>,
    prototypes: PrimaryMap<PrototypeId, Prototype>,
    prototype_ids: FxHashMap<Prototype, PrototypeId>,
    pub records: PrimaryMap<RecordId, Record>,
    pub enums: PrimaryMap<EnumId, Enum>,
    char_is_signed: bool,
    /// As `-mno-strict-align` says, which changes how gcc passes some packed structs.
    misaligned_access: bool,
    /// The ABI is LP64.
    soft_float_abi: bool,
}

impl Types {
    pub fn new(options: &crate::Options) -> Types {
        let mut types = Types {
            entries: PrimaryMap::new(),
            ids: FxHashMap::default(),
            prototypes: PrimaryMap::new(),
            prototype_ids: FxHashMap::default(),
            records: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            char_is_signed: options.signed_char,
            misaligned_access: options.misaligned_access,
            soft_float_abi: options.soft_float_abi,
        };
        let floats =
            [FloatKind::Float, FloatKind::Double, FloatKind::LongDouble].map(TypeKind::Float);
        for kind in [TypeKind::Error, TypeKind::Void]
            .into_iter()
            .chain(IntKind::ALL.map(TypeKind::Int))
            .chain(floats)
        {
            types.intern(kind);
        }
        let void_pointer = types.pointer(Ty::VOID);
        debug_assert_eq!(void_pointer, Ty::VOID_POINTER);
        types
    }

    pub fn intern(&mut self, kind: TypeKind) -> Ty {
        if let Some(id) = self.ids.get(&kind) {
            return Ty::basic(id.0);
        }
        let variably_modified = match kind {
            TypeKind::Array(_, Length::Variable(_)) => true,
            TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => {
                self.is_variably_modified(inner)
            }
            TypeKind::Function(prototype) => {
                self.is_variably_modified(self.prototypes[prototype].result)
            }
            _ => false,
        };
        let id = self.entries.push(TypeEntry {
            kind,
            variably_modified,
            complexity: self.complexity_of(kind),
        });
        self.ids.insert(kind, id);
        Ty::basic(id.index() as u32)
    }

    fn complexity_of(&self, kind: TypeKind) -> Complexity {
        let inner = match kind {
            TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => Some(inner),
            TypeKind::Function(id) => Some(self.prototypes[id].result),
            _ => None,
        };
        let params = match kind {
            TypeKind::Function(id) => self.prototypes[id].params.as_deref().unwrap_or_default(),
            _ => &[],
        };
        let parts = inner.iter().chain(params).map(|&ty| self.complexity(ty));
        parts.fold(Complexity { depth: 0, parts: 1 }, |whole, part| {
            Complexity {
                depth: whole.depth.max(part.depth + 1),
                parts: whole.parts.saturating_add(part.parts),
            }
        })
    }

    pub fn complexity(&self, ty: Ty) -> Complexity {
        self.entries[ty.id].complexity
    }

    pub fn kind(&self, ty: Ty) -> TypeKind {
        self.entries[ty.id].kind
    }

    pub fn pointer(&mut self, target: Ty) -> Ty {
        if target.is_error() {
            Ty::ERROR
        } else {
            self.intern(TypeKind::Pointer(target))
        }
    }

    pub fn array(&mut self, element: Ty, length: Length) -> Ty {
        if element.is_error() {
            return Ty::ERROR;
        }
        Ty {
            quals: element.quals,
            ..self.intern(TypeKind::Array(element, length))
        }
    }

    /// The integer of `width` bits that is stored as `storage`.
    pub fn bit_precise(&mut self, storage: IntKind, width: u8) -> Ty {
        if u64::from(width) == 8 * storage.bytes() {
            storage.ty()
        } else {
            self.intern(TypeKind::BitPrecise { storage, width })
        }
    }

    pub fn function(&mut self, prototype: Prototype) -> Ty {
        let prototypes = &mut self.prototypes;
        let id = *self
            .prototype_ids
            .entry(prototype)
            .or_insert_with_key(|key| prototypes.push(key.clone()));
        self.intern(TypeKind::Function(id))
    }

    /// `ty` with exactly these qualifiers, which on an array go to its elements (C17 6.7.3p10).
    pub fn with_quals(&mut self, ty: Ty, quals: Quals) -> Ty {
        if ty.quals == quals {
            return ty;
        }
        match self.kind(ty) {
            TypeKind::Array(element, length) => {
                let element = self.with_quals(element, quals);
                Ty {
                    align_log: ty.align_log,
                    ..self.array(element, length)
                }
            }
            TypeKind::Function(_) => ty,
            _ => Ty { quals, ..ty },
        }
    }

    pub fn qualify(&mut self, ty: Ty, quals: Quals) -> Ty {
        self.with_quals(ty, ty.quals | quals)
    }
}
