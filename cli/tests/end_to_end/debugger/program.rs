//! Programs with one statement a line. Built with `-DTRACE`, one prints each line's number and all its variables just
//! before the line runs.

use fastrand::Rng;

const PRELUDE: &str = r#"#ifdef TRACE
int printf(const char *, ...);
#define AT(format, ...) printf("%d" format "\n", __LINE__, ##__VA_ARGS__)
#define DO(...) AT(__VA_ARGS__);
#define IF(...) AT(__VA_ARGS__),
#else
#define DO(...)
#define IF(...)
#endif
struct pair { unsigned low; unsigned long high; };
unsigned long shared = 5;
static unsigned own = 7;
volatile unsigned opaque = 12345;
"#;

pub const GLOBALS: [&str; 2] = ["shared", "own"];
const FUNCTIONS: usize = 4;

#[derive(Clone)]
struct Variable {
    name: String,
    /// The scalars in it, as C expressions.
    parts: Vec<String>,
    is_counter: bool,
}

struct Writer {
    rng: Rng,
    text: String,
    scope: Vec<Variable>,
    names: usize,
    /// How many functions are there to call.
    functions: usize,
}

pub fn generate(seed: u64) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        text: PRELUDE.into(),
        scope: Vec::new(),
        names: 0,
        functions: 0,
    };
    for global in GLOBALS {
        writer.declare(global.into(), &[""]);
    }
    for _ in 0..FUNCTIONS {
        writer.function();
    }
    writer.text
        + &format!(
            "int main(void) {{ f{}(opaque + own, opaque + 1); return 0; }}\n",
            FUNCTIONS - 1
        )
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, name: String, suffixes: &[&str]) {
        let parts = suffixes
            .iter()
            .map(|suffix| format!("{name}{suffix}"))
            .collect();
        self.scope.push(Variable {
            name,
            parts,
            is_counter: false,
        });
    }

    /// The arguments of a macro that traces.
    fn state(&self) -> String {
        let format =
            |it: &Variable| format!(" {}={}", it.name, vec!["%ld"; it.parts.len()].join(","));
        let parts = self.scope.iter().flat_map(|it| &it.parts);
        let values = String::from_iter(parts.map(|part| format!(", (long){part}")));
        format!(
            "(\"{}\"{values})",
            String::from_iter(self.scope.iter().map(format))
        )
    }

    fn line(&mut self, statement: &str) {
        self.text += &format!("DO{} {statement}\n", self.state());
    }

    fn place(&mut self, is_written: bool) -> String {
        let usable = self
            .scope
            .iter()
            .filter(|it| !(is_written && it.is_counter));
        self.rng
            .choice(Vec::from_iter(usable.flat_map(|it| &it.parts)))
            .unwrap()
            .clone()
    }

    /// Small enough for every type, and never undefined.
    fn value(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| format!("(unsigned){}", self.place(false)));
        let constant = self.rng.u32(1..1000);
        match self.rng.u8(..8) {
            0 => constant.to_string(),
            1 => a,
            2 => format!("{a} + {constant}"),
            3 => format!("({a} < {b} ? {a} : {b} / 3)"),
            4 => format!("{a} ^ opaque"),
            _ => format!("{a} * {constant} - {b}"),
        }
    }

    fn function(&mut self) {
        let outer = self.scope.len();
        let [a, b] = [self.name(), self.name()];
        self.declare(a.clone(), &[""]);
        self.declare(b.clone(), &[""]);
        let kind = ["static", "static inline", "__attribute__((noinline))"][self.rng.usize(..3)];
        let index = self.functions;
        self.text += &format!(
            "{kind} unsigned f{index}(unsigned {a}, long {b}) {{ DO{}\n",
            self.state()
        );
        for _ in 0..self.rng.usize(4..9) {
            self.statement(0);
        }
        let result = self.value();
        self.line(&format!("return {result}; }}"));
        self.scope.truncate(outer);
        self.functions += 1;
    }

    fn block(&mut self, depth: u32) {
        let outer = self.scope.len();
        for _ in 0..self.rng.usize(1..4) {
            self.statement(depth + 1);
        }
        self.scope.truncate(outer);
    }

    fn statement(&mut self, depth: u32) {
        let name = self.name();
        let [a, b] = [self.value(), self.value()];
        match self.rng.u8(..12) {
            0..3 => {
                let ty = ["unsigned", "unsigned short", "long", "double"][self.rng.usize(..4)];
                self.line(&format!("{ty} {name} = {a};"));
                self.declare(name, &[""]);
            }
            3 => {
                self.line(&format!("struct pair {name} = {{{a}, {b}}};"));
                self.declare(name, &[".low", ".high"]);
            }
            4 => {
                self.line(&format!("unsigned {name}[2] = {{{a}, {b}}};"));
                let index = self.value();
                self.declare(name.clone(), &["[0]", "[1]"]);
                self.line(&format!("{name}[({index}) & 1] += 3;"));
            }
            5 | 6 if self.functions > 0 && depth < 2 => {
                let callee = self.rng.usize(..self.functions);
                self.line(&format!("unsigned {name} = f{callee}({a}, {b});"));
                self.declare(name, &[""]);
            }
            7 if depth < 2 => {
                self.text += &format!("if (IF{} ({a}) & 1) {{\n", self.state());
                self.block(depth);
                self.text += "} else {\n";
                self.block(depth);
                self.text += "}\n";
            }
            8 if depth < 2 => {
                self.line(&format!("int {name} = 0;"));
                self.declare(name.clone(), &[""]);
                self.scope.last_mut().unwrap().is_counter = true;
                let bound = ["3", "(opaque & 3) + 1"][self.rng.usize(..2)];
                self.text += &format!("while (IF{} {name} < {bound}) {{\n", self.state());
                self.block(depth);
                self.line(&format!("{name}++;"));
                self.text += "}\n";
            }
            _ => {
                let place = self.place(true);
                self.line(&format!("{place} = {a};"));
            }
        }
    }
}
