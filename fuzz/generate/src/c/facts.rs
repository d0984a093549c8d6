//! Programs of independent facts that the front end decides: layouts, initialisers, constants,
//! literals and macros. Each fact is a statement or a block, which a reducer can delete alone.

use super::aggregate::Shape;
use super::data::{CType, Lvalue, LvalueKind};
use super::expression::Constancy;
use super::function::FunctionState;
use super::initializer::Duration;
use super::scalar::Scalar::U64;
use super::{Writer, odds};
use crate::Feature;

#[derive(Clone, Copy)]
pub enum Fact {
    Skeleton,
    Layout,
    /// What a piece of code computes.
    Code,
}

impl Writer<'_, '_> {
    pub fn unit_of_facts(&mut self) {
        self.facts = Some(0);
        self.state = FunctionState::hoisted();
        self.state.constant_leaves = odds::CONSTANT_LEAF_IN_FACTS;
        (0..odds::INPUTS).for_each(|_| self.define_input());
        // Compilers and proofs take longer than in proportion to a function's length.
        let functions: Vec<String> = (0..odds::FACT_FUNCTIONS).map(|_| self.name("f")).collect();
        for name in &functions {
            self.definition(|writer| {
                writer.line("");
                writer.braces(&format!("void {name}(void)"), "", |writer| {
                    (0..odds::TOPICS_IN_FUNCTION).for_each(|_| writer.topic());
                });
            });
        }
        self.line("");
        let names = functions.join(", ");
        self.line(format!("void (*volatile functions[])(void) = {{{names}}};"));
        self.braces("int main(void)", "", |writer| {
            writer.line(format!(
                "for (int i = 0; i < {}; i++) functions[i]();",
                functions.len()
            ));
            // This comes last, so that diagnostics give true lines.
            let line = writer.dice.within(odds::RENUMBERED_LINE);
            writer.line(format!("#line {line}"));
            writer.observe(&[format!("({U64})__LINE__")]);
            writer.line("return 0;");
        });
    }

    /// A variable that nothing writes, though a compiler cannot know that.
    fn define_input(&mut self) {
        let name = self.name("g");
        let ty = self.any_scalar_type();
        let value = self.constant(ty);
        self.line(format!("{ty} {name} = {value};"));
        self.lvalues.push(Lvalue {
            text: name,
            ty: CType::Scalar(ty),
            kind: LvalueKind::ReadOnly,
        });
    }

    /// A few facts about one thing.
    fn topic(&mut self) {
        match self.dice.weighted(odds::FACTS) {
            Fact::Skeleton => self.skeleton_among(odds::FACT_SKELETONS),
            Fact::Layout => self.layout(),
            Fact::Code => self.braces("", "", |writer| {
                writer.line("sum = 0;");
                writer.skeleton();
                writer.observe(&["sum".into()]);
            }),
        }
    }

    fn layout(&mut self) {
        let depth = self.dice.within(odds::LAYOUT_DEPTH);
        let shape = self.define_composite(depth);
        let object = self.name("g");
        let qualifier = self.dice.pick(&["", "const ", "static "]);
        let values = self.initializer(&shape, Duration::Static);
        self.hoisted += &format!("{qualifier}{} = {values};\n", shape.declare(&object));
        let alignment = self.alignment(&shape);
        self.observe(&[format!("sizeof {object}"), alignment]);
        let offsets = self.offsets(&shape, &object);
        self.observe(&offsets);
        let dump = self.dump(&object);
        self.line(dump);
        if self.dice.chance(odds::AUTOMATIC_COPY) {
            self.braces("", "", |writer| writer.automatic(&shape));
        }
    }

    fn alignment(&mut self, shape: &Shape) -> String {
        let ty = shape.declare("");
        if self.has(Feature::Alignas) {
            format!("_Alignof({ty})")
        } else {
            format!("sizeof(struct {{ char c; {ty}m; }}) - sizeof({ty})")
        }
    }

    fn offsets(&mut self, shape: &Shape, object: &str) -> Vec<String> {
        let scalars = self.some_scalars(shape, "");
        let paths = scalars
            .into_iter()
            .filter(|it| it.kind == LvalueKind::Member)
            .map(|it| it.text);
        let offset = |path: String| {
            if self.has(Feature::Builtins) {
                format!("__builtin_offsetof({}, {})", shape.declare(""), &path[1..])
            } else {
                format!("({U64})((char *)&{object}{path} - (char *)&{object})")
            }
        };
        paths.map(offset).collect()
    }

    /// An automatic object's padding is unspecified, so it is read by its members, after a store to
    /// one of them.
    fn automatic(&mut self, shape: &Shape) {
        let qualifier = self.dice.pick(&["", "volatile "]);
        let name = self.declare_initialized(qualifier, shape);
        let scalars = self.some_scalars(shape, &name);
        if let Some(place) = self.dice.pick_any(&scalars)
            && let Some(ty) = place.scalar()
        {
            let value = self.constant_expression(ty, Constancy::Arithmetic);
            let word = self.word(ty, &format!("({ty})({} = {value})", place.text));
            self.observe(&[word]);
        }
        self.lvalues.extend(scalars);
    }

    /// A statement that prints the bytes of an object, eight to a word. The padding of a static
    /// one is zero under every compiler.
    pub fn dump(&mut self, object: &str) -> String {
        self.require(concat!(
            "static void dump_bytes(unsigned long fact, const volatile void *object, unsigned long size) {\n",
            "  printf(\"%lx\", fact);\n",
            "  for (unsigned long i = 0, word = 0; i < size; i++) {\n",
            "    word = word << 8 | ((const volatile unsigned char *)object)[i];\n",
            "    if (i % 8 == 7 || i == size - 1) printf(\" %lx\", word);\n",
            "  }\n",
            "  printf(\" %lx\\n\", size);\n",
            "}\n",
            "void (*volatile dump)(unsigned long, const volatile void *, unsigned long) = dump_bytes;",
        ));
        let fact = self.next_fact().unwrap_or_else(|| "0".into());
        format!("dump({fact}, &{object}, sizeof {object});")
    }
}
