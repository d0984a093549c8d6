//! The shapes that generators of C, and code that was unrolled by hand, really have.

use fastrand::Rng;

/// Every run measures the same files.
fn dice() -> Rng {
    Rng::with_seed(1)
}

/// A lexer as re2c writes it: an irreducible graph of `goto` statements.
pub fn automaton(states: usize) -> Vec<String> {
    let mut dice = dice();
    let mut lines = vec![
        "int lex(const unsigned char *p, const unsigned char **out) {".to_owned(),
        "const unsigned char *mark = p; int kind = 0, c;".to_owned(),
    ];
    for i in 0..states {
        lines.push(format!("S{i}: c = *++p;"));
        if i.is_multiple_of(7) {
            lines.push(format!("mark = p; kind = {i};"));
        }
        lines.push("switch (c) {".to_owned());
        for letter in dice.choose_multiple('a'..='z', 3) {
            let target = next_state(&mut dice, i, states);
            lines.push(format!("case '{letter}': goto S{target};"));
        }
        let target = next_state(&mut dice, i, states);
        lines.push(format!(
            "default: if (c >= '0' && c <= '9') goto S{target}; goto done; }}"
        ));
    }
    lines.push("done: *out = mark; return kind; }".to_owned());
    lines
}

/// Three in four are a little further on, and the rest are anywhere.
fn next_state(dice: &mut Rng, from: usize, states: usize) -> usize {
    if dice.usize(..4) == 0 {
        dice.usize(..states)
    } else {
        (from + dice.usize(1..6)).min(states - 1)
    }
}

/// An interpreter with computed gotos, and more live variables than there are registers to keep across a call.
pub fn threaded(opcodes: usize) -> Vec<String> {
    const VARIABLES: usize = 24;
    const DISPATCH: &str = "goto *labels[*pc++];";
    let mut dice = dice();
    let mut lines = vec!["long run(const unsigned short *pc, unsigned long *sp) {".to_owned()];
    lines.extend((0..VARIABLES).map(|i| format!("unsigned long r{i} = sp[{i}];")));
    lines.push("static void *labels[] = {".to_owned());
    lines.extend((0..=opcodes).map(|i| format!("&&L{i},")));
    lines.push(format!("}}; {DISPATCH}"));
    for i in 0..opcodes {
        let mut chosen = Vec::from_iter(0..VARIABLES);
        dice.shuffle(&mut chosen);
        let [a, b, c] = [0, 1, 2].map(|index| format!("r{}", chosen[index]));
        let work = match i % 4 {
            0 => format!("{a} = {b} + {c} + {i};"),
            1 => format!("sp[{}] = {a} ^ {b}; {c} += {i};", i % VARIABLES),
            2 => format!("if ({a} < {b}) {c} = next({a}); else {c} -= {i};"),
            _ => format!("{a} = sp[{b} & 15] + {i};"),
        };
        lines.push(format!("L{i}: {work} {DISPATCH}"));
    }
    let all = Vec::from_iter((0..VARIABLES).map(|i| format!("r{i}")));
    lines.push(format!("L{opcodes}: return {}; }}", all.join(" + ")));
    lines
}

/// Unrolled rounds like those of SHA-512, in one block.
pub fn rounds(count: usize) -> Vec<String> {
    let mut dice = dice();
    let mut names = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
    let mut lines = vec![
        "#define R(x, n) ((x) >> (n) | (x) << (64 - (n)))".to_owned(),
        "void mix(unsigned long *s, const unsigned long *in) { unsigned long t, w[16];".to_owned(),
    ];
    for (i, name) in names.iter().enumerate() {
        lines.push(format!("unsigned long {name} = s[{i}];"));
    }
    for i in 0..count {
        let [a, b, c, d, e, f, g, h] = names;
        let [w0, w1, w9, w14] = [0, 1, 9, 14].map(|ahead| format!("w[{}]", (i + ahead) % 16));
        if i < 16 {
            lines.push(format!("{w0} = in[{i}];"));
        } else {
            lines.push(format!(
                "{w0} += (R({w14}, 19) ^ R({w14}, 61) ^ {w14} >> 6) + {w9} \
                 + (R({w1}, 1) ^ R({w1}, 8) ^ {w1} >> 7);"
            ));
        }
        let constant = dice.u64(..);
        lines.push(format!(
            "t = {h} + (R({e}, 14) ^ R({e}, 18) ^ R({e}, 41)) \
             + (({e} & {f}) ^ (~{e} & {g})) + {constant}ul + {w0};"
        ));
        lines.push(format!(
            "{d} += t; {h} = t + (R({a}, 28) ^ R({a}, 34) ^ R({a}, 39)) \
             + (({a} & {b}) ^ ({a} & {c}) ^ ({b} & {c}));"
        ));
        names.rotate_right(1);
    }
    for (i, name) in names.iter().enumerate() {
        lines.push(format!("s[{i}] += {name};"));
    }
    lines.push("}".to_owned());
    lines
}

/// Many temporaries and one error label that releases them all, as Cython writes.
pub fn cleanup(temporaries: usize) -> Vec<String> {
    let mut dice = dice();
    let mut lines = vec![
        "void *make(void *, int); void release(void *);".to_owned(),
        "void *f(void *t0) { int line = 0;".to_owned(),
    ];
    lines.extend((1..temporaries).map(|i| format!("void *t{i} = 0;")));
    for i in 1..temporaries {
        let earlier = dice.usize(..i);
        lines.push(format!(
            "t{i} = make(t{earlier}, {i}); if (!t{i}) {{ line = {i}; goto error; }}"
        ));
    }
    lines.push(format!("return t{}; error:", temporaries - 1));
    lines.extend((0..temporaries).map(|i| format!("if (t{i}) release(t{i});")));
    lines.push("make(0, line); return 0; }".to_owned());
    lines
}

/// A file of bytes as `xxd -i` writes it.
pub fn blob(bytes: usize) -> Vec<String> {
    const BYTES_PER_LINE: usize = 12;
    let mut dice = dice();
    let mut lines = vec!["const unsigned char data[] = {".to_owned()];
    for _ in 0..bytes / BYTES_PER_LINE {
        let line = (0..BYTES_PER_LINE).map(|_| format!(" {:#04x},", dice.u8(..)));
        lines.push(line.collect());
    }
    lines.push("};".to_owned());
    lines
}
