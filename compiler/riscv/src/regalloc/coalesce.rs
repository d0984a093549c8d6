//! Joins the two ends of each move into one web where they are never live together, the most frequent move first.
//! A web that turns out too long for one register is split again, at better places.

use super::position::{self, Positions, STEP, Span, Spans};
use super::{Hint, Webs};
use vouch_ir::Var;

/// Up to this many spans are inserted one by one; more are merged.
const MAX_INSERTED: usize = 8;

pub fn run(webs: &mut Webs, positions: &Positions) {
    let mut moves = Vec::new();
    for (var, web) in webs.webs.iter().filter(|(_, web)| !web.spans.is_empty()) {
        for mention in web.mentions.iter().filter(|mention| mention.defines) {
            if let Hint::Partner(source) = mention.hint
                && webs[source].original.is_none()
            {
                moves.push((mention.weight, var, source));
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
        webs[name].mentions.retain(|mention| {
            let is_phi = mention.pos % STEP == STEP - 1 || positions.is_label(mention.pos);
            !(is_phi && matches!(mention.hint, Hint::Partner(other) if names[other] == name))
        });
        webs[name].mentions.sort_by_key(|mention| mention.pos);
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
    let size = |var: Var| webs[var].spans.len() + webs[var].mentions.len();
    let (large, small) = if size(a) >= size(b) { (a, b) } else { (b, a) };
    if webs[small]
        .spans
        .iter()
        .any(|&span| position::clipped(&webs[large].spans, span).next().is_some())
    {
        return;
    }
    let absorbed = std::mem::take(&mut webs.webs[small]);
    webs.names[small] = large;
    webs.webs[large].mentions.extend(absorbed.mentions);
    insert(&mut webs.webs[large].spans, &absorbed.spans);
}

fn insert(spans: &mut Spans, more: &[Span]) {
    if more.len() > MAX_INSERTED {
        spans.extend_from_slice(more);
        return spans.sort();
    }
    for &span in more {
        spans.insert(
            spans.partition_point(|other| other.start < span.start),
            span,
        );
    }
}
