//! What gdb shows of a program is what the program had.

mod program;

use crate::{Folder, Ran};
use std::collections::HashMap;
use std::time::Duration;

/// The scalars of each variable. One that is optimised out is `None`.
type Values = HashMap<String, Vec<Option<i64>>>;

const MOST_STEPS: usize = 250;

/// Runs gdb's commands on the folder's `a.out`, under qemu.
pub fn gdb(folder: &Folder, commands: &str) -> Ran {
    folder.write(
        "commands",
        &format!("target remote socket\n{commands}\nkill\n"),
    );
    let _ = std::fs::remove_file(folder.path().join("socket"));
    let mut qemu = folder
        .command("timeout", &["120", "qemu-riscv64", "-g", "socket", "a.out"])
        .spawn()
        .unwrap();
    while !folder.has("socket") && qemu.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let ran = Ran::of(&mut folder.command(
        "gdb-multiarch",
        &["-nx", "-batch", "-x", "commands", "a.out"],
    ));
    qemu.wait().unwrap();
    ran
}

fn scalars(text: &str) -> Vec<Option<i64>> {
    let scalar = |part: &str| {
        let text = part
            .rsplit(" = ")
            .next()
            .unwrap()
            .trim_matches(['{', '}', ' ']);
        // What a double holds before it is assigned need not be whole.
        (text != "<optimized out>").then(|| text.parse().unwrap_or(i64::MIN))
    };
    text.split(',').map(scalar).collect()
}

/// Every state in which each line began, as gcc's build prints them.
fn trace(folder: &Folder) -> HashMap<u32, Vec<Values>> {
    Ran::of(&mut folder.command("riscv64-linux-gnu-gcc", &["-w", "-DTRACE", "a.c"])).exits(0);
    let mut states = HashMap::<_, Vec<_>>::new();
    for line in folder.qemu("a.out").exits(0).stdout.lines() {
        let mut words = line.split(' ');
        let number = words.next().unwrap().parse().unwrap();
        let variables = words.map(|word| word.split_once('=').unwrap());
        let state = variables.map(|(name, value)| (name.into(), scalars(value)));
        states.entry(number).or_default().push(state.collect());
    }
    states
}

/// The line and the variables at each step.
fn steps(folder: &Folder) -> Vec<(u32, Values)> {
    let globals =
        program::GLOBALS.map(|name| format!("echo {name} =\\040\noutput {name}\necho \\n\n"));
    let step = format!(
        "step\necho @\nframe\ninfo args\ninfo locals\n{}echo @\n",
        globals.concat()
    );
    let ran = gdb(
        folder,
        &format!("break main\ncontinue\n{}", step.repeat(MOST_STEPS)),
    );
    let stop = |text: &str| {
        let (_, line) = text.lines().next()?.rsplit_once(" at a.c:")?;
        let variables = text
            .lines()
            .skip(2)
            .filter_map(|line| line.split_once(" = "));
        let values = variables.map(|(name, value)| (name.into(), scalars(value)));
        Some((line.parse().ok()?, values.collect()))
    };
    ran.stdout
        .split('@')
        .skip(1)
        .step_by(2)
        .filter_map(stop)
        .collect()
}

/// `VOUCH_TEST_SEEDS` says how many programs are stepped.
#[test]
fn gdb_prints_no_wrong_value_and_at_o0_misses_none() {
    let seeds = std::env::var("VOUCH_TEST_SEEDS").map_or(8, |count| count.parse().unwrap());
    let mut failures = Vec::new();
    let mut counts = HashMap::<_, [usize; 2]>::new();
    for seed in 0..seeds {
        let source = program::generate(seed);
        let folder = Folder::with(&[("a.c", &source)]);
        let trace = trace(&folder);
        for level in ["-O0", "-O2"] {
            folder.vouchcc(&[level, "-g", "-static", "a.c"]).exits(0);
            for (line, mut shown) in steps(&folder) {
                let Some(states) = trace.get(&line) else {
                    continue;
                };
                // gdb comes back to such a line in the midst of an inlined call, which may have written the globals.
                let has_call = source
                    .lines()
                    .nth(line as usize - 1)
                    .unwrap()
                    .contains(" = f");
                if has_call && level != "-O0" {
                    shown.retain(|name, _| !program::GLOBALS.contains(&name.as_str()));
                }
                let pairs = |state: &'_ Values| {
                    let part =
                        |name, index| shown.get(name).and_then(|it: &Vec<_>| *it.get(index)?);
                    let parts = state.iter().flat_map(|(name, values)| {
                        values
                            .iter()
                            .enumerate()
                            .map(move |(index, &value)| (part(name, index), value))
                    });
                    Vec::from_iter(parts)
                };
                let agrees = |state| {
                    pairs(state)
                        .iter()
                        .all(|&(shown, value)| shown == value || shown.is_none() && level != "-O0")
                };
                if !states.iter().any(agrees) {
                    let kept = format!("{}/debug-{seed}.c", env!("CARGO_TARGET_TMPDIR"));
                    std::fs::write(&kept, &source).unwrap();
                    failures.push(format!(
                        "{level} {kept}:{line}: {shown:?}, not as in {:?}",
                        states[0]
                    ));
                }
                for (shown, _) in pairs(&states[0]) {
                    counts.entry(level).or_default()[usize::from(shown.is_none())] += 1;
                }
            }
        }
    }
    println!("values shown and missing: {counts:?}");
    assert!(
        failures.is_empty(),
        "{} are wrong:\n{}",
        failures.len(),
        failures.join("\n")
    );
    assert!(
        counts["-O0"][0] > 500 && counts["-O2"][0] > 100,
        "{counts:?}"
    );
}

#[test]
fn debug_information_changes_no_instruction() {
    for seed in 0..8 {
        let folder = Folder::with(&[("a.c", &program::generate(seed))]);
        for level in ["-O0", "-Os", "-O2"] {
            let code = |debug| {
                folder.vouch(&["cc", level, debug, "-c", "a.c"]).exits(0);
                let args = ["-O", "binary", "-j", ".text", "a.o", "code"];
                Ran::of(&mut folder.command("riscv64-linux-gnu-objcopy", &args)).exits(0);
                std::fs::read(folder.path().join("code")).unwrap()
            };
            let plain = code("-g0");
            assert!(
                !plain.is_empty() && plain == code("-g"),
                "seed {seed} at {level}"
            );
        }
    }
}
