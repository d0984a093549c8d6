//! The cells of one version: dense while a block runs, and a sorted list between blocks.

use crate::model::Cell;
use crate::term::Term;
use std::rc::Rc;

/// In order of cell. An edge and the invariant that it leads to mostly share one.
pub type Snapshot = Rc<[(Cell, Term)]>;

#[derive(Default)]
pub struct Cells {
    values: Vec<Option<Term>>,
    /// Every cell that has a value, perhaps twice, and perhaps some that have lost theirs.
    touched: Vec<Cell>,
    /// Where a snapshot is gathered.
    scratch: Vec<(Cell, Term)>,
}

impl Cells {
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<Term> {
        self.values.get(cell.index()).copied().flatten()
    }

    /// Returns what the cell held.
    #[inline]
    pub fn set(&mut self, cell: Cell, term: Term) -> Option<Term> {
        if self.values.len() <= cell.index() {
            self.values.resize(2 * cell.index() + 1, None);
        }
        let previous = self.values[cell.index()].replace(term);
        if previous.is_none() {
            self.touched.push(cell);
        }
        previous
    }

    pub fn remove(&mut self, cell: Cell) {
        if let Some(value) = self.values.get_mut(cell.index()) {
            *value = None;
        }
    }

    pub fn load(&mut self, snapshot: &Snapshot) {
        for cell in self.touched.drain(..) {
            self.values[cell.index()] = None;
        }
        for &(cell, term) in snapshot.iter() {
            self.set(cell, term);
        }
    }

    /// Those of the cells that have values. Each list is in order, and follows the one before.
    pub fn select(&mut self, lists: [&[Cell]; 3]) -> Snapshot {
        self.scratch.clear();
        for list in lists {
            for &cell in list {
                if let Some(term) = self.get(cell) {
                    self.scratch.push((cell, term));
                }
            }
        }
        self.scratch[..].into()
    }

    pub fn all(&mut self) -> Snapshot {
        let mut cells = std::mem::take(&mut self.touched);
        cells.sort();
        cells.dedup();
        let snapshot = self.select([&cells, &[], &[]]);
        self.touched = cells;
        snapshot
    }
}
