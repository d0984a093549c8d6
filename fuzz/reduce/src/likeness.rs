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
    // These name the place in a compiler that failed, and nothing of the program's.
    let place = ["internal compiler error: in ", "Assertion `"]
        .iter()
        .find_map(|mark| message[message.find(mark)?..].lines().next());
    if let Some(place) = place {
        return place.replace(|c: char| c.is_ascii_digit(), "");
    }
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

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn crashes_of_gcc_differ_by_their_function_and_not_by_their_line() {
        let crash = |place| gist(&format!("a.c:3:1: internal compiler error: in {place}"));
        assert_ne!(
            crash("extract_insn, at recog.cc:27"),
            crash("expand_divmod, at expmed.cc:43")
        );
        assert_eq!(
            crash("extract_insn, at recog.cc:27"),
            crash("extract_insn, at recog.cc:31")
        );
    }
}
