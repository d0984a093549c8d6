//! C's types on LP64D. They are interned, so two types with one [`TypeId`] differ at most in their qualifiers.

pub mod abi;
mod compatible;
mod display;
pub mod layout;
mod scalar;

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
    /// The logarithm of an alignment that replaces the natural one, as a typedef or a packed member may ask.
    align_log: Option<u8>,
    /// An object of any type may be accessed as this one, as the attribute `may_alias` says.
    pub may_alias: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// The type of something already reported as wrong. It draws no further errors.
    Error,
    Void,
    Int(IntKind),
    /// The type of a bit-field's value: an integer with fewer bits than the one that it is stored as.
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
    pub hollow: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Option<Name>,
    pub ty: Ty,
    pub offset: u64,
    pub align: u64,
    pub bits: Option<Bits>,
}

/// A bit-field, within the bytes from its field's offset that an access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub bytes: u8,
    pub shift: u8,
    pub width: u8,
}

#[derive(Debug)]
pub struct Enum {
    pub tag: Option<String>,
    /// `None` until the closing brace.
    pub underlying: Option<IntKind>,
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
struct Entry {
    kind: Kind,
    variably_modified: bool,
    extent: Extent,
}

/// The size of a type with its typedefs written out, which bounds every walk over it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub depth: u32,
    pub parts: u32,
}

pub struct Types {
    entries: PrimaryMap<TypeId, Entry>,
    ids: FxHashMap<Kind, TypeId>,
    prototypes: PrimaryMap<PrototypeId, Prototype>,
    prototype_ids: FxHashMap<Prototype, PrototypeId>,
    pub records: PrimaryMap<RecordId, Record>,
    pub enums: PrimaryMap<EnumId, Enum>,
    char_is_signed: bool,
}

impl Types {
    pub fn new(char_is_signed: bool) -> Types {
        let mut types = Types {
            entries: PrimaryMap::new(),
            ids: FxHashMap::default(),
            prototypes: PrimaryMap::new(),
            prototype_ids: FxHashMap::default(),
            records: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            char_is_signed,
        };
        let floats = [FloatKind::Float, FloatKind::Double, FloatKind::LongDouble].map(Kind::Float);
        for kind in [Kind::Error, Kind::Void]
            .into_iter()
            .chain(IntKind::ALL.map(Kind::Int))
            .chain(floats)
        {
            types.intern(kind);
        }
        let void_pointer = types.pointer(Ty::VOID);
        debug_assert_eq!(void_pointer, Ty::VOID_POINTER);
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Ty {
        if let Some(id) = self.ids.get(&kind) {
            return Ty::basic(id.0);
        }
        let variably_modified = match kind {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner) => self.is_variably_modified(inner),
            Kind::Function(prototype) => {
                self.is_variably_modified(self.prototypes[prototype].result)
            }
            _ => false,
        };
        let id = self.entries.push(Entry {
            kind,
            variably_modified,
            extent: self.extent_of(kind),
        });
        self.ids.insert(kind, id);
        Ty::basic(id.index() as u32)
    }

    fn extent_of(&self, kind: Kind) -> Extent {
        let (inner, params) = match kind {
            Kind::Array(inner, _) | Kind::Pointer(inner) => (Some(inner), None),
            Kind::Function(id) => (
                Some(self.prototypes[id].result),
                self.prototypes[id].params.as_deref(),
            ),
            _ => (None, None),
        };
        let extents = inner
            .iter()
            .chain(params.unwrap_or_default())
            .map(|&ty| self.extent(ty));
        extents.fold(Extent { depth: 0, parts: 1 }, |whole, part| Extent {
            depth: whole.depth.max(part.depth + 1),
            parts: whole.parts.saturating_add(part.parts),
        })
    }

    pub fn extent(&self, ty: Ty) -> Extent {
        self.entries[ty.id].extent
    }

    pub fn kind(&self, ty: Ty) -> Kind {
        self.entries[ty.id].kind
    }

    pub fn pointer(&mut self, target: Ty) -> Ty {
        if target.is_error() {
            Ty::ERROR
        } else {
            self.intern(Kind::Pointer(target))
        }
    }

    pub fn array(&mut self, element: Ty, length: Length) -> Ty {
        if element.is_error() {
            return Ty::ERROR;
        }
        Ty {
            quals: element.quals,
            ..self.intern(Kind::Array(element, length))
        }
    }

    /// The integer of `width` bits that is stored as `storage`.
    pub fn bit_precise(&mut self, storage: IntKind, width: u8) -> Ty {
        if u64::from(width) == 8 * storage.bytes() {
            storage.ty()
        } else {
            self.intern(Kind::BitPrecise { storage, width })
        }
    }

    pub fn function(&mut self, prototype: Prototype) -> Ty {
        let prototypes = &mut self.prototypes;
        let id = *self
            .prototype_ids
            .entry(prototype)
            .or_insert_with_key(|key| prototypes.push(key.clone()));
        self.intern(Kind::Function(id))
    }

    /// `ty` with exactly these qualifiers, which on an array go to its elements (C17 6.7.3p10).
    pub fn with_quals(&mut self, ty: Ty, quals: Quals) -> Ty {
        if ty.quals == quals {
            return ty;
        }
        match self.kind(ty) {
            Kind::Array(element, length) => {
                let element = self.with_quals(element, quals);
                Ty {
                    align_log: ty.align_log,
                    ..self.array(element, length)
                }
            }
            Kind::Function(_) => ty,
            _ => Ty { quals, ..ty },
        }
    }

    pub fn qualify(&mut self, ty: Ty, quals: Quals) -> Ty {
        self.with_quals(ty, ty.quals | quals)
    }

    /// The integer type that `ty` is, or is stored as.
    pub fn int_kind(&self, ty: Ty) -> Option<IntKind> {
        match self.kind(ty) {
            Kind::Int(kind) | Kind::BitPrecise { storage: kind, .. } => Some(kind),
            Kind::Enum(id) => Some(self.enums[id].underlying.unwrap_or(IntKind::UInt)),
            _ => None,
        }
    }

    pub fn float_kind(&self, ty: Ty) -> Option<FloatKind> {
        if let Kind::Float(kind) = self.kind(ty) {
            Some(kind)
        } else {
            None
        }
    }

    pub fn is_signed(&self, ty: Ty) -> bool {
        self.int_kind(ty).is_some_and(|kind| match kind {
            IntKind::Char => self.char_is_signed,
            _ => kind != kind.unsigned(),
        })
    }

    /// The shape of an integer; anything else has a pointer's.
    pub fn shape(&self, ty: Ty) -> IntShape {
        let bits = match self.kind(ty) {
            Kind::BitPrecise { width, .. } => width.into(),
            _ => self.int_kind(ty).map_or(64, |kind| kind.bytes() as u32 * 8),
        };
        IntShape {
            bits,
            signed: self.is_signed(ty),
        }
    }

    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let Kind::Pointer(target) = self.kind(ty) {
            Some(target)
        } else {
            None
        }
    }

    pub fn element(&self, ty: Ty) -> Option<Ty> {
        if let Kind::Array(element, _) = self.kind(ty) {
            Some(element)
        } else {
            None
        }
    }

    pub fn complex_part(&self, ty: Ty) -> Option<Ty> {
        if let Kind::Complex(part) = self.kind(ty) {
            Some(part)
        } else {
            None
        }
    }

    pub fn prototype(&self, ty: Ty) -> Option<&Prototype> {
        if let Kind::Function(id) = self.kind(ty) {
            Some(&self.prototypes[id])
        } else {
            None
        }
    }

    pub fn record(&self, ty: Ty) -> Option<&Record> {
        if let Kind::Record(id) = self.kind(ty) {
            Some(&self.records[id])
        } else {
            None
        }
    }

    pub fn body(&self, ty: Ty) -> Option<&RecordBody> {
        self.record(ty)?.body.as_ref()
    }

    pub fn is_integer(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            Kind::Int(_) | Kind::BitPrecise { .. } | Kind::Enum(_)
        )
    }

    pub fn is_real(&self, ty: Ty) -> bool {
        self.is_integer(ty) || matches!(self.kind(ty), Kind::Float(_))
    }

    pub fn is_arithmetic(&self, ty: Ty) -> bool {
        self.is_real(ty) || matches!(self.kind(ty), Kind::Complex(_))
    }

    pub fn is_pointer(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Pointer(_))
    }

    pub fn is_scalar(&self, ty: Ty) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    pub fn is_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Array(..))
    }

    pub fn is_function(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Function(_))
    }

    /// A struct, a union or an array.
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Array(..) | Kind::Record(_))
    }

    pub fn is_unsized_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Array(_, Length::Unknown))
    }

    pub fn is_variably_modified(&self, ty: Ty) -> bool {
        self.entries[ty.id].variably_modified
    }

    /// Whether its size is known only at run time.
    pub fn is_variable_array(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(element, Length::Fixed(_)) => self.is_variable_array(element),
            _ => false,
        }
    }

    /// Whether it is a complete object type.
    pub fn is_complete(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::Void | Kind::Function(_) | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(id) => self.records[id].body.is_some(),
            Kind::Enum(id) => self.enums[id].underlying.is_some(),
            _ => true,
        }
    }

    /// The size, or 0 if it is not a known constant. That of `void` and of functions is 1, as in GNU C.
    pub fn size(&self, ty: Ty) -> u64 {
        match self.kind(ty) {
            Kind::Error | Kind::Void | Kind::Function(_) => 1,
            Kind::Int(kind) | Kind::BitPrecise { storage: kind, .. } => kind.bytes(),
            Kind::Enum(id) => self.enums[id].underlying.map_or(4, IntKind::bytes),
            Kind::Float(kind) => kind.bytes(),
            Kind::Complex(part) => 2 * self.size(part),
            Kind::Pointer(_) => 8,
            Kind::Array(element, Length::Fixed(length)) => {
                self.size(element).saturating_mul(length)
            }
            Kind::Array(..) => 0,
            Kind::Record(id) => self.records[id].body.as_ref().map_or(0, |body| body.size),
        }
    }

    pub fn align(&self, ty: Ty) -> u64 {
        if let Some(log) = ty.align_log {
            return 1 << log;
        }
        let natural = match self.kind(ty) {
            Kind::Array(element, _) => return self.align(element),
            Kind::Complex(part) => self.size(part),
            Kind::Record(id) => self.records[id].body.as_ref().map_or(1, |body| body.align),
            _ => return self.size(ty),
        };
        match self.size(ty) {
            size @ (2 | 4 | 8 | 16) if ty.has(Quals::ATOMIC) => natural.max(size),
            _ => natural,
        }
    }

    /// The alignment to give an object that needs `least`. As in gcc, an aggregate gets enough to be copied by words.
    pub fn preferred_align(&self, ty: Ty, least: u64) -> u64 {
        if self.is_aggregate(ty) {
            least.max(self.size(ty).min(8).next_power_of_two())
        } else {
            least
        }
    }

    /// The qualifiers of an object and of all its parts.
    pub fn deep_quals(&self, ty: Ty) -> Quals {
        match self.kind(ty) {
            Kind::Array(element, _) => self.deep_quals(element),
            _ => self
                .body(ty)
                .map_or(ty.quals, |body| ty.quals | body.member_quals),
        }
    }

    /// The integer promotions (C17 6.3.1.1).
    pub fn promoted(&self, ty: Ty) -> Ty {
        if let Kind::BitPrecise { width: ..32, .. } = self.kind(ty) {
            return Ty::INT;
        }
        self.int_kind(ty)
            .map_or(ty.unqualified(), |kind| kind.max(IntKind::Int).ty())
    }

    /// The default argument promotions (C17 6.5.2.2).
    pub fn promoted_argument(&self, ty: Ty) -> Ty {
        if ty.is(Ty::FLOAT) {
            Ty::DOUBLE
        } else {
            self.promoted(ty)
        }
    }

    /// The common real type of the usual arithmetic conversions (C17 6.3.1.8).
    pub fn common_real(&self, a: Ty, b: Ty) -> Ty {
        let a = self.complex_part(a).unwrap_or(a);
        let b = self.complex_part(b).unwrap_or(b);
        if let Some(kind) = self.float_kind(a).max(self.float_kind(b)) {
            return kind.ty();
        }
        let (Some(a), Some(b)) = (self.int_kind(a), self.int_kind(b)) else {
            return Ty::ERROR;
        };
        let low = a.min(b).max(IntKind::Int);
        let high = a.max(b).max(IntKind::Int);
        if low == low.unsigned() && low.bytes() == high.bytes() {
            high.unsigned().ty()
        } else {
            high.ty()
        }
    }
}
