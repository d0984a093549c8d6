//! The report: one page with no script, which loads nothing.

use crate::{BugReport, BugState, CampaignSummary, Throughput, opcodes};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::path::Path;
use vouch_finding::Record;
use vouch_reduce::quote;

/// Of a bug's programs, and of those that are not sorted.
const MOST_LISTED: usize = 30;
/// Of a program that could not be reduced far.
const MOST_LINES: usize = 200;

pub(crate) fn report(summary: &CampaignSummary) -> String {
    let totals = &summary.totals;
    let (open, fixed): (Vec<_>, Vec<_>) = summary.bugs.iter().partition(|it| it.bug.is_open());
    let tonight = summary.nights.last();
    let (just_fixed, long_fixed): (Vec<_>, Vec<_>) = fixed
        .into_iter()
        .partition(|it| Some(it.bug.since_night) == tonight.map(|it| it.night));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "vouch campaign: " (open.len()) " open" @if summary.is_interrupted() { ", unfinished" } }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "vouch campaign" }
                @if let Some(night) = tonight.filter(|night| !night.is_complete) {
                    p.bad role="alert" { "Night " (night.night) " is unfinished (" (night.endings.join(", ")) "), so it may have missed bugs." }
                }
                h2 { "Bugs" }
                ul.figures {
                    @for state in [BugState::New, BugState::Regressed, BugState::Known] {
                        @let fails = open.iter().any(|it| it.bug.state == state && it.bug.fails_the_night());
                        li.bad[fails] { b { (summary.count(state)) } (state) }
                    }
                    li { b { (just_fixed.len()) } "fixed" }
                }
                @for report in open.iter().chain(&just_fixed) { (bug(report, &summary.folder)) }
                (unsorted(summary))
                @if !long_fixed.is_empty() {
                    details {
                        summary { "Fixed on earlier nights (" (long_fixed.len()) ")" }
                        @for report in &long_fixed { (bug(report, &summary.folder)) }
                    }
                }
                h2 { "Nights" } (nights(summary))
                h2 { "Programs of the present build" }
                ul.figures {
                    li { b { (totals.all.programs) } "programs" }
                    li { b { (totals.agreed) } "agreed with the reference" }
                    li { b { (totals.all.only_proved) } "only proved" }
                    li { b { (totals.all.programs - totals.all.tested()) } "not compared" }
                    li { b { (totals.failing) } "have a finding" }
                }
                (throughput(summary))
                h2 { "Not compared" } (skips(summary))
                h2 { "Proofs" } (proofs(summary))
                h2 { "Never fired" } (names(&totals.never_fired()))
                h2 { "RV64 opcodes" } (opcode_grid(summary))
                h2 { "Left out, since it does not build" } (names(&summary.lacks))
                h2 { "Settings" }
                table {
                    @for (name, value) in &summary.settings { tr { th { (name) } td.text { code { (value) } } } }
                }
            }
        }
    };
    page.into_string()
}

fn bug(
    BugReport {
        bug,
        programs,
        presumed,
        ..
    }: &BugReport,
    campaign: &Path,
) -> Markup {
    let dossier = &bug.dossier;
    let folder = bug.folder(Path::new(""));
    let text = String::from_utf8_lossy(&dossier.reduced);
    let moved = quote(&[
        "vouch".into(),
        "triage".into(),
        "--check".into(),
        folder.display().to_string(),
    ]);
    html! {
        details.bug id=(bug.name) open[bug.fails_the_night()] {
            summary {
                b { (bug.name) } ": " span.bad[bug.fails_the_night()] { (bug.state) } ": " (dossier.record.heading())
                @if let Some(note) = &bug.note { ". Marked as known: " q { (note) } }
            }
            p { "Found on night " (bug.first_night) ". It needs: " (dossier.signature().summary()) }
            pre { (dossier.record.detail) }
            p { a href=(link(&dossier.reduced_path(&folder))) { "The reduced program" } }
            pre { @for line in text.lines().take(MOST_LINES) { (line) "\n" } @if text.lines().count() > MOST_LINES { "…" } }
            p { "To see it again: " code { (dossier.replay_command(&bug.folder(campaign))) } }
            p { "In a copy of this folder: " code { (moved) } }
            p { "Shown by " (programs.len()) ": " (program_links(programs.iter())) }
            @if !presumed.is_empty() { p { "Presumed, and not reduced, " (presumed.len()) ": " (program_links(presumed.iter())) } }
        }
    }
}

/// A user may have named a bug's folder, and its name must not be read as part of a URL.
fn link(path: &Path) -> String {
    let encode = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(encode)
        .collect()
}

fn program_links<'a>(mut folders: impl Iterator<Item = &'a String>) -> Markup {
    html! {
        @for name in folders.by_ref().take(MOST_LISTED) { a href=(link(&Path::new(name).join(Record::PROGRAM))) { (name) } " " }
        @if folders.next().is_some() { "…" }
    }
}

fn unsorted(summary: &CampaignSummary) -> Markup {
    let count = summary.unsorted().count();
    html! {
        @if count > 0 {
            p { span.bad { "Failing programs that no bug explains, and that are not yet reduced, " (count) } ": " (program_links(summary.unsorted().map(|it| &it.id))) }
        }
        @if summary.untried > 0 { p { "Programs that failed with an earlier build, and have yet to be tried with this one: " (summary.untried) } }
    }
}

fn nights(summary: &CampaignSummary) -> Markup {
    html! {
        table {
            (header(&["Night", "Started", "Build", "Ended", "Programs", "Agreed", "Failing", "New", "Fixed", "Regressed"]))
            @for night in summary.nights.iter().rev() {
                tr {
                    th { (night.night) } td { (night.started.as_deref().unwrap_or("–")) } td.text { (night.builds.join("; ")) }
                    td.bad[!night.is_complete] { (night.endings.join(", ")) }
                    td { (night.programs) } td { (night.agreed) } td { (night.failing) }
                    @for bugs in [&night.new, &night.fixed, &night.regressed] { td title=(bugs.join(", ")) { (bugs.len()) } }
                }
            }
        }
    }
}

fn names(names: &[String]) -> Markup {
    html! { p { @if names.is_empty() { "Nothing." } @else { (names.join(", ")) } } }
}

fn throughput(summary: &CampaignSummary) -> Markup {
    let row = |name: &str, it: &Throughput| {
        let cpu = it.cpu_seconds;
        html! {
            tr {
                th { (name) } td { (it.programs) } td { (it.compared) } td { (it.compared_per_core_hour()) }
                @for seconds in [cpu.generator, cpu.gcc, cpu.qemu, cpu.vouch] { td { (format!("{seconds:.1}")) } }
            }
        }
    };
    html! {
        table {
            (header(&["Generator", "Programs", "Compared", "Per core-hour", "CPU s: generator", "gcc", "qemu", "vouch"]))
            @for (generator, it) in &summary.totals.generators { (row(&generator.to_string(), it)) }
            @if summary.totals.generators.len() > 1 { (row("all", &summary.totals.all)) }
        }
    }
}

fn skips(summary: &CampaignSummary) -> Markup {
    html! {
        @if summary.totals.skipped.is_empty() { p { "None." } } @else {
            table {
                (header(&["Cause", "Programs", "Share"]))
                @for (cause, &programs) in &summary.totals.skipped {
                    tr { th { (cause) } td { (programs) } td { (percent(programs, summary.totals.all.programs)) } }
                }
            }
        }
    }
}

fn proofs(summary: &CampaignSummary) -> Markup {
    html! {
        @if summary.totals.passes.is_empty() { p { "Nothing was proved." } } @else {
            p { "Counts of functions. Only those that a pass changed need a proof." }
            table {
                (header(&["Pass", "Ran", "Changed", "Proved", "Unknown", "Refuted", "Share proved"]))
                @for (pass, it) in summary.totals.passes_in_order() {
                    tr {
                        th { (pass) } td { (it.ran) } td { (it.changed) } td { (it.proved) }
                        td.bad[it.unknown > 0] { (it.unknown) } td.bad[it.refuted > 0] { (it.refuted) }
                        td { (percent(it.proved as u64, it.changed as u64)) }
                    }
                }
            }
        }
        @if summary.totals.proofs_abandoned > 0 {
            p.bad { "Programs left unproved because the solver's clock ran out: " (summary.totals.proofs_abandoned) }
        }
    }
}

fn opcode_grid(summary: &CampaignSummary) -> Markup {
    let all = opcodes::all();
    let count = |opcode| summary.totals.opcodes.get(opcode).copied().unwrap_or(0);
    let seen = all.iter().filter(|&opcode| count(opcode) > 0).count();
    html! {
        p { (seen) " of " (all.len()) " are in vouch's builds of the programs compared. Each shows in how many; not every one need have run." }
        ul.opcodes { @for opcode in &all { li.unseen[count(opcode) == 0] { code { (opcode) } (count(opcode)) } } }
    }
}

fn header(names: &[&str]) -> Markup {
    html! { thead { tr { @for name in names { th { (name) } } } } }
}

/// Rounded down, so that only all is 100%.
fn percent(part: u64, whole: u64) -> String {
    (part * 1000)
        .checked_div(whole)
        .map_or("–".into(), |tenths| {
            format!("{}.{}%", tenths / 10, tenths % 10)
        })
}
