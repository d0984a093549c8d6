//! A finding's folder, and its promotion to a regression.

use crate::Reproducer;
use std::path::{Path, PathBuf};
use std::process::Command;
use vouch_diff::{GCC, INTERPRETER, QEMU, version_of};
use vouch_driver::{Error, FileMode, Outputs, write_atomically};
use vouch_finding::{Finding, FindingKind, Record};
use vouch_reduce::{Case, Reduced, quote, reduce};

pub const ORIGINAL: &str = "program";
pub const REDUCED: &str = "reduced";
pub const REPORT: &str = "report.txt";
const OUTPUTS: [&str; 2] = ["reference.out", "tested.out"];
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
    let others = [Record::FILE, REPORT]
        .into_iter()
        .chain(OUTPUTS)
        .map(|name| folder.join(name));
    programs.into_iter().flatten().chain(others).collect()
}

/// Whether this is the folder of an earlier triage that was interrupted as it reduced this program.
pub fn was_cut_short(folder: &Path, program: &[u8]) -> bool {
    let is_begun = Record::read(&folder.join(Record::FILE)).is_ok();
    is_begun
        && !folder.join(REPORT).exists()
        && original_in(folder).is_some_and(|original| original == program)
}

pub fn original_in(folder: &Path) -> Option<Vec<u8>> {
    std::fs::read(program_in(folder, ORIGINAL)?).ok()
}

/// Makes a folder with a program and its record, both or neither. One that has them already is left
/// as it is.
fn begin(folder: &Path, name: &str, program: &[u8], record: String) -> Result<(), Error> {
    if folder.exists() {
        return Ok(());
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
    let mut outputs = Outputs::default();
    outputs.add(folder.join(name), program.into());
    outputs.add(folder.join(Record::FILE), record.into_bytes());
    outputs.publish(&[])
}

fn write(folder: &Path, name: &str, contents: &[u8]) -> Result<(), Error> {
    write_atomically(&folder.join(name), contents, FileMode::Data)
}

/// Reduces the first of a group's programs into the folder, and gives the result's path and how it
/// fails.
pub fn fill(
    folder: &Path,
    group: &[(&Reproducer, &Finding)],
) -> Result<(PathBuf, Finding), vouch_prove::Error> {
    let (input, finding) = group[0];
    let case = &input.case;
    let extension = input.case.extension();
    let record_of = |finding: &Finding| {
        let mut record = case.setup.record(finding)?;
        if let Some(original) = &input.record {
            record.generator = original.generator.clone();
            record.seed = original.seed;
        }
        Ok::<_, Error>(record.to_json())
    };
    begin(
        folder,
        &format!("{ORIGINAL}.{extension}"),
        &case.source.bytes,
        record_of(finding)?,
    )?;
    let path = folder.join(REDUCED).with_extension(extension);
    let mut renamed = case.clone();
    renamed.source.path = path.clone();
    let reduced = reduce(&renamed, finding, &mut |text| {
        Ok(write_atomically(&path, text, FileMode::Data)?)
    })?;
    write(
        folder,
        Record::FILE,
        record_of(&reduced.finding)?.as_bytes(),
    )?;
    if finding.kind.is_of_run() && !finding.is_fatal() {
        for (name, behaviour) in OUTPUTS.into_iter().zip(reduced.case.behaviours()?) {
            if let Some(behaviour) = behaviour {
                write(folder, name, &behaviour.stdout)?;
            }
        }
    }
    write(folder, REPORT, report(&reduced, group)?.as_bytes())?;
    Ok((path, reduced.finding))
}

fn report(
    Reduced { case, finding, .. }: &Reduced,
    group: &[(&Reproducer, &Finding)],
) -> Result<String, Error> {
    let command = match finding.kind {
        kind if kind.is_of_proof() => "validate",
        FindingKind::InternalError
            if case.setup.cc.is_none() && finding.blame != Some(INTERPRETER) =>
        {
            "validate"
        }
        _ if finding.is_fatal() => "validate",
        _ => "diff",
    };
    let path = std::path::absolute(&case.source.path)
        .map_err(|cause| Error::io(&case.source.path, cause))?;
    let replay = [
        vec!["vouch".into(), command.into()],
        case.setup.arguments(),
        vec![path.display().to_string()],
    ]
    .concat();
    let mut text = format!(
        "{finding}\n{}\n\nPrograms that fail in this way; the first was reduced:\n",
        finding.detail
    );
    for (input, finding) in group {
        let seed = input
            .record
            .as_ref()
            .and_then(|it| Some(format!(" ({} seed {})", it.generator.as_ref()?, it.seed?)));
        text += &format!(
            "    {}{}: {finding}\n",
            input.path.display(),
            seed.unwrap_or_default()
        );
    }
    Ok(format!(
        "{text}\nTools:\n{}\nTo see it again: {}\n",
        versions(case)?,
        quote(&replay)?
    ))
}

fn versions(case: &Case) -> Result<String, Error> {
    let cc = case.setup.cc.as_ref().map(|cc| cc.command()).transpose()?;
    let mut text = String::new();
    for mut command in [
        Command::new(&case.setup.vouch),
        GCC.command()?,
        QEMU.command()?,
    ]
    .into_iter()
    .chain(cc)
    {
        let version = version_of(command.arg("--version"))?;
        text += &format!(
            "    {}\n",
            version.unwrap_or(format!("{}: no version", command.get_program().display()))
        );
    }
    Ok(text)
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
    let folder = crate::numbered(corpus, &record, |folder| {
        holds(folder, &name, &program) && holds(folder, Record::FILE, json.as_bytes())
    });
    begin(&folder, &name, &program, json)?;
    Ok(folder)
}
