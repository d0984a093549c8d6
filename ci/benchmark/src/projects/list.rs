//! The real projects that are measured. To add one, give it a row here and its crate a line in `sources/Cargo.toml`.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Project {
    pub name: &'static str,
    /// The crate that carries its source.
    pub package: &'static str,
    /// The folder in that crate to which the other paths are relative.
    pub folder: &'static str,
    /// C files, and folders whose C files all count, at any depth.
    sources: &'static [&'static str],
    includes: &'static [&'static str],
    flags: &'static [&'static str],
}

const PROJECTS: &[Project] = &[
    Project {
        name: "sqlite",
        package: "libsqlite3-sys",
        folder: "sqlite3",
        sources: &["sqlite3.c"],
        includes: &[],
        flags: &[],
    },
    Project {
        name: "lua",
        package: "lua-src",
        folder: "lua-5.4.9",
        sources: &["."],
        includes: &[],
        flags: &["-DLUA_USE_LINUX"],
    },
    Project {
        name: "zstd",
        package: "zstd-sys",
        folder: "zstd/lib",
        sources: &["common", "compress", "decompress", "dictBuilder"],
        includes: &[],
        flags: &[],
    },
    Project {
        name: "quickjs",
        package: "rquickjs-sys",
        folder: "quickjs",
        sources: &[
            "quickjs.c",
            "libregexp.c",
            "libunicode.c",
            "dtoa.c",
            "quickjs-libc.c",
        ],
        includes: &[],
        flags: &["-D_GNU_SOURCE", "-funsigned-char"],
    },
    Project {
        name: "libsodium",
        package: "libsodium-sys",
        folder: "libsodium/src/libsodium",
        sources: &["."],
        // `configure` would write `version.h`, of which the build for Windows has a copy.
        includes: &["include/sodium", "../../builds/msvc"],
        flags: &[
            "-DCONFIGURED=1",
            "-DNATIVE_LITTLE_ENDIAN",
            "-DHAVE_TI_MODE",
            "-DHAVE_WEAK_SYMBOLS",
            "-DHAVE_INLINE_ASM",
            "-D_GNU_SOURCE",
            "-fno-strict-aliasing",
            "-fwrapv",
        ],
    },
];

/// The projects of these names, or all of them if there are none.
pub fn named(names: &[OsString]) -> Result<Vec<&'static Project>> {
    if names.is_empty() {
        return Ok(PROJECTS.iter().collect());
    }
    let known = Vec::from_iter(PROJECTS.iter().map(|project| project.name)).join(", ");
    let find = |name: &OsString| {
        let found = PROJECTS.iter().find(|project| name == project.name);
        found.with_context(|| {
            format!(
                "there is no project '{}'; there are {known}",
                name.display()
            )
        })
    };
    names.iter().map(find).collect()
}

impl Project {
    /// Its C files, given where its folder is.
    pub fn files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for source in self.sources {
            for entry in WalkDir::new(folder.join(source)).sort_by_file_name() {
                files.push(entry?.into_path());
            }
        }
        files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
        ensure!(!files.is_empty(), "{} has no C file", folder.display());
        Ok(files)
    }

    /// The flags for each of those files.
    pub fn flags(&self, folder: &Path) -> Vec<String> {
        let include = |path| format!("-I{}", folder.join(path).display());
        let others = self.flags.iter().map(|flag| flag.to_string());
        self.includes.iter().map(include).chain(others).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::PROJECTS;

    #[test]
    fn every_project_is_taken_at_an_exact_version() {
        let manifest = include_str!("../../sources/Cargo.toml");
        for project in PROJECTS {
            let line = format!("\n{} = {{ version = \"=", project.package);
            assert!(manifest.contains(&line), "{}", project.name);
        }
    }
}
