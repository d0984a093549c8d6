//! `vouch passes` and `vouch faults`.

use crate::{Status, report};
use vouch_driver::{Error, Level, PASSES, Pipeline};
use vouch_faults::FAULTS;

pub fn passes() -> Result<Status, Error> {
    let at_o2 = Pipeline::new(Level::O2);
    let mut text = String::new();
    for pass in PASSES.iter() {
        let from = match pass.level() {
            Level::O0 => String::new(),
            level => format!(" (from {level})"),
        };
        let required = if pass.optional { "" } else { " (required)" };
        let runs = match at_o2.passes.iter().filter(|&other| other == pass).count() {
            0 | 1 => String::new(),
            count => format!(" ({count} runs at -O2)"),
        };
        text += &format!("{:<15} {}{runs}{from}{required}\n", pass.name, pass.summary);
    }
    report::print(&text, Status::GOOD)
}

pub fn faults() -> Result<Status, Error> {
    let mut text = String::new();
    for fault in FAULTS.iter() {
        text += &format!("{:<23} {:<14} {}\n", fault.name, fault.pass, fault.summary);
    }
    report::print(&text, Status::GOOD)
}
