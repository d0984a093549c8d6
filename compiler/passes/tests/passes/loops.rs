use crate::{Pass, apply, check, check_unchanged, parse};
use fastrand::Rng;
use vouch_interp::{Options, Outcome};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::text::{print_function, print_module};
use vouch_ir::{Context, Goal, Module, verify};
use vouch_passes::analysis::forest::Forest;
use vouch_passes::loops::{exit_test, induction, partial_unroll, rotate, unroll, widen};
use vouch_passes::scalar::{constprop, copyprop, dce, fold, simplify_cfg};

const HEADER: &str = "(ptr %p, i32 %n, i64 %wide) ssa";
const REDUCE: [Pass; 6] = [
    induction::run,
    copyprop::run,
    dce::run,
    exit_test::run,
    copyprop::run,
    dce::run,
];

fn forest(module: &Module) -> Forest {
    let cfg = Cfg::new(&module.functions[0]);
    Forest::new(&cfg, &Dominators::new(&cfg))
}

/// The opcodes in loops after the passes.
fn opcodes_in_loops(passes: &[Pass], body: &str) -> String {
    let module = apply(passes, HEADER, body);
    let function = &module.functions[0];
    let forest = forest(&module);
    let blocks = function
        .layout
        .iter()
        .filter(|&&block| forest.innermost(block).is_some());
    let insts = blocks.flat_map(|&block| &function.blocks[block].insts);
    let lines: Vec<String> = insts
        .map(|inst| vouch_ir::text::print_inst(function, &module.globals, inst))
        .collect();
    let opcodes = lines
        .iter()
        .filter_map(|line| line.rsplit(" = ").next()?.split(' ').next());
    opcodes.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_forest_nests_natural_loops_and_ignores_other_cycles() {
    let body =
        "entry: | branch %n, left, right | left: | branch %n, right, outer | right: | jump left
        outer: | jump inner | inner: | branch %n, inner, latch | latch: | branch %n, outer, last
        last: | jump last";
    let forest = forest(&parse(HEADER, body));
    let shape = |of| {
        (
            forest.depth(of),
            forest.blocks(of).len(),
            forest.own_blocks(of).len(),
        )
    };
    assert_eq!(
        forest.loops().map(shape).collect::<Vec<_>>(),
        [(1, 3, 2), (2, 1, 1), (1, 1, 1)]
    );
}

/// `for (i = 0; i < limit; i++) p[i] = i`.
fn top_tested(limit: &str) -> String {
    format!(
        "entry: | jump head | head: | %i: i64 = phi [entry: 0], [body: %next] | %more: i32 = slt %i, {limit}
        branch %more, body, exit | body: | %at: ptr = ptradd %p, %i | %low: i8 = trunc %i | store %at, %low
        %next: i64 = add %i, 1 | jump head | exit: | return"
    )
}

#[test]
fn rotate_leaves_one_branch_at_the_bottom() {
    let passes: [Pass; 4] = [rotate::run, copyprop::run, simplify_cfg::run, rotate::run];
    assert_eq!(
        opcodes_in_loops(&passes, &top_tested("%wide")),
        "phi ptradd trunc store add slt branch"
    );
}

#[test]
fn rotate_keeps_an_inner_loop_apart() {
    let body = "entry: | jump outer | outer: | branch %n, inner, exit
        inner: | %again: i32 = load %p | branch %again, inner, latch | latch: | store %p, %n | jump outer | exit: | return";
    assert_eq!(
        forest(&apply(&[rotate::run], HEADER, body)).loops().count(),
        2
    );
}

#[test]
fn nothing_grows_where_size_is_the_goal() {
    let loaded = top_tested("%limit").replace("%more: i32", "%limit: i64 = load %p | %more: i32");
    for (pass, body) in [
        (rotate::run as Pass, loaded),
        (unroll::run, top_tested("8")),
    ] {
        for (goal, changes) in [(Goal::Size, false), (Goal::Speed, true)] {
            let Module {
                mut functions,
                globals,
                ..
            } = parse(HEADER, &body);
            let before = print_function(&functions[0], &globals);
            let mut context = Context::for_speed(&globals);
            context.goal = goal;
            pass(&mut functions[0], &context);
            assert_eq!(
                print_function(&functions[0], &globals) != before,
                changes,
                "{goal:?}: {body}"
            );
        }
    }
}

#[test]
fn unroll_writes_out_only_short_constant_loops() {
    let passes: [Pass; 3] = [unroll::run, constprop::run, simplify_cfg::run];
    let module = apply(&passes, HEADER, &top_tested("3"));
    assert_eq!(module.functions[0].layout.len(), 1);
    assert_eq!(print_module(&module).matches("store").count(), 3);
    for limit in ["1000", "%wide"] {
        check_unchanged(unroll::run, HEADER, &top_tested(limit));
    }
}

/// A guarded loop that clears `p[index]` for each `i` below the limit.
fn counted(ty: &str, less: &str, add: &str, index: &str) -> String {
    let limit = if ty == "i32" { "%n" } else { "%wide" };
    format!(
        "entry: | %any: i32 = {less} 0, {limit} | branch %any, loop, exit
        loop: | %i: {ty} = phi [entry: 0], [loop: %next] | {index} | %offset: i64 = mul %index, 4
        %at: ptr = ptradd %p, %offset | store %at, i32 0 | %next: {ty} = {add} %i, 1
        %more: i32 = {less} %next, {limit} | branch %more, loop, exit | exit: | return"
    )
}

#[test]
fn an_index_becomes_a_pointer_and_its_counter_goes() {
    for body in [
        counted("i32", "slt", "add strict", "%index: i64 = sext %i"),
        counted("i32", "ult", "add", "%index: i64 = zext %i"),
        counted(
            "i32",
            "slt",
            "add strict",
            "%sum: i32 = add strict %i, %n | %index: i64 = sext %sum",
        ),
    ] {
        assert_eq!(
            opcodes_in_loops(&REDUCE, &body),
            "phi store ptradd ne branch",
            "{body}"
        );
    }
}

#[test]
fn a_counter_stays_where_the_pointer_cannot_count_for_it() {
    let column = "%row: i32 = mul strict %i, %n | %index: i64 = sext %row";
    let body = counted("i32", "slt", "add strict", column);
    assert_eq!(
        opcodes_in_loops(&REDUCE, &body),
        "phi phi store add slt ptradd branch"
    );
}

#[test]
fn an_index_that_may_wrap_stays() {
    let wrapping = "%sum: i32 = add %i, %n | %index: i64 = zext %sum";
    let opcodes = opcodes_in_loops(&REDUCE, &counted("i32", "ult", "add", wrapping));
    assert_eq!(opcodes, "phi zext mul ptradd store add ne branch");
    check_unchanged(
        induction::run,
        HEADER,
        &counted("i32", "ule", "add", "%index: i64 = zext %i"),
    );
}

#[test]
fn widen_takes_only_a_counter_that_cannot_wrap() {
    let body = |test: &str| {
        format!(
            "entry: | %limit: i8 = trunc %n | jump head | head: | %i: i8 = phi [entry: 0], [body: %next]
            %more: i32 = {test} %i, %limit | branch %more, body, exit
            body: | %word: i32 = zext %i | store %p, %word | %next: i8 = add %i, 1 | jump head | exit: | return"
        )
    };
    let passes: [Pass; 3] = [widen::run, copyprop::run, dce::run];
    assert_eq!(
        opcodes_in_loops(&passes, &body("ult")),
        "phi zext slt branch store add jump"
    );
    check_unchanged(widen::run, HEADER, &body("ule"));
}

#[test]
fn partial_unroll_keeps_the_loop_only_for_a_rest() {
    let loops = |limit: &str| {
        let body = format!(
            "entry: | %end: ptr = ptradd %p, {limit} | jump loop | loop: | %at: ptr = phi [entry: %p], [loop: %next]
            store %at, i8 0 | %next: ptr = ptradd %at, 1 | %more: i32 = ne %next, %end | branch %more, loop, exit
            exit: | return"
        );
        let module = apply(&[partial_unroll::run], HEADER, &body);
        (
            forest(&module).loops().count(),
            print_module(&module).matches("store").count(),
        )
    };
    assert_eq!(
        ["%wide", "100", "96", "20"].map(loops),
        [(2, 9), (2, 9), (1, 8), (1, 1)]
    );
}

#[test]
fn a_count_down_is_tested_after_its_step() {
    let body = |test| {
        format!(
            "entry: | jump loop | loop: | %i: i32 = phi [entry: %n], [loop: %next] | %next: i32 = add %i, -1
            store %p, %next | {test}, loop, exit | exit: | return"
        )
    };
    let module = apply(&[exit_test::run], HEADER, &body("branch %i"));
    assert!(print_module(&module).contains("ne %next, -1"));
    check(
        &[exit_test::run],
        HEADER,
        &body("branch %next"),
        &body("branch %next"),
    );
}

/// Random counted loops, with starts and limits near where integers wrap. Fuel ends those that would run long.
struct Generator {
    random: Rng,
    lines: Vec<String>,
    ty: &'static str,
    /// The loop only adds up its counter, and burns no fuel.
    is_tiny: bool,
}

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.random
            .choice(words.split('|').collect::<Vec<_>>())
            .unwrap()
    }

    fn assign(&mut self, ty: &str, operation: &str) -> String {
        let var = format!("%v{}", self.lines.len());
        self.lines.push(format!("{var}: {ty} = {operation}"));
        var
    }

    fn bits(&self) -> u32 {
        self.ty[1..].parse().unwrap()
    }

    /// A constant, or the same where no pass can see it.
    fn near(&mut self, centre: i64) -> String {
        let ty = self.ty;
        let unused = 64 - self.bits();
        let spread = if self.is_tiny { 64 } else { 6 };
        let value = centre.wrapping_add(self.random.i64(-spread..=spread) * self.random.i64(0..=1));
        let constant = format!("{ty} {}", value << unused >> unused);
        if self.random.u8(..3) == 0 {
            return constant;
        }
        self.lines.push(format!("store $hidden, {constant}"));
        self.assign(ty, "load $hidden")
    }

    fn observe(&mut self, wide: &str) {
        let digest = self.assign("i64", "load $digest");
        let shifted = self.assign("i64", &format!("mul {digest}, 31"));
        let mixed = self.assign("i64", &format!("xor {shifted}, {wide}"));
        self.lines.push(format!("store $digest, {mixed}"));
    }

    fn widen(&mut self, value: &str) -> String {
        let op = if self.ty == "i64" {
            "copy"
        } else {
            self.pick("sext|zext")
        };
        self.assign("i64", &format!("{op} {value}"))
    }

    fn observe_address(&mut self, counters: &[String], invariant: &str) {
        let mut index = self.random.choice(counters).unwrap().clone();
        for _ in 0..self.random.u8(..3) {
            let op = self.pick("add|add strict|add strict|sub strict|mul|mul strict|shl");
            let other = match self.random.u8(..5) {
                0 if op != "shl" => invariant,
                1 if op != "shl" => self.random.choice(counters).unwrap(),
                _ => self.pick("1|-1|2|3"),
            };
            index = self.assign(self.ty, &format!("{op} {index}, {other}"));
        }
        let offset = format!("mul {}, {}", self.widen(&index), self.pick("1|4|4|12|-8"));
        let offset = self.assign("i64", &offset);
        let pointer = self.assign("ptr", &format!("ptradd @x, {offset}"));
        let address = self.assign("i64", &format!("ptrtoint {pointer}"));
        self.observe(&address);
    }

    fn body(&mut self, depth: usize, counters: &[String], invariant: &str) {
        (0..self.random.u8(1..3)).for_each(|_| self.observe_address(counters, invariant));
        if depth == 0 && self.random.u8(..3) == 0 {
            self.counted_loop(1, counters);
        }
        let fuel = self.assign("i32", "load $fuel");
        let rest = self.assign("i32", &format!("add {fuel}, -1"));
        self.lines.push(format!(
            "store $fuel, {rest} | branch {rest}, latch{depth}, done"
        ));
    }

    fn counted_loop(&mut self, depth: usize, outer: &[String]) {
        let ty = self.ty;
        let bits = self.bits();
        let centre = self
            .random
            .choice([0, 0, 0, 9, 1 << (bits - 1), 1 << (bits - 2)])
            .unwrap();
        let far = if self.random.u8(..8) == 0 { 0 } else { centre };
        let start = self.near(far);
        let limit = self.near(centre);
        let invariant = self.near(3);
        let start = outer
            .last()
            .filter(|_| self.random.bool())
            .cloned()
            .unwrap_or(start);
        let step = self.pick("1|1|1|-1|-1|2|-2|3|4");
        let add = self.pick("add|add strict");
        let cond = self.pick("slt|slt|sle|ult|ult|ule|ne");
        let phi = format!("%i{depth}");
        let next = format!("%next{depth}");
        let is_reversed = step.starts_with('-') != (self.random.u8(..10) == 0);
        let extension = self.pick("sext|zext");
        let (compared, conversion) = if bits < 64 && self.random.u8(..4) == 0 {
            ("i64", extension)
        } else {
            (ty, "copy")
        };
        let limit = self.assign(compared, &format!("{conversion} {limit}"));
        let test = |subject: &str, stay: &str| {
            let tested = format!("%tested{depth}");
            let (left, right) = if is_reversed {
                (&limit, &tested)
            } else {
                (&tested, &limit)
            };
            format!(
                "{tested}: {compared} = {conversion} {subject} | %more{depth}: i32 = {cond} {left}, {right}
                branch %more{depth}, {stay}{depth}, exit{depth}"
            )
        };
        let stepping = format!("{next}: {ty} = {add} {phi}, {step}");
        let [top, bottom] = match self.random.u8(..5) {
            0 => [
                format!("jump body{depth}"),
                format!("{stepping} | {}", test(&next, "head")),
            ],
            1 => [
                format!("jump body{depth}"),
                format!("{stepping} | {}", test(&phi, "head")),
            ],
            2 => [
                format!("{stepping} | {}", test(&phi, "body")),
                format!("jump head{depth}"),
            ],
            _ => [test(&phi, "body"), format!("{stepping} | jump head{depth}")],
        };
        let total = format!("%total{depth}");
        let more = format!("%new_total{depth}");
        self.lines.push(format!(
            "jump before{depth} | before{depth}: | jump head{depth}
            head{depth}: | {phi}: {ty} = phi [before{depth}: {start}], [latch{depth}: {next}]
            {total}: {ty} = phi [before{depth}: 0], [latch{depth}: {more}] | {top} | body{depth}:"
        ));
        if self.is_tiny {
            self.lines.push(format!("jump latch{depth}"));
        } else {
            self.body(
                depth,
                &[outer, std::slice::from_ref(&phi)].concat(),
                &invariant,
            );
        }
        let added = if self.is_tiny { &phi } else { &invariant };
        self.lines.push(format!(
            "latch{depth}: | {more}: {ty} = add {total}, {added} | {bottom} | exit{depth}:"
        ));
        let total = self.widen(&total);
        self.observe(&total);
        if self.random.u8(..3) == 0 {
            let last = self.widen(&phi);
            self.observe(&last);
        }
    }
}

fn program(seed: u64) -> Module {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
        ty: "",
        is_tiny: seed.is_multiple_of(3),
    };
    generator.ty = generator.pick("i8|i16|i32|i32|i32|i32|i64|i64");
    generator
        .lines
        .extend(["hidden", "digest", "fuel"].map(|slot| format!("slot ${slot} size 8 align 8")));
    generator
        .lines
        .push("entry: | store $digest, i64 0 | store $fuel, i32 40".into());
    generator.counted_loop(0, &[]);
    generator.lines.push("jump done | done:".into());
    let digest = generator.assign("i64", "load $digest");
    for shift in (0..64).step_by(8) {
        let shifted = generator.assign("i64", &format!("lshr {digest}, {shift}"));
        let byte = generator.assign("i32", &format!("trunc {shifted}"));
        generator
            .lines
            .push(format!("call @putchar(i32 sext {byte})"));
    }
    parse(
        "() -> i32 sext ssa",
        &(generator.lines.join("\n") + "\nreturn 0"),
    )
}

#[test]
fn counted_loops_compute_the_same() {
    const PROGRAMS: u64 = 3000;
    let tidy: [Pass; 5] = [
        copyprop::run,
        fold::run,
        copyprop::run,
        dce::run,
        simplify_cfg::run,
    ];
    let options = Options {
        max_steps: 5000,
        ..Options::default()
    };
    let mut changes = [0; 6];
    for seed in 0..PROGRAMS {
        let mut module = program(seed);
        let expected = vouch_interp::run(&[&module], &options);
        if expected.outcome != Outcome::Exited(0) || expected.steps > 2500 {
            continue;
        }
        let passes: [Pass; 6] = [
            unroll::run,
            widen::run,
            rotate::run,
            induction::run,
            exit_test::run,
            partial_unroll::run,
        ];
        for (index, pass) in passes
            .into_iter()
            .enumerate()
            .filter(|&(index, _)| seed % 5 != index as u64)
        {
            let context = Context::for_speed(&module.globals);
            tidy.iter()
                .for_each(|pass| _ = pass(&mut module.functions[0], &context));
            let before = module.functions[0].clone();
            pass(&mut module.functions[0], &context);
            changes[index] += u64::from(!before.same_code(&module.functions[0]));
            assert_eq!(verify::module(&module), Ok(()), "seed {seed}, pass {index}");
            let after = vouch_interp::run(&[&module], &options);
            let is_same = (&after.outcome, &after.stdout) == (&expected.outcome, &expected.stdout);
            assert!(
                is_same,
                "seed {seed}, pass {index}:\n{}",
                print_function(&before, &module.globals)
            );
        }
    }
    assert!(
        changes.iter().all(|&count| count > PROGRAMS / 100),
        "{changes:?}"
    );
}
