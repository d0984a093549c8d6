//! Gives each thing that the program defines a short name of its own. The edits then need know
//! nothing of scopes.

use super::Program;
use super::syntax::{declared, functions};
use super::walk::{Node, Visitor, Walk};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_front::ast::{
    Designator, Expr, ExprKind, Ident, Label, LabelKind, Parameters, Stmt, StmtKind, Storage,
    TypeSpecifier,
};
use vouch_front::{Name, Names};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Variable,
    Function,
    Tag,
    Field,
    Label,
}

struct Renamer<'a> {
    names: &'a mut Names,
    /// `main`, and what is defined elsewhere.
    fixed: FxHashSet<Name>,
    scopes: Vec<FxHashMap<Name, Name>>,
    /// The scope of the first list of parameters in the function being defined, which its body
    /// opens again.
    parameters: Option<FxHashMap<Name, Name>>,
    in_function_head: bool,
    /// Tags, fields and labels are renamed alike wherever they stand.
    unscoped: FxHashMap<(NameKind, Name), Name>,
    counts: FxHashMap<NameKind, usize>,
}

pub fn rename(program: &mut Program) {
    let Program { unit, names, .. } = program;
    let mut fixed = FxHashSet::default();
    unit.each_declared(|specifiers, it| {
        let is_function =
            it.declarator.parameters().is_some() && specifiers.storage != Some(Storage::Typedef);
        fixed.extend(
            declared(&it.declarator)
                .filter(|_| is_function || specifiers.storage == Some(Storage::Extern)),
        );
    });
    for function in functions(unit) {
        if let Some(name) = declared(&function.declarator) {
            fixed.remove(&name);
        }
    }
    fixed.insert(names.intern(b"main"));
    let scopes = vec![FxHashMap::default()];
    let unscoped = FxHashMap::default();
    let counts = FxHashMap::default();
    unit.walk(&mut Renamer {
        names,
        fixed,
        scopes,
        parameters: None,
        in_function_head: false,
        unscoped,
        counts,
    });
}

fn has_expressions(tree: &mut impl Walk) -> bool {
    let mut found = false;
    tree.each_expr(|_| found = true);
    found
}

impl Renamer<'_> {
    fn fresh(&mut self, kind: NameKind) -> Name {
        const LETTERS: &[u8] = b"abcdeghijkmnpqrstuvwxyz";
        loop {
            let count = self.counts.entry(kind).or_default();
            let letter = LETTERS[*count % LETTERS.len()] as char;
            let round = *count / LETTERS.len();
            *count += 1;
            let text = match kind {
                NameKind::Variable if round == 0 => letter.to_string(),
                NameKind::Variable => format!("{letter}_{round}"),
                NameKind::Function => format!("f{count}"),
                NameKind::Tag => format!("S{count}"),
                NameKind::Field => format!("m{count}"),
                NameKind::Label => format!("L{count}"),
            };
            let name = self.names.intern(text.as_bytes());
            if !self.fixed.contains(&name) {
                return name;
            }
        }
    }

    fn declare(&mut self, ident: &mut Ident, kind: NameKind) {
        let innermost = self.scopes.len() - 1;
        ident.name = match self.scopes[innermost].get(&ident.name) {
            Some(&known) => known,
            None if self.fixed.contains(&ident.name) => ident.name,
            None => {
                let fresh = self.fresh(kind);
                self.scopes[innermost].insert(ident.name, fresh);
                fresh
            }
        };
    }

    fn refer(&self, name: &mut Name) {
        *name = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.get(name).copied())
            .unwrap_or(*name);
    }

    fn everywhere(&mut self, ident: &mut Ident, kind: NameKind) {
        let key = (kind, ident.name);
        ident.name = self
            .unscoped
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.fresh(kind));
        self.unscoped.insert(key, ident.name);
    }

    fn type_specifier(&mut self, ty: &mut TypeSpecifier) {
        let tag = match ty {
            TypeSpecifier::Typedef(ident) => return self.refer(&mut ident.name),
            TypeSpecifier::Record(record) => &mut record.tag,
            TypeSpecifier::Enum(list) => &mut list.tag,
            _ => return,
        };
        if let Some(tag) = tag {
            self.everywhere(tag, NameKind::Tag);
        }
    }
}

impl Visitor for Renamer<'_> {
    fn enter(&mut self, node: Node) {
        match node {
            Node::Function(function) => {
                self.in_function_head = function.declarator.parameters().is_some()
            }
            Node::Block(_) => {
                self.in_function_head = false;
                self.scopes.push(self.parameters.take().unwrap_or_default());
            }
            Node::Parameters(_)
            | Node::Stmt(Stmt {
                kind: StmtKind::For(_),
                ..
            }) => self.scopes.push(FxHashMap::default()),
            Node::Declarator(declarator) => {
                let kind = if declarator.parameters().is_some() {
                    NameKind::Function
                } else {
                    NameKind::Variable
                };
                if let Some(name) = &mut declarator.name {
                    self.declare(name, kind);
                }
            }
            Node::Specifiers(specifiers) => specifiers
                .types
                .iter_mut()
                .for_each(|ty| self.type_specifier(ty)),
            Node::Field(field) => field
                .declarator
                .name
                .iter_mut()
                .for_each(|name| self.everywhere(name, NameKind::Field)),
            Node::Designator(Designator::Field(field))
            | Node::Expr(Expr {
                kind: ExprKind::Member { field, .. },
                ..
            }) => {
                self.everywhere(field, NameKind::Field);
            }
            Node::Label(Label {
                kind: LabelKind::Named(label, _),
                ..
            })
            | Node::Stmt(Stmt {
                kind: StmtKind::Goto(label),
                ..
            })
            | Node::Expr(Expr {
                kind: ExprKind::LabelAddress(label),
                ..
            }) => self.everywhere(label, NameKind::Label),
            Node::Expr(Expr {
                kind: ExprKind::Ident(name),
                ..
            }) => self.refer(name),
            _ => {}
        }
    }

    fn leave(&mut self, node: Node) {
        match node {
            Node::Enumerator(enumerator) => self.declare(&mut enumerator.name, NameKind::Variable),
            Node::Block(_)
            | Node::Stmt(Stmt {
                kind: StmtKind::For(_),
                ..
            }) => _ = self.scopes.pop(),
            Node::Parameters(list) => {
                let scope = self.scopes.pop();
                // A prototype needs no names, unless one of them sizes an array.
                if let Parameters::Prototype { parameters, .. } = list
                    && !self.in_function_head
                    && !has_expressions(parameters)
                {
                    for parameter in parameters.iter_mut() {
                        parameter.declarator.name = None;
                    }
                }
                if self.in_function_head && self.scopes.len() == 1 && self.parameters.is_none() {
                    self.parameters = scope;
                }
            }
            _ => {}
        }
    }
}
