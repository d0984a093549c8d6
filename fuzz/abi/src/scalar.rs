//! Every scalar type, and constants that use all of its bits.

use fastrand::Rng;
use vouch_generate::{Feature, Features};

#[derive(Clone, Copy)]
pub enum ScalarClass {
    Int { bits: u32, signed: bool },
    Real(Format),
    Complex(Format),
    ComplexInt,
    Pointer,
}

/// How the constants of a floating type are written.
#[derive(Clone, Copy)]
pub struct Format {
    /// How many hexadecimal digits of a fraction are exact.
    digits: usize,
    suffix: &'static str,
}

#[derive(Clone, Copy)]
pub struct Scalar {
    pub name: &'static str,
    pub class: ScalarClass,
}

/// Declares the types that have no name of their own.
pub fn prelude(features: Features) -> String {
    let mut text =
        "enum sign { MINUS = -1 };\ntypedef void (*callback)(void);\ntypedef char *text;\n"
            .to_owned();
    if features.contains(Feature::WideEnums) {
        text +=
            "enum __attribute__((packed)) tiny { TINY = 255 };\nenum wide { WIDE = 1L << 40 };\n";
    }
    text
}

const FLOAT: Format = Format {
    digits: 5,
    suffix: "f",
};
const DOUBLE: Format = Format {
    digits: 13,
    suffix: "",
};
const QUAD: Format = Format {
    digits: 28,
    suffix: "L",
};

const fn int(name: &'static str, bits: u32, signed: bool) -> Scalar {
    Scalar {
        name,
        class: ScalarClass::Int { bits, signed },
    }
}

const INTEGERS: [Scalar; 16] = [
    int("_Bool", 1, false),
    int("char", 8, false),
    int("signed char", 8, true),
    int("unsigned char", 8, false),
    int("short", 16, true),
    int("unsigned short", 16, false),
    int("int", 32, true),
    int("unsigned", 32, false),
    int("long", 64, true),
    int("unsigned long", 64, false),
    int("long long", 64, true),
    int("__int128", 128, true),
    int("unsigned __int128", 128, false),
    int("enum sign", 32, true),
    int("enum tiny", 8, false),
    int("enum wide", 64, false),
];

const IN_FLOAT_REGISTERS: [Scalar; 2] = [
    Scalar {
        name: "float",
        class: ScalarClass::Real(FLOAT),
    },
    Scalar {
        name: "double",
        class: ScalarClass::Real(DOUBLE),
    },
];

const OTHERS: [Scalar; 7] = [
    Scalar {
        name: "long double",
        class: ScalarClass::Real(QUAD),
    },
    Scalar {
        name: "_Complex float",
        class: ScalarClass::Complex(FLOAT),
    },
    Scalar {
        name: "_Complex double",
        class: ScalarClass::Complex(DOUBLE),
    },
    Scalar {
        name: "_Complex long double",
        class: ScalarClass::Complex(QUAD),
    },
    Scalar {
        name: "_Complex int",
        class: ScalarClass::ComplexInt,
    },
    Scalar {
        name: "text",
        class: ScalarClass::Pointer,
    },
    Scalar {
        name: "callback",
        class: ScalarClass::Pointer,
    },
];

impl Scalar {
    pub fn random(rng: &mut Rng, percent_floats: u8, features: Features) -> Scalar {
        let among: &[Scalar] = match rng.u8(..100) < percent_floats {
            true => &IN_FLOAT_REGISTERS,
            false if rng.u8(..3) == 0 => &OTHERS,
            false => &INTEGERS,
        };
        Scalar::one_of(among, rng, features)
    }

    fn one_of(scalars: &[Scalar], rng: &mut Rng, features: Features) -> Scalar {
        let allowed = scalars
            .iter()
            .filter(|scalar| scalar.needs().iter().all(|&it| features.contains(it)));
        *rng.choice(Vec::from_iter(allowed))
            .expect("each list has a plain type")
    }

    fn needs(self) -> &'static [Feature] {
        match self.class {
            ScalarClass::Int { bits: 128, .. } => &[Feature::Int128],
            ScalarClass::Real(Format { suffix: "L", .. }) => &[Feature::LongDouble],
            ScalarClass::Complex(Format { suffix: "L", .. }) => {
                &[Feature::Complex, Feature::LongDouble]
            }
            ScalarClass::Complex(_) => &[Feature::Complex],
            ScalarClass::ComplexInt => &[Feature::ComplexIntegers],
            _ if ["enum tiny", "enum wide"].contains(&self.name) => &[Feature::WideEnums],
            _ => &[],
        }
    }

    /// An integer type narrowed to a width for a bit-field, and that width.
    pub fn random_bit_field(rng: &mut Rng, features: Features) -> (Scalar, u32) {
        let Scalar {
            name,
            class: ScalarClass::Int { bits, signed },
        } = Scalar::one_of(&INTEGERS, rng, features)
        else {
            unreachable!("all of these are integers")
        };
        let most = if rng.bool() { bits } else { bits.min(9) };
        let width = rng.u32(1..=most);
        (int(name, width, signed), width)
    }

    /// What it becomes as an unnamed argument, if that is another type.
    pub fn promoted(self) -> Option<&'static str> {
        match self.class {
            ScalarClass::Int { bits: ..32, .. } => Some("int"),
            ScalarClass::Real(Format { suffix: "f", .. }) => Some("double"),
            _ => None,
        }
    }

    pub fn constant(self, rng: &mut Rng) -> String {
        let number = match self.class {
            ScalarClass::Int { bits, signed } => integer(rng, bits, signed),
            ScalarClass::Real(format) => real(rng, format),
            ScalarClass::Complex(format) => {
                format!("({} + {}i)", real(rng, format), real(rng, format))
            }
            ScalarClass::ComplexInt => format!("({} + {}i)", rng.i32(..), rng.u32(..1 << 31)),
            ScalarClass::Pointer => integer(rng, 64, false),
        };
        format!("({}){number}", self.name)
    }
}

fn integer(rng: &mut Rng, bits: u32, signed: bool) -> String {
    let unused = 128 - bits;
    let value = if signed {
        (rng.i128(..) >> unused) as u128
    } else {
        rng.u128(..) >> unused
    };
    match bits {
        ..=64 if signed => format!("(long){:#x}", value as u64),
        ..=64 => format!("{value:#x}"),
        _ => format!(
            "((unsigned __int128){:#x} << 64 | {:#x})",
            (value >> 64) as u64,
            value as u64
        ),
    }
}

fn real(rng: &mut Rng, Format { digits, suffix }: Format) -> String {
    let fraction: String = (0..digits).map(|_| rng.digit(16)).collect();
    format!(
        "{}0x1.{fraction}p{}{suffix}",
        if rng.bool() { "-" } else { "" },
        rng.i8(-30..30)
    )
}
