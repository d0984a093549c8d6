//! What long work shows on a terminal meanwhile. Anywhere else it shows nothing.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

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

/// What a prover tells a spinner.
pub fn proving(spinner: &ProgressBar) -> impl Fn(&str, &str, &str) + Sync {
    let is_shown = !spinner.is_hidden();
    move |file, function, pass| {
        if is_shown {
            spinner.set_message(format!("{file}: proving {pass} on {function}"));
        }
    }
}
