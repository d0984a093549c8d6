//! One function's way through the passes, as the page's script reads it.

use crate::graph::{self, Graph};
use crate::history::{Evidence, History, RecordedRun};
use crate::listing::{self, Line, Row};
use crate::phis::{self, Placement};
use crate::transfers::{self, Transfers};
use crate::{assembly, lineage};
use indexmap::IndexSet;
use serde::Serialize;
use vouch_driver::{ASSEMBLY, Error, FRONT_END, catch_panic};
use vouch_ir::{Function, Globals, Loc, Stage, verify};
use vouch_prove::{FunctionReport, Verdict};

/// All that the page shows of one function.
#[derive(Serialize)]
pub struct FunctionView<'a> {
    name: &'a str,
    verdict: &'static str,
    unproved_callee: Option<&'a str>,
    /// Most lines and graphs outlast many passes, so each is stored once.
    lines: IndexSet<Line>,
    graphs: IndexSet<Graph>,
    stages: Vec<Column>,
}

/// What one column of the page can show: the front end's IR, a run of a pass, or the assembly.
#[derive(Default, Serialize)]
struct Column {
    name: &'static str,
    /// The front end and the assembly have none.
    verdict: Option<&'static str>,
    detail: Option<String>,
    /// The source that a refutation or an unknown points at.
    #[serde(serialize_with = "listing::file_and_line")]
    failed: Loc,
    evidence: Option<Evidence>,
    /// There is none if the pass left the function as it was, or removed it.
    code: Option<Listing>,
    removes: bool,
}

/// The code in a column. Lines and graphs are indices into the function's tables.
#[derive(Default, Serialize)]
struct Listing {
    lines: Vec<usize>,
    /// For each line, those of the code before that it came from.
    from: Vec<Vec<usize>>,
    transfers: Transfers,
    /// Whether its variables are registers and stack words.
    is_allocated: bool,
    graph: Option<usize>,
    placements: Vec<Placement>,
}

/// The code in the latest column that has any.
#[derive(Default)]
struct Latest {
    rows: Vec<Row>,
    /// The lengths of the lists of its trail.
    transfers: usize,
    origins: usize,
}

/// The view of the function that this history is of.
pub fn build<'a>(
    report: &'a FunctionReport,
    history: &History,
    globals: &Globals,
) -> Result<FunctionView<'a>, Error> {
    let is_refuted = report
        .failures()
        .any(|result| matches!(result.verdict, Verdict::Refuted(_)));
    let mut view = FunctionView {
        name: &report.name,
        verdict: match (report.is_proved(), is_refuted) {
            (true, _) => "proved",
            (false, true) => "refuted",
            (false, false) => "unknown",
        },
        unproved_callee: report.unproved_callee.as_deref(),
        lines: IndexSet::new(),
        graphs: IndexSet::new(),
        stages: Vec::new(),
    };

    let mut latest = &history.start;
    let mut shown = Latest::default();
    let code = Some(view.code(FRONT_END, latest, globals, &mut shown));
    view.stages.push(Column {
        name: FRONT_END,
        code,
        ..Column::default()
    });
    for RecordedRun {
        pass,
        verdict,
        evidence,
        after,
        removes,
    } in &history.runs
    {
        let code = after
            .as_ref()
            .map(|after| view.code(pass, after, globals, &mut shown));
        let detail = verdict.detail().map(Into::into);
        let failed = match verdict {
            Verdict::Proved => Loc::default(),
            Verdict::Unknown(unknown) => unknown.loc,
            Verdict::Refuted(counterexample) => counterexample.loc,
        };
        let verdict = Some(verdict.word());
        view.stages.push(Column {
            name: pass,
            verdict,
            detail,
            failed,
            evidence: Some(evidence.clone()),
            code,
            removes: *removes,
        });
        latest = after.as_ref().unwrap_or(latest);
    }
    if latest.stage == Stage::Expanded && !report.halted {
        let printed = catch_panic(ASSEMBLY, &report.name, || {
            assembly::lines(latest, globals, &shown.rows)
        })?;
        let (lines, from) = printed
            .into_iter()
            .map(|(line, row)| (view.lines.insert_full(line).0, Vec::from_iter(row)))
            .unzip();
        let code = Some(Listing {
            lines,
            from,
            is_allocated: true,
            ..Listing::default()
        });
        view.stages.push(Column {
            name: ASSEMBLY,
            code,
            ..Column::default()
        });
    }
    Ok(view)
}

impl FunctionView<'_> {
    /// `latest` is the code before, and becomes this code.
    fn code(
        &mut self,
        pass: &str,
        function: &Function,
        globals: &Globals,
        latest: &mut Latest,
    ) -> Listing {
        let new = listing::rows(function, globals);
        let trail = function.pool.trail().expect("the recorder started it");
        let from = lineage::parents(&latest.rows, &new, &trail.origins[latest.origins..]);
        // A planted fault may leave what no analysis can read.
        let is_well_formed = verify::function(function, globals).is_ok();
        let is_placing = is_well_formed && pass == "phi-insert";
        let code = Listing {
            lines: new
                .iter()
                .map(|row| self.lines.insert_full(row.line.clone()).0)
                .collect(),
            graph: is_well_formed.then(|| self.graphs.insert_full(graph::graph(function)).0),
            placements: if is_placing {
                phis::placements(function, &new, &from)
            } else {
                Vec::new()
            },
            from,
            transfers: transfers::name(function, globals, &trail.transfers[latest.transfers..]),
            is_allocated: function.stage >= Stage::Allocated,
        };
        *latest = Latest {
            rows: new,
            transfers: trail.transfers.len(),
            origins: trail.origins.len(),
        };
        code
    }

    /// The numbers of the files that its code came from.
    pub fn files(&self) -> impl Iterator<Item = u16> {
        self.lines
            .iter()
            .filter(|line| line.loc.line != 0)
            .map(|line| line.loc.file)
    }
}
