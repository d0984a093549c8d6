//! A finding's folder, and its promotion to a regression.

use std::path::{Path, PathBuf};
use vouch_driver::{Error, Outputs};
use vouch_finding::Record;

pub const ORIGINAL: &str = "program";
pub const REDUCED: &str = "reduced";
pub const REPORT: &str = "report.txt";
pub const OUTPUTS: [&str; 2] = ["reference.out", "tested.out"];
const EXTENSIONS: [&str; 2] = ["c", "vir"];

/// The C or IR file of this name.
pub fn program_in(folder: &Path, stem: &str) -> Option<PathBuf> {
    EXTENSIONS
        .into_iter()
        .map(|extension| folder.join(stem).with_extension(extension))
        .find(|path| path.exists())
}

/// The files that make up the finding which has this folder, or has this file in its folder.
/// Nothing if there is none.
pub fn files_of_finding(path: &Path) -> Vec<PathBuf> {
    let Ok(path) = path.canonicalize() else {
        return Vec::new();
    };
    let Some(folder) = path
        .ancestors()
        .find(|it| it.is_dir())
        .filter(|it| it.join(Record::FILE).exists())
    else {
        return Vec::new();
    };
    let programs = [ORIGINAL, REDUCED]
        .map(|stem| EXTENSIONS.map(|extension| folder.join(stem).with_extension(extension)));
    let others = [Record::FILE, Record::STDIN, REPORT]
        .into_iter()
        .chain(OUTPUTS)
        .map(|name| folder.join(name));
    programs.into_iter().flatten().chain(others).collect()
}

pub fn original_in(folder: &Path) -> Option<Vec<u8>> {
    std::fs::read(program_in(folder, ORIGINAL)?).ok()
}

/// Makes the folder if need be, and writes the files in it: all of them or none.
pub fn write(folder: &Path, files: Vec<(PathBuf, Vec<u8>)>) -> Result<(), Error> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
    let mut outputs = Outputs::default();
    for (path, contents) in files {
        outputs.add(path, contents);
    }
    outputs.publish(&[])
}

/// The names that a finding's folder may have, in order. They come from its pass, or else its kind.
pub fn folder_names(record: &Record) -> impl Iterator<Item = String> + use<> {
    let stem = record
        .pass
        .clone()
        .unwrap_or_else(|| record.kind.to_string());
    let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    (1u64..).map(move |number| format!("{stem}-{number}"))
}

/// The first of those in the parent that is new or may be used again.
pub fn numbered(parent: &Path, record: &Record, is_reusable: impl Fn(&Path) -> bool) -> PathBuf {
    folder_names(record)
        .map(|name| parent.join(name))
        .find(|folder| folder.symlink_metadata().is_err() || is_reusable(folder))
        .expect("the numbers do not end")
}

/// Copies a finding's reduced program and its record into a new folder of the corpus, which it
/// gives. A program that is there already is not copied twice.
pub fn promote(finding: &Path, corpus: &Path) -> Result<PathBuf, Error> {
    let not_triaged = || {
        Error::Usage(format!(
            "{} is not the folder of a finding that `vouch triage` made",
            finding.display()
        ))
    };
    let reduced = program_in(finding, REDUCED).ok_or_else(not_triaged)?;
    let program = std::fs::read(&reduced).map_err(|cause| Error::io(&reduced, cause))?;
    let mut record = Record::read(&finding.join(Record::FILE))?;
    // Neither a folder of this machine nor a message that names one belongs in a corpus.
    let forces_header = record.flags.iter().any(|flag| flag.starts_with("-include"));
    if !forces_header && !String::from_utf8_lossy(&program).contains("include") {
        record
            .flags
            .retain(|flag| vouch_driver::gcc::header_path(flag).is_none());
    }
    record.detail = record.detail.replace(&*reduced.to_string_lossy(), REDUCED);
    let name = reduced.file_name().unwrap_or_default().to_string_lossy();
    let json = record.to_json();
    let holds = |folder: &Path, name: &str, contents: &[u8]| {
        std::fs::read(folder.join(name)).is_ok_and(|it| it == contents)
    };
    let folder = numbered(corpus, &record, |folder| {
        holds(folder, &name, &program) && holds(folder, Record::FILE, json.as_bytes())
    });
    write(
        &folder,
        vec![
            (folder.join(&*name), program),
            (folder.join(Record::FILE), json.into()),
        ],
    )?;
    Ok(folder)
}
