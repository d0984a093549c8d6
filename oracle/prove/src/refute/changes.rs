//! The lines of IR that differ, where they matter: in the blocks that ran, and nearest the source
//! lines at fault.

use super::Paths;
use crate::Pair;
use similar::{Algorithm, ChangeTag, capture_diff_slices};
use std::collections::BTreeSet;
use vouch_ir::text::Printer;
use vouch_ir::{Block, Function, Globals, Loc};
use vouch_kernel::Failure;

/// How many lines of each version are compared, and how many of each that differ are shown.
const COMPARED: usize = 600;
const SHOWN: usize = 12;
/// How many blocks of a failed step are compared.
const STEP_BLOCKS: usize = 4;

#[derive(Clone)]
struct Line {
    text: String,
    loc: Loc,
    is_label: bool,
}

impl Pair<'_> {
    pub(super) fn changes_on_paths(&self, [old, new]: &Paths, suspects: &[Loc]) -> String {
        let ran = |function: &Function, path: &[Block]| {
            path.iter().copied().chain([function.entry()]).collect()
        };
        self.changes([ran(self.old, old), ran(self.new, new)], suspects)
    }

    pub(super) fn changes_near(&self, failure: &Failure) -> String {
        let Some((old, new)) = failure.blocks else {
            return String::new();
        };
        let step = |function: &Function, first: Block| {
            let next = function
                .successors(first)
                .flat_map(|next| [next].into_iter().chain(function.successors(next)));
            let is_at_fault = |block: &Block| {
                function.blocks[*block]
                    .insts
                    .iter()
                    .any(|inst| inst.loc == failure.loc)
            };
            let at_fault = function
                .layout
                .iter()
                .copied()
                .filter(is_at_fault)
                .take(STEP_BLOCKS);
            [first]
                .into_iter()
                .chain(next)
                .take(STEP_BLOCKS)
                .chain(at_fault)
                .collect()
        };
        self.changes([step(self.old, old), step(self.new, new)], &[failure.loc])
    }

    fn changes(&self, [mut olds, mut news]: [BTreeSet<Block>; 2], suspects: &[Loc]) -> String {
        if self.witness.is_some() {
            olds.extend(&news);
            news.extend(&olds);
        }
        let distance = |loc: Loc| {
            let in_file = suspects
                .iter()
                .filter(|suspect| suspect.line != 0 && suspect.file == loc.file);
            in_file
                .map(|suspect| {
                    (
                        suspect.line.abs_diff(loc.line),
                        suspect.column.abs_diff(loc.column),
                    )
                })
                .min()
        };
        let rank = |line: &Line| distance(line.loc).unwrap_or((u32::MAX, 0));
        let [old, new] = [(self.old, &olds), (self.new, &news)].map(|(function, blocks)| {
            let lines = lines(function, self.globals, blocks, self.witness.is_some());
            nearest(0..lines.len(), COMPARED, |index| rank(&lines[index]))
                .iter()
                .map(|&it| lines[it].clone())
                .collect::<Vec<_>>()
        });
        // Two files number their variables and blocks apart, so those numbers count only if nothing
        // else differs.
        let mut rows = diff(
            &old,
            &new,
            if self.witness.is_some() {
                str::to_owned
            } else {
                without_numbers
            },
        );
        if rows.iter().all(|row| row.0 == ChangeTag::Equal) {
            rows = diff(&old, &new, str::to_owned);
        }
        let changed: Vec<usize> = (0..rows.len())
            .filter(|&index| rows[index].0 != ChangeTag::Equal)
            .collect();
        let of_side = |tag| {
            nearest(
                changed
                    .iter()
                    .copied()
                    .filter(|&index| rows[index].0 == tag),
                SHOWN,
                |index| rank(rows[index].1),
            )
        };
        render(
            &rows,
            &(&of_side(ChangeTag::Delete) | &of_side(ChangeTag::Insert)),
            changed.len(),
        )
    }
}

fn nearest<K: Ord>(
    indices: impl Iterator<Item = usize>,
    count: usize,
    rank: impl Fn(usize) -> K,
) -> BTreeSet<usize> {
    let mut indices: Vec<usize> = indices.collect();
    indices.sort_by_cached_key(|&index| rank(index));
    indices.into_iter().take(count).collect()
}

/// A pass keeps the blocks' numbers, so in their order a change of layout is no difference.
fn lines(
    function: &Function,
    globals: &Globals,
    blocks: &BTreeSet<Block>,
    by_number: bool,
) -> Vec<Line> {
    let printer = Printer::new(function, globals);
    let mut order: Vec<Block> = function
        .layout
        .iter()
        .copied()
        .filter(|block| blocks.contains(block))
        .collect();
    if by_number {
        order.sort();
    }
    let frame = function
        .frame
        .iter()
        .flat_map(|_| printer.declarations())
        .filter(|text| text.starts_with("frame"));
    let mut lines: Vec<Line> = frame
        .map(|text| Line {
            text: format!("  {text}"),
            loc: function.loc,
            is_label: false,
        })
        .collect();
    for block in order {
        let insts = &function.blocks[block].insts;
        lines.push(Line {
            text: format!("{}:", printer.labels.block(block)),
            loc: insts[0].loc,
            is_label: true,
        });
        lines.extend(insts.iter().map(|inst| Line {
            text: format!("  {}", printer.inst(inst)),
            loc: inst.loc,
            is_label: false,
        }));
    }
    lines
}

/// Drops the digits that end a name, and keeps those of constants and types.
fn without_numbers(text: &str) -> String {
    let is_numbered =
        |word: &str| word.starts_with(['%', '$']) || word.trim_end_matches(char::is_numeric) == "b";
    let words = text.split([' ', ',', ':', '[', ']', '(', ')']);
    words
        .map(|word| {
            if is_numbered(word) {
                word.trim_end_matches(char::is_numeric)
            } else {
                word
            }
        })
        .collect::<Vec<_>>()
        .join(" ")
}

fn diff<'a>(
    old: &'a [Line],
    new: &'a [Line],
    key: fn(&str) -> String,
) -> Vec<(ChangeTag, &'a Line)> {
    let [olds, news] =
        [old, new].map(|lines| lines.iter().map(|line| key(&line.text)).collect::<Vec<_>>());
    let operations = capture_diff_slices(Algorithm::Patience, &olds, &news);
    let changes = operations
        .iter()
        .flat_map(|operation| operation.iter_changes(&olds[..], &news[..]));
    changes
        .filter_map(|it| {
            Some((
                it.tag(),
                it.old_index()
                    .map(|at| &old[at])
                    .or(it.new_index().map(|at| &new[at]))?,
            ))
        })
        .collect()
}

/// The chosen rows, each under its block's label and with a line of context.
fn render(rows: &[(ChangeTag, &Line)], chosen: &BTreeSet<usize>, changed: usize) -> String {
    let mut shown = chosen.clone();
    for &index in chosen {
        let around = index.saturating_sub(1)..rows.len().min(index + 2);
        shown.extend(around.filter(|&it| rows[it].0 == ChangeTag::Equal && !rows[it].1.is_label));
        shown.extend(rows[..=index].iter().rposition(|row| row.1.is_label));
    }
    let mut text = String::from(if shown.is_empty() {
        ""
    } else {
        "\nthe IR that differs there (- before, + after):"
    });
    for &index in &shown {
        let (tag, line) = rows[index];
        if index > 0 && !line.is_label && !shown.contains(&(index - 1)) {
            text += "\n      ...";
        }
        text += &format!("\n  {tag} {}", line.text);
    }
    let hidden = shown
        .iter()
        .filter(|&&index| rows[index].0 != ChangeTag::Equal)
        .count()
        .abs_diff(changed);
    if hidden == 0 {
        text
    } else {
        format!("{text}\n    and {hidden} more, further from that line of the source")
    }
}
