//! Looks for the usual reasons that a pattern was not found. A hint is given only when it is true.

use std::sync::Arc;

use regex::Regex;

use super::words::quote;
use crate::output::Finder;
use crate::pattern::{Needle, Pattern, floor_boundary};
use crate::screen::Screen;
use crate::secrets::Secrets;

/// The closest text is sought in this much of the end, for literals of up to this many characters.
const CLOSEST_WITHIN: usize = 8 << 10;
const CLOSEST_LENGTH: usize = 80;

/// The ends of the places that the pattern may be in.
pub(crate) struct Evidence {
    pub(crate) pattern: Arc<Pattern>,
    /// What was searched starts at `from`.
    pub(crate) text: String,
    pub(crate) from: usize,
    /// Each with the hint to give if the pattern is in it, after the first bytes that are context.
    pub(crate) elsewhere: Vec<(String, usize, String)>,
    /// Unless it is the screen that was searched.
    pub(crate) screen: Option<Screen>,
    pub(crate) secrets: Secrets,
}

impl Evidence {
    pub(crate) fn size(&self) -> usize {
        self.text.len()
            + self
                .elsewhere
                .iter()
                .map(|(text, ..)| text.len())
                .sum::<usize>()
    }

    pub(crate) fn hint(self) -> Option<String> {
        let mut finder = Finder::new(Arc::clone(&self.pattern));
        // The child went on after the search gave up.
        if finder.find(&self.text, self.from).is_some() {
            return None;
        }
        let mut elsewhere = self.elsewhere.iter();
        if let Some((.., hint)) =
            elsewhere.find(|(text, from, _)| finder.find(text, *from).is_some())
        {
            return Some(hint.clone());
        }
        if self
            .screen
            .as_ref()
            .is_some_and(|screen| screen.locate(&self.pattern).is_some())
        {
            return Some(
                "it is on the screen, but not in the text searched: use expect_screen".into(),
            );
        }
        let searched = &self.text[self.from..];
        let literals = self.pattern.needles().filter_map(|needle| match needle {
            Needle::Literal(text) => Some((text, true)),
            Needle::Line(text) => Some((text, false)),
            _ => None,
        });
        let literals: Vec<_> = literals.take(4).collect();
        let as_regex = literals
            .iter()
            .find(|(text, plain)| *plain && matches_as_regex(text, searched));
        if let Some((text, _)) = as_regex {
            let text = quote(text, &self.secrets);
            return Some(format!(
                "{text} is taken literally, but would match as a regex: use re(…)"
            ));
        }
        let start = floor_boundary(searched, searched.len().saturating_sub(CLOSEST_WITHIN));
        let (recent, secrets) = (
            self.secrets.mask_part(searched, start..searched.len()),
            &self.secrets,
        );
        let closest = literals
            .iter()
            .filter_map(|(text, plain)| closest(text, &recent, !plain));
        let (_, text) = closest.min_by_key(|(distance, _)| *distance)?;
        Some(format!("the closest text is {}", quote(text, secrets)))
    }
}

fn matches_as_regex(literal: &str, text: &str) -> bool {
    literal.len() <= 1024
        && regex::escape(literal) != literal
        && Regex::new(&format!("(?m){literal}"))
            .is_ok_and(|regex| regex.find(text).is_some_and(|found| !found.is_empty()))
}

/// The part of `text` that the fewest edits turn into `wanted`, if a third of it or less differs.
fn closest<'a>(wanted: &str, text: &'a str, whole_line: bool) -> Option<(usize, &'a str)> {
    let fold = |c: char| c.to_lowercase().next().unwrap_or(c);
    let letters: Vec<_> = wanted.chars().map(fold).collect();
    if letters.is_empty() || letters.len() > CLOSEST_LENGTH {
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
    Some((edits, &text[start..end])).filter(|(_, found)| *found != wanted)
}
