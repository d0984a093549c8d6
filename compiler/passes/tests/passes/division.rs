//! `strength` against the interpreter's own arithmetic, on many constants.

use crate::{SYMBOLS, output, parse, run};
use fastrand::Rng;
use vouch_driver::Pass;
use vouch_ir::{Module, Type};

/// Prints the eight bytes at its argument.
const SHOW: &str = "
    function @show(ptr %p) ssa {
    entry:
      jump each
    each:
      %i: i64 = phi [entry: 0], [each: %j]
      %q: ptr = ptradd %p, %i
      %b: i8 = load %q
      %c: i32 = zext %b
      call @putchar(i32 sext %c)
      %j: i64 = add %i, 1
      %more: i8 = ne %j, 8
      branch %more, each, done
    done:
      return
    }";

/// A program that prints the bytes of each operation by `constant`, on values at the edges and next to multiples.
fn by_constant(ty: Type, constant: i64, random: &mut Rng) -> Module {
    let unused = 64 - ty.bits();
    let constant = constant << unused >> unused;
    let largest = i64::MAX >> unused;
    let top_multiples =
        [largest, !largest].map(|edge| edge - edge.checked_rem(constant).unwrap_or(0));
    let top_unsigned = (u64::MAX >> unused)
        .checked_rem((constant as u64) << unused >> unused)
        .map_or(0, |rest| !rest as i64);
    let centres = [
        0,
        largest,
        constant,
        top_multiples[0],
        top_multiples[1],
        top_unsigned,
        random.i64(..),
    ];
    let mut body = String::from("slot $s size 8 align 8\nentry:\nstore $s, i64 0");
    for value in centres
        .into_iter()
        .flat_map(|centre| [-1, 0, 1].map(|step| centre.wrapping_add(step) << unused >> unused))
    {
        for op in ["mul", "sdiv", "udiv", "srem", "urem"] {
            let name = body.len();
            body += &format!(
                "\n%r{name}: {ty} = {op} {value}, {constant}\nstore $s, %r{name}\ncall @show(ptr $s)"
            );
        }
    }
    parse(&format!(
        "vouch_ir 1{SYMBOLS}function @main() -> i32 sext ssa {{\n{body}\nreturn 0\n}}{SHOW}"
    ))
}

#[test]
fn strength_keeps_every_quotient_and_remainder() {
    let mut random = Rng::with_seed(3);
    let large = [
        641,
        65521,
        1_000_000_007,
        (1 << 31) - 1,
        1 << 31,
        (1 << 32) + 1,
        i64::MAX,
        i64::MIN,
        i64::MIN + 1,
    ];
    let others: Vec<i64> = (0..20).map(|_| random.i64(..) >> random.u8(..60)).collect();
    let mut changes = 0;
    for constant in (-9..=17).chain(large).chain(others) {
        for ty in [Type::I32, Type::I64] {
            let mut module = by_constant(ty, constant, &mut random);
            let expected = output(&module);
            changes += u32::from(run(Pass::named("strength").unwrap(), &mut module));
            assert_eq!(output(&module), expected, "{ty} {constant}");
        }
    }
    assert!(changes > 80, "{changes}");
}
