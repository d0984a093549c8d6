//! The kinds of file that are met in a build and that the front end cannot read.

use std::path::Path;

/// gcc's and LLVM's extensions for the sources of other languages.
const LANGUAGES: [(&str, &[&str]); 9] = [
    (
        "C++",
        &[
            "cc", "cp", "cpp", "cxx", "c++", "C", "CPP", "ii", "hh", "hpp", "hxx", "h++", "H",
            "tcc",
        ],
    ),
    ("Objective-C", &["m", "mi", "mm", "mii", "M"]),
    ("LLVM IR", &["ll"]),
    ("LLVM bitcode", &["bc"]),
    ("Fortran", &["f", "for", "f90", "f95", "F", "F90"]),
    ("Ada", &["adb", "ads"]),
    ("CUDA", &["cu"]),
    ("Go", &["go"]),
    ("Rust", &["rs"]),
];

/// What `vouchcc` hands to the binutils, and no command can look into.
const FOR_BINUTILS: [(&str, &[&str]); 4] = [
    ("assembly", &["s", "S", "sx"]),
    ("an object file", &["o", "obj", "lo"]),
    ("an archive", &["a"]),
    ("a shared library", &["so"]),
];

/// How the files begin that often have no extension to go by.
const MAGIC: [(&str, &[u8]); 4] = [
    ("an ELF file", b"\x7fELF"),
    ("an archive", b"!<arch>\n"),
    ("LLVM bitcode", b"BC\xc0\xde"),
    ("compressed with gzip", b"\x1f\x8b"),
];

fn by_extension(kinds: &[(&'static str, &[&str])], path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?;
    let kind = kinds
        .iter()
        .find(|(_, extensions)| extensions.contains(&extension))?;
    Some(kind.0)
}

/// The language of a source that is neither C, IR text nor assembly.
pub fn other_language(path: &Path) -> Option<&'static str> {
    by_extension(&LANGUAGES, path)
}

/// What the file is, if its name or its first bytes show that it is neither C nor IR text.
pub fn other_kind(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    let by_magic = || Some(MAGIC.iter().find(|(_, magic)| bytes.starts_with(magic))?.0);
    other_language(path)
        .or_else(|| by_extension(&FOR_BINUTILS, path))
        .or_else(by_magic)
}
