//! The parts of C that a program may use beyond the core of C99.
//!
//! Some compilers lack some of them. They are also worth leaving out at random, since features
//! crowd one another out of a program (Groce, Zhang, Eide, Chen and Regehr, "Swarm Testing", 2012).

use strum::{Display, EnumIter, EnumString, IntoEnumIterator, VariantNames};

/// Declares each feature beside the name of its probe.
macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident $probe:literal,)*) => {
        /// Something that a generated program uses only if it is allowed to. Each is used
        /// whatever others are.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Display, EnumString, EnumIter, VariantNames)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Feature {
            $($(#[$doc])* $feature,)*
        }

        impl Feature {
            /// A whole program that prints nothing, and exits with 0 if its compiler has the
            /// feature in every form that is generated. It may need `-lm` and `-latomic`.
            pub fn probe(self) -> &'static str {
                match self {
                    $(Feature::$feature => include_str!(concat!("../probes/", $probe, ".c")),)*
                }
            }
        }
    };
}

features! {
    /// The `alias` and `weakref` attributes, and assembler names.
    Aliases "aliases",
    /// `_Alignas`, `_Alignof` and the `aligned` attribute.
    Alignas "alignas",
    /// `__builtin_alloca`.
    Alloca "alloca",
    /// Structs and unions that are members without names.
    AnonymousMembers "anonymous-members",
    /// Assembly statements without instructions, which the interpreter can run.
    AsmBarriers "asm-barriers",
    /// The `__atomic` and `__sync` builtins, on objects of up to 8 bytes.
    AtomicBuiltins "atomic-builtins",
    /// `_Atomic` objects of up to 8 bytes, and their operators.
    Atomics "atomics",
    /// The attributes that no other feature names, such as `noinline`, `section` and `mode`.
    Attributes "attributes",
    /// Bit-fields of every integer type.
    BitFields "bit-fields",
    /// The builtins that count and swap bits, give hints, or ask about types.
    Builtins "builtins",
    /// `case 1 ... 5:`
    CaseRanges "case-ranges",
    /// The `cleanup` attribute.
    Cleanup "cleanup",
    /// Complex `float` and `double`, their real parts, and gcc's operators for them.
    Complex "complex",
    /// Complex integers.
    ComplexIntegers "complex-integers",
    /// The addresses of labels, and `goto *`.
    ComputedGoto "computed-goto",
    /// The `constructor` and `destructor` attributes.
    Constructors "constructors",
    /// Empty structs and initialisers, arrays of no elements, and initialised flexible arrays.
    EmptyAggregates "empty-aggregates",
    /// gcc's rule that a bit-field has a type of exactly its width.
    ExactBitFields "exact-bit-fields",
    /// Jumps over more code than a branch instruction reaches.
    FarJumps "far-jumps",
    /// The builtins that make, classify and compare a `float` or a `double`.
    FloatBuiltins "float-builtins",
    /// Variables and arithmetic in `float` and `double`.
    Floats "floats",
    /// Constants that gcc folds though C does not ask it to, such as the values of `const` objects.
    FoldedConstants "folded-constants",
    /// `_Generic` and `_Static_assert`.
    Generic "generic",
    /// `a ?: b`, casts to unions, arithmetic on `void *`, binary numbers and `\e`.
    GnuExpressions "gnu-expressions",
    /// gcc's variadic macros, `__COUNTER__`, `__has_builtin` and `push_macro`.
    GnuMacros "gnu-macros",
    /// `malloc`, `calloc`, `realloc` and `free`.
    Heap "heap",
    /// Assembly with instructions, at which the interpreter stops.
    InlineAsm "inline-asm",
    /// `__int128`.
    Int128 "int128",
    /// Items by position that follow a designator into a part, or that pass an unnamed bit-field at
    /// the end of a part without braces; and gcc's rule that a union's later member clears the
    /// earlier.
    IrregularInitializers "irregular-initializers",
    /// Frames and objects too large for an offset of 12 bits.
    LargeFrames "large-frames",
    /// Atomic objects that need libatomic, at which the interpreter stops.
    Libatomic "libatomic",
    /// The functions of the C library that compilers know, such as `strlen`, `abs` and `sqrt`.
    Library "library",
    /// `long double`, as IEEE binary128.
    LongDouble "long-double",
    /// Functions without prototypes.
    OldStyle "old-style",
    /// `__builtin_add_overflow` and the like.
    OverflowBuiltins "overflow-builtins",
    /// The `packed` attribute on structs and members.
    Packed "packed",
    /// `#pragma pack`.
    PragmaPack "pragma-pack",
    /// `[1 ... 5] =` in an initialiser.
    RangeDesignators "range-designators",
    /// What programs seldom have: digraphs, `[*]`, a comma after a scalar's initialiser in braces,
    /// and packed bit-fields of 64 bits.
    Rarities "rarities",
    /// `_setjmp` and `_longjmp`.
    Setjmp "setjmp",
    /// `({ ... })` and local labels.
    StatementExpressions "statement-expressions",
    /// `_Thread_local`.
    ThreadLocals "thread-locals",
    /// `__typeof__` and `__auto_type`.
    Typeof "typeof",
    /// The prefixes `u8`, `u` and `U`, and identifiers beyond ASCII.
    UnicodeLiterals "unicode-literals",
    /// Functions that take `...`, through the `__builtin_va` names.
    Variadics "variadics",
    /// Variable-length arrays.
    Vla "vla",
    /// Weak symbols, defined and undefined.
    Weak "weak",
    /// Enumerations with values beyond `int`, and packed ones.
    WideEnums "wide-enums",
}

/// A set of features. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Feature {
    fn bit(self) -> u64 {
        1 << self as u32
    }
}

impl Features {
    /// Every feature.
    pub fn all() -> Features {
        Feature::iter().collect()
    }

    /// Whether the feature is in the set.
    pub fn contains(self, feature: Feature) -> bool {
        self.0 & feature.bit() != 0
    }

    /// The set less one feature.
    #[must_use]
    pub fn without(self, feature: Feature) -> Features {
        Features(self.0 & !feature.bit())
    }

    /// The features in the set, in the order of their names.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::iter().filter(move |&feature| self.contains(feature))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Features {
        Features(features.into_iter().fold(0, |set, it| set | it.bit()))
    }
}
