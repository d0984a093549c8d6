//! Generates C programs that test a calling convention across two compilers.
//!
//! A program is one file. Built with `-DCALLER` it holds the calls, and with `-DCALLEE` the
//! functions called. Each half compares every scalar that it receives with a constant, so a
//! disagreement names its seed and its member. The halves also compare each struct's size and
//! alignment, and the bytes of each argument as static data.

#![deny(missing_docs)]

mod scalar;
mod shape;

use fastrand::Rng;
use shape::{Leaf, Shape, Shapes};
use std::ops::Range;
use vouch_generate::{Feature, Features};

const PRELUDE: &str = r#"
#include <stdarg.h>
int printf(const char *, ...);
void differs(const char *function, const char *what);
#define CHECK(found, wanted) if ((found) != (wanted)) differs(__func__, #found)
"#;

/// All that a program prints if its halves agree.
pub const AGREED: &str = "0 differences\n";

/// A program with one signature for each seed, whose types need only these features. A seed gives the
/// same signature in any range.
pub fn program(seeds: Range<u64>, features: Features) -> String {
    let mut text = [PRELUDE, &scalar::prelude(features)].concat();
    text.extend(seeds.clone().map(|seed| signature(seed, features)));
    let calls: String = seeds.map(|seed| format!("    caller{seed}();\n")).collect();
    text + &format!(
        r#"
#ifndef CALLEE
static int differences;
void differs(const char *function, const char *what) {{
    differences++;
    printf("%s: %s\n", function, what);
}}
int main(void) {{
{calls}    printf("%d differences\n", differences);
    return differences != 0;
}}
#endif
"#
    )
}

/// An argument or a result, with the constant in each of its scalars.
struct Value {
    name: String,
    shape: Shape,
    leaves: Vec<Leaf>,
}

impl Value {
    fn declaration(&self) -> String {
        format!("{} {}", self.shape.name(), self.name)
    }

    /// gcc 12 disagrees with itself on an empty struct aligned to 16: its caller pads for one, and
    /// its `va_arg` does not.
    fn may_be_unnamed(&self) -> bool {
        !self.leaves.is_empty()
            || matches!(
                self.shape,
                Shape::Record {
                    may_be_aligned: false,
                    ..
                }
            )
    }

    fn initialiser(&self) -> String {
        let item = |Leaf { path, constant }: &Leaf| match path.is_empty() {
            true => constant.clone(),
            false => format!("{path} = {constant}"),
        };
        format!("{{ {} }}", list(self.leaves.iter().map(item)))
    }

    /// Statements that check that `object` holds this value.
    fn checks(&self, object: &str) -> String {
        self.leaves
            .iter()
            .map(|Leaf { path, constant }| format!("    CHECK({object}{path}, {constant});\n"))
            .collect()
    }
}

struct Signature {
    seed: u64,
    result: Option<Value>,
    arguments: Vec<Value>,
    /// How many arguments have names, if the function is variadic.
    named: Option<usize>,
    /// The size and the alignment of each struct and union, as expressions.
    measures: Vec<String>,
}

/// The C of one seed: its types, its prototype, and the two halves.
fn signature(seed: u64, features: Features) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut shapes = Shapes::new(rng.fork(), format!("t{seed}"), features);
    let count = if rng.u8(..3) == 0 {
        rng.usize(8..=20)
    } else {
        rng.usize(..=7)
    };
    let has_result = rng.u8(..10) > 0;
    let is_variadic = rng.u8(..4) == 0 && features.contains(Feature::Variadics);
    let mut value = |name| {
        let shape = shapes.random();
        Value {
            name,
            leaves: shape.random_value(&mut rng),
            shape,
        }
    };
    let result = has_result.then(|| value("result".into()));
    let arguments: Vec<Value> = (0..count).map(|index| value(format!("a{index}"))).collect();
    // `va_start` is undefined after a parameter that would be promoted (C17 7.16.1.4).
    let may_be_last = |&named: &usize| {
        is_variadic
            && arguments[named - 1].shape.promoted().is_none()
            && arguments[named..].iter().all(Value::may_be_unnamed)
    };
    let named = rng.choice((1..=count).filter(may_be_last).collect::<Vec<_>>());
    let (names, definitions): (Vec<String>, String) = shapes.records.into_iter().unzip();
    let measures = names
        .iter()
        .flat_map(|name| [format!("sizeof({name})"), format!("__alignof__({name})")])
        .collect();
    let signature = Signature {
        seed,
        result,
        arguments,
        named,
        measures,
    };
    let prototype = signature.prototype();
    let callee = signature.callee();
    let caller = signature.caller();
    format!(
        "\n{definitions}{prototype};\n#ifndef CALLER\n{callee}#endif\n#ifndef CALLEE\n{caller}#endif\n"
    )
}

impl Signature {
    fn prototype(&self) -> String {
        let parameters = self.arguments.iter().map(Value::declaration);
        let parameters = match self.named {
            Some(named) => list(parameters.take(named)) + ", ...",
            None if self.arguments.is_empty() => "void".into(),
            None => list(parameters),
        };
        let result = self
            .result
            .as_ref()
            .map_or("void", |result| result.shape.name());
        format!("{result} callee{}({parameters})", self.seed)
    }

    /// Where the callee's half keeps its own copy of an argument.
    fn image(&self, argument: &Value) -> String {
        format!("image{}_{}", self.seed, argument.name)
    }

    fn records(&self) -> impl Iterator<Item = &Value> {
        self.arguments
            .iter()
            .filter(|argument| matches!(argument.shape, Shape::Record { .. }))
    }

    fn callee(&self) -> String {
        let measures = list(self.measures.iter().cloned().chain(["0".into()]));
        let mut text = format!("long measures{}[] = {{ {measures} }};\n", self.seed);
        for record in self.records() {
            text += &format!(
                "{} {} = {};\n",
                record.shape.name(),
                self.image(record),
                record.initialiser()
            );
        }
        text += &format!("{} {{\n", self.prototype());
        if let Some(named) = self.named {
            text += &format!(
                "    va_list rest;\n    va_start(rest, {});\n",
                self.arguments[named - 1].name
            );
            for argument in &self.arguments[named..] {
                let passed = argument.shape.promoted().unwrap_or(argument.shape.name());
                text += &format!("    {} = va_arg(rest, {passed});\n", argument.declaration());
            }
            text += "    va_end(rest);\n";
        }
        text.extend(
            self.arguments
                .iter()
                .map(|argument| argument.checks(&argument.name)),
        );
        // One that is passed by reference must be a copy, which the caller does not see change.
        text.extend(self.records().map(|record| {
            format!(
                "    {{ static {0} none; *(volatile {0} *)&{1} = none; }}\n",
                record.shape.name(),
                record.name
            )
        }));
        if let Some(result) = &self.result {
            text += &format!(
                "    return ({}){};\n",
                result.shape.name(),
                result.initialiser()
            );
        }
        text + "}\n"
    }

    fn caller(&self) -> String {
        let seed = self.seed;
        let mut text = format!("void caller{seed}(void) {{\n    extern long measures{seed}[];\n");
        for (index, measure) in self.measures.iter().enumerate() {
            text += &format!("    CHECK({measure}, measures{seed}[{index}]);\n");
        }
        for argument in &self.arguments {
            text += &format!(
                "    {} = {};\n",
                argument.declaration(),
                argument.initialiser()
            );
        }
        let call = format!(
            "callee{seed}({})",
            list(self.arguments.iter().map(|argument| argument.name.clone()))
        );
        text += &match &self.result {
            Some(result) => format!(
                "    {} = {call};\n{}",
                result.declaration(),
                result.checks(&result.name)
            ),
            None => format!("    {call};\n"),
        };
        for record in self.records() {
            let image = self.image(record);
            text += &format!("    extern {} {image};\n", record.shape.name());
            text += &(record.checks(&image) + &record.checks(&record.name));
        }
        text + "}\n"
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
