//! Several files as one text, so that a program of any number of them is stored, reduced and passed
//! on alike. The markers are those of LLVM's `split-file`:
//!
//! ```text
//! //--- main.c
//! int f(void);
//! int main(void) { return f(); }
//! //--- f.c (reference)
//! int f(void) { return 0; }
//! ```

use std::path::{Path, PathBuf};
use vouch_driver::{Error, Source};

const MARKER: &str = "//--- ";
const BY_REFERENCE: &str = " (reference)";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The files of one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle(pub Vec<Part>);

/// One of those files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// It names no folder.
    pub name: String,
    /// Its contents.
    pub text: Vec<u8>,
    /// Whether the reference compiles it in every build, to test the calling convention.
    pub by_reference: bool,
}

impl Part {
    /// Whether it is compiled, and not just included.
    pub fn is_unit(&self) -> bool {
        self.name.ends_with(".c")
    }

    /// The empty part that this line begins, if it is a marker.
    fn begun_by(line: &[u8]) -> Option<Part> {
        let heading = str::from_utf8(line).ok()?.strip_prefix(MARKER)?.trim_end();
        let name = heading.strip_suffix(BY_REFERENCE).unwrap_or(heading);
        is_file_name(name).then(|| Part {
            name: name.into(),
            text: Vec::new(),
            by_reference: name != heading,
        })
    }
}

fn is_file_name(name: &str) -> bool {
    (name.ends_with(".c") || name.ends_with(".h")) && !name.contains(['/', '\n', '\0'])
}

impl Bundle {
    /// The text's parts, if its first line is a marker and there is another.
    pub fn parse(text: &[u8]) -> Option<Bundle> {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let mut lines = text.split_inclusive(|&byte| byte == b'\n');
        let mut parts = vec![Part::begun_by(lines.next()?)?];
        for line in lines {
            match Part::begun_by(line) {
                Some(part) => parts.push(part),
                None => parts.last_mut()?.text.extend(line),
            }
        }
        (parts.len() > 1).then_some(Bundle(parts))
    }

    /// The text that parses as this.
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for part in &self.0 {
            let suffix = if part.by_reference { BY_REFERENCE } else { "" };
            text.extend(format!("{MARKER}{}{suffix}\n", part.name).bytes());
            text.extend(&part.text);
            text.extend((text.last() != Some(&b'\n')).then_some(b'\n'));
        }
        text
    }

    /// These C files and headers, and those that lie directly in these folders. The headers beside a C file come along.
    pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let mut files = Vec::new();
        for path in paths {
            if path.is_dir() {
                files.extend(files_in(path, &["c", "h"])?);
            } else {
                files.push(path.clone());
                files.extend(files_in(
                    &Path::new(".").join(path).with_file_name(""),
                    &["h"],
                )?);
            }
        }
        Ok(files)
    }

    /// One source for all those files, which is named after the first path.
    pub fn gather(paths: &[PathBuf]) -> Result<Source, Error> {
        let mut parts: Vec<Part> = Vec::new();
        for file in &Bundle::files(paths)? {
            let name = file.file_name().and_then(|name| name.to_str());
            let name = name.filter(|name| is_file_name(name));
            let name = name
                .ok_or_else(|| Error::Usage(format!("{} is no .c or .h file", file.display())))?;
            let bytes = Source::read(file)?.bytes;
            let part = Part {
                name: name.into(),
                text: bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).into(),
                by_reference: false,
            };
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        let name = paths.first().cloned().unwrap_or_default();
        match &parts[..] {
            _ if !parts.iter().any(Part::is_unit) => {
                Err(Error::Usage(format!("{} holds no .c file", name.display())))
            }
            [only] => Ok(Source::of_c(name, only.text.clone())),
            _ => Ok(Source::of_c(name, Bundle(parts).text())),
        }
    }
}

fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let failed = |cause| Error::io(folder, cause);
    let entries = folder
        .read_dir()
        .map_err(failed)?
        .map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<Result<_, _>>().map_err(failed)?;
    files.retain(|file| {
        file.is_file()
            && extensions
                .iter()
                .any(|&it| file.extension() == Some(it.as_ref()))
    });
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_is_read_as_it_was_written_and_however_it_was_saved() {
        let text = "//--- a b.c\nint a;\n//--- not a name\n//--- b.c (reference)\nint b;\n";
        let bundle = Bundle::parse(text.as_bytes()).unwrap();
        assert_eq!(bundle.text(), text.as_bytes());
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let parts = Bundle::parse(saved.as_bytes()).unwrap().0;
        let headings = Vec::from_iter(
            parts
                .iter()
                .map(|part| (part.name.as_str(), part.by_reference)),
        );
        assert_eq!(headings, [("a b.c", false), ("b.c", true)]);
    }

    #[test]
    fn a_comment_makes_no_bundle_and_no_part_leaves_the_folder() {
        for text in [
            "int a;\n//--- a.c\n//--- b.c\n",
            "//--- a.c\nint a;\n",
            "//--- a.c\n//--- ../b.c\n",
        ] {
            assert_eq!(Bundle::parse(text.as_bytes()), None, "{text}");
        }
    }
}
