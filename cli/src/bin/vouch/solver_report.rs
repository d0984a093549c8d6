//! What the commands say of Z3's part in a proof.

use crate::report::count;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vouch_prove::{AuditTotals, LemmaCounts, Validator};

/// One sentence on what Z3 checked.
pub fn summary(validator: &Validator) -> String {
    let queries = match validator.queries() {
        0 => "no step needed a query of its own".into(),
        1 => "the steps took 1 query besides".into(),
        queries => format!("the steps took {queries} queries besides"),
    };
    match validator.audit() {
        None => format!(
            "the rules' lemmas were not audited; Z3 answered {} of the steps' queries",
            validator.queries()
        ),
        Some(totals) if totals.counts().lemmas == 0 => {
            format!("Z3 had no lemma to audit; {queries}")
        }
        Some(totals) => format!(
            "{}{}; {queries}",
            lemmas(totals.counts()),
            undecided_rules(&totals)
        ),
    }
}

/// What became of some lemmas.
pub fn lemmas(counts: LemmaCounts) -> String {
    let mut text = format!(
        "Z3 confirmed {} of {}",
        counts.confirmed,
        count(counts.lemmas, "lemma")
    );
    if counts.contradicted > 0 {
        text += &format!(", contradicted {}", counts.contradicted);
    }
    if counts.undecided > 0 {
        text += &format!(", and left {} undecided", counts.undecided);
    }
    text
}

fn undecided_rules(totals: &AuditTotals) -> String {
    let by_rule = totals.tally.undecided.iter();
    let by_rule: Vec<String> = by_rule
        .map(|(rule, count)| format!("{rule}: {count}"))
        .collect();
    if by_rule.is_empty() {
        String::new()
    } else {
        format!(" ({})", by_rule.join(", "))
    }
}

/// A line for each lemma that Z3 contradicted.
pub fn contradictions(validator: &Validator) -> String {
    let totals = validator.audit().unwrap_or_default();
    totals
        .contradictions
        .iter()
        .map(|it| format!("error: {it}\n"))
        .collect()
}

/// The lemmas of one rule.
#[derive(Default)]
struct RuleCounts {
    confirmed: u64,
    undecided: u64,
}

fn by_rule(validator: &Validator) -> BTreeMap<&'static str, RuleCounts> {
    let tally = validator.audit().unwrap_or_default().tally;
    let mut rules: BTreeMap<_, RuleCounts> = BTreeMap::new();
    for (rule, count) in tally.confirmed {
        rules.entry(rule).or_default().confirmed = count;
    }
    for (rule, count) in tally.undecided {
        rules.entry(rule).or_default().undecided = count;
    }
    rules
}

/// The lemmas of each rule. Without any it is empty.
pub fn rule_table(validator: &Validator) -> String {
    let mut rows = String::new();
    for (
        rule,
        RuleCounts {
            confirmed,
            undecided,
        },
    ) in by_rule(validator)
    {
        rows += &format!("{rule:<28}{confirmed:>11}{undecided:>11}\n");
    }
    if rows.is_empty() {
        return rows;
    }
    format!(
        "{:<28}{:>11}{:>11}\n{rows}",
        "lemmas of the rule", "confirmed", "undecided"
    )
}

/// The same, as JSON.
pub fn rules_json(validator: &Validator) -> Value {
    let entry = |(rule, counts): (&str, RuleCounts)| {
        (
            rule.to_owned(),
            json!({"confirmed": counts.confirmed, "undecided": counts.undecided}),
        )
    };
    by_rule(validator).into_iter().map(entry).collect()
}
