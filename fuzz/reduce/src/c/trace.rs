//! Learns which statements run, and which expressions always have the same value, by interpreting a
//! copy of the program that reports them. These are only hints: each edit that they suggest is
//! tested like any other.

use super::Program;
use super::syntax::{evaluate, expr, functions, ident, is_literal, is_void, number};
use super::walk::{Node, Visitor, Walk, values};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_driver::{Settings, Source, catch_panic};
use vouch_front::ast::{BinaryOp, Block, BlockItem, Expr, ExprKind, StmtKind, Storage, UnaryOp};
use vouch_front::{Names, Span};

/// The type is 1 to 4 for what promotes to `int`, `unsigned`, `long` and `unsigned long`, and 0 for
/// any other.
const PRELUDE: &str = "\
void __vouch_note(int, int, long);
#define __vouch_value(id, ...) ({ __auto_type __value = (0, __VA_ARGS__); \
    enum { __type = _Generic(__value, _Bool: 1, char: 1, signed char: 1, unsigned char: 1, short: 1, unsigned short: 1, \
        int: 1, unsigned: 2, long: 3, long long: 3, unsigned long: 4, unsigned long long: 4, default: 0) }; \
    __vouch_note(id, __type, __builtin_choose_expr(__type, __value, 0)); __value; })
";

/// Prints a line for the first value of each site, and another if it ever has a second.
const RECORDER: &str = r#"
int printf(const char *, ...);
static char lines[SITES];
static long first[SITES];
void __vouch_note(int id, int type, long value) {
    if (lines[id] == 0 || (lines[id] == 1 && first[id] != value)) {
        lines[id]++;
        first[id] = value;
        printf("\n__vouch %d %d %ld\n", id, type, value);
    }
}
"#;

/// The spans are those of the program as it was last parsed.
#[derive(Default)]
pub struct Trace {
    pub never_run: FxHashSet<Span>,
    /// As C spells them.
    pub constants: FxHashMap<Span, String>,
}

enum TracePoint {
    Statement(Span),
    Value(Span),
}

impl Trace {
    /// Of a program that takes `steps` to run. It is empty if the copy does not compile or end.
    pub fn of(program: &Program, settings: &Settings, steps: u64) -> Trace {
        let mut copy = program.clone();
        let mut instrumenter = Instrumenter {
            names: &mut copy.names,
            sites: Vec::new(),
            constant_depth: 0,
        };
        for function in functions(&mut copy.unit) {
            function.body.walk(&mut instrumenter);
        }
        let sites = instrumenter.sites;
        let texts = [
            [PRELUDE.as_bytes(), &copy.print()].concat(),
            RECORDER
                .replace("SITES", &(sites.len() + 1).to_string())
                .into(),
        ];
        run(texts, settings, steps)
            .map_or_else(Trace::default, |output| Trace::read(&output, &sites))
    }

    fn read(output: &str, sites: &[TracePoint]) -> Trace {
        let mut notes = vec![Vec::new(); sites.len()];
        for line in output
            .lines()
            .filter_map(|line| line.strip_prefix("__vouch "))
        {
            if let [id, ty, value] = line
                .split(' ')
                .flat_map(str::parse::<i64>)
                .collect::<Vec<_>>()[..]
                && let Some(notes) = notes.get_mut(id as usize)
            {
                notes.push((ty, value));
            }
        }
        let mut trace = Trace::default();
        for (site, notes) in sites.iter().zip(notes) {
            match (site, &notes[..]) {
                (&TracePoint::Statement(span), []) => _ = trace.never_run.insert(span),
                (&TracePoint::Value(span), &[(ty, value)]) => trace
                    .constants
                    .extend(spell(ty, value).map(|text| (span, text))),
                _ => {}
            }
        }
        trace
    }
}

fn spell(ty: i64, value: i64) -> Option<String> {
    match ty {
        1 => Some(value.to_string()),
        2 => Some(format!("{value}U")),
        3 if value != i64::MIN => Some(format!("{value}L")),
        4 => Some(format!("{}UL", value as u64)),
        _ => None,
    }
}

fn run(texts: [Vec<u8>; 2], settings: &Settings, steps: u64) -> Option<String> {
    let translate = |bytes| {
        Source {
            path: "trace.c".into(),
            bytes,
            is_ir: false,
        }
        .translate_verified(settings)
        .ok()
    };
    let [program, recorder] = texts.map(translate);
    let modules = [&program?.result, &recorder?.result];
    let max_steps = steps
        .saturating_mul(60)
        .saturating_add(5_000_000)
        .min(200_000_000);
    let options = vouch_interp::Options {
        max_steps,
        track_uninitialised: false,
        ..Default::default()
    };
    let execution = catch_panic(vouch_diff::INTERPRETER, "a trace", || {
        vouch_interp::run(&modules, &options)
    })
    .ok()?;
    vouch_diff::termination_of(&execution.outcome)
        .map(|_| String::from_utf8_lossy(&execution.stdout).into())
}

struct Instrumenter<'a> {
    names: &'a mut Names,
    sites: Vec<TracePoint>,
    /// How many of the nodes above need their expressions to stay constant.
    constant_depth: usize,
}

impl Instrumenter<'_> {
    fn needs_constants(&self, node: &Node) -> bool {
        match node {
            Node::Specifiers(_)
            | Node::Declarator(_)
            | Node::Label(_)
            | Node::Designator(_)
            | Node::Attribute(_) => true,
            Node::Declaration(declaration) => {
                declaration.specifiers.storage == Some(Storage::Static)
            }
            Node::Stmt(stmt) => matches!(stmt.kind, StmtKind::Asm(_)),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Call(callee, _) => {
                    ident(callee).is_some_and(|name| self.names.text(name).starts_with("__"))
                }
                kind => matches!(kind, ExprKind::Choose { .. }),
            },
            _ => false,
        }
    }

    fn call(&mut self, callee: &str, site: TracePoint, rest: Vec<Expr>) -> Expr {
        let id = number(self.names, &self.sites.len().to_string());
        self.sites.push(site);
        let callee = expr(ExprKind::Ident(self.names.intern(callee.as_bytes())));
        expr(ExprKind::Call(
            Box::new(callee),
            [id].into_iter().chain(rest).collect(),
        ))
    }

    fn mark_statements(&mut self, block: &mut Block) {
        for item in std::mem::take(&mut block.items) {
            // A jump to a label would pass the mark by.
            if let BlockItem::Statement(stmt) = &item
                && !matches!(stmt.kind, StmtKind::Labeled { .. })
            {
                let zeros = vec![number(self.names, "0"); 2];
                block.items.push(evaluate(self.call(
                    "__vouch_note",
                    TracePoint::Statement(stmt.span),
                    zeros,
                )));
            }
            block.items.push(item);
        }
    }

    fn mark_values(&mut self, node: Node) {
        let allows_void = match &node {
            Node::Expr(parent) => match &parent.kind {
                ExprKind::Cast(ty, _) => is_void(&ty.specifiers),
                kind => matches!(
                    kind,
                    ExprKind::Binary(BinaryOp::Comma, ..) | ExprKind::Conditional { .. }
                ),
            },
            _ => false,
        };
        for value in values(node) {
            let is_wanted = match &value.kind {
                ExprKind::Cast(ty, _) => {
                    !is_void(&ty.specifiers) && ty.declarator.derivations.is_empty()
                }
                ExprKind::Call(..)
                | ExprKind::Conditional { .. }
                | ExprKind::Binary(BinaryOp::Comma, ..) => !allows_void,
                ExprKind::Unary(UnaryOp::Address, _)
                | ExprKind::CompoundLiteral(..)
                | ExprKind::Statements(_) => false,
                _ => !is_literal(value),
            };
            if is_wanted {
                let inner = std::mem::replace(value, number(self.names, "0"));
                *value = self.call("__vouch_value", TracePoint::Value(inner.span), vec![inner]);
            }
        }
    }
}

impl Visitor for Instrumenter<'_> {
    fn enter(&mut self, node: Node) {
        self.constant_depth += usize::from(self.needs_constants(&node));
    }

    fn leave(&mut self, node: Node) {
        match node {
            _ if self.needs_constants(&node) => self.constant_depth -= 1,
            _ if self.constant_depth > 0 => {}
            Node::Block(block) => self.mark_statements(block),
            node => self.mark_values(node),
        }
    }
}
