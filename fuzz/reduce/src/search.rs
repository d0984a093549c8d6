//! The search for a smaller program, which knows nothing of languages.
//!
//! It is delta debugging (Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing
//! Input", 2002) over the *sites* at which an edit applies. The edit is made at all of them at
//! once, then at each half, and so on down to single sites. A result is kept if it is smaller by
//! [`size`] and still fails.
//!
//! Several candidates are tested at once, but only the first in order that fails is taken, and what
//! was learnt of the later ones is forgotten. So the result is the same with any number of threads.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::time::Instant;
use vouch_prove::Error;

/// Given a program and a budget of interpreter steps, says whether it fails as it should, and how
/// many steps it takes.
pub type Test<'a> = dyn Fn(&[u8], u64) -> Result<Option<u64>, Error> + Sync + 'a;
/// Edits a copy of the program at the chosen sites, and prints it. With no site chosen, it need
/// only count them.
pub type Proposal<'a, S> = dyn Fn(&S, &mut Sites) -> Option<(S, Vec<u8>)> + Sync + 'a;

/// Numbers the places where an edit applies, in the order that it meets them.
#[derive(Default)]
pub struct Sites {
    seen: usize,
    chosen: Range<usize>,
}

impl Sites {
    /// Whether to edit this one.
    pub fn take(&mut self) -> bool {
        self.seen += 1;
        self.chosen.contains(&(self.seen - 1))
    }

    /// Whether any site so far was to be edited.
    pub fn any_taken(&self) -> bool {
        self.seen > self.chosen.start && !self.chosen.is_empty()
    }
}

/// The smallest failing program so far, and the candidates that are known not to fail.
pub struct Search<'a> {
    test: &'a Test<'a>,
    keep: &'a mut dyn FnMut(&[u8]) -> Result<(), Error>,
    pub best: Vec<u8>,
    /// How long the best runs in the interpreter.
    pub steps: u64,
    pub tests: usize,
    /// After it, no edit is tried.
    pub deadline: Option<Instant>,
    rejected: FxHashSet<u64>,
}

impl<'a> Search<'a> {
    /// `keep` is told of each new best.
    pub fn new(
        best: Vec<u8>,
        steps: u64,
        test: &'a Test<'a>,
        keep: &'a mut dyn FnMut(&[u8]) -> Result<(), Error>,
    ) -> Self {
        Search {
            test,
            keep,
            best,
            steps,
            tests: 0,
            deadline: None,
            rejected: FxHashSet::default(),
        }
    }

    /// An edit that makes a program run much longer has most likely made it endless.
    fn budget(&self) -> u64 {
        self.steps.saturating_mul(2).saturating_add(5_000)
    }

    /// Lets `reduce` shrink one part of the best. `whole` gives the program that has a text as that part.
    pub fn within_part(
        &mut self,
        part: Vec<u8>,
        whole: &(dyn Fn(&[u8]) -> Vec<u8> + Sync),
        reduce: impl FnOnce(&mut Search) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let outer_test = self.test;
        let test = |text: &[u8], budget| outer_test(&whole(text), budget);
        let mut keep = |text: &[u8]| (self.keep)(&whole(text));
        let mut inner = Search::new(part, self.steps, &test, &mut keep);
        inner.deadline = self.deadline;
        reduce(&mut inner)?;
        self.best = whole(&inner.best);
        self.steps = inner.steps;
        self.tests += inner.tests;
        Ok(())
    }

    /// Takes this text as the best if it still fails, whatever its size.
    pub fn offer(&mut self, text: Vec<u8>) -> Result<bool, Error> {
        if text == self.best {
            return Ok(true);
        }
        if self.rejected.contains(&fingerprint(&text)) {
            return Ok(false);
        }
        let verdict = (self.test)(&text, self.budget())?;
        self.conclude(text, verdict)
    }

    fn conclude(&mut self, text: Vec<u8>, verdict: Option<u64>) -> Result<bool, Error> {
        self.tests += 1;
        match verdict {
            Some(steps) => {
                (self.keep)(&text)?;
                self.best = text;
                self.steps = steps;
            }
            None => _ = self.rejected.insert(fingerprint(&text)),
        }
        Ok(verdict.is_some())
    }

    /// Tries an edit everywhere, last sites first, in runs of each length from all the sites down
    /// to `1 / finest` of them, or to one.
    pub fn try_edit<S: Send + Sync>(
        &mut self,
        state: &mut S,
        finest: usize,
        propose: &Proposal<S>,
    ) -> Result<(), Error> {
        let count_sites = |state: &S| {
            let mut sites = Sites::default();
            propose(state, &mut sites);
            sites.seen
        };
        let mut count = count_sites(state);
        let mut run = count;
        while run > 0 && run >= count / finest {
            // Counted from the end, where an edit disturbs no numbering.
            let mut passed = 0;
            while passed < count
                && self
                    .deadline
                    .is_none_or(|deadline| Instant::now() < deadline)
            {
                let ends = (1..=count - passed)
                    .rev()
                    .step_by(run)
                    .take(rayon::current_num_threads());
                let ranges = ends.map(|end| end.saturating_sub(run)..end).collect();
                let (failures, better) = self.first_better(state, ranges, propose)?;
                passed += failures * run;
                if let Some(better) = better {
                    *state = better;
                    count = count_sites(state);
                }
            }
            run = if run == 1 {
                0
            } else {
                run.min(count).div_ceil(2)
            };
        }
        Ok(())
    }

    /// The first of these edits that is an improvement, and how many came before it.
    fn first_better<S: Send + Sync>(
        &mut self,
        state: &S,
        ranges: Vec<Range<usize>>,
        propose: &Proposal<S>,
    ) -> Result<(usize, Option<S>), Error> {
        let test = self.test;
        let budget = self.budget();
        let best = size(&self.best);
        let rejected = &self.rejected;
        let attempt = |chosen| {
            let (edited, text) = propose(state, &mut Sites { seen: 0, chosen })?;
            let is_worth_testing = size(&text) < best && !rejected.contains(&fingerprint(&text));
            is_worth_testing.then(|| (test(&text, budget), edited, text))
        };
        let attempts: Vec<_> = ranges.into_par_iter().map(attempt).collect();
        let count = attempts.len();
        for (index, attempt) in attempts.into_iter().enumerate() {
            if let Some((verdict, edited, text)) = attempt
                && self.conclude(text, verdict?)?
            {
                return Ok((index, Some(edited)));
            }
        }
        Ok((count, None))
    }
}

fn fingerprint(text: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}

/// How much there is to read. A name weighs more than a number, and the keywords of an integer type
/// weigh nothing, so that constants replace variables and plain types replace typedefs. Every
/// accepted edit lowers this, so the search ends.
pub fn size(text: &[u8]) -> (usize, usize, &[u8]) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let weigh = |token: &[u8]| match token {
        b"signed" | b"unsigned" | b"char" | b"short" | b"int" | b"long" | b"void" | b" " => 0,
        b"\n" => 8,
        [first, ..] if is_word(first) && !first.is_ascii_digit() => 3,
        _ => 1,
    };
    (
        text.chunk_by(|a, b| is_word(a) && is_word(b))
            .map(weigh)
            .sum(),
        text.len(),
        text,
    )
}
