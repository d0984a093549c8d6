//! Which lines before a pass each line after it came from, as the function's trail has it.

use crate::listing::{Row, Subject};
use std::collections::{BTreeSet, HashMap, HashSet};
use vouch_ir::{InstId, Origin, Var};

/// For each new row, the old ones. `origins` are those that the pass recorded.
pub fn parents(old: &[Row], new: &[Row], origins: &[Origin]) -> Vec<Vec<usize>> {
    let old_rows: HashMap<&Subject, usize> = old.iter().map(|row| &row.subject).zip(0..).collect();
    let made_from = made_from(new, origins);
    let definitions = sole_definitions(old);
    let parents_of = |row: &Row| {
        let mut parents = BTreeSet::new();
        let mut seen = HashSet::new();
        let mut pending = vec![row.subject.clone()];
        // An instruction may come from another that the same pass made and then replaced.
        while let Some(subject) = pending.pop() {
            parents.extend(old_rows.get(&subject));
            if let Subject::Inst(id) = subject
                && seen.insert(id)
            {
                let origins = made_from.get(&id).into_iter().flatten();
                pending.extend(origins.map(|&origin| Subject::Inst(origin)));
            }
        }
        if parents.is_empty() {
            parents.extend(row.defined.first().and_then(|var| *definitions.get(var)?));
        }
        parents.into_iter().collect()
    };
    new.iter().map(parents_of).collect()
}

/// The origins of the new rows' instructions, and of those that are origins themselves.
fn made_from(new: &[Row], origins: &[Origin]) -> HashMap<InstId, Vec<InstId>> {
    let shown = new.iter().filter_map(Row::inst);
    let wanted: BTreeSet<InstId> = shown.chain(origins.iter().map(|it| it.of)).collect();
    let mut made_from: HashMap<InstId, Vec<InstId>> = HashMap::new();
    for origin in origins {
        for &heir in wanted.range(origin.heirs.clone()) {
            made_from.entry(heir).or_default().push(origin.of);
        }
    }
    made_from
}

/// The row that defines each virtual variable, or `None` if several do.
fn sole_definitions(rows: &[Row]) -> HashMap<Var, Option<usize>> {
    let mut definitions = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        for &var in &row.defined {
            let instruction = row.inst().map(|_| index);
            definitions
                .entry(var)
                .and_modify(|only| *only = None)
                .or_insert(instruction);
        }
    }
    definitions
}
