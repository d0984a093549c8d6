//! Finds the programs that paths on a command line stand for.

use std::path::{Path, PathBuf};
use vouch_driver::Error;
use walkdir::WalkDir;

/// The files named, and the C and IR files under the folders named, in order. A folder that holds
/// none is an error.
pub fn programs_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut programs = Vec::new();
    for path in paths {
        let known = programs.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(walk_error)?;
            let is_named = entry.depth() == 0;
            if !entry.file_type().is_dir() && (is_named || is_program(entry.path())) {
                programs.push(entry.into_path());
            }
        }
        if programs.len() == known {
            return Err(Error::Usage(format!(
                "{} holds no .c or .vir file",
                path.display()
            )));
        }
    }
    Ok(programs)
}

/// Whether a file that is met in a folder is taken for C or IR text.
pub fn is_program(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "c" || extension == "vir")
}

/// A failure to walk a folder, as an error that names the path at fault.
pub fn walk_error(error: walkdir::Error) -> Error {
    match (error.path(), error.io_error()) {
        (Some(path), Some(cause)) => Error::Usage(format!("{}: {cause}", path.display())),
        _ => Error::Usage(error.to_string()),
    }
}
