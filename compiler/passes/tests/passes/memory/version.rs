//! A loop whose stores pass over, or stop just short of, what it loads.

use super::random::{output, run};
use crate::parse;
use vouch_ir::{Module, Op};
use vouch_passes::loops::version;

/// Fills `count` cells from cell `start`. Cells 6 and 7 hold the count and the value to add one to. Prints all twelve.
fn program(counter: &str, start: u32, count: u32) -> Module {
    let (index, limit) = if counter == "i32" {
        ("sext %i", "copy %length")
    } else {
        ("add %i, 0", "sext %length")
    };
    let show = |cell| {
        format!(
            "%c{cell}: i32 = load $a+{} | call @putchar(i32 sext %c{cell})",
            4 * cell
        )
    };
    let body = format!(
        "slot $a size 128 align 8
         entry: | memset $a, 0, 128 | store $a+24, i32 {count} | store $a+28, i32 1
         %bits: i64 = ptrtoint $a+{} | %cells: ptr = inttoptr %bits | jump loop
         loop: | %i: {counter} = phi [entry: 0], [loop: %next]
         %fill: i32 = load $a+28 | %value: i32 = add %fill, 1
         %wide: i64 = {index} | %offset: i64 = shl %wide, 2 | %at: ptr = ptradd %cells, %offset | store %at, %value
         %next: {counter} = add strict %i, 1 | %length: i32 = load $a+24 | %limit: {counter} = {limit}
         %again: i32 = slt %next, %limit | branch %again, loop, exit
         exit: | {} | return 0",
        4 * start,
        (0..12).map(show).collect::<Vec<_>>().join(" | ")
    );
    parse("() -> i32 sext ssa", &body)
}

#[test]
fn the_copy_runs_only_where_it_gives_the_same() {
    for (counter, start, count) in ["i32", "i64"]
        .into_iter()
        .flat_map(|ty| (0..60).map(move |n| (ty, n / 6, n % 6)))
    {
        let mut module = program(counter, start, count);
        let expected = output(&module);
        run(version::run, &mut module);
        let stores = module.functions[0]
            .insts()
            .filter(|inst| matches!(inst.op, Op::Store(_)));
        assert_eq!(
            (stores.count(), output(&module)),
            (4, expected),
            "{counter} {start} {count}"
        );
    }
}
