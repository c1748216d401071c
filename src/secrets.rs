//! Hides what `send_secret` typed, however the child prints it back.

use std::ops::Range;
use std::sync::Arc;

use crate::pattern::floor_boundary;

/// A line editor repaints each prefix of what is typed. Shorter ones would mask innocent text.
const MIN_PART: usize = 3;

/// Masking turns each character of a secret into `*`. It sees through white space and control
/// sequences, so a secret that is wrapped or coloured is still found.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Option<Arc<Vec<Vec<char>>>>);

impl Secrets {
    pub(crate) fn add(&mut self, secret: &str) {
        let secret: Vec<_> = letters(secret).into_iter().map(|(_, c)| c).collect();
        if !secret.is_empty() && !self.all().contains(&secret) {
            Arc::make_mut(self.0.get_or_insert_default()).push(secret);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn all(&self) -> &[Vec<char>] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.mask_part(text, 0..text.len())
    }

    /// Masks `text[part]`, including a secret that crosses its edges.
    pub(crate) fn mask_part(&self, text: &str, part: Range<usize>) -> String {
        self.mask_in_context(text, part, MIN_PART)
    }

    /// Masks `text[from..]`, where the next read may complete a secret that has only just begun.
    pub(crate) fn mask_live(&self, text: &str, from: usize) -> String {
        self.mask_in_context(text, from..text.len(), 1)
    }

    /// Masks pieces that together are one text.
    pub(crate) fn mask_pieces(&self, pieces: Vec<&mut String>) {
        if self.is_empty() {
            return;
        }
        let masked = self.mask(
            &pieces
                .iter()
                .map(|piece| piece.as_str())
                .collect::<String>(),
        );
        let mut masked = masked.chars();
        for piece in pieces {
            *piece = masked.by_ref().take(piece.chars().count()).collect();
        }
    }

    fn mask_in_context(&self, text: &str, part: Range<usize>, min_at_end: usize) -> String {
        let Some(longest) = self.all().iter().map(Vec::len).max() else {
            return text[part].to_owned();
        };
        let margin = 256 + 32 * longest;
        let start = floor_boundary(text, part.start.saturating_sub(margin));
        let context = &text[start..floor_boundary(text, part.end + margin)];
        let (offsets, chars): (Vec<_>, Vec<_>) = letters(context).into_iter().unzip();
        let ends_word = |last: usize| {
            !context[offsets[last] + chars[last].len_utf8()..].starts_with(char::is_alphanumeric)
        };
        let mut hidden = vec![false; context.len()];
        let mut hide = |run: Range<usize>| run.for_each(|index| hidden[offsets[index]] = true);
        for secret in self.all() {
            // Its beginning may have scrolled away.
            let mut endings = (0..=secret.len().saturating_sub(MIN_PART)).map(|cut| &secret[cut..]);
            hide(
                0..endings
                    .find(|ending| chars.starts_with(ending))
                    .map_or(0, <[char]>::len),
            );
            let mut at = 0;
            while at < chars.len() {
                if chars[at] != secret[0] {
                    at += 1;
                    continue;
                }
                let same = chars[at..]
                    .iter()
                    .zip(secret)
                    .take_while(|(a, b)| a == b)
                    .count();
                let enough = if at + same == chars.len() {
                    min_at_end
                } else {
                    MIN_PART
                };
                if same == secret.len() || (same >= enough && ends_word(at + same - 1)) {
                    hide(at..at + same);
                }
                at += if same == secret.len() { same } else { 1 };
            }
        }
        let shown = text[part.clone()].char_indices();
        shown
            .map(|(at, c)| {
                if hidden[part.start + at - start] {
                    '*'
                } else {
                    c
                }
            })
            .collect()
    }
}

/// The characters that show, with their offsets.
fn letters(text: &str) -> Vec<(usize, char)> {
    let (mut letters, mut chars) = (Vec::new(), text.char_indices());
    while let Some((at, c)) = chars.next() {
        if c == '\x1b' {
            let last = if text[at + 1..].starts_with('[') {
                chars.next().map_or('0', |_| '@')
            } else {
                '0'
            };
            chars.find(|&(_, c)| c >= last);
        } else if c > ' ' && !c.is_control() {
            letters.push((at, c));
        }
    }
    letters
}
