//! A campaign's summary, as text and as JSON.

use crate::report::{count, indented, pass_table};
use serde_json::{Value, json};
use vouch_campaign::{BugReport, BugState, CampaignSummary, FailingProgram, REPORT_FILE};
use vouch_finding::Record;

/// Of the failures that are not sorted.
const MOST_UNSORTED: usize = 10;
/// Of a reduced program, and of what is said of its failure.
const MOST_LINES: usize = 20;
const MOST_NIGHTS: usize = 7;

pub fn to_text(summary: &CampaignSummary) -> String {
    let passes = pass_table(summary.totals.passes_in_order().into_iter());
    let report = summary.folder.join(REPORT_FILE);
    [
        bugs(summary),
        nights(summary),
        passes,
        programs(summary),
        format!("report: {}\n", report.display()),
    ]
    .concat()
}

fn bugs(summary: &CampaignSummary) -> String {
    let tonight = summary.nights.last().map(|night| night.night);
    let shown = Vec::from_iter(
        summary
            .bugs
            .iter()
            .filter(|it| it.bug.is_open() || Some(it.bug.since_night) == tonight),
    );
    let mut text: String = shown.iter().map(|report| bug(summary, report)).collect();
    let unsorted = Vec::from_iter(summary.unsorted());
    for FailingProgram { id, record, .. } in unsorted.iter().take(MOST_UNSORTED) {
        let program = summary.folder.join(id).join(Record::PROGRAM);
        text += &format!(
            "{}: not yet reduced: {}\n{}",
            program.display(),
            record.heading(),
            excerpt(&record.detail)
        );
    }
    let states = [
        BugState::New,
        BugState::Regressed,
        BugState::Known,
        BugState::Fixed,
    ];
    let counts = states.map(|state| {
        format!(
            "{} {state}",
            shown.iter().filter(|it| it.bug.state == state).count()
        )
    });
    text += &format!("bugs: {}", counts.join(", "));
    if !unsorted.is_empty() {
        text += &format!(
            "; the next run reduces {} that none explains",
            count(unsorted.len(), "failing program")
        );
    }
    if summary.untried > 0 {
        text += &format!(
            "; it has yet to try {} of earlier builds",
            count(summary.untried, "failing program")
        );
    }
    text + "\n"
}

fn bug(
    summary: &CampaignSummary,
    BugReport {
        bug,
        programs,
        presumed,
        ..
    }: &BugReport,
) -> String {
    let dossier = &bug.dossier;
    let shown_by = count(programs.len() + presumed.len(), "program");
    let mut text = format!("{}: {}: {}", bug.name, bug.state, dossier.record.heading());
    text += &match &bug.note {
        _ if !bug.is_open() => "\n".into(),
        Some(note) => format!(
            ", from {shown_by}; marked as known: {}\n",
            note.escape_debug()
        ),
        None => format!(", from {shown_by}\n"),
    };
    if bug.fails_the_night() {
        let folder = bug.folder(&summary.folder);
        text += &excerpt(&dossier.record.detail);
        text += &format!("    reduced: {}\n", dossier.reduced_path(&folder).display());
        text += &indented(&excerpt(&String::from_utf8_lossy(&dossier.reduced)));
        text += &format!("    to see it again: {}\n", dossier.replay_command(&folder));
    }
    text
}

fn excerpt(text: &str) -> String {
    let mut lines = Vec::from_iter(text.lines());
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., ["..."]);
    }
    indented(&lines.join("\n"))
}

/// A first night has no trend.
fn nights(summary: &CampaignSummary) -> String {
    let row = |night: &str, started: &str, cells: [String; 6], ending: &str| {
        let cells = cells.map(|cell| format!("{cell:>10}")).concat();
        format!("{night:<6}{started:<20}{cells}  {ending}\n")
    };
    let titles = ["programs", "agreed", "failing", "new", "fixed", "regressed"];
    let mut text = row("night", "started", titles.map(String::from), "ended");
    for night in &summary.nights[summary.nights.len().saturating_sub(MOST_NIGHTS)..] {
        let [new, fixed, regressed] =
            [&night.new, &night.fixed, &night.regressed].map(|bugs| bugs.len() as u64);
        let cells = [
            night.programs,
            night.agreed,
            night.failing,
            new,
            fixed,
            regressed,
        ]
        .map(|it| it.to_string());
        text += &row(
            &night.night.to_string(),
            night.started.as_deref().unwrap_or("-"),
            cells,
            &night.endings.join(", "),
        );
    }
    if summary.nights.len() > 1 {
        text
    } else {
        String::new()
    }
}

fn programs(summary: &CampaignSummary) -> String {
    let totals = &summary.totals;
    let all = totals.all;
    let cpu = all.cpu_seconds;
    let mut text = format!(
        "{}: {} agreed with {} ({} in the interpreter too), {} differed, {} only proved, {} not compared\n",
        count(all.programs, "program"),
        totals.agreed,
        summary.reference(),
        totals.interpreted,
        all.compared - totals.agreed,
        all.only_proved,
        all.programs - all.compared - all.only_proved,
    );
    text.extend(
        totals
            .skipped
            .iter()
            .map(|(cause, programs)| format!("    {cause}: {programs}\n")),
    );
    if totals.audited > 0 {
        text += &format!(
            "audited {}: {}\n",
            count(totals.audited, "program"),
            crate::solver_report::lemmas(totals.audit)
        );
    }
    if totals.proofs_abandoned > 0 {
        text += &format!(
            "not proved, since the solver's clock ran out: {}\n",
            totals.proofs_abandoned
        );
    }
    let never_fired = totals.never_fired();
    if !never_fired.is_empty() {
        text += &format!(
            "never fired: {} passes and rules, which the report names\n",
            never_fired.len()
        );
    }
    text += &format!(
        "CPU time: generator {:.1} s, gcc {:.1} s, qemu {:.1} s, vouch {:.1} s; {} compared a core-hour\n",
        cpu.generator,
        cpu.gcc,
        cpu.qemu,
        cpu.vouch,
        all.compared_per_core_hour(),
    );
    if summary.is_interrupted() {
        text += "interrupted; the same command resumes the campaign\n";
    }
    text
}

pub fn to_json(summary: &CampaignSummary) -> String {
    let totals = &summary.totals;
    let bugs = summary.bugs.iter().map(|report| bug_json(summary, report));
    let findings = summary.failures.iter().map(|it| finding_json(summary, it));
    let object = json!({
        "folder": summary.folder.to_string_lossy(),
        "bugs": bugs.collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "untried": summary.untried,
        "nights": summary.nights,
        "programs": totals.all.programs,
        "compared": totals.all.compared,
        "agreed": totals.agreed,
        "only_proved": totals.all.only_proved,
        "interpreted": totals.interpreted,
        "interrupted": summary.is_interrupted(),
        "skipped": totals.skipped,
        "passes": totals.passes,
        "rules": totals.rules,
        "never_fired": totals.never_fired(),
        "lacks": summary.lacks,
        "proofs_abandoned": totals.proofs_abandoned,
        "audited": totals.audited,
        "audit": totals.audit,
        "opcodes": totals.opcodes,
        "cpu_seconds": totals.all.cpu_seconds,
        "generators": totals.generators,
    });
    format!("{object}\n")
}

fn finding_json(summary: &CampaignSummary, failure: &FailingProgram) -> Value {
    let program = summary.folder.join(&failure.id).join(Record::PROGRAM);
    let rest = json!({
        "id": failure.id,
        "seed": failure.record.seed,
        "bug": failure.bug,
        "reduced": program.to_string_lossy(),
    });
    with_record(&failure.record, rest)
}

fn bug_json(summary: &CampaignSummary, report: &BugReport) -> Value {
    let bug = &report.bug;
    let folder = bug.folder(&summary.folder);
    let rest = json!({
        "id": bug.name,
        "state": bug.state.to_string(),
        "note": bug.note,
        "reduced": bug.dossier.reduced_path(&folder).to_string_lossy(),
        "replay": bug.dossier.replay_command(&folder),
        "seeds": report.seeds,
        "programs": report.programs,
        "presumed": report.presumed,
    });
    with_record(&bug.dossier.record, rest)
}

/// The object, with the keys that say how a program fails.
fn with_record(record: &Record, mut object: Value) -> Value {
    object["kind"] = json!(record.kind);
    object["pass"] = json!(record.pass);
    object["level"] = json!(record.level);
    object["flags"] = json!(record.flags);
    object["detail"] = json!(record.detail);
    object
}
