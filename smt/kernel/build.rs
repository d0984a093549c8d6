//! Links the one version of Z3 that is supported, or says how to get it. It tells dependants where the library is.

use std::env;
use std::path::PathBuf;

const VERSION: &str = "5.5.0";
/// The name that the loader looks for.
const LIBRARY: &str = "libz3.so.5.5";

const FOLDER: &str = "Z3_LIBRARY_PATH_OVERRIDE";
/// Without these the `z3` crate takes the system's Z3, and is compiled for its version.
const SETTINGS: [(&str, &str); 2] = [("Z3_NO_PKG_CONFIG", "1"), ("Z3_SYS_Z3_VERSION", VERSION)];

fn main() {
    println!("cargo::rustc-env=VOUCH_Z3_VERSION={VERSION}");
    match find_z3() {
        Ok(folder) => {
            let folder = folder.display();
            // A plain `-lz3` could find the system's first.
            println!("cargo::rustc-link-lib=dylib:+verbatim={LIBRARY}");
            println!("cargo::rustc-link-search=native={folder}");
            println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
            println!("cargo::metadata=lib_dir={folder}");
        }
        Err(problem) => advice(&problem)
            .lines()
            .for_each(|line| println!("cargo::error={line}")),
    }
}

fn find_z3() -> Result<PathBuf, String> {
    let variable = |name: &str| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_err(|_| format!("{name} is not set"))
    };
    let folder = PathBuf::from(variable(FOLDER)?);
    if !folder.is_absolute() {
        return Err(format!("{FOLDER} is not an absolute path"));
    }
    let library = folder.join(LIBRARY);
    println!("cargo::rerun-if-changed={}", library.display());
    let bytes =
        std::fs::read(&library).map_err(|cause| format!("{}: {cause}", library.display()))?;
    if memchr::memmem::find(&bytes, format!("{VERSION}.0").as_bytes()).is_none() {
        return Err(format!("{} is of another version", library.display()));
    }
    for (name, value) in SETTINGS {
        if variable(name)? != value {
            return Err(format!("{name} is not {value}"));
        }
    }
    Ok(folder)
}

fn advice(problem: &str) -> String {
    let settings = SETTINGS
        .map(|(name, value)| format!("{name}={value}"))
        .join(" ");
    format!(
        "vouch needs Z3 {VERSION} and no other, but {problem}.
In a checkout, run ci/setup and build from inside it. For cargo install, first run:
    z3=$HOME/.local/share/vouch
    python3 -m pip install --no-deps --only-binary :all: --target \"$z3\" z3-solver=={VERSION}.0
    export {settings} {FOLDER}=$z3/z3/lib"
    )
}
