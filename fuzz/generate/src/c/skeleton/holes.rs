//! What fills the holes of a skeleton.
//!
//! | Hole | Is |
//! |---|---|
//! | `$T` `$U` | An arithmetic type. Like the next three, it is the same throughout an instance. |
//! | `$I` `$J` | An integer type other than `_Bool` |
//! | `$W` | A standard integer type other than `_Bool` |
//! | `$F` `$G` | A floating type |
//! | `$let(name, text)` | Nothing, and `$name` is the text from then on |
//! | `$pick(a, b, ...)`, `$range(least, most)` | One of the texts, or of the numbers |
//! | `$if(feature, a, b)` | `a` if the feature is allowed, and otherwise `b` or nothing |
//! | `$repeat(count, text)` | The text, filled anew that many times, with commas between |
//! | `$comma`, `$splice` | A comma that parts no arguments; a backslash and a new line |
//! | `$priority` | A number above 1,000 that no other has |
//! | `$value(type)`, `$condition` | An expression without effects |
//! | `$length` | An `unsigned` expression from 1 to 5 |
//! | `$constant(type)`, `$folded(type)`, `$integer(type)` | A constant; an arithmetic constant expression; an integer one |
//! | `$number`, `$float(type)`, `$character`, `$prefix`, `$string(prefix)` | A literal in any spelling |
//! | `$test`, `$macros` | A true condition for `#if`; a use of random macros, which it defines |
//! | `$see(a, ...)`, `$show(type, a, ...)` | An expression that observes integers of up to 64 bits, or values of the type. They must not change `sum`. |
//! | `$type(a)` | An integer that tells the arithmetic types apart, as far as the features can |
//! | `$text(a)`, `$tokens(a)` | A hash of a string; one of the expansion of `a`, less its spaces |
//! | `$dump(object)` | A statement that prints the object's bytes |
//! | `$use(type, a, ...)`, `$walk(type, array, length)` | A block of random statements that may read and write these, and then observes them. It may be left by `break`, `continue` or `return`. |
//! | `$call` | A call that passes arguments on the stack, and writes below it |
//! | `$static` | The specifiers of a function, which may keep it from being inlined |
//! | `$variadic` | Nothing, but `va_list` is defined |
//! | `$libc` | Nothing, but the program is linked with the C library |

use super::syntax;
use crate::c::data::{CType, Lvalue, LvalueKind};
use crate::c::expression::Constancy;
use crate::c::scalar::Scalar::{self, F32, F64, U32, U64};
use crate::c::{Writer, odds};
use std::collections::BTreeMap;

/// One use of a skeleton.
pub struct Instance {
    /// What ends its identifiers.
    suffix: String,
    bound: BTreeMap<String, String>,
}

impl Instance {
    pub fn new(suffix: String) -> Instance {
        Instance {
            suffix,
            bound: BTreeMap::new(),
        }
    }
}

fn scalar(spelling: &str) -> Scalar {
    spelling
        .parse()
        .unwrap_or_else(|_| panic!("'{spelling}' is no arithmetic type"))
}

fn number(digits: &str) -> usize {
    digits
        .parse()
        .unwrap_or_else(|_| panic!("'{digits}' is no number"))
}

impl Writer<'_, '_> {
    pub(super) fn fill(&mut self, mut text: &str, instance: &mut Instance) -> String {
        let mut filled = String::new();
        while let Some(at) = text.find(['$', '@']) {
            filled += &text[..at];
            let (name, mut rest) = syntax::name(&text[at + 1..]);
            if text[at..].starts_with('@') {
                filled += name;
                filled += &instance.suffix;
            } else if let Some(value) = self.variable_hole(name, instance) {
                filled += &value;
            } else {
                let arguments;
                (arguments, rest) = syntax::arguments(rest);
                filled += &self.hole(name, &arguments, instance);
            }
            text = rest;
        }
        filled + text
    }

    fn variable_hole(&mut self, name: &str, instance: &mut Instance) -> Option<String> {
        if !instance.bound.contains_key(name) {
            let ty = match name {
                "T" | "U" => self.any_scalar_type(),
                "I" | "J" => self.type_among(odds::COUNTING_INTEGERS),
                "W" => self.type_among(odds::STANDARD_INTEGERS),
                "F" | "G" => self
                    .float_type()
                    .unwrap_or_else(|| self.dice.pick(&[F64, F32])),
                _ => return None,
            };
            instance.bound.insert(name.into(), ty.to_string());
        }
        instance.bound.get(name).cloned()
    }

    /// These choose which of their arguments to fill, and how often.
    fn hole(&mut self, name: &str, arguments: &[&str], instance: &mut Instance) -> String {
        match (name, arguments) {
            ("pick", _) => {
                let chosen = self.dice.pick(arguments);
                self.fill(chosen, instance)
            }
            ("if", [feature, arms @ ..]) => {
                let is_allowed = self.has(feature.parse().expect("it names a feature"));
                let arm = arms.get(usize::from(!is_allowed));
                self.fill(arm.unwrap_or(&""), instance)
            }
            ("let", [variable, text]) => {
                let value = self.fill(text, instance);
                instance.bound.insert((*variable).into(), value);
                String::new()
            }
            ("repeat", [count, text]) => {
                let count = number(&self.fill(count, instance));
                self.list(count, |writer| writer.fill(text, instance))
            }
            _ => {
                let filled: Vec<String> =
                    arguments.iter().map(|it| self.fill(it, instance)).collect();
                self.expression_hole(name, &filled)
                    .or_else(|| self.statement_hole(name, &filled))
                    .unwrap_or_else(|| panic!("'{name}' of {filled:?} is no hole"))
            }
        }
    }

    fn expression_hole(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        Some(match (name, arguments) {
            ("range", [least, most]) => self.dice.within(number(least)..=number(most)).to_string(),
            ("value", [ty]) => self.leaf(scalar(ty)),
            ("condition", []) => self.condition(0),
            ("length", []) => format!("({} % 5 + 1)", self.variable(U32)),
            ("constant", [ty]) => self.constant(scalar(ty)),
            ("folded", [ty]) => self.constant_expression(scalar(ty), Constancy::Arithmetic),
            ("integer", [ty]) => self.constant_expression(scalar(ty), Constancy::Integer),
            ("splice", []) => "\\\n".into(),
            ("comma", []) => ",".into(),
            ("priority", []) => format!("1000 + {}", self.name("")),
            ("number", []) => self.integer_literal(),
            ("float", [ty]) => self.float_literal(scalar(ty)),
            ("character", []) => self.character_literal(),
            ("prefix", []) => self.encoding_prefix().into(),
            ("string", [prefix]) => self.string_literal(prefix),
            ("test", []) => self.preprocessor_condition(),
            ("macros", []) => self.define_macros(),
            ("type", [value]) => self.type_code(value),
            ("text", [string]) => self.hash(string, "0"),
            ("tokens", [tokens]) => {
                self.require(
                    "#define QUOTE(...) #__VA_ARGS__\n#define EXPANSION(...) QUOTE(__VA_ARGS__)",
                );
                // C leaves open where an expansion has spaces.
                self.hash(&format!("EXPANSION({tokens})"), "' '")
            }
            _ => return None,
        })
    }

    fn statement_hole(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        Some(match (name, arguments) {
            ("see", _) => {
                let words: Vec<_> = arguments
                    .iter()
                    .map(|it| format!("({U64})({it})"))
                    .collect();
                self.unterminated_observation(&words)
            }
            ("show", [ty, values @ ..]) => {
                let word = |value| self.word(scalar(ty), &format!("({ty})({value})"));
                let words: Vec<_> = values.iter().map(word).collect();
                self.unterminated_observation(&words)
            }
            ("dump", [object]) => self.dump(object),
            ("use", [ty, places @ ..]) => self.block_with(scalar(ty), places, LvalueKind::Member),
            ("walk", [ty, array, length]) => {
                let kind = LvalueKind::Element(format!("({length})"));
                self.block_with(scalar(ty), std::slice::from_ref(array), kind)
            }
            ("call", []) => self.crowded_call(),
            ("static", []) => self.storage(odds::FUNCTION_STORAGE).into(),
            ("variadic", []) => {
                self.require_va_list();
                String::new()
            }
            ("libc", []) => {
                self.require_libc();
                String::new()
            }
            _ => return None,
        })
    }

    /// The skeleton has the semicolon.
    fn unterminated_observation(&mut self, words: &[String]) -> String {
        self.observation(words).trim_end_matches(';').into()
    }

    fn block_with(&mut self, ty: Scalar, places: &[String], kind: LvalueKind) -> String {
        let lvalue = |text: &String| Lvalue {
            text: text.clone(),
            ty: CType::Scalar(ty),
            kind: kind.clone(),
        };
        self.captured(|writer| {
            writer.braces("", "", |writer| {
                writer.lvalues.extend(places.iter().map(lvalue));
                let favourite = writer.state.favourite.replace(ty);
                if let Some(place) = writer.dice.pick_any(places) {
                    writer.assign_to(&lvalue(&place));
                }
                if writer.dice.chance(odds::STATEMENT_IN_SKELETON) {
                    writer.statement();
                }
                writer.state.favourite = favourite;
            });
        })
    }
}
