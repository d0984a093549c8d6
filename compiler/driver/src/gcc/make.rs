//! The rules for make that `-M` and its kin write.

use super::command_line::DependencyOptions;
use std::path::Path;
use vouch_front::Dependency;

/// Escapes what make would take for a variable, a separator or a comment.
pub fn quote(name: &str) -> String {
    name.replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('\t', "\\\t")
        .replace('#', "\\#")
}

/// The rule by which `object` depends on `source` and its headers.
pub fn rule(
    options: &DependencyOptions,
    object: &Path,
    source: &Path,
    headers: &[Dependency],
) -> String {
    let quoted = |path: &Path| quote(&path.to_string_lossy());
    let listed = headers
        .iter()
        .filter(|header| options.system_headers || !header.system);
    let headers: Vec<String> = listed.map(|header| quoted(&header.path)).collect();
    let targets = if options.targets.is_empty() {
        quoted(object)
    } else {
        options.targets.join(" ")
    };
    let mut text = format!("{targets}:");
    if source != Path::new("-") {
        text += &format!(" {}", quoted(source));
    }
    text.extend(headers.iter().map(|header| format!(" \\\n {header}")));
    text.push('\n');
    if options.phony_targets {
        text.extend(headers.iter().map(|header| format!("{header}:\n")));
    }
    text
}
