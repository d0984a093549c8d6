//! Reads what `vouch cc -ftime-report` says of one file.

const FUNCTIONS_HEADING: &str = "slowest functions of ";
const UNDONE: &str = "so the function is kept as it was before that pass";
const PLAINEST: &str = "so the function is given its plainest translation";

#[derive(Debug, Default, PartialEq)]
pub struct Messages {
    pub functions: usize,
    pub slowest: Option<FunctionTime>,
    /// Counting each pass once for each function.
    pub passes_undone: usize,
    pub plainest_translations: usize,
}

#[derive(Debug, PartialEq)]
pub struct FunctionTime {
    pub name: String,
    pub compile_milliseconds: f64,
    pub proof_milliseconds: f64,
}

impl Messages {
    /// A file that defines no function has no table of them.
    pub fn read(text: &str) -> Messages {
        let (_, table) = text.split_once(FUNCTIONS_HEADING).unwrap_or_default();
        let mut lines = table.lines();
        let functions = lines.next().and_then(|count| count.parse().ok());
        Messages {
            functions: functions.unwrap_or(0),
            slowest: lines.next().and_then(FunctionTime::read),
            passes_undone: text.matches(UNDONE).count(),
            plainest_translations: text.matches(PLAINEST).count(),
        }
    }
}

impl FunctionTime {
    fn read(row: &str) -> Option<FunctionTime> {
        let mut words = row.split_whitespace();
        Some(FunctionTime {
            compile_milliseconds: words.next()?.parse().ok()?,
            proof_milliseconds: words.next()?.parse().ok()?,
            name: words.next()?.to_owned(),
        })
    }

    pub fn milliseconds(&self) -> f64 {
        self.compile_milliseconds + self.proof_milliseconds
    }
}
