//! Lets binaries and tests find the pinned Z3 at run time. Every crate that links the validator uses this script.

fn main() {
    let folder =
        std::env::var("DEP_VOUCH_Z3_LIB_DIR").expect("vouch-kernel exports the folder of libz3");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    println!("cargo::rerun-if-env-changed=DEP_VOUCH_Z3_LIB_DIR");
}
