//! What long work shows on a terminal meanwhile. Anywhere else it shows nothing.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;
use vouch_driver::Pass;
use vouch_prove::Listener;

/// The time so far and the latest message, until it is dropped.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .expect("the template is well-formed");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    spinner
}

/// Shows on a spinner the proof that started last.
pub struct ProofProgress<'a>(pub &'a ProgressBar);

impl Listener for ProofProgress<'_> {
    fn proof_starts(&self, file: &str, function: &str, pass: &Pass) {
        if !self.0.is_hidden() {
            self.0
                .set_message(format!("{file}: proving {} on {function}", pass.name));
        }
    }
}
