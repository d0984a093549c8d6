//! Gives each thing that the program defines a short name of its own. The edits then need know nothing of scopes.

use super::Program;
use super::syntax::*;
use super::walk::{Node, Visitor, Walk};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_front::ast::*;
use vouch_front::{Name, Names};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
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
    /// The scope of the first list of parameters in the function being defined, which its body opens again.
    parameters: Option<FxHashMap<Name, Name>>,
    in_function_head: bool,
    /// Tags, fields and labels are renamed alike wherever they stand.
    unscoped: FxHashMap<(Class, Name), Name>,
    counts: FxHashMap<Class, usize>,
}

pub fn rename(Program { unit, names, .. }: &mut Program) {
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
        declared(&function.declarator)
            .iter()
            .for_each(|name| _ = fixed.remove(name));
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
    fn fresh(&mut self, class: Class) -> Name {
        const LETTERS: &[u8] = b"abcdeghijkmnpqrstuvwxyz";
        loop {
            let count = self.counts.entry(class).or_default();
            let letter = LETTERS[*count % LETTERS.len()] as char;
            let round = *count / LETTERS.len();
            *count += 1;
            let text = match class {
                Class::Variable if round == 0 => letter.to_string(),
                Class::Variable => format!("{letter}_{round}"),
                Class::Function => format!("f{count}"),
                Class::Tag => format!("S{count}"),
                Class::Field => format!("m{count}"),
                Class::Label => format!("L{count}"),
            };
            let name = self.names.intern(text.as_bytes());
            if !self.fixed.contains(&name) {
                return name;
            }
        }
    }

    fn declare(&mut self, ident: &mut Ident, class: Class) {
        let innermost = self.scopes.len() - 1;
        ident.name = match self.scopes[innermost].get(&ident.name) {
            Some(&known) => known,
            None if self.fixed.contains(&ident.name) => ident.name,
            None => {
                let fresh = self.fresh(class);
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

    fn everywhere(&mut self, ident: &mut Ident, class: Class) {
        let key = (class, ident.name);
        ident.name = self
            .unscoped
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.fresh(class));
        self.unscoped.insert(key, ident.name);
    }

    fn type_specifier(&mut self, ty: &mut TypeSpecifier) {
        match ty {
            TypeSpecifier::Typedef(ident) => self.refer(&mut ident.name),
            TypeSpecifier::Record(record) => record
                .tag
                .iter_mut()
                .for_each(|tag| self.everywhere(tag, Class::Tag)),
            TypeSpecifier::Enum(list) => list
                .tag
                .iter_mut()
                .for_each(|tag| self.everywhere(tag, Class::Tag)),
            _ => {}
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
                let class = if declarator.parameters().is_some() {
                    Class::Function
                } else {
                    Class::Variable
                };
                declarator
                    .name
                    .iter_mut()
                    .for_each(|name| self.declare(name, class));
            }
            Node::Specifiers(specifiers) => specifiers
                .types
                .iter_mut()
                .for_each(|ty| self.type_specifier(ty)),
            Node::Field(field) => field
                .declarator
                .name
                .iter_mut()
                .for_each(|name| self.everywhere(name, Class::Field)),
            Node::Designator(Designator::Field(field))
            | Node::Expr(Expr {
                kind: ExprKind::Member { field, .. },
                ..
            }) => {
                self.everywhere(field, Class::Field);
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
            }) => self.everywhere(label, Class::Label),
            Node::Expr(Expr {
                kind: ExprKind::Ident(name),
                ..
            }) => self.refer(name),
            _ => {}
        }
    }

    fn leave(&mut self, node: Node) {
        match node {
            Node::Enumerator(enumerator) => self.declare(&mut enumerator.name, Class::Variable),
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
                    parameters
                        .iter_mut()
                        .for_each(|parameter| parameter.declarator.name = None);
                }
                if self.in_function_head && self.scopes.len() == 1 && self.parameters.is_none() {
                    self.parameters = scope;
                }
            }
            _ => {}
        }
    }
}
