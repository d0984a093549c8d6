//! What can be said of the programs without a compiler.

use crate::{Feature, Features, FuzzTarget, c_from_seed, layouts_from_seed};
use strum::{IntoEnumIterator, VariantNames};

const SEEDS: u64 = 60;

/// Spellings that only this feature brings into a program.
fn marks(feature: Feature) -> &'static [&'static str] {
    use Feature::*;
    match feature {
        Aliases => &["alias(\"", "weakref", "__asm__(\"symbol"],
        Alignas => &["_Alignas", "_Alignof", "((aligned("],
        Alloca => &["alloca("],
        AnonymousMembers => &["; }; long whole", "; }; struct ", "; }; union "],
        AsmBarriers => &["(\"\" : "],
        AtomicBuiltins => &["__sync_", "__atomic_fetch", "_n("],
        Atomics => &["_Atomic int", "_Atomic(", "*_Atomic", "_Atomic struct"],
        Attributes => &[
            "noinline",
            "always_inline",
            "section(",
            "visibility",
            "mode(",
            "optimize",
        ],
        BitFields => &["_Bool c : 1", "short : "],
        Builtins => &[
            "__builtin_popcount",
            "__builtin_bswap",
            "__builtin_offsetof",
            "__builtin_prefetch",
        ],
        CaseRanges => &["case 0 ... ", "+ 2 ... "],
        Cleanup => &["cleanup("],
        Complex => &["_Complex float", "_Complex double"],
        ComplexIntegers => &[
            "_Complex int",
            "_Complex short",
            "_Complex signed",
            "_Complex long z",
        ],
        ComputedGoto => &["goto *"],
        Constructors => &["constructor", "destructor"],
        IrregularInitializers => &["{.inner.a[1] = "],
        Rarities => &["<:", "[*]"],
        EmptyAggregates => &["{}}", "{ }", "struct empty"],
        ExactBitFields => &["struct { unsigned long a : "],
        FarJumps => &[".skip"],
        FloatBuiltins => &[
            "__builtin_nan",
            "__builtin_inf",
            "__builtin_is",
            "__builtin_fabs",
        ],
        Floats => &["float g", "; double m"],
        FoldedConstants => &["\"abc\\377\"[", "(long)&((struct"],
        Generic => &["_Generic", "_Static_assert"],
        GnuExpressions => &[" ?: ", "(0b", "\\e"],
        GnuMacros => &["__VA_OPT__", "__COUNTER__", "__has_", "push_macro"],
        Heap => &["malloc", "calloc"],
        InlineAsm => &["%0"],
        Int128 => &["__int128"],
        LargeFrames => &["char padding[", "*volatile middle"],
        Libatomic => &[
            "__atomic_load(&x",
            "__atomic_store(&x",
            "_Atomic unsigned __int128",
        ],
        Library => &["strlen(const", "labs", "sqrt"],
        LongDouble => &["long double"],
        OldStyle => &["(a, b, n)", ")() = "],
        OverflowBuiltins => &["_overflow"],
        Packed => &["((packed));", "struct __attribute__((packed))"],
        PragmaPack => &["#pragma pack"],
        RangeDesignators => &["[0 ... ", "[1 ... "],
        Setjmp => &["setjmp"],
        StatementExpressions => &["= ({", "__label__"],
        ThreadLocals => &["_Thread_local", "__thread"],
        Typeof => &["__typeof__", "__auto_type"],
        UnicodeLiterals => &["u8\"", "&U\"", "(u'"],
        Variadics => &["va_list"],
        Vla => &["typedef int row", " again_", " a[n][m]"],
        Weak => &["((weak))", "#pragma weak"],
        WideEnums => &["-(enum e_"],
    }
}

fn both_kinds(seed: u64, features: Features) -> String {
    c_from_seed(seed, features) + &layouts_from_seed(seed, features)
}

fn shown(feature: Feature, text: &str) -> Option<&'static str> {
    marks(feature)
        .iter()
        .copied()
        .find(|mark| text.contains(mark))
}

fn random_features(seed: u64) -> Features {
    let mut rng = fastrand::Rng::with_seed(seed);
    Feature::iter().filter(|_| rng.bool()).collect()
}

#[test]
fn a_feature_that_is_off_never_appears() {
    for seed in 0..4 * SEEDS {
        let features = random_features(seed);
        let text = both_kinds(seed, features);
        for feature in Feature::iter().filter(|&feature| !features.contains(feature)) {
            assert_eq!(shown(feature, &text), None, "{feature} in seed {seed}");
        }
    }
}

#[test]
fn a_feature_alone_appears_often() {
    for feature in Feature::iter() {
        let features = Features::from_iter([feature]);
        let count =
            (0..2 * SEEDS).filter(|&seed| shown(feature, &both_kinds(seed, features)).is_some());
        assert!(count.take(5).count() == 5, "{feature}");
    }
}

#[test]
fn without_features_nothing_is_reserved_to_the_compiler() {
    for seed in 0..SEEDS {
        let text = both_kinds(seed, Features::default());
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        for word in words.filter(|word| word.starts_with('_')) {
            let standard = [
                "_Bool",
                "__func__",
                "__LINE__",
                "__STDC__",
                "__STDC_VERSION__",
                "__VA_ARGS__",
            ];
            assert!(standard.contains(&word), "{word} in seed {seed}");
        }
    }
}

#[test]
fn programs_include_nothing_and_print_only_words() {
    for seed in 0..SEEDS {
        let text = both_kinds(seed, Features::all());
        assert!(!text.contains("#include"), "seed {seed}");
        for call in text.split("printf(\"").skip(1) {
            let format = call.split('"').next().unwrap();
            assert!(
                !format.replace("%lx", "").contains('%'),
                "{format} in seed {seed}"
            );
        }
    }
}

#[test]
fn every_hole_is_filled() {
    for seed in 0..4 * SEEDS {
        let text = both_kinds(seed, Features::all());
        let holes = ["@", "$pick", "$value", "$range", "$let"];
        assert_eq!(
            holes.iter().find(|&hole| text.contains(hole)),
            None,
            "seed {seed}"
        );
    }
}

#[test]
fn a_seed_and_its_features_give_one_program() {
    let features = random_features(1);
    assert_eq!(both_kinds(1, features), both_kinds(1, features));
    assert_ne!(both_kinds(1, features), both_kinds(2, features));
}

#[test]
fn any_bytes_give_a_program_of_modest_size() {
    for byte in 0..=u8::MAX {
        let program = FuzzTarget::CPasses.program(&[byte; 4000]).unwrap();
        assert!(program.text.len() < 200_000, "{byte}");
    }
}

#[test]
fn features_have_names_and_probes() {
    assert!(Feature::VARIANTS.is_sorted());
    for (feature, name) in Features::all().iter().zip(Feature::VARIANTS) {
        assert_eq!(name.parse(), Ok(feature));
        assert!(feature.probe().contains("int main(void)"), "{feature}");
        assert!(!feature.probe().contains("printf"), "{feature}");
    }
}

#[test]
fn a_set_holds_what_it_was_given() {
    let features = Features::from_iter([Feature::Weak, Feature::Int128]);
    assert!(features.iter().eq([Feature::Int128, Feature::Weak]));
    assert!(features.without(Feature::Weak).iter().eq([Feature::Int128]));
    assert_eq!(Features::all().iter().count(), Feature::VARIANTS.len());
}
