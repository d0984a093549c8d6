//! `@FILE`, which stands for the arguments in that file.

use crate::Error;
use std::path::PathBuf;

const MAX_DEPTH: usize = 16;

/// A command line with its response files written out.
#[derive(Default)]
pub struct Expansion {
    pub words: Vec<String>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}

impl Expansion {
    /// Adds the argument, or those of the file that it names.
    pub fn push(&mut self, word: String) -> Result<(), Error> {
        self.push_at(word, 0)
    }

    fn push_at(&mut self, word: String, depth: usize) -> Result<(), Error> {
        let Some(path) = word.strip_prefix('@') else {
            self.words.push(word);
            return Ok(());
        };
        if depth == MAX_DEPTH {
            return Err(Error::Usage(format!(
                "{path}: response files nest more than {MAX_DEPTH} deep"
            )));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
        self.files.push(path.into());
        for word in split_words(text.trim_start_matches('\u{feff}')) {
            self.push_at(word, depth + 1)?;
        }
        Ok(())
    }
}

/// gcc's rules, which are not the shell's: a backslash escapes within either quote, and `#` starts
/// no comment.
fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => word.get_or_insert_default().extend(chars.next()),
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            _ if quote.is_none() && c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn response_files_follow_gccs_quoting() {
        assert_eq!(
            split_words("a\\ b 'c \\'d'\r\n\"\" #e"),
            ["a b", "c 'd", "", "#e"]
        );
    }
}
