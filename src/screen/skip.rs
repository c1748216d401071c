//! Finds output that scrolls off the screen without trace, so that the grid need not draw it.

use crate::term::scan::after_colour;

/// How many bytes at the start of `plain` will have scrolled away by its end. Wherever the cursor is,
/// `rows` line feeds take it to the bottom, and as many again replace every row.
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
