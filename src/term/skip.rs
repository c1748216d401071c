//! Finds output that scrolls off the screen without trace, so that the grid need not draw it.

/// What follows the colour sequence that `bytes` starts with, if it does.
pub(crate) fn after_colour(bytes: &[u8]) -> Option<&[u8]> {
    let [0x1b, b'[', rest @ ..] = bytes else {
        return None;
    };
    let mut rest = rest;
    while let [b'0'..=b';', tail @ ..] = rest {
        rest = tail;
    }
    if let [b'm', tail @ ..] = rest {
        Some(tail)
    } else {
        None
    }
}

/// The length of the start of `text` that only prints, colours and moves on to later lines.
pub(super) fn plain_length(text: &str) -> usize {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [
                b' '..=0xff,
                b' '..=0xff,
                b' '..=0xff,
                b' '..=0xff,
                tail @ ..,
            ]
            | [b' '..=0xff | b'\x07'..=b'\n' | b'\r', tail @ ..]
            | [0x1b, b'[', b'K', tail @ ..] => tail,
            _ => match after_colour(rest) {
                Some(tail) => tail,
                None => return text.len() - rest.len(),
            },
        };
    }
}

/// How much of `plain` cannot show. Wherever the cursor is, `rows` line feeds take it to the bottom,
/// and as many again replace every row.
pub(super) fn hidden_length(plain: &str, rows: usize) -> usize {
    let feed = plain.rmatch_indices('\n').nth(2 * rows);
    feed.and_then(|(feed, _)| plain[..feed].rfind('\r'))
        .unwrap_or(0)
}

/// The colour sequences of `hidden` that still hold at its end.
pub(super) fn lasting_colours(hidden: &str) -> String {
    let mut colours = Vec::new();
    for (start, _) in hidden.rmatch_indices('\x1b') {
        let Some(rest) = after_colour(&hidden.as_bytes()[start..]) else {
            continue;
        };
        let colour = &hidden[start..hidden.len() - rest.len()];
        // Each sets attributes outright, so only the last of several equal ones counts.
        if !colours.iter().take(16).any(|later| *later == colour) {
            colours.push(colour);
        }
        if matches!(colour, "\x1b[m" | "\x1b[0m") {
            break;
        }
    }
    colours.into_iter().rev().collect()
}
