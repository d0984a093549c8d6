//! The cells of one version: dense while a block runs, and a sorted list between blocks.

use crate::model::Cell;
use crate::term::Term;

/// In order of cell.
pub type Snapshot = Vec<(Cell, Term)>;

#[derive(Default)]
pub struct Cells {
    values: Vec<Option<Term>>,
    /// Every cell that has a value, perhaps twice, and perhaps some that have lost theirs.
    touched: Vec<Cell>,
}

impl Cells {
    pub fn get(&self, cell: Cell) -> Option<Term> {
        self.values.get(cell.index()).copied().flatten()
    }

    /// Returns what the cell held.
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
        for &(cell, term) in snapshot {
            self.set(cell, term);
        }
    }

    /// Those of the cells that have values.
    pub fn select(
        &self,
        cells: impl IntoIterator<Item = Cell>,
    ) -> impl Iterator<Item = (Cell, Term)> {
        cells
            .into_iter()
            .filter_map(|cell| Some((cell, self.get(cell)?)))
    }

    pub fn all(&self) -> Snapshot {
        let mut cells = self.touched.clone();
        cells.sort_unstable();
        cells.dedup();
        self.select(cells).collect()
    }
}
