//! Pairs of versions: correct rewrites never differ, and wrong ones do.

use crate::{module, string};
use vouch_interp::UndefinedKind::{BrokenAbi, NullAccess, SignedOverflow};
use vouch_interp::replay::{
    self, DifferenceKind as Kind, End, EventInput, Generator, Input, Version,
};
use vouch_ir::Module;

fn version(module: &Module) -> Version<'_> {
    Version {
        globals: &module.globals,
        function: &module.functions[0],
    }
}

fn difference(old: &str, new: &str) -> Option<Kind> {
    let old = module(old);
    let new = module(new);
    let generator =
        Generator::new(&old.globals, &old.functions[0]).with_constants_of(&new.functions[0]);
    let found = (0..200).find_map(|seed| {
        replay::check(
            version(&old),
            version(&new),
            &Input {
                max_steps: 2000,
                ..generator.input(seed)
            },
        )
        .difference
    });
    found.map(|difference| difference.kind)
}

fn f(body: &str) -> String {
    let slots = "slot $x size 4 align 4; slot $y size 4 align 4";
    format!(
        "data @g size 4 align 4; function @f(ptr %p, i32 sext %n) -> i32 sext {{; {slots}; entry:; {body}; }}"
    )
}

macro_rules! assert_differs {
    ($old:expr, $new:expr, $kind:pat) => {
        let found = difference(&$old, &$new);
        assert!(matches!(found, Some($kind)), "{found:?}");
    };
}

#[test]
fn correct_rewrites_do_not_differ() {
    let pairs = [
        (
            "%m: i32 = add strict %n, 1; %c: i32 = slt %n, %m; return %c",
            "return 1",
        ),
        ("%v: i32 = load %p; return 0", "return 0"),
        ("return 0", "%v: i32 = load @g; return 0"),
        ("%v: i32 = load $x; return %v", "return 0"),
        (
            "store $x, i32 1; call @h(); %v: i32 = load $x; call @h(ptr $x); return %v",
            "call @h(); store $x, i32 1; call @h(ptr $x); return 1",
        ),
        (
            "store $x, %n; call @h(ptr $x); return 0",
            "store $y, %n; call @h(ptr $y); store $x, %n; return 0",
        ),
        (
            "lifetime_start $x; store $x, %n; lifetime_start $x; %v: i32 = load $x; return %v",
            "store $x, %n; %v: i32 = load $x; return %v",
        ),
        ("call @h(); unreachable", "call @h(); call @h(); return 7"),
        ("return 0", "jump again; again:; jump again"),
    ];
    for (old, new) in pairs {
        assert_eq!(difference(&f(old), &f(new)), None, "{old}");
    }
}

#[test]
fn wrong_rewrites_differ() {
    assert_differs!(
        f("%c: i32 = eq %n, 12345; return %c"),
        f("return 0"),
        Kind::Result { .. }
    );
    assert_differs!(
        f("%m: i32 = add %n, 1; return %m"),
        f("%m: i32 = add strict %n, 1; return %m"),
        Kind::Undefined(SignedOverflow, _)
    );
    assert_differs!(
        f("store $x, i32 0; %v: i32 = load $x; return %v"),
        f("%v: i32 = load $x; return %v"),
        Kind::Result { .. }
    );
    assert_differs!(f("call @h(); return 0"), f("return 0"), Kind::Event { .. });
    assert_differs!(
        f("call @h(i32 sext %n); trap"),
        f("call @h(i32 sext 0); trap"),
        Kind::Operand { index: 1, .. }
    );
    assert_differs!(
        f("store @g, %n; call @h(); return 0"),
        f("call @h(); store @g, %n; return 0"),
        Kind::Memory { .. }
    );
    assert_differs!(
        f("store $x, %n; call @h(ptr $x); return 0"),
        f("call @h(ptr $x); return 0"),
        Kind::Memory { .. }
    );
    assert_differs!(
        f("return 0"),
        f("%v: i32 = load @g; store @g, %v; return 0"),
        Kind::NewWrite { .. }
    );
    assert_differs!(
        f("call @h(); %v: i32 = load %p; return 0"),
        f("%v: i32 = load %p; call @h(); return 0"),
        Kind::NewRead { .. } | Kind::Undefined(NullAccess, _)
    );
    assert_differs!(
        f("store @g, %n; store %p, i32 0; %v: i32 = load @g; return %v"),
        f("store @g, %n; store %p, i32 0; return %n"),
        Kind::Result { .. }
    );
    assert_differs!(
        f("store $x, %n; call @h(ptr $x); %v: i32 = load $x; return %v"),
        f("store $x, %n; call @h(ptr $x); return %n"),
        Kind::Result { .. }
    );
}

#[test]
fn literals_pair_by_their_contents() {
    let prints = |strings: [&str; 2], name: &str| {
        string("s0", strings[0])
            + &string("s1", strings[1])
            + &f(&format!("call @puts(ptr @{name}); return 0"))
    };
    assert_eq!(
        difference(&prints(["a", "b"], "s0"), &prints(["b", "a"], "s1")),
        None
    );
    assert_differs!(
        prints(["a", "b"], "s0"),
        prints(["a", "b"], "s1"),
        Kind::Operand { .. }
    );
}

#[test]
fn selected_code_is_held_to_generic_code() {
    let selected = |op: &str| {
        format!(
            "function @f(ptr %p, i32 sext %n) -> i32 sext selected {{; entry:; %m: i64 = {op}; return %m; }}"
        )
    };
    let old = f("%m: i32 = udiv %n, 3; return %m");
    assert_eq!(
        difference(&old, &selected("copy 3; %m: i64 = divuw %n, %m")),
        None
    );
    assert_differs!(
        old,
        selected("copy 3; %m: i64 = divw %n, %m"),
        Kind::Result { .. }
    );
    assert_differs!(
        f("%m: i32 = add %n, 1; return %m"),
        selected("add %n, 1"),
        Kind::Undefined(BrokenAbi, _)
    );
}

#[test]
fn framed_code_is_held_to_allocated_code() {
    let slots = "slot $x size 4 align 4; slot $y size 4 align 4";
    let old = format!(
        "function @f(i32 sext a0) -> i32 sext allocated {{; {slots}; entry:; sw $y, 0, a0; sw $x, 0, 0; a0 = copy $x; \
         call @h(ptr a0); a0 = lw $y, 0; return a0; }}"
    );
    let framed = |y: i64, extra: &str| {
        format!(
            "function @f(i32 sext a0) -> i32 sext framed {{; {slots}; frame size 16 outgoing 0; frame $x at -16; \
             frame $y at {}; entry:; sp = add sp, -16; sd sp, 8, ra; sw sp, {y}, a0; sw sp, 0, 0; a0 = copy sp; \
             call @h(ptr a0); a0 = lw sp, {y}; ra = ld sp, 8; sp = add sp, 16; {extra}; return a0; }}",
            y - 16
        )
    };
    assert_eq!(difference(&old, &framed(4, "")), None);
    assert!(difference(&old, &framed(0, "")).is_some());
    assert_differs!(old, framed(4, "s3 = copy 0"), Kind::Undefined(BrokenAbi, _));
    assert_differs!(
        old,
        framed(4, "t0 = ld sp, -8"),
        Kind::Undefined(BrokenAbi, _)
    );
    assert_differs!(
        old,
        framed(4, "t0 = ld sp, 0; sd sp, 0, t0"),
        Kind::NewWrite { .. }
    );
}

#[test]
fn an_input_says_what_the_world_does() {
    let module = module(&f(
        "%a: i32 = load %p; %b: i32 = call @h() -> i32 sext; %c: i32 = load @g; jump done; done:; \
        %a: i32 = add %a, %b; %a: i32 = add %a, %c; return %a",
    ));
    let mut input = Input {
        args: vec![0x5000],
        symbols: [("g".into(), 0x6000)].into(),
        ..Input::default()
    };
    input.set_memory(0x5000, 4, 100);
    input.events.insert(
        0,
        EventInput {
            results: vec![20],
            writes: [(0x6000, 3)].into(),
            jumps_to: None,
        },
    );
    let trace = replay::run(&module.globals, &module.functions[0], &input);
    assert_eq!(
        (trace.end, trace.path),
        (End::Returned(vec![123]), module.functions[0].layout.clone())
    );
}
