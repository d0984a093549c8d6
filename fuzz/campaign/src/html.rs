//! The report: one page with no script, which loads nothing.

use crate::folder::replay;
use crate::store::CampaignSettings;
use crate::{CampaignSummary, SavedFinding, Throughput, opcodes};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::collections::BTreeMap;
use std::path::Path;
use vouch_finding::Record;

/// Of each group of findings.
const MOST_LISTED: usize = 50;

pub(crate) fn report(settings: &CampaignSettings, summary: &CampaignSummary) -> String {
    let Throughput {
        programs, compared, ..
    } = summary.total;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "vouch campaign: " (summary.findings.len()) " failed" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "vouch campaign" }
                ul.figures {
                    li { b { (programs) } "programs" }
                    li { b { (summary.agreed()) } "agreed with gcc" }
                    li.bad[!summary.findings.is_empty()] { b { (summary.findings.len()) } "failed" }
                    li { b { (programs - compared) } "not compared" }
                }
                h2 { "Findings" } (findings(summary))
                h2 { "Throughput" } (throughput(summary))
                h2 { "Not compared" } (skips(summary))
                h2 { "Proofs" } (proofs(summary))
                h2 { "RV64 opcodes" } (opcode_grid(summary))
                h2 { "Settings" }
                table {
                    @for (name, value) in settings {
                        tr { th { (name) } td.text { @if value.is_empty() { "none" } @else { code { (value) } } } }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn findings(summary: &CampaignSummary) -> Markup {
    let mut groups: BTreeMap<String, Vec<&SavedFinding>> = BTreeMap::new();
    for saved in summary.findings.values() {
        groups
            .entry(saved.record.heading())
            .or_default()
            .push(saved);
    }
    html! {
        @if groups.is_empty() { p { "None." } }
        @for (heading, group) in &groups {
            details open[summary.findings.len() <= 3] {
                summary { b { (heading) } " (" (group.len()) ")" }
                @for SavedFinding { id, record, .. } in group.iter().take(MOST_LISTED) {
                    @let program = format!("{id}/{}", Record::PROGRAM);
                    p { a href=(program) { (id) } ": " code { (replay(record, Path::new(&program))) } }
                    pre { (record.detail) }
                }
                @if group.len() > MOST_LISTED { p { (group.len() - MOST_LISTED) " more are in the campaign's folder." } }
            }
        }
    }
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
            @for (generator, it) in &summary.generators { (row(&generator.to_string(), it)) }
            @if summary.generators.len() > 1 { (row("all", &summary.total)) }
        }
    }
}

fn skips(summary: &CampaignSummary) -> Markup {
    html! {
        @if summary.skipped.is_empty() { p { "None." } } @else {
            table {
                (header(&["Cause", "Programs", "Share"]))
                @for (cause, &programs) in &summary.skipped {
                    tr { th { (cause) } td { (programs) } td { (percent(programs, summary.total.programs)) } }
                }
            }
        }
    }
}

fn proofs(summary: &CampaignSummary) -> Markup {
    html! {
        @if summary.passes.is_empty() { p { "Nothing was proved." } } @else {
            p { "Counts of functions. Only those that a pass changed need a proof." }
            table {
                (header(&["Pass", "Ran", "Changed", "Proved", "Unknown", "Refuted", "Share proved"]))
                @for (pass, it) in &summary.passes {
                    tr {
                        th { (pass) } td { (it.ran) } td { (it.changed) } td { (it.proved) }
                        td.bad[it.unknown > 0] { (it.unknown) } td.bad[it.refuted > 0] { (it.refuted) }
                        td { (percent(it.proved as u64, it.changed as u64)) }
                    }
                }
            }
        }
        @if summary.proofs_abandoned > 0 {
            p.bad { "Programs left unproved because the solver's clock ran out: " (summary.proofs_abandoned) }
        }
    }
}

fn opcode_grid(summary: &CampaignSummary) -> Markup {
    let all = opcodes::all();
    let count = |opcode| summary.opcodes.get(opcode).copied().unwrap_or(0);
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
