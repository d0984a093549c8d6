//! Each opcode means the same in the interpreter, under qemu and to the validator, on boundary and random operands.

mod table;

use crate::{Folder, Ran};
use fastrand::Rng;
use table::{Operation, operations};
use vouch_interp::replay::{self, End, Input};
use vouch_ir::{Module, Type};
use vouch_kernel::Options;

type Words = [u64; 4];
/// Nothing, where a strict operation is undefined.
type Results = Option<[u64; 2]>;

/// How many samples one query chooses among. A power of two.
const CHOICES: usize = 16;

/// The machines between which every operation has one that can do it.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    HardFloat,
    SoftFloat,
}

fn parse(target: Target, functions: &str) -> Module {
    let floats = match target {
        Target::HardFloat => "",
        Target::SoftFloat => "soft_float; soft_float_abi;",
    };
    let header = "vouch_ir 1; misaligned_access; extension zba; extension zbb; extension zbs";
    let text = format!("{header}; {floats}{functions};").replace(';', "\n");
    vouch_ir::text::parse_module(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

impl Operation {
    fn wrap(&self, name: &str, body: &str) -> String {
        let stage = if self.is_machine { "selected" } else { "" };
        format!(
            "function @{name}(i64 %w0, i64 %w1, i64 %w2, i64 %w3) -> i64, i64 float_environment ignored {stage} {{; slot $s size 16 align 16;
             entry:; {body} return %r0, %r1; }};"
        )
    }

    /// `setup` may assign the words.
    fn function(&self, name: &str, setup: &str) -> String {
        self.wrap(name, &format!("{setup}{}", self.body))
    }

    fn samples(&self, random: usize) -> Vec<(Words, Results)> {
        let rng = &mut Rng::with_seed(self.name.bytes().map(u64::from).sum());
        let mut rows: Vec<Vec<u128>> = vec![Vec::new()];
        for &ty in &self.operands {
            let values = &boundaries(ty)[..if rows.len() > 50 {
                2
            } else {
                boundaries(ty).len()
            }];
            rows = rows
                .iter()
                .flat_map(|row| values.iter().map(|&value| [&row[..], &[value]].concat()))
                .collect();
        }
        rows.extend((0..random).map(|_| {
            self.operands
                .iter()
                .map(|&ty| random_value(rng, ty))
                .collect()
        }));
        let module = parse(self.target, &self.function("f", ""));
        vouch_ir::verify::module(&module).unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let sample = |row: Vec<u128>| {
            let split = |(&ty, value): (&Type, u128)| {
                [value as u64, (value >> 64) as u64]
                    .into_iter()
                    .take(ty.bytes().div_ceil(8) as usize)
            };
            let mut args: Vec<u64> = self.operands.iter().zip(row).flat_map(split).collect();
            args.resize(4, 0);
            let words = args[..].try_into().unwrap();
            match replay::run(
                &module.globals,
                &module.functions[0],
                &Input {
                    args,
                    ..Input::default()
                },
            )
            .end
            {
                End::Returned(results) => (words, Some([results[0], results[1]])),
                end => (
                    words,
                    (!self.name.contains("strict"))
                        .then(|| panic!("{} on {words:x?}: {end:?}", self.name)),
                ),
            }
        };
        rows.retain(|row| !self.is_left_to_libgcc(row));
        rows.into_iter().map(sample).collect()
    }

    /// The IR does not say what converting a NaN gives on a machine without floats.
    fn is_left_to_libgcc(&self, row: &[u128]) -> bool {
        self.target == Target::SoftFloat
            && match self.operands[..] {
                [Type::F32] => f32::from_bits(row[0] as u32).is_nan(),
                [Type::F64] => f64::from_bits(row[0] as u64).is_nan(),
                _ => false,
            }
    }

    /// Where the low word is 0, qemu 7.2's `ctzw` counts on into the high one.
    fn is_wrong_in_qemu(&self, words: Words) -> bool {
        let counts_word =
            self.name == "ctzw" || self.name.contains("trailingzeros %a0` from [I32]");
        counts_word && words[0] as u32 == 0 && words[0] != 0
    }

    /// Whether the validator proves that the operation, after `setup`, and code that runs `answer` refine each other.
    /// Where the operation is undefined, only one direction is asked.
    fn proves(&self, setup: &str, answer: &str, is_defined: bool, options: &Options) -> bool {
        // A helper is given the slot's address, and a slot that escapes in one version must do so in the other.
        let escape = if self.body.contains("helper mem") {
            "helper memset $s, 0, 16;"
        } else {
            ""
        };
        let module = parse(
            self.target,
            &(self.function("f", setup) + &self.wrap("g", &format!("{escape}{answer}"))),
        );
        let computed = &module.functions[0];
        let answered = &vouch_ir::Function {
            symbol: computed.symbol,
            ..module.functions[1].clone()
        };
        let (old, new) = if is_defined {
            (answered, computed)
        } else {
            (computed, answered)
        };
        vouch_kernel::validate(
            &module.globals,
            [old, new],
            options,
            vouch_search::prove_rewrite,
        )
        .is_proved()
    }

    /// Assigns the variables `%{prefix}0` and so on from the row that the low bits of `%w3` choose, with no branch.
    fn choose(&self, prefix: &str, rows: &[&[u64]]) -> String {
        let less = if self.is_machine { "sltu" } else { "ult" };
        let mut text = format!("%choice: i64 = and %w3, {};", CHOICES - 1);
        text.extend((0..rows[0].len()).map(|column| format!("%{prefix}{column}: i64 = copy 0;")));
        for (index, row) in rows.iter().cycle().take(CHOICES).enumerate() {
            text += &format!("%m: i64 = xor %choice, {index}; %m = {less} %m, 1; %m = sub 0, %m;");
            for (column, value) in row.iter().enumerate() {
                text += &format!(
                    "%v: i64 = copy {value:#x}; %v = and %v, %m; %{prefix}{column} = or %{prefix}{column}, %v;"
                );
            }
        }
        text
    }
}

/// An `f32` is NaN-boxed, but for the last.
fn boundaries(ty: Type) -> Vec<u128> {
    let bits = ty.bits();
    let two = |power: u32| 1u128 << power;
    if !ty.is_float() {
        let edges = [
            0,
            1,
            two(bits) - 1,
            two(bits - 1),
            two(bits - 1) - 1,
            2,
            two(bits) - 3,
            (bits - 1).into(),
            bits.into(),
        ];
        let of_words = [two(31), two(31) - 1, two(32), two(64) - two(31)];
        return edges
            .into_iter()
            .chain(of_words.into_iter().filter(|_| bits == 64))
            .collect();
    }
    let fraction = fraction_bits(ty);
    let sign = two(bits - 1);
    let infinity = two(bits - 1) - two(fraction);
    let power = |exponent: u128| (infinity >> 1 & infinity) + (exponent << fraction);
    let nans = [infinity | two(fraction - 1), sign | infinity | 0x123];
    let ordinary = [
        0,
        sign,
        1,
        power(0),
        sign | power(0),
        sign | (power(0) - 1),
        infinity - 1,
        infinity,
        sign | infinity,
    ];
    let limits = [
        power(31),
        sign | power(31),
        power(32),
        power(63),
        sign | power(63),
        power(64),
    ];
    let values = ordinary.into_iter().chain(nans).chain(limits);
    if ty == Type::F32 {
        values
            .map(|it| it | 0xffff_ffff << 32)
            .chain([power(0)])
            .collect()
    } else {
        values.collect()
    }
}

fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F32 => 23,
        Type::F64 => 52,
        _ => 112,
    }
}

/// Any bits; or a small integer, or a float near a boundary or of a size that integers have.
fn random_value(rng: &mut Rng, ty: Type) -> u128 {
    let bits = match (rng.u8(..4), ty.is_float()) {
        (0, _) => rng.u128(..),
        (1, _) => rng
            .choice(boundaries(ty))
            .unwrap()
            .wrapping_add_signed(rng.i128(-2..=2)),
        (_, false) => (rng.i64(..) >> rng.u32(..64)) as u128,
        (_, true) => boundaries(ty)[rng.usize(3..5)] + rng.u128(..66 << fraction_bits(ty)),
    };
    if ty == Type::F32 {
        bits | 0xffff_ffff << 32
    } else {
        bits
    }
}

fn assign(prefix: &str, values: &[u64]) -> String {
    values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("%{prefix}{index}: i64 = copy {value:#x};"))
        .collect()
}

/// Generic opcodes reach qemu through the back end, and machine opcodes as themselves.
#[test]
fn the_interpreter_agrees_with_qemu() {
    check_under_qemu(Target::HardFloat);
}

#[test]
fn the_interpreter_agrees_with_libgcc_on_soft_floats() {
    check_under_qemu(Target::SoftFloat);
}

fn check_under_qemu(target: Target) {
    let mut operations = operations();
    operations.retain(|operation| operation.target == target);
    let names: Vec<String> = (0..operations.len())
        .map(|index| format!("op{index}"))
        .collect();
    let functions: String = operations
        .iter()
        .zip(&names)
        .map(|(it, name)| it.function(name, ""))
        .collect();
    let driver = format!(
        "#include <stdio.h>\ntypedef unsigned long W;\ntypedef struct {{ W low, high; }} Op(W, W, W, W);\nOp {0};
         Op *ops[] = {{{0}}};
         int main(void) {{
             FILE *rows = fopen(\"rows\", \"r\");
             for (W w[5]; fread(w, sizeof w, 1, rows);) {{
                 __auto_type r = ops[w[0]](w[1], w[2], w[3], w[4]);
                 printf(\"%lx %lx\\n\", r.low, r.high);
             }}
         }}\n",
        names.join(", ")
    );
    let folder = Folder::with(&[
        (
            "ops.vir",
            &vouch_ir::text::print_module(&parse(target, &functions)),
        ),
        ("main.c", &driver),
    ]);
    folder.vouchcc(&["-c", "ops.vir"]).exits(0);
    let mut link = folder.command("riscv64-linux-gnu-gcc", &["main.c", "ops.o"]);
    if target == Target::SoftFloat {
        crate::targets::link_soft_float_to_glibc(&folder, &["ops.o"], "ops.o");
    }
    Ran::of(&mut link).exits(0);
    let defined = |(index, operation): (usize, &Operation)| {
        operation
            .samples(300)
            .into_iter()
            .filter(|&(words, _)| !operation.is_wrong_in_qemu(words))
            .filter_map(move |(words, results)| Some((index, words, results?)))
            .collect::<Vec<_>>()
    };
    let rows: Vec<(usize, Words, [u64; 2])> =
        operations.iter().enumerate().flat_map(defined).collect();
    let words = rows
        .iter()
        .flat_map(|&(index, words, _)| [index as u64].into_iter().chain(words));
    std::fs::write(
        folder.path().join("rows"),
        words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>(),
    )
    .unwrap();
    let output = folder.qemu("a.out").exits(0).stdout;
    assert_eq!(output.lines().count(), rows.len());
    for (&(index, words, [low, high]), line) in rows.iter().zip(output.lines()) {
        assert_eq!(
            line,
            format!("{low:x} {high:x}"),
            "{} on {words:x?}",
            operations[index].name
        );
    }
    println!("{} operations, {} samples", operations.len(), rows.len());
}

#[test]
fn the_validator_folds_constants_as_the_interpreter_does() {
    let options = Options::default();
    let mut count = 0;
    for operation in operations() {
        for (index, (words, results)) in operation.samples(24).into_iter().enumerate() {
            let proves = |answer: [u64; 2], is_defined| {
                operation.proves(
                    &assign("w", &words),
                    &assign("r", &answer),
                    is_defined,
                    &options,
                )
            };
            // Only where the operation is undefined does it refine to this.
            let [low, high] = results.unwrap_or([0x5eed, 0x5eed]);
            assert!(
                proves([low, high], results.is_some()),
                "{} on {words:x?} gives {results:x?}",
                operation.name
            );
            if results.is_some() && (index % 16 == 0 || operation.name.contains("strict")) {
                assert!(
                    !proves([low ^ 1, high], false),
                    "{} on {words:x?} is proved to be wrong",
                    operation.name
                );
            }
            count += 1;
        }
    }
    println!("{count} samples");
}

/// A symbolic word chooses the operands, so nothing folds. Z3 has to compute, at the latest in the audit.
/// `VOUCH_TEST_SEEDS` says how many
/// queries each operation gets.
#[test]
fn the_smt_encoding_computes_as_the_interpreter_does() {
    let queries = std::env::var("VOUCH_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    let options = Options {
        is_audited: true,
        ..Options::default()
    };
    let mut asked = 0;
    for operation in operations()
        .iter()
        .filter(|operation| !operation.is_uninterpreted)
    {
        let mut samples = operation.samples(64);
        // These come first: zero, minus one and the least integer, each with each.
        let is_corner = |words: &Words| {
            words.iter().zip(&operation.operands).all(|(&word, &ty)| {
                [0, 2, 3]
                    .iter()
                    .any(|&it| boundaries(ty)[it] == word.into())
            })
        };
        Rng::with_seed(1).shuffle(&mut samples);
        samples.sort_by_key(|(words, _)| !is_corner(words));
        let (defined, undefined): (Vec<_>, Vec<_>) = samples
            .into_iter()
            .partition(|(_, results)| results.is_some());
        for batch in defined
            .chunks(CHOICES)
            .take(queries)
            .chain(undefined.chunks(CHOICES).take(queries))
        {
            let setup = operation.choose(
                "w",
                &batch
                    .iter()
                    .map(|(words, _)| &words[..])
                    .collect::<Vec<_>>(),
            );
            let mut answers: Vec<[u64; 2]> = batch
                .iter()
                .map(|(_, results)| results.unwrap_or([0x5eed; 2]))
                .collect();
            let proves = |answers: &[[u64; 2]], is_defined| {
                let answer =
                    operation.choose("r", &answers.iter().map(|it| &it[..]).collect::<Vec<_>>());
                operation.proves(&setup, &answer, is_defined, &options)
            };
            let is_defined = batch[0].1.is_some();
            assert!(
                proves(&answers, is_defined),
                "{} on {batch:x?}",
                operation.name
            );
            answers[0][0] ^= 1;
            assert!(
                !is_defined || !proves(&answers, false),
                "{} is proved to be wrong on {batch:x?}",
                operation.name
            );
            asked += 1;
        }
    }
    let by_z3 = [options.solver.queries(), options.solver.lemma_queries()]
        .concat()
        .iter()
        .filter(|(_, answer)| *answer == vouch_kernel::Answer::Unsatisfiable)
        .count();
    assert!(
        by_z3 > asked / 2,
        "only {by_z3} of {asked} proofs reached Z3"
    );
    println!("{asked} proofs of up to {CHOICES} samples, {by_z3} unsatisfiable queries");
}
