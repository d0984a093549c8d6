//! The programs to measure, in groups that share their tables.

use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// A whole program in one C file.
pub struct Program {
    pub source: PathBuf,
}

impl Program {
    /// What its row of a table is called: one word.
    pub fn name(&self) -> String {
        let file = self
            .source
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        file.strip_suffix(".c").unwrap_or(&file).replace(' ', "_")
    }

    /// What it must print, if a `.expected` file beside it says.
    pub fn expected_output(&self) -> Result<Option<Vec<u8>>> {
        let path = self.source.with_extension("expected");
        Ok(path.is_file().then(|| std::fs::read(path)).transpose()?)
    }
}

pub struct Group {
    /// The folder that the programs came from. Files that were named one by one have none.
    pub title: Option<String>,
    pub programs: Vec<Program>,
}

/// A group for each folder, and a last one for all the files. With no paths, the folders are the corpus's.
pub fn groups(root: &Path, paths: &[PathBuf]) -> Result<Vec<Group>> {
    let usual = ["corpus/workloads", "corpus/bench"].map(|folder| root.join(folder));
    let mut groups = Vec::new();
    let mut files = Vec::new();
    for path in if paths.is_empty() { &usual } else { paths } {
        ensure!(path.exists(), "there is no {}", path.display());
        if path.is_dir() {
            groups.push(Group {
                title: Some(
                    path.strip_prefix(root)
                        .unwrap_or(path)
                        .display()
                        .to_string(),
                ),
                programs: programs_in(path)?,
            });
        } else {
            files.push(Program {
                source: path.clone(),
            });
        }
    }
    if !files.is_empty() {
        groups.push(Group {
            title: None,
            programs: files,
        });
    }
    Ok(groups)
}

fn programs_in(folder: &Path) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for entry in folder.read_dir()? {
        let source = entry?.path();
        if source.extension().is_some_and(|extension| extension == "c") {
            programs.push(Program { source });
        }
    }
    ensure!(!programs.is_empty(), "{} has no C file", folder.display());
    programs.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(programs)
}
