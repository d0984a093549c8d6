//! Reads the name and the arguments of a hole.

/// The letters that start the text, and the rest. So `$op_fetch` is `$op` and `_fetch`.
pub fn name(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|it: char| !it.is_ascii_alphabetic())
            .unwrap_or(text.len()),
    )
}

/// The arguments in the parentheses that start the text, if any do, and the rest. A comma inside
/// brackets or quotes parts none.
pub fn arguments(text: &str) -> (Vec<&str>, &str) {
    let mut arguments = Vec::new();
    if !text.starts_with('(') {
        return (arguments, text);
    }
    let mut start = 1;
    let mut depth = 0;
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => _ = characters.next(),
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '"' | '\'') => quote = Some(character),
            (None, ',' | ')') if depth == 1 => {
                arguments.push(text[start..at].trim());
                start = at + 1;
                if character == ')' {
                    return (arguments, &text[start..]);
                }
            }
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
    }
    panic!("a hole's arguments do not end: {text}")
}
