//! Points the loader at the pinned Z3, and tells dependants where it is.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    let folder = std::env::var("Z3_LIBRARY_PATH_OVERRIDE").unwrap_or_default();
    let library = Path::new(&folder).join("libz3.so");
    println!("cargo::rerun-if-changed={}", library.display());
    if folder.is_empty() || !library.exists() {
        println!("cargo::error=the pinned Z3 library is missing: run ci/setup, and build from inside the checkout");
        return;
    }
    println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    println!("cargo::metadata=lib_dir={folder}");
}
