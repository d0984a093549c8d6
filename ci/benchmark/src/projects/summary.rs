//! What is said of a project beside its totals: its worst files and function, and how often a proof fell short.

use super::messages::Messages;
use crate::figures::{Figure, Figures};
use std::fmt;

/// A file that takes both compilers less than this is not the worst, since its ratio is that of their start-ups.
const TRIVIAL_MILLISECONDS: u64 = 100;

/// What a file may cost: a multiple of gcc's figure, and a margin.
struct Allowance {
    figure: Figure,
    times: u64,
    margin: u64,
}

const ALLOWANCES: [Allowance; 2] = [
    Allowance {
        figure: Figure::CpuMilliseconds,
        times: 3,
        margin: 300,
    },
    Allowance {
        figure: Figure::PeakKibibytes,
        times: 2,
        margin: 100 << 10,
    },
];

/// The measurements of one file.
pub struct FileCost {
    pub name: String,
    pub vouch: Figures,
    pub gcc: Figures,
    pub messages: Messages,
}

impl FileCost {
    /// vouch's figure, then gcc's.
    fn both(&self, figure: Figure) -> [u64; 2] {
        [self.vouch[&figure], self.gcc[&figure]]
    }

    fn time_ratio(&self) -> f64 {
        let [vouch, gcc] = self.both(Figure::CpuMilliseconds);
        vouch as f64 / gcc.max(1) as f64
    }

    fn is_trivial(&self) -> bool {
        let times = self.both(Figure::CpuMilliseconds);
        times.iter().all(|&time| time < TRIVIAL_MILLISECONDS)
    }

    fn is_over_allowance(&self) -> bool {
        ALLOWANCES.iter().any(|allowance| {
            let [vouch, gcc] = self.both(allowance.figure);
            vouch > gcc * allowance.times + allowance.margin
        })
    }
}

impl fmt::Display for FileCost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [time, gcc_time] = self.both(Figure::CpuMilliseconds);
        let [peak, gcc_peak] = self.both(Figure::PeakKibibytes).map(|peak| peak >> 10);
        write!(f, "{}, {:.2} of gcc's time: ", self.name, self.time_ratio())?;
        write!(
            f,
            "{time} ms and {peak} MiB, against {gcc_time} and {gcc_peak}"
        )
    }
}

/// The measurements of all of a project's files.
pub struct Summary(pub Vec<FileCost>);

impl Summary {
    /// The sum over the files for vouch, then for gcc.
    pub fn total(&self, figure: Figure) -> Vec<u64> {
        self.combine(figure, |a, b| a + b)
    }

    /// The greatest of any file for vouch, then for gcc.
    pub fn greatest(&self, figure: Figure) -> Vec<u64> {
        self.combine(figure, u64::max)
    }

    fn combine(&self, figure: Figure, by: fn(u64, u64) -> u64) -> Vec<u64> {
        let side = |index: usize| {
            self.0
                .iter()
                .map(|file| file.both(figure)[index])
                .fold(0, by)
        };
        vec![side(0), side(1)]
    }

    fn count(&self, of: fn(&Messages) -> usize) -> usize {
        self.0.iter().map(|file| of(&file.messages)).sum()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let files = &self.0;
        let sizeable = files.iter().filter(|file| !file.is_trivial());
        if let Some(file) = sizeable.max_by(|a, b| a.time_ratio().total_cmp(&b.time_ratio())) {
            writeln!(f, "worst file: {file}")?;
        }
        for file in files.iter().filter(|file| file.is_over_allowance()) {
            writeln!(f, "over its allowance: {file}")?;
        }
        let slowest = files
            .iter()
            .filter_map(|file| Some((file.messages.slowest.as_ref()?, &file.name)))
            .max_by(|a, b| a.0.milliseconds().total_cmp(&b.0.milliseconds()));
        if let Some((function, file)) = slowest {
            writeln!(
                f,
                "worst function: {} in {file}, {:.0} ms to compile and {:.0} to prove",
                function.name, function.compile_milliseconds, function.proof_milliseconds
            )?;
        }
        writeln!(
            f,
            "files: {}, functions: {}, passes undone: {}, plainest translations: {}\n",
            files.len(),
            self.count(|it| it.functions),
            self.count(|it| it.passes_undone),
            self.count(|it| it.plainest_translations)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAID: &str = "\
a.c:3: unknown: gvn on f, so the function is kept as it was before that pass
a.c:9: unknown: isel on g, so the function is given its plainest translation, which is proved
total                 77        18.8        19.1
  compile ms    proof ms  slowest functions of 12
        10.2       700.0  f
         3.0        20.0  g
";

    fn file(name: &str, vouch: [u64; 2], gcc: [u64; 2], said: &str) -> FileCost {
        let figures = |[time, mebibytes]: [u64; 2]| {
            Figures::from([
                (Figure::CpuMilliseconds, time),
                (Figure::PeakKibibytes, mebibytes << 10),
            ])
        };
        FileCost {
            name: name.into(),
            vouch: figures(vouch),
            gcc: figures(gcc),
            messages: Messages::read(said),
        }
    }

    #[test]
    fn a_trivial_file_is_not_the_worst_and_memory_alone_can_exceed_the_allowance() {
        let summary = Summary(vec![
            file("tiny.c", [50, 10], [5, 20], ""),
            file("a.c", [800, 30], [400, 40], SAID),
            file("large.c", [100, 141], [200, 20], ""),
        ]);
        let expected = "\
worst file: a.c, 2.00 of gcc's time: 800 ms and 30 MiB, against 400 and 40
over its allowance: large.c, 0.50 of gcc's time: 100 ms and 141 MiB, against 200 and 20
worst function: f in a.c, 10 ms to compile and 700 to prove
files: 3, functions: 12, passes undone: 1, plainest translations: 1

";
        assert_eq!(summary.to_string(), expected);
        assert_eq!(summary.total(Figure::CpuMilliseconds), [950, 605]);
        assert_eq!(
            summary.greatest(Figure::PeakKibibytes),
            [141 << 10, 40 << 10]
        );
    }
}
