//! Finds the text that is most like what a test wanted.

/// The longest wanted text, in characters. The work grows with it.
const MAX_LENGTH: usize = 80;

/// Text that differs a little from what was wanted.
pub(super) struct NearMiss<'a> {
    pub(super) edits: usize,
    pub(super) text: &'a str,
}

/// The part of `text` that the fewest edits turn into `wanted`, if a third of it or less differs.
pub(super) fn closest<'a>(wanted: &str, text: &'a str, whole_line: bool) -> Option<NearMiss<'a>> {
    let fold = |c: char| c.to_lowercase().next().unwrap_or(c);
    let letters: Vec<_> = wanted.chars().map(fold).collect();
    if letters.is_empty() || letters.len() > MAX_LENGTH {
        return None;
    }
    // For each prefix of `wanted`: the edits of its best match that ends here, and where that starts.
    let mut column: Vec<_> = (0..=letters.len()).map(|edits| (edits, 0)).collect();
    let mut best = (usize::MAX, 0, 0);
    for (at, c) in text.char_indices() {
        let (end, c) = (at + c.len_utf8(), fold(c));
        let mut diagonal = std::mem::replace(&mut column[0], (0, end));
        let mut above = column[0];
        for (cell, &letter) in column[1..].iter_mut().zip(&letters) {
            let mut next = (diagonal.0 + usize::from(letter != c), diagonal.1);
            if above.0 + 1 < next.0 {
                next = (above.0 + 1, above.1);
            }
            if cell.0 + 1 < next.0 {
                next = (cell.0 + 1, cell.1);
            }
            (diagonal, above, *cell) = (*cell, next, next);
        }
        if above.0 <= best.0 {
            best = (above.0, above.1, end);
        }
    }
    let (edits, start, mut end) = best;
    if edits > letters.len() / 3 {
        return None;
    }
    // Widened to the length wanted, and then to whole words.
    let missing = letters
        .len()
        .saturating_sub(text[start..end].chars().count());
    let more = text[end..].chars().take(missing).take_while(|&c| c != '\n');
    end += more.map(char::len_utf8).sum::<usize>();
    let is_edge = |c: char| c == '\n' || (!whole_line && c.is_whitespace());
    let start = match text[start..].starts_with(is_edge) {
        true => start,
        false => text[..start].trim_end_matches(|c| !is_edge(c)).len(),
    };
    if !text[..end].ends_with(is_edge) {
        end += text[end..].find(is_edge).unwrap_or(text.len() - end);
        end += usize::from(wanted.ends_with(' ') && text[end..].starts_with(' '));
    }
    let text = &text[start..end];
    (text != wanted).then_some(NearMiss { edits, text })
}
