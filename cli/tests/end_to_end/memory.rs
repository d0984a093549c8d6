//! A machine that has too little memory.

use crate::{Folder, Ran, VOUCH, VOUCHCC};

/// Its data alone is more than any of the limits here.
const HUGE: &str = "#define TEN(x) x x x x x x x x x x
char table[4000000][1001] = { [0 ... 3999999] = TEN(TEN(\"0123456789\")) };
int main(void) { return table[5][5]; }
";
const SMALL: &str = "int f(void) { return 1; }\n";

/// Runs the command on one thread, with this many mebibytes of address space.
fn limited(folder: &Folder, mebibytes: u32, args: &[&str]) -> Ran {
    let script = format!("ulimit -v {} && exec \"$@\"", mebibytes << 10);
    let mut command = folder.command("sh", &["-c", &script, "sh"]);
    command.args(args);
    command.env("RAYON_NUM_THREADS", "1");
    command.env("TMPDIR", folder.path());
    Ran::of(&mut command)
}

#[test]
fn running_out_of_memory_is_an_error_that_leaves_no_file() {
    let folder = Folder::with(&[("small.c", SMALL), ("huge.c", HUGE)]);
    let before = folder.contents();
    let cases: [(&[&str], &str, i32); 3] = [
        (&[VOUCHCC, "small.c", "huge.c"], "vouchcc", 1),
        (&[VOUCH, "cc", "small.c", "huge.c"], "vouch", 2),
        (&[VOUCH, "run", "huge.c"], "vouch", 125),
    ];
    for (args, program, status) in cases {
        let ran = limited(&folder, 700, args).exits(status);
        assert_eq!(ran.stderr, format!("{program}: error: out of memory\n"));
        assert_eq!(folder.contents(), before, "{args:?}");
    }
}

#[test]
fn having_no_room_for_a_stack_is_an_error() {
    let folder = Folder::with(&[("small.c", SMALL)]);
    limited(&folder, 200, &[VOUCHCC, "-c", "small.c"])
        .exits(1)
        .complains("vouchcc: error: cannot start threads");
    limited(&folder, 200, &[VOUCH, "cc", "-c", "small.c"])
        .exits(2)
        .complains("vouch: error: cannot start threads");
}
