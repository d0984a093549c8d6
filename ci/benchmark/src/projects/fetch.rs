//! Has cargo fetch the crates that carry the projects' source, and says where they are.

use super::list::Project;
use crate::{process, session};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::PathBuf;
use std::process::Command;

const MANIFEST: &str = "ci/benchmark/sources/Cargo.toml";

/// The part of `cargo metadata`'s answer that matters here.
#[derive(Deserialize)]
pub struct Crates {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
}

impl Crates {
    pub fn fetch() -> Result<Crates> {
        let mut cargo = Command::new("cargo");
        cargo.args(["metadata", "--locked", "--format-version", "1"]);
        cargo.args(["--manifest-path", MANIFEST]);
        let answer = process::output(cargo.current_dir(session::root()?))?;
        serde_json::from_slice(&answer).context("cannot read what cargo metadata prints")
    }

    pub fn folder_of(&self, project: &Project) -> Result<PathBuf> {
        let package = self.packages.iter().find(|it| it.name == project.package);
        let package = package.with_context(|| format!("{MANIFEST} lacks {}", project.package))?;
        Ok(package.manifest_path.with_file_name(project.folder))
    }
}
