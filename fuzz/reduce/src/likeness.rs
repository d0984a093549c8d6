//! When two failures count as the same.

use vouch_finding::{Finding, FindingKind};

/// Whether what was `seen` is the failure that is `wanted`. A failed step of a proof may gain the
/// input that refutes it.
pub(crate) fn is_same_failure(seen: &Finding, wanted: &Finding) -> bool {
    let is_now_refuted = seen.kind == FindingKind::Refuted && wanted.kind == FindingKind::Unproved;
    (seen.kind == wanted.kind || is_now_refuted)
        && seen.blame == wanted.blame
        && (!seen.kind.is_of_build() || gist(&seen.detail) == gist(&wanted.detail))
}

/// What two messages about one bug have in common: the complaint, without its names and numbers.
///
/// It works on text because the message may be another compiler's or the linker's, or come from a
/// stored record.
pub fn gist(message: &str) -> String {
    let mut lines = message.lines();
    let complaint = lines
        .clone()
        .find_map(|line| line.split_once("rror: "))
        .map(|(_, complaint)| complaint);
    let complaint = complaint.or(lines.next()).unwrap_or_default();
    let complaint = complaint
        .strip_prefix("a panic on ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(complaint, |it| it.1);
    let unquoted: String = complaint
        .split(['\'', '`', '"', '‘', '’'])
        .step_by(2)
        .collect();
    let is_plain = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "%@/_".contains(c));
    unquoted
        .split_whitespace()
        .filter(is_plain)
        .collect::<Vec<_>>()
        .join(" ")
}
