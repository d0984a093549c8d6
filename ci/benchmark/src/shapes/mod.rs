//! Generated C files, each of which is large in one direction.

mod real;

pub struct Shape {
    pub name: &'static str,
    usual_size: usize,
    /// Gives the lines of the file at a size.
    lines: fn(usize) -> Vec<String>,
}

impl Shape {
    /// The file at this multiple of its usual size.
    pub fn source(&self, factor: usize) -> String {
        let lines = (self.lines)(self.usual_size * factor).join("\n");
        format!("long next(long);\nextern volatile long input;\n{lines}\n")
    }

    const fn new(name: &'static str, usual_size: usize, lines: fn(usize) -> Vec<String>) -> Shape {
        Shape {
            name,
            usual_size,
            lines,
        }
    }
}

pub const SHAPES: &[Shape] = &[
    Shape::new("functions", 200, functions),
    Shape::new("blocks", 300, blocks),
    Shape::new("variables", 200, variables),
    Shape::new("depth", 10, depth),
    Shape::new("cases", 300, cases),
    Shape::new("initialiser", 5000, initialiser),
    Shape::new("macros", 5000, macros),
    Shape::new("automaton", 20, real::automaton),
    Shape::new("threaded", 60, real::threaded),
    Shape::new("rounds", 80, real::rounds),
    Shape::new("cleanup", 500, real::cleanup),
    Shape::new("blob", 500_000, real::blob),
];

/// Multiples of this are too large for an immediate, so each is a constant of its own in a register.
const SPREAD: usize = 77777;

/// Small functions with a loop, in chains of four that call each other.
fn functions(count: usize) -> Vec<String> {
    let function = |i: usize| {
        let call = if i.is_multiple_of(4) {
            String::new()
        } else {
            format!(" + f{}(p, n - 1)", i - 1)
        };
        format!(
            "long f{i}(long *p, int n) {{ long s = {i}; \
             for (int i = 0; i < n; i++) s += p[i] > s ? next(s) : {i}; return s{call}; }}"
        )
    };
    (0..count).map(function).collect()
}

/// One function that is a long sequence of `if` statements.
fn blocks(count: usize) -> Vec<String> {
    let mut lines = vec!["long f(long *p, long a, long b) {".to_owned()];
    for i in 0..count {
        let constant = i * SPREAD;
        lines.push(format!(
            "if (p[{i}] > a) b += next(a + {constant}); else a ^= b + {i};"
        ));
    }
    lines.push("return a + b; }".to_owned());
    lines
}

/// Variables that are all live round one loop, and across a call in it.
fn variables(count: usize) -> Vec<String> {
    let mut lines = vec!["long f(long s) {".to_owned()];
    lines.extend((0..count).map(|i| format!("long v{i} = next({i});")));
    lines.push("while (input) {".to_owned());
    lines.extend((0..count).map(|i| format!("v{i} += v{} ^ input;", (i + 1) % count)));
    lines.push("if (input) s = next(s); }".to_owned());
    lines.extend((0..count).map(|i| format!("s = s * 3 + v{i};")));
    lines.push("return s; }".to_owned());
    lines
}

/// One nest of loops.
fn depth(count: usize) -> Vec<String> {
    let mut lines = vec!["long f(long *p, long s, int n) {".to_owned()];
    lines.extend(
        (0..count).map(|i| format!("for (int i{i} = 0; i{i} < n; i{i}++) {{ s += p[i{i}];")),
    );
    lines.push("s = next(s);".to_owned());
    lines.extend((0..count).map(|_| "}".to_owned()));
    lines.push("return s; }".to_owned());
    lines
}

/// An interpreter's loop round one `switch`.
fn cases(count: usize) -> Vec<String> {
    let mut lines = vec!["long f(long *p, long a, long b) { for (;;) switch (*p++) {".to_owned()];
    for i in 0..count {
        let factor = i * SPREAD + 3;
        lines.push(format!(
            "case {i}: a = a * {factor} + b; if (a > {i}) b = next(b); break;"
        ));
    }
    lines.push("default: return a + b; } }".to_owned());
    lines
}

/// A constant table of structures.
fn initialiser(count: usize) -> Vec<String> {
    let mut lines = vec![
        "static const struct { int key; const char *name; double weight; } table[] = {".to_owned(),
    ];
    lines.extend((0..count).map(|i| format!("{{{}, \"name {i}\", {i}.5}},", i * 7)));
    lines.push("};".to_owned());
    lines.push(
        "const char *f(long i) { return table[i].key > table[3].weight ? table[i].name : 0; }"
            .to_owned(),
    );
    lines
}

/// An enumeration whose every member comes from nested macros.
fn macros(count: usize) -> Vec<String> {
    let mut lines = vec![
        "#define JOIN(a, b) a##b".to_owned(),
        "#define TWICE(x) ((x) + (x))".to_owned(),
        "#define ITEM(n) JOIN(item, n) = TWICE(TWICE(n)),".to_owned(),
        "enum {".to_owned(),
    ];
    lines.extend((0..count).map(|i| format!("ITEM({i})")));
    lines.push("};".to_owned());
    lines.push("long f(void) { return item7; }".to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::SHAPES;
    use crate::compilers::GCC;
    use crate::process;
    use std::process::Command;

    #[test]
    fn every_shape_is_valid_c_and_grows_with_its_factor() {
        let folder = tempfile::tempdir().unwrap();
        for shape in SHAPES {
            let path = folder.path().join(format!("{}.c", shape.name));
            std::fs::write(&path, shape.source(1)).unwrap();
            process::run(
                Command::new(GCC)
                    .args(["-fsyntax-only", "-Werror"])
                    .arg(path),
            )
            .unwrap();
            assert!(
                shape.source(10).len() > 6 * shape.source(1).len(),
                "{}",
                shape.name
            );
        }
    }
}
