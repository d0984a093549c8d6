//! Random inputs, biased towards the values where compilers go wrong: boundaries of types, the
//! function's own constants and their neighbours, and pointers that alias.

use super::layout::Follow;
use super::{Background, EventInput, Input, layout};
use crate::engine::garbage;
use crate::eval::{float, int};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::{Function, Globals, Op, Operand, Type};

/// Where made-up pointers point.
const FOREIGN: u64 = 0x20_0000_0000;
/// How many events, and how many elements behind each pointer, may get values from the code.
const CHOSEN: u64 = 6;
/// How many variadic arguments do.
const VARIADIC_WORDS: usize = 2;

const FLOATS: [f64; 14] = [
    0.0,
    0.5,
    1.0,
    1.5,
    0.1,
    16_777_217.0,
    2_147_483_648.0,
    4_294_967_296.0,
    9_223_372_036_854_775_808.0,
    18_446_744_073_709_551_616.0,
    5e-324,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

/// Makes inputs for one function. The same seed gives the same input.
pub struct Generator {
    params: Vec<Type>,
    constants: Vec<u64>,
    symbols: BTreeMap<String, u64>,
    /// The addresses and sizes of the variables that the function names.
    variables: Vec<(u64, u64)>,
}

impl Generator {
    /// A generator for the function's signature, constants and symbols.
    pub fn new(globals: &Globals, function: &Function) -> Generator {
        let mut symbols = BTreeMap::new();
        let named = layout::symbols(globals, function, &symbols, Follow::Constants);
        layout::place_symbols(globals, &named, &mut symbols);
        let variables = named
            .iter()
            .filter(|&&symbol| layout::data_of(globals, symbol).is_none_or(|data| !data.constant));
        let variables = variables.map(|&symbol| {
            (
                symbols[&globals.symbols[symbol].name],
                layout::size_of(globals, symbol),
            )
        });
        let variables = variables.filter(|&(_, size)| size != 0).collect();
        let variadic = function
            .signature
            .fixed_params
            .into_iter()
            .flat_map(|_| [Type::I64; VARIADIC_WORDS]);
        let params = function
            .signature
            .params
            .iter()
            .map(|param| param.ty)
            .chain(variadic)
            .collect();
        Generator {
            params,
            constants: vec![0],
            symbols,
            variables,
        }
        .with_constants_of(function)
    }

    /// Also draws on the constants of another version.
    pub fn with_constants_of(mut self, function: &Function) -> Generator {
        let constants = function
            .insts()
            .filter(|inst| !matches!(inst.op, Op::Promise(_)))
            .flat_map(|inst| function.args(inst))
            .copied()
            .filter_map(Operand::as_signed);
        let distinct: BTreeSet<u64> = constants
            .map(|constant| constant as u64)
            .chain(self.constants)
            .collect();
        self.constants = distinct.into_iter().collect();
        self
    }

    /// The input for this seed.
    pub fn input(&self, seed: u64) -> Input {
        let rng = &mut rng(seed, 0);
        let background = if rng.u8(..4) == 0 {
            Background::Zero
        } else {
            Background::Seeded
        };
        let mut input = Input {
            seed: rng.u64(..),
            background,
            symbols: self.symbols.clone(),
            ..Input::default()
        };
        let mut pointers = Vec::new();
        for &ty in &self.params {
            let bits = match ty {
                Type::Ptr => self.pointer(rng, &mut pointers),
                // Rounding shows only where every operand is inexact.
                Type::F32 | Type::F64 if seed % 8 == 7 => float::resize(
                    Type::F64,
                    ty,
                    (f64::from(rng.u8(1..100)) / 10.0).to_bits().into(),
                ) as u64,
                _ if rng.u8(..8) == 0 => rng
                    .choice(&input.args)
                    .map_or(0, |&earlier| earlier & int::mask(ty)),
                _ => self.value(rng, ty),
            };
            input.args.push(bits);
        }
        let pointees = pointers.iter().map(|&pointer| (pointer, u64::MAX));
        for (address, size) in pointees.chain(self.variables.iter().copied()) {
            self.fill_object(rng, &mut input, address, size);
        }
        for position in 0..CHOSEN as usize {
            if rng.bool() {
                let results = vec![self.value(rng, Type::I64)];
                input.events.insert(
                    position,
                    EventInput {
                        results,
                        ..EventInput::default()
                    },
                );
            }
        }
        input
    }

    /// Gives values to some of the first elements of an object, guessing their type from its size.
    fn fill_object(&self, rng: &mut Rng, input: &mut Input, address: u64, size: u64) {
        let guess = pick(rng, &[Type::I8, Type::I32, Type::I32, Type::I64]);
        let ty = Type::int_of_bytes(size).unwrap_or(guess);
        let stride = u64::from(ty.bytes());
        let chosen: Vec<u64> = (0..CHOSEN.min(size / stride))
            .filter(|_| rng.bool())
            .collect();
        for index in chosen {
            let value = self.value(rng, ty);
            input.set_memory(address + index * stride, stride as usize, value);
        }
    }

    fn value(&self, rng: &mut Rng, ty: Type) -> u64 {
        if rng.u8(..3) != 0 {
            return biased(rng, ty);
        }
        pick(rng, &self.constants).wrapping_add_signed(pick(rng, &[0, 0, 1, -1])) & int::mask(ty)
    }

    fn pointer(&self, rng: &mut Rng, earlier: &mut Vec<u64>) -> u64 {
        let pointer = match rng.u8(..16) {
            0 => return 0,
            1..=4 if !earlier.is_empty() => pick(rng, earlier) + pick(rng, &[0, 0, 0, 1, 4, 8]),
            5..=7 if !self.variables.is_empty() => pick(rng, &self.variables).0,
            _ => FOREIGN + 0x1_0000 * earlier.len() as u64,
        };
        earlier.push(pointer);
        pointer
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

pub(super) fn rng(seed: u64, index: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ garbage(0, index))
}

pub(super) fn biased(rng: &mut Rng, ty: Type) -> u64 {
    let bits = match (ty, rng.u8(..8)) {
        (_, 0) => 0,
        (Type::Ptr, _) => FOREIGN + 16 * rng.u64(..64),
        (_, 1) => rng.u64(..),
        (Type::F32 | Type::F64, kind) => {
            let magnitude = if kind < 4 {
                f64::from(rng.u8(..40)) / 4.0
            } else {
                pick(rng, &FLOATS)
            };
            let sign = if rng.bool() { float::sign_bit(ty) } else { 0 };
            (float::resize(Type::F64, ty, magnitude.to_bits().into()) | sign) as u64
        }
        (_, 2 | 3) => rng.u64(1..10),
        (_, 4) => rng.i64(-4..0) as u64,
        (_, kind) => {
            let width = if kind == 5 {
                rng.u32(..ty.bits())
            } else {
                pick(rng, &[7, 8, 15, 16, 31, 31, 32, 63])
            };
            let edge = (1u64 << width.min(ty.bits() - 1)).wrapping_add_signed(rng.i64(-1..=1));
            if rng.u8(..4) == 0 {
                edge.wrapping_neg()
            } else {
                edge
            }
        }
    };
    bits & int::mask(ty)
}

/// A word of memory whose type nobody knows.
pub(super) fn memory_word(seed: u64, index: u64) -> u64 {
    let rng = &mut rng(seed, index);
    match pick(
        rng,
        &[
            Type::I8,
            Type::I32,
            Type::I32,
            Type::I32,
            Type::I64,
            Type::Ptr,
            Type::Ptr,
            Type::F64,
        ],
    ) {
        Type::I8 => rng.u64(..),
        Type::I32 => biased(rng, Type::I32) | biased(rng, Type::I32) << 32,
        ty => biased(rng, ty),
    }
}
