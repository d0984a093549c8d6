//! Aggressive coalescing: joins the two ends of each move into one web if they are never live
//! together, the most frequent move first.
//!
//! It does not ask whether the result can still be coloured. A web that turns out too long for one
//! register is split again later, at better places than the moves were.

use super::position::{self, Positions, STEP, Segment, Segments};
use super::{Hint, Webs};
use vouch_ir::Var;

/// Up to this many segments are inserted one by one; more are merged.
const MAX_INSERTED: usize = 8;

pub fn run(webs: &mut Webs, positions: &Positions) {
    let mut moves = Vec::new();
    for (var, web) in webs.webs.iter().filter(|(_, web)| !web.segments.is_empty()) {
        for occurrence in web
            .occurrences
            .iter()
            .filter(|occurrence| occurrence.defines)
        {
            if let Hint::Partner(source) = occurrence.hint
                && webs[source].remat.is_none()
            {
                moves.push((occurrence.weight, var, source));
            }
        }
    }
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    for &(_, a, b) in &moves {
        let a = find(webs, a);
        let b = find(webs, b);
        if a != b {
            join(webs, a, b);
        }
    }
    for &(_, a, b) in &moves {
        webs.names[a] = find(webs, a);
        webs.names[b] = find(webs, b);
    }
    let mut changed: Vec<Var> = moves.iter().map(|&(_, var, _)| webs.name(var)).collect();
    changed.sort_unstable();
    changed.dedup();
    for name in changed {
        // A phi within a web is no longer a move.
        let Webs { webs, names } = webs;
        webs[name].occurrences.retain(|occurrence| {
            let is_phi = occurrence.pos % STEP == STEP - 1 || positions.is_label(occurrence.pos);
            !(is_phi && matches!(occurrence.hint, Hint::Partner(other) if names[other] == name))
        });
        webs[name]
            .occurrences
            .sort_by_key(|occurrence| occurrence.pos);
    }
}

fn find(webs: &mut Webs, mut var: Var) -> Var {
    while webs.names[var] != var {
        webs.names[var] = webs.names[webs.names[var]];
        var = webs.names[var];
    }
    var
}

fn join(webs: &mut Webs, a: Var, b: Var) {
    let size = |var: Var| webs[var].segments.len() + webs[var].occurrences.len();
    let (large, small) = if size(a) >= size(b) { (a, b) } else { (b, a) };
    if webs[small].segments.iter().any(|&segment| {
        position::clipped(&webs[large].segments, segment)
            .next()
            .is_some()
    }) {
        return;
    }
    let absorbed = std::mem::take(&mut webs.webs[small]);
    webs.names[small] = large;
    webs.webs[large].occurrences.extend(absorbed.occurrences);
    insert(&mut webs.webs[large].segments, &absorbed.segments);
}

fn insert(segments: &mut Segments, more: &[Segment]) {
    if more.len() > MAX_INSERTED {
        segments.extend_from_slice(more);
        return segments.sort();
    }
    for &segment in more {
        segments.insert(
            segments.partition_point(|other| other.start < segment.start),
            segment,
        );
    }
}
