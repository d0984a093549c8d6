//! Our objects link with gcc's: each program is built in halves, the calls by one compiler and the functions by the other.

use crate::targets::{SOFT_FLOAT, link_soft_float_to_glibc};
use crate::{CORPUS, Folder, Ran, VOUCHCC};
use std::path::Path;

const GCC: &str = "riscv64-linux-gnu-gcc";
const SIGNATURES_IN_A_FILE: u64 = 100;

/// Checks both directions at both levels.
fn check_halves(folder: &Folder, source: &str, target: &[&str], expected: &str) {
    for level in ["-O0", "-O2"] {
        for (caller, callee) in [(VOUCHCC, GCC), (GCC, VOUCHCC)] {
            for (compiler, half, object) in [
                (caller, "-DCALLER", "caller.o"),
                (callee, "-DCALLEE", "callee.o"),
            ] {
                Ran::of(
                    folder
                        .command(
                            compiler,
                            &[
                                level,
                                "-w",
                                "-fpermissive",
                                half,
                                "-c",
                                source,
                                "-o",
                                object,
                            ],
                        )
                        .args(target),
                )
                .exits(0);
            }
            let mut objects = &["caller.o", "callee.o"][..];
            if !target.is_empty() {
                link_soft_float_to_glibc(folder, objects, "both.o");
                objects = &["both.o"];
            }
            folder.vouchcc(&[objects, &["-no-pie"]].concat()).exits(0);
            let ran = folder.qemu("a.out");
            let found = (ran.status, ran.stdout.as_str());
            assert_eq!(
                found,
                (Some(0), expected),
                "{source} at {level} {target:?}, with {caller} calling {callee}"
            );
        }
    }
}

#[test]
fn the_corpus_agrees_with_gcc() {
    let mut programs = vouch_diff::programs_in(&[Path::new(CORPUS).join("conformance")]).unwrap();
    programs.retain(|program| {
        program
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("abi_")
    });
    assert!(!programs.is_empty());
    for program in programs {
        let expected = std::fs::read_to_string(program.with_extension("expected")).unwrap();
        check_halves(
            &Folder::with(&[]),
            program.to_str().unwrap(),
            &[],
            &expected,
        );
    }
}

/// `VOUCH_ABI_SEEDS=A..B` chooses other signatures. The source of a file that fails is kept.
#[test]
fn generated_signatures_agree_with_gcc() {
    let seeds = std::env::var("VOUCH_ABI_SEEDS").unwrap_or("0..100".into());
    let (first, end) = seeds.split_once("..").expect("VOUCH_ABI_SEEDS is A..B");
    let first: u64 = first.parse().unwrap();
    let end: u64 = end.parse().unwrap();
    assert!(first < end, "VOUCH_ABI_SEEDS holds no seed");
    for start in (first..end).step_by(SIGNATURES_IN_A_FILE as usize) {
        let source = format!("{}/abi-{start}.c", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(
            &source,
            vouch_abi::program(
                start..end.min(start + SIGNATURES_IN_A_FILE),
                vouch_generate::Features::all(),
            ),
        )
        .unwrap();
        // Debian's glibc has no list of stubs for LP64.
        let folder = Folder::with(&[("gnu/stubs-lp64.h", "")]);
        let soft_float = [&SOFT_FLOAT[..], &["-I."]].concat();
        for target in [&[][..], &soft_float, &["-mabi=lp64", "-I."]] {
            check_halves(&folder, &source, target, vouch_abi::AGREED);
        }
        std::fs::remove_file(source).unwrap();
    }
}
