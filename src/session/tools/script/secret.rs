//! Tells whether a line that only the child could show may be written down.
//!
//! Text that the screen never showed is taken for a secret, unless it is plainly a menu's keys.

use super::action::Action;
use super::effect::{Effect, MAX_COMMAND, MIN_TEXT, appears, is_gained, text_of};

/// These keys move through a menu and tick its items, and at its end they do nothing.
const MENU_KEYS: [char; 3] = ['j', 'k', ' '];
/// A child that draws on a tick may show a key so many keys later.
const LAG: usize = 8;

/// `is_entered` says that Enter ended the line.
pub(super) fn may_hold_one(line: &[Effect<'_>], is_entered: bool) -> bool {
    if line
        .windows(2)
        .any(|pair| pair[1].adds_to_mask_of(&pair[0]))
    {
        return true;
    }
    let mut unshown = Vec::new();
    let mut has_shown_text = false;
    let mut ends_unshown = false;
    for run in line.chunk_by(|a, b| a.key().is_some() && b.key().is_some()) {
        let texts = run.iter().filter(|it| text_of(it.action).is_some());
        for (effect, is_shown) in texts.zip(shown(run)) {
            has_shown_text |= is_shown;
            if !is_blank(effect) {
                ends_unshown = !is_shown;
            }
            if !is_shown {
                unshown.push(*effect);
            }
        }
    }
    // A blank cannot be seen, so beside text that was shown it counts as shown too.
    unshown.retain(|it| !(has_shown_text && is_blank(it)));
    !are_commands(&unshown, is_entered && ends_unshown)
}

fn is_blank(effect: &Effect<'_>) -> bool {
    effect.key().is_some_and(char::is_whitespace)
}

/// Tells for each action of a run whether its text has appeared. A run is keys that type, or one other action.
fn shown(run: &[Effect<'_>]) -> Vec<bool> {
    if let Action::Paste(text) = run[0].action {
        return vec![is_paste_shown(text, &run[0])];
    }
    let mut shown = vec![false; run.len()];
    let mut start = 0;
    for word in run.split(is_blank) {
        let length = word.len().min(MIN_TEXT);
        for first in (start..=start + word.len() - length).filter(|_| length > 0) {
            let piece = first..first + length;
            let text = String::from_iter(run[piece.clone()].iter().filter_map(Effect::key));
            // What the next prompt says is no echo, though it may have the password's word in it.
            let rest = &run[piece.end - 1..];
            let rest = &rest[..rest
                .iter()
                .position(Effect::goes_to_next_prompt)
                .unwrap_or(rest.len())];
            let mut later = rest.iter().take(LAG).chain(rest.last());
            if later.any(|it| is_gained(&text, run[first].before, it.after)) {
                shown[piece].fill(true);
            }
        }
        start += word.len() + 1;
    }
    shown
}

/// A program may show a paste in a form of its own, such as with escapes for its quotes and line ends.
fn is_paste_shown(text: &str, paste: &Effect<'_>) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    appears(text, paste.before, paste.after)
        || (words.peek().is_some() && words.all(|word| is_gained(word, paste.before, paste.after)))
}

/// Whether text that was not shown is plainly the keys of a menu or an editor. `is_answer` says that Enter
/// came right after it.
fn are_commands(unshown: &[Effect<'_>], is_answer: bool) -> bool {
    // A paste is no key.
    let Some(keys) = Option::<Vec<char>>::from_iter(unshown.iter().map(Effect::key)) else {
        return false;
    };
    let digits = keys.iter().filter(|key| key.is_numeric()).count();
    let acts_somewhere = |key: &char| unshown.iter().any(|it| it.key() == Some(*key) && it.acts());
    match &keys[..] {
        _ if keys.iter().all(|key| MENU_KEYS.contains(key)) => true,
        _ if is_answer || digits > 1 => false,
        // A key such as `q`, or an editor's `dd`.
        _ if keys.len() <= MAX_COMMAND && digits == 0 => true,
        // The last key may end the program and leave the screen as it was.
        [earlier @ .., last] if !last.is_numeric() => earlier.iter().all(acts_somewhere),
        all => all.iter().all(acts_somewhere),
    }
}
