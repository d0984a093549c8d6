//! Functions, and the calls between them.

use super::data::CType;
use super::expression::Constancy;
use super::kernel::Kernel;
use super::scalar::Scalar::{self, I32};
use super::{Writer, odds};
use crate::Feature;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Plain,
    /// It neither prints nor calls the other functions.
    Leaf,
    /// Its first parameter is how much deeper it may go.
    Recursive,
    /// It keeps many values live across a call.
    HighPressure,
    /// It only chooses its result, and is small enough to inline.
    Helper,
    /// It returns what the function before it does.
    Forwarder,
}

#[derive(Clone, Copy)]
pub enum Passing {
    Scalar,
    Record,
    Pointer,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct,
    Chosen,
    Table,
}

#[derive(Clone, PartialEq, Eq)]
struct Signature {
    result: CType,
    takes_depth: bool,
    named: Vec<CType>,
    /// What every call passes for `...`.
    unnamed: Vec<CType>,
}

#[derive(Clone)]
pub struct DefinedFunction {
    name: String,
    signature: Signature,
    /// The most statements that a call can run.
    cost: usize,
}

/// What is known of the function being written, and of the current point in it.
#[derive(Default)]
pub struct FunctionState {
    kind: FunctionKind,
    pub favourite: Option<Scalar>,
    /// The percentage of leaves that are constants.
    pub constant_leaves: usize,
    pub constancy: Constancy,
    pub result: Option<CType>,
    pub in_loop: bool,
    /// A second might seem to jump to the first one's labels, into the scope of a variable-length
    /// array.
    pub has_computed_goto: bool,
    /// The index of the lvalue that was last chosen.
    pub recent: usize,
    /// How many have been written.
    pub statements: usize,
    /// How often one call from outside can run the current statement.
    pub repeats: usize,
    /// The most statements that one call can run, of those written so far.
    pub cost: usize,
}

impl FunctionState {
    pub fn leaf(favourite: Scalar) -> FunctionState {
        let kind = FunctionKind::Leaf;
        let favourite = Some(favourite);
        FunctionState {
            kind,
            favourite,
            repeats: 1,
            constant_leaves: odds::CONSTANT_LEAF,
            ..FunctionState::default()
        }
    }

    /// That of a function which a skeleton defines. Its statements do not nest.
    pub fn hoisted() -> FunctionState {
        FunctionState {
            favourite: None,
            statements: odds::STATEMENT_BUDGET,
            ..FunctionState::leaf(I32)
        }
    }

    pub fn constant(constancy: Constancy) -> FunctionState {
        FunctionState {
            constancy,
            ..FunctionState::default()
        }
    }

    pub fn may_call(&self) -> bool {
        self.kind != FunctionKind::Leaf
    }
}

impl Signature {
    /// Declares `declarator` as such a function. The parameters are `depth`, and `x0` onwards.
    fn declare(&self, declarator: &str) -> String {
        let depth = self.takes_depth.then(|| "int depth".to_string());
        let named = self
            .named
            .iter()
            .enumerate()
            .map(|(index, ty)| format!("{ty} x{index}"));
        let ellipsis = (!self.unnamed.is_empty()).then(|| "...".to_string());
        let parameters: Vec<String> = depth.into_iter().chain(named).chain(ellipsis).collect();
        format!("{} {declarator}({})", self.result, parameters.join(", "))
    }
}

fn promoted(ty: CType) -> CType {
    if let CType::Scalar(scalar) = ty {
        CType::Scalar(scalar.promoted())
    } else {
        ty
    }
}

impl Writer<'_, '_> {
    fn parameter_type(&mut self) -> CType {
        let scalar = self.scalar_type();
        match self.dice.weighted(odds::PASSINGS) {
            Passing::Scalar => CType::Scalar(scalar),
            Passing::Record => self.record_type().unwrap_or(CType::Scalar(scalar)),
            Passing::Pointer => CType::Pointer(scalar),
        }
    }

    fn signature(&mut self, takes_depth: bool) -> Signature {
        if self.dice.chance(odds::SHARED_SIGNATURE)
            && let Some(earlier) = self.dice.pick_any(&self.functions)
        {
            return Signature {
                takes_depth,
                ..earlier.signature
            };
        }
        let record = self
            .record_type()
            .filter(|_| self.dice.chance(odds::RECORD_RESULT));
        let result = record.unwrap_or_else(|| CType::Scalar(self.scalar_type()));
        let counts = if self.dice.chance(odds::HAS_MANY_PARAMETERS) {
            odds::MANY_PARAMETERS
        } else {
            odds::PARAMETERS
        };
        let mut named: Vec<CType> = (0..self.dice.within(counts))
            .map(|_| self.parameter_type())
            .collect();
        let mut unnamed = Vec::new();
        if self.uses(Feature::Variadics, odds::VARIADIC) {
            // `va_start` needs a last parameter that promotion leaves alone.
            unnamed = named.split_off(self.dice.below(named.len()));
            named.push(CType::Scalar(I32));
        }
        Signature {
            result,
            takes_depth,
            named,
            unnamed,
        }
    }

    pub fn define_function(&mut self) {
        let kind = self.dice.weighted(odds::FUNCTION_KINDS);
        let repeats = if kind == FunctionKind::Recursive {
            odds::RECURSION_DEPTH + 1
        } else {
            1
        };
        self.state = FunctionState {
            kind,
            repeats,
            constant_leaves: odds::CONSTANT_LEAF,
            ..FunctionState::default()
        };
        self.state.favourite = Some(self.scalar_type());
        let name = self.name("f");
        let mut signature = self.signature(kind == FunctionKind::Recursive);
        let last = self
            .functions
            .last()
            .filter(|_| kind == FunctionKind::Forwarder);
        signature.result = last.map_or(signature.result, |last| last.signature.result);
        self.state.result = Some(signature.result);
        let storage = self.storage(odds::FUNCTION_STORAGE);
        self.line("");
        self.braces(
            &format!("{storage}{}", signature.declare(&name)),
            "",
            |writer| writer.body(&name, &signature),
        );
        self.functions.push(DefinedFunction {
            name,
            signature,
            cost: self.state.cost,
        });
    }

    fn body(&mut self, name: &str, signature: &Signature) {
        let kind = self.state.kind;
        let outer = self.lvalues.len();
        self.receive(signature);
        match kind {
            FunctionKind::Helper => {
                (0..self.dice.within(odds::EARLY_RETURNS)).for_each(|_| self.early_return())
            }
            FunctionKind::Forwarder => self.statement(),
            _ => {
                self.work(name, signature);
                self.observe_from(outer);
            }
        }
        let result = match self
            .functions
            .last()
            .cloned()
            .filter(|_| kind == FunctionKind::Forwarder)
        {
            Some(callee) => {
                self.state.cost += callee.cost;
                self.call_text(&callee.name, &callee.signature, "1")
            }
            None => self.value(signature.result),
        };
        self.line(format!("return {result};"));
        self.lvalues.truncate(outer);
    }

    fn work(&mut self, name: &str, signature: &Signature) {
        let kind = self.state.kind;
        for _ in 0..self.dice.within(if kind == FunctionKind::HighPressure {
            odds::HIGH_PRESSURE_LOCALS
        } else {
            odds::LOCALS
        }) {
            self.declare_scalar();
        }
        let count = self.dice.within(odds::BODY_STATEMENTS);
        let special = self.dice.below(count);
        for index in 0..count {
            match kind {
                FunctionKind::Recursive if index == special => {
                    self.braces("if (depth > 0)", "", |writer| {
                        writer.call_through(name, signature, "depth - 1");
                    })
                }
                FunctionKind::HighPressure if index == special => {
                    self.line("printf(\"%lx\\n\", sum);")
                }
                _ => self.statement(),
            }
        }
    }

    /// TinyCC's `__builtin_va_start` needs the type to have its standard name.
    pub fn require_va_list(&mut self) {
        self.require("typedef __builtin_va_list va_list;");
    }

    fn receive(&mut self, signature: &Signature) {
        if signature.takes_depth {
            self.enter_counter("depth");
        }
        for (index, &ty) in signature.named.iter().enumerate() {
            self.bring_into_scope(&format!("x{index}"), ty);
        }
        if !signature.unnamed.is_empty() {
            self.require_va_list();
            self.line("va_list rest;");
            self.line(format!(
                "__builtin_va_start(rest, x{});",
                signature.named.len() - 1
            ));
            for &ty in &signature.unnamed {
                self.declare(ty, &format!("__builtin_va_arg(rest, {})", promoted(ty)));
            }
            self.line("__builtin_va_end(rest);");
        }
    }

    pub fn call_any(&mut self) {
        let is_cheap =
            |function: &&DefinedFunction| function.cost * self.state.repeats <= odds::CALL_COST;
        let cheap: Vec<DefinedFunction> = self.functions.iter().filter(is_cheap).cloned().collect();
        match self.dice.pick_any(&cheap) {
            Some(function) if self.state.may_call() => self.call(&function, &cheap),
            _ => self.observe_expression(),
        }
    }

    /// Calls the function, or through a pointer one of the others that has its type.
    fn call(&mut self, function: &DefinedFunction, others: &[DefinedFunction]) {
        let DefinedFunction {
            name, signature, ..
        } = function;
        let alike: Vec<&DefinedFunction> = others
            .iter()
            .filter(|other| other.signature == *signature)
            .collect();
        let other = self.dice.pick(&alike);
        self.state.cost += self.state.repeats * function.cost.max(other.cost);
        let callee = match self.dice.weighted(odds::CALLEES) {
            Callee::Direct => name.clone(),
            Callee::Chosen => format!("({} ? {name} : {})", self.condition(0), other.name),
            Callee::Table => {
                let table = self.name("t");
                let declaration = signature.declare(&format!("(*const {table}[])"));
                self.line(format!(
                    "static {declaration} = {{{name}, {}}};",
                    other.name
                ));
                format!("{table}[{}]", self.condition(0))
            }
        };
        let depth = self.dice.within(1..=odds::RECURSION_DEPTH);
        self.call_through(&callee, signature, &depth.to_string());
    }

    fn call_through(&mut self, callee: &str, signature: &Signature, depth: &str) {
        let call = self.call_text(callee, signature, depth);
        self.declare(signature.result, &call);
    }

    fn call_text(&mut self, callee: &str, signature: &Signature, depth: &str) -> String {
        let mut arguments = Vec::from_iter(signature.takes_depth.then(|| depth.to_string()));
        arguments.extend(signature.named.iter().map(|&ty| self.value(ty)));
        // Nothing converts these to the types that the callee reads.
        arguments.extend(signature.unnamed.iter().map(|&ty| match ty {
            CType::Scalar(scalar) => self.operand(scalar),
            _ => self.value(ty),
        }));
        format!("{callee}({})", arguments.join(", "))
    }

    pub fn define_main(&mut self, kernel: Option<Kernel>) {
        self.state = FunctionState {
            repeats: 1,
            constant_leaves: odds::CONSTANT_LEAF_IN_MAIN,
            ..FunctionState::default()
        };
        self.line("");
        self.braces("int main(void)", "", |writer| {
            let functions = writer.functions.clone();
            for function in &functions {
                writer.braces("", "", |writer| {
                    for _ in 0..writer.dice.within(odds::CALLS_FROM_MAIN) {
                        writer.call(function, &functions);
                    }
                });
            }
            if let Some(kernel) = &kernel {
                writer.call_kernel(kernel);
            }
            if writer.dice.chance(odds::SKELETON_IN_MAIN) {
                writer.skeleton();
            }
            writer.observe_from(0);
            writer.line("printf(\"%lx\\n\", sum);");
            writer.line("return 0;");
        });
    }
}
