//! The tool as `ci/bench` runs it, with gcc standing in for `vouchcc`. Nothing here depends on a timing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use tempfile::TempDir;

const SUM: &str = r#"#include <stdio.h>
int main(void) { volatile int sum = 0; for (int i = 0; i < 100000; i++) sum += i & 1; printf("%d\n", sum); }"#;
const NO_PLUGIN: &str = "does not load the plugin";

/// A checkout in which there is nothing to set up.
struct Checkout(TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Checkout {
    fn new() -> Checkout {
        let checkout = Checkout(tempfile::tempdir().unwrap());
        checkout.write("ci/setup", "#!/bin/sh\n");
        checkout.write("programs/sum.c", SUM);
        checkout
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Another test's child may hold a file that this process wrote open, which would make it busy to execute.
        let script = r#"printf %s "$1" >"$0""#;
        let status = Command::new("sh")
            .args(["-c", script])
            .arg(&path)
            .arg(text)
            .status();
        assert!(status.unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn bench(&self, args: &[&str]) -> Ran {
        let root = self.0.path();
        let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
        let output = Command::new(env!("CARGO_BIN_EXE_vouch-bench"))
            .args(args)
            .current_dir(root)
            .env("PATH", path)
            .env("BENCH_ROOT", root)
            .env("BENCH_CACHE", "cache")
            .env("BENCH_RIVALS", "gcc-O0 gcc-O2")
            .env("VOUCHCC", "riscv64-linux-gnu-gcc")
            .output()
            .unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    /// The words of the first row of the table with this title.
    fn first_row(&self, title: &str) -> Option<Vec<&str>> {
        let mut table = self
            .stdout
            .lines()
            .skip_while(|line| !line.starts_with(title));
        Some(table.nth(1)?.split_whitespace().collect())
    }
}

#[test]
fn the_same_code_has_the_same_figures_from_the_cache_too() {
    let checkout = Checkout::new();
    let ran = checkout.bench(&["--code", "programs"]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let mut titles = vec!["bytes of code"];
    titles.extend((!ran.stderr.contains(NO_PLUGIN)).then_some("instructions"));
    for title in titles {
        let row = ran.first_row(title).unwrap();
        assert_eq!([row[0], row[5]], ["sum", "1.000"], "{}", ran.stdout);
        assert!(row[3].parse::<f64>().unwrap() < 0.9, "{}", ran.stdout);
    }
    assert_eq!(
        checkout.0.path().join("cache").read_dir().unwrap().count(),
        2
    );
    assert_eq!(checkout.bench(&["--code", "programs"]).stdout, ran.stdout);
}

#[test]
fn a_program_that_goes_wrong_is_reported_and_left_out() {
    let checkout = Checkout::new();
    checkout.write("programs/fails.c", "int main(void) { return 1; }");
    checkout.write("programs/silent.c", "int main(void) { return 0; }");
    checkout.write("programs/silent.expected", "something\n");
    let ran = checkout.bench(&["--code", "programs"]);
    assert_eq!(ran.status, 1);
    assert!(
        ran.stderr
            .contains("fails.c: gcc-O2 gives no program that exits with 0")
    );
    assert!(
        ran.stderr
            .contains("silent.c: built by gcc-O0, it prints the wrong output")
    );
    assert_eq!(ran.first_row("bytes of code").unwrap()[0], "sum");
}

#[test]
fn without_plugins_it_says_so_and_still_measures_size() {
    let checkout = Checkout::new();
    let qemu = which::which("qemu-riscv64").unwrap();
    let refusal = r#"[ "$1" != -plugin ] || { echo "qemu: unknown option 'plugin'" >&2; exit 1; }"#;
    let script = format!("#!/bin/sh\n{refusal}\nexec '{}' \"$@\"\n", qemu.display());
    checkout.write("bin/qemu-riscv64", &script);

    let ran = checkout.bench(&["--code", "programs/sum.c"]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert!(ran.stderr.contains(NO_PLUGIN) && ran.stderr.contains("unknown option 'plugin'"));
    assert_eq!(ran.first_row("instructions"), None);
    assert_eq!(ran.first_row("bytes of code").unwrap()[0], "sum");

    let ran = checkout.bench(&["--hot", "programs/sum.c"]);
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains(NO_PLUGIN));
}

#[test]
fn bad_arguments_give_status_two() {
    let checkout = Checkout::new();
    let cases: [(&[&str], &str); 7] = [
        (&["--quick"], "usage:"),
        (&["--hot"], "usage:"),
        (&["--scaling", "programs"], "usage:"),
        (&["--projects", "absent"], "there is no project 'absent'"),
        (&["absent"], "there is no absent"),
        (&["--cost", "ci"], "ci has no C file"),
        (&["--hot", "programs"], "there is no file programs"),
    ];
    for (args, complaint) in cases {
        let ran = checkout.bench(args);
        assert_eq!(ran.status, 2, "{args:?}");
        assert!(ran.stderr.contains(complaint), "{}", ran.stderr);
    }
    assert_eq!(checkout.bench(&["--help"]).status, 0);
}
