//! Scopes (C17 6.2.1): one table by name for each name space, and a log that undoes a scope's
//! bindings.

use crate::Name;
use crate::tree::{GlobalId, LocalId};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Binding {
    Local(LocalId),
    Global(GlobalId),
    Typedef(Ty),
    /// The bits of an enumeration constant, and its type.
    Constant(i64, Ty),
    /// Only in the name space of tags.
    Tag(Ty),
    /// Its declaration was wrong or missing, and that has been reported.
    Invalid,
}

impl Binding {
    fn as_tag(self) -> Option<Ty> {
        match self {
            Binding::Tag(ty) => Some(ty),
            _ => None,
        }
    }
}

/// A binding, and the depth of the scope that made it.
type Entry = Option<(Binding, u32)>;

pub struct Scopes {
    /// Two entries for each name: the ordinary one, then the tag.
    table: Vec<Entry>,
    shadowed: Vec<(usize, Entry)>,
    starts: Vec<usize>,
}

/// The bindings of a closed scope.
#[derive(Default)]
pub struct Saved(Vec<(usize, Binding)>);

impl Scopes {
    /// Builtin names lie outside the file's scope.
    const FILE_DEPTH: usize = 1;

    pub fn new(names: usize) -> Scopes {
        Scopes {
            table: vec![None; 2 * names],
            shadowed: Vec::new(),
            starts: Vec::new(),
        }
    }

    pub fn depth(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn at_file_scope(&self) -> bool {
        self.starts.len() == Self::FILE_DEPTH
    }

    pub fn push(&mut self) {
        self.starts.push(self.shadowed.len());
    }

    pub fn pop(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (index, entry) in self.shadowed.drain(start..).rev() {
            self.table[index] = entry;
        }
    }

    /// The bindings of the innermost scope, each with its index in the table.
    pub fn innermost(&self) -> impl Iterator<Item = (usize, Binding)> {
        let made = &self.shadowed[self.starts.last().copied().unwrap_or(0)..];
        made.iter()
            .filter_map(|&(index, _)| Some((index, self.table[index]?.0)))
    }

    /// The innermost scope, for [`Scopes::restore`].
    pub fn save(&self) -> Saved {
        Saved(self.innermost().collect())
    }

    pub fn restore(&mut self, saved: Saved) {
        saved
            .0
            .into_iter()
            .for_each(|(index, binding)| self.set(index, binding));
    }

    fn set(&mut self, index: usize, binding: Binding) {
        let entry = (binding, self.depth());
        self.shadowed
            .push((index, self.table[index].replace(entry)));
    }

    fn get(&self, index: usize) -> Option<Binding> {
        self.table[index].map(|(binding, _)| binding)
    }

    /// As [`Self::get`], but only if the innermost scope made the binding.
    fn get_here(&self, index: usize) -> Option<Binding> {
        let (binding, depth) = self.table[index]?;
        (depth == self.depth()).then_some(binding)
    }

    pub fn bind(&mut self, name: Name, binding: Binding) {
        self.set(
            2 * name.index() + usize::from(matches!(binding, Binding::Tag(_))),
            binding,
        );
    }

    pub fn find(&self, name: Name) -> Option<Binding> {
        self.get(2 * name.index())
    }

    pub fn find_here(&self, name: Name) -> Option<Binding> {
        self.get_here(2 * name.index())
    }

    pub fn find_tag(&self, name: Name) -> Option<Ty> {
        self.get(2 * name.index() + 1)?.as_tag()
    }

    pub fn find_tag_here(&self, name: Name) -> Option<Ty> {
        self.get_here(2 * name.index() + 1)?.as_tag()
    }
}
