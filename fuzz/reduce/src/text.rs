//! Reduction of bare text, for what does not parse, or fails only as it is written.

use crate::search::Search;
use vouch_prove::Error;

pub fn reduce(search: &mut Search) -> Result<(), Error> {
    loop {
        let before = search.best.len();
        delete_lines(search)?;
        delete(search, |a, b| {
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()
        })?;
        if search.best.len() == before {
            return Ok(());
        }
    }
}

pub fn delete_lines(search: &mut Search) -> Result<(), Error> {
    delete(search, |&a, _| a != b'\n')
}

/// Deletes pieces. `joined` says whether two neighbouring bytes are in the same one.
fn delete(search: &mut Search, joined: fn(&u8, &u8) -> bool) -> Result<(), Error> {
    let text = search.best.clone();
    let mut pieces: Vec<&[u8]> = text.chunk_by(joined).collect();
    search.try_edit(&mut pieces, usize::MAX, &|pieces, sites| {
        let kept: Vec<&[u8]> = pieces.iter().copied().filter(|_| !sites.take()).collect();
        let text = kept.concat();
        Some((kept, text))
    })
}
