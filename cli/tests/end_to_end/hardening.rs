//! The hardening flags stop what gcc's stop.

use crate::{Folder, Ran, VOUCH};

const PRELUDE: &str =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>
__attribute__((noinline)) void use(void *p) { __asm__ volatile(\"\" :: \"r\"(p) : \"memory\"); }
__attribute__((noinline)) void fill(char *p, int n) { while (n--) ((volatile char *)p)[n] = 'x'; }
char global[8];
struct pair { char first[8], second[64]; };
char text[64];
";

/// Runs `body` with a length that fits in 8 bytes and with one that does not, as built by both compilers.
fn check(flags: &str, body: &str, complaint: &str) {
    let source = format!(
        "{PRELUDE}__attribute__((noinline)) void f(int n) {{ {body} }}
        int main(int argc, char **argv) {{ fill(text, atoi(argv[1])); f(atoi(argv[1])); return 0; }}\n"
    );
    let folder = Folder::with(&[("a.c", &source)]);
    for (compiler, command) in [("riscv64-linux-gnu-gcc", &[][..]), (VOUCH, &["cc"])] {
        let mut build = folder.command(compiler, command);
        Ran::of(build.args(["-w", "-static", "a.c"]).args(flags.split(' '))).exits(0);
        let run = |length| Ran::of(&mut folder.command("qemu-riscv64", &["a.out", length]));
        run("4").exits(0);
        let ran = run("40");
        assert!(
            ran.stderr.contains(complaint),
            "{compiler} {flags}: {body}\n{ran:?}"
        );
    }
}

#[test]
fn a_smashed_stack_aborts() {
    for (flags, body) in [
        ("-O0 -fstack-protector", "char b[8]; fill(b, n);"),
        ("-O2 -fstack-protector", "char b[8]; fill(b, n);"),
        (
            "-O2 -fstack-protector",
            "fill(__builtin_alloca(text[0] & 8), 2 * n);",
        ),
        (
            "-O2 -fstack-protector-strong",
            "int b[2]; fill((char *)b, n);",
        ),
        (
            "-O2 -fstack-protector-strong",
            "long x; fill((char *)&x, n);",
        ),
        (
            "-Os -fstack-protector-all",
            "struct { char b[8]; } s; fill(s.b, n); use(0);",
        ),
    ] {
        check(flags, body, "stack smashing detected");
    }
}

#[test]
fn a_fortified_overflow_aborts() {
    for (level, body) in [
        (1, "memcpy(global, text, n);"),
        (1, "char b[16]; strcpy(b + 8, text); use(b);"),
        (1, "char *p = malloc(8); memset(p, 0, n); use(p);"),
        (
            1,
            "char b[8], c[12]; char *p = n & 1 ? b : c; memmove(p, text, n); use(p);",
        ),
        (1, "char b[8] = \"\"; strcat(b, text); use(b);"),
        (1, "char b[8]; sprintf(b, \"%s.\", text); use(b);"),
        (1, "char b[8]; snprintf(b, n, \"%d\", n); use(b);"),
        (1, "char b[8]; read(0, b, n); use(b);"),
        (2, "struct pair s; strcpy(s.first, text); use(&s);"),
        (
            3,
            "char *p = malloc(text[0] & 8); memcpy(p, text, n); use(p);",
        ),
        (3, "char b[text[0] & 8]; strncpy(b, text, n); use(b);"),
    ] {
        check(
            &format!("-O2 -D_FORTIFY_SOURCE={level}"),
            body,
            "buffer overflow detected",
        );
    }
}

#[test]
fn the_interpreter_makes_the_same_checks() {
    let source = format!(
        "{PRELUDE}int main(int argc, char **argv) {{ printf(\"%s.\", strcpy(global, argv[1])); }}\n"
    );
    let folder = Folder::with(&[("a.c", &source)]);
    let run = |text| {
        folder.vouch(&[
            "run",
            "-O2",
            "-D_FORTIFY_SOURCE=2",
            "-fstack-protector-all",
            "a.c",
            "--",
            text,
        ])
    };
    run("1234567").exits(0).prints("1234567.");
    run("12345678").complains("buffer overflow detected");
}

/// Each frame would leap from a thread's stack, over its guard page, into memory that can be written.
#[test]
fn no_frame_leaps_a_guard_page() {
    for frame in [
        "char b[70000];",
        "char b[100000];",
        "char b[n];",
        "char *b = __builtin_alloca(n);",
    ] {
        let source = format!(
            "#include <pthread.h>\n#include <sys/mman.h>\nvolatile int n = 90000;
            __attribute__((noinline)) void touch(volatile char *p) {{ *p = 1; }}
            void *f(void *p) {{ {frame} touch(b); return p; }}
            int main(void) {{
                char *low = mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                mprotect(low + (1 << 20) - 32768, 4096, PROT_NONE);
                pthread_attr_t attributes;
                pthread_attr_init(&attributes);
                pthread_attr_setstack(&attributes, low, 1 << 20);
                pthread_t thread;
                return pthread_create(&thread, &attributes, f, 0) || pthread_join(thread, 0);
            }}\n"
        );
        let folder = Folder::with(&[("a.c", &source)]);
        folder.vouch(&["cc", "-O2", "a.c"]).exits(0);
        folder.qemu("a.out").exits(0);
        folder
            .vouch(&["cc", "-O2", "-fstack-clash-protection", "a.c"])
            .exits(0);
        assert_eq!(folder.qemu("a.out").status, None, "{frame}");
    }
}

#[test]
fn locals_start_with_the_chosen_bytes() {
    let source = format!(
        "{PRELUDE}int main(void) {{ unsigned x; char b[40]; use(b); printf(\"%x %x\", x, b[39]); }}\n"
    );
    let folder = Folder::with(&[("a.c", &source)]);
    for (choice, expected) in [("zero", "0 0"), ("pattern", "fefefefe fe")] {
        for level in ["-O0", "-O2"] {
            folder
                .vouch(&[
                    "cc",
                    level,
                    &format!("-ftrivial-auto-var-init={choice}"),
                    "a.c",
                ])
                .exits(0);
            assert_eq!(folder.qemu("a.out").stdout, expected);
        }
    }
}
